import json

import numpy as np
import pandas as pd
import pytest

from penselect.reproduce.figure1 import log_risk_ratios
from penselect.reproduce.slides import score_subset
from penselect.reproduce.study import Study


def test_quick_mode_runs_everything(run, tmp_path):
    tables = json.loads(run("reproduce", "--quick", "--json", "--out", tmp_path, "--formats", "png"))[
        "tables"
    ]
    assert {"figure1.png", "figure2.png", "penalty.png", "simulations.csv"} <= {
        path.name for path in tmp_path.iterdir()
    }
    bias = pd.DataFrame(tables["bias"])
    assert (bias["L2 bias"] <= bias["largest bias"]).all()
    assert (bias["largest bias"] <= bias["hidden couplings"]).all()


@pytest.mark.parametrize("name", ["Ising", "Gibbs"])
def test_the_default_matches_the_oracle_where_the_theorem_does_not(name):
    default, theorem, *_ = np.median(Study(n_jobs=1).repeat(log_risk_ratios, 100, name, 150), axis=0)
    assert default == pytest.approx(0, abs=1e-9)
    assert theorem > 0.5


def test_the_first_simulation():
    errors = Study(n_jobs=1).repeat(score_subset, 500, "1, sigma 1").mean(axis=0) - [1.60, 3.34, 72.9, 98.0]
    np.testing.assert_array_less(np.abs(errors), 2 * np.array([0.13, 0.06, 4.0, 1.3]))
