"""From correlograms to each ordered pair's synapse: its probability, its sign, its delay and its efficacy."""

from dataclasses import dataclass, replace

import numpy as np

from penselect._utils.parallel import one_blas_thread, run_tasks
from penselect._utils.types import BoolArray, Float64Array, Int64Array, Numbers
from penselect.spikes.synapses.correlograms import BINS, Correlograms, fill_censored_bins, find_censored_bins
from penselect.spikes.synapses.fourier import (
    FourierCoefficients,
    compute_fourier_coefficients,
    compute_unit_spectra,
)
from penselect.spikes.synapses.indirect_paths import IndirectPaths
from penselect.spikes.synapses.learning import FIRST_DECAYS, compute_pair_weights, fit_model
from penselect.spikes.synapses.likelihood import (
    Efficacies,
    Measures,
    compute_baseline_counts,
    compute_pair_likelihoods,
    estimate_efficacies_from_fit,
)
from penselect.spikes.synapses.model import (
    EXCITES,
    INHIBITS,
    Model,
    compute_posterior,
)
from penselect.spikes.synapses.result import Synapses
from penselect.spikes.synapses.type_prior import (
    compute_type_posteriors,
    initialize_priors,
    update_type_priors,
)

_MAX_LEARNED = 2000  # pairs, which show what all have in common
_PAIRS_PER_TASK = 1000
_PRIOR_ROUNDS = 8
_MIN_COINCIDENCES = 3  # in a whole correlogram. A pair with fewer says nothing.
# The chance that a correlogram has the same sharp peak or dip on both sides, with no synapse. Sorting errors make many.
_MIRROR_ON_A_SHANK = 0.1
_MIRROR_ELSEWHERE = 1e-6
_MIN_LEFT = 0.5  # of an efficacy, once the relays are taken out. Less may be the error of taking them out.


@dataclass(frozen=True, eq=False)
class _Pairs:
    """The unordered pairs to test."""

    correlograms: Correlograms
    ends: Int64Array
    n_blind: Int64Array
    log_mirrors: Float64Array
    spectra: Float64Array

    @classmethod
    def from_correlograms(cls, correlograms: Correlograms, shares_shank: BoolArray) -> "_Pairs":
        ends = np.transpose(np.triu_indices(len(shares_shank), 1))
        are_close = shares_shank[*ends.T]
        n_blind = find_censored_bins(correlograms, ends, are_close)
        # A pair that has lost spikes around 0 is on one shank, whether or not that is known.
        log_mirrors = np.log(np.where(are_close | (n_blind > 1), _MIRROR_ON_A_SHANK, _MIRROR_ELSEWHERE))
        return cls(
            correlograms,
            ends,
            n_blind,
            log_mirrors,
            compute_unit_spectra(correlograms),
        )

    def telling(self) -> "_Pairs":
        """Those with enough coincidences to say anything."""
        totals = self.correlograms.counts.sum(axis=2)
        kept = (totals + totals.T)[*self.ends.T] >= _MIN_COINCIDENCES
        return replace(
            self, ends=self.ends[kept], n_blind=self.n_blind[kept], log_mirrors=self.log_mirrors[kept]
        )

    def places_of(self, sources: Int64Array, targets: Int64Array) -> Int64Array:
        n_units = len(self.spectra)
        keys = np.minimum(sources, targets) * n_units + np.maximum(sources, targets)
        return (self.ends @ [n_units, 1]).searchsorted(keys)

    def model(self, longest_delay: float) -> Model:
        sample = np.sort(np.random.default_rng(0).permutation(len(self.ends))[:_MAX_LEARNED])
        return fit_model(self.waves(sample, self.sides(sample)), self.ends[sample], longest_delay)

    def sides(self, indices: Int64Array, relays: IndirectPaths | None = None) -> Float64Array:
        sides = self.correlograms.both_sides(*self.ends[indices].T)
        return fill_censored_bins(
            sides if relays is None else relays.taken_out(sides, self.ends[indices]), self.n_blind[indices]
        )

    def waves(self, indices: Int64Array, sides: Float64Array) -> FourierCoefficients:
        return compute_fourier_coefficients(sides, self.spectra[self.ends[indices]])


def find_synapses(
    correlograms: Correlograms, shares_shank: BoolArray, longest_delay: float, n_jobs: int | None
) -> Synapses:
    """Test all pairs. ``shares_shank`` is units x units, and ``longest_delay`` in bins."""
    pairs = _Pairs.from_correlograms(correlograms, shares_shank).telling()
    ends = pairs.ends
    if not len(ends):
        nothing = np.empty((0, 2, 2))
        return _select_synapse_types(
            ends,
            np.empty((0, 2, 3)),
            Measures(nothing, nothing, nothing, nothing.astype(np.int64)),
            FIRST_DECAYS,
        )
    with one_blas_thread:
        model = pairs.model(longest_delay)
        priors = initialize_priors(len(ends))
        tables, measures = _evaluate_pairs(pairs, model, np.arange(len(ends)), priors, None, n_jobs)
        priors = _iterate_priors(tables, ends, priors)
        probabilities = compute_type_posteriors(tables, priors)
        found = _select_synapse_types(ends, probabilities, measures, model.decays)

        # Confirm each pair given the other sources of its two units. What only shows then is an error of that sum.
        relays = IndirectPaths.from_correlograms(correlograms, model, found)
        if len(again := np.flatnonzero(relays.touches(ends))):
            tables, better = _evaluate_pairs(pairs, model, again, priors, relays, n_jobs)
            probabilities[again] = np.minimum(
                probabilities[again], compute_type_posteriors(tables, priors[again])
            )
            is_left = better.efficacies / (measures.efficacies[again] + np.finfo(np.float32).tiny) > _MIN_LEFT
            probabilities[again, :, EXCITES:] *= is_left
            for whole, part in zip(measures, better, strict=True):
                whole[again] = part
    return _select_synapse_types(ends, probabilities, measures, model.decays)


