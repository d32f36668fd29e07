"""The directed graph on simulated networks whose synapses are known, and on uncoupled neurons.

Usage: python benchmarks/synapses.py [--seed 0] [--draws 3] [--glmcc FOLDER] [--scale]

FOLDER holds glmcc.py, from Kobayashi et al. (2019). It runs with a delay of 2 ms, and its authors' other settings.
"""

import argparse
import contextlib
import io
import resource
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np

from penselect import SpikeTrains, directed_graph
from penselect.simulate import SpikingNetwork

REGIMES = {
    "quiet": {},
    "up-down, bursts": {"drive": "up-down", "bursts": 0.25},
    "theta, bursts": {"drive": "theta", "bursts": 0.25},
    "stimulus": {"drive": "stimulus"},
}
N_NEURONS, N_RECORDED, SECONDS = 60, 30, 1800
NULL_DRAWS = 100


def our_signs(times, units, count):
    edges = directed_graph(SpikeTrains(times, units), n_jobs=1).edges
    signs = np.zeros((count, count))
    signs[edges["source"].to_numpy(int), edges["target"].to_numpy(int)] = edges["sign"]
    return signs


def glmcc_signs(times, units, count):
    import glmcc

    decay, smoothness, delay, chi2, margin, fewest = 4, 4000, 2, 16.3, 1.277, 10
    signs = np.zeros((count, count))
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        files = [Path(folder, f"{unit}.txt") for unit in range(count)]
        for unit, file in enumerate(files):
            np.savetxt(file, np.sort(times[units == unit]) * 1000, "%.3f")
        for one, other in combinations(range(count), 2):
            lags, counts, *sizes = glmcc.linear_crossCorrelogram(files[other], files[one], times.max() + 1)
            fit = np.ravel(glmcc.GLMCC(counts, lags, [decay, decay], smoothness, *sizes, delay)[0])
            for pair, turn, weight in (((one, other), 1, fit[-2]), ((other, one), -1, fit[-1])):
                expected = np.exp(fit[50 + turn * (delay + np.arange(decay))]).sum()
                signs[pair] = np.sign(weight) * (
                    expected > fewest and abs(weight) > margin * (chi2 / expected) ** 0.5
                )
    return signs


def scores(signs, truth):
    """Precision, recall and Matthews correlation. A hit needs the right direction and sign."""
    found, real = (own[~np.eye(len(truth), dtype=bool)] for own in (signs, np.sign(truth)))
    hits = np.count_nonzero((found == real) & (real != 0))
    false, missed = np.count_nonzero(found) - hits, np.count_nonzero(real) - hits
    empty = np.count_nonzero((found == 0) & (real == 0))
    spread = np.sqrt(float(hits + false) * (hits + missed) * (empty + false) * (empty + missed))
    return (
        hits / max(hits + false, 1),
        hits / (hits + missed),
        (hits * empty - false * missed) / max(spread, 1),
    )


def measure(method, times, units, truth):
    start = time.process_time()
    signs = method(times, units, len(truth))
    return [*scores(signs, truth), time.process_time() - start]


def recording(rng, regime):
    """Half of a network is recorded, so the rest is common input. Its synapses are weak enough to be missed."""
    network = SpikingNetwork.random(N_NEURONS, density=0.08, random_state=rng)
    network = SpikingNetwork(0.6 * network.weights, network.delays, network.rates)
    times, units = network.sample(SECONDS, random_state=rng, **regime)
    is_recorded = units % (N_NEURONS // N_RECORDED) == 0
    step = N_NEURONS // N_RECORDED
    return times[is_recorded], units[is_recorded] // step, network.weights[::step, ::step]


def any_edge(rng, regime):
    network = SpikingNetwork.random(15, density=0, random_state=rng)
    return our_signs(*network.sample(400, random_state=rng, **regime), 15).any()


def scale(rng):
    for count in (30, 100, 300, 1000):
        spikes = SpikeTrains.from_trains(
            {unit: np.sort(rng.uniform(0, 3600, 18_000)) for unit in range(count)}
        )
        start = time.perf_counter()
        directed_graph(spikes, n_jobs=1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{count:,} units at 5 Hz for an hour: {time.perf_counter() - start:.2f} s, {peak:.2f} GB",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--glmcc")
    parser.add_argument("--scale", action="store_true")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    directed_graph(
        SpikeTrains(*SpikingNetwork.random(5, random_state=0).sample(100, random_state=0))
    )  # compiles
    if options.scale:
        return scale(rng)
    methods = {"penselect": our_signs}
    if options.glmcc:
        sys.path.insert(0, options.glmcc)
        methods["GLMCC"] = glmcc_signs
    print(
        "| Drive | Method | Precision | Recall | Matthews | Seconds | Uncoupled draws with an edge |\n"
        + "|---" * 7
        + "|"
    )
    for name, regime in REGIMES.items():
        recordings = [recording(rng, regime) for _ in range(options.draws)]
        in_noise = f"{np.mean([any_edge(rng, regime) for _ in range(NULL_DRAWS)]):.0%}"
        for label, method in methods.items():
            means = np.mean([measure(method, *own) for own in recordings], axis=0)
            cells = [name, label, *(f"{mean:.2f}" for mean in means), in_noise if method is our_signs else ""]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
