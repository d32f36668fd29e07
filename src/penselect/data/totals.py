"""Columns that are the sum or the mean of others. Given its total, each item would seem to oppose the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from penselect._utils.types import Float64Array, Int64Array

_SPARE_ROWS = 10  # With fewer rows than columns and these, any column is a combination of the others.
_LEFT_OVER = 2e-3  # of the variance. A mean of five-point items that is rounded to one decimal leaves less.
_WEIGHT_TOLERANCE = 0.2
_ROUNDED = 0.1  # of 1, or of a smaller spread. A mean that is rounded to one decimal is off by up to 0.05.
_EXACT_FRACTION = 0.98  # of rows. A total that was typed in has a few slips.
_MIN_PARTS = 2
_OPPOSED = -0.15  # a correlation
_LARGEST = 1e100  # No item is this large, and its square must not overflow.


class Total(NamedTuple):
    """A column, the columns that it adds up, and the word for that, such as "sum" or "mean"."""

    column: int
    parts: list[int]
    word: str


def find_totals(columns: Sequence[Float64Array]) -> list[Total]:
    """The totals among some numeric columns. Items may be reversed, and a total may count a gap as 0 or be a gap."""
    values = np.array(columns).T
    values[np.abs(values) > _LARGEST] = 0.0
    complete = ~np.isnan(values).any(axis=1)
    enough = complete.sum() >= values.shape[1] + _SPARE_ROWS
    values = values[complete] if enough else np.nan_to_num(values)
    if len(values) < values.shape[1] + _SPARE_ROWS:
        return []
    spreads = values.std(axis=0)
    varying = np.flatnonzero(spreads > 0)
    standard = (values[:, varying] - values[:, varying].mean(axis=0)) / spreads[varying]
    correlations = standard.T @ standard / len(values)

    # Items have fewer distinct values than their total, so in this order a total mostly follows its items.
    n_distinct = np.array([len(np.unique(values[:, column])) for column in varying])
    order = np.lexsort([spreads[varying], n_distinct])
    totals: list[Total] = []
    for members, weights in _find_linear_relations(correlations, order):
        total = _as_total(values, varying[members], weights / spreads[varying[members]])
        if total is not None and total.column not in [own.column for own in totals]:
            totals.append(total)
    return sorted(totals)


def _find_linear_relations(
    correlations: Float64Array, order: Int64Array
) -> list[tuple[Int64Array, Float64Array]]:
    """For each column that the earlier ones determine: the columns involved, and weights whose sum is constant."""
    factor = np.zeros(correlations.shape)
    free: list[int] = []
    relations = []
    for column in order.tolist():
        size = len(free)
        lower = factor[:size, :size]
        line = solve_triangular(lower, correlations[free, column], lower=True, check_finite=False)
        left_over = 1 - line @ line
        if left_over > _LEFT_OVER:
            factor[size, :size] = line
            factor[size, size] = np.sqrt(left_over)
            free.append(column)
            continue
        weights = np.append(solve_triangular(lower.T, line, check_finite=False), -1.0)
        # A part has about the weight of the others, and what rounding gives the rest is far smaller.
        involved = np.abs(weights) > np.abs(weights[:-1]).max() * _WEIGHT_TOLERANCE / 2
        relations.append((np.array([*free, column])[involved], weights[involved]))
    return relations


def _as_total(values: Float64Array, members: Int64Array, weights: Float64Array) -> Total | None:
    """The relation as a total, if one member adds up the others with equal weights."""
    n_parts = len(members) - 1
    if n_parts < _MIN_PARTS:
        return None
    # In a + b = c, any of the three is a signed sum of the others. The total is the one with the fewest minuses.
    n_opposed = [np.count_nonzero(weights * weight < 0) for weight in weights]
    n_distinct = [len(np.unique(values[:, member])) for member in members]
    for index in np.lexsort(np.array([n_distinct, n_opposed]))[::-1].tolist():
        parts = np.delete(members, index)
        slopes = -np.delete(weights, index) / weights[index]
        if n_distinct[index] <= 2 or 2 * n_distinct[index] < max(n_distinct) or (slopes < 0).all():
            continue  # Indicators of one category add up too, and none of them is a total.
        if n_distinct[index] < max(n_distinct) and (slopes < 0).any():
            continue
        if np.allclose(np.abs(slopes), np.abs(slopes).mean(), rtol=_WEIGHT_TOLERANCE, atol=0):
            total = _verify_total(values, int(members[index]), parts, np.sign(slopes))
            if total is not None:
                return total
    return None


def _verify_total(values: Float64Array, column: int, parts: Int64Array, signs: Float64Array) -> Total | None:
    """A column as a total, if it follows the signed sum of some parts in nearly every row."""
    summed = values[:, parts] @ signs
    fitted = np.polyfit(summed, values[:, column], 1)[0]
    tolerance = _ROUNDED * min(values[:, column].std(), 1)
    for weight, word in ((1.0, "sum"), (1 / len(parts), "mean"), (fitted, "rescaled sum")):
        errors = values[:, column] - weight * summed
        if np.mean(np.abs(errors - np.median(errors)) <= tolerance) < _EXACT_FRACTION:
            continue
        # "After" is also the sum of "before" and "change". A change opposes what it started from, and items do not.
        if word == "sum" and len(parts) == 2 and _are_opposed(values[:, parts] * signs):
            return Total(int(parts.max()), [column, int(parts.min())], "difference")
        return Total(column, sorted(parts.tolist()), word)
    return None


def _are_opposed(parts: Float64Array) -> bool:
    one, other = (parts - parts.mean(axis=0)).T / parts.std(axis=0)[:, None]
    return bool(np.mean(one * other) < _OPPOSED)
