"""The collections of models, each searched in its own way and priced by the criterion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from penselect._utils.linear_algebra import orthonormalize_vectors
from penselect._utils.types import Float64Array, Int64Array
from penselect.errors import InputError
from penselect.search.least_squares import greedy, weights
from penselect.search.least_squares.criteria import SubsetCriterion
from penselect.search.least_squares.names import ModelWeights
from penselect.search.least_squares.problem import LeastSquaresProblem, Subset
from penselect.search.least_squares.search import SubsetSearch
from penselect.search.least_squares.wide_groups import has_wide_groups, search_by_groups

PROOF_BUDGET = 1.5e10
"""Operations that the default search may spend on proofs: a few seconds."""

_QUICK_BUDGET = 3e7  # Most proofs finish within this.
_GUESSES_PAY_FROM = 1e9  # operations of a proof. Wide guesses cost about a tenth of that.
_HOPELESS_FRACTION = (
    1 / 30
)  # of the budget. It proves nearly as many sizes, since each costs several times the last.
_EACH_SIZE_UP_TO = 40  # columns. With so few, each size's own best is cheap to prove as well.
_MOVES_FOR_RUNNERS_UP = 3
_SPARE_LINES = 250  # A nested model may end in a factor with this many levels.


class Model(NamedTuple):
    """A subset, with its rank and its RSS."""

    subset: Subset
    size: int
    rss: float


@dataclass(frozen=True, eq=False)
class CandidateModels:
    """Priced models, among which is the best of the collection up to ``proven_size``.

    Up to ``each_size``, each size's own best is there too. No model at all has a criterion below ``lower_bound``.
    """

    subsets: list[Subset]
    sizes: Int64Array
    rss: Float64Array
    weights: Float64Array
    values: Float64Array
    proven_size: int
    each_size: int
    lower_bound: float | None = None


@dataclass(frozen=True, eq=False)
class SearchConfig:
    """What every collection needs to know."""

    problem: LeastSquaresProblem
    criterion: SubsetCriterion
    max_size: int
    model_weights: ModelWeights | None
    effort: float
    n_jobs: int | None

    def shortlist(self, models: Sequence[Model], priors: Float64Array, growth: float) -> CandidateModels:
        """Price some models, which are the whole of a ``growth``-complex collection."""
        subsets = [model.subset for model in models]
        sizes = _get_sizes(models)
        rss = np.array([model.rss for model in models])
        values = self.criterion.prices(self.problem, sizes, priors, growth, rss).values(rss)
        return CandidateModels(
            subsets, sizes, rss, priors, values, proven_size=self.max_size, each_size=self.max_size
        )


def search_ordered_collection(request: SearchConfig) -> CandidateModels:
    """The first column, the first two, and so on, with L = k."""
    models = _fit_nested_models(request)
    return request.shortlist(models, compute_ordered_priors(request, _get_sizes(models)), growth=0.0)


def compute_ordered_priors(request: SearchConfig, sizes: Int64Array) -> Float64Array:
    if request.model_weights is None:
        return sizes.astype(float)
    return weights.resolve_size_weights(request.model_weights, request.problem.groups, request.max_size)[
        sizes
    ]


def compute_listed_priors(request: SearchConfig, sizes: Int64Array) -> Float64Array:
    """Those of a list's models, one of which must be small enough."""
    if sizes.min() > request.max_size:
        raise InputError(f"No listed subset has at most {request.max_size} columns, the most that fit.")
    if request.model_weights is None:
        return weights.compute_listed_weights(sizes.tolist())
    return weights.validate_weights(request.model_weights, len(sizes), "listed subset")


def search_listed_collection(request: SearchConfig, subsets: list[Subset]) -> CandidateModels:
    """A user's own list."""
    models = [Model(subset, *request.problem.fit(subset)) for subset in subsets]
    sizes = _get_sizes(models)
    priors = compute_listed_priors(request, sizes)
    kept = np.flatnonzero(sizes <= request.max_size)
    counts = np.bincount(sizes + request.problem.fixed_rank)
    growth = max((math.log(count) / rank for rank, count in enumerate(counts) if count and rank), default=0.0)
    return request.shortlist([models[line] for line in kept], priors[kept], growth)


