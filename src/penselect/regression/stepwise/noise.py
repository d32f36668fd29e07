"""A model's fit as least squares on rows whose noise is as even and as independent as it can be made."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penselect._utils.tolerances import DEPENDENT, TINY
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.models.families import compute_means
from penselect.models.linearized import Linearized
from penselect.models.regression import Fitted, Regression
from penselect.regression.setup import Standardized
from penselect.regression.stepwise.whitening import NO_WHITENING, Autoregression, Centering, Whitening

# Rows are whitened if the others predict this share of the residuals' variance. Below it the design effect loses
# little, and leaves the coefficients those of least squares.
_MIN_MEMORY = 0.1
_MEMORY_ROUNDS = 3
_MAX_EXTRA_VARIANCE = 1e4  # of the log of a count's rate


@dataclass(frozen=True, eq=False)
class WhitenedModel:
    """A ``regression`` with the weights that even its noise; one model's fit; and that as least squares.

    Rows were multiplied by the ``roots`` of their precisions, and then went through the ``whitening``.
    """

    regression: Regression
    fitted: Fitted
    linear: Linearized
    roots: Float64Array
    whitening: Whitening

    @cached_property
    def steady(self) -> "WhitenedModel":
        """Least squares with fixed weights, on a target whose variance is steady, which is where dependence shows.

        Newton's weights rise and fall with the fit, and would spread a slow wave over all frequencies.
        """
        regression = self.regression
        if regression.family == "gaussian":
            return self
        target = regression.target - compute_means(regression.family, regression.offset)
        if regression.family == "poisson":
            target = np.sqrt(regression.target) - np.exp(regression.offset / 2)
        linear = Linearized(regression.lines, target, regression.first, self.linear.is_member)
        return replace(self, linear=linear, roots=np.ones(len(target)))

    def deviance(self, is_member: BoolArray) -> float:
        """Of another model, on these rows."""
        if self.regression.family != "gaussian":
            return self.regression.fit(is_member).deviance
        return _least_squares(self.linear.lines[self.regression.lines_of(is_member)], self.linear.target).rss

    def like_rows(self, lines: Float64Array) -> Float64Array:
        """Other lines, weighted and whitened as these were."""
        return self.whitening(lines * self.roots)


@dataclass(frozen=True, eq=False)
class Whitener:
    """How to even the noise of the models of a regression on some ``standardized`` columns.

    Attributes
    ----------
    cycles : (lines, rows) or None
        None if rows must not be whitened in time. Otherwise some columns' rhythms, which are not taken for noise.
    clusters : (rows,) or None
        Those within which rows are centered.
    weighs_gaps, weighs_counts : bool
        Whether to allow for the noise of filled cells, and for rates that vary.
    n_rounds : int
        Of fitting the whitening to a model's residuals. With none, it is the target's own in time, and none in clusters.
    """

    standardized: Standardized
    regression: Regression
    tolerance: float
    cycles: Float64Array | None
    clusters: Int64Array | None
    weighs_gaps: bool
    weighs_counts: bool
    n_rounds: int = _MEMORY_ROUNDS

    @property
    def whitens(self) -> bool:
        return (self.cycles is not None or self.clusters is not None) and self.regression.family == "gaussian"

    def even(self, is_member: BoolArray, start: Fitted | None = None) -> WhitenedModel:
        regression = self.regression
        fitted = self._fit(regression, is_member, start)
        if (extra := self._extra_variances(fitted)).any():
            _, precisions = regression.working(fitted)
            regression = replace(regression, weights=regression.weights / (1 + precisions * extra))
            fitted = self._fit(regression, is_member, fitted)
        target, precisions = regression.working(fitted)
        lines = regression.lines
        roots = np.sqrt(precisions)
        if (roots != 1).any():
            lines = lines * roots
            target = target * roots
        whitening = self._whitening(lines, target, is_member)
        linear = Linearized(whitening(lines), whitening(target), regression.first, is_member, self.tolerance)
        return WhitenedModel(regression, fitted, linear, roots, whitening)

    def _fit(self, regression: Regression, is_member: BoolArray, start: Fitted | None) -> Fitted:
        """Least squares needs no fit to become least squares, unless its weights depend on one."""
        if regression.family != "gaussian":
            return regression.fit(is_member, start)
        coefficients = np.zeros(len(regression.lines))
        if not self.weighs_gaps:
            return Fitted(is_member, np.nan, coefficients)
        roots = np.sqrt(regression.weights)
        own = regression.lines_of(is_member)
        target = regression.target - regression.offset
        linear = _least_squares(regression.lines[own] * roots, target * roots, self.tolerance)
        coefficients[own] = linear.coefficients
        return Fitted(is_member, linear.rss, coefficients)

    def _extra_variances(self, fitted: Fitted) -> Float64Array:
        """Of each row's linear predictor, over the dispersion."""
        regression = self.regression
        extra = np.zeros(len(regression.target))
        if self.weighs_gaps:
            extra += self._gap_variances(fitted)
            if regression.family == "gaussian":
                return extra / self._own_variance(fitted, extra)
        if self.weighs_counts and regression.family == "poisson":
            extra += _rate_variance(regression, fitted, extra)
        return extra

    def _gap_variances(self, fitted: Fitted) -> Float64Array:
        standardized = self.standardized
        gaps = standardized.design.gaps
        assert gaps is not None
        coefficients = fitted.coefficients[standardized.design.has_intercept :] / standardized.scales
        is_counted = (coefficients != 0) & (standardized.columns < len(gaps.variances))
        columns = standardized.columns[is_counted]
        return gaps.is_filled[:, columns] @ (coefficients[is_counted] ** 2 * gaps.variances[columns])

    def _own_variance(self, fitted: Fitted, extra: Float64Array) -> float:
        """That of a normal target's noise, from the half of the rows that filled cells disturb least."""
        regression = self.regression
        is_calm = extra <= np.median(extra)
        residuals = (regression.target - regression.links(fitted))[is_calm]
        return float(regression.weights[is_calm] @ residuals**2 / len(residuals)) + TINY**0.5

    def _whitening(self, lines: Float64Array, target: Float64Array, is_member: BoolArray) -> Whitening:
        """By Cochrane and Orcutt's rounds. In time they start from the target's, or a column could take its slow noise."""
        if not self.whitens:
            return NO_WHITENING
        own = lines[self.regression.lines_of(is_member)]
        whitening: Whitening = NO_WHITENING
        if self.cycles is not None:
            own = np.vstack([own, self.cycles])
            whitening = Autoregression.from_residuals(less_fit(target, self.cycles))
        for _ in range(self.n_rounds):
            residuals = (
                target - _least_squares(whitening(own), whitening(target), self.tolerance).coefficients @ own
            )
            whitening = (
                Autoregression.from_residuals(residuals)
                if self.clusters is None
                else Centering.from_residuals(residuals, self.clusters)
            )
        return whitening if whitening.memory >= _MIN_MEMORY else NO_WHITENING


