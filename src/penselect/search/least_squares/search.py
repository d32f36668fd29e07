"""The best subset of each size: quick guesses first, then proofs, size after size."""

import math

import numpy as np

from penselect._utils.parallel import MAX_OPERATIONS
from penselect._utils.progress import track_job
from penselect._utils.tolerances import DEPENDENT
from penselect.errors import InputError
from penselect.search.least_squares import exact, greedy
from penselect.search.least_squares.bound_kernels import EXACT_FIT, TIE, compute_root_bounds
from penselect.search.least_squares.criteria import CriterionCoefficients
from penselect.search.least_squares.problem import LeastSquaresProblem, Subset

_FORWARD_STEPS = 100
_LISTED_SIZES = 40  # Users see the best model met at each size, at least up to this.
_SWAPS_PAY_FROM = 50  # columns. With fewer, a proof finds the best subset sooner than swaps would.

# How widely to guess. Guesses only speed up a proof, or stand in where none is reached.
_PATH_MARGIN = 10  # Paths run to twice the leader's size and this much,
_SHORTEST_PATH = 30  # or to this size.
_OFFERS_PER_PATH = 100
_DESCENT_STARTS = (1, 2, 4)  # A descent starts at the end of a path, at its half and at its quarter.
_WIDE_REACH = 3

_ALWAYS_NEAR = 3  # Sizes up to this have the whole budget.
_THRIFT = 10


