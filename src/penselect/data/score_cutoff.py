"""Detection of rows that were selected by a sum score, as patients are by a diagnostic cutoff.

Selection on a sum makes its items oppose each other (Berkson's bias).
"""

from functools import reduce
from itertools import compress

import numpy as np

from penselect._utils.types import Int64Array

_MIN_EXPECTED_COUNT = 10.0  # of the rows that are missing beyond a cutoff
_SIGNIFICANCE_LEVEL = 1e-3


def find_lower_cutoff(scores: Int64Array) -> tuple[float, int] | None:
    """Return the number of rows missing below the lowest sum of ``scores`` (rows x items), and that sum.

    The number is that expected of independent items. The result is None unless it is large, and so is the log-linear
    extrapolation of the counts of the two lowest sums.
    """
    minima = scores.min(axis=0)
    sums = (scores - minima).sum(axis=1)
    counts = np.bincount(sums)
    lowest = int(np.flatnonzero(counts)[0])
    next_count = counts[lowest + 1] if lowest + 1 < len(counts) else 0
    is_constant = lowest + 1 == len(counts)
    if (
        not lowest
        or is_constant
        or counts[lowest] * min(counts[lowest] / max(next_count, 1), 1) < _MIN_EXPECTED_COUNT
    ):
        return None
    marginals = [np.bincount(item) / len(scores) for item in (scores - minima).T]
    # An item that is always at its minimum in the lowest rows only adds to a constraint among the other items.
    is_at_minimum = (scores[sums == lowest] == minima).all(axis=0)
    if any(
        marginal[0] ** counts[lowest] < _SIGNIFICANCE_LEVEL for marginal in compress(marginals, is_at_minimum)
    ):
        return None
    expected_count = len(scores) * reduce(np.convolve, marginals)[:lowest].sum()
    return (
        (float(expected_count), lowest + int(minima.sum())) if expected_count >= _MIN_EXPECTED_COUNT else None
    )
