"""The column that says which rows belong together, whether an option names it or not."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from penselect._utils.types import Int64Array
from penselect._utils.validation import format_count
from penselect.data.encoder import encode_column
from penselect.data.identifiers import MAX_SCALE_LEVELS, MIN_DISTINCT_FRACTION, is_cluster_name
from penselect.errors import InputError
from penselect.io.tables.frames import contains_only_numbers, to_float_column

MIN_CLUSTERS = 5
"""With fewer, nothing can be said of how clusters vary."""

CLUSTER_ADVICE = "Rows of one person or unit are not independent, so give --cluster {0} (cluster={0!r})."


def encode_clusters(values: pd.Series, rows: Int64Array) -> Int64Array:
    """The cluster of each of some rows, numbered from 0."""
    column = encode_column(values)
    codes = column.codes[rows]
    if len(bad := rows[codes == len(column.levels)]):
        raise InputError(
            f"Row {bad[0] + 1:,} has no cluster in {values.name!r}. Fill it in, or leave out the rows that have none."
        )
    distinct, numbers = np.unique(codes, return_inverse=True)
    if len(distinct) < MIN_CLUSTERS:
        raise InputError(
            f"{values.name!r} has {format_count(len(distinct), 'cluster')}, and the tests need at least {MIN_CLUSTERS}. "
            "If its numbers start again in each stratum, join the two in one column. Otherwise hold so few groups fixed: "
            "with --covariates in a graph, or --include in a regression."
        )
    return numbers


def check_cluster_identifiers(frame: pd.DataFrame, spared: Collection[Hashable], option: str) -> list[str]:
    """Refuse labels that are named like an identifier and repeat. A few such labels are a category too.

    ``option`` is the one that would spare it.
    """
    remarks = []
    for name in (name for name in frame.columns if name not in spared and is_cluster_name(name)):
        n_values = frame[name].nunique()
        if not MIN_CLUSTERS <= n_values < MIN_DISTINCT_FRACTION * frame[name].count():
            continue
        if contains_only_numbers(frame[name]) and (to_float_column(frame[name]) % 1 > 0).any():
            continue
        found = f"{name!r} looks like an identifier, with {n_values:,} values in {len(frame):,} rows."
        if n_values > MAX_SCALE_LEVELS:
            raise InputError(
                f"{found} {CLUSTER_ADVICE.format(name)} If it is a true category, say so with {option}."
            )
        remarks.append(f"{found} It was taken as a column like any other. {CLUSTER_ADVICE.format(name)}")
    return remarks
