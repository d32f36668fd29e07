"""What a correlogram is made of, and how likely each synapse is under that.

    correlogram = baseline + a kernel after 0, if the first unit drives the second + one before 0, if the reverse + noise

The baseline is normal, with a mean and a variance for each wave. Lags are in bins, and sizes are relative changes in rate.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from penselect._utils.types import Float64Array, Int64Array
from penselect.spikes.synapses.fourier import IS_EVEN, LAGS, FourierCoefficients, as_waves
from penselect.spikes.synapses.state_kernels import sum_states

NONE, EXCITES, INHIBITS = range(3)

# Shares of the longest delay, which is the graph's lags. Short delays are the usual ones, so they lie closer.
DELAY_SHARES = np.array([0.1, 0.2, 0.35, 0.5, 0.65, 0.85, 1.1])
SIZES = {EXCITES: np.array([0.15, 0.3, 0.6, 1.3, 3.0, 7.0]), INHIBITS: np.array([-0.2, -0.45, -0.9])}
RISE = 1.0
"""The bins that a kernel takes to rise, after its delay."""

# Pairs share in the mean baseline unequally, by about this share of it.
_MEAN_SPREAD = 0.4
# Among rare coincidences, a root is nearly linear, and the normal law would overrate a few. So below about this mean
# count, a large excitation is credited with the Poisson law's log(1 + size) for each, and not with its size.
_FEW_COUNTS = 0.5
PEAK_WIDTHS = np.array([2.5, 8.0])
"""Of the peaks at 0 that common input makes. Each has a height, and a tilt for a small difference of latencies."""


def _build_kernel(delay: float, decay: float) -> Float64Array:
    """At lags above 0, with a peak of 1."""
    since = np.maximum(LAGS - delay, 0.0)
    values = np.exp(-since / decay) * -np.expm1(-since / RISE)
    return values / values.max()


def build_kernels(delays: Float64Array, decays: Float64Array) -> Float64Array:
    """Shapes x bins: each delay with the first decay, then each with the next."""
    return np.array([_build_kernel(delay, decay) for decay in decays for delay in delays])


class States(NamedTuple):
    """No synapse, and then each kind at each delay and size: the kernel, the size and the kind of each."""

    shapes: Int64Array
    sizes: Float64Array
    kinds: Int64Array

    @classmethod
    def listed(cls) -> "States":
        n_delays = len(DELAY_SHARES)
        states = [(0, 0.0, NONE)] + [
            ((kind - EXCITES) * n_delays + delay, size, kind)
            for kind, sizes in SIZES.items()
            for delay in range(n_delays)
            for size in sizes
        ]
        shapes, sizes, kinds = map(np.array, zip(*states, strict=True))
        return cls(shapes, sizes, kinds)


STATES = States.listed()


@dataclass(frozen=True, eq=False)
class Model:
    """What a recording's pairs have in common.

    Attributes
    ----------
    mean, variances : (waves,)
        Of the baselines.
    peak_variances : (2 x peaks,)
        Of the heights of the peaks at 0, and then of their tilts.
    delays : (delays,)
    decays : (2,)
        Of excitation and of inhibition.
    log_shares : (states,)
        Each state's share of its kind.
    """

    mean: Float64Array
    variances: Float64Array
    peak_variances: Float64Array
    delays: Float64Array
    decays: Float64Array
    log_shares: Float64Array

    @cached_property
    def kernels(self) -> Float64Array:
        return build_kernels(self.delays, self.decays)

    @cached_property
    def extras(self) -> Float64Array:
        """Functions x waves: the parts of a baseline that are not one wave, each scaled to a size of variance 1."""
        peaks = np.exp(-np.square(LAGS / PEAK_WIDTHS[:, None]) / 2)
        tilts = peaks * LAGS / PEAK_WIDTHS[:, None]
        waves = np.vstack([as_waves(peaks, peaks), as_waves(tilts, -tilts)])
        return np.vstack([waves * np.sqrt(self.peak_variances)[:, None], _MEAN_SPREAD * self.mean])


class Match(NamedTuple):
    """Some kernels against some pairs, with the baseline integrated out.

    A kernel of size a has the log-likelihood a x score - a^2 x information / 2.

    Attributes
    ----------
    scores, information : (pairs, 2, shapes)
        Forward and backward.
    overlaps : (pairs, shapes, shapes) or None
    """

    scores: Float64Array
    information: Float64Array
    overlaps: Float64Array | None


def build_templates(kernels: Float64Array) -> Float64Array:
    """Directions x shapes x waves."""
    forward = as_waves(kernels, np.zeros_like(kernels))
    return np.array([forward, forward * np.where(IS_EVEN, 1.0, -1.0)])


def match_templates(
    model: Model,
    waves: FourierCoefficients,
    weights: Float64Array,
    kernels: Float64Array,
    *,
    both: bool = True,
) -> Match:
    """``weights`` is one over each wave's variance. ``both`` asks for the overlaps of the two directions."""
    templates = build_templates(kernels)
    extras = model.extras
    rest = waves.values - model.mean
    weighted = weights[:, None] * waves.spectra
    # Woodbury's identity takes the extras out.
    roots = np.linalg.inv(np.linalg.cholesky(compute_nuisance_information(extras, weights)))
    own = np.einsum("pij,pj->pi", roots, (rest * weights) @ extras.T)
    shared = [
        roots @ _compute_weighted_products(weighted[:, side], extras, templates[side]) for side in range(2)
    ]
    scores = [
        (rest * weighted[:, side]) @ templates[side].T - np.einsum("pi,pis->ps", own, shared[side])
        for side in range(2)
    ]
    information = [
        (weighted[:, side] * waves.spectra[:, side]) @ np.square(templates[side]).T
        - np.square(shared[side]).sum(axis=1)
        for side in range(2)
    ]
    overlaps = None
    if both:
        overlaps = (
            _compute_weighted_products(weighted[:, 0] * waves.spectra[:, 1], *templates)
            - shared[0].transpose(0, 2, 1) @ shared[1]
        )
    return Match(np.stack(scores, axis=1), np.stack(information, axis=1), overlaps)


