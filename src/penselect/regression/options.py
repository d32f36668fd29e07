"""The options of the regressions. This imports nothing heavy, since ``--help`` needs it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from penselect._utils.names import FamilyName, Names, Subsets
from penselect.search.least_squares.names import (
    DEVIANCE_PENALTIES,
    USUAL_CONSTANT,
    CollectionName,
    ModelWeights,
    SubsetPenalty,
)


@dataclass(kw_only=True, eq=False, repr=False)
class SubsetOptions:
    """How a subset is chosen.

    Parameters
    ----------
    family : {"gaussian", "binomial", "poisson"}, optional
        The target's law: least squares, a logistic regression of two values, or one of counts. By default a target
        with two values is binomial, unless the penalty is for least squares, and one with an exposure is Poisson.
    alpha : float or None
        The share of the selected columns that may be false, on average. None keeps the criterion's own choice, which
        predicts better. So do other penalties and collections.
    penalty : str
        One of "unknown-variance", "phi-inverse", "fpe", "aic", "bic", "amdl", "slope", or, with ``variance``,
        "cp" and "birge-massart". A binomial or Poisson target takes the first, "aic", "bic" or "amdl".
    collection : {"complete", "ordered", "mixed"} or list of subsets
        Any subset; the first k columns; any subset, with the first k favored; or your own.
    model_weights : array, function or "linselect", optional
        Weights L, minus the log of a prior chance: one per listed subset, or else per size from 0.
    constant : float
        The K of "unknown-variance", "phi-inverse" and "birge-massart".
    variance : float, optional
        Of the noise, for a row of average weight.
    max_size : int, optional
        The most columns to choose. By default no limit, or n / 2 where all of them would leave no residual.
    include : list of columns, optional
        Columns that are always in, and count in no size.
    exclude : list of columns, optional
        Columns that never are.
    groups : list of lists of columns, or False, optional
        Columns that enter together, also if one is included or excluded. A factor's indicators do, unless this
        is False.
    formula : str, optional
        The candidates, as in "log(dose) + age * sex". It may name the target before a ~. It is run as Python.
    interactions : bool
        Whether the product of any two candidates is one too. A product enters only with its parts.
    reference : dict, optional
        From a factor to the level against which its others are measured. By default that is the first. A
        yes/no target may be named too, and its other level is then the event.
    offset : name, optional
        The column that is added to the linear predictor as it is.
    exposure : name, optional
        The column with each count's time at risk, or its population. Its log is an offset.
    cluster : name, optional
        The column that says which rows belong together, such as one person's visits or one school's pupils.
    time_series : bool, optional
        Whether rows are in time order. By default this is judged from the data.
    n_resamples : int
        Random halves of the rows on which to choose again, for each column's ``frequency``.
    random_state : int
        The seed of those halves.
    fit_intercept : bool
    effort : float
        Scales the budget for proofs, a count of operations that takes a few seconds. With inf the
        search is exact, however long that takes.
    """

    family: FamilyName | None = None
    alpha: float | None = 0.05
    penalty: SubsetPenalty = "unknown-variance"
    collection: CollectionName | Subsets = "complete"
    model_weights: ModelWeights | None = None
    constant: float = USUAL_CONSTANT
    variance: float | None = None
    max_size: int | None = None
    include: Names | None = None
    exclude: Names | None = None
    groups: Subsets | Literal[False] | None = None
    formula: str | None = None
    interactions: bool = False
    reference: Mapping[Any, Hashable] | None = None
    offset: Hashable | None = None
    exposure: Hashable | None = None
    cluster: Hashable | None = None
    time_series: bool | None = None
    n_resamples: int = 0
    random_state: int | None = 0
    fit_intercept: bool = True
    effort: float = 1.0

    @property
    def collection_name(self) -> CollectionName | None:
        """None for a list."""
        return self.collection if isinstance(self.collection, str) else None  # type: ignore[return-value]

    @property
    def implied_family(self) -> FamilyName | None:
        """The only one that the other options allow, if there is one."""
        if self.exposure is not None:
            return "poisson"
        return (
            "gaussian" if self.penalty not in DEVIANCE_PENALTIES or self.collection_name == "mixed" else None
        )

    @property
    def cut_level(self) -> float | None:
        """``alpha``, where the calibrated cut follows the criterion."""
        is_default = self.penalty == SubsetOptions.penalty and self.collection_name == "complete"
        return self.alpha if is_default else None


@dataclass(kw_only=True, eq=False, repr=False)
class LassoOptions:
    """How the lasso is tuned.

    Parameters
    ----------
    refit : bool
        Choose among least-squares fits on the path's supports. That gives fewer columns, and no shrinkage.
    model_weights : array, function or "linselect", optional
        Weights L, minus the log of a prior chance, for each size from 0.
    constant : float
        The criterion's K.
    max_size : int, optional
        The most columns to choose. By default no limit, or n / 2 where all of them would leave no residual.
    include : list of columns, optional
        Columns that are always in, are not shrunk, and count in no size.
    fit_intercept : bool
    """

    refit: bool = False
    model_weights: ModelWeights | None = SubsetOptions.model_weights
    constant: float = SubsetOptions.constant
    max_size: int | None = SubsetOptions.max_size
    include: Names | None = SubsetOptions.include
    fit_intercept: bool = SubsetOptions.fit_intercept
