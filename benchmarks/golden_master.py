"""Record one seeded result and its time for every benchmark family and example, or compare with such a record.

Usage: python benchmarks/golden_master.py record|compare FILE [SUBSTRING]

Record before a refactoring and compare after it, on one machine: the last bits of a result depend on the CPU.
A run that compiles the kernels can differ in the last bit of a deviance too, so repeat such a run.
The exit status of a comparison is 1 if any result differs.
"""

import argparse
import contextlib
import hashlib
import io
import json
import os
import re
import shlex
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "benchmarks/accuracy"), str(ROOT / "benchmarks/regression")]

import awkward_rows  # noqa: E402
import families  # noqa: E402
import grid  # noqa: E402
import mixed_families  # noqa: E402
import row_kinds  # noqa: E402
import synapses  # noqa: E402

from penselect import SpikeTrains, directed_graph, interaction_graph, select_subset  # noqa: E402
from penselect.cli.main import main as run_command  # noqa: E402
from penselect.report.describe import describe  # noqa: E402
from penselect.simulate import correlated_design  # noqa: E402

ROW_COUNT = 500
LINK_STRENGTH = 0.4
EFFORT = 0.02


def make_family_job(family, rng):
    return partial(interaction_graph, family(rng, ROW_COUNT)[0], n_jobs=1)


def make_rows_job(generate, rng):
    table, options = generate(rng, LINK_STRENGTH, 1)
    return partial(interaction_graph, table, n_jobs=1, **options)


def make_grid_job(family, shape, rng):
    row_count, column_count, true_count = shape
    coefficients = (np.arange(column_count) < true_count) * 5 * grid.UNITS[family] / row_count**0.5
    predictors = correlated_design(row_count, coefficients, correlation=0.5, random_state=rng).x
    target = grid.target(rng, family, predictors @ coefficients)
    return partial(select_subset, predictors, target, family=family, effort=EFFORT, n_jobs=1)


def make_awkward_job(name, rng):
    predictors, target, _, options = awkward_rows.simulate_data(rng, "gaussian", name, awkward_rows.EFFECT)
    return partial(select_subset, predictors, target, effort=EFFORT, n_jobs=1, **options)


def make_synapse_job(regime, rng):
    times, units, _ = synapses.recording(rng, regime)
    return partial(directed_graph, SpikeTrains(times, units), n_jobs=1)


def make_command_job(command, _):
    arguments = shlex.split(re.sub(r" --out \S+", "", command))

    def run_job():
        with contextlib.redirect_stdout(io.StringIO()) as output:
            if status := run_command([*arguments, "--json"]):
                raise RuntimeError(f"penselect {command} ended with the status {status}.")
        return output.getvalue()

    return run_job


def list_cases():
    """Return, by name, the functions from a random generator to a job."""
    pages = "".join(page.read_text() for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))))
    groups = {
        "graph": (make_family_job, families.FAMILIES | mixed_families.MIXED),
        "graph rows": (make_rows_job, row_kinds.KINDS),
        "regression rows": (make_awkward_job, {name: name for name in awkward_rows.KINDS}),
        "synapses": (make_synapse_job, synapses.REGIMES),
        "command": (
            make_command_job,
            {line: line for line in re.findall(r"^\$ penselect (.*)", pages, re.M)},
        ),
    }
    cases = {
        f"{group}: {name}": partial(make_job, value)
        for group, (make_job, values) in groups.items()
        for name, value in values.items()
    }
    return cases | {
        f"regression: {family} {shape}": partial(make_grid_job, family, shape)
        for family, shape in product(grid.FAMILIES, grid.SHAPES)
    }


def measure_case(make_job):
    """Return the digest of a job's JSON, and its CPU seconds. The first job to need a kernel also loads it."""
    job = make_job(np.random.default_rng(0))
    start = time.process_time()
    result = job()
    seconds = time.process_time() - start
    text = result if isinstance(result, str) else describe(result).to_json()
    return {"digest": hashlib.sha256(text.encode()).hexdigest(), "seconds": round(seconds, 3)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("file", type=lambda text: Path(text).resolve())
    parser.add_argument("substring", nargs="?", default="")
    arguments = parser.parse_args()
    expected = json.loads(arguments.file.read_text()) if arguments.action == "compare" else {}
    os.chdir(ROOT)
    actual = {name: measure_case(case) for name, case in list_cases().items() if arguments.substring in name}
    if arguments.action == "record":
        arguments.file.write_text(json.dumps(actual, indent=1))
        return 0
    shared_names = [name for name in actual if name in expected]
    changed_names = [
        name for name in actual if actual[name]["digest"] != expected.get(name, {}).get("digest")
    ]
    before, after = (sum(record[name]["seconds"] for name in shared_names) for record in (expected, actual))
    print(*(f"Differs, or was not recorded: {name}" for name in changed_names), sep="\n")
    print(
        f"{len(changed_names)} of {len(actual)} results differ. CPU time: {before:.1f} s before, {after:.1f} s now."
    )
    return int(bool(changed_names))


if __name__ == "__main__":
    sys.exit(main())
