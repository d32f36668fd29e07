"""Whether synapses differ between conditions."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from penselect._utils.names import Pairs
from penselect._utils.options import collect_options
from penselect._utils.tail_probabilities import MIN_PVALUE
from penselect._utils.types import Float64Array
from penselect._utils.validation import check_between, format_list
from penselect.comparison.compare import CHANGE_LEVEL, Comparison, map_conditions_by_name
from penselect.comparison.intervals import list_edge_pairs
from penselect.errors import InputError
from penselect.graph.edges import add_flags
from penselect.graph.options import Control, GraphOptions, check_options
from penselect.spikes.directed import prepare_times
from penselect.spikes.raster import Raster
from penselect.spikes.read import SpikeSource
from penselect.spikes.synapses.correlograms import Correlograms
from penselect.spikes.synapses.graph import build_synapse_graph, detect_edges
from penselect.spikes.synapses.search import measure_synapses
from penselect.spikes.synapses.times import Times

# A synapse may add a number of spikes, or multiply the target's rate. A change must show under both, and in between.
_BASELINE_POWERS = np.linspace(0, 1, 5)


def compare_directed_graphs(
    conditions: Mapping[Hashable, SpikeSource | Raster],
    *,
    width: float | None = None,
    lags: int = 5,
    max_size: int | None = GraphOptions.max_size,
    alpha: float = 0.05,
    control: Control | None = GraphOptions.control,
    forbidden: Pairs | None = GraphOptions.forbidden,
    n_jobs: int | None = -1,
) -> Comparison:
    """Test whether the synapses among the same units differ between two or more conditions.

    Each edge's efficacy is measured in every condition, with the kernel of the pooled spikes and the condition's own
    baseline. So other rates, rhythms or states are no change.

    Parameters
    ----------
    conditions : mapping
        From each name to what ``directed_graph`` takes, such as ``spikes.within(epochs)``.
    width, lags, max_size, alpha, control, forbidden, n_jobs
        As for ``directed_graph``.

    Returns
    -------
    Comparison
        Its edges are those of any condition or of all together, with an ``efficacy`` for each condition. It has no
        similarity.

    Examples
    --------
    >>> from penselect import read_epochs, read_spikes
    >>> spikes, states = read_spikes("examples/session"), read_epochs("examples/session/states.csv")
    >>> result = compare_directed_graphs({name: spikes.within(epochs) for name, epochs in states.items()})
    >>> result.edges.query("changed")[["source", "target"]].to_numpy().tolist()
    [['s2c5', 's2c6']]
    """
    options = collect_options(GraphOptions, locals())
    check_between("alpha", alpha, 0, 1)
    check_options(options)
    if not isinstance(conditions, Mapping):
        raise InputError(f"conditions must map names to spikes, not be a {type(conditions).__name__}.")
    times = {
        name: prepare_times(own, width, lags, None)
        for name, own in map_conditions_by_name([conditions], None).items()
    }
    first = _validate_rasters(list(times.values()))
    counted = {name: own.correlograms(n_jobs) for name, own in times.items()}
    graphs = {name: build_synapse_graph(times[name], own, options, n_jobs) for name, own in counted.items()}
    pooled = Correlograms(
        np.sum([own.counts for own in counted.values()], axis=0),
        np.sum([own.exposures for own in counted.values()], axis=0),
    )
    found, is_pooled = detect_edges(first, pooled, options, n_jobs)

    units = first.raster.units
    pairs = [
        (units[source], units[target]) for source, target in zip(found.sources, found.targets, strict=True)
    ]
    strengths = {
        name: dict(zip(list_edge_pairs(graph), graph.edges["strength"], strict=True))
        for name, graph in graphs.items()
    }
    indices = np.flatnonzero(
        is_pooled | np.array([any(pair in own for own in strengths.values()) for pair in pairs], dtype=bool)
    )
    measured = [
        measure_synapses(own, first.shares_shank, first.longest_delay, found, indices)
        for own in counted.values()
    ]
    # Half of the level goes to the pooled edges. An edge of one condition alone was picked from all the pairs.
    n_sharing = np.where(is_pooled[indices], is_pooled.sum(), len(pairs))
    pvalues = np.clip(
        2 * n_sharing * _compute_pvalues(*np.moveaxis(np.array(measured), 1, 0)), MIN_PVALUE, 1.0
    )

    edges = pd.DataFrame([pairs[index] for index in indices], columns=["source", "target"], dtype=object)
    for name, own in strengths.items():
        edges[f"strength_{name}"] = np.array([own.get(pairs[index], 0.0) for index in indices])
    for name, efficacies in zip(graphs, measured, strict=True):
        edges[f"efficacy_{name}"] = np.where(np.isfinite(efficacies.variances), efficacies.values, np.nan)
    edges = add_flags(edges.assign(pvalue=pvalues, changed=pvalues <= CHANGE_LEVEL), first.raster.field)
    return Comparison(
        pvalue=float(pvalues.min(initial=1.0)),
        edges=edges.sort_values("pvalue", kind="stable", ignore_index=True),
        graphs=graphs,
        n_rows=sum(graph.n_rows for graph in graphs.values()),
        remarks=tuple(dict.fromkeys(remark for graph in graphs.values() for remark in graph.remarks)),
    )


def _validate_rasters(times: list[Times]) -> Times:
    """The first, if all have its units and its bins."""
    first = times[0].raster
    for raster in (own.raster for own in times):
        if raster.units != first.units:
            odd = sorted(set(raster.units) ^ set(first.units), key=str)
            raise InputError(
                f"The conditions must have the same units in one order. Only some have: {format_list(odd) or 'none'}."
            )
        if raster.width != first.width:
            raise InputError(
                f"The conditions must have one width of bin, and have {first.width:g} and {raster.width:g} s."
            )
    return times[0]


def _compute_pvalues(
    efficacies: Float64Array, variances: Float64Array, baselines: Float64Array
) -> Float64Array:
    """From conditions x edges. A condition in which a unit is silent has an infinite variance, and no say."""
    scales = baselines ** _BASELINE_POWERS[:, None, None]
    values = efficacies / scales
    weights = np.square(scales) / variances
    means = (weights * values).sum(axis=1, keepdims=True) / (
        weights.sum(axis=1, keepdims=True) + np.finfo(np.float64).tiny
    )
    statistics = (weights * np.square(values - means)).sum(axis=1).min(axis=0)
    return chdtrc(np.maximum(np.isfinite(variances).sum(axis=0) - 1, 1), statistics)
