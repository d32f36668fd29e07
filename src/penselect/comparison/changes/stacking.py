"""The rows of several conditions as one field, so that a column has one kind and one order of levels in all."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from penselect._utils.types import Int64Array
from penselect._utils.validation import format_count, format_list, reject_unused_options
from penselect.data.dataset import EncodedDataset
from penselect.data.encoder import Column, encode_column
from penselect.data.variable import Variable
from penselect.dependence.clusters import MIN_CLUSTERS
from penselect.dependence.row_order import RowOrder, read_row_order
from penselect.errors import InputError
from penselect.graph.encoding import FieldLike, encode_categories, is_raster
from penselect.graph.options import GraphOptions
from penselect.graph.rows.prepare import prepare_table, reject_design_options
from penselect.io.tables.frames import add_remarks, as_frame, get_remarks

_MIN_ROWS = 6
_PLACE = "their place in each table"


@dataclass(frozen=True, eq=False)
class Conditions:
    """All the rows, one condition after another with a break between them, and each condition's own, with their order."""

    whole: EncodedDataset
    parts: list[EncodedDataset]
    orders: list[RowOrder]

    @cached_property
    def starts(self) -> Int64Array:
        """The first row of each condition."""
        return np.cumsum([0, *(part.n_rows for part in self.parts[:-1])])

    @cached_property
    def of_rows(self) -> Int64Array:
        """The condition of each row."""
        return np.repeat(np.arange(len(self.parts)), [part.n_rows for part in self.parts])


def stack_conditions(named: dict[Hashable, FieldLike], options: GraphOptions, *, paired: bool) -> Conditions:
    """``paired`` makes a cluster of the rows that have the same place in each condition."""
    if paired:
        reject_unused_options(
            "paired=True, which makes the clusters", cluster=options.cluster, counts=options.counts
        )
    if any(isinstance(condition, EncodedDataset) or is_raster(condition) for condition in named.values()):
        reject_unused_options(
            "rasters, whose columns are counts", kinds=options.kinds or None, paired=paired or None
        )
        reject_design_options(options)
        whole, lengths = _stack_fields([encode_categories(condition) for condition in named.values()])
    else:
        whole, lengths = _stack_frames([as_frame(condition) for condition in named.values()], options, paired)
    if min(lengths) < _MIN_ROWS:
        raise InputError(
            f"Condition {list(named)[np.argmin(lengths)]!r} has only {format_count(min(lengths), 'row')}."
        )
    starts = np.cumsum([0, *lengths])
    whole = replace(whole, breaks=tuple(sorted({*whole.breaks, *starts[1:-1].tolist()})))
    parts = [whole.take_rows(np.arange(start, stop)) for start, stop in pairwise(starts)]
    for name, part in zip(named, parts, strict=True):
        if part.clusters is not None and (count := len(np.unique(part.clusters))) < MIN_CLUSTERS:
            raise InputError(
                f"Condition {name!r} has {format_count(count, 'cluster')}, and needs at least {MIN_CLUSTERS}."
            )
    return Conditions(whole, parts, [read_row_order(part, options.declared_order) for part in parts])


def _stack_frames(
    frames: list[pd.DataFrame], options: GraphOptions, paired: bool
) -> tuple[EncodedDataset, list[int]]:
    _check_names([list(frame.columns) for frame in frames])
    columns = {name: _stack_series([frame[name] for frame in frames]) for name in frames[0].columns}
    lengths = list(map(len, frames))
    if paired:
        if len(set(lengths)) > 1:
            raise InputError(
                f"Paired conditions must have the same rows in the same order, and have {format_list(lengths)} rows. If a "
                "column says whose each row is, give it as cluster=."
            )
        columns[_PLACE] = pd.Series(np.tile(np.arange(lengths[0]), len(frames)))
        options = replace(options, cluster=_PLACE)
    remarks = dict.fromkeys(remark for frame in frames for remark in get_remarks(frame))
    stacked = add_remarks(pd.DataFrame(columns), remarks)
    whole, conditions = prepare_table(stacked, options, np.repeat(np.arange(len(frames)), lengths))
    return whole, np.bincount(conditions, minlength=len(frames)).tolist()


def _check_names(names: list[list[Hashable]]) -> None:
    for own in names:
        if odd := set(own) ^ set(names[0]):
            raise InputError(
                f"The conditions must have the same columns, and only some have {format_list(sorted(odd, key=str))}."
            )


def _stack_series(parts: list[pd.Series]) -> pd.Series:
    """pandas would forget the order of categoricals that differ in their categories."""
    dtypes = [part.dtype for part in parts if isinstance(part.dtype, pd.CategoricalDtype)]
    if not dtypes:
        return pd.concat(parts, ignore_index=True)
    values = pd.concat([part.astype(object) for part in parts], ignore_index=True)
    fullest = max(dtypes, key=lambda dtype: (dtype.ordered, len(dtype.categories)))
    others = [level for level in values.dropna().unique() if level not in fullest.categories]
    return values.astype(
        pd.CategoricalDtype([*fullest.categories, *others], ordered=fullest.ordered and not others)
    )


def _stack_fields(fields: list[EncodedDataset]) -> tuple[EncodedDataset, list[int]]:
    _check_names([field.names for field in fields])
    lengths = [field.n_rows for field in fields]
    starts = np.cumsum([0, *lengths]).tolist()
    sites = tuple(
        Variable.from_column(
            _stack_sites([field.sites[field.names.index(name)] for field in fields], lengths)
        )
        for name in fields[0].names
    )
    breaks = [start + row for start, field in zip(starts, fields, strict=False) for row in (0, *field.breaks)]
    remarks = dict.fromkeys(remark for field in fields for remark in field.remarks)
    whole = replace(
        fields[0], sites=sites, n_rows=starts[-1], breaks=tuple(breaks[1:]), remarks=tuple(remarks)
    )
    return whole, lengths


def _stack_sites(parts: list[Variable], lengths: list[int]) -> Column:
    """One site's rows in several fields, each of which has levels and codes of its own."""
    labels = encode_column(
        pd.Series([label for part in parts for label in part.labels.tolist()], name=parts[0].name)
    )
    gap = len(labels.levels)
    new_codes = np.split(labels.codes, np.cumsum([len(part.labels) for part in parts])[:-1])
    codes = [
        np.append(new, gap)[part.codes(length)]
        for new, part, length in zip(new_codes, parts, lengths, strict=True)
    ]
    return replace(labels, codes=np.concatenate(codes), kind=parts[0].kind)
