"""The paper's form: a table with one line for each configuration of the neighbors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from penselect._utils.tail_probabilities import convert_chi2_to_z
from penselect._utils.types import Float64Array, Int64Array, Numbers
from penselect.data.dataset import EncodedDataset
from penselect.data.encoder import UNKNOWN
from penselect.graph.node_models.base import ConditionalDistribution, NodeModel, Proposal
from penselect.graph.options import SiteOptions, build_table_criterion
from penselect.inference.term_statistics import CandidateStatistics, NeighborTestResult
from penselect.inference.threshold import NO_THRESHOLD, Threshold
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.elimination import eliminate_backward
from penselect.search.contingency.mantel_haenszel import compute_main_effect
from penselect.search.contingency.screen import compute_score_statistics
from penselect.search.contingency.selection import Selection, select_tables

_CLEAR_NEIGHBOR = -10  # a log p-value that passes Bonferroni's level among 50 sites
_CODES = 256
_COLUMNS_PER_KEY = 4  # Their bytes, above a number of lines, still fit in 64 bits.


class TableModel(NodeModel):
    """It sees terms of any order, and pays for every configuration. The penalty chooses, and the cut prunes."""

    name = "table"
    reads = frozenset(["penalty", "loss", "exhaustive", "smoothing"])
    is_lean = False

    def __init__(self, scope: SearchConstraints, options: SiteOptions, n_jobs: int | None) -> None:
        super().__init__(scope, options, n_jobs)
        # The groups of a continuous site would leave dependence behind, which other sites would then stand in for.
        categorical = np.flatnonzero(~scope.field.is_continuous)
        narrow = scope.among(categorical)
        selections = (
            select_tables(narrow, build_table_criterion(options), n_jobs) if len(narrow.sites) else {}
        )
        self._selections = {
            int(categorical[site]): replace(own, neighbors=tuple(categorical[list(own.neighbors)].tolist()))
            for site, own in selections.items()
        }

    def search(self, site: int, threshold: Threshold) -> Proposal:
        scope = self.scope
        neighbors = self._selections[site].neighbors
        factors = partial(scope.inflation.at, site)
        return Proposal(
            eliminate_backward(scope.field, site, neighbors, threshold, factors, scope.given_to(site))
        )

    def weigh(
        self, site: int, neighbors: Sequence[int], least: float, head: object = None
    ) -> CandidateStatistics:
        """The table's own test sees every term. A weak neighbor would only thin the table, so it is not held.

        A neighbor that the penalty did not choose has its main effect tested too, which checks the other end's claim.
        """
        scope = self.scope
        field = scope.field
        is_open = scope.choices(site) & ~field.is_continuous
        given = scope.given_to(site)
        core = [other for other in self._selections[site].neighbors if other in neighbors]
        links = self.links(site, core, given)
        held = [*given, *core]
        main = np.full(len(field), np.nan)
        for other in (other for other in neighbors if is_open[other] and other not in core):
            (link,) = self.links(site, [other], held)
            links.append(link)
            main[other] = self._main_score(site, link, held)
            if link.log_pvalue < _CLEAR_NEIGHBOR:
                held.append(other)

        is_open[list(neighbors)] = False
        inflation = scope.inflation.at(site, held)
        beyond = np.where(is_open, compute_score_statistics(field, site, held).scores(inflation), np.nan)
        self._check_guesses(site, held, beyond, least, links)
        return CandidateStatistics(main, field.is_ordered & field.is_ordered[site], beyond, links, inflation)

    def _main_score(self, site: int, link: NeighborTestResult, held: list[int]) -> float:
        """The score of a main effect within the table. G bounds its chi-square, which runs high on rare levels."""
        field = self.scope.field
        if (effect := compute_main_effect(field, site, link.neighbor, held)) is None:
            return math.nan
        statistic = min(effect.statistic, 2 * link.strength * field.n_observed[site])
        statistic /= self.scope.inflation.at(site, [*held, link.neighbor])[link.neighbor]
        score = float(convert_chi2_to_z(statistic, effect.degrees))
        return score * effect.sign if field.is_ordered[[site, link.neighbor]].all() else score

    def expected_deviance(
        self, site: int, members: Sequence[int], inflation: float, head: object = None
    ) -> float:
        """Thin configurations make a count of parameters wrong, but leaving one row out has a closed form."""
        _, counts = self.scope.field.table(site, members)
        lines, levels = np.nonzero(counts)
        cells = counts[lines, levels]
        totals = counts.sum(axis=1)[lines]
        frequencies = (counts.sum(axis=0) / counts.sum())[levels]
        fitted = -2 * cells @ np.log(cells / totals)
        # The row that is left out gives its place to one row of smoothing.
        left_out = -2 * cells @ np.log((cells - 1 + frequencies) / totals)
        return float(fitted / inflation + left_out - fitted)

    @staticmethod
    def test(
        field: EncodedDataset,
        site: int,
        neighbors: Sequence[int],
        given: Sequence[int],
        inflation: Float64Array,
    ) -> list[NeighborTestResult]:
        return eliminate_backward(field, site, neighbors, NO_THRESHOLD, lambda _: inflation, given)

    @staticmethod
    def fit(field: EncodedDataset, site: int, members: Sequence[int], head: object = None) -> None:
        return None

    @staticmethod
    def probabilities(law: ConditionalDistribution, codes: Numbers, smoothing: float) -> Float64Array:
        """The counts of the configurations that agree with a row wherever its codes are known."""
        n_fitted, n_levels = law.counts.shape
        counts = np.zeros((len(codes), n_levels))
        known = codes != UNKNOWN
        patterns = _index_distinct_rows(known.astype(np.int64))
        for pattern in range(patterns.max(initial=-1) + 1):
            rows = np.flatnonzero(patterns == pattern)
            keys = _index_distinct_rows(np.vstack([law.configurations, codes[rows]])[:, known[rows[0]]])
            pooled = np.zeros((keys.max() + 1, n_levels))
            np.add.at(pooled, keys[:n_fitted], law.counts)
            counts[rows] = pooled[keys[n_fitted:]]
        counts += smoothing * law.frequencies
        counts[~counts.any(axis=1)] = 1.0
        return counts / counts.sum(axis=1, keepdims=True)

    @staticmethod
    def is_whole(law: ConditionalDistribution) -> bool:
        return law.effects is None

    def search_price(self, threshold: Threshold) -> float:
        """It tries sets of neighbors, and not one at a time. The cut allows for that, where there is one."""
        return math.log(threshold.n_choices) if threshold.alpha is None else 0.0

    def selection(self, site: int) -> Selection:
        return self._selections[site]


def _index_distinct_rows(codes: Int64Array) -> Int64Array:
    """Give equal lines equal numbers, from 0 on."""
    keys = np.zeros(len(codes), dtype=np.int64)
    for index, column in enumerate(codes.T, 1):
        keys = keys * _CODES + column
        if index % _COLUMNS_PER_KEY == 0 or index == codes.shape[1]:
            keys = pd.factorize(keys)[0]
    return keys
