"""The criteria, all in one form: factor x RSS + offset."""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np

from penselect._utils.tolerances import TINY
from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import check_between, check_choice, reject_unused_options
from penselect.errors import InputError
from penselect.search.least_squares.names import USUAL_CONSTANT, ModelWeights, SubsetPenalty
from penselect.search.least_squares.penalty import invert_phi, unknown_variance_penalty
from penselect.search.least_squares.problem import LeastSquaresProblem
from penselect.slope.path import penalty_path
from penselect.slope.rules import threshold_constant

_TAKE_CONSTANT = ("unknown-variance", "phi-inverse", "birge-massart")
_TAKE_WEIGHTS = ("unknown-variance", "birge-massart", "slope")
_NEED_VARIANCE = ("cp", "birge-massart")
_ENDLESS_ROWS = 10**7  # With so many, the penalty for an unknown variance is that for a known one.


@dataclass(frozen=True, eq=False)
class CriterionCoefficients:
    """What a criterion makes of some models' RSS, in units of the empty model's."""

    factors: Float64Array
    offsets: Float64Array
    floor: float

    def values(self, rss: Float64Array) -> Float64Array:
        """The criterion. Fits that are exact up to rounding tie, so the smallest one wins."""
        return self.factors * np.maximum(rss, self.floor) + self.offsets

    def take_models(self, models: Int64Array) -> "CriterionCoefficients":
        """Those of some of the models."""
        return CriterionCoefficients(self.factors[models], self.offsets[models], self.floor)

    def from_here_on(self) -> "CriterionCoefficients":
        """For prices by size, some that are no higher than those of any size from each on."""
        factors, offsets = (np.minimum.accumulate(own[::-1])[::-1] for own in (self.factors, self.offsets))
        return CriterionCoefficients(factors, offsets, self.floor)

    def bars(self, value: float) -> Float64Array:
        """The RSS that each model needs to reach a value."""
        return (value - self.offsets) / self.factors


@dataclass(frozen=True)
class SubsetCriterion:
    """A penalty by name, with its constant K and, where it needs one, the variance."""

    penalty: SubsetPenalty = "unknown-variance"
    constant: float = USUAL_CONSTANT
    variance: float | None = None

    def __post_init__(self) -> None:
        check_choice("penalty", self.penalty, get_args(SubsetPenalty))
        check_between("constant", self.constant)
        if (self.variance is None) == (self.penalty in _NEED_VARIANCE):
            raise InputError(f"The penalties {_NEED_VARIANCE} need a variance, and the others take none.")
        if self.variance is not None:
            check_between("variance", self.variance)
        if self.penalty not in _TAKE_CONSTANT and self.constant != USUAL_CONSTANT:
            reject_unused_options(f"penalty={self.penalty!r}", constant=self.constant)

    def check_weights(self, model_weights: ModelWeights | None, *, nested: bool) -> None:
        """Refuse weights that the penalty would not read. The slope's shape has none if models are nested."""
        if self.penalty not in _TAKE_WEIGHTS or (self.penalty == "slope" and nested):
            reject_unused_options(f"penalty={self.penalty!r} here", model_weights=model_weights)

    def prices(
        self,
        problem: LeastSquaresProblem,
        sizes: Int64Array | range,
        weights: Float64Array,
        growth: float = 0.0,
        rss: Float64Array | None = None,
    ) -> CriterionCoefficients:
        """Price some models. The collection is ``growth``-complex, and only the slope heuristic needs ``rss``."""
        n = problem.n_rows
        rank = np.asarray(sizes) + problem.fixed_rank
        factors = np.ones(len(rank))
        offsets = np.zeros(len(rank))
        shape = (np.sqrt(rank) + np.sqrt(2 * weights)) ** 2
        with np.errstate(over="ignore"):
            match self.penalty:
                case "unknown-variance":
                    factors += unknown_variance_penalty(n, rank, weights, self.constant) / (n - rank)
                case "phi-inverse":
                    factors += self.constant * invert_phi(growth) * rank / (n - rank)
                case "fpe":
                    factors += 2 * rank / (n - rank)
                case "aic" | "bic" | "amdl":  # n log RSS + pen, brought to the scale of the RSS
                    factors = np.exp(self._per_column(n) * rank / n)
                case "cp" | "birge-massart":
                    units = 2 * rank if self.penalty == "cp" else self.constant * shape
                    offsets = units * self.variance / max(problem.total, TINY)
                case _:
                    assert rss is not None
                    shape = shape if growth else rank.astype(float)
                    offsets = 2 * _find_minimal_constant(problem, np.asarray(sizes), shape, rss) * shape
        return CriterionCoefficients(factors, offsets, problem.floor)

    def deviance_prices(
        self, problem: LeastSquaresProblem, sizes: Int64Array, weights: Float64Array
    ) -> CriterionCoefficients:
        """Price some models by their deviance, whose scale is known."""
        rank = sizes + problem.fixed_rank
        if self.penalty == "unknown-variance":
            offsets = np.asarray(unknown_variance_penalty(_ENDLESS_ROWS, rank, weights, self.constant))
        elif self.penalty in ("aic", "bic", "amdl"):
            offsets = self._per_column(problem.n_rows) * rank
        else:
            raise InputError(
                f'penalty={self.penalty!r} is for least squares. Give family="gaussian", or use "aic" or "bic".'
            )
        return CriterionCoefficients(np.ones(len(rank)), offsets, 0.0)

    def _per_column(self, n_rows: int) -> float:
        return {"aic": 2.0, "bic": math.log(n_rows), "amdl": 3 * math.log(n_rows)}[self.penalty]


def _find_minimal_constant(
    problem: LeastSquaresProblem, sizes: Int64Array, shape: Float64Array, rss: Float64Array
) -> float:
    """The first constant that selects at most a quarter of the largest size, and no more than the variance.

    The variance is the largest model's estimate. It takes over where that model is no larger than the truth.
    """
    largest = np.lexsort((rss, -sizes))[0]
    variance = rss[largest] / (problem.n_rows - problem.fixed_rank - sizes[largest])
    return min(
        threshold_constant(penalty_path(rss, shape, sizes), sizes[largest] / 4), max(variance, problem.floor)
    )
