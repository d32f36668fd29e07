"""The laws that a regression's target may have, each with its usual link."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, xlogy

from penselect._utils.names import FamilyName
from penselect._utils.types import Float64Array
from penselect.models.subset_kernels import BINOMIAL, GAUSSIAN, POISSON

CODES = {"gaussian": GAUSSIAN, "binomial": BINOMIAL, "poisson": POISSON}

_MIN_VARIANCE = 1e-12  # of a row that is predicted with certainty, so that it can be divided by


class MeanVariance(NamedTuple):
    """The target's mean in each row, and its variance up to the dispersion."""

    means: Float64Array
    variances: Float64Array


def compute_means(family: FamilyName, links: Float64Array) -> Float64Array:
    """The expected target, from the linear predictor."""
    return links if family == "gaussian" else expit(links) if family == "binomial" else np.exp(links)


def compute_moments(family: FamilyName, links: Float64Array) -> MeanVariance:
    means = compute_means(family, links)
    if family == "gaussian":
        return MeanVariance(means, np.ones(len(links)))
    return MeanVariance(
        means, np.maximum(means * (1 - means) if family == "binomial" else means, _MIN_VARIANCE)
    )


def compute_initial_intercept(
    family: FamilyName, target: Float64Array, weights: Float64Array, offset: Float64Array
) -> float:
    """That of the empty model, or near it."""
    mean = np.average(target, weights=weights)
    if family == "poisson":
        top = offset.max()
        return float(np.log(mean / np.average(np.exp(offset - top), weights=weights)) - top)
    return float((logit(mean) if family == "binomial" else mean) - np.average(offset, weights=weights))


def compute_saturated_term(family: FamilyName, target: Float64Array, weights: Float64Array) -> float:
    """The part of the deviance that no model changes."""
    return float(2 * weights @ (xlogy(target, target) - target)) if family == "poisson" else 0.0


def compute_deviance(
    family: FamilyName, target: Float64Array, links: Float64Array, weights: Float64Array
) -> float:
    """Minus twice the log-likelihood, against an exact fit's. For a normal target, the sum of squares."""
    if family == "gaussian":
        return float(weights @ np.square(target - links))
    totals = np.logaddexp(0.0, links) if family == "binomial" else np.exp(links)
    return float(2 * weights @ (totals - target * links)) + compute_saturated_term(family, target, weights)
