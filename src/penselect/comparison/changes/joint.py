"""Which pairs differ between conditions, with an allowance for testing them all.

Permuting rows among conditions would test that nothing at all differs, rates included. Here each pair's test stands on
its own variance, and only their joint law is simulated, by giving the units random normal weights.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from penselect._utils.parallel import one_blas_thread, run_tasks, split_into_batches
from penselect._utils.types import Float64Array
from penselect.comparison.changes.estimates import OddsTables, Pair, estimate_trends
from penselect.comparison.changes.stacking import Conditions
from penselect.comparison.changes.variances import FOLDS, SamplingUnits, compute_difference
from penselect.comparison.intervals import find_conditioning_sets
from penselect.data.dataset import EncodedDataset
from penselect.data.encoder import Column
from penselect.data.variable import Variable
from penselect.graph.edges import build_covariate_mask, build_pair_mask
from penselect.graph.fit import find_total_columns, fit_graph
from penselect.graph.options import GraphOptions
from penselect.graph.result import Graph

_ALL_PAIRS_UP_TO = 1000
# So few units show the tests' correlations as mostly noise. The simulated tests are independent in that share.
_FEW_UNITS = 20
_COST_PER_ROW = 100
_COST_PER_DRAW = 1000
_CONDITION = ("the condition",)  # a name that no column of a file has


@dataclass(frozen=True, eq=False)
class Test:
    """A pair, the sites that are given, and whether it is tested by its trend or by its odds ratios."""

    pair: Pair
    given: list[int]
    by_trend: bool


@dataclass(frozen=True, eq=False)
class Tests:
    """The graph of all conditions together; the tests, each with its log share of the level; and remarks."""

    pooled: Graph
    each: list[Test]
    log_shares: Float64Array
    remarks: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Changes:
    """The p-value that nothing differs, and each pair's adjusted p-value and log odds ratio in each condition."""

    pvalue: float
    pvalues: dict[Pair, float]
    log_odds: dict[Pair, Float64Array]


def choose_tests(conditions: Conditions, options: GraphOptions, n_jobs: int | None) -> Tests:
    """Give half the level to the pooled graph's edges, and half to the other pairs, where a change of sign can hide.

    What the conditions share says nothing of how they differ, so this choice does not bias the test.
    """
    field = conditions.whole
    covariates = build_covariate_mask(field, options.covariates)
    pooled = _fit_pooled_graph(conditions, replace(options, covariates=[*covariates.tolist(), True]), n_jobs)
    adjacency = pooled.adjacency
    forbidden = build_pair_mask(field.names, options.forbidden, "forbidden")
    totals = {total.column for total in find_total_columns(field, options)}
    sites = [site for site in np.flatnonzero((field.levels > 1) & ~covariates).tolist() if site not in totals]
    pairs = [pair for pair in combinations(sites, 2) if not forbidden[pair]]
    remarks = []
    if len(pairs) > _ALL_PAIRS_UP_TO:
        pairs = [pair for pair in pairs if adjacency[pair]]
        remarks.append("With so many pairs, only the edges of the pooled conditions were tested.")
    is_edge = np.array([adjacency[pair] for pair in pairs], dtype=bool)
    n_sharing = np.where(is_edge, is_edge.sum(), max((~is_edge).sum(), is_edge.sum()))
    return Tests(pooled, _build_tests(field, pooled, pairs), -np.log(n_sharing), tuple(remarks))


def _fit_pooled_graph(conditions: Conditions, options: GraphOptions, n_jobs: int | None) -> Graph:
    """Given the condition, which is its last site. Different rates would otherwise link everything."""
    field = conditions.whole
    condition = Variable.from_column(Column(_CONDITION, np.arange(len(conditions.parts)), conditions.of_rows))
    return fit_graph(
        replace(field, sites=(*field.sites, condition), flag=None, has_timing=False), options, n_jobs
    )


