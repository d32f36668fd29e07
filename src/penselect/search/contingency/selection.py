"""From each site's best tables to one, by a given or a calibrated penalty."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from penselect.inference.threshold import Threshold
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.criterion import TableCriterion, TablePenalty
from penselect.search.contingency.elimination import eliminate_backward
from penselect.search.contingency.losses import Loss
from penselect.search.contingency.table_search import TableSearch, get_unlimited_budget
from penselect.slope.path import PenaltyPath, penalty_path
from penselect.slope.rules import find_jump_constants, threshold_constant

SIZE_BUDGET = 4e8
"""Operations that the default spends on all the tables of one size, before it turns to the beam."""

PAIR_BUDGET = 3e10
"""The same for all pairs of neighbors, about ten seconds. Only they show a pure three-way term, at a cubic cost."""

_ALWAYS_SEARCHED = 6  # The slope needs tables well past the true one, which seldom has over three neighbors.
_MAX_SEARCHED = 14  # A binary table of more has more cells than most data have rows.
_COLLAPSED_FRACTION = 1 / 4  # At the minimal constant, complexity has fallen to this share of the largest.
_THEOREM_CONSTANT = 12.0  # That of the paper's Theorem 3.2.
_GROWTH_ALPHA = 0.05  # Only decides whether to search on, so it is not the user's.
_TIE_MARGIN = 16


@dataclass(frozen=True)
class Selection:
    """The neighbors that the penalty chose for a site, its constant and path, and the sizes that were searched."""

    neighbors: tuple[int, ...]
    constant: float
    exhaustive_size: int
    searched_size: int
    path: PenaltyPath | None


NO_SELECTION = Selection((), 0.0, 0, 0, None)
"""That of a site whose tables were not searched."""


def select_tables(
    scope: SearchConstraints, criterion: TableCriterion, n_jobs: int | None
) -> dict[int, Selection]:
    """Search past each site's true size, and choose."""
    loss = Loss(criterion.contrast, scope.field)
    search = TableSearch(loss, scope, count_all=criterion.penalty != "slope", n_jobs=n_jobs)
    first_limit = _ALWAYS_SEARCHED if criterion.max_size is None else criterion.max_size
    last_limit = _MAX_SEARCHED if criterion.max_size is None else criterion.max_size
    for found in search.exhaust(
        first_limit, budget=get_unlimited_budget if criterion.exhaustive else _get_size_budget
    ):
        search.record(found)
    growing = scope.sites.tolist()
    while search.size < first_limit and search.beam_width(len(growing)) > 1 and search.grow(growing):
        pass
    selections = {site: _select_neighbors(search, site, criterion.penalty) for site in growing}
    # From here on, or sooner on data so large that the beam is dear, only sites that need more get more.
    while search.size < last_limit:
        growing = [site for site in growing if _is_near_limit(search, site, selections[site].neighbors)]
        if not search.grow(growing):
            break
        selections |= {site: _select_neighbors(search, site, criterion.penalty) for site in growing}
    return selections


def _get_size_budget(size: int) -> float:
    return {1: math.inf, 2: PAIR_BUDGET}.get(size, SIZE_BUDGET)


def _is_near_limit(search: TableSearch, site: int, neighbors: tuple[int, ...]) -> bool:
    """Whether the choice nearly fills the size searched, not counting neighbors that noise explains.

    Those come almost free when they add few configurations, and would lead the search on for ever.
    """
    needed = search.size - 1 if search.size >= _ALWAYS_SEARCHED else search.size
    if len(neighbors) < needed:
        return False
    scope = search.scope
    threshold = Threshold(_GROWTH_ALPHA, 1, int(search.n_choices[site]))
    inflation = partial(scope.inflation.at, site)
    return (
        len(eliminate_backward(scope.field, site, neighbors, threshold, inflation, scope.given_to(site)))
        >= needed
    )


def _select_neighbors(search: TableSearch, site: int, penalty: TablePenalty | float) -> Selection:
    tables = search.best[site]
    loss = search.loss
    n_rows = max(1, int(loss.field.n_observed[site]))
    # Rounding the scores lets a smaller table, which comes first, win over an equal larger one.
    scores = np.round(tables.scores / (_TIE_MARGIN * loss.tie)) * _TIE_MARGIN * loss.tie
    path = penalty_path(loss.contrast(site, scores), tables.complexities / n_rows, tables.complexities)
    searched_size = tables.neighbors.shape[1]
    match penalty:
        case "slope":
            largest = tables.complexities.max()
            log_tried = math.log(math.comb(int(search.n_choices[site]), searched_size))
            cap = loss.cap(site, search.noise(site), log_tried / max(largest, 1))
            constant = 2 * min(threshold_constant(path, largest * _COLLAPSED_FRACTION), cap)
        case "jump":
            constant = 2 * find_jump_constants(path)[0]
        case "theory":
            constant = _THEOREM_CONSTANT
        case "bic":
            constant = (int(loss.field.levels[site]) - 1) * math.log(n_rows) / 2
        case _:
            constant = float(penalty)
    neighbors = tables.members(path.select(constant))
    return Selection(neighbors, constant, min(search.exhaustive_size, searched_size), searched_size, path)