def measure_synapses(
    correlograms: Correlograms,
    shares_shank: BoolArray,
    longest_delay: float,
    found: Synapses,
    indices: Int64Array,
) -> Efficacies:
    """Some synapses that were ``found`` in other spikes, with their kernels as they were, against these baselines."""
    every = _Pairs.from_correlograms(correlograms, shares_shank)
    telling = every.telling()
    if not len(indices) or not len(telling.ends):
        return Efficacies(np.zeros(len(indices)), np.full(len(indices), np.inf), np.ones(len(indices)))
    sources, targets = found.sources[indices], found.targets[indices]
    own = every.places_of(sources, targets)
    with one_blas_thread:
        model = replace(telling.model(longest_delay), decays=found.decays)
        waves = every.waves(own, every.sides(own))
        priors = initialize_priors(len(own))
        weighed = compute_posterior(model, waves, compute_pair_weights(model, waves, priors), priors)
    scales = correlograms.scales(every.ends[own], model.kernels)
    both = estimate_efficacies_from_fit(
        model, waves, weighed, np.tile(found.shapes[indices, None, None], (1, 2, 1)), scales
    )
    values, variances, baselines = (each[np.arange(len(own)), (sources > targets) * 1, 0] for each in both)
    is_telling = waves.means * 2 * BINS >= _MIN_COINCIDENCES
    return Efficacies(values, np.where(is_telling, variances, np.inf), np.where(is_telling, baselines, 1.0))


def fit_baselines(
    correlograms: Correlograms, shares_shank: BoolArray, longest_delay: float, ends: Int64Array
) -> tuple[Float64Array, float]:
    """Some ordered pairs' baselines, as pairs x (after, before) x bins of counts; and the longer decay, in bins."""
    every = _Pairs.from_correlograms(correlograms, shares_shank)
    telling = every.telling()
    own = every.places_of(*ends.T)
    sides = every.sides(own)
    if not len(telling.ends):
        return np.zeros(sides.shape), float(FIRST_DECAYS.max())
    with one_blas_thread:
        model = telling.model(longest_delay)
        waves = every.waves(own, sides)
        priors = initialize_priors(len(own))
        weights = compute_pair_weights(model, waves, priors)
        baselines = compute_baseline_counts(
            model, sides, waves, weights, compute_posterior(model, waves, weights, priors)
        )
    is_reversed = (ends[:, 0] > ends[:, 1])[:, None, None]
    return np.where(is_reversed, baselines[:, ::-1], baselines), float(model.decays.max())


def _iterate_priors(tables: Float64Array, ends: Int64Array, priors: Float64Array) -> Float64Array:
    for _ in range(_PRIOR_ROUNDS):
        priors = update_type_priors(tables, ends, priors)
    return priors


def _evaluate_pairs(
    pairs: _Pairs,
    model: Model,
    indices: Int64Array,
    priors: Float64Array,
    relays: IndirectPaths | None,
    n_jobs: int | None,
) -> tuple[Float64Array, Measures]:
    parts = np.array_split(indices, -(-len(indices) // _PAIRS_PER_TASK))
    tasks = [(pairs, model, part, priors[part], relays) for part in parts]
    results = list(run_tasks(_evaluate_batch, tasks, n_jobs=n_jobs, label="Weighing synapses"))
    tables, *measures = map(np.concatenate, zip(*results, strict=True))
    return tables, Measures(*measures)


def _evaluate_batch(
    pairs: _Pairs, model: Model, indices: Int64Array, priors: Float64Array, relays: IndirectPaths | None
) -> tuple[Numbers, ...]:
    sides = pairs.sides(indices, relays)
    scales = pairs.correlograms.scales(pairs.ends[indices], model.kernels)
    tables, measures = compute_pair_likelihoods(
        model, sides, pairs.waves(indices, sides), priors, pairs.log_mirrors[indices], scales
    )
    return tables, *measures


def _select_synapse_types(
    ends: Int64Array, chances: Float64Array, measures: Measures, decays: Float64Array
) -> Synapses:
    inhibits = (chances[:, :, INHIBITS] > chances[:, :, EXCITES]).ravel()
    probabilities, scores, delays, efficacies, shapes = (
        np.where(inhibits, own[:, :, 1].ravel(), own[:, :, 0].ravel())
        for own in (chances[:, :, EXCITES:], *measures)
    )
    # A kernel that the counts themselves contradict only patches the fit of another.
    probabilities = probabilities * (np.where(inhibits, -efficacies, efficacies) > 0)
    return Synapses(
        ends.ravel(),
        ends[:, ::-1].ravel(),
        np.where(inhibits, -1, 1),
        probabilities,
        scores,
        delays,
        efficacies,
        shapes.astype(np.int64),
        decays,
    )
