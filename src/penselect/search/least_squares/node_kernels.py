"""A node of the branch and bound, and the eliminations that change it.

A node has columns that are in, out or free. It keeps two matrices on the free ones: their Gram matrix G
given those that are in, and its inverse C. Taking a column is an elimination in G, and dropping one is
an elimination in C. The free columns stand in the first *places* of every array, in no fixed order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from penselect._utils.jit import step
from penselect._utils.tolerances import DEPENDENT
from penselect._utils.types import Float64Array, Int64Array

FREE, IN, OUT = np.int64(0), np.int64(1), np.int64(2)  # Numba would compile once for each plain literal.
States = NDArray[np.int8]

# A node's matrices.
GRAM, INVERSE = range(2)

# Its vectors, with one entry for each place.
CROSS = 0  # the product with the target, given the columns that are in
FULL_FIT = 1  # the coefficient in the fit on all free columns: C times CROSS
DIAGONAL = 2  # D, which leaves G - D positive
POINT = 3  # the relaxation's last tangent point, from which the next starts
COLUMN = 4  # which column of the problem stands here
N_VECTORS = 5

# Its numbers.
RSS = 0  # with the columns that are in
FULL_RSS = 1  # with the free ones too: the classical bound
PRICE = 2  # the relaxation's last price of one more column
N_FREE = 3
ROOM = 4  # how many more columns may come in
INVERTED = 5  # whether C, FULL_FIT and DIAGONAL are known, which needs independent columns
REFRESH_AT = 6  # the number of free columns at which to invert afresh
N_NUMBERS = 7

_WORST_PIVOT = 1e-7  # An inverse with a diagonal past 1 / this would lose too many digits in eliminations.
_REFRESH_FRACTION = 0.5  # Once half the columns are settled, a much larger D fits under G.


class Node(NamedTuple):
    """Views of one level of the search's stack."""

    matrices: Float64Array  # (2, columns, columns)
    vectors: Float64Array  # (N_VECTORS, columns)
    numbers: Float64Array  # (N_NUMBERS,)
    states: States  # (columns,): FREE, IN or OUT, by column and not by place


@step
def subtract_multiple(line: Float64Array, factor: float, other: Float64Array, length: int) -> None:
    """Take a multiple of ``other`` from the first ``length`` entries of ``line``."""
    for index in range(length):
        line[index] -= factor * other[index]


@step
def _eliminate_column(matrix: Float64Array, vector: Float64Array, last: int) -> float:
    """Eliminate place ``last`` from the earlier ones. Returns the sum of squares that it carries."""
    pivot = matrix[last]
    inverse = 1 / pivot[last]
    for line in range(last):
        subtract_multiple(matrix[line], pivot[line] * inverse, pivot, last)
    subtract_multiple(vector, vector[last] * inverse, pivot, last)
    return vector[last] ** 2 * inverse


@step
def _fix_column(node: Node, index: int, state: int) -> None:
    """Take (IN) or drop (OUT) the free column at a place. The last free column moves to that place."""
    matrices, vectors, numbers, states = node
    last = int(numbers[N_FREE]) - 1
    for which in range(1 + int(numbers[INVERTED])):
        matrix = matrices[which]
        for line in range(last + 1):
            matrix[line, index], matrix[line, last] = matrix[line, last], matrix[line, index]
        for column in range(last + 1):
            matrix[index, column], matrix[last, column] = matrix[last, column], matrix[index, column]
    for line in range(N_VECTORS):
        vectors[line, index], vectors[line, last] = vectors[line, last], vectors[line, index]
    numbers[N_FREE] = last
    states[int(vectors[COLUMN, last])] = state
    if state == IN and matrices[GRAM, last, last] > DEPENDENT:
        numbers[RSS] -= _eliminate_column(matrices[GRAM], vectors[CROSS], last)
        numbers[ROOM] -= 1
    elif state == OUT and numbers[INVERTED]:
        numbers[FULL_RSS] += _eliminate_column(matrices[INVERSE], vectors[FULL_FIT], last)


