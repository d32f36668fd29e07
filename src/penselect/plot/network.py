"""Graphs as drawings of nodes and edges."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Annotation
from rich.cells import cell_len

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_list
from penselect.comparison.compare import Comparison
from penselect.errors import InputError
from penselect.graph.description import compute_edge_weights
from penselect.graph.result import Graph
from penselect.plot.arrangement import Arrangement, Groups, Order, Places
from penselect.plot.fonts import apply_fallback_fonts
from penselect.plot.names import format_label, format_labels, wrap_label
from penselect.plot.placement import Placer
from penselect.plot.style import GREEN, SIGN_COLORS, SIGN_WORDS, TINTS, prepare_axes

MAX_DRAWN = 1000
"""Of a graph with more nodes, only the ends of its strongest edges are drawn."""

FEW_NODES = 60
"""Up to here, every node is named, and is large enough for a short name to go inside."""

_MAX_NAMED = 300  # Among more nodes it is not clear whose a name is, so only a few hubs get one.
_SHORT_NAME = 4
_SLOW_STYLE = "--"
_THINNEST = 0.35
_THICKEST = 4.0
_FAINTEST = 0.35
_MARK_ALPHA = 0.35
_BEND = 0.3  # of an edge's length, where the nodes stand in a line and straight edges would hide each other
_LINE_FRACTION = 0.25  # Positions that are narrower than this share of their length are a line.
_KEY_CELLS_PER_INCH = 14


class FittedGraph(Protocol):
    """An ``InteractionGraph``, whose import takes seconds."""

    graph_: Graph


def get_graph(graph: Graph | FittedGraph) -> Graph:
    """The graph itself, or an estimator's."""
    return graph if isinstance(graph, Graph) else graph.graph_


def plot_graph(
    graph: Graph | FittedGraph,
    ax: Axes | None = None,
    *,
    groups: Groups | None = None,
    order: Order | None = None,
    positions: Places | None = None,
    marked: Collection[frozenset[Hashable]] = (),
) -> Axes:
    """Draw a graph. Width shows an edge's size; blue is positive, and red negative.

    By default springs place the nodes, so that those which depend on each other stand together.

    Parameters
    ----------
    graph : Graph or fitted InteractionGraph
    ax : Axes, optional
        By default those of a new figure.
    groups : mapping, optional
        From each node to its scale, shank or other group, which gives its color. By default its community.
    order : list of nodes, or a mapping from each to a number, optional
        Sets the nodes on a circle, clockwise from the top, as suits a preferred direction.
    positions : mapping, optional
        From each node to its x and y, such as its place on a probe.
    marked : collection of frozensets
        Pairs to highlight. They are dotted where this graph does not have them.

    Returns
    -------
    Axes
    """
    graph = get_graph(graph)
    arrangement = arrange_nodes(graph.nodes, graph.edges, groups, order, positions)
    return draw_graph(graph, prepare_axes(ax), arrangement, marked)


def plot_condition(
    comparison: Comparison,
    name: Hashable,
    ax: Axes | None = None,
    *,
    groups: Groups | None = None,
    order: Order | None = None,
    positions: Places | None = None,
) -> Axes:
    """Draw one condition of a ``Comparison``, on the layout and the scale that all share, with the changed pairs marked.

    Parameters
    ----------
    comparison : Comparison
    name
        The condition's.
    ax : Axes, optional
        By default those of a new figure.
    groups, order, positions
        As for ``plot_graph``.

    Returns
    -------
    Axes
    """
    if name not in comparison.graphs:
        raise InputError(f"There is no condition {name!r}, only {format_list(comparison.graphs)}.")
    arrangement = arrange_nodes(
        comparison.graphs[name].nodes, comparison.pooled_edges(), groups, order, positions
    )
    return draw_condition(comparison, name, prepare_axes(ax), arrangement)


def get_edge_magnitudes(edges: pd.DataFrame) -> Float64Array:
    """A synapse's efficacy, and any other edge's effect, without their signs."""
    return (
        np.abs(edges["efficacy"].to_numpy(dtype=float))
        if "efficacy" in edges
        else compute_edge_weights(edges)[0]
    )


def compute_max_magnitude(edges: pd.DataFrame) -> float:
    return float(get_edge_magnitudes(edges).max(initial=0)) or 1.0


def arrange_nodes(
    nodes: Sequence[Hashable],
    edges: pd.DataFrame,
    groups: Groups | None = None,
    order: Order | None = None,
    positions: Places | None = None,
) -> Arrangement:
    """The arrangement of the nodes that are drawn. The edges come strongest first."""
    if len(nodes) > MAX_DRAWN:
        kept = set(list(dict.fromkeys([*edges[["source", "target"]].to_numpy().ravel(), *nodes]))[:MAX_DRAWN])
        nodes = [node for node in nodes if node in kept]
    return Arrangement.from_edges(nodes, _filter_edges(edges, nodes), groups, order, positions)


