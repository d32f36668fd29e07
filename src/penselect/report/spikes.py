"""What a document about spikes adds to one about a graph."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cache

import pandas as pd

from penselect._utils.validation import format_count, format_list
from penselect.comparison.compare import Comparison
from penselect.graph.result import Graph
from penselect.io.tables.frames import find_indices_by_name
from penselect.report.comparison import build_comparison_document
from penselect.report.document import Document
from penselect.report.figures import Figure, Panel
from penselect.report.graph import build_graph_document
from penselect.report.nodes import Nodes
from penselect.report.table import Table
from penselect.spikes.curves import Curve, compute_tested_curves, describe_pair
from penselect.spikes.quality import ARTIFACT, SAME_SHANK, group_by_shank
from penselect.spikes.trains import SpikeTrains

_CORRELOGRAMS_PER_FIGURE = 12
_MAX_CORRELOGRAMS = 36
_UNITS = (
    "The units that were analyzed. Rate is in Hz, presence is the share of 20 equal parts of the time in which the unit "
    "fires, and violations the share of its intervals under 1.5 ms."
)


def build_recording_document(
    result: Graph | Comparison, spikes: SpikeTrains, nodes: Nodes | None = None
) -> Document:
    """Describe a result with its units, what was dropped or flagged, the controls' verdicts and the correlograms."""
    edges = result.edges
    find_indices_by_name(spikes.ids, [*edges["source"], *edges["target"]], "spikes")
    nodes = nodes or Nodes()
    nodes = replace(nodes, groups=nodes.groups or group_by_shank(spikes.shanks) or None)
    if isinstance(result, Graph):
        document = build_graph_document(result, nodes, site="unit", row="bin")
        clock = result.clock
    else:
        document = build_comparison_document(result, nodes, site="unit", row="bin")
        clock = next(iter(result.graphs.values())).clock
    bins = "" if clock is None else f", in bins of {clock.width * 1000:g} ms"
    document.finding += _describe_controls(result)
    document.doubts[:0] = _describe_same_shank_pairs(result)
    document.search.insert(
        0, f"Read {format_count(spikes.n_units, 'unit')} and {format_count(spikes.n_spikes, 'spike')}{bins}."
    )
    document.extras |= {"n_units": spikes.n_units, "n_spikes": spikes.n_spikes, "dropped": spikes.dropped}
    document.tables.append(Table("units", _UNITS, spikes.unit_table(), shown=0))
    if spikes.dropped:
        document.remarks.append(
            f"Dropped: {format_list((f'{unit} ({reason})' for unit, reason in spikes.dropped.items()), 20)}."
        )
        dropped = pd.DataFrame(spikes.dropped.items(), columns=["unit", "reason"])
        document.tables.append(Table("dropped", "The units that were left out.", dropped, shown=0))
    if suspect := [
        f"{line.source} and {line.target}" for line in edges.itertuples() if ARTIFACT in line.flags
    ]:
        document.remarks.append(
            f"These share spikes, a likely sorting artifact that --forbidden leaves out: {format_list(suspect)}."
        )
    document.figures += _build_correlogram_figures(result, spikes)
    return document


def _describe_same_shank_pairs(result: Graph | Comparison) -> list[str]:
    is_graph = isinstance(result, Graph)
    found = result.edges if is_graph else result.edges[result.edges["changed"]]
    count = sum(SAME_SHANK in flags for flags in found["flags"])
    return [
        f"On one shank: {count:,} of {format_count(len(found), 'edge' if is_graph else 'changed pair')}. Spike sorting "
        "can make such a pair, by losing overlapping spikes or by splitting a neuron's bursts."
    ] * bool(count)


def _describe_controls(result: Graph | Comparison) -> list[str]:
    if isinstance(result, Graph) and "shift_z" not in result.edges:
        return []
    lines = []
    for column in (column for column in result.edges.columns if column.startswith("timing")):
        counts = result.edges[column].value_counts()
        where = column.replace("timing_", " in ").removeprefix("timing")
        lines.append(
            f"Controls{where}: {counts.get('fine', 0)} fine timing (beyond jitter), {counts.get('slow', 0)} slow "
            f"co-modulation (beyond circular shifts only), {counts.get('unconfirmed', 0)} unconfirmed."
        )
    return lines


def _build_correlogram_figures(result: Graph | Comparison, spikes: SpikeTrains) -> list[Figure]:
    pairs: list[tuple[Hashable, Hashable]] = list(
        zip(result.edges["source"], result.edges["target"], strict=True)
    )
    shown = pairs[:_MAX_CORRELOGRAMS]

    @cache
    def curves() -> list[dict[str, Curve]]:
        return compute_tested_curves(spikes, result, shown)

    def panel(index: int) -> Panel:
        pair = shown[index]
        return lambda plot, ax: plot.spikes.draw_correlogram(
            curves()[index], *pair, ax, describe_pair(result, *pair)
        )

    figures = []
    for page, start in enumerate(range(0, len(shown), _CORRELOGRAMS_PER_FIGURE), 1):
        indices = range(len(shown))[start : start + _CORRELOGRAMS_PER_FIGURE]
        caption = (
            f"Correlograms of pairs {start + 1} to {indices[-1] + 1} of {len(pairs):,}: one unit's rate around each spike "
            "of the other. The baseline is the fit of what the two share without a fast effect. Beside a very strong "
            "synapse, it also takes up what that has beyond the model's shape."
        )
        panels = [panel(index) for index in indices]
        figures.append(Figure(f"correlograms_{page}", caption, panels, (2.9, 2.3), has_one_key=True))
    return figures
