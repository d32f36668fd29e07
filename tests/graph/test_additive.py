import numpy as np
import pandas as pd
import pytest
from samples import chain, noisy, pairs
from sklearn.linear_model import LogisticRegression

from penselect import InputError, InteractionGraph, NeighborhoodClassifier, interaction_graph
from penselect.graph.encoding import encode_dataset
from penselect.graph.node_models.additive import fit_additive
from penselect.simulate import ising


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.kernels
@pytest.mark.parametrize("levels", [2, 4])
def test_deviance_equals_scikit_learns(rng, levels):
    x = rng.integers(0, [2, 3, 4, levels], (500, 4))
    x[::3, 3] = (x[::3, 0] + x[::3, 2]) % levels
    dummies = pd.get_dummies(pd.DataFrame(x[:, :3]).astype(str), drop_first=True)
    chances = LogisticRegression(C=1e9, tol=1e-10, max_iter=999).fit(dummies, x[:, 3]).predict_proba(dummies)
    expected = -2 * np.log(chances[np.arange(500), x[:, 3]]).sum()
    assert fit_additive(encode_dataset(x), 3, [0, 1, 2], 1e-9).deviance == pytest.approx(expected, abs=0.01)


def test_a_dozen_weak_neighbors_need_the_additive_form(rng):
    x = rng.integers(0, 2, (3000, 20))
    logits = (x[:, :12] - 0.5) @ np.resize([0.7, -0.7], 12)
    y = np.where(rng.logistic(size=3000) < logits, "yes", "no")
    graph = interaction_graph(pd.DataFrame(x).assign(y=y), control="fwer")
    assert (graph.neighborhoods["y"].form, graph.neighborhoods["y"].neighbors) == (
        "additive",
        tuple(range(12)),
    )
    assert (
        graph.edges.query("target == 'y'").sort_values("source", kind="stable")["sign"].tolist()
        == [1, -1] * 6
    )
    assert len(interaction_graph(pd.DataFrame(x).assign(y=y), form="table").neighborhoods["y"].neighbors) < 12
    model = NeighborhoodClassifier(form="auto").fit(x, y)
    assert np.abs(model.predict_proba(x)[:, 1] - 1 / (1 + np.exp(-logits))).mean() < 0.04
    assert model.predict_proba(np.full((1, 20), 7))[0, 1] == pytest.approx(0.5, abs=0.05)


def test_an_interaction_keeps_its_table(rng):
    a, b, c = rng.integers(0, 2, (3, 2000))
    law = interaction_graph({"a": a, "b": b, "c": c, "y": noisy(rng, a ^ b)}).neighborhoods["y"]
    assert (law.form, law.neighbors) == ("table", ("a", "b"))


def test_required_forbidden_and_covariates(rng):
    table = chain(rng, 3000).assign(x=rng.integers(0, 2, 3000))
    graph = interaction_graph(table, required=[("x", "a")], forbidden=[("d", "e")])
    assert graph.pairs == pairs("ab", "bc", "cd", "ax", "ce")
    assert graph.edges["pvalue"].max() > 0.01
    assert interaction_graph(table, covariates=["c"]).pairs == pairs("ab", "de")
    with pytest.raises(InputError, match="is forbidden"):
        interaction_graph(table, required=[("a", "b")], forbidden=[("b", "a")])


def test_a_false_discovery_rate_finds_more_and_keeps_its_promise(rng):
    field = ising(0.13 * (np.eye(30, k=1) + np.eye(30, k=-1)))
    samples = [field.sample(700, random_state=rng) for _ in range(6)]
    strict, loose = (
        np.array([interaction_graph(x, control=control, alpha=0.1, max_size=3).adjacency for x in samples])
        for control in ("fwer", "fdr")
    )
    assert (loose & field.adjacency).sum() > 1.3 * (strict & field.adjacency).sum()
    assert (loose & ~field.adjacency).sum() <= 0.1 * loose.sum()


@pytest.mark.parametrize("form", ["table", "additive"])
def test_score_and_sample_match_the_true_field(rng, form):
    field = ising([[0, 0.5, 0], [0.5, 0, -0.4], [0, -0.4, 0]], [0.3, 0, 0])
    model = InteractionGraph(form=form).fit(field.sample(5000, random_state=rng))
    expected = sum((field.law * np.log(field.specification(site))).sum() for site in range(3))
    assert model.score(field.sample(50_000, random_state=rng)) == pytest.approx(expected, abs=0.015)
    frequencies = model.sample(20_000, sweeps=15, random_state=0).value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(frequencies, field.law.ravel(), atol=0.02)


def test_a_rule_on_one_copy_holds_for_all(rng):
    table = chain(rng, 2000, "abcd")
    assert interaction_graph(table.assign(z=table["c"]), forbidden=[("a", "z")]).pairs == pairs(
        "ab", "bc", "bz", "cd", "dz", "cz"
    )


def test_score_matches_columns_by_name_and_refuses_other_labels(rng):
    table = chain(rng, 500, [2, 0, 1])
    model = InteractionGraph().fit(table)
    assert (
        model.score(table[[0, 1, 2]]) == model.graph_.score(table[[0, 1, 2]]) == model.score(table.to_numpy())
    )
    with pytest.raises(InputError, match="labels"):
        model.score(table + 2)
