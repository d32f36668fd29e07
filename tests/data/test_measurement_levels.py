from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from samples import SURVEY_EDGES, survey

from penselect import InputError, bin_columns, compare_graphs, interaction_graph, summarize
from penselect.data.basis import scale_of
from penselect.data.measurement_levels import encode_by_measurement_level

AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
SIGNS = {("Q1", "Q2"): 1, ("Q2", "Q3"): 1, ("Q4", "Q5"): -1}


def signs(graph):
    return graph.edges.set_index(["source", "target"])["sign"].to_dict()


@pytest.mark.parametrize(
    "levels",
    [
        AGREEMENT,
        ["never", "Rarely", "SOMETIMES", "Often", "Always."],
        ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Very satisfied"],
        ["Not at all", "Several days", "More than half the days", "Nearly every day"],
        ["Not at all important", "Slightly important", "Very important"],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["none", "mild", "moderate", "severe"],
        ["Low", "High"],
        ["1 - Poor", "2", "9", "10 - Great"],
        ["none", "1-2", "6+"],
        ["45 min", "2 hours", "6 months", "1 year"],
        ["500-999", "1k-5k", "2M+"],
        ["Under 18", "18-24", "25-64", "65+"],
        ["<$5,000", "$5,000 to $19,999", "$20,000 or more"],
    ],
)
def test_answers_in_words_are_ordered(levels):
    column = encode_by_measurement_level(pd.Series(sorted(levels)))
    assert (column.kind, column.levels.tolist()) == ("ordinal", levels)
    assert column.levels[column.codes].tolist() == sorted(levels)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["red", "green", "blue"], "nominal"),
        (["Agree", "Disagree", "Don't know"], "nominal"),
        (["500 mg", "1 g", "2 g"], "nominal"),
        (["1A", "2B", "3C"], "nominal"),
        (pd.Categorical([1, 2, 3]), "nominal"),
        (pd.Categorical(list("cab"), list("cab"), ordered=True), "ordinal"),
        ([1, 2, 7, None], "ordinal"),
        (pd.Series([1, 2, 7, None], dtype=object), "ordinal"),
        ([0.5, 1.0, 1.5] * 9, "ordinal"),
        ([0.51, 1.07, 1.93, 4.2], "continuous"),
        (np.arange(200) % 15, "ordinal"),
        (np.append(np.arange(200) % 15, 18), "continuous"),
        ([3, 41, 17, 22, 22, 35, 8, 29, 30], "continuous"),
        ([Decimal(step) / 7 for step in range(30)], "continuous"),
        (pd.Series(np.arange(200) % 40, name="body_mass_index"), "continuous"),
        (np.arange(200) % 40, "continuous"),
        (np.arange(200) ** 3, "continuous"),
    ],
)
def test_kinds_are_inferred(values, kind):
    assert encode_by_measurement_level(pd.Series(values)).kind == kind


@pytest.mark.parametrize("name", ["id", "Subject", "patient_no", "userID", "zip"])
def test_many_numbers_under_the_name_of_an_identifier_are_refused(name):
    table = survey().assign(**{name: np.arange(500) // 5})
    with pytest.raises(InputError, match=f"{name}.*identifier"):
        interaction_graph(table)
    assert interaction_graph(table, kinds={name: "continuous"}).pairs == SURVEY_EDGES


def test_words_and_ordered_categories_give_the_graph_of_their_numbers():
    numbers = interaction_graph(survey())
    words = survey().map(lambda answer: AGREEMENT[answer - 1])
    letters = survey().map(" dbeca".__getitem__)
    for graph in (
        interaction_graph(words),
        interaction_graph(letters.astype(pd.CategoricalDtype(list("dbeca"), ordered=True))),
        interaction_graph(letters, kinds=dict.fromkeys(letters, tuple("dbeca"))),
    ):
        assert signs(graph) == SIGNS
        pd.testing.assert_frame_equal(graph.edges, numbers.edges)
    assert interaction_graph(letters).edges["effect"].isna().all()


def test_the_order_that_a_sign_rests_on_is_shown_and_holds_in_a_comparison():
    table = survey(1000).assign(Q1=lambda own: np.where(own["Q1"] > 3, "High", "Low"))
    graph = interaction_graph(table)
    assert signs(graph) == SIGNS
    assert "Low < High (Q1)" in summarize(graph)
    table["Q1"] = pd.Categorical(table["Q1"].map({"Low": "z", "High": "a"}), ["z", "a"], ordered=True)
    comparison = compare_graphs(table[:500], table[500:])
    assert all(signs(own).items() >= SIGNS.items() for own in comparison.graphs.values())
    assert (comparison.edges.query("target == 'Q2'")[["effect_1", "effect_2"]] > 0.3).all(axis=None)


def test_a_declared_kind_overrides_and_is_shown():
    graph = interaction_graph(survey(), kinds={"Q1": "nominal", "Q4": "continuous"})
    assert signs(graph) == SIGNS | {("Q1", "Q2"): 0}
    assert "Continuous: Q4. Nominal: Q1. Ordinal: Q2, Q3, Q5, Q6." in summarize(graph)
    assert signs(interaction_graph(survey(), kinds={"Q1": [5, 4, 3, 2, 1]}))["Q1", "Q2"] == -1


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ({"Q9": "ordinal"}, "no column 'Q9'"),
        ({"Q1": "numeric"}, "must be one of"),
        ({"Q1": [1, 2, 3]}, "lack 4, 5"),
        ({"Q1": [1, 1, 2, 3, 4, 5]}, "repeat"),
        ({"town": "ordinal"}, "cannot be told"),
        ({"town": "continuous"}, "must hold numbers"),
        (["Q1"], "must map"),
    ],
)
def test_wrong_kinds_are_named(kinds, message):
    with pytest.raises(InputError, match=message):
        interaction_graph(survey(300).assign(town=["Ely", "Ayr", "Rye"] * 100), kinds=kinds)


