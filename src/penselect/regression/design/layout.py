"""The terms of a regression, as a formula or the search of interactions arranges a table's columns."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from penselect.data.derived import AnyTerm, Product, Transform
from penselect.data.formula import Formula, evaluate_expression
from penselect.data.terms import Term
from penselect.errors import InputError

MAX_PRODUCT_CELLS = 250_000_000
"""The rows times the columns of all products. They take 2 GB, and a fit holds two or three copies."""

MAX_PRODUCTS = 50_000


class _Source(NamedTuple):
    """An expression; how many columns it gave; those that it read; and what it learned, or None for a plain column."""

    expression: str
    width: int
    inputs: tuple[Hashable, ...]
    state: dict[str, Any] | None


@dataclass(frozen=True, eq=False)
class Sources:
    """The ``frame`` of all that enters alone: a table's columns, or the values of a formula's expressions."""

    frame: pd.DataFrame
    expressions: list[_Source] | None = None

    @classmethod
    def from_table(cls, table: pd.DataFrame, formula: Formula | None) -> "Sources":
        if formula is None:
            return cls(table)
        blocks = []
        expressions = []
        for expression in formula.mains:
            state: dict[str, Any] = {}
            values, inputs = evaluate_expression(expression, table, state)
            blocks.append(values)
            expressions.append(
                _Source(expression, values.shape[1], inputs, None if expression in table else state)
            )
        return cls(pd.concat(blocks, axis=1), expressions)

    def mains(self, terms: list[Term]) -> list[Term | Transform]:
        """From a term for each column of the frame, one for each expression."""
        if self.expressions is None:
            return list(terms)
        mains: list[Term | Transform] = []
        start = 0
        for expression, width, inputs, state in self.expressions:
            pieces = tuple(terms[start : start + width])
            mains.append(pieces[0] if state is None else Transform(expression, inputs, pieces, state))
            start += width
        return mains


class Layout(NamedTuple):
    """All terms; and for each product, the terms that it needs, its own parts first."""

    terms: list[AnyTerm]
    needs: dict[int, tuple[int, ...]]


def list_all_pairs(mains: list[Term | Transform], barred: set[int]) -> list[tuple[int, ...]]:
    usable = [index for index, term in enumerate(mains) if term.columns and index not in barred]
    if len(usable) * (len(usable) - 1) / 2 > MAX_PRODUCTS:
        raise InputError(
            f"{len(usable):,} columns have more than {MAX_PRODUCTS:,} pairs, the limit for interactions. Select the "
            "columns first, or name the products in a formula."
        )
    return list(combinations(usable, 2))


def add_products(mains: list[Term | Transform], products: list[tuple[int, ...]], row_count: int) -> Layout:
    """Append a term for each of ``products``, which are tuples of indices into ``mains``."""
    widths = [len(term.columns) for term in mains]
    products = [own for own in products if all(widths[part] for part in own)]
    n_columns = sum(np.prod([widths[part] for part in own]) for own in products)
    if n_columns * row_count > MAX_PRODUCT_CELLS:
        raise InputError(
            f"The products have {n_columns:,} columns of {row_count:,} rows, and the limit is {MAX_PRODUCT_CELLS:,} "
            "cells. Select the columns first, or name the products in a formula."
        )
    index_by_product = {own: len(mains) + number for number, own in enumerate(products)}
    needs = {
        index: (
            *own,
            *(index_by_product[lower] for size in range(2, len(own)) for lower in combinations(own, size)),
        )
        for own, index in index_by_product.items()
    }
    terms: list[AnyTerm] = [*mains, *(Product(tuple(mains[part] for part in own)) for own in products)]
    return Layout(terms, needs)
