"""The calibrated cut: learn from all the tests how many effects there are and how strong, and keep the likely ones.

It knows nothing of graphs. A caller brings one normal score for each thing that it could report.
"""

import numpy as np

from penselect._utils.types import BoolArray, Float64Array, Int64Array

# The scores of real effects are a mixture of normals at these means, and at their opposites. A normal is wider the
# further out it is, so that together they can take any smooth shape. Weaker effects cannot be told from chance
# in the null's own tail, and a component for them would make probabilities too high.
_MEANS = np.array([3.0, 4.0, 5.5, 7.5, 10.0, 14.0])
_WIDENING = 5.0
_CENTERS = np.concatenate([[0.0], _MEANS, -_MEANS])
_VARIANCES = 1 + (_CENTERS / _WIDENING) ** 2

# The weights' prior, as counts of tests. Effects are taken to be rare, though less so among a handful of tests. Once
# some are found, a share as many again are spread evenly over the sizes, since a few dozen say little of any one size.
_NULL_COUNT = 10.0
_NULL_PER_TEST = 0.5
_EFFECT_COUNT = 0.03
_SPREAD_FRACTION = 0.06
_MAX_SPREAD = 2.0

# The probabilities are learned from the very scores that they judge, so they run a little high. Aiming at this share
# of alpha keeps the true false share within it.
_MARGIN = 0.9

_NORMAL_MEDIAN = 0.6745  # of a standard normal's size
_GRID = 20  # Scores are rounded to one part in so many, so that a million tests cost no more than a thousand.
_MAX_STEPS = 500
_SETTLED = 1e-2  # tests, by which no weight moves any more


def estimate_nonnull_probabilities(
    scores: Float64Array, is_signed: BoolArray, prior_nulls: float = _NULL_COUNT, n_unseen: int = 0
) -> Float64Array:
    """The probability that each test's effect is real.

    Parameters
    ----------
    scores : (tests,)
        Standard normal where there is no effect. NaN is no test, and gets 0.
    is_signed : (tests,)
        False where only a score's size has a meaning, as when it stands for a p-value.
    prior_nulls : float
        The tests with no effect that the prior counts. Fewer suit candidates of which a large share may be real.
    n_unseen : int
        Further tests, which a screen left out for their low scores. They count as having no effect.
    """
    tested = ~np.isnan(scores)
    steps = np.rint(np.clip(scores[tested], -_MEANS[-1], _MEANS[-1]) * _GRID).astype(np.int64)
    keys, inverse, repeats = np.unique(2 * steps + is_signed[tested], return_inverse=True, return_counts=True)
    densities = _compute_component_densities((keys >> 1) / _GRID, (keys & 1).astype(bool))
    null_count = min(prior_nulls, _NULL_PER_TEST * len(steps)) + n_unseen
    counts = _fit_mixture(densities, repeats, null_count)
    # A test has no say in its own prior, or a lone one would prove itself.
    others = np.maximum(
        counts - _compute_responsibilities(densities, _add_prior_counts(counts, null_count)), 0.0
    )
    probabilities = np.zeros(len(scores))
    probabilities[tested] = (
        1 - _compute_responsibilities(densities, _add_prior_counts(others, null_count))[inverse, 0]
    )
    return probabilities


def estimate_null_scale(scores: Float64Array) -> float:
    """The factor, 1 or more, by which the bulk of some scores that should show nothing is wider than a standard normal.

    A model that is a little wrong everywhere widens all its scores, and that is no finding.
    """
    sizes = np.abs(scores[~np.isnan(scores)])
    return max(float(np.median(np.append(sizes, np.zeros(int(_NULL_COUNT))))) / _NORMAL_MEDIAN, 1.0)


def select_by_local_fdr(probabilities: Float64Array, alpha: float) -> BoolArray:
    """The effects that are more likely real than not, as far as their expected false share stays within ``alpha``."""
    likely = np.sort(probabilities[probabilities > 0.5])[::-1]
    false_shares = np.cumsum(1 - likely) / np.arange(1, len(likely) + 1)
    # Equal probabilities go in together or not at all.
    ends_a_tie = np.diff(likely, append=0.0) < 0
    return probabilities >= likely[(false_shares <= _MARGIN * alpha) & ends_a_tie].min(initial=np.inf)


def _compute_component_densities(scores: Float64Array, is_signed: BoolArray) -> Float64Array:
    """Tests x components, up to a constant."""
    own, opposite = (
        np.exp(-((turn * scores[:, None] - _CENTERS) ** 2) / (2 * _VARIANCES)) / np.sqrt(_VARIANCES)
        for turn in (1, -1)
    )
    return np.where(is_signed[:, None], own, (own + opposite) / 2)


def _compute_responsibilities(densities: Float64Array, weights: Float64Array) -> Float64Array:
    joint = densities * weights
    return joint / joint.sum(axis=1, keepdims=True)


def _add_prior_counts(counts: Float64Array, null_count: float) -> Float64Array:
    """The components' counts of tests, along the last axis, with the prior's."""
    by_sign = counts[..., 1:].reshape(*counts.shape[:-1], 2, len(_MEANS)).sum(axis=-1)
    total = by_sign.sum(axis=-1, keepdims=True)
    spread = np.minimum(_SPREAD_FRACTION * total, _MAX_SPREAD) * (by_sign + 1) / (total + 2) / len(_MEANS)
    weights = counts.copy()
    weights[..., 0] += null_count
    weights[..., 1:] += _EFFECT_COUNT + spread.repeat(len(_MEANS), axis=-1)
    return weights


def _fit_mixture(densities: Float64Array, repeats: Int64Array, null_count: float) -> Float64Array:
    """How many tests fall to each component, by expectation and maximization."""
    counts = np.zeros(len(_CENTERS))
    for _ in range(_MAX_STEPS):
        weights = _add_prior_counts(counts, null_count)
        before = counts
        counts = weights * ((repeats / (densities @ weights)) @ densities)
        if np.abs(counts - before).max() < _SETTLED:
            break
    return counts
