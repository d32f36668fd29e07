"""Section 7 of Lerasle and Takahashi: is the graph of a recording the same in its two halves?"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from penselect.graph.fit import interaction_graph
from penselect.graph.result import Graph
from penselect.report.figures import Figure, Panel
from penselect.report.table import Table
from penselect.reproduce.study import Findings, Study
from penselect.spikes.trains import SpikeTrains

_SECONDS = 106.8 * 60
_MIN_RATE = 30_000 / _SECONDS
_LITERAL: dict[str, Any] = {"penalty": "jump", "alpha": None}
_PROTOCOLS: dict[str, tuple[int, dict[str, Any]]] = {
    "as written, one bin per 500 ms": (50, _LITERAL),
    "as its n implies, one bin per 50 ms": (5, _LITERAL),
    "penselect's default, every bin": (1, {}),
}


def recording(study: Study) -> Findings:
    """The paper's protocol, under both readings of its thinning, and the default beside it."""
    spikes = study.recording or _simulated(
        np.random.default_rng(study.seed), _SECONDS / (20 if study.quick else 1)
    )
    kept = spikes.select(min_rate=_MIN_RATE)
    rows = []
    panels = []
    for name, (step, options) in _PROTOCOLS.items():
        rasters = [kept.bin(0.01, epochs=half).thin(step) for half in kept.halves()]
        graphs = [
            interaction_graph(raster, max_size=3, exhaustive=True, n_jobs=study.n_jobs, **options)
            for raster in rasters
        ]
        first, second = (graph.pairs for graph in graphs)
        rows.append((name, len(rasters[0]), len(first), len(second), len(first ^ second)))
        panels += [
            _panel(graph, first ^ second, f"{half} half\n{name}")
            for graph, half in zip(graphs, ("First", "Second"), strict=True)
        ]
    source = "yours" if study.recording else "a simulated one, with eight connections that never change"
    caption = (
        f"Section 7. The paper's own recording is not available, so this is {source}: {kept.n_units} of "
        f"{spikes.n_units} units above "
        f"{_MIN_RATE:.1f} Hz, 10 ms bins, at most 3 neighbors. The paper reports 11 units, n = 64,099 "
        "and one changed edge."
    )
    table = pd.DataFrame(rows, columns=["protocol", "n", "first half", "second half", "changed"])
    return [
        Table("recording", caption, table),
        Figure("figure2", "Figure 2. Orange marks edges that only one half has.", panels, (4.2, 4.2), 2),
    ]


def _panel(graph: Graph, changed: set[frozenset[Hashable]], title: str) -> Panel:
    return lambda plot, ax: plot.plot_graph(
        graph, ax, groups={}, order=graph.nodes, marked=changed
    ).set_title(title, fontsize=10)


def _simulated(rng: np.random.Generator, seconds: float) -> SpikeTrains:
    """Eleven fast units and four slow ones. A connection passes on some spikes, 2 ms later."""
    rates = np.append(rng.uniform(6, 12, 11), rng.uniform(0.5, 3, 4))
    trains = [rng.uniform(0, seconds, rng.poisson(rate * seconds)) for rate in rates]
    for source, target in ((0, 1), (1, 2), (0, 4), (3, 5), (5, 6), (2, 8), (7, 9), (8, 10)):
        trains[target] = np.append(
            trains[target], trains[source][rng.random(len(trains[source])) < 0.08] + 0.002
        )
    return SpikeTrains.from_trains(dict(enumerate(trains, 1)))
