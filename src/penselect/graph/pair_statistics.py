"""The evidence on every pair of sites, from its two ends, and what the calibrated cut makes of it."""

import math
from dataclasses import dataclass

import numpy as np

from penselect._utils.tail_probabilities import convert_log_pvalue_to_z, convert_z_to_log_pvalue
from penselect._utils.types import BoolArray, Float32Array, Float64Array, Int64Array
from penselect.graph.candidate_pairs import CandidatePairs
from penselect.graph.edge_prior import apply_edge_prior, sum_over_common_neighbors
from penselect.graph.effects import ResidualMoments
from penselect.inference.fdr import estimate_nonnull_probabilities, estimate_null_scale, select_by_local_fdr
from penselect.inference.term_statistics import CandidateStatistics, NeighborTestResult
from penselect.search.constraints import SearchConstraints

_MIN_WEIGHT = 1e-6
_NEGLIGIBLE_COARSENESS = 0.01


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each pair that may be an edge, with its evidence.

    Attributes
    ----------
    ones, others : (pairs,)
        Its two sites, the lower first.
    main, beyond : (pairs,)
        Normal scores, as in ``CandidateStatistics``.
    probabilities : (pairs,)
        That it is an edge.
    inflation : (pairs,)
        The factor by which dependence between rows inflated its tests.
    n_rows : (pairs,)
        The independent rows that it has.
    n_unseen : int
        The further pairs, which a screen has ruled out.
    """

    ones: Int64Array
    others: Int64Array
    main: Float64Array
    beyond: Float64Array
    probabilities: Float64Array
    inflation: Float64Array
    n_rows: Float64Array
    n_unseen: int

    @property
    def sizes(self) -> Float64Array:
        """The larger of each pair's scores, or 0 where it has none."""
        return np.nan_to_num(np.fmax(np.abs(self.main), self.beyond))

    def places(self, ones: Int64Array, others: Int64Array) -> Int64Array:
        """Where some of the pairs stand, given their sites with the lower first."""
        width = self.others.max(initial=0) + 1
        return np.searchsorted(self.ones * width + self.others, ones * width + others)

    def kept(self, alpha: float) -> BoolArray:
        """Those that the calibrated cut keeps. With few pairs it has little to learn from, so Bonferroni's stay too."""
        return select_by_local_fdr(self.probabilities, alpha) | (self.sizes >= self.strict_size(alpha))

    def strict_size(self, alpha: float) -> float:
        """The score that passes Bonferroni's level."""
        return float(convert_log_pvalue_to_z(math.log(alpha / max(len(self.ones) + self.n_unseen, 1))))


