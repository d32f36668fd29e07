"""How many columns a logistic or Poisson search proves with the default effort, at 500 rows.

Usage: python benchmarks/regression/reach.py [DRAWS] [SEED] [FAMILY ...]
"""

import numpy as np
from grid import UNITS, arguments, target

from penselect import select_subset
from penselect.simulate import correlated_design

N_ROWS = 500
# The number of true columns among p, and about the normal score of each.
SIGNALS = {"none": lambda p: (0, 0), "five strong": lambda p: (5, 10), "half, weak": lambda p: (p // 2, 3)}


def is_proven(rng, family, n_columns, n_true, strength):
    truth = (
        (rng.permutation(n_columns) < n_true)
        * rng.choice([-1, 1], n_columns)
        * strength
        * UNITS[family]
        / N_ROWS**0.5
    )
    x = correlated_design(N_ROWS, truth, random_state=rng).x
    return select_subset(x, target(rng, family, x @ truth), family=family).exact


if __name__ == "__main__":
    n_draws, seed, families = arguments(5)
    rng = np.random.default_rng(seed)
    for family in (own for own in families if own != "gaussian"):
        for name, signal in SIGNALS.items():
            counts = {}
            for n_columns in (30, 35, 40, 50, 60, 70):
                counts[n_columns] = sum(
                    is_proven(rng, family, n_columns, *signal(n_columns)) for _ in range(n_draws)
                )
                if not counts[n_columns]:
                    break
            print(f"{family}, {name}: proven of {n_draws}, by columns: {counts}", flush=True)
