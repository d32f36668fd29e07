"""Dependent rows, less what the others predict of their noise: the earlier rows in time, or those of their cluster."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from penselect._utils.types import Float64Array, Int64Array

_MAX_LAGS = 24  # two years of months, or a day of hours
_ROWS_PER_LAG = 10
_MAX_BETWEEN = 0.99  # With all of the variance between clusters, nothing would be left of their means.


@dataclass(frozen=True, eq=False)
class Autoregression:
    """For each number of lags from 0: the weights of the earlier rows, latest first, and the share of variance left."""

    weights: list[Float64Array]
    shares: list[float]

    @classmethod
    def from_residuals(cls, residuals: Float64Array) -> "Autoregression":
        """By Durbin and Levinson's recursion, with the number of lags that BIC prefers."""
        n_rows = len(residuals)
        centered = residuals - residuals.mean()
        n_lags = min(_MAX_LAGS, n_rows // _ROWS_PER_LAG) if centered @ centered > 0 else 0
        covariances = np.array([centered[lag:] @ centered[: n_rows - lag] for lag in range(n_lags + 1)])
        weights = [np.empty(0)]
        shares = [1.0]
        for lag in range(1, n_lags + 1):
            last = weights[-1]
            partial = (covariances[lag] - last @ covariances[lag - 1 : 0 : -1]) / (
                covariances[0] * shares[-1]
            )
            weights.append(np.append(last - partial * last[::-1], partial))
            shares.append(shares[-1] * (1 - partial**2))
        best = int(np.argmin(n_rows * np.log(shares) + math.log(n_rows) * np.arange(len(shares))))
        return cls(weights[: best + 1], shares[: best + 1])

    @property
    def memory(self) -> float:
        """The share of the residuals' variance that the earlier rows predict."""
        return 1 - self.shares[-1]

    def __call__(self, values: Float64Array) -> Float64Array:
        """Along the last axis. The first rows have fewer lags, and are scaled to the others' variance."""
        n_lags = len(self.weights) - 1
        if not n_lags:
            return values
        whitened = values.copy()
        for lag, weight in enumerate(self.weights[-1], 1):
            whitened[..., n_lags:] -= weight * values[..., n_lags - lag : -lag]
        for row in range(n_lags):
            whitened[..., row] -= values[..., :row] @ self.weights[row][::-1]
            whitened[..., row] *= math.sqrt(self.shares[-1] / self.shares[row])
        return whitened


@dataclass(frozen=True, eq=False)
class Centering:
    """Each cluster's rows, less a share of their mean, as a model with a random intercept weighs them.

    ``memory`` is the share of the residuals' variance that lies between ``clusters``.
    """

    clusters: Int64Array
    memory: float

    @classmethod
    def from_residuals(cls, residuals: Float64Array, clusters: Int64Array) -> "Centering":
        """By the analysis of variance. The clusters are numbered from 0, with no gap."""
        sizes = np.bincount(clusters)
        means = np.bincount(clusters, residuals) / sizes
        within = np.square(residuals - means[clusters]).sum() / (len(clusters) - len(sizes))
        between = sizes @ np.square(means - residuals.mean()) / max(len(sizes) - 1, 1)
        usual_size = (len(clusters) - sizes @ sizes / len(clusters)) / max(len(sizes) - 1, 1)
        excess = max(between - within, 0.0) / max(usual_size, 1.0)
        return cls(clusters, min(float(excess / (excess + within)), _MAX_BETWEEN) if excess else 0.0)

    def __call__(self, values: Float64Array) -> Float64Array:
        sizes = np.bincount(self.clusters)
        shares = 1 - 1 / np.sqrt(1 + sizes * self.memory / (1 - self.memory))
        members = csr_array((np.ones(len(self.clusters)), (self.clusters, np.arange(len(self.clusters)))))
        return values - ((members @ values.T).T * (shares / sizes))[..., self.clusters]


Whitening = Autoregression | Centering
NO_WHITENING = Autoregression([np.empty(0)], [1.0])
