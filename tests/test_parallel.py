import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from samples import chain, family_target, poisson_trains, regression
from threadpoolctl import threadpool_info

from penselect import (
    SpikeTrains,
    best_neighborhoods,
    best_subsets,
    bootstrap_graph,
    compare_graphs,
    directed_graph,
    interaction_graph,
    select_subset,
)
from penselect.simulate import MixedField

distributed = pytest.importorskip("distributed")

RNG = np.random.default_rng(0)
FIELD, CHAIN = RNG.integers(0, 2, (3000, 110)), chain(RNG, 4000, range(25))
KINDS = ["continuous", "ordinal", "nominal", "count"] * 6
MIXED = MixedField(KINDS, 0.15 * (np.eye(24, k=1) + np.eye(24, k=-1))).sample(500, sweeps=10, random_state=0)
TRAINS = poisson_trains(range(48), rate=8.0)
TRAINS[48] = TRAINS[0][::3] + 0.002
SPIKES = SpikeTrains(
    np.concatenate(list(TRAINS.values())), np.repeat(list(TRAINS), list(map(len, TRAINS.values())))
)
PREDICTORS = RNG.normal(size=(200, 26))
OUTCOME = family_target(RNG, "binomial", PREDICTORS[:, :12].sum(axis=1) / 3)
JOBS = {
    "scan_prefixes": lambda: best_neighborhoods(FIELD, max_size=3),
    "_beam_step": lambda: interaction_graph(chain(np.random.default_rng(1), 4000, range(70))).edges,
    "_call_on_nodes": lambda: interaction_graph(MIXED).edges,
    "explore_nodes": lambda: best_subsets(*regression(0, 70, 46), max_size=14),
    "_fit_half_sample": lambda: bootstrap_graph(CHAIN.iloc[:, :5], n_resamples=6).edges,
    "_evaluate_batch": lambda: directed_graph(SPIKES).edges,
    "explore_nodes, logistic": lambda: select_subset(PREDICTORS, OUTCOME).by_size,
    "_select_on_half_sample": lambda: select_subset(*regression(0, 80, 12, [1, 5]), n_resamples=4).candidates,
    "_compute_pair_statistics": lambda: compare_graphs(CHAIN[:2000], CHAIN[2000:], n_permutations=199).edges,
}


@pytest.fixture(scope="module")
def client():
    options = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as own,
    ):
        yield own


@pytest.mark.parametrize("kernel", JOBS)
def test_workers_give_the_local_result(client, kernel):
    local = JOBS[kernel]()
    with parallel_config(backend="dask"), distributed.get_task_stream(client) as stream:
        pd.testing.assert_frame_equal(JOBS[kernel](), local, check_exact=True)
    assert any(kernel.split(",")[0] in task["key"] for task in stream.data)


def test_data_is_sent_once_however_many_rounds_there_are(client):
    with parallel_config(backend="dask"), distributed.get_task_stream(client) as stream:
        JOBS["explore_nodes"]()
    payloads = [task for task in stream.data if "OpaquePayload" in task["key"]]
    assert 0 < len(payloads) <= 2 < len(stream.data) / 5


def test_a_graph_sends_its_forms_once(client):
    with parallel_config(backend="dask"), distributed.get_task_stream(client) as stream:
        interaction_graph(regression(0, 200, 40)[0], form="gaussian")
    payloads = [task for task in stream.data if "OpaquePayload" in task["key"]]
    assert len(payloads) == 1 < len(stream.data) / 4


def test_a_worker_may_die_midway(client, tmp_path):
    class Killer(distributed.WorkerPlugin):
        """Kills the first worker that starts a second task of the search."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and "scan_prefixes" in key
            if self.started == 2 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGTERM)

    client.register_plugin(Killer(), name="killer")
    with parallel_config(backend="dask"):
        found = JOBS["scan_prefixes"]()
    client.unregister_worker_plugin("killer")
    client.wait_for_workers(2, timeout=60)
    assert (tmp_path / "killed").exists()
    pd.testing.assert_frame_equal(found, JOBS["scan_prefixes"](), check_exact=True)


def test_the_scheduler_option(client, run, examples):
    arguments = ["graph", examples / "survey.csv", "--bootstrap", 4, "--json"]
    with distributed.get_task_stream(client) as stream:
        remote = run(*arguments, "--scheduler", client.scheduler.address)
    assert json.loads(remote) == json.loads(run(*arguments))
    assert any("_fit_half_sample" in task["key"] for task in stream.data)


def test_concurrent_fits_leave_the_blas_threads_as_they_were():
    best_subsets(*regression(0, 50, 5))
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: best_subsets(*regression(seed, 50, 12)), range(24)))
    assert threadpool_info() == before


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], "numpy"),
        (["slope", "models.csv"], "numba"),
        (["regress", "harvest.csv", "--target", "yield"], "sklearn"),
        (["graph", "survey.csv"], "matplotlib"),
    ],
)
def test_commands_import_only_what_they_need(examples, arguments, unneeded):
    script = (
        f"import sys; from penselect.cli.main import main; assert main({arguments}) == 0; assert "
        f"{unneeded!r} not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=examples, capture_output=True).returncode == 0
