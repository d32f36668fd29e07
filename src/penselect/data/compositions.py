"""Detection of compositional data: nonnegative columns with a constant sum, such as percentages."""

from collections.abc import Iterator

import numpy as np

from penselect._utils.types import Float64Array, Int64Array

_MIN_PART_COUNT = 3  # Two parts are copies of one column.
_MAX_VARIANCE_RATIO = 0.02  # of the sum to the parts. Rounding to whole percentages leaves less.
_MAX_RELATIVE_DEVIATION = 0.03  # of the sum, as a standard deviation
_WEIGHT_TOLERANCE = 0.3
_RIDGE = 1e-9
_MIN_ROW_COUNT = 10


def find_composition(values: Float64Array) -> tuple[Int64Array, float] | None:
    """Return the indices of columns that form a composition, and their sum.

    Parameters
    ----------
    values : (rows, columns)
        Nonnegative and finite.
    """
    if len(values) < _MIN_ROW_COUNT:
        return None
    covariance = np.cov(values, rowvar=False)
    for parts in _propose_parts(covariance, len(values)):
        variances = np.sort(covariance.diagonal()[parts])
        sums = values[:, parts].sum(axis=1)
        # Without the two largest variances, so that two copies do not make parts of unrelated small columns.
        is_constant = sums.var() < min(_MAX_VARIANCE_RATIO * variances.sum(), variances[:-2].sum() / 2)
        if is_constant and sums.std() < _MAX_RELATIVE_DEVIATION * sums.mean():
            return parts, float(np.median(sums))
    return None


def _propose_parts(covariance: Float64Array, row_count: int) -> Iterator[Int64Array]:
    """Yield the columns on which a column regresses with coefficients of -1, and then the best run of adjacent ones."""
    variances = covariance.diagonal()
    if row_count > len(covariance) + _MIN_ROW_COUNT:
        scales = np.sqrt(np.outer(variances, variances)).clip(np.finfo(np.float64).tiny)
        precision = np.linalg.inv(covariance / scales + _RIDGE * np.eye(len(covariance))) / scales
        is_part = np.abs(precision / precision.diagonal()[:, None] - 1) < _WEIGHT_TOLERANCE
        yield from (np.flatnonzero(row) for row in is_part if row.sum() >= _MIN_PART_COUNT)
    cumulative = np.pad(covariance.cumsum(axis=0).cumsum(axis=1), (1, 0))
    cumulative_variances = np.append(0.0, variances.cumsum())
    starts, stops = np.triu_indices(len(cumulative), _MIN_PART_COUNT)
    sum_variances = cumulative[stops, stops] + cumulative[starts, starts] - 2 * cumulative[starts, stops]
    ratios = sum_variances / (cumulative_variances[stops] - cumulative_variances[starts]).clip(
        np.finfo(np.float64).tiny
    )
    if len(ratios):
        yield np.arange(starts[ratios.argmin()], stops[ratios.argmin()])
