"""One column, stored sparsely.

A site codes its commonest level as 0 and lists the rows that hold any other code. One such list is a *feature*.
A gap is the code after the last level.
"""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from penselect._utils.names import Kind
from penselect._utils.types import Codes, Float64Array, Int64Array, Labels, Rows
from penselect.data.basis import Basis, make_linear_basis, scale_of
from penselect.data.encoder import Column
from penselect.data.measurement_levels import encode_continuous_column


@dataclass(frozen=True, eq=False)
class Variable:
    """One column.

    Attributes
    ----------
    name
    labels : (levels,)
        In the order of their codes: commonest first.
    features : tuple of arrays
        The increasing rows of each code from 1 on. The gaps, if any, come last.
    places : (levels,)
        Where each level stands among the sorted levels.
    kind : {"nominal", "ordinal", "continuous"}
    values : (rows,) or None
        A continuous site's own numbers, with NaN for a gap. Its levels are then only coarse groups.
    is_linear : bool
        Whether those numbers enter regressions as they are, and not through their ranks and curves.
    """

    name: Hashable
    labels: Labels
    features: tuple[Rows, ...]
    places: Int64Array
    kind: Kind = "nominal"
    values: Float64Array | None = None
    is_linear: bool = False

    @classmethod
    def from_column(cls, column: Column) -> "Variable":
        """Store a column, without the levels that do not occur."""
        gap = len(column.levels)
        masks = [column.codes == code for code in range(gap + 1)]
        counts = np.array([np.count_nonzero(mask) for mask in masks])
        order = np.argsort(-counts[:gap], kind="stable")[: np.count_nonzero(counts[:gap])]
        listed = [*order, gap] if counts[gap] else list(order)
        features = tuple(masks[code].nonzero()[0].astype(np.int32) for code in listed[1:])
        indices = np.argsort(np.argsort(order))
        return cls(column.name, column.levels[order], features, indices, column.kind, column.values)

    @property
    def is_ordered(self) -> bool:
        """Whether its levels have a direction, as any two do."""
        return self.kind != "nominal" or len(self.labels) == 2

    @property
    def is_graded(self) -> bool:
        """Whether its order says more than its levels do: it is continuous, or ordinal with three or more."""
        return self.values is not None or (self.kind == "ordinal" and len(self.labels) > 2)

    @property
    def sorted_labels(self) -> Labels:
        return self.labels[np.argsort(self.places)]

    @property
    def sorted_places(self) -> Int64Array:
        """For each code, the gap's too, its position among the sorted levels."""
        return np.append(self.places, len(self.labels))

    @property
    def ranks(self) -> Float64Array:
        """The places where their order has a meaning, else zeros."""
        return self.places.astype(np.float64) * self.is_ordered

    @property
    def level_rows(self) -> tuple[Rows, ...]:
        """The features that are levels."""
        return self.features[: len(self.labels) - 1]

    @property
    def gaps(self) -> Rows:
        """The rows with a gap. A site with no level at all lists none."""
        return self.features[-1] if len(self.features) > len(self.level_rows) else np.empty(0, dtype=np.int32)

    @property
    def n_gaps(self) -> int:
        return len(self.gaps)

    def codes(self, n_rows: int) -> Codes:
        """The dense column of codes."""
        codes = np.zeros(n_rows, dtype=np.uint8)
        for code, rows in enumerate(self.features, 1):
            codes[rows] = code
        return codes

    def sorted_codes(self, n_rows: int) -> Codes:
        """The dense column of positions among the sorted labels, with their number for a gap."""
        return self.sorted_places.astype(np.uint8)[self.codes(n_rows)]

    def numbers(self, n_rows: int) -> Float64Array:
        """The dense column of a numeric site's own values, with NaN for a gap."""
        return np.append(self.labels, np.nan)[self.codes(n_rows)] if self.values is None else self.values

    def scale(self, n_rows: int) -> Basis:
        if self.values is not None:
            points, counts = np.unique(self.values[~np.isnan(self.values)], return_counts=True)
            return (
                make_linear_basis(points, counts) if self.is_linear else scale_of(self.kind, points, counts)
            )
        counts = np.array([n_rows - sum(map(len, self.features)), *map(len, self.level_rows)])
        return scale_of(self.kind, self.sorted_labels, counts[np.argsort(self.places)])

    def positions(self, scale: Basis, n_rows: int) -> Int64Array:
        """The rows as positions among the points of the site's own scale. One past the last is a gap."""
        return (
            self.sorted_places[self.codes(n_rows)]
            if self.values is None
            else scale.points.searchsorted(self.values)
        )

    def take_rows(self, rows: Int64Array, n_rows: int) -> "Variable":
        """The site in some of its ``n_rows`` rows."""
        if self.values is not None:
            return replace(
                Variable.from_column(encode_continuous_column(self.name, self.values[rows])),
                is_linear=self.is_linear,
            )
        codes = self.sorted_codes(n_rows)[rows]
        return Variable.from_column(Column(self.name, self.sorted_labels, codes, kind=self.kind))

    def fingerprint(self, n_rows: int) -> Hashable:
        """Equal for sites that split the rows alike, whatever their labels, or that rank them alike or in reverse."""
        if self.values is not None:
            ranks = (np.unique(turn * self.values, return_inverse=True)[1] for turn in (1, -1))
            return frozenset(hashlib.blake2b(own.tobytes()).digest() for own in ranks)
        parts = list(self.level_rows)
        n_common = n_rows - sum(map(len, self.features))
        if len(parts[0]) == n_common:  # Labels decided which level is code 0, so list it too.
            parts.append(np.flatnonzero(self.codes(n_rows) == 0).astype(np.int32))
        gaps, *levels = (hashlib.blake2b(rows.tobytes()).digest() for rows in (self.gaps, *parts))
        return gaps, frozenset(levels)
