"""One model as least squares, and what adding, dropping or swapping a group of columns would do to it.

For a normal target that is exact. For another, the lines are weighted as in Newton's method, and the gains are the
score's and Wald's statistics.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from penselect._utils.linear_algebra import orthonormalize_vectors
from penselect._utils.tolerances import DEPENDENT, FINE, TINY
from penselect._utils.types import BoolArray, Float64Array, Int64Array

_TALL = 2000  # rows, from which Cholesky is several times faster than QR
_WELL_CONDITIONED = 1e-4  # the least eigenvalue. The basis is then orthogonal to about 1e-12.


def _compute_basis(units: Float64Array, tolerance: float) -> tuple[Float64Array, Int64Array]:
    """As ``orthonormal``."""
    if units.shape[1] >= _TALL and len(units):
        gram = units @ units.T
        if not lapack.dpotrf(gram - _WELL_CONDITIONED * np.eye(len(gram)))[1]:
            return lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0] @ units, np.arange(len(units))
    return orthonormalize_vectors(units, tolerance)


class Linearized:
    """The fit of ``target`` on the lines before ``first[0]`` and on the groups that are members.

    A member's line with less than ``tolerance`` of its squared length outside the earlier ones' span adds nothing.

    Attributes
    ----------
    held : (rank,)
        The model's lines, less those that the others span.
    basis : (rank, rows)
    residuals : (rows,)
    gains : (groups,)
        The fall in the sum of squares from adding a group, or the rise from dropping a member.
    ranks : (groups,)
        The dimensions that each adds to the (other) members.
    """

    def __init__(
        self,
        lines: Float64Array,
        target: Float64Array,
        first: Int64Array,
        is_member: BoolArray,
        tolerance: float = DEPENDENT,
    ) -> None:
        self.lines = lines
        self.target = target
        self.first = first
        self.is_member = is_member
        self._widths = np.diff(first)
        self._squares = np.einsum("ij,ij->i", lines, lines)
        # The widest come first, so that of two nested factors it is the coarser that adds nothing.
        members = np.flatnonzero(is_member)
        members = members[np.argsort(-self._widths[members], kind="stable")]
        held = np.concatenate([np.arange(first[0]), *(np.arange(*first[own : own + 2]) for own in members)])
        self.basis, kept = _compute_basis(lines[held] / np.sqrt(self._squares[held, None] + TINY), tolerance)
        self.held = held[kept]
        self._shadows = self.basis @ lines.T
        self._coordinates = self.basis @ target
        self.residuals = target - self._coordinates @ self.basis
        self.residuals -= (
            self.basis @ self.residuals
        ) @ self.basis  # Once leaves the rounding of what was removed.
        self._cross = lines @ self.residuals
        self._left = self._squares - np.einsum("ij,ij->j", self._shadows, self._shadows)
        # Line i is the direction that only held line i brings. Its product with the coordinates is that one's coefficient.
        self._inverse = (
            lapack.dtrtri(np.triu(self._shadows[:, self.held]))[0] if len(kept) else np.empty((0, 0))
        )
        self._places = np.full(len(lines), -1)
        self._places[self.held] = np.arange(len(kept))
        self._weigh_lines()
        self._wide = {group: self._wide_basis(group) for group in np.flatnonzero(self._widths > 1).tolist()}
        for group, (own, others) in self._wide.items():
            self.ranks[group] = len(own)
            self.gains[group] = np.square(self._wide_coordinates(group, own, others)).sum()

    @cached_property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @cached_property
    def leverage(self) -> Float64Array:
        return np.einsum("ij,ij->j", self.basis, self.basis)

    @property
    def coefficients(self) -> Float64Array:
        """Of every line, with 0 for those that are not held."""
        coefficients = np.zeros(len(self.lines))
        coefficients[self.held] = self._inverse @ self._coordinates
        return coefficients

    @property
    def variances(self) -> Float64Array:
        """Of those coefficients, where the noise's is 1."""
        variances = np.zeros(len(self.lines))
        variances[self.held] = np.square(self._inverse).sum(axis=1)
        return variances

    def outside(self, values: Float64Array) -> Float64Array:
        """What the model leaves of some lines."""
        return values - values @ self.basis.T @ self.basis

    def _weigh_lines(self) -> None:
        """Take each group as its first line."""
        lines = self.first[:-1]
        indices = self._places[lines]
        is_new = ~self.is_member & (self._left[lines] > DEPENDENT * self._squares[lines])
        self._alone = self._inverse / np.sqrt(np.einsum("ij,ij->i", self._inverse, self._inverse))[:, None]
        self._roots = self._cross[lines] / np.sqrt(np.where(is_new, self._left[lines], np.inf))
        self._roots[indices >= 0] = (self._alone @ self._coordinates)[indices[indices >= 0]]
        self.gains = self._roots**2
        self.ranks = (is_new | (indices >= 0)).astype(np.int64)

    def _wide_basis(self, group: int) -> tuple[Float64Array, Float64Array]:
        """An orthonormal basis of what a group adds, as weights of its own lines and of the model's basis."""
        own = slice(*self.first[group : group + 2])
        if self.is_member[group]:
            indices = self._places[own]
            alone, _ = orthonormalize_vectors(self._alone[indices[indices >= 0]], FINE)
            return np.zeros((len(alone), self._widths[group])), alone
        lengths = np.sqrt(self._squares[own] + TINY)
        shadows = self._shadows[:, own]
        left = (self.lines[own] @ self.lines[own].T - shadows.T @ shadows) / np.outer(lengths, lengths)
        values, vectors = np.linalg.eigh(left)
        is_new = values > DEPENDENT * len(values)
        weights = (vectors[:, is_new] / np.sqrt(values[is_new])).T / lengths
        return weights, -weights @ shadows.T

    def _wide_coordinates(self, group: int, own: Float64Array, others: Float64Array) -> Float64Array:
        if self.is_member[group]:
            return others @ self._coordinates
        return own @ self._cross[slice(*self.first[group : group + 2])]

    def directions(self, groups: Int64Array) -> Float64Array:
        """Groups x rows: what each, with a rank above 0, adds to the fit of the (other) members, at unit length."""
        lines = self.first[groups]
        is_member = self.is_member[groups]
        weights = -self._shadows[:, lines].T
        weights[is_member] = self._alone[self._places[lines[is_member]]]
        directions = weights @ self.basis
        directions[~is_member] += self.lines[lines[~is_member]]
        directions *= np.where(self._roots[groups] < 0, -1.0, 1.0)[:, None]
        for index in np.flatnonzero(self._widths[groups] > 1):
            own, others = self._wide[groups[index]]
            coordinates = self._wide_coordinates(groups[index], own, others)
            directions[index] = self._combined(groups[index], coordinates @ own, coordinates @ others)
        return directions / np.sqrt(np.einsum("ij,ij->i", directions, directions) + TINY)[:, None]

    def with_each(self, groups: Int64Array, directions: Float64Array) -> tuple[Float64Array, Float64Array]:
        """Groups x rows, twice: the residuals and the leverage when each is in the model, from its ``directions``."""
        is_new = ~self.is_member[groups]
        residuals = self.residuals - (np.sqrt(self.gains[groups]) * is_new)[:, None] * directions
        added = np.square(directions) * is_new[:, None]
        for index in np.flatnonzero(is_new & (self._widths[groups] > 1)):
            added[index] = np.square(self._combined(groups[index], *self._wide[groups[index]])).sum(axis=0)
        return residuals, self.leverage + added

    def _combined(self, group: int, own: Float64Array, others: Float64Array) -> Float64Array:
        return own @ self.lines[slice(*self.first[group : group + 2])] + others @ self.basis

    def swaps(self, members: Int64Array) -> tuple[Float64Array, Float64Array]:
        """Members x groups, twice: each group's gain in a member's place, and their squared partial correlation.

        The members must be single held lines. Both are 0 for the groups that are wide, or members themselves.
        """
        lines = self.first[:-1]
        alone = self._alone[self._places[self.first[members]]]
        freed = alone @ self._shadows[:, lines]
        left = self._left[lines] + freed**2
        is_open = (left > DEPENDENT * self._squares[lines]) & ~self.is_member & (self._widths == 1)
        left = np.where(is_open, left, np.inf)
        return (self._cross[lines] + freed * self._roots[members, None]) ** 2 / left, freed**2 / left
