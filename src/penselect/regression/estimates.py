"""A chosen model's coefficients, with intervals that allow for its having been chosen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from penselect._utils.tolerances import TINY
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.models.regression import MIN_RIDGE, Regression
from penselect.regression.aliasing import find_aliased_columns
from penselect.regression.design.design import DesignMatrix
from penselect.regression.selector import SubsetSelector
from penselect.regression.setup import Standardized
from penselect.regression.stepwise.noise import WhitenedModel
from penselect.regression.stepwise.scores import Tester

MISS_RATE = 0.05
"""The share of the intervals that may miss."""

_ESTIMATES = ("low", "high", "effect", "effect_low", "effect_high")
# The likelihood has no maximum if a coefficient moves by this much when its faint ridge grows a hundredfold. The fit then
# has the ridge of a normal prior, with a standard deviation of about 2.5 log odds for each of a column's own.
_DRIFT = 0.1
_SEPARATED_RIDGE = 0.05
# Intervals also hold with more columns in the model: those of this probability, and the rivals with this normal score,
# as far as they take this share of the spare rows.
_DOUBTFUL = 0.25
_DOUBTFUL_RIVAL = 1.0
_SPARE_FRACTION = 0.1
_MIN_DEGREES = (
    5.0  # A sandwich already holds all that one far row can do, so a longer tail would count that twice.
)
_BORDERLINE = 3.0  # standard errors. The design effect of an interval is that of a test of such an effect.


@dataclass(frozen=True, eq=False)
class Refit:
    """The fit of some columns: their ``coefficients`` in their own units, and the half widths of those's intervals."""

    standardized: Standardized
    evened: WhitenedModel
    coefficients: Float64Array
    intercept: float
    margins: Float64Array
    is_separated: bool

    @property
    def links(self) -> Float64Array:
        """The linear predictor."""
        own = self.standardized
        slopes = self.coefficients * own.scales
        lines = own.lines[own.design.has_intercept :]
        return own.offset + (self.intercept + self.coefficients @ own.centers) + slopes @ lines


def estimate_coefficients(choice: SubsetSelector) -> tuple[Refit, dict[str, Float64Array]]:
    """The listed model's fit, and the bounds and effects of all the design's columns, with NaN outside it."""
    setup = choice.setup
    design = setup.design
    columns = setup.columns(choice.is_listed)
    fuller = setup.columns(_add_inconclusive_columns(choice))
    if len(aliased := find_aliased_columns(setup, columns)):
        columns, fuller = (indices[~np.isin(indices, aliased)] for indices in (columns, fuller))
    centered, bounds = _fit_with_bounds(choice, design, columns, fuller)
    refit, raw_bounds = centered, bounds
    if design.needs.keys() & set(design.owners[fuller].tolist()):
        refit, raw_bounds = _fit_with_bounds(choice, design.uncenter_products(), columns, fuller)

    effects = np.array([centered.coefficients, *bounds]) * design.effect_scales(columns)
    values = np.full((len(_ESTIMATES), len(design.names)), np.nan)
    values[:, columns] = (*raw_bounds, *effects)
    return refit, dict(zip(_ESTIMATES, values, strict=True))


def compute_effect_sizes(design: DesignMatrix, effects: Float64Array) -> Float64Array:
    """For each term, the standard deviation of its columns' effects together, or NaN outside the model."""
    sizes = np.full(len(design.terms), np.nan)
    for term in np.unique(design.owners[~np.isnan(effects)]).tolist():
        columns = np.flatnonzero((design.owners == term) & ~np.isnan(effects))
        if len(columns) == 1:
            sizes[term] = abs(effects[columns[0]])
        else:
            x = design.gather_columns(columns).T
            sizes[term] = (x @ (effects[columns] / np.maximum(x.std(axis=0), TINY))).std()
    return sizes


def _add_inconclusive_columns(choice: SubsetSelector) -> BoolArray:
    """The list, and the columns that may well belong too. Leaving those out shifts the coefficients of any like them."""
    verdict = choice.verdict
    regression = choice.setup.regression
    fuller = choice.is_listed | verdict.scores.linear.is_member
    likeliest = np.argsort(-verdict.probabilities, kind="stable")
    is_doubtful = verdict.probabilities > _DOUBTFUL
    is_doubtful |= verdict.rivals.is_rival.any(axis=0) & (verdict.scores.z > _DOUBTFUL_RIVAL)
    likeliest = likeliest[(is_doubtful & ~fuller)[likeliest]]
    spare_rows = len(regression.target) - len(regression.lines_of(fuller))
    fuller[likeliest[regression.widths[likeliest].cumsum() <= _SPARE_FRACTION * spare_rows]] = True
    return regression.with_parts(fuller)


