"""What the screen of very wide tables costs: wrong edges with it and without, on tables that are narrow enough for both.

Each table sets independent draws of one family side by side.

Usage: python benchmarks/accuracy/screened.py [SEED]
"""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
from families import FAMILIES
from joblib import Parallel, delayed
from mixed_families import MIXED
from scipy.linalg import block_diag

from penselect import interaction_graph
from penselect.graph import screening

N_ROWS = 1500
N_COLUMNS = 200


def side_by_side(rng, family):
    draws = [family(rng, N_ROWS)]
    while sum(len(truth) for _, truth in draws) < N_COLUMNS:
        draws.append(family(rng, N_ROWS))
    table = pd.concat([pd.DataFrame(own) for own, _ in draws], axis=1, ignore_index=True)
    return table, block_diag(*(truth for _, truth in draws))


def line(seed, name, family):
    table, adjacency = side_by_side(np.random.default_rng(seed), family)
    truth = set(map(frozenset, np.argwhere(adjacency).tolist()))
    found = {"family": name, "edges": len(truth)}
    for label, most in (("screened", 0), ("whole", table.shape[1])):
        with patch.object(screening, "MAX_UNSCREENED", most):
            pairs = interaction_graph(table, n_jobs=1).pairs
        found |= {f"{label}, false": len(pairs - truth), f"{label}, missed": len(truth - pairs)}
    return found


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    families = (FAMILIES | MIXED).items()
    lines = Parallel(-1)(delayed(line)([seed, place], *own) for place, own in enumerate(families))
    table = pd.DataFrame(lines).set_index("family")
    table.loc["total"] = table.sum()
    print(table.to_string())
