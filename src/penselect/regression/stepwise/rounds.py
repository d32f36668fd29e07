"""Move columns in and out until the model is the one that the calibrated cut keeps."""

from dataclasses import dataclass

import numpy as np

from penselect._utils.tail_probabilities import convert_log_pvalue_to_z
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.inference.fdr import estimate_nonnull_probabilities, select_by_local_fdr
from penselect.models.regression import Regression
from penselect.regression.stepwise.noise import plain_deviance
from penselect.regression.stepwise.proxies import MIN_ODDS, Proxies, doubts, rivals_of
from penselect.regression.stepwise.scores import TermStatistics, Tester

# Predictors were picked by someone who thought that they might matter, so they are far likelier to than a graph's pairs.
_PRIOR_NULLS = 2.0
# The shares of alpha at which Bonferroni's level makes a test sure. With dependent rows, far tails are only approximate.
_SURE = 0.5
_SURE_IF_DEPENDENT = 0.05
_MAX_OF_THE_TARGET = 0.5
_CLEAR = 0.9  # the probability from which an effect that is not listed is still reported, as undecided
# Columns move in one round only if their tests are this little correlated, so that none is judged on stale evidence.
_APART = 0.15
_MAX_MOVES = 32
# An effect with this normal score stays with its likeliest column, whatever its rivals. A model without it would mislead
# more, and at a correlation of 0.9 the likeliest is the right one about nine times in ten.
_OVERWHELMING = 8.0


@dataclass(frozen=True, eq=False)
class SelectionResult:
    """What the tests say of a regression's groups.

    Attributes
    ----------
    scores : Scores
        Of the model that holds every clear effect, whether or not its column is clear.
    is_listed : (groups,)
        Its members that are reported.
    is_undecided : (groups,)
        Those that are not, because a rival may have their effect.
    probabilities : (groups,)
        That a group belongs, where an effect's probability is shared with its rivals.
    """

    scores: TermStatistics
    is_listed: BoolArray
    is_undecided: BoolArray
    probabilities: Float64Array
    rivals: Proxies


def judge(tester: Tester, is_member: BoolArray, is_product: BoolArray) -> SelectionResult:
    """Weigh a model that stands as it is."""
    scores = tester.weigh(is_member)
    return _verdict(scores, is_member, _own_probabilities(scores, is_product), rivals_of(scores))


def cut(
    tester: Tester, start: BoolArray, is_product: BoolArray, alpha: float, max_size: int
) -> SelectionResult:
    """Drop, or else swap, or else add, until a model repeats."""
    scores = tester.weigh(start)
    met = {start.tobytes()}
    sure_level = alpha * (_SURE_IF_DEPENDENT if tester.dependence.matters else _SURE)
    is_last = False
    while True:
        probabilities = _own_probabilities(scores, is_product)
        # A handful of tests teach the mixture little, so one that clearly passes Bonferroni's level is sure enough.
        sure = np.maximum(probabilities, (1 - alpha / 2) * _passes(scores, is_product, sure_level))
        rivals = rivals_of(scores)
        moved = _moved(scores, _kept(scores, sure, is_product, alpha), rivals, max_size, met)
        # A cycle ends on its larger model, where the column that comes and goes is judged as a member.
        is_repeat = moved.tobytes() in met
        if is_last or (is_repeat and moved.sum() <= scores.linear.is_member.sum()):
            break
        is_last = is_repeat
        met.add(moved.tobytes())
        scores = tester.weigh(moved, scores)

    is_member = scores.linear.is_member
    doubted = sure.copy()
    doubted[rivals.members] /= 1 + doubts(scores, rivals, scores.z[rivals.members] < _OVERWHELMING)
    is_listed = _kept(scores, doubted * is_member, is_product, alpha)
    is_clear = is_member & _kept(scores, sure, is_product, alpha)
    is_listed = _with_most_of_the_fit(tester.evener.regression, is_listed, is_clear, doubted)
    return _verdict(scores, is_listed, probabilities, rivals)


