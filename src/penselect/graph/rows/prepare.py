"""From a user's table and options to the field that is fitted, with its rows as they should count."""

from dataclasses import replace

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_count, reject_unused_options
from penselect.data.dataset import EncodedDataset
from penselect.dependence.clusters import check_cluster_identifiers
from penselect.dependence.repeats import describe_duplicate_rows, find_duplicate_rows
from penselect.graph.edges import find_declared_names
from penselect.graph.encoding import FieldLike, encode_dataset, is_raster
from penselect.graph.nodewise_selector import uses_measurement_levels
from penselect.graph.options import GraphOptions, check_options
from penselect.graph.rows.design import get_design_columns, split_design
from penselect.graph.rows.hints import check_numbered_clusters, count_remarks
from penselect.graph.rows.variation import aggregate_by_group, center_within_groups, mark_cluster_measurements
from penselect.graph.rows.weights import replicate_weighted_rows
from penselect.graph.sums import check_compositions
from penselect.io.tables.frames import as_frame


def prepare_dataset(X: FieldLike, options: GraphOptions) -> EncodedDataset:
    """A table's or a raster's field. A field has been prepared already."""
    if isinstance(X, EncodedDataset):
        return X
    if is_raster(X):
        reject_design_options(options)
        return encode_dataset(X, options.kinds)
    frame = as_frame(X)
    return prepare_table(frame, options, np.zeros(len(frame), dtype=np.int64))[0]


def reject_design_options(options: GraphOptions) -> None:
    reject_unused_options("a raster, whose rows are bins of time", **get_design_columns(options))


def prepare_table(
    frame: pd.DataFrame, options: GraphOptions, conditions: Int64Array
) -> tuple[EncodedDataset, Int64Array]:
    """The field of a table whose lines belong to some conditions, in increasing order, and each of its rows' condition."""
    check_options(options)
    design = split_design(frame, options)
    conditions = conditions[design.lines]
    field = _encode_table(design.frame, options)
    clusters = design.clusters
    weights = design.weights
    # Clusters of several rows say which are alike. Without those, the rows themselves must.
    units = None if clusters is None else conditions * (clusters.max() + 1) + clusters
    if (
        options.counts is None
        and not options.time_series
        and (units is None or len(np.unique(units)) == len(units))
    ):
        field, kept = _drop_duplicate_rows(field, conditions)
        conditions = conditions[kept]
        clusters, units = (None if own is None else own[kept] for own in (clusters, units))
        weights = None if weights is None else weights[kept]
    if clusters is None or units is None:
        return _apply_weights(field, weights, conditions)

    _, firsts, groups = np.unique(units, return_index=True, return_inverse=True)
    if options.variation == "within":
        field = center_within_groups(field, groups, weights)
    elif options.variation == "between":
        field = aggregate_by_group(field, groups, weights)
        conditions = conditions[firsts]
        clusters = clusters[firsts]
        weights = None if weights is None else np.bincount(groups, weights) / np.bincount(groups)
    elif uses_measurement_levels(options):
        field = mark_cluster_measurements(field, clusters, options.kinds or {})
    return _apply_weights(replace(field, clusters=clusters), weights, conditions)


def _encode_table(frame: pd.DataFrame, options: GraphOptions) -> EncodedDataset:
    """A column that an option names is what the user says it is."""
    spared = find_declared_names(list(frame.columns), options)
    remarks = check_cluster_identifiers(frame, spared, "--kinds") if options.cluster is None else []
    if uses_measurement_levels(options):
        field = encode_dataset(frame, options.kinds, merge_one_hot_except=spared)
        check_compositions(field, spared)
    else:
        field = encode_dataset(frame, options.kinds, keep_levels=True)
    if options.cluster is None and options.counts is None and not options.time_series:
        remarks += count_remarks(field, spared) + check_numbered_clusters(field, spared)
    return replace(field, remarks=(*field.remarks, *remarks)) if remarks else field


def _drop_duplicate_rows(
    field: EncodedDataset, conditions: Int64Array
) -> tuple[EncodedDataset, Int64Array | slice]:
    """The field of the other rows, and which those are. A row may well be in two conditions."""
    repeats = []
    for condition in np.unique(conditions):
        rows = np.flatnonzero(conditions == condition)
        repeats.append(
            rows[find_duplicate_rows(field if len(rows) == field.n_rows else field.take_rows(rows))]
        )
    if not (n_repeats := sum(map(len, repeats))):
        return field, slice(None)
    kept = np.delete(np.arange(field.n_rows), np.concatenate(repeats))
    return replace(
        field.take_rows(kept), remarks=(*field.remarks, describe_duplicate_rows(n_repeats, field.n_rows))
    ), kept


def _apply_weights(
    field: EncodedDataset, weights: Float64Array | None, conditions: Int64Array
) -> tuple[EncodedDataset, Int64Array]:
    if weights is None:
        return field, conditions
    rows = replicate_weighted_rows(field, weights, conditions)
    if len(rows) == field.n_rows == len(np.unique(rows)):
        return field, conditions
    remarks = field.remarks
    if n_passed := field.n_rows - len(np.unique(rows)):
        remarks += (
            f"{format_count(n_passed, 'row')} of very little weight passed over: others of like weight stand for them.",
        )
    return replace(field.take_rows(rows), copied_from=rows, remarks=remarks), conditions[rows]
