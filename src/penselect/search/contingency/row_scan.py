"""Searches that grow neighborhoods one site at a time, on the row kernels: exhaustively or by a beam."""

import math
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from penselect._utils.parallel import run_tasks, split_into_batches
from penselect._utils.progress import track_progress
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.data import row_kernels
from penselect.search.contingency.candidates import SHORTER_SEARCH, Candidates, concatenate_candidates
from penselect.search.contingency.losses import Loss

_TASKS_AT_ONCE = 256
_JOBS_AT_ONCE = 10**6
# Merits within this many of the loss's ties are equal, so that rounding cannot steer the beam.
_MERIT_TIES = 1e3

# Measured costs, in operations. They choose between kernels, and how far the default search is exhaustive.
_COST_PER_LISTED_ROW = 4
_COST_PER_VISIT = 20
_CODES_PER_OPERATION = 20
_COST_PER_WEIGHTED_VISIT = 80
_COST_PER_CELL = 4
_COST_PER_CODE = 300

# These only keep a float from overflowing.
_MAX_MEMBERS = 40
_MAX_JOBS = 10**100


@dataclass(frozen=True, eq=False)
class RowScan:
    """A search in which site i may add site j where ``allowed[i, j]``, and always has ``given[i]``."""

    loss: Loss
    count_all: bool
    allowed: BoolArray
    given: dict[int, list[int]]

    def job_cost(self, size: int) -> float:
        """Operations to add every site to one neighborhood, which makes it of this size."""
        field = self.loss.field
        n_members = size + max(map(len, self.given.values()), default=0)
        packed = field.merged.packed
        n_codes = int(field.n_codes.sum())
        n_rows = len(packed.bits)
        active_share = len(packed.rows) / (n_rows * len(field))
        n_visited = n_rows * (1 - (1 - active_share) ** n_members)
        n_cells = min(n_visited, float(field.n_codes.mean()) ** min(n_members, _MAX_MEMBERS))
        is_merged = n_rows < field.n_rows
        per_visit = (
            _COST_PER_WEIGHTED_VISIT if is_merged else _COST_PER_VISIT + n_codes / _CODES_PER_OPERATION
        )
        return (
            _COST_PER_LISTED_ROW * active_share * n_rows * n_members
            + n_visited * per_visit
            + (_COST_PER_CELL * n_cells + _COST_PER_CODE) * n_codes
        )

    def cost(self, sites: Int64Array, size: int) -> float:
        """Operations to scan one size exhaustively."""
        jobs = sum(
            math.comb(max(count - 1, 0), size - 1) for count in self.allowed[sites].sum(axis=1).tolist()
        )
        return min(jobs, _MAX_JOBS) * self.job_cost(size)

    def empty(self, sites: Int64Array) -> Candidates:
        """The models with no neighbor but the given ones."""
        field = self.loss.field
        tables = [
            field.table(site, self.given[site])[1] if site in self.given else field.level_counts(site)[None]
            for site in sites.tolist()
        ]
        neighbors = np.empty((len(sites), 0), dtype=np.int64)
        sizes = (
            self._all_configurations(sites, neighbors)
            if self.count_all
            else [int(table.any(axis=1).sum()) for table in tables]
        )
        scores = np.array([self.loss.score(table) for table in tables])
        return Candidates(sites, neighbors, scores, np.array(sizes, dtype=float))

    def exhaust(self, sites: Int64Array, size: int, n_jobs: int | None) -> Candidates:
        """The best neighborhoods of a size, per site and complexity."""
        jobs = (
            (site, *parent)
            for site in sites.tolist()
            for parent in combinations(np.flatnonzero(self.allowed[site])[:-1].tolist(), size - 1)
        )
        found: list[Candidates] = []
        at_once = min(
            _JOBS_AT_ONCE, _TASKS_AT_ONCE * split_into_batches(_JOBS_AT_ONCE, self.job_cost(size))[0].stop
        )
        n_parents = round(self.cost(sites, size) / self.job_cost(size))
        with track_progress(f"Trying all neighborhoods of size {size}", n_parents, SHORTER_SEARCH) as advance:
            while lines := list(islice(jobs, at_once)):
                block = np.array(lines, dtype=np.int64)
                tasks = [
                    (self, block[part, 0], block[part, 1:])
                    for part in split_into_batches(len(block), self.job_cost(size))
                ]
                results = run_tasks(RowScan._best_completions, tasks, n_jobs=n_jobs, label="")
                for (_, done, _), result in zip(tasks, results, strict=True):
                    found.append(result)
                    advance(len(done))
                found = [concatenate_candidates(found).best(self.loss.tie)]
        return found[0]

    def grow(
        self, beam: Candidates, prices: Float64Array, width: int, n_jobs: int | None
    ) -> tuple[Candidates, Candidates]:
        """One step of the beam: the best per complexity, and candidates for the next step.

        The beam ranks by score, less each site's price for a configuration, so that a neighbor does not
        lead merely by having many levels.
        """
        beam = beam.leaders(self._merits(beam.scores, beam.complexities, prices[beam.sites]), width)
        size = beam.neighbors.shape[1] + 1
        tasks = [
            (self, beam.take(part), prices, width)
            for part in split_into_batches(len(beam.sites), self.job_cost(size))
        ]
        steps = list(
            run_tasks(RowScan._beam_step, tasks, n_jobs=n_jobs, label=f"Promising sets of {size} neighbors")
        )
        best, leaders = (concatenate_candidates(parts) for parts in zip(*steps, strict=True))
        return best.best(self.loss.tie), leaders

    def _merits(self, scores: Float64Array, complexities: Float64Array, prices: Float64Array) -> Float64Array:
        return np.round((scores - prices * complexities) / (_MERIT_TIES * self.loss.tie))

    def _best_completions(self, sites: Int64Array, parents: Int64Array) -> Candidates:
        later = np.arange(len(self.loss.field)) > parents.max(axis=1, initial=-1)[:, None]
        return self._children(sites, parents, self.allowed[sites] & later).best(self.loss.tie)

    def _beam_step(self, beam: Candidates, prices: Float64Array, width: int) -> tuple[Candidates, Candidates]:
        free = self.allowed[beam.sites]
        np.put_along_axis(free, beam.neighbors, False, axis=1)
        children = self._children(beam.sites, beam.neighbors, free)
        merits = self._merits(children.scores, children.complexities, prices[children.sites])
        # Only a parent's best children can lead, so the others need no sorting.
        grid = np.full(free.shape, -np.inf)
        grid[free] = merits
        n_kept = min(width, free.shape[1])
        bar = np.partition(grid, -n_kept, axis=1)[:, -n_kept]
        close = (grid >= bar[:, None])[free]
        return children.best(self.loss.tie), children.take(close).leaders(merits[close], width)

    def _children(self, sites: Int64Array, parents: Int64Array, free: BoolArray) -> Candidates:
        jobs = np.full((len(sites), max(map(len, self.given.values()), default=0)), row_kernels.NO_SITE)
        for site, given in self.given.items():
            jobs[sites == site, : len(given)] = given
        jobs = np.column_stack([jobs, parents, sites])
        packed, weights, sizes = self.loss.field.merged
        scores, configurations = row_kernels.score_extensions(*packed, weights, sizes, self.loss.xlogx, jobs)
        lines, added = np.nonzero(free)
        neighbors = np.sort(np.column_stack([parents[lines], added]), axis=1)
        complexities = (
            self._all_configurations(sites[lines], neighbors) if self.count_all else configurations[free]
        )
        return Candidates(sites[lines], neighbors, scores[free], complexities.astype(float))

    def _all_configurations(self, sites: Int64Array, neighbors: Int64Array) -> Float64Array:
        codes = self.loss.field.n_codes.astype(float)
        fixed = np.ones(len(codes))
        for site, given in self.given.items():
            fixed[site] = codes[given].prod()
        return fixed[sites] * codes[neighbors].prod(axis=1)
