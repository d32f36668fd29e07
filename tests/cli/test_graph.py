import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
from samples import chain, edge_set, pairs, survey


def test_summary_json_and_files_agree(run, examples, tmp_path):
    assert "5 edges among 10 units" in run("spikes", examples / "session")
    result = json.loads(run("spikes", examples / "session", "--json", "--out", tmp_path))
    assert result == json.loads((tmp_path / "result.json").read_text())
    truth = pairs(("s1c2", "s1c3"), ("s1c3", "s1c4"), ("s1c5", "s2c2"), ("s2c3", "s2c4"), ("s2c5", "s2c6"))
    assert edge_set(pd.DataFrame(result["edges"])) == edge_set(pd.read_csv(tmp_path / "edges.csv")) == truth


def test_columns_can_be_dropped_chosen_and_binned(run, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "t.csv"
    table = chain(rng, names="abc")
    table.assign(id=range(1500), weight=table["c"] + rng.normal(size=1500)).to_csv(path, index=False)
    assert "'id' (1,500 distinct values). Drop" in run("graph", path, status=2)
    assert "Continuous: weight." in run("graph", path, "--drop", "id")
    result = json.loads(run("graph", path, "--drop", "ID", "--bin", "weight", "--json"))
    assert edge_set(pd.DataFrame(result["edges"])) == pairs("ab", "bc", ("c", "weight"))
    assert json.loads(run("graph", path, "--columns", "a,c", "--json"))["sites"] == ["a", "c"]


def test_kinds_can_be_typed(run, tmp_path):
    path = tmp_path / "t.csv"
    table = survey().rename(columns={"Q6": "a=b"})
    table.assign(Q1=table["Q1"].map(["", "x", "y, z", "w", "v", ">=5"].__getitem__)).to_csv(path, index=False)
    typed = ['Q1=x, "y, z",w,v,>=5', "q2,Q3=continuous", "a=b=Nominal"]
    printed = run(
        "graph", path, *(word for own in typed for word in ("--kinds", own)), "--describe", "--stability", 2
    )
    assert "Continuous: Q2, Q3. Nominal: a=b. Ordinal: Q1, Q4, Q5." in printed
    assert "x < y, z < w < v < >=5 (Q1)" in printed
    assert "expected_influence" in printed and "dropped_50%" in printed
    assert "--kinds takes" in run("graph", path, "--kinds", "Q2=number", status=2)


def test_bad_input_exits_2(run, examples):
    assert "No such file" in run("graph", "nowhere.csv", status=2)
    assert "--colour" in run("graph", examples / "survey.csv", "--colour", status=2)
    assert "penalty must be" in run("graph", examples / "survey.csv", "--penalty", "aic", status=2)


def test_an_input_is_never_overwritten(run, examples, tmp_path):
    (tmp_path / "edges.csv").write_bytes((examples / "survey.csv").read_bytes())
    assert "would replace" in run("graph", tmp_path / "edges.csv", "--out", tmp_path, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["edges.csv"]


def test_ctrl_c_stops_a_search_of_hours(run, tmp_path):
    np.save(tmp_path / "wide.npy", np.random.default_rng(0).integers(0, 2, (2000, 300)))
    run("graph", tmp_path / "wide.npy", "--max-size", 2)
    script = f"""
import os, threading
from penselect.cli.main import main
import penselect.graph.fit
threading.Timer(2, os.kill, (os.getpid(), {signal.SIGINT.value})).start()
raise SystemExit(main(["graph", "wide.npy", "--max-size", "4", "--exhaustive", "--out", "out"]))
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, timeout=120).returncode == 130
    assert not (tmp_path / "out").exists()
