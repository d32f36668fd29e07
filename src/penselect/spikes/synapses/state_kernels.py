"""The likelihood of each pair of states of a pair of units: no synapse or one of some kernels, in each direction."""

import math

import numpy as np

from penselect._utils.jit import fused_kernel, fused_step
from penselect._utils.types import Float64Array, Int64Array

_NEGLIGIBLE = 12.0  # in log-likelihood, below the best of its own kinds


@fused_step
def _fill_block(
    joint: Float64Array, forths: Int64Array, backs: Int64Array, by_forth: Float64Array, by_back: Float64Array
) -> float:
    """Sum a block of log-likelihoods' exponentials, less their top, over each line and each column. Returns the top."""
    top = -np.inf
    for forth in range(forths[0], forths[1]):
        for value in joint[forth, backs[0] : backs[1]]:
            top = max(top, value)
    for back in range(backs[0], backs[1]):
        by_back[back] = 0.0
    for forth in range(forths[0], forths[1]):
        total = 0.0
        for back in range(np.uint64(backs[0]), np.uint64(backs[1])):
            below = joint[forth, back] - top
            if below > -_NEGLIGIBLE:
                term = math.exp(below)
                total += term
                by_back[back] += term
        by_forth[forth] = total
    return top


@fused_kernel
def sum_states(
    alone: Float64Array,
    overlaps: Float64Array,
    shapes: Int64Array,
    sizes: Float64Array,
    firsts: Int64Array,
    priors: Float64Array,
    tables: Float64Array,
    probabilities: Float64Array,
) -> None:
    """Sum the likelihoods of the states by their kinds, and find each state's posterior chance.

    Parameters
    ----------
    alone : (pairs, 2, states)
        Each state's log-likelihood in each direction, were there no synapse in the other, plus the log of its share of
        its kind.
    overlaps : (pairs, shapes, shapes)
        The information that a forward and a backward kernel share.
    shapes, sizes : (states,)
        Each state's kernel and its size.
    firsts : (4,)
        Where the states of each kind begin, which are none, excitation and inhibition; and then their number.
    priors : (pairs, 2, 3)
        The log chance of each kind, in each direction.
    tables : (pairs, 3, 3)
        Receives the log-likelihood of each two kinds.
    probabilities : (pairs, 2, states)
        Zeros. Receives the posterior chances.
    """
    n_states = len(sizes)
    shared = np.empty((overlaps.shape[1], n_states))
    joint = np.empty((n_states, n_states))
    tops = np.empty((3, 3))
    by_forth = np.empty((3, n_states))  # each state's sum, for each kind in the other direction
    by_back = np.empty((3, n_states))
    for pair in range(len(alone)):
        for shape in range(len(shared)):
            for back in range(n_states):
                shared[shape, back] = overlaps[pair, shape, np.uint64(shapes[back])] * sizes[back]
        for forth in range(n_states):
            own = shared[shapes[forth]]
            for back in range(n_states):
                joint[forth, back] = alone[pair, 0, forth] + alone[pair, 1, back] - sizes[forth] * own[back]

        best = -np.inf
        for one in range(3):
            for other in range(3):
                top = _fill_block(
                    joint, firsts[one : one + 2], firsts[other : other + 2], by_forth[other], by_back[one]
                )
                total = 0.0
                for forth in range(firsts[one], firsts[one + 1]):
                    total += by_forth[other, forth]
                tables[pair, one, other] = top + math.log(total)
                tops[one, other] = top + priors[pair, 0, one] + priors[pair, 1, other]
                best = max(best, tops[one, other])

        total = 0.0
        for one in range(3):
            for other in range(3):
                weight = math.exp(tops[one, other] - best)
                for forth in range(firsts[one], firsts[one + 1]):
                    probabilities[pair, 0, forth] += weight * by_forth[other, forth]
                    total += weight * by_forth[other, forth]
                for back in range(firsts[other], firsts[other + 1]):
                    probabilities[pair, 1, back] += weight * by_back[one, back]
        for state in range(n_states):
            probabilities[pair, 0, state] /= total
            probabilities[pair, 1, state] /= total
