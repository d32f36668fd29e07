"""Rows that are exact repeats of others, more often than chance would make them.

Dependent columns make equal rows too. But then they also make nearly equal ones, and rows that were entered twice
do not.
"""

import math

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_count
from penselect.data.dataset import EncodedDataset

_MAX_SAMPLED = 300  # distinct rows, whose chances of a repeat stand for all
_SAMPLE_BUDGET = 3e8  # cells to compare, for which the sample shrinks
_MIN_SAMPLED = 20
# Dependence makes a row likelier than its near ones by about as much as it made those likelier, up to this factor.
_MAX_GROWTH = 8.0
# Repeats are unexplained from this many times those that are expected, plus this many, and this share of the rows.
_MARGIN = 3.0
_MIN_REPEATS = 8
_MIN_FRACTION = 0.01
_MAX_COUNTED = 3  # repeats of one row, so that a few common rows do not decide
# Counts with a common divisor were multiplied by it, from so many distinct rows on. Fewer may be round by design.
_MIN_MULTIPLIED = 25


def hash_rows(field: EncodedDataset) -> Int64Array:
    """A number for each row, which two rows share only if they are equal, but for a chance of 2 ** -64."""
    rng = np.random.default_rng(0)
    keys = np.zeros(field.n_rows, dtype=np.uint64)
    for index, site in enumerate(field.sites):
        if site.values is not None:
            positions = field.positions[index]
            keys += rng.integers(2**64, size=positions.max() + 1, dtype=np.uint64)[positions]
            continue
        for rows, key in zip(
            site.features, rng.integers(2**64, size=len(site.features), dtype=np.uint64), strict=True
        ):
            keys[rows] += key
    return keys.view(np.int64)


def find_duplicate_rows(field: EncodedDataset) -> Int64Array:
    """The rows that repeat an earlier one, where chance cannot explain that."""
    keys = hash_rows(field)
    in_order = np.sort(keys)
    if np.count_nonzero(in_order[1:] == in_order[:-1]) < max(_MIN_REPEATS, _MIN_FRACTION * field.n_rows):
        return keys[:0]
    _, firsts, patterns, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    kept = _compute_retained_counts(field, firsts, counts)
    if (kept == counts).all():
        return keys[:0]
    order = np.argsort(patterns, kind="stable")
    n_earlier = np.empty(field.n_rows, dtype=np.int64)
    n_earlier[order] = np.arange(field.n_rows) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.flatnonzero(n_earlier >= kept[patterns])


def describe_duplicate_rows(n_repeats: int, n_rows: int) -> str:
    return (
        f"{format_count(n_repeats, 'row')} of {n_rows:,} left out: each repeats another exactly, which chance cannot "
        "explain. If they are separate observations, give a column of their counts, or of ones (--counts)."
    )


def _compute_retained_counts(field: EncodedDataset, firsts: Int64Array, counts: Int64Array) -> Int64Array:
    """How often to keep each distinct row, given the first row and the count of each."""
    divisor = int(np.gcd.reduce(counts))
    # A designed experiment, or a made-up table, has every possible row equally often.
    is_designed = np.ptp(counts) == 0 and math.log(len(counts)) > np.log(field.n_codes).sum() / 2
    # Counts are often published in fives or tens, and a table that was expanded from them has equal rows together.
    is_designed |= divisor % 5 == 0 and bool(
        (np.diff(np.sort(firsts)) == counts[np.argsort(firsts)][:-1]).all()
    )
    if divisor > 1 and not is_designed and len(counts) >= _MIN_MULTIPLIED:
        return _compute_retained_counts(field, firsts, counts // divisor)
    if np.count_nonzero(counts > 1) < max(_MIN_REPEATS, _MIN_FRACTION * len(counts)):
        return counts
    expected_matches = _ExpectedMatches(field, firsts, counts)
    # The keys are as good as random, so the first are a fair sample, whatever the order of the rows.
    n_sampled = int(np.clip(_SAMPLE_BUDGET / len(firsts) / len(field), _MIN_SAMPLED, _MAX_SAMPLED))
    sample = np.arange(min(n_sampled, len(firsts)))
    # Most tables have their repeats explained even by independent columns, which is quick to see.
    for expected in (expected_matches.if_independent, expected_matches.given_near_rows):
        by_chance = len(counts) * np.minimum(expected(sample), _MAX_COUNTED).mean()
        if np.minimum(counts - 1, _MAX_COUNTED).sum() < _MARGIN * by_chance + _MIN_REPEATS:
            return counts
    # A row that is common by nature, as one with no symptom is, keeps its share.
    kept = np.ones(len(counts), dtype=np.int64)
    commonest = np.argsort(-counts, kind="stable")[:n_sampled]
    is_common = expected_matches.if_independent(np.arange(len(counts))) > 1
    is_common[commonest] |= expected_matches.given_near_rows(commonest) > 1
    if not is_common.all():
        kept[is_common] = np.maximum(np.round(counts[is_common] / counts[~is_common].mean()), 1)
    return kept


class _ExpectedMatches:
    """How many other rows would equal each distinct row by chance."""

    def __init__(self, field: EncodedDataset, firsts: Int64Array, counts: Int64Array) -> None:
        self._counts = counts
        self._codes = [
            field.positions[index][firsts] if site.values is not None else site.codes(field.n_rows)[firsts]
            for index, site in enumerate(field.sites)
        ]
        self._shares = [np.bincount(codes, counts) / counts.sum() for codes in self._codes]

    def if_independent(self, patterns: Int64Array) -> Float64Array:
        return self._counts.sum() * np.exp(sum(np.log(shares) for shares in self._shares_of(patterns)))

    def given_near_rows(self, patterns: Int64Array) -> Float64Array:
        """From the rows that differ from each in one column or, where columns only change together, in the fewest."""
        by_distance = np.zeros((len(patterns), len(self._codes) + 1))
        is_free = np.zeros(len(self._codes), dtype=bool)
        for line, pattern in zip(by_distance, patterns, strict=True):
            distances = np.zeros(len(self._counts), dtype=np.uint16)
            for codes in self._codes:
                distances += codes != codes[pattern]
            line[:] = np.bincount(distances, self._counts, len(line))
            if len(near := np.flatnonzero(distances == 1)):
                is_free |= [(codes[near] != codes[pattern]).any() for codes in self._codes]
        plain = self.if_independent(patterns)
        if not is_free.any():
            return np.maximum(plain, _from_nearest(by_distance))
        # A column that follows from others, as a copy or an indicator does, never differs alone.
        ways = np.maximum((1 / np.array(self._shares_of(patterns))[is_free] - 1).sum(axis=0), 1.0)
        growth = np.clip(
            by_distance[:, 1].sum() / max(plain @ ways, np.finfo(np.float32).tiny), 1.0, _MAX_GROWTH
        )
        return np.maximum(plain, by_distance[:, 1] / ways * growth)

    def _shares_of(self, patterns: Int64Array) -> list[Float64Array]:
        return [shares[codes[patterns]] for shares, codes in zip(self._shares, self._codes, strict=True)]


def _from_nearest(by_distance: Float64Array) -> Float64Array:
    """Take the least distance that occurs as one step. The rows at 0, 1 and 2 steps are then about as a Poisson law's."""
    step = 1 + int(by_distance[:, 1:].any(axis=0).argmax())
    second = by_distance[:, step + 1 : 2 * step + 1].sum()
    return by_distance[:, step] * (by_distance[:, step].sum() / second / 2 if second else 0.0)
