"""Tables in memory, whatever library made them, as named NumPy columns."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from penselect._utils.names import Names
from penselect._utils.types import Float64Array, Int64Array, TableLike
from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.numbers import parse_any_number

_SMALLEST_MATRIX = 3
_PRINTED_PRECISION = 1e-6


def as_frame(table: TableLike) -> pd.DataFrame:
    """View an array, a list of rows or a pandas, polars or Arrow frame as a pandas frame."""
    if not isinstance(table, pd.DataFrame):
        table = _convert_table(table)
    repeated = [name for name, count in Counter(table.columns).items() if count > 1]
    if repeated:
        raise InputError(f"Several columns have the same name: {format_list(repeated)}. Rename them.")
    if 0 in table.shape:
        raise InputError(f"The table is empty: it has {len(table)} rows and {table.shape[1]} columns.")
    return table


def _convert_table(table: Any) -> pd.DataFrame:
    if hasattr(type(table), "toarray"):
        table = table.toarray()
    if isinstance(table, dict):
        return pd.DataFrame(table)
    if not isinstance(table, np.ndarray | list | tuple):
        import narwhals

        frame = narwhals.from_native(table, eager_only=True, pass_through=True)
        if isinstance(frame, narwhals.DataFrame):
            return pd.DataFrame({name: _convert_series(frame[name]) for name in frame.columns})
    # A list keeps its cells' own types: NumPy would turn numbers and gaps beside text into text.
    array = np.array(table, dtype=object) if isinstance(table, list | tuple) else np.asanyarray(table)
    if array.ndim != 2 and array.dtype.names is None:
        raise InputError(f"Expected a table of rows and columns, not an array of shape {array.shape}.")
    frame = pd.DataFrame(array, copy=False)
    return frame.infer_objects() if array.dtype == object else frame


def _convert_series(series: Any) -> Any:
    """A narwhals series as an array, or as a pandas categorical in the same order of levels."""
    import narwhals

    if series.dtype not in (narwhals.Categorical, narwhals.Enum):
        return series.to_numpy()
    ordered = narwhals.is_ordered_categorical(series)
    return pd.Categorical(
        series.to_list(), series.cat.get_categories().to_list() if ordered else None, ordered
    )


def check_observations(frame: pd.DataFrame) -> None:
    """Refuse a matrix of correlations or the like, whose rows are its columns again and not observations."""
    first = frame.iloc[:, 0]
    labeled = frame.shape[1] == len(frame) + 1 and first.dtype.kind == "O"
    matrix = frame.iloc[:, 1:] if labeled else frame
    if len(matrix) < _SMALLEST_MATRIX or matrix.shape[1] != len(matrix):
        return
    if any(dtype.kind not in "iuf" for dtype in matrix.dtypes):
        return
    values = matrix.to_numpy(dtype=np.float64, na_value=np.nan)
    same_names = labeled and first.tolist() == matrix.columns.tolist()
    mirrored = (
        np.isclose(values, values.T, rtol=_PRINTED_PRECISION, atol=0) | np.isnan(values) | np.isnan(values.T)
    )
    if same_names or (mirrored.all() and (values[np.isfinite(values)] % 1).any()):
        raise InputError(
            "This is a matrix of correlations or the like, with a row for each column. penselect needs the "
            "observations themselves, one to a row. If these are observations, use --as-is."
        )


def resolve_column_indices(names: Sequence[Hashable], requested: Names, role: str) -> Int64Array:
    """Find columns given by name or by a mask. Columns without names are named by their positions from 0."""
    requested = (
        [requested] if isinstance(requested, str) or not isinstance(requested, Iterable) else list(requested)
    )
    if len(requested) == len(names) and all(isinstance(item, bool | np.bool_) for item in requested):
        return np.flatnonzero(np.array(requested))
    for name in requested:
        if isinstance(name, bool | np.bool_):
            raise InputError(f"{role}: a mask needs one value for each of the {len(names)} columns.")
    return find_indices_by_name(names, requested, role)


def find_indices_by_name(names: Sequence[Hashable], requested: Iterable[object], role: str) -> Int64Array:
    """Find columns by name alone, even if they are named True and False."""
    index = {name: position for position, name in enumerate(names)}
    found = []
    for name in requested:
        if not isinstance(name, Hashable) or name not in index:
            raise InputError(
                f"{role}: there is no column {name!r}. The columns are {format_list(names, 30)}."
            )
        found.append(index[name])
    return np.array(found, dtype=np.int64)


def match_column_indices(
    fitted: Sequence[Hashable], requested: Iterable[int], given: Sequence[Hashable], role: str
) -> Int64Array:
    """Where some of a fit's columns stand in a new table: by name, or by position if either has no names."""
    unnamed = list(range(len(fitted)))
    if len(given) == len(fitted) and set(given) != set(fitted) and unnamed in (list(fitted), list(given)):
        return np.array(list(requested), dtype=np.int64)
    return find_indices_by_name(given, [fitted[index] for index in requested], role)


def replace_columns(frame: pd.DataFrame, changed: Mapping[Hashable, object]) -> pd.DataFrame:
    """The frame with some columns replaced."""
    if not changed:
        return frame
    return pd.DataFrame({name: changed.get(name, column) for name, column in frame.items()}, copy=False)


def get_remarks(frame: pd.DataFrame) -> tuple[str, ...]:
    """What was done to a table before the fit. Remarks travel with it, and end up in the result."""
    return tuple(frame.attrs.get("remarks", ()))


def add_remarks(frame: pd.DataFrame, remarks: Iterable[str]) -> pd.DataFrame:
    """Add to the remarks of a frame that the caller made."""
    frame.attrs = frame.attrs | {"remarks": (*get_remarks(frame), *remarks)}
    return frame


def is_numeric(dtype: DTypeLike) -> bool:
    """Whether a column's type holds real numbers or truth values."""
    return getattr(dtype, "kind", "O") in "iufb"


def contains_only_numbers(column: pd.Series) -> bool:
    """Whether a column's cells are real numbers or gaps, whatever its type."""
    if column.dtype != object:
        return getattr(column.dtype, "kind", "O") in "iuf"
    return pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "decimal")


def to_float_column(column: pd.Series) -> Float64Array:
    """A column as floats, with NaN for gaps, or an error that points at the first cell of text."""
    if is_numeric(column.dtype):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    values = pd.to_numeric(column.astype(object), errors="coerce").astype(np.float64)
    strays = column[values.isna() & column.notna()]
    if len(strays):
        words = strays[[parse_any_number(str(cell)) is None for cell in strays]]
        index, cell = next((words if len(words) else strays).items())
        raise InputError(
            f"Column {column.name!r} must hold numbers, but {column.index.name or 'row'} {index} has {cell!r}."
        )
    return values.to_numpy()


def normalize_name(name: Hashable) -> str:
    """What is left of a column's name without its case, its punctuation and a unit in brackets."""
    return re.sub(r"[(\[].*|[\W_]", "", str(name)).casefold()


def find_column_by_alias(frame: pd.DataFrame, names: Sequence[str]) -> Hashable | None:
    """The column with the first of some usual names, however it is spelled."""
    keys = {normalize_name(column): column for column in frame.columns[::-1]}
    return next((keys[key] for name in names if (key := name.replace(" ", "")) in keys), None)
