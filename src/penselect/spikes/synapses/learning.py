"""Learn the model from a recording's own pairs, by expectation and maximization."""

from dataclasses import replace

import numpy as np

from penselect._utils.types import Float64Array, Int64Array, Numbers
from penselect.spikes.synapses.fourier import IS_EVEN, N_WAVES, FourierCoefficients
from penselect.spikes.synapses.model import (
    DELAY_SHARES,
    EXCITES,
    PEAK_WIDTHS,
    SIZES,
    STATES,
    Model,
    build_kernels,
    compute_kernel_moments,
    compute_nuisance_information,
    compute_posterior,
    compute_state_likelihoods,
    match_templates,
)
from penselect.spikes.synapses.type_prior import (
    compute_type_posteriors,
    initialize_priors,
    update_type_priors,
)

_ROUNDS = 6
_DECAY_ROUNDS = (1, 3)
_DECAYS = np.array([1.0, 2.0, 3.5, 6.0, 9.0, 13.0, 18.0, 25.0])  # bins
FIRST_DECAYS = np.array([6.0, 9.0])
# The first guess at the baselines: the slowest waves vary freely, and the rest hardly.
_SLOW_WAVES = 8
_FIRST_VARIANCES = (0.02, 1e-4)
_FIRST_PEAK_VARIANCE = 0.002
_VARIANCES = np.append(0.0, np.geomspace(1e-4, 300, 17))
_CLEAR_MEAN = 4.0  # A wave of the mean baseline needs this chi-square.
# Each delay and each size counts as seen so many times beforehand.
_DELAY_COUNT = 0.3
_SIZE_COUNT = 1.0
# Some pairs have far rougher baselines than most. One gets a multiple of the variances where its likelihood gains this.
_ROUGHNESS = np.array([1.0, 5.0, 25.0, 125.0])
_ROUGH_GAIN = 4.0
_MISFIT = 0.3  # of a synapse's own size, by which its true shape and size may differ from the nearest state's


def fit_model(waves: FourierCoefficients, ends: Int64Array, longest_delay: float) -> Model:
    """From some pairs, whose units are pairs x 2 ``ends``."""
    is_slow = np.arange(len(IS_EVEN)) % N_WAVES < _SLOW_WAVES
    model = Model(
        mean=np.zeros(len(IS_EVEN)),
        variances=np.where(is_slow, *_FIRST_VARIANCES),
        peak_variances=np.full(2 * len(PEAK_WIDTHS), _FIRST_PEAK_VARIANCE),
        delays=DELAY_SHARES * longest_delay,
        decays=FIRST_DECAYS,
        log_shares=_log_shares(np.zeros(len(STATES.sizes))),
    )
    model = replace(model, mean=_estimate_mean(waves.values, 1 / (waves.noise + model.variances)))
    priors = initialize_priors(len(ends))
    scales = np.ones((len(ends), 1))
    noise = waves.noise
    for round_ in range(_ROUNDS):
        weights = 1 / (noise + scales * model.variances)
        if round_ in _DECAY_ROUNDS:
            model = replace(model, decays=_estimate_decays(model, waves, weights, priors))
        tables, probabilities, _ = compute_posterior(model, waves, weights, priors)
        priors = update_type_priors(tables, ends, priors)
        synapses, doubt = compute_kernel_moments(model, waves, probabilities)
        noise = _add_misfit_variance(waves, synapses)
        # Pairs with no synapse show the mean baseline best.
        mean = _estimate_mean(
            waves.values - synapses,
            weights * compute_type_posteriors(tables, priors)[:, :, 0].prod(axis=1)[:, None],
        )
        model = replace(model, mean=mean, log_shares=_log_shares(probabilities.sum(axis=(0, 1))))
        rest, heights = _subtract_nuisance_terms(model, waves.values - mean - synapses, weights)
        squares = np.square(rest) + doubt
        variances = _fit_monotone_variances(squares, noise, scales)
        scales = _estimate_scales(squares, noise, variances)
        model = replace(model, variances=variances, peak_variances=model.peak_variances * heights[:-1])
    return model


def compute_pair_weights(model: Model, waves: FourierCoefficients, priors: Float64Array) -> Float64Array:
    """One over each wave's variance, with each pair's own roughness, which is judged once its synapses are fitted."""
    weights = 1 / (waves.noise + model.variances)
    synapses, doubt = compute_kernel_moments(
        model, waves, compute_posterior(model, waves, weights, priors).chances
    )
    noise = _add_misfit_variance(waves, synapses)
    rest, _ = _subtract_nuisance_terms(model, waves.values - model.mean - synapses, weights)
    return 1 / (noise + _estimate_scales(np.square(rest) + doubt, noise, model.variances) * model.variances)


