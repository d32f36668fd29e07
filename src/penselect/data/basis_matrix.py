"""Many columns as one matrix of their scales' functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from penselect._utils.types import Float32Array, Float64Array, Int64Array
from penselect.data.basis import Basis

_MAX_STORED = 6000  # lines, whose products with each other take 300 MB


@dataclass(frozen=True, eq=False)
class BasisMatrix:
    """The functions of every column's scale, in each row.

    Attributes
    ----------
    lines : (functions, rows)
        0, which is the mean, at a gap.
    first : (columns + 1,)
        Column j owns the lines first[j] to first[j + 1].
    rungs : (columns, rungs)
    peakedness : (functions,)
        Those of the scales.
    """

    lines: Float64Array
    first: Int64Array
    rungs: Int64Array
    peakedness: Float64Array

    @classmethod
    def from_bases(cls, scales: Sequence[Basis], positions: Sequence[Int64Array]) -> "BasisMatrix":
        """From each column's positions among its scale's points, where one past the last is a gap."""
        first = np.cumsum([0, *(scale.basis.shape[1] for scale in scales)])
        lines = np.empty((first[-1], len(positions[0])))
        for column, (scale, own) in enumerate(zip(scales, positions, strict=True)):
            scale.write_lines(own, lines[first[column] : first[column + 1]])
        peakedness = np.concatenate([scale.peakedness for scale in scales])
        return cls(lines, first, np.array([scale.rungs for scale in scales]), peakedness)

    @cached_property
    def starts(self) -> list[int]:
        """``first`` as plain integers, which are faster one at a time."""
        return self.first.tolist()

    @cached_property
    def owners(self) -> Int64Array:
        """The column of each line."""
        return np.repeat(np.arange(len(self.rungs)), np.diff(self.first))

    @cached_property
    def main(self) -> Int64Array:
        """The lines of every column's first rung: its direction or, if it has none, all of its contrasts."""
        return np.flatnonzero(
            np.arange(len(self.lines)) - self.first[self.owners] < self.rungs[self.owners, 0]
        )

    def main_lines(self, columns: Sequence[int]) -> Int64Array:
        """Those of ``main`` that some columns own."""
        is_wanted = np.zeros(len(self.rungs), dtype=bool)
        is_wanted[list(columns)] = True
        return self.main[is_wanted[self.owners[self.main]]]

    def lines_to(self, rung: int, columns: Sequence[int]) -> Int64Array:
        """The lines of some columns, up to a rung."""
        own = (
            range(self.starts[column], self.starts[column] + self.rungs[column, rung]) for column in columns
        )
        return np.fromiter(chain.from_iterable(own), np.int64)

    @cached_property
    def light(self) -> Float32Array:
        """The lines in single precision, which is enough to rank what a fit lacks."""
        return self.lines.astype(np.float32)

    def product_squares(self, ones: Int64Array, others: Int64Array) -> Float32Array:
        """The sum of squares of each product of two lines. None may be past a bend."""
        if len(self._factors) > _MAX_STORED:
            return np.square(self.light[ones]) @ np.square(self.light[others]).T
        return self._product_squares[
            self._factors.searchsorted(ones)[:, None], self._factors.searchsorted(others)
        ]

    @cached_property
    def _factors(self) -> Int64Array:
        return self.lines_to(1, range(len(self.rungs)))

    def overlaps(self, lines: list[int]) -> Float64Array:
        """The mean products of some lines with every line."""
        if len(self.lines) > _MAX_STORED:
            return self.lines[lines] @ self.lines.T / self.lines.shape[1]
        return self._gram[lines]

    @cached_property
    def _gram(self) -> Float64Array:
        return self.lines @ self.lines.T / self.lines.shape[1]

    @cached_property
    def _product_squares(self) -> Float32Array:
        squares = np.square(self.light[self._factors])
        return squares @ squares.T

    @cached_property
    def squares(self) -> Float64Array:
        """Each line's mean square, which is the share of the rows that have no gap."""
        return np.einsum("ij,ij->i", self.lines, self.lines) / self.lines.shape[1]
