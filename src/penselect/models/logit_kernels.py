"""Multinomial logistic regression on the main effects of some columns, by Newton's method on a table of cells."""

import math

import numpy as np

from penselect._utils.jit import fused_kernel, fused_step
from penselect._utils.types import Codes, Float64Array, Int64Array
from penselect.models.newton_kernels import minimize_deviance

NO_COLUMN = -1

NEAR_MINIMUM = 0.02  # A step that promises less deviance than this gains what it promises, so it is the last.
INTERCEPT_RIDGE = 1e-6  # keeps it finite if a level has no row


@fused_step
def _compute_deviance(
    data: tuple[Codes, Int64Array, Int64Array, int],
    parameters: Float64Array,
    gradient: Float64Array,
    hessian: Float64Array,
) -> float:
    """Minus twice the log-likelihood, as ``minimize_deviance`` takes it.

    ``data`` is the first four arguments of ``run_newton``.

    The parameters are all the lines of the effects for level 1, then all for level 2, and so on.
    """
    cells, counts, first, skip = data
    n_lines = first[-1]
    n_odds = counts.shape[1] - 1
    active = np.zeros(len(first), np.int64)
    odds = np.empty(n_odds)
    deviance = 0.0
    for cell in range(len(cells)):
        # The lines of the effects that apply: the intercept's, and one for each code above 0.
        n_active = 1
        for column in range(len(first) - 1):
            active[n_active] = first[column] + cells[cell, column] - 1
            n_active += cells[cell, column] > 0 and column != skip

        # Each level's odds, scaled by the largest so that none overflows.
        top = 0.0
        n_rows = counts[cell, 0]
        for level in range(n_odds):
            logit = 0.0
            for one in range(n_active):
                logit += parameters[np.uint64(level * n_lines + active[one])]
            odds[level] = logit
            top = max(top, logit)
            n_rows += counts[cell, level + 1]
            deviance -= 2 * counts[cell, level + 1] * logit
        total = math.exp(-top) if top else 1.0
        for level in range(n_odds):
            odds[level] = math.exp(odds[level] - top)
            total += odds[level]
        deviance += 2 * n_rows * (top + math.log(total))

        for level in range(n_odds):
            probability = odds[level] / total
            for one in range(n_active):
                gradient[np.uint64(level * n_lines + active[one])] += (
                    n_rows * probability - counts[cell, level + 1]
                )
            for other in range(level + 1):
                weight = n_rows * probability * ((level == other) - odds[other] / total)
                for one in range(n_active):
                    row = np.uint64(level * n_lines + active[one])
                    for two in range(one + 1 if level == other else n_active):
                        hessian[row, np.uint64(other * n_lines + active[two])] += weight
    return deviance


@fused_kernel
def run_newton(
    cells: Codes, counts: Int64Array, first: Int64Array, skip: int, ridge: float, effects: Float64Array
) -> tuple[float, float]:
    """Minimize the deviance plus the ridge, and return that sum and the deviance alone.

    Parameters
    ----------
    cells : (cells, columns)
        The combinations of codes that occur.
    counts : (cells, levels)
        The target's rows in each.
    first : (columns + 1,)
        The line of ``effects`` at which each column's begin.
    skip : int
        A column to leave out, or NO_COLUMN.
    ridge : float
        Times the sum of the squared effects. It spares the intercept.
    effects : (lines, levels - 1)
        The start, which becomes the fit: log odds against level 0, for the intercept and each code above 0.
    """
    n_lines, n_odds = effects.shape
    size = n_lines * n_odds
    parameters = np.empty(size)
    ridges = np.empty(size)
    for index in range(size):
        line = index % n_lines
        is_skipped = skip != NO_COLUMN and first[skip] <= line < first[skip + 1]
        parameters[index] = 0.0 if is_skipped else effects[line, index // n_lines]
        ridges[index] = ridge if line else INTERCEPT_RIDGE
    penalized, deviance, _ = minimize_deviance(
        _compute_deviance,
        (cells, counts, first, skip),
        ridges,
        NEAR_MINIMUM,
        parameters,
        np.empty((size, size)),
    )
    for index in range(size):
        effects[index % n_lines, index // n_lines] = parameters[index]
    return penalized, deviance
