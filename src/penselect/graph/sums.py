"""Sums of columns that would distort a graph: totals, compositions, and cutoffs on a sum score."""

from collections.abc import Collection, Hashable, Iterator
from string import digits

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_list
from penselect.data.compositions import find_composition
from penselect.data.dataset import EncodedDataset
from penselect.data.score_cutoff import find_lower_cutoff
from penselect.data.totals import Total, find_totals
from penselect.errors import InputError
from penselect.graph.edges import find_declared_names
from penselect.graph.nodewise_selector import uses_measurement_levels
from penselect.graph.options import GraphOptions
from penselect.io.tables.frames import find_indices_by_name
from penselect.io.tables.one_hot import get_prefix

# Sums are sought among this many columns, in about this many rows. That costs under a second.
_MAX_COLUMN_COUNT = 1000
_SAMPLE_ROW_COUNT = 5000
_MIN_ITEM_COUNT = 3
_MAX_ITEM_RANGE = 100
_MAX_MAGNITUDE = 1e100  # Its square must not overflow.


def find_total_columns(field: EncodedDataset, options: GraphOptions) -> list[Total]:
    """Return the sums and means of other columns, but for those that an option names.

    The paper's estimators keep them all.
    """
    if not field.has_grades or not uses_measurement_levels(options):
        return []
    numeric = _list_numeric(field)
    if not _MIN_ITEM_COUNT <= len(numeric) <= _MAX_COLUMN_COUNT:
        return []
    declared_names = find_declared_names(field.names, options)
    return [
        Total(numeric[total.column], [numeric[part] for part in total.parts], total.word)
        for total in find_totals(_sample_numbers(field, numeric))
        if field.names[numeric[total.column]] not in declared_names
    ]


def check_compositions(field: EncodedDataset, declared_names: Collection[Hashable]) -> None:
    """Refuse columns with a constant sum, unless one of them is in ``declared_names``."""
    graded = [index for index in _list_numeric(field) if field.sites[index].is_graded]
    if not _MIN_ITEM_COUNT <= len(graded) <= _MAX_COLUMN_COUNT:
        return
    values = np.column_stack(_sample_numbers(field, graded))
    is_candidate = ~((values < 0) | (values > _MAX_MAGNITUDE)).any(axis=0) & (
        np.isnan(values).mean(axis=0) < 0.5
    )
    is_candidate &= [field.names[index] not in declared_names for index in graded]
    values = values[:, is_candidate]
    if is_candidate.sum() < _MIN_ITEM_COUNT or not (
        composition := find_composition(values[~np.isnan(values).any(axis=1)])
    ):
        return
    parts, total = composition
    names = [field.names[index] for index in np.array(graded)[is_candidate][parts]]
    raise InputError(
        f"The columns {format_list(names)} sum to {total:.3g} in every row, so each pair would be an edge. Replace them by "
        f"their log ratios to one of them, as in log({names[0]} / {names[-1]}). To fit them as they are, give them a kind "
        "(--kinds NAME=continuous, or kinds=)."
    )


def describe_score_cutoff(field: EncodedDataset, node_indices: Int64Array, edges: pd.DataFrame) -> str:
    """Return a sentence that names a cutoff on the sum of some of ``node_indices``, or an empty string."""
    items = [
        index
        for index in node_indices.tolist()
        if field.sites[index].is_ordered and field.sites[index].values is None and field.levels[index] > 1
    ]
    if field.in_time_order or not _MIN_ITEM_COUNT <= len(items) <= _MAX_COLUMN_COUNT:
        return ""
    cutoffs = []
    for group in _propose_item_groups(field, items, edges):
        scores = _sample_scores(field, group)
        for sign in (1, -1) if len(scores) else ():
            if cutoff := find_lower_cutoff(sign * scores):
                cutoffs.append((*cutoff, sign, group))
    if not cutoffs:
        return ""
    _, signed_sum, sign, group = max(cutoffs)
    return (
        f"The sum of {format_list(field.names[index] for index in group)} is never {'below' if sign > 0 else 'above'} "
        f"{sign * signed_sum}. If the rows were selected by that cutoff, the selection itself makes negative edges among "
        "these columns and hides positive ones. Fit the rows on both sides of the cutoff."
    )


def _propose_item_groups(
    field: EncodedDataset, items: list[int], edges: pd.DataFrame
) -> Iterator[tuple[int, ...]]:
    """Yield the items that share their levels and a prefix, those that share their levels, and those with negative edges."""
    negative = edges[edges["sign"] < 0]
    endpoints = tuple(
        find_indices_by_name(field.names, negative[end], "edges") for end in ("source", "target")
    )
    adjacency = coo_array((np.ones(len(negative)), endpoints), shape=(len(field), len(field)))
    components = connected_components(adjacency, directed=False)[1]
    prefixes = [get_prefix(name) or str(name).rstrip(digits) for name in field.names]
    groups: list[dict[Hashable, list[int]]] = [{}, {}, {}]
    for index in items:
        levels = frozenset(field.sites[index].labels.tolist())
        keys: list[Hashable] = [(levels, prefixes[index]), levels, components[index]]
        for groups_by_key, key in zip(groups, keys, strict=True):
            groups_by_key.setdefault(key, []).append(index)
    distinct = dict.fromkeys(tuple(group) for groups_by_key in groups for group in groups_by_key.values())
    return (group for group in distinct if len(group) >= _MIN_ITEM_COUNT)


def _sample_scores(field: EncodedDataset, items: tuple[int, ...]) -> Int64Array:
    """Return the complete sampled rows of ``items``. Levels that are not small integers are counted from 0."""
    columns = []
    is_complete = np.ones(1, dtype=bool)
    for site in (field.sites[index] for index in items):
        levels = site.sorted_labels
        is_score = (
            levels.dtype.kind in "iuf"
            and np.ptp(levels.astype(np.float64)) <= _MAX_ITEM_RANGE
            and not (levels % 1).any()
        )
        codes = site.sorted_places[site.codes(field.n_rows)[_get_sample_rows(field)]]
        is_complete = is_complete & (codes < len(levels))
        columns.append(
            (levels.astype(np.int64) if is_score else np.arange(len(levels))).take(codes, mode="clip")
        )
    return np.array(columns).T[is_complete]


def _list_numeric(field: EncodedDataset) -> list[int]:
    return [
        index
        for index, site in enumerate(field.sites)
        if site.labels.dtype.kind in "iufb" and len(site.labels) > 1
    ]


def _sample_numbers(field: EncodedDataset, indices: list[int]) -> list[Float64Array]:
    return [field.sites[index].numbers(field.n_rows)[_get_sample_rows(field)] for index in indices]


def _get_sample_rows(field: EncodedDataset) -> slice:
    return slice(None, None, -(-field.n_rows // _SAMPLE_ROW_COUNT))
