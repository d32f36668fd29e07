"""The scikit-learn estimators for regression."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from penselect._utils.names import FamilyName
from penselect._utils.options import inject_option_docs
from penselect._utils.types import BoolArray, Float64Array, Labels, TableLike
from penselect.data.estimator_input import validate_frame, validate_target
from penselect.errors import InputError
from penselect.io.tables.frames import is_numeric
from penselect.regression.fit import LinearFit, SubsetFit
from penselect.regression.lasso import tune_lasso
from penselect.regression.options import LassoOptions, SubsetOptions
from penselect.regression.select_subset import select_subset

Fit = TypeVar("Fit", bound=LinearFit)


def _get_input_coefficients(
    result: LinearFit, input_names: list[Hashable]
) -> tuple[list[Hashable], Float64Array]:
    """Return one encoded column and its coefficient for each input column, as scikit-learn's selectors require.

    That is the largest coefficient of the first selected term that reads the input.
    """
    offsets = np.cumsum([0, *(len(term.columns) for term in result.terms)])
    pairs = {name: (name, 0.0) for name in input_names}
    for index in np.flatnonzero(result.support)[::-1]:
        term = result.terms[index]
        coefficients = result.coefficients[offsets[index] : offsets[index + 1]]
        largest = np.abs(coefficients).argmax()
        pairs |= dict.fromkeys(term.inputs, (term.columns[largest], coefficients[largest]))
    return [name for name, _ in pairs.values()], np.array([coefficient for _, coefficient in pairs.values()])


class _LinearSelector(SelectorMixin, BaseEstimator):
    def _fit(
        self,
        function: Callable[..., Fit],
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        **settled: object,
    ) -> Fit:
        frame = validate_frame(self, X, reset=True)
        target = y if isinstance(y, pd.Series) else validate_target(self, y)
        options = {option.name: getattr(self, option.name) for option in fields(self)}
        result = function(frame, target, sample_weight=sample_weight, **options | settled)
        self.result_: LinearFit = result
        used = {name for index in np.flatnonzero(result.support) for name in result.terms[index].inputs}
        self.support_ = np.array([name in used for name in frame.columns])
        self.coef_names_, self.coef_ = _get_input_coefficients(result, list(frame.columns))
        self.intercept_ = result.intercept
        self.sigma_ = result.sigma
        self.remarks_ = result.remarks
        return result

    def predict(self, X: TableLike) -> Float64Array:
        """Predict the target. A gap, or a level that the fit never saw, has its column's average effect.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
        """
        check_is_fitted(self)
        return self.result_.predict(validate_frame(self, X, reset=False))

    def transform(self, X: TableLike) -> TableLike:
        """Keep the selected columns. A factor is passed on as it is.

        Parameters
        ----------
        X : table

        Returns
        -------
        table
        """
        if not isinstance(X, pd.DataFrame) or all(map(is_numeric, X.dtypes)):
            return super().transform(X)
        check_is_fitted(self)
        return validate_frame(self, X, reset=False).loc[:, self.support_]

    def summary(self) -> str:
        """The chosen columns, their coefficients and the remarks, as text to print."""
        check_is_fitted(self)
        return self.result_.summary()

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags


class _SubsetSelector(_LinearSelector):
    result_: SubsetFit

    def _select(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None, family: FamilyName
    ) -> None:
        result = self._fit(select_subset, X, y, sample_weight, family=family)
        self.probability_ = result.probability.to_numpy()
        self.exact_ = result.exact
        self.proven_size_ = result.proven_size
        self.criterion_ = result.criterion
        self.by_size_ = result.by_size
        self.runners_up_ = result.runners_up


@inject_option_docs(SubsetOptions)
@dataclass(kw_only=True, eq=False, repr=False)
class SubsetRegressor(SubsetOptions, RegressorMixin, _SubsetSelector):
    """A regression on the columns that a criterion chooses and tests then keep. Also a feature selector.

    The default is Baraud, Giraud and Huet's criterion, which needs no estimate of the variance. A size
    counts encoded columns, so a factor with four levels has size 3. The fit is by least squares, even of a target with
    two values, unless there is a ``family`` or an ``exposure``.

    Parameters
    ----------
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Attributes
    ----------
    support_ : boolean array
        Over the input columns.
    coef_, coef_names_ : array, list
        One coefficient for each input column, and the encoded column that it belongs to. A factor or a spline has its
        largest one here. ``result_.coefficients`` and ``result_.columns`` have all of them, with the products.
    probability_ : array
        That each input column belongs, followed by any products. With a formula, it is over that one's terms.
        NaN for a column in ``include``.
    intercept_, sigma_, criterion_ : float
    exact_ : bool
        Whether no model of the collection has a better criterion, by proof.
    proven_size_ : int
        No model up to this size has.
    by_size_, runners_up_ : DataFrame
        See ``SubsetFit``, which ``result_`` is.

    References
    ----------
    Baraud, Giraud and Huet (2009). Gaussian model selection with an unknown variance. Annals of Statistics 37(2).

    Examples
    --------
    >>> X = np.random.default_rng(3).normal(size=(60, 9))
    >>> model = SubsetRegressor().fit(X[:, :8], 2 * X[:, 1] - X[:, 4] + X[:, 8])
    >>> model.get_support(indices=True).tolist(), model.exact_
    ([1, 4], True)
    """

    n_jobs: int | None = -1

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the columns and fit them. Weights are precisions: their scale does not matter.

        Parameters
        ----------
        X : table
        y : array-like
        sample_weight : array-like, optional

        Returns
        -------
        self
        """
        self._select(X, y, sample_weight, self.family or self.implied_family or "gaussian")
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family == "poisson"
        return tags


