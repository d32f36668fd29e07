"""Gaussian regressions with a known truth, among them those of Baraud, Giraud and Huet's slides."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import Float64Array
from penselect.regression.best_subsets import best_subsets


@dataclass(frozen=True, eq=False)
class GaussianDesign:
    """y = x @ coefficients + sigma x standard noise, with no intercept.

    Parameters
    ----------
    x : ndarray
    coefficients : ndarray
    sigma : float
    """

    x: Float64Array
    coefficients: Float64Array
    sigma: float = 1.0

    @property
    def mean(self) -> Float64Array:
        """The expected y."""
        return self.x @ self.coefficients

    def sample(self, random_state: RandomState = None) -> Float64Array:
        """Draw y."""
        return self.mean + self.sigma * make_generator(random_state).standard_normal(len(self.x))

    def oracle_risk(self, max_size: int | None = None) -> float:
        """The least expected squared error of least squares on a subset: its bias plus size x sigma^2."""
        best = best_subsets(self.x, self.mean, max_size=max_size, fit_intercept=False, n_jobs=1)
        return float((best["rss"] + best["size"] * self.sigma**2).min())


def correlated_design(
    n_rows: int,
    coefficients: ArrayLike,
    *,
    correlation: float = 0.5,
    sigma: float = 1.0,
    random_state: RandomState = None,
) -> GaussianDesign:
    """Standard Gaussian columns, of which the jth and kth have correlation ``correlation ** |j - k|``.

    Parameters
    ----------
    n_rows : int
    coefficients : array-like
        One for each column.
    correlation : float
    sigma : float
        Of the noise.
    random_state : int, Generator or RandomState, optional

    Returns
    -------
    GaussianDesign
    """
    truth = np.asarray(coefficients, dtype=np.float64)
    x = make_generator(random_state).standard_normal((n_rows, len(truth)))
    for column in range(1, len(truth)):
        x[:, column] = correlation * x[:, column - 1] + (1 - correlation**2) ** 0.5 * x[:, column]
    return GaussianDesign(x, truth, sigma)


def sparse_design(sigma: float = 1.0, random_state: RandomState = None) -> GaussianDesign:
    """The slides' first simulation: 20 rows, and three of eight correlated columns.

    Parameters
    ----------
    sigma : float
    random_state : int, Generator or RandomState, optional

    Returns
    -------
    GaussianDesign
    """
    return correlated_design(20, [3, 1.5, 0, 0, 2, 0, 0, 0], sigma=sigma, random_state=random_state)


def decoy_design(n_rows: int = 20) -> GaussianDesign:
    """The slides' second: the mean lies in the span of two columns nearly orthogonal to it, and near a third.

    Parameters
    ----------
    n_rows : int

    Returns
    -------
    GaussianDesign
    """
    x = np.eye(n_rows)
    x[0, 1] = -1
    x[1, 0] = -1
    x[1, 1] = 1.001
    x[:2, 2] = 0.5**0.5
    x[2:, 2] = 1 / n_rows
    x /= np.linalg.norm(x, axis=0)
    return GaussianDesign(x, np.append(np.linalg.solve(x[:2, :2], [n_rows, n_rows]), np.zeros(n_rows - 2)))
