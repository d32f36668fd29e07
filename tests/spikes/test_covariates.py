import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from penselect import (
    InputError,
    SpikeTrains,
    bootstrap_graph,
    compare_graphs,
    directed_graph,
    interaction_graph,
    load_result,
    read_series,
    save_result,
    summarize,
)

SECONDS = 300
TRIALS = np.column_stack([np.arange(SECONDS), np.arange(SECONDS) + 1.0])


def driven(rng, rate_of, n_units, most):
    """Poisson units with the rates ``rate_of(unit, times)``, and no other link."""
    trains = {}
    for unit in range(n_units):
        times = np.sort(rng.uniform(0, SECONDS, most * SECONDS))
        trains[unit] = times[rng.random(len(times)) * most < rate_of(unit, times)]
    return SpikeTrains.from_trains(trains, epochs=[(0, SECONDS)])


def with_synapse(rng, spikes):
    extra = spikes.trains[0][rng.random(len(spikes.trains[0])) < 0.1] + 0.002
    return SpikeTrains.from_trains(
        spikes.trains | {1: np.append(spikes.trains[1], extra)}, epochs=spikes.epochs
    )


def responses(rng, n_units=20):
    latencies = rng.uniform(0.1, 0.14, n_units)
    return driven(
        rng, lambda unit, times: 3 + 60 * np.exp(-(((times % 1 - latencies[unit]) / 0.04) ** 2)), n_units, 63
    )


def test_a_shared_stimulus_links_no_units_given_the_trials():
    rng = np.random.default_rng(0)
    spikes = with_synapse(rng, responses(rng))
    assert len(interaction_graph(spikes.bin(0.01)).edges) > 20
    given = spikes.given(trials=TRIALS)
    graph = interaction_graph(given.bin(0.01))
    assert graph.pairs == {frozenset((0, 1))}
    uncoupled = (responses(np.random.default_rng(seed)).given(trials=TRIALS) for seed in range(20))
    assert sum(len(directed_graph(own).edges) > 0 for own in uncoupled) <= 2
    finding = summarize(graph).partition("\n\n")[0]
    assert finding.startswith("1 edge among 20 units, from 30,000 bins.")
    assert "All are given time in trial." in finding


def test_the_shift_predictor_takes_out_responses_as_sharp_as_a_synapse():
    rng = np.random.default_rng(0)
    latencies = 0.02 + 0.003 * rng.permutation(8)
    spikes = driven(
        rng, lambda unit, times: 5 + 250 * np.exp(-(((times % 0.5 - latencies[unit]) / 0.002) ** 2)), 8, 255
    )
    spikes = with_synapse(rng, spikes)
    assert len(directed_graph(spikes).edges) > 3
    assert directed_graph(spikes.given(trials=np.vstack([TRIALS, TRIALS + SECONDS]) / 2)).pairs == {
        frozenset((0, 1))
    }


def test_each_stimulus_has_its_own_response():
    rng = np.random.default_rng(0)
    is_loud = rng.random(SECONDS) < 0.5
    spikes = driven(rng, lambda unit, times: 4 + 80 * is_loud[times.astype(int)] * (times % 1 < 0.1), 6, 84)
    assert len(interaction_graph(spikes.given(trials=TRIALS).bin(0.01)).edges) > 5
    assert not interaction_graph(
        spikes.given(trials={"loud": TRIALS[is_loud], "soft": TRIALS[~is_loud]}).bin(0.01)
    ).pairs


def wandering(rng):
    """Times at 30 Hz, a position in a box of side 1, and a heading in radians."""
    times = np.arange(30 * SECONDS + 1) / 30
    heading = rng.normal(0, 0.3, len(times)).cumsum()
    path = (0.02 * np.column_stack([np.cos(heading), np.sin(heading)])).cumsum(axis=0)
    return times, np.abs(path % 2 - 1), heading % (2 * np.pi)


