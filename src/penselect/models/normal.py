"""A normal target with an unknown variance."""

import math

import numpy as np
from scipy.linalg.lapack import dposv

from penselect._utils.types import Float64Array
from penselect.models.response import Design, Fit, Response

_JITTER = 1e-9  # times the rows. It keeps dependent predictors solvable.
_MIN_VARIANCE = 1e-8  # of a target whose own is 1. Below it, rounding would pass as evidence.
_FAINT = 3.0  # A smaller chi-square decides nothing, whatever its variance.
# Jarque and Bera's statistic, which normal residuals pass about once in 500 times at 100 rows
_NOT_NORMAL = 20


class NormalResponse(Response):
    """Least squares, with the deviance of the variance that fits best."""

    is_iterative = False

    def __init__(self, values: Float64Array) -> None:
        self.values = values[None]

    def fit(
        self, design: Design, start: tuple[Float64Array, Float64Array] | None = None, *, rough: bool = False
    ) -> Fit:
        (target,) = self.values
        lines = _add_intercept(design.lines)
        coefficients = _solve_least_squares(lines, self.values)
        means = coefficients.T @ lines
        residuals = target - means[0]
        variance = residuals @ residuals / max(len(target), 1) + _MIN_VARIANCE
        deviance = len(target) * (math.log(2 * math.pi * variance) + 1)
        return Fit(coefficients[0], coefficients[1:], deviance, deviance, len(lines), means)

    def statistic(self, small: Fit, large: Fit, design: Design, is_added: list[bool]) -> float:
        """Where residuals are far from normal, as with many ties, no more than the score test with White's variance."""
        ratio = super().statistic(small, large, design, is_added)
        if ratio < _FAINT or is_normal(self.values[0] - large.means[0]):
            return ratio
        added = design.lines[is_added]
        lines = _add_intercept(design.lines[np.logical_not(is_added)])
        contributions = (added - _solve_least_squares(lines, added).T @ lines) * (self.values - small.means)
        ones = np.ones((1, lines.shape[1]))
        return min(ratio, float(_solve_least_squares(contributions, ones)[:, 0] @ contributions.sum(axis=1)))


def is_normal(residuals: Float64Array) -> bool:
    """Whether residuals with mean 0 have about a normal's skewness and kurtosis."""
    return compute_jarque_bera(residuals) < _NOT_NORMAL


def compute_jarque_bera(residuals: Float64Array) -> float:
    """Their chi-square of two degrees, from residuals with mean 0 and a variance of at most about 1."""
    n_rows = len(residuals)
    squares = residuals * residuals
    variance = squares.sum() / n_rows + _MIN_VARIANCE
    skewness = squares @ residuals / n_rows / variance**1.5
    excess = squares @ squares / n_rows / variance**2 - 3
    return float(n_rows * (skewness**2 / 6 + excess**2 / 24))


def _add_intercept(lines: Float64Array) -> Float64Array:
    return np.concatenate([np.ones((1, lines.shape[1])), lines])


def _solve_least_squares(lines: Float64Array, targets: Float64Array) -> Float64Array:
    """Predictors x targets."""
    gram = lines @ lines.T
    gram.flat[:: len(gram) + 1] += _JITTER * (lines.shape[1] + 1)
    return dposv(gram, lines @ targets.T)[1]