def _with_most_of_the_fit(
    regression: Regression, is_listed: BoolArray, is_clear: BoolArray, probabilities: Float64Array
) -> BoolArray:
    """Where the clear effects explain most of the target, their likeliest columns are listed until half of that is kept.

    Many like columns can leave every one undecided, and an empty list would then be the most misleading of all.
    """
    undecided = np.flatnonzero(is_clear & ~is_listed)
    if not len(undecided):
        return is_listed
    whole = plain_deviance(regression, np.zeros(len(is_listed), dtype=bool))
    explained = whole - plain_deviance(regression, is_clear)
    for group in undecided[np.argsort(-probabilities[undecided], kind="stable")]:
        if (
            explained < _MAX_OF_THE_TARGET * whole
            or whole - plain_deviance(regression, is_listed) >= explained / 2
        ):
            break
        is_listed = regression.with_parts(is_listed | (np.arange(len(is_listed)) == group))
    return is_listed


def _own_probabilities(scores: TermStatistics, is_product: BoolArray) -> Float64Array:
    """Products are far more, and seldom real, so they have a mixture of their own."""
    probabilities = np.zeros(len(is_product))
    for tier in (is_product, ~is_product):
        if not np.isnan(scores.z[tier]).all():
            probabilities[tier] = estimate_nonnull_probabilities(
                scores.z[tier], np.zeros(tier.sum(), dtype=bool), _PRIOR_NULLS
            )
    return probabilities


def _passes(scores: TermStatistics, is_product: BoolArray, alpha: float) -> BoolArray:
    """Bonferroni's level, of which products have half."""
    n_tiers = 1 + is_product.any()
    n_tests = np.where(is_product, is_product.sum(), (~is_product).sum())
    return scores.z > convert_log_pvalue_to_z(np.log(alpha / n_tiers / n_tests))


def _kept(
    scores: TermStatistics, probabilities: Float64Array, is_product: BoolArray, alpha: float
) -> BoolArray:
    """Nothing of a tier is kept unless one of its tests passes Bonferroni's level, which keeps noise empty."""
    is_open = np.isin(is_product, is_product[_passes(scores, is_product, alpha)])
    return scores.evened.regression.with_parts(select_by_local_fdr(probabilities * is_open, alpha))


def _moved(
    scores: TermStatistics, is_kept: BoolArray, rivals: Proxies, max_size: int, met: set[bytes]
) -> BoolArray:
    """The next model, which may be this one."""
    regression = scores.evened.regression
    is_member = scores.linear.is_member
    strengths = np.nan_to_num(scores.z, nan=-1.0)
    moved = is_member.copy()
    weak = np.flatnonzero(is_member & ~is_kept & ~regression.is_needed(is_member))
    if len(weak):
        moved[_apart(scores, weak[np.argsort(strengths[weak], kind="stable")])] = False
        return moved
    if rivals.odds.max(initial=0.0) > 1:
        index, rival = np.unravel_index(rivals.odds.argmax(), rivals.odds.shape)
        moved[[rivals.members[index], rival]] = False, True
        moved = regression.with_parts(moved)
        if moved.tobytes() not in met and regression.widths @ moved <= max_size:
            return moved
        moved = is_member.copy()
    strong = np.flatnonzero(~is_member & is_kept & (scores.linear.ranks > 0))
    for group in _apart(scores, strong[np.argsort(-strengths[strong], kind="stable")]):
        larger = regression.with_parts(moved | (np.arange(len(moved)) == group))
        if regression.widths @ larger <= max_size:
            moved = larger
    return moved


def _apart(scores: TermStatistics, groups: Int64Array) -> list[int]:
    """The first of some groups, and the later ones whose tests have little to do with any before them."""
    if len(groups) < 2 or not scores.linear.ranks[groups[0]]:
        return groups[:1].tolist()
    groups = groups[:_MAX_MOVES]
    directions = scores.linear.directions(groups)
    is_close = np.tril(np.abs(directions @ directions.T) > _APART, -1)
    return groups[~is_close.any(axis=1)].tolist()


def _verdict(
    scores: TermStatistics, is_listed: BoolArray, own: Float64Array, rivals: Proxies
) -> SelectionResult:
    shares = own[rivals.members] / (1 + rivals.odds.sum(axis=1))
    probabilities = own + (1 - own) * np.minimum(shares @ rivals.odds, 1.0)
    probabilities[rivals.members] = shares
    needs = scores.evened.regression.needs
    for parts in needs.T:  # A part belongs wherever its product does.
        np.maximum.at(probabilities, parts[parts >= 0], probabilities[parts >= 0])
    is_undecided = np.zeros(len(own), dtype=bool)
    is_undecided[rivals.members] = rivals.odds.max(axis=1, initial=0.0) > MIN_ODDS
    is_undecided &= ~is_listed & (own > _CLEAR)
    return SelectionResult(scores, is_listed, is_undecided, probabilities, rivals)
