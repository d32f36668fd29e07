"""The undirected graph."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from penselect._utils.names import Kinds, Names, Pairs
from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.types import BoolArray
from penselect._utils.validation import format_list
from penselect.data.dataset import EncodedDataset
from penselect.data.totals import Total
from penselect.dependence.row_order import read_row_order
from penselect.errors import InputError
from penselect.graph.assembly import GraphProblem, assemble_graph
from penselect.graph.duplicate_columns import Families, collapse_pair_mask, find_families, split_families
from penselect.graph.edges import build_covariate_mask, build_pair_mask
from penselect.graph.encoding import FieldLike
from penselect.graph.options import Control, FormName, GraphOptions, Rule, Variation, check_options
from penselect.graph.result import Graph
from penselect.graph.rows.prepare import prepare_dataset
from penselect.graph.sums import describe_score_cutoff, find_total_columns
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.criterion import LossName, TablePenalty


@inject_option_docs(GraphOptions)
def interaction_graph(
    X: FieldLike,
    *,
    penalty: TablePenalty | float = GraphOptions.penalty,
    loss: LossName | None = GraphOptions.loss,
    max_size: int | None = GraphOptions.max_size,
    exhaustive: bool = GraphOptions.exhaustive,
    form: FormName = GraphOptions.form,
    kinds: Kinds | None = GraphOptions.kinds,
    alpha: float | None = GraphOptions.alpha,
    control: Control | None = GraphOptions.control,
    rule: Rule = GraphOptions.rule,
    time_series: bool | None = GraphOptions.time_series,
    cluster: Hashable | None = GraphOptions.cluster,
    counts: Hashable | None = GraphOptions.counts,
    weights: Hashable | None = GraphOptions.weights,
    variation: Variation = GraphOptions.variation,
    required: Pairs | None = GraphOptions.required,
    forbidden: Pairs | None = GraphOptions.forbidden,
    covariates: Names | None = GraphOptions.covariates,
    n_jobs: int | None = -1,
) -> Graph:
    """Estimate which columns of a table, or units of a raster, depend on which.

    This is ``InteractionGraph`` as a function, with no import of scikit-learn.

    Parameters
    ----------
    X : table or Raster
        Rows of observations, with one column for each site.
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    Graph

    References
    ----------
    Lerasle and Takahashi (2016). Sharp oracle inequalities and slope heuristic for specification probabilities
    estimation in discrete random fields. Bernoulli 22(1).

    Examples
    --------
    >>> a, b, c = np.random.default_rng(0).integers(0, 2, (3, 500))
    >>> graph = interaction_graph({"a": a, "b": b, "c": c, "a and b": a & b})
    >>> graph.neighborhoods["a and b"].neighbors
    ('a', 'b')
    """
    return fit_graph(X, collect_options(GraphOptions, locals()), n_jobs)


def fit_graph(X: FieldLike, options: GraphOptions, n_jobs: int | None) -> Graph:
    """``interaction_graph``, for callers that hold the options as one object."""
    check_options(options)
    field = prepare_dataset(X, options)
    if field.n_rows < 2:
        raise InputError("A graph needs several rows, and the table has 1 sample.")
    plan = _build_problem(field, options)
    graph = assemble_graph(plan, options, n_jobs)
    node_indices = np.array([plan.stands_for[index][0] for index in plan.scope.sites], dtype=np.int64)
    cutoff = describe_score_cutoff(field, node_indices, graph.edges)
    return replace(graph, score_cutoff=cutoff, remarks=(cutoff, *graph.remarks)) if cutoff else graph


def _build_problem(field: EncodedDataset, options: GraphOptions) -> GraphProblem:
    required = build_pair_mask(field.names, options.required, "required")
    forbidden = build_pair_mask(field.names, options.forbidden, "forbidden")
    covariates = build_covariate_mask(field, options.covariates)
    _check_required(field, required, forbidden | covariates)
    totals = find_total_columns(field, options)
    families = find_families(field, left_out={total.column for total in totals})
    families = split_families(families, required | forbidden, covariates)
    row_order = read_row_order(field, options.declared_order)

    # From here on, a site is a family of copies.
    originals = np.array([family[0] for family in families], dtype=np.int64)
    required = collapse_pair_mask(required, families)
    always = required | covariates[originals]
    closed = always | collapse_pair_mask(forbidden, families)
    sites = np.flatnonzero(~covariates[originals])
    scope = SearchConstraints(
        field=field.take(originals),
        sites=sites,
        inflation=row_order.inflation.among(originals),
        allowed=~closed if closed.any() else None,
        given={site: np.flatnonzero(always[site]).tolist() for site in sites.tolist() if always[site].any()},
    )
    return GraphProblem(
        field, row_order, scope, families, required, _describe_excluded_columns(field, families, totals)
    )


def _check_required(field: EncodedDataset, required: BoolArray, impossible: BoolArray) -> None:
    if (clashes := np.argwhere(required & impossible)).size:
        pair = tuple(field.names[end] for end in clashes[0])
        raise InputError(f"The required edge {pair} is forbidden, or ends at a covariate.")
    if (constant := np.flatnonzero(required.any(axis=0) & (field.levels < 2))).size:
        raise InputError(
            f"A required edge ends at {field.names[constant[0]]!r}, which is constant. Leave it out."
        )


def _describe_excluded_columns(
    field: EncodedDataset, families: Families, totals: list[Total]
) -> tuple[str, ...]:
    constant = [site.name for site in field.sites if len(site.labels) < 2]
    remarks = [f"Constant, so isolated: {format_list(constant, 30)}."] if constant else []
    for family in (family for family in families if len(family) > 1):
        remarks.append(
            f"Copies of one column, which share its edges: {format_list(field.names[site] for site in family)}."
        )
    for total in totals:
        parts = format_list((field.names[part] for part in total.parts), 30)
        remarks.append(
            f"{field.names[total.column]} is the {total.word} of {parts}, so it is left out. To keep it, drop those "
            "or give it a kind (--kinds)."
        )
    return tuple(remarks)
