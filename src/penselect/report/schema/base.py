"""What the records share."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
from msgspec import Meta, Struct

from penselect.report.values import ColumnTypes, Rows, deserialize_table, serialize_dtypes, serialize_rows

FORMAT_VERSION = 3

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Count = Annotated[int, Meta(ge=0)]


class WithTables(Struct, kw_only=True):
    """A record some of whose fields are tables. ``columns`` has the types of each."""

    columns: dict[str, ColumnTypes]

    def table(self, name: str, *filled: str) -> pd.DataFrame:
        """One of the tables, which must have some columns, with no null in them."""
        check_saved_value(name in self.columns, f"the columns of {name} are not listed")
        frame = deserialize_table(getattr(self, name), self.columns[name])
        for column in filled:
            check_saved_value(
                column in frame and frame[column].notna().all(), f"{name} lacks a value of {column}"
            )
        return frame


def serialize_tables(**frames: pd.DataFrame) -> dict[str, Any]:
    """The fields of a record that hold some tables."""
    rows: dict[str, Rows] = {name: serialize_rows(frame) for name, frame in frames.items()}
    return {**rows, "columns": {name: serialize_dtypes(frame) for name, frame in frames.items()}}


def check_saved_value(holds: object, fault: str) -> None:
    """Stop loading, unless something holds."""
    if not holds:
        raise ValueError(fault)


def load_matrix(
    lines: Sequence[Sequence[float]], n_lines: int, width: int, fault: str, dtype: type = np.int64
) -> np.ndarray:
    """Some lists as a matrix, which must have a given shape."""
    check_saved_value(
        len(lines) == n_lines and all(len(line) == width for line in lines), f"{fault} of the wrong shape"
    )
    return np.array(lines, dtype=dtype).reshape(n_lines, width)
