"""The epochs of a recording that comes in trials."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from penselect._utils.types import Float64Array
from penselect.spikes.binning import as_epochs

_OVERLAP = 1.5  # On one clock, the trials' lengths add up to no more than the whole.
_SILENT_INTERVALS = 10  # Of all units together. Chance gives a longer silence once in 20,000 times.
_PAUSE = 1.0


def has_time_overlap(
    times: Float64Array, parts: NDArray[np.intp], wholes: NDArray[np.intp] | None = None
) -> bool:
    """Whether the parts of a recording, or of each of its ``wholes``, cover the same times. Both count from 0."""
    whole = np.ptp(times) if wholes is None else np.ptp(_find_time_ranges(times, wholes), axis=0).sum()
    return bool(np.ptp(_find_time_ranges(times, parts), axis=0).sum() > _OVERLAP * whole)


def concatenate_trials(times: Float64Array, trials: NDArray[np.intp]) -> tuple[Float64Array, Float64Array]:
    """The times on one clock, and each trial's epoch.

    Trials share a window, which is the range of all times rounded outward. One that falls silent long before
    the window ends is taken to be shorter, since a silence that all units share would link them all.
    """
    step = 10.0 ** (math.floor(math.log10(np.ptp(times))) - 2)
    start = math.floor(times.min() / step) * step
    stop = math.ceil(times.max() / step) * step
    firsts, lasts = _find_time_ranges(times, trials)
    silence = _SILENT_INTERVALS * _compute_mean_interval(firsts, lasts, len(times))
    starts = np.where(firsts - start > silence, np.floor(firsts / step) * step, start)
    stops = np.where(stop - lasts > silence, np.ceil(lasts / step) * step, stop)
    offsets = math.ceil(stop - start + _PAUSE) * np.arange(len(firsts))
    return times + offsets[trials], np.column_stack([starts, stops]) + offsets[:, None]


def find_recorded_spans(times: Float64Array, trials: NDArray[np.intp]) -> Float64Array | None:
    """The epochs of trials on one clock, if nothing fires between them: that time was cut out, and is no silence."""
    firsts, lasts = _find_time_ranges(times, trials)
    interval = _compute_mean_interval(firsts, lasts, len(times))
    spans = as_epochs(np.column_stack([firsts, lasts]), join=True)
    breaks = np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > _SILENT_INTERVALS * interval)
    if not len(breaks) or not interval:
        return None
    starts = spans[np.append(0, breaks + 1), 0]
    stops = spans[np.append(breaks, -1), 1]
    return np.column_stack([starts - interval, stops + interval])  # A trial's edge lies about that far out.


def _compute_mean_interval(firsts: Float64Array, lasts: Float64Array, n_spikes: int) -> float:
    return float((lasts - firsts).sum() / max(n_spikes - len(firsts), 1))


def _find_time_ranges(times: Float64Array, parts: NDArray[np.intp]) -> tuple[Float64Array, Float64Array]:
    grouped = pd.Series(times).groupby(parts)
    return grouped.min().to_numpy(), grouped.max().to_numpy()
