"""Branch and bound for the best subset of one size.

The search goes depth first through the nodes of ``node_kernels``. To branch on a column, a child takes it
and the node itself drops it, so the stack holds at most the root and a node for each column taken.
Two bounds prune: the RSS with every free column, which is the classical one, and the stronger one of ``relax_kernels``.
"""

import numpy as np

from penselect._utils.jit import kernel, step
from penselect._utils.tolerances import DEPENDENT
from penselect._utils.types import Float64Array, Int64Array
from penselect.search.least_squares.node_kernels import (
    COLUMN,
    CROSS,
    FULL_FIT,
    FULL_RSS,
    GRAM,
    IN,
    INVERSE,
    INVERTED,
    N_FREE,
    N_NUMBERS,
    N_VECTORS,
    OUT,
    PRICE,
    REFRESH_AT,
    ROOM,
    RSS,
    Node,
    States,
    copy_node,
    fix_group,
    invert_gram,
    load_node,
)
from penselect.search.least_squares.relax_kernels import MIN_PRICE, fit_diagonal, solve_relaxation

TIE = 1e-12
"""Residual sums of squares that differ by less than this share are equal, and the first found stays."""

EXACT_FIT = 1e-14
"""A Gram matrix cannot tell an RSS below this share of the empty model's from 0."""

_NONE = -1
_FIRST_PRICE = 0.1  # as a share of the dearest column's worth
_ROOT_ROUNDS = 4  # of the relaxation, which stops early where it sees no hope

# Measured costs, in operations, with f free columns. They say how far a budget reaches.
_VISIT = 600  # + f^2
_REFRESH, _REFRESH_GROWTH = 20, 0.6  # f^2 (20 + 0.6 f)
_SWEEP, _SWEEP_GROWTH = 40, 0.3  # f (40 + 0.3 f)
_SETTLE = 0.4  # f^2


@step
def _find_best_pair(node: Node, least: float, lengths: Float64Array) -> tuple[float, int, int]:
    """The gain and the places of the one or two free columns that gain most, as the room allows.

    A single column has its place twice. If none gains more than ``least``, the places are _NONE.
    ``lengths`` is scratch space.
    """
    gram = node.matrices[GRAM]
    cross = node.vectors[CROSS]
    room = int(node.numbers[ROOM])
    n_free = int(node.numbers[N_FREE]) if room else 0
    one = other = _NONE
    for line in range(n_free):
        lengths[line] = gram[line, line]
        if lengths[line] > DEPENDENT and cross[line] ** 2 > least * lengths[line]:
            least = cross[line] ** 2 / lengths[line]
            one = other = line
    for line in range(n_free if room > 1 else 0):
        if lengths[line] > DEPENDENT:
            row = gram[line]
            inverse = 1 / lengths[line]
            fit = cross[line] * inverse
            need = least - cross[line] * fit
            # A pass with no division or branch, which vectorizes, says whether to look closer.
            hits = 0
            for column in range(line):
                left = lengths[column] - row[column] ** 2 * inverse
                hits += (cross[column] - row[column] * fit) ** 2 > need * left
            for column in range(line if hits else 0):
                left = lengths[column] - row[column] ** 2 * inverse
                gain = cross[line] * fit + (cross[column] - row[column] * fit) ** 2 / left
                if left > DEPENDENT and gain > least:
                    least = gain
                    one = line
                    other = column
    return least, one, other


@step
def _choose_branching_column(node: Node) -> tuple[int, float]:
    """The place whose column is dearest to drop or, with no inverse, gains most; and by how much."""
    inverted = node.numbers[INVERTED]
    matrix = node.matrices[INVERSE if inverted else GRAM]
    vector = node.vectors[FULL_FIT if inverted else CROSS]
    pick = 0
    most = -1.0
    for index in range(int(node.numbers[N_FREE])):
        worth = vector[index] ** 2 / max(matrix[index, index], DEPENDENT)
        if worth > most:
            pick = index
            most = worth
    return pick, most


@kernel
def compute_root_bounds(gram: Float64Array, bars: Float64Array) -> Float64Array:
    """For each size, a bound on the RSS of all its models. It need not be the best once it reaches that size's bar.

    ``gram`` is as in ``explore_nodes``. All sizes share one inversion, which dominates the cost of a size
    that is pruned at its root.
    """
    n_columns = len(gram) - 1
    node = Node(
        np.empty((2, n_columns, n_columns)),
        np.zeros((N_VECTORS, n_columns)),
        np.zeros(N_NUMBERS),
        np.zeros(n_columns, np.int8),
    )
    spare = np.empty((n_columns + 2, n_columns))
    bounds = np.empty(len(bars))
    load_node(node, gram, n_columns)
    invert_gram(node)
    own = node.numbers
    if own[INVERTED]:
        fit_diagonal(node, spare)
        own[PRICE] = max(_FIRST_PRICE * _choose_branching_column(node)[1], MIN_PRICE)
    for size in range(len(bars)):
        own[ROOM] = size
        bounds[size] = own[FULL_RSS]
        for _ in range(_ROOT_ROUNDS if own[INVERTED] and 0 < size < n_columns else 0):
            if bounds[size] < bars[size]:
                bounds[size] = max(bounds[size], solve_relaxation(node, bars[size], spare[0], spare[1])[0])
    return bounds


