"""The methods that the slides compare with. Each returns coefficients, and fits no intercept."""

import warnings

import numpy as np
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoLarsCV

from penselect._utils.types import Float64Array


def cross_validated_lassos(x: Float64Array, y: Float64Array) -> tuple[Float64Array, Float64Array]:
    """The lasso, and Zou's adaptive lasso from least squares, with lambda and gamma by 5-fold cross-validation."""
    pilot = np.abs(np.linalg.lstsq(x, y)[0])
    fits = []
    for gamma in (0, 0.5, 1, 2):
        scales = (pilot / pilot.max()) ** gamma
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # A fold may leave a column all zero.
            model = LassoLarsCV(fit_intercept=False, cv=5).fit(x * scales, y)
        fits.append((np.nanmin(model.mse_path_.mean(axis=1)), model.coef_ * scales))
    return fits[0][1], min(fits[1:], key=lambda fit: fit[0])[1]


def dantzig(x: Float64Array, y: Float64Array, sigma: float) -> Float64Array:
    """Candes and Tao's selector on unit columns, with their level sigma sqrt(2 log p) at the true sigma."""
    lengths = np.linalg.norm(x, axis=0)
    gram = (x / lengths).T @ (x / lengths)
    cross = (x / lengths).T @ y
    level = sigma * np.sqrt(2 * np.log(len(gram)))
    parts = linprog(
        np.ones(2 * len(gram)),
        np.block([[gram, -gram], [-gram, gram]]),
        np.append(level + cross, level - cross),
    ).x
    return (parts[: len(gram)] - parts[len(gram) :]) / lengths
