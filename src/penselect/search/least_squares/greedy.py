"""Good subsets found quickly, with no proof: stepwise moves, swaps and penalized paths."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import lapack

from penselect._utils.linear_algebra import orthonormalize_vectors
from penselect._utils.sorting import find_smallest
from penselect._utils.tolerances import DEPENDENT, TINY
from penselect._utils.types import Float64Array
from penselect.search.least_squares.path import iterate_lasso_knots
from penselect.search.least_squares.problem import LeastSquaresProblem, Subset

_MAX_DESCENT_STEPS = 150
_REAL_GAIN = 1e-9  # A swap that gains a smaller share may be rounding, and could cycle.
_TALL_FRACTION = 0.6  # of the rows. With more columns, the full model's coefficients are mostly noise.
_CLEAR_SCORE = 2.5  # standard errors, which about one column of noise in 80 has
_NET_RIDGE = 0.2  # of the elastic net, on unit columns: enough to bring correlated columns in together


def select_forward(problem: LeastSquaresProblem, max_size: int) -> Iterator[tuple[Subset, int, float]]:
    """Add the group that gains most per column, again and again. Yields each subset, its rank and its RSS."""
    columns = problem.vectors[:-1]
    residual = problem.vectors[-1].copy()
    basis = np.empty((max_size, len(residual)))
    lengths = np.ones(len(columns))
    cross = columns @ residual
    widths = np.bincount(problem.groups)
    chosen = []
    rank = 0
    while rank < max_size and residual @ residual > problem.floor:
        gains = (
            np.bincount(problem.groups, cross**2 / np.where(lengths > DEPENDENT, lengths, np.inf)) / widths
        )
        gains[widths > max_size - rank] = 0.0
        if not gains.any():
            return
        for line in np.flatnonzero(problem.groups == gains.argmax()).tolist():
            chosen.append(line)
            vector = columns[line]
            for _ in range(2):
                vector = vector - (basis[:rank] @ vector) @ basis[:rank]
            if vector @ vector > DEPENDENT:
                basis[rank] = vector / np.sqrt(vector @ vector)
                shadows = columns @ basis[rank]
                share = basis[rank] @ residual
                residual -= share * basis[rank]
                lengths -= shadows**2
                cross -= share * shadows
                rank += 1
            lengths[line] = 0.0
        yield tuple(sorted(chosen)), rank, float(residual @ residual)


def list_best_moves(
    problem: LeastSquaresProblem, subset: Sequence[int], count: int = 1
) -> list[tuple[Subset, float]]:
    """The ``count`` best additions, removals and swaps of one group, each with its RSS.

    Only single columns are judged exactly. A wider group's RSS is a guess that serves to rank it.
    """
    columns = problem.vectors[:-1]
    target = problem.vectors[-1]
    basis, kept = orthonormalize_vectors(columns[list(subset)])
    members = np.array(subset, dtype=np.int64)[kept]
    shadows = basis @ columns.T
    fit = basis @ target
    residual = target - fit @ basis
    rss = residual @ residual
    cross = columns @ residual
    lengths = 1 - np.einsum("ij,ij->j", shadows, shadows)
    # Line i of ``alone`` is the direction that only member i brings; line -1, of zeros, removes nothing.
    alone = np.zeros((len(members) + 1, len(members)))
    if len(members):
        inverse = lapack.dtrtri(np.triu(shadows[:, members]))[0]
        alone[:-1] = inverse / np.linalg.norm(inverse, axis=1, keepdims=True)
    freed = alone @ shadows
    lost = alone @ fit
    left = lengths + freed**2
    gains = (cross + freed * lost[:, None]) ** 2 / np.where(left > DEPENDENT, left, np.inf)
    gains[:, list(subset)] = 0.0
    after = rss + lost[:, None] ** 2 - gains
    steps: list[tuple[int | None, int | None, float]] = [
        (None, j, after[-1, j]) for j in _find_best_moves(after[-1], count)
    ]
    steps += [(i, None, rss + lost[i] ** 2) for i in _find_best_moves(lost[:-1] ** 2, count)]
    steps += [
        (*divmod(index, len(columns)), after.flat[index])
        for index in _find_best_moves(after[:-1].ravel(), count)
    ]
    found = []
    for out, new, value in steps:
        inside = np.zeros(len(columns), dtype=bool)
        inside[list(subset)] = True
        if new is not None and inside[new]:
            continue
        if out is not None:
            inside[problem.groups == problem.groups[members[out]]] = False
        if new is not None:
            inside[problem.groups == problem.groups[new]] = True
        found.append((tuple(np.flatnonzero(inside).tolist()), float(value)))
    return found


def swap_and_eliminate(
    problem: LeastSquaresProblem, subset: Subset
) -> Iterator[tuple[Subset, tuple[int, float]]]:
    """Swap while that helps, then remove the least useful column, and so on. Yields subsets with their fits."""
    for _ in range(_MAX_DESCENT_STEPS):
        fit = problem.fit(subset)
        steps = list_best_moves(problem, subset)
        yield subset, fit
        better = [new for new, rss in steps if len(new) == len(subset) and rss < fit[1] * (1 - _REAL_GAIN)]
        smaller = [new for new, _ in steps if len(new) < len(subset)]
        if not smaller:
            return
        subset = (better + smaller)[0]


def clear_in_full(problem: LeastSquaresProblem) -> Subset | None:
    """The lines of the groups that have a clear coefficient beside all others, or None if the rows are too few to tell."""
    room = problem.n_rows - problem.fixed_rank
    if not 0 < len(problem) <= _TALL_FRACTION * room or problem.factor is None:
        return None
    inverse = lapack.dtrtri(problem.factor, lower=True)[0]
    coefficients = inverse @ problem.gram[-1, :-1] @ inverse
    variances = np.einsum("ij,ij->j", inverse, inverse) * problem.full[1] / (room - len(problem))
    return problem.in_whole_groups(np.flatnonzero(coefficients**2 > _CLEAR_SCORE**2 * variances))


def list_path_supports(problem: LeastSquaresProblem, max_size: int) -> Iterator[list[Subset]]:
    """The supports along the paths of the lasso, the elastic net and the adaptive lasso, in whole groups."""
    columns = problem.vectors[:-1]
    target = problem.vectors[-1]
    # A ridge fit weights the adaptive lasso. It is solved in the rows, of which there are never more.
    ridge = columns @ np.linalg.solve(columns.T @ columns + np.eye(len(target)), target)
    weighted = problem.vectors * np.append(np.abs(ridge) / max(np.abs(ridge).max(), TINY), 1.0)[:, None]
    for vectors, added in ((problem.vectors, 0.0), (problem.vectors, _NET_RIDGE), (weighted, 0.0)):
        supports = (knot.support for knot in iterate_lasso_knots(vectors, max_size, added))
        yield [problem.in_whole_groups(lines) for lines in supports]


def _find_best_moves(rss_values: Float64Array, count: int) -> list[int]:
    if count == 1 and len(rss_values):
        return [int(rss_values.argmin())]
    return find_smallest(rss_values, count).tolist()
