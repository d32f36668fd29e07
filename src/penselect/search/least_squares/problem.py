"""A regression made ready to search: weighted, rid of its fixed columns, scaled and compressed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from penselect._utils.linear_algebra import (
    LAPACK_BLOCK,
    ROUNDING,
    center_columns,
    clear_factor,
    compute_norms,
    orthonormalize_vectors,
    residualize_vectors,
    subtract_projection,
)
from penselect._utils.tolerances import DEPENDENT, FINE, TINY
from penselect._utils.types import Float64Array, Int64Array

Subset = tuple[int, ...]

_EPSILON = float(np.finfo(np.float64).eps)
# A proof holds to the larger of these shares: of the target's sum of squares, and of the model's RSS.
_PROOF_PRECISION = 1e-12
_RELATIVE_PRECISION = 1e-7
_MIN_FLOOR = 1e-24
_NEARLY_DEPENDENT = 100 * DEPENDENT
_REAL_GAIN = 12  # Noise gains about 1 variance for each column, so this and 2 for each is no chance.
_CHOLESKY_FROM = 16  # lines. With fewer, QR is as fast.
_CHOLESKY_RSS = 1e-8  # A closer fit is told from an exact one by QR alone.
_SAME_SHADOW = 1e-7


@dataclass(frozen=True, eq=False)
class LeastSquaresProblem:
    """Least squares of a unit target on unit columns, in hardly more rows than there are columns.

    Attributes
    ----------
    vectors : ndarray
        One line per column, then one for the target. Only their inner products have a meaning.
    columns : ndarray
        Each line's position in the design. Columns that can add nothing are not there.
    groups : ndarray
        Increasing numbers; lines with the same number enter together.
    lengths : ndarray
        The length of each line before scaling, the target's last.
    n_rows, fixed_rank : int
        The rows with a weight, and the rank of what every model holds.
    floor : float
        A residual sum of squares below this is rounding.
    tolerance : float
        A line with less squared length than this outside a model's span adds nothing to the model.
    """

    vectors: Float64Array
    columns: Int64Array
    groups: Int64Array
    lengths: Float64Array
    n_rows: int
    fixed_rank: int
    floor: float
    tolerance: float = DEPENDENT

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def total(self) -> float:
        """The empty model's residual sum of squares, the unit of all the others."""
        return float(self.lengths[-1] ** 2)

    @cached_property
    def gram(self) -> Float64Array:
        return self.vectors @ self.vectors.T

    @cached_property
    def factor(self) -> Float64Array | None:
        """The Cholesky factor of the columns' Gram matrix, if they are clearly independent."""
        return clear_factor(self.gram[:-1, :-1]) if 0 < len(self) <= self.n_rows - self.fixed_rank else None

    @cached_property
    def grouped(self) -> bool:
        return bool((np.diff(self.groups) == 0).any())

    @cached_property
    def full(self) -> tuple[int, float]:
        """The rank and RSS with every column. Where columns outnumber rows, bounds on the two."""
        room = self.n_rows - self.fixed_rank
        return (room, 0.0) if len(self) > room else self.fit(range(len(self)))

    @cached_property
    def well_conditioned(self) -> bool:
        """Whether no model can have coefficients large enough to matter to ``blurs``."""
        if len(self) > self.n_rows - self.fixed_rank:
            return False
        shifted = self.gram[:-1, :-1] - np.eye(len(self)) * (_EPSILON / _PROOF_PRECISION)
        return not lapack.dpotrf(shifted)[1]

    def blurs(self, subset: Sequence[int], rss: float) -> bool:
        """Whether a Gram matrix is too coarse to tell models like this one apart.

        It misses a model's RSS by about the machine's precision times the squared length of the coefficients,
        which are huge where the target lies along a small difference between columns.
        """
        if self.well_conditioned or rss <= self.floor or not len(subset):
            return False
        columns = self.vectors[list(subset)]
        basis, kept = orthonormalize_vectors(columns)
        coefficients = np.linalg.solve(basis @ columns[kept].T, basis @ self.vectors[-1])
        return bool(
            _EPSILON * (coefficients @ coefficients) > max(_PROOF_PRECISION, _RELATIVE_PRECISION * rss)
        )

    def sigma(self, rank: int, rss: float) -> float:
        """A model's estimate of the noise's standard deviation, in the target's units."""
        return math.sqrt(rss * self.total / (self.n_rows - self.fixed_rank - rank))

    def lines_of(self, columns: Sequence[int]) -> Int64Array:
        """The lines of some of the design's columns."""
        return np.flatnonzero(np.isin(self.columns, columns))

    def take(self, lines: Int64Array) -> "LeastSquaresProblem":
        """The problem on some increasing lines."""
        both = np.append(lines, -1)
        groups = np.unique(self.groups[lines], return_inverse=True)[1]
        vectors = np.ascontiguousarray(self.vectors if len(lines) == len(self) else self.vectors[both])
        return replace(
            self, vectors=vectors, columns=self.columns[lines], groups=groups, lengths=self.lengths[both]
        )

    def given(self, taken: Subset, lines: Subset) -> tuple["LeastSquaresProblem", float]:
        """The problem on some lines once others are fixed, and its unit of RSS. Its ``columns`` are this one's lines."""
        basis, _ = orthonormalize_vectors(self.vectors[list(taken)], self.tolerance)
        vectors = residualize_vectors(self.vectors[[*lines, -1]], basis)
        lengths = compute_norms(vectors)
        unit = float(lengths[-1] ** 2) + self.floor
        own = np.array(lines, dtype=np.int64)
        problem = replace(
            self,
            vectors=vectors / (lengths[:, None] + TINY),
            columns=own,
            groups=self.groups[own],
            lengths=lengths,
            fixed_rank=self.fixed_rank + len(basis),
            floor=self.floor / unit,
        )
        return problem.take(np.flatnonzero(lengths[:-1] ** 2 > self.tolerance)), unit

    def in_whole_groups(self, lines: Int64Array) -> Subset:
        """Some lines, with the others of their groups."""
        if self.grouped:
            lines = np.flatnonzero(np.isin(self.groups, self.groups[lines]))
        return tuple(sorted(lines.tolist()))

    def fit(self, subset: Sequence[int]) -> tuple[int, float]:
        """The rank and RSS of some lines.

        Cholesky is several times faster than QR. From the residuals, its RSS has only the square of its error.
        """
        lines = np.array(subset, dtype=np.int64)
        columns = self.vectors[lines]
        target = self.vectors[-1]
        if _CHOLESKY_FROM <= len(lines) < self.vectors.shape[1]:
            gram = self.gram[lines][:, lines] if len(self) < self.n_rows else columns @ columns.T
            if (factor := clear_factor(gram)) is not None:
                residual = target - lapack.dpotrs(factor, columns @ target, lower=True)[0] @ columns
                if (rss := float(residual @ residual)) > _CHOLESKY_RSS:
                    return len(lines), rss
        basis, _ = orthonormalize_vectors(columns, self.tolerance)
        residual = target - (basis @ target) @ basis
        return len(basis), float(residual @ residual)


