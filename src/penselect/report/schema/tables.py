"""The records of results that are tables."""

from typing import Self

import pandas as pd
from msgspec import Struct

from penselect.errors import InputError
from penselect.report.schema.base import WithTables, check_saved_value, serialize_tables
from penselect.report.values import ColumnTypes, Rows, Value, deserialize_table, from_json, serialize_labels


class TableRecord(WithTables, kw_only=True):
    """A frame, such as ``best_subsets`` and ``held_out_gain`` return."""

    rows: Rows
    index: list[Value]
    index_names: list[Value]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        if not (frame.columns.is_unique and all(isinstance(name, str) for name in frame.columns)):
            raise InputError(
                "Only a table whose columns have distinct names, in text, can be saved as a result."
            )
        return cls(
            index=serialize_labels(frame.index),
            index_names=serialize_labels(frame.index.names),
            **serialize_tables(rows=frame),
        )

    def result(self) -> pd.DataFrame:
        frame = self.table("rows")
        labels = from_json(self.index)
        names = from_json(self.index_names)
        check_saved_value(len(labels) == len(frame) and names, "the index does not fit the rows")
        if len(names) > 1:
            return frame.set_axis(pd.MultiIndex.from_tuples(labels, names=names))
        return frame.set_axis(pd.Index(labels, name=names[0], tupleize_cols=False))


class ReproductionRecord(Struct, kw_only=True):
    """The tables of ``penselect reproduce``. Format 1 lists no types for their columns."""

    tables: dict[str, Rows]
    columns: dict[str, ColumnTypes]

    @classmethod
    def from_frames(cls, frames: dict[str, pd.DataFrame]) -> Self:
        tables = serialize_tables(**frames)
        return cls(columns=tables.pop("columns"), tables=tables)

    def result(self) -> dict[str, pd.DataFrame]:
        return {
            name: deserialize_table(rows, self.columns[name]) if name in self.columns else pd.DataFrame(rows)
            for name, rows in self.tables.items()
        }
