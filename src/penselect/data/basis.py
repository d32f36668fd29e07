"""The numbers through which a column enters a regression: a line in its ranks, then curves, then all else."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from penselect._utils.names import Kind
from penselect._utils.types import Float64Array, Int64Array, Labels
from penselect.data.dates import convert_to_numbers
from penselect.data.encoder import UNKNOWN, recode_values
from penselect.io.tables.frames import contains_only_numbers

_RUNGS = (1, 2, 3, 5)  # A line; with a bend; with an S; and a curve as free as a spline with three knots.
# Up to here, numbers may be codes with no order, so each value can get its own effect.
_MAX_FREE_LEVELS = 64
_ROWS_PER_CURVE = 10  # away from the commonest value. With fewer, single rows would decide a curve.
_MAX_KNOTS = 200
_USUAL_SCORE = 2.33  # the 99th percentile
_USUAL_VALUES = 60
_DEPENDENT = 1e-6  # What is left of a function that the earlier ones span.


@dataclass(frozen=True, eq=False)
class Basis:
    """A column's basis: functions of its value that have mean 0 and variance 1, and are uncorrelated.

    Attributes
    ----------
    kind : {"nominal", "ordinal", "continuous"}
    points : (points,)
        The levels in order or, for a continuous column, increasing values between which the basis is interpolated.
    basis : (points, functions)
        For an ordered column, the first is the normal score, and later ones are ever more wiggly.
    spans : (points, 2)
        The share of the rows that lie below each point, and the share that lie at or below it.
    """

    kind: Kind
    points: Labels
    basis: Float64Array
    spans: Float64Array

    @property
    def is_ordered(self) -> bool:
        """Whether the first function is a direction, as it is for any two levels."""
        return self.kind != "nominal" or len(self.points) == 2

    @cached_property
    def rungs(self) -> list[int]:
        """How many of the functions a model may take, from fewest to all, with the last repeated to fill the list."""
        width = self.basis.shape[1]
        return [*(min(rung, width) if self.is_ordered else width for rung in _RUNGS), width]

    @cached_property
    def peakedness(self) -> Float64Array:
        """Each function's kurtosis: 1 for two equal levels, 3 for a normal score, and about 1 / share for a rare level."""
        return np.diff(self.spans).ravel() @ np.square(np.square(self.basis))

    @property
    def coarseness(self) -> float:
        """If three or more ordered levels are steps of an unseen normal, the share of its variance that they lose."""
        if self.kind == "nominal" or len(self.points) < 3:
            return 0.0
        shares = np.diff(self.spans).ravel()
        return float(1 - shares @ _compute_normal_scores(shares) ** 2)

    def positions(self, values: pd.Series) -> Float64Array:
        """Where some values stand among the points, with fractions between them, and UNKNOWN for gaps and new labels."""
        if self.kind == "continuous" or (self._is_increasing() and contains_only_numbers(values)):
            numbers = convert_to_numbers(values)
            if not len(self.points):
                return np.full(len(numbers), float(UNKNOWN))
            positions = np.interp(numbers, self.points.astype(np.float64), np.arange(len(self.points)))
            return np.where(np.isnan(numbers), UNKNOWN, positions)
        return recode_values(values, self.points.tolist(), gap=UNKNOWN).astype(np.float64)

    def at(self, positions: Float64Array) -> Float64Array:
        """Rows x functions. Each is at its mean, 0, where the position is UNKNOWN."""
        padded = np.vstack([self.basis, np.zeros((1, self.basis.shape[1]))])
        below = np.floor(positions).astype(np.int64)
        share = (positions - below)[:, None]
        return (1 - share) * padded[below] + share * padded[below + 1]

    def write_lines(self, positions: Int64Array, lines: NDArray[Any], first: int = 0) -> None:
        """Fill functions x rows, from function ``first`` on. One past the last point is a gap, which gets the mean."""
        padded = np.zeros((len(lines), len(self.points) + 1), dtype=lines.dtype)
        padded[:, :-1] = self.basis.T[first : first + len(lines)]
        padded.take(positions, axis=1, out=lines, mode="clip")

    def positions_of(self, scores: Float64Array) -> Float64Array:
        """Those that stand as high among the rows as some scores do in a normal law. A common value takes a wide range."""
        return np.interp(ndtr(scores), self.spans.ravel(), np.arange(len(self.points)).repeat(2))

    def values_at(self, positions: Float64Array) -> Labels:
        """The column's own values. A measurement in whole numbers stays whole."""
        if self.kind != "continuous":
            return self.points[positions.astype(np.int64)]
        values = np.interp(positions, np.arange(len(self.points)), self.points)
        return values if (self.points % 1).any() else values.round()

    def usual_values(self) -> tuple[Labels, Float64Array]:
        """All the levels, or some values that span all but a measurement's extremes; and their positions."""
        if self.kind != "continuous":
            return self.points, np.arange(len(self.points), dtype=np.float64)
        positions = np.unique(self.positions_of(np.linspace(-_USUAL_SCORE, _USUAL_SCORE, _USUAL_VALUES)))
        return np.interp(positions, np.arange(len(self.points)), self.points), positions

    def thinned(self) -> "Basis":
        """With no more points than prediction needs, about evenly spaced in the normal score."""
        return self._knots if self.kind == "continuous" and len(self.points) > _MAX_KNOTS else self

    @cached_property
    def _knots(self) -> "Basis":
        line = self.basis[:, 0]
        kept = np.unique(np.searchsorted(line, np.linspace(line[0], line[-1], _MAX_KNOTS)))
        return Basis(self.kind, self.points[kept], self.basis[kept], self.spans[kept])

    def _is_increasing(self) -> bool:
        return (
            self.kind == "ordinal"
            and self.points.dtype.kind in "iuf"
            and bool((np.diff(self.points * 1.0) > 0).all())
        )