def prepare_problem(
    x: Float64Array,
    y: Float64Array,
    *,
    intercept: bool,
    weights: Float64Array | None = None,
    fixed: Sequence[int] = (),
    groups: Sequence[Sequence[int]] | None = None,
    keep_copies: bool = False,
    compress: bool = True,
) -> LeastSquaresProblem:
    """Reduce a regression on the ``groups`` of columns (each alone by default), given the ``fixed`` ones."""
    members = [[column] for column in range(x.shape[1])] if groups is None else groups
    columns = np.array([column for group in members for column in group], dtype=np.int64)
    numbers = np.repeat(np.arange(len(members)), [len(group) for group in members])
    vectors, raw = center_columns(x, y, [*fixed, *columns], intercept, weights, compress)
    del x  # It may be a temporary as large as the vectors.
    lengths = compute_norms(vectors)
    useful = lengths > ROUNDING * raw
    rank = int(intercept)
    if len(fixed):
        held = np.flatnonzero(useful[: len(fixed)])
        basis, _ = orthonormalize_vectors(vectors[held] / lengths[held, None], FINE)
        rest = slice(len(fixed), None)
        vectors = vectors[rest]
        before = lengths[rest]
        raw = raw[rest]
        useful = useful[rest]
        subtract_projection(vectors, basis)
        lengths = compute_norms(vectors)
        rank = rank + len(basis)
        useful &= lengths > np.append(np.full(len(columns), FINE**0.5), ROUNDING) * before + ROUNDING * raw
    floor = (ROUNDING * raw[-1] / lengths[-1]) ** 2 + _MIN_FLOOR if useful[-1] else 1.0
    lengths = np.where(useful, lengths, 0.0)
    vectors *= (useful / np.where(useful, lengths, 1.0))[:, None]
    useful = useful[:-1]
    alone = np.bincount(numbers, minlength=1)[numbers] == 1
    problem = LeastSquaresProblem(vectors, columns, numbers, lengths, len(y), rank, floor)
    del vectors
    problem = problem.take(np.flatnonzero(useful))
    if problem.factor is not None:  # No column is near the others' span, so none is a copy.
        return problem
    if _needs_fine(problem):
        problem = replace(problem, tolerance=FINE)
    copies = (
        []
        if keep_copies
        else _find_duplicate_columns(problem.vectors, np.flatnonzero(alone[useful]), problem.tolerance)
    )
    return problem.take(np.delete(np.arange(len(problem)), copies))


def _needs_fine(problem: LeastSquaresProblem) -> bool:
    """Whether nearly dependent columns differ in a way that explains the target, as a start and an end time can.

    Mostly they differ only by how a file rounded them, and the fast searches may then call them dependent.
    """
    count = len(problem)
    room = problem.n_rows - problem.fixed_rank
    if not 1 < count < room:
        return False
    pivots = lapack.dgeqrf(problem.vectors[:-1].T, lwork=LAPACK_BLOCK * count)[0].diagonal() ** 2
    if pivots.min() > _NEARLY_DEPENDENT:
        return False
    coarse_rank, coarse = replace(problem, tolerance=_NEARLY_DEPENDENT).full
    rank, rss = replace(problem, tolerance=FINE).full
    return (
        coarse > problem.floor
        and (coarse - rss) * (room - rank) > (_REAL_GAIN + 2 * (rank - coarse_rank)) * rss
    )


def _find_duplicate_columns(vectors: Float64Array, lines: Int64Array, tolerance: float) -> list[int]:
    """The lines that repeat an earlier one, up to sign. Equal lines have equal shadows on any direction."""
    shadows = np.abs(vectors @ np.sin(np.arange(1.0, vectors.shape[1] + 1) ** 2))[lines]
    order = np.argsort(shadows)
    close = np.flatnonzero(np.diff(shadows[order]) < _SAME_SHADOW)
    copies: list[int] = []
    for run in np.split(close, np.flatnonzero(np.diff(close) > 1) + 1) if len(close) else ():
        alike = np.sort(lines[order[run[0] : run[-1] + 2]])
        while len(alike) > 1:
            first = vectors[alike[0]]
            same = compute_norms(vectors[alike] - np.outer(vectors[alike] @ first, first)) ** 2 <= tolerance
            copies += alike[same][1:].tolist()
            alike = alike[1:][~same[1:]]
    return copies