def _least_squares(lines: Float64Array, target: Float64Array, tolerance: float = DEPENDENT) -> Linearized:
    return Linearized(lines, target, np.array([len(lines)]), np.zeros(0, dtype=bool), tolerance)


def plain_deviance(regression: Regression, is_member: BoolArray) -> float:
    """A model's, on the rows as they are."""
    if regression.family != "gaussian":
        return regression.fit(is_member).deviance
    roots = np.sqrt(regression.weights)
    lines = regression.lines[regression.lines_of(is_member)]
    return _least_squares(lines * roots, (regression.target - regression.offset) * roots).rss


def less_fit(target: Float64Array, lines: Float64Array) -> Float64Array:
    """The residuals from an intercept and some lines."""
    return _least_squares(np.vstack([np.ones(len(target)), lines]), target).residuals


def _rate_variance(regression: Regression, fitted: Fitted, known: Float64Array) -> float:
    """The k at which a variance of mean + k mean^2, a negative binomial's, leaves counts no more dispersed."""
    means = compute_means("poisson", regression.links(fitted)) + TINY
    squares = regression.weights * np.square(regression.target - means) / means
    degrees = len(means) - len(regression.lines_of(fitted.is_member))

    def excess(variance: float) -> float:
        return float((squares / (1 + regression.weights * means * (known + variance))).sum() - degrees)

    if degrees < 1 or excess(0.0) <= 0:
        return 0.0
    if excess(_MAX_EXTRA_VARIANCE) > 0:
        return _MAX_EXTRA_VARIANCE
    from scipy.optimize import brentq  # Its import takes a tenth of a small command's time.

    return brentq(excess, 0.0, _MAX_EXTRA_VARIANCE)