def draw_condition(comparison: Comparison, name: Hashable, ax: Axes, arrangement: Arrangement) -> Axes:
    edges = comparison.edges
    changed = [frozenset(pair) for pair in edges.loc[edges["changed"], ["source", "target"]].to_numpy()]
    ax.set_title(wrap_label(format_label(comparison.label(name), 80), 40))
    return draw_graph(
        comparison.graphs[name], ax, arrangement, changed, compute_max_magnitude(comparison.pooled_edges())
    )


def draw_graph(
    graph: Graph,
    ax: Axes,
    arrangement: Arrangement,
    marked: Collection[frozenset[Hashable]] = (),
    largest: float | None = None,
) -> Axes:
    """``largest`` is the size that gets the thickest line."""
    n_drawn = len(arrangement.positions)
    note = f"The {n_drawn:,} of {len(graph.nodes):,} with the strongest edges" * (n_drawn < len(graph.nodes))
    return draw_network(graph.edges, ax, arrangement, marked, largest, directed=graph.directed, note=note)


def draw_network(
    edges: pd.DataFrame,
    ax: Axes,
    arrangement: Arrangement,
    marked: Collection[frozenset[Hashable]] = (),
    largest: float | None = None,
    *,
    directed: bool = False,
    note: str = "",
) -> Axes:
    """Draw edges with a ``source``, a ``target``, a ``strength`` and a ``sign``. The note heads the key."""
    where = arrangement.positions
    edges = _filter_edges(edges, list(where))
    marked = [pair for pair in marked if pair <= where.keys()]
    points = np.array(list(where.values()))
    spans = np.ptp(points, axis=0)
    is_line = arrangement.is_given and spans.min() < _LINE_FRACTION * spans.max()
    names = format_labels(where)
    fits = [len(points) <= FEW_NODES and cell_len(name) <= _SHORT_NAME for name in names]
    is_inside = fits if 2 * sum(fits) > len(fits) else [False] * len(fits)
    radius = _compute_node_radius(
        len(points), [name for name, inside in zip(names, is_inside, strict=True) if inside]
    )

    bend = _BEND if is_line else 0.0
    present = set(map(frozenset, zip(edges["source"], edges["target"], strict=True)))
    for pair in marked:
        style: dict[str, Any] = {"lw": 8, "alpha": _MARK_ALPHA} if pair in present else {"lw": 2, "ls": ":"}
        start, end = (where[node] for node in where if node in pair)
        ax.plot(*_build_edge_path(start, end, bend).T, color=GREEN, zorder=0.5, **style)
    shares = get_edge_magnitudes(edges) / (largest or compute_max_magnitude(edges))
    widths = (_THINNEST + (_THICKEST - _THINNEST) * shares) * (1.0 if len(points) <= FEW_NODES else 0.5)
    if directed:
        _draw_arrows(ax, edges, where, widths, radius, bend)
    else:
        _draw_lines(ax, edges, where, widths, _FAINTEST + (1 - _FAINTEST) * np.sqrt(shares.clip(max=1)), bend)

    tints = _assign_group_colors(arrangement)
    colors = [tints.get(arrangement.groups.get(node), "white") for node in where]
    ax.scatter(
        points[:, 0],
        points[:, 1],
        s=(2 * radius) ** 2,
        c=colors,
        edgecolors="black",
        linewidths=0.6,
        zorder=2,
    )
    _label_nodes(ax, edges, where, names, is_inside, radius)
    _add_key(
        ax, edges, tints if arrangement.is_named else {}, directed=directed, has_marks=bool(marked), note=note
    )

    longest = max(
        (cell_len(name) for name, inside in zip(names, is_inside, strict=True) if not inside), default=0
    )
    is_crowded = len(points) > FEW_NODES
    ax.margins(0.04 if is_crowded else 0.07 + 0.008 * min(longest, 20), 0.03 if is_crowded else 0.08)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return apply_fallback_fonts(ax)


def _filter_edges(edges: pd.DataFrame, nodes: Sequence[Hashable]) -> pd.DataFrame:
    known = set(nodes)
    pairs = zip(edges["source"], edges["target"], strict=True)
    return edges[np.array([known.issuperset(pair) for pair in pairs], dtype=bool)]


def _compute_node_radius(n_nodes: int, inner_names: list[str]) -> float:
    """In points."""
    if inner_names:
        return 5.0 + 1.6 * max(2, *map(cell_len, inner_names))
    return 5.0 if n_nodes <= FEW_NODES else 2.5


def _build_edge_path(start: Float64Array, end: Float64Array, bend: float) -> Float64Array:
    """A straight line, or a parabola that bulges to one side."""
    if not bend:
        return np.array([start, end])
    shares = np.linspace(0, 1, 21)[:, None]
    across = np.array([end[1] - start[1], start[0] - end[0]])
    return start + shares * (end - start) + 2 * bend * shares * (1 - shares) * across


