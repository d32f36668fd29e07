"""A default fit of a large raster with a planted sparse graph, beside one float32 X.T @ X.

Usage: python benchmarks/scale.py [UNITS] [BINS]
"""

import resource
import sys
import time

import numpy as np

from penselect import InteractionGraph, SpikeTrains


def planted(units, bins, rng):
    """About 3% activity. Each unit fires more often in the bins of one earlier unit, so the graph is a tree."""
    rows, edges = [], set()
    for unit in range(units):
        own = rng.integers(bins, size=rng.poisson(0.029 * bins))
        if unit:
            parent = int(rng.integers(unit))
            own = np.append(own, rows[parent][rng.random(len(rows[parent])) < 0.04])
            edges.add(frozenset((parent, unit)))
        rows.append(np.unique(own).astype(np.int32))
    return SpikeTrains.from_trains({unit: (own + 0.5) * 0.01 for unit, own in enumerate(rows)}), edges


if __name__ == "__main__":
    units, bins = (*map(int, sys.argv[1:]), *(1000, 360_000)[len(sys.argv) - 1 :])
    InteractionGraph().fit(planted(40, 20_000, np.random.default_rng(1))[0].bin(0.01))  # compiles
    spikes, truth = planted(units, bins, np.random.default_rng(0))
    start = time.perf_counter()
    raster = spikes.bin(0.01)
    found = InteractionGraph().fit(raster).graph_.pairs
    seconds, memory = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    dense = np.asarray(raster, dtype=np.float32)
    start = time.perf_counter()
    dense.T @ dense
    product = time.perf_counter() - start
    f1 = 2 * len(found & truth) / (len(found) + len(truth))
    print(
        f"activity {dense.mean():.1%}, F1 {f1:.3f}, {memory:.2f} GB, {seconds:.1f} s = "
        f"{seconds / product:.1f} x {product:.2f} s"
    )
