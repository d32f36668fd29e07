"""The prior chance that a unit excites or inhibits another. By Dale's law, a unit does only one of the two."""

import numpy as np
from scipy.special import softmax

from penselect._utils.types import Float64Array, Int64Array

_FIRST_CHANCE = 0.02  # of each kind of synapse
# This share of a unit's synapses seem to be of the other kind, as those through one interneuron do.
_AGAINST_TYPE = 0.01
# Beforehand, this many synapses of each kind count as seen in so many pairs, which keeps noise empty.
_SEEN_SYNAPSES = 0.1
_SEEN_PAIRS = 10.0
_MAX_CHANCE = 0.5
_MIN_CHANCE = 1e-12


def initialize_priors(n_pairs: int) -> Float64Array:
    """Pairs x directions x (none, excitation, inhibition)."""
    return np.tile([1 - 2 * _FIRST_CHANCE, _FIRST_CHANCE, _FIRST_CHANCE], (n_pairs, 2, 1))


def compute_type_posteriors(tables: Float64Array, priors: Float64Array) -> Float64Array:
    """The posterior, shaped as the priors, from pairs x kinds x kinds of log-likelihoods."""
    joint = (
        np.exp(tables - tables.max(axis=(1, 2), keepdims=True))
        * priors[:, 0, :, None]
        * priors[:, 1, None, :]
    )
    joint /= joint.sum(axis=(1, 2), keepdims=True)
    return np.stack([joint.sum(axis=2), joint.sum(axis=1)], axis=1)


def update_type_priors(tables: Float64Array, ends: Int64Array, priors: Float64Array) -> Float64Array:
    """Better priors, from the rates of synapses and each source's type. A synapse has no say in its own source's type."""
    probabilities = compute_type_posteriors(tables, priors).reshape(-1, 3)
    likelihoods = np.maximum(probabilities, _MIN_CHANCE) / priors.reshape(-1, 3)
    sources = ends.ravel()
    own_kind = np.where(np.eye(2, dtype=bool), 1.0, _AGAINST_TYPE)
    # Each type's share of the pairs is what its synapses make it, since few units of a type may show any.
    types = np.full((len(sources), 2), 0.5)
    for _ in range(2):
        rates = (probabilities[:, 1:].sum(axis=0) + _SEEN_SYNAPSES) / (types.sum(axis=0) + _SEEN_PAIRS)
        synapses = np.minimum(own_kind * rates, _MAX_CHANCE)
        by_type = np.column_stack([1 - synapses.sum(axis=1), synapses])
        each = np.log(likelihoods @ by_type.T)
        by_unit = np.column_stack([np.bincount(sources, own) for own in each.T])
        shares = (types.sum(axis=0) + _SEEN_PAIRS) / (len(types) + 2 * _SEEN_PAIRS)
        types = softmax(by_unit[sources] - each + np.log(shares), axis=1)
    return (types @ by_type).reshape(priors.shape)
