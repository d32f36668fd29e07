from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from samples import drifting, edge_set, regression

from penselect import InputError, interaction_graph, summarize
from penselect.data import dataset
from penselect.dependence import design_effect
from penselect.graph import effects, screening
from penselect.graph.edge_prior import sum_over_common_neighbors
from penselect.search.contingency import selection

WIDTH = 40
CHAIN = set(map(frozenset, pairwise(range(WIDTH))))


def narrow_limits(patch):
    patch.setattr(screening, "MAX_UNSCREENED", 10)
    patch.setattr(effects, "MAX_UNSCREENED", 10)
    patch.setattr(design_effect, "_MAX_PAIRED", 10)
    patch.setattr(
        dataset, "MAX_FEATURES", 2 * WIDTH - 1
    )  # so that work on all the pairs at once would be refused


@pytest.fixture
def screened(monkeypatch):
    narrow_limits(monkeypatch)


def scores(seed, n=600):
    return regression(seed, n, WIDTH)[0]


def with_gaps(x):
    return np.where(np.random.default_rng(0).random(x.shape) < 0.03, np.nan, x)


def as_words(x):
    return np.array(["north", "east", "south"])[np.digitize(x, [-0.5, 0.5])]


@pytest.mark.parametrize("shape", [np.exp, with_gaps, lambda x: np.digitize(x, [-1, 0, 1]), as_words])
def test_the_screen_keeps_the_graph_and_its_effects(shape):
    table = pd.DataFrame(shape(scores(0)))
    whole = interaction_graph(table)
    with pytest.MonkeyPatch.context() as patch:
        narrow_limits(patch)
        graph = interaction_graph(table)
        pd.testing.assert_frame_equal(graph.edges, interaction_graph(table, n_jobs=1).edges, check_exact=True)
    assert graph.pairs >= CHAIN
    assert len(graph.pairs ^ whole.pairs) <= 3
    both = graph.edges.merge(whole.edges, on=["source", "target"])
    np.testing.assert_allclose(both["effect_x"], both["effect_y"], atol=0.06)
    assert "only single neighbors were tried exhaustively" in " ".join(summarize(graph).split())
    assert graph.predict(table.head()).shape == (5, WIDTH)


def test_what_no_correlation_shows_is_found(screened):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(800, WIDTH))
    x[:, 2] += x[:, 0] + x[:, 1]  # Two causes are uncorrelated, and dependent given their effect.
    x[:, 11] += x[:, 10] ** 2
    assert interaction_graph(x).pairs == set(map(frozenset, [(0, 1), (0, 2), (1, 2), (10, 11)]))


def test_noise_stays_empty_and_few_edges_are_false(screened):
    rng = np.random.default_rng(2)
    assert sum(bool(interaction_graph(rng.normal(size=(100, WIDTH))).pairs) for _ in range(20)) <= 2
    found = [interaction_graph(scores(seed, n=80)).pairs for seed in range(8)]
    assert np.mean([len(own - CHAIN) / len(own) for own in found]) <= 0.05
    assert np.mean([len(own & CHAIN) for own in found]) > WIDTH / 2


def test_drifting_rows_make_no_edges(screened):
    x = drifting(np.random.default_rng(3), 600, WIDTH, 0.9)
    x[:, 1] += x[:, 0]
    graph = interaction_graph(x)
    assert (graph.row_order, graph.pairs) == ("time series", {frozenset([0, 1])})


def test_covariates_rules_and_copies_hold(screened):
    batch = np.random.default_rng(4).normal(size=600)
    table = pd.DataFrame(scores(4) + batch[:, None]).assign(batch=batch, copy=lambda own: 2 * own[39])
    graph = interaction_graph(table, covariates=["batch"], required=[(0, 20)], forbidden=[(5, 6)])
    expected = CHAIN - {frozenset([5, 6])} | set(map(frozenset, [(0, 20), (38, "copy"), (39, "copy")]))
    assert edge_set(graph.edges) >= expected
    assert frozenset([5, 6]) not in graph.pairs
    assert len(graph.pairs - expected) <= 3


def test_tables_are_never_screened(screened):
    with pytest.raises(InputError, match="limit for this job is 79"):
        interaction_graph(as_words(scores(5)), form="table")


def test_pairs_of_neighbors_have_a_budget(monkeypatch):
    x = np.random.default_rng(6).integers(0, 2, (300, 12))
    monkeypatch.setattr(selection, "PAIR_BUDGET", 0)
    assert interaction_graph(x).neighborhoods[0].exhaustive_size == 1
    assert interaction_graph(x, max_size=2, exhaustive=True).neighborhoods[0].exhaustive_size == 2


def test_common_sums_are_a_matrix_product():
    rng = np.random.default_rng(7)
    weights = rng.normal(size=(9, 9)) * (rng.random((9, 9)) < 0.4)
    ones, others = (own[::2] for own in np.triu_indices(9, 1))
    sites, neighbors = np.nonzero(weights)
    found = sum_over_common_neighbors(sites, neighbors, weights[sites, neighbors], ones, others)
    np.testing.assert_allclose(found, (weights @ weights.T)[ones, others], atol=1e-12)
