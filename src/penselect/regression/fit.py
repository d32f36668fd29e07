"""Fitted regressions."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.display import Displayed
from penselect._utils.names import FamilyName
from penselect._utils.types import BoolArray, Float64Array, TableLike
from penselect.data.derived import AnyTerm, authorize_transforms
from penselect.data.formula import parse_formula
from penselect.dependence.row_order import OrderName
from penselect.errors import InputError
from penselect.io.tables.frames import as_frame, match_column_indices
from penselect.models.families import compute_means
from penselect.regression import summary_text
from penselect.regression.design.row_options import read_offset
from penselect.search.least_squares.problem import LeastSquaresProblem


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(Displayed):
    """A chosen linear model.

    Attributes
    ----------
    terms : tuple of Term
        How each input column is encoded, followed by any products. A formula has its own terms.
    support : boolean array
        Which terms are in the model.
    coefficients : ndarray
        One for each of ``columns``, where a factor has several.
    intercept, sigma : float
        ``sigma`` estimates the noise's standard deviation, for a row of average weight.
    n_rows : int
    remarks : tuple of str
    target : str
        Its name.
    forced : tuple of names
        The terms that are in the model because of ``include``, whatever the data say. ``selected`` has them too.
    """

    terms: tuple[AnyTerm, ...]
    support: BoolArray
    coefficients: Float64Array
    intercept: float
    sigma: float
    n_rows: int
    remarks: tuple[str, ...]
    target: str = field(default="y", kw_only=True)
    forced: tuple[Hashable, ...] = field(default=(), kw_only=True)

    @property
    def columns(self) -> list[Hashable]:
        """The names of the encoded columns."""
        return [name for term in self.terms for name in term.columns]

    @property
    def selected(self) -> list[Hashable]:
        """The names of the terms in the model."""
        return [self.terms[index].name for index in np.flatnonzero(self.support)]

    @property
    def coefficient_table(self) -> pd.DataFrame:
        """The coefficients that belong to the selected columns."""
        used = np.repeat(self.support, [len(term.columns) for term in self.terms])
        names = [name for index in np.flatnonzero(self.support) for name in self.terms[index].columns]
        return pd.DataFrame({"column": names, "coefficient": self.coefficients[used]})

    def predict(self, X: TableLike) -> Float64Array:
        """Predict from a table with the selected columns, found by name or else by position.

        A gap, or a level that the fit never saw, has its column's average effect.

        Parameters
        ----------
        X : table

        Returns
        -------
        ndarray
        """
        return self._links(as_frame(X))

    def _links(self, frame: pd.DataFrame) -> Float64Array:
        used = [self.terms[index] for index in np.flatnonzero(self.support)]
        inputs = list(dict.fromkeys(name for term in self.terms for name in term.inputs))
        required = list(dict.fromkeys(name for term in used for name in term.inputs))
        order = {name: index for index, name in enumerate(inputs)}
        indices = match_column_indices(
            inputs, map(order.__getitem__, required), list(frame.columns), "predict"
        )
        own = frame.iloc[:, indices].set_axis(pd.Index(required, dtype=object, tupleize_cols=False), axis=1)
        x = np.hstack([np.empty((len(frame), 0)), *(term.encode(own) for term in used)])
        return x @ self.coefficient_table["coefficient"].to_numpy() + self.intercept

    def finding(self) -> list[str]:
        """The result in words: what was found, what could make it wrong, and how it was searched."""
        return [line for part in self.account() for line in part]

    def account(self) -> summary_text.SummarySections:
        """The lines of ``finding``, in those three parts."""
        return summary_text.SummarySections(
            [summary_text.describe_selection(self), summary_text.describe_noise(self)], [], []
        )

    def summary(self) -> str:
        """The result and its coefficients as text."""
        table = (
            [self._printed().to_string(index=False, float_format="{:.4g}".format)] if self.selected else []
        )
        return "\n".join([*self.finding(), *table, *self.remarks])

    def _printed(self) -> pd.DataFrame:
        return self.coefficient_table

    def _shown(self) -> pd.DataFrame:
        return self.coefficient_table

    def __repr__(self) -> str:
        return f"{type(self).__name__}(selected={self.selected!r}, sigma={self.sigma:.4g})"


@dataclass(frozen=True, eq=False, repr=False)
class SubsetFit(LinearFit):
    """The columns that a criterion chose and the tests kept, refitted.

    The attributes from ``criterion`` to ``runners_up`` describe the search, before any test.

    Attributes
    ----------
    criterion : float
        Its least value, on the scale of the RSS or of the deviance.
    max_size, proven_size : int
        The collection's largest size, and the size up to which no model has a lower criterion.
    lower_bound : float or None
        Where the search is not exact, no model has a lower criterion than this. With more columns than rows there is none.
    penalty : str or None
        The criterion's.
    by_size : DataFrame
        The best model found at each size; ``exact`` says whether it is proven to be that size's best.
    runners_up : DataFrame
        The next best models that the search met.
    family : {"gaussian", "binomial", "poisson"}
        For counts, ``sigma`` is the root of the dispersion. For a binomial target it is 1.
    classes : tuple or None
        A binomial target's two values. The model gives the chance of the second.
    alpha : float or None
        None if the criterion's own choice stands.
    offset, exposure : name or None
    row_order : {"independent", "sorted", "time series", "clustered"}
        How the rows were read.
    if_independent : tuple of names
        The further terms that would be selected with ``time_series=False``.
    row_word : str
        What the labels in ``influential_rows`` count, such as a file's lines.
    r_squared : float or None
        The share of the variance, or of the deviance, that is explained in these rows.
    candidates : DataFrame
        For each term: whether it is ``selected``; the ``probability`` that it belongs; its ``effect_size``, the
        standardized effect of all its columns together; its test's ``z``, given the others;
        whether it was chosen ``by_criterion``; the ``alternatives`` that may have its effect, and whether it is
        left out as ``undecided`` for their sake; and with resamples, its ``frequency``. A ``forced`` term has the
        ``pvalue`` of its test in place of a probability.
    estimates : DataFrame
        The intervals and effects of ``coefficient_table``.
    diagnostics : DataFrame
        Each ``check`` of the residuals, with its ``value`` and ``pvalue``.
    residuals : DataFrame
        The ``fitted`` mean and the standardized ``residual`` of up to 1,000 rows, the most extreme among them.
    influential_rows : DataFrame
        Each ``row`` that stands out and alone changes the choice, its ``target``, and what is ``selected`` without it.
    """

    criterion: float
    max_size: int
    proven_size: int
    by_size: pd.DataFrame
    runners_up: pd.DataFrame
    # A result of format 1 has none of the rest.
    lower_bound: float | None = None
    penalty: str | None = None
    family: FamilyName = "gaussian"
    classes: tuple[Hashable, ...] | None = None
    alpha: float | None = None
    offset: Hashable | None = None
    exposure: Hashable | None = None
    row_order: OrderName = "independent"
    if_independent: tuple[Hashable, ...] = ()
    row_word: str = "row"
    r_squared: float | None = None
    candidates: pd.DataFrame = field(default_factory=pd.DataFrame)
    estimates: pd.DataFrame = field(default_factory=pd.DataFrame)
    diagnostics: pd.DataFrame = field(default_factory=pd.DataFrame)
    residuals: pd.DataFrame = field(default_factory=pd.DataFrame)
    influential_rows: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def exact(self) -> bool:
        """Whether the criterion's choice is proven best in the whole collection."""
        return self.proven_size >= self.max_size

    @property
    def probability(self) -> pd.Series:
        """That each term belongs, by its name. NaN for a forced term."""
        names = pd.Index([term.name for term in self.terms], dtype=object, tupleize_cols=False)
        return pd.Series(
            np.asarray(self.candidates.get("probability", np.nan)), names, np.float64, "probability"
        )

    @property
    def coefficient_table(self) -> pd.DataFrame:
        """The selected columns' coefficients, and what a paper needs beside them.

        ``low`` and ``high`` bound each coefficient, and allow for the selection: about 95% of such intervals cover.
        ``effect`` is for one standard deviation of the column, and is in the target's, or on the scale of the log odds
        or the log rate. Those two also give an ``odds_ratio`` or a ``rate_ratio``, for one unit. A factor's levels are
        measured against its ``reference``. The ``role`` is "selected" or "forced".
        """
        table = super().coefficient_table
        if not len(self.candidates):
            return table
        used = np.flatnonzero(self.support)
        owners = used.repeat([len(self.terms[index].columns) for index in used])
        table = pd.concat([table, self.estimates], axis=1)
        if ratio := summary_text.RATIO_NAMES.get(self.family):
            with np.errstate(over="ignore"):
                table[[ratio, f"{ratio}_low", f"{ratio}_high"]] = np.exp(
                    table[["coefficient", "low", "high"]].to_numpy()
                )
        if "forced" in self.candidates:
            table["role"] = np.where(self.candidates["forced"].to_numpy()[owners], "forced", "selected")
        return table.assign(
            probability=self.candidates["probability"].to_numpy()[owners],
            reference=pd.Series([self.terms[index].baseline for index in owners], dtype=object),
        )

    def predict(
        self,
        X: TableLike,
        *,
        offset: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        formula: str | None = None,
    ) -> Float64Array:
        """The expected target, or the chance of the second class, from a table with the selected columns.

        Those are found by name or else by position. A gap, or a level that the fit never saw, has its column's average
        effect.

        Parameters
        ----------
        X : table
        offset, exposure : array-like, optional
            By default the columns that the fit named, and otherwise none.
        formula : str, optional
            The fit's own. A loaded result needs it to compute a transform, since code from a file is never run.

        Returns
        -------
        ndarray
        """
        return compute_means(
            self.family, self.linear_predictor(X, offset=offset, exposure=exposure, formula=formula)
        )

    def linear_predictor(
        self,
        X: TableLike,
        *,
        offset: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        formula: str | None = None,
    ) -> Float64Array:
        """As ``predict``, but the log odds or the log of the expected count."""
        frame = as_frame(X)
        fit = self
        if formula is not None:
            expressions = parse_formula(formula, list(frame.columns)).mains
            fit = replace(self, terms=tuple(authorize_transforms(term, expressions) for term in self.terms))
        return fit._links(frame) + read_offset(
            frame, self.offset if offset is None else offset, self.exposure if exposure is None else exposure
        )

    def account(self) -> summary_text.SummarySections:
        return summary_text.summarize_subset_fit(self)

    def _printed(self) -> pd.DataFrame:
        table = self.coefficient_table.drop(columns=summary_text.list_hidden_columns(self))
        return table.fillna({"reference": ""}) if "reference" in table else table


