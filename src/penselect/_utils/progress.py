"""How far long work has come, and how long is left: a bar on a terminal, and otherwise a line now and then."""

import logging
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

LONG_SECONDS = 600
"""A job that will take longer says so, with what would shorten it."""

FEWER_RESAMPLES = "Fewer resamples would shorten it, as would more cores or a cluster (--scheduler)."

_BAR_FROM = 0.5  # seconds
_FIRST_LINE = 5.0  # seconds. Later lines come twice as far apart each time,
_LINES_APART = 120.0  # up to this.
_PROJECTED_FROM = 2.0  # seconds at a steady pace, from which that pace is trusted


@dataclass
class _Stage:
    """Some work of ``total`` steps. Its pace is counted from the first step's end, since that one may have compiled."""

    label: str
    total: float
    advice: str
    start: float
    bar: "TaskID | None" = None
    done: float = 0.0
    first: tuple[float, float] | None = None

    def seconds_left(self, now: float) -> float | None:
        since, done = self.first or (now, self.done)
        if self.done == done or math.isinf(self.total):
            return None
        return (now - since) * max(self.total - self.done, 0.0) / (self.done - done)


class _Job:
    """The stages that the main thread is in, outermost first."""

    def __init__(self) -> None:
        self.stages: list[_Stage] = []
        self.start = monotonic()
        self.next_line = self.start + _FIRST_LINE
        self.is_warned = False
        self.has_terminal = sys.stderr is not None and sys.stderr.isatty()
        self.shows_bars = False

    @contextmanager
    def at(self, stage: _Stage) -> Iterator[None]:
        self.stages.append(stage)
        try:
            yield
        finally:
            self.stages.remove(stage)
            if stage.bar is not None:
                _create_progress_bars().remove_task(stage.bar)

    def advance(self, stage: _Stage, steps: float) -> None:
        now = monotonic()
        stage.done += steps
        stage.first = stage.first or (now, stage.done)
        left = stage.seconds_left(now)
        if (left or 0) > LONG_SECONDS and now - stage.first[0] >= _PROJECTED_FROM:
            self.warn(stage.label, left or 0, stage.advice)
        if self.has_terminal and now - self.start > _BAR_FROM:
            self._draw(now)
        elif not self.has_terminal and now >= self.next_line:
            self.next_line = now + min(now - self.start, _LINES_APART)
            _log_message(" ".join(_format_progress(own, now) for own in self.stages))

    def warn(self, label: str, seconds: float, advice: str) -> None:
        if not self.is_warned:
            self.is_warned = True
            _log_message(f"{label} may take about {_format_duration(seconds)}. {advice}".strip())

    def _draw(self, now: float) -> None:
        for stage in self.stages:
            if stage.bar is None:
                total = None if math.isinf(stage.total) else stage.total
                stage.bar = _create_progress_bars().add_task(stage.label, total=total, left="")
            _create_progress_bars().update(
                stage.bar, completed=stage.done, left=_format_remaining_time(stage.seconds_left(now))
            )
        self.shows_bars = True
        _create_progress_bars().start()


_jobs: list[_Job] = []


@contextmanager
def track_job() -> Iterator[_Job | None]:
    """Count all stages within as one job, so that many short ones are reported as a long one is.

    Only the main thread reports.
    """
    if threading.current_thread() is not threading.main_thread():
        yield None
    elif _jobs:
        yield _jobs[0]
    else:
        _jobs.append(_Job())
        try:
            yield _jobs[0]
        finally:
            if _jobs.pop().shows_bars:
                _create_progress_bars().stop()


@contextmanager
def track_progress(label: str, total: float, advice: str = "") -> Iterator[Callable[..., None]]:
    """A function that counts steps. Nested work is shown beside the outer, and work with no label is not shown.

    ``total`` is infinite where it is not known. ``advice`` is a sentence on what would shorten the work.
    """
    with track_job() as job:
        if job is None or not label or total <= 1:
            yield lambda steps=1: None
        else:
            stage = _Stage(label, total, advice, monotonic())
            with job.at(stage):
                yield lambda steps=1: job.advance(stage, steps)


def warn_if_long(label: str, seconds: float, advice: str) -> None:
    """Say so before it starts, if some work is reckoned to be long."""
    with track_job() as job:
        if job is not None and seconds > LONG_SECONDS:
            job.warn(label, seconds, advice)


def _log_message(line: str) -> None:
    logging.getLogger("penselect").warning("%s", line)


def _format_progress(stage: _Stage, now: float) -> str:
    left = stage.seconds_left(now)
    if math.isinf(stage.total):
        return f"{stage.label}: {_format_duration(now - stage.start)} so far."
    if left is None:
        return f"{stage.label}: {min(stage.done / stage.total, 1):.0%} done."
    return f"{stage.label}: {min(stage.done / stage.total, 1):.0%} done, {_format_remaining_time(left)}."


def _format_remaining_time(seconds: float | None) -> str:
    return "" if seconds is None else f"about {_format_duration(seconds)} left"


def _format_duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


@cache
def _create_progress_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    description = TextColumn("{task.description}", markup=False)  # It may hold a file's name.
    columns = (description, BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[left]}"))
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
