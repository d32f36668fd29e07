import numpy as np
import pandas as pd
import pytest
from samples import edge_set, pairs

from penselect import InputError, SpikeTrains, interaction_graph, read_spikes, summarize, timing_controls
from penselect.spikes.lagged_dataset import _add_lagged_variables


def poisson(rng, rate, seconds=400):
    return rng.uniform(0, seconds, rng.poisson(rate * seconds))


def test_units_are_chosen_with_reasons():
    rng = np.random.default_rng(0)
    spikes = SpikeTrains.from_trains(
        {"a": poisson(rng, 5), "slow": poisson(rng, 0.4), "brief": poisson(rng, 20, 95)}
    )
    chosen = spikes.select(min_rate=1, min_presence=0.9)
    assert (chosen.ids, chosen.dropped["brief"]) == (["a"], "presence 0.25")
    assert chosen.dropped["slow"].startswith("rate 0.")
    assert spikes.within([(0, 90)]).select(min_presence=0.9, min_rate=1).ids == ["a", "brief"]
    with pytest.raises(InputError, match="No unit is left"):
        spikes.select(min_rate=100)


def test_halves_split_recorded_time_and_epochs_invent_no_silence():
    spikes = SpikeTrains([0.5, 99.5], [0, 0])
    assert [half.tolist() for half in spikes.within([(0, 30), (90, 100)]).halves()] == [
        [[0, 20]],
        [[20, 30], [90, 100]],
    ]
    assert len(spikes.within([(0, 5000)]).bin(1)) == 100


def test_pasts_equal_a_loop_and_stay_within_epochs():
    rng = np.random.default_rng(0)
    raster = SpikeTrains.from_trains({0: poisson(rng, 0.2), 1: poisson(rng, 3)}).bin(
        1, epochs=[(0, 50), (50, 52), (60, 130)], cap=2
    )
    fired = np.asarray(raster) > 0
    expected = [[*fired[row], *fired[row - 3 : row].any(axis=0)] for row in (*range(3, 50), *range(55, 122))]
    field = _add_lagged_variables(raster, 3)
    np.testing.assert_array_equal(
        np.transpose([site.labels[site.codes(field.n_rows)] for site in field.sites]), expected
    )


@pytest.mark.parametrize(("jitter", "window"), [(None, 20), (5, 5)])
def test_surrogates_keep_the_spikes_of_each_window(jitter, window):
    raster = SpikeTrains.from_trains({0: poisson(np.random.default_rng(0), 0.5)}).bin(
        1, epochs=[(0, 20), (30, 50)], cap=3
    )
    real, moved = np.asarray(raster), np.asarray(raster.surrogate(jitter=jitter, random_state=1))
    assert (real != moved).any()
    np.testing.assert_array_equal(real.reshape(-1, window).sum(axis=1), moved.reshape(-1, window).sum(axis=1))
    np.testing.assert_array_equal(np.asarray(raster.thin(8)), real[[0, 8, 16, 20, 28, 36]])


def test_controls_tell_fine_timing_from_slow_modulation():
    rng = np.random.default_rng(0)
    up = rng.random(400) < 0.4
    trains = {name: (times := poisson(rng, 20))[up[times.astype(int)]] for name in ("slow1", "slow2")}
    trains |= {
        "pre": (pre := poisson(rng, 8)),
        "post": np.append(poisson(rng, 5), pre[::8] + 0.002),
        "none": poisson(rng, 5),
    }
    edges = pd.DataFrame({"source": ["slow1", "pre", "pre"], "target": ["slow2", "post", "none"]})
    assert timing_controls(SpikeTrains.from_trains(trains).bin(0.01), edges)["timing"].tolist() == [
        "slow",
        "fine",
        "unconfirmed",
    ]


@pytest.mark.parametrize("tick", [1 / 30_000, 0.001])
def test_flags_and_leaving_a_pair_out(tick):
    rng = np.random.default_rng(0)
    a, c = (np.cumsum(0.003 + rng.exponential(0.1, 4000)) for _ in range(2))
    trains = {
        "a": a,
        "b": np.append(a[::10], poisson(rng, 2)),
        "c": c,
        "d": np.concatenate([c[::5] + 0.002, c[::5] + 0.003]),
    }
    spikes = SpikeTrains.from_trains(
        {unit: np.round(times / tick) * tick for unit, times in trains.items()}, shanks={"a": 1, "b": 1}
    )
    raster = spikes.bin(0.01)
    flags = interaction_graph(raster).edges.set_index(["source", "target"])["flags"]
    assert flags["a", "b"].endswith("shared time stamps: likely a sorting artifact; same shank")
    assert (flags["c", "d"], raster.field.flag("a", "c")) == ("refractory violations in d", "")
    assert interaction_graph(raster, forbidden=[("a", "b")]).pairs == {frozenset("cd")}


def test_edges_are_fine_or_slow_by_default(examples):
    spikes = read_spikes(examples / "cortex.csv.gz")
    raster = spikes.bin(0.01)
    graph = interaction_graph(raster)
    fine = edge_set(graph.edges.query("timing == 'fine'"))
    assert pairs((0, 1), (1, 2), (3, 4)) <= fine
    assert not any(6 in pair for pair in fine)
    assert "Most are slow" in " ".join(summarize(graph).splitlines()[:3])
    controlled = timing_controls(raster, graph)
    assert ((controlled["timing"] == "fine") == (graph.edges["timing"] == "fine")).mean() > 0.9
    assert "timing" not in interaction_graph(raster.thin(2)).edges


def test_near_duplicates_are_flagged_and_a_coarse_clock_is_not():
    rng = np.random.default_rng(0)
    a = poisson(rng, 10)
    copied = a[::4] + rng.uniform(0.0001, 0.0002, len(a[::4]))
    trains = {
        "a": a,
        "b": np.append(poisson(rng, 5), copied),
        "c": np.append(poisson(rng, 2), a[::3] + 0.002),
    }
    flag = SpikeTrains.from_trains(trains).bin(0.01).field.flag
    assert "duplicate spikes within 0.3 ms" in flag("a", "b")
    assert "artifact" not in flag("a", "c")
    flag = (
        SpikeTrains.from_trains({unit: times.round(2) for unit, times in trains.items()}).bin(0.01).field.flag
    )
    assert "artifact" not in flag("a", "b") + flag("a", "c")
