"""A quick guess, by least squares, at what each site would add to a model of another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penselect._utils.tail_probabilities import convert_chi2_to_z
from penselect._utils.types import Float64Array, Int64Array
from penselect.data.dataset import EncodedDataset

_JITTER = 1e-10  # keeps the covariance of dependent indicators invertible
_MIN_VARIANCE = 1e-9


class ScoreStatistics(NamedTuple):
    """For each site, about the chi-square of adding it and its degrees; and, if both ends have two levels, its sign."""

    statistics: Float64Array
    degrees: Int64Array
    signs: Float64Array

    def scores(self, inflation: Float64Array) -> Float64Array:
        """As the sizes of normal scores."""
        return convert_chi2_to_z(self.statistics / inflation, np.maximum(self.degrees, 1))


def compute_score_statistics(field: EncodedDataset, site: int, members: Sequence[int]) -> ScoreStatistics:
    """From the partial correlations of level indicators, given the members'."""
    first = field.packed.first
    covariance = field.covariance
    own = np.arange(first[site], first[site] + field.levels[site] - 1)
    held = np.concatenate([own[:0], *(np.arange(first[member], first[member + 1]) for member in members)])
    slopes = np.linalg.solve(covariance[held[:, None], held] + _JITTER * np.eye(len(held)), covariance[held])
    variances = np.maximum(
        covariance.diagonal() - np.einsum("ij,ij->j", covariance[held], slopes), _MIN_VARIANCE
    )
    covariances = covariance[own] - covariance[own[:, None], held] @ slopes
    gains = field.n_rows * (covariances**2 / variances[own, None]).sum(axis=0) / variances
    has_gaps = field.n_codes > np.maximum(field.levels, 1)
    gains[first[1:][has_gaps] - 1] = 0.0  # Gaps are no evidence.
    owners = np.repeat(np.arange(len(field)), field.n_codes - 1)
    leading = np.append(covariances[:1], 0.0)[first[:-1]] if len(own) else np.zeros(len(field))
    return ScoreStatistics(
        statistics=np.bincount(owners, gains, len(field)).astype(np.float64),
        degrees=len(own) * (field.levels - 1),
        signs=np.where(leading < 0, -1.0, 1.0) * field.turns * field.turns[site],
    )
