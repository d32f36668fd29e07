"""Multinomial logistic regression on the main effects of categorical columns."""

from dataclasses import dataclass

import numpy as np

from penselect._utils.types import Codes, Float64Array, Int64Array
from penselect.models.logit_kernels import NO_COLUMN, run_newton

START_ROWS = 0.5  # Added to each level's count for the first intercept, so that it is finite.


@dataclass(frozen=True, eq=False)
class Logit:
    """A fitted model, with the table that it was fitted on.

    Attributes
    ----------
    cells : (cells, columns)
        The combinations of codes that occur.
    counts : (cells, levels)
        The target's rows in each.
    first : (columns + 1,)
        The line of ``effects`` at which each column's begin.
    effects : (parameters, levels - 1)
        Log odds against level 0: a line for the intercept, then one for each code above 0 of each column.
    ridge : float
    penalized, deviance : float
        Minus twice the log-likelihood, with and without the ridge.
    """

    cells: Codes
    counts: Int64Array
    first: Int64Array
    effects: Float64Array
    ridge: float
    penalized: float
    deviance: float

    def gain(self, column: int) -> float:
        """The likelihood ratio statistic of one column, given the others."""
        without, _ = run_newton(self.cells, self.counts, self.first, column, self.ridge, self.effects.copy())
        return max(without - self.penalized, 0.0)


def fit_logit(cells: Codes, counts: Int64Array, n_codes: Int64Array, ridge: float) -> Logit:
    """Fit a table of counts, whose columns have ``n_codes`` codes each. The ridge spares the intercept."""
    first = np.cumsum([1, *(n_codes - 1)])
    totals = counts.sum(axis=0) + START_ROWS
    effects = np.zeros((first[-1], counts.shape[1] - 1))
    effects[0] = np.log(totals[1:] / totals[0])
    penalized, deviance = run_newton(cells, counts, first, NO_COLUMN, ridge, effects)
    return Logit(cells, counts, first, effects, ridge, penalized, deviance)
