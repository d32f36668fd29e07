"""What every registered form must do."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest

from penselect import (
    NeighborhoodClassifier,
    SpikeTrains,
    bootstrap_graph,
    directed_graph,
    interaction_graph,
    load_result,
    save_result,
    summarize,
)
from penselect.graph.node_models import FORMS
from penselect.graph.options import FormName

# The Gaussian form takes only continuous sites. It has its own tests in test_mixed.py.
every_form = pytest.mark.parametrize("form", [name for name in FORMS if name != "gaussian"])


@pytest.fixture(scope="module")
def table():
    """b follows a, and c is free. The commonest level of b is not its first."""
    rng = np.random.default_rng(0)
    a = rng.random(1500) < 0.4
    b = rng.random(1500) < np.where(a, 0.95, 0.45)
    return pd.DataFrame({"a": np.where(a, "yes", "no"), "b": b.astype(int), "c": rng.integers(0, 3, 1500)})


def test_the_commands_know_every_form():
    assert get_args(FormName) == ("auto", *FORMS)


@every_form
def test_it_finds_an_edge_and_keeps_to_the_scope(form, table):
    graph = interaction_graph(table, form=form)
    assert graph.edges[["source", "target", "sign"]].to_numpy().tolist() == [["a", "b", 1]]
    assert {own.form for own in graph.neighborhoods.values()} == {form}
    assert FORMS[form].caveat in summarize(graph)
    for options in ({"forbidden": [("a", "b")]}, {"covariates": ["a"]}, {"max_size": 0}):
        assert not interaction_graph(table, form=form, **options).pairs
    assert frozenset("bc") in interaction_graph(table, form=form, required=[("b", "c")]).pairs


@every_form
def test_its_law_is_in_sorted_order_and_survives_saving(form, table, tmp_path):
    model = NeighborhoodClassifier(form=form).fit(table[["a", "c"]], table["b"])
    new = pd.DataFrame({"a": ["no", "yes", "never seen", None], "c": 0})
    expected = [*table.groupby("a")["b"].mean(), table["b"].mean(), table["b"].mean()]
    assert model.predict_proba(new)[:2, 1] == pytest.approx(expected[:2], abs=0.01)
    assert model.predict_proba(new)[2:, 1] == pytest.approx(expected[2:], abs=0.12)
    save_result(model, tmp_path, formats=[])
    assert np.array_equal(load_result(tmp_path).predict_proba(new), model.predict_proba(new))


@every_form
def test_it_is_resampled_scored_and_drawn_from(form, table):
    graph = bootstrap_graph(table, form=form, n_resamples=20)
    (edge,) = graph.edges.itertuples()
    assert edge.frequency == 1 and edge.low < edge.strength < edge.high
    scores = graph.site_scores(table)
    assert scores.loc["b", "score"] - scores.loc["b", "baseline"] == pytest.approx(edge.strength, abs=0.005)
    assert interaction_graph(graph.sample(1500, sweeps=20, random_state=0)).pairs == graph.pairs


@every_form
def test_it_finds_a_direction(form):
    source, noise = np.random.default_rng(0).uniform(0, 100, (2, 1000))
    spikes = SpikeTrains.from_trains({"source": source, "target": np.append(noise, source[:300] + 0.002)})
    assert directed_graph(spikes, form=form).edges[["source", "target"]].to_numpy().tolist() == [
        ["source", "target"]
    ]