def _build_tests(field: EncodedDataset, pooled: Graph, pairs: list[Pair]) -> list[Test]:
    """A trend is given both ends' neighbors, as its effect is. Strata thin fast, so they take one end's."""
    index_by_name = {name: site for site, name in enumerate(field.names)}
    neighbors = [
        [index_by_name[name] for name in own.neighbors if name in index_by_name]
        for own in pooled.neighborhoods.values()
    ]
    unsigned = pooled.edges.query("sign == 0")
    no_direction = {
        (index_by_name[one], index_by_name[other])
        for one, other in zip(unsigned["source"], unsigned["target"], strict=True)
    }
    tests = []
    for pair, of_both in zip(pairs, find_conditioning_sets(field, pooled, pairs), strict=True):
        of_one = min(([own for own in neighbors[end] if own not in pair] for end in pair), key=len)
        is_graded = field.needs_scores and any(field.sites[end].is_graded for end in pair)
        is_curved = pair in no_direction and field.is_ordered[list(pair)].all()
        by_trend = bool(field.is_continuous[[*pair, *of_one]].any() or (is_graded and not is_curved))
        tests.append(Test(pair, of_both if by_trend else of_one, by_trend))
    return tests


def find_changes(
    conditions: Conditions,
    tests: Tests,
    units: SamplingUnits,
    n_draws: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Changes:
    """Each pair's p-value is adjusted by the largest evidence of each draw. The overall one pools all the evidence."""
    signs = rng.choice([-1.0, 1.0], conditions.whole.n_rows * len(conditions.parts))
    weights = rng.normal(size=(FOLDS, n_draws))
    seeds = rng.integers(2**63, size=len(tests.each)).tolist()
    parts = split_into_batches(
        len(tests.each), _COST_PER_ROW * conditions.whole.n_rows + _COST_PER_DRAW * n_draws
    )
    tasks = [(conditions, units, signs, weights, tests.each[part], seeds[part]) for part in parts]
    with one_blas_thread:
        results = [
            own
            for part in run_tasks(_compute_pair_statistics, tasks, n_jobs=n_jobs, label="Comparing pairs")
            for own in part
        ]
    pairs = [test.pair for test in tests.each]
    evidence = np.array([own for own, _ in results]).reshape(-1, 1 + n_draws) + tests.log_shares[:, None]
    largest = evidence.max(axis=0, initial=-np.inf)
    overall = np.logaddexp.reduce(evidence, axis=0)
    return Changes(
        pvalue=float(np.mean(overall >= overall[0])),
        pvalues=dict(zip(pairs, (largest >= evidence[:, :1]).mean(axis=1), strict=True)),
        log_odds={pair: ratios for pair, (_, ratios) in zip(pairs, results, strict=True)},
    )


def _compute_pair_statistics(
    conditions: Conditions,
    units: SamplingUnits,
    signs: Float64Array,
    weights: Float64Array,
    tests: list[Test],
    seeds: list[int],
) -> list[tuple[Float64Array, Float64Array]]:
    """For each pair, about minus its log p-value as it is and then in each draw; and its log odds ratios."""
    apart = min(_FEW_UNITS / units.degrees.sum(), 1.0)
    results = []
    for test, seed in zip(tests, seeds, strict=True):
        is_discrete = not conditions.whole.is_continuous[[*test.pair, *test.given]].any()
        tables = OddsTables(conditions, test.pair, test.given) if is_discrete else None
        estimates = (
            estimate_trends(conditions, test.pair, test.given)
            if tables is None or test.by_trend
            else tables.estimates()
        )
        one, other = test.pair
        inflations = np.array(
            [order.inflation.at(one, [*test.given, other])[other] for order in conditions.orders]
        )
        found = [
            own
            for estimate in estimates
            if (own := compute_difference(estimate, units, inflations, signs)) is not None
        ]
        evidence = np.full(1 + weights.shape[1], -np.inf)
        if found:
            scores = np.vstack([own.directions for own in found]) @ weights
            # The same draws in another order are independent of the other pairs', and keep this pair's own correlations.
            reordered = np.random.default_rng(seed).permutation(scores, axis=1)
            draws = np.square((1 - apart) ** 0.5 * scores + apart**0.5 * reordered).sum(axis=0)
            evidence = _as_evidence(sum(own.statistic for own in found), draws)
        results.append(
            (evidence, np.full(len(conditions.parts), np.nan) if tables is None else tables.log_odds)
        )
    return results


def _as_evidence(statistic: float, draws: Float64Array) -> Float64Array:
    """Wilson and Hilferty's root makes a sum of chi-squares normal, and half the square of that is near -log p."""
    spread = draws.std() / draws.mean() / 3
    normal = (np.cbrt(np.append(statistic, draws) / draws.mean()) - 1) / spread + spread
    return np.maximum(normal, 0) ** 2 / 2 + np.minimum(normal, 1)
