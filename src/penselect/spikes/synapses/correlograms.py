"""A recording's correlograms, in bins of half the graph's width."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from penselect._utils.parallel import run_tasks, split_into_batches
from penselect._utils.types import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array
from penselect.spikes.synapses.count_kernels import count_followers

BINS = 100
"""On each side of 0. By default they reach 50 ms, which is enough to tell a synapse from a rhythm."""

FAR = slice(60, None)
"""The bins that no synapse or burst reaches."""

_COST_PER_FOLLOWER = 6
# Sorting loses spikes that overlap, or counts one twice. So the first bin is never used, nor are the next few while
# both sides have under this share of the counts in the bins beyond.
_MAX_BLIND = 7
_BLIND_FRACTION = 0.5
_BEYOND = slice(_MAX_BLIND, 2 * _MAX_BLIND)
_MIN_LEVEL = 3.0
_PATCH = 4  # bins on each side, whose mean stands in for the blind ones


@dataclass(frozen=True, eq=False)
class Correlograms:
    """Those of all units.

    Attributes
    ----------
    counts : (units, units, BINS)
        The second unit's spikes in each bin after the first's.
    exposures : (units, units)
        The first unit's spikes while the second was observed.
    shrinkage : (units, units, BINS) or None
        The factors by which the counts' deviations were shrunk, where a covariate's peak was taken out.
    """

    counts: Float32Array
    exposures: Int64Array
    shrinkage: Float32Array | None = None

    def scales(self, ends: Int64Array, kernels: Float64Array) -> Float64Array:
        """Pairs x directions x kernels: what turns counts under a kernel into spikes for each of the source's."""
        both = (ends, ends[:, ::-1])
        shrinkage = np.ones((len(ends), 2, len(kernels)))
        if self.shrinkage is not None:
            shrinkage = self.shrinkage[both] @ kernels.T / kernels.sum(axis=1)
        return shrinkage / np.maximum(self.exposures[both], 1)[:, :, None]

    def both_sides(self, ones: Int64Array, others: Int64Array) -> Float64Array:
        """Pairs x (after, before) x bins, where the others' spikes come after or before the ones'."""
        return np.stack([self.counts[ones, others], self.counts[others, ones]], axis=1).astype(np.float64)


def count_correlograms(trains: Sequence[Float64Array], step: float, n_jobs: int | None) -> Correlograms:
    """From each unit's times in bins, on a clock of the given ``step``.

    Each time is spread at random over its step. Otherwise the bins would hold unequal numbers of steps.
    """
    sizes = np.array(list(map(len, trains)), dtype=np.int64)
    times = np.concatenate(trains)
    times += step * np.random.default_rng(0).random(len(times))
    order = np.argsort(times, kind="stable")
    times = times[order]
    units = np.repeat(np.arange(len(trains), dtype=np.int32), sizes)[order]
    indices = np.empty(len(times), dtype=np.int64)
    indices[order] = np.arange(len(times))
    own = np.split(indices, sizes.cumsum()[:-1])

    n_followers = BINS * len(times) / max(np.ptp(times), BINS) if len(times) else 0
    parts = split_into_batches(len(trains), _COST_PER_FOLLOWER * (1 + n_followers) * sizes.mean())
    counts = np.zeros((len(trains), len(trains), BINS), dtype=np.float32)
    tasks = [(times, units, own[part], counts[part]) for part in parts]
    list(run_tasks(_count_spike_pairs, tasks, n_jobs=n_jobs, label="Correlograms", needs="memory"))
    return Correlograms(counts, np.broadcast_to(sizes[:, None], counts.shape[:2]))


def _count_spike_pairs(
    times: Float64Array, units: Int32Array, own: list[Int64Array], counts: Float32Array
) -> None:
    for spikes, out in zip(own, counts, strict=True):
        count_followers(times, units, spikes, out)


def find_censored_bins(correlograms: Correlograms, ends: Int64Array, shares_shank: BoolArray) -> Int64Array:
    """How many bins on each side of 0 say nothing of each pair. Pairs on one shank have at least those of them all."""
    ones, others = ends.T
    near = correlograms.counts[:, :, : _BEYOND.stop]
    sides = np.stack([near[ones, others], near[others, ones]], axis=1)
    return np.maximum(
        _count_censored_bins(sides),
        _count_censored_bins(sides[shares_shank].sum(axis=0, keepdims=True)) * shares_shank,
    )


def _count_censored_bins(sides: Float32Array) -> Int64Array:
    level = sides[:, :, _BEYOND].mean(axis=2).min(axis=1)
    is_low = sides[:, :, 1:_MAX_BLIND].max(axis=1) < _BLIND_FRACTION * level[:, None]
    # Among few counts, a bin is often empty by chance.
    return 1 + is_low.cumprod(axis=1).sum(axis=1) * (level >= _MIN_LEVEL)


def fill_censored_bins(sides: Float64Array, n_blind: Int64Array) -> Float64Array:
    """With the blind bins at the level of those beside them, on both sides alike, so that they show no direction."""
    past = np.arange(BINS) - n_blind[:, None]
    level = (sides.mean(axis=1) * ((past >= 0) & (past < _PATCH))).sum(axis=1) / _PATCH
    return np.where(past[:, None] < 0, level[:, None, None], sides)