@inject_option_docs(SubsetOptions)
@dataclass(kw_only=True, eq=False, repr=False)
class SubsetClassifier(SubsetOptions, ClassifierMixin, _SubsetSelector):
    """A logistic regression of two classes, on the columns that a criterion chooses and tests then keep.

    It is also a feature selector.

    Parameters
    ----------
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Attributes
    ----------
    classes_ : array
        Sorted. The coefficients are for the log odds of the second.
    support_, coef_, coef_names_, probability_, intercept_, criterion_, exact_, proven_size_, by_size_, runners_up_
        As in ``SubsetRegressor``.
    result_ : SubsetFit

    Examples
    --------
    >>> X = np.random.default_rng(3).normal(size=(300, 9))
    >>> model = SubsetClassifier().fit(X[:, :8], np.where(X[:, 1] - X[:, 4] > X[:, 8], "yes", "no"))
    >>> model.get_support(indices=True).tolist(), model.predict(X[:2, :8]).tolist()
    ([1, 4], ['no', 'yes'])
    """

    n_jobs: int | None = -1

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the columns and fit them. The scale of the weights does not matter.

        Parameters
        ----------
        X : table
        y : array-like
            Rows where it is missing are left out.
        sample_weight : array-like, optional

        Returns
        -------
        self
        """
        if self.family not in (None, "binomial"):
            raise InputError(
                f"SubsetClassifier is binomial. For family={self.family!r}, use SubsetRegressor."
            )
        labels = validate_target(self, y)
        is_seen = pd.notna(labels)
        if not is_seen.any() or (labels.dtype.kind == "f" and np.isinf(labels).any()):
            raise InputError(
                "Input y contains infinity." if is_seen.any() else "Input y contains NaN in every row."
            )
        seen = np.array(labels[is_seen].tolist()) if labels.dtype == object else labels[is_seen]
        check_classification_targets(seen)
        classes, codes = np.unique(seen, return_inverse=True)
        if len(classes) != 2:
            raise InputError(
                f"Only binary classification is supported, and y has {len(classes):,} class{'es' * (len(classes) != 1)}."
            )
        indices = np.full(len(labels), -1)
        indices[is_seen] = codes
        self._select(
            X, pd.Series(pd.Categorical.from_codes(indices, classes, ordered=True)), sample_weight, "binomial"
        )
        self.classes_ = classes
        return self

    def decision_function(self, X: TableLike) -> Float64Array:
        """The log odds of the second class.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
        """
        check_is_fitted(self)
        log_odds = self.result_.linear_predictor(validate_frame(self, X, reset=False))
        return -log_odds if self.result_.classes == tuple(self.classes_[::-1]) else log_odds

    def predict_proba(self, X: TableLike) -> Float64Array:
        """The chance of each class.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
            Rows x 2.
        """
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: TableLike) -> Labels:
        """The likelier class. A gap, or a level that the fit never saw, has its column's average effect.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
        """
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(np.int64)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


@inject_option_docs(LassoOptions)
@dataclass(kw_only=True, eq=False, repr=False)
class TunedLasso(LassoOptions, RegressorMixin, _LinearSelector):
    """The lasso on standardized columns, at the knot of its path that the unknown-variance criterion prefers.

    Parameters
    ----------
    (options)

    Attributes
    ----------
    alpha_ : float
        As in scikit-learn's ``Lasso``, on standardized columns.
    support_, coef_, coef_names_, intercept_, sigma_
        As in ``SubsetRegressor``; coefficients are in the columns' own units.
    result_ : LassoFit

    References
    ----------
    Baraud, Giraud and Huet (2014). Estimator selection in the Gaussian setting. Annales de l'Institut Henri
    Poincaré 50(3).

    Examples
    --------
    >>> X = np.random.default_rng(3).normal(size=(60, 9))
    >>> model = TunedLasso(refit=True).fit(X[:, :8], 2 * X[:, 1] - X[:, 4] + X[:, 8])
    >>> model.get_support(indices=True).tolist()
    [1, 4]
    """

    def fit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Follow the path and choose a knot. Weights are precisions: their scale does not matter.

        Parameters
        ----------
        X : table
        y : array-like
        sample_weight : array-like, optional

        Returns
        -------
        self
        """
        self.alpha_ = self._fit(tune_lasso, X, y, sample_weight).alpha
        return self