def search_complete_collection(request: SearchConfig, *, mixed: bool) -> CandidateModels:
    """Every subset. If ``mixed``, the nested ones have the ordered collection's lighter weights."""
    problem = request.problem
    max_size = request.max_size
    growth = math.log(max(len(problem), 1))
    by_size = weights.resolve_size_weights(request.model_weights, problem.groups, max_size)
    if mixed and request.model_weights is None:
        by_size = weights.compute_mixed_weights(weights.log_counts(problem.groups, max_size), len(problem))
    nested = _fit_nested_models(request) if mixed else []
    # The slope heuristic has no prices until it has seen the best of each size.
    is_calibrated = request.criterion.penalty == "slope"
    prices = (
        None if is_calibrated else request.criterion.prices(problem, range(max_size + 1), by_size, growth)
    )
    search = SubsetSearch(problem, max_size, request.n_jobs, prices)
    if nested and prices:
        search.ceiling = request.shortlist(nested, _get_sizes(nested).astype(float), growth).values.min()
    _search_and_certify(search, PROOF_BUDGET * request.effort)
    each_size = search.proven_size if is_calibrated else 0
    if len(problem) <= _EACH_SIZE_UP_TO and not is_calibrated:
        each_size = search.prove(_QUICK_BUDGET * min(request.effort, 1), each_size=True)
    for subset, _ in greedy.list_best_moves(problem, search.subsets[search.leader], _MOVES_FOR_RUNNERS_UP):
        search.offer(subset)
    light = {model.subset for model in nested}
    met = [
        Model(subset, *fit)
        for subset, fit in search.seen.items()
        if fit[0] <= max_size and subset not in light
    ]
    sizes = _get_sizes(met)
    if prices and not nested:
        rss = np.array([model.rss for model in met])
        found = CandidateModels(
            [model.subset for model in met],
            sizes,
            rss,
            by_size[sizes],
            prices.take_models(sizes).values(rss),
            0,
            0,
        )
    else:
        found = request.shortlist(
            met + nested, np.append(by_size[sizes], _get_sizes(nested).astype(float)), growth
        )
    return replace(found, proven_size=search.proven_size, each_size=each_size, lower_bound=search.lower_bound)


def _search_and_certify(search: SubsetSearch, budget: float) -> None:
    """Guess as widely as the proof's cost makes worth while, and spend little on a proof that has no hope."""
    problem = search.problem
    search.step_forward()
    search.improve_leader(1)
    if search.prices and has_wide_groups(problem):
        search_by_groups(search, budget, _search_and_certify)
        search.improve_leader(1)
        return
    is_tall = bool(search.prices) and search.step_back()
    cost = search.forecast(budget) if search.prices and len(problem) > _EACH_SIZE_UP_TO else None
    is_cheap = cost is not None and cost < _GUESSES_PAY_FROM
    if search.prove(min(budget, _GUESSES_PAY_FROM if is_cheap else _QUICK_BUDGET)) == len(search.rss) - 1:
        return
    if budget > _GUESSES_PAY_FROM or not is_tall:
        before = search.leader
        search.guess_widely()
        cost = cost if cost is None or search.leader == before else search.forecast(budget)
    is_hopeless = cost is not None and cost > budget
    search.prove((budget * _HOPELESS_FRACTION if is_hopeless else budget) - search.spent, thrifty=True)


def _get_sizes(models: Sequence[Model]) -> Int64Array:
    return np.array([model.size for model in models], dtype=np.int64)


def _fit_nested_models(request: SearchConfig) -> list[Model]:
    """The first group, the first two and so on, all from one QR."""
    problem = request.problem
    target = problem.vectors[-1]
    n_lines = min(len(problem), 2 * request.max_size + _SPARE_LINES)
    basis, kept = orthonormalize_vectors(problem.vectors[:n_lines], problem.tolerance)
    shares = basis @ target
    rss = np.cumsum(np.append(shares**2, np.sum((target - shares @ basis) ** 2))[::-1])[::-1]
    ends = np.flatnonzero(np.diff(problem.groups, prepend=-1, append=-1)) if len(problem) else np.array([0])
    ranks, firsts = np.unique(np.searchsorted(kept, ends), return_index=True)
    found = zip(ends[firsts].tolist(), ranks.tolist(), strict=True)
    return [
        Model(tuple(range(end)), rank, float(rss[rank])) for end, rank in found if rank <= request.max_size
    ]