def test_place_and_direction_cells_are_apart_given_the_behavior(tmp_path):
    rng = np.random.default_rng(0)
    times, position, heading = wandering(rng)

    def rate_of(unit, own):
        sample = np.rint(own * 30).astype(int)
        if unit < 4:
            return 1 + 40 * np.exp(-np.square(position[sample] - 0.3 - 0.05 * unit).sum(axis=1) / 0.08)
        return 1 + 40 * np.exp(2 * np.cos(heading[sample] - 0.2 * unit + 1) - 2)

    spikes = driven(rng, rate_of, 8, 41)
    assert len(interaction_graph(spikes.bin(0.01)).edges) >= 8
    table = pd.DataFrame(
        {"time (ms)": 1000 * times, "x": position[:, 0], "y": position[:, 1], "heading": np.degrees(heading)}
    )
    graph = interaction_graph(spikes.given(table, circular="heading", speed="position").bin(0.01))
    assert (graph.pairs, graph.covariates) == (set(), ("position", "heading", "speed"))
    save_result(graph, tmp_path, spikes=spikes)
    assert load_result(tmp_path).covariates == graph.covariates


def test_the_population_rate_thins_out_shared_states_and_keeps_synapses():
    rng = np.random.default_rng(0)
    is_up = rng.random(2 * SECONDS) < 0.5
    spikes = with_synapse(
        rng, driven(rng, lambda unit, times: 0.5 + 15 * is_up[(2 * times).astype(int)], 25, 16)
    )
    plain, given = (interaction_graph(own.bin(0.01)).pairs for own in (spikes, spikes.given(population=True)))
    assert frozenset((0, 1)) in given
    assert len(given) < len(plain) / 5


def codes(spikes, series):
    return spikes.given({"position": series}).bin(0.1).covariates[0].codes


def test_every_form_of_a_series_gives_the_same_levels(tmp_path):
    nap, pynwb = pytest.importorskip("pynapple"), pytest.importorskip("pynwb")
    rng = np.random.default_rng(0)
    times, position, _ = wandering(rng)
    spikes = responses(rng, 2)
    expected = codes(spikes, (times, position))
    steps = np.minimum(
        (position[np.rint((np.arange(3000) + 0.5) * 3 - 1e-6).astype(int)] * 10).astype(int), 9
    )
    assert np.mean(expected == steps @ [1, 10]) > 0.7

    file = pynwb.NWBFile("a session", "id", datetime.now(UTC))
    file.add_acquisition(pynwb.TimeSeries(name="position", data=position, unit="m", timestamps=times))
    with pynwb.NWBHDF5IO(tmp_path / "s.nwb", "w") as io:
        io.write(file)
    frame = pd.DataFrame(position, index=times, columns=["x", "y"])
    frame.rename_axis("Time").to_csv(tmp_path / "s.csv")
    forms = [
        frame[::-1],
        nap.TsdFrame(times, position),
        file.acquisition["position"],
        read_series(tmp_path / "s.nwb", ["position"])["position"],
        read_series(tmp_path / "s.csv")["position"],
    ]
    for form in forms:
        assert np.mean(codes(spikes, form) == expected) > 0.95
    with pytest.raises(InputError, match="The file has position"):
        read_series(tmp_path / "s.nwb")