def _is_slow(edges: pd.DataFrame) -> list[bool]:
    return [own == "slow" for own in edges.get("timing", [""] * len(edges))]


def _draw_lines(
    ax: Axes,
    edges: pd.DataFrame,
    where: dict[Hashable, Float64Array],
    widths: Float64Array,
    alphas: Float64Array,
    bend: float,
) -> None:
    """The strongest last, so that they lie on top."""
    pairs = zip(edges["source"], edges["target"], strict=True)
    lines = LineCollection(
        [_build_edge_path(where[source], where[target], bend) for source, target in pairs][::-1],
        colors=[(SIGN_COLORS[sign], alpha) for sign, alpha in zip(edges["sign"], alphas, strict=True)][::-1],
        linewidths=widths[::-1].tolist(),
        linestyles=[_SLOW_STYLE if own else "-" for own in _is_slow(edges)][::-1] or "-",
        zorder=1,
    )
    ax.add_collection(lines)


def _draw_arrows(
    ax: Axes,
    edges: pd.DataFrame,
    where: dict[Hashable, Float64Array],
    widths: Float64Array,
    radius: float,
    bend: float,
) -> None:
    for source, target, sign, width in zip(
        edges["source"], edges["target"], edges["sign"], widths, strict=True
    ):
        arrow = FancyArrowPatch(
            tuple(where[source]),
            tuple(where[target]),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={bend or 0.1}",
            shrinkA=radius,
            shrinkB=radius + 1,
            color=SIGN_COLORS[sign],
            lw=0.6 * width + 0.3,
            mutation_scale=12 if len(where) <= FEW_NODES else 6,
        )
        ax.add_patch(arrow)


def _assign_group_colors(arrangement: Arrangement) -> dict[Hashable, str]:
    """Past the palette's length, colors come again."""
    groups = dict.fromkeys(arrangement.groups.values())
    return {group: TINTS[index % len(TINTS)] for index, group in enumerate(groups)}


def _label_nodes(
    ax: Axes,
    edges: pd.DataFrame,
    where: dict[Hashable, Float64Array],
    names: list[str],
    is_inside: list[bool],
    radius: float,
) -> None:
    """Where there is no room for all, the nodes with the most edges keep their names."""
    is_crowded = len(where) > FEW_NODES
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 6 if is_crowded else 8, "zorder": 3}
    degrees = pd.concat([edges["source"], edges["target"]]).value_counts().to_dict()
    hubs = set(sorted(where, key=lambda node: -degrees.get(node, 0))[:FEW_NODES])
    beside: list[tuple[int, int, Annotation]] = []
    for (node, point), name, inside in zip(where.items(), names, is_inside, strict=True):
        if len(where) > _MAX_NAMED and node not in hubs:
            continue
        if inside:
            ax.text(point[0], point[1], name, ha="center", va="center_baseline", fontsize=7.5, zorder=3)
            continue
        text = ax.annotate(
            wrap_label(name), tuple(point), (0, 0), textcoords="offset points", linespacing=1, **style
        )
        text.set_in_layout(False)
        if not is_crowded:
            text.set_bbox(
                {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none", "alpha": 0.75}
            )
        beside.append((-degrees.get(node, 0), len(beside), text))
    points = np.array(list(where.values()))
    ax.add_artist(Placer([text for *_, text in sorted(beside)], points, radius, may_hide=is_crowded))


def _add_key(
    ax: Axes, edges: pd.DataFrame, tints: dict[Hashable, str], *, directed: bool, has_marks: bool, note: str
) -> None:
    """Below the axes, where it covers nothing."""
    is_synaptic = "efficacy" in edges
    words = {1: "excites", -1: "inhibits", 0: SIGN_WORDS[0]} if is_synaptic else SIGN_WORDS
    keys = {
        words[sign]: Line2D([], [], color=SIGN_COLORS[sign])
        for sign in (1, -1, 0)
        if sign in set(edges["sign"])
    }
    if not directed and any(_is_slow(edges)):
        keys["slow"] = Line2D([], [], color="gray", ls=_SLOW_STYLE)
    if has_marks:
        keys["changed"] = Line2D([], [], color=GREEN, lw=5, alpha=_MARK_ALPHA)
    entries = list(keys.items())
    if len(tints) <= len(TINTS):
        dot: dict[str, Any] = {"ls": "", "marker": "o", "mec": "black", "mew": 0.6, "ms": 8}
        entries += zip(
            format_labels(tints), (Line2D([], [], color=own, **dot) for own in tints.values()), strict=True
        )
    if not entries and not note:
        return
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    widest = max((cell_len(name) for name, _ in entries), default=0) + 6
    ax.legend(
        [handle for _, handle in entries],
        [name for name, _ in entries],
        title=note or None,
        title_fontsize=8,
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=max(int(inches * _KEY_CELLS_PER_INCH * 1.3 // widest), 1),
        fontsize=8,
        columnspacing=1,
        handletextpad=0.4,
    )
