"""The test of each group of columns, given a model's (other) members.

The plain test is a likelihood ratio, with an F tail where the dispersion is estimated. Where it could matter, it is then
held to a sandwich, which sees unequal variances, heavy tails and leverage, and divided by the design effect.
"""

from dataclasses import dataclass, replace

import numpy as np

from penselect._utils.tail_probabilities import convert_chi2_to_z, convert_t_squared_to_chi2
from penselect._utils.tolerances import TINY
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.dependence.variances import Variance, compute_hc3_sandwich
from penselect.models.linearized import Linearized
from penselect.models.normal import is_normal
from penselect.regression.stepwise.dependence import Dependence
from penselect.regression.stepwise.noise import WhitenedModel, Whitener

_NOTABLE = 2.0  # A column with a smaller normal score decides nothing, so its plain test stands.
_MAX_NOTABLE = 400  # The rest are divided by the factor that is usual among those.
_FEW_ROWS = 30  # A test that rests on fewer rows is as good as their residuals are normal.
_UNEVEN = 1.5  # A sandwich this large is mostly the doing of extreme rows.
_EXTREME_FRACTION = 0.1  # of the rows, whose weight a bounded test cuts back
_CELLS_AT_ONCE = 2**21
_ROUNDING = 1e-26  # of the target's sum of squares


@dataclass(frozen=True, eq=False)
class TermStatistics:
    """What one model says of every group.

    Attributes
    ----------
    z : (groups,)
        Normal scores, with no sign. NaN is no test.
    gains : (groups,)
        The deviance that each gains, given the (other) members. It is only a quadratic's for those that decide nothing.
    units : (groups,)
        The chi-square that a gain of 1 is worth, for each.
    floor : float
        A normal target's sum of squares is rounding below this.
    """

    evened: WhitenedModel
    z: Float64Array
    gains: Float64Array
    units: Float64Array
    floor: float

    @property
    def linear(self) -> Linearized:
        return self.evened.linear


@dataclass(frozen=True, eq=False)
class Tester:
    """The tests of a regression's models. A normal target's sum of squares is rounding below ``floor``."""

    evener: Whitener
    dependence: Dependence
    floor: float

    def weigh(self, is_member: BoolArray, last: TermStatistics | None = None) -> TermStatistics:
        """Where rows are whitened, a member has the better of two valid tests.

        A slow cause can leave residuals with no memory, and then has only its few slow waves to show. Whitened as the
        target itself is, the rows show it in every step. And centering hides an effect on the clusters' means.
        """
        scores = self._scores(self.evener.even(is_member, None if last is None else last.evened.fitted))
        if not (self.evener.whitens and is_member.any()):
            return scores
        other = self._scores(replace(self.evener, n_rounds=0).even(is_member))
        return replace(scores, z=np.fmax(scores.z, np.where(is_member, other.z, np.nan)))

    def _scores(self, evened: WhitenedModel) -> TermStatistics:
        is_member = evened.linear.is_member
        linear = evened.linear
        dispersions, degrees = self.dispersions(evened)
        is_tested = (linear.ranks > 0) & (degrees > 0)
        ranks = np.maximum(linear.ranks, 1)
        ratios = linear.gains / dispersions
        plain = convert_chi2_to_z(self._plain(ratios, degrees, linear), ranks)
        notable = self._notable(np.where(is_tested, np.where(is_member, np.inf, plain), 0.0), is_member.sum())

        if evened.regression.family != "gaussian":
            ratios[notable] = _likelihood_ratios(evened, notable) / dispersions[notable]
        factors = np.ones(len(ratios))
        if evened.regression.family == "binomial":
            factors[notable] = _crowding(linear, notable)
        statistics = self._plain(ratios, degrees, linear) / factors
        if self.has_sandwich:
            sandwich = self.sandwich(linear, notable, dispersions[notable])
            factors[notable] = np.maximum(factors[notable], sandwich.factor)
            held = convert_t_squared_to_chi2(
                ratios[notable] / sandwich.factor, sandwich.degrees, ranks[notable]
            )
            # A few extreme rows leave a sandwich little to go by. The other rows may show the effect without them.
            if len(hinged := np.flatnonzero((sandwich.degrees < _FEW_ROWS) | (sandwich.factor > _UNEVEN))):
                own = notable[hinged]
                bounded = self.sandwich(linear, own, dispersions[own], is_bounded=True)
                held[hinged] = np.maximum(
                    held[hinged],
                    convert_t_squared_to_chi2(ratios[own] / bounded.factor, bounded.degrees, ranks[own]),
                )
            statistics[notable] = np.minimum(statistics[notable], held)
        if self.dependence.matters and len(notable):
            effects = self.design_effects(evened.steady, evened.steady.linear.target, notable)
            effects = _spread(effects, notable, len(ratios))
            statistics /= effects
            factors *= effects
        z = np.where(is_tested, convert_chi2_to_z(statistics, ranks), np.nan)
        return TermStatistics(evened, z, ratios * dispersions, 1 / (dispersions * factors), self.floor)

    @property
    def has_sandwich(self) -> bool:
        """A yes or no has no variance apart from its chance, unless rows are weighted."""
        design = self.evener.standardized.design
        return design.family != "binomial" or design.weights is not None

    def dispersions(self, evened: WhitenedModel) -> tuple[Float64Array, Float64Array]:
        """For each group, with it in the model: the dispersion, and its degrees of freedom."""
        linear = evened.linear
        is_new = ~linear.is_member
        degrees = (len(linear.target) - len(linear.held) - linear.ranks * is_new).astype(np.float64)
        family = self.evener.regression.family
        if family == "binomial":
            return np.ones(len(degrees)), degrees
        floor = self.floor + _ROUNDING * (linear.target @ linear.target) + TINY**0.5
        estimates = (np.maximum(linear.rss - linear.gains * is_new, 0.0) + floor) / np.maximum(degrees, 1.0)
        if family == "gaussian":
            return estimates, degrees
        # Counts vary at least as Poisson's do, which is less than 1 once they weigh less.
        return np.maximum(
            estimates, np.mean(evened.regression.weights / self.evener.regression.weights)
        ), degrees

    @staticmethod
    def sandwich(
        linear: Linearized, groups: Int64Array, dispersions: Float64Array, *, is_bounded: bool = False
    ) -> Variance:
        """Its factor is 1 or more, and its degrees are those of the tail to take."""
        parts = [
            _sandwich(linear, groups[part], dispersions[part], is_bounded) for part in _parts(linear, groups)
        ]
        return Variance(*np.concatenate([np.empty((2, 0)), *parts], axis=1))

    def design_effects(self, evened: WhitenedModel, target: Float64Array, groups: Int64Array) -> Float64Array:
        """Of some groups, which must hold the members that add anything."""
        linear = evened.linear
        first = linear.first
        fixed = np.flatnonzero(np.ptp(linear.lines[: first[0]], axis=1))
        blocks = [
            *(linear.lines[first[group] : first[group + 1]] for group in groups),
            *linear.lines[fixed, None],
        ]
        terms = self.evener.standardized.terms[np.append(first[groups], fixed)]
        is_given = np.append(linear.is_member[groups], np.ones(len(fixed), dtype=bool))
        return self.dependence.factors(target, blocks, terms, is_given, evened.like_rows)[: len(groups)]

    def _plain(self, ratios: Float64Array, degrees: Float64Array, linear: Linearized) -> Float64Array:
        """As chi-squares."""
        return (
            ratios
            if self.evener.regression.family == "binomial"
            else convert_t_squared_to_chi2(ratios, degrees, linear.ranks)
        )

    @staticmethod
    def _notable(sizes: Float64Array, n_members: int) -> Int64Array:
        order = np.argsort(-sizes, kind="stable")[: n_members + _MAX_NOTABLE]
        return np.sort(order[sizes[order] > _NOTABLE])


