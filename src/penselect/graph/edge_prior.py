"""What the rest of a graph says of one pair, before that pair's own evidence.

Around hubs, a site with many edges is likely to have one more. In a chain or a grid, a site that has its usual number
is not. Among the items of a scale, or the causes of one effect, two sites with a common neighbor are likely to be
joined. Which of these holds, and how strongly, is learned from the graph itself. In a random graph none does.
"""

import numpy as np
from scipy.special import expit, logit

from penselect._utils.types import Float64Array, Int64Array

_COUNTED = 0.2  # A pair that is less likely than this adds nothing to its ends' degrees.
_MAX_COMMON = 4  # More common neighbors say no more.

# The precisions of normal priors on the slopes, and on a shift of all the log odds. They keep a small graph, which
# cannot show a pattern, from fitting one.
_DEGREE_PRECISION = 4.0
_COMMON_PRECISION = 1.0
_SHIFT_PRECISION = 1.0
# The likelihood ratio statistic that a pattern must pass. For degrees it is twice what two slopes gain by chance. A
# missing edge makes its ends' neighbors look joined, so common neighbors need more.
_DEGREES_BY_CHANCE = 4.0
_COMMON_BY_CHANCE = 6.0

_MAX_STEPS = 12
_SETTLED = 0.02
_LARGEST_STEP = 1.0
_CERTAIN = 1e-12
_PRIOR_EDGES = 0.5
_PRIOR_PAIRS = 10


def apply_edge_prior(probabilities: Float64Array, ones: Int64Array, others: Int64Array) -> Float64Array:
    """Some pairs' probabilities again, under prior odds that follow their degrees and their common neighbors."""
    if not (probabilities > _COUNTED).any():
        return probabilities
    by_degrees = _apply_fitted_prior_odds(
        probabilities,
        _compute_degree_features(probabilities, ones, others),
        _DEGREE_PRECISION,
        _DEGREES_BY_CHANCE,
    )
    return _apply_fitted_prior_odds(
        by_degrees,
        _compute_common_neighbor_features(by_degrees, ones, others),
        _COMMON_PRECISION,
        _COMMON_BY_CHANCE,
    )


def _compute_degree_features(
    probabilities: Float64Array, ones: Int64Array, others: Int64Array
) -> Float64Array:
    """The sum of the two ends' log degrees, without the pair itself, and the sum of their squares."""
    counted = np.where(probabilities > _COUNTED, probabilities, 0.0)
    n_sites = others.max() + 1
    degrees = np.bincount(ones, counted, n_sites) + np.bincount(others, counted, n_sites)
    one, other = (
        np.log1p(np.abs(degrees[end] - counted)) - np.log1p(degrees.mean()) for end in (ones, others)
    )
    return np.array([one + other, one**2 + other**2])


def _compute_common_neighbor_features(
    probabilities: Float64Array, ones: Int64Array, others: Int64Array
) -> Float64Array:
    """The root of the expected number of common neighbors."""
    likely = np.flatnonzero(probabilities > 0.5)
    ends = np.array([ones[likely], others[likely]])
    common = sum_over_common_neighbors(
        ends.ravel(), ends[::-1].ravel(), np.tile(probabilities[likely], 2), ones, others
    )
    return np.sqrt(np.minimum(common, _MAX_COMMON))[None]


def sum_over_common_neighbors(
    sites: Int64Array, neighbors: Int64Array, weights: Float64Array, ones: Int64Array, others: Int64Array
) -> Float64Array:
    """For some pairs in increasing order, the sum over their common neighbors of the product of their two weights."""
    if not len(ones):
        return np.zeros(0)
    order = np.lexsort((sites, neighbors))
    sites, neighbors, weights = sites[order], neighbors[order], weights[order]
    # Each entry meets the later ones that have its neighbor.
    n_later = neighbors.searchsorted(neighbors, side="right") - np.arange(len(order)) - 1
    first = np.arange(len(order)).repeat(n_later)
    second = first + 1 + np.arange(len(first)) - (np.cumsum(n_later) - n_later).repeat(n_later)
    width = max(others.max(), sites.max(initial=0)) + 1
    keys = ones * width + others
    met = sites[first] * width + sites[second]
    indices = keys.searchsorted(met).clip(max=len(keys) - 1)
    return np.bincount(indices, weights[first] * weights[second] * (keys[indices] == met), len(keys)).astype(
        np.float64
    )


def _apply_fitted_prior_odds(
    probabilities: Float64Array, features: Float64Array, precision: float, by_chance: float
) -> Float64Array:
    """The probabilities under prior log odds that are linear in some features x pairs."""
    design = np.vstack([np.ones(len(probabilities)), features - features.mean(axis=1, keepdims=True)])
    precisions = np.diag([_SHIFT_PRECISION, *[precision] * len(features)])
    log_odds = logit(probabilities.clip(_CERTAIN, 1 - _CERTAIN))
    prior_log_odds = logit((probabilities.sum() + _PRIOR_EDGES) / (len(probabilities) + _PRIOR_PAIRS))
    slopes = np.zeros(len(design))
    for _ in range(_MAX_STEPS):
        # One step of a logistic regression, whose targets are the probabilities that the slopes so far give.
        shifts = slopes @ design
        priors = expit(prior_log_odds + shifts)
        gradient = design @ (expit(log_odds + shifts) - priors) - precisions @ slopes
        step = np.linalg.solve((design * (priors * (1 - priors))) @ design.T + precisions, gradient)
        slopes += step.clip(-_LARGEST_STEP, _LARGEST_STEP)
        if np.abs(step).max() < _SETTLED:
            break

    # As James and Stein would, keep only the share of the pattern that chance does not explain.
    shifts = slopes @ design
    gains = np.logaddexp(0, log_odds + shifts) - np.logaddexp(0, log_odds)
    costs = np.logaddexp(0, prior_log_odds + shifts) - np.logaddexp(0, prior_log_odds)
    statistic = 2 * (gains.sum() - costs.sum())
    return expit(log_odds + shifts * (1 - by_chance / statistic)) if statistic > by_chance else probabilities
