"""Signs that spike sorting, and not the brain, made two units depend on each other."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penselect._utils.types import Float64Array
from penselect.spikes.train_kernels import count_near

REFRACTORY = 0.0015
"""Seconds within which a neuron cannot fire twice."""

_MAX_VIOLATIONS = 0.01
_NEAR = 0.005
_SAME_TIME = 1e-7  # seconds: below any clock's tick, and above rounding
_FEWEST = 5  # spikes that a flag rests on
_TIMES_CHANCE = 4
_DUPLICATE = 0.0003  # seconds, within which two templates of one spike are found
_COARSEST_STEP = 0.002
_CLOCKED_UNITS = 8  # The busiest show a clock's step.
_STEP_ERROR = 0.01

SAME_SHANK = "same shank"
ARTIFACT = "likely a sorting artifact"


def estimate_clock_step(trains: Iterable[Float64Array]) -> float:
    """The seconds of which all times are multiples apart, or 0 if none shows. It is the least gap, if that recurs."""
    busiest = sorted(trains, key=len)[-_CLOCKED_UNITS:]
    gaps = np.diff(np.sort(np.concatenate([np.empty(0), *busiest]), kind="stable"))
    gaps = gaps[gaps > _SAME_TIME]
    least = gaps[gaps < (1 + _STEP_ERROR) * gaps.min(initial=np.inf)]
    if len(least) < _FEWEST:
        return 0.0
    step = float(least.mean())
    # The shortest intervals of one unit may crowd at its refractory period, with no clock behind that.
    multiples = gaps[gaps < _FEWEST * step] / step
    return step if np.abs(multiples - multiples.round()).max() < _FEWEST * _STEP_ERROR else 0.0


@dataclass(frozen=True, eq=False)
class Quality:
    """The checks of some units' sorted times."""

    trains: Mapping[Hashable, Float64Array]
    shanks: Mapping[Hashable, Hashable]

    @cached_property
    def violations(self) -> dict[Hashable, int]:
        """For each unit, its intervals shorter than the refractory period."""
        return {unit: int((np.diff(times) < REFRACTORY).sum()) for unit, times in self.trains.items()}

    @cached_property
    def has_several_shanks(self) -> bool:
        """Where all units are on one shank, that says nothing about a pair."""
        return len({self.shanks.get(unit) for unit in (*self.trains, *self.shanks)}) > 1

    @cached_property
    def step(self) -> float:
        return estimate_clock_step(self.trains.values())

    def coinciding(self, one: Hashable, other: Hashable) -> tuple[int, int]:
        """The spikes of two units that have one time stamp, and those within 0.3 ms; each 0 if chance explains it.

        Chance is judged from the spikes within 5 ms of each other. A coarse clock shows no such detail.
        """
        if self.step > _COARSEST_STEP:
            return 0, 0
        reaches = np.array([_SAME_TIME, _DUPLICATE, _NEAR])
        n_same, n_close, n_near = count_near(self.trains[one], self.trains[other], reaches).tolist()
        per_second = (n_near - n_close) / (2 * _NEAR)
        return (
            n_same * (n_same >= _TIMES_CHANCE * per_second * self.step + _FEWEST),
            n_close * (n_close >= _TIMES_CHANCE * per_second * max(2 * _DUPLICATE, self.step) + _FEWEST),
        )

    def flag(self, one: Hashable, other: Hashable) -> str:
        """What is suspect about an edge, or nothing."""
        n_same, n_close = self.coinciding(one, other)
        flags = []
        if n_same and 2 * n_same >= n_close:
            flags.append(f"{n_same:,} shared time stamps: {ARTIFACT}")
        elif n_close:
            flags.append(f"{n_close:,} duplicate spikes within 0.3 ms: {ARTIFACT}")
        if self.has_several_shanks and one in self.shanks and self.shanks[one] == self.shanks.get(other):
            flags.append(SAME_SHANK)
        for unit in (one, other):
            if self.violations[unit] >= max(_FEWEST, _MAX_VIOLATIONS * len(self.trains[unit])):
                flags.append(f"refractory violations in {unit}")
        return "; ".join(flags)


def group_by_shank(shanks: Mapping[Hashable, Hashable] | None) -> dict[Hashable, Hashable]:
    """Each unit's shank as the name of a group, if there are several."""
    known = {unit: shank for unit, shank in (shanks or {}).items() if shank is not None}
    return {unit: f"shank {shank}" for unit, shank in known.items()} if len(set(known.values())) > 1 else {}
