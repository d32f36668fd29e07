"""What the data leave open: which of two like columns an edge belongs to, and whether an absent edge is absent."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from penselect._utils.types import BoolArray, Int64Array
from penselect.graph.effects import Correlations
from penselect.graph.node_models.base import NodeModel
from penselect.graph.pair_statistics import Pairs

# A site that shares less with a neighbor is told from it by any data that show the edge.
_MIN_OVERLAP = 0.5
_MAX_STAND_INS = 4
# Least squares is a rough guide, but a stand-in that has less of the neighbor's chi-square there needs no test.
_MIN_GAIN = 0.7
_GAIN_NOISE = 10
_MIN_ODDS = 0.05  # of a stand-in against the neighbor that was chosen
_STILL_NEEDED = math.log(0.01)  # the log p-value of a neighbor, given a stand-in
_CLEAR_GAIN = 6.0  # in deviance. Where a neighbor gains less, nothing at all would serve as well.

UNDECIDED_PROBABILITY = 0.1
UNDECIDED_EFFECT = 0.2
"""A pair that is no edge is undecided if it is this likely to be one, or if its effect may be this large."""
ONE_SIDED = 1.645  # standard errors, for 95%
MAX_UNDECIDED = 10_000


def find_proxies(
    form: NodeModel,
    correlations: Correlations,
    site: int,
    members: list[int],
    neighbors: Iterable[int],
    neighbor: int,
) -> dict[int, float]:
    """The sites that would serve a site about as well as one of its ``neighbors`` does, with their odds against it.

    ``members`` are the neighbors that its law has.
    """
    scope = form.scope
    overlaps = correlations.overlaps(neighbor) * scope.choices(site)
    overlaps[list(neighbors)] = 0.0
    if overlaps.max() <= _MIN_OVERLAP:
        return {}
    if not form.reads_kinds:
        if scope.field.is_continuous[neighbor]:
            return {}
        overlaps[scope.field.is_continuous] = 0.0
    alike = [
        other
        for other in np.argsort(-overlaps, kind="stable")[:_MAX_STAND_INS].tolist()
        if overlaps[other] > _MIN_OVERLAP
    ]
    if not alike:
        return {}
    rest = [*scope.given_to(site), *(other for other in members if other != neighbor)]
    own_gain, *gains = correlations.gains(site, rest, [neighbor, *alike]) * scope.field.n_rows
    alike = [
        other for other, gain in zip(alike, gains, strict=True) if gain + _GAIN_NOISE >= _MIN_GAIN * own_gain
    ]
    # Where one of the two has gaps, only their common rows can tell them apart.
    alike = [
        other for other in alike if form.links(site, [neighbor], [*rest, other])[0].log_pvalue > _STILL_NEEDED
    ]
    if not alike:
        return {}
    inflation = float(scope.inflation.at(site, [*rest, neighbor])[neighbor])
    without, own, *others = (
        form.expected_deviance(site, [*rest, *added], inflation)
        for added in ([], [neighbor], *([other] for other in alike))
    )
    if without - own < _CLEAR_GAIN:
        return {}
    odds = {
        other: math.exp(min(own - deviance, 0.0) / 2) for other, deviance in zip(alike, others, strict=True)
    }
    return {other: value for other, value in odds.items() if value > _MIN_ODDS}


def find_inconclusive_pairs(pairs: Pairs, is_edge: BoolArray) -> tuple[Int64Array, pd.DataFrame]:
    """Which of the pairs that are no edge the data cannot rule out, likeliest first, and what is known of them."""
    errors = 1 / np.sqrt(np.maximum(pairs.n_rows - 3, 1))  # of Fisher's z
    bounds = np.tanh((np.abs(pairs.main) + ONE_SIDED) * errors)
    bounds = np.where(np.isnan(bounds), np.tanh((pairs.beyond + ONE_SIDED) * errors), bounds)
    bounds[np.isnan(bounds)] = 1.0  # Neither end had the rows to test it.
    open_pairs = np.flatnonzero(
        ~is_edge & ((pairs.probabilities >= UNDECIDED_PROBABILITY) | (bounds >= UNDECIDED_EFFECT))
    )
    chosen = open_pairs[np.lexsort([-bounds[open_pairs], -pairs.probabilities[open_pairs]])][:MAX_UNDECIDED]
    return chosen, pd.DataFrame(
        {"probability": pairs.probabilities[chosen], "largest_effect": bounds[chosen]}
    )