@dataclass(frozen=True, eq=False, repr=False)
class LassoFit(LinearFit):
    """The lasso at the knot that the criterion chose.

    Attributes
    ----------
    alpha : float
        As in scikit-learn's ``Lasso``, on standardized columns.
    path : DataFrame
        Each knot's ``alpha``, ``size``, and the ``criterion`` of least squares on its support. Unless the fit was
        refitted, the choice is by ``lasso_criterion``, that of the lasso's own fit. That is exact at its minimum, and an
        upper bound elsewhere.
    effects : ndarray or None
        The coefficients of ``coefficient_table``, in standard deviations of the target for one of the column.
    """

    alpha: float
    path: pd.DataFrame
    effects: Float64Array | None = None

    @property
    def coefficient_table(self) -> pd.DataFrame:
        """The coefficients that belong to the selected columns, and their standardized effects."""
        table = super().coefficient_table
        return table if self.effects is None else table.assign(effect=self.effects)

    def account(self) -> summary_text.SummarySections:
        return summary_text.summarize_lasso_fit(self)


def resolve_max_size(problem: LeastSquaresProblem, max_size: int | None) -> int:
    """The limit on the size. By default none, or half the rows where all columns would leave no residual."""
    room = problem.n_rows - problem.fixed_rank - 2
    if room < 0:
        raise InputError(
            f"A regression needs at least {problem.fixed_rank + 2} rows here, and there "
            f"{_format_sample_count(problem.n_rows)}."
        )
    default = len(problem) if len(problem) <= room else problem.n_rows // 2
    return min(room, len(problem), default if max_size is None else max_size)


def _format_sample_count(count: int) -> str:
    return "is 1 sample" if count == 1 else f"are {count} samples"
