"""The slope of a table's largest models, by robust regression on each of its tails."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from penselect._utils.types import Float64Array, Int64Array
from penselect.slope.path import PenaltyPath

_MAX_TAILS = 2000
_RUN_FRACTION = 0.15  # A run of equal choices is long from this share of the tails, as in R's capushe.
_BLOCK_CELLS = 2**15

# The reweighting has the defaults of R's rlm, which capushe uses.
_MAX_STEPS = 20
_SETTLED = 1e-8  # the squared change in the residuals, as a share of their squares
_BISQUARE = 4.685  # keeps 95% of the efficiency of least squares under normal noise
_NORMAL_MAD = 0.6745  # the median absolute value of a standard normal
_ROUNDING = 1e-14
_NO_RESIDUAL = 1e-20


@dataclass(frozen=True, eq=False)
class Tails:
    """A line of -contrast on shape for each tail, longest first, and the model that twice its slope selects.

    ``chosen`` is the middle of the last long run of equal choices, and ``run`` that run's length. They are
    None and 0 if no long run has a positive slope.
    """

    first_shapes: Float64Array
    slopes: Float64Array
    intercepts: Float64Array
    choices: NDArray[np.intp]
    chosen: int | None
    run: int


def find_minimum_by_shape(contrast: Float64Array, shape: Float64Array) -> tuple[Float64Array, Float64Array]:
    """The shapes in increasing order, and the lowest contrast of each."""
    order = np.lexsort((contrast, shape))
    shapes, firsts = np.unique(shape[order], return_index=True)
    return shapes, contrast[order][firsts]


def fit_tails(contrast: Float64Array, shape: Float64Array, path: PenaltyPath) -> Tails:
    """Fit the tails of the table that keeps the lowest contrast of each shape."""
    x, lowest = find_minimum_by_shape(contrast, shape)
    y = -lowest
    starts = np.linspace(0, len(x) - 2, min(len(x) - 1, _MAX_TAILS)).round().astype(int)
    step = max(1, _BLOCK_CELLS // len(x))
    blocks = [_fit_bisquare(x, y, starts[first : first + step]) for first in range(0, len(starts), step)]
    slopes, intercepts = np.concatenate([np.empty((2, 0)), *blocks], axis=1)
    choices = np.array([path.select(2 * max(slope, 0.0)) for slope in slopes], dtype=np.intp)
    opens = np.flatnonzero(np.diff(choices, prepend=-1))
    lengths = np.diff(opens, append=len(choices))
    middles = opens + lengths // 2
    usable = np.flatnonzero((lengths >= _RUN_FRACTION * len(choices)) & (slopes[middles] > 0))
    chosen, run = (int(middles[usable[-1]]), int(lengths[usable[-1]])) if len(usable) else (None, 0)
    return Tails(x[starts], slopes, intercepts, choices, chosen, run)


def _fit_bisquare(x: Float64Array, y: Float64Array, starts: Int64Array) -> Float64Array:
    """Slopes and intercepts for several tails at once: least squares, then reweighting."""
    x_end = x[-1]
    y_end = y[-1]
    x = x[starts[0] :] - x_end
    y = y[starts[0] :] - y_end
    inside = (np.arange(len(x)) >= (starts - starts[0])[:, None]).astype(float)
    moments = np.column_stack([np.ones(len(x)), x, y, x * x, x * y])
    lines = np.zeros((2, len(starts)))
    open_ = np.arange(len(starts))
    weights = inside
    residuals = np.zeros(inside.shape)
    for _ in range(1 + _MAX_STEPS):
        total, sum_x, sum_y, sum_xx, sum_xy = (weights @ moments).T
        spread = sum_xx - sum_x**2 / total
        slopes = np.divide(
            sum_xy - sum_x * sum_y / total, spread, out=lines[0, open_], where=spread > _ROUNDING * sum_xx
        )
        lines[:, open_] = slopes, (sum_y - slopes * sum_x) / total
        before = residuals
        residuals = (y - lines[0, open_, None] * x - lines[1, open_, None]) * inside[open_]
        moved = ((residuals - before) ** 2).sum(axis=1) > _SETTLED * np.maximum(
            (before**2).sum(axis=1), _NO_RESIDUAL
        )
        # The zeros outside a tail sort first, so its median lies that much further along.
        ranked = np.sort(np.abs(residuals), axis=1)
        middle = starts[open_] - starts[0] + len(x) - 1
        tails = np.arange(len(open_))
        medians = (ranked[tails, middle // 2] + ranked[tails, (middle + 1) // 2]) / 2
        scales = medians / _NORMAL_MAD
        going = moved & (scales > 0)
        open_ = open_[going]
        residuals = residuals[going]
        if not len(open_):
            break
        weights = np.maximum(1 - (residuals / (_BISQUARE * scales[going, None])) ** 2, 0) ** 2 * inside[open_]
    lines[1] += y_end - lines[0] * x_end
    return lines
