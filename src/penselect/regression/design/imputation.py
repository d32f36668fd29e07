"""Gaps in the predictors, filled with what the other predictors lead one to expect.

A linear model's mean, given the cells that were seen, is the same model on those expected values. So the coefficients
keep their meaning, and only the noise of such rows grows. Filling in a column's mean would not do: a correlated column
would then stand in for the missing part, and pass for a finding. The target takes no part.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from penselect._utils.parallel import split_into_batches
from penselect._utils.types import BoolArray, Float64Array, Int64Array

# A column is predicted from those most correlated with it: at most so many, with so many rows for each.
_MAX_HELPERS = 24
_ROWS_PER_HELPER = 12
_SWEEPS = 4  # over the columns. Each uses the last one's values where a row has several gaps.
_RIDGE = 1.0  # in rows. It keeps helpers that are copies solvable.


class Imputation(NamedTuple):
    """Rows x columns, which cells were filled; and the variance that each column has around its expected value."""

    is_filled: BoolArray
    variances: Float64Array


def impute_missing_values(
    x: Float64Array, owners: Int64Array, may_help: BoolArray
) -> tuple[Float64Array, Imputation]:
    """Rows x columns without NaN. Columns with the same owner are a factor's, and cannot help each other.

    A column that the user has barred must not help, since it may have been made from the target.
    """
    is_gap = np.isnan(x)
    means = np.nanmean(x, axis=0)
    scales = np.nanstd(x, axis=0)
    lines = np.ascontiguousarray(np.where(is_gap, 0.0, (x - means) / np.where(scales > 0, scales, 1.0)).T)
    columns = np.flatnonzero(is_gap.any(axis=0))
    n_helpers = min(_MAX_HELPERS, len(x) // _ROWS_PER_HELPER)
    helpers = _select_auxiliary_columns(lines, columns, np.where(may_help, owners, -1), n_helpers)
    variances = np.zeros(len(lines))
    for _ in range(_SWEEPS):
        for column, own in zip(columns, helpers, strict=True):
            variances[column] = _impute_column(lines[column], is_gap[:, column], lines[own])
    return np.where(is_gap, lines.T * scales + means, x), Imputation(is_gap, variances * scales**2)


def _select_auxiliary_columns(
    lines: Float64Array, columns: Int64Array, owners: Int64Array, count: int
) -> list[Int64Array]:
    """A column whose owner is -1 is no helper."""
    helpers = []
    for part in split_into_batches(len(columns), lines.size):
        for column, products in zip(columns[part], np.abs(lines[columns[part]] @ lines.T), strict=True):
            (others,) = np.nonzero((owners != owners[column]) & (owners >= 0) & (products > 0))
            helpers.append(others[np.argsort(-products[others], kind="stable")[:count]])
    return helpers


def _impute_column(line: Float64Array, is_gap: BoolArray, helpers: Float64Array) -> float:
    """Write a line's expected values in its gaps, and return the variance around them."""
    design = np.vstack([np.ones(len(line)), helpers])
    seen = design[:, ~is_gap]
    gram = seen @ seen.T + _RIDGE * np.eye(len(design))
    expected = dposv(gram, seen @ line[~is_gap])[1] @ design
    line[is_gap] = expected[is_gap]
    return float(np.square(line - expected).sum() / max(seen.shape[1] - len(design), 1))
