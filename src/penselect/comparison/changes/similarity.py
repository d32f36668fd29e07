"""How alike the conditions' dependences are, beside how alike noise would leave them if they were the same."""

from itertools import combinations

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect.comparison.changes.stacking import Conditions
from penselect.data.dataset import EncodedDataset
from penselect.dependence.row_order import RowOrder
from penselect.dependence.sampling_units import assign_sampling_units, sample_unit_rows
from penselect.graph.effects import Correlations

_MIN_SITES = 4  # With fewer, there are too few pairs to correlate.
_SPLITS = 3
_MIN_EIGENVALUE = 0.01


def compute_similarity(
    conditions: Conditions, sites: Int64Array, rng: np.random.Generator
) -> tuple[float, float]:
    """The correlation, over all pairs of some ordered sites, of their partial correlations; and its ceiling.

    The ceiling comes from halves of each condition. With several conditions, both are means over each two.
    """
    if len(sites) < _MIN_SITES:
        return np.nan, np.nan
    # This much shrinkage keeps the partial correlations steady where sites are many for the rows.
    ridge = len(sites) / min(part.n_table_rows for part in conditions.parts)
    parts = [part.take(sites.tolist()) for part in conditions.parts]
    whole = [_compute_partial_correlations(part, ridge) for part in parts]
    reliabilities = [
        _estimate_reliability(part, own, ridge, rng)
        for part, own in zip(parts, conditions.orders, strict=True)
    ]
    found = np.mean([_compute_correlation(one, other) for one, other in combinations(whole, 2)])
    return float(found), float(
        np.mean([(one * other) ** 0.5 for one, other in combinations(reliabilities, 2)])
    )


def _estimate_reliability(
    field: EncodedDataset, order: RowOrder, ridge: float, rng: np.random.Generator
) -> float:
    """The correlation to expect with a second sample as large, by Spearman and Brown's formula."""
    if order.is_timed and not order.keys:
        splits = [np.arange(field.n_rows // 2)]  # Halves that took turns would share their drift.
    else:
        splits = [sample_unit_rows(assign_sampling_units(field), 0.5, rng) for _ in range(_SPLITS)]
    found = []
    for rows in splits:
        halves = (rows, np.delete(np.arange(field.n_rows), rows))
        found.append(
            _compute_correlation(
                *(_compute_partial_correlations(field.take_rows(own), ridge) for own in halves)
            )
        )
    between_halves = max(float(np.mean(found)), 0.0)
    return 2 * between_halves / (1 + between_halves)


def _compute_partial_correlations(field: EncodedDataset, ridge: float) -> Float64Array:
    """Of each pair, given all the other sites. A site that is constant in these rows has none."""
    correlations = Correlations(field)
    varies = np.diff(correlations.first) > 0
    lines = correlations.first[:-1][varies]
    matrix = np.eye(len(field))
    matrix[np.ix_(varies, varies)] = correlations.matrix[np.ix_(lines, lines)]
    # Gaps can leave the matrix with negative variances.
    variances, directions = np.linalg.eigh(matrix)
    precision = directions / (np.maximum(variances, _MIN_EIGENVALUE) + ridge) @ directions.T
    scales = precision.diagonal() ** -0.5
    return -(precision * np.outer(scales, scales))[np.triu_indices(len(field), 1)]


def _compute_correlation(one: Float64Array, other: Float64Array) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0
