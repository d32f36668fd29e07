"""Inputs that are shaped as people's data are: strongly dependent, mixed, or very wide."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

LOADING = 0.7


def items(rng, n_rows, n_items=30, n_levels=5):
    """Answers that all measure one trait."""
    scores = LOADING * rng.normal(size=(n_rows, 1)) + (1 - LOADING**2) ** 0.5 * rng.normal(
        size=(n_rows, n_items)
    )
    cuts = ndtri(np.arange(1, n_levels) / n_levels)
    return pd.DataFrame(cuts.searchsorted(scores + rng.normal(0, 0.3, n_items)) + 1).add_prefix("item ")


def chain(rng, n_rows, n_columns, memory=0.6):
    """Normal columns, each of which follows the one before it."""
    scores = rng.standard_normal((n_columns, n_rows), dtype=np.float32)
    for column in range(1, n_columns):
        scores[column] = memory * scores[column - 1] + (1 - memory**2) ** 0.5 * scores[column]
    return scores.T


def binary_chain(rng, n_rows, n_columns):
    """Each column copies the one before it in three rows of ten."""
    columns = rng.integers(0, 2, (n_columns, n_rows), dtype=np.uint8)
    for column in range(1, n_columns):
        np.copyto(columns[column], columns[column - 1], where=rng.random(n_rows, np.float32) < 0.3)
    return columns.T


def genotypes(rng, n_rows, n_columns):
    """Counts of the rarer allele, with linkage between adjacent markers."""
    cuts = ndtri(rng.uniform(0.05, 0.5, n_columns))
    return sum((chain(rng, n_rows, n_columns, 0.8) < cuts).astype(np.int8) for _ in range(2))


def expression(rng, n_rows, n_columns):
    """Skewed measurements, each tied to its neighbors."""
    return np.exp(chain(rng, n_rows, n_columns))


def mixed(rng, n_rows, n_columns=24):
    """A chain of measurements, five-point answers, yes/no answers and unordered words, in turn."""
    scores = chain(rng, n_rows, n_columns)
    words = np.array(["north", "east", "south", "west"])
    kinds = [
        lambda own: own.astype(float),
        lambda own: np.searchsorted([-1, -0.3, 0.3, 1], own),
        lambda own: own > 0,
        lambda own: words[np.searchsorted([-0.7, 0, 0.7], own)],
    ]
    return pd.DataFrame({f"column {place}": kinds[place % 4](own) for place, own in enumerate(scores.T)})


def factors(rng, n_rows, levels=(200, 200, 200, 50)):
    """A table of wide factors and five numbers, with a target that follows the first and last factor and one number."""
    codes = [rng.integers(0, count, n_rows) for count in levels]
    table = pd.DataFrame(
        {f"factor {place}": np.char.add("level ", own.astype(str)) for place, own in enumerate(codes)}
    )
    table[[f"number {place}" for place in range(5)]] = rng.normal(size=(n_rows, 5))
    effects = sum(rng.normal(size=levels[place])[codes[place]] for place in (0, -1))
    return table, effects + table["number 0"].to_numpy() + rng.normal(size=n_rows)


def predictors(rng, n_rows, n_columns, family="gaussian", n_true=5):
    """Columns with a correlation of 0.5 between neighbors, and a target that a few of them explain."""
    x = np.ascontiguousarray(chain(rng, n_rows, n_columns, 0.5), dtype=float)
    links = x @ (rng.permutation(n_columns) < n_true)
    if family == "binomial":
        return x, 1.0 * (rng.random(n_rows) < expit(links))
    if family == "poisson":
        return x, 1.0 * rng.poisson(np.exp(0.5 + 0.3 * links))
    return x, links + rng.normal(size=n_rows)
