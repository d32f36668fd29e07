"""The columns that describe a table's rows, and are no sites: clusters, counts and survey weights."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_count, format_list
from penselect.dependence.clusters import encode_clusters
from penselect.errors import InputError
from penselect.graph.options import RowOptions
from penselect.io.tables.frames import (
    add_remarks,
    contains_only_numbers,
    find_indices_by_name,
    to_float_column,
)

MAX_COUNTED = 20_000_000
"""The rows that counts may stand for. The table is expanded to that many in memory."""


@dataclass(frozen=True, eq=False)
class RowDesign:
    """A table's sites, with counts expanded; and each row's line in the table, and its cluster and weight if it has any."""

    frame: pd.DataFrame
    lines: Int64Array
    clusters: Int64Array | None
    weights: Float64Array | None


def get_design_columns(options: RowOptions) -> dict[str, Hashable]:
    """The options that name a column, with its name."""
    named = {"cluster": options.cluster, "counts": options.counts, "weights": options.weights}
    return {role: name for role, name in named.items() if name is not None}


def split_design(frame: pd.DataFrame, options: RowOptions) -> RowDesign:
    """Take the design's columns out of a table, and leave out the rows that count for nothing."""
    named = get_design_columns(options)
    if not named:
        return RowDesign(frame, np.arange(len(frame)), None, None)
    index_by_role = {role: _find_column_index(frame, role, name) for role, name in named.items()}
    if len(set(index_by_role.values())) < len(index_by_role):
        raise InputError(f"{format_list(named)} must name different columns.")
    if len(index_by_role) == frame.shape[1]:
        raise InputError(f"The table has no column besides {format_list(named.values())}.")
    columns = {role: frame.iloc[:, index] for role, index in index_by_role.items()}
    counts = (
        _validate_counts(columns["counts"]) if "counts" in columns else np.ones(len(frame), dtype=np.int64)
    )
    weights = _validate_nonnegative(columns["weights"], "weights") if "weights" in columns else None
    rows = np.repeat(np.arange(len(frame)), counts if weights is None else counts * (weights > 0))
    if not len(rows):
        raise InputError("No row has both a count and a weight above 0.")
    clusters = encode_clusters(columns["cluster"], rows) if "cluster" in columns else None

    remarks = []
    if "counts" in columns:
        remarks.append(
            f"The {format_count(len(frame), 'line')} stand for {len(rows):,} rows, by {named['counts']}."
        )
    if clusters is not None:
        remarks.append(
            f"The rows are in {format_count(clusters.max() + 1, 'cluster')}, by {named['cluster']}."
        )
    if weights is not None:
        weights = weights[rows] / weights.max()
        worth = weights.sum() ** 2 / (weights @ weights)
        remarks.append(
            f"Rows are weighted by {named['weights']}, and are worth about {worth:,.0f} of equal weight."
        )
    sites = frame.iloc[:, [index not in index_by_role.values() for index in range(frame.shape[1])]]
    if not np.array_equal(rows, np.arange(len(frame))):
        sites = sites.iloc[rows]
    return RowDesign(add_remarks(sites, remarks), rows, clusters, weights)


def _find_column_index(frame: pd.DataFrame, role: str, name: Hashable) -> int:
    if not isinstance(name, Hashable):
        raise InputError(
            f"{role} must be the name of a column, not a {type(name).__name__}. Add it to the table."
        )
    return find_indices_by_name(list(frame.columns), [name], role)[0]


def _validate_nonnegative(values: pd.Series, role: str) -> Float64Array:
    if not contains_only_numbers(values):
        raise InputError(f"The {role} in {values.name!r} must be numbers.")
    numbers = to_float_column(values)
    if len(bad := np.flatnonzero(~(np.isfinite(numbers) & (numbers >= 0)))):
        found = "none" if np.isnan(numbers[bad[0]]) else f"{numbers[bad[0]]:g}"
        raise InputError(
            f"The {role} in {values.name!r} must be numbers from 0 on, and row {bad[0] + 1:,} has {found}. "
            "A row with 0 is left out."
        )
    return numbers


def _validate_counts(values: pd.Series) -> Int64Array:
    counts = _validate_nonnegative(values, "counts")
    if len(bad := np.flatnonzero(counts % 1)):
        raise InputError(
            f"The counts in {values.name!r} must be whole numbers, and row {bad[0] + 1:,} has {counts[bad[0]]:g}. "
            "Survey weights go in --weights (weights=)."
        )
    if counts.sum() > MAX_COUNTED:
        raise InputError(
            f"The counts in {values.name!r} sum to {counts.sum():,.0f}, and the limit is {MAX_COUNTED:,}. Divide them "
            "by one number, and round them. If they are a sample's weights, use --weights (weights=)."
        )
    return counts.astype(np.int64)
