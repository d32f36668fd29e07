"""The lasso, tuned by the criterion."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.linear_algebra import compute_intercept, solve_least_squares
from penselect._utils.names import Names
from penselect._utils.options import inject_option_docs
from penselect._utils.parallel import one_blas_thread
from penselect._utils.types import Float64Array, TableLike
from penselect._utils.validation import check_count, check_flags
from penselect.regression.design.design import build_design
from penselect.regression.design.roles import assign_column_roles
from penselect.regression.fit import LassoFit, resolve_max_size
from penselect.regression.options import LassoOptions, SubsetOptions
from penselect.regression.spaces import score_fits
from penselect.search.least_squares.criteria import SubsetCriterion
from penselect.search.least_squares.names import ModelWeights
from penselect.search.least_squares.path import Knot, iterate_lasso_knots
from penselect.search.least_squares.problem import LeastSquaresProblem, prepare_problem
from penselect.search.least_squares.weights import resolve_size_weights

# The path's RSS comes from a Gram matrix. It cannot tell apart fits below the first of these, and may be
# off by the second as a share and by the third in all.
_EXACT_ON_PATH = 1e-13
_RELATIVE_ERROR = 1e-6
_ABSOLUTE_ERROR = 1e-12


@inject_option_docs(LassoOptions)
def tune_lasso(
    X: TableLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    refit: bool = LassoOptions.refit,
    model_weights: ModelWeights | None = LassoOptions.model_weights,
    constant: float = LassoOptions.constant,
    max_size: int | None = LassoOptions.max_size,
    include: Names | None = LassoOptions.include,
    fit_intercept: bool = LassoOptions.fit_intercept,
) -> LassoFit:
    """Fit the lasso at the knot of its path that the criterion of ``choose_estimator`` prefers.

    This is ``TunedLasso`` as a function, with no import of scikit-learn.

    Parameters
    ----------
    X : table
        A frame's text and categorical columns are factors.
    y : array-like
        Rows where it is missing are left out.
    sample_weight : array-like, optional
        Precisions: their scale does not matter.
    (options)

    Returns
    -------
    LassoFit

    References
    ----------
    Baraud, Giraud and Huet (2014). Estimator selection in the Gaussian setting. Annales de l'Institut Henri
    Poincaré 50(3).

    Examples
    --------
    >>> X = np.random.default_rng(3).normal(size=(60, 9))
    >>> tune_lasso(X[:, :8], 2 * X[:, 1] - X[:, 4] + X[:, 8], refit=True).selected
    [1, 4]
    """
    criterion = SubsetCriterion(constant=constant)
    check_flags(refit=refit, fit_intercept=fit_intercept)
    if max_size is not None:
        check_count("max_size", max_size)
    options = SubsetOptions(family="gaussian", include=include, groups=False, fit_intercept=fit_intercept)
    design = build_design(X, y, sample_weight, options)
    fixed, candidates = assign_column_roles(design, options)
    with one_blas_thread:
        problem = prepare_problem(
            design.x,
            design.y,
            intercept=fit_intercept,
            weights=design.weights,
            fixed=fixed,
            groups=candidates,
        )
        limit = resolve_max_size(problem, max_size)
        knots = list(iterate_lasso_knots(problem.vectors, limit))
        sizes = np.array([len(knot.support) for knot in knots])
        priors = resolve_size_weights(model_weights, problem.groups, limit)
        factors = criterion.prices(problem, range(limit + 1), priors).factors
        values = factors[sizes] * np.maximum([knot.rss for knot in knots], _EXACT_ON_PATH)
        own_values = values if refit else _compute_lasso_criteria(problem, knots, factors, values)
        best = knots[int(own_values.argmin())]
        columns = problem.columns[best.support].tolist()
        if refit:
            coefficients, _ = solve_least_squares(
                design.x, design.y, [*fixed, *columns], fit_intercept, design.weights
            )
        else:
            coefficients = np.zeros(len(design.names))
            coefficients[columns] = best.coefficients * problem.lengths[-1] / problem.lengths[best.support]
            if fixed:
                rest = design.y - design.x @ coefficients
                coefficients += solve_least_squares(design.x, rest, fixed, fit_intercept, design.weights)[0]
        rank, rss = problem.fit(best.support.tolist())
        intercept = (
            compute_intercept(design.x, design.y, coefficients, design.weights) if fit_intercept else 0.0
        )
    to_alpha = math.sqrt(problem.total / problem.n_rows)
    alphas = [knot.shrinkage * to_alpha for knot in knots]
    path = {"alpha": alphas, "size": sizes, "criterion": values * problem.total}
    support = design.support([*fixed, *np.flatnonzero(coefficients)])
    shown = np.flatnonzero(support[design.owners])
    return LassoFit(
        terms=design.terms,
        support=support,
        coefficients=coefficients,
        intercept=intercept,
        sigma=problem.sigma(rank, rss),
        n_rows=problem.n_rows,
        remarks=design.remarks,
        alpha=best.shrinkage * to_alpha,
        path=pd.DataFrame(path if refit else path | {"lasso_criterion": own_values * problem.total}),
        effects=coefficients[shown] * design.effect_scales(shown),
        target=design.target,
        forced=design.get_term_names(fixed),
    )


def _compute_lasso_criteria(
    problem: LeastSquaresProblem, knots: list[Knot], factors: Float64Array, values: Float64Array
) -> Float64Array:
    """Judge the lasso's own fits. ``values`` are those of least squares on their supports, which none can beat.

    Only the least is sure to have met its best space. The others have met at least their own support.
    """
    supports = [knot.support for knot in knots]
    entered, indices = np.unique(np.concatenate(supports), return_inverse=True)
    owners = np.repeat(np.arange(len(knots)), list(map(len, supports)))
    coefficients = np.zeros((len(knots), len(entered)))
    coefficients[owners, indices] = np.concatenate([knot.coefficients for knot in knots])
    floors = values * (1 - _RELATIVE_ERROR) - _ABSOLUTE_ERROR
    fits = coefficients @ problem.vectors[entered]
    criteria, _ = score_fits(problem, fits, supports, factors, floors, np.min)
    shrinkage = np.square(problem.vectors[-1] - fits).sum(axis=1) - [knot.rss for knot in knots]
    in_own_space = np.maximum(values + shrinkage, np.nextafter(criteria.min(), np.inf))
    return np.minimum(criteria, in_own_space)