def scale_of(kind: Kind, points: Labels, counts: Int64Array) -> Basis:
    """The scale of a column that has ``counts`` rows, at least one, at each of its points in order."""
    if len(points) < 2:
        return Basis(kind, points, np.zeros((len(points), 0)), np.tile([0.0, 1.0], (len(points), 1)))
    shares = counts / counts.sum()
    functions = [] if kind == "nominal" else _smooth_functions(shares)
    width = len(points) - 1
    if kind == "continuous":
        may_be_codes = len(points) <= min(_MAX_FREE_LEVELS, counts.sum() ** 0.5)
        n_curves = (counts.sum() - counts.max()) // _ROWS_PER_CURVE
        width = width if may_be_codes else min(width, len(functions), 1 + n_curves)
    if width > len(functions):
        functions += list(np.eye(len(points))[1:])
    upper = np.cumsum(counts) / counts.sum()
    spans = np.column_stack([np.append(0.0, upper[:-1]), upper])
    return Basis(kind, points, _orthonormalize_functions(functions, shares, width), spans)


def make_linear_basis(points: Float64Array, counts: Int64Array) -> Basis:
    """That of a continuous column whose one function is its own value."""
    scale = scale_of("continuous", points, counts)
    return (
        replace(scale, basis=_orthonormalize_functions([points], counts / counts.sum(), 1))
        if len(points) > 1
        else scale
    )


def _compute_normal_scores(shares: Float64Array) -> Float64Array:
    """The mean of a standard normal within each of the intervals that hold some shares of it."""
    densities = np.exp(-(ndtri(np.cumsum(shares[:-1])) ** 2) / 2) / np.sqrt(2 * np.pi)
    return -np.diff(densities, prepend=0.0, append=0.0) / shares


def _smooth_functions(shares: Float64Array) -> list[Float64Array]:
    """Odd and even by turns. None grows faster than the normal score, so that no outlier decides a test."""
    score = _compute_normal_scores(shares)
    rank = 2 * np.cumsum(shares) - shares - 1
    return [score, np.sqrt(1 + score**2), rank, rank**2, rank**3]


def _orthonormalize_functions(
    functions: list[Float64Array], shares: Float64Array, width: int
) -> Float64Array:
    """Gram and Schmidt's process under the shares, which skips what adds nothing and stops at ``width``."""
    basis = np.ones((width + 1, len(shares)))
    n_found = 1
    for function in functions:
        if n_found > width:
            break
        earlier = basis[:n_found]
        rest = function - (earlier @ (shares * function)) @ earlier
        rest -= (earlier @ (shares * rest)) @ earlier  # again, for what rounding left
        if (length := np.sqrt(shares @ rest**2)) > _DEPENDENT:
            basis[n_found] = rest / length
            n_found += 1
    return np.ascontiguousarray(basis[1:n_found].T)
