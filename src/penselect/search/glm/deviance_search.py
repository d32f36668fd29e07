"""The subset with the least penalized deviance: stepwise guesses first, then a proof as far as a budget goes."""

import math
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from penselect._utils.branching import explore_in_rounds
from penselect._utils.parallel import TASK_COST, run_tasks
from penselect._utils.progress import track_progress
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.models.linearized import Linearized
from penselect.models.regression import Fitted, Regression
from penselect.models.subset_kernels import fit_subsets
from penselect.search.glm.branch_kernels import IN, OUT, explore_nodes, step_cost
from penselect.search.least_squares.collections import PROOF_BUDGET
from penselect.search.least_squares.criteria import CriterionCoefficients
from penselect.search.least_squares.problem import Subset

_PATH_MARGIN = 6  # The forward path runs to twice the leader's size and this much.
_MOVES_TRIED = 3  # of each kind. The quadratic only ranks them, and each is then fitted.
_REAL_GAIN = 1e-9  # A move that gains a smaller share may be rounding, and could cycle.

# Bounds come from the model of all groups, so they prune only where that leaves the rows some freedom. Their cost then
# grows about twofold with every three groups, so past so many only a far larger budget has any hope.
_ROWS_PER_LINE = 1.5
_GROUPS_IN_REACH = 70
_MAX_BRANCHED_LINES = 300  # The stack of one task then takes 100 MB.
_ENUMERATED_FRACTION = 0.05  # of the budget. Small sizes seldom hold a better model than the guesses found.
_STEPS_PER_FIT = 4
_MAX_TASK_CELLS = 2**22
_TASKS_AT_ONCE = 32


