import json
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import chain

import penselect
from penselect import InputError, load_result, plot, read_table, save_result
from penselect.report import files

NAMES = ["<script>alert(1)</script>", "=1+1", "$x^$", "[bold]a[/b]", "\x1b[2Jz"]


def reloaded(result, folder):
    save_result(result, folder, formats=["png"])
    return load_result(folder)


@pytest.mark.parametrize("form", ["table", "additive"])
def test_a_graph_scores_samples_and_plots_after_loading(tmp_path, form):
    table = chain(np.random.default_rng(0), 500, ["a", 7, ("x", 1)]).assign(flat="k", void=np.nan)
    table["a"] = table["a"].map({0: "no", 1: "yes"}).where(table.index % 9 > 0)
    model = penselect.InteractionGraph(form=form).fit(table)
    graph = reloaded(model, tmp_path)
    pd.testing.assert_frame_equal(graph.edges, model.edges_, check_exact=True)
    pd.testing.assert_frame_equal(graph.neighborhoods[7].table, model.neighborhoods_[7].table)
    pd.testing.assert_frame_equal(
        graph.sample(9, sweeps=2, random_state=0), model.sample(9, sweeps=2, random_state=0)
    )
    assert graph.score(table) == model.score(table)
    assert plot.plot_path(graph.neighborhoods["a"], Figure().add_subplot()).lines
    assert networkx.read_graphml(tmp_path / "graph.graphml").edges["a", "7"]["sign"] == 1


def test_results_with_no_edge_and_no_predictor(tmp_path):
    noise = np.random.default_rng(1).integers(0, 2, (200, 3))
    assert list(reloaded(penselect.interaction_graph(noise), tmp_path).edges.columns[:2]) == [
        "source",
        "target",
    ]
    comparison = penselect.compare_graphs(noise[:100], noise[100:], names=["u", "v"])
    assert reloaded(comparison, tmp_path).pvalue == comparison.pvalue
    assert reloaded(penselect.select_subset(noise, np.ones(200)), tmp_path).predict(
        noise[:1]
    ) == pytest.approx([1])


@pytest.mark.parametrize("estimator", [penselect.SubsetRegressor(), penselect.TunedLasso()])
def test_a_regression_predicts_after_loading(examples, tmp_path, estimator):
    table = read_table(examples / "harvest.csv")
    X = table.drop(columns="yield")
    fit = reloaded(estimator.fit(X, table["yield"]), tmp_path)
    np.testing.assert_array_equal(fit.predict(table[table.columns[::-1]]), estimator.predict(X))
    assert fit.summary() == estimator.summary()
    assert "nitrogen" in fit._repr_html_()
    assert plot.plot_criterion(fit, Figure().add_subplot()).lines


def test_a_slope_choice_loads(examples, tmp_path):
    table = read_table(examples / "models.csv")
    choice = penselect.slope_heuristic(table["contrast"], table["complexity"])
    loaded = reloaded(choice, tmp_path)
    assert (repr(loaded), loaded.tails.chosen) == (repr(choice), choice.tails.chosen)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": 99}', "later penselect"),
        ('{"format": 1, "kind": "graph"}', "not a whole"),
        ("[", "not a whole"),
    ],
)
def test_bad_results_are_named(tmp_path, content, cause):
    (tmp_path / "result.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        load_result(tmp_path)


@pytest.mark.parametrize("command", ["graph", "regress"])
def test_names_stay_text_everywhere(run, tmp_path, command):
    table = chain(np.random.default_rng(0), 800, NAMES)
    table.assign(y=table.sum(axis=1) + np.arange(800) % 2).to_csv(tmp_path / "t.csv", index=False)
    options = ["--target", "y"] if command == "regress" else ["--drop", "y"]
    text = run(command, tmp_path / "t.csv", *options, "--out", tmp_path / "out", "--formats", "svg")
    assert all(name in text for name in NAMES[:4])
    assert "\x1b" not in text
    page = (tmp_path / "out/report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    for path in (tmp_path / "out").glob("*.csv"):
        assert not pd.read_csv(path, dtype=str).stack().str.startswith("=").any()
    assert "<script" not in next((tmp_path / "out").glob("*.svg")).read_text()
    assert "=1+1" in json.dumps(json.loads((tmp_path / "out/result.json").read_text()))


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch, failure):
    files.write_files({"a": b"old"}, tmp_path / "kept")
    write = Path.write_bytes

    def failing(path, content):
        if path.name == "b":
            raise failure
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", failing)
    for folder in ("kept", "new/deep"):
        with pytest.raises((InputError, KeyboardInterrupt)):
            files.write_files({"a": b"new", "b": b"new"}, tmp_path / folder)
    assert [(path.name, path.is_file() and path.read_bytes()) for path in tmp_path.rglob("*")] == [
        ("kept", False),
        ("a", b"old"),
    ]
