"""Survey weights, as copies of rows.

With each row repeated in proportion to its weight, every count and every fit is a weighted one. The design effect then
takes a row's copies as one cluster, which gives the tests the survey's own variance.
"""

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.dependence.repeats import hash_rows
from penselect.errors import InputError

# Rounding to whole copies may add this share to a test's variance. It takes at most about four copies a row.
_ROUNDING_FRACTION = 0.01
# No row may have more of all the weight, unless that is only so many times the mean.
_MAX_FRACTION = 0.15
_HARMLESS_RATIO = 4
_GROWTH = 1.25  # of the copies, from one try to the next


def replicate_weighted_rows(
    field: EncodedDataset, weights: Float64Array, conditions: Int64Array
) -> Int64Array:
    """The row that each copy is of. Each condition's weights have a scale of their own."""
    keys = hash_rows(field)
    copies = [
        _compute_replication_counts(weights[conditions == own], keys[conditions == own])
        for own in np.unique(conditions)
    ]
    return np.repeat(np.arange(field.n_rows), np.concatenate(copies))


def _compute_replication_counts(weights: Float64Array, keys: Int64Array) -> Int64Array:
    """Whole numbers in proportion to the weights, as few as the rounding allows.

    Each row's remainder is carried to the next of like weight, so no group of rows gains or loses. ``keys`` break
    ties, so that the order of the rows does not matter.
    """
    shares = weights / weights.mean()
    if shares.max() > max(_MAX_FRACTION * len(shares), _HARMLESS_RATIO):
        raise InputError(
            f"One row has {shares.max() / len(shares):.0%} of all the weight, so it would decide every test. Check the "
            "weights, and trim the largest."
        )
    exact = weights / weights.min()
    while _compute_rounding_variance(shares) > _ROUNDING_FRACTION:
        shares = shares * _GROWTH
    if exact.sum() <= shares.sum() and np.allclose(exact, exact.round()):
        return exact.round().astype(np.int64)
    order = np.lexsort([keys, weights])
    copies = np.empty(len(weights), dtype=np.int64)
    copies[order] = np.diff(np.round(shares[order].cumsum()), prepend=0.0)
    return copies


def _compute_rounding_variance(shares: Float64Array) -> float:
    """The variance that rounding at random adds, as a share of the weights' squares."""
    remainders = shares % 1
    return float(remainders @ (1 - remainders) / (shares @ shares))
