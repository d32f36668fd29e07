"""A pair's association in each condition, on a scale that a mere change of rates leaves alone.

That is the Mantel-Haenszel odds ratio or, where levels have an order, a partial correlation, which has far more power.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect.comparison.changes.stacking import Conditions
from penselect.data.dataset import EncodedDataset
from penselect.models.levels import LevelResponse
from penselect.models.response import Design

Pair = tuple[int, int]

_MAX_STRATA = 64
_MAX_CONTRASTS = 5  # of each end's levels against its commonest. The rarer levels count as one.
# Added to both sums of a ratio that users see, so that it is finite where the pair never coincides.
_HALF = 0.5
# Counts move in whole steps, so a few coincidences say less than their normal score. This much of a step is taken off.
_CONTINUITY = 0.35
_BARE_PARAMETERS = 3  # as in the variance of Fisher's z
_ROWS_PER_LINE = 4
_ROWS_PER_BEND = 10  # With so many rows for each line, the given sites enter with a bend.
_RIDGE = 0.02  # only enough to keep a slope finite
_MIN_SPREAD = 1e-9
_LARGEST_CORRELATION = 0.999  # keeps Fisher's z finite
_SPREAD_POWERS = np.linspace(0, 1, 5)


class Estimate(NamedTuple):
    """One measure of a pair's association, in each condition.

    Attributes
    ----------
    readings : (readings, conditions)
        Its values, under each of some views of what counts as no change. A change must show under all.
    variances : (conditions,)
        If rows are independent and the model holds. They are infinite where a condition says nothing.
    influences : (rows,)
        What each row adds to its own condition's value.
    n_parameters : int
        About how many rows the fit uses up.
    rival : callable or None
        Gives another measure, in which a change must show too.
    """

    readings: Float64Array
    variances: Float64Array
    influences: Float64Array
    n_parameters: int
    rival: Callable[[], "Estimate"] | None = None


class OddsTables:
    """A pair's counts, by condition and by the configuration of some given sites. The rarest of those are pooled.

    Rows with a gap among the given sites are left out, because the pair is confounded there.
    """

    def __init__(self, conditions: Conditions, pair: Pair, given: Sequence[int]) -> None:
        field = conditions.whole
        self._n_given = len(given)
        self._turn = field.turns[list(pair)].prod()
        strata = np.zeros(field.n_rows, dtype=np.int64)
        for site in given:
            strata = strata * field.n_codes[site] + field.sites[site].codes(field.n_rows)
            if len(sizes := np.bincount(strata)) > _MAX_STRATA:
                strata = np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), _MAX_STRATA - 1)[strata]
        widths = np.minimum(field.levels[list(pair)], _MAX_CONTRASTS + 1)
        one, two = (
            np.minimum(field.sites[site].codes(field.n_rows), width - 1)
            for site, width in zip(pair, widths, strict=True)
        )
        shape = (*widths, len(conditions.parts), strata.max() + 1)
        self._cells = np.ravel_multi_index((one, two, conditions.of_rows, strata), shape)
        n_cells = np.prod(shape)
        for site in (*pair, *given):
            self._cells[field.sites[site].gaps] = n_cells
        self._counts = np.bincount(self._cells, minlength=n_cells)[:n_cells].reshape(shape).astype(np.float64)

    @property
    def log_odds(self) -> Float64Array:
        """Of the two commonest levels, in each condition, with the sign that goes with the levels' own order."""
        (neither, second), (first, both) = self._counts[:2, :2]
        scale = 1 / np.maximum(both + neither + first + second, 1)
        up, down = (
            (one * two * scale).sum(axis=1) + _HALF for one, two in ((both, neither), (first, second))
        )
        return self._turn * np.log(up / down)

    def estimates(self) -> Iterator[Estimate]:
        """One for each two levels, against the commonest two."""
        for one, two in product(*(range(1, width) for width in self._counts.shape[:2])):
            if (estimate := self._estimate(one, two)) is not None:
                yield estimate

    def _estimate(self, one: int, two: int) -> Estimate | None:
        """How far each condition is from the odds ratio of all, by its score, which needs no coincidence to exist.

        The variance is Robins, Breslow and Greenland's. A pair that never coincides anywhere has nothing to compare.
        """
        corners = ([one, 0, one, 0], [two, 0, 0, two])
        both, neither, first, second = counts = self._counts[corners]
        scale = 1 / np.maximum(counts.sum(axis=0), 1)
        agree = both * neither * scale
        differ = first * second * scale
        if not agree.any() or not differ.any():
            return None
        ratio = agree.sum() / differ.sum()
        scores = agree - ratio * differ
        sizes = (agree + ratio * differ) / 2
        steps = (both + neither + ratio * (first + second)) * scale
        slopes = np.maximum(sizes.sum(axis=1), _MIN_SPREAD)
        variances = np.where(sizes.any(axis=1), (sizes * steps).sum(axis=1) / slopes**2, np.inf)
        distances = scores.sum(axis=1) / slopes
        distances -= np.clip(distances, -_CONTINUITY * variances, _CONTINUITY * variances)

        by_corner = (np.array([neither, both, -ratio * second, -ratio * first]) - scores) * scale
        by_cell = np.zeros(self._counts.shape)
        # Each cell's part in the score, less its part in the slope that the score is divided by.
        halves = (np.array([neither, both, ratio * second, ratio * first]) / 2 - sizes) * scale
        by_cell[corners] = (by_corner - halves * (scores.sum(axis=1) / slopes)[:, None]) / slopes[:, None]
        return Estimate(
            distances[None], variances, np.append(by_cell, 0.0)[self._cells], _BARE_PARAMETERS + self._n_given
        )


