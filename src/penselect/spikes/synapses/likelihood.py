"""Some pairs under the recording's model: the likelihood of each kind of synapse, and what each would be like."""

from typing import NamedTuple

import numpy as np

from penselect._utils.types import Float64Array, Int64Array
from penselect.spikes.synapses.correlograms import BINS, FAR
from penselect.spikes.synapses.fourier import FourierCoefficients, as_sides
from penselect.spikes.synapses.learning import compute_pair_weights
from penselect.spikes.synapses.model import (
    EXCITES,
    NONE,
    STATES,
    Model,
    Posterior,
    build_templates,
    compute_kernel_moments,
    compute_posterior,
    compute_sparsity,
    compute_symmetric_likelihood,
)

_SHAPE_ERROR = 0.1  # of an efficacy, for a kernel that is not quite the synapse's
_MIN_ROOT = 0.1  # of a baseline, against its mean
_KERNEL_TAIL = 0.05  # of its peak
_EARLY_BINS = 2
# Opposite a normal score this high, a kernel's core must differ from the bins after it by so many standard errors.
_VERY_STRONG = 10.0
_OWN_SIDE = 3.0
_KERNEL_CORE = 0.3  # of its peak
_AFTER_BINS = 20
_RULED_OUT = 1e6  # in log-likelihood


class Measures(NamedTuple):
    """Pairs x directions x (excitation, inhibition): what a synapse of each kind would be like.

    Attributes
    ----------
    scores
        Normal scores, given the likely synapse in the other direction.
    delays
        In bins.
    efficacies
        The target's spikes that are gained or lost for each of the source's.
    shapes
        Places among the model's kernels.
    """

    scores: Float64Array
    delays: Float64Array
    efficacies: Float64Array
    shapes: Int64Array


class Efficacies(NamedTuple):
    """Under some kernels: the efficacies, their variances, and the target's spikes that the baseline gives for each."""

    values: Float64Array
    variances: Float64Array
    baselines: Float64Array


def compute_pair_likelihoods(
    model: Model,
    sides: Float64Array,
    waves: FourierCoefficients,
    priors: Float64Array,
    log_mirrors: Float64Array,
    scales: Float64Array,
) -> tuple[Float64Array, Measures]:
    """Pairs x kinds x kinds of log-likelihoods, and the measures.

    ``log_mirrors`` is the log chance of one kernel on both sides with no synapse, and ``scales`` are the correlograms'.
    """
    weights = compute_pair_weights(model, waves, priors)
    found = compute_posterior(model, waves, weights, priors)
    tables = found.tables
    tables[:, NONE, NONE] = np.logaddexp(
        tables[:, NONE, NONE], compute_symmetric_likelihood(model, waves, found.match) + log_mirrors
    )
    scores, delays, shapes = _find_best_kernels(model, found)
    _drop_echoes(tables, model, sides, scores, shapes)
    efficacies = _estimate_efficacies_from_counts(model, sides, waves, weights, found, shapes, scales)
    return tables, Measures(scores, delays, efficacies, shapes)


def _drop_echoes(
    tables: Float64Array, model: Model, sides: Float64Array, scores: Float64Array, shapes: Int64Array
) -> None:
    """Opposite a very strong synapse, rule out one that its own side does not show. It would only mend the other's fit."""
    is_high = model.kernels > _KERNEL_CORE
    past = np.arange(BINS) - (BINS - 1 - is_high[:, ::-1].argmax(axis=1))[:, None]
    is_after = (past > 0) & (past <= _AFTER_BINS)
    inside, after = (np.take_along_axis(sides @ own.T, shapes, axis=2) for own in (is_high, is_after))
    share = (is_high.sum(axis=1) / (is_high | is_after).sum(axis=1))[shapes]
    total = inside + after
    own_scores = (inside - share * total) / np.sqrt(share * (1 - share) * np.maximum(total, 1)) * [1, -1]
    is_echo = (np.abs(scores).max(axis=2) > _VERY_STRONG)[:, ::-1, None] & (own_scores < _OWN_SIDE)
    tables[:, EXCITES:] -= _RULED_OUT * is_echo[:, 0, :, None]
    tables[:, :, EXCITES:] -= _RULED_OUT * is_echo[:, 1, None]


