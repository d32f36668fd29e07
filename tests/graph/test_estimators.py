from itertools import combinations

import naive
import numpy as np
import pandas as pd
import pytest
from samples import chain, noisy
from sklearn.utils.estimator_checks import parametrize_with_checks

from penselect import InteractionGraph, NeighborhoodClassifier


@parametrize_with_checks([NeighborhoodClassifier(), InteractionGraph()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("penalty", "loss", "constant"), [("theory", "l2", 12), ("bic", "kl", np.log(400) / 2), (0.3, "l2", 0.3)]
)
def test_given_penalties_minimize_their_criterion(penalty, loss, constant):
    rng = np.random.default_rng(0)
    x = rng.integers(0, [2, 3, 2, 4, 2, 2], (400, 6))
    x[:, 5] = noisy(rng, x[:, 0] & (x[:, 1] > 0))

    def criterion(neighbors):
        shape = np.prod([x[:, j].max() + 1 for j in neighbors]) / 400
        return naive.field_contrast(x, 5, neighbors, loss) + constant * shape

    best = min((group for size in range(6) for group in combinations(range(5), size)), key=criterion)
    assert (
        tuple(np.flatnonzero(NeighborhoodClassifier(penalty=penalty).fit(x[:, :5], x[:, 5]).support_)) == best
    )


def test_the_literal_jump_selects_at_twice_the_largest_drop():
    table = chain(np.random.default_rng(0))
    fitted = NeighborhoodClassifier(penalty="jump").fit(table.drop(columns="c"), table["c"]).neighborhood_
    assert fitted.constant == 2 * fitted.path.constants[1 + np.argmax(-np.diff(fitted.path.complexities))]


def test_table_and_predictions():
    X = pd.DataFrame({"u": list("aabb") * 50, "v": list("xyxy") * 50, "w": [0] * 100 + [1] * 100})
    y = np.where((X["u"] == "b") & (X["v"] == "y"), "on", "off")
    model = NeighborhoodClassifier().fit(X, y)
    assert model.table_.loc["b", "y"].to_dict() == {"count": 50, "P(off)": 0, "P(on)": 1}
    new = pd.DataFrame({"u": ["b", "b", "new", "new"], "v": ["y", None, "x", "new"], "w": 0})
    assert model.predict_proba(new).min() > 0
    assert model.set_params(smoothing=0).predict_proba(new)[:, 1].tolist() == [1, 0.5, 0, 0.25]


def test_graph_attributes():
    model = InteractionGraph().fit(chain(np.random.default_rng(0)))
    np.testing.assert_array_equal(model.adjacency_, np.eye(5, k=1) + np.eye(5, k=-1))
    assert model.neighborhoods_["c"].neighbors == ("b", "d")
    assert model.neighborhoods_["c"].table["count"].sum() == 1500


def test_a_subclass_may_fix_an_option():
    class Single(NeighborhoodClassifier):
        def __init__(self):
            super().__init__(max_size=1)

    x = np.random.default_rng(0).integers(0, 2, (400, 4))
    assert Single().fit(x, x[:, 1] | x[:, 3]).support_.sum() == 1


def test_whole_numbers_as_names_stay_plain():
    x = np.random.default_rng(0).integers(0, 2, (400, 3))
    graph = InteractionGraph().fit(pd.DataFrame(x, columns=[101, 205, 307])).graph_
    assert repr(graph.sites) == "[101, 205, 307]"


def test_a_stray_space_does_not_change_a_genotype():
    genes = pd.DataFrame({"gene": pd.Categorical(["aa", "Aa", "AA"] * 50, ["aa", "Aa", "AA"])})
    model = NeighborhoodClassifier().fit(genes, genes["gene"].astype(str))
    assert model.predict(pd.DataFrame({"gene": ["aa ", "Aa ", " AA"]})).tolist() == ["aa", "Aa", "AA"]
