"""False share, wrong columns and coverage of the default regression over a grid, beside abess.

Usage: python benchmarks/regression/grid.py [DRAWS] [SEED] [FAMILY ...]
Searches get a fiftieth of the default effort, so that the grid ends within the hour.
"""

import sys
import warnings
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

from penselect import select_subset
from penselect.simulate import correlated_design

# Rows, columns, and true columns among those.
SHAPES = [
    (100, 10, 3),
    (100, 30, 5),
    (200, 300, 5),
    (500, 10, 5),
    (500, 20, 10),
    (500, 30, 20),
    (500, 100, 10),
]
# About the normal score that a true column would have among independent ones.
STRENGTHS = [3.3, 5, 10]
CORRELATIONS = [0, 0.5, 0.8, 0.9]
FAMILIES = ["gaussian", "binomial", "poisson"]
MEAN_COUNT = 3.0
# The coefficient that has the information of 1 for a normal target.
UNITS = {"gaussian": 1.0, "binomial": 2.4, "poisson": MEAN_COUNT**-0.5}


def target(rng, family, links):
    if family == "binomial":
        return 1.0 * (rng.random(len(links)) < special.expit(links))
    if family == "poisson":
        return 1.0 * rng.poisson(MEAN_COUNT * np.exp(links) / np.exp(links).mean())
    return links + rng.normal(size=len(links))


def abess_support(family, x, y):
    import abess

    model = {"gaussian": abess.LinearRegression, "binomial": abess.LogisticRegression}.get(
        family, abess.PoissonRegression
    )
    with warnings.catch_warnings(action="ignore"):
        return model(thread=1).fit(x, y).coef_ != 0


def draw(seed, family, shape, strength, correlation, with_peer):
    rng = np.random.default_rng(seed)
    n_rows, n_columns, n_true = shape
    is_true = rng.permutation(n_columns) < n_true
    truth = is_true * rng.choice([-1, 1], n_columns) * strength * UNITS[family] / n_rows**0.5
    x = correlated_design(n_rows, truth, correlation=correlation, random_state=rng).x
    y = target(rng, family, x @ truth)
    fit = select_subset(x, y, family=family, effort=0.02, n_jobs=1)
    table = fit.coefficient_table
    line = {
        "family": family,
        "shape": shape,
        "strength": strength,
        "correlation": correlation,
        "false": (fit.support & ~is_true).sum() / max(fit.support.sum(), 1),
        "wrong": (fit.support != is_true).sum(),
        "criterion": (fit.candidates["by_criterion"] != is_true).sum(),
        "selected": fit.support.sum(),
        "covered": ((table["low"] <= truth[fit.support]) & (truth[fit.support] <= table["high"])).sum(),
    }
    if with_peer:
        peer = abess_support(family, x, y)
        line |= {
            "abess": (peer != is_true).sum(),
            "abess_false": (peer & ~is_true).sum() / max(peer.sum(), 1),
        }
    return line


def run(n_draws, seed, families, with_peer):
    cells = list(product(families, SHAPES, STRENGTHS, CORRELATIONS, range(n_draws)))
    seeds = np.random.SeedSequence(seed).spawn(len(cells))
    return pd.DataFrame(
        Parallel(-1)(
            delayed(draw)(own, *cell[:-1], with_peer) for own, cell in zip(seeds, cells, strict=True)
        )
    )


def summary(lines, keys):
    means = lines.groupby(keys).mean(numeric_only=True)
    means = means.drop(columns=["strength", "correlation"], errors="ignore")
    return means.assign(covered=means["covered"] / means["selected"]).round(3).to_string()


def report(lines):
    for keys in (["family"], ["family", "correlation"], ["family", "shape"], ["family", "strength"]):
        print(summary(lines, keys), end="\n\n")
    cells = lines.groupby(["family", "shape", "strength", "correlation"])["false"].agg(["mean", "sem"])
    n_over = (cells["mean"] - 2 * cells["sem"] > 0.05).sum()
    print(f"{n_over} of {len(cells)} cells have a false share two standard errors above 5%. The highest:")
    print(cells.nlargest(8, "mean").round(3).to_string())


def arguments(usual_draws):
    """The draws, the seed and the families."""
    words = sys.argv[1:]
    return int(words[0]) if words else usual_draws, int(words[1]) if words[1:] else 0, words[2:] or FAMILIES


if __name__ == "__main__":
    report(run(*arguments(50), find_spec("abess") is not None))
