import numpy as np
import pandas as pd
import pytest
from samples import chain, edge_set, noisy, pairs

from penselect import InputError, interaction_graph

CHAIN = pairs("ab", "bc", "cd", "de")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def edges(table, **options):
    return edge_set(interaction_graph(table, **options).edges)


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), (-1, 1), (False, True), ("n", "y"), ("yes", "no")])
def test_labels_and_orders_do_not_matter(rng, labels):
    table = chain(rng)
    other = table.map(labels.__getitem__).sample(frac=1, random_state=0)[list("daceb")]
    one, two = interaction_graph(table).edges, interaction_graph(other).edges
    assert edge_set(one) == edge_set(two) == CHAIN
    np.testing.assert_allclose(one[["strength", "pvalue"]], two[["strength", "pvalue"]])


@pytest.mark.parametrize("tight", [False, True])
def test_tables_of_two_to_five_columns(rng, tight):
    assert edges(chain(rng, names="ab"), max_size=1 if tight else None) == pairs("ab")
    assert edges(chain(rng, names="abc"), max_size=2 if tight else None) == pairs("ab", "bc")
    a, b = rng.integers(0, 2, (2, 800))
    assert edges({"a": a, "b": b, "c": noisy(rng, a ^ b)}, max_size=2 if tight else None) == pairs(
        "ab", "ac", "bc"
    )
    hub = rng.integers(0, 2, 3000)
    star = {"h": hub} | {name: noisy(rng, hub, 0.25) for name in "abcd"}
    graph = interaction_graph(star, max_size=4 if tight else None)
    assert graph.neighborhoods["h"].neighbors == tuple("abcd")
    assert edge_set(graph.edges) == pairs("ha", "hb", "hc", "hd")


def test_signs_strengths_and_rule(rng):
    a, b, c = rng.integers(0, 2, (3, 4000))
    table = {"a": a, "same": noisy(rng, a), "opposite": 1 - noisy(rng, a), "b": b, "c": c, "xor": b ^ c}
    found = interaction_graph(table, rule="and").edges.set_index(["source", "target"])
    assert found["sign"].to_dict() == {
        ("a", "same"): 1, ("a", "opposite"): -1, ("b", "c"): 0, ("b", "xor"): 0, ("c", "xor"): 0,
    }  # fmt: skip
    assert found.loc[("b", "xor"), "strength"] == pytest.approx(np.log(2), abs=0.01)


def test_constant_empty_and_rare_columns(rng):
    table = chain(rng).assign(flat=1, void=np.nan, once=np.arange(1500) == 7)
    graph = interaction_graph(table)
    assert edge_set(graph.edges) == CHAIN
    assert "Constant, so isolated: flat, void." in graph.remarks
    assert not len(interaction_graph({"a": [1, 1], "b": [2, 2]}).edges)


def test_copies_are_reported_and_share_edges(rng):
    table = chain(rng, names="abc")
    table.insert(0, "z", 1 - table["b"])
    graph = interaction_graph(table)
    signs = {"".join(sorted(line[:2])): line.sign for line in graph.edges.itertuples(index=False)}
    assert signs == {"ab": 1, "bc": 1, "az": -1, "cz": -1, "bz": -1}
    assert any("z, b" in remark for remark in graph.remarks)


def test_questions_skipped_together_are_no_edge(rng):
    table = chain(rng).assign(p=rng.integers(0, 2, 1500), q=rng.integers(0, 2, 1500)).astype(float)
    table.loc[rng.random(1500) < 0.4, ["p", "q", "c"]] = np.nan
    graph = interaction_graph(table)
    assert edge_set(graph.edges) >= CHAIN
    assert not {"p", "q"} & set().union(*edge_set(graph.edges))
    assert f"{table.isna().sum().sum():,} missing cells in 3 columns" in graph.remarks[0]


def test_spellings(rng):
    table = chain(rng, names="ab").map(["None", "Yes"].__getitem__)
    table.loc[table["a"] == "Yes", "a"] = rng.choice(["Yes", "yes.", " yes"], (table["a"] == "Yes").sum())
    graph = interaction_graph(table.assign(gene=rng.choice(["AA", "Aa", "aa"], 1500)))
    assert [len(graph.neighborhoods[name].levels) for name in ("a", "b", "gene")] == [2, 2, 3]
    assert "' yes', 'Yes', 'yes.'" in graph.remarks[0]


@pytest.mark.parametrize(
    "column", [np.arange(1500), np.arange(1500.0) * 7 + 1001, [f"p{i}" for i in range(1500)]]
)
def test_identifiers_are_named(rng, column):
    with pytest.raises(InputError, match=r"'odd' \(1,500 distinct.*--drop.*--kinds"):
        interaction_graph(chain(rng).assign(odd=column))


def test_many_levels(rng):
    x = rng.integers(0, 15, (25_000, 30))
    x[:, 1] = np.where(rng.random(25_000) < 0.3, x[:, 0], x[:, 1])
    assert edges(x) == pairs((0, 1))


def test_the_search_says_where_it_stopped_being_exhaustive(rng):
    x = rng.integers(0, 2, (500, 150))
    reach = interaction_graph(x).neighborhoods[0]
    assert 2 <= reach.exhaustive_size < reach.searched_size == 6


def test_threads_do_not_change_the_result(rng):
    x = chain(rng, 3000, range(70))
    pd.testing.assert_frame_equal(*(interaction_graph(x, n_jobs=n).edges for n in (1, 2)), check_exact=True)


@pytest.mark.parametrize(("n_rows", "levels"), [(100, 2), (100, 5), (800, 5)])
@pytest.mark.slow
def test_independent_tables_seldom_give_an_edge(rng, n_rows, levels):
    def draw():
        sizes = rng.integers(2, levels + 1, 10)
        return np.column_stack([rng.choice(size, n_rows, p=rng.dirichlet(np.ones(size))) for size in sizes])

    assert np.mean([len(interaction_graph(draw()).edges) > 0 for _ in range(80)]) <= 0.1


@pytest.mark.parametrize(
    "options",
    [
        {"penalty": "aic"},
        {"penalty": -1},
        {"penalty": "bic", "loss": "l2"},
        {"alpha": 2},
        {"rule": "xor"},
        {"max_size": 1.5},
        {"exhaustive": True},
    ],
)
def test_bad_options_are_named(rng, options):
    with pytest.raises(InputError, match=next(iter(options))):
        interaction_graph(chain(rng), **options)
