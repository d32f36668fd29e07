"""The fit of some columns of numbers to a normal, yes/no or count target."""

import math
from typing import NamedTuple

import numpy as np

from penselect._utils.jit import fused_kernel, fused_step
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.models.newton_kernels import MAX_STEPS, minimize_deviance

GAUSSIAN, BINOMIAL, POISSON = 0, 1, 2

_BLOCK_ROWS = 512  # at a time, so that their columns stay in the cache
# A fit ends at a step that promises less deviance than this, plus this share of the sum of the target.
_NEAR = 1e-6
_ROUNDING = 1e-12


class Rows(NamedTuple):
    """What every fit of one regression shares.

    Attributes
    ----------
    lines : (lines, rows)
        The columns, each of mean square about 1.
    first : (groups + 1,)
        Group g owns the lines first[g] to first[g + 1]. Those before first[0] are in every model.
    ridges : (lines,)
        The weight of each coefficient's square.
    target, weights, offset : (rows,)
    family : int
    saturated : float
        What makes the deviance 0 for an exact fit.
    """

    lines: Float64Array
    first: Int64Array
    ridges: Float64Array
    target: Float64Array
    weights: Float64Array
    offset: Float64Array
    family: int
    saturated: float


@fused_step
def _compute_row_terms(
    family: int, target: Float64Array, weights: Float64Array, links: Float64Array, curvatures: Float64Array
) -> float:
    """The deviance of some rows. Their ``links`` become its half slopes, and ``curvatures`` its half second derivatives."""
    deviance = 0.0
    for row in range(len(target)):
        link = links[row]
        if family == BINOMIAL:
            odds = math.exp(-abs(link))  # of the rarer answer
            rarer = odds / (1 + odds)
            mean = rarer if link < 0 else 1 - rarer
            variance = rarer * (1 - rarer)
            own = 2 * (max(link, 0.0) + math.log(1 + odds) - target[row] * link)
        elif family == POISSON:
            mean = variance = math.exp(link)
            own = 2 * (mean - target[row] * link)
        else:
            mean = link
            variance = 1.0
            own = (target[row] - link) ** 2
        deviance += weights[row] * own
        links[row] = weights[row] * (mean - target[row])
        curvatures[row] = weights[row] * variance
    return deviance


@fused_step
def _compute_deviance(
    data: tuple[Rows, Int64Array, Float64Array],
    parameters: Float64Array,
    gradient: Float64Array,
    hessian: Float64Array,
) -> float:
    """As ``minimize_deviance`` takes it. ``data`` is the rows, the model's lines, and 3 x ``_BLOCK_ROWS`` of spare room."""
    rows, chosen, spare = data
    size = len(parameters)
    links = spare[0]
    curvatures = spare[1]
    scaled = spare[2]
    deviance = rows.saturated
    for start in range(0, len(rows.target), _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, len(rows.target))
        count = np.uint64(stop - start)
        offset = rows.offset[start:stop]
        for row in range(count):
            links[row] = offset[row]
        for one in range(size):
            line = rows.lines[chosen[one], start:stop]
            coefficient = parameters[one]
            for row in range(count):
                links[row] += coefficient * line[row]
        deviance += _compute_row_terms(
            rows.family, rows.target[start:stop], rows.weights[start:stop], links, curvatures
        )
        for one in range(size):
            line = rows.lines[chosen[one], start:stop]
            slope = 0.0
            for row in range(count):
                slope += line[row] * links[row]
                scaled[row] = line[row] * curvatures[row]
            gradient[one] += slope
            for two in range(one + 1):
                other = rows.lines[chosen[two], start:stop]
                product = 0.0
                for row in range(count):
                    product += scaled[row] * other[row]
                hessian[one, two] += product
    return deviance


@fused_step
def list_model_columns(first: Int64Array, is_member: BoolArray, chosen: Int64Array) -> int:
    """Write the lines of a model to ``chosen``, and count them."""
    size = 0
    for line in range(first[0]):
        chosen[size] = line
        size += 1
    for group in range(len(is_member)):
        if is_member[group]:
            for line in range(first[group], first[group + 1]):
                chosen[size] = line
                size += 1
    return size


@fused_step
def fit_columns(
    rows: Rows, chosen: Int64Array, parameters: Float64Array, factor: Float64Array
) -> tuple[float, int]:
    """Fit some lines as ``minimize_deviance`` does, and return the penalized deviance and the steps taken.

    A start from which Newton's method does not settle is given up for 0.
    """
    ridges = np.empty(len(chosen))
    for index in range(len(chosen)):
        ridges[index] = rows.ridges[chosen[index]]
    data = (rows, chosen, np.empty((3, _BLOCK_ROWS)))
    near = _NEAR + _ROUNDING * abs(rows.saturated)
    deviance = 0.0
    all_steps = 0
    for attempt in range(2):
        for index in range(len(chosen) * attempt):
            parameters[index] = 0.0
        deviance, _, n_steps = minimize_deviance(_compute_deviance, data, ridges, near, parameters, factor)
        all_steps += n_steps
        if n_steps < MAX_STEPS:
            break
    return max(deviance, 0.0), all_steps


@fused_kernel
def fit_subsets(rows: Rows, models: BoolArray, start: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Fit each of some ``models``, which are masks of the groups, from a ``start`` for each line.

    Returns their penalized deviances, and the last one's coefficient for each line.
    """
    deviances = np.empty(len(models))
    coefficients = np.zeros(len(start))
    chosen = np.empty(len(start), np.int64)
    for model in range(len(models)):
        size = list_model_columns(rows.first, models[model], chosen)
        parameters = np.empty(size)
        for index in range(size):
            parameters[index] = start[chosen[index]]
        deviances[model], _ = fit_columns(rows, chosen[:size], parameters, np.empty((size, size)))
        if model == len(models) - 1:
            for index in range(size):
                coefficients[chosen[index]] = parameters[index]
    return deviances, coefficients
