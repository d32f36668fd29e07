"""A design as the engines take it: compressed for the search of least squares, and row by row for all else."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penselect._utils.tolerances import FINE
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.models.families import compute_initial_intercept
from penselect.models.regression import Regression
from penselect.regression.design.design import DesignMatrix
from penselect.search.least_squares.problem import LeastSquaresProblem, Subset, prepare_problem


@dataclass(frozen=True, eq=False)
class PreparedDesign:
    """Its groups are the ``problem``'s: those of the candidates that can add anything to the ``fixed`` columns."""

    design: DesignMatrix
    fixed: list[int]
    problem: LeastSquaresProblem

    @classmethod
    def from_design(
        cls, design: DesignMatrix, fixed: list[int], candidates: list[list[int]], *, keep_copies: bool
    ) -> "PreparedDesign":
        problem = prepare_problem(
            design.gather_columns(np.arange(len(design.names))).T if design.needs else design.x,
            design.y,
            intercept=design.has_intercept,
            weights=design.weights,
            fixed=fixed,
            groups=candidates,
            keep_copies=keep_copies,
        )
        return cls(design, fixed, problem)

    def drop_vectors(self) -> "PreparedDesign":
        """Return the setup without the problem's ``vectors``, which only a least-squares search reads."""
        return replace(self, problem=replace(self.problem, vectors=np.empty((0, 0))))

    @property
    def tolerance(self) -> float:
        return FINE if self.fixed else self.problem.tolerance

    @cached_property
    def first(self) -> Int64Array:
        """The problem's line at which each group begins, and the end."""
        return np.append(np.flatnonzero(np.diff(self.problem.groups, prepend=-1)), len(self.problem))

    @cached_property
    def terms(self) -> Int64Array:
        """The first term of each group."""
        return self.design.owners[self.problem.columns[self.first[:-1]]]

    @cached_property
    def needs(self) -> Int64Array:
        """As in ``Regression``. A part that is fixed, or that adds nothing, is not there to be needed."""
        width = max(map(len, self.design.needs.values()), default=0)
        needs = np.full((len(self.terms), width), -1)
        if width:
            groups = np.full(len(self.design.terms), -1)
            groups[self.design.owners[self.problem.columns]] = self.problem.groups
            for group, term in enumerate(self.terms.tolist()):
                parts = list(self.design.needs.get(term, ()))
                needs[group, : len(parts)] = groups[parts]
        return needs

    @cached_property
    def is_product(self) -> BoolArray:
        return np.isin(self.terms, list(self.design.needs))

    @cached_property
    def standardized(self) -> "Standardized":
        return Standardized.from_design(self.design, self.columns(np.ones(len(self.terms), dtype=bool)))

    @cached_property
    def regression(self) -> Regression:
        first = self.design.has_intercept + len(self.fixed) + self.first
        return self.standardized.regression(first, self.needs)

    def columns(self, is_member: BoolArray) -> Int64Array:
        """A model's columns in the design, the fixed ones first."""
        return np.append(np.array(self.fixed, np.int64), self.problem.columns[is_member[self.problem.groups]])

    def members(self, subset: Subset) -> BoolArray:
        """The groups of some of the problem's lines."""
        is_member = np.zeros(len(self.terms), dtype=bool)
        is_member[self.problem.groups[list(subset)]] = True
        return is_member

    def subset(self, is_member: BoolArray) -> Subset:
        return tuple(np.flatnonzero(is_member[self.problem.groups]).tolist())


@dataclass(frozen=True, eq=False)
class Standardized:
    """Some ``columns`` of a design as ``lines``, less their ``centers`` and over their ``scales``, after the intercept's."""

    design: DesignMatrix
    columns: Int64Array
    lines: Float64Array
    centers: Float64Array
    scales: Float64Array

    @classmethod
    def from_design(cls, design: DesignMatrix, columns: Int64Array) -> "Standardized":
        lines = np.ones((design.has_intercept + len(columns), len(design.y)))
        own = design.gather_columns(columns, out=lines[design.has_intercept :])
        # A constant's mean may be off by rounding, which taking out the first value spares it.
        centers = own[:, 0] * design.has_intercept
        own -= centers[:, None]
        means = own.mean(axis=1) * design.has_intercept
        own -= means[:, None]
        scales = np.sqrt(np.einsum("ij,ij->i", own, own) / len(design.y))
        scales[scales == 0] = 1.0
        own /= scales[:, None]
        return cls(design, columns, lines, centers + means, scales)

    @cached_property
    def terms(self) -> Int64Array:
        """That of each line, with -1 for the intercept."""
        return np.append(np.full(int(self.design.has_intercept), -1), self.design.owners[self.columns])

    @cached_property
    def weights(self) -> Float64Array:
        return np.ones(len(self.design.y)) if self.design.weights is None else self.design.weights

    @cached_property
    def offset(self) -> Float64Array:
        return (
            self.design.offset
            if self.design.offset is not None and self.design.family != "gaussian"
            else np.zeros(len(self.design.y))
        )

    @cached_property
    def level(self) -> float:
        """What the regression's offset holds of the intercept, so that all coefficients at 0 are a good start."""
        design = self.design
        return (
            compute_initial_intercept(design.family, design.y, self.weights, self.offset)
            if design.has_intercept
            else 0.0
        )

    def regression(self, first: Int64Array, needs: Int64Array | None = None) -> Regression:
        design = self.design
        needs = np.empty((len(first) - 1, 0), dtype=np.int64) if needs is None else needs
        return Regression(
            design.family, self.lines, first, needs, design.y, self.weights, self.offset + self.level
        )

    def line_by_line(self) -> Regression:
        """With each column as a group."""
        return self.regression(np.arange(self.design.has_intercept, len(self.lines) + 1))

    def with_squares(self) -> "Standardized":
        """With each column again, as the square of its line."""
        lines = np.vstack([self.lines, np.square(self.lines[self.design.has_intercept :])])
        return Standardized(
            self.design, np.tile(self.columns, 2), lines, np.tile(self.centers, 2), np.tile(self.scales, 2)
        )
