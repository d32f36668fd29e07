"""Whatever a command does, public names do too."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import penselect
from penselect import InputError, load_result, read_table, summarize

SESSION = Path(__file__).parents[2] / "examples/session"


@pytest.fixture
def saved(run, tmp_path):
    """Run a command, and load what it saved."""

    def call(*arguments):
        run(*arguments, "--out", tmp_path / "out", "--formats", "svg")
        return load_result(tmp_path / "out")

    return call


@pytest.fixture
def survey(tmp_path):
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 600).round(1)
    frame = pd.DataFrame(
        {"age": age, "retired": (age + rng.normal(0, 5, 600) > 55) * 1, "pay": rng.normal(age).round(1)}
    )
    frame["site"] = rng.choice(["north", "South", "south"], 600)
    frame.loc[:9, "site"] = None
    frame.to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


def test_binning_and_comparing(saved, survey):
    binned = penselect.bin_columns(read_table(survey), ["age", "pay"], bins=2)
    comparison = penselect.compare_graphs(penselect.split_rows(binned, "site"))
    text = summarize(comparison)
    assert (
        "10 rows with no site left out." in text and "age is binned" in text and len(comparison.graphs) == 2
    )
    assert text == summarize(saved("graph", survey, "--bin", "age,pay", "--bins", 2, "--compare", "site"))


def test_binning_leaves_the_table_alone(survey):
    frame = read_table(survey)
    before = frame.copy()
    penselect.bin_columns(frame, "age")
    penselect.split_rows(frame, "site")
    penselect.select_subset(frame, formula="pay ~ .")
    assert frame.equals(before) and frame.attrs == before.attrs


def test_dropping_incomplete_rows(saved, survey):
    frame = read_table(survey)
    fit = penselect.select_subset(frame.drop(columns="pay"), frame["pay"])
    assert fit.n_rows == 590
    assert summarize(fit) == summarize(saved("regress", survey, "--target", "pay"))


def test_a_table_of_models(saved, tmp_path):
    sizes = np.arange(1.0, 31)
    loss = np.where(sizes < 5, 40 - 8 * sizes, 0) - 0.5 * sizes
    pd.DataFrame({"df": sizes, "lack": np.where(sizes == 2, np.nan, loss)}).to_csv(
        tmp_path / "m.csv", index=False
    )
    models = penselect.model_table(read_table(tmp_path / "m.csv"), contrast="lack")
    choice = penselect.slope_heuristic(models["contrast"], models["shape"])
    assert models["model"].iloc[choice.selected] == "row 5"
    assert choice.selected == saved("slope", tmp_path / "m.csv", "--contrast", "lack").selected


def test_named_epochs_controls_and_the_report_of_a_recording(saved, tmp_path):
    (tmp_path / "epochs.csv").write_text("0,150\n150,450\n450,600\n")
    states = penselect.read_epochs(tmp_path / "epochs.csv", names=["rest", "run", "rest"])
    assert states["rest"].tolist() == [[0, 150], [450, 600]]
    spikes = penselect.read_spikes(SESSION).within(np.vstack(list(states.values())))
    rasters = {name: spikes.bin(0.01, epochs=own) for name, own in states.items()}
    comparison = penselect.compare_graphs(rasters)
    comparison = replace(comparison, edges=penselect.timing_controls(rasters, comparison))
    options = [
        "--epochs",
        tmp_path / "epochs.csv",
        "--names",
        "rest,run,rest",
        "--compare",
        "epochs",
        "--controls",
    ]
    pd.testing.assert_frame_equal(saved("spikes", SESSION, *options).edges, comparison.edges)
    penselect.save_result(comparison, tmp_path / "own", formats="svg", spikes=spikes)
    assert {path.name for path in (tmp_path / "own").iterdir()} == {
        path.name for path in (tmp_path / "out").iterdir()
    }
    with pytest.raises(InputError, match="those same conditions"):
        penselect.timing_controls({"rest": rasters["rest"]}, comparison)
    with pytest.raises(InputError, match="fitted on their raster"):
        summarize(penselect.interaction_graph(np.eye(9)), spikes=spikes)


def test_reproducing(saved, tmp_path):
    tables = penselect.reproduce_papers(only="penalty", out=tmp_path / "own")
    assert (tmp_path / "own/report.html").exists()
    pd.testing.assert_frame_equal(tables["penalty"], saved("reproduce", "--only", "penalty")["penalty"])


def test_a_column_is_binned_once():
    frame = pd.DataFrame({"y": [1.0, 2, 3, 4]})
    assert len(penselect.bin_columns(frame, ["y", "y"], bins=2).attrs["remarks"]) == 1


def test_arguments_of_the_wrong_kind_are_named(tmp_path):
    (tmp_path / "epochs.csv").write_text("0,150\n150,450\n")
    spikes = penselect.read_spikes(SESSION)
    raster = spikes.bin(0.01)
    graph = penselect.interaction_graph(raster)
    frame = pd.DataFrame(np.eye(4))
    calls = [
        ("must be a list of 2", lambda: penselect.read_epochs(tmp_path / "epochs.csv", names={"a", "b"})),
        (
            "must be a list of 2",
            lambda: penselect.read_epochs(tmp_path / "epochs.csv", names={1: "a", 2: "b"}),
        ),
        ("must be a list of 2", lambda: penselect.read_epochs(tmp_path / "epochs.csv", names="ab")),
        ("must be a Raster", lambda: penselect.timing_controls(spikes, graph)),
        ("no column 'source'", lambda: penselect.timing_controls(raster, frame)),
        ("what read_spikes returns", lambda: summarize(graph, spikes=raster)),
        ("name of a column", lambda: penselect.split_rows(frame, frame[0])),
        ("no column", lambda: penselect.model_table(frame, contrast=[3])),
    ]
    for message, call in calls:
        with pytest.raises(InputError, match=message):
            call()
