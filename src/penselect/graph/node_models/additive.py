"""The additive form: a site's log odds as a sum of one term for each neighbor.

A table pays for every configuration of its neighbors, and this form only for their levels. So it can
afford a dozen weak neighbors, though it cannot see a term that needs two of them at once.
"""

import math
from collections.abc import Sequence

import numpy as np

from penselect._utils.types import BoolArray, Float64Array, Numbers
from penselect.data.dataset import EncodedDataset
from penselect.graph.node_models.base import ConditionalDistribution, NodeModel, Proposal
from penselect.graph.options import SiteOptions
from penselect.inference.term_statistics import CandidateStatistics, NeighborTestResult
from penselect.inference.threshold import Threshold
from penselect.models.logit import Logit, fit_logit
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.gtest_kernels import compute_marginal_tail
from penselect.search.contingency.screen import compute_score_statistics

_PREDICTIVE_RIDGE = 0.5  # a normal prior of variance 2 on each log odds ratio
_TEST_RIDGE = 0.02  # only enough to keep a level that decides the site from an infinite effect
_MAX_PARAMETERS = 300  # Newton's step grows with their cube.
_ROWS_PER_PARAMETER = 5
_TRIES = 3  # candidates that are fitted, in the order of their least-squares gains
# That gain is only a rough guide, so a candidate needs just this share of the threshold's root.
_SCREEN_FRACTION = 0.6