def _add_misfit_variance(waves: FourierCoefficients, synapses: Float64Array) -> Float64Array:
    """The noise, with what a very strong synapse leaves unexplained. That is neither a baseline nor a second synapse."""
    power = np.square(synapses).reshape(-1, 2, N_WAVES).mean(axis=1)
    # The error of a shape is sharper than the shape.
    return waves.noise + _MISFIT**2 * np.tile((power + power.mean(axis=1, keepdims=True)) / 2, 2)


def _estimate_mean(values: Float64Array, weights: Float64Array) -> Float64Array:
    """A pair has no first unit, so the mean has no sines. The pairs must agree on a wave, or a few synapses would set it."""
    information = weights.sum(axis=0) + np.finfo(np.float64).eps
    mean = (values * weights).sum(axis=0) / information * IS_EVEN
    spread = np.maximum(np.square(values * weights).sum(axis=0), information)
    return mean * (np.square(mean * information) > _CLEAR_MEAN * spread)


def _subtract_nuisance_terms(
    model: Model, rest: Float64Array, weights: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Less each pair's fit of the extras; and the factor by which each extra's variance should change (MacKay's rule)."""
    covariances = np.linalg.inv(compute_nuisance_information(model.extras, weights))
    sizes = np.einsum("pij,pj->pi", covariances, (rest * weights) @ model.extras.T)
    seen = (1 - np.diagonal(covariances, axis1=1, axis2=2)).sum(axis=0)
    return rest - sizes @ model.extras, (np.square(sizes).sum(axis=0) + 1) / (seen + 1)


def _log_likelihoods(squares: Numbers, variances: Numbers) -> Numbers:
    return -(np.log(variances) + squares / variances) / 2


def _fit_monotone_variances(squares: Float64Array, noise: Float64Array, scales: Float64Array) -> Float64Array:
    """The likeliest that never rise from one wave to a faster one, among the cosines and among the sines."""
    light = [own.astype(np.float32) for own in (squares, noise, scales)]
    gains = np.array(
        [_log_likelihoods(light[0], light[1] + light[2] * np.float32(own)).sum(axis=0) for own in _VARIANCES]
    )
    gains[:, 0] = 0.0  # The constant wave is left out.
    return np.concatenate([_VARIANCES[_find_monotone_path(half)] for half in np.hsplit(gains, 2)])


def _find_monotone_path(gains: Float64Array) -> Int64Array:
    """For each column a line, never a later one than the column before has, with the largest sum."""
    totals = gains.astype(np.float64)
    for column in range(gains.shape[1] - 2, -1, -1):
        totals[:, column] += np.maximum.accumulate(totals[:, column + 1])
    path = np.empty(gains.shape[1], dtype=np.int64)
    highest = len(gains) - 1
    for column in range(len(path)):
        highest = path[column] = int(totals[: highest + 1, column].argmax())
    return path


def _estimate_scales(squares: Float64Array, noise: Float64Array, variances: Float64Array) -> Float64Array:
    """Pairs x 1."""
    varies = variances > 0
    gains = [
        _log_likelihoods(squares[:, varies], noise[:, varies] + own * variances[varies]).sum(axis=1)
        for own in _ROUGHNESS
    ]
    return _ROUGHNESS[np.argmax(np.transpose(gains) - _ROUGH_GAIN * (_ROUGHNESS > 1), axis=1), None]


def _log_shares(counts: Float64Array) -> Float64Array:
    """From how often each state was seen. Within a kind, delay and size are independent."""
    shares = np.ones(len(counts))
    for kind, sizes in SIZES.items():
        table = counts[STATES.kinds == kind].reshape(-1, len(sizes))
        product = np.outer(table.sum(axis=1) + _DELAY_COUNT, table.sum(axis=0) + _SIZE_COUNT)
        shares[STATES.kinds == kind] = product.ravel() / product.sum()
    return np.log(shares)


def _estimate_decays(
    model: Model, waves: FourierCoefficients, weights: Float64Array, priors: Float64Array
) -> Float64Array:
    """For each kind, the decay under which the pairs are likeliest, each direction taken alone."""
    n_delays = len(model.delays)
    found = match_templates(model, waves, weights, build_kernels(model.delays, _DECAYS), both=False)
    best = []
    for kind in SIZES:
        is_own = STATES.kinds == kind
        shapes = STATES.shapes[is_own] - (kind - EXCITES) * n_delays
        totals = []
        for index in range(len(_DECAYS)):
            each = compute_state_likelihoods(
                found, waves.means, shapes + index * n_delays, STATES.sizes[is_own]
            )
            top = np.maximum(each.max(axis=2), 0.0)
            ratios = np.exp(each - top[:, :, None]) @ np.exp(model.log_shares[is_own])
            totals.append(
                (top + np.log(priors[:, :, kind] * ratios + (1 - priors[:, :, kind]) * np.exp(-top))).sum()
            )
        best.append(_DECAYS[np.argmax(totals)])
    return np.array(best)
