"""Which figures a graph, a comparison or a neighborhood gets."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import pandas as pd

from penselect.comparison.compare import Comparison
from penselect.graph.neighborhood import Neighborhood
from penselect.graph.result import Graph
from penselect.report.figures import Figure, Panel
from penselect.report.nodes import Nodes

if TYPE_CHECKING:
    from penselect.plot.arrangement import Arrangement

Arranged = Callable[[], "Arrangement"]

MAX_EFFECTS = 6
_MAX_IN_A_MATRIX = 300  # nodes. Past that, a cell is too small to see.
_SIDES = (
    (12, 4.4),
    (60, 6.5),
    (float("inf"), 9.0),
)  # A drawing of up to so many nodes is so many inches wide.
_BESIDE = 0.8  # of that, where conditions stand side by side


def build_graph_figures(graph: Graph, nodes: Nodes, site: str) -> list[Figure]:
    """The drawing and the matrix, on one arrangement."""
    arranged = _make_lazy_arrangement(graph.nodes, lambda: graph.edges, nodes.add_merged_nodes(graph))
    side = _choose_figure_size(graph)
    size = "the spikes gained or lost" if "efficacy" in graph.edges else "the size of the effect"
    drawing = Figure(
        "graph",
        f"The graph. A line's width shows {size}. {_describe_legend(nodes, site)}",
        [lambda plot, ax: plot.network.draw_graph(graph, ax, arranged())],
        (side, 0.92 * side),
    )
    if not len(graph.edges) or len(graph.nodes) > _MAX_IN_A_MATRIX:
        return [drawing]
    caption = "Each edge's effect. White is no edge, and gray an edge with no one sign."
    return [drawing, Figure("matrix", caption, [_make_matrix_panel(graph, arranged)], (side + 0.6, side))]


def build_comparison_figures(comparison: Comparison, nodes: Nodes, site: str) -> list[Figure]:
    """Every condition has the same arrangement and the same scale."""
    first = next(iter(comparison.graphs.values()))
    arranged = _make_lazy_arrangement(first.nodes, comparison.pooled_edges, nodes.add_merged_nodes(first))
    side = max(_BESIDE * _choose_figure_size(first), _SIDES[0][1])

    def drawing(name: Hashable) -> Panel:
        return lambda plot, ax: plot.network.draw_condition(comparison, name, ax, arranged())

    changes = (
        "Only the pairs that are marked in green have clearly changed; they are dotted where there is no edge."
        if comparison.edges["changed"].any()
        else "No pair has clearly changed, though the lines differ."
    )
    caption = f"Each condition, on one layout. {changes} {_describe_legend(nodes, site)}"
    drawings = Figure("graphs", caption, [drawing(name) for name in comparison.graphs], (side, side), 2)
    if not len(pooled := comparison.pooled_edges()) or len(first.nodes) > _MAX_IN_A_MATRIX:
        return [drawings]
    matrices = [
        _make_matrix_panel(graph, arranged, comparison.label(name), pooled)
        for name, graph in comparison.graphs.items()
    ]
    caption = "Each edge's effect in each condition, on one scale. White is no edge."
    return [drawings, Figure("matrices", caption, matrices, (side + 0.4, side), 2)]


def build_effects_figure(
    pairs: Sequence[tuple[Neighborhood, Hashable]], subject: str, names: Sequence[Hashable], remark: str = ""
) -> list[Figure]:
    """A panel for each of the first few neighborhoods, against one neighbor. Labels are distinct among the ``names``."""

    def panel(neighborhood: Neighborhood, neighbor: Hashable) -> Panel:
        return lambda plot, ax: plot.distributions.draw_effect(neighborhood, neighbor, ax, names)

    pairs = pairs[:MAX_EFFECTS]
    has_words = any(own.levels.dtype.kind not in "iufb" and len(own.levels) > 2 for own, _ in pairs)
    caption = f"The fitted effect of {subject}, with the other neighbors at their averages.{remark}"
    size, columns = ((4.2, 3.1), 2) if has_words else ((2.9, 2.6), 2 if len(pairs) == 4 else 3)
    return [Figure("effects", caption, [panel(*pair) for pair in pairs], size, columns)] * bool(pairs)


def select_strongest_effects(graph: Graph) -> list[tuple[Neighborhood, Hashable]]:
    """For each of the first edges, an end whose law has the other. One with an order makes the simpler picture."""
    pairs = []
    for source, target in graph.edges[["source", "target"]].head(MAX_EFFECTS).to_numpy():
        ends = [(graph.neighborhoods[own], other) for own, other in ((source, target), (target, source))]
        if ends := [(own, other) for own, other in ends if other in own.neighbors]:
            pairs.append(min(ends, key=lambda end: end[0].kind == "nominal" and len(end[0].levels) > 2))
    return pairs


def _make_lazy_arrangement(
    names: list[Hashable], edges: Callable[[], pd.DataFrame], nodes: Nodes
) -> Arranged:
    @cache
    def arranged() -> "Arrangement":
        from penselect.plot.network import arrange_nodes

        return arrange_nodes(names, edges(), nodes.groups, nodes.order, nodes.positions)

    return arranged


def _make_matrix_panel(
    graph: Graph, arranged: Arranged, title: str = "", pooled: pd.DataFrame | None = None
) -> Panel:
    return lambda plot, ax: plot.matrix.draw_matrix(
        graph,
        ax,
        arranged().order,
        arranged().groups,
        names_groups=arranged().is_named,
        title=title,
        largest=None if pooled is None else plot.network.compute_max_magnitude(pooled),
    )


def _choose_figure_size(graph: Graph) -> float:
    return next(side for most, side in _SIDES if len(graph.nodes) <= most)


def _describe_legend(nodes: Nodes, site: str) -> str:
    colors = f"Any colors mark {site}s that are closely linked. " * (nodes.groups is None)
    return (
        colors + "Distances are only a guide." * (nodes.order is None and nodes.positions is None)
    ).strip()