def _fit_with_bounds(
    choice: SubsetSelector, design: DesignMatrix, columns: Int64Array, fuller: Int64Array
) -> tuple[Refit, Float64Array]:
    """The bounds hold the intervals with and without the further columns of ``fuller``."""
    refit = _refit_columns(choice, design, columns)
    bounds = refit.coefficients + np.array([[-1.0], [1.0]]) * refit.margins
    if 0 < len(columns) < len(fuller):
        other = _refit_columns(choice, design, fuller)
        is_shared = np.isin(fuller, columns)
        bounds[0] = np.fmin(bounds[0], (other.coefficients - other.margins)[is_shared])
        bounds[1] = np.fmax(bounds[1], (other.coefficients + other.margins)[is_shared])
    return refit, bounds


def _refit_columns(choice: SubsetSelector, design: DesignMatrix, columns: Int64Array) -> Refit:
    standardized = Standardized.from_design(design, columns)
    regression = standardized.line_by_line()
    is_member = np.ones(len(columns), dtype=bool)
    is_separated = design.family != "gaussian" and _is_separated(regression, is_member)
    if is_separated:
        regression = regression.with_prior(_SEPARATED_RIDGE)
    tester = choice.tester(standardized, regression, weighs_counts=False)
    evened = tester.evener.even(is_member)

    slopes = evened.linear.coefficients if design.family == "gaussian" else evened.fitted.coefficients
    coefficients = slopes[design.has_intercept :] / standardized.scales
    level = standardized.level + (slopes[0] if design.has_intercept else 0.0)
    if evened.whitening.memory and design.has_intercept:  # Whitened rows say little of the level.
        level += np.average(
            design.y - standardized.level - slopes @ standardized.lines, weights=design.weights
        )
    # Benjamini and Yekutieli's level for the k chosen of p. A column that was always in needs no allowance.
    chosen_share = choice.is_listed.mean() if choice.is_listed.any() else 1.0
    miss_rates = MISS_RATE * np.where(np.isin(columns, choice.setup.fixed), 1.0, chosen_share)
    margins = _compute_half_widths(tester, evened, miss_rates) / standardized.scales
    return Refit(
        standardized,
        evened,
        coefficients,
        float(level - coefficients @ standardized.centers),
        margins,
        is_separated,
    )


def _is_separated(regression: Regression, is_member: BoolArray) -> bool:
    fitted = regression.fit(is_member)
    firmer = regression.with_prior(100 * MIN_RIDGE).fit(is_member)
    return bool(np.abs(regression.links(fitted) - regression.links(firmer)).max() > _DRIFT)


def _compute_half_widths(tester: Tester, evened: WhitenedModel, miss_rates: Float64Array) -> Float64Array:
    """Of the standardized coefficients, with NaN for a column that the others span."""
    linear = evened.linear
    margins = np.full(len(miss_rates), np.nan)
    groups = np.flatnonzero(linear.ranks)
    if not len(groups):
        return margins
    dispersions, degrees = (own[groups] for own in tester.dispersions(evened))
    variances = dispersions * linear.variances[linear.first[groups]]
    if evened.regression.family == "binomial":
        degrees = np.full(len(groups), np.inf)
    if tester.has_sandwich:
        sandwich = tester.sandwich(linear, groups, dispersions)
        variances *= sandwich.factor
        degrees = np.minimum(degrees, np.maximum(sandwich.degrees, _MIN_DEGREES))
    if tester.dependence.matters:
        steady = evened.steady.linear
        borderline = steady.residuals + _BORDERLINE * steady.residuals.std() * steady.directions(groups).sum(
            axis=0
        )
        variances *= tester.design_effects(evened.steady, borderline, groups)
    margins[groups] = -stdtrit(np.maximum(degrees, 1.0), miss_rates[groups] / 2) * np.sqrt(variances)
    return margins
