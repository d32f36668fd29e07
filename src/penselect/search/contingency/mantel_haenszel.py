"""The test of one main effect within the configurations of a table: Cochran, Mantel and Haenszel's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect.data.dataset import EncodedDataset

_MAX_DEGREES = 64  # With more, it has little more power than the table's own test.
_NO_VARIANCE = 1e-9


class MainEffect(NamedTuple):
    """A chi-square, its degrees of freedom, and the sign that it has if both sites are ordered."""

    statistic: float
    degrees: int
    sign: float


def compute_main_effect(
    field: EncodedDataset, site: int, other: int, given: Sequence[int]
) -> MainEffect | None:
    """Test the two sites' trends, or all the contrasts of one with no order. None if the strata leave nothing to test."""
    members = [*given, site, other]
    if field.scales[site].rungs[0] * field.scales[other].rungs[0] > _MAX_DEGREES:
        return None
    cells, counts = field.cells(members)
    complete = (cells < field.levels[members]).all(axis=1)
    if not complete.any():
        return None
    cells = cells[complete]
    counts = counts[complete]
    strata = np.zeros(len(cells), dtype=np.int64)
    for column, member in enumerate(given):
        strata = pd.factorize(strata * field.levels[member] + cells[:, column])[0]
    sizes = np.bincount(strata, counts)

    def summed(values: Float64Array) -> Float64Array:
        """Over the rows of each stratum."""
        sums = np.zeros((len(sizes), *values.shape[1:]))
        np.add.at(sums, strata, (values.T * counts).T)
        return sums

    def centered(end: int, column: int) -> Float64Array:
        values = field.main_scores(end, cells[:, column])
        return values - (summed(values) / sizes[:, None])[strata]

    own = centered(site, -2)
    others = centered(other, -1)
    products = ((own.T * counts) @ others).ravel()
    own_squares, other_squares = (summed(values[:, :, None] * values[:, None]) for values in (own, others))
    variance = np.einsum(
        "sab,scd->acbd", own_squares / np.maximum(sizes - 1, 1)[:, None, None], other_squares
    )
    variances, directions = np.linalg.eigh(variance.reshape(len(products), -1))
    varies = variances > _NO_VARIANCE * counts.sum()
    if not varies.any():
        return None
    statistic = np.square(products @ directions[:, varies]) @ (1 / variances[varies])
    return MainEffect(float(statistic), int(varies.sum()), -1.0 if products[0] < 0 else 1.0)
