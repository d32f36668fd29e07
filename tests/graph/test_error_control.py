"""The calibrated cut's promises, and what a graph says of the pairs that it is unsure of."""

import numpy as np
import pandas as pd
import pytest
from samples import chain, noisy, pairs

from penselect import interaction_graph, summarize
from penselect.graph.edge_prior import apply_edge_prior
from penselect.graph.effects import Correlations
from penselect.graph.encoding import encode_dataset
from penselect.search.contingency.mantel_haenszel import compute_main_effect
from penselect.simulate import MixedField


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_default_finds_more_than_the_strict_cut_and_keeps_its_promise(rng):
    links = np.triu(rng.random((16, 16)) < 0.2, 1) * 0.16
    field = MixedField(["continuous", "binary", "ordinal", "count"] * 4, links + links.T)
    tables = [field.sample(400, sweeps=15, random_state=rng) for _ in range(20)]
    default, strict = (
        np.array([interaction_graph(table, control=control).adjacency for table in tables])
        for control in (None, "fwer")
    )
    assert (default & field.adjacency).sum() > 1.3 * (strict & field.adjacency).sum()
    assert np.mean((default & ~field.adjacency).sum(axis=(1, 2)) / default.sum(axis=(1, 2))) <= 0.05
    assert (strict & ~field.adjacency).any(axis=(1, 2)).sum() <= 2


def test_independent_columns_of_awkward_kinds_seldom_give_an_edge(rng):
    def draw():
        rare = rng.random((2, 150)) < 0.1
        levels = rng.choice(6, (2, 150), p=[0.6, 0.2, 0.1, 0.05, 0.03, 0.02])
        return np.vstack(
            [rare[0], rare[1] * rng.exponential(size=150), levels, rng.standard_cauchy((2, 150))]
        ).T

    assert np.mean([len(interaction_graph(draw()).edges) > 0 for _ in range(150)]) <= 0.07


@pytest.mark.parametrize("penalty", ["bic", "jump", 1.5])
def test_a_literal_penalty_keeps_the_strict_cut(rng, penalty):
    table = MixedField(["binary"] * 12, 0.16 * (np.eye(12, k=1) + np.eye(12, k=-1))).sample(
        500, random_state=rng
    )
    default, strict = (interaction_graph(table, penalty=penalty, control=own).edges for own in (None, "fwer"))
    pd.testing.assert_frame_equal(default, strict)


def test_no_edge_is_told_from_too_little_data(rng):
    table = chain(rng, 4000, "abc").assign(x=rng.normal(size=4000))
    assert interaction_graph(table).undecided.empty
    small = interaction_graph(table[:40])
    assert len(small.undecided) + len(small.edges) == 6
    assert "undecided" in summarize(small)
    table.loc[20:, "x"] = np.nan
    assert interaction_graph(table).undecided["target"].tolist() == ["x"] * 3


def test_an_edge_that_could_be_a_copys_says_so(rng):
    table = chain(rng, 1000, "abc")
    edges = interaction_graph(table.assign(z=table["c"])).edges.set_index(["source", "target"])
    assert edges["alternatives"].to_dict() == {
        ("c", "z"): "",
        ("a", "b"): "",
        ("b", "c"): "b - z",
        ("b", "z"): "b - c",
    }
    assert edges["probability"].round(2).sort_values().tolist() == [0.5, 0.5, 1, 1]


def test_an_edge_that_could_be_a_near_copys_or_a_functions_says_so(rng):
    x = rng.integers(0, 2, 2000)
    near = np.where(np.arange(2000) < 2, 1 - x, x)
    grade = np.array(["a", "b", "c"])[x * rng.integers(1, 3, 2000)]
    for other in (near, grade):
        (edge,) = (
            interaction_graph({"x": x, "other": other, "y": noisy(rng, x, 0.4)})
            .edges.query("target == 'y'")
            .itertuples()
        )
        assert edge.alternatives == ("other - y" if edge.source == "x" else "x - y")
        assert 0.45 < edge.probability < 0.96


def test_a_required_edge_has_the_probability_that_the_data_give_it(rng):
    table = chain(rng, 1000, "abc").assign(x=rng.normal(size=1000))
    graph = interaction_graph(table, required=[("a", "b"), ("c", "x")])
    assert graph.pairs == pairs("ab", "bc", "cx")
    assert graph.edges["probability"].round().tolist() == [1, 1, 0]


def test_degrees_favor_a_hub_among_hubs_and_a_loose_end_in_a_chain():
    ones, others = np.triu_indices(60, 1)
    doubted = ((ones == 0) & (others == 59)) | ((ones == 30) & (others == 40))
    for is_edge in ((ones == 0) & (others < 50), others == ones + 1):
        favored, plain = apply_edge_prior(np.where(doubted, 0.5, is_edge * 0.999 + 0.0005), ones, others)[
            doubted
        ]
        assert favored > 0.5 > plain


def test_a_common_neighbor_counts_among_cliques():
    ones, others = np.triu_indices(40, 1)
    doubted = (ones == 0) & np.isin(others, [1, 20])
    within, between = apply_edge_prior(
        np.where(doubted, 0.5, (ones // 4 == others // 4) * 0.999 + 0.0005), ones, others
    )[doubted]
    assert within > 0.8 > 0.2 > between


def test_the_main_effect_within_strata_is_mantel_and_haenszels(rng):
    table = chain(rng, 600, "abcd")
    excess = variance = 0
    for _, rows in table.groupby(["a", "d"]):
        excess += (rows["b"] * rows["c"]).sum() - rows["b"].sum() * rows["c"].mean()
        variance += len(rows) ** 2 * rows["b"].var(ddof=0) * rows["c"].var(ddof=0) / (len(rows) - 1)
    assert compute_main_effect(encode_dataset(table), 1, 2, [0, 3]) == (
        pytest.approx(excess**2 / variance),
        1,
        1,
    )


@pytest.mark.parametrize("extra", [{}, {"x": np.sin(np.arange(3000))}])
def test_correlations_from_features_and_from_scores_are_those_of_pandas(rng, extra):
    table = chain(rng, 3000, "abc").mask(rng.random((3000, 3)) < 0.2)
    correlations = Correlations(encode_dataset(table.assign(**extra)))
    np.testing.assert_allclose(correlations.matrix[:3, :3], table.corr(), atol=0.002)
    precision = np.linalg.inv(table.dropna().corr())
    assert correlations.partial(0, 1, [2]) == pytest.approx(
        -precision[0, 1] / (precision[0, 0] * precision[1, 1]) ** 0.5
    )
    np.testing.assert_array_equal(correlations.n_shared[:3, :3], table.notna().T.astype(int) @ table.notna())
