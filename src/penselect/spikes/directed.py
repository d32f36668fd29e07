"""Which units drive which."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from penselect._utils.names import Pairs
from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.validation import check_count
from penselect.errors import InputError
from penselect.graph.assembly import assemble_graph
from penselect.graph.options import Control, FormName, GraphOptions, check_options
from penselect.graph.result import Graph
from penselect.search.contingency.criterion import LossName, TablePenalty
from penselect.spikes.lagged_dataset import build_lagged_problem
from penselect.spikes.raster import Raster
from penselect.spikes.read import SpikeSource, read_spikes
from penselect.spikes.synapses.graph import build_synapse_graph
from penselect.spikes.synapses.times import Times
from penselect.spikes.trains import SpikeTrains

LAG_WIDTH = 0.001
"""The default bin of a directed graph, in seconds: about the delay of a synapse."""


@inject_option_docs(GraphOptions)
def directed_graph(
    spikes: SpikeSource | Raster,
    *,
    width: float | None = None,
    lags: int = 5,
    epochs: ArrayLike | None = None,
    penalty: TablePenalty | float = GraphOptions.penalty,
    loss: LossName | None = GraphOptions.loss,
    max_size: int | None = GraphOptions.max_size,
    exhaustive: bool = GraphOptions.exhaustive,
    form: FormName = GraphOptions.form,
    alpha: float | None = GraphOptions.alpha,
    control: Control | None = GraphOptions.control,
    forbidden: Pairs | None = GraphOptions.forbidden,
    n_jobs: int | None = -1,
) -> Graph:
    """Find synapses: the units whose spikes make another fire more, or less, within a few milliseconds.

    Each correlogram is tested for a fast kernel against a slow baseline, so shared rhythms, states and stimuli make no
    edge. The baselines, the delays and the decays are learned from the recording. A forbidden pair is forbidden both ways.

    ``form``, ``penalty``, ``loss``, ``exhaustive`` and ``alpha=None`` ask for another model, which has no baseline: each
    unit's bins given whether each unit fired in the last ``lags``. Its neighborhoods are named after "the past of" each
    unit, and common drive makes edges in it.

    Parameters
    ----------
    spikes : SpikeTrains, Raster, an array of bins x units, or anything that ``read_spikes`` takes
    width : float, optional
        Of a bin, in seconds. By default 0.001; a raster has its own. Spike times are used at half of it, and
        correlograms reach 50 bins.
    lags : int
        About the longest delay, in bins.
    epochs : array-like of (start, end), optional
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    Graph
        Edges run from ``source`` to ``target``, and ``mutual`` says that the reverse edge is there too. ``delay`` is
        the seconds until the effect begins, and ``efficacy`` the spikes that the target gains or loses for each of the
        source's.

    Examples
    --------
    >>> graph = directed_graph("examples/session", width=0.001, lags=5)
    >>> len(graph.edges_), graph.edges_["efficacy"].round(2).between(0.05, 0.2).all()
    (5, np.True_)
    """
    options = collect_options(GraphOptions, locals())
    check_options(options)
    if not _has_table_options(options):
        times = prepare_times(spikes, width, lags, epochs)
        return build_synapse_graph(times, times.correlograms(n_jobs), options, n_jobs)
    check_count("lags", lags, 1)
    raster = _build_raster(_load_source(spikes, width), width, epochs)
    # With no baseline, common drive makes weak dependences between most units, which the calibrated cut would report.
    options = replace(options, control=control or "fwer")
    return assemble_graph(build_lagged_problem(raster, lags, options), options, n_jobs)


def prepare_times(
    spikes: SpikeSource | Raster, width: float | None, lags: int, epochs: ArrayLike | None
) -> Times:
    """From the arguments that every search for synapses takes."""
    check_count("lags", lags, 1)
    source = _load_source(spikes, width)
    return Times.from_raster(
        _build_raster(source, width, epochs), None if isinstance(source, Raster) else source, lags
    )


def _load_source(spikes: SpikeSource | Raster, width: float | None) -> SpikeTrains | Raster:
    if isinstance(spikes, np.ndarray) and spikes.ndim == 2:
        if width is None:
            raise InputError("A matrix of bins x units needs its width, in seconds.")
        return Raster.from_counts(spikes, width)
    return spikes if isinstance(spikes, Raster) else read_spikes(spikes)


def _build_raster(spikes: SpikeTrains | Raster, width: float | None, epochs: ArrayLike | None) -> Raster:
    if not isinstance(spikes, Raster):
        return spikes.bin(LAG_WIDTH if width is None else width, epochs=epochs)
    if epochs is not None:
        raise InputError("A raster has its epochs already. Give them to SpikeTrains.bin.")
    if width not in (None, spikes.width):
        raise InputError(f"The raster has bins of {spikes.width:g} s already. Give width to SpikeTrains.bin.")
    spikes.refuse_thinned("A directed graph")
    return spikes


def _has_table_options(options: GraphOptions) -> bool:
    """Whether an option is given that only the search for tables, or another form, can read."""
    own = ("penalty", "loss", "exhaustive", "form")
    return options.alpha is None or any(getattr(options, name) != getattr(GraphOptions, name) for name in own)
