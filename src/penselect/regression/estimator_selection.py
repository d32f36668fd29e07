"""Choosing among any estimators without cross-validation (Baraud, Giraud and Huet, 2014)."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from penselect._utils.names import Subsets
from penselect._utils.options import inject_option_docs
from penselect._utils.parallel import one_blas_thread
from penselect._utils.types import BoolArray, Float64Array, TableLike
from penselect.errors import InputError
from penselect.regression.dense_fits import Candidate, score_dense_fits
from penselect.regression.design.design import build_plain_design
from penselect.regression.design.target import validate_row_vector
from penselect.regression.fit import resolve_max_size
from penselect.regression.options import LassoOptions
from penselect.regression.spaces import score_fits
from penselect.search.least_squares.criteria import SubsetCriterion
from penselect.search.least_squares.names import ModelWeights
from penselect.search.least_squares.path import iterate_lasso_knots
from penselect.search.least_squares.problem import prepare_problem
from penselect.search.least_squares.weights import resolve_size_weights

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class EstimatorChoice:
    """The best of some estimators.

    Attributes
    ----------
    selected
        Its position, or its key in a mapping.
    criteria : ndarray
        Each estimator's value.
    """

    selected: Hashable
    criteria: Float64Array


class Predictor(Protocol):
    """A fitted estimator of any library."""

    def predict(self, X: TableLike, /) -> ArrayLike: ...


@inject_option_docs(LassoOptions)
def choose_estimator(
    X: TableLike,
    y: ArrayLike,
    estimators: Sequence[Predictor | ArrayLike] | Mapping[Key, Predictor | ArrayLike],
    *,
    subsets: Subsets | None = None,
    model_weights: ModelWeights | None = LassoOptions.model_weights,
    constant: float = LassoOptions.constant,
    fit_intercept: bool = LassoOptions.fit_intercept,
) -> EstimatorChoice:
    """Choose among estimators that were all fitted on these same rows.

    A fit f is judged by the least, over linear spaces S, of
    ``|y - P f|^2 + |f - P f|^2 / 2 + penalty(S) |y - P y|^2 / (n - dim S)``, where P projects on S. So a fit
    is good if it is near a small linear model of X that explains y.

    A ridge fit is near no small model, so it is judged by its expected error, from the degrees of freedom that its
    predictions show. So is a lasso with ``coef_``, where the signal is dense. A fit that is not linear in X, such as a
    forest's, is refused unless it loses anyway. With more columns than rows, only an object with ``predict`` shows that.

    Parameters
    ----------
    X, y : table, array-like
        The data on which the estimators were fitted.
    estimators : list or mapping
        Objects with ``predict``, or their predictions for X.
    subsets : list of lists of columns, optional
        The spaces. By default the supports along the lasso's path, and those of the estimators' ``coef_``. If they are
        given, every fit is judged by them alone.
    (options)

    Returns
    -------
    EstimatorChoice

    References
    ----------
    Baraud, Giraud and Huet (2014). Estimator selection in the Gaussian setting. Annales de l'Institut Henri
    Poincaré 50(3).

    Examples
    --------
    >>> from sklearn.linear_model import Lasso
    >>> X = np.random.default_rng(0).normal(size=(80, 41))
    >>> X, y = X[:, :40], 2 * X[:, 0] + X[:, 40]
    >>> choose_estimator(X, y, {alpha: Lasso(alpha).fit(X, y) for alpha in (0.001, 0.2, 1.5)}).selected
    0.2
    """
    named = list(estimators.items() if isinstance(estimators, Mapping) else enumerate(estimators))
    if not named:
        raise InputError("There is no estimator to choose from.")
    design = build_plain_design(X, y, intercept=fit_intercept)
    has_target = ~np.isnan(validate_row_vector(y, "y", len(np.asarray(y))))
    fits = np.array([_get_prediction(key, model, X, has_target) for key, model in named])[:, has_target]
    with one_blas_thread:
        problem = prepare_problem(
            design.x, design.y, intercept=fit_intercept, keep_copies=True, compress=False
        )
        limit = resolve_max_size(problem, None)
        if subsets is None:
            coefficients = [np.ravel(getattr(model, "coef_", ())) for _, model in named]
            spaces = [
                np.flatnonzero(own[problem.columns]) for own in coefficients if len(own) == len(design.names)
            ]
            spaces += [knot.support for knot in iterate_lasso_knots(problem.vectors, limit)]
        else:
            spaces = [problem.lines_of(design.encoded(subset, "subsets")) for subset in subsets]
        spaces = [space for space in spaces if len(space) <= limit]
        if not spaces:
            raise InputError(f"No subset has at most {limit} columns, the most that these rows allow.")
        weights = resolve_size_weights(model_weights, problem.groups, limit)
        factors = SubsetCriterion(constant=constant).prices(problem, range(limit + 1), weights).factors
        means = fits.mean(axis=1) * fit_intercept
        unit = problem.total or 1.0
        floors = problem.full[1] * factors[list(map(len, spaces))]
        scaled = (fits - means[:, None]) / unit**0.5
        criteria, nearest = score_fits(problem, scaled, spaces, factors, floors, np.max)
        if subsets is None and problem.total:
            candidates = [Candidate(key, model, fit) for (key, model), fit in zip(named, scaled, strict=True)]
            criteria = score_dense_fits(X, problem, candidates, criteria, [spaces[own] for own in nearest])
    criteria = criteria * unit + fit_intercept * len(design.y) * (means - design.y.mean()) ** 2
    return EstimatorChoice(named[int(criteria.argmin())][0], criteria)


def _get_prediction(
    key: Hashable, model: Predictor | ArrayLike, X: TableLike, has_target: BoolArray
) -> Float64Array:
    values = model.predict(X) if hasattr(model, "predict") else model
    prediction = validate_row_vector(values, "Each prediction", len(has_target))
    if not np.isfinite(prediction[has_target]).all():
        raise InputError(f"Estimator {key!r} predicts NaN or infinity.")
    return prediction