def test_labels_hold_and_lost_tracking_is_a_gap():
    spikes = responses(np.random.default_rng(0), 2)
    assert (
        codes(spikes, ([0, 100, 200], ["rest", "run", "rest"])).tolist()
        == [0] * 1000 + [1] * 1000 + [0] * 1000
    )
    times = np.append(np.arange(0, 100, 0.1), np.arange(130, 301, 0.1))
    raster = spikes.given({"pupil": (times, np.sin(times))}).bin(0.1)
    assert raster.to_field().remarks == ("pupil is unknown in 10% of the bins.",)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"series": {"v": (np.arange(300.0) + 1e7, np.arange(300))}}, "Are its times in seconds"),
        ({"series": {"v": (1000 * np.arange(300.0), np.arange(300))}}, "in milliseconds"),
        ({"series": {"v": (np.arange(300), np.arange(200))}}, "one time for each"),
        ({"series": {"v": np.arange(300)}}, r"is \(times, values\)"),
        ({"series": pd.DataFrame({"v": range(300)})}, "column or an index of times"),
        ({"series": {0: (np.arange(300), np.arange(300))}}, "name of its own"),
        ({"series": {"v": (np.arange(300), np.ones((300, 4)))}}, "3 at most"),
        ({"circular": ["v"]}, "circular: there is no column 'v'"),
        ({"trials": [(0, 5)]}, "several trials"),
    ],
)
def test_bad_covariates_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        responses(np.random.default_rng(0), 2).given(**arguments).bin(0.1)


def test_comparisons_resamples_and_the_command_keep_the_covariates(run, tmp_path):
    rng = np.random.default_rng(0)
    spikes = with_synapse(rng, responses(rng, 5))
    given = spikes.given(trials=TRIALS)
    result = compare_graphs({half: given.bin(0.01, epochs=own) for half, own in enumerate(given.halves())})
    assert result.edges[["source", "target", "changed"]].to_numpy().tolist() == [[0, 1, False]]
    assert bootstrap_graph(given.bin(0.02).thin(2), n_resamples=3).pairs == {frozenset((0, 1))}

    pd.DataFrame({"time": spikes.times, "unit": spikes.units}).to_csv(tmp_path / "spikes.csv", index=False)
    pd.DataFrame(TRIALS, columns=["start", "end"]).to_csv(tmp_path / "trials.csv", index=False)
    times, position, heading = wandering(rng)
    pd.DataFrame({"t": times, "x": position[:, 0], "Heading": heading, "other": 0}).to_csv(
        tmp_path / "b.csv", index=False
    )
    typed = [
        "--trials",
        tmp_path / "trials.csv",
        "--series",
        tmp_path / "b.csv",
        "--given",
        "position,Heading",
    ]
    for more in (["--circular", "heading"], ["--lags", 5]):
        saved = json.loads(run("spikes", tmp_path / "spikes.csv", *typed, *more, "--json"))
        assert (len(saved["edges"]), saved["covariates"]) == (1, ["position", "Heading", "time in trial"])


def test_a_true_edge_survives_many_covariates():
    rng = np.random.default_rng(0)
    times, position, heading = wandering(rng)
    spikes = with_synapse(rng, responses(rng, 3)).given(
        {"position": (times, position), "heading": (times, heading)}, speed="position"
    )
    assert interaction_graph(spikes.given(trials=2 * TRIALS[: SECONDS // 2]).bin(0.01)).pairs == {
        frozenset((0, 1))
    }
    with pytest.raises(InputError, match="600 bins allow 60: position"):
        interaction_graph(spikes.bin(0.5))


def test_a_response_that_many_stimuli_share_keeps_its_fine_steps():
    rng = np.random.default_rng(0)
    graph = interaction_graph(
        responses(rng, 5).given(trials={own: TRIALS[own::30] for own in range(30)}).bin(0.01)
    )
    assert not graph.pairs
    assert "time for each stimulus is taken in steps of 170 ms" in graph.remarks[-1]


def test_trials_leave_most_of_an_efficacy():
    rng = np.random.default_rng(0)
    spikes = with_synapse(
        rng, driven(rng, lambda unit, times: 8 + 60 * np.exp(-(((times % 0.5 - 0.1) / 0.005) ** 2)), 4, 68)
    )
    edges = directed_graph(spikes.given(trials=np.vstack([TRIALS, TRIALS + SECONDS]) / 2)).edges
    assert edges["efficacy"].tolist() == pytest.approx([0.1], rel=0.35)