@pytest.mark.parametrize(
    ("total", "word"),
    [
        (lambda own: own["Q1"] + own["Q2"] + own["Q3"], "sum"),
        (lambda own: own["Q1"] + (6 - own["Q2"]) + own["Q3"], "sum"),
        (lambda own: own[["Q1", "Q2", "Q3"]].mean(axis=1).round(2), "mean"),
        (lambda own: own[["Q1", "Q2", "Q3"]].sum(axis=1), "sum"),
        (lambda own: 2 * (own["Q1"] + own["Q2"] + own["Q3"]), "rescaled sum"),
    ],
)
@pytest.mark.parametrize("gaps", [0, 0.05])
def test_a_total_is_named_and_left_out(total, word, gaps):
    table = survey().mask(np.random.default_rng(0).random((500, 6)) < gaps)
    table.insert(0, "total", total(table))
    graph = interaction_graph(table)
    assert signs(graph) == SIGNS
    assert f"total is the {word} of Q1, Q2, Q3, so it is left out" in graph.remarks[-1]


def test_totals_of_totals_go_and_what_is_no_total_stays():
    table = survey().eval("a = Q1 + Q2 + Q3").eval("b = Q4 + Q6").eval("both = a + b")
    assert interaction_graph(table).pairs == SURVEY_EDGES
    assert frozenset(["a", "Q1"]) in interaction_graph(table.iloc[:, :7], kinds={"a": "ordinal"}).pairs
    noisy = survey().assign(near=table["a"] + np.random.default_rng(0).normal(size=500))
    indicators = survey().join(pd.get_dummies(np.arange(500) % 3, dtype=int))
    for other in (noisy, indicators):
        assert not any("left out" in remark for remark in interaction_graph(other).remarks)


def test_a_change_goes_and_not_the_outcome():
    before, noise = np.random.default_rng(0).normal(size=(2, 500))
    table = pd.DataFrame({"before": before, "after": 0.6 * before + noise}).eval("change = after - before")
    assert interaction_graph(table).remarks[0].startswith("change is the difference of after, before")


def test_a_total_stays_if_an_option_names_it_or_only_tables_are_fitted():
    table = survey().eval("t = Q1 + Q2 + Q3").eval("tenfold = 10 * t")
    assert interaction_graph(table).pairs == SURVEY_EDGES
    assert frozenset(["tenfold", "Q6"]) in interaction_graph(table, required=[("tenfold", "Q6")]).pairs
    assert not any("left out" in remark for remark in interaction_graph(table, penalty="bic").remarks)


@pytest.mark.parametrize("options", [{"penalty": "bic"}, {"form": "table"}, {"form": "additive"}])
def test_forms_that_need_levels_keep_a_few_dozen_numbers_as_levels(options):
    table = survey(2000).assign(hour=np.random.default_rng(0).integers(0, 24, 2000))
    assert interaction_graph(table, **options).kinds["hour"] == "ordinal"
    assert interaction_graph(table).kinds["hour"] == "continuous"


def test_a_copy_shares_a_direction_only_if_it_has_the_same_order():
    table = survey().iloc[:, :2]
    table.insert(0, "text", table["Q1"].map(" dbeca".__getitem__))
    edges = interaction_graph(table.assign(mixed=table["Q1"].map([0, 1, 2, 3, 5, 4].__getitem__))).edges
    assert edges.dropna()[["source", "target"]].to_numpy().tolist() == [["Q1", "Q2"]]
    assert len(edges) == 6


@pytest.mark.parametrize("common", [0, 100])
def test_a_column_that_is_mostly_at_one_end_still_gets_bins(common):
    values = np.append(np.full(70, common), np.arange(1, 31))
    assert bin_columns({"x": values}, "x")["x"].nunique() == 2


@pytest.mark.parametrize("kind", ["nominal", "ordinal", "continuous"])
@pytest.mark.parametrize("n_points", [2, 3, 7, 300])
def test_a_scale_is_orthonormal(kind, n_points):
    counts = np.random.default_rng(0).integers(1, 90, n_points)
    basis = scale_of(kind, np.arange(n_points), counts).basis
    assert basis.shape[1] == (5 if (kind, n_points) == ("continuous", 300) else n_points - 1)
    np.testing.assert_allclose(counts @ basis, 0, atol=1e-7)
    np.testing.assert_allclose((basis.T * counts) @ basis / counts.sum(), np.eye(basis.shape[1]), atol=1e-9)
    assert kind == "nominal" or (np.diff(basis[:, 0]) > 0).all()
