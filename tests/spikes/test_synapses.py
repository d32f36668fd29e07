import numpy as np
import pandas as pd
import pytest
from samples import poisson_trains
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from penselect import (
    InputError,
    Raster,
    SpikeTrains,
    bootstrap_directed_graph,
    compare_directed_graphs,
    directed_graph,
    interaction_graph,
    load_result,
    read_spikes,
    save_result,
    timing_controls,
)
from penselect.simulate import SpikingNetwork
from penselect.spikes.synapses.correlograms import BINS, count_correlograms
from penselect.spikes.synapses.fourier import compute_fourier_coefficients, compute_unit_spectra
from penselect.spikes.synapses.learning import fit_model
from penselect.spikes.synapses.model import STATES, build_templates, compute_posterior


def signed(graph):
    return set(map(tuple, graph.edges[["source", "target", "sign"]].to_numpy().tolist()))


def poisson(rng, rate, seconds=1200):
    return np.sort(rng.uniform(0, seconds, rng.poisson(rate * seconds)))


def passed_on(rng, times, share, delay=0.002):
    chosen = times[rng.random(len(times)) < share]
    return chosen + delay + rng.exponential(0.001, len(chosen))


@pytest.mark.kernels
def test_correlograms_equal_all_differences():
    rng = np.random.default_rng(0)
    trains = [np.sort(rng.uniform(0, 5000, size)) for size in (300, 0, 150)]
    counts = count_correlograms(trains, 0.0, 1).counts
    for one, other in np.ndindex(3, 3):
        lags = (trains[other] - trains[one][:, None]).ravel()
        np.testing.assert_array_equal(counts[one, other], np.histogram(lags[lags > 0], BINS, (0, BINS))[0])


@pytest.mark.kernels
def test_likelihoods_equal_those_of_a_dense_normal():
    rng = np.random.default_rng(0)
    times, units = SpikingNetwork.random(6, density=0.3, random_state=0).sample(
        300, bursts=0.2, random_state=0
    )
    correlograms = count_correlograms([2000 * times[units == unit] for unit in range(6)], 0.0, 1)
    ends = np.transpose(np.triu_indices(6, 1))
    waves = compute_fourier_coefficients(
        correlograms.both_sides(*ends.T), compute_unit_spectra(correlograms)[ends]
    )
    waves.means[:] = np.inf  # as if no count were rare
    model = fit_model(waves, ends, 10.0)
    variances = waves.noise + model.variances
    priors = rng.dirichlet(np.ones(3), (15, 2))
    found = compute_posterior(model, waves, 1 / variances, priors)

    pair = 3
    law = multivariate_normal(cov=np.diag(variances[pair]) + model.extras.T @ model.extras)
    forth, back = (
        build_templates(model.kernels)[:, STATES.shapes]
        * STATES.sizes[:, None]
        * waves.spectra[pair][:, None]
    )
    joint = law.logpdf(waves.values[pair] - model.mean - forth[:, None] - back)
    joint += model.log_shares[:, None] + model.log_shares - joint[0, 0]
    tables = [
        [logsumexp(joint[STATES.kinds == one][:, STATES.kinds == other]) for other in range(3)]
        for one in range(3)
    ]
    np.testing.assert_allclose(found.tables[pair], tables, atol=1e-3)
    joint += np.log(priors[pair, 0, STATES.kinds, None] * priors[pair, 1, STATES.kinds])
    np.testing.assert_allclose(
        found.chances[pair, 0], np.exp(joint - logsumexp(joint)).sum(axis=1), atol=1e-3
    )


@pytest.mark.parametrize("drive", ["none", "up-down", "theta", "stimulus"])
def test_uncoupled_units_stay_apart_under_any_drive(drive):
    def n_edges(seed):
        network = SpikingNetwork.random(8, density=0, random_state=seed)
        spikes = SpikeTrains(*network.sample(200, drive=drive, bursts=0.3 * (seed % 2), random_state=seed))
        return len(directed_graph(spikes, n_jobs=1).edges)

    assert sum(n_edges(seed) > 0 for seed in range(30)) <= 3


