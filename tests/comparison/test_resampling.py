from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import chain, drifting, sticky

from penselect import bootstrap_graph, held_out_gain
from penselect.dependence.sampling_units import assign_sampling_units
from penselect.graph.encoding import encode_dataset


@pytest.mark.slow
def test_bootstrap_intervals_cover_the_true_strength():
    rng, truth = np.random.default_rng(0), np.log(2) + 0.2 * np.log(0.2) + 0.8 * np.log(0.8)
    edges = pd.concat(
        [
            bootstrap_graph(chain(rng, 300, "ab"), n_resamples=40, confidence=0.8, n_jobs=1).edges
            for _ in range(30)
        ]
    )
    assert 0.6 <= ((edges["low"] < truth) & (truth < edges["high"])).mean() < 1
    assert (edges["frequency"] == 1).all()


def test_time_series_are_resampled_in_blocks_within_their_stretches():
    x = sticky(np.random.default_rng(0), 4000, 4, 0.05)
    x[::2, 3] = x[::2, 0]
    one, two = (bootstrap_graph(x, n_resamples=8, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert one.block > 50
    pd.testing.assert_frame_equal(one.edges, two.edges, check_exact=True)
    blocks = assign_sampling_units(replace(encode_dataset(x), breaks=(170, 1000)), 100)
    assert np.diff(blocks)[[169, 999]].all()
    assert blocks.max() + 1 == 40


def test_held_out_gain_survives_a_level_that_a_fold_loses():
    rng = np.random.default_rng(0)
    table = chain(rng, 3000, "ab").assign(noise=rng.integers(0, 3, 3000), once=np.arange(3000) == 5)
    assert held_out_gain(table)["gain"].tolist() == pytest.approx([0.193, 0.193, 0, 0], abs=0.02)
    assert len(bootstrap_graph(table, n_resamples=10).edges) == 1


def test_a_copy_has_its_originals_interval():
    table = chain(np.random.default_rng(0), 1000, "abc")
    edges = bootstrap_graph(table.assign(z=table["b"]), n_resamples=30).edges
    assert len(edges) == 5
    np.testing.assert_allclose(edges[["low", "high"]].mean(axis=1), edges["strength"], atol=0.03)


def test_noise_is_not_stable():
    result = bootstrap_graph(np.random.default_rng(0).integers(0, 5, (500, 10)), n_resamples=40)
    assert (pd.concat([result.edges["frequency"], result.others["frequency"]]) < 0.3).all()


@pytest.mark.parametrize("rows", ["independent", "in time", "clustered", "barely found"])
@pytest.mark.slow
def test_intervals_cover_the_true_effect(rows):
    rng = np.random.default_rng(0)
    effect = 0.1 if rows == "barely found" else 0.6
    people = np.arange(800) // 16

    def edges():
        x = drifting(rng, 800, 2, 0.6 if rows == "in time" else 0.0)
        x += rng.normal(size=(50, 2))[people] * (rows == "clustered")
        table = pd.DataFrame({"a": x[:, 0], "b": effect * x[:, 0] + (1 - effect**2) ** 0.5 * x[:, 1]})
        options = {"cluster": "id"} if rows == "clustered" else {}
        table = table.assign(id=people) if options else table
        return bootstrap_graph(
            table, n_resamples=15, confidence=0.8, random_state=rng, n_jobs=1, **options
        ).edges

    found = pd.concat([edges() for _ in range(50)])
    assert 0.68 <= ((found["effect_low"] < effect) & (effect < found["effect_high"])).mean() <= 0.97


def test_a_half_may_lose_every_event():
    events = np.random.default_rng(0).permutation(np.arange(100) < 4)
    assert bootstrap_graph({"x": events, "y": events}).edges["frequency"].item() < 1
