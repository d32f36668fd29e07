import json

import pandas as pd
import pytest


def test_states_are_compared_with_controls_and_figures(run, examples, tmp_path):
    session = examples / "session"
    options = [
        "--epochs",
        session / "states.csv",
        "--compare",
        "epochs",
        "--controls",
        "--out",
        tmp_path,
        "--json",
    ]
    result = json.loads(run("spikes", session, *options))
    (changed,) = [edge for edge in result["edges"] if edge["changed"]]
    assert [changed[key] for key in ("source", "target", "strength_sleep", "timing_wake")] == [
        "s2c5",
        "s2c6",
        0,
        "fine",
    ]
    assert result["pvalue"] < 0.01
    names = {
        f"{name}.{kind}"
        for name in ("graphs", "matrices", "correlograms_1")
        for kind in ("png", "svg", "pdf")
    }
    assert names <= {path.name for path in tmp_path.iterdir()}


def test_one_state_some_units_and_uncertainty(run, examples):
    session = examples / "session"
    options = [
        "--epochs",
        session / "states.csv",
        "--states",
        "sleep",
        "--units",
        "s1c2,s1c3,s2c5,s2c6",
        "--cap",
        2,
    ]
    result = json.loads(run("spikes", session, *options, "--bootstrap", 5, "--held-out", "--json"))
    (edge,) = result["edges"]
    assert edge["low"] < edge["high"]
    assert (edge["frequency"], len(result["dropped"]), len(result["held_out"])) == (1, 6, 4)


def test_directed(run, examples):
    text = run("spikes", examples / "session", "--lags", 5, "--controls", "--forbidden", "s1c2,s1c3")
    assert "4 directed edges" in text
    assert "4 fine timing" in text


def test_synapses_are_compared_and_resampled(run, examples, tmp_path):
    session = ["spikes", examples / "session", "--lags", 5]
    text = run(
        *session, "--epochs", examples / "session/states.csv", "--compare", "epochs", "--out", tmp_path
    )
    assert "The graph differs between sleep and wake" in text and "1 pair changed" in text
    assert "frequency" in run(*session, "--bootstrap", 3)
    assert "--form cannot go with" in run(*session, "--bootstrap", 3, "--form", "table", status=2)


@pytest.mark.parametrize("how", ["clinic", "halves"])
def test_tables_are_compared_by_a_column_or_by_halves(run, examples, how):
    result = json.loads(run("graph", examples / "survey.csv", "--compare", how, "--json"))
    assert len(result["conditions"]) == 2
    assert not pd.DataFrame(result["edges"])["changed"].any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--compare", "epochs"], "--epochs FILE"),
        (["--lags", 2, "--cap", 3], "--cap"),
        (["--units", "x"], "no 'x'"),
        (["--min-rate", 99], "No unit is left"),
    ],
)
def test_bad_options_are_named(run, examples, options, cause):
    assert cause in run("spikes", examples / "session", *options, status=2)