def estimate_trends(conditions: Conditions, pair: Pair, given: Sequence[int]) -> Iterator[Estimate]:
    """Fisher's z of the partial correlation. An end with no order gives several.

    Answers that crowd at one end of their scale correlate less, though nothing else has changed. How much less depends
    on the model, so the readings go from no correction to a full one for each end's spread.
    """
    given, rung = _limit_conditioning_set(conditions, pair, given)
    residuals = [
        _compute_residuals(conditions, condition, pair, given, rung)
        for condition in range(len(conditions.parts))
    ]
    n_ones, n_others = (min(conditions.whole.scales[end].rungs[0], _MAX_CONTRASTS) for end in pair)
    n_parameters = _BARE_PARAMETERS + len(conditions.whole.scores.lines_to(rung, given))
    # Two levels can also be told by their log odds, which a change of rates leaves alone where the spreads do not.
    binary = next((index for index, end in enumerate(pair) if _is_binary(conditions.whole, end)), None)
    for one, other in product(range(n_ones), range(n_ones, n_ones + n_others)):
        correlations = np.zeros(len(residuals))
        spreads = np.ones(len(residuals))
        variances = np.full(len(residuals), np.inf)
        influences = np.zeros(conditions.whole.n_rows)
        for condition, own in enumerate(residuals):
            x, y = own.values[[one, other]]
            if own.degrees < 1 or min(x @ x, y @ y) < _MIN_SPREAD * len(x):
                continue
            x = x / np.linalg.norm(x)
            y = y / np.linalg.norm(y)
            r = correlations[condition] = np.clip(x @ y, -_LARGEST_CORRELATION, _LARGEST_CORRELATION)
            spreads[condition] = own.spreads[one] * own.spreads[other]
            variances[condition] = 1 / own.degrees
            influences[own.rows] = (
                (x * y - r * (x * x + y * y) / 2) / (1 - r * r) * (len(x) / own.degrees) ** 0.5
            )
        corrected = correlations / (spreads / spreads.max()) ** _SPREAD_POWERS[:, None]
        yield Estimate(
            np.arctanh(corrected.clip(-_LARGEST_CORRELATION, _LARGEST_CORRELATION)),
            variances,
            influences,
            n_parameters,
            None
            if binary is None
            else partial(
                _estimate_logistic_slopes,
                conditions,
                pair[binary],
                pair[1 - binary],
                one + other - n_ones,
                given,
                rung,
            ),
        )


def _is_binary(field: EncodedDataset, site: int) -> bool:
    return bool(field.levels[site] == 2 and not field.is_continuous[site])


