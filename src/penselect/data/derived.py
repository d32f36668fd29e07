"""The terms of a regression that are made from its columns: transforms and products."""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect.data.formula import evaluate_expression
from penselect.data.terms import Term
from penselect.errors import InputError


@dataclass(frozen=True)
class Transform:
    """An expression of a formula.

    Attributes
    ----------
    name : str
        The expression.
    inputs : tuple of names
    pieces : tuple of Term
        How each column of its value enters. A spline has several.
    state : dict
        What it learned from the rows of the fit, such as a spline's knots.
    is_trusted : bool
        False if it was read from a file. It is Python, so it is then never run.
    """

    name: str
    inputs: tuple[Hashable, ...]
    pieces: tuple[Term, ...]
    state: dict[str, Any]
    is_trusted: bool = True

    @property
    def columns(self) -> list[Hashable]:
        return [name for piece in self.pieces for name in piece.columns]

    @property
    def baseline(self) -> Hashable | None:
        return self.pieces[0].baseline

    def encode(self, frame: pd.DataFrame) -> Float64Array:
        if not self.is_trusted:
            raise InputError(
                f"The loaded model has the term {self.name}, and code from a file is never run. Give its formula "
                "again, as in predict(X, formula=...)."
            )
        values = evaluate_expression(self.name, frame, deepcopy(self.state)).values
        return np.hstack([piece.encode(values) for piece in self.pieces])


@dataclass(frozen=True)
class Product:
    """An interaction: every product of one column from each of its ``parts``."""

    parts: tuple[Term | Transform, ...]

    @property
    def name(self) -> str:
        return ":".join(str(part.name) for part in self.parts)

    @property
    def inputs(self) -> tuple[Hashable, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.inputs))

    @property
    def columns(self) -> list[Hashable]:
        return [":".join(map(str, names)) for names in product(*(part.columns for part in self.parts))]

    @property
    def baseline(self) -> Hashable | None:
        return None

    def encode(self, frame: pd.DataFrame) -> Float64Array:
        return multiply_blocks([part.encode(frame) for part in self.parts])


AnyTerm: TypeAlias = Term | Transform | Product


def multiply_blocks(blocks: Sequence[Float64Array]) -> Float64Array:
    """Every product of one column from each block, with the last block's changing fastest."""
    return reduce(lambda one, other: (one[:, :, None] * other[:, None]).reshape(len(one), -1), blocks)


def authorize_transforms(term: Any, expressions: Sequence[str]) -> Any:
    """A term whose transforms may run if they are among some expressions that the user gave."""
    if isinstance(term, Product):
        return Product(tuple(authorize_transforms(part, expressions) for part in term.parts))
    return (
        replace(term, is_trusted=True) if isinstance(term, Transform) and term.name in expressions else term
    )
