"""The slope heuristic, threads, and the command line."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from fields import linked
from regression import problem
from timing import command, r_timed, report, timed

from penselect import (
    best_neighborhoods,
    best_subsets,
    bootstrap_graph,
    interaction_graph,
    select_subset,
    slope_heuristic,
)

EXAMPLES = Path(__file__).parents[2] / "examples"


def slope(rng):
    sizes = np.arange(1, 1001)
    contrast = -np.cumsum((20 / sizes + rng.normal(size=1000)) ** 2)
    ours, choice = timed(lambda: slope_heuristic(contrast, sizes, method="regression"))
    theirs, answer = r_timed(
        "capushe", np.column_stack([sizes] * 3 + [contrast]), "DDSE(data.frame(d))", "as.numeric(r@model)"
    )
    report(
        "Robust slope, 1,000 models",
        ours,
        "capushe",
        theirs,
        10,
        None if answer is None else answer[0] == choice.selected + 1,
    )


def threads(rng):
    field, large, tall, wide = (
        linked(rng, 5000, 170, (0.6, 0.4)),
        linked(rng, 60_000, 120, (0.7, 0.3)),
        problem(rng, 500, 70, 0),
        problem(rng, 100, 600, 0),
    )
    calls = {
        "field search": lambda n_jobs: best_neighborhoods(field, max_size=3, n_jobs=n_jobs),
        "default graph": lambda n_jobs: interaction_graph(large, n_jobs=n_jobs).edges,
        "branch and bound": lambda n_jobs: best_subsets(*tall, n_jobs=n_jobs),
        "enumeration": lambda n_jobs: best_subsets(*wide, max_size=4, n_jobs=n_jobs),
        "bootstrap": lambda n_jobs: bootstrap_graph(large[:5000, :30], n_resamples=60, n_jobs=n_jobs).edges,
    }
    for name, call in calls.items():
        (one, first), (two, second) = (
            timed(lambda call=call, n_jobs=n_jobs: call(n_jobs), runs=2) for n_jobs in (1, 2)
        )
        report(f"Two threads, {name}", two, "one thread", one, 1.7, first.equals(second))


def commands(rng):
    imports, _ = timed(
        lambda: subprocess.run([sys.executable, "-c", "import sklearn.linear_model, pandas"], check=True)
    )
    jobs = [
        ("--help",),
        ("graph", "survey.csv"),
        ("spikes", "session"),
        ("regress", "harvest.csv", "--target", "yield"),
        ("slope", "models.csv"),
    ]
    for name, *rest in jobs:
        ours, _ = timed(command(name, *(EXAMPLES / word for word in rest[:1]), *rest[1:]))
        report(f"`penselect {name}`", ours, "importing scikit-learn", imports, 1 if rest else 5)
    with tempfile.TemporaryDirectory() as folder:
        tables = {
            "graph": linked(rng, 100_000, 40, (0.7, 0.3)),
            "regress": np.column_stack(problem(rng, 50_000, 60, 5)[::-1]),
        }
        for name, table in tables.items():
            np.savetxt(path := Path(folder, "table.csv"), table, "%.6g", ",")
            ours, _ = timed(command(name, path, "-j", 1, *["--target", "0"] * (name == "regress")), runs=1)
            function, _ = timed(
                lambda table=table, name=name: (
                    interaction_graph(table, n_jobs=1)
                    if name == "graph"
                    else select_subset(table[:, 1:], table[:, 0], n_jobs=1)
                )
            )
            report(
                f"`penselect {name}`, {len(table):,} rows of CSV", ours, "our function on the array", function
            )
