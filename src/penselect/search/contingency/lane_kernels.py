"""Kernels that score many contingency tables of one shape, side by side as *lanes*, so that loops vectorize.

A table is one column of an array of cells x lanes. Its first member's code moves the cell by 1, the second's
by the first's number of codes, and so on: that is the member's *stride*. Scores are those of ``row_kernels``.
"""

from typing import NamedTuple

import numpy as np

from penselect._utils.jit import step
from penselect._utils.types import Float64Array, Int32Array, Int64Array

# The lines of the scratch space: two results, and two sums within one configuration.
_SCORE, _COMPLEXITY, _TOTAL, _TERMS = range(4)
N_SCRATCH_LINES = 4


class Scoring(NamedTuple):
    """How tables are scored, and the best so far. ``bit_kernels.scan_prefixes`` describes the fields that it is given."""

    first: Int64Array
    levels: Int64Array
    xlogx: Float64Array
    positions: Int64Array
    count_all: bool
    tie: float
    scratch: Float64Array  # (N_SCRATCH_LINES, lanes)
    best: Float64Array  # (sites, complexities)
    neighbors: Int32Array  # (sites, complexities, size)


@step
def _score_tables(
    tables: Int32Array,
    stride: int,
    n_codes: int,
    n_levels: int,
    n_lanes: int,
    xlogx: Float64Array,
    out: Float64Array,
) -> None:
    """Fill the scores and complexities of ``out``, with the member of this stride as the target.

    A code past its levels is a gap, whose rows are left out.
    """
    for lane in range(n_lanes):
        out[_SCORE, lane] = 0.0
        out[_COMPLEXITY, lane] = 0.0
    # Each cell at which the target has code 0 is one configuration of the others.
    for block in range(0, len(tables), stride * n_codes):
        for cell in range(block, block + stride):
            if n_levels == 2 and not len(xlogx):  # the commonest case, in one pass
                zero = np.uint64(cell)
                one = np.uint64(cell + stride)
                for lane in range(n_lanes):
                    a = float(tables[zero, lane])
                    b = float(tables[one, lane])
                    out[_SCORE, lane] += (a * a + b * b) / max(a + b, 1.0)
                    out[_COMPLEXITY, lane] += min(a + b, 1.0)
                continue
            for lane in range(n_lanes):
                out[_TOTAL, lane] = 0.0
                out[_TERMS, lane] = 0.0
            for level in range(n_levels):
                line = np.uint64(cell + level * stride)
                for lane in range(n_lanes):
                    out[_TOTAL, lane] += tables[line, lane]
                if len(xlogx):
                    for lane in range(n_lanes):
                        out[_TERMS, lane] += xlogx[np.uint32(tables[line, lane])]
                else:
                    for lane in range(n_lanes):
                        out[_TERMS, lane] += float(tables[line, lane]) ** 2
            if len(xlogx):
                for lane in range(n_lanes):
                    out[_SCORE, lane] += out[_TERMS, lane] - xlogx[np.uint32(out[_TOTAL, lane])]
            else:
                for lane in range(n_lanes):
                    out[_SCORE, lane] += out[_TERMS, lane] / max(out[_TOTAL, lane], 1.0)
            for lane in range(n_lanes):
                out[_COMPLEXITY, lane] += min(out[_TOTAL, lane], 1.0)


@step
def _update_best_neighbors(
    members: Int32Array, target: int, positions: Int64Array, is_tied: bool, kept: Int32Array
) -> bool:
    """Replace the ``kept`` neighbors by the other members, and say whether that was done.

    A tie goes to the set that has the earliest column among those that the two do not share.
    """
    if is_tied:
        earliest_new = earliest_old = len(positions)
        for new in members:
            absent = new != target
            for old in kept:
                absent &= old != new
            if absent:
                earliest_new = min(earliest_new, positions[new])
        for old in kept:
            absent = True
            for new in members:
                absent &= old != new
            if absent:
                earliest_old = min(earliest_old, positions[old])
        if earliest_new >= earliest_old:
            return False
    index = 0
    for new in members:
        if new != target:
            kept[index] = new
            index += 1
    return True


@step
def score_lanes(tables: Int32Array, sets: Int32Array, scoring: Scoring) -> None:
    """Score each member of each set as the target, and keep the best.

    Parameters
    ----------
    tables : (cells, at least lanes)
        Moments, in which code 0 stands for any code. They are turned into counts.
    sets : (lanes, members)
        Each lane's sites.
    scoring : Scoring
    """
    first, levels, xlogx, positions, count_all, tie, out, best, neighbors = scoring
    n_lanes, n_members = sets.shape

    # Inclusion-exclusion, one member at a time: code 0 is any code, less each of the others.
    stride = np.int64(1)
    for site in sets[0]:
        n_codes = first[site + 1] - first[site] + 1
        for block in range(0, len(tables), stride * n_codes):
            for code in range(1, n_codes):
                for cell in range(block, block + stride):
                    zero = tables[np.uint64(cell)]
                    other = tables[np.uint64(cell + code * stride)]
                    for lane in range(n_lanes):
                        zero[lane] -= other[lane]
        stride *= n_codes

    stride = np.int64(1)
    for member in range(n_members):
        site = sets[0, member]
        n_codes = first[site + 1] - first[site] + 1
        _score_tables(tables, stride, n_codes, levels[site], n_lanes, xlogx, out)
        if count_all:
            out[_COMPLEXITY, :n_lanes] = len(tables) // n_codes
        for lane in range(n_lanes):
            target = np.uint32(sets[lane, member])
            complexity = np.uint32(out[_COMPLEXITY, lane])
            gain = out[_SCORE, lane] - best[target, complexity]
            if gain >= -tie and _update_best_neighbors(
                sets[lane], sets[lane, member], positions, gain <= tie, neighbors[target, complexity]
            ):
                best[target, complexity] = out[_SCORE, lane]
        stride *= n_codes
