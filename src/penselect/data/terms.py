"""How a column enters a regression."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_list
from penselect.data.dates import convert_to_days, describe_days, find_clear_date_format
from penselect.data.encoder import MAX_LEVELS, UNKNOWN, encode_column, recode_values
from penselect.data.text_cells import check_numeric, has_numbers_with_units, is_mostly_numeric
from penselect.errors import InputError
from penselect.io.tables.frames import is_numeric, to_float_column

# Text names the rows if this share of them differ, in a table that is not tiny.
_DISTINCT_FRACTION = 0.9
_TINY_TABLE = 5

NAMES_ROWS = "{} names the rows, so it is not a predictor."


@dataclass(frozen=True)
class Term:
    """How one input column enters: as a number, as indicators of a factor's levels, or not at all.

    Attributes
    ----------
    name
    levels : tuple or None
        None for a number, and empty for a column that is left out.
    shares : tuple of float
        The levels' frequencies, which stand in for a level that the fit never saw.
    reference : bool
        Whether the first level has no indicator.
    mean : float or None
        A number's, which stands in for a gap.
    dates : str or None
        How a column of dates or durations is written. It enters as a number of days.
    """

    name: Hashable
    levels: tuple[Hashable, ...] | None = None
    shares: tuple[float, ...] = ()
    reference: bool = False
    mean: float | None = None
    dates: str | None = None

    @property
    def inputs(self) -> tuple[Hashable, ...]:
        """The columns of a table that it reads."""
        return (self.name,)

    @property
    def baseline(self) -> Hashable | None:
        """The level against which a factor's others are measured."""
        return self.levels[0] if self.levels and self.reference else None

    @property
    def columns(self) -> list[Hashable]:
        """The names of the encoded columns."""
        if self.levels is None:
            return [self.name]
        return [f"{self.name}={level}" for level in self.levels[self.reference :]]

    def values(self, column: pd.Series) -> Float64Array:
        """Rows x encoded columns, with NaN for a gap."""
        if self.levels is None:
            return (to_float_column(column) if self.dates is None else convert_to_days(column, self.dates))[
                :, None
            ]
        n_levels = len(self.levels)
        by_code = np.vstack(
            [np.eye(n_levels), np.full(n_levels, np.nan), self.shares]
        )  # The last is UNKNOWN's.
        return by_code[recode_values(column, self.levels, gap=n_levels), self.reference :]

    def encode(self, frame: pd.DataFrame) -> Float64Array:
        """The ``values`` of a table's column, with the average in each gap."""
        values = self.values(frame[self.name])
        average = self.shares[self.reference :] if self.levels is not None else self.mean
        if average is not None:
            values = np.where(np.isnan(values), average, values)
        check_finite(values, frame, self.columns)
        return values

    def with_baseline(self, level: Hashable) -> "Term":
        """A factor's term with one of its levels first."""
        if not self.levels:
            raise InputError(f"reference: {self.name!r} is no factor. Make it a category first (--factor).")
        (first,) = recode_values(pd.Series([level], dtype=object), self.levels, gap=UNKNOWN)
        if first == UNKNOWN:
            raise InputError(
                f"reference: {self.name!r} has no level {level!r}, only {format_list(self.levels, 30)}."
            )
        order = [first, *(index for index in range(len(self.levels)) if index != first)]
        levels = tuple(self.levels[index] for index in order)
        return replace(self, levels=levels, shares=tuple(self.shares[index] for index in order))


def build_term(values: pd.Series, *, reference: bool) -> tuple[Term, tuple[str, ...]]:
    """The term of a column that has no numeric type, and remarks on it."""
    name = values.name
    if date_format := find_clear_date_format(values):
        return Term(name, dates=date_format), (describe_days(name, date_format),)
    if values.dtype.kind == "c":
        raise InputError(
            f"Column {name!r} holds {values.dtype} values. Turn them into real numbers, or drop it."
        )
    column = encode_column(values)
    n_levels = len(column.levels)
    if not isinstance(values.dtype, pd.CategoricalDtype) and (
        is_mostly_numeric(column.levels) or has_numbers_with_units(column.levels)
    ):
        check_numeric(values, "Correct it, take it as a category (--factor), or drop the column (--drop).")
        return Term(name), ()
    if n_levels > max(_TINY_TABLE, _DISTINCT_FRACTION * values.count()):
        return Term(name, ()), (NAMES_ROWS.format(name),)
    if n_levels > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {n_levels:,} levels; the limit is {MAX_LEVELS}. Drop it, or merge levels."
        )
    counts = np.bincount(column.codes, minlength=n_levels)[:n_levels]
    shares = counts / max(counts.sum(), 1)
    return Term(name, tuple(column.levels.tolist()), tuple(shares.tolist()), reference), column.remarks


def encode_terms(frame: pd.DataFrame, terms: Sequence[Term]) -> Float64Array:
    """The encoded columns of a frame that has one column for each term, with NaN for a gap."""
    if not all(term.levels is None for term in terms) or not all(map(is_numeric, set(frame.dtypes))):
        x = np.hstack([term.values(column) for term, (_, column) in zip(terms, frame.items(), strict=True)])
    elif len(set(frame.dtypes)) > 1:
        x = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        x = frame.to_numpy(dtype=np.float64)  # which need not copy
    return x


def is_finite(x: Float64Array) -> bool:
    """Whether all values are, which their sum mostly shows."""
    with np.errstate(all="ignore"):
        return bool(np.isfinite(x.sum()) or np.isfinite(x).all())


def check_finite(
    x: Float64Array, frame: pd.DataFrame, names: Sequence[Hashable], *, allow_gaps: bool = False
) -> None:
    """Refuse infinities, and gaps, in some columns that have the frame's rows."""
    if not is_finite(x) and len(indices := np.argwhere(np.isinf(x) if allow_gaps else ~np.isfinite(x))):
        row, column = indices[0]
        raise InputError(
            f"Column {names[column]!r} has {'NaN (a missing value)' if np.isnan(x[row, column]) else 'infinity'} in "
            f"{frame.index.name or 'row'} {frame.index[row]}. Drop or fill such rows."
        )