def compute_nuisance_information(extras: Float64Array, weights: Float64Array) -> Float64Array:
    """Pairs x extras x extras, with the prior's."""
    return _compute_weighted_products(weights, extras, extras) + np.eye(len(extras))


def _compute_weighted_products(
    weights: Float64Array, ones: Float64Array, others: Float64Array
) -> Float64Array:
    """Pairs x ones x others: the weighted sums over the waves."""
    each = (ones[:, None] * others).reshape(-1, ones.shape[1])
    return (weights @ each.T).reshape(len(weights), len(ones), len(others))


def compute_sparsity(means: Float64Array) -> Float64Array:
    """From 0 for many counts in a bin, whose roots are near normal, to 1 for few, whose roots are near linear."""
    return _FEW_COUNTS / (means + _FEW_COUNTS)


def compute_state_likelihoods(
    found: Match, means: Float64Array, shapes: Int64Array, sizes: Float64Array
) -> Float64Array:
    """Pairs x directions x states, in logs."""
    excess = np.maximum(sizes, 0.0)
    credited = sizes - compute_sparsity(means)[:, None, None] * (excess - np.log1p(excess))
    return found.scores[:, :, shapes] * credited - found.information[:, :, shapes] * sizes * credited / 2


class Posterior(NamedTuple):
    """Pairs x kinds x kinds of log-likelihoods, pairs x directions x states of chances, and the match that they rest on."""

    tables: Float64Array
    chances: Float64Array
    match: Match


def compute_posterior(
    model: Model, waves: FourierCoefficients, weights: Float64Array, priors: Float64Array
) -> Posterior:
    """``priors`` is pairs x directions x kinds."""
    found = match_templates(model, waves, weights, model.kernels)
    alone = np.ascontiguousarray(
        compute_state_likelihoods(found, waves.means, STATES.shapes, STATES.sizes) + model.log_shares
    )
    tables = np.empty((len(alone), 3, 3))
    probabilities = np.zeros(alone.shape)
    firsts = STATES.kinds.searchsorted(np.arange(INHIBITS + 2))
    sum_states(
        alone,
        found.overlaps,
        STATES.shapes,
        STATES.sizes,
        firsts,
        np.ascontiguousarray(np.log(priors)),
        tables,
        probabilities,
    )
    return Posterior(tables, probabilities, found)


def compute_symmetric_likelihood(model: Model, waves: FourierCoefficients, found: Match) -> Float64Array:
    """Each pair's log-likelihood of one and the same kernel on both sides of 0, which shows no direction."""
    assert found.overlaps is not None
    shapes, sizes = STATES.shapes[1:], STATES.sizes[1:]
    both = (
        compute_state_likelihoods(found, waves.means, shapes, sizes).sum(axis=1)
        - found.overlaps[:, shapes, shapes] * sizes**2
    )
    return logsumexp(both + model.log_shares[1:], axis=1) - np.log(len(SIZES))


def compute_kernel_moments(
    model: Model, waves: FourierCoefficients, probabilities: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """The posterior mean and variance of the synapses' part in each wave."""
    by_state = build_templates(model.kernels)[:, STATES.shapes] * STATES.sizes[:, None]
    means = [probabilities[:, side] @ by_state[side] * waves.spectra[:, side] for side in range(2)]
    squares = [
        probabilities[:, side] @ np.square(by_state[side]) * np.square(waves.spectra[:, side])
        for side in range(2)
    ]
    return means[0] + means[1], squares[0] + squares[1] - np.square(means[0]) - np.square(means[1])
