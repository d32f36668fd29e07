"""Which sites each site's fits can see, and one place for each such ordered pair in a flat array."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from penselect._utils.types import Int64Array


@dataclass(frozen=True, eq=False)
class CandidatePairs:
    """Each site sees itself, and those that see it.

    Attributes
    ----------
    n_sites : int
    keys : (slots,) or None
        ``site * n_sites + other`` for each pair, in increasing order. None if every site sees all.
    """

    n_sites: int
    keys: Int64Array | None = None

    @classmethod
    def of_pairs(cls, n_sites: int, ones: Int64Array, others: Int64Array) -> "CandidatePairs":
        selves = np.arange(n_sites) * (n_sites + 1)
        keys = np.concatenate([selves, ones * n_sites + others, others * n_sites + ones])
        return cls(n_sites, np.unique(keys))

    @property
    def is_whole(self) -> bool:
        return self.keys is None

    @property
    def n_slots(self) -> int:
        return self.n_sites**2 if self.keys is None else len(self.keys)

    def slots(self, sites: ArrayLike, others: ArrayLike) -> Int64Array:
        """The places of some ordered pairs, which must be within reach."""
        keys = np.asarray(sites, dtype=np.int64) * self.n_sites + np.asarray(others, dtype=np.int64)
        return keys if self.keys is None else self.keys.searchsorted(keys)

    def ends(self, slots: Int64Array) -> tuple[Int64Array, Int64Array]:
        """The ordered pairs at some places."""
        return np.divmod(slots if self.keys is None else self.keys[slots], self.n_sites)

    def span(self, site: int) -> slice:
        """The places of one site's pairs."""
        return slice(*self.slots([site, site + 1], 0).tolist())

    def seen_by(self, site: int) -> Int64Array:
        """In increasing order."""
        return np.arange(self.n_sites) if self.keys is None else self.keys[self.span(site)] % self.n_sites

    def pairs(self) -> tuple[Int64Array, Int64Array]:
        """The two sites of each unordered pair, the lower first, in increasing order."""
        if self.keys is None:
            ones, others = np.triu_indices(self.n_sites, 1)
            return ones, others
        ones, others = np.divmod(self.keys, self.n_sites)
        return ones[ones < others], others[ones < others]
