"""Dependence that the coding or the selection of the data creates: one-hot columns, compositions and cutoffs."""

import numpy as np
import pandas as pd
import pytest
from samples import SURVEY_EDGES, pairs, survey

from penselect import InputError, InteractionGraph, interaction_graph, load_result, summarize
from penselect.report.describe import describe

LEVELS = {
    "region": list("nesw"),
    "job_type": ["day_cook", "day_pilot", "night_guard", "night_nurse"],
    "sex": ["f", "m"],
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def answers(rng):
    table = pd.DataFrame({name: rng.choice(levels, 600) for name, levels in LEVELS.items()})
    return table.assign(income=rng.normal(size=600) + (table["region"] == "s"))


@pytest.mark.parametrize("options", [{}, {"dtype": int}, {"drop_first": True}, {"dummy_na": True}])
def test_one_hot_columns_are_one_node(answers, options):
    graph = interaction_graph(pd.get_dummies(answers, **options))
    assert graph.pairs == pairs(("income", "region"))
    assert graph.nodes[:3] == ["income", "region", "job_type"]
    assert "so they are one column: region" in graph.remarks[0]


@pytest.mark.parametrize("row_count", [40, 600])
def test_interleaved_indicators_in_words_are_one_node(answers, row_count):
    table = pd.get_dummies(answers[["region", "job_type"]][:row_count]).map({False: "No", True: "Yes"}.get)
    graph = interaction_graph(table.iloc[:, [0, 4, 1, 5, 2, 6, 3, 7]])
    assert (graph.nodes, graph.pairs) == (["region", "job_type"], set())


def test_unnamed_one_hot_columns_are_one_node(answers):
    graph = interaction_graph(pd.get_dummies(answers.drop(columns="sex"), dtype=float).to_numpy())
    assert graph.pairs == pairs((0, "1 / 2 / 3 / 4"))


def test_a_graph_with_merged_columns_scores_the_indicators(answers, tmp_path):
    table = pd.get_dummies(answers)
    model = InteractionGraph().fit(table)
    (tmp_path / "result.json").write_text(describe(model).to_json())
    expected = interaction_graph(answers).score(answers)
    predictions = model.neighborhoods_["income"].predict(table)
    np.testing.assert_allclose(
        predictions, interaction_graph(answers).neighborhoods["income"].predict(answers)
    )
    assert [model.score(table), load_result(tmp_path).score(table)] == pytest.approx([expected] * 2)


def test_a_declared_kind_keeps_indicators_apart(answers):
    assert "region_e" in interaction_graph(pd.get_dummies(answers), kinds={"region_n": "nominal"}).nodes


def test_exclusive_variables_and_rare_events_are_not_merged(rng):
    is_male = rng.random(600) < 0.5
    table = pd.DataFrame({"male": is_male, "pregnant": ~is_male & (rng.random(600) < 0.4)})
    assert interaction_graph(table).pairs == pairs(("male", "pregnant"))
    rare = pd.DataFrame(rng.random((600, 60)) < 0.01).add_prefix("unit_")
    assert len(interaction_graph(rare).nodes) == 60


def make_percentages(rng, row_count, part_count):
    amounts = rng.lognormal(size=(row_count, part_count))
    return pd.DataFrame(100 * amounts / amounts.sum(axis=1, keepdims=True)).add_prefix("part")


@pytest.mark.parametrize(("row_count", "part_count", "decimals"), [(300, 3, 6), (300, 8, 0), (40, 60, 2)])
def test_a_composition_is_refused(rng, row_count, part_count, decimals):
    table = (
        make_percentages(rng, row_count, part_count)
        .round(decimals)
        .assign(age=rng.uniform(20, 80, row_count))
    )
    with pytest.raises(InputError, match=r"part0, .* sum to 100.*log ratios"):
        interaction_graph(table)


def test_a_composition_is_found_among_other_columns_and_can_be_declared(rng):
    table = make_percentages(rng, 300, 4)
    table.insert(2, "age", rng.uniform(20, 80, 300))
    with pytest.raises(InputError, match="part0, part1, part2, part3 sum"):
        interaction_graph(table)
    assert len(interaction_graph(table, kinds={"part0": "continuous"}).nodes) == 5


def test_complementary_columns_are_no_composition(rng):
    percentage = rng.uniform(0, 100, 300)
    table = pd.DataFrame({"yes": percentage, "no": 100 - percentage, "dose": rng.uniform(0, 1, 300)})
    assert interaction_graph(table).pairs == pairs(("yes", "no"))


@pytest.mark.parametrize(
    ("query", "expected"),
    [("total >= 4", "s0, s1, s2, s3, s4, s5 is never below 4"), ("total <= 2", "is never above 2")],
)
def test_a_cutoff_on_a_sum_is_named_in_the_first_line(rng, query, expected):
    items = pd.DataFrame((rng.random((4000, 6)) < 0.45).astype(int)).add_prefix("s")
    table = (
        items.assign(sex=rng.integers(0, 2, 4000), total=items.sum(axis=1)).query(query).drop(columns="total")
    )
    assert expected in summarize(interaction_graph(table)).splitlines()[0]


def test_a_cutoff_on_correlated_items_is_named():
    table = survey(2000)
    assert "never below 19" in interaction_graph(table[table.sum(axis=1) >= 19]).score_cutoff


def test_a_cutoff_is_named_beside_a_correlated_questionnaire(rng):
    latent = rng.normal(size=(5000, 1)) + rng.normal(size=(5000, 13))
    names = [f"phq{index}" for index in range(9)] + [f"gad{index}" for index in range(4)]
    table = pd.DataFrame(np.digitize(latent, [0, 1, 2]), columns=names)
    assert "never below 10" in interaction_graph(table[table[names[:9]].sum(axis=1) >= 10]).score_cutoff


def test_unmerged_one_hot_columns_are_no_cutoff(rng):
    table = pd.get_dummies(pd.DataFrame({"region": rng.choice(list("nes"), 900)}), dtype=int)
    assert not interaction_graph(table, kinds={"region_n": "ordinal"}).score_cutoff


def test_two_exclusive_columns_are_no_cutoff(rng):
    party = rng.integers(0, 3, 900)
    table = {"left": party == 0, "female": rng.random(900) < 0.5, "right": party == 1}
    assert not interaction_graph(table).score_cutoff


def test_unselected_rows_have_no_cutoff():
    graphs = [interaction_graph(survey(300, seed)) for seed in range(8)]
    assert graphs[0].pairs == SURVEY_EDGES
    assert not any(graph.score_cutoff for graph in graphs)


def test_a_merged_node_has_the_group_and_order_of_its_columns(answers, run, tmp_path):
    table = pd.get_dummies(answers, dtype=int)
    table.to_csv(tmp_path / "t.csv", index=False)
    nodes = pd.DataFrame({"name": table.columns, "order": range(table.shape[1])})
    nodes.assign(group=nodes["name"].str[:3]).to_csv(tmp_path / "nodes.csv", index=False)
    output_directory = tmp_path / "out"
    run(
        "graph",
        tmp_path / "t.csv",
        "--nodes",
        tmp_path / "nodes.csv",
        "--describe",
        "--out",
        output_directory,
    )
    assert pd.read_csv(output_directory / "nodes.csv")["community"].tolist() == ["inc", "reg", "job", "sex"]
