"""Detection of a column of numbers that some cells of text have turned into a column of text."""

import re

import numpy as np
import pandas as pd

from penselect._utils.types import Labels
from penselect.errors import InputError
from penselect.io.tables.frames import to_float_column
from penselect.io.tables.level_order import is_range_label

_MIN_NUMERIC_FRACTION = 0.8
_MIN_LEADING_NUMBER_FRACTION = 0.9
_MAX_FACTOR_LEVELS = 12
_LEADING_NUMBER = re.compile(r"\s*[-+]?[.,]?\d")


def is_mostly_numeric(levels: Labels) -> bool:
    """Whether most of the distinct values ``levels`` of a column of text are numbers."""
    if not any(_LEADING_NUMBER.match(str(level)) for level in levels):
        return False
    return bool(
        pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").notna().mean() > _MIN_NUMERIC_FRACTION
    )


def has_numbers_with_units(levels: Labels) -> bool:
    """Whether there are many ``levels`` and nearly all begin with a number, as "12 kg" does, but are no ranges."""
    return (
        len(levels) > _MAX_FACTOR_LEVELS
        and np.mean([bool(_LEADING_NUMBER.match(str(level))) for level in levels]).item()
        > _MIN_LEADING_NUMBER_FRACTION
        and 2 * sum(map(is_range_label, levels)) < len(levels)
    )


def check_numeric(values: pd.Series, advice: str) -> None:
    """Raise an ``InputError`` that names the first cell of text in ``values``, followed by ``advice``."""
    try:
        to_float_column(values)
    except InputError as error:
        raise InputError(f"{error} {advice}") from error
