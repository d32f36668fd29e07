"""The search among groups of many columns, such as factors with dozens of levels.

Proving size after size would meet each such group again at every one of hundreds of sizes. Here one tree takes or
drops the wide groups, and each of its leaves that a bound leaves open is an ordinary search of the narrow ones.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from penselect._utils.branching import LESS_EFFORT
from penselect._utils.progress import track_progress
from penselect._utils.tolerances import DEPENDENT
from penselect._utils.types import BoolArray
from penselect.search.least_squares.bound_kernels import TIE
from penselect.search.least_squares.criteria import CriterionCoefficients
from penselect.search.least_squares.problem import LeastSquaresProblem, Subset
from penselect.search.least_squares.search import SubsetSearch

_WIDE = 12  # columns. Narrower groups are cheaper in the kernel, whose bound is stronger.

# Measured costs, in operations.
_COST_OF_A_NODE = 3e5
_COST_PER_CUBE = 0.05  # of the columns in a node's fit
_COST_OF_A_LEAF = 1e7


def has_wide_groups(problem: LeastSquaresProblem) -> bool:
    return problem.tolerance == DEPENDENT and bool(_is_wide(problem).any())


def _is_wide(problem: LeastSquaresProblem) -> BoolArray:
    return np.bincount(problem.groups) >= _WIDE


class _Node(NamedTuple):
    """The lines that it took, and their rank; how many wide groups it has settled; and the RSS with all that it may take."""

    taken: Subset
    rank: int
    n_settled: int
    bound: float


def search_by_groups(
    search: SubsetSearch, budget: float, prove_narrow: Callable[[SubsetSearch, float], None]
) -> None:
    """Go depth first. The first leaf has the leader's wide groups, and is searched whatever the budget.

    The search must have prices. ``prove_narrow`` takes a leaf's search and its budget.
    """
    problem = search.problem
    assert search.prices is not None
    is_wide = _is_wide(problem)[problem.groups]
    narrow = tuple(np.flatnonzero(~is_wide).tolist())
    leading = set(search.subsets[search.leader])
    groups = [
        tuple(np.flatnonzero(problem.groups == own).tolist()) for own in np.unique(problem.groups[is_wide])
    ]
    groups.sort(key=lambda lines: (lines[0] not in leading, -len(lines)))
    cheapest = search.prices.from_here_on()

    nodes = [_Node((), 0, 0, problem.full[1])]
    open_ranks: list[int] = []
    with track_progress("Proving", budget, LESS_EFFORT) as advance:
        while nodes and (budget > 0 or not open_ranks):
            node = nodes.pop()
            if node.rank > search.max_size or node.bound >= cheapest.bars(search.best_value)[node.rank] * (
                1 - TIE
            ):
                continue
            if node.n_settled == len(groups):
                proven_size, spent = _search_leaf(search, node, narrow, max(budget, 0.0), prove_narrow)
                open_ranks.append(proven_size + 1)
            else:
                group, *later = groups[node.n_settled :]
                children, spent = _branch_on_group(search, node, group, sum(later, narrow))
                nodes += children if group[0] in leading else children[::-1]
            budget -= spent
            advance(spent)
    search.proven_size = max(min([*open_ranks, *(node.rank for node in nodes), len(search.rss)]) - 1, 0)


def _branch_on_group(
    search: SubsetSearch, node: _Node, group: Subset, free: Subset
) -> tuple[list[_Node], float]:
    """The node without a group and with it, unless it adds nothing; and what they cost."""
    problem = search.problem
    rest = sorted(node.taken + free)
    has_bound = len(rest) < problem.n_rows - problem.fixed_rank
    children = [node._replace(n_settled=node.n_settled + 1, bound=problem.fit(rest)[1] if has_bound else 0.0)]
    larger = tuple(sorted(node.taken + group))
    search.offer(larger)
    if (rank := search.seen[larger][0]) > node.rank:
        children.append(_Node(larger, rank, node.n_settled + 1, node.bound))
    return children, _COST_OF_A_NODE + _COST_PER_CUBE * (has_bound * len(rest) ** 3 + len(larger) ** 3)


def _search_leaf(
    search: SubsetSearch,
    node: _Node,
    narrow: Subset,
    budget: float,
    prove: Callable[[SubsetSearch, float], None],
) -> tuple[int, float]:
    """Search the narrow lines given those taken. Returns the size up to which that is proven, and what it spent."""
    assert search.prices is not None
    all_sizes = len(search.rss) - 1
    problem, unit = search.problem.given(node.taken, narrow)
    if not (max_size := min(all_sizes - node.rank, len(problem))):
        return all_sizes, 0.0
    prices = search.prices.take_models(node.rank + np.arange(max_size + 1))
    leaf = SubsetSearch(
        problem,
        max_size,
        search.n_jobs,
        CriterionCoefficients(prices.factors * unit, prices.offsets, problem.floor),
    )
    leaf.ceiling = search.best_value
    prove(leaf, budget)
    search.offer(tuple(sorted([*node.taken, *problem.columns[list(leaf.subsets[leaf.leader])].tolist()])))
    return (
        all_sizes if leaf.proven_size == max_size else node.rank + leaf.proven_size,
        _COST_OF_A_LEAF + leaf.spent,
    )
