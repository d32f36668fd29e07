"""Correlograms as sums of waves, in which their noise and their baselines are both about independent.

The half that is the same on both sides of 0 becomes cosines, and the other half sines. Common drive shows mostly in the
cosines, and a synapse in both. A unit's bursts and refractory period multiply each wave's noise by the unit's spectrum.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import gammaln

from penselect._utils.types import Float64Array
from penselect.spikes.synapses.correlograms import BINS, FAR, Correlograms

N_WAVES = 50
"""Of each kind. The fastest has a period of four bins, and no synapse is sharper than that."""

LAGS = np.arange(BINS) + 0.5
"""The middles of the bins."""

IS_EVEN = np.arange(2 * N_WAVES) < N_WAVES
_FREQUENCIES = np.pi / BINS * np.append(np.arange(N_WAVES), np.arange(N_WAVES) + 0.5)
_MIN_SPECTRUM = 0.2
_ANSCOMBE = 3 / 8
_EXACT_BELOW = 30.0  # With a higher mean, the root of a count has its asymptotic mean and variance.


@dataclass(frozen=True, eq=False)
class FourierCoefficients:
    """Some pairs' correlograms, on the scale of a relative change in rate.

    Attributes
    ----------
    values, noise : (pairs, waves)
        Each wave's size, and its variance from chance. The constant wave is left out, as 0.
    spectra : (pairs, 2, waves)
        Those of the pair's first and second unit. A source's bursts repeat its effect in the correlogram.
    means : (pairs,)
        The mean count in a bin.
    """

    values: Float64Array
    noise: Float64Array
    spectra: Float64Array
    means: Float64Array


@cache
def build_fourier_basis() -> Float64Array:
    """Waves x bins, at lags above 0. With the lags below 0, they are orthonormal."""
    phases = np.outer(_FREQUENCIES, LAGS)
    waves = np.where(IS_EVEN[:, None], np.cos(phases), np.sin(phases)) / BINS**0.5
    waves[0] = 0.0
    return waves


def as_waves(after: Float64Array, before: Float64Array) -> Float64Array:
    """From the two sides of some functions of the lag, along the last axis."""
    return np.concatenate(
        [
            (after + before) @ build_fourier_basis()[IS_EVEN].T,
            (after - before) @ build_fourier_basis()[~IS_EVEN].T,
        ],
        axis=-1,
    )


def as_sides(waves: Float64Array) -> Float64Array:
    """The way back, from pairs x waves to pairs x (after, before) x bins."""
    even, odd = (waves[:, own] @ build_fourier_basis()[own] for own in (IS_EVEN, ~IS_EVEN))
    return np.stack([even + odd, even - odd], axis=1)


def compute_unit_spectra(correlograms: Correlograms) -> Float64Array:
    """Units x waves. A Poisson train has 1 throughout."""
    own = np.diagonal(correlograms.counts).T.astype(np.float64)
    excess = own[:, : FAR.start] - own[:, FAR].mean(axis=1, keepdims=True)
    per_spike = excess / np.maximum(correlograms.exposures.diagonal(), 1)[:, None]
    return np.maximum(1 + 2 * per_spike @ np.cos(np.outer(LAGS[: FAR.start], _FREQUENCIES)), _MIN_SPECTRUM)


def compute_fourier_coefficients(sides: Float64Array, spectra: Float64Array) -> FourierCoefficients:
    """From pairs x sides x bins of counts. Their roots have one variance, however the baseline rises and falls."""
    means = sides.mean(axis=(1, 2))
    slopes, variances = _interpolate_root_moments(means)
    roots = 2 * np.sqrt(sides + _ANSCOMBE) / slopes[:, None, None]
    noise = (variances / slopes**2)[:, None] * spectra.prod(axis=1)
    return FourierCoefficients(as_waves(roots[:, 0], roots[:, 1]), noise, spectra, means)


def _interpolate_root_moments(means: Float64Array) -> tuple[Float64Array, Float64Array]:
    """How fast twice the root of a Poisson count grows with a relative change of its mean, and its variance."""
    grid, slopes, variances = _tabulate_root_moments()
    means = np.maximum(means, grid[0])
    log_means = np.log(means)
    return np.interp(log_means, np.log(grid), slopes) * np.sqrt(means), np.interp(
        log_means, np.log(grid), variances
    )


@cache
def _tabulate_root_moments() -> tuple[Float64Array, Float64Array, Float64Array]:
    means = np.geomspace(1 / BINS / 2, _EXACT_BELOW, 120)[:, None]
    counts = np.arange(4 * _EXACT_BELOW)
    probabilities = np.exp(counts * np.log(means) - means - gammaln(counts + 1))
    roots = 2 * np.sqrt(counts + _ANSCOMBE)
    slopes = (probabilities * (counts - means)) @ roots / np.sqrt(means[:, 0])
    return means[:, 0], slopes, probabilities @ roots**2 - (probabilities @ roots) ** 2
