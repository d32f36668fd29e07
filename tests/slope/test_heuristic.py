from typing import get_args

import numpy as np
import pandas as pd
import pytest

from penselect import InputError, slope_heuristic
from penselect.slope.names import SlopeMethod

SIZES = np.arange(1, 61)
AS_CAPUSHE = [
    "datacapushe", "datapartialcapushe", "s01_nested_sparse", "s03_nested_pure_noise", "s04_nested_heavy_tails",
    "s06_complete_log_shape", "s10_exactly_linear_tail", "s13_exponential_complexities",
]  # fmt: skip


def nested(seed, sizes=SIZES):
    """Residual sums of squares of nested models, of which the first five hold a signal; unit variance."""
    return -np.cumsum((8 * (sizes <= 5) + np.random.default_rng(seed).normal(size=len(sizes))) ** 2)


def bisquare(x, y):
    line = np.polyfit(x, y, 1)
    for _ in range(20):
        before = y - np.polyval(line, x)
        weights = np.maximum(1 - (before / (4.685 * np.median(np.abs(before)) / 0.6745)) ** 2, 0)
        line = np.polyfit(x, y, 1, w=weights)
        if np.linalg.norm(y - np.polyval(line, x) - before) <= 1e-4 * np.linalg.norm(before):
            break
    return line[0]


@pytest.mark.parametrize("method", get_args(SlopeMethod))
def test_each_rule_finds_the_variance_and_the_signal(method):
    choices = [slope_heuristic(nested(seed), SIZES, method=method) for seed in range(30)]
    assert np.median([choice.constant for choice in choices]) == pytest.approx(1, abs=0.25)
    assert np.median([SIZES[choice.selected] for choice in choices]) == 5
    assert np.mean([choice.reliable for choice in choices]) >= 0.9


def test_tails_equal_one_regression_each():
    slopes = slope_heuristic(nested(0), SIZES, method="regression").tails.slopes
    np.testing.assert_allclose(
        slopes[:50], [bisquare(SIZES[start:], -nested(0)[start:]) for start in range(50)], rtol=1e-7
    )


def test_the_order_of_rows_does_not_matter():
    order = np.random.default_rng(0).permutation(60)
    assert (
        order[slope_heuristic(nested(1)[order], SIZES[order]).selected]
        == slope_heuristic(nested(1), SIZES).selected
    )


def test_a_window_joins_close_jumps():
    sizes, contrast = [1, 7, 11, 15], [100, 40, 35.8, 31.8]
    assert slope_heuristic(contrast, sizes, method="jump").constant == 10
    assert slope_heuristic(contrast, sizes, method="window", window=0.05).constant == pytest.approx(1.05)


@pytest.mark.parametrize(
    ("contrast", "cause"),
    [(SIZES, "does not fall"), (1 / SIZES, "disagree"), (nested(0)[:3], "only 3"), ([1], "only 1")],
)
def test_tables_with_no_slope_say_so(contrast, cause):
    choice = slope_heuristic(contrast, SIZES[: len(contrast)])
    assert not choice.reliable
    assert cause in choice.remarks[0]


def test_validation_against_larger_models():
    sizes = np.arange(1, 201)
    contrast = nested(0, sizes)
    choice = slope_heuristic(contrast[:100], sizes[:100])
    assert choice.validate(contrast[150:], sizes[150:]).confirmed
    assert not choice.validate(np.full(50, contrast[105]), sizes[150:]).confirmed
    with pytest.raises(InputError, match="above"):
        choice.validate(contrast, sizes)


def calibrate(data, name, method):
    table = pd.read_csv(data / f"slope/{name}.csv")
    choice = slope_heuristic(table["contrast"], table["pen"], table["complexity"], method=method)
    return table["model"][choice.selected], choice


@pytest.mark.parametrize(("method", "prefix"), [("jump", "djump"), ("regression", "ddse")])
@pytest.mark.parametrize("name", AS_CAPUSHE)
def test_capushe_answers(data, name, method, prefix):
    answer = pd.read_csv(data / "slope/capushe_summary.csv", index_col="table").loc[name]
    model, choice = calibrate(data, name, method)
    assert (model, choice.constant) == (
        answer[f"{prefix}_model"],
        pytest.approx(answer[f"{prefix}_kappa"], rel=1e-6),
    )


@pytest.mark.parametrize("method", ["auto", "jump", "regression"])
def test_capushe_faults_are_not_matched(data, method):
    assert calibrate(data, "s12_failed_fits_in_tail", method)[0] == "m5"
    assert calibrate(data, "s07_many_per_complexity", method)[0] != "m1"
    assert calibrate(data, "s11_ten_models", method)[1].constant > 0
    assert not calibrate(data, "s14_increasing_contrast", method)[1].reliable


def test_a_contrast_that_bends_is_not_reliable():
    sizes = np.arange(1, 41)
    shape = sizes * (2 * np.log(300 / sizes) + 5) / 300
    starts, stops = np.indices((301, 301))
    choices = []
    for seed in range(10):
        series = np.repeat([0, 1.5, 0, 1.5, 0], 60) + np.random.default_rng(seed).normal(size=300)
        sums = np.append(0, series.cumsum())
        costs = np.where(
            stops > starts, -((sums[stops] - sums[starts]) ** 2) / np.maximum(stops - starts, 1), np.inf
        )
        least = [costs[0]]
        for _ in sizes[1:]:
            least.append((least[-1][:, None] + costs).min(axis=0))
        choices.append(slope_heuristic(np.array(least)[:, -1] / 300, shape, sizes))
    assert sum("not linear in the shape" in " ".join(choice.remarks) for choice in choices) >= 8
    assert all(sizes[choice.selected] == 5 for choice in choices if choice.reliable)
