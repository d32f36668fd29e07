import numpy as np
import pandas as pd
import pytest
from samples import noisy
from sklearn.metrics import adjusted_rand_score

from penselect import InputError, description_stability, interaction_graph
from penselect.comparison.stability import _compute_adjusted_rand_index
from penselect.simulate import MixedField


@pytest.fixture(scope="module")
def table():
    """Two triangles, with a negative bridge from 2 to 3, and a column that stands alone."""
    links = np.zeros((7, 7))
    links[[0, 0, 1, 3, 3, 4, 2], [1, 2, 2, 4, 5, 5, 3]] = [0.35] * 6 + [-0.15]
    return MixedField(["continuous"] * 7, links + links.T).sample(4000, random_state=0)


def test_the_measures_of_a_known_graph(table):
    nodes = interaction_graph(table).describe()
    assert nodes["community"].tolist() == [1, 1, 1, 2, 2, 2, 3]
    assert nodes["degree"].tolist() == [2, 2, 3, 3, 2, 2, 0]
    np.testing.assert_allclose(nodes["strength"], [0.7, 0.7, 0.85, 0.85, 0.7, 0.7, 0], atol=0.05)
    np.testing.assert_allclose(nodes["expected_influence"], [0.7, 0.7, 0.55, 0.55, 0.7, 0.7, 0], atol=0.05)
    np.testing.assert_allclose(nodes["bridge_strength"], [0, 0, 0.15, 0.15, 0, 0, 0], atol=0.04)
    np.testing.assert_allclose(
        nodes["predictability"], 1 - 1 / np.linalg.inv(table.corr()).diagonal(), atol=0.01
    )


def test_groups_replace_the_communities(table):
    graph = interaction_graph(table)
    nodes = graph.describe({site: "rest" if site else "first" for site in range(7)})
    np.testing.assert_allclose(nodes["bridge_strength"], [0.7, 0.35, 0.35, 0, 0, 0, 0], atol=0.05)
    with pytest.raises(InputError, match="give a group for 1, 2"):
        graph.describe({0: "first"})


def test_edges_with_no_direction_and_columns_with_no_order():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 4000))
    color = pd.Series(np.array(["red", "green", "blue"])[a * rng.integers(1, 3, 4000)])
    nodes = interaction_graph({"a": a, "b": b, "xor": noisy(rng, a ^ b, 0.1)}).describe()
    assert (nodes["strength"] > 1).all() and (nodes["expected_influence"] == 0).all()
    np.testing.assert_allclose(nodes["predictability"], 0.64, atol=0.04)
    for form in ("table", "ordinal"):
        # Knowing a leaves 0.25 of the indicators' variance of 0.625.
        own = interaction_graph({"a": a, "color": color}, form=form).describe()
        np.testing.assert_allclose(own["predictability"], [1, 0.6], atol=0.02)


def test_a_clear_description_is_stable_and_a_faint_one_is_not(table):
    assert description_stability(table, n_subsamples=4)["coefficient"].min() >= 0.5
    faint = description_stability(table[:50], n_subsamples=10).dropna()
    assert faint["coefficient"].max() <= 0.25
    assert (faint["dropped_10%"] > faint["dropped_75%"]).all()


def test_the_rand_index_is_scikit_learns():
    one, other = np.random.default_rng(0).integers(0, 4, (2, 30))
    other[:15] = one[:15]
    assert _compute_adjusted_rand_index(one, other) == pytest.approx(adjusted_rand_score(one, other))
