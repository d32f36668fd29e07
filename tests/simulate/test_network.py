import numpy as np
import pytest

from penselect import InputError, SpikeTrains
from penselect.simulate import SpikingNetwork

pytestmark = pytest.mark.kernels


def test_rates_delays_and_weights_are_as_given():
    network = SpikingNetwork(
        np.array([[0, np.log(3)], [0, 0]]), np.full((2, 2), 0.004), np.array([5.0, 10.0]), decay=0.01
    )
    spikes = SpikeTrains(*network.sample(4000, random_state=0))
    assert len(spikes.trains[0]) / 4000 == pytest.approx(5, rel=0.04)
    _, counts = spikes.correlogram(0, 1, width=0.001, reach=0.02)
    assert counts[21:24].mean() == pytest.approx(counts[:10].mean(), rel=0.15)
    assert counts[25] / counts[:10].mean() == pytest.approx(3**0.9, rel=0.15)
    assert np.diff(spikes.trains[1]).min() > 0.0014


def test_a_random_network_keeps_dales_law_and_its_seed():
    network = SpikingNetwork.random(20, random_state=0)
    assert (network.weights[:15] >= 0).all() and (network.weights[15:] <= 0).all()
    one, other = (network.sample(20, drive="theta", bursts=0.2, random_state=1) for _ in range(2))
    np.testing.assert_array_equal(one, other)
    with pytest.raises(InputError, match="2 x 2"):
        SpikingNetwork(network.weights, network.delays, np.ones(2))