class AdditiveModel(NodeModel):
    """A multinomial logistic model of main effects, built stepwise with likelihood-ratio tests."""

    name = "additive"
    caveat = "a logistic regression instead, found stepwise (not exact)"

    def __init__(self, scope: SearchConstraints, options: SiteOptions, n_jobs: int | None) -> None:
        super().__init__(scope, options, n_jobs)
        _ = scope.field.covariance  # once, before the threads share it

    @staticmethod
    def suits(field: EncodedDataset) -> bool:
        """Where some columns have an order, the ordinal form includes it."""
        return not field.needs_scores

    def search(self, site: int, threshold: Threshold) -> Proposal:
        """Add neighbors while one passes its test, then drop any that fails, until nothing changes."""
        chosen: list[int] = []
        links: list[NeighborTestResult] = []
        barred = ~self.scope.choices(site)  # A neighbor that was dropped is not tried again.
        while True:
            n_before = len(chosen)
            while (
                len(chosen) != self.max_size
                and (new := self._next(site, chosen, barred, threshold)) is not None
            ):
                chosen.append(new)
                barred[new] = True
            if len(chosen) == n_before:
                break
            links = self._passing(site, chosen, threshold)
            if len(links) in (0, len(chosen)):
                break
            chosen = [link.neighbor for link in links]
        return Proposal(sorted(links, key=lambda link: link.neighbor))

    def weigh(
        self, site: int, neighbors: Sequence[int], least: float, head: object = None
    ) -> CandidateStatistics:
        field = self.scope.field
        given = self.scope.given_to(site)
        members: list[int] = []
        for neighbor in neighbors:
            if self._fits(site, [*given, *members])[neighbor]:
                members.append(neighbor)
        links = self.links(site, members, given) if members else []
        held = [*given, *members]
        inflation = self.scope.inflation.at(site, held)
        is_open = self.scope.choices(site) & self._fits(site, held)
        is_open[list(neighbors)] = False
        gains = compute_score_statistics(field, site, held)
        scores = np.where(is_open, gains.scores(inflation), np.nan)
        for link in self._check_guesses(site, held, scores, least, links):
            gains.signs[link.neighbor] = link.sign or 1
        is_signed = gains.degrees == 1
        main = np.where(is_signed, gains.signs, 1.0) * scores
        return CandidateStatistics(main, is_signed, np.full(len(field), np.nan), links, inflation)

    def expected_deviance(
        self, site: int, members: Sequence[int], inflation: float, head: object = None
    ) -> float:
        model = fit_additive(self.scope.field, site, members, _TEST_RIDGE)
        return model.deviance / inflation + 2 * model.effects.size

    @staticmethod
    def test(
        field: EncodedDataset,
        site: int,
        neighbors: Sequence[int],
        given: Sequence[int],
        inflation: Float64Array,
    ) -> list[NeighborTestResult]:
        """By likelihood ratio, on the rows where all are observed."""
        model = fit_additive(field, site, [*given, *neighbors], _TEST_RIDGE, complete=True)
        n_rows = max(int(model.counts.sum()), 1)
        # A likelihood ratio runs high by about the share of the rows that the parameters use up.
        discount = max(1 - model.effects.size / n_rows, 0.0)
        links = []
        for column, neighbor in enumerate(neighbors, len(given)):
            gain = model.gain(column)
            log_pvalue = compute_marginal_tail(
                model.cells, model.counts, column, gain * discount / inflation[neighbor], inflation[neighbor]
            )
            links.append(
                NeighborTestResult(
                    neighbor,
                    gain / (2 * n_rows),
                    _compute_sign(field, site, neighbor, model, column),
                    log_pvalue,
                )
            )
        return links

    @staticmethod
    def fit(field: EncodedDataset, site: int, members: Sequence[int], head: object = None) -> Float64Array:
        """A line for the intercept, then for each neighbor one per level, one for a gap and one for a level never seen.

        The last two hold the neighbor's average effect, unless the fit saw gaps.
        """
        model = fit_additive(field, site, members, _PREDICTIVE_RIDGE)
        effects = np.pad(model.effects, ((0, 0), (1, 0)))
        n_rows = model.counts.sum(axis=1)
        blocks = [effects[:1]]
        for column, neighbor in enumerate(field.sites[member] for member in members):
            by_code = np.pad(effects[model.first[column] : model.first[column + 1]], ((1, 0), (0, 0)))
            average = n_rows @ by_code[model.cells[:, column]] / n_rows.sum()
            block = np.tile(average, (len(neighbor.labels) + 2, 1))
            block[neighbor.sorted_places[: len(by_code)]] = by_code
            blocks.append(block)
        return np.vstack(blocks)[:, np.argsort(field.sites[site].places)]

    @staticmethod
    def probabilities(law: ConditionalDistribution, codes: Numbers, smoothing: float) -> Float64Array:
        assert law.effects is not None
        intercept, *blocks = np.split(law.effects, np.cumsum([1, *(size + 2 for size in law.sizes)])[:-1])
        logits = np.tile(intercept, (len(codes), 1))
        for block, column in zip(blocks, codes.T, strict=True):
            logits += block[column]  # UNKNOWN is -1, which takes the last line.
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    @staticmethod
    def is_whole(law: ConditionalDistribution) -> bool:
        n_lines = 1 + sum(size + 2 for size in law.sizes)
        return law.effects is not None and law.effects.shape == (n_lines, law.counts.shape[1])

    def _next(self, site: int, chosen: list[int], barred: BoolArray, threshold: Threshold) -> int | None:
        """A neighbor that passes if it is added. Least squares ranks the candidates, and only the best are fitted."""
        field = self.scope.field
        members = [*self.scope.given_to(site), *chosen]
        inflation = self.scope.inflation.at(site, members)
        gains = compute_score_statistics(field, site, members)
        # The root of a chi-square, less that of its degrees, is about the same for any degrees.
        roots = np.sqrt(gains.statistics / inflation) - np.sqrt(gains.degrees)
        roots[barred | ~self._fits(site, members)] = -np.inf
        least = (
            0.0 if threshold.alpha is None else _SCREEN_FRACTION * math.sqrt(-2 * threshold.log_pvalue()) - 1
        )
        for candidate in np.argsort(-roots, kind="stable")[:_TRIES].tolist():
            if roots[candidate] > least:
                (link,) = self.test(field, site, [candidate], members, inflation)
                if self._shortfall(site, link, threshold, inflation) <= 0:
                    return candidate
        return None

    def _fits(self, site: int, members: list[int]) -> BoolArray:
        """Which sites there is room for, beside some members."""
        field = self.scope.field
        n_odds = field.levels[site] - 1
        n_parameters = n_odds * (1 + (field.n_codes[members] - 1).sum())
        n_rows = field.n_observed[site] / self.scope.inflation.crowding(site)
        # Covariates leave the same room.
        n_given = n_odds * (field.n_codes[self.scope.given_to(site)] - 1).sum()
        room = min(_MAX_PARAMETERS + n_given, n_rows / _ROWS_PER_PARAMETER) - n_parameters
        return n_odds * (field.levels - 1) <= room

    def _passing(self, site: int, chosen: list[int], threshold: Threshold) -> list[NeighborTestResult]:
        """The links that are left once the weakest has been dropped while it fails."""
        given = self.scope.given_to(site)
        while chosen:
            inflation = self.scope.inflation.at(site, [*given, *chosen])
            links = self.test(self.scope.field, site, chosen, given, inflation)
            shortfalls = [self._shortfall(site, link, threshold, inflation) for link in links]
            if max(shortfalls) <= 0:
                return links
            weakest = int(np.argmax(shortfalls))
            chosen = chosen[:weakest] + chosen[weakest + 1 :]
        return []

    def _shortfall(
        self, site: int, link: NeighborTestResult, threshold: Threshold, inflation: Float64Array
    ) -> float:
        """Positive if a neighbor fails. With no cut, it must gain a deviance of 2, and 2 for each parameter."""
        if threshold.alpha is not None:
            return link.log_pvalue - threshold.log_pvalue()
        field = self.scope.field
        gain = 2 * link.strength * field.n_observed[site] / inflation[link.neighbor]
        n_parameters = (field.levels[site] - 1) * (field.levels[link.neighbor] - 1)
        return 2 + 2 * n_parameters - gain


def fit_additive(
    field: EncodedDataset, site: int, members: Sequence[int], ridge: float, *, complete: bool = False
) -> Logit:
    """Fit on the rows where the site is observed, or, if ``complete``, where the members are too."""
    cells, counts = field.table(site, members)
    if complete:
        observed = (cells < field.levels[list(members)]).all(axis=1)
        cells = cells[observed]
        counts = counts[observed]
    return fit_logit(cells, counts, field.n_codes[list(members)], ridge)


def _compute_sign(field: EncodedDataset, site: int, neighbor: int, model: Logit, column: int) -> int:
    """Whether later levels go with later levels, or with earlier ones. A rare level has little say."""
    ends = [field.sites[neighbor].ranks, field.sites[site].ranks]
    shares = [counts / counts.sum() for counts in (field.level_counts(neighbor), field.level_counts(site))]
    other, own = (share * (ranks - share @ ranks) for share, ranks in zip(shares, ends, strict=True))
    return int(np.sign(other[1:] @ model.effects[model.first[column] :][: len(other) - 1] @ own[1:]))
