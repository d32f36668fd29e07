"""Which of some like columns an effect belongs to.

A member's test shows that it adds to the others. It does not show that a column like it, which was left out, would not
serve as well. Such a rival has odds against the member, from the fit with the one swapped for the other.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.regression.stepwise.scores import TermStatistics

_MIN_OVERLAP = 0.25  # the squared partial correlation. With less, the mixture allows for a column by itself.
# Two columns with this correlation measure one thing, as two thermometers do, and either is a true finding. It is set
# clear of 0.9, so that the promise holds column by column up to there.
_SAME_THING = 0.92
_MAX_FITTED = 6  # rivals of one member
_MAX_PAIRED = 3
_PAIR_ODDS = (
    0.2  # The price of one more column: its prior odds, less what its free coefficient gains by chance.
)
_LARGEST_LOG_ODDS = 30.0

MIN_ODDS = 0.05
"""Those of a rival that is named."""


class Proxies(NamedTuple):
    """Some ``members``, and members x groups of all else.

    Attributes
    ----------
    gains, odds
        Each group's gain in a member's place, and its odds against that member.
    is_rival, is_copy
        Whether it is like the member; whether it measures the same thing.
    """

    members: Int64Array
    gains: Float64Array
    odds: Float64Array
    is_rival: BoolArray
    is_copy: BoolArray


def rivals_of(scores: TermStatistics) -> Proxies:
    """Of the members that are single columns, and that no product needs."""
    linear = scores.linear
    regression = scores.evened.regression
    is_free = linear.is_member & ~regression.is_needed(linear.is_member)
    members = np.flatnonzero(is_free & (regression.widths == 1) & (linear.ranks > 0))
    gains, overlaps = linear.swaps(members)
    is_rival = overlaps > _MIN_OVERLAP
    if regression.family != "gaussian":
        is_rival &= np.argsort(np.argsort(-gains * is_rival, kind="stable")) < _MAX_FITTED
        gains[is_rival] = _fitted_gains(scores, members, is_rival)

    def odds_at(own: Float64Array) -> Float64Array:
        log_odds = (own - scores.gains[members, None]) * scores.units[members, None] / 2
        return np.exp(np.minimum(log_odds, _LARGEST_LOG_ODDS))

    # What a column gains beside the member is its own, and no stand-in's.
    odds = np.maximum(odds_at(gains) - odds_at(scores.gains), 0.0) * is_rival
    (rivals,) = np.nonzero(is_rival.any(axis=0))
    own, others = (regression.lines[regression.first[groups]] for groups in (members, rivals))
    is_copy = np.zeros(odds.shape, dtype=bool)
    is_copy[:, rivals] = np.abs(own @ others.T) >= _SAME_THING * len(regression.target)
    return Proxies(members, gains, odds, is_rival, is_copy)


def doubts(scores: TermStatistics, rivals: Proxies, is_open: BoolArray) -> Float64Array:
    """For each member that is open to doubt, the odds that its effect is that of a distinct rival, or of two.

    A column that lies between two weak causes fits better than either, so only the pair can show it up.
    """
    is_distinct = rivals.is_rival & ~rivals.is_copy
    totals = (rivals.odds * is_distinct).sum(axis=1) * is_open
    is_member = scores.linear.is_member
    if not len(indices := np.flatnonzero(is_open & (is_distinct.sum(axis=1) > 1))):
        return totals
    deviance = scores.evened.deviance(is_member)
    for index in indices:
        member = rivals.members[index]
        (own,) = np.nonzero(is_distinct[index])
        for pair in combinations(own[np.argsort(-rivals.gains[index, own], kind="stable")[:_MAX_PAIRED]], 2):
            model = is_member ^ np.isin(np.arange(len(is_member)), [member, *pair])
            log_odds = (deviance - scores.evened.deviance(model)) * scores.units[member] / 2
            totals[index] += _PAIR_ODDS * np.exp(min(log_odds, _LARGEST_LOG_ODDS))
    return totals


def _fitted_gains(scores: TermStatistics, members: Int64Array, is_rival: BoolArray) -> Float64Array:
    """Each rival's gain in its member's place, from a fit. The quadratic is far off for a strong effect."""
    fitted = scores.evened.fitted
    indices, rivals = np.nonzero(is_rival)
    models = np.tile(fitted.is_member, (len(rivals), 1))
    models[np.arange(len(rivals)), members[indices]] = False
    models[np.arange(len(rivals)), rivals] = True
    return (
        scores.gains[members[indices]] + fitted.deviance - scores.evened.regression.deviances(models, fitted)
    )
