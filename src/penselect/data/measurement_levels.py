"""Whether a column of a graph is nominal, ordinal or continuous."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from penselect._utils.names import Kind, Kinds
from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_list
from penselect.data.binning import find_quantile_limits
from penselect.data.dates import convert_to_days, convert_to_numbers, describe_days, find_date_format
from penselect.data.encoder import MAX_LEVELS, UNKNOWN, Column, encode_column, recode_values
from penselect.data.identifiers import (
    MAX_SCALE_LEVELS,
    MIN_DISTINCT_FRACTION,
    excludes_ties,
    is_label_name,
    is_row_identifier,
)
from penselect.data.text_cells import check_numeric, is_mostly_numeric
from penselect.errors import InputError
from penselect.io.tables.frames import contains_only_numbers, find_indices_by_name, to_float_column
from penselect.io.tables.level_order import find_level_order
from penselect.io.tables.numbers import parse_any_number

_GROUPS = 3  # of a continuous column, for what needs levels: its table, and the order of the rows
# Fewer values are a measurement too, if they are thinly filled: past the steps of a long scale (0 to 10) if any has
# under 5 rows, as a count's tail does; past those of a short one, or with fractions, if they average under 3.
_LONG_SCALE = 11
_THIN_LEVEL = 5
_SHORT_SCALE = 7
_THIN_ON_AVERAGE = 3
_MIN_LEVEL_COUNT = 3  # Text that recurs so often among few numbers is a level, as chromosome X is.


def compute_max_levels(n_rows: int) -> int:
    """The levels that a category may have. Past 20, it needs about as many rows for each as it has levels."""
    return int(min(MAX_LEVELS, max(MAX_SCALE_LEVELS, n_rows**0.5)))


def check_kinds(kinds: Kinds | None, names: Sequence[Hashable]) -> Kinds:
    """The option ``kinds``, if it names only columns and kinds that exist."""
    if kinds is None:
        return {}
    if not isinstance(kinds, Mapping):
        raise InputError(f'kinds must map columns to kinds, as in {{"age": "continuous"}}, not be {kinds!r}.')
    find_indices_by_name(names, kinds, "kinds")
    for name, kind in kinds.items():
        is_list = not isinstance(kind, str | set) and pd.api.types.is_list_like(kind)
        if not is_list and kind not in get_args(Kind):
            raise InputError(
                f"kinds: {name!r} must be one of {format_list(map(repr, get_args(Kind)))} or a list of its levels "
                f"in order, not {kind!r}."
            )
    return kinds


def encode_by_measurement_level(
    values: pd.Series, declared: Kind | Sequence[Hashable] | None = None, *, keep_levels: bool = False
) -> Column:
    """Encode a column as the kind that is declared, or else as the one that it looks like.

    ``keep_levels`` is for forms that take no measurement: numbers then stay levels wherever those are not too many.
    """
    if declared is not None and not isinstance(declared, str):
        return _apply_level_order(encode_column(values), list(declared))
    if declared == "continuous":
        return encode_continuous_column(values.name, convert_to_numbers(values))
    if values.dtype == object and contains_only_numbers(values):
        values = pd.to_numeric(values, errors="coerce")
    column = encode_column(values)
    if declared == "nominal":
        return column
    if isinstance(values.dtype, pd.CategoricalDtype):
        if values.dtype.ordered or (declared and not _is_text(column)):
            return replace(column, kind="ordinal")
    elif column.levels.dtype.kind in "iuf":
        return (
            replace(column, kind="ordinal")
            if declared
            else _encode_numeric_column(column, values, keep_levels)
        )
    max_ordered_levels = MAX_LEVELS if declared else compute_max_levels(len(values))
    if (
        not declared
        and not keep_levels
        and len(column.levels) > MAX_SCALE_LEVELS
        and (date_format := find_date_format(values))
    ):
        days = encode_continuous_column(values.name, convert_to_days(values, date_format))
        return replace(days, remarks=(describe_days(values.name, date_format),))
    if (
        len(column.levels) <= max_ordered_levels
        and (order := find_level_order(column.levels.tolist())) is not None
    ):
        return _permute_levels(column, order)
    if not declared and not isinstance(values.dtype, pd.CategoricalDtype):
        _check_text_cells(column, values)
    if declared and len(column.levels) > 2 and _is_text(column):
        raise InputError(
            f"kinds: the order of {values.name!r} cannot be told from its levels, {format_list(column.levels)}. "
            "Give them as a list, from lowest to highest."
        )
    return replace(column, kind="ordinal") if declared else column


def encode_continuous_column(name: Hashable, values: Float64Array) -> Column:
    """A continuous column. Its levels are a few groups of about equal size, each named by its median."""
    if np.isinf(values).any():
        raise InputError(f"Column {name!r} has an infinite value. Mend it, or make it missing.")
    seen = ~np.isnan(values)
    in_order = np.sort(values[seen])
    limits = find_quantile_limits(in_order, _GROUPS)
    groups = np.split(in_order, np.searchsorted(in_order, limits, side="right"))
    levels = np.array([group[len(group) // 2] for group in groups if len(group)])
    codes = np.where(seen, np.searchsorted(limits, values), len(levels)).astype(np.uint8)
    return Column(name, levels, codes, kind="continuous", values=values)


def _encode_numeric_column(column: Column, values: pd.Series, keep_levels: bool) -> Column:
    """An identifier stays a category, which is refused if it has many levels."""
    if len(column.levels) <= 2:
        return column
    counts = np.bincount(column.codes, minlength=len(column.levels))[: len(column.levels)]
    is_whole = column.levels.dtype.kind != "f" or bool((column.levels == np.round(column.levels)).all())
    if len(counts) > MAX_SCALE_LEVELS and is_whole and _is_identifier(column, values):
        return column
    is_thin = (len(counts) > _LONG_SCALE and counts.min() < _THIN_LEVEL) or (
        (len(counts) > _SHORT_SCALE or not is_whole) and counts.mean() < _THIN_ON_AVERAGE
    )
    has_few = len(counts) <= MAX_SCALE_LEVELS and not is_thin
    if has_few or (keep_levels and len(counts) <= compute_max_levels(len(values))):
        return replace(column, kind="ordinal")
    return encode_continuous_column(column.name, to_float_column(values))


def _is_identifier(column: Column, values: pd.Series) -> bool:
    """Whether many integers identify the rows, or repeat under the name of an identifier."""
    if len(column.levels) <= MIN_DISTINCT_FRACTION * values.count():
        return is_label_name(column.name)
    if is_row_identifier(column.name, to_float_column(values)):
        return True
    return len(column.levels) == values.count() and excludes_ties(column.levels.astype(np.float64))


def _check_text_cells(column: Column, values: pd.Series) -> None:
    """Refuse a few cells of text in a column of numbers, which would otherwise be nominal."""
    if not is_mostly_numeric(column.levels):
        return
    counts = np.bincount(column.codes, minlength=len(column.levels))
    text_counts = [
        count
        for level, count in zip(column.levels, counts, strict=False)
        if parse_any_number(str(level)) is None
    ]
    if text_counts and (
        len(column.levels) > compute_max_levels(len(values)) or max(text_counts) < _MIN_LEVEL_COUNT
    ):
        check_numeric(
            values, "Correct it, name it as missing (--missing), or take the column as a category (--kinds)."
        )


def _is_text(column: Column) -> bool:
    return any(isinstance(level, str) for level in column.levels)


def _apply_level_order(column: Column, order: list[Hashable]) -> Column:
    if len(set(order)) < len(order):
        raise InputError(f"kinds: the levels of {column.name!r} repeat: {format_list(order, 30)}.")
    steps = recode_values(pd.Series(column.levels, dtype=object), order, gap=UNKNOWN)
    if (unlisted := steps == UNKNOWN).any():
        raise InputError(
            f"kinds: the levels given for {column.name!r} lack {format_list(map(repr, column.levels[unlisted].tolist()))}. "
            "Add them, or read them as missing (--missing)."
        )
    return _permute_levels(column, np.argsort(steps, kind="stable"))


def _permute_levels(column: Column, order: Int64Array) -> Column:
    new_codes = np.append(np.argsort(order), len(order)).astype(np.min_scalar_type(len(order)))
    return replace(column, levels=column.levels[order], codes=new_codes[column.codes], kind="ordinal")
