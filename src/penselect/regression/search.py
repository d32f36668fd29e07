"""The search of a collection under a criterion, for any family and with or without products."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect.errors import InputError
from penselect.models.regression import MIN_RIDGE, Fitted, Regression
from penselect.regression.fit import resolve_max_size
from penselect.regression.options import SubsetOptions
from penselect.regression.setup import PreparedDesign
from penselect.search.glm.deviance_search import DevianceSearch
from penselect.search.least_squares import collections, weights
from penselect.search.least_squares.collections import PROOF_BUDGET, CandidateModels, SearchConfig
from penselect.search.least_squares.criteria import CriterionCoefficients, SubsetCriterion
from penselect.search.least_squares.problem import LeastSquaresProblem, Subset

_PILOT_ROUNDS = 2  # of guessing a model of counts and its dispersion. A third changes next to nothing.


def compute_size_limit(problem: LeastSquaresProblem, options: SubsetOptions) -> int:
    if options.max_size is not None:
        return resolve_max_size(problem, options.max_size)
    if options.collection_name is None:
        return resolve_max_size(problem, len(problem))
    limit = resolve_max_size(problem, None)
    if options.penalty == "slope" and options.collection_name != "ordered" and limit < len(problem):
        # Larger subsets of so many columns fit the noise itself, and leave no slope to read.
        return min(limit, max(2, int(problem.n_rows / (2 * math.log(len(problem) + 1)))))
    return limit


def search_models(setup: PreparedDesign, options: SubsetOptions, n_jobs: int | None) -> CandidateModels:
    """Its ``rss`` and ``values`` are in the target's units, and for a binomial or Poisson target they are deviances."""
    problem = setup.problem
    criterion = SubsetCriterion(options.penalty, options.constant, options.variance)
    request = SearchConfig(
        problem,
        criterion,
        compute_size_limit(problem, options),
        options.model_weights,
        options.effort,
        n_jobs,
    )
    name = options.collection_name
    if setup.design.needs and (name != "complete" or options.penalty == "slope"):
        raise InputError('Interactions go with collection="complete", and with any penalty but "slope".')
    if setup.design.family != "gaussian":
        if name == "mixed":
            raise InputError(
                f'collection="mixed" needs a Gaussian family, and this one is {setup.design.family}.'
            )
        return (
            _search_by_deviance(setup, request)
            if name == "complete"
            else _fit_collection_by_deviance(setup, request, options)
        )
    if setup.design.needs:
        found = _search_with_hierarchy(setup, request)
    elif name is None:
        found = collections.search_listed_collection(request, _resolve_listed_models(setup, options))
    elif name == "ordered":
        found = collections.search_ordered_collection(request)
    else:
        found = collections.search_complete_collection(request, mixed=name == "mixed")
    bound = found.lower_bound and found.lower_bound * problem.total
    return replace(
        found, rss=found.rss * problem.total, values=found.values * problem.total, lower_bound=bound
    )


def _resolve_listed_models(setup: PreparedDesign, options: SubsetOptions) -> list[Subset]:
    lines = [setup.problem.lines_of(setup.design.encoded(own, "collection")) for own in options.collection]
    if not lines:
        raise InputError("collection is an empty list.")
    return [tuple(own.tolist()) for own in lines]


def _search_with_hierarchy(setup: PreparedDesign, request: SearchConfig) -> CandidateModels:
    """Least squares by the search of deviances, which knows what a product needs. It works on the compressed rows."""
    problem = request.problem
    # That search is precise to a fixed deviance, so the empty model's is made the number of rows.
    unit = problem.n_rows
    n_coordinates = problem.vectors.shape[1]
    regression = Regression(
        "gaussian",
        problem.vectors[:-1],
        setup.first,
        setup.needs,
        problem.vectors[-1] * math.sqrt(unit),
        np.ones(n_coordinates),
        np.zeros(n_coordinates),
        MIN_RIDGE / unit,
    )
    priors = weights.resolve_size_weights(request.model_weights, problem.groups, request.max_size)
    growth = math.log(max(len(problem), 1))
    prices = request.criterion.prices(problem, range(request.max_size + 1), priors, growth)
    searcher = DevianceSearch(regression, replace(prices, offsets=prices.offsets * unit), request.n_jobs)
    searcher.guess()
    found = _certify_candidates(setup, searcher, priors, request.effort)
    rss = np.array([problem.fit(subset)[1] for subset in found.subsets])  # without the ridge
    return replace(found, rss=rss, values=prices.take_models(found.sizes).values(rss), lower_bound=None)


