"""Proof of the best subset of one size: by branch and bound where it prunes, else by enumeration."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from penselect._utils.branching import LESS_EFFORT, explore_in_rounds
from penselect._utils.linear_algebra import orthonormalize_vectors, residualize_vectors
from penselect._utils.parallel import TASK_COST, run_tasks, split_into_batches
from penselect._utils.progress import track_progress
from penselect._utils.tolerances import DEPENDENT
from penselect._utils.types import Float64Array
from penselect.search.least_squares import bound_kernels, scan_kernels
from penselect.search.least_squares.bound_kernels import EXACT_FIT, TIE
from penselect.search.least_squares.node_kernels import IN
from penselect.search.least_squares.problem import LeastSquaresProblem, Subset

MAX_CELLS = 150_000_000
"""The most numbers that one thread's matrices may hold."""

_PIECES_AT_ONCE = 1024
_DEEPEST_STACK = 30  # Matrices that branch and bound holds at once, each twice.

# Measured costs, in operations. They choose the method, and say how far a budget reaches.
_COST_OF_A_CALL = 3e5
_COST_PER_PAIR = 8
_PRODUCTS_PER_OPERATION = 16
_COST_PER_BLOCK_CELL = 200  # overstated, so that a block of pairs stays small
_COSTS_BY_DEPTH = (1, 25, 100)  # A cycle for each set, and some more for each run of the innermost loops.
_COST_PER_ROOT_CUBE = 0.7
# Fitted to 22 designs of 80 to 600 columns, of which most cost within a factor of 3 of this.
_COST_PER_SQUARE = 7000
_GROWTH_PER_OPEN_SIZE = 1.22

# These only keep a float from overflowing.
_MAX_SETS = 10**300
_MAX_OPEN_SIZES = 1000


@dataclass(frozen=True)
class ExactSearchResult:
    """A subset below the bar, if one was found; whether the search finished; the operations spent."""

    subset: Subset | None
    finished: bool
    spent: float


def scan_cost(problem: LeastSquaresProblem, size: int) -> float:
    """Operations to enumerate a size; infinite where that cannot be done."""
    count = len(problem)
    if problem.grouped or (size > 2 and (size - 2) * count**2 > MAX_CELLS):
        return math.inf
    if size == 2:
        return count**2 * (_COST_PER_PAIR + problem.vectors.shape[1] / _PRODUCTS_PER_OPERATION)
    return _estimate_scan_cost(count, size)


def can_branch(problem: LeastSquaresProblem, size: int) -> bool:
    """Whether branch and bound applies, and fits in memory."""
    prunes = problem.full[1] > 0 or len(problem) <= problem.n_rows - problem.fixed_rank
    return (prunes or problem.grouped) and 2 * min(size + 2, _DEEPEST_STACK) * len(problem) ** 2 <= MAX_CELLS


def estimate_root_cost(problem: LeastSquaresProblem) -> float:
    """Operations for ``compute_root_bounds``; infinite where that cannot be done."""
    is_possible = problem.tolerance == DEPENDENT and problem.full[1] > 0 and can_branch(problem, 0)
    return _COST_PER_ROOT_CUBE * len(problem) ** 3 if is_possible else math.inf


def estimate_branching_cost(problem: LeastSquaresProblem, n_open: int) -> float:
    """A guess at the operations to prove all sizes, if their roots leave so many open above the best model's."""
    return _COST_PER_SQUARE * len(problem) ** 2 * _GROWTH_PER_OPEN_SIZE ** min(n_open, _MAX_OPEN_SIZES)


def search_exactly(
    problem: LeastSquaresProblem, size: int, bar: float, budget: float, n_jobs: int | None
) -> ExactSearchResult:
    """Find the least RSS below ``bar`` among models of rank at most ``size``, all smaller sizes being done."""
    if problem.tolerance < DEPENDENT:
        return branch_by_qr(problem, size, bar, budget)
    if bar <= problem.full[1] * (1 + TIE) + EXACT_FIT:
        return ExactSearchResult(None, True, 0.0)
    cost = scan_cost(problem, size)
    first = ExactSearchResult(None, False, 0.0)
    if cost > _COST_OF_A_CALL and can_branch(problem, size):
        # Bounds usually win by far. Where they are too weak, little is lost before enumeration takes over.
        first = _run_branch_and_bound(problem, size, bar, cost / 2 if cost <= budget else budget, n_jobs)
    if first.finished or cost > budget or math.isinf(cost):
        return first
    found = (
        _search_small_sizes(problem, size, bar, n_jobs)
        if size <= 2
        else _scan_subsets(problem, size, bar, n_jobs)
    )
    return ExactSearchResult(found, True, first.spent + cost)


def _run_branch_and_bound(
    problem: LeastSquaresProblem, size: int, bar: float, budget: float, n_jobs: int | None
) -> ExactSearchResult:
    best, open_nodes, spent = explore_in_rounds(
        bound_kernels.explore_nodes,
        (problem.gram, problem.groups, size),
        len(problem),
        bar=bar,
        budget=budget,
        node_cost=len(problem) ** 3,
        n_jobs=n_jobs,
        label=f"Proving size {size}",
    )
    subset = None if best is None else tuple(np.flatnonzero(best == IN).tolist())
    return ExactSearchResult(subset, not len(open_nodes), spent)


