"""Scored neighborhoods, and the rule that keeps the best of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penselect._utils.types import BoolArray, Float64Array, Int64Array

SHORTER_SEARCH = "A lower max_size, or fewer columns, would shorten it."


class Candidates(NamedTuple):
    """Neighborhoods of one size, one per line, with their members in increasing order."""

    sites: Int64Array
    neighbors: Int64Array
    scores: Float64Array
    complexities: Float64Array

    def take(self, lines: Int64Array | BoolArray | slice) -> "Candidates":
        return Candidates._make(column[lines] for column in self)

    def best(self, tie: float, *, per_complexity: bool = True) -> "Candidates":
        """The best line for each site and complexity. Ties go to the earliest neighbors."""
        keys = (self.complexities, self.sites) if per_complexity else (self.sites,)
        order = np.lexsort(keys)
        starts = np.flatnonzero(_changes(*(key[order] for key in keys)))
        scores = self.scores[order]
        tops = np.repeat(np.maximum.reduceat(scores, starts), np.diff(starts, append=len(order)))
        tied = order[scores >= tops - tie]
        tied = tied[np.lexsort((*self.neighbors[tied].T[::-1], *(key[tied] for key in keys)))]
        return self.take(tied[_changes(*(key[tied] for key in keys))])

    def leaders(self, merits: Float64Array, width: int) -> "Candidates":
        """The ``width`` distinct lines of highest merit for each site."""
        ranked = self.take(np.lexsort((*self.neighbors.T[::-1], -merits, self.sites)))
        ranked = ranked.take(_changes(ranked.sites, *ranked.neighbors.T))
        ranks = np.arange(len(ranked.sites)) - np.searchsorted(ranked.sites, ranked.sites)
        return ranked.take(ranks < width)


def concatenate_candidates(parts: Sequence[Candidates]) -> Candidates:
    """Stack candidates of the same size."""
    return Candidates(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def _changes(*keys: Int64Array | Float64Array) -> BoolArray:
    changed = np.arange(len(keys[0])) == 0
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return changed
