"""Whether an estimate differs between conditions, with a variance from the units that are independent.

Those are rows, clusters, or the slow cosines of a time series. A cluster may have rows in several conditions, which
pairs them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.linalg import helmert

from penselect._utils.types import Float64Array, Int64Array
from penselect.comparison.changes.estimates import Estimate
from penselect.comparison.changes.stacking import Conditions
from penselect.dependence.sampling_units import assign_sampling_units

FOLDS = 256
"""The units are folded into so many, which is enough to show how the pairs' tests are correlated."""

_BLOCKS_PER_COSINE = 4
_FAINT = 2.0  # A smaller chi-square decides nothing.
_JITTER = 1e-9


class Difference(NamedTuple):
    """A chi-square, and for each of its degrees the unit vector over the folds whose sum of signs would give it.

    ``deviations`` are each condition's, from the mean of those that say anything.
    """

    statistic: float
    directions: Float64Array
    deviations: Float64Array


@dataclass(frozen=True, eq=False)
class SamplingUnits:
    """The independent parts of all the rows.

    Attributes
    ----------
    numbers : (rows,)
        Each row's unit or, in a time series, its block.
    of_rows : (rows,)
        Each row's condition.
    cosines : (conditions,) or None
        In a time series, how many of the slowest are independent enough.
    degrees : (conditions,)
        Those of each condition's variance.
    are_paired : bool
    """

    numbers: Int64Array
    of_rows: Int64Array
    cosines: Int64Array | None
    degrees: Float64Array
    are_paired: bool = False

    @classmethod
    def of_clusters(cls, conditions: Conditions) -> "SamplingUnits":
        """Rows with no cluster are each their own. Large clusters count most, so uneven ones give fewer degrees."""
        numbers = assign_sampling_units(conditions.whole)
        sizes = np.array(
            [
                np.bincount(numbers[conditions.of_rows == own], minlength=numbers.max() + 1)
                for own in range(len(conditions.parts))
            ]
        )
        squares = np.square(sizes, dtype=np.float64)
        degrees = np.maximum(squares.sum(axis=1) ** 2 / np.square(squares).sum(axis=1) - 1, 1.0)
        return cls(numbers, conditions.of_rows, None, degrees, bool(((sizes > 0).sum(axis=0) > 1).any()))

    @classmethod
    def of_time(cls, conditions: Conditions, cosines: Int64Array) -> "SamplingUnits":
        n_blocks = _BLOCKS_PER_COSINE * cosines
        blocks = [
            np.arange(part.n_rows) * count // part.n_rows
            for part, count in zip(conditions.parts, n_blocks, strict=True)
        ]
        return cls(np.concatenate(blocks), conditions.of_rows, cosines, cosines.astype(np.float64))

    @cached_property
    def n_rows(self) -> Int64Array:
        """Of each condition."""
        return np.bincount(self.of_rows)

    def sums(self, influences: Float64Array) -> Float64Array:
        """Conditions x units. Their products estimate the covariances of the conditions' values."""
        n_conditions = len(self.degrees)
        width = self.numbers.max() + 1
        sums = np.bincount(self.of_rows * width + self.numbers, influences, n_conditions * width).reshape(
            -1, width
        )
        if self.cosines is None:
            return np.sqrt(1 + 1 / self.degrees)[:, None] * sums
        apart = np.zeros((n_conditions, self.cosines.sum()))
        for condition, (count, end) in enumerate(zip(self.cosines, self.cosines.cumsum(), strict=True)):
            waves = dct(sums[condition, : _BLOCKS_PER_COSINE * count], norm="ortho")
            apart[condition, end - count : end] = waves[1 : count + 1] * _BLOCKS_PER_COSINE**0.5
        return apart


def compute_difference(
    estimate: Estimate, units: SamplingUnits, inflations: Float64Array, signs: Float64Array
) -> Difference | None:
    """The lesser of an estimate's and its rival's. None if under two conditions say anything. ``signs`` fold the units."""
    found = _compute_wald_test(estimate, units, inflations, signs)
    if found is None or estimate.rival is None or found.statistic < _FAINT:
        return found
    rival = _compute_wald_test(estimate.rival(), units, inflations, signs)
    if rival is None or rival.deviations @ found.deviations <= 0:
        return found._replace(statistic=0.0)
    return found._replace(statistic=min(found.statistic, rival.statistic))


def _compute_wald_test(
    estimate: Estimate, units: SamplingUnits, inflations: Float64Array, signs: Float64Array
) -> Difference | None:
    """With Hotelling's tail.

    A few units, or a few rare events, can all look alike. So no variance is taken below the model's, for as many rows as
    the pair's ``inflations`` leave independent in each condition.
    """
    n_rows = units.n_rows
    spare = n_rows / inflations - estimate.n_parameters
    known = np.isfinite(estimate.variances) & (spare >= 1)
    least = (estimate.variances * (n_rows - estimate.n_parameters) / np.maximum(spare, 1))[known]
    if known.sum() < 2:
        return None
    sums = units.sums(estimate.influences)[known]
    found = np.square(sums).sum(axis=1)
    variances = np.maximum(found, least)
    sums *= np.sqrt(variances / np.maximum(found, _JITTER * variances))[:, None]
    covariance = sums @ sums.T
    np.fill_diagonal(covariance, variances * (1 + _JITTER))

    contrasts = helmert(len(variances))
    root = np.linalg.cholesky(contrasts @ covariance @ contrasts.T)
    square = np.square(np.linalg.solve(root, contrasts @ estimate.readings[:, known].T)).sum(axis=0).min()
    own = units.degrees[known]
    degrees = own.min() if units.are_paired else variances.sum() ** 2 / (np.square(variances) / own).sum()
    statistic = max(degrees - len(contrasts) / 2, 0.0) * np.log1p(square / degrees)

    parts = np.linalg.solve(root, contrasts @ sums) * signs[: sums.shape[1]]
    folds = np.array([np.bincount(np.arange(len(line)) % FOLDS, line, FOLDS) for line in parts])
    directions, triangle = np.linalg.qr(folds.T)
    deviations = (estimate.readings[0] - estimate.readings[0, known].mean()) * known
    return Difference(float(statistic), (directions * np.copysign(1.0, triangle.diagonal())).T, deviations)
