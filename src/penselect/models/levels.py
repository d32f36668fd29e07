"""A target with levels, whose log odds are linear in some functions of the level.

With one function, a score, this is the adjacent-category logit: a predictor has one coefficient, however many
levels there are. With all functions it is the multinomial logit, and with two levels the logistic regression.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv, dpotrf, dpotrs

from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.models.logit import START_ROWS
from penselect.models.logit_kernels import INTERCEPT_RIDGE, NEAR_MINIMUM
from penselect.models.newton_kernels import MAX_STEPS, WORSE
from penselect.models.response import Design, Fit, Response

# A squared log odds ratio, for a rare level; for two normal scores, nine times the squared coefficient. Over a smaller
# move, the quadratic misses a test's normal score by a few percent at most.
_SMALL_MOVE = 0.3
_SMALL_ERROR = 0.3  # in deviance
# This share of the diagonal keeps the information positive definite, whatever the number of rows.
_ROUNDING = {4: 1e-5, 8: 1e-10}  # by the bytes of a number
# The information is the dearest part of a step. It is used again while each step promises this share of the last one's.
_STILL_GOOD = 0.02
# Newton's step is wild far from the minimum, so it is held to this in a coefficient, and this between two intercepts.
_LARGEST_STEP = 2.0
_LARGEST_SHIFT = 10.0


class LevelResponse(Response):
    """Rows at the levels ``codes``, with ``basis``, which is levels x functions."""

    def __init__(self, codes: Int64Array, basis: Float64Array, cells: Int64Array | None = None) -> None:
        self.basis = basis
        self.values = np.take(basis.T, codes, axis=1)
        self.cells = cells
        self._counts = np.bincount(codes, minlength=len(basis))
        self._sums = self.values
        self._sizes = np.ones(len(codes))
        if cells is not None:
            n_cells = cells.max() + 1
            table = np.bincount(codes * n_cells + cells, minlength=len(basis) * n_cells).reshape(-1, n_cells)
            self._sums = basis.T @ table
            self._sizes = table.sum(axis=0, dtype=np.float64)
        self._peakedness = self._counts @ basis**4 / max(len(codes), 1)
        self._covariances: dict[Fit, Float64Array] = {}

    def fit(
        self, design: Design, start: tuple[Float64Array, Float64Array] | None = None, *, rough: bool = False
    ) -> Fit:
        """By Newton's method. The parameters are the intercepts, then the coefficients of each function in turn.

        The gradient is exact, so single precision in the information changes only the path to the minimum.
        """
        n_levels = len(self.basis)
        acts, sizes, ridges = self._layout(design)
        depth = len(acts)
        observed = np.concatenate([self._counts, (self._sums[:depth] @ design.lines.T)[acts]])
        parameters = np.zeros(len(ridges))
        parameters[:n_levels] = np.log(self._counts + START_ROWS) if start is None else start[0]
        if start is not None:
            parameters[n_levels:] = start[1].T[:depth][acts]

        light = design.lines.astype(np.float32)
        slopes = np.zeros((self.basis.shape[1], len(design.lines)))
        lowest = np.inf
        move = np.zeros(len(ridges))
        factor = None
        promise = 0.0
        for _ in range(MAX_STEPS):
            slopes[:depth][acts] = parameters[n_levels:]
            probabilities, log_totals = compute_level_probabilities(
                parameters[:n_levels], self.basis[:, :depth] @ slopes[:depth], design.lines
            )
            deviance = 2 * (log_totals @ self._sizes - observed @ parameters)
            penalized = float(deviance + ridges @ parameters**2)
            if penalized > lowest + WORSE:  # The last move overshot, so take half of it back.
                move /= 2
                parameters -= move
                continue
            lowest = penalized
            means = self.basis.T @ probabilities
            expected = [probabilities @ self._sizes, ((means[:depth] * self._sizes) @ design.lines.T)[acts]]
            gradient = observed - np.concatenate(expected) - ridges * parameters
            if factor is not None:
                move = dpotrs(factor, gradient)[0]
            if factor is None or gradient @ move > _STILL_GOOD * promise:
                factor = self._factor(probabilities, light, acts, ridges)
                move = dpotrs(factor, gradient)[0]
            promise = float(gradient @ move)
            if promise < NEAR_MINIMUM or (rough and self._is_small(move, sizes)):
                if rough:
                    slopes[:depth][acts] += move[n_levels:]
                lowest -= promise
                deviance -= promise
                break
            longest = max(
                np.abs(move[n_levels:]).max(initial=0) / _LARGEST_STEP,
                np.ptp(move[:n_levels]) / _LARGEST_SHIFT,
            )
            move /= max(longest, 1.0)
            parameters += move
        return Fit(
            parameters[:n_levels], slopes.T, lowest, float(deviance), len(ridges) - 1, means, probabilities
        )

    def _layout(self, design: Design) -> tuple[BoolArray, Float64Array, Float64Array]:
        """Which lines act on which function; each coefficient's peakedness; and each parameter's ridge."""
        acts = design.depths > np.arange(design.depths.max(initial=0))[:, None]
        sizes = (self._peakedness[: len(acts), None] * design.peakedness)[acts]
        return acts, sizes, np.concatenate([np.full(len(self.basis), INTERCEPT_RIDGE), design.ridge * sizes])

    def _factor(
        self, probabilities: Float64Array, lines: NDArray[Any], acts: BoolArray, ridges: Float64Array
    ) -> Float64Array:
        """The upper Cholesky factor of the information, which is summed in the precision of the lines."""
        groups = [lines if own.all() else lines[own] for own in acts]
        basis = self.basis[:, : len(acts)].astype(lines.dtype)
        information = _compute_information(
            probabilities.astype(lines.dtype), self._sizes.astype(lines.dtype), basis, groups
        )
        diagonal = information.diagonal() * (1 + _ROUNDING[lines.itemsize]) + ridges
        np.fill_diagonal(information, diagonal)
        factor, has_failed = dpotrf(information.T)
        if (
            has_failed and lines.dtype == np.float32
        ):  # The levels are as good as decided, so rounding outweighs them.
            return self._factor(probabilities, lines.astype(np.float64), acts, ridges)
        return factor

    def _is_small(self, move: Float64Array, sizes: Float64Array) -> bool:
        """Whether a step of all the parameters gains what it promises. The intercepts' error is their cubic term."""
        intercepts = move[: len(self.basis)]
        shifts = np.abs(intercepts - self._counts @ intercepts / max(self.values.shape[1], 1))
        return _is_quadratic(move[len(self.basis) :], sizes) and self._counts @ shifts**3 / 3 < _SMALL_ERROR

    def quick_gains(self, fit: Fit, design: Design, subsets: Sequence[Int64Array]) -> list[float] | None:
        """Wald's statistics, if the coefficients that go are small."""
        acts, sizes, ridges = self._layout(design)
        functions = np.arange(len(acts))[:, None]
        coefficients = fit.coefficients.T[: len(acts)][acts]
        gains = []
        for depths in subsets:
            (gone,) = (depths <= functions)[acts].nonzero()
            if not len(gone):
                gains.append(0.0)
                continue
            if not _is_quadratic(coefficients[gone], sizes[gone]):
                return None
            if fit not in self._covariances:
                assert fit.chances is not None
                factor = self._factor(fit.chances, design.lines, acts, ridges)
                self._covariances = {fit: dpotrs(factor, np.eye(len(factor)))[0]}
            indices = len(self.basis) + gone
            covariance = self._covariances[fit][indices[:, None], indices]
            gains.append(float(coefficients[gone] @ dposv(covariance, coefficients[gone])[1]))
        return gains


