"""How often the default regression selects nothing from pure noise, and finds 20 true columns among 1,000.

Usage: python benchmarks/regression/wide.py
"""

import numpy as np

from penselect import select_subset
from penselect.simulate import correlated_design


def chosen(rng, n, truth):
    design = correlated_design(n, truth, random_state=rng)
    return select_subset(design.x, design.sample(rng)).support


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for p in (10, 40, 200, 1000, 5000):
        print(
            f"n = 100, p = {p}: empty in "
            f"{np.mean([not chosen(rng, 100, np.zeros(p)).any() for _ in range(50)]):.0%} of 50 draws"
        )
    truths = [rng.permutation(1000) < 20 for _ in range(10)]
    print(
        "20 of 1,000, n = 300: all found in "
        f"{sum(chosen(rng, 300, truth)[truth].all() for truth in truths)} of 10 draws"
    )
