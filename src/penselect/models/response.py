"""What a regression on numbers needs of its target, whatever the target's law."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from penselect._utils.types import Float64Array, Int64Array


@dataclass(frozen=True, eq=False)
class Design:
    """A regression's predictors.

    Attributes
    ----------
    lines : (predictors, rows)
    depths : (predictors,)
        How many of the target's functions each acts on.
    peakedness : (predictors,)
        Each one's kurtosis. Times a coefficient's square, it is about the square of the largest effect on a row.
    ridge : float
        The weight of those squares, where the law needs that to keep them finite.
    """

    lines: Float64Array
    depths: Int64Array
    peakedness: Float64Array
    ridge: float


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted regression.

    Attributes
    ----------
    intercepts : ndarray
    coefficients : (predictors, functions)
    penalized, deviance : float
        Minus twice the log-likelihood, with and without the ridge.
    n_parameters : int
    means : (functions, rows)
        The expected value of each of the target's functions.
    chances : (levels, rows) or None
        The probabilities, if the target has levels.
    """

    intercepts: Float64Array
    coefficients: Float64Array
    penalized: float
    deviance: float
    n_parameters: int
    means: Float64Array
    chances: Float64Array | None = None


class Response(ABC):
    """A target, as the values that some functions of it take in each row.

    Attributes
    ----------
    values : (functions, rows)
    cells : (rows,) or None
        If rows with equal predictors are fitted together, each row's cell. Designs and fits then have a value for
        each cell, and not for each row.
    """

    is_iterative: ClassVar[bool] = True
    """Whether a fit gains from a guess."""

    values: Float64Array
    cells: Int64Array | None = None

    def by_row(self, lines: Float64Array) -> Float64Array:
        """Some lines of a design or a fit, with a value for each row."""
        return lines if self.cells is None else np.take(lines, self.cells, axis=1)

    @abstractmethod
    def fit(
        self, design: Design, start: tuple[Float64Array, Float64Array] | None = None, *, rough: bool = False
    ) -> Fit:
        """Maximize the likelihood. ``start`` is a guess of the intercepts and the coefficients.

        A ``rough`` fit serves only a test, so its means may be those of an earlier step.
        """

    def quick_gains(self, fit: Fit, design: Design, subsets: Sequence[Int64Array]) -> list[float] | None:
        """The deviance that each of some smaller models would lose, if that can be told without fitting them.

        Each is given by its predictors' depths, with 0 for one that it lacks.
        """
        return None

    def discount(self, fit: Fit) -> float:
        """Bartlett's correction: a likelihood ratio runs high by about the share of rows that the parameters use up."""
        return max(1 - (fit.n_parameters + 0.5) / max(self.values.shape[1], 1), 0.0)

    def statistic(self, small: Fit, large: Fit, design: Design, is_added: list[bool]) -> float:
        """The chi-square for the lines of the ``large`` fit's design that the ``small`` fit lacks."""
        return max(small.penalized - large.penalized, 0.0) * self.discount(large)
