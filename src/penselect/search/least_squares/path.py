"""The knots of the lasso and of the elastic net."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from penselect._utils.parallel import split_into_batches
from penselect._utils.types import Float64Array, Int64Array
from penselect.search.least_squares import path_kernels

_KNOTS_AT_ONCE = 16
_MAX_KNOTS_PER_COLUMN = 20  # A path in general position has far fewer.
_PATH_END = 1e-12
_VANISHED = 1e-11


class Knot(NamedTuple):
    """The minimum of |y - Xb|^2 / 2 + shrinkage |b|_1 where its support changes.

    ``rss`` is that of least squares on the support, up to the rounding of a Gram matrix.
    """

    shrinkage: float
    support: Int64Array
    coefficients: Float64Array
    rss: float


def iterate_lasso_knots(vectors: Float64Array, max_size: int, ridge: float = 0.0) -> Iterator[Knot]:
    """Yield the knots from the empty model on. ``vectors`` holds the columns and then the target, as lines."""
    correlations = vectors[:-1] @ vectors[-1]
    total = float(vectors[-1] @ vectors[-1])
    shrinkage = float(np.abs(correlations).max(initial=0.0))
    yield Knot(shrinkage, np.empty(0, dtype=np.int64), np.empty(0), total)
    if not (max_size and shrinkage):
        return
    counters = np.array([0, np.abs(correlations).argmax()])
    active = np.zeros(max_size, dtype=np.int64)
    factor = np.zeros((max_size, max_size + 1))
    solved = np.zeros((2, max_size + 1))
    state = (counters, active, np.zeros(len(correlations), dtype=np.int8), factor, solved)
    products = np.empty((max_size, len(correlations)))
    coefficients = np.zeros(max_size)
    count = split_into_batches(_KNOTS_AT_ONCE, vectors.size)[0].stop
    for _ in range(0, _MAX_KNOTS_PER_COLUMN * max_size, count):
        knots = np.empty((count, 3))
        supports = np.empty((count, max_size), np.int64)
        values = np.empty((count, max_size))
        done = path_kernels.advance_path(
            vectors, ridge, *state, products, correlations, coefficients, knots, supports, values
        )
        for line, (shrinkage, size, explained) in enumerate(knots[:done].tolist()):
            # Where the fit becomes exact, needless coefficients reach 0 just as the path ends.
            own = slice(int(size))
            kept = own if shrinkage > _PATH_END else np.flatnonzero(np.abs(values[line, own]) > _VANISHED)
            yield Knot(shrinkage, supports[line, kept], values[line, kept], max(total - explained, 0.0))
        if done < count:
            return