class PairStatistics:
    """The latest evidence of each site, on each site within its reach."""

    def __init__(self, scope: SearchConstraints, reach: CandidatePairs) -> None:
        self.links: dict[int, list[NeighborTestResult]] = {}
        self.heads: dict[int, object] = {}
        self._reach = reach
        self._main = np.full(reach.n_slots, np.nan, dtype=np.float32)
        self._beyond = np.full(reach.n_slots, np.nan, dtype=np.float32)
        self._is_signed = np.ones(reach.n_slots, dtype=bool)
        self._own_variances = np.ones(reach.n_slots, dtype=np.float32)
        self._other_variances = np.ones(reach.n_slots, dtype=np.float32)
        self._slopes = np.zeros(reach.n_slots, dtype=np.float32)
        self._inflation = np.ones(reach.n_slots, dtype=np.float32)
        self._n_shared = np.zeros(reach.n_slots, dtype=np.float32)
        self._n_rows = np.ones(len(scope.field))
        self._coarseness = np.array([scale.coarseness for scale in scope.field.scales])

        is_open = np.zeros(reach.n_slots, dtype=bool)
        n_choices = 0
        for site in scope.sites.tolist():
            choices = scope.choices(site)
            is_open[reach.span(site)] = choices[reach.seen_by(site)]
            n_choices += int(np.count_nonzero(choices))
        self._n_unseen = (n_choices - int(np.count_nonzero(is_open))) // 2
        ones, others = reach.pairs()
        is_pair = is_open[reach.slots(ones, others)] | is_open[reach.slots(others, ones)]
        self._ones = ones[is_pair]
        self._others = others[is_pair]
        self._forth = reach.slots(self._ones, self._others)
        self._back = reach.slots(self._others, self._ones)

    def record(self, site: int, evidence: CandidateStatistics, left_over: ResidualMoments) -> None:
        """A main score that is not given again stays, or an edge that it sank would come back."""
        own = self._reach.span(site)
        is_new = ~np.isnan(evidence.main)
        self._main[own][is_new] = evidence.main[is_new]
        self._is_signed[own][is_new] = evidence.is_signed[is_new]
        self._beyond[own] = evidence.beyond
        self._inflation[own] = evidence.inflation
        self.links[site] = evidence.links
        self.heads[site] = evidence.head
        self._own_variances[own] = left_over.own
        self._other_variances[own] = left_over.others
        self._slopes[own] = left_over.slopes
        self._n_shared[own] = left_over.n_shared
        self._n_rows[site] = max(left_over.n_rows, 1)

    def size(self, site: int, other: int) -> float:
        """The larger of one end's own scores for a pair."""
        slot = self._reach.slots(site, other)
        return float(np.fmax(np.fmax(abs(self._main[slot]), self._beyond[slot]), 0.0))

    def pairs(self) -> Pairs:
        """Each of the two kinds of score has its own mixture, so that data with no curves pay nothing for the search."""
        is_signed = self._is_signed[self._forth] & self._is_signed[self._back]
        factors = self._larger(self._inflation)
        n_rows = self._larger(self._n_shared) / factors
        main = self._main_scores(is_signed, n_rows)
        beyond = self._beyond_scores()
        by_main = estimate_nonnull_probabilities(main, is_signed, n_unseen=self._n_unseen)
        by_beyond = estimate_nonnull_probabilities(
            beyond, np.zeros(len(beyond), dtype=bool), n_unseen=self._n_unseen
        )
        probabilities = 1 - (1 - by_main) * (1 - by_beyond)
        if (
            not self._n_unseen
        ):  # The pairs that pass a screen are near each other, which is no pattern of the edges.
            probabilities = apply_edge_prior(probabilities, self._ones, self._others)
        return Pairs(self._ones, self._others, main, beyond, probabilities, factors, n_rows, self._n_unseen)

    def _larger(self, by_slot: Float32Array) -> Float64Array:
        return np.maximum(by_slot[self._forth], by_slot[self._back]).astype(np.float64)

    def _main_scores(self, is_signed: BoolArray, n_rows: Float64Array) -> Float64Array:
        """Both ends test the same main effect, so their scores are averaged.

        The average varies a little less than a standard normal. That allows for the edges that are still missing.
        """
        one, other = (
            np.where(is_signed, self._main[end], np.abs(self._main[end])) for end in (self._forth, self._back)
        )
        weights = np.where(is_signed, self._forth_weights(), 0.5)
        if (self._n_rows != self._n_rows[:1]).any():
            # Gaps among an end's neighbors can leave it a small part of the rows.
            ratios = self._n_rows[self._ones] / self._n_rows[self._others]
            odds = weights / (1 - weights) * np.sqrt(ratios)
            weights = odds / (1 + odds)
        both = weights * one + (1 - weights) * other
        scores = np.where(np.isnan(both), np.fmax(one, other), both).astype(np.float64)
        leaks = self._leaks(n_rows) * is_signed
        return scores - np.clip(scores, np.minimum(leaks, 0.0), np.maximum(leaks, 0.0))

    def _forth_weights(self) -> Float64Array:
        """An end whose neighbors explain less of the other end has more information.

        The best weights trust that end's neighbors to be all there, so these lie halfway between them and one half.
        """
        forth, back = (
            np.sqrt(self._own_variances[end] / self._other_variances[end])
            * (self._other_variances[end] - self._own_variances[opposite]).clip(_MIN_WEIGHT)
            for end, opposite in ((self._forth, self._back), (self._back, self._forth))
        )
        return (forth / (forth + back) + 0.5) / 2

    def _leaks(self, n_rows: Float64Array) -> Float64Array:
        """The score that each pair would get from the coarseness of its common neighbors alone.

        A five-point item is a rounded measure. Given it, two sites that depend on what it measures stay a little
        dependent, and with thousands of rows that would pass as an edge.
        """
        is_coarse = self._coarseness > _NEGLIGIBLE_COARSENESS
        if not is_coarse.any():
            return np.zeros(len(self._ones))
        slots = np.flatnonzero(self._slopes)
        sites, members = self._reach.ends(slots)
        weights = self._slopes[slots] * np.sqrt(self._coarseness * is_coarse)[members]
        covariances = sum_over_common_neighbors(sites, members, weights, self._ones, self._others)
        return covariances * np.sqrt(
            n_rows / (self._own_variances[self._forth] * self._own_variances[self._back])
        )

    def _beyond_scores(self) -> Float64Array:
        """Often only one end can see a curve or a term of three sites, so the stronger counts, at twice its p-value.

        These scores take up every misfit, such as some people's liking for extreme answers. So they are scaled to the
        bulk of those of the pairs that are no edge.
        """
        one = self._beyond[self._forth]
        other = self._beyond[self._back]
        scores = np.fmax(one, other).astype(np.float64)
        twice = ~np.isnan(one + other) & (scores > 0)
        scores[twice] = convert_log_pvalue_to_z(convert_z_to_log_pvalue(scores[twice]) + math.log(2))
        is_linked = self._slopes != 0
        return scores / estimate_null_scale(scores[~(is_linked[self._forth] | is_linked[self._back])])
