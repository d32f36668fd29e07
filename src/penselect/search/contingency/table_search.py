"""The search for each site's best tables: exhaustive as far as a budget allows, then a beam."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from penselect._utils.parallel import MAX_OPERATIONS, OPERATIONS_PER_DAY, OPERATIONS_PER_SECOND
from penselect._utils.progress import warn_if_long
from penselect._utils.types import Float64Array, Int64Array
from penselect.errors import InputError
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.bit_scan import BitScan
from penselect.search.contingency.candidates import SHORTER_SEARCH, Candidates
from penselect.search.contingency.losses import Loss
from penselect.search.contingency.row_scan import RowScan

BEAM_WIDTH = 8
_BEAM_BUDGET = 1e10  # operations for one step of all sites, past which the beam narrows
_TRIFLE = 3e6  # Below this, weighing the other kernel would cost more than it could save.


def get_unlimited_budget(size: int) -> float:
    """The operations that a search may spend on one size, if it must be exhaustive."""
    return math.inf


class BestTables(NamedTuple):
    """One site's best table of each size and complexity, smaller sizes first. Neighbors are padded with -1."""

    neighbors: Int64Array
    scores: Float64Array
    complexities: Float64Array

    def members(self, line: int) -> tuple[int, ...]:
        """The neighbors of one table."""
        return tuple(site for site in self.neighbors[line].tolist() if site >= 0)


class TableSearch:
    """The best tables found for a scope's sites, and the means to look one size further.

    Parameters
    ----------
    loss : Loss
    scope : Scope
    count_all : bool
        Whether complexity counts every configuration, or only those that occur.
    n_jobs : int

    Attributes
    ----------
    best : dict
        Each site's ``BestTables``.
    exhaustive_size : int
        The size up to which every table has been tried.
    """

    def __init__(self, loss: Loss, scope: SearchConstraints, *, count_all: bool, n_jobs: int | None) -> None:
        loss.field.check_width()
        self.loss = loss
        self.scope = scope
        self.n_jobs = n_jobs
        others = ~np.eye(len(loss.field), dtype=bool)
        allowed = others if scope.allowed is None else scope.allowed & others
        self.n_choices = allowed.sum(axis=1)
        self._rows = RowScan(loss, count_all, allowed, scope.given)
        self._bits = BitScan(loss, count_all) if scope.allowed is None and not scope.given else None
        self.best: dict[int, BestTables] = {}
        self.exhaustive_size = 0
        self._beam = self._rows.empty(scope.sites)
        self.record(self._beam)

    @property
    def size(self) -> int:
        """The size that the search has reached."""
        return self._beam.neighbors.shape[1]

    def exhaust(
        self, most: int, *, budget: Callable[[int], float] = get_unlimited_budget
    ) -> Iterator[Candidates]:
        """Scan sizes up to ``most`` exhaustively, and yield each one's best candidates.

        Stop at the first size that costs more than its ``budget``.
        """
        last_size, last_by_bits = self._plan(most, budget)
        for size in range(1, last_size + 1):
            if self._bits and size <= last_by_bits:
                found = self._bits.run(size, last=size == last_by_bits, n_jobs=self.n_jobs)
                self._beam = found.take(np.isin(found.sites, self.scope.sites))
            else:
                self._beam = self._rows.exhaust(self.scope.sites, size, self.n_jobs)
            self.exhaustive_size = size
            yield self._beam

    def grow(self, sites: list[int]) -> bool:
        """Take the beam one size further for some sites, and drop the others from it.

        A table with more cells than rows is not grown. Returns whether any site grew.
        """
        field = self.loss.field
        beam = self._beam
        roomy = beam.complexities * field.levels[beam.sites] <= field.n_observed[beam.sites]
        unfinished = self.n_choices[beam.sites] > self.size
        beam = beam.take(np.isin(beam.sites, sites) & unfinished & roomy)
        if not len(beam.sites):
            return False
        growing = np.unique(beam.sites).tolist()
        prices = np.zeros(len(field))
        prices[growing] = [2 * self.noise(site) for site in growing]
        found, self._beam = self._rows.grow(beam, prices, max(1, self.beam_width(len(growing))), self.n_jobs)
        self.record(found)
        return True

    def beam_width(self, n_sites: int) -> int:
        """The width that the next step can afford for so many sites; 0 if even one line each is too dear."""
        return min(BEAM_WIDTH, int(_BEAM_BUDGET / (max(n_sites, 1) * self._rows.job_cost(self.size + 1))))

    def noise(self, site: int) -> float:
        """The score that a needless configuration gains, judged from the site's best-fitting table.

        A table with over half as many configurations as rows fits noise too well to judge by.
        """
        _, scores, complexities = self.best[site]
        modest = 2 * complexities <= self.loss.field.n_observed[site]
        line = np.argmax(np.where(modest, scores, -np.inf))
        return self.loss.noise(site, scores[line], complexities[line])

    def record(self, found: Candidates) -> None:
        """Add the candidates of the next size to ``best``."""
        sites, starts = np.unique(found.sites, return_index=True)
        for site, part in zip(sites.tolist(), map(slice, starts, [*starts[1:], None]), strict=True):
            new = BestTables(found.neighbors[part], found.scores[part], found.complexities[part])
            if site in self.best:
                old = self.best[site]
                old = old._replace(
                    neighbors=np.column_stack([old.neighbors, np.full(len(old.neighbors), -1)])
                )
                new = BestTables._make(map(np.concatenate, zip(old, new, strict=True)))
            self.best[site] = new

    def _plan(self, most: int, budget: Callable[[int], float]) -> tuple[int, int]:
        """The last size to scan, and the last for which bits are cheaper than rows."""
        sites = self.scope.sites
        last_size = last_by_bits = 0
        all_rows = all_bits = total = 0.0
        for size in range(1, min(most, self.n_choices[sites].max(initial=0)) + 1):
            # The bit scan of a size needs those of all smaller sizes.
            all_bits += self._bits.cost(size) if self._bits else math.inf
            by_rows = self._rows.cost(sites, size) if all_bits > _TRIFLE else all_bits
            all_rows += by_rows
            cost = min(by_rows, all_bits)
            if cost > budget(size):
                break
            if cost > MAX_OPERATIONS:
                raise InputError(
                    f"An exhaustive search of size {size} among {len(self.loss.field):,} columns needs about "
                    f"{cost:.0e} operations, or {cost / OPERATIONS_PER_DAY:,.0f} days of one core. The limit is "
                    f"{MAX_OPERATIONS:.0e}. Lower max_size, or keep fewer columns."
                )
            last_size = size
            total += cost
            if all_bits <= all_rows:
                last_by_bits = size
        warn_if_long(f"The search of size {last_size}", total / OPERATIONS_PER_SECOND, SHORTER_SEARCH)
        return last_size, last_by_bits
