"""From a plan to a graph: fit each site, and join the sites' answers. Both kinds of graph go through here."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import compress

import pandas as pd

from penselect._utils.parallel import one_blas_thread
from penselect._utils.progress import track_job
from penselect._utils.types import BoolArray
from penselect._utils.validation import format_count, format_list
from penselect.data.dataset import EncodedDataset
from penselect.dependence.row_order import RowOrder
from penselect.graph.duplicate_columns import Families, copy_edges, expand_edges_to_duplicates
from penselect.graph.edge_summary import EdgeSummarizer
from penselect.graph.edges import Edge, build_covariate_mask, build_edge_table
from penselect.graph.method import Method
from penselect.graph.neighborhood import Neighborhood, fit_neighborhood
from penselect.graph.node_models.gaussian import GaussianModel
from penselect.graph.node_models.table import TableModel
from penselect.graph.node_subproblem import NodeSelection, NodeSubproblem
from penselect.graph.nodewise_selector import NodewiseSelector
from penselect.graph.options import GraphOptions, Rule, is_calibrated
from penselect.graph.result import Graph
from penselect.graph.stepwise import calibrated_outcome, strict_outcome
from penselect.graph.timing import add_timing
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.selection import NO_SELECTION


@dataclass(frozen=True, eq=False)
class GraphProblem:
    """What is to be fitted, and what it stands for in the graph.

    Attributes
    ----------
    field : Field
        The graph's own sites.
    row_order : RowOrder
        Of those sites.
    scope : Scope
        What is fitted: the originals among copies or, for a directed graph, each unit's present and past.
    stands_for : list of lists
        For each site of the scope's field, the graph's sites that it stands for.
    required : (scope's sites, scope's sites), optional
        The pairs among the scope's ``given`` that are edges, and not covariates.
    remarks : tuple of str
        Besides the field's.
    lags : int
        0 for an undirected graph.
    """

    field: EncodedDataset
    row_order: RowOrder
    scope: SearchConstraints
    stands_for: Families
    required: BoolArray | None = None
    remarks: tuple[str, ...] = ()
    lags: int = 0


@track_job()
def assemble_graph(plan: GraphProblem, options: GraphOptions, n_jobs: int | None) -> Graph:
    """Carry out a plan."""
    contest = NodewiseSelector(plan.scope, options, n_jobs, may_screen=not plan.lags)
    verdicts = contest.verdicts(options.alpha)
    with one_blas_thread:
        if options.alpha is not None and is_calibrated(options):
            outcome = calibrated_outcome(contest, verdicts, options.alpha, options.max_size)
        else:
            outcome = strict_outcome(contest, verdicts)
        findings = EdgeSummarizer(contest, outcome, plan.required)
        edges = _map_edges_to_graph(plan, findings.edges(), options.alpha)
        table = build_edge_table(plan.field, edges, options.rule)
        doubt = _order_doubt(plan, findings, edges, options)
        return Graph(
            sites=plan.field.names,
            edges=table if plan.lags else add_timing(table, plan.field),
            neighborhoods=_fit_neighborhoods(plan, contest, outcome.verdicts),
            n_rows=plan.scope.field.n_table_rows,
            row_order=plan.row_order.reading,
            remarks=plan.field.remarks + plan.remarks + _screen_remarks(contest) + (doubt,) * bool(doubt),
            lags=plan.lags,
            undecided=_list_inconclusive_pairs(plan, findings, options.rule),
            order_doubt=doubt,
            covariates=tuple(
                compress(plan.field.names, build_covariate_mask(plan.field, options.covariates))
            ),
            method=Method.from_options(options),
            clock=plan.field.clock,
        )


def _screen_remarks(contest: NodewiseSelector) -> tuple[str, ...]:
    reach = contest.reach
    if reach.is_whole:
        return ()
    return (
        "With so many columns, only single neighbors were tried exhaustively: every pair was screened by its "
        f"correlations, and each column was fitted on the {reach.n_slots / reach.n_sites - 1:.0f} or so that passed. A "
        "dependence that shows only in three columns at once can be missed.",
    )


def _map_edges_to_graph(plan: GraphProblem, edges: list[Edge], alpha: float | None) -> list[Edge]:
    """From edges among the scope's sites to edges among the graph's."""
    shared = expand_edges_to_duplicates(plan.field, plan.stands_for, edges)
    if plan.lags:
        # A past comes after every present in the scope, and it is the source.
        pairs = {(edge.source, edge.target) for edge in shared}
        return [
            replace(
                edge,
                source=edge.target,
                target=edge.source,
                mutual=(edge.target, edge.source) in pairs,
                alternatives=tuple(pair[::-1] for pair in edge.alternatives),
            )
            for edge in shared
        ]
    in_order = [
        replace(edge, source=min(edge.source, edge.target), target=max(edge.source, edge.target))
        for edge in shared
    ]
    return [*in_order, *copy_edges(plan.field, plan.stands_for, alpha, plan.row_order.inflation)]


def _order_doubt(
    plan: GraphProblem, findings: EdgeSummarizer, edges: list[Edge], options: GraphOptions
) -> str:
    """What would change if an order that was only judged from the data were of the other kind."""
    if options.time_series is not None or plan.field.in_time_order or options.alpha is None:
        return ""
    names = plan.field.names
    keys = plan.row_order.keys
    doubts = []
    if plan.row_order.is_timed and (hidden := findings.hidden_pairs(options.alpha)):
        pairs = format_list(
            (" - ".join(str(names[plan.stands_for[end][0]]) for end in pair) for pair in hidden), 3
        )
        doubts.append(
            f"The order of the rows matters: {format_count(len(hidden), 'more pair')} ({pairs}) would be linked "
            "if they were independent. If the table is only sorted, and nearby rows have nothing else in common, give "
            "--no-time-series (time_series=False). If it is a series with trends or seasons, take those out first."
        )
    if any(edge.source in keys and edge.target in keys for edge in edges):
        doubts.append(
            f"The rows stand sorted by {format_list((names[key] for key in keys), 5)}. If those belong to whole clusters or "
            "spells of time, an edge between them may be chance: give --cluster, or --time-series (time_series=True)."
        )
    return " ".join(doubts)


def _list_inconclusive_pairs(plan: GraphProblem, findings: EdgeSummarizer, rule: Rule) -> pd.DataFrame:
    """A family of copies is listed by its original."""
    ends, table = findings.undecided(only_mutual=rule == "and" and not plan.lags)
    names = [plan.field.names[family[0]] for family in plan.stands_for]
    for index, (column, sites) in enumerate(
        zip(("source", "target"), ends[::-1] if plan.lags else ends, strict=True)
    ):
        table.insert(index, column, pd.Series([names[site] for site in sites.tolist()], dtype=object))
    return table


def _fit_neighborhoods(
    plan: GraphProblem, contest: NodewiseSelector, verdicts: dict[int, NodeSelection]
) -> dict[Hashable, Neighborhood]:
    """An undirected graph scores and draws whole rows, so a site that was not fitted needs a law too."""
    laws = contest.each(NodeSubproblem.neighborhood, list(verdicts.items()), "Fitting each column's law")
    fitted = {plan.stands_for[site][0]: law for site, law in laws.items()}
    if plan.lags:
        return {neighborhood.site: neighborhood for neighborhood in fitted.values()}
    field = plan.field
    originals = {copy: [original] for original, *copies in plan.stands_for for copy in copies}

    def unfitted(site: int) -> Neighborhood:
        form = GaussianModel if field.is_continuous[site] and field.levels[site] > 1 else TableModel
        part = field.take([site, *originals.get(site, [])])
        return fit_neighborhood(part, 0, range(1, len(part)), form, NO_SELECTION)

    return {name: fitted.get(site) or unfitted(site) for site, name in enumerate(field.names)}
