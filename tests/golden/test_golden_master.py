"""The examples give their recorded results. After an intended change, run this file as a script to record them again."""

import contextlib
import io
import json
from pathlib import Path

import pandas as pd
import pytest

from penselect.cli.main import main

EXPECTED_PATH = Path(__file__).with_name("expected.json")
EXAMPLES = Path(__file__).parents[2] / "examples"
EDGE_COLUMNS = ["source", "target", "effect", "strength"]
ESTIMATE_COLUMNS = ["low", "high", "effect"]

# From each command to the table of its JSON that is compared, and the columns.
CASES = {
    "graph survey.csv": ("edges", EDGE_COLUMNS),
    "graph questionnaire.csv --drop respondent": ("edges", EDGE_COLUMNS),
    "graph diary.csv --drop period --cluster person --variation within": ("edges", EDGE_COLUMNS),
    "graph survey.csv --compare clinic": (
        "edges",
        ["source", "target", "effect_north", "effect_south", "changed"],
    ),
    "spikes session": ("edges", EDGE_COLUMNS),
    "spikes session --lags 5": ("edges", ["source", "target", "delay", "efficacy"]),
    "regress harvest.csv --target yield": ("estimates", ESTIMATE_COLUMNS),
    "regress clinic.csv --target readmitted --drop visits,years": ("estimates", ESTIMATE_COLUMNS),
    "regress clinic.csv --target visits --exposure years --drop readmitted": ("estimates", ESTIMATE_COLUMNS),
    "regress harvest.csv --target yield --method lasso": ("path", ["alpha", "size"]),
    "slope models.csv": ("rules", ["method", "selected", "constant"]),
}


def compute_table(command):
    name, file_name, *options = command.split()
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([name, str(EXAMPLES / file_name), *options, "--json"]) == 0
    key, columns = CASES[command]
    return {column: [row[column] for row in json.loads(output.getvalue())[key]] for column in columns}


@pytest.mark.parametrize("command", CASES)
def test_a_command_gives_its_recorded_result(command):
    expected = pd.DataFrame(json.loads(EXPECTED_PATH.read_text())[command])
    assert len(expected)
    pd.testing.assert_frame_equal(pd.DataFrame(compute_table(command)), expected, rtol=1e-3, atol=1e-6)


if __name__ == "__main__":
    lines = (f"{json.dumps(command)}: {json.dumps(compute_table(command))}" for command in CASES)
    EXPECTED_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
