"""For people who are measured many times: how each varies around their own mean, and how their means vary."""

from collections.abc import Collection, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_list
from penselect.data.dataset import EncodedDataset
from penselect.data.measurement_levels import encode_by_measurement_level, encode_continuous_column
from penselect.data.variable import Variable
from penselect.errors import InputError

_ROUNDING = 10  # decimals, which tell a deviation from what rounding leaves of a constant


def center_within_groups(
    field: EncodedDataset, groups: Int64Array, weights: Float64Array | None
) -> EncodedDataset:
    """Each site's normal score, less its mean in the row's group.

    These enter as they are. A rank or a curve of a deviation would show the group's mean again.
    """
    _check_ordered(field, groups, "within")
    sites = []
    for index, site in enumerate(field.sites):
        scores = _get_normal_scores(field, index)
        deviations = (scores - _compute_group_means(scores, groups, weights)[groups]).round(_ROUNDING)
        sites.append(
            replace(Variable.from_column(encode_continuous_column(site.name, deviations)), is_linear=True)
        )
    remark = "This is the graph within clusters: of each row's deviations from its cluster's means."
    return replace(field, sites=tuple(sites), remarks=(*field.remarks, remark))


def aggregate_by_group(
    field: EncodedDataset, groups: Int64Array, weights: Float64Array | None
) -> EncodedDataset:
    """One row for each group, with each site's mean normal score or, if no group varies in it, its own value."""
    _check_ordered(field, groups, "between")
    sites = []
    for index, site in enumerate(field.sites):
        scores = _get_normal_scores(field, index)
        if _has_within_variation(field, index, groups):
            means = pd.Series(_compute_group_means(scores, groups, weights).round(_ROUNDING), name=site.name)
            sites.append(Variable.from_column(encode_by_measurement_level(means, "continuous")))
        else:
            observed_first = np.lexsort([np.isnan(scores), groups])
            rows = observed_first[np.unique(groups[observed_first], return_index=True)[1]]
            sites.append(site.take_rows(rows, field.n_rows))
    remark = "This is the graph between clusters: each row is one cluster's means."
    return EncodedDataset(tuple(sites), int(groups.max()) + 1, (*field.remarks, remark))


def mark_cluster_measurements(
    field: EncodedDataset, clusters: Int64Array, declared: Collection[Hashable]
) -> EncodedDataset:
    """Numbers that are constant in each cluster, and differ in most, are measurements, however few they are.

    As levels, each would only name the clusters, and so determine every other such column.
    """
    sites = list(field.sites)
    for index, site in enumerate(field.sites):
        is_fine = (
            site.kind == "ordinal"
            and site.labels.dtype.kind in "iuf"
            and 2 * len(site.labels) > clusters.max() + 1
        )
        if is_fine and site.name not in declared and not _has_within_variation(field, index, clusters):
            sites[index] = Variable.from_column(
                encode_continuous_column(site.name, site.numbers(field.n_rows))
            )
    return replace(field, sites=tuple(sites))


def _get_normal_scores(field: EncodedDataset, site: int) -> Float64Array:
    """With NaN for a gap."""
    basis = field.scales[site].basis
    return np.append(basis[:, :1].sum(axis=1), np.nan)[field.positions[site]]


def _compute_group_means(
    values: Float64Array, groups: Int64Array, weights: Float64Array | None
) -> Float64Array:
    """NaN for a group that has only gaps."""
    counted = ~np.isnan(values) * (1.0 if weights is None else weights)
    totals = np.bincount(groups, counted)
    return np.bincount(groups, np.nan_to_num(values) * counted) / np.where(totals > 0, totals, np.nan)


def _has_within_variation(field: EncodedDataset, site: int, groups: Int64Array) -> bool:
    positions = np.where(np.isnan(_get_normal_scores(field, site)), np.nan, field.positions[site])
    return bool((pd.Series(positions).groupby(groups).nunique() > 1).any())


def _check_ordered(field: EncodedDataset, groups: Int64Array, variation: str) -> None:
    unordered = [
        site
        for site in np.flatnonzero(~field.is_ordered).tolist()
        if _has_within_variation(field, site, groups)
    ]
    if unordered:
        raise InputError(
            f'variation="{variation}" takes means, which levels with no order lack: '
            f"{format_list(field.names[site] for site in unordered)}. Drop them, give their order (--kinds), or turn them "
            "into columns of yes and no."
        )
