"""The scikit-learn estimators for discrete fields."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.random_state import RandomState
from penselect._utils.types import Float64Array, Labels, TableLike
from penselect.data.dataset import EncodedDataset
from penselect.data.encoder import MAX_LEVELS, encode_column
from penselect.data.estimator_input import record_columns, validate_frame, validate_target
from penselect.data.variable import Variable
from penselect.errors import InputError
from penselect.graph.encoding import FieldLike, encode_categories, encode_dataset, is_raster
from penselect.graph.fit import fit_graph
from penselect.graph.neighborhood import Neighborhood
from penselect.graph.nodewise_selector import NodewiseSelector, list_candidate_models
from penselect.graph.options import FormName, GraphOptions, SiteOptions, check_options
from penselect.search.constraints import SearchConstraints


class _FieldEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.categorical = inputs.string = inputs.allow_nan = inputs.sparse = True
        return tags


@inject_option_docs(SiteOptions)
@dataclass(kw_only=True, eq=False, repr=False)
class NeighborhoodClassifier(SiteOptions, ClassifierMixin, _FieldEstimator):
    """The law of one site given the others, as a table over the neighbors that matter.

    This is Lerasle and Takahashi's estimator. It aims at the risk of the table, so it makes no cut, and may
    keep a neighbor that ``InteractionGraph`` would not call an edge. Its default ``form`` is "table".

    Parameters
    ----------
    (options)
    smoothing : float
        Rows at the overall frequencies that ``predict_proba`` adds to each configuration. With 0 it gives
        the raw table.
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Attributes
    ----------
    support_ : boolean array
        Which columns are neighbors.
    table_ : DataFrame
        The raw probabilities and the count of each configuration.
    neighborhood_ : Neighborhood
        The names, the calibrated constant, and how far the search was exhaustive.
    classes_ : array

    References
    ----------
    Lerasle and Takahashi (2016). Sharp oracle inequalities and slope heuristic for specification probabilities
    estimation in discrete random fields. Bernoulli 22(1).

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (400, 4))
    >>> NeighborhoodClassifier().fit(X, X[:, 1] ^ X[:, 3]).support_.tolist()
    [False, True, False, True]
    """

    form: FormName = "table"
    smoothing: float = 1.0
    n_jobs: int | None = -1

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Select the neighbors of the site ``y`` among the columns of ``X``.

        Parameters
        ----------
        X : table
        y : array-like

        Returns
        -------
        self
        """
        options = collect_options(GraphOptions, vars(self) | {"alpha": None})
        check_options(options)
        if not self.smoothing >= 0:
            raise InputError(f"smoothing must be 0 or more, not {self.smoothing!r}.")
        forms = list_candidate_models(options, smoothing=None if self.smoothing == 1 else self.smoothing)
        frame = validate_frame(self, X, reset=True)
        target = validate_target(self, y)
        check_consistent_length(frame, target)
        if pd.isna(target).any():
            raise InputError("Input y contains NaN. Drop the rows where the target is missing.")
        with np.errstate(invalid="ignore"):
            check_classification_targets(target)
        classes = encode_column(pd.Series(target, name=getattr(y, "name", None)), merge_spellings=False)
        if len(classes.levels) > MAX_LEVELS:
            raise InputError(f"y has {len(classes.levels):,} classes, and the limit is {MAX_LEVELS}.")
        others = (
            encode_dataset(frame) if all(form.reads_kinds for form in forms) else encode_categories(frame)
        )
        site = len(others)
        scope = SearchConstraints.unrestricted(
            EncodedDataset((*others.sites, Variable.from_column(classes)), len(frame)), np.array([site])
        )
        contest = NodewiseSelector(scope, options, self.n_jobs)
        verdict = contest.verdicts(alpha=None)[site]
        self.neighborhood_ = contest.view(site).neighborhood(site, verdict)
        self.support_ = np.isin(np.arange(len(others)), verdict.neighbors)
        self.classes_ = self.neighborhood_.levels.astype(target.dtype)
        self.remarks_ = others.remarks
        return self

    def _restored(
        self, neighborhood: Neighborhood, columns: list[Hashable], remarks: tuple[str, ...]
    ) -> Self:
        """Take on a saved fit."""
        record_columns(self, columns)
        self.neighborhood_ = neighborhood
        self.support_ = np.array([name in neighborhood.neighbors for name in columns])
        self.classes_ = neighborhood.levels
        self.remarks_ = remarks
        return self

    @property
    def table_(self) -> pd.DataFrame:
        """The raw probabilities and the count of each configuration."""
        return self.neighborhood_.table

    def predict_proba(self, X: TableLike) -> Float64Array:
        """The probability of each class. A level that the fit never saw is averaged over.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
            Rows x ``classes_``.
        """
        check_is_fitted(self)
        values = validate_frame(self, X, reset=False).loc[:, self.support_]
        return self.neighborhood_.predict_proba(values, smoothing=self.smoothing)

    def predict(self, X: TableLike) -> Labels:
        """The most probable class.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@inject_option_docs(GraphOptions)
@dataclass(kw_only=True, eq=False, repr=False)
class InteractionGraph(GraphOptions, _FieldEstimator):
    """Which columns of a table, or units of a raster, depend on which, given the others.

    Parameters
    ----------
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Attributes
    ----------
    adjacency_ : boolean array
        Sites x sites, in the order of ``graph_.sites``. That is the columns' order, with one-hot columns as one site.
    edges_ : DataFrame
        ``source``, ``target``, ``effect``, ``probability`` and more; see ``Graph``.
    neighborhoods_ : dict
        Each site's ``Neighborhood``: its neighbors, its table, and how far the search was exhaustive.
    graph_ : Graph
        All of the above, with the kinds of the columns, the undecided pairs, ``describe``, and remarks on the input.

    References
    ----------
    Lerasle and Takahashi (2016). Sharp oracle inequalities and slope heuristic for specification probabilities
    estimation in discrete random fields. Bernoulli 22(1).

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (500, 4))
    >>> X[:250, 2] = X[:250, 0]
    >>> InteractionGraph().fit(X).edges_[["source", "target", "sign"]]
      source target  sign
    0      0      2     1
    """

    n_jobs: int | None = -1

    def fit(self, X: FieldLike, y: None = None) -> Self:
        """Estimate the graph.

        Parameters
        ----------
        X : table or Raster
        y
            Ignored.

        Returns
        -------
        self
        """
        if is_raster(X):
            X = X.to_field()
            record_columns(self, X.names)
        else:
            X = validate_frame(self, X, reset=True)
        self.graph_ = fit_graph(X, collect_options(GraphOptions, vars(self)), self.n_jobs)
        self.adjacency_ = self.graph_.adjacency
        self.edges_ = self.graph_.edges
        self.neighborhoods_ = self.graph_.neighborhoods
        self.remarks_ = self.graph_.remarks
        return self

    def predict_cells(self, X: TableLike) -> pd.DataFrame:
        """Predict each cell from its row's other cells, as ``Graph.predict`` does.

        Parameters
        ----------
        X : table

        Returns
        -------
        DataFrame
        """
        check_is_fitted(self)
        return self.graph_.predict(validate_frame(self, X, reset=False))

    def score(self, X: FieldLike, y: None = None) -> float:
        """The log pseudo-likelihood per row, meant for rows that the fit did not see. Higher is better.

        Parameters
        ----------
        X : table or Raster
        y
            Ignored.

        Returns
        -------
        float
        """
        check_is_fitted(self)
        if not is_raster(X):
            X = validate_frame(self, X, reset=False)
        return self.graph_.score(X)

    def sample(self, n_rows: int, *, sweeps: int = 100, random_state: RandomState = None) -> pd.DataFrame:
        """Draw rows from the fitted laws, as ``Graph.sample`` does.

        Parameters
        ----------
        n_rows, sweeps : int
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        DataFrame
        """
        check_is_fitted(self)
        return self.graph_.sample(n_rows, sweeps=sweeps, random_state=random_state)