class SubsetSearch:
    """The lowest RSS found at each size, and how far that is proven.

    With ``prices`` by size, only the best model overall is wanted, and only if its value is below
    ``ceiling``. Without them, every size is wanted for itself. No model of a size has an RSS below its ``bounds``.
    """

    def __init__(
        self,
        problem: LeastSquaresProblem,
        max_size: int,
        n_jobs: int | None,
        prices: CriterionCoefficients | None = None,
    ) -> None:
        self.problem = problem
        self.n_jobs = n_jobs
        self.prices = prices
        self.ceiling = math.inf
        self.max_size = min(max_size, problem.full[0])
        self.rss = np.full(max_size + 1, np.inf)
        self.subsets: list[Subset] = [()] * (max_size + 1)
        self.seen: dict[Subset, tuple[int, float]] = {}
        self.bounds = np.full(max_size + 1, problem.full[1])
        self.proven_size = 0
        self.spent = 0.0
        self._moved: set[Subset] = set()
        self.offer(())

    @property
    def leader(self) -> int:
        """The size that is best so far under the criterion."""
        return int(np.argmin(self.prices.values(self.rss))) if self.prices else self.max_size

    @property
    def best_value(self) -> float:
        """The criterion to beat."""
        assert self.prices is not None
        return min(self.ceiling, float(self.prices.values(self.rss).min()))

    @property
    def lower_bound(self) -> float | None:
        """On the criterion of every model, if there is one above 0."""
        if self.prices is None or not self.bounds.all():
            return None
        return float(self.prices.values(self.bounds)[self.proven_size + 1 :].min(initial=self.best_value))

    def offer(self, subset: Subset, fit: tuple[int, float] | None = None) -> None:
        """Record a subset, refitted by QR unless its rank and RSS are given."""
        if subset not in self.seen:
            rank, rss = self.seen[subset] = fit or self.problem.fit(subset)
            if rank <= self.max_size and rss < self.rss[rank] * (1 - TIE):
                self.rss[rank] = rss
                self.subsets[rank] = subset

    def step_forward(self) -> None:
        """Offer the forward path, until it is far past the leader, or no larger model can lead."""
        cheapest = self.prices and self.prices.from_here_on()
        for subset, rank, rss in greedy.select_forward(self.problem, self.max_size):
            self.offer(subset, (rank, rss))
            if rank > _FORWARD_STEPS and rank > 2 * self.leader:
                break
            if (
                cheapest
                and rank >= _LISTED_SIZES
                and cheapest.bars(self.best_value)[rank] <= self.bounds[rank]
            ):
                break

    def step_back(self) -> bool:
        """Descend to the leader's size from what matters in the full model, as columns that mask each other do.

        Returns whether the rows left that model the freedom to tell.
        """
        if (clear := greedy.clear_in_full(self.problem)) is None:
            return False
        size = self.leader
        start = tuple(sorted({*clear, *self.subsets[size]}))
        for subset, fit in greedy.swap_and_eliminate(self.problem, start) if start not in self._moved else ():
            self.offer(subset, fit)
            if fit[0] < size:
                break
        self.improve_leader(1)
        return True

    def improve(self, size: int) -> None:
        """Move from a size's best subset for as long as that betters it. Its neighbors gain too."""
        while (start := self.subsets[size]) not in self._moved:
            self._moved.add(start)
            for subset, rss in greedy.list_best_moves(self.problem, start):
                if self.problem.grouped or (len(subset) <= self.max_size and rss < self.rss[len(subset)]):
                    self.offer(subset)

    def improve_leader(self, reach: int) -> None:
        """Improve the sizes within reach of the leader, until none changes."""
        while True:
            near = range(max(self.leader - reach, 0), min(self.leader + reach, self.max_size) + 1)
            if all(self.subsets[size] in self._moved for size in near):
                return
            for size in reversed(near):
                self.improve(size)

    def guess_widely(self) -> None:
        """Offer penalized paths' supports, and what descents from them find among the paths' columns."""
        longest = min(self.max_size, max(2 * self.leader + _PATH_MARGIN, _SHORTEST_PATH))
        paths = list(greedy.list_path_supports(self.problem, longest))
        met = {line for path in (*paths, self.seen) for support in path for line in support}
        pool = np.array(sorted(met), np.int64)
        small = self.problem.take(pool)
        for supports in paths:
            for support in supports[:: 1 + len(supports) // _OFFERS_PER_PATH]:
                self.offer(support)
            for share in _DESCENT_STARTS:
                start = tuple(np.searchsorted(pool, supports[(len(supports) - 1) // share]).tolist())
                for subset, fit in greedy.swap_and_eliminate(small, start):
                    self.offer(tuple(pool[list(subset)].tolist()), fit)
        self.improve_leader(_WIDE_REACH)

    def forecast(self, budget: float) -> float | None:
        """Raise the bounds, and guess from them what a proof of all sizes would cost. None if that is past the budget."""
        if (cost := exact.estimate_root_cost(self.problem)) >= budget:
            return None
        bars = np.array([self._bar(size, each_size=False) for size in range(len(self.rss))])
        self.bounds = np.maximum(self.bounds, compute_root_bounds(self.problem.gram, bars))
        self.spent += cost
        last_open = int(np.flatnonzero(self.bounds < bars).max(initial=0))
        return exact.estimate_branching_cost(self.problem, max(last_open - self.leader, 0))

    def prove(self, budget: float = math.inf, *, each_size: bool = False, thrifty: bool = False) -> int:
        """Prove size after size within a budget, and return the size reached.

        Under a criterion, a size is proven when it holds no model better than the leader, which need not
        make its own best known. ``each_size`` asks for that too. If ``thrifty``, and there is no hope of
        proving all sizes, those well above the leader get a tenth of the budget.
        """
        size = 0 if each_size else self.proven_size
        with track_job():
            while size < self.max_size:
                size += 1
                if len(self.problem) > _SWAPS_PAY_FROM and not self.prices:
                    self.improve(size - 1)
                    self.improve(size)
                idle = (
                    thrifty
                    and size > max(_ALWAYS_NEAR, self.leader + 1)
                    and not exact.can_branch(self.problem, size)
                )
                allowed = budget / (_THRIFT if idle else 1)
                proof = exact.ExactSearchResult(None, True, 0.0)
                if (bar := self._bar(size, each_size)) > self.bounds[size]:
                    proof = exact.search_exactly(self.problem, size, bar, allowed, self.n_jobs)
                budget -= self._accept(proof)
                if proof.finished and self._is_blurred(size):
                    proof = exact.branch_by_qr(
                        self.problem, size, self._bar(size, each_size), allowed - proof.spent
                    )
                    budget -= self._accept(proof)
                if not proof.finished:
                    return size - 1
                self.proven_size = max(self.proven_size, size)
        self.proven_size = len(self.rss) - 1
        return self.proven_size

    def _bar(self, size: int, each_size: bool) -> float:
        """The RSS that a model of a size must beat to be of interest."""
        bar = self.rss[: size + 1].min()
        if self.prices and not each_size:
            bar = min(bar, self.prices.bars(self.best_value)[size])
        return bar * (1 - TIE)

    def _accept(self, proof: exact.ExactSearchResult) -> float:
        """Record what a proof found, and return what it spent."""
        if proof.subset is not None:
            self.offer(proof.subset)
            if self.prices:
                self.improve_leader(1)
        self.spent += proof.spent
        return proof.spent

    def _is_blurred(self, size: int) -> bool:
        """Whether a proof on the Gram matrix must be done again by QR, judged from the best model up to a size."""
        best = int(self.rss[: size + 1].argmin())
        by_gram = self.problem.tolerance == DEPENDENT
        return by_gram and self.problem.blurs(self.subsets[best], self.rss[best])


def check_feasible(search: SubsetSearch) -> None:
    """Refuse a search that would take days or too much memory, before it starts."""
    for size in range(1, search.max_size + 1):
        if size < search.problem.full[0] and search.rss[size] <= EXACT_FIT:
            return
        cost = exact.scan_cost(search.problem, size)
        if cost > MAX_OPERATIONS and not exact.can_branch(search.problem, size):
            need = (
                "too much memory"
                if math.isinf(cost)
                else f"about {cost:.0e} operations (the limit is {MAX_OPERATIONS:.0e})"
            )
            raise InputError(
                f"Trying every subset of {size} among {len(search.problem):,} columns needs {need}. "
                f"Set max_size below {size}, or use SubsetRegressor, which keeps to a budget."
            )
