"""Tables whose rows are sorted, in time order, clustered, weighted or rare, with no edge or with one chain of edges.

Each kind makes latent normal columns, of which the first ``N_LINKED`` form a chain of strength ``link``. A draw then
shows them as measurements, as five-point items, as yes and no, or as a mixture.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtri

N_COLUMNS = 8
N_LINKED = 4
CHAIN = {frozenset((f"x{place}", f"x{place + 1}")) for place in range(N_LINKED - 1)}
LIMITS = {"continuous": None, "five-point": [-1.2, -0.4, 0.4, 1.2], "binary": [0.3]}


def linked(noise, link):
    """Only the last link of the chain differs in a comparison, so ``link`` may give each its own strength."""
    for place, own in enumerate(np.broadcast_to(link, N_LINKED - 1), 1):
        noise[:, place] = own * noise[:, place - 1] + (1 - own**2) ** 0.5 * noise[:, place]
    return noise


def shown(latent, view):
    """``view`` is a number, which picks how the columns are measured."""
    kinds = list(LIMITS) if view % 4 == 3 else [list(LIMITS)[view % 4]]
    limits = [LIMITS[kinds[place % len(kinds)]] for place in range(latent.shape[1])]
    return pd.DataFrame(
        {
            f"x{place}": column if own is None else np.digitize(column, own)
            for place, (column, own) in enumerate(zip(latent.T, limits, strict=True))
        }
    )


def memory_noise(rng, n_rows, memory):
    start = rng.normal(size=(1, N_COLUMNS)) * memory
    return lfilter(
        [(1 - memory**2) ** 0.5], [1, -memory], rng.normal(size=(n_rows, N_COLUMNS)), axis=0, zi=start
    )[0]


def independent(rng, link, view, n_rows=500):
    return shown(linked(rng.normal(size=(n_rows, N_COLUMNS)), link), view), {}


def in_order(rng, link, view, keys):
    return independent(rng, link, view)[0].sort_values(keys, kind="stable"), {}


def autocorrelated(rng, link, view, n_rows, memory):
    return shown(linked(memory_noise(rng, n_rows, memory), link), view), {}


def random_walks(rng, link, view):
    walks = linked(rng.normal(size=(500, N_COLUMNS)), link).cumsum(axis=0)
    return shown((walks - walks.mean(axis=0)) / walks.std(axis=0), view), {}


def faint_drifts(rng, link, view):
    """Noise plus a random walk, which goes from a twentieth of the noise to four times it."""
    walks = rng.normal(size=(2000, N_COLUMNS)).cumsum(axis=0)
    sizes = np.geomspace(0.05, 4, N_COLUMNS)
    noisy = (walks - walks.mean(axis=0)) / walks.std(axis=0) * sizes + rng.normal(size=walks.shape)
    return shown(linked(noisy / np.sqrt(1 + sizes**2), link), view), {}


def seasons(rng, link, view):
    """Monthly series for 50 years, each with its own peak."""
    waves = np.sin(2 * np.pi * (np.arange(600)[:, None] / 12 + rng.random(N_COLUMNS)))
    return shown(linked(waves * 0.8 + rng.normal(size=waves.shape) * 0.8, link), view), {}


def clustered(rng, link, view, n_clusters, size, share=0.5, memory=0.0, named=True):
    """Clusters of uneven size, each with its own means, which make ``share`` of the variance."""
    clusters = np.arange(n_clusters).repeat(rng.integers(size // 2, size * 3 // 2 + 1, n_clusters))
    means = rng.normal(size=(n_clusters, N_COLUMNS))[clusters]
    latent = share**0.5 * means + (1 - share) ** 0.5 * memory_noise(rng, len(clusters), memory)
    table = shown(linked(latent, link), view)
    if not named:
        return table, {}
    return table.assign(id=clusters).sample(frac=1, random_state=rng), {"cluster": "id"}


def weighted(rng, link, view):
    """People are likelier to answer if they are high on both of two columns, which links those in the sample."""
    latent = linked(rng.normal(size=(6000, N_COLUMNS)), link)
    chances = np.where((latent[:, -1] > 0) & (latent[:, -2] > 0), 0.3, 0.07) * rng.uniform(
        0.5, 1.5, len(latent)
    )
    answered = rng.random(len(latent)) < chances
    return shown(latent[answered], view).assign(w=1 / chances[answered]), {"weights": "w"}


def repeated(rng, link, view):
    table = independent(rng, link, view - (view % 4 == 2))[
        0
    ]  # Among eight binary columns, repeats cannot be told.
    return pd.concat([table, table[::2]]).sample(frac=1, random_state=rng), {}


def rare_events(rng, link, view, memory=0.0):
    events = linked(memory_noise(rng, 20_000, memory), link) > -ndtri(np.geomspace(0.02, 0.002, N_COLUMNS))
    return pd.DataFrame(events, columns=[f"x{place}" for place in range(N_COLUMNS)]), {}


KINDS = {
    "Independent, 500 rows": independent,
    "Sorted by one column": partial(in_order, keys=["x1"]),
    "Sorted by three": partial(in_order, keys=["x2", "x1", "x5"]),
    "Half of the rows twice": repeated,
    "AR(0.8), 30 rows": partial(autocorrelated, n_rows=30, memory=0.8),
    "AR(0.4), 200 rows": partial(autocorrelated, n_rows=200, memory=0.4),
    "AR(0.8), 1,000 rows": partial(autocorrelated, n_rows=1000, memory=0.8),
    "AR(0.98), 10,000 rows": partial(autocorrelated, n_rows=10_000, memory=0.98),
    "Random walks, 500 rows": random_walks,
    "Faint and strong drifts, 2,000 rows": faint_drifts,
    "Seasons, 600 rows": seasons,
    "10 clusters of 60": partial(clustered, n_clusters=10, size=60),
    "30 clusters of 60": partial(clustered, n_clusters=30, size=60),
    "100 clusters of 10": partial(clustered, n_clusters=100, size=10),
    "500 clusters of 3": partial(clustered, n_clusters=500, size=3),
    "30 clusters, columns constant in each": partial(clustered, n_clusters=30, size=60, share=1.0),
    "100 adjacent clusters, no option": partial(clustered, n_clusters=100, size=10, named=False),
    "Weighted, about 770 rows": weighted,
    "Rare events, 20,000 rows": rare_events,
    "Rare events in bursts": partial(rare_events, memory=0.9),
}
