"""Newton's method with a ridge, for any convex deviance. A graph's nodes and a regression's subsets both use it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from penselect._utils.jit import fused_step, inlined_step
from penselect._utils.types import Float64Array

MAX_STEPS = 100
# Newton's step is wild far from the minimum, so it is held to this in log odds, or to the largest parameter. Those of
# separated classes can then double.
_LARGEST_STEP = 3.0
WORSE = 1e-7  # A rise in deviance below this is rounding.
_MIN_PIVOT = 1e-12


@fused_step
def _solve_cholesky(matrix: Float64Array, vector: Float64Array) -> float:
    """Solve in place from the lower triangle, by Cholesky. Returns the vector's squared length in the inverse."""
    size = len(vector)
    length = 0.0
    for line in range(size):
        for column in range(line + 1):
            value = matrix[line, column]
            for inner in range(column):
                value -= matrix[line, inner] * matrix[column, inner]
            matrix[line, column] = (
                value / matrix[column, column] if column < line else math.sqrt(max(value, _MIN_PIVOT))
            )
        value = vector[line]
        for inner in range(line):
            value -= matrix[line, inner] * vector[inner]
        vector[line] = value / matrix[line, line]
        length += vector[line] ** 2
    for line in range(size - 1, -1, -1):
        vector[line] /= matrix[line, line]
        for inner in range(line):
            vector[inner] -= matrix[line, inner] * vector[line]
    return length


@inlined_step
def minimize_deviance(
    deviance_of: Callable[..., float],
    data: Any,
    ridges: Float64Array,
    near: float,
    parameters: Float64Array,
    factor: Float64Array,
) -> tuple[float, float, int]:
    """Minimize a deviance plus a ridge. Returns that sum, the deviance alone, and the steps taken.

    Parameters
    ----------
    deviance_of : step
        ``deviance_of(data, parameters, gradient, hessian)`` returns the deviance, and adds half its derivatives to the
        gradient and to the Hessian's lower triangle.
    data : tuple
    ridges : (parameters,)
        The weight of each one's square.
    near : float
        A step that promises less deviance than this gains what it promises, so it is the last. If none does, the steps
        taken are ``MAX_STEPS``.
    parameters : (parameters,)
        The start, which becomes the fit.
    factor : (parameters or more, the same)
        Its lower triangle becomes the Cholesky factor of the last Hessian.
    """
    size = len(parameters)
    move = np.empty(size)
    gradient = np.empty(size)
    for index in range(size):
        move[index] = -parameters[index]  # A start that overflows is then taken half of the way to 0.
    lowest = np.inf
    deviance = 0.0
    for n_steps in range(1, MAX_STEPS):
        # The ridge's value and derivatives, to which the deviance adds its own.
        shrinkage = 0.0
        for index in range(size):
            shrinkage += ridges[index] * parameters[index] ** 2
            gradient[index] = ridges[index] * parameters[index]
            for other in range(index + 1):
                factor[index, other] = ridges[index] * (index == other)
        deviance = deviance_of(data, parameters, gradient, factor)

        # If the last move overshot, take half of it back.
        if not deviance + shrinkage < lowest + max(WORSE, near / 2):
            for index in range(size):
                move[index] /= 2
                parameters[index] += move[index]
            continue

        # Solving turns the gradient into Newton's step.
        lowest = deviance + shrinkage
        promise = _solve_cholesky(factor, gradient)
        allowed = _LARGEST_STEP
        longest = _LARGEST_STEP
        for index in range(size):
            allowed = max(allowed, abs(parameters[index]))
            longest = max(longest, abs(gradient[index]))
        for index in range(size):
            move[index] = gradient[index] * min(allowed / longest, 1.0)
            parameters[index] -= move[index]
        if promise < near:
            return lowest - promise, deviance - promise, n_steps
    return lowest, deviance, MAX_STEPS