def _estimate_logistic_slopes(
    conditions: Conditions, site: int, other: int, line: int, given: list[int], rung: int
) -> Estimate:
    """The logistic slope of a site with two levels on one of another's lines, on the scale of all conditions."""
    whole = conditions.whole
    basis = whole.scales[site].basis
    lines = np.append(whole.scores.first[other] + line, whole.scores.lines_to(rung, given))
    complete = whole.complete_rows([site, other, *given])
    complete = np.arange(whole.n_rows) if complete is None else complete
    slopes = np.zeros(len(conditions.parts))
    variances = np.full(len(slopes), np.inf)
    influences = np.zeros(whole.n_rows)
    for condition in range(len(slopes)):
        rows = complete[conditions.of_rows[complete] == condition]
        values = whole.scores.lines[np.ix_(lines, rows)]
        response = LevelResponse(whole.positions[site][rows], basis)
        fit = response.fit(
            Design(values, np.ones(len(lines), dtype=np.int64), whole.scores.peakedness[lines], _RIDGE)
        )
        weights = (basis.max() - fit.means[0]) * (fit.means[0] - basis.min())
        held = np.vstack([np.ones(len(rows)), values[1:]])
        free = values[0] - np.linalg.lstsq((held * weights) @ held.T, (held * weights) @ values[0])[0] @ held
        if (information := weights @ np.square(free)) > _MIN_SPREAD:
            slopes[condition] = fit.coefficients[0, 0]
            variances[condition] = 1 / information
            influences[rows] = (response.values[0] - fit.means[0]) * free / information
    return Estimate(slopes[None], variances, influences, _BARE_PARAMETERS + len(lines) - 1)


class _Residuals(NamedTuple):
    """Of both ends' lines, in some of all the rows; the lines' spreads there, on the scale of all; and the degrees left."""

    rows: Int64Array
    values: Float64Array
    spreads: Float64Array
    degrees: int


def _limit_conditioning_set(
    conditions: Conditions, pair: Pair, given: Sequence[int]
) -> tuple[list[int], int]:
    """The given sites that every condition has the complete rows for, and the rung up to which they enter."""
    whole = conditions.whole

    def rows_per_line(sites: list[int], rung: int) -> float:
        n_rows = min(part.n_complete(sites) * part.n_table_rows / part.n_rows for part in conditions.parts)
        return n_rows / whole.scores.rungs[sites, rung].sum()

    kept = list(given)
    if rows_per_line([*pair, *kept], 0) < _ROWS_PER_LINE:
        kept = []
        for site in sorted(given, key=lambda site: -whole.n_observed[site]):
            kept += [site] * bool(rows_per_line([*pair, *kept, site], 0) >= _ROWS_PER_LINE)
    return kept, int(rows_per_line([*pair, *kept], 1) >= _ROWS_PER_BEND)


def _compute_residuals(
    conditions: Conditions, condition: int, pair: Pair, given: list[int], rung: int
) -> _Residuals:
    """Each condition has its own ranks and its own slopes, so that a change elsewhere does not show in this pair."""
    whole = conditions.whole
    part = conditions.parts[condition]
    complete = part.complete_rows([*pair, *given])
    own_rows = np.arange(part.n_rows) if complete is None else complete
    rows = conditions.starts[condition] + own_rows
    pooled = [_get_main_effect_basis(whole, end, rows) for end in pair]
    ends = np.vstack(
        [
            _get_main_effect_basis(part, end, own_rows)
            if part.sites[end].is_graded and part.levels[end] > 1
            else lines
            for end, lines in zip(pair, pooled, strict=True)
        ]
    )
    if len(rows) < _ROWS_PER_LINE:
        return _Residuals(rows, ends, np.ones(len(ends)), 0)
    spreads = [
        np.ones(1) if whole.is_continuous[end] else lines.std(axis=1)
        for end, lines in zip(pair, pooled, strict=True)
    ]
    design = np.vstack(
        [np.ones(len(rows)), part.scores.lines[part.scores.lines_to(rung, given)][:, own_rows]]
    )
    gram = design @ design.T + _MIN_SPREAD * np.eye(len(design))
    values = ends - np.linalg.solve(gram, design @ ends.T).T @ design
    return _Residuals(rows, values, np.concatenate(spreads), len(rows) - len(design) - 2)


def _get_main_effect_basis(field: EncodedDataset, site: int, rows: Int64Array) -> Float64Array:
    return field.scores.lines[field.scores.lines_to(0, [site])[:_MAX_CONTRASTS]][:, rows]