@kernel
def explore_nodes(
    gram: Float64Array, groups: Int64Array, size: int, roots: States, bar: float, budget: float
) -> tuple[float, States, States, float]:
    """Search under some nodes for the least RSS below a bar.

    Parameters
    ----------
    gram : (columns + 1, columns + 1)
        Of the unit columns and, last, the target.
    groups : (columns,)
        Increasing numbers from 0. Columns with the same one enter together.
    size : int
        The largest rank of a model.
    roots : (nodes, columns)
        The states of the nodes to search under.
    bar : float
    budget : float
        Operations to spend.

    Returns
    -------
    The RSS, or ``bar`` if none is lower; the states of its model, whose columns are those IN; the states of
    the nodes that were left when the budget ran out; and the operations spent.
    """
    n_columns = len(groups)
    grouped = groups[-1] != n_columns - 1
    deepest = size + 2  # with one to spare, for a child that turns out to add nothing or too much
    matrices = np.empty((deepest, 2, n_columns, n_columns))
    vectors = np.zeros((deepest, N_VECTORS, n_columns))
    numbers = np.zeros((deepest, N_NUMBERS))
    states = np.zeros((deepest, n_columns), np.int8)
    spare = np.empty((n_columns + 2, n_columns))
    gains = spare[0]
    best = np.zeros(n_columns, np.int8)
    least = bar
    depth = -1
    n_started = 0
    spent = 0.0
    while spent < budget and (depth >= 0 or n_started < len(roots)):
        is_root = depth < 0
        depth += is_root
        node = Node(matrices[depth], vectors[depth], numbers[depth], states[depth])
        if is_root:
            for column in range(n_columns):
                node.states[column] = roots[n_started, column]
            load_node(node, gram, size)
            n_started += 1
            spent += n_columns**2
        own = node.numbers
        n_free = int(own[N_FREE])
        room = int(own[ROOM])
        bar = least * (1 - TIE) - EXACT_FIT
        spent += _VISIT + n_free * n_free

        # Close the node by the classical bound or, if it has room for at most a pair, by trying them all.
        closed = room < 0 or own[FULL_RSS] >= bar
        if not closed and (n_free == 0 or room == 0 or (room <= 2 and not grouped)):
            gain, one, other = _find_best_pair(node, max(own[RSS] - bar, 0.0), gains)
            if one != _NONE or own[RSS] < bar:
                least = own[RSS] - gain
                for column in range(n_columns):
                    best[column] = node.states[column]
                if one != _NONE:
                    best[int(node.vectors[COLUMN, one])] = IN
                    best[int(node.vectors[COLUMN, other])] = IN
            closed = True
        if not closed and n_free <= own[REFRESH_AT]:
            invert_gram(node)
            if own[INVERTED]:
                fit_diagonal(node, spare)
            spent += n_free * n_free * (_REFRESH + _REFRESH_GROWTH * n_free)
            closed = own[FULL_RSS] >= bar
        if closed:
            depth -= 1
            continue

        # A column without which the classical bound closes the node must be in.
        pick, worth = _choose_branching_column(node)
        if own[INVERTED] and own[FULL_RSS] + worth >= bar:
            fix_group(node, groups, pick, IN)
            continue

        # The perspective bound may close the node, or settle each column that alone would carry it past the bar.
        if own[INVERTED] and n_free > room:
            own[PRICE] = own[PRICE] or max(_FIRST_PRICE * worth, MIN_PRICE)
            bound, sweeps = solve_relaxation(node, bar, gains, spare[1])
            spent += sweeps * n_free * (_SWEEP + _SWEEP_GROWTH * n_free)
            if bound >= bar:
                depth -= 1
                continue
            for index in range(n_free - 1, -1, -1):
                if bound + abs(gains[index]) >= bar and own[N_FREE] > index:
                    fix_group(node, groups, index, IN if gains[index] > 0 else OUT)
                    spent += _SETTLE * own[N_FREE] ** 2
                    if grouped:  # A group moves earlier places too, so the gains no longer match them.
                        break
            if own[N_FREE] < n_free:
                continue

        # Branch.
        child = Node(matrices[depth + 1], vectors[depth + 1], numbers[depth + 1], states[depth + 1])
        copy_node(node, child)
        fix_group(child, groups, pick, IN)
        fix_group(node, groups, pick, OUT)
        if child.numbers[ROOM] < room:  # A group that adds nothing is never taken.
            depth += 1

    # Left are the stack, deepest first, and the roots that were not started.
    left = np.empty((depth + 1 + len(roots) - n_started, n_columns), np.int8)
    for line in range(len(left)):
        source = states[depth - line] if line <= depth else roots[n_started + line - depth - 1]
        for column in range(n_columns):
            left[line, column] = source[column]
    return least, best, left, spent
