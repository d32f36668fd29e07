"""Error rates and power by kind of rows, for graphs, their intervals and comparisons. The kinds are in row_kinds.py.

Usage: python benchmarks/rows.py [--draws 200] [--seed 0] [--jobs -1] [WORD ...]

Words choose the kinds whose names have one of them.
"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from row_kinds import CHAIN, KINDS, N_LINKED

from penselect import bootstrap_graph, compare_graphs, interaction_graph

LINK = 0.5
WEAKENED = 0.1
CONTINUOUS = 0  # the view in which the true effects are known
NO_TRUE_EFFECT = ("Rare", "Random walks", "Seasons")
HEADINGS = [
    "Any edge in noise",
    "False share",
    "Edges found",
    "Intervals cover",
    "Differs, no change",
    "Change found",
]


def true_effects():
    """The partial correlations of the chain's columns."""
    places = np.arange(N_LINKED)
    precision = np.linalg.inv(LINK ** np.abs(places[:, None] - places))
    effects = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    return {(f"x{place}", f"x{place + 1}"): effects[place, place + 1] for place in places[:-1]}


def edges(kind, rng, view, link):
    table, options = KINDS[kind](rng, link, view)
    return interaction_graph(table, n_jobs=1, **options).pairs


def any_edge(kind, rng, view):
    return len(edges(kind, rng, view, 0.0)) > 0


def false_share_and_power(kind, rng, view):
    """Given a rounded column, its two neighbors truly depend on each other a little, so that pair is not false."""
    found = edges(kind, rng, view, LINK)
    false = (
        found - CHAIN
        if view % 4 == CONTINUOUS
        else {pair for pair in found if not pair <= frozenset().union(*CHAIN)}
    )
    return len(false) / max(len(found), 1), len(found & CHAIN) / len(CHAIN)


def covered_and_reported(kind, rng, view):
    """A false edge counts too, with a true effect of 0."""
    table, options = KINDS[kind](rng, LINK, CONTINUOUS)
    found = bootstrap_graph(table, n_resamples=20, random_state=rng, n_jobs=1, **options).edges.dropna(
        subset="effect"
    )
    truth = np.array(
        [true_effects().get(pair, 0.0) for pair in zip(found["source"], found["target"], strict=True)]
    )
    return ((found["effect_low"] <= truth) & (truth <= found["effect_high"])).sum(), len(found)


def differs(kind, rng, view, last_link=LINK):
    one, options = KINDS[kind](rng, LINK, view)
    other, _ = KINDS[kind](rng, [LINK, LINK, last_link], view)
    if "cluster" in options:
        other["id"] += one["id"].max() + 1
    return (
        compare_graphs(one, other, n_permutations=399, random_state=rng, n_jobs=1, **options).pvalue <= 0.05
    )


def measure(pool, kind, draws, seed):
    def mean(study, count, *arguments):
        seeds = [
            [seed, list(KINDS).index(kind), len(study.__name__), len(arguments), draw]
            for draw in range(count)
        ]
        calls = (delayed(study)(kind, np.random.default_rng(own), own[-1], *arguments) for own in seeds)
        return np.mean(pool(calls), axis=0)

    covered, reported = (0, 0) if kind.startswith(NO_TRUE_EFFECT) else mean(covered_and_reported, draws // 4)
    return [
        mean(any_edge, draws),
        *mean(false_share_and_power, draws),
        covered / reported if reported >= 1 else np.nan,
        mean(differs, draws),
        mean(differs, draws // 4, WEAKENED),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    print("| Rows |", " | ".join(HEADINGS), "|\n" + "|---" * (1 + len(HEADINGS)) + "|")
    with Parallel(options.jobs) as pool:
        for kind in (
            kind for kind in KINDS if not options.words or any(word in kind for word in options.words)
        ):
            rates = measure(pool, kind, options.draws, options.seed)
            print(
                f"| {kind} |",
                " | ".join("-" if np.isnan(rate) else f"{rate:.1%}" for rate in rates),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
