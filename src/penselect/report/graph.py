"""A graph as a document."""

import pandas as pd

from penselect.comparison.resampling import Bootstrap
from penselect.graph.result import Graph
from penselect.report import graph_text
from penselect.report.document import Document
from penselect.report.graph_figures import build_effects_figure, build_graph_figures, select_strongest_effects
from penselect.report.graph_methods import describe_graph_methods
from penselect.report.graphml import render_graphml
from penselect.report.nodes import Nodes
from penselect.report.schema.graphs import GraphRecord
from penselect.report.table import EVIDENCE, Table

DELAY_HEADER = {"delay": "delay (ms)"}
EDGE_FORMATS = {**EVIDENCE, "delay": lambda seconds: f"{1000 * seconds:.2g}"}

_EDGES = (
    "Edges, strongest first. Strength is the information that the two share beyond the others. Effect is their partial "
    "correlation, from -1 to 1, and blank where there is no one direction. Probability is that the edge is real."
)
_SYNAPSES = (
    "Edges, clearest first. Delay is the time until the effect begins, efficacy the spikes that the target gains or "
    "loses for each of the source's, and probability is that the edge is real."
)
_UNDECIDED = "Undecided pairs: no edge, but too little data to rule one out."
_BOUND = " The largest effect is a 95% bound on their partial correlation."
_UNITS = {
    "within": " The axes are deviations from each cluster's mean, in normal scores.",
    "between": " What varies within clusters is shown as each cluster's mean normal score.",
}
_OTHER_PAIRS = "Other pairs that random halves of the data selected, with the share that did. Edges have that frequency too."
_FOR_FILES = ("sign", "pvalue", "mutual", "low", "high")


def build_graph_document(
    graph: Graph, nodes: Nodes | None = None, *, site: str = "column", row: str = "row"
) -> Document:
    """Describe a graph, with the words that suit its sites and rows."""
    ends = {} if graph.directed else {"source": site, "target": "with"}
    tables = [_build_edge_table(graph, ends)]
    is_synaptic = graph_text.has_synapses(graph)
    if graph.undecided is not None:
        tables.append(
            Table(
                "undecided",
                _UNDECIDED + _BOUND * (not is_synaptic),
                graph.undecided,
                5,
                # The bound is on a correlation, which would be misread as an efficacy.
                for_files=("largest_effect",) * is_synaptic,
                title="Undecided pairs",
                headers=ends,
                formats=EVIDENCE,
            )
        )
    if graph.neighborhoods:
        tables.append(_build_neighborhood_table(graph, site))
    if isinstance(graph, Bootstrap):
        tables.append(Table("other_pairs", _OTHER_PAIRS, graph.others, 5, headers=ends, formats=EVIDENCE))
    figures = build_graph_figures(graph, nodes or Nodes(), site)
    if site == "column" and not graph.directed:
        figures += build_effects_figure(
            select_strongest_effects(graph), "the strongest edges", graph.nodes, _describe_variation(graph)
        )
    return Document(
        "graph",
        graph_text.describe_findings(graph, site, row),
        tables,
        GraphRecord.from_graph(graph),
        [remark for remark in graph.remarks if remark not in (graph.order_doubt, graph.score_cutoff)],
        figures,
        {"graph.graphml": lambda: render_graphml(graph)},
        title="Which units drive which" if graph.directed else f"Which {site}s depend on which",
        doubts=graph_text.list_caveats(graph, site, row),
        search=graph_text.describe_search(graph, site),
        methods=describe_graph_methods(graph, site, row),
        names=graph.nodes,
    )


def _describe_variation(graph: Graph) -> str:
    return "" if graph.method is None else _UNITS.get(graph.method.variation, "")


def _build_edge_table(graph: Graph, ends: dict[str, str]) -> Table:
    if graph_text.has_synapses(graph):
        unshown = (*_FOR_FILES, "strength", "effect")
        return Table(
            "edges", _SYNAPSES, graph.edges, for_files=unshown, headers=DELAY_HEADER, formats=EDGE_FORMATS
        )
    for_files = _FOR_FILES if "effect" in graph.edges else ()
    return Table("edges", _EDGES, graph.edges, for_files=for_files, headers=ends, formats=EVIDENCE)


def _build_neighborhood_table(graph: Graph, site: str) -> Table:
    of_search = ("constant", "exhaustive_size", "searched_size")
    columns = ["site", "kind", "neighbors", "form", *of_search]
    neighborhoods = graph.neighborhoods.values()
    frame = pd.DataFrame([[getattr(own, name) for name in columns] for own in neighborhoods], columns=columns)
    frame["levels"] = [
        () if own.kind == "continuous" else tuple(map(_restore_integers, own.levels.tolist()))
        for own in neighborhoods
    ]
    return Table(
        "neighborhoods",
        f"How each {site} was read, what it depends on, and the model that describes that.",
        frame,
        shown=0,
        for_files=of_search,
        headers={"site": site, "neighbors": "depends on", "form": "model"},
    )


def _restore_integers(level: object) -> object:
    """Gaps make floats of a column's whole numbers."""
    return int(level) if isinstance(level, float) and level.is_integer() else level
