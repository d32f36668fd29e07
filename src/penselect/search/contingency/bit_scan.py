"""Exhaustive search of all sites at once, size after size, on the bit kernels."""

import math
from functools import cached_property

import numpy as np

from penselect._utils.parallel import TASK_COST, run_tasks
from penselect._utils.types import Float64Array, Int32Array, Int64Array
from penselect.search.contingency import bit_kernels
from penselect.search.contingency.candidates import SHORTER_SEARCH, Candidates, concatenate_candidates
from penselect.search.contingency.losses import Loss

# Past these, the row kernels take over: 2 GB of moments, a table that outgrows the cache, or a task's results.
_MAX_MOMENTS = 2**29
_MAX_CELLS = 2**18
_MAX_KEPT = 2**22
_PARTS_AT_ONCE = 64

# Measured costs, in operations. They choose between kernels, and how far the default search is exhaustive.
_COST_PER_CELL = 1.5
_COST_PER_COMPACTED_WORD = 12.0


class BitScan:
    """Scans sizes 1, 2, 3... in turn: each stores the moments that the next one needs."""

    def __init__(self, loss: Loss, count_all: bool) -> None:
        self.loss = loss
        self.count_all = count_all
        field = loss.field
        # Sites with the same alphabet come together to fill lanes, and rare ones last to compact best.
        self.positions = np.lexsort((-field.n_active, field.levels, field.n_codes))
        self.field = field.take(self.positions)
        self.n_features = int((field.n_codes - 1).sum())

    @cached_property
    def moments(self) -> Int32Array:
        return np.array([self.field.n_rows, *np.diff(self.field.packed.starts)], dtype=np.int32)

    def cost(self, size: int) -> float:
        """Operations to scan one size; infinite where its tables or moments are too large."""
        if (
            self._order_starts(size)[size + 1] > _MAX_MOMENTS
            or math.prod(self.field.n_codes[-size - 1 :].tolist()) > _MAX_CELLS
            or self._n_complexities(size) * len(self.field) > _MAX_KEPT
        ):
            return math.inf
        return float(self._costs_by_top_site(size).sum())

    def run(self, size: int, *, last: bool, n_jobs: int | None) -> Candidates:
        """The best neighborhoods of this size, per site and complexity."""
        order_starts = np.array(self._order_starts(size))
        if not last:
            self.moments = np.pad(self.moments, (0, order_starts[-1] - len(self.moments)))
        binomials = np.ones((self.n_features + 1, size + 2), dtype=np.int64)
        for order in range(1, size + 2):
            binomials[:, order] = np.cumsum(binomials[:, order - 1]) - binomials[:, order - 1]
        fixed = (*self.field.packed, self.loss.xlogx, self.positions, binomials, order_starts, self.moments)
        options = (self.count_all, self.loss.tie, self._n_complexities(size))
        tasks = [(*fixed, prefix, count, *options) for prefix, count in self._chunks(size)]
        found: list[Candidates] = []
        label = f"Trying all neighborhoods of size {size}"
        for best, neighbors in run_tasks(
            bit_kernels.scan_prefixes,
            tasks,
            n_jobs=n_jobs,
            label=label,
            advice=SHORTER_SEARCH,
            needs=None if last else "memory",
        ):
            sites, complexities = np.nonzero(best > -np.inf)
            members = np.sort(self.positions[neighbors[sites, complexities]], axis=1)
            found.append(
                Candidates(
                    self.positions[sites], members, best[sites, complexities], complexities.astype(float)
                )
            )
            if len(found) > _PARTS_AT_ONCE:
                found = [concatenate_candidates(found).best(self.loss.tie)]
        return concatenate_candidates(found).best(self.loss.tie)

    def _order_starts(self, size: int) -> list[int]:
        """Where the moments of each order begin."""
        counts = [math.comb(self.n_features, order) for order in range(size + 2)]
        return [sum(counts[:order]) for order in range(size + 3)]

    def _n_complexities(self, size: int) -> int:
        return math.prod(self.field.n_codes[-size:].tolist()) + 1

    def _costs_by_top_site(self, size: int) -> Float64Array:
        codes = self.field.n_codes.astype(float)
        active = self.field.n_active
        counting = _compute_elementary_symmetric_sums(codes - 1, size) * (active / 64 + codes - 1)
        scoring = _compute_elementary_symmetric_sums(codes, size) * codes * (size + 1) * _COST_PER_CELL
        compacting = active * np.ceil(np.cumsum(codes - 1) / 64) * _COST_PER_COMPACTED_WORD
        return np.where(scoring > 0, counting + scoring + compacting, 0.0)

    def _chunks(self, size: int) -> list[tuple[Int64Array, int]]:
        """Cut the prefixes into runs of about one task's cost: the first of each, and their number."""
        costs = np.cumsum(self._costs_by_top_site(size))[size - 1 :]
        sets = [math.comb(top + 1, size + 1) for top in range(size - 1, len(self.field))]
        cuts = np.interp(np.arange(0, costs[-1], TASK_COST), costs, np.array(sets, dtype=float))
        prefixes = [_unrank_subset(int(cut), size + 1)[1:] for cut in cuts]
        ranks = [sum(math.comb(site - 1, k) for k, site in enumerate(prefix, 1)) for prefix in prefixes]
        counts = np.diff([*ranks, math.comb(len(self.field) - 1, size)]).tolist()
        return [(np.array(prefix), count) for prefix, count in zip(prefixes, counts, strict=True) if count]


def _compute_elementary_symmetric_sums(values: Float64Array, size: int) -> Float64Array:
    """For each position, the sum over all sets of ``size`` earlier positions of their values' product."""
    sums = np.ones(len(values))
    for _ in range(size):
        sums = np.concatenate([[0.0], np.cumsum(values * sums)[:-1]])
    return sums


def _unrank_subset(rank: int, size: int) -> list[int]:
    """The set at a rank in colexicographic order."""
    members = []
    for order in range(size, 0, -1):
        member = max(order - 1, int((rank * math.factorial(order)) ** (1 / order)) - 1)
        while math.comb(member + 1, order) <= rank:
            member += 1
        members.append(member)
        rank -= math.comb(member, order)
    return members[::-1]
