"""Branch and bound on the deviance, which never rises when a column is added.

A node has groups that are in, out and free, and its own model is all that are not out. No model under it fits better
than that one, and none is smaller than the groups that are in, which gives a bound on their criterion.

The free groups are ranked from the most needed to the least. The first child drops the first, the second keeps that and
drops the next, and so on, so every model is one node's own. The large subtrees then lack a needed group, and the small
ones have many columns to pay for (Furnival and Wilson, 1974).
"""

import numpy as np

from penselect._utils.branching import States
from penselect._utils.jit import fused_kernel, fused_step
from penselect._utils.types import Float64Array, Int64Array
from penselect.models.newton_kernels import MAX_STEPS
from penselect.models.subset_kernels import Rows, fit_columns, list_model_columns

FREE, IN, OUT = 0, 1, 2
_TIE = 1e-5  # of deviance, which is ten times the precision of a fit

# Measured costs of one Newton step, in operations: for each row, for each of its cells, and for each pair of those.
_COST_PER_ROW = 45.0
_COST_PER_CELL = 0.8
_COST_PER_PAIR = 0.14
_COST_OF_A_STEP = 1500.0


def step_cost(n_rows: int, n_lines: int) -> float:
    """Operations in one Newton step."""
    by_row = _COST_PER_ROW + _COST_PER_CELL * n_lines + _COST_PER_PAIR * n_lines**2
    return _COST_OF_A_STEP + n_rows * by_row + n_lines**3 / 3


_step_cost = fused_step(step_cost)


@fused_step
def _invert_from_cholesky(factor: Float64Array, size: int, inverse: Float64Array) -> None:
    """The inverse of a matrix from its Cholesky factor, which is lost."""
    for line in range(size):
        pivot = 1 / factor[line, line]
        for column in range(line):
            value = 0.0
            for inner in range(column, line):
                value -= factor[line, inner] * factor[inner, column]
            factor[line, column] = value * pivot
        factor[line, line] = pivot
    for line in range(size):
        for column in range(line + 1):
            value = 0.0
            for inner in range(line, size):
                value += factor[inner, line] * factor[inner, column]
            inverse[line, column] = inverse[column, line] = value


@fused_step
def _compute_lower_bound(
    first: Int64Array, states: States, deviance: float, factors: Float64Array, offsets: Float64Array
) -> float:
    """The bound on the criterion under a node, from one on the deviance."""
    size = 0
    for group in range(len(states)):
        size += (first[group + 1] - first[group]) * (states[group] == IN)
    lowest = np.inf
    for larger in range(size, len(factors)):
        lowest = min(lowest, factors[larger] * (deviance + _TIE) + offsets[larger])
    return lowest


@fused_step
def _exclude_group(needs: Int64Array, states: States, group: int) -> None:
    """Put a group out, with the products that need it."""
    states[group] = OUT
    for other in range(len(states)):
        for part in needs[other]:
            if part == group:
                states[other] = OUT


@fused_step
def _find_largest_loss_group(states: States, losses: Float64Array) -> int:
    """The free group with the largest loss, or -1 if none is free."""
    best = -1
    for group in range(len(states)):
        if states[group] == FREE and (best < 0 or losses[group] > losses[best]):
            best = group
    return best


@fused_kernel
def explore_nodes(
    rows: Rows,
    needs: Int64Array,
    factors: Float64Array,
    offsets: Float64Array,
    roots: States,
    bar: float,
    budget: float,
) -> tuple[float, States, States, float]:
    """Search under some nodes for the least criterion below a bar.

    Parameters
    ----------
    rows : Rows
    needs : (groups, most parts)
        The groups without which each cannot be in a model, padded with -1.
    factors, offsets : (largest size + 1,)
        A model's criterion is its size's factor times its deviance, plus its size's offset.
    roots : (nodes, groups)
    bar : float
    budget : float
        Operations to spend.

    Returns
    -------
    The criterion, or ``bar`` if none is lower; the states of its model, whose groups are those not OUT; the nodes that
    were left when the budget ran out; and the operations spent.
    """
    first = rows.first
    n_lines, n_rows = rows.lines.shape
    n_groups = len(needs)
    # The open nodes, each with a bound on its deviance and a guess of its coefficients.
    room = len(roots) + n_groups * (n_groups + 1) // 2 + 1
    stack = np.empty((room, n_groups), np.int8)
    bounds = np.zeros(room)
    guesses = np.zeros((room, n_lines))
    n_open = len(roots)
    for node in range(n_open):
        for group in range(n_groups):
            stack[node, group] = roots[node, group]

    best = np.zeros(n_groups, np.int8)
    states = np.empty(n_groups, np.int8)
    is_member = np.empty(n_groups, np.bool_)
    losses = np.empty(n_groups)
    indices = np.empty(n_groups, np.int64)
    chosen = np.empty(n_lines, np.int64)
    parameters = np.empty(n_lines)
    factor = np.empty((n_lines, n_lines))
    inverse = np.empty((n_lines, n_lines))
    spent = 0.0
    while n_open and spent < budget:
        n_open -= 1
        for group in range(n_groups):
            states[group] = stack[n_open, group]
            is_member[group] = states[group] != OUT
        if _compute_lower_bound(first, states, bounds[n_open], factors, offsets) >= bar:
            continue

        # Fit the node's own model.
        count = list_model_columns(first, is_member, chosen)
        for index in range(count):
            parameters[index] = guesses[n_open, chosen[index]]
        deviance, n_steps = fit_columns(rows, chosen[:count], parameters[:count], factor)
        spent += n_steps * _step_cost(n_rows, count)
        size = count - first[0]
        if size < len(factors) and factors[size] * (deviance + _TIE) + offsets[size] < bar:
            bar = factors[size] * deviance + offsets[size]
            for group in range(n_groups):
                best[group] = states[group]
        bound = (
            deviance if n_steps < 2 * MAX_STEPS else bounds[n_open]
        )  # A fit that did not settle proves nothing.
        if _compute_lower_bound(first, states, bound, factors, offsets) >= bar:
            continue

        # Rank the groups by Wald's statistic. A part is needed at least as much as its products, and comes before them.
        _invert_from_cholesky(factor, count, inverse)
        index = first[0]
        for group in range(n_groups):
            indices[group] = index
            losses[group] = 0.0
            for _ in range((first[group + 1] - first[group]) * is_member[group]):
                losses[group] += parameters[index] ** 2 / inverse[index, index]
                index += 1
        for group in range(n_groups - 1, -1, -1):
            for part in needs[group]:
                if part >= 0:
                    losses[part] += losses[group]

        # Make the children. Without one line, the others' guess is the quadratic's minimum.
        for _ in range(n_groups):
            dropped = _find_largest_loss_group(states, losses)
            if dropped < 0:
                break
            for other in range(n_groups):
                stack[n_open, other] = states[other]
            _exclude_group(needs, stack[n_open], dropped)
            bounds[n_open] = bound
            own = indices[dropped]
            shift = parameters[own] / inverse[own, own] * (first[dropped + 1] - first[dropped] == 1)
            for index in range(count):
                guesses[n_open, chosen[index]] = parameters[index] - shift * inverse[own, index]
            n_open += 1
            states[dropped] = IN
            if _compute_lower_bound(first, states, bound, factors, offsets) >= bar:
                break
    return bar, best, stack[:n_open].copy(), spent
