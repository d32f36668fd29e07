"""What the columns' own spectra miss: that their spells may start and end together.

Families on adjacent rows, a change of state, or gaps in the same rows make all columns change at once. Two columns'
products then have up to twice the memory that independent series of those spectra would give them. One pair shows that
only roughly, so it is measured on many together.
"""

from collections.abc import Sequence

import numpy as np

from penselect._utils.types import Float64Array
from penselect.dependence.bands import Line, build_frequency_bands

MAX_LINES = 8
# A product's slow variance is taken from the cosines whose half period is this many times its factor, and from at least
# so many. A spell outlasts the factor where it explains only a part of the variance.
_MEMORIES = 20
_MIN_COSINES = 8
_MAX_SHARING = 3.0
_MIN_EXCESS = 0.05  # in the mean factor. A smaller one cannot be told from noise, and does no harm.
_INDEPENDENT = 0.05  # of the largest eigenvalue. A direction with less is mostly a difference of near copies.


def estimate_common_regime_factor(lines: Sequence[Line], n_rows: int) -> float:
    """The factor, 1 or more, by which the excess memory of some lines' products is above what their spectra give."""
    # In the rows that no line lists, all have one value. It stands in a last column.
    is_listed = np.zeros(n_rows, dtype=bool)
    for line in lines:
        is_listed[line.rows] = True
    rows = np.flatnonzero(is_listed).astype(np.int32)
    series = np.zeros((len(lines), len(rows) + 1))
    for own, line in zip(series, lines, strict=True):
        own[rows.searchsorted(line.rows)] = line.values
        own -= line.values.sum() / n_rows
    gram = series @ series.T + (n_rows - len(rows) - 1) * np.outer(series[:, -1], series[:, -1])

    def as_line(values: Float64Array) -> Line:
        return Line(rows, values[:-1] - values[-1])

    # Without their correlations, the lines' products have no memory but that of a null pair.
    variances, directions = np.linalg.eigh(gram)
    kept = variances > _INDEPENDENT * variances.max(initial=0)
    roots = directions[:, kept] / np.sqrt(variances[kept])
    series = (directions @ roots.T if kept.all() else roots.T) @ series
    ones, others = np.triu_indices(len(series), 1)
    if not len(ones):
        return 1.0

    bands = build_frequency_bands(map(as_line, series), n_rows)
    shares = bands.powers / bands.powers.sum(axis=1, keepdims=True)
    expected = float((shares[ones] * shares[others]).mean(axis=0) @ (n_rows / bands.sizes))
    if expected < 1 + _MIN_EXCESS:
        return 1.0
    products = build_frequency_bands(
        (as_line(series[one] * series[other]) for one, other in zip(ones, others, strict=True)), n_rows
    )
    is_slow = products.sizes.cumsum() <= max(n_rows / _MEMORIES / expected, _MIN_COSINES)
    powers = products.powers.sum(axis=0)
    found = powers[is_slow].sum() / products.sizes[is_slow].sum() * n_rows / powers.sum()
    return float(np.clip((found - 1) / (expected - 1), 1.0, _MAX_SHARING))