def _sandwich(
    linear: Linearized, groups: Int64Array, dispersions: Float64Array, is_bounded: bool
) -> Variance:
    """If ``is_bounded``, that of a test in which no row weighs more than most do, with its loss in the factor."""
    gains = linear.gains[groups] / dispersions
    directions = linear.directions(groups)
    residuals, leverage = linear.with_each(groups, directions)
    residuals /= np.sqrt(dispersions[:, None])
    unfitted = residuals + np.sqrt(gains[:, None]) * directions
    weights = directions
    losses = np.ones(len(groups))
    if is_bounded:
        weights = _bounded(linear, groups, directions)
        scores = np.einsum("ij,ij->i", weights, unfitted)
        overlaps = np.einsum("ij,ij->i", weights, directions)[:, None] + TINY**0.1
        residuals = unfitted - scores[:, None] / overlaps * directions
        leverage = leverage + directions * (weights / overlaps - directions)
        losses = gains / (np.square(np.maximum(scores, 0.0)) + TINY**0.1)
    own = compute_hc3_sandwich(weights, residuals, leverage, gains)
    tails = own.degrees_over(1.0)
    # A few rows may all be outliers of one sign, which look calm once their effect is fitted.
    for index in np.flatnonzero(own.degrees < _FEW_ROWS):
        if not is_normal(unfitted[index]):
            tails[index] = own.degrees[index]
    return Variance(np.maximum(np.maximum(own.factor, 1.0) * losses, 1.0), tails)


def _bounded(linear: Linearized, groups: Int64Array, directions: Float64Array) -> Float64Array:
    """Some directions with their extremes cut back, again of unit length and outside the (other) members."""
    limits = np.quantile(np.abs(directions), 1 - _EXTREME_FRACTION, axis=1, keepdims=True)
    clipped = np.clip(directions, -limits, limits)
    own_parts = np.einsum("ij,ij->i", clipped, directions) * linear.is_member[groups]
    weights = linear.outside(clipped) + own_parts[:, None] * directions
    return weights / (np.linalg.norm(weights, axis=1, keepdims=True) + TINY)


def _crowding(linear: Linearized, groups: Int64Array) -> Float64Array:
    """The factor by which a logistic model's likelihood ratios run high.

    That is about the share of the informative rows that the other columns use up, which grows fast near separation.
    """
    used = np.zeros(len(groups))
    for part in _parts(linear, groups):
        shares = np.square(linear.directions(groups[part]))
        used[part] = (
            shares @ linear.leverage - np.einsum("ij,ij->i", shares, shares) * linear.is_member[groups[part]]
        )
    return 1 / np.maximum(1 - used, TINY**0.1)


def _parts(linear: Linearized, groups: Int64Array) -> list[slice]:
    step = max(1, _CELLS_AT_ONCE // len(linear.target))
    return [slice(start, start + step) for start in range(0, len(groups), step)]


def _likelihood_ratios(evened: WhitenedModel, groups: Int64Array) -> Float64Array:
    """Each from a fit with a group added, or without it."""
    models = np.tile(evened.fitted.is_member, (len(groups), 1))
    models[np.arange(len(groups)), groups] ^= True
    return np.abs(evened.regression.deviances(models, evened.fitted) - evened.fitted.deviance)


def _spread(values: Float64Array, indices: Int64Array, count: int) -> Float64Array:
    """Some values at their places, and their median at the others."""
    spread = np.full(count, np.median(values))
    spread[indices] = values
    return spread
