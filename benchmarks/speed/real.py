"""Data as people have them: dense scales, wide factors, mixed columns and genomes, through each interface."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import shapes
from timing import command, once, r_timed, report, timed

from penselect import (
    InteractionGraph,
    SubsetClassifier,
    SubsetRegressor,
    compare_graphs,
    interaction_graph,
    select_subset,
)
from penselect.plot.layout import compute_force_layout

MGM = (
    'mgm(d, rep("{}", 30), rep({}, 30), lambdaSel = "EBIC", pbar = FALSE, signInfo = FALSE, warnings = FALSE)'
)
MGM_EDGES = "sum(r$pairwise$wadj != 0) / 2"
SHOWN_RATIO = 12  # mgm is stopped once it has taken so many times as long, or half a minute.


def dense(rng):
    """mgm has no ordinal nodes, so it takes the items either as normal or as categories."""
    for n_rows in (2000, 20_000):
        table = shapes.items(rng, n_rows)
        ours, graph = timed(lambda table=table: interaction_graph(table, n_jobs=1), runs=1)
        for reading, call in (("normal", MGM.format("g", 1)), ("categories", MGM.format("c", 5))):
            theirs, edges = r_timed("mgm", table, call, MGM_EDGES, limit=max(SHOWN_RATIO * ours, 30))
            agree = None if edges is None else f"{len(graph.edges)} edges against {edges[0]:.0f}"
            report(f"30 items of one trait, {n_rows:,} rows", ours, f"mgm, as {reading}", theirs, 10, agree)


def comparison(rng):
    def seconds(table):
        return timed(lambda: compare_graphs(table[:2000], table[2000:], n_jobs=1), runs=1)[0]

    chain = pd.DataFrame(np.digitize(shapes.chain(rng, 4000, 30), [-0.84, -0.25, 0.25, 0.84]) + 1)
    for name, table in (("one trait", shapes.items(rng, 4000)), ("a chain", chain)):
        job = f"Two groups of 2,000 x 30 five-point items, {name}"
        report(job, seconds(table), "the same, cut in two", seconds(table > 3), 0.5)


def wide_factors(rng):
    table, y = shapes.factors(rng, 5000)
    ours, fit = timed(lambda: select_subset(table, y, n_jobs=1))
    design = pd.get_dummies(table, drop_first=True, dtype=float).to_numpy()
    theirs, _ = timed(lambda: np.linalg.lstsq(design, y))
    job = "Factors of 200, 200, 200 and 50 levels, 5,000 rows"
    report(job, ours, "one `lstsq` of all", theirs, agree="proven" if fit.exact else "not proven")


def interfaces(rng):
    """What the estimator and the command add to the function."""
    x, y = shapes.predictors(rng, 2000, 25, "binomial")
    patients = pd.DataFrame(x).add_prefix("x")
    factors, harvest = shapes.factors(rng, 5000)
    jobs = {
        "Graph of 5,000 x 24 mixed columns": (shapes.mixed(rng, 5000), None, InteractionGraph),
        "Graph of 2,000 x 30 items": (shapes.items(rng, 2000), None, InteractionGraph),
        "Logistic regression, 2,000 x 25": (patients, y, SubsetClassifier),
        "Regression on wide factors": (factors, harvest, SubsetRegressor),
    }
    for job, own in jobs.items():
        _interfaces(job, *own)


def _interfaces(job, table, y, estimator):
    function, _ = timed(
        lambda: interaction_graph(table, n_jobs=1) if y is None else select_subset(table, y, n_jobs=1), runs=1
    )
    report(
        f"{job}, estimator", timed(lambda: estimator(n_jobs=1).fit(table, y), runs=1)[0], "function", function
    )
    with tempfile.TemporaryDirectory() as folder:
        (table if y is None else table.assign(y=y)).to_csv(path := Path(folder, "table.csv"), index=False)
        words = ["graph", path] if y is None else ["regress", path, "--target", "y"]
        report(f"{job}, command", timed(command(*words, "-j", 1), runs=1)[0], "function", function)


def pictures(rng):
    table = pd.DataFrame(shapes.binary_chain(rng, 2000, 300))
    fit, graph = timed(lambda: interaction_graph(table, n_jobs=1), runs=1)
    imports, _ = timed(
        lambda: subprocess.run([sys.executable, "-c", "import penselect.plot"], check=True), runs=1
    )
    ours, _ = timed(lambda: compute_force_layout(graph.nodes, graph.edges))
    report("Layout of a 300-column chain", ours, "the fit and the imports", fit + imports, 1)


def columns(rng):
    """Twice the columns may take four times as long."""
    interaction_graph(shapes.binary_chain(rng, 500, 20))
    before = None
    for n_columns in (1000, 2000, 4000, 8000):
        x = shapes.binary_chain(rng, 50_000, n_columns)
        ours, graph = once(lambda x=x: interaction_graph(x, n_jobs=1))
        if before:
            job = f"Graph of 50,000 x {n_columns:,} binary"
            report(job, ours, "half the columns", before, 0.25, _chain_errors(graph))
        before = ours


def genome(rng):
    interaction_graph(shapes.mixed(rng, 500, 8))
    for shape in (shapes.genotypes, shapes.expression):
        x = shape(rng, 2000, 20_000)
        gram, _ = once(lambda single=x.astype(np.float32): len(single.T @ single))  # noqa: B008
        ours, errors = once(lambda x=x: _chain_errors(interaction_graph(x, n_jobs=1)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        job = f"Graph of 2,000 x 20,000, {shape.__name__}, peak {peak:.1f} GB"
        report(job, ours, "50 Gram products", 50 * gram, 1, errors)


def _chain_errors(graph):
    steps = (graph.edges["target"] - graph.edges["source"]).to_numpy()
    return f"{(steps == 1).sum():,} adjacent pairs, {(steps > 5).sum()} far ones"
