"""The score test of every shape of every site, from a fit's residuals."""

import math

import numpy as np

from penselect._utils.jit import kernel, step
from penselect._utils.types import Float64Array, Int64Array

_UNDERFLOW_ROOT = 25.0  # Past this, erfc nears the smallest double, and its first asymptotic term is enough.
_NEAR_MEAN = 1e-3  # There the corrected root is 0 / 0, and has a limit.


@step
def _log_normal_tail(root: float) -> float:
    if root > _UNDERFLOW_ROOT:
        return -root * root / 2 - math.log(root * math.sqrt(2 * math.pi))
    return math.log(0.5 * math.erfc(root / math.sqrt(2)))


@step
def _log_tail(statistic: float, degrees: int) -> float:
    """The log tail of a chi-square: exact for one degree, else by Barndorff-Nielsen's corrected root."""
    if statistic <= 0 or degrees == 0:
        return 0.0
    if degrees == 1:
        return _log_normal_tail(math.sqrt(statistic)) + math.log(2)
    excess = statistic / degrees - 1
    if abs(excess) < _NEAR_MEAN:
        return _log_normal_tail(math.sqrt(2 / degrees) / 3)
    root = math.copysign(math.sqrt(degrees * (excess - math.log(statistic / degrees))), excess)
    return _log_normal_tail(root + math.log(excess * math.sqrt(degrees / 2) / root) / root)


@step
def _n_distinct(rungs: Int64Array) -> int:
    count = 1
    for rung in range(1, len(rungs)):
        count += rungs[rung] != rungs[rung - 1]
    return count


@step
def _price(site_rungs: Int64Array, rungs: Int64Array, depth: int, width: int) -> float:
    n_larger = _n_distinct(site_rungs) * _n_distinct(rungs) - 1
    if n_larger < 2:
        return 0.0
    is_fullest = depth == site_rungs[-1] and width == rungs[-1]
    return math.log(2.0 if is_fullest else 2.0 * (n_larger - 1))


@kernel
def shape_price(site_rungs: Int64Array, rungs: Int64Array, depth: int, width: int) -> float:
    """What a shape's log p-value pays for the other shapes, beyond the simplest, that two sites' rungs allow.

    Half of the level goes to the fullest shape, which is right for codes with no order, and half to the rest.
    """
    return _price(site_rungs, rungs, depth, width)


@step
def _block_sum(statistics: Float64Array, start: int, depth: int, width: int) -> float:
    total = 0.0
    for function in range(depth):
        for line in range(start, start + width):
            total += statistics[function, line]
    return total


@kernel
def best_shapes(
    statistics: Float64Array,
    first: Int64Array,
    site_rungs: Int64Array,
    rungs: Int64Array,
    held: Int64Array,
    inflation: Float64Array,
    room: int,
) -> tuple[Float64Array, Int64Array, Float64Array, Float64Array]:
    """For each site, test its simplest shape, and find the larger one that adds most to the shape that is held.

    Parameters
    ----------
    statistics : (functions, lines)
        The chi-square of each of the fitted site's functions with each line of the scores.
    first : (sites + 1,)
        The first line of each site.
    site_rungs, rungs : (rungs,), (sites, rungs)
        Those of the fitted site, and of every site.
    held : (sites, 2)
        The depth and the width of each member, and the simplest for the other sites.
    inflation : (sites,)
    room : int
        The coefficients that may still be added.

    Returns
    -------
    The simplest shape's log p-value; and the best shape, its gain in chi-square, and that gain's log p-value with its
    price. Where there is no larger shape, the best is the one held.
    """
    main = np.zeros(len(rungs))
    shapes = held.copy()
    gains = np.zeros(len(rungs))
    beyond = np.zeros(len(rungs))
    for site in range(len(rungs)):
        start = first[site]
        simplest = _block_sum(statistics, start, site_rungs[0], rungs[site, 0]) / inflation[site]
        main[site] = _log_tail(simplest, site_rungs[0] * rungs[site, 0])
        in_held = _block_sum(statistics, start, held[site, 0], held[site, 1])
        lowest = np.inf
        for rung in range(len(site_rungs)):
            depth = site_rungs[rung]
            if depth < held[site, 0] or (rung and depth == site_rungs[rung - 1]):
                continue
            for other in range(len(site_rungs)):
                width = rungs[site, other]
                degrees = depth * width - held[site, 0] * held[site, 1]
                is_repeat = other and width == rungs[site, other - 1]
                if is_repeat or width < held[site, 1] or not 0 < degrees <= room:
                    continue
                gain = (_block_sum(statistics, start, depth, width) - in_held) / inflation[site]
                log_pvalue = _log_tail(gain, degrees) + _price(site_rungs, rungs[site], depth, width)
                if log_pvalue < lowest:
                    lowest = beyond[site] = log_pvalue
                    gains[site] = gain
                    shapes[site, 0] = depth
                    shapes[site, 1] = width
    return main, shapes, gains, beyond
