"""Spiking networks whose synapses are known."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.signal import lfilter

from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect._utils.validation import check_between, check_choice, check_count
from penselect.errors import InputError
from penselect.simulate.network_kernels import run_network

Drive = Literal["none", "up-down", "theta", "stimulus"]

_STEP = 0.0005  # seconds
_MAX_STEPS = 2e7
_CLOCK = 30_000  # Hz, of the times that come out
_REFRACTORY = 0.002
_BURST_INTERVALS = (0.003, 0.008)
# The drives: mean seconds of an up and a down state, and the rate in the second; theta's frequency, its depth in log
# rate, and how it wanders; and a stimulus every second, with the peak and the time course of its response.
_UP_DOWN = (0.7, 0.3)
_DOWN_RATE = 0.05
_THETA_HERTZ = 8.0
_THETA_DEPTH = 0.8
_THETA_WANDER = (0.7, 0.5)  # Hz, seconds
_RESPONSE_GAIN = 1.5
_RESPONSE_SECONDS = 0.04


@dataclass(frozen=True, eq=False)
class SpikingNetwork:
    """Neurons whose log rate is their own, plus a shared drive, plus a decaying term for each recent spike of a source.

    Parameters
    ----------
    weights : (neurons, neurons)
        The peak change in the log rate of each column's neuron, after a spike of the row's.
    delays : (neurons, neurons)
        In seconds.
    rates : (neurons,)
        In Hz, with no input.
    decay : float
        Of a synapse's effect, in seconds.

    Examples
    --------
    >>> from penselect import SpikeTrains, directed_graph
    >>> network = SpikingNetwork.random(10, random_state=0)
    >>> graph = directed_graph(SpikeTrains(*network.sample(900, drive="up-down", random_state=0)))
    >>> bool((graph.adjacency <= network.adjacency).all()), len(graph.edges) > 5
    (True, True)
    """

    weights: Float64Array
    delays: Float64Array
    rates: Float64Array
    decay: float = 0.003

    def __post_init__(self) -> None:
        shape = (len(self.rates),) * 2
        if np.shape(self.weights) != shape or np.shape(self.delays) != shape:
            raise InputError(
                f"weights and delays must be {shape[0]} x {shape[0]}, with a line for each rate."
            )
        if not (np.min(self.rates) > 0 and np.min(self.delays) >= 0 and np.isfinite(self.weights).all()):
            raise InputError("rates must be above 0, delays 0 or more, and weights finite.")
        check_between("decay", self.decay)

    @classmethod
    def random(
        cls,
        n_neurons: int,
        *,
        density: float = 0.1,
        inhibitory: float = 0.25,
        random_state: RandomState = None,
    ) -> "SpikingNetwork":
        """A recurrent network in which the last neurons only inhibit and fire faster, and the others only excite.

        Parameters
        ----------
        n_neurons : int
        density : float
            The chance of each excitatory synapse. An inhibitory one has twice that.
        inhibitory : float
            The share of the neurons.
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        SpikingNetwork
        """
        check_count("n_neurons", n_neurons, 2)
        rng = make_generator(random_state)
        shape = (n_neurons, n_neurons)
        inhibits = np.arange(n_neurons) >= n_neurons * (1 - inhibitory)
        weights = np.where(inhibits[:, None], -rng.uniform(0.6, 1.5, shape), rng.uniform(0.4, 1.5, shape))
        weights *= (rng.random(shape) < density * (1 + inhibits[:, None])) & ~np.eye(n_neurons, dtype=bool)
        return cls(weights, rng.uniform(0.001, 0.003, shape), rng.uniform(2, 6, n_neurons) * (1 + inhibits))

    @property
    def adjacency(self) -> BoolArray:
        """Neurons x neurons, with sources in rows."""
        return np.asarray(self.weights) != 0

    def sample(
        self, seconds: float, *, drive: Drive = "none", bursts: float = 0.0, random_state: RandomState = None
    ) -> tuple[Float64Array, Int64Array]:
        """Run the network.

        Parameters
        ----------
        seconds : float
        drive : {"none", "up-down", "theta", "stimulus"}
            What all neurons share, each with a gain of its own. A stimulus comes at every whole second.
        bursts : float
            The chance that a spike is followed by another within 3 to 8 ms.
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        times, units : ndarray
            As ``SpikeTrains`` takes them.
        """
        check_between("seconds", seconds, 0, _MAX_STEPS * _STEP)
        check_choice("drive", drive, get_args(Drive))
        if not 0 <= bursts < 1:
            raise InputError(f"bursts must be from 0 to below 1, not {bursts!r}.")
        rng = make_generator(random_state)
        steps, units = run_network(
            np.ascontiguousarray(self.weights, dtype=np.float64),
            np.maximum(np.rint(np.asarray(self.delays) / _STEP), 1).astype(np.int64),
            np.log(np.asarray(self.rates, dtype=np.float64) * _STEP),
            rng.uniform(0.7, 1.3, len(self.rates)),
            _log_drive(drive, np.arange(round(seconds / _STEP), dtype=np.float64) * _STEP, rng),
            np.array([np.exp(-_STEP / self.decay), bursts]),
            np.rint(np.array([_REFRACTORY, *_BURST_INTERVALS]) / _STEP).astype(np.int64),
            rng,
        )
        return np.floor((steps + rng.random(len(steps))) * _STEP * _CLOCK) / _CLOCK, units


def _log_drive(drive: Drive, clock: Float64Array, rng: np.random.Generator) -> Float64Array:
    match drive:
        case "up-down":
            switches = rng.gamma(2, np.array(_UP_DOWN) / 2, (2 * int(clock[-1]) + 20, 2)).cumsum()
            return switches.searchsorted(clock) % 2 * np.log(_DOWN_RATE)
        case "theta":
            keep = np.exp(-_STEP / _THETA_WANDER[1])
            wander = lfilter([(1 - keep**2) ** 0.5], [1, -keep], rng.normal(size=len(clock)))
            return _THETA_DEPTH * np.sin(
                2 * np.pi * _STEP * np.cumsum(_THETA_HERTZ + _THETA_WANDER[0] * wander)
            )
        case "stimulus":
            since = clock % 1 / _RESPONSE_SECONDS
            return _RESPONSE_GAIN * since * np.exp(1 - since)
    return np.zeros(len(clock))
