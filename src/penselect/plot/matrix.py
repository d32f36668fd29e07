"""Graphs as colored grids."""

from collections.abc import Hashable, Mapping
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm

from penselect.graph.result import Graph
from penselect.plot.arrangement import Order, sort_by_group, validate_order
from penselect.plot.fonts import apply_fallback_fonts
from penselect.plot.names import format_label, format_labels, wrap_label
from penselect.plot.network import FittedGraph, compute_max_magnitude, get_edge_magnitudes, get_graph
from penselect.plot.style import SIGNED, UNSIGNED, prepare_axes
from penselect.spikes.quality import group_by_shank

_MAX_TICKS = 60
# Past this share of its range the color scale is about logarithmic, so that weak edges still show.
_LINEAR_FRACTION = 0.2
_GROUP_CELLS = 70  # for all the groups' names, side by side


def plot_matrix(
    graph: Graph | FittedGraph,
    ax: Axes | None = None,
    *,
    shanks: Mapping[Hashable, Hashable] | None = None,
    order: Order | None = None,
    title: Hashable = "",
    largest: float | None = None,
) -> Axes:
    """Each edge's effect, with sources in rows. Blue is positive, red negative, and gray an edge with no one sign.

    Parameters
    ----------
    graph : Graph or fitted InteractionGraph
    ax : Axes, optional
        By default those of a new figure.
    shanks : mapping, optional
        From each node to its shank, by which the nodes are sorted.
    order : list of nodes, or a mapping from each to a number, optional
    title : str
    largest : float, optional
        The end of the color scale, so that several matrices can share one.

    Returns
    -------
    Axes
    """
    graph = get_graph(graph)
    groups = group_by_shank(shanks)
    nodes = sort_by_group(graph.nodes, groups) if order is None else validate_order(graph.nodes, order)
    return draw_matrix(graph, prepare_axes(ax), nodes, groups, title=title, largest=largest)


def draw_matrix(
    graph: Graph,
    ax: Axes,
    nodes: list[Hashable],
    groups: Mapping[Hashable, Hashable],
    *,
    names_groups: bool = True,
    title: Hashable = "",
    largest: float | None = None,
) -> Axes:
    """Lines part the groups, if each one's nodes stand together."""
    index_by_name = {node: index for index, node in enumerate(nodes)}
    edges = graph.edges
    sizes, signs = np.zeros((2, len(nodes), len(nodes)))
    for source, target, size, sign in zip(
        edges["source"], edges["target"], get_edge_magnitudes(edges), edges["sign"], strict=True
    ):
        for cell in [(index_by_name[source], index_by_name[target])] + [
            (index_by_name[target], index_by_name[source])
        ] * (not graph.directed):
            sizes[cell], signs[cell] = size, sign
    top = largest or compute_max_magnitude(edges)
    norm = AsinhNorm(top * _LINEAR_FRACTION, vmin=-top, vmax=top)
    # With square cells, the layout would push long names off the figure.
    style: dict[str, Any] = {"norm": norm, "interpolation": "none", "aspect": "auto"}
    image = ax.imshow(sizes * signs, cmap=SIGNED, **style)
    ax.imshow(np.ma.masked_where((signs != 0) | (sizes == 0), sizes), cmap=UNSIGNED, **style)
    ticks = [top * share for share in (-1, -0.3, 0, 0.3, 1)]
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.6, aspect=25, pad=0.03, ticks=ticks, format="%.2g")
    bar.set_label("Spikes gained per spike" if "efficacy" in edges else "Partial correlation", fontsize=8)
    bar.ax.tick_params(labelsize=7)
    bar.minorticks_off()

    shown = range(0, len(nodes), -(-len(nodes) // _MAX_TICKS))
    size = 8 if len(shown) <= _MAX_TICKS // 2 else 6
    names = format_labels(nodes)
    ax.set_xticks(shown, [names[index] for index in shown], rotation=90, fontsize=size)
    ax.set_yticks(shown, [names[index] for index in shown], fontsize=size)
    runs = [(group, len(list(own))) for group, own in groupby(map(groups.get, nodes))]
    is_parted = 1 < len(runs) == len({group for group, _ in runs})
    if is_parted:
        _draw_group_boundaries(ax, runs, names_groups)
    ax.set_title(wrap_label(format_label(title, 80), 40), pad=18 if is_parted and names_groups else None)
    ax.spines[:].set_visible(True)
    if graph.directed:
        ax.set(xlabel="Target", ylabel="Source")
    return apply_fallback_fonts(ax)


def _draw_group_boundaries(ax: Axes, runs: list[tuple[Hashable, int]], are_named: bool) -> None:
    """A group is named above its columns, if there is room."""
    n_nodes = sum(count for _, count in runs)
    end = 0
    for group, count in runs:
        end += count
        ax.axhline(end - 0.5, color="black", lw=0.5)
        ax.axvline(end - 0.5, color="black", lw=0.5)
        room = _GROUP_CELLS * count // n_nodes
        name = str(group) if len(str(group)) <= room else str(group).removeprefix("shank ")
        if are_named and group is not None and room >= min(len(name), 4):
            middle = end - (count + 1) / 2
            ax.text(
                middle,
                1.01,
                format_label(name, room),
                ha="center",
                va="bottom",
                fontsize=7,
                transform=ax.get_xaxis_transform(),
            )
