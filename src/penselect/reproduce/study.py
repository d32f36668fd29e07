"""What the experiments share: seeded replicates, and a plot of lines."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from penselect._utils.parallel import run_tasks
from penselect._utils.validation import check_count
from penselect.plot.style import SERIES
from penselect.report.figures import Figure, Panel
from penselect.report.table import Table
from penselect.spikes.trains import SpikeTrains

Findings = list[Table | Figure]

_QUICK_REPLICATES = 4
_PER_TASK = 25


@dataclass(frozen=True)
class Study:
    """How to run the experiments."""

    quick: bool = False
    seed: int = 0
    n_jobs: int = -1
    recording: SpikeTrains | None = None

    def __post_init__(self) -> None:
        check_count("seed", self.seed)

    def count(self, replicates: int) -> int:
        """The replicates that are run, of a full study's number."""
        return _QUICK_REPLICATES if self.quick else replicates

    def repeat(self, replicate: Callable[..., Any], replicates: int, *arguments: Any) -> np.ndarray:
        """Stack ``replicate(rng, *arguments)``. These are small fits, mostly Python, so they run on processes."""
        key = crc32(repr((replicate.__name__, arguments)).encode())
        seeds = [(self.seed, key, index) for index in range(self.count(replicates))]
        tasks = [
            (replicate, seeds[start : start + _PER_TASK], arguments)
            for start in range(0, len(seeds), _PER_TASK)
        ]
        parts = run_tasks(_run, tasks, n_jobs=self.n_jobs, label="Replicates", needs="processes")
        return np.array([result for part in parts for result in part])


def _run(
    replicate: Callable[..., Any], seeds: list[tuple[int, int, int]], arguments: tuple[Any, ...]
) -> list[Any]:
    return [replicate(np.random.default_rng(seed), *arguments) for seed in seeds]


def lines(table: pd.DataFrame, **settings: Any) -> Panel:
    """A panel that draws each column against the first. The settings are those of ``Axes.set``."""

    def draw(_: ModuleType, ax: Axes) -> None:
        x, *others = table.columns
        for name, color, style in zip(others, SERIES, ["-", "--", "-.", ":"] * 2, strict=False):
            ax.plot(table[x], table[name], style, color=color, marker="." * (len(table) < 25), label=name)
        ax.set(xlabel=x, **settings)
        if len(others) > 1:
            ax.legend(frameon=False, fontsize=8)

    return draw
