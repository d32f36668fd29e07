"""Passes over sorted spikes."""

import numpy as np
from numpy.typing import NDArray

from penselect._utils.jit import kernel


@kernel
def group_by_unit(
    times: NDArray[np.float64],
    units: NDArray[np.intp],
    cursors: NDArray[np.intp],
    grouped: NDArray[np.float64],
) -> None:
    """Copy the times unit after unit, each unit's in the order given.

    Parameters
    ----------
    times, units : (spikes,)
        Units are numbered from 0.
    cursors : (units,)
        Where each unit begins in ``grouped``. It is left at where the unit ends.
    grouped : (spikes,)
        Receives the times.
    """
    for spike in range(len(times)):
        unit = units[spike]
        grouped[cursors[unit]] = times[spike]
        cursors[unit] += 1


@kernel
def count_near(
    ones: NDArray[np.float64], others: NDArray[np.float64], reaches: NDArray[np.float64]
) -> NDArray[np.int64]:
    """The pairs of spikes of two sorted trains that are within each of some increasing reaches of each other."""
    counts = np.zeros(len(reaches), np.int64)
    first = 0
    for time in ones:
        while first < len(others) and others[first] < time - reaches[-1]:
            first += 1
        for other in range(first, len(others)):
            if others[other] > time + reaches[-1]:
                break
            for index in range(len(reaches)):
                counts[index] += abs(others[other] - time) <= reaches[index]
    return counts
