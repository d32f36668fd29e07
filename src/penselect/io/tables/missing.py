"""Recoding of the values that the user names as missing."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from penselect._utils.types import BoolArray
from penselect._utils.validation import format_list
from penselect.io.tables.frames import find_indices_by_name, replace_columns
from penselect.io.tables.numbers import MARKS, is_gap, normalize_label, parse_any_number, parse_number
from penselect.io.tables.profile import Profile, Profiles, profile_column

Missing = str | float | Iterable[str | float] | Mapping[Any, str | float | Iterable[str | float]]


def list_codes(codes: object) -> list[Hashable]:
    """Return one value or several as a list, without empty strings."""
    values = [codes] if isinstance(codes, str) or not isinstance(codes, Iterable) else codes
    return [code for code in values if str(code).strip()]


def mask_named_codes(
    frame: pd.DataFrame, profiles: Profiles, missing: Missing
) -> tuple[pd.DataFrame, list[str]]:
    """Set the values in ``missing`` to NaN, in every column or in those of a mapping, and return remarks.

    ``profiles`` is updated for the columns that change.
    """
    if isinstance(missing, Mapping):
        names = frame.columns[find_indices_by_name(list(frame.columns), missing, "missing")]
        codes_by_column = dict(zip(names, map(list_codes, missing.values()), strict=True))
    else:
        codes_by_column = dict.fromkeys(frame.columns, list_codes(missing))
    changed = {}
    matched_codes = set()
    for name, codes in codes_by_column.items():
        masks = {code: _match_code(frame[name], profiles[name], code) for code in codes}
        matched_codes |= {code for code, mask in masks.items() if mask.any() or is_gap(str(code))}
        if (is_missing := np.any(list(masks.values()), axis=0)).any():
            changed[name] = mask_cells(frame[name], is_missing)
    profiles |= {name: profile_column(column) for name, column in changed.items()}
    unmatched = dict.fromkeys(
        code for codes in codes_by_column.values() for code in codes if code not in matched_codes
    )
    remarks = [f"No cell holds {format_list(unmatched)}, which was named as missing."] if unmatched else []
    return replace_columns(frame, changed), remarks


def mask_cells(column: pd.Series, is_missing: BoolArray) -> pd.Series:
    """Set some cells to NaN, and convert the column to numbers if only those cells were text."""
    column = column.mask(is_missing)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    labels = column.dropna().unique() if column.dtype.kind == "O" else ()
    for mark in MARKS if len(labels) else ():
        values = {label: parse_number(str(label), mark) for label in labels}
        if None not in values.values():
            return column.map(values).astype(np.float64)
    return column


def _match_code(column: pd.Series, profile: Profile, code: Hashable) -> BoolArray:
    """Return the cells that equal ``code`` as a number, as text in any letter case, or through a value label."""
    if is_gap(str(code)):  # NA must not match Na.
        return column.isin([str(code).strip()]).to_numpy()
    value = parse_any_number(str(code))
    if column.dtype.kind in "iuf":
        labeled = [
            key for key, label in profile.value_labels if normalize_label(label) == normalize_label(code)
        ]
        return np.isin(
            column.to_numpy(dtype=np.float64, na_value=np.nan), labeled if value is None else value
        )
    spellings = [label for label, key in zip(profile.labels, profile.codes, strict=False) if key == value]
    for label in profile.labels or column.dropna().tolist():
        if normalize_label(label) == normalize_label(code) or (
            value is not None and parse_any_number(str(label)) == value
        ):
            spellings.append(label)
    return column.isin(spellings).to_numpy()
