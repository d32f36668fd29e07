"""Controls for an edge: is it fine timing, or only slow co-modulation?"""

import math
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import ndtri

from penselect._utils.parallel import run_tasks
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import Float64Array
from penselect._utils.validation import check_between, check_count
from penselect.comparison.compare import Comparison
from penselect.errors import InputError
from penselect.io.tables.frames import as_frame, find_indices_by_name
from penselect.spikes.raster import Raster

_JITTER_SPANS = 5
_MIN_SURROGATES = 20
_LEVEL = 0.05
_ANSCOMBE = 3 / 8  # With this added, the root of a small count is about normal, with a deviation near 1/2.
_MIN_DEVIATION = 0.2  # Surrogates that nearly all count 0 must not make one coincidence look sure.


class _Fitted(Protocol):
    @property
    def edges_(self) -> pd.DataFrame: ...


def timing_controls(
    raster: Raster | Mapping[Hashable, Raster],
    graph: _Fitted | pd.DataFrame,
    *,
    lags: int | None = None,
    jitter: float | None = None,
    n_surrogates: int = 200,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Set each edge's coincidences against surrogates of its target.

    A circular shift within each epoch keeps the unit's own structure and destroys all relation to the
    source. Jitter rotates it within each short window, so it also keeps any slow relation.

    Parameters
    ----------
    raster : Raster, or a mapping from a comparison's conditions to theirs
    graph : Graph, fitted InteractionGraph, table of edges, or Comparison
    lags : int, optional
        0 counts bins where both units fire, and more counts the target's spikes so soon after the source's.
        By default the graph's.
    jitter : float, optional
        The window, in seconds. By default five bins, or five times the lags.
    n_surrogates : int
    random_state : int or Generator
    n_jobs : int

    Returns
    -------
    DataFrame
        The edges, with ``shift_z`` and ``jitter_z`` (how far the count lies from the surrogates') and
        ``timing``: "fine" if it differs from the jittered ones, "slow" if only from the shifted ones, else
        "unconfirmed". Each is a two-sided test at 5% over all the edges. With a mapping, the
        comparison's edges have just a ``timing_`` column for each condition.

    Examples
    --------
    >>> from penselect import interaction_graph, read_spikes
    >>> raster = read_spikes("examples/session").bin(0.01)
    >>> set(timing_controls(raster, interaction_graph(raster))["timing"])
    {'fine'}
    """
    if isinstance(raster, Mapping):
        if not isinstance(graph, Comparison) or set(raster) != set(graph.graphs):
            raise InputError("A mapping of rasters goes with the comparison of those same conditions.")
        control = partial(
            timing_controls,
            lags=graph.lags if lags is None else lags,
            jitter=jitter,
            n_surrogates=n_surrogates,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        edges: pd.DataFrame = graph.edges.copy()
        for name, own in raster.items():
            present = (edges[f"strength_{name}"] > 0) | edges["changed"]
            edges[f"timing_{name}"] = control(own, edges[present])["timing"]
        return edges
    if not isinstance(raster, Raster):
        raise InputError(
            f"raster must be a Raster, as from spikes.bin(0.01), or a mapping of them, not a {type(raster).__name__}."
        )
    raster.refuse_thinned("A control of timing")
    is_table = hasattr(graph, "columns")
    if not (is_table or hasattr(graph, "edges_")):
        raise InputError(f"graph must be a fitted graph or a table of edges, not a {type(graph).__name__}.")
    if lags is None:
        lags = 0 if is_table else getattr(graph, "lags", 0)
    check_count("lags", lags)
    check_count("n_surrogates", n_surrogates, _MIN_SURROGATES)
    if jitter is not None:
        check_between("jitter", jitter)
    window = _JITTER_SPANS * max(lags, 1) if jitter is None else round(jitter / raster.width)
    if window < 2:
        raise InputError(f"jitter must span at least two bins, or {2 * raster.width:g} s.")
    edges = graph if isinstance(graph, pd.DataFrame) else as_frame(graph) if is_table else graph.edges_
    find_indices_by_name(list(edges.columns), ["source", "target"], "edges")
    sources, targets = (
        find_indices_by_name(raster.units, edges[end], "edges") for end in ("source", "target")
    )
    seeds = make_generator(random_state).spawn(len(edges))
    tasks = [
        (raster, *ends, lags, window, n_surrogates, seed)
        for *ends, seed in zip(sources, targets, seeds, strict=True)
    ]
    shift, near = np.reshape(
        list(run_tasks(_compute_control_scores, tasks, n_jobs=n_jobs, label="Controls")), (-1, 2)
    ).T
    bar = -ndtri(_LEVEL / 2 / max(len(edges), 1))
    timing = np.where(np.abs(near) > bar, "fine", np.where(np.abs(shift) > bar, "slow", "unconfirmed"))
    return edges.assign(shift_z=shift, jitter_z=near, timing=timing)


def _compute_control_scores(
    raster: Raster, source: int, target: int, lags: int, window: int, count: int, rng: np.random.Generator
) -> list[float]:
    near = np.zeros(len(raster), dtype=bool)
    near[raster.after(raster.active(source), lags) if lags else raster.active(source)] = True
    rows = raster.active(target)
    real = math.sqrt(near[rows].sum() + _ANSCOMBE)
    scores = []
    for span in (None, window):
        rotate = raster.rotation(rows, span)
        roots: Float64Array = np.sqrt([np.count_nonzero(near[rotate(rng)]) + _ANSCOMBE for _ in range(count)])
        scores.append((real - roots.mean()) / max(roots.std(ddof=1), _MIN_DEVIATION))
    return scores
