"""Graphs of ordinal, count and continuous columns, and their uses."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import pairs
from scipy import special, stats
from sklearn.datasets import load_diabetes

from penselect import (
    InputError,
    InteractionGraph,
    NeighborhoodClassifier,
    bootstrap_graph,
    compare_graphs,
    held_out_gain,
    interaction_graph,
    load_result,
    save_result,
)
from penselect.simulate import MixedField

KINDS = ["continuous", "binary", "ordinal", "count", "nominal", "continuous", "continuous", "ordinal"]
FIELD = MixedField(KINDS, 0.4 * (np.eye(8, k=1) + np.eye(8, k=-1)))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def table():
    return FIELD.sample(1500, random_state=0)


@pytest.fixture(scope="module")
def graph(table):
    return interaction_graph(table)


def normal_chain(rng, n_rows, n_sites, rho=0.6):
    columns = rng.normal(size=(n_sites, n_rows))
    for site in range(1, n_sites):
        columns[site] = rho * columns[site - 1] + (1 - rho**2) ** 0.5 * columns[site]
    return columns.T


@pytest.mark.kernels
def test_all_kinds_in_one_graph(table, graph):
    assert (graph.adjacency == FIELD.adjacency).all()
    assert graph.edges.set_index("source")["sign"].sort_index().tolist() == [1, 1, 1, 0, 0, 1, 1]
    assert graph.edges["effect"].isna().tolist() == (graph.edges["sign"] == 0).tolist()
    assert graph.neighborhoods[0].form == "gaussian"


def test_only_ranks_count_and_neither_threads_nor_the_order_of_rows(table, graph):
    other = table.sample(frac=1, random_state=0)
    other[5] = np.exp(3 * other[5])
    pd.testing.assert_frame_equal(interaction_graph(other).edges, graph.edges, rtol=1e-3)
    pd.testing.assert_frame_equal(interaction_graph(table, n_jobs=1).edges, graph.edges, check_exact=True)


def test_gaps(table, rng):
    found = np.array(
        [interaction_graph(table.mask(rng.random(table.shape) < 0.15)).adjacency for _ in range(5)]
    )
    assert found[:, FIELD.adjacency].all()
    assert np.triu(found & ~FIELD.adjacency).sum() <= 1


@pytest.mark.parametrize("control", ["fdr", "fwer"])
def test_questions_that_are_never_asked_together(rng, control):
    x = rng.normal(size=1500)
    branch = rng.integers(3, size=1500)
    table = {
        name: np.where(branch == own, x + rng.normal(size=1500), np.nan) for own, name in enumerate("abc")
    }
    graph = interaction_graph(table | {"x": x, "y": x + rng.normal(size=1500)}, control=control)
    assert graph.pairs == pairs("ax", "bx", "cx", "xy")
    np.testing.assert_allclose(graph.edges["effect"], 0.55, atol=0.1)


def test_gaps_leave_effects_and_probabilities_as_they_were(rng):
    whole = normal_chain(rng, 3000, 3, rho=0.9)
    gappy = np.where((rng.random((3000, 1)) < 0.3) & [False, True, False], np.nan, whole)
    one, other = (
        interaction_graph(own).edges.sort_values("source", kind="stable")[["effect", "probability"]]
        for own in (whole, gappy)
    )
    np.testing.assert_allclose(one, other, atol=0.03)


def test_a_table_that_is_sorted_by_a_measurement(table, graph):
    by_value = interaction_graph(table.sort_values(5, kind="stable"))
    assert (by_value.row_order, by_value.pairs) == ("sorted", graph.pairs)


def test_a_small_table_of_whole_numbers(rng):
    assert (
        frozenset([0, 1]) in interaction_graph((170 + 12 * normal_chain(rng, 18, 2, rho=0.9)).round()).pairs
    )


def test_strong_edges_around_one_cause_have_no_alternatives(rng):
    age = rng.uniform(18, 80, 1000).round()
    edges = interaction_graph({"age": age} | {name: age + 8 * rng.normal(size=1000) for name in "abcd"}).edges
    assert len(edges) == 4 and (edges["probability"] > 0.99).all()


def test_effects_are_partial_correlations(rng):
    couplings = np.array([[0, 0.5, 0.2, 0], [0.5, 0, -0.3, 0], [0.2, -0.3, 0, 0.4], [0, 0, 0.4, 0]])
    edges = interaction_graph(MixedField(["continuous"] * 4, couplings).sample(8000, random_state=rng)).edges
    assert len(edges) == 4
    np.testing.assert_allclose(
        edges["effect"], couplings[list(edges["source"]), list(edges["target"])], atol=0.03
    )


def test_more_columns_than_rows(rng):
    found = interaction_graph(normal_chain(rng, 70, 120, rho=0.7)).adjacency
    assert np.triu(found ^ np.eye(120, k=1, dtype=bool)).sum() <= 12


def test_a_u_shape_is_an_edge_with_no_direction_and_explains_its_echo(rng):
    x = rng.normal(size=1500)
    graph = interaction_graph(
        {"x": x, "a": x**2 + rng.normal(size=1500), "b": abs(x) + rng.normal(size=1500)}
    )
    assert graph.pairs == pairs("xa", "xb")
    assert graph.edges["sign"].tolist() == [0, 0]
    assert graph.sample(2000, sweeps=5, random_state=0).eval("x = x ** 2").corr().loc["x", "a"] > 0.6


@pytest.mark.parametrize("cuts", [None, [-1, -0.3, 0.3, 1]])
def test_a_three_way_term(rng, cuts):
    values = rng.normal(size=(1000, 8))
    values[:, 2] += 0.6 * values[:, 0] * values[:, 1]
    found = interaction_graph(values if cuts is None else np.digitize(values, cuts)).pairs
    assert pairs((0, 2), (1, 2)) <= found <= pairs((0, 1), (0, 2), (1, 2))


@pytest.mark.parametrize("n_codes", [6, 30])
def test_numbers_that_are_only_codes(rng, n_codes):
    code = rng.integers(n_codes, size=3000)
    means = rng.normal(size=n_codes)
    table = {"c": code, "a": rng.normal(means[code]), "b": rng.random(3000) < special.expit(means[code])}
    assert interaction_graph(table).pairs == pairs("ca", "cb")


@pytest.mark.parametrize("as_covariate", [False, True])
def test_diseases_that_depend_on_age_alone(rng, as_covariate):
    n_false = 0
    for _ in range(10):
        age = rng.uniform(20, 90, 5000)
        table = pd.DataFrame(rng.random((5000, 6)) < special.expit((age[:, None] - 65) / 10)).assign(age=age)
        found = interaction_graph(table, covariates=["age"] * as_covariate).pairs
        truth = set() if as_covariate else {frozenset([site, "age"]) for site in range(6)}
        assert found >= truth
        n_false += len(found - truth)
    assert n_false <= 3


def test_dependent_counts_have_a_positive_sign(rng):
    for _ in range(20):
        rates = rng.gamma(1, 2, 400)
        assert interaction_graph(rng.poisson(rates[:, None], (400, 2))).edges["sign"].tolist() == [1]


@pytest.mark.parametrize("label", [int, "level {}".format])
def test_a_chain_of_fifty_levels(rng, label):
    codes = rng.integers(50, size=(8, 3000))
    for site in range(1, 8):
        codes[site] = np.where(rng.random(3000) < 0.4, codes[site - 1], codes[site])
    assert interaction_graph(pd.DataFrame(codes.T).map(label)).pairs == pairs(
        *((site, site + 1) for site in range(7))
    )


def test_a_large_table_with_a_few_short_scales_takes_the_additive_form_and_keeps_its_signs(rng):
    values = normal_chain(rng, 12_000, 5, rho=-0.3)
    table = pd.DataFrame(values > 0).assign(
        item=np.digitize(values[:, 2] + rng.normal(size=12_000), [-1, 0, 1])
    )
    graph = interaction_graph(table.drop(columns=2))
    assert graph.neighborhoods["item"].form == "additive"
    assert graph.edges.query("target == 'item' and source in (1, 3)")["effect"].lt(-0.1).tolist() == [
        True,
        True,
    ]


def test_rounded_measures_do_not_link_their_neighbors(rng):
    items = np.digitize(normal_chain(rng, 3000, 12), [-1.2, -0.4, 0.4, 1.2])
    assert len(interaction_graph(items).edges) <= 12


def test_slow_series_that_are_independent(rng):
    assert sum(len(interaction_graph(normal_chain(rng, 6, 800, rho=0.9).T).edges) for _ in range(10)) <= 2


def test_a_measurement_in_two_units_is_a_copy(table):
    graph = interaction_graph(table.assign(again=-np.exp(table[0])))
    copy = graph.edges.query("target == 'again'").set_index("source")
    assert copy["effect"][0] == -1 and copy["effect"][1] < 0
    assert copy["probability"][1] == pytest.approx(0.5)


def test_tables_alone_refuse_a_measurement(table):
    for options in ({"form": "table"}, {"penalty": "bic"}, {"form": "additive"}):
        with pytest.raises(InputError, match=r"0 \(continuous\).*--bin"):
            interaction_graph(table, **options)
    with pytest.raises(InputError, match="bin_columns"):
        NeighborhoodClassifier().fit(table[[0]], table[1])
    assert NeighborhoodClassifier(form="ordinal").fit(table[[0, 7]], table[1]).support_.tolist() == [
        True,
        False,
    ]


def test_prediction_and_score_reach_the_true_laws(rng):
    train, test = np.split(normal_chain(rng, 6000, 2, rho=0.8), 2)
    model = InteractionGraph().fit(np.exp(train))
    assert np.abs(np.log(model.predict_cells(np.exp(test))[1]) - 0.8 * test[:, 0]).mean() < 0.04
    assert model.score(np.exp(test)) == pytest.approx(-2 * stats.norm(scale=0.6).entropy(), abs=0.06)
    with pytest.raises(InputError, match="predict"):
        model.neighborhoods_[0].predict_proba(pd.DataFrame(test))


def test_gaps_and_values_out_of_range_get_a_prediction(table, graph):
    new = table[:3].astype(object)
    new.iloc[0] = None
    new.iloc[1] = [1e9, 7, 2.5, 99, "z", -1e9, 0, 0]
    assert graph.predict(new).notna().all(axis=None)
    assert graph.predict(new).loc[1, 6] < -1


def test_drawn_rows_have_the_margins_and_the_graph(table, graph):
    drawn = graph.sample(1500, sweeps=30, random_state=0)
    assert (interaction_graph(drawn).adjacency == FIELD.adjacency).all()
    for site in (0, 2, 3):
        assert stats.ks_2samp(drawn[site], table[site]).statistic < 0.07


def test_drawn_measurements_keep_their_margins_where_the_laws_do_not_fit_together():
    table = load_diabetes(as_frame=True, scaled=False).data.sample(frac=1, random_state=0)
    drawn = interaction_graph(table).sample(1000, sweeps=40, random_state=0)
    assert ((drawn.mean() - table.mean()) / table.std()).abs().max() < 0.15
    assert (drawn.corr("spearman") - table.corr("spearman")).abs().max(axis=None) < 0.3


def test_a_copy_is_resampled_and_compared_as_its_original(table):
    rows = table[[5, 6]].assign(again=12 * table[5])
    edges = bootstrap_graph(rows, n_resamples=5).edges
    np.testing.assert_allclose(edges["low"], edges["strength"], atol=0.05)
    assert compare_graphs(rows[:700], rows[700:]).edges["effect_1"].min() > 0.3
    assert held_out_gain(rows, n_folds=2)["share"].between(0.1, 1).all()


def test_resampling_and_held_out_gains(table):
    edges = bootstrap_graph(table[:600], n_resamples=10).edges.query("probability > 0.99")
    assert len(edges) == 7 and (edges["frequency"] == 1).all()
    assert ((edges["low"] < edges["strength"]) & (edges["strength"] < edges["high"])).all()
    gains = held_out_gain(table.assign(noise=np.sin(np.arange(1500) ** 2)), n_folds=3)["gain"]
    assert gains[:8].min() > 0.04 and abs(gains[8]) < 0.01


@pytest.mark.parametrize("cuts", [None, [-1.1, -0.35, 0.35, 1.1]])
def test_a_comparison_finds_a_changed_correlation_and_not_a_changed_mean(rng, cuts):
    def group(rho, shift=0.0):
        values = np.hstack([normal_chain(rng, 400, 2, rho), normal_chain(rng, 400, 2, 0.4) + shift])
        return values if cuts is None else np.digitize(values, cuts)

    changed = compare_graphs(group(0.5), group(0.1, shift=0.5)).edges.query("changed")
    assert changed[["source", "target"]].to_numpy().tolist() == [[0, 1]]
    assert changed["effect_1"][0] > 0.35 > 0.25 > changed["effect_2"][0]


def test_a_saved_graph_predicts_as_before_and_damage_is_noticed(table, graph, tmp_path):
    save_result(graph, tmp_path, formats=[])
    loaded = load_result(tmp_path)
    assert loaded.kinds == graph.kinds and loaded.score(table) == pytest.approx(graph.score(table), abs=1e-12)
    for own in (lambda fit: fit.predict(table), lambda fit: fit.describe(), lambda fit: fit.undecided):
        pd.testing.assert_frame_equal(own(loaded), own(graph))
    saved = json.loads((tmp_path / "result.json").read_text())
    saved["neighborhoods"][0]["equation"]["terms"][0] = [99, -1]
    (tmp_path / "result.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="neighborhood of 0"):
        load_result(tmp_path)
