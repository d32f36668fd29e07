"""A comparison of graphs as a document."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from penselect._utils.validation import format_count, format_list, format_name
from penselect.comparison.compare import CHANGE_LEVEL, Comparison
from penselect.graph.result import Graph
from penselect.report import graph_text
from penselect.report.document import Document
from penselect.report.graph import DELAY_HEADER, EDGE_FORMATS
from penselect.report.graph_figures import build_comparison_figures
from penselect.report.graph_methods import describe_comparison_methods
from penselect.report.graphml import render_graphml
from penselect.report.nodes import Nodes
from penselect.report.schema.graphs import ComparisonRecord
from penselect.report.table import Table, format_effect_size, format_pvalue

_NAMED_CHANGES = 3
_NOISY_CEILING = 0.5  # Two samples that agree less than this have more noise than signal in their effects.
_MEASURES = ("effect", "efficacy", "log_odds", "strength", "timing")
_CHANGED_SYNAPSES = (
    "Synapses of any condition, or of all together. Efficacy is the spikes that the target gains or loses for each of "
    "the source's, and is measured also where a condition has no edge. The p-values test for a change, and are adjusted "
    "for all edges."
)
_CHANGES = (
    "Pairs that are an edge in some condition, or changed. The p-values test for a change, and are adjusted for all pairs. "
    "An effect is a partial correlation, and is measured also where a condition has no edge; any strength is 0 there."
)


def build_comparison_document(
    comparison: Comparison, nodes: Nodes | None = None, *, site: str = "column", row: str = "row"
) -> Document:
    """Describe how the graphs of some conditions differ."""
    graphs = comparison.graphs
    remarks = _describe_by_condition(
        comparison,
        lambda graph: [
            own for own in graph.remarks if own != graph.order_doubt and own not in comparison.remarks
        ],
    )
    return Document(
        "comparison",
        _describe_findings(comparison, site, row),
        [_build_edge_table(comparison, site)],
        ComparisonRecord.from_comparison(comparison),
        list(dict.fromkeys([*comparison.remarks, *remarks])),
        build_comparison_figures(comparison, nodes or Nodes(), site),
        {
            f"graph_{index}.graphml": partial(render_graphml, graph)
            for index, graph in enumerate(graphs.values(), 1)
        },
        title=f"Does the graph differ between {_format_conditions(comparison)}?",
        doubts=_list_caveats(comparison, row),
        search=_describe_by_condition(comparison, lambda graph: graph_text.describe_search(graph, site)),
        methods=describe_comparison_methods(comparison, site, row),
        names=next(iter(graphs.values())).nodes,
    )


def _format_conditions(comparison: Comparison) -> str:
    *others, last = map(comparison.label, comparison.graphs)
    return f"{format_list(others)} and {last}"


def _describe_by_condition(comparison: Comparison, lines_of: Callable[[Graph], list[str]]) -> list[str]:
    """What holds in all conditions is said once."""
    lines = {comparison.label(name): lines_of(graph) for name, graph in comparison.graphs.items()}
    return list(
        dict.fromkeys(
            line if all(line in others for others in lines.values()) else f"In {name}: {line}"
            for name, own in lines.items()
            for line in own
        )
    )


def _describe_findings(comparison: Comparison, site: str, row: str) -> list[str]:
    verdict = (
        "The graph differs"
        if comparison.pvalue <= CHANGE_LEVEL
        else "There is no evidence that the graph differs"
    )
    pvalue = format_pvalue(comparison.pvalue)
    changed = comparison.edges[comparison.edges["changed"]]
    phrases = [
        _describe_change(comparison, edge, site) for edge in changed.head(_NAMED_CHANGES).to_dict("records")
    ]
    named = f"{', most clearly' * (len(changed) > len(phrases))}: {'; '.join(phrases)}" * bool(phrases)
    sizes = [
        f"{comparison.label(name)} has {format_count(len(graph.edges), 'edge')} from {format_count(graph.n_rows, row)}"
        for name, graph in comparison.graphs.items()
    ]
    lines = [
        f"{verdict} between {_format_conditions(comparison)}: p {pvalue if pvalue.startswith('<') else f'= {pvalue}'}.",
        f"{format_count(len(changed), 'pair') if phrases else 'No single pair'} changed at the adjusted 5% level{named}.",
        f"On their own, {'; '.join(sizes)}.",
    ]
    if not math.isnan(comparison.similarity):
        lines.append(
            f"Their partial correlations agree at {comparison.similarity:.2f} over all pairs. If nothing differed, "
            f"samples of these sizes would agree at about {comparison.ceiling:.2f}."
        )
    return lines + graph_text.describe_covariates(next(iter(comparison.graphs.values())))


def _describe_change(comparison: Comparison, edge: dict[Any, Any], site: str) -> str:
    names = list(comparison.graphs)
    link = " to " if comparison.graphs[names[0]].directed else " and "
    pair = link.join(format_name(edge[end], site) for end in ("source", "target"))
    for measure in ("efficacy", "effect", "log_odds"):
        values = [edge.get(f"{measure}_{name}", math.nan) for name in names]
        if all(map(math.isfinite, values)):
            by_name = zip(values, map(comparison.label, names), strict=True)
            listed = format_list(f"{format_effect_size(value)} in {name}" for value, name in by_name)
            return f"{pair} ({measure.replace('_', ' ')} {listed})"
    return pair


def _list_caveats(comparison: Comparison, row: str) -> list[str]:
    lines = _describe_by_condition(comparison, lambda graph: [graph.order_doubt] * bool(graph.order_doubt))
    if comparison.pvalue > CHANGE_LEVEL:
        lines.append(
            f"That does not show that the graphs are the same: a change may be too small for these {row}s to show."
        )
    if comparison.ceiling < _NOISY_CEILING:
        lines.append(f"With so few {row}s, the single effects in each condition are mostly noise.")
    lines.append(
        f"An edge that only one graph has need not have changed. A condition with more {row}s shows more edges."
    )
    return lines + _describe_by_condition(comparison, lambda graph: graph_text.describe_row_order(graph, row))


def _build_edge_table(comparison: Comparison, site: str) -> Table:
    is_directed = next(iter(comparison.graphs.values())).directed
    own: dict[str, tuple[str, Hashable]] = {
        f"{measure}_{name}": (measure, name) for measure in _MEASURES for name in comparison.graphs
    }
    headers = {
        column: f"{measure.replace('_', ' ')}, {comparison.label(name)}"
        for column, (measure, name) in own.items()
    }
    sizes = {column: format_effect_size for column, (measure, _) in own.items() if measure != "timing"}
    # A terminal has room for one measure: the first that every pair has, or else the strength.
    edges = comparison.edges
    columns = {
        measure: [column for column in edges if own.get(column, ("",))[0] == measure] for measure in _MEASURES
    }
    whole = [
        measure
        for measure in _MEASURES
        if columns[measure] and edges[columns[measure]].notna().all(axis=None)
    ]
    hidden = [
        column
        for measure in _MEASURES
        if measure not in (*whole[:1], "timing")
        for column in columns[measure]
    ]
    return Table(
        "edges",
        _CHANGED_SYNAPSES if is_directed else _CHANGES,
        edges,
        hidden=tuple(hidden),
        for_files=tuple(columns["strength"]) if is_directed else (),
        title="Pairs",
        headers=headers | (DELAY_HEADER if is_directed else {"source": site, "target": "with"}),
        formats=EDGE_FORMATS | sizes,
    )
