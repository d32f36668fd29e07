"""Enumeration of every subset of one size, from 3 up, by elimination on the Gram matrix.

The last three columns, called top, middle and last, are never eliminated. Given the top one, a pair k, l
brings the RSS down by more than R exactly when the 2 x 2 block of G - cc' / R is not positive, that is when
|G_kl - u_k u_l - v_k v_l| > a_k a_l for three vectors u, v and a. That test has no division.
"""

import math

import numpy as np

from penselect._utils.jit import fused_step, kernel
from penselect._utils.tolerances import DEPENDENT
from penselect._utils.types import Float64Array, Int64Array

_BLOCK = 8  # Top columns handled together, so that a line of G is read from memory once for them all.
_STRIDE = 16  # Loops are padded to whole vectors of this many numbers.
_MARGIN = 1 - 1e-9  # Rounding may let the quick test pass in vain, but never fail.

# For each top column, and given it: each other column's u, v and a, product with the target, and squared length.
_U, _V, _A, _CROSS, _LENGTH = range(5)
_N_LINES = 5


@fused_step
def _scan_triples(
    gram: Float64Array,
    cross: Float64Array,
    rss: float,
    low: int,
    high: int,
    bar: float,
    work: Float64Array,
    found: Int64Array,
) -> float:
    """Try the triples whose top column is from ``low`` to ``high``, and return the new bar.

    Parameters
    ----------
    gram, cross, rss : (columns, columns), (columns,), float
        The lower triangle, the products with the target and the RSS, given the columns chosen so far.
    work : (_BLOCK, _N_LINES, padded columns)
        Scratch space.
    found : (size,)
        Its first three places receive a triple that beats the bar.
    """
    for start in range(low, high, _BLOCK):
        stop = min(start + _BLOCK, high)
        # Prepare each top column's vectors. An infinite a never passes the test, and one of 0 always does.
        for top in range(start, stop):
            own = np.uint64(top - start)
            root = 1 / math.sqrt(gram[top, top]) if gram[top, top] > DEPENDENT else 0.0
            need = rss - (cross[top] * root) ** 2 - bar
            scale = 1 / math.sqrt(need) if need > 0 else 0.0
            margin = _MARGIN if need > 0 else 0.0
            for other in range(top):
                u = work[own, _U, other] = gram[top, other] * root
                work[own, _CROSS, other] = cross[other] - u * cross[top] * root
                length = work[own, _LENGTH, other] = gram[other, other] - u * u
                v = work[own, _V, other] = work[own, _CROSS, other] * scale
                work[own, _A, other] = (
                    math.sqrt(max(length - v * v, 0.0)) * margin if length > DEPENDENT else np.inf
                )
            for other in range(top, min(top + _STRIDE, work.shape[2])):
                work[own, _A, other] = np.inf
        for signed_middle in range(stop - 2, 0, -1):
            middle = np.uint64(signed_middle)
            padded = min((signed_middle + _STRIDE - 1) // _STRIDE * _STRIDE, len(gram))
            for top in range(max(start, signed_middle + 1), stop):
                # The quick test. The columns from ``middle`` on have an infinite a by now.
                own = np.uint64(top - start)
                u = work[own, _U, middle]
                v = work[own, _V, middle]
                a = work[own, _A, middle]
                work[own, _A, middle] = np.inf
                hits = 0
                for last in range(padded):
                    shared = gram[middle, last] - u * work[own, _U, last] - v * work[own, _V, last]
                    hits += abs(shared) >= a * work[own, _A, last]
                length = work[own, _LENGTH, middle]
                if not hits or length <= DEPENDENT or gram[top, top] <= DEPENDENT:
                    continue
                # Some triple may beat the bar, so compute their RSS.
                fit = work[own, _CROSS, middle] / length
                before = rss - cross[top] ** 2 / gram[top, top] - fit * work[own, _CROSS, middle]
                for last in range(signed_middle):
                    shared = gram[middle, last] - u * work[own, _U, last]
                    left = work[own, _LENGTH, last] - shared * shared / length
                    after = before - (work[own, _CROSS, last] - shared * fit) ** 2 / left
                    if left > DEPENDENT and after < bar:
                        bar = after
                        found[0], found[1], found[2] = last, signed_middle, top
    return bar


@kernel
def scan_from_prefix(
    gram: Float64Array, prefix: Int64Array, low: int, high: int, size: int, bar: float
) -> tuple[float, Int64Array]:
    """The least RSS below ``bar``, or else ``bar``, and its columns, among the sets that go on from a prefix.

    Parameters
    ----------
    gram : (columns + 1, columns + 1)
        Of the unit columns and, last, the target.
    prefix : (at most size - 3,)
        The sets' first columns. Columns decrease along a set.
    low, high : int
        The range of the column after the prefix.
    size : int
    bar : float
    """
    deepest = size - 3
    width = (prefix[0] if len(prefix) else high) + _STRIDE
    # What is left of the problem at each depth, once so many columns are eliminated.
    grams = np.zeros((deepest, width, width))
    crosses = np.empty((deepest + 1, len(gram)))
    rss = np.empty(deepest + 1)
    chosen = np.zeros(size, np.int64)  # filled from its end, so that it increases
    best = np.zeros(size, np.int64)
    work = np.zeros((_BLOCK, _N_LINES, width))
    for column in range(len(gram)):
        crosses[0, column] = gram[-1, column]
    rss[0] = gram[-1, -1]
    depth = 0
    just_descended = True
    while depth >= 0:
        # The range of the column at this depth.
        matrix = gram if depth == 0 else grams[depth - 1]
        slot = size - depth - 1
        first = slot
        stop = chosen[slot + 1] if depth else high
        if depth < len(prefix):
            first, stop = prefix[depth], prefix[depth] + 1
        elif depth == len(prefix):
            first, stop = max(first, low), high
        if depth == deepest:
            lower = _scan_triples(matrix, crosses[depth], rss[depth], first, stop, bar, work, chosen)
            if lower < bar:
                bar = lower
                for index in range(size):
                    best[index] = chosen[index]
            depth -= 1
            just_descended = False
            continue
        # Take the next column of that range, and eliminate it from the earlier ones.
        pivot = chosen[slot] = first if just_descended else chosen[slot] + 1
        just_descended = False
        if pivot >= stop:
            depth -= 1
        elif matrix[pivot, pivot] > DEPENDENT:
            row = matrix[pivot]
            inverse = 1 / matrix[pivot, pivot]
            for line in range(pivot):
                factor = row[line] * inverse
                source = matrix[line]
                target = grams[depth, line]
                for column in range(line + 1):
                    target[column] = source[column] - factor * row[column]
                crosses[depth + 1, line] = crosses[depth, line] - factor * crosses[depth, pivot]
            rss[depth + 1] = rss[depth] - crosses[depth, pivot] ** 2 * inverse
            depth += 1
            just_descended = True
    return bar, best