class DevianceSearch:
    """The models met, the best of them under some ``prices`` by size, and how far that is proven."""

    def __init__(self, regression: Regression, prices: CriterionCoefficients, n_jobs: int | None) -> None:
        self.regression = regression
        self.prices = prices
        self.n_jobs = n_jobs
        self.max_size = len(prices.factors) - 1
        self.seen: dict[Subset, float] = {}
        self.proven_size = 0
        self._improved: Fitted | None = None
        self._least_deviance: float | None = None
        self.leader = self.empty = regression.fit(np.zeros(len(regression), dtype=bool))
        self.seen[()] = self.leader.deviance

    @property
    def lower_bound(self) -> float | None:
        """On the criterion of every model, where branch and bound was tried."""
        if self._least_deviance is None:
            return None
        values = self.prices.values(np.full(self.max_size + 1, self._least_deviance))
        return float(values[self.proven_size + 1 :].min(initial=self.value(self.leader)))

    def size(self, is_member: BoolArray) -> int:
        return int(self.regression.widths @ is_member)

    def value(self, fitted: Fitted) -> float:
        return float(self._values(fitted.is_member[None], np.array([fitted.deviance]))[0])

    def offer(self, is_member: BoolArray, start: Fitted) -> Fitted:
        """Fit a model from one that is near it, and record it."""
        fitted = self.regression.fit(is_member, start)
        self.seen[tuple(np.flatnonzero(is_member).tolist())] = fitted.deviance
        if self.value(fitted) < self.value(self.leader) * (1 - _REAL_GAIN):
            self.leader = fitted
        return fitted

    def met(self) -> tuple[BoolArray, Float64Array]:
        """The models met, as masks of the groups, and their deviances."""
        models = np.zeros((len(self.seen), len(self.regression)), dtype=bool)
        for model, groups in zip(models, self.seen, strict=True):
            model[list(groups)] = True
        return models, np.array(list(self.seen.values()))

    def reprice(self, prices: CriterionCoefficients) -> None:
        """Go on under other prices, from the model met that is best under those."""
        self.prices = prices
        models, deviances = self.met()
        self.offer(models[self._values(models, deviances).argmin()], self.leader)
        self.improve()

    def guess(self) -> None:
        """Step forward until far past the leader, and then move the leader for as long as that betters it."""
        current = self.empty
        while current.is_member.sum() < 2 * self.leader.is_member.sum() + _PATH_MARGIN:
            larger = next(self._additions(self.regression.linearized(current)), None)
            if larger is None:
                break
            current = self.offer(larger, current)
        self.improve()

    def improve(self) -> None:
        while self._improved is not self.leader:
            start = self._improved = self.leader
            linear = self.regression.linearized(start)
            for moves in (self._additions(linear), self._removals(linear), self._swaps(linear)):
                for model in islice(moves, _MOVES_TRIED):
                    self.offer(model, start)
            del linear, moves  # They hold a weighted copy of the design, and the next round makes another.

    def _additions(self, linear: Linearized) -> Iterator[BoolArray]:
        """From the most promising on. A product brings its parts."""
        regression = self.regression
        is_new = ~linear.is_member
        gains, widths = (
            own + np.append(own, 0)[regression.needs].sum(axis=1)
            for own in (linear.gains * is_new, regression.widths * is_new)
        )
        (fitting,) = np.nonzero(
            is_new & (linear.ranks > 0) & (widths <= self.max_size - self.size(linear.is_member))
        )
        for group in fitting[np.argsort(-gains[fitting] / widths[fitting], kind="stable")]:
            yield regression.with_parts(_toggle_groups(linear.is_member, group))

    def _removals(self, linear: Linearized) -> Iterator[BoolArray]:
        """From the least useful on. A product goes alone, and then with each part that nothing else needs."""
        regression = self.regression
        (free,) = np.nonzero(linear.is_member & ~regression.is_needed(linear.is_member))
        for group in free[np.argsort(linear.gains[free] / regression.widths[free], kind="stable")]:
            smaller = _toggle_groups(linear.is_member, group)
            yield smaller
            if len(parts := regression.needs[group][regression.needs[group] >= 0]):
                yield regression.with_parts(_toggle_groups(smaller, parts))

    def _swaps(self, linear: Linearized) -> Iterator[BoolArray]:
        regression = self.regression
        is_free = linear.is_member & ~regression.is_needed(linear.is_member)
        (members,) = np.nonzero(is_free & (regression.widths == 1) & (linear.ranks > 0))
        gains, _ = linear.swaps(members)
        others = gains.argmax(axis=1) if gains.size else members
        best = gains[np.arange(len(members)), others]
        for index in np.argsort(linear.gains[members] - best, kind="stable"):
            model = regression.with_parts(_toggle_groups(linear.is_member, [members[index], others[index]]))
            if best[index] > 0 and self.size(model) <= self.max_size:
                yield model

    def prove(self, budget: float) -> None:
        """By branch and bound where that has a hope, and by trying every small subset where it does not finish."""
        n_lines, n_rows = self.regression.lines.shape
        in_reach = len(self.regression) <= _GROUPS_IN_REACH + 3 * math.log2(max(budget / PROOF_BUDGET, 1))
        has_room = n_lines * _ROWS_PER_LINE < n_rows or self.regression.family == "gaussian"
        is_small = 2.0 ** min(len(self.regression), _GROUPS_IN_REACH) * step_cost(n_rows, n_lines) < budget
        if (
            budget
            and len(self.regression)
            and n_lines <= _MAX_BRANCHED_LINES
            and in_reach
            and (has_room or is_small)
        ):
            self._branch(budget)
        self._enumerate(budget * _ENUMERATED_FRACTION)
        self.improve()

    def _branch(self, budget: float) -> None:
        regression = self.regression
        best, open_nodes, _ = explore_in_rounds(
            explore_nodes,
            (regression.rows, regression.needs, self.prices.factors, self.prices.offsets),
            len(regression),
            bar=self.value(self.leader),
            budget=budget,
            node_cost=_STEPS_PER_FIT * step_cost(len(regression.target), len(regression.lines)),
            n_jobs=self.n_jobs,
            label="Proving",
        )
        if best is not None:
            self.offer(best != OUT, self.empty)
        smallest_open = ((open_nodes == IN) @ regression.widths).min(initial=self.max_size + 1)
        self.proven_size = max(int(smallest_open) - 1, 0)
        if len(open_nodes):
            self._least_deviance = regression.fit(
                np.asarray((open_nodes != OUT).any(axis=0)), self.leader
            ).deviance

    def _enumerate(self, budget: float) -> None:
        """Try every model of one group, of two and so on. None with more groups can have so few columns."""
        regression = self.regression
        with track_progress("Trying all small subsets", budget) as advance:
            for count in range(1, self.max_size + 1):
                if self.prices.offsets[count:].min() >= self.value(self.leader):
                    self.proven_size = self.max_size
                width = regression.first[0] + count * int(regression.widths.mean())
                cost = _STEPS_PER_FIT * step_cost(len(regression.target), width)
                if self.proven_size == self.max_size or math.comb(len(regression), count) > budget / cost:
                    return
                budget -= math.comb(len(regression), count) * cost
                per_task = max(1, int(min(TASK_COST / cost, _MAX_TASK_CELLS / len(regression))))
                for _ in self._try_all(count, per_task):
                    advance(per_task * cost)
                self.proven_size = max(self.proven_size, count)

    def _try_all(self, count: int, per_task: int) -> Iterator[None]:
        """Yields after each task."""
        regression = self.regression
        subsets = combinations(range(len(regression)), count)
        while chunks := [chunk for _ in range(_TASKS_AT_ONCE) if (chunk := list(islice(subsets, per_task)))]:
            models = [own for chunk in chunks if len(own := self._allowed(np.array(chunk)))]
            tasks = [(regression.rows, own, self.empty.coefficients) for own in models]
            results = run_tasks(fit_subsets, tasks, n_jobs=self.n_jobs, label="")
            for own, (deviances, _) in zip(models, results, strict=True):
                self.offer(own[self._values(own, deviances).argmin()], self.empty)
                yield

    def _allowed(self, subsets: Int64Array) -> BoolArray:
        models = np.zeros((len(subsets), len(self.regression)), dtype=bool)
        np.put_along_axis(models, subsets, True, axis=1)
        is_small = self.regression.widths[subsets].sum(axis=1) <= self.max_size
        return models[is_small & self.regression.is_whole(models)]

    def _values(self, models: BoolArray, deviances: Float64Array) -> Float64Array:
        return self.prices.take_models(models @ self.regression.widths).values(deviances)


def _toggle_groups(is_member: BoolArray, groups: int | Int64Array | list[int]) -> BoolArray:
    changed = is_member.copy()
    changed[groups] ^= True
    return changed
