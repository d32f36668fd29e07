"""Baraud, Giraud and Huet's criterion for any fit: its distance from a small linear model that explains the target."""

from collections.abc import Callable, Sequence

import numpy as np

from penselect._utils.linear_algebra import orthonormalize_vectors
from penselect._utils.types import Float64Array, Int64Array
from penselect.search.least_squares.problem import LeastSquaresProblem


def score_fits(
    problem: LeastSquaresProblem,
    fits: Float64Array,
    spaces: Sequence[Int64Array],
    factors: Float64Array,
    floors: Float64Array,
    care: Callable[[Float64Array], float],
) -> tuple[Float64Array, Int64Array]:
    """Each fit's criterion, in the problem's coordinates, and the space that gives it.

    ``factors`` are the criterion's, by size. No fit can do better in a space than its ``floors``, so spaces are taken in
    that order and the last are skipped. With ``care=np.min`` only the least value is sure to be final;
    with ``np.max``, all are.
    """
    target = problem.vectors[-1]
    squares = np.einsum("ij,ij->i", fits, fits)
    criteria = np.full(len(fits), np.inf)
    nearest = np.zeros(len(fits), dtype=np.int64)
    for space in np.argsort(floors, kind="stable"):
        if floors[space] > care(criteria):
            break
        basis, _ = orthonormalize_vectors(problem.vectors[spaces[space]])
        own = basis @ target
        inside = fits @ basis.T
        rss = max(np.sum((target - own @ basis) ** 2), problem.floor)
        outside = np.maximum(squares - np.einsum("ij,ij->i", inside, inside), 0.0)
        values = rss * factors[len(basis)] + ((inside - own) ** 2).sum(axis=1) + outside / 2
        nearest[values < criteria] = space
        criteria = np.minimum(criteria, values)
    return criteria, nearest
