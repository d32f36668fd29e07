"""Exact binning of spike times."""

from collections.abc import Hashable, Iterable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect._utils.validation import check_count
from penselect.data.encoder import MAX_LEVELS, Column
from penselect.data.variable import Variable
from penselect.errors import InputError
from penselect.spikes.times import as_seconds

MAX_BINS = 200_000_000

FEW_SPIKES = 50
"""Up to this many, the first and last spikes say little of where a recording begins and ends."""

TICK = 1e-9
"""Seconds: far below any clock's step, and above the rounding of a time."""

_FAR_BEYOND = 20
_VERY_FAR_BEYOND = 100
_ROUNDING = 4 * np.finfo(np.float64).eps


def bin_of(times: Float64Array, start: Float64Array | float, width: float) -> Int64Array:
    """The half-open bin of each time, on a grid from ``start``.

    A time within rounding of an edge is on that edge. Samples lie many orders of magnitude further apart
    than that, so this gives the bins that arithmetic on whole samples would.
    """
    slack = _ROUNDING * (np.abs(times) + np.abs(start))
    return np.floor(np.clip((times - start + slack) / width, -(2.0**62), 2.0**62)).astype(np.int64)


def as_epochs(epochs: ArrayLike, *, join: bool = False) -> Float64Array:
    """Check (start, end) pairs, sort them, and merge those that overlap or, if ``join``, touch."""
    try:
        pairs = np.atleast_2d(as_seconds(epochs))
        if hasattr(type(epochs), "durations"):  # Neo's Epoch is its starts.
            pairs = np.column_stack([pairs[0], pairs[0] + as_seconds(cast(Any, epochs).durations)])
    except (TypeError, ValueError) as error:
        raise InputError(f"Epochs must be (start, end) pairs of seconds: {error}.") from error
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError(
            f"Epochs must be (start, end) pairs of seconds, not an array of shape {pairs.shape}."
        )
    valid = np.isfinite(pairs).all(axis=1) & (pairs[:, 0] <= pairs[:, 1])
    if not valid.all():
        raise InputError(f"The epoch {tuple(pairs[~valid][0].tolist())} does not run forward in time.")
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    reach = np.maximum.accumulate(pairs[:, 1])
    opens = np.append(True, pairs[1:, 0] > reach[:-1] if join else pairs[1:, 0] >= reach[:-1])
    return np.column_stack([pairs[opens, 0], reach[np.append(opens[1:], True)]])


def check_in_seconds(epochs: Float64Array, last: float, n_spikes: int) -> None:
    """Refuse epochs that reach far beyond a recording's ``last`` time, and would fit it as milliseconds.

    One end far away may only mean "to the end", so it takes more to doubt that than several epochs.
    """
    reach = epochs.max()
    several = np.count_nonzero(epochs[:, 1] > _FAR_BEYOND * last) > 1
    far = reach > (_FAR_BEYOND if several else _VERY_FAR_BEYOND) * last
    if n_spikes > FEW_SPIKES and far and reach / 1000 < 2 * last:
        raise InputError(
            f"The epochs run to {reach:,.0f} s, and the spikes only to {last:,.0f} s. Are the epochs in milliseconds? "
            'Give them in seconds, or say so in their header, as in "start (ms)".'
        )


def count_complete_bins(epochs: Float64Array, width: float) -> Int64Array:
    """The number of whole bins in each epoch."""
    bins = bin_of(epochs[:, 1], epochs[:, 0], width)
    if not bins.any():
        raise InputError(f"No epoch is as long as one bin of {width:g} s.")
    if (total := bins.sum(dtype=float)) > MAX_BINS:
        raise InputError(
            f"{total * width:,.0f} s in bins of {width:g} s make {total:,.0f} bins, and the limit is "
            f"{MAX_BINS:,}. "
            "Are the times in seconds? If so, widen the bins or choose epochs."
        )
    return bins


def map_times_to_rows(
    times: Float64Array, starts: Float64Array, bins: Int64Array, width: float
) -> Int64Array:
    """The raster's row for each time that falls in a bin."""
    epoch = np.searchsorted(starts - 2 * _ROUNDING * np.abs(starts), times, side="right") - 1
    within = np.maximum(bin_of(times, starts[epoch], width), 0)
    return ((np.cumsum(bins) - bins)[epoch] + within)[(epoch >= 0) & (within < bins[epoch])]


def check_cap(cap: int) -> None:
    check_count("cap", cap, 1)
    if cap >= MAX_LEVELS:
        raise InputError(f"cap must be below {MAX_LEVELS}, not {cap}.")


def count_site(
    name: Hashable, rows: NDArray[np.integer], n_rows: int, cap: int, gaps: BoolArray | None = None
) -> Variable:
    """A unit's column from the increasing rows of its spikes, with counts above ``cap`` taken as ``cap``."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    active = rows[starts].astype(np.int32)
    counts = np.minimum(np.diff(starts, append=len(rows)), cap)
    if gaps is not None or 2 * len(active) > n_rows:
        codes = np.zeros(n_rows, dtype=np.uint8)
        codes[active] = counts
        if gaps is not None:
            codes[gaps] = cap + 1
        return Variable.from_column(Column(name, np.arange(cap + 1), codes, kind="ordinal"))
    frequencies = np.bincount(counts)
    seen = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
    labels = np.append(0, seen)
    features = tuple(active[counts == count] for count in seen)
    return Variable(name, labels, features, np.argsort(np.argsort(labels)), "ordinal")


def intersect_epochs(one: Float64Array, other: Float64Array) -> Float64Array:
    """The times that two sorted lists of epochs share."""
    firsts = np.searchsorted(other[:, 1], one[:, 0], side="right")
    stops = np.searchsorted(other[:, 0], one[:, 1])
    parts = [np.clip(other[first:stop], *span) for span, first, stop in zip(one, firsts, stops, strict=True)]
    return np.vstack([one[:0], *parts])


def subtract_epochs(epochs: Float64Array, removed: Float64Array) -> Float64Array:
    """The times of one sorted list of epochs that another does not have."""
    return intersect_epochs(epochs, np.concatenate([[-np.inf], removed.ravel(), [np.inf]]).reshape(-1, 2))


def unite_epochs(lists: Iterable[ArrayLike]) -> Float64Array:
    """The times that are in any of several lists of epochs."""
    return as_epochs(np.vstack([np.reshape(epochs, (-1, 2)) for epochs in lists]), join=True)


def find_unobserved_bins(
    observed: Float64Array, starts: Float64Array, bins: Int64Array, width: float
) -> BoolArray | None:
    """Which bins are not wholly within some intervals; None if all are."""
    gaps = np.ones(bins.sum(), dtype=bool)
    for start, count, first in zip(starts, bins, np.cumsum(bins) - bins, strict=True):
        spans = np.clip(
            [-bin_of(-observed[:, 0], -start, width), bin_of(observed[:, 1], start, width)], 0, count
        ).T
        for low, high in spans[spans[:, 0] < spans[:, 1]] + first:
            gaps[low:high] = False
    return gaps if gaps.any() else None


def filter_times(times: Float64Array, epochs: Float64Array) -> Float64Array:
    """The times within some epochs. The very end is included: it may be the last spike's time."""
    last = times == epochs.max(initial=-np.inf)
    return times[last | (np.searchsorted(epochs.ravel(), times + TICK, side="right") % 2 == 1)]


def compute_elapsed_times(epochs: Float64Array) -> Float64Array:
    """The recorded time that has passed at the start and at the end of each epoch."""
    return np.repeat(np.cumsum([0, *np.diff(epochs).ravel()]), 2)[1:-1]