@pytest.mark.parametrize(("drive", "slowness"), [("up-down", 1.0), ("theta", 1.8)])
def test_synapses_are_found_with_their_signs_and_delays(drive, slowness):
    base = SpikingNetwork.random(16, random_state=0)
    network = SpikingNetwork(base.weights, slowness * base.delays, base.rates, slowness * base.decay)
    edges = directed_graph(SpikeTrains(*network.sample(1200, drive=drive, bursts=0.2, random_state=0))).edges
    ends = edges["source"].to_numpy(int), edges["target"].to_numpy(int)
    is_right = np.sign(network.weights[ends]) == edges["sign"]
    assert is_right.mean() >= 0.9
    assert is_right.sum() >= 0.75 * network.adjacency.sum()
    assert (edges["delay"] - network.delays[ends])[is_right].abs().median() < 0.0005
    assert (np.sign(edges["efficacy"]) == edges["sign"]).all()


def test_inhibition_under_up_and_down_states_is_negative():
    rng = np.random.default_rng(0)
    is_up = rng.random(2400) < 0.5
    a, b = (times[is_up[(2 * times).astype(int)]] for times in (poisson(rng, 20), poisson(rng, 20)))
    follows = a.searchsorted(b - 0.001) > a.searchsorted(b - 0.004)
    graph = directed_graph(SpikeTrains.from_trains({"A": a, "B": b[~follows | (rng.random(len(b)) < 0.5)]}))
    assert signed(graph) == {("A", "B", -1)}
    assert graph.edges["efficacy"].item() == pytest.approx(-0.5 * 20 * 0.003, rel=0.35)


def test_chains_and_recorded_common_input_make_no_edge():
    rng = np.random.default_rng(0)
    a = poisson(rng, 8)
    b = np.append(poisson(rng, 4), passed_on(rng, a, 0.2, 0.001))
    c = np.append(poisson(rng, 4), passed_on(rng, b, 0.2, 0.001))
    d = np.append(poisson(rng, 4), passed_on(rng, a, 0.2, 0.003))
    graph = directed_graph(SpikeTrains.from_trains({"a": a, "b": b, "c": c, "d": d}))
    assert signed(graph) == {("a", "b", 1), ("b", "c", 1), ("a", "d", 1)}
    assert graph.edges["efficacy"].tolist() == pytest.approx([0.2] * 3, rel=0.2)


@pytest.mark.parametrize("blind", [0.0008, 0.003])
def test_spikes_that_are_lost_around_zero_make_no_edge(blind):
    rng = np.random.default_rng(0)
    trains = {unit: poisson(rng, 15) for unit in "abc"}
    for one, other in ("ab", "ac", "bc"):
        times = trains[other]
        trains[other] = times[
            trains[one].searchsorted(times - blind) == trains[one].searchsorted(times + blind)
        ]
    assert not signed(directed_graph(SpikeTrains.from_trains(trains, shanks=dict.fromkeys("abc", 1))))


def test_no_lag_crosses_the_edge_of_an_epoch():
    starts = np.arange(0, 600, 0.5)
    trains = {
        unit: np.append(times, starts + shift)
        for (unit, times), shift in zip(poisson_trains("ab", 600).items(), (-0.001, 0.001), strict=True)
    }
    spikes = SpikeTrains.from_trains(trains)
    assert signed(directed_graph(spikes)) == {("a", "b", 1)}
    assert not signed(directed_graph(spikes, epochs=np.column_stack([starts, starts + 0.5])))


