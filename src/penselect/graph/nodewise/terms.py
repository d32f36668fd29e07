"""Through which functions a site depends on its neighbors."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect.data.basis_matrix import BasisMatrix
from penselect.models.response import Design

NO_PARTNER = -1


class BlockSize(NamedTuple):
    """How many of a site's functions depend on how many of a neighbor's. One on one is a trend."""

    depth: int
    width: int


class Term(NamedTuple):
    """One predictor: a line of the scores, times a ``partner`` line if it is a product."""

    line: int
    partner: int
    depth: int


@dataclass(frozen=True)
class Terms:
    """Each member's shape, in increasing order of members, and the products of two members."""

    shapes: tuple[tuple[int, BlockSize], ...] = ()
    products: tuple[Term, ...] = ()

    @cached_property
    def n_coefficients(self) -> int:
        own = sum(shape.depth * shape.width for _, shape in self.shapes)
        return own + sum(product.depth for product in self.products)

    def with_shapes(self, shapes: dict[int, BlockSize]) -> "Terms":
        """With some members added, or given other shapes."""
        return Terms(tuple(sorted((dict(self.shapes) | shapes).items())), self.products)

    def with_product(self, product: Term) -> "Terms":
        return Terms(self.shapes, (*self.products, product))

    def without(self, member: int, scores: BasisMatrix) -> "Terms":
        """Without a member, and the products that it is in."""
        lines = range(scores.starts[member], scores.starts[member + 1])
        return Terms(
            tuple(own for own in self.shapes if own[0] != member),
            tuple(own for own in self.products if own.line not in lines and own.partner not in lines),
        )

    def listed(self, scores: BasisMatrix) -> list[Term]:
        """Every predictor."""
        first = scores.starts
        own = [
            Term(line, NO_PARTNER, shape.depth)
            for member, shape in self.shapes
            for line in range(first[member], first[member] + shape.width)
        ]
        return [*own, *self.products]


def design_of(terms: list[Term], scores: BasisMatrix, rows: Int64Array | None, ridge: float) -> Design:
    """The predictors in some rows, or in all."""
    lines, partners, depths = np.array(terms, dtype=np.int64).reshape(-1, 3).T
    peakedness = scores.peakedness[lines]
    if not terms or terms[-1].partner == NO_PARTNER:  # Products come last.
        return Design(_taken(scores.lines, lines, rows), depths, peakedness, ridge)
    peakedness *= np.where(partners == NO_PARTNER, 1.0, scores.peakedness[partners])
    return Design(term_values(scores.lines, lines, partners, rows), depths, peakedness, ridge)


def term_values(
    functions: Float64Array, lines: Int64Array, partners: Int64Array, rows: Int64Array | None = None
) -> Float64Array:
    """Terms x some rows, or all, from functions x rows."""
    values = _taken(functions, lines, rows)
    is_product = partners != NO_PARTNER
    values[is_product] *= _taken(functions, partners[is_product], rows)
    return values


def _taken(functions: Float64Array, lines: Int64Array, rows: Int64Array | None) -> Float64Array:
    return functions[lines] if rows is None else functions.take(lines[:, None] * functions.shape[1] + rows)
