"""Detection of the time in which nothing was recorded, as between two concatenated runs."""

import math

import numpy as np

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_count, format_list
from penselect.spikes.binning import FEW_SPIKES, subtract_epochs
from penselect.spikes.trains import SpikeTrains

_FALSE_POSITIVE_RATE = 1e-3  # per recording, for Poisson spikes
# Natural silences, such as down states, grow rarer with their length. Interruptions stand apart from them: they are
# several times as long as any other interval, or they outnumber the intervals of over half their minimum length.
_MIN_LENGTH_RATIO = 3.0
_MIN_INTERRUPTION_COUNT = 5  # for the latter


def remove_interruptions(spikes: SpikeTrains) -> SpikeTrains:
    """Leave out the interruptions of a recording, and name them in a remark.

    Taken as silence that all units share, they would link every pair.
    """
    if spikes.n_units < 2 or spikes.n_spikes <= FEW_SPIKES:
        return spikes
    recorded = np.array([spikes.span]) if spikes.epochs is None else spikes.epochs
    interruptions = find_interruptions(np.sort(spikes.times), recorded)
    if not len(interruptions):
        return spikes
    spikes = spikes.within(subtract_epochs(recorded, interruptions))
    intervals = format_list((f"{start:,.1f} to {stop:,.1f} s" for start, stop in interruptions), 3)
    spikes.remarks += (
        f"No unit fires for {np.diff(interruptions).sum():,.1f} s in {format_count(len(interruptions), 'interval')} "
        f"({intervals}), so that time is left out. To keep it, give --keep-silence (keep_silence=True).",
    )
    return spikes


def find_interruptions(times: Float64Array, epochs: Float64Array) -> Float64Array:
    """Return the (start, end) pairs of the intervals between spikes that are outliers.

    Parameters
    ----------
    times : (spikes,)
        The sorted times of all units together.
    epochs : (epochs, 2)
        An interval counts only if it lies within one of them.
    """
    intervals = np.diff(times)
    crossings = np.searchsorted(times, epochs.ravel()[1:-1]) - 1
    intervals[crossings[(crossings >= 0) & (crossings < len(intervals))]] = 0.0
    poisson_limit = intervals.mean() * math.log(len(intervals) / _FALSE_POSITIVE_RATE)
    tail = np.sort(intervals[intervals > poisson_limit / _MIN_LENGTH_RATIO])
    lengths = tail[tail > poisson_limit]
    shorter_counts = np.searchsorted(tail, lengths)
    longer_counts = len(tail) - shorter_counts
    is_isolated = np.searchsorted(tail, lengths / _MIN_LENGTH_RATIO) == shorter_counts
    is_plateau = longer_counts >= np.maximum(
        shorter_counts - np.searchsorted(tail, lengths / 2), _MIN_INTERRUPTION_COUNT
    )
    if not (is_separated := is_isolated | is_plateau).any():
        return np.empty((0, 2))
    is_interruption = intervals >= lengths[is_separated.argmax()]
    margin = intervals.mean(where=~is_interruption)  # A run ends about this long after its last spike.
    return np.column_stack([times[:-1][is_interruption] + margin, times[1:][is_interruption] - margin])
