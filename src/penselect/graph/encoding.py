"""From a user's table to a field."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Protocol, TypeAlias, TypeGuard

import numpy as np
import pandas as pd

from penselect._utils.names import Kinds
from penselect._utils.types import Int64Array, TableLike
from penselect._utils.validation import format_count, format_list, reject_unused_options
from penselect.data.dataset import EncodedDataset
from penselect.data.encoder import MAX_LEVELS, Column, encode_column
from penselect.data.measurement_levels import check_kinds, compute_max_levels, encode_by_measurement_level
from penselect.data.one_hot import merge_one_hot_columns
from penselect.data.variable import Variable
from penselect.errors import InputError
from penselect.io.tables.frames import as_frame, check_observations, get_remarks


class Binned(Protocol):
    """A raster, which this layer cannot import."""

    @property
    def width(self) -> float: ...

    def to_field(self) -> EncodedDataset: ...


FieldLike: TypeAlias = TableLike | Binned | EncodedDataset


def is_raster(table: object) -> TypeGuard[Binned]:
    """Whether an input is a raster. Its type is asked, since a frame has an attribute for each of its columns."""
    return hasattr(type(table), "to_field")


def encode_dataset(
    table: FieldLike,
    kinds: Kinds | None = None,
    *,
    judge_levels: bool = True,
    keep_levels: bool = False,
    merge_one_hot_except: Collection[Hashable] | None = None,
) -> EncodedDataset:
    """Code each column as its kind. A raster, or a field, is taken as it is.

    ``judge_levels`` refuses a column with too many levels for its rows, which matters only in fitting.
    ``keep_levels`` is as for ``encode_by_measurement_level``. Unless ``merge_one_hot_except`` is None, one-hot
    columns are merged, but for those names.
    """
    if isinstance(table, EncodedDataset):
        return table
    if is_raster(table):
        reject_unused_options("a raster, whose columns are counts", kinds=kinds or None)
        return table.to_field()
    frame = _validate_observations(table, judge_levels)
    declared = check_kinds(kinds, list(frame.columns))
    columns = [
        # A series has its name as NumPy does, and the frame lists it as Python does.
        replace(encode_by_measurement_level(values, declared.get(name), keep_levels=keep_levels), name=name)
        for name, values in frame.items()
    ]
    advice = (
        "Drop an identifier (--drop NAME, or DataFrame.drop). If it is a measurement, or a true category with "
        f"up to {MAX_LEVELS} levels, say so (--kinds NAME=continuous, or kinds=)."
    )
    _check_levels(columns, len(frame), advice, unjudged=declared if judge_levels else frame.columns)
    if merge_one_hot_except is not None:
        columns = merge_one_hot_columns(columns, merge_one_hot_except)
    return _build_dataset(frame, columns)


def encode_categories(table: FieldLike) -> EncodedDataset:
    """Code every column as levels with no order, as the paper's estimators do."""
    if isinstance(table, EncodedDataset) or is_raster(table):
        return encode_dataset(table)
    frame = _validate_observations(table, judge=True)
    columns = [replace(encode_column(values), name=name) for name, values in frame.items()]
    advice = "Drop an identifier (--drop NAME, or DataFrame.drop), and bin a continuous column (bin_columns)."
    _check_levels(columns, len(frame), advice)
    return _build_dataset(frame, columns)


def decode_columns(field: EncodedDataset, sites: Sequence[int]) -> tuple[list[pd.Series], Int64Array]:
    """Some sites in their users' own values, and how often each line of those occurs."""
    if field.is_continuous[list(sites)].any():
        cells = np.column_stack([field.sites[site].codes(field.n_rows) for site in sites])
        counts = np.ones(field.n_rows, dtype=np.int64)
    else:
        cells, counts = field.cells(sites)
    columns = []
    for site, codes in zip((field.sites[site] for site in sites), cells.T, strict=True):
        values = np.append(site.labels.astype(object), np.nan)[codes] if site.values is None else site.values
        columns.append(pd.Series(values, name=site.name, dtype=values.dtype))
    return columns, counts


def _validate_observations(table: TableLike, judge: bool) -> pd.DataFrame:
    frame = as_frame(table)
    if judge and frame.index.equals(frame.columns) and frame.columns.dtype.kind == "O":
        check_observations(frame)
    return frame


def _build_dataset(frame: pd.DataFrame, columns: list[Column]) -> EncodedDataset:
    sites = tuple(map(Variable.from_column, columns))
    spellings = [remark for column in columns for remark in column.remarks]
    return EncodedDataset(
        sites, len(frame), (*get_remarks(frame), *spellings, *_describe_missing_values(sites))
    )


def _check_levels(
    columns: list[Column], n_rows: int, advice: str, unjudged: Collection[Hashable] = ()
) -> None:
    """Refuse categories with so many levels that they must be identifiers or measurements."""
    crowded = [
        f"{own.name!r} ({len(own.levels):,} distinct values)"
        for own in columns
        if len(own.levels) > (MAX_LEVELS if own.name in unjudged else compute_max_levels(n_rows))
    ]
    if crowded:
        raise InputError(
            f"Too many distinct values for a category in {format_count(n_rows, 'row')}: {format_list(crowded)}. {advice}"
        )


def _describe_missing_values(sites: Sequence[Variable]) -> list[str]:
    gaps = [site.n_gaps for site in sites if site.n_gaps]
    if not gaps:
        return []
    return [
        f"{format_count(sum(gaps), 'missing cell')} in {format_count(len(gaps), 'column')}. No row is dropped for "
        "that: each edge is tested on the rows where its two ends and their neighbors are all observed."
    ]