def compute_baseline_counts(
    model: Model, sides: Float64Array, waves: FourierCoefficients, weights: Float64Array, found: Posterior
) -> Float64Array:
    """Pairs x sides x bins: the counts to expect without the synapses."""
    rest = waves.values - compute_kernel_moments(model, waves, found.chances)[0]
    roots = 1 + as_sides(rest - (rest - model.mean) * waves.noise * weights) / 2
    baselines = np.square(np.maximum(roots, _MIN_ROOT))
    return (
        baselines * (sides[:, :, FAR].sum(axis=(1, 2)) / baselines[:, :, FAR].sum(axis=(1, 2)))[:, None, None]
    )


def _estimate_efficacies_from_counts(
    model: Model,
    sides: Float64Array,
    waves: FourierCoefficients,
    weights: Float64Array,
    found: Posterior,
    shapes: Int64Array,
    scales: Float64Array,
) -> Float64Array:
    """From the counts above the baseline under each kernel, which rest on its shape only for the part that they miss."""
    baselines = compute_baseline_counts(model, sides, waves, weights, found)
    # A window opens a little before its kernel, whose delay is only the nearest of a few.
    windows = (np.roll(model.kernels, -_EARLY_BINS, axis=1) > _KERNEL_TAIL) | (model.kernels > _KERNEL_TAIL)
    windows[:, FAR] = False
    # A source's bursts put more than one spike's effect in the window.
    seen = (
        waves.spectra @ (build_templates(windows.astype(np.float64)) * build_templates(model.kernels))[0].T
        + windows.mean(axis=1) * model.kernels.sum(axis=1) / 2
    )
    per_count = model.kernels.sum(axis=1) / seen * scales
    return np.take_along_axis((sides - baselines) @ windows.T * per_count, shapes, axis=2)


def estimate_efficacies_from_fit(
    model: Model, waves: FourierCoefficients, found: Posterior, shapes: Int64Array, scales: Float64Array
) -> Efficacies:
    """From the size that fits each kernel best. A baseline absorbs an unlikely synapse, and this does not depend on that."""
    scores, information = _adjust_for_reverse_synapse(model, found, shapes)
    sizes = scores / information
    areas = model.kernels.sum(axis=1)[shapes]
    # A size changes the root of the counts, unless they are rare.
    curvature = (
        np.square(model.kernels).sum(axis=1)[shapes]
        / areas
        / 4
        * (1 - compute_sparsity(waves.means))[:, None, None]
    )
    baselines = areas * waves.means[:, None, None] * np.take_along_axis(scales, shapes, axis=2)
    values = baselines * (sizes + curvature * np.square(sizes))
    variances = np.square(baselines * np.maximum(1 + 2 * curvature * sizes, 1.0)) / information
    return Efficacies(values, variances + np.square(_SHAPE_ERROR * values), baselines)


def _adjust_for_reverse_synapse(
    model: Model, found: Posterior, shapes: Int64Array
) -> tuple[Float64Array, Float64Array]:
    """Some kernels' scores, less what they owe to the likely synapse in the other direction, and their information."""
    fitted = found.chances @ (np.eye(len(model.kernels))[STATES.shapes] * STATES.sizes[:, None])
    overlaps = found.match.overlaps
    assert overlaps is not None
    owed = np.stack(
        [np.einsum("pfb,pb->pf", overlaps, fitted[:, 1]), np.einsum("pfb,pf->pb", overlaps, fitted[:, 0])],
        axis=1,
    )
    return np.take_along_axis(found.match.scores - owed, shapes, axis=2), np.take_along_axis(
        found.match.information, shapes, axis=2
    )


def _find_best_kernels(model: Model, found: Posterior) -> tuple[Float64Array, Float64Array, Int64Array]:
    """For each pair, direction and kind: the score, the mean delay, and the shape that fits best."""
    n_delays = len(model.delays)
    by_shape = np.eye(len(model.kernels))[STATES.shapes]
    probabilities = (found.chances[:, :, 1:] @ by_shape[1:]).reshape(-1, 2, 2, n_delays) + np.finfo(
        np.float64
    ).tiny
    shapes = probabilities.argmax(axis=3) + [0, n_delays]
    scores, information = _adjust_for_reverse_synapse(model, found, shapes)
    return scores / np.sqrt(information), probabilities @ model.delays / probabilities.sum(axis=3), shapes