def test_the_example_from_spikes_from_a_raster_and_as_tables(examples, tmp_path):
    spikes = read_spikes(examples / "session")
    truth = [("s1c2", "s1c3"), ("s1c3", "s1c4"), ("s1c5", "s2c2"), ("s2c3", "s2c4"), ("s2c5", "s2c6")]
    graph = directed_graph(spikes, width=0.001, lags=5, n_jobs=1)
    tables = directed_graph(spikes, form="table")
    for own in (graph, tables, directed_graph(spikes.bin(0.001)), directed_graph(spikes, control="fwer")):
        assert signed(own) == {(*pair, 1) for pair in truth}
    assert tables.neighborhoods["s1c3"].neighbors == ("the past of s1c2", "the past of s1c3")
    assert len(directed_graph(spikes, forbidden=[("s1c3", "s1c2")]).edges) == 4
    assert not len(directed_graph(spikes, max_size=0).edges)
    pd.testing.assert_frame_equal(graph.edges, directed_graph(spikes, n_jobs=2).edges, check_exact=True)
    save_result(graph, tmp_path, spikes=spikes)
    pd.testing.assert_frame_equal(load_result(tmp_path).edges, graph.edges)


@pytest.mark.parametrize(
    "trains", [{"a": [1.0]}, {"a": [1.0, 2.0], "b": []}, {"a": [1.0, 1.1, 1.2], "b": [1.002, 1.102, 1.202]}]
)
def test_a_few_spikes_give_an_empty_graph(trains):
    assert not len(directed_graph(SpikeTrains.from_trains(trains, epochs=[(0, 3)])).edges)


def test_what_cannot_show_a_synapse_is_refused():
    trains = poisson_trains("ab", 100)
    with pytest.raises(InputError, match="steps of 10 ms"):
        directed_graph(SpikeTrains.from_trains({unit: times.round(2) for unit, times in trains.items()}))
    raster = SpikeTrains.from_trains(trains).bin(0.001)
    with pytest.raises(InputError, match="at most 20"):
        directed_graph(raster, lags=50)
    edges = interaction_graph(raster).edges
    for job in (
        directed_graph,
        lambda own: timing_controls(own, edges),
        lambda own: own.surrogate(jitter=0.05),
    ):
        with pytest.raises(InputError, match="keeps one in 4"):
            job(raster.thin(4))


def test_known_synapses(data):
    truth = set(map(tuple, np.load(data / "spikes/synapses/spikes.npz")["true_edges"].tolist()))
    found = {edge[:2] for edge in signed(directed_graph(read_spikes(data / "spikes/synapses")))}
    assert truth <= found
    assert len(found) <= 24


@pytest.mark.parametrize("name", ["neuroscope", "linear_track"])
def test_shifted_recordings_have_next_to_no_synapse(data, name):
    spikes = read_spikes(data / "spikes" / name)
    rng = np.random.default_rng(0)
    length = np.ptp(spikes.span)

    def shifted():
        return SpikeTrains.from_trains(
            {unit: (times + rng.uniform(0, length)) % length for unit, times in spikes.trains.items()}
        )

    assert np.mean([len(directed_graph(shifted()).edges) for _ in range(10)]) <= 0.5


def two_states(seed, changed=1.0):
    """One network asleep, and then awake with other rates and rhythms. ``changed`` scales its first synapse."""
    network = SpikingNetwork.random(8, density=0.2, random_state=seed)
    strongest = np.unravel_index(network.weights.argmax(), (8, 8))
    network.weights[strongest] = 2.2
    weights = network.weights.copy()
    weights[strongest] *= changed
    awake = SpikingNetwork(weights, network.delays, network.rates * np.linspace(0.7, 2, 8))
    states = {
        "sleep": SpikeTrains(*network.sample(900, drive="up-down", bursts=0.2, random_state=seed)),
        "wake": SpikeTrains(*awake.sample(600, drive="theta", random_state=seed + 1)),
    }
    return states, strongest


def test_other_rates_and_rhythms_change_no_synapse():
    assert (
        sum(compare_directed_graphs(two_states(seed)[0], n_jobs=1).pvalue <= 0.05 for seed in range(20)) <= 2
    )


def test_a_lost_synapse_is_found_and_saved(tmp_path):
    states, lost = two_states(1, changed=0.0)
    result = compare_directed_graphs(states)
    (edge,) = result.edges.query("changed").itertuples()
    assert (edge.source, edge.target, edge.strength_wake) == (*lost, 0)
    assert abs(edge.efficacy_wake) < edge.efficacy_sleep / 3
    save_result(result, tmp_path)
    pd.testing.assert_frame_equal(load_result(tmp_path).edges, result.edges)
    with pytest.raises(InputError, match="Only some have: 7"):
        compare_directed_graphs(states | {"wake": states["wake"].without({7: "lost"})})


