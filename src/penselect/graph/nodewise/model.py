"""One site's regression on some members: its fit, and the curves and products that the data ask for."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from penselect._utils.types import BoolArray, Float32Array, Float64Array, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.graph.nodewise.screen import Screen, best_product, screen_shapes, whitened
from penselect.graph.nodewise.terms import NO_PARTNER, BlockSize, Term, Terms, design_of
from penselect.models.response import Design, Fit, Response

Responder = Callable[[EncodedDataset, int, Sequence[int], Int64Array | None], Response]
"""Makes a site's response to some members, in some rows, or in all."""

_TEST_RIDGE = 0.02  # only enough to keep a level that decides the site from an infinite effect
_MAX_COEFFICIENTS = 300  # Newton's step grows with their cube.
_ROWS_PER_COEFFICIENT = 4
# A curve that is left out makes false edges, and a needless one costs little. So it needs only this much chi-square,
# and this much for each coefficient, which noise gives a single curve once in 200 times.
_CURVE_PRICE = 4
_COEFFICIENT_PRICE = 4
# Several members often show one and the same thing, so a pass gives curves to this many, or to this share of them.
_CURVES_AT_ONCE = 3
_SHARE_AT_ONCE = 1 / 3
_MAX_PASSES = 6


def compute_parameter_budget(n_rows: int | Int64Array, crowding: float) -> Int64Array:
    """The coefficients that a regression on so many rows may have, if ``crowding`` of them count as one."""
    return np.minimum(_MAX_COEFFICIENTS, n_rows / crowding // _ROWS_PER_COEFFICIENT).astype(np.int64)


def _price(n_coefficients: int | Int64Array) -> int | Int64Array:
    return _CURVE_PRICE + _COEFFICIENT_PRICE * n_coefficients


def fitted_rows(response: Response, rows: Int64Array | None) -> Int64Array | None:
    """Of the rows of a response, one for each of its cells."""
    if response.cells is None:
        return rows
    examples = np.empty(response.cells.max() + 1, dtype=np.int64)
    examples[response.cells] = np.arange(len(response.cells)) if rows is None else rows
    return examples


class Fitted(NamedTuple):
    """A fit, its design, and where each term's line and partner stand in that."""

    places: dict[tuple[int, int], int]
    design: Design
    fit: Fit


class WarmStart(NamedTuple):
    """What a later model of the same site starts from: the terms that were chosen, and a guess at their fit."""

    terms: Terms
    places: dict[tuple[int, int], int]
    intercepts: Float64Array
    coefficients: Float64Array
    is_enriched: bool = False

    def start_for(self, indices: dict[tuple[int, int], int]) -> tuple[Float64Array, Float64Array]:
        padded = np.concatenate([self.coefficients, np.zeros((1, self.coefficients.shape[1]))])
        return self.intercepts, padded[[self.places.get(term, -1) for term in indices]]


class SiteModel:
    """A site's regression, on the rows where it and its members are observed.

    Parameters
    ----------
    responder : callable
    field : Field
    site : int
    members : list of int
    factors : callable
        From members to the factor by which dependence between rows inflates each site's test.
    head : Head, optional
        That of an earlier model. The members keep the terms that they had there.

    Each other member starts with its simplest shape. ``enrich`` adds the curves and products that the residuals show.
    """

    def __init__(
        self,
        responder: Responder,
        field: EncodedDataset,
        site: int,
        members: Sequence[int],
        factors: Callable[[list[int]], Float64Array],
        head: WarmStart | None = None,
    ) -> None:
        self.responder = responder
        self.field = field
        self.scores = field.scores
        self.site = site
        self.members = sorted(members)
        self._factors = factors
        self.rows = field.complete_rows([site, *members])
        self.response = responder(field, site, self.members, self.rows)
        self.n_rows = self.response.values.shape[1]
        self.rungs = np.minimum(self.scores.rungs[site], len(self.response.values))
        self._fitted_rows = fitted_rows(self.response, self.rows)
        self._fits: dict[Terms, Fitted] = {}
        self._head = head
        self._white: Float32Array | None = None
        self._screen: Screen | None = None
        self._parts: Int64Array | None = None  # the owners of each predictor's two factors

        terms = Terms() if head is None else head.terms
        known = [member for member, _ in terms.shapes]
        self._is_enriched = known == self.members and (head is None or head.is_enriched)
        for member in set(known) - set(members):
            terms = terms.without(member, self.scores)
        self.terms: Terms = terms.with_shapes(
            {own: self.simplest(own) for own in members if own not in known}
        )

    def with_members(self, members: Sequence[int]) -> "SiteModel":
        """The same site on other members. Those that stay keep their terms."""
        return SiteModel(self.responder, self.field, self.site, members, self._factors, self.head)

    @property
    def inflation(self) -> Float64Array:
        """For each site, the factor by which its statistics are divided."""
        return self._factors(self.members)

    def simplest(self, other: int) -> BlockSize:
        """A trend or, where an end has no order, all of that end's contrasts."""
        return BlockSize(int(self.rungs[0]), int(self.scores.rungs[other, 0]))

    def room_for(self, n_rows: int | Int64Array) -> Int64Array:
        return compute_parameter_budget(n_rows, self.inflation[self.site])

    @property
    def room(self) -> int:
        """The coefficients that may still be added."""
        return int(self.room_for(self.n_rows)) - self.terms.n_coefficients

    def has_room_for(self) -> BoolArray:
        """Which sites are observed in enough of the model's rows for their simplest shapes to be added."""
        rooms = self.room_for(self.field.n_observed_in(self.rows)) - self.terms.n_coefficients
        return self.rungs[0] * self.scores.rungs[:, 0] <= rooms

    @property
    def fit(self) -> Fit:
        return self.fitted(self.terms).fit

    def depths_without(self, member: int) -> Int64Array:
        """Those of the fit's predictors, with 0 for each that a member has a part in."""
        indices, design, _ = self.fitted(self.terms)
        if self._parts is None:
            lines = np.array(list(indices), dtype=np.int64).reshape(-1, 2)
            self._parts = self.scores.owners[np.where(lines == NO_PARTNER, lines[:, :1], lines)].T
        return design.depths * ((self._parts[0] != member) & (self._parts[1] != member))

    @property
    def head(self) -> WarmStart:
        indices, _, fit = self.fitted(self.terms)
        return WarmStart(self.terms, indices, fit.intercepts, fit.coefficients, self._is_enriched)

    @property
    def screen(self) -> Screen:
        """What the residuals say of each site."""
        if self._screen is None:
            self._screen = screen_shapes(
                self.scores, self.rungs, self.terms, self._residuals(), self.n_rows, self.inflation, self.room
            )
        return self._screen

    def product(self, ones: Int64Array, others: Int64Array) -> tuple[Term, float] | None:
        """The product of two lines of the scores that the residuals show most, and its chi-square."""
        return best_product(self.scores, self._residuals()[: self.rungs[0]], ones, others, self.inflation)

    def enrich(self) -> "SiteModel":
        """Give members the larger shapes that the residuals ask for, and then products, while there is room."""
        for _ in range(0 if self._is_enriched else _MAX_PASSES):
            terms = self._with_curves()
            if terms == self.terms and len(self.members) > 1:
                terms = self._with_product()
            if terms == self.terms:
                break
            self.terms = terms
            self._white = self._screen = self._parts = None
        self._is_enriched = True
        return self

    def _with_curves(self) -> Terms:
        screen = self.screen
        margins = (screen.gains - _price(screen.degrees))[self.members].tolist()
        room = self.room
        n_taken = max(_CURVES_AT_ONCE, int(_SHARE_AT_ONCE * len(self.members)))
        shapes = {}
        for margin, member in sorted(zip(margins, self.members, strict=True), reverse=True)[:n_taken]:
            if margin > 0 and screen.degrees[member] <= room:
                shapes[member] = screen.shape(member)
                room -= screen.degrees[member]
        return self.terms.with_shapes(shapes) if shapes else self.terms

    def _with_product(self) -> Terms:
        """One factor may be a bend: a cause is told by one neighbor's sign times the size of its U-shaped effect."""
        trends = self.scores.lines_to(0, self.members)
        with_bends = self.scores.lines_to(1, self.members)
        if (found := self.product(trends, with_bends)) is None:
            return self.terms
        product, statistic = found
        n_tried = len(trends) * (len(with_bends) - len(trends) / 2)
        is_clear = statistic > _price(product.depth) + 2 * math.log(n_tried)
        is_new = product.depth <= self.room and product not in self.terms.products
        return self.terms.with_product(product) if is_clear and is_new else self.terms

    def _residuals(self) -> Float32Array:
        """Whitened, as functions x all rows, with 0 in those that are not used."""
        if self._white is None:
            self._white = white = whitened(self.response.values - self.response.by_row(self.fit.means))
            if self.rows is not None:
                self._white = np.zeros((len(white), self.field.n_rows), dtype=np.float32)
                self._white[:, self.rows] = white
        return self._white

    def fitted(self, terms: Terms, *, rough: bool = False) -> Fitted:
        """Fit some terms on the model's rows. A ``rough`` fit serves only a test."""
        if (fitted := self._fits.get(terms)) is not None:
            return fitted
        listed = terms.listed(self.scores)
        design = design_of(listed, self.scores, self._fitted_rows, _TEST_RIDGE)
        index_by_name = {term[:2]: index for index, term in enumerate(listed)}
        start = self._head.start_for(index_by_name) if self._head and self.response.is_iterative else None
        fitted = Fitted(index_by_name, design, self.response.fit(design, start, rough=rough))
        if not rough:
            self._fits = {terms: fitted}
            self._head = WarmStart(terms, index_by_name, fitted.fit.intercepts, fitted.fit.coefficients)
        return fitted
