"""How sure a graph's synapses are."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike

from penselect._utils.names import Pairs
from penselect._utils.options import collect_options
from penselect._utils.parallel import run_tasks
from penselect._utils.progress import FEWER_RESAMPLES
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.validation import check_between, check_count
from penselect.comparison.resampling import Bootstrap, add_frequencies
from penselect.dependence.sampling_units import USUAL_BLOCKS
from penselect.graph.options import Control, GraphOptions, check_options
from penselect.spikes.directed import prepare_times
from penselect.spikes.raster import Raster
from penselect.spikes.read import SpikeSource
from penselect.spikes.synapses.graph import build_synapse_graph, detect_edges
from penselect.spikes.synapses.times import Times


def bootstrap_directed_graph(
    spikes: SpikeSource | Raster,
    *,
    n_resamples: int = 100,
    random_state: RandomState = 0,
    epochs: ArrayLike | None = None,
    width: float | None = None,
    lags: int = 5,
    max_size: int | None = GraphOptions.max_size,
    alpha: float = 0.05,
    control: Control | None = GraphOptions.control,
    forbidden: Pairs | None = GraphOptions.forbidden,
    n_jobs: int | None = -1,
) -> Bootstrap:
    """Search for synapses again in random halves of a recording, each made of 20 of its 40 blocks of time.

    Parameters
    ----------
    spikes : anything that ``directed_graph`` takes
    n_resamples : int
    random_state : int or Generator
    epochs, width, lags, max_size, alpha, control, forbidden, n_jobs
        As for ``directed_graph``.

    Returns
    -------
    Bootstrap
        Its edges have a ``frequency``, and no intervals.

    Examples
    --------
    >>> bootstrap_directed_graph("examples/session", n_resamples=4).edges["frequency"].tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    options = collect_options(GraphOptions, locals())
    check_between("alpha", alpha, 0, 1)
    check_options(options)
    check_count("n_resamples", n_resamples, 2)
    times = prepare_times(spikes, width, lags, epochs)
    graph = build_synapse_graph(times, times.correlograms(n_jobs), options, n_jobs)
    tasks = [(times, options, rng) for rng in make_generator(random_state).spawn(n_resamples)]
    selections = list(
        run_tasks(_fit_half_sample, tasks, n_jobs=n_jobs, label="Resampling", advice=FEWER_RESAMPLES)
    )
    return add_frequencies(graph, selections, block=max(graph.n_rows // USUAL_BLOCKS, 1))


def _fit_half_sample(
    times: Times, options: GraphOptions, rng: np.random.Generator
) -> list[tuple[Hashable, Hashable]]:
    half = times.in_blocks(rng.permutation(USUAL_BLOCKS) < USUAL_BLOCKS // 2)
    found, is_edge = detect_edges(half, half.correlograms(n_jobs=1), options, n_jobs=1)
    units = times.raster.units
    return [
        (units[source], units[target])
        for source, target in zip(found.sources[is_edge], found.targets[is_edge], strict=True)
    ]
