"""A regression of any family, with its groups of columns, ready to fit any subset of those."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from penselect._utils.names import FamilyName
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.models import families
from penselect.models.linearized import Linearized
from penselect.models.subset_kernels import Rows, fit_subsets

MIN_RIDGE = 1e-8
"""It changes no fit that exists, and gives one where columns are dependent or separate the classes."""


class Fitted(NamedTuple):
    """A model's groups, its deviance with the ridge, and a coefficient for each line."""

    is_member: BoolArray
    deviance: float
    coefficients: Float64Array


@dataclass(frozen=True, eq=False)
class Regression:
    """Its ``lines``, ``first``, ``target``, ``weights`` and ``offset`` are as in ``Rows``.

    Attributes
    ----------
    needs : (groups, most parts)
        The earlier groups without which each cannot be in a model, padded with -1.
    ridges : float or (lines,)
    """

    family: FamilyName
    lines: Float64Array
    first: Int64Array
    needs: Int64Array
    target: Float64Array
    weights: Float64Array
    offset: Float64Array
    ridges: float | Float64Array = MIN_RIDGE

    def __len__(self) -> int:
        return len(self.first) - 1

    @cached_property
    def widths(self) -> Int64Array:
        return np.diff(self.first)

    @cached_property
    def rows(self) -> Rows:
        """As the kernels take it: one type and layout, and writable."""
        target, weights, offset = (
            np.array(own, np.float64) for own in (self.target, self.weights, self.offset)
        )
        ridges = np.full(len(self.lines), self.ridges)
        saturated = families.compute_saturated_term(self.family, target, weights)
        code = families.CODES[self.family]
        return Rows(self.lines, self.first, ridges, target, weights, offset, code, saturated)

    def with_prior(self, ridge: float) -> "Regression":
        """With a ridge on each column, times its kurtosis. That is on about the square of its largest effect on a row."""
        kurtosis = np.array([own @ own for own in map(np.square, self.lines)]) / len(self.target)
        is_constant = np.ptp(self.lines, axis=1) == 0
        return replace(self, ridges=np.where(is_constant, MIN_RIDGE, ridge * kurtosis))

    def lines_of(self, is_member: BoolArray) -> Int64Array:
        """A model's lines, the fixed ones first."""
        return np.flatnonzero(np.append(np.ones(self.first[0], dtype=bool), is_member.repeat(self.widths)))

    def fit(self, is_member: BoolArray, start: Fitted | None = None) -> Fitted:
        guess = np.zeros(len(self.lines)) if start is None else start.coefficients
        deviances, coefficients = fit_subsets(self.rows, np.array([is_member]), guess)
        return Fitted(is_member, float(deviances[0]), coefficients)

    def deviances(self, models: BoolArray, start: Fitted) -> Float64Array:
        """Of some models, as masks of the groups, that are near one that was fitted."""
        return fit_subsets(self.rows, models, start.coefficients)[0]

    def links(self, fitted: Fitted) -> Float64Array:
        """The linear predictor."""
        used = np.flatnonzero(fitted.coefficients)
        return self.offset + fitted.coefficients[used] @ self.lines[used]

    def working(self, fitted: Fitted) -> tuple[Float64Array, Float64Array]:
        """The target and the weights on which least squares would take Newton's next step."""
        links = self.links(fitted)
        means, variances = families.compute_moments(self.family, links)
        return links - self.offset + (self.target - means) / variances, self.weights * variances

    def pearson(self, fitted: Fitted) -> float:
        """The sum of the squared residuals, each over its variance."""
        means, variances = families.compute_moments(self.family, self.links(fitted))
        return float(self.weights @ (np.square(self.target - means) / variances))

    def linearized(self, fitted: Fitted) -> Linearized:
        target, weights = self.working(fitted)
        roots = np.sqrt(weights)
        lines = self.lines if (roots == 1).all() else self.lines * roots
        return Linearized(lines, target * roots, self.first, fitted.is_member)

    def with_parts(self, is_member: BoolArray) -> BoolArray:
        """A model, with all that its products need."""
        parts = self.needs[is_member]
        closed = is_member.copy()
        closed[parts[parts >= 0]] = True
        return closed

    def is_needed(self, is_member: BoolArray) -> BoolArray:
        """The groups that some member needs."""
        parts = self.needs[is_member]
        return np.bincount(parts[parts >= 0], minlength=len(self)) > 0

    def is_whole(self, models: BoolArray) -> BoolArray:
        """Which of some models have all that their products need."""
        has_parts = (models[:, self.needs] | (self.needs < 0)).all(axis=2)
        return np.asarray((has_parts | ~models).all(axis=1))
