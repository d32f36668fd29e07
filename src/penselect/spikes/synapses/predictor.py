"""The shift predictor: the correlogram that two units would have from their tuning to a covariate alone.

For trials, that is the mean of those between one trial and another. A slow covariate predicts a slow correlogram, which
the baseline takes anyway. This matters for what is as fast as a synapse: a sharp response, or a fast rhythm's phase.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from penselect._utils.types import Float32Array, Float64Array, Int64Array
from penselect.spikes.covariates.kinds import Levels
from penselect.spikes.synapses.correlograms import BINS

_MIN_COUNT = 1e-3


def subtract_prediction(
    counts: Float32Array, rows: list[Int64Array], covariates: Sequence[Levels], bins_per_row: int
) -> Float32Array:
    """Take the peaks that some covariates predict out of units x units x bins of counts, given each unit's spikes' rows.

    What is left under a peak is as noisy as the peak was, so it is shrunk to the noise of the baseline. Returns the
    factors by which it was, which an efficacy needs back.
    """
    by_lag = [_predict_counts(rows, levels, BINS // bins_per_row) / bins_per_row for levels in covariates]
    floors = [np.minimum(middle := np.median(own, axis=2), middle.T) + _MIN_COUNT for own in by_lag]
    # Rows that are k apart hold spikes that are k - 1 to k + 1 apart, and that blurs a peak as the interpolation does.
    between = _build_interpolation_matrix((np.arange(BINS) + 0.5) / bins_per_row, BINS // bins_per_row + 1)
    shrinkage = np.ones(counts.shape, dtype=np.float32)
    for unit, own in enumerate(counts):
        excess = np.max(
            [each[unit] @ between - floor[unit, :, None] for each, floor in zip(by_lag, floors, strict=True)],
            axis=0,
        )
        excess = np.maximum(excess, 0.0)
        excess[unit] = 0.0  # A unit's own rhythm still shapes its noise.
        floor = np.max([each[unit] for each in floors], axis=0)[:, None]
        shrinkage[unit] = np.sqrt(1 + excess / floor)
        own[:] = np.maximum(floor + (own - floor - excess) / shrinkage[unit], 0.0)
    return shrinkage


def _predict_counts(rows: list[Int64Array], levels: Levels, reach: int) -> Float32Array:
    """Units x units x lags in rows."""
    codes = levels.codes.astype(np.int64) + 1  # The bins with no level make one more.
    n_levels = int(codes.max()) + 1
    occupancy = np.maximum(np.bincount(codes, minlength=n_levels), 1)
    rates = np.array(
        [np.bincount(codes[own], minlength=n_levels) / occupancy for own in rows], dtype=np.float32
    )
    return np.stack(
        [rates @ (_count_transitions(codes, lag, n_levels) @ rates.T) for lag in range(reach + 1)], axis=2
    )


def _count_transitions(codes: Int64Array, lag: int, n_levels: int) -> csr_array:
    """Levels x levels: the bins of one that have the other so many bins later."""
    ends = (codes[: max(len(codes) - lag, 0)], codes[lag:])
    return csr_array((np.ones(len(ends[0]), dtype=np.float32), ends), shape=(n_levels, n_levels))


def _build_interpolation_matrix(points: Float64Array, n_knots: int) -> Float64Array:
    """Knots x points."""
    return np.maximum(1 - np.abs(points - np.arange(n_knots)[:, None]), 0.0)
