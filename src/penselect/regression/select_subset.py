"""Subset selection from end to end: encode, choose, refit and describe."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.names import FamilyName, Names, Subsets
from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.parallel import one_blas_thread
from penselect._utils.progress import track_job
from penselect._utils.types import Float64Array, TableLike
from penselect._utils.validation import (
    check_between,
    check_choice,
    check_count,
    check_flags,
    format_count,
    format_list,
    reject_unused_options,
)
from penselect.errors import InputError
from penselect.regression import tables
from penselect.regression.design.design import build_design
from penselect.regression.design.roles import assign_column_roles
from penselect.regression.design.row_options import is_name
from penselect.regression.diagnostics import compute_diagnostics
from penselect.regression.estimates import Refit, compute_effect_sizes, estimate_coefficients
from penselect.regression.fit import SubsetFit
from penselect.regression.options import SubsetOptions
from penselect.regression.refits import (
    compute_selection_frequencies,
    find_influential_rows,
    select_assuming_independence,
)
from penselect.regression.search import compute_size_limit
from penselect.regression.selector import SubsetSelector
from penselect.search.least_squares.criteria import SubsetCriterion
from penselect.search.least_squares.names import CollectionName, ModelWeights, SubsetPenalty

_MIN_RESIDUAL_DEGREES = 7  # that the criterion's risk bound needs


@inject_option_docs(SubsetOptions)
def select_subset(
    X: TableLike,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    family: FamilyName | None = SubsetOptions.family,
    alpha: float | None = SubsetOptions.alpha,
    penalty: SubsetPenalty = SubsetOptions.penalty,
    collection: CollectionName | Subsets = SubsetOptions.collection,
    model_weights: ModelWeights | None = SubsetOptions.model_weights,
    constant: float = SubsetOptions.constant,
    variance: float | None = SubsetOptions.variance,
    max_size: int | None = SubsetOptions.max_size,
    include: Names | None = SubsetOptions.include,
    exclude: Names | None = SubsetOptions.exclude,
    groups: Subsets | Literal[False] | None = SubsetOptions.groups,
    formula: str | None = SubsetOptions.formula,
    interactions: bool = SubsetOptions.interactions,
    reference: Mapping[Any, Hashable] | None = SubsetOptions.reference,
    offset: Hashable | None = SubsetOptions.offset,
    exposure: Hashable | None = SubsetOptions.exposure,
    cluster: Hashable | None = SubsetOptions.cluster,
    time_series: bool | None = SubsetOptions.time_series,
    n_resamples: int = SubsetOptions.n_resamples,
    random_state: int | None = SubsetOptions.random_state,
    fit_intercept: bool = SubsetOptions.fit_intercept,
    effort: float = SubsetOptions.effort,
    n_jobs: int | None = -1,
) -> SubsetFit:
    """Choose the predictors of a regression.

    A criterion chooses candidates, and tests then keep those that the data support, so that on average at most ``alpha``
    of the list is false. This is ``SubsetRegressor`` and ``SubsetClassifier`` as a function, with no import of scikit-learn.

    Parameters
    ----------
    X : table
        A frame's text and categorical columns are factors, and its dates are numbers of days. Gaps are filled from the other
        columns, unless they are in so few rows that those can be left out.
    y : array-like
        Rows where it is missing are left out. A formula may name it instead.
    sample_weight : array-like, optional
        Precisions: their scale does not matter.
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    SubsetFit

    References
    ----------
    Baraud, Giraud and Huet (2009). Gaussian model selection with an unknown variance. Annals of Statistics 37(2).

    Examples
    --------
    >>> X = np.random.default_rng(3).normal(size=(60, 9))
    >>> fit = select_subset(X[:, :8], 2 * X[:, 1] - X[:, 4] + X[:, 8])
    >>> fit.selected, fit.exact
    ([1, 4], True)
    """
    options = collect_options(SubsetOptions, locals())
    _check_options(options)
    design = build_design(X, y, sample_weight, options)
    with one_blas_thread, track_job():
        return _build_subset_fit(SubsetSelector.from_design(design, options, n_jobs), n_jobs)


def _check_options(options: SubsetOptions) -> None:
    """Refuse options that are wrong whatever the data."""
    criterion = SubsetCriterion(options.penalty, options.constant, options.variance)
    check_choice("time_series", options.time_series, (None, True, False))
    check_flags(interactions=options.interactions, fit_intercept=options.fit_intercept)
    if options.family is not None:
        check_choice("family", options.family, get_args(FamilyName))
    if options.collection_name is not None:
        check_choice("collection", options.collection, get_args(CollectionName))
    elif options.groups is not False:
        reject_unused_options(
            "a list of subsets, each of which says what enters together", groups=options.groups
        )
    criterion.check_weights(options.model_weights, nested=options.collection_name == "ordered")
    if options.alpha is not None:
        check_between("alpha", options.alpha, 0, 1)
    if options.cut_level is None and options.alpha != SubsetOptions.alpha:
        reject_unused_options("another penalty or collection, whose own choice stands", alpha=options.alpha)
    if options.family not in (None, "poisson"):
        reject_unused_options(f"family={options.family!r}", exposure=options.exposure)
    if options.cluster is not None:
        reject_unused_options(
            "clusters, which allow for any order within each", time_series=options.time_series
        )
    if options.max_size is not None:
        check_count("max_size", options.max_size)
    check_count("n_resamples", options.n_resamples)
    if not options.effort >= 0:
        raise InputError(f"effort must be 0 or more, not {options.effort!r}.")


def _build_subset_fit(choice: SubsetSelector, n_jobs: int | None) -> SubsetFit:
    design = choice.setup.design
    options = choice.options
    max_size = compute_size_limit(choice.setup.problem, options)
    refit, estimates = estimate_coefficients(choice)
    diagnosis = compute_diagnostics(choice, refit)
    coefficients = np.zeros(len(design.names))
    coefficients[refit.standardized.columns] = refit.coefficients
    return SubsetFit(
        terms=design.terms,
        support=choice.support,
        coefficients=coefficients,
        intercept=refit.intercept,
        sigma=diagnosis.sigma,
        n_rows=len(design.y),
        remarks=(
            *design.remarks,
            *_search_remarks(choice),
            *_fit_remarks(choice, refit),
            *_describe_intervals(choice, estimates),
            *diagnosis.remarks,
        ),
        criterion=float(choice.found.values[choice.order[0]]),
        max_size=max_size,
        lower_bound=choice.found.lower_bound if choice.found.proven_size < max_size else None,
        proven_size=choice.found.proven_size,
        by_size=tables.tabulate_by_size(choice),
        runners_up=tables.tabulate_next_best_models(choice),
        target=design.target,
        forced=design.get_term_names(choice.setup.fixed),
        penalty=options.penalty,
        family=design.family,
        classes=design.classes,
        alpha=options.cut_level,
        offset=options.offset if is_name(options.offset) else None,
        exposure=options.exposure if is_name(options.exposure) else None,
        row_order=choice.dependence.reading,
        if_independent=tuple(select_assuming_independence(choice)),
        row_word=str(design.labels.name or "row"),
        r_squared=diagnosis.r_squared,
        candidates=tables.tabulate_candidates(
            choice,
            compute_effect_sizes(design, estimates["effect"]),
            compute_selection_frequencies(choice, n_jobs) if options.n_resamples else None,
        ),
        estimates=pd.DataFrame({name: own[choice.support[design.owners]] for name, own in estimates.items()}),
        diagnostics=diagnosis.checks,
        residuals=diagnosis.residuals,
        influential_rows=find_influential_rows(choice),
    )


def _search_remarks(choice: SubsetSelector) -> list[str]:
    design = choice.setup.design
    problem = choice.setup.problem
    _, candidates = assign_column_roles(design, choice.options)
    remarks = []
    if idle := sorted({column for group in candidates for column in group} - set(problem.columns.tolist())):
        names = format_list(design.names[column] for column in idle)
        remarks.append(f"Never chosen, being constant or a repeat of other columns: {names}.")
    best = choice.order[0]
    rank = problem.fixed_rank + choice.found.sizes[best]
    is_covered = (
        problem.n_rows - rank >= _MIN_RESIDUAL_DEGREES
        and max(rank, choice.found.weights[best]) <= problem.n_rows / 2
    )
    if choice.options.penalty == "unknown-variance" and not is_covered:
        remarks.append("The model is large for so few rows: the criterion's risk bound does not cover it.")
    return remarks


def _describe_intervals(choice: SubsetSelector, estimates: dict[str, Float64Array]) -> list[str]:
    """A factor's levels and a product's parts may well have an interval around 0, and so may a forced column."""
    setup = choice.setup
    is_alone = (
        choice.is_listed & (setup.regression.widths == 1) & ~setup.regression.is_needed(choice.is_listed)
    )
    holds_zero = (estimates["low"] < 0) & (estimates["high"] > 0)
    columns = sorted(column for column in setup.columns(is_alone)[len(setup.fixed) :] if holds_zero[column])
    if choice.options.cut_level is None or not columns:
        return []
    return [
        f"The interval of {format_list(setup.design.names[column] for column in columns)} holds 0. An interval also allows "
        "for like columns that were left out, and for rows of high leverage, so it can be wider than the test."
    ]


def _fit_remarks(choice: SubsetSelector, refit: Refit) -> list[str]:
    design = choice.setup.design
    remarks = []
    if (clusters := choice.dependence.clusters) is not None:
        found = "The rows are in" if design.clusters is not None else "Rows that share their values make"
        remarks.append(f"{found} {format_count(clusters.max() + 1, 'cluster')}, which the tests allow for.")
    if choice.dependence.reading == "time series" and choice.options.time_series is None:
        remarks.append(
            "Nearby rows resemble each other, as in a time series or in clusters, and the tests allow for that."
        )
    if (memory := refit.evened.whitening.memory) and choice.support.any():
        how = (
            "the changes from row to row"
            if clusters is None
            else "the differences within each, as a mixed model does"
        )
        source = "Earlier rows predict" if clusters is None else "Clusters hold"
        remarks.append(
            f"{source} {memory:.0%} of the residuals' variance, so the coefficients are those of generalized least "
            f"squares, which rests on {how}."
        )
    if len(aliased := np.setdiff1d(choice.setup.columns(choice.is_listed), refit.standardized.columns)):
        names = format_list(design.names[column] for column in aliased)
        remarks.append(f"Determined by the model's other columns, so the coefficient is set to 0: {names}.")
    if refit.is_separated:
        remarks.append(
            "The selected columns predict some rows perfectly, so the likelihood has no maximum. A weak prior keeps "
            "the coefficients finite: trust their signs more than their sizes."
        )
    return remarks
