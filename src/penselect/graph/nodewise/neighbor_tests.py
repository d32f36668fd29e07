"""The test of one neighbor in a site's regression, in two parts: its simplest shape, and what lies beyond that."""

import math
from typing import NamedTuple

import numpy as np

from penselect._utils.tail_probabilities import compute_log_chi2_tail
from penselect.graph.nodewise.model import Fitted, SiteModel
from penselect.graph.nodewise.shape_kernels import shape_price
from penselect.graph.nodewise.terms import NO_PARTNER, BlockSize, Terms
from penselect.inference.term_statistics import NeighborTestResult
from penselect.search.contingency.gtest_kernels import compute_marginal_tail

BEYOND_PRICE = math.log(8)
"""Most dependence has a trend, so what lies beyond it gets an eighth as much of the level. The tables need a share too."""

_TREND_FRACTION = 1 / 3  # A dependence has a direction if its trend carries this much of its chi-square.
_FEW_GAPS = 0.95  # Observed in this share of rows, a site is tested with its mean in the gaps, which costs little power.
_CERTAIN = -25.0  # Below this log p-value, more evidence changes nothing.
_DOUBTFUL = math.log(0.05)  # Above this, no decision rests on the exact tail.


class NeighborTest(NamedTuple):
    """A neighbor's link, and the evidence in its two parts."""

    link: NeighborTestResult
    main_log_pvalue: float
    main_sign: int
    beyond_log_pvalue: float


class _Parts(NamedTuple):
    """The chi-squares of the two parts, the deviance that both gain together, and the coefficient of the trend."""

    main: float
    beyond: float
    gain: float
    trend: float


def member_test(model: SiteModel, neighbor: int) -> NeighborTest:
    """Test a member, given the others. One whose edge rests on a shape too dear for the model is tested in that shape."""
    without = model.terms.without(neighbor, model.scores)
    parts = _quick_parts(model, neighbor) or _fitted_parts(model, neighbor, without, model.terms)
    test = _judged(model, neighbor, without, model.terms, parts)
    if test.link.log_pvalue < _CERTAIN or model.screen.beyond_log_pvalues[neighbor] >= min(
        test.link.log_pvalue, _DOUBTFUL
    ):
        return test
    whole = model.terms.with_shapes({neighbor: model.screen.shape(neighbor)})
    return _judged(model, neighbor, without, whole, _fitted_parts(model, neighbor, without, whole))


def outsider_test(model: SiteModel, other: int, shape: BlockSize | None) -> NeighborTest:
    """Test a site that is no member, in its simplest shape and perhaps a larger one."""
    without = model.terms
    whole = without.with_shapes({other: shape or model.simplest(other)})
    if model.field.n_observed[other] < _FEW_GAPS * model.field.n_rows or model.response.cells is not None:
        model = model.with_members([*model.members, other])  # It has other rows, or other cells.
    return _judged(model, other, without, whole, _fitted_parts(model, other, without, whole))


def _quick_parts(model: SiteModel, neighbor: int) -> _Parts | None:
    """From the model's own fit alone, where that is accurate. Most members of a dense graph are weak enough."""
    if not model.response.is_iterative:
        return None
    indices, design, fit = model.fitted(model.terms)
    bare = model.depths_without(neighbor)
    simplest = model.simplest(neighbor)
    first = indices[model.scores.starts[neighbor], NO_PARTNER]
    simple = bare.copy()
    simple[first : first + simplest.width] = simplest.depth
    if (gains := model.response.quick_gains(fit, design, [bare, simple])) is None:
        return None
    total, beyond = gains
    main = max(total - beyond, 0.0)
    if beyond and simplest == (1, 1) and fit.coefficients[first, 0] ** 2 * model.n_rows < beyond:
        return None  # The curves may have turned the trend's sign.
    scale = model.response.discount(fit) / model.inflation[neighbor]
    return _Parts(main * scale, beyond * scale, total, fit.coefficients[first, 0])


def _fitted_parts(model: SiteModel, neighbor: int, without: Terms, whole: Terms) -> _Parts:
    """By likelihood ratios."""

    def statistic(small: Fitted, large: Fitted) -> float:
        is_added = [term not in small.places for term in large.places]
        return (
            model.response.statistic(small.fit, large.fit, large.design, is_added) / model.inflation[neighbor]
        )

    simple_terms = without.with_shapes({neighbor: model.simplest(neighbor)})
    smallest = model.fitted(without, rough=True)
    simple = model.fitted(simple_terms, rough=True)
    largest = simple if whole == simple_terms else model.fitted(whole, rough=True)
    return _Parts(
        main=statistic(smallest, simple),
        beyond=0.0 if largest is simple else statistic(simple, largest),
        gain=max(smallest.fit.penalized - largest.fit.penalized, 0.0),
        trend=simple.fit.coefficients[simple.places[model.scores.starts[neighbor], NO_PARTNER], 0],
    )


def _judged(model: SiteModel, neighbor: int, without: Terms, whole: Terms, parts: _Parts) -> NeighborTest:
    """Turn the chi-squares into p-values. What lies beyond the simplest shape pays for having been searched."""
    simplest = model.simplest(neighbor)
    n_main = simplest.depth * simplest.width
    n_beyond = whole.n_coefficients - without.n_coefficients - n_main
    main_log_pvalue = _log_tail(model, neighbor, simplest, parts.main, n_main, parts.main)
    beyond_log_pvalue = 0.0
    if n_beyond:
        shape = dict(whole.shapes)[neighbor]
        beyond_log_pvalue = _log_tail(
            model, neighbor, shape, parts.beyond, n_beyond, parts.main + parts.beyond
        )
        if shape != simplest:
            beyond_log_pvalue += shape_price(model.rungs, model.scores.rungs[neighbor], *shape)
        if whole.products != without.products:  # Any other site could have been its partner.
            beyond_log_pvalue += math.log(len(model.scores.main))

    sign = -1 if parts.trend < 0 else 1
    has_direction = n_main == 1 and parts.main >= _TREND_FRACTION * (parts.main + parts.beyond - n_beyond)
    link = NeighborTestResult(
        neighbor,
        strength=parts.gain / (2 * max(model.n_rows, 1)),
        sign=sign if has_direction else 0,
        log_pvalue=min(main_log_pvalue, beyond_log_pvalue + BEYOND_PRICE),
    )
    return NeighborTest(link, main_log_pvalue, sign, beyond_log_pvalue)


def _log_tail(
    model: SiteModel, neighbor: int, shape: BlockSize, statistic: float, degrees: int, total: float
) -> float:
    """The chi-square's tail. Where a shape is the two sites' whole table, that table's own law has a say."""
    log_pvalue = float(compute_log_chi2_tail(statistic, degrees))
    field = model.field
    n_own, n_other = field.levels[[model.site, neighbor]].tolist()
    if log_pvalue > _DOUBTFUL or shape != (n_own - 1, n_other - 1) or degrees > math.prod(shape):
        return log_pvalue
    if field.is_continuous[[model.site, neighbor]].any():
        return log_pvalue
    cells = field.positions[neighbor] * n_own + field.positions[model.site]
    counts = np.bincount(cells if model.rows is None else cells[model.rows], minlength=n_other * n_own)
    counts = counts[: n_other * n_own]  # without the neighbor's gaps
    levels = np.arange(n_other, dtype=np.uint8)[:, None]
    exact = compute_marginal_tail(levels, counts.reshape(n_other, n_own), 0, total, model.inflation[neighbor])
    return exact if statistic == total else max(exact, log_pvalue)
