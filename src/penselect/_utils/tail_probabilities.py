"""Between chi-squares, log p-values and normal scores."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, gammaln, log_ndtr, ndtri_exp

from penselect._utils.types import Float64Array, Int64Array

_UNDERFLOW = 1e-290

MIN_PVALUE = 1e-300
"""What users get in place of a smaller p-value, which would round to 0."""


def compute_log_chi2_tail(statistic: ArrayLike, degrees: ArrayLike) -> Float64Array:
    """The log of the chance that a chi-square exceeds a statistic, however small that is."""
    tail = chdtrc(degrees, statistic)
    if (tail > _UNDERFLOW).all():
        return np.log(tail)
    shape = np.asarray(degrees) / 2
    half = np.maximum(np.asarray(statistic) / 2, shape)
    asymptote = (shape - 1) * np.log(half) - half - gammaln(shape) - np.log1p((1 - shape) / half)
    return np.where(tail > _UNDERFLOW, np.log(np.maximum(tail, _UNDERFLOW)), asymptote)


def convert_log_pvalue_to_z(log_pvalue: ArrayLike) -> Float64Array:
    """The size of the normal score that has a two-sided p-value. One above 1, as a price may make it, gives 0."""
    return -ndtri_exp(np.minimum(log_pvalue, 0.0) - math.log(2))


def convert_chi2_to_z(statistic: ArrayLike, degrees: ArrayLike) -> Float64Array:
    """The size of the normal score that has a chi-square's tail. With one degree that is its root, at far less cost."""
    if (is_single := np.equal(degrees, 1)).all():
        return np.sqrt(np.maximum(statistic, 0.0))
    statistic, degrees, is_wide = np.broadcast_arrays(statistic, degrees, ~is_single)
    sizes = np.asarray(np.sqrt(np.maximum(statistic, 0.0)))
    sizes[is_wide] = convert_log_pvalue_to_z(compute_log_chi2_tail(statistic[is_wide], degrees[is_wide]))
    return sizes


def convert_z_to_log_pvalue(z: ArrayLike) -> Float64Array:
    """The two-sided log p-value of a normal score."""
    return log_ndtr(-np.abs(z)) + math.log(2)


def convert_t_squared_to_chi2(
    square: Float64Array, degrees: Float64Array, rank: Int64Array | int = 1
) -> Float64Array:
    """The chi-square that has the tail of a squared t, or of ``rank`` times an F, within a few percent."""
    return np.maximum(degrees + rank / 2 - 1, 0.0) * np.log1p(square / np.maximum(degrees, 0.5))
