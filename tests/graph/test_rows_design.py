"""Clusters, counts, weights and repeats."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from samples import SURVEY_EDGES, chain, drifting, edge_set, pairs, survey, visits

from penselect import (
    InputError,
    InteractionGraph,
    description_stability,
    held_out_gain,
    interaction_graph,
    load_result,
    read_table,
    save_result,
)


def mean_edges(draw, n_draws=20, **options):
    graphs = [interaction_graph(draw(np.random.default_rng(seed)), **options) for seed in range(n_draws)]
    return np.mean([len(graph.edges) for graph in graphs])


@pytest.mark.parametrize("levels", [2, 3, 5])
@pytest.mark.parametrize("is_even", [True, False])
def test_adjacent_visits_need_no_option(levels, is_even):
    def draw(rng):
        return rng.integers(0, levels, (300, 6)).repeat(3 if is_even else rng.integers(1, 6, 300), axis=0)

    assert mean_edges(draw) <= 0.3


@pytest.mark.parametrize("label", [int, "P{:02}".format])
def test_an_identifier_that_repeats_asks_for_the_option(label):
    table = visits(np.random.default_rng(0))
    with pytest.raises(InputError, match="--cluster id"):
        interaction_graph(table.assign(id=table["id"].map(label)))


def test_numbered_clusters_are_noticed_under_any_name_and_measurements_are_not():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="--cluster nr"):
        interaction_graph(visits(rng, 200, 10).rename(columns={"id": "nr"}))
    few = interaction_graph(visits(rng, 8, 60))
    assert any("--cluster id" in remark for remark in few.remarks)
    schools = visits(rng, 40, 25)
    schools["funds"] = rng.normal(size=40)[schools.pop("id")]
    assert "--cluster funds" in interaction_graph(schools).remarks[0]
    spending = rng.lognormal(3, 0.7, (1000, 5)).round() * (rng.random((1000, 1)) < 0.5)
    assert not interaction_graph(spending).remarks
    age = rng.integers(18, 90, 400)
    graph = interaction_graph(
        {"age": age, "born": 2020 - age, "wave": np.sin(age / 9), "sex": rng.integers(0, 2, 400)}
    )
    assert not any("--cluster" in remark for remark in graph.remarks)


@pytest.mark.parametrize(("n_people", "n_visits"), [(10, 60), (30, 60), (300, 3)])
def test_clusters_keep_noise_empty(n_people, n_visits):
    assert mean_edges(lambda rng: visits(rng, n_people, n_visits), cluster="id") <= 0.15


def test_measurements_of_a_few_clusters_do_not_link_each_other():
    def draw(rng):
        people = np.arange(10).repeat(40)
        return pd.DataFrame(rng.normal(size=(10, 5))[people]).assign(id=people)

    assert mean_edges(draw, cluster="id") <= 0.15


def test_diaries_with_memory_keep_noise_empty():
    def draw(rng):
        return pd.DataFrame(drifting(rng, 600, 6, 0.8)).assign(id=np.arange(600) // 60)

    assert mean_edges(draw, 40, cluster="id") <= 0.1


def test_clusters_that_share_nothing_cost_no_edge():
    graph = interaction_graph(survey().assign(id=np.arange(500) % 25), cluster="id")
    assert (graph.row_order, graph.pairs, graph.sites) == ("clustered", SURVEY_EDGES, list(survey().columns))


@pytest.mark.parametrize("keys", [["a", "b"], ["id", "a", "b"]])
def test_sorting_clustered_rows_changes_nothing(keys):
    rng = np.random.default_rng(0)
    table = chain(rng, 2000).assign(id=rng.integers(0, 20, 2000))
    pd.testing.assert_frame_equal(
        *(
            interaction_graph(own, cluster="id").edges
            for own in (table, table.sort_values(keys, kind="stable"))
        ),
        rtol=1e-2,
    )


def test_the_means_of_clusters_are_weighted():
    rng = np.random.default_rng(0)
    people = np.arange(1200) // 4
    is_light = np.arange(1200) % 4 > 1
    x = rng.normal(size=(1200, 2)) + 3 * rng.normal(size=(300, 1))[people] * is_light[:, None]
    table = pd.DataFrame(x).assign(id=people, w=np.where(is_light, 1, 1000))
    assert not interaction_graph(table, cluster="id", weights="w", variation="within").pairs


def test_an_expanded_table_of_round_counts_keeps_its_rows():
    counts = 10 * chain(np.random.default_rng(0), 3000).value_counts(sort=False)
    assert interaction_graph(counts.index.repeat(counts).to_frame(index=False)).n_rows == 30_000


def two_levels(rng, n_people=150, n_visits=12):
    """People who are high on a are high on b. On a day when c is high, d is low."""
    people = np.arange(n_people).repeat(n_visits)
    means = rng.normal(size=(n_people, 4))
    means[:, 1] = 0.9 * means[:, 0] + 0.44 * means[:, 1]
    days = rng.normal(size=(len(people), 4))
    days[:, 3] = -0.5 * days[:, 2] + 0.87 * days[:, 3]
    return pd.DataFrame(1.5 * means[people] + days, columns=list("abcd")).assign(id=people)


@pytest.mark.parametrize("limits", [None, [1.0], [-2, -0.7, 0.7, 2]])
def test_within_and_between_are_told_apart(limits, tmp_path):
    found = Counter()
    for seed in range(8):
        table = two_levels(np.random.default_rng(seed))
        if limits:
            table[list("abcd")] = np.digitize(table[list("abcd")], limits)
        table["sex"] = np.where(table["id"] % 2, "f", "m")
        within, between = (
            interaction_graph(table, cluster="id", variation=own) for own in ("within", "between")
        )
        for name, graph in (("within", within), ("between", between)):
            found.update((name, *edge) for edge in graph.edges[["source", "target", "sign"]].to_numpy())
    assert {edge for edge, count in found.items() if count > 2} == {
        ("within", "c", "d", -1),
        ("between", "a", "b", 1),
    }
    assert (within.n_rows, between.n_rows) == (1800, 150)
    save_result(within, tmp_path)
    assert load_result(tmp_path).pairs == within.pairs


def counted_survey():
    counts = survey(2000)[["Q1", "Q2", "Q3"]].value_counts(sort=False)
    return counts.sort_values(ascending=False, kind="stable").reset_index()


def test_counts_give_the_graph_of_the_expanded_table():
    table = counted_survey()
    expanded = table.loc[table.index.repeat(table["count"])].drop(columns="count")
    graph = interaction_graph(table, counts="count")
    assert (graph.n_rows, graph.pairs) == (2000, pairs(("Q1", "Q2"), ("Q2", "Q3")))
    for rows in (expanded, expanded.sample(frac=1, random_state=0)):
        pd.testing.assert_frame_equal(interaction_graph(rows).edges, graph.edges, rtol=1e-4)


def test_a_table_of_counts_asks_for_the_option():
    table = counted_survey()
    with pytest.raises(InputError, match="--counts count"):
        interaction_graph(table)
    assert "--counts Anzahl" in interaction_graph(table.rename(columns={"count": "Anzahl"})).remarks[0]
    assert interaction_graph(table, kinds={"count": "continuous"}).n_rows == len(table)


def test_the_shared_table_of_counts(data):
    table = read_table(data / "cases/survey_counts.csv")
    assert interaction_graph(table, counts="count").pairs == pairs(("Q1", "Q2"), ("Q2", "Q3"))


def selected_sample(rng):
    """Those who have both a and b answer four times as often, which links the two in the sample alone."""
    people = pd.DataFrame(rng.normal(size=(12_000, 4)), columns=list("abcd"))
    people["d"] += 0.75 * people["c"]
    chances = np.where((people["a"] > 0) & (people["b"] > 0), 0.4, 0.1) * rng.uniform(0.6, 1.4, len(people))
    return people.assign(w=1 / chances)[rng.random(len(people)) < chances]


def test_weights_give_the_graph_of_the_population():
    tables = [selected_sample(np.random.default_rng(seed)) for seed in range(30)]
    graphs = [interaction_graph(table, weights="w") for table in tables]
    assert np.mean([len(graph.pairs - pairs("cd")) / len(graph.pairs) for graph in graphs]) <= 0.1
    assert np.mean([graph.edges["effect"][0] for graph in graphs]) == pytest.approx(0.6, abs=0.015)
    assert graphs[0].n_rows == len(tables[0])
    assert pairs("ab") <= interaction_graph(tables[0].drop(columns="w")).pairs


def test_neither_the_scale_of_weights_nor_the_order_of_rows_matters():
    table = selected_sample(np.random.default_rng(0))
    other = table.assign(w=1024 * table["w"]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(
        *(interaction_graph(own, weights="w").edges.drop(columns="pvalue") for own in (table, other)),
        rtol=1e-3,
    )
    equal = interaction_graph(survey().assign(w=0.3), weights="w")
    pd.testing.assert_frame_equal(equal.edges, interaction_graph(survey()).edges)


def test_rows_that_were_entered_twice_are_left_out():
    for seed in range(5):
        x = np.random.default_rng(seed).integers(0, 5, (400, 10))
        graph = interaction_graph(np.random.default_rng(seed).permutation(np.vstack([x, x[:200]])))
        assert (graph.n_rows, graph.pairs) == (400, interaction_graph(x).pairs)
        assert graph.remarks[0].startswith("200 rows of 600 left out")
    assert (
        interaction_graph(pd.DataFrame(np.vstack([x, x[:200]])).assign(ones=1), counts="ones").n_rows == 600
    )


@pytest.mark.parametrize("n_rows", [200, 3000])
def test_rows_that_are_equal_by_nature_stay(n_rows):
    rng = np.random.default_rng(0)
    codes = pd.DataFrame(rng.integers(0, 10, (n_rows, 3))).astype(str)
    town = rng.integers(0, 18, n_rows)
    tables = [
        pd.get_dummies(codes),
        pd.concat([codes] * 3, axis=1, ignore_index=True),
        pd.DataFrame(
            {"town": town, "county": town // 3, "state": town // 9, "sex": rng.integers(0, 2, n_rows)}
        ),
        0.9 * rng.normal(size=(n_rows, 1)) + 0.44 * rng.normal(size=(n_rows, 15)) > 1,
        np.tile(np.indices([2] * 5).reshape(5, -1).T, (n_rows // 32 + 1, 1))[: n_rows // 32 * 32],
    ]
    for table in tables:
        assert interaction_graph(table, max_size=1).n_rows == len(table)


def test_held_out_folds_and_subsamples_keep_clusters_whole():
    rng = np.random.default_rng(0)
    table = chain(rng, 150, "ab").assign(c=rng.integers(0, 8, 150), d=rng.integers(0, 8, 150), id=range(150))
    table = table.loc[table.index.repeat(10)].sample(frac=1, random_state=0)
    # With a person's rows on both sides of a fold, c and d would seem to predict each other.
    gains = held_out_gain(table, cluster="id", required=[("c", "d")], form="table")["gain"]
    assert gains[0] > 0.1 > 0 > gains[2]
    assert len(description_stability(table, cluster="id", n_subsamples=2)) == 5


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ([1, 2, None] * 20, {"cluster": "x"}, "Row 3 has no cluster in 'x'"),
        ([1, 2, 3] * 20, {"cluster": "x"}, "3 clusters, and the tests need at least 5"),
        ([1, 2.5, 1] * 20, {"counts": "x"}, "whole numbers, and row 2 has 2.5"),
        ([10**7] * 60, {"counts": "x"}, "the limit is 20,000,000"),
        ([1, -2, 1] * 20, {"weights": "x"}, "row 2 has -2"),
        ([1, None, 1] * 20, {"weights": "x"}, "row 2 has none"),
        (["a"] * 60, {"weights": "x"}, "must be numbers"),
        ([100] + [1] * 59, {"weights": "x"}, "One row has 63% of all the weight"),
        ([0] * 60, {"weights": "x"}, "No row has"),
        ([1] * 60, {"weights": "x", "counts": "x"}, "different columns"),
        ([1] * 60, {"weights": "y"}, "no column 'y'"),
        ([1] * 60, {"weights": np.ones(60)}, "name of a column"),
        ([1] * 60, {"variation": "within"}, "needs the column of clusters"),
    ],
)
def test_bad_designs_are_refused(column, options, message):
    with pytest.raises(InputError, match=message):
        interaction_graph(survey(60).assign(x=column), **options)


def test_the_estimator_and_the_command_take_the_options(run, tmp_path):
    table = two_levels(np.random.default_rng(0), 60).assign(
        w=lambda own: 1 + own["id"] % 3, wave=np.arange(720) % 2
    )
    table.to_csv(path := tmp_path / "t.csv", index=False)
    options = {"cluster": "id", "weights": "w", "variation": "within"}
    model = InteractionGraph(**options).fit(table.drop(columns="wave"))
    typed = ["--columns", "a,b,c,d", "--cluster", "ID", "--weights", "w", "--variation", "within"]
    result = json.loads(run("graph", path, *typed, "--json", "--bootstrap", 4))
    assert edge_set(pd.DataFrame(result["edges"])) == edge_set(model.edges_) == pairs("cd")
    assert "The conditions are paired" in run("graph", path, *typed, "--compare", "wave")
    counted_survey().to_csv(path, index=False)
    assert "2 edges among 3 columns, from 2,000 rows." in run("graph", path, "--counts", "count")