def _search_by_deviance(setup: PreparedDesign, request: SearchConfig) -> CandidateModels:
    priors = weights.resolve_size_weights(request.model_weights, setup.problem.groups, request.max_size)
    sizes = np.arange(request.max_size + 1)
    regression = setup.regression
    pilot = regression.fit(np.zeros(len(regression), dtype=bool))
    shortfall = max(len(regression.target) - pilot.deviance, 0.0)
    prices_at = _make_criterion_function(setup, request, sizes, priors)
    searcher = DevianceSearch(regression, prices_at(shortfall), request.n_jobs)
    searcher.guess()
    if _has_dispersion(setup, request):
        searcher.reprice(prices_at(_compute_deviance_correction(setup, searcher.leader)))
    return _certify_candidates(setup, searcher, priors, request.effort)


def _fit_collection_by_deviance(
    setup: PreparedDesign, request: SearchConfig, options: SubsetOptions
) -> CandidateModels:
    """The ordered collection or a list, each of whose models is fitted."""
    regression = setup.regression
    if options.collection_name is None:
        models = np.array([setup.members(subset) for subset in _resolve_listed_models(setup, options)])
        sizes = models @ regression.widths
        priors = collections.compute_listed_priors(request, sizes)
    else:
        n_nested = int((setup.first <= request.max_size).sum())
        models = np.tri(n_nested, len(regression), -1, dtype=bool)
        sizes = models @ regression.widths
        priors = collections.compute_ordered_priors(request, sizes)
    kept = sizes <= request.max_size
    fits = [regression.fit(model) for model in models[kept]]
    deviances = np.array([fit.deviance for fit in fits])
    values = deviances
    prices_at = _make_criterion_function(setup, request, sizes[kept], priors[kept])
    for _ in range(_PILOT_ROUNDS):
        values = prices_at(_compute_deviance_correction(setup, fits[int(values.argmin())])).values(deviances)
    subsets = [setup.subset(model) for model in models[kept]]
    return CandidateModels(
        subsets, sizes[kept], deviances, priors[kept], values, request.max_size, request.max_size
    )


def _has_dispersion(setup: PreparedDesign, request: SearchConfig) -> bool:
    return setup.design.family == "poisson" and request.criterion.penalty == "unknown-variance"


def _make_criterion_function(
    setup: PreparedDesign, request: SearchConfig, sizes: Int64Array, priors: Float64Array
) -> Callable[[float], CriterionCoefficients]:
    """The prices at a shortfall. With a dispersion, the deviance stands for the RSS, and estimates it once that is added."""
    if not _has_dispersion(setup, request):
        prices = request.criterion.deviance_prices(request.problem, sizes, priors)
        return lambda _: prices
    factors = request.criterion.prices(request.problem, sizes, priors).factors
    return lambda shortfall: CriterionCoefficients(
        factors, (factors - 1) * shortfall if shortfall else np.zeros(len(sizes)), 0.0
    )


def _compute_deviance_correction(setup: PreparedDesign, fitted: Fitted) -> float:
    """What the deviance lacks of Pearson's statistic, or of its degrees of freedom. With small counts that is much."""
    regression = setup.regression
    degrees = len(regression.target) - setup.problem.fixed_rank - int(regression.widths @ fitted.is_member)
    return max(max(regression.pearson(fitted), degrees) - fitted.deviance, 0.0)


def _certify_candidates(
    setup: PreparedDesign, searcher: DevianceSearch, priors: Float64Array, effort: float
) -> CandidateModels:
    searcher.prove(PROOF_BUDGET * effort)
    models, deviances = searcher.met()
    sizes = models @ searcher.regression.widths
    values = searcher.prices.take_models(sizes).values(deviances)
    subsets = [setup.subset(model) for model in models]
    return CandidateModels(
        subsets,
        sizes,
        deviances,
        priors[sizes],
        values,
        searcher.proven_size,
        each_size=0,
        lower_bound=searcher.lower_bound,
    )
