"""Failures of the machine end in a message or a recompilation, and never in a traceback."""

import os
import signal
import threading

import numpy as np
import pytest

from penselect import best_neighborhoods, read_table
from penselect._utils import cluster as cluster_module
from penselect.graph import fit


def interrupted(job):
    timer = threading.Timer(0.15, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        job()
    timer.join()


def test_ctrl_c_inside_a_kernel_on_one_thread():
    field = np.random.default_rng(0).integers(0, 2, (2000, 200))
    best_neighborhoods(field, max_size=2, n_jobs=1)
    for _ in range(3):
        interrupted(lambda: best_neighborhoods(field, max_size=4, n_jobs=1))


def test_ctrl_c_during_a_long_read(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"a,b\n" + b"0,1\n1,0\n" * 10**7)
    interrupted(lambda: read_table(tmp_path / "t.csv"))


def test_a_scheduler_with_no_workers(run, examples, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster_module, "WORKER_WAIT", 0.2)
    with distributed.LocalCluster(
        n_workers=0, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        said = run("graph", examples / "survey.csv", "--scheduler", cluster.scheduler_address, status=2)
    assert "has no workers" in said


def test_an_unwritable_folder_is_found_before_the_fit(run, examples, tmp_path, monkeypatch):
    monkeypatch.delattr(fit, "interaction_graph")
    (tmp_path / "file").touch()
    assert "Cannot write to" in run(
        "graph", examples / "survey.csv", "--out", tmp_path / "file/out", status=2
    )


def test_a_reused_folder_keeps_only_the_new_result_and_the_users_files(run, examples, tmp_path):
    def saved(folder):
        run("slope", examples / "models.csv", "--out", folder, "--formats", "png")
        return {path.name for path in folder.iterdir()}

    run("graph", examples / "survey.csv", "--out", tmp_path / "reused", "--formats", "svg")
    (tmp_path / "reused/mine.png").write_text("my own")
    (tmp_path / "reused/edges.csv").write_text("annotated since")
    assert saved(tmp_path / "reused") == saved(tmp_path / "fresh") | {"mine.png", "edges.csv"}
