"""Time and memory at ten times the rows, on independent columns and on dependent ones."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shapes
from fields import linked, peak
from timing import timed

from penselect import (
    SpikeTrains,
    best_neighborhoods,
    bootstrap_graph,
    compare_graphs,
    directed_graph,
    interaction_graph,
    read_table,
    select_subset,
    tune_lasso,
)
from penselect.simulate import SpikingNetwork

graph = partial(interaction_graph, n_jobs=1)
subset = partial(select_subset, n_jobs=1)


def saved(folder, table):
    np.savetxt(path := Path(folder, f"{len(table)}.csv"), table, "%.5f", ",")
    return path


def in_clusters(rng, n):
    return shapes.mixed(rng, n, 12).assign(person=np.arange(n) % (n // 10))


def drifting(rng, n):
    return pd.DataFrame(shapes.chain(rng, n, 12)).ewm(alpha=0.2).mean()


def recording(rng, seconds):
    return SpikeTrains(*SpikingNetwork.random(30, random_state=0).sample(seconds, random_state=rng))


def jobs(rng, folder):
    """Each job's fewer rows, what makes its arguments, and the call."""
    return {
        "Field search": (
            30_000,
            lambda n: [linked(rng, n, 40, (0.7, 0.3))],
            partial(best_neighborhoods, n_jobs=1),
        ),
        "Graph, independent columns": (30_000, lambda n: [rng.integers(0, 2, (n, 40))], graph),
        "Graph, binary chain": (30_000, lambda n: [shapes.binary_chain(rng, n, 40)], graph),
        "Graph, items of one trait": (2000, lambda n: [shapes.items(rng, n)], graph),
        "Graph, mixed chain": (5000, lambda n: [shapes.mixed(rng, n)], graph),
        "Graph, clusters": (5000, lambda n: [in_clusters(rng, n)], partial(graph, cluster="person")),
        "Graph, time series": (5000, lambda n: [drifting(rng, n)], graph),
        "Comparison, items": (
            1000,
            lambda n: [shapes.items(rng, n, 12) for _ in range(2)],
            partial(compare_graphs, n_jobs=1),
        ),
        "Resampling, mixed chain": (
            1000,
            lambda n: [shapes.mixed(rng, n, 8)],
            partial(bootstrap_graph, n_resamples=10, n_jobs=1),
        ),
        "Synapses, by seconds": (
            300,
            lambda n: [recording(rng, n)],
            partial(directed_graph, n_jobs=1),
        ),
        "Regression": (30_000, lambda n: shapes.predictors(rng, n, 50), subset),
        "Logistic regression": (10_000, lambda n: shapes.predictors(rng, n, 20, "binomial"), subset),
        "Poisson regression": (
            10_000,
            lambda n: shapes.predictors(rng, n, 20, "poisson"),
            partial(subset, family="poisson"),
        ),
        "Regression, wide factors": (2000, lambda n: shapes.factors(rng, n, (100, 100, 50)), subset),
        "Tuned lasso": (30_000, lambda n: shapes.predictors(rng, n, 50), tune_lasso),
        "Reading a CSV": (30_000, lambda n: [saved(folder, rng.normal(size=(n, 10)))], read_table),
    }


def growth(rng):
    print("\n| Job | Rows | Seconds | Time at ten times the rows | Memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (n_rows, make, job) in jobs(rng, folder).items():
            calls = [partial(job, *make(n)) for n in (n_rows, 10 * n_rows)]
            small, large = np.array([(timed(call, runs=1)[0], peak(call)) for call in calls])
            ratios = " | ".join(f"{ratio:.1f}x" for ratio in large / small)
            print(f"| {name} | {n_rows:,} | {small[0]:.2g} | {ratios} |", flush=True)
