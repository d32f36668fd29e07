"""The search for one site's neighbors: add those that the residuals show, then drop those that fail their test."""

import math

import numpy as np

from penselect._utils.tail_probabilities import compute_log_chi2_tail
from penselect._utils.types import BoolArray, Float64Array
from penselect.graph.nodewise.model import SiteModel, WarmStart
from penselect.graph.nodewise.neighbor_tests import BEYOND_PRICE, member_test, outsider_test
from penselect.inference.term_statistics import NeighborTestResult

# A neighbor may pass only once another is in, and the screen is rough. So the search adds those that reach this share
# of the level's log, and then drops what fails.
_ENTRY_FRACTION = 0.8
_MAX_AT_ONCE = 4
# Operations for all sites' products of two others. Past it, one factor must be a member.
_PRODUCT_BUDGET = 2e10


class Stepwise:
    """One search.

    Parameters
    ----------
    model : SiteModel
        On the sites that are always given.
    choices : (sites,)
    level : float
        The largest log p-value that passes.
    max_size : int or None
    """

    def __init__(self, model: SiteModel, choices: BoolArray, level: float, max_size: int | None) -> None:
        self._model = model
        self._given = model.members
        self._chosen: list[int] = []
        self._is_open = choices.copy()  # A neighbor that was dropped is not tried again.
        self._level = level
        self._entry_level = _ENTRY_FRACTION * level
        self._max_size = len(choices) if max_size is None else max_size

    def links(self) -> list[NeighborTestResult]:
        """Add and drop by turns, until nothing changes."""
        links: list[NeighborTestResult] = []
        while self._grow():
            n_tried = len(self._chosen)
            links = self._prune()
            if len(links) == n_tried:
                break
        return links

    @property
    def head(self) -> WarmStart:
        """That of the last model."""
        return self._model.head

    def _grow(self) -> bool:
        n_before = len(self._chosen)
        while len(self._chosen) < self._max_size:
            if not self._has_clearer_outsider():
                self._enrich()
            if new := self._by_residuals():
                self._add(new)
            elif not self._enrich():
                if not (new := self._by_product()):
                    break
                self._add(new)
        return len(self._chosen) > n_before

    def _add(self, new: list[int]) -> None:
        self._is_open[new] = False
        self._choose([*self._chosen, *new])

    def _prune(self) -> list[NeighborTestResult]:
        while self._chosen:
            self._enrich()
            links = [member_test(self._model, neighbor).link for neighbor in sorted(self._chosen)]
            weakest = max(links, key=lambda link: link.log_pvalue)
            if weakest.log_pvalue <= self._level:
                return links
            self._choose([neighbor for neighbor in self._chosen if neighbor != weakest.neighbor])
        return []

    def _choose(self, neighbors: list[int]) -> None:
        self._chosen = neighbors
        self._model = self._model.with_members([*self._given, *neighbors])

    def _enrich(self) -> bool:
        """Give the members their curves and products, unless they have had them. Returns whether any was added."""
        terms = self._model.terms
        return self._model.enrich().terms != terms

    def _has_clearer_outsider(self) -> bool:
        """Whether a site's trend shows more than any member's curve. That curve may then only stand in for the site."""
        screen = self._model.screen
        best = screen.main_log_pvalues[self._is_open].min(initial=0.0)
        return bool(best < screen.beyond_log_pvalues[self._model.members].min(initial=self._level))

    def _by_residuals(self) -> list[int]:
        """The site that the residuals show most, with a few others that cannot be its echo."""
        screen = self._model.screen
        log_pvalues = np.minimum(screen.main_log_pvalues, screen.beyond_log_pvalues + BEYOND_PRICE)
        passing = np.flatnonzero(
            self._is_open & (log_pvalues <= self._entry_level) & self._model.has_room_for()
        )
        n_wanted = min(_MAX_AT_ONCE, self._max_size - len(self._chosen))
        new: list[int] = []
        for other in passing[np.argsort(log_pvalues[passing], kind="stable")[:n_wanted]].tolist():
            if screen.main_log_pvalues[other] > self._entry_level and not self._has_shape(other):
                continue
            if not new or (
                self._fit_together([*new, other]) and not self._may_be_echo(other, new, log_pvalues)
            ):
                new.append(other)
        return new

    def _has_shape(self, other: int) -> bool:
        """Whether a site's larger shape holds up when it is fitted. The screen overrates those on thin levels."""
        test = outsider_test(self._model, other, self._model.screen.shape(other))
        return test.link.log_pvalue <= self._entry_level

    def _fit_together(self, new: list[int]) -> bool:
        model = self._model
        n_rows = model.field.n_complete([model.site, *model.members, *new])
        return bool(
            model.terms.n_coefficients + model.screen.main_degrees[new].sum() <= model.room_for(n_rows)
        )

    def _may_be_echo(self, other: int, earlier: list[int], log_pvalues: Float64Array) -> bool:
        """Whether it could fail once some others are in. It owes them at most their scores times its correlations."""
        scores = self._model.scores
        overlaps = np.abs(scores.overlaps(scores.main_lines([other]).tolist())).max(axis=0)
        owed = sum(
            overlaps[scores.first[site] : scores.first[site + 1]].max() * math.sqrt(-log_pvalues[site])
            for site in earlier
        )
        return bool(math.sqrt(-log_pvalues[other]) - owed < math.sqrt(-self._entry_level))

    def _by_product(self) -> list[int]:
        """The one or two sites that the clearest product needs."""
        model = self._model
        scores = model.scores
        candidates = np.flatnonzero(self._is_open & model.has_room_for()).tolist()
        is_cheap = len(model.field) * len(scores.main) ** 2 * model.field.n_rows <= _PRODUCT_BUDGET
        takes_two = is_cheap and len(self._chosen) + 2 <= self._max_size
        partners = [*model.members, *candidates] if takes_two else model.members
        if (found := model.product(scores.main_lines(partners), scores.main_lines(candidates))) is None:
            return []
        product, statistic = found
        price = BEYOND_PRICE + math.log(len(scores.main))
        if compute_log_chi2_tail(statistic, product.depth) + price > self._entry_level:
            return []
        return [
            site for site in scores.owners[[product.line, product.partner]].tolist() if self._is_open[site]
        ]
