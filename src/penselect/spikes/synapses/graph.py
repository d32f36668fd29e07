"""From a recording to its graph of synapses."""

from dataclasses import replace

import numpy as np
import pandas as pd

from penselect._utils.tail_probabilities import convert_log_pvalue_to_z, convert_z_to_log_pvalue
from penselect._utils.types import BoolArray, Int64Array
from penselect.graph.credible_sets import MAX_UNDECIDED, ONE_SIDED, UNDECIDED_PROBABILITY
from penselect.graph.edges import Edge, build_edge_table, build_pair_mask
from penselect.graph.method import Method
from penselect.graph.options import GraphOptions
from penselect.graph.result import Graph
from penselect.inference.fdr import select_by_local_fdr
from penselect.inference.term_statistics import NeighborTestResult
from penselect.spikes.raster import Raster
from penselect.spikes.synapses.correlograms import Correlograms
from penselect.spikes.synapses.model import RISE
from penselect.spikes.synapses.result import Synapses
from penselect.spikes.synapses.search import find_synapses
from penselect.spikes.synapses.times import BINS_PER_ROW, Times

# The best score over the delays and decays passes 4 in uncoupled units about this many times as often as a normal one.
_TESTS_PER_PAIR = 20


def detect_edges(
    times: Times, correlograms: Correlograms, options: GraphOptions, n_jobs: int | None
) -> tuple[Synapses, BoolArray]:
    """Every ordered pair that could be tested, and which are edges."""
    forbidden = build_pair_mask(times.raster.units, options.forbidden, "forbidden")
    found = find_synapses(correlograms, times.shares_shank, times.longest_delay, n_jobs)
    # A forbidden pair is tested too, since it may explain another.
    found = replace(found, probabilities=found.probabilities * ~forbidden[found.sources, found.targets])
    return found, _select_edges(found, options)


def build_synapse_graph(
    times: Times, correlograms: Correlograms, options: GraphOptions, n_jobs: int | None
) -> Graph:
    raster = times.raster
    found, is_edge = detect_edges(times, correlograms, options, n_jobs)
    return Graph(
        sites=raster.units,
        edges=_build_edge_table(raster, found, np.flatnonzero(is_edge)),
        neighborhoods={},
        n_rows=len(raster),
        row_order="time series",
        remarks=raster.field.remarks,
        lags=times.lags,
        undecided=_list_inconclusive_pairs(raster, found, is_edge),
        covariates=tuple(own.name for own in raster.covariates),
        method=Method.from_options(options),
        clock=raster.field.clock,
    )


def _select_edges(found: Synapses, options: GraphOptions) -> BoolArray:
    assert options.alpha is not None
    # If no likely synapse passes Bonferroni's level, none is kept. That keeps noise empty.
    strict = convert_log_pvalue_to_z(np.log(options.alpha / _TESTS_PER_PAIR / max(len(found.scores), 1)))
    if not (np.abs(found.scores[found.probabilities > 1 / 2]) > strict).any():
        return np.zeros(len(found.scores), dtype=bool)
    likeliest = np.argsort(-found.probabilities, kind="stable")
    if options.control == "fwer":
        is_edge = np.zeros(len(likeliest), dtype=bool)
        is_edge[likeliest] = np.cumsum(1 - found.probabilities[likeliest]) <= options.alpha
    else:
        is_edge = select_by_local_fdr(found.probabilities, options.alpha)
    if options.max_size is not None:
        ranks = (
            pd.Series(np.abs(found.scores) * is_edge)
            .groupby(found.targets)
            .rank(method="first", ascending=False)
        )
        is_edge &= ranks.to_numpy() <= options.max_size
    return is_edge


def _build_edge_table(raster: Raster, found: Synapses, indices: Int64Array) -> pd.DataFrame:
    """A score gives the strength and the effect that a bin's partial correlation of that significance would have."""
    pairs = list(zip(found.sources[indices].tolist(), found.targets[indices].tolist(), strict=True))
    linked = set(pairs)
    effects = np.abs(found.scores) / len(raster) ** 0.5
    edges = [
        Edge(
            *pair,
            link=NeighborTestResult(
                pair[0],
                effects[index] ** 2 / 2,
                int(found.signs[index]),
                float(convert_z_to_log_pvalue(found.scores[index])),
            ),
            mutual=pair[::-1] in linked,
            effect=found.signs[index] * np.tanh(effects[index]),
            probability=found.probabilities[index],
        )
        for pair, index in zip(pairs, indices, strict=True)
    ]
    table = build_edge_table(raster.field, edges, "or")
    place_of = {
        (raster.units[source], raster.units[target]): own
        for (source, target), own in zip(pairs, indices, strict=True)
    }
    in_order = [place_of[pair] for pair in zip(table["source"], table["target"], strict=True)]
    table.insert(2, "delay", (found.delays[in_order] + RISE) * raster.width / BINS_PER_ROW)
    table.insert(3, "efficacy", found.efficacies[in_order])
    return table


def _list_inconclusive_pairs(raster: Raster, found: Synapses, is_edge: BoolArray) -> pd.DataFrame:
    indices = np.flatnonzero(~is_edge & (found.probabilities >= UNDECIDED_PROBABILITY))
    indices = indices[np.argsort(-found.probabilities[indices], kind="stable")][:MAX_UNDECIDED]
    names = pd.Series(raster.units, dtype=object).to_numpy()
    return pd.DataFrame(
        {
            "source": pd.Series(names[found.sources[indices]], dtype=object),
            "target": pd.Series(names[found.targets[indices]], dtype=object),
            "probability": found.probabilities[indices],
            "largest_effect": np.tanh((np.abs(found.scores[indices]) + ONE_SIDED) / len(raster) ** 0.5),
        }
    )
