"""A regression's target as numbers, and the family that it belongs to."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.names import FamilyName
from penselect._utils.types import Float64Array
from penselect._utils.validation import check_unstructured, format_list
from penselect.data.dates import convert_to_days, describe_days, find_clear_date_format
from penselect.data.encoder import UNKNOWN, encode_column, recode_values
from penselect.data.measurement_levels import encode_by_measurement_level
from penselect.errors import InputError
from penselect.io.tables.frames import contains_only_numbers, is_numeric, to_float_column

_MAX_CLASSES = 12  # Text with more values is taken for numbers with slips.
_LARGEST_COUNT = 1e15


class Target(NamedTuple):
    """The ``values``, with NaN for a gap. A binomial target has two ``classes``, which are 0 and 1."""

    values: Float64Array
    family: FamilyName
    classes: tuple[Hashable, ...] | None = None
    remarks: tuple[str, ...] = ()


def as_column(values: ArrayLike, name: str, length: int) -> pd.Series:
    """A vector that goes with a table's rows."""
    check_unstructured(values, name)
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    is_kept = isinstance(values, pd.Series | pd.Categorical)
    array = values if is_kept else np.array(values, dtype=object if isinstance(values, list) else None)
    if np.shape(array) not in ((length,), (length, 1)):
        raise InputError(
            f"{name} must hold one value for each of the {length} rows, and has shape {np.shape(array)}."
        )
    column = pd.Series(array if is_kept else np.ravel(array)).infer_objects()
    return column.rename(name) if column.name is None else column


def validate_row_vector(values: ArrayLike, name: str, length: int) -> Float64Array:
    """A vector of numbers that goes with a table's rows."""
    return to_float_column(as_column(values, name, length))


def read_target(column: pd.Series, family: FamilyName | None) -> Target:
    """Without a ``family``, two values make it binomial."""
    if column.isna().all():
        raise InputError(f"Input y contains NaN in every row: the target {column.name!r} has no values.")
    remarks: tuple[str, ...] = ()
    if (
        not is_numeric(column.dtype)
        and column.nunique() > 2
        and (date_format := find_clear_date_format(column))
    ):
        remarks = (describe_days(column.name, date_format),)
        column = pd.Series(convert_to_days(column, date_format), column.index, name=column.name)
    if not (is_numeric(column.dtype) or contains_only_numbers(column)):
        levels = encode_column(column).levels.tolist()
        n_levels = len(levels)
        if n_levels == 2 and family in (None, "binomial"):
            return _encode_binomial_target(column)
        if (
            n_levels <= _MAX_CLASSES
            and not pd.to_numeric(column.astype(object), errors="coerce").notna().any()
        ):
            raise InputError(
                f"The target {column.name!r} has the values {format_list(levels)}. It must hold numbers, or "
                "else just two values for a logistic regression. Merge levels or score them, or use penselect graph."
            )
    values = to_float_column(column)
    if np.isinf(values).any():
        raise InputError("Input y contains infinity.")
    seen = values[~np.isnan(values)]
    has_two = seen.min() < seen.max() and ((seen == seen.min()) | (seen == seen.max())).all()
    if has_two and family in (None, "binomial"):
        return _encode_binomial_target(column)
    if family == "binomial":
        raise InputError(
            f"A binomial target needs two values, and {column.name!r} has {len(np.unique(seen)):,}."
        )
    if family == "poisson" and not 0 <= seen.min() <= seen.max() < _LARGEST_COUNT:
        stray = seen.min() if seen.min() < 0 else seen.max()
        raise InputError(
            f"A Poisson target holds counts from 0 to {_LARGEST_COUNT:g}, and {column.name!r} has {stray:g}."
        )
    return Target(values, family or "gaussian", remarks=remarks)


def set_reference_level(target: Target, level: Hashable) -> Target:
    """The target with this level as the one that is not the event. Levels are matched as text."""
    if target.classes is None:
        raise InputError("reference names the target, which has a reference level only if it has two values.")
    (code,) = recode_values(pd.Series([level], dtype=object), target.classes, gap=UNKNOWN)
    if code == UNKNOWN:
        raise InputError(f"The target has no level {level!r}, only {format_list(target.classes)}.")
    return target if code == 0 else target._replace(values=1 - target.values, classes=target.classes[::-1])


def check_varies(target: Target, values: Float64Array) -> None:
    """Refuse the rows that are left if their odds or their rate would be 0."""
    if target.family == "binomial" and np.ptp(values) == 0:
        raise InputError("Only one class is left in the rows that count. A logistic regression needs two.")
    if target.family == "poisson" and not values.any():
        raise InputError("Every count is 0, so there is no rate to explain.")


def _encode_binomial_target(column: pd.Series) -> Target:
    """The later level is the event, as yes is after no."""
    encoded = encode_by_measurement_level(column)
    values = np.where(encoded.codes < len(encoded.levels), encoded.codes, np.nan)
    return Target(values, "binomial", tuple(encoded.levels.tolist()), encoded.remarks)