def test_a_unit_that_falls_silent_and_conditions_with_no_synapse_are_no_change():
    rng = np.random.default_rng(0)
    a = poisson(rng, 5, 300)
    linked = SpikeTrains.from_trains({"a": a, "b": passed_on(rng, a, 0.3), "c": poisson(rng, 5, 300)})
    silent = SpikeTrains.from_trains({"a": [], "b": poisson(rng, 5, 300), "c": poisson(rng, 5, 300)})
    result = compare_directed_graphs({1: linked, 2: silent})
    assert (result.pvalue, result.edges["efficacy_2"].isna().tolist()) == (1, [True])
    assert compare_directed_graphs({1: silent, 2: silent}).edges.empty


def test_a_synapse_of_a_short_stretch_is_not_stable():
    rng = np.random.default_rng(0)
    a, c = poisson(rng, 5), poisson(rng, 5)
    b = np.append(poisson(rng, 3), passed_on(rng, a, 0.1))
    d = np.append(poisson(rng, 3), passed_on(rng, c[c < 25], 0.9))
    spikes = SpikeTrains.from_trains({"a": a, "b": b, "c": c, "d": d})
    one, two = (bootstrap_directed_graph(spikes, n_resamples=20, n_jobs=n_jobs).edges for n_jobs in (1, 2))
    assert one["frequency"].tolist() == pytest.approx([1, 0.5], abs=0.25)
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_a_matrix_of_counts_gives_its_rasters_graphs(examples):
    raster = read_spikes(examples / "session").bin(0.002)
    counts = np.asarray(raster)
    named = Raster.from_counts(pd.DataFrame(counts, columns=raster.units), 0.002)
    assert signed(directed_graph(named)) == signed(directed_graph(raster))
    assert {(0, 1, 1), (1, 2, 1), (3, 5, 1), (6, 7, 1), (8, 9, 1)} <= signed(
        directed_graph(counts, width=0.002)
    )
    for matrix, message in ((counts[:5], "Transpose"), (counts / 2, "whole numbers")):
        with pytest.raises(InputError, match=message):
            directed_graph(matrix, width=0.002)
    with pytest.raises(InputError, match="needs its width"):
        directed_graph(counts)


def test_efficacy_counts_only_the_time_in_which_the_target_was_observed():
    rng = np.random.default_rng(0)
    a = poisson(rng, 8)
    b = np.append(poisson(rng, 8), passed_on(rng, a, 0.1))
    spikes = SpikeTrains.from_trains({"a": a, "b": b[b < 300]}, observed={"b": [(0, 300)]})
    assert directed_graph(spikes).edges["efficacy"].tolist() == pytest.approx([0.1], rel=0.25)


def test_synapses_in_both_directions_are_found():
    rng = np.random.default_rng(0)
    trains = {unit: poisson(rng, 8, 600) for unit in range(12)}
    trains |= {
        0: np.append(trains[0], passed_on(rng, trains[1], 0.07)),
        1: np.append(trains[1], passed_on(rng, trains[0], 0.1)),
    }
    assert signed(directed_graph(SpikeTrains.from_trains(trains))) == {(0, 1, 1), (1, 0, 1)}


def test_synchrony_with_small_latencies_makes_next_to_no_edge():
    def n_edges(rng):
        events = poisson(rng, 3, 600)
        joined = (events[rng.random(len(events)) < 0.3] + rng.uniform(0, 0.003) for _ in range(10))
        trains = [np.append(poisson(rng, 5, 600), rng.normal(own, 0.002)) for own in joined]
        return len(directed_graph(SpikeTrains.from_trains(dict(enumerate(trains)))).edges)

    assert np.mean([n_edges(np.random.default_rng(seed)) for seed in range(6)]) <= 1
