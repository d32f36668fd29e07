"""Partial sorting whose ties do not depend on the CPU, as those of ``numpy.argpartition`` do."""

import numpy as np
from numpy.typing import NDArray

from penselect._utils.types import Int64Array


def find_smallest(values: NDArray[np.floating], count: int) -> Int64Array:
    """Return the first ``count`` indices of a stable ``argsort`` of ``values``, in linear time.

    >>> find_smallest(np.array([2.0, 1.0, 2.0, 0.0, 2.0]), 3).tolist()
    [3, 1, 0]
    """
    if len(values) <= count:
        return np.argsort(values, kind="stable")
    cutoff = np.partition(values, count - 1)[count - 1]
    indices = np.flatnonzero(~(values > cutoff))  # With NaN, which sorts last.
    return indices[np.argsort(values[indices], kind="stable")[:count]]
