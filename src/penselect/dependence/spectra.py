"""What a line's variance, from slow cosines to fast, says of its rows' order. Independent rows have a flat spectrum."""

from typing import NamedTuple

import numpy as np
from scipy.fft import idct
from scipy.special import chdtri, ndtri

from penselect._utils.types import BoolArray, Float64Array
from penselect.dependence.bands import MIN_POWER, MIN_SIZE, Bands

_REACH = 3  # The slow bands are set against this many times their dimensions, from the bands that follow.
_STEP_LEVEL = 0.01  # at which a step between them ends the flat start of a spectrum
_NOISE_LEVEL = 0.01  # the chance that independent rows are taken for dependent ones
# Among lines that are dependent together, one counts from this level on. Missing it costs more than counting it.
_LENIENT_LEVEL = 0.2
# Two lines' correlation between one row and the next must pass this by so many standard errors, or it hardly matters.
_MIN_MEMORY = 0.1
_MEMORY_ERRORS = 2.0
_SHORT_SERIES = 2000  # rows. In a longer one, each line shows any dependence that matters.
# A line drifts if this share of its variance is above the level of its fast half, and its flat start is shorter than this.
_SLOW_FRACTION = 0.5
_TRUSTED_SIZE = 32


class FlatStart(NamedTuple):
    """For each line, its slowest bands as far as they have one variance: that over its mean, and their dimensions."""

    ratio: Float64Array
    size: Float64Array


def find_flat_low_frequencies(bands: Bands, fewest: float = 0.0) -> FlatStart:
    """It takes at least ``fewest`` dimensions."""
    is_step = (_compute_variance_change_statistics(bands) > chdtri(1, _STEP_LEVEL)) & (
        bands.sizes.cumsum() >= fewest
    )
    is_inside = is_step.cumsum(axis=1) == is_step  # up to the first step
    size = np.maximum(is_inside @ bands.sizes, MIN_SIZE)
    mean = bands.powers.sum(axis=1) / bands.sizes.sum() + MIN_POWER
    return FlatStart((bands.powers * is_inside).sum(axis=1) / size / mean, size)


def find_autocorrelated_series(bands: Bands) -> BoolArray:
    """Which lines show that nearby rows are alike. None does unless one is clear, or all are together."""
    n_lines, n_bands = bands.powers.shape
    if not n_lines or n_bands < 2:
        return np.zeros(n_lines, dtype=bool)
    steps = _compute_variance_change_statistics(bands).max(axis=1)
    is_clear = steps > chdtri(1, _NOISE_LEVEL / 2 / n_lines / n_bands)
    if _compute_lag_one_z(bands) > -ndtri(_NOISE_LEVEL / 2):
        return bands.powers.sum(axis=1) > MIN_POWER
    return is_clear.any() & (steps > chdtri(1, _LENIENT_LEVEL / n_bands))


def find_drifting_series(bands: Bands) -> BoolArray:
    """Those that are mostly slow, and not flat for long. Such a spectrum may be steep, with its top fitted away."""
    is_fast = bands.sizes.cumsum() > bands.sizes.sum() / 2
    if_flat = bands.powers[:, is_fast].sum(axis=1) / bands.sizes[is_fast].sum() * bands.sizes.sum()
    return (find_flat_low_frequencies(bands).size < _TRUSTED_SIZE) & (
        if_flat < (1 - _SLOW_FRACTION) * bands.powers.sum(axis=1)
    )


def has_memory_within(bands: Bands) -> bool:
    """Whether the rows of a cluster resemble the next ones more than its others, as a diary's do."""
    assert bands.cluster_sizes is not None
    deviations = bands.values[:, len(bands.cluster_sizes) :]
    products = np.einsum("ij,ij->i", deviations[:, 1:], deviations[:, :-1])
    correlations = products / (bands.powers.sum(axis=1) + MIN_POWER)
    return bool(
        np.count_nonzero(correlations > _MIN_MEMORY + _MEMORY_ERRORS / deviations.shape[1] ** 0.5) > 1
    )


def _compute_variance_change_statistics(bands: Bands) -> Float64Array:
    """Lines x bands: the chi-square for a change of variance between the bands up to one and those that follow."""
    reached = bands.sizes.cumsum()
    ends = np.minimum(np.searchsorted(reached, (1 + _REACH) * reached), len(reached) - 1)
    ends = np.maximum(ends, np.minimum(np.arange(1, len(reached) + 1), len(reached) - 1))
    slow_power = (bands.powers * bands.coverage).cumsum(axis=1)
    slow_size = (bands.sizes * bands.coverage).cumsum()

    def deviance(power: Float64Array, size: Float64Array) -> Float64Array:
        return size * np.log((power + MIN_POWER) / np.maximum(size, MIN_POWER))

    both_power = slow_power[:, ends]
    both_size = slow_size[ends]
    return (
        deviance(both_power, both_size)
        - deviance(slow_power, slow_size)
        - deviance(np.maximum(both_power - slow_power, 0.0), both_size - slow_size)
    )


def _compute_lag_one_z(bands: Bands) -> float:
    """A normal score for the lines' mean correlation between one row and the next. A short series shows no more.

    It is scaled by the products' own squares, so rare events and unequal variances do not pass for dependence.
    """
    if bands.values.shape[1] > _SHORT_SERIES:
        return 0.0
    series = idct(np.pad(bands.values, ((0, 0), (1, 0))), norm="ortho")
    products = (1 / (bands.powers.sum(axis=1) + MIN_POWER)) @ (series[:, 1:] * series[:, :-1])
    return float(products.sum() / np.sqrt(products @ products + MIN_POWER))
