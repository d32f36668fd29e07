import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import chain, regression

from penselect import (
    SpikeTrains,
    compare_graphs,
    directed_graph,
    interaction_graph,
    plot,
    read_epochs,
    read_spikes,
    select_subset,
    tune_lasso,
)


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.mark.parametrize("sites", [10, 120])
def test_a_graph_draws_each_edge_on_the_given_axes(ax, sites):
    graph = interaction_graph(chain(np.random.default_rng(0), 600, range(sites)), max_size=2)
    assert plot.plot_graph(graph, ax) is ax
    assert len(ax.collections[0].get_segments()) == len(graph.edges) >= sites - 1


def test_the_matrix_is_signed_and_grouped_by_shank(ax):
    table = chain(np.random.default_rng(0), 600, "abc")
    plot.plot_matrix(interaction_graph(table.assign(c=1 - table["c"])), ax, shanks={"a": 1, "b": 2, "c": 1})
    assert [text.get_text() for text in ax.get_xticklabels()] == ["a", "c", "b"]
    np.testing.assert_array_equal(np.sign(ax.images[0].get_array()), [[0, 0, 1], [0, 0, -1], [1, -1, 0]])


def test_dollars_are_not_mathematics(ax):
    graph = interaction_graph(chain(np.random.default_rng(0), 300, ["$x^$", "b"]))
    plot.plot_table(graph.neighborhoods["$x^$"], ax).figure.savefig(io.BytesIO())
    assert ax.get_xlabel() == r"P(\$x^\$ = 1)"


def test_a_correlogram_peaks_at_the_lag(ax):
    spikes = SpikeTrains.from_trains({"a": np.arange(10.0), "b": np.arange(10) + 0.003})
    rates, edges, _ = plot.plot_correlogram(spikes, "a", "b", ax).patches[0].get_data()
    assert (rates.max(), edges[rates.argmax()]) == pytest.approx((1000, 2.5))


def test_a_synapse_stands_above_its_baseline_in_the_tested_window(ax, examples):
    spikes = read_spikes(examples / "cortex.csv.gz")
    graph = directed_graph(spikes, lags=5)
    edge = graph.edges.iloc[0]
    plot.plot_correlogram(spikes, edge["source"], edge["target"], ax, result=graph)
    rates, edges, _ = ax.patches[0].get_data()
    excess = rates - ax.lines[0].get_ydata()
    window = ax.patches[1].get_bbox()
    is_tested = (window.x0 <= edges[1:]) & (edges[:-1] <= window.x1)
    assert excess[is_tested].sum() / 1000 == pytest.approx(edge["efficacy"], rel=0.25)
    assert abs(excess[~is_tested].mean()) < 0.05 * rates.mean()
    assert "excites" in ax.get_title()


def test_a_comparison_has_one_correlogram_for_each_condition(ax, examples):
    spikes = read_spikes(examples / "session")
    states = read_epochs(examples / "session/states.csv")
    comparison = compare_graphs({name: spikes.bin(0.01, epochs=own) for name, own in states.items()})
    plot.plot_correlogram(spikes, "s2c5", "s2c6", ax, result=comparison)
    asleep, awake = (patch.get_data().values.max() for patch in ax.patches[:2])
    assert awake > 2 * asleep and ax.get_title().endswith("\nchanged")


def test_a_curved_effect_is_drawn_as_its_curve(ax):
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    graph = interaction_graph(pd.DataFrame({"x": x, "y": x**2 + 0.5 * noise}))
    places, means = plot.plot_effect(graph.neighborhoods["y"], "x", ax).lines[0].get_data()
    is_central = np.abs(places) < 1.5
    np.testing.assert_allclose(means[is_central], places[is_central] ** 2, atol=0.4)


def test_effects_go_by_standardized_size_and_a_wide_factor_is_one_name(ax):
    rng = np.random.default_rng(0)
    small, large, noise = rng.normal(size=(3, 1500))
    farm = rng.integers(0, 30, 1500)
    table = pd.DataFrame({"small": small / 1000, "large": 1000 * large, "farm": [f"f{own}" for own in farm]})
    fit = select_subset(table, 0.3 * small + 3 * large + rng.normal(size=30)[farm] + noise)
    plot.plot_coefficients(fit, ax)
    assert [text.get_text() for text in ax.get_yticklabels()] == ["large", "farm (as a whole)", "small"]


@pytest.mark.parametrize("choose", [select_subset, tune_lasso])
def test_the_criterion_shows_its_minimum(ax, choose):
    fit = choose(*regression(0, 200, 20, (0, 5, 9), noise=0.2))
    _, values = plot.plot_criterion(fit, ax).lines[0].get_data()
    low, high = ax.get_ylim()
    assert low < values.min() < high < values.max() / 10
