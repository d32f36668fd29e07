"""A recurrent network of neurons with exponential rates, step by step."""

import math

import numpy as np

from penselect._utils.jit import kernel
from penselect._utils.types import Float64Array, Int64Array


@kernel
def run_network(
    weights: Float64Array,
    delays: Int64Array,
    log_rates: Float64Array,
    gains: Float64Array,
    drive: Float64Array,
    probabilities: Float64Array,
    waits: Int64Array,
    rng: np.random.Generator,
) -> tuple[Int64Array, Int64Array]:
    """The step and the neuron of each spike.

    Parameters
    ----------
    weights, delays : (neurons, neurons)
        Delays are in steps, from 1 on.
    log_rates, gains : (neurons,)
        The first is for one step.
    drive : (steps,)
    probabilities : (2,)
        The share of an input that is left after one step, and the chance of a burst.
    waits : (3,)
        In steps: the refractory period, and the shortest and longest interval in a burst.
    rng : Generator
    """
    n_neurons = len(log_rates)
    n_slots = delays.max() + 1
    arriving = np.zeros((n_slots, n_neurons))
    inputs = np.zeros(n_neurons)
    free_at = np.zeros(n_neurons, np.int64)
    burst_at = np.full(n_neurons, -1)
    # A neuron fires when its summed rate has used up an exponential draw.
    left = np.empty(n_neurons)
    for neuron in range(n_neurons):
        left[neuron] = -math.log(1 - rng.random())
    steps = [0][:0]
    units = [0][:0]
    for now in range(len(drive)):
        slot = now % n_slots
        for neuron in range(n_neurons):
            inputs[neuron] = inputs[neuron] * probabilities[0] + arriving[slot, neuron]
            arriving[slot, neuron] = 0.0
            if now < free_at[neuron]:
                continue
            left[neuron] -= math.exp(log_rates[neuron] + gains[neuron] * drive[now] + inputs[neuron])
            if left[neuron] > 0 and now != burst_at[neuron]:
                continue
            left[neuron] = -math.log(1 - rng.random())
            free_at[neuron] = now + waits[0]
            if rng.random() < probabilities[1]:
                burst_at[neuron] = now + waits[1] + int(rng.random() * (waits[2] - waits[1]))
            for target in range(n_neurons):
                arriving[(now + delays[neuron, target]) % n_slots, target] += weights[neuron, target]
            steps.append(now)
            units.append(neuron)
    return np.array(steps), np.array(units)