def branch_by_qr(problem: LeastSquaresProblem, size: int, bar: float, budget: float) -> ExactSearchResult:
    """The classical branch and bound, with a QR at each node: slow, but it keeps the digits that a Gram matrix loses."""
    if bar <= max(problem.full[1] * (1 + TIE), problem.floor):
        return ExactSearchResult(None, True, 0.0)
    groups = [
        tuple(np.flatnonzero(problem.groups == group).tolist()) for group in range(problem.groups[-1] + 1)
    ]
    groups.sort(
        key=lambda group: -problem.fit([line for line in range(len(problem)) if line not in group])[1]
    )
    nodes: list[tuple[Subset, int]] = [((), 0)]
    subset = None
    spent = 0.0
    while nodes and spent < budget:
        taken, start = nodes.pop()
        rank = problem.fit(taken)[0]
        free = tuple(line for group in groups[start:] for line in group) if rank < size else ()
        if free and rank == size - 1 and not problem.grouped:
            taken = (*taken, _find_best_addition(problem, taken, free))
            free = ()
        _, rss = problem.fit(taken + free)
        spent += _COST_OF_A_CALL + len(problem) * len(taken + free) ** 2
        if rank <= size and rss < bar:
            if not free:
                bar = rss
                subset = tuple(sorted(taken))
            else:
                nodes.append((taken, start + 1))
                if problem.fit(taken + groups[start])[0] > rank:
                    nodes.append((taken + groups[start], start + 1))
    return ExactSearchResult(subset, not nodes, spent)


def _find_best_addition(problem: LeastSquaresProblem, taken: Subset, free: Subset) -> int:
    """The free line that lowers a model's RSS most, judged from residuals and not from inner products."""
    basis, _ = orthonormalize_vectors(problem.vectors[list(taken)], problem.tolerance)
    lines = residualize_vectors(problem.vectors[[*free, -1]], basis)
    columns = lines[:-1]
    target = lines[-1]
    lengths = np.einsum("ij,ij->i", columns, columns)
    slopes = columns @ target / np.where(lengths > problem.tolerance, lengths, np.inf)
    residuals = target - slopes[:, None] * columns
    return free[int(np.einsum("ij,ij->i", residuals, residuals).argmin())]


def _scan_subsets(problem: LeastSquaresProblem, size: int, bar: float, n_jobs: int | None) -> Subset | None:
    subset = None
    pieces = _split_scan_tasks((), len(problem), size)
    with track_progress(
        f"Trying all subsets of size {size}", math.comb(len(problem), size), LESS_EFFORT
    ) as advance:
        while tasks := [(problem.gram, *piece, size, bar) for piece in islice(pieces, _PIECES_AT_ONCE)]:
            results = run_tasks(scan_kernels.scan_from_prefix, tasks, n_jobs=n_jobs, label="")
            for (_, prefix, low, high, _, _), (rss, columns) in zip(tasks, results, strict=True):
                if rss < bar:
                    bar = rss
                    subset = tuple(columns.tolist())
                advance(math.comb(high, size - len(prefix)) - math.comb(low, size - len(prefix)))
    return subset


def _estimate_scan_cost(count: int, size: int) -> float:
    sets = sum(math.comb(count, max(size - depth, 0)) * each for depth, each in enumerate(_COSTS_BY_DEPTH))
    return float(min(sets, _MAX_SETS))


def _split_scan_tasks(prefix: Subset, stop: int, size: int) -> Iterator[tuple[np.ndarray, int, int]]:
    """Cut the sets that go on from a prefix into tasks: a prefix, and a range for the next column."""
    rest = size - len(prefix) - 1
    low = rest
    cost = 0.0
    for column in range(rest, stop):
        own = _estimate_scan_cost(column, rest)
        if own > 2 * TASK_COST and rest > 2:
            if low < column:
                yield np.array(prefix, dtype=np.int64), low, column
            yield from _split_scan_tasks((*prefix, column), column, size)
            low = column + 1
            cost = 0.0
        elif (cost := cost + own) > 2 * TASK_COST or column == stop - 1:
            yield np.array(prefix, dtype=np.int64), low, column + 1
            low = column + 1
            cost = 0.0


def _search_small_sizes(
    problem: LeastSquaresProblem, size: int, bar: float, n_jobs: int | None
) -> Subset | None:
    """Sizes 1 and 2, in blocks of the Gram matrix, so that it need not fit in memory."""
    columns = problem.vectors[:-1]
    target = problem.vectors[-1]
    cross = columns @ target
    if size == 1:
        gain = float((cross**2).max())
        subset = (int(np.argmax(cross**2)),)
        return subset if target @ target - gain < bar else None
    tasks = [
        (columns[: part.stop], cross[: part.stop], part.start)
        for part in split_into_batches(len(cross), _COST_PER_BLOCK_CELL * len(cross))
    ]
    gain, pair = max(
        run_tasks(_find_best_pair, tasks, n_jobs=n_jobs, label="Trying all pairs"), key=lambda found: found[0]
    )
    return pair if target @ target - gain < bar else None


def _find_best_pair(columns: Float64Array, cross: Float64Array, start: int) -> tuple[float, Subset]:
    shared = columns[start:] @ columns.T
    left = 1 - shared**2
    first = cross[start:, None]
    gains = first**2 + (cross - shared * first) ** 2 / np.where(left > DEPENDENT, left, np.inf)
    one, other = np.unravel_index(np.argmax(gains), gains.shape)
    return float(gains[one, other]), tuple(sorted({start + int(one), int(other)}))
