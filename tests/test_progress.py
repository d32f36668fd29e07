import io
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from penselect._utils import progress as progress_module
from penselect._utils.progress import track_job, track_progress, warn_if_long


@pytest.fixture
def work(monkeypatch):
    """A stage of some steps, on a clock that each moves on."""
    clock = [0.0]
    monkeypatch.setattr(progress_module, "monotonic", lambda: clock[0])

    def stage(label, seconds, total=None):
        with track_progress(label, total or len(seconds), "Do less.") as advance:
            for own in seconds:
                clock[0] += own
                advance()

    return stage


def test_short_work_says_nothing_however_often_it_runs(work, caplog):
    for _ in range(100):
        work("Fitting", [1, 1])
    assert not caplog.messages


def test_lines_give_the_time_left_and_grow_rarer(work, caplog):
    work("Fitting", [1] * 100)
    assert caplog.messages == [
        f"Fitting: {done}% done, about {100 - done} s left." for done in (5, 10, 20, 40, 80)
    ]


def test_short_stages_of_one_job_add_up(work, caplog):
    with track_job():
        for _ in range(3):
            work("Round", [1, 1, 1])
    assert caplog.messages == ["Round: 67% done, about 1 s left."]


def test_long_work_says_so_at_once_and_only_once(work, caplog):
    with track_progress("Comparing", 2):
        work("Fitting", [1] * 8, total=3603)
    assert caplog.messages[0] == "Fitting may take about 60 minutes. Do less."
    assert caplog.messages[1:] == ["Comparing: 0% done. Fitting: 0% done, about 60 minutes left."]


def test_a_first_step_that_compiles_is_not_the_pace(work, caplog):
    work("Fitting", [12] + [0.1] * 99)
    assert not any("may take" in line or "minutes" in line for line in caplog.messages)


def test_work_of_unknown_length_gives_the_time_so_far(work, caplog):
    work("Proving", [3, 3], total=math.inf)
    assert caplog.messages == ["Proving: 6 s so far."]


def test_only_the_main_thread_reports(work, caplog):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work, "Fitting", [100] * 100).result()
    assert not caplog.messages


def test_a_forecast_is_told_only_if_it_is_long(caplog):
    warn_if_long("The graph", 500, "Do less.")
    warn_if_long("The graph", 3 * 3600, "Do less.")
    assert caplog.messages == ["The graph may take about 3 hours. Do less."]


def test_a_terminal_gets_a_bar_in_which_names_stay_text(work, monkeypatch, caplog):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    progress_module._create_progress_bars.cache_clear()
    work("Reading [red]a.csv", [10] * 4)
    assert not progress_module._create_progress_bars().live.is_started
    progress_module._create_progress_bars.cache_clear()
    assert "Reading [red]a.csv" in screen.getvalue()
    assert "25%" in screen.getvalue()
    assert not caplog.messages
