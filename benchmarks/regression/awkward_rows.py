"""The default regression on each kind of rows: on pure noise, and with three true columns among the rest.

Usage: python benchmarks/regression/awkward_rows.py [DRAWS] [SEED] [FAMILY ...]
"""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from grid import UNITS, arguments, target
from joblib import Parallel, delayed
from scipy import signal

from penselect import select_subset

N_ROWS = 200
N_COLUMNS = 20
N_TRUE = 3
EFFECT = 0.5


# Each kind gives its columns, the noise that goes with them, and options.
def split(series, **options):
    return series[:, 1:], series[:, 0], options


def independent(rng):
    return split(rng.normal(size=(N_ROWS, N_COLUMNS + 1)))


def five_point(rng):
    return split((rng.integers(0, 5, (N_ROWS, N_COLUMNS + 1)) - 2) / 2**0.5)


def cluster_columns(rng):
    x, noise, _ = clustered(rng, 20, 10, share=1.0)
    return x, 0.7 * noise + 0.7 * rng.normal(size=N_ROWS), {}


def autocorrelated(rng, memory, n_rows=N_ROWS):
    steps = rng.normal(size=(2 * n_rows, N_COLUMNS + 1))
    return split(signal.lfilter([(1 - memory**2) ** 0.5], [1, -memory], steps, axis=0)[n_rows:])


def random_walks(rng):
    walks = rng.normal(size=(N_ROWS, N_COLUMNS + 1)).cumsum(axis=0)
    return split((walks - walks.mean(axis=0)) / walks.std(axis=0))


def seasons(rng):
    waves = np.sin(2 * np.pi * (np.arange(3 * N_ROWS)[:, None] / 12 + rng.random(N_COLUMNS + 1)))
    return split(0.8 * waves + 0.8 * rng.normal(size=waves.shape))


def clustered(rng, n_clusters, size, share=0.5, named=False):
    clusters = np.arange(n_clusters).repeat(size)
    clusters = rng.permutation(clusters) if named else clusters
    means = rng.normal(size=(n_clusters, N_COLUMNS + 1))[clusters]
    series = share**0.5 * means + (1 - share) ** 0.5 * rng.normal(size=means.shape)
    return split(series, cluster=clusters) if named else split(series)


def lognormal(rng, n_columns):
    return split((rng.lognormal(size=(N_ROWS, n_columns + 1)) - np.e**0.5) / 2)


def heavy_tails(rng):
    return split(rng.standard_t(2, size=(N_ROWS, N_COLUMNS + 1)) / 2)


def rare_columns(rng):
    return (rng.random((N_ROWS, 200)) < 0.02) * 5.0, (rng.lognormal(size=N_ROWS) - np.e**0.5) / 2, {}


def one_far_row(rng):
    x, noise, _ = independent(rng)
    x[0] *= 15
    noise[0] = 15
    return x, noise, {}


def unequal_variances(rng):
    x, noise, _ = independent(rng)
    x *= rng.lognormal(0, 0.5, (N_ROWS, 1))
    return x, noise * np.abs(x[:, -4:]).mean(axis=1), {}


KINDS = {
    "Independent": independent,
    "Sorted by the target": independent,
    "5% of the cells missing": independent,
    "Half of the rows twice": independent,
    "The same, on five-point columns": five_point,
    "AR(0.4)": partial(autocorrelated, memory=0.4),
    "AR(0.8)": partial(autocorrelated, memory=0.8),
    "AR(0.95), 2,000 rows": partial(autocorrelated, memory=0.95, n_rows=2000),
    "Random walks": random_walks,
    "Seasons, 600 rows": seasons,
    "20 adjacent clusters, no option": partial(clustered, n_clusters=20, size=10),
    "The same, constant in each": partial(clustered, n_clusters=20, size=10, share=1.0),
    "The same, with a target that varies": cluster_columns,
    "100 adjacent clusters of 3, no option": partial(clustered, n_clusters=100, size=3, share=0.8),
    "20 clusters, by cluster=": partial(clustered, n_clusters=20, size=10, named=True),
    "Lognormal, 500 columns": partial(lognormal, n_columns=500),
    "Tails of a t with 2 degrees": heavy_tails,
    "200 rare columns, skewed noise": rare_columns,
    "One row of high leverage": one_far_row,
    "Unequal variances": unequal_variances,
}


def simulate_data(rng, family, kind, effect):
    """For a yes/no or a count, the noise acts on the linear predictor, within bounds that keep counts finite."""
    x, noise, options = KINDS[kind](rng)
    is_true = (np.arange(x.shape[1]) < N_TRUE) & (effect > 0)
    signal_part = x @ is_true * effect
    if family == "gaussian":
        y = signal_part + noise
    else:
        y = target(rng, family, np.clip((signal_part + noise * 0.7) * UNITS[family], -6, 6))
    if kind == "Sorted by the target":
        x, y = x[np.argsort(y, kind="stable")], np.sort(y)
    if kind in ("Half of the rows twice", "The same, on five-point columns"):
        rows = rng.permutation(3 * N_ROWS // 2) % N_ROWS
        x, y = x[rows], y[rows]
    if kind == "5% of the cells missing":
        x = np.where(rng.random(x.shape) < 0.05, np.nan, x)
    return x, y, is_true, options


def draw(seed, family, kind, effect):
    x, y, is_true, options = simulate_data(np.random.default_rng(seed), family, kind, effect)
    fit = select_subset(x, y, family=family, effort=0.02, n_jobs=1, **options)
    n_false = (fit.support & ~is_true).sum()
    if not effect:
        return {"family": family, "kind": kind, "any in noise": n_false > 0}
    found = (fit.support & is_true).sum() / N_TRUE
    return {
        "family": family,
        "kind": kind,
        "false share": n_false / max(fit.support.sum(), 1),
        "found": found,
    }


if __name__ == "__main__":
    n_draws, seed, families = arguments(200)
    cells = list(product(families, KINDS, (0, EFFECT), range(n_draws)))
    seeds = np.random.SeedSequence(seed).spawn(len(cells))
    lines = Parallel(-1)(delayed(draw)(own, *cell[:-1]) for own, cell in zip(seeds, cells, strict=True))
    means = pd.DataFrame(lines).groupby(["family", "kind"], sort=False).mean().astype(float)
    print(means.round(3).to_string())
