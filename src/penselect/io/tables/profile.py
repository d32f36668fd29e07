"""What one glance at a column shows, for the rules that recode survey answers."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from penselect._utils.types import Numbers

MAX_ANSWERS = 5000
"""A column with more distinct texts holds names or comments. Lists of a dozen options have this many."""


class Profile(NamedTuple):
    """A column's distinct ``labels``, if it holds a few texts, or its ``least`` and ``greatest`` number.

    ``codes`` are the increasing numbers that the labels stand for, in a file that has both. ``value_labels`` are
    the (number, label) pairs of a numeric column in which only some numbers have a label.
    """

    labels: tuple[Hashable, ...] = ()
    least: float = np.nan
    greatest: float = np.nan
    codes: tuple[float, ...] = ()
    value_labels: tuple[tuple[float, str], ...] = ()

    @property
    def lone_value(self) -> Hashable:
        """The column's value if it has only one, gaps aside; else None."""
        if self.least == self.greatest:
            return self.least
        few = 0 < len(self.labels) <= 2  # such as x and X
        return self.labels[0] if few and len({str(label).casefold() for label in self.labels}) == 1 else None


Profiles = dict[Hashable, Profile]


def profile_numbers(values: Numbers) -> Profile:
    """The profile of some numbers, with NaN for gaps."""
    if values.dtype.kind == "f":
        return Profile((), float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))
    return Profile((), float(values.min()), float(values.max()))


def profile_column(column: pd.Series) -> Profile:
    """The profile of any column."""
    if column.dtype.kind in "iuf":
        is_numpy = isinstance(column.dtype, np.dtype)
        return profile_numbers(
            column.to_numpy() if is_numpy else column.to_numpy(np.float64, na_value=np.nan)
        )
    try:
        labels = column.dropna().unique() if column.dtype.kind == "O" else []
    except TypeError:  # Its cells are lists or the like.
        return Profile()
    return Profile(tuple(labels) if len(labels) <= MAX_ANSWERS else ())
