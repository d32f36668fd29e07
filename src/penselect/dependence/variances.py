"""The variance of a sum of products of two residuals, in several ways, and the one factor that a test takes from them."""

from typing import NamedTuple

import numpy as np

from penselect._utils.tail_probabilities import convert_t_squared_to_chi2
from penselect._utils.types import Float32Array, Float64Array
from penselect.dependence.bands import MIN_POWER, MIN_SIZE, Bands

# Nearly equal columns are tested as if they had this squared correlation, or the likelihood ratio would have no bound.
_MAX_EXPLAINED = 0.9
_MAX_LEVERAGE = 0.9  # of one cluster
_FITTED_ALONE = 1e-10  # A leverage this near 1 is 1 but for rounding.


class BandMoments(NamedTuple):
    """The residuals of one column's lines and of some other lines, each pair given the same columns, band by band.

    Attributes
    ----------
    own, own_left : (own lines, other lines, bands)
        The sums of squares of the column's residuals, without and with the other's column fitted too.
    other, other_left : (1, other lines, bands)
        Likewise for the other lines, without and with the column fitted.
    sizes, own_sizes, other_sizes : (1, other lines, bands)
        The dimensions that are left to ``own`` and ``other``, to ``own_left``, and to ``other_left``.
    explained : (own lines, other lines)
        The squared partial correlations.
    """

    own: Float64Array
    own_left: Float64Array
    other: Float64Array
    other_left: Float64Array
    sizes: Float64Array
    own_sizes: Float64Array
    other_sizes: Float64Array
    explained: Float64Array


class Variance(NamedTuple):
    """A test's variance, over that of independent rows, and the degrees of freedom with which it is known."""

    factor: Float64Array
    degrees: Float64Array

    def degrees_over(self, known: Float64Array | float) -> Float64Array:
        """Its degrees beside a factor that is known well. Only what it adds to that is uncertain."""
        return self.degrees / np.maximum(1 - known / self.factor, MIN_POWER)


def compute_best_test_factor(moments: BandMoments, sandwich: Variance | None) -> Float64Array:
    """The factor that turns a likelihood ratio into the best of three valid tests.

    The score test takes both residuals as they are without the effect. It needs no small-sample tail, but a slow cause
    makes its effect slow too, and so hides itself. Wald's two tests take the effect out of one end, and have t tails.
    """
    n_rows = moments.sizes.sum(axis=-1)
    explained = np.clip(moments.explained, MIN_POWER, _MAX_EXPLAINED)
    ratio = -(n_rows - 1.5) * np.log1p(-explained)  # with Bartlett's correction, as the tests have it
    wald = (n_rows - 1) * explained / (1 - explained)
    plain = n_rows * (_normalize_powers(moments.own) * _normalize_powers(moments.other) / moments.sizes).sum(
        axis=-1
    )
    forth = _compute_wald_variance(moments.own_left, moments.own_sizes, moments.other)
    back = _compute_wald_variance(moments.other_left, moments.other_sizes, moments.own)
    best = np.maximum.reduce(
        [
            n_rows * explained / plain,
            *(convert_t_squared_to_chi2(wald / own.factor, own.degrees) for own in (forth, back)),
        ]
    )
    if sandwich is not None:
        best = np.minimum(
            best, convert_t_squared_to_chi2(wald / sandwich.factor, sandwich.degrees_over(forth.factor))
        )
    return ratio / np.maximum(best, MIN_POWER**2)


def _normalize_powers(powers: Float64Array) -> Float64Array:
    return powers / powers.sum(axis=-1, keepdims=True)


def _compute_wald_variance(left: Float64Array, sizes: Float64Array, other: Float64Array) -> Variance:
    """From what is ``left`` of one end in ``sizes`` dimensions, and the other end's sums of squares."""
    weights = _normalize_powers(other)
    floored = np.maximum(sizes, MIN_SIZE)
    parts = weights * _normalize_powers(left) / floored
    # A band that is small by chance would hide its own noise, so the weights alone bound the degrees too.
    spreads = [
        (np.square(own) / floored).sum(axis=-1) for own in (_normalize_powers(parts + MIN_POWER**2), weights)
    ]
    return Variance(sizes.sum(axis=-1) * parts.sum(axis=-1) + MIN_POWER, 1 / np.maximum(*spreads))


def compute_cluster_sandwich(bands: Bands, own_rest: Float32Array, other_rest: Float32Array) -> Variance:
    """From each cluster's sum of the products, against the rows' own. It sees what the bands cannot.

    That is memory within a cluster, an effect that differs between clusters, and weights that depend on the answers.
    Each sum is corrected for its cluster's leverage.
    """
    sizes = bands.cluster_sizes
    assert sizes is not None
    starts = np.cumsum(sizes) - sizes
    others = bands.by_row(other_rest)
    squares = np.square(others)
    by_cluster = np.add.reduceat(squares, starts, axis=1).astype(np.float64) + MIN_POWER
    leverage = _normalize_powers(by_cluster)
    corrections = 1 / (1 - np.minimum(leverage, _MAX_LEVERAGE))
    factors = []
    for line in bands.by_row(own_rest):
        slopes = (others @ line / by_cluster.sum(axis=1)).astype(np.float32)
        products = others * line - slopes[:, None] * squares
        sums = np.add.reduceat(products, starts, axis=1)
        clustered = (np.square(sums) * corrections).sum(axis=1)
        factors.append((clustered + MIN_POWER) / (np.einsum("ij,ij->i", products, products) + MIN_POWER))
    return Variance(np.array(factors), _compute_sandwich_df(leverage))


def compute_hc3_sandwich(
    directions: Float64Array, residuals: Float64Array, leverage: Float64Array, gains: Float64Array
) -> Variance:
    """From each row's own residual, as it would be without that row (HC3), against that of equal variances.

    Parameters
    ----------
    directions : (tests, rows)
        What each test's effect adds to the fit, at unit length.
    residuals, leverage : (tests, rows)
        With the effect fitted. The residuals are over their standard deviation.
    gains : (tests,)
        The effects' chi-squares. A row that is fitted by itself has no residual, so all of its effect counts as one.
    """
    shares = np.square(directions)
    free = 1 - leverage
    squares = np.square(residuals / np.maximum(free, _FITTED_ALONE)) * free.mean(axis=1, keepdims=True)
    if (is_alone := free < _FITTED_ALONE).any():
        squares = np.where(is_alone, gains[:, None] * shares, squares)
    return Variance(np.einsum("ij,ij->i", shares, squares) + MIN_POWER, _compute_sandwich_df(shares))


def _compute_sandwich_df(shares: Float64Array) -> Float64Array:
    """From each cluster's or row's share of a test's information (Bell and McCaffrey)."""
    return np.maximum(1 / (np.einsum("ij,ij->i", shares, shares) + MIN_POWER) - 1, 1.0)
