"""Small generated inputs that several test files use."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def edge_set(edges):
    return {frozenset(pair) for pair in zip(edges["source"], edges["target"], strict=True)}


def pairs(*words):
    return {frozenset(word) for word in words}


def noisy(rng, column, flip=0.15):
    return column ^ (rng.random(len(column)) < flip)


def chain(rng, n=1500, names="abcde"):
    """Binary columns, each a noisy copy of the one before."""
    columns = [rng.integers(0, 2, n)]
    for _ in names[1:]:
        columns.append(noisy(rng, columns[-1], 0.2))
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def sticky(rng, n, sites, switch=0.03):
    """Independent binary series that seldom switch."""
    return np.cumsum(rng.random((n, sites)) < switch, axis=0) % 2


def regression(seed, n, p, true=(), noise=1.0, rho=0.5):
    """Columns with correlation rho ** distance, and the sum of the true ones plus noise."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    for column in range(1, p):
        x[:, column] = rho * x[:, column - 1] + (1 - rho**2) ** 0.5 * x[:, column]
    return x, x[:, list(true)].sum(axis=1) + noise * rng.normal(size=n)


def survey(n=500, seed=0):
    """Six five-point items, with the edges Q1-Q2, Q2-Q3 and Q4-Q5."""
    latent = np.random.default_rng(seed).normal(size=(n, 6))
    for item, source, weight in ((1, 0, 0.8), (2, 1, 0.8), (4, 3, -0.8)):
        latent[:, item] = weight * latent[:, source] + 0.6 * latent[:, item]
    answers = np.digitize(latent, [-1.1, -0.35, 0.35, 1.1]) + 1
    return pd.DataFrame(answers, columns=[f"Q{item}" for item in range(1, 7)])


SURVEY_EDGES = pairs(("Q1", "Q2"), ("Q2", "Q3"), ("Q4", "Q5"))


def poisson_trains(units, seconds=60.0, rate=4.0, seed=0):
    """Independent trains, on a clock of 10 microseconds."""
    rng = np.random.default_rng(seed)
    return {unit: np.sort(rng.uniform(0, seconds, int(rate * seconds))).round(5) for unit in units}


def drifting(rng, n, columns, memory):
    """Independent autoregressions, each with steps of variance 1."""
    return lfilter([1], [1, -memory], rng.normal(size=(n, columns)), axis=0)


def visits(rng, n_people=30, n_visits=60, columns="abcdef"):
    """Independent five-point items with a mean for each person, in any order, with the column "id"."""
    people = np.arange(n_people).repeat(n_visits)
    latent = rng.normal(size=(n_people, len(columns)))[people] + rng.normal(size=(len(people), len(columns)))
    table = pd.DataFrame(np.digitize(latent, [-1.5, -0.5, 0.5, 1.5]), columns=list(columns))
    return table.assign(id=people).sample(frac=1, random_state=rng)


def family_target(rng, family, links):
    """A target of one family with a given linear predictor. Counts have a mean of 3 where that is 0."""
    if family == "binomial":
        return 1.0 * (rng.logistic(size=len(links)) < links)
    return (
        1.0 * rng.poisson(3 * np.exp(links)) if family == "poisson" else links + rng.normal(size=len(links))
    )
