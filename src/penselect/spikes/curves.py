"""A pair's correlogram as its test saw it: with the baseline that it was set against, and the lags that counted."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from penselect._utils.types import Float64Array
from penselect.comparison.compare import Comparison
from penselect.errors import InputError
from penselect.graph.result import Graph
from penselect.graph.timing import WINDOW
from penselect.io.tables.frames import find_indices_by_name
from penselect.spikes.directed import prepare_times
from penselect.spikes.synapses.correlograms import BINS
from penselect.spikes.synapses.search import fit_baselines
from penselect.spikes.synapses.times import BINS_PER_ROW
from penselect.spikes.trains import SpikeTrains

Pair = tuple[Hashable, Hashable]

_USUAL_WIDTH = 0.001  # seconds, for a result that was saved without its own
_USUAL_REACH = 0.05
_STEPS_PER_BIN = 5
_BINS_SHOWN = 10
_DECAYS_TESTED = 2  # A synapse's window runs to its longest delay, and then for so many times its decay.


@dataclass(frozen=True, eq=False)
class Curve:
    """The target's ``rates`` in Hz between some lags in seconds, its ``baseline`` there, and the lags that were tested."""

    edges: Float64Array
    rates: Float64Array
    baseline: Float64Array | None = None
    window: tuple[float, float] | None = None


def compute_raw_curve(
    spikes: SpikeTrains, source: Hashable, target: Hashable, width: float, reach: float
) -> Curve:
    find_indices_by_name(spikes.ids, [source, target], "spikes")
    edges, counts = spikes.correlogram(source, target, width=width, reach=reach)
    return Curve(edges, counts / (width * max(len(spikes.trains[source]), 1)))


def compute_tested_curves(
    spikes: SpikeTrains, result: Graph | Comparison, pairs: Sequence[Pair]
) -> list[dict[str, Curve]]:
    """For each pair, its curve in each condition."""
    if not isinstance(result, Graph | Comparison):
        raise InputError(f"result must be a graph or a comparison, not a {type(result).__name__}.")
    graphs = (
        {"": result}
        if isinstance(result, Graph)
        else {result.label(own): result.graphs[own] for own in result.graphs}
    )
    if any(graph.clock is None for graph in graphs.values()):
        return [{"": compute_raw_curve(spikes, *pair, _USUAL_WIDTH, _USUAL_REACH)} for pair in pairs]
    by_condition = {name: _compute_curves(spikes, graph, pairs) for name, graph in graphs.items()}
    return [{name: own[index] for name, own in by_condition.items()} for index in range(len(pairs))]


def describe_pair(result: Graph | Comparison, source: Hashable, target: Hashable) -> str:
    """A pair, its flags, and what was made of it, each on a line."""
    directed = (result if isinstance(result, Graph) else next(iter(result.graphs.values()))).directed
    heading = f"{source} → {target}" if directed else f"{source} and {target}"
    requested = {(source, target)} if directed else {(source, target), (target, source)}
    edge = next(
        (own for own in result.edges.to_dict("records") if (own["source"], own["target"]) in requested), None
    )
    if edge is None:
        return f"{heading}\nno edge"
    heading += f"\n({edge['flags']})" if edge.get("flags") else ""
    if isinstance(result, Comparison):
        return f"{heading}\n{'changed' if edge['changed'] else 'no clear change'}"
    if "efficacy" in edge:
        effect = "excites" if edge["sign"] > 0 else "inhibits"
        return f"{heading}\n{effect} after {1000 * edge['delay']:.2g} ms, {edge['efficacy']:+.2g} per spike"
    effect = {1: "fire together", -1: "avoid each other", 0: "depend on each other"}[edge["sign"]]
    return f"{heading}\n{effect}" + (f", {edge['timing']} timing" if "timing" in edge else "")


def _compute_curves(spikes: SpikeTrains, graph: Graph, pairs: Sequence[Pair]) -> list[Curve]:
    assert graph.clock is not None
    width = graph.clock.width
    own = spikes.within(np.array(graph.clock.epochs))
    if "efficacy" in graph.edges:
        return _compute_synapse_curves(own, width, graph.lags, pairs)
    window = (0.0, (graph.lags + 1) * width) if graph.directed else (-width, width)
    return [replace(_compute_shuffle_curve(own, *pair, width), window=window) for pair in pairs]


def _compute_shuffle_curve(spikes: SpikeTrains, source: Hashable, target: Hashable, width: float) -> Curve:
    """The baseline is what a shuffle within windows leaves, which smooths the correlogram with a triangle."""
    margin = WINDOW * _STEPS_PER_BIN
    curve = compute_raw_curve(spikes, source, target, width / _STEPS_PER_BIN, (_BINS_SHOWN + WINDOW) * width)
    triangle = np.bartlett(2 * margin + 1)
    baseline = np.convolve(curve.rates, triangle / triangle.sum(), mode="valid")
    return Curve(curve.edges[margin:-margin], curve.rates[margin:-margin], baseline)


def _compute_synapse_curves(
    spikes: SpikeTrains, width: float, lags: int, pairs: Sequence[Pair]
) -> list[Curve]:
    """In the graph's bins, which are twice as wide as those that were fitted."""
    times = prepare_times(spikes, width, lags, None)
    correlograms = times.correlograms(n_jobs=-1)
    ends = np.array([find_indices_by_name(spikes.ids, pair, "spikes") for pair in pairs])
    baselines, decay = fit_baselines(correlograms, times.shares_shank, times.longest_delay, ends)
    exposures = np.maximum(correlograms.exposures[*ends.T], 1)

    def rates(sides: Float64Array, exposure: int) -> Float64Array:
        return np.append(sides[1, ::-1], sides[0]).reshape(-1, BINS_PER_ROW).sum(axis=1) / (width * exposure)

    n_bins = BINS // BINS_PER_ROW
    edges = width * np.arange(-n_bins, n_bins + 1, dtype=np.float64)
    window = (width / BINS_PER_ROW, width * (lags + _DECAYS_TESTED * decay / BINS_PER_ROW))
    return [
        Curve(edges, rates(sides, exposure), rates(baseline, exposure), window)
        for sides, baseline, exposure in zip(
            correlograms.both_sides(*ends.T), baselines, exposures, strict=True
        )
    ]
