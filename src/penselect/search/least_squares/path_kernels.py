"""The lasso's exact path, by least angle regression with drops."""

import math

import numpy as np
from numpy.typing import NDArray

from penselect._utils.jit import fused_kernel, fused_step
from penselect._utils.tolerances import DEPENDENT
from penselect._utils.types import Float64Array, Int64Array

_NONE = -1
_WAITING, _ACTIVE, _REDUNDANT = range(3)  # a column's status
_SIGNS, _TARGET = range(2)  # the lines of ``solved``

_PATH_END = 1e-13
_MIN_SPEED = 1e-10  # A column that closes in more slowly moves with the active ones.
_TIE = 1e-14


@fused_step
def _compute_dot(one: Float64Array, other: Float64Array, length: int) -> float:
    total = 0.0
    for index in range(length):
        total += one[index] * other[index]
    return total


@fused_step
def _add_multiple(line: Float64Array, factor: float, other: Float64Array, length: int) -> None:
    for index in range(length):
        line[index] += factor * other[index]


@fused_step
def _remove_cholesky_column(factor: Float64Array, solved: Float64Array, size: int, gone: int) -> None:
    """Delete a column from a lower Cholesky factor, and carry the rotations into the solved vectors."""
    for line in range(gone, size - 1):
        for column in range(line + 2):
            factor[line, column] = factor[line + 1, column]
    for pivot in range(gone, size - 1):
        length = math.hypot(factor[pivot, pivot], factor[pivot, pivot + 1])
        cos, sin = factor[pivot, pivot] / length, factor[pivot, pivot + 1] / length
        for line in range(pivot, size + 1):
            row = factor[line] if line < size - 1 else solved[line - size + 1]
            left, right = row[pivot], row[pivot + 1]
            row[pivot] = cos * left + sin * right
            row[pivot + 1] = cos * right - sin * left


@fused_kernel
def advance_path(
    vectors: Float64Array, ridge: float, counters: Int64Array, active: Int64Array, status: NDArray[np.int8],
    factor: Float64Array, solved: Float64Array, products: Float64Array, correlations: Float64Array,
    coefficients: Float64Array, knots: Float64Array, supports: Int64Array, values: Float64Array,
) -> int:  # fmt: skip
    """Follow the path for as many knots as ``knots`` has lines, and return how many there were.

    The arrays from ``counters`` to ``coefficients`` carry the state between calls.

    Parameters
    ----------
    vectors : (columns + 1, coordinates)
        The columns and then the target.
    ridge : float
        Of the elastic net, or 0.
    counters : (2,)
        The number of active columns, and the one about to enter or _NONE.
    active : (largest size,)
        The active columns, in the order that they entered.
    status : (columns,)
        At first 0, for waiting.
    factor : (largest size, largest size + 1)
        The lower Cholesky factor of the active columns' Gram matrix.
    solved : (2, largest size + 1)
        The active columns' signs, and their products with the target, each solved against the factor.
    products : (largest size, columns)
        The active columns' lines of the Gram matrix.
    correlations : (columns,)
        The products with the residual.
    coefficients : (largest size,)
    knots : (knots, 3)
        Receives each knot's shrinkage, its size, and the sum of squares that least squares on it explains.
    supports, values : (knots, largest size)
        Receive its columns and their coefficients.
    """
    n_columns = len(vectors) - 1
    width = vectors.shape[1]
    direction = np.empty(len(active))
    drift = np.empty(n_columns)
    n_done = 0
    while n_done < len(knots):
        # Add the entering column to the factor, unless the active ones span it.
        size, new = counters[0], counters[1]
        if new != _NONE:
            if size == len(active):
                break
            row = factor[size]
            for index in range(size):
                row[index] = (products[index, new] - _compute_dot(factor[index], row, index)) / factor[
                    index, index
                ]
            length = _compute_dot(vectors[new], vectors[new], width)
            left = length + ridge - _compute_dot(row, row, size)
            status[new] = _ACTIVE if left > DEPENDENT * length else _REDUNDANT
            if status[new] == _ACTIVE:
                row[size] = math.sqrt(left)
                active[size] = new
                coefficients[size] = 0.0
                sign = math.copysign(1.0, correlations[new])
                solved[_SIGNS, size] = (sign - _compute_dot(row, solved[_SIGNS], size)) / row[size]
                cross = _compute_dot(vectors[new], vectors[-1], width)
                solved[_TARGET, size] = (cross - _compute_dot(row, solved[_TARGET], size)) / row[size]
                for column in range(n_columns):
                    products[size, column] = _compute_dot(vectors[column], vectors[new], width)
                products[size, new] += ridge
                size += 1
        shrinkage = abs(correlations[active[0]])
        if shrinkage < _PATH_END:
            break

        # How the coefficients move, and the correlations drift, as the shrinkage falls by 1.
        for index in range(size):
            direction[index] = solved[_SIGNS, index]
        for index in range(size - 1, -1, -1):
            direction[index] /= factor[index, index]
            _add_multiple(direction, -direction[index], factor[index], index)
        for column in range(n_columns):
            drift[column] = 0.0
        for index in range(size):
            _add_multiple(drift, direction[index], products[index], n_columns)

        # The next knot: a column catches up with the active ones, or a coefficient returns to 0.
        fall = shrinkage
        new = gone = _NONE
        for column in range(n_columns):
            if status[column] == _WAITING:
                for sign in (1.0, -1.0):
                    speed = 1 - sign * drift[column]
                    gap = max(shrinkage - sign * correlations[column], 0.0)
                    if speed > _MIN_SPEED and gap < fall * speed - _TIE:
                        fall = gap / speed
                        new = column
        for index in range(size):
            if coefficients[index] * direction[index] < 0 and -coefficients[index] / direction[index] < fall:
                fall = -coefficients[index] / direction[index]
                new = _NONE
                gone = index

        # Go there, and take out a column that leaves. What was redundant may then no longer be.
        _add_multiple(coefficients, fall, direction, size)
        _add_multiple(correlations, -fall, drift, n_columns)
        if gone != _NONE:
            for column in range(n_columns):
                if status[column] == _REDUNDANT:
                    status[column] = _WAITING
            status[active[gone]] = _WAITING
            _remove_cholesky_column(factor, solved, size, gone)
            size -= 1
            for index in range(gone, size):
                active[index] = active[index + 1]
                coefficients[index] = coefficients[index + 1]
                for column in range(n_columns):
                    products[index, column] = products[index + 1, column]
        counters[0], counters[1] = size, new
        if fall > 0:
            knots[n_done, 0] = shrinkage - fall
            knots[n_done, 1] = size
            knots[n_done, 2] = _compute_dot(solved[_TARGET], solved[_TARGET], size)
            for index in range(size):
                supports[n_done, index] = active[index]
                values[n_done, index] = coefficients[index]
            n_done += 1
    return n_done