def _is_quadratic(move: Float64Array, sizes: Float64Array) -> bool:
    """Whether the deviance is as good as quadratic over a move of some coefficients."""
    return bool((move * move * sizes).max(initial=0.0) < _SMALL_MOVE)


def compute_level_probabilities(
    intercepts: Float64Array, effects: Float64Array, lines: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Levels x rows of probabilities, from levels x predictors of effects; and the log of each row's total odds."""
    odds = effects @ lines
    odds += intercepts[:, None]
    top = odds.max(axis=0)
    odds -= top
    np.exp(odds, out=odds)
    totals = odds.sum(axis=0)
    odds /= totals
    return odds, top + np.log(totals)


def _compute_information(
    probabilities: NDArray[Any], sizes: NDArray[Any], basis: NDArray[Any], groups: list[NDArray[Any]]
) -> Float64Array:
    """The lower triangle of the sufficient statistics' covariance. ``groups`` has the lines that act on each function."""
    n_levels = len(probabilities)
    ends = list(accumulate([n_levels, *map(len, groups)]))
    covariance = np.zeros((ends[-1], ends[-1]))
    counts = probabilities * sizes
    # A level's variance is the sum of its covariances with the others, which loses no digits where it is nearly sure.
    between = covariance[:n_levels, :n_levels]
    between -= counts @ probabilities.T
    np.fill_diagonal(between, 0.0)
    np.fill_diagonal(between, -between.sum(axis=1))
    means = basis.T @ probabilities
    for function, lines in enumerate(groups):
        own = slice(ends[function], ends[function + 1])
        deviations = basis[:, function, None] - means[function]
        spread = counts * deviations
        covariance[own, :n_levels] = lines @ spread.T
        for other, weights in enumerate(basis.T[:function] @ spread):
            covariance[own, ends[other] : ends[other + 1]] = (lines * weights) @ groups[other].T
        weighted = lines * np.sqrt(np.einsum("ij,ij->j", spread, deviations))
        covariance[own, own] = weighted @ weighted.T
    return covariance