@step
def fix_group(node: Node, groups: Int64Array, index: int, state: int) -> None:
    """Settle the free column at a place, and the others of its group. ``groups`` has each column's."""
    group = groups[int(node.vectors[COLUMN, index])]
    for other in range(int(node.numbers[N_FREE]) - 1, -1, -1):
        if groups[int(node.vectors[COLUMN, other])] == group:
            _fix_column(node, other, state)


@step
def load_node(node: Node, gram: Float64Array, size: int) -> None:
    """Build a node from its states, and the Gram matrix of the columns and, last, the target."""
    matrices, vectors, numbers, states = node
    # Place the free columns, then those that are in.
    count = 0
    for state in (FREE, IN):
        for column in range(len(states)):
            if states[column] == state:
                vectors[COLUMN, count] = column
                vectors[CROSS, count] = gram[column, -1]
                vectors[POINT, count] = 0.0
                count += 1
    for line in range(count):
        for column in range(count):
            matrices[GRAM, line, column] = gram[int(vectors[COLUMN, line]), int(vectors[COLUMN, column])]
    numbers[RSS] = gram[-1, -1]
    numbers[FULL_RSS] = 0.0
    numbers[PRICE] = 0.0
    numbers[N_FREE] = count
    numbers[ROOM] = size
    numbers[INVERTED] = False
    numbers[REFRESH_AT] = count
    # Take the latter again.
    while count and states[int(vectors[COLUMN, count - 1])] == IN:
        count -= 1
        _fix_column(node, count, IN)


@step
def copy_node(source: Node, target: Node) -> None:
    """Copy what a node knows of its free columns, and every column's state."""
    n_free = int(source.numbers[N_FREE])
    for index in range(n_free):
        for line in range(N_VECTORS):
            target.vectors[line, index] = source.vectors[line, index]
        for which in range(1 + int(source.numbers[INVERTED])):
            old = source.matrices[which, index]
            new = target.matrices[which, index]
            for column in range(n_free):
                new[column] = old[column]
    for index in range(N_NUMBERS):
        target.numbers[index] = source.numbers[index]
    for column in range(len(source.states)):
        target.states[column] = source.states[column]


@step
def invert_gram(node: Node) -> None:
    """Find C, FULL_FIT and FULL_RSS afresh, by Gauss-Jordan elimination. The RSS holds even if G is singular."""
    numbers = node.numbers
    n_free = int(numbers[N_FREE])
    inverse = node.matrices[INVERSE]
    fit = node.vectors[FULL_FIT]
    for line in range(n_free):
        fit[line] = node.vectors[CROSS, line]
        for column in range(n_free):
            inverse[line, column] = node.matrices[GRAM, line, column]
    nullity = 0
    numbers[FULL_RSS] = numbers[RSS]
    for pivot in range(n_free):
        if inverse[pivot, pivot] <= DEPENDENT:
            nullity += 1
            continue
        scale = 1 / inverse[pivot, pivot]
        numbers[FULL_RSS] -= fit[pivot] ** 2 * scale
        inverse[pivot, pivot] = 1.0
        fit[pivot] *= scale
        for column in range(n_free):
            inverse[pivot, column] *= scale
        for line in range(n_free):
            if line != pivot:
                factor = inverse[line, pivot]
                inverse[line, pivot] = 0.0
                subtract_multiple(inverse[line], factor, inverse[pivot], n_free)
                fit[line] -= factor * fit[pivot]
    # A nearly singular G counts as singular, by one column.
    for line in range(n_free):
        nullity = max(nullity, int(inverse[line, line] * _WORST_PIVOT > 1))
    numbers[INVERTED] = nullity == 0
    # A singular G is tried again as soon as enough columns have gone for it to be regular.
    numbers[REFRESH_AT] = n_free - nullity if nullity else _REFRESH_FRACTION * n_free
