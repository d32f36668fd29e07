"""Names, levels and tables in JSON, so that each comes back equal to what it was.

Text, finite numbers, booleans and null are themselves, and a tuple is a list. Any other value is an object
with one key, which names its type. Nothing in a file chooses code to run.
"""

import datetime
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from penselect._utils.types import Labels
from penselect.errors import InputError

Value = Any
"""A name or a level, as JSON holds it."""

Rows = list[dict[str, Value]]
ColumnTypes = dict[str, str]

_NUMERIC_TYPE = re.compile(r"(u?int|float)(8|16|32|64)|bool(ean)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class EnumMember:
    """Stands for a member of the user's enumeration, and equals it. The class itself is not imported."""

    enumeration: str
    name: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Enum | EnumMember) and _serialize_enum_member(other) == (
            self.enumeration,
            self.name,
        )

    def __hash__(self) -> int:
        return hash(self.name)  # as Enum's

    def __str__(self) -> str:
        return f"{self.enumeration}.{self.name}"


def _serialize_enum_member(value: Enum | EnumMember) -> tuple[str, str]:
    return (value.enumeration if isinstance(value, EnumMember) else type(value).__name__), value.name


def _parse_timestamp(text: str, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(ZoneInfo(zone)) if zone else pd.Timestamp(text)


class _Type(NamedTuple):
    """A type, how to take a value apart into simpler ones, and how to build it from those."""

    python: Any
    parts: Callable[[Any], tuple[Any, ...]]
    build: Callable[..., Any]


def _as_text(python: Any) -> _Type:
    return _Type(python, lambda value: (str(value),), lambda text: python(str(text)))


def _as_iso(python: Any) -> _Type:
    return _Type(python, lambda value: (value.isoformat(),), python.fromisoformat)


# A subclass stands before its base.
_TYPES = {
    "float": _as_text(float),
    "complex": _as_text(complex),
    "decimal": _as_text(Decimal),
    "fraction": _Type(Fraction, Fraction.as_integer_ratio, Fraction),
    "uuid": _as_text(UUID),
    "path": _as_text(PurePath),
    "bytes": _Type(bytes, lambda value: (value.hex(),), bytes.fromhex),
    "set": _Type(
        frozenset, lambda value: tuple(sorted(value, key=repr)), lambda *members: frozenset(members)
    ),
    "enum": _Type(Enum | EnumMember, _serialize_enum_member, EnumMember),
    "timestamp": _Type(
        pd.Timestamp, lambda value: (value.isoformat(), getattr(value.tz, "key", None)), _parse_timestamp
    ),
    "datetime": _as_iso(datetime.datetime),
    "date": _as_iso(datetime.date),
    "time": _as_iso(datetime.time),
    "datetime64": _as_text(np.datetime64),
    "timedelta64": _Type(
        np.timedelta64,
        lambda value: (int(value.astype(np.int64)), np.datetime_data(value)[0]),
        np.timedelta64,
    ),
    "duration": _Type(pd.Timedelta, lambda value: (value.to_timedelta64(),), pd.Timedelta),
    "timedelta": _Type(
        datetime.timedelta, lambda value: (value.days, value.seconds, value.microseconds), datetime.timedelta
    ),
    "period": _Type(
        pd.Period,
        lambda value: (value.ordinal, value.freqstr),
        lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    ),
    "interval": _Type(pd.Interval, lambda value: (value.left, value.right, value.closed), pd.Interval),
}


def to_json(value: Any) -> Value:
    """A name or a level in JSON's types."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, tuple):
        return serialize_labels(value)
    for tag, own in _TYPES.items():
        if isinstance(value, own.python):
            return {tag: serialize_labels(own.parts(value))}
    raise InputError(
        f"Cannot save the name or level {value!r}, a {type(value).__name__}, so that it would load as itself. "
        "Fit on its text instead."
    )


def from_json(value: Value) -> Any:
    """The name or level that ``to_json`` wrote."""
    if isinstance(value, list):
        return tuple(map(from_json, value))
    if not isinstance(value, dict):
        return value
    ((tag, parts),) = value.items()
    if tag not in _TYPES or not isinstance(parts, list):
        raise ValueError(f"{tag!r} is no type of name or level")
    return _TYPES[tag].build(*map(from_json, parts))


def serialize_labels(values: Iterable[object]) -> list[Value]:
    """Several names or levels in JSON's types."""
    return [to_json(value) for value in values]


def deserialize_levels(values: list[Value]) -> Labels:
    """Saved levels as an array: of numbers if they are all of one such type, and else of objects."""
    levels = [from_json(value) for value in values]
    if set(map(type, levels)) in ({bool}, {int}, {float}):
        return pd.Series(levels).to_numpy()
    return np.fromiter(levels, dtype=object, count=len(levels))


def serialize_rows(frame: pd.DataFrame) -> Rows:
    """A table as a list of objects. In a column of floats, what is not finite becomes null."""
    columns = [
        [
            value if math.isfinite(value) else None
            for value in column.to_numpy(float, na_value=np.nan).tolist()
        ]
        if column.dtype.kind == "f"
        else [None if value is np.nan else to_json(value) for value in column.tolist()]
        for _, column in frame.items()
    ]
    return [dict(zip(map(str, frame.columns), row, strict=True)) for row in zip(*columns, strict=True)]


def serialize_dtypes(frame: pd.DataFrame) -> ColumnTypes:
    """The types of a table's columns, which its rows alone would not give back."""
    return {
        str(name): str(dtype) if dtype.kind in "iufb" or dtype == "str" else "object"
        for name, dtype in frame.dtypes.items()
    }


def deserialize_table(rows: Rows, types: ColumnTypes) -> pd.DataFrame:
    """The table that ``serialize_rows`` and ``serialize_dtypes`` wrote."""
    columns = {}
    for name, dtype in types.items():
        cells = [row[name] for row in rows]
        if dtype in ("object", "str"):
            column = pd.Series([from_json(cell) for cell in cells], dtype=object)
            columns[name] = column.infer_objects() if dtype == "str" else column
        elif _NUMERIC_TYPE.fullmatch(dtype) and all(_is_valid_cell(cell, dtype) for cell in cells):
            columns[name] = pd.Series(cells, dtype=dtype)
        else:
            raise ValueError(f"the column {name!r} of a table does not hold {dtype} values")
    return pd.DataFrame(columns)


def _is_valid_cell(cell: Value, dtype: str) -> bool:
    if cell is None:
        return dtype.startswith(("float", "Float", "Int", "UInt", "boolean"))
    return type(cell) is bool if dtype.startswith("bool") else type(cell) in (int, float)
