import json

import naive
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from samples import regression
from scipy.optimize import brentq

from penselect import InputError, select_subset, unknown_variance_penalty

N, P = 30, 7


def slides(rss, rank, weight):
    return rss * (1 + unknown_variance_penalty(N, rank, weight) / (N - rank))


CRITERIA = {
    "unknown-variance": slides,
    "phi-inverse": lambda rss, d, _: (
        rss * (1 + 1.1 * d * brentq(lambda x: x - 1 - np.log(x * P * P), 1, 99) / (N - d))
    ),
    "fpe": lambda rss, d, _: rss * (1 + 2 * d / (N - d)),
    "aic": lambda rss, d, _: N * np.log(rss) + 2 * d,
    "bic": lambda rss, d, _: N * np.log(rss) + d * np.log(N),
    "amdl": lambda rss, d, _: N * np.log(rss) + 3 * d * np.log(N),
    "cp": lambda rss, d, _: rss + 2 * d * 0.7,
    "birge-massart": lambda rss, d, weight: rss + 1.1 * 0.7 * (d**0.5 + (2 * weight) ** 0.5) ** 2,
}


@pytest.mark.parametrize("penalty", CRITERIA)
@pytest.mark.parametrize("seed", range(3))
def test_each_criterion_is_minimized(penalty, seed):
    x, y = regression(seed, N, P, [0, 3, 4], 1.5)
    variance = 0.7 if penalty in ("cp", "birge-massart") else None
    fit = select_subset(x, y, penalty=penalty, variance=variance, alpha=None)
    best = min(
        naive.subsets(range(P)),
        key=lambda s: CRITERIA[penalty](naive.rss(x, y, s), len(s) + 1, naive.complete_weight(P, len(s))),
    )
    assert (tuple(fit.selected), fit.exact) == (best, True)
    assert fit.sigma**2 == pytest.approx(naive.rss(x, y, best) / (N - 1 - len(best)))
    np.testing.assert_allclose(fit.by_size["rss"], [naive.least_rss(x, y, size) for size in range(P + 1)])
    assert fit.criterion < fit.runners_up["criterion"].min()


@pytest.mark.parametrize("true", [[0, 1], [2, 5], []])
def test_collections_and_their_weights(true):
    x, y = regression(1, N, P, true)
    nested = {tuple(range(size)): size for size in range(P + 1)}
    mixed = {
        s: naive.complete_weight(P, len(s)) + np.log(P / (len(s) + 1)) for s in naive.subsets(range(P))
    } | nested
    own = {(): 0.5, (0, 1): 2, (2, 5): 9, (2,): 0.1}
    for options, weights in [
        ({"collection": "ordered"}, nested),
        ({"collection": "mixed"}, mixed),
        ({"collection": list(own), "model_weights": list(own.values())}, own),
    ]:
        values = {s: slides(naive.rss(x, y, s), len(s) + 1, weight) for s, weight in weights.items()}
        fit = select_subset(x, y, **options)
        assert (tuple(fit.selected), fit.criterion) == (
            min(values, key=values.get),
            pytest.approx(min(values.values())),
        )


@pytest.mark.parametrize(
    ("n", "p", "collection"),
    [(200, 30, "complete"), (100, 60, "ordered"), (60, 90, "complete"), (50, 3, "complete")],
)
def test_the_slope_heuristic_finds_a_clear_signal(n, p, collection):
    found = select_subset(
        *regression(0, n, p, [0, 1, 2], 0.5), penalty="slope", collection=collection, effort=0.01
    ).selected
    assert found[:3] == [0, 1, 2]
    assert len(found) <= 8


def test_useless_columns_are_named_and_change_nothing():
    x, y = regression(0, 60, 5, [1, 3])
    frame = pd.DataFrame(x, columns=list("abcde")).assign(
        one=1, zero=0, twin=-2 * x[:, 1], mix=x[:, 0] + x[:, 4]
    )
    fit = select_subset(frame, y)
    assert fit.selected == ["b", "d"]
    assert "one, zero, twin" in fit.remarks[0]


def test_degenerate_problems():
    x, y = regression(0, 40, 6)
    assert select_subset(x[:, :1], x[:, 0] + y / 9).selected == [0]
    assert select_subset(x, y, fit_intercept=False).predict(x).tolist() == [0] * 40
    constant = select_subset(x, np.full(40, 0.1))
    assert (constant.selected, constant.sigma, constant.intercept) == ([], 0, pytest.approx(0.1))
    assert select_subset(x, x.sum(axis=1) + y / 9).selected == list(range(6))
    exact = select_subset(x, x[:, 0] + x[:, 1])
    assert (exact.selected, exact.sigma) == ([0, 1], pytest.approx(0, abs=1e-12))
    assert select_subset(np.ones((40, 2)), y).selected == []


def test_scales_and_offsets_do_not_matter():
    x, y = regression(0, 80, 10, [1, 4, 7])
    for changed in (x * 10.0 ** np.resize([-8, 8], 10), x + 1e9):
        fit = select_subset(changed, y)
        assert fit.selected == select_subset(x, y).selected
        np.testing.assert_allclose(fit.predict(changed), select_subset(x, y).predict(x), atol=1e-5)


def test_factors_row_names_and_missing_targets():
    x, y = regression(0, 120, 2, [0])
    frame = pd.DataFrame(
        {
            "name": [f"row{i}" for i in range(120)],
            "x": x[:, 0],
            "kind": list("abcd") * 30,
            "other": list("uuv") * 40,
        }
    )
    y = np.where(np.arange(120) < 4, np.nan, y + 3 * (frame["kind"] == "c"))
    fit = select_subset(frame, y)
    assert fit.coefficient_table["column"].tolist() == ["x", "kind=b", "kind=c", "kind=d"]
    assert fit.remarks == (
        "4 rows with no target left out.",
        "name names the rows, so it is not a predictor.",
    )
    assert np.count_nonzero(select_subset(frame, y, groups=False).coefficients) == 2
    new = fit.predict(pd.DataFrame({"x": 0, "kind": list("abcd") + ["unseen"]}))
    assert new[4] == pytest.approx(new[:4].mean())


def test_forced_excluded_and_grouped_columns():
    x, y = regression(0, 80, 8, [1, 4], 0.3, rho=0)
    assert select_subset(x, y, include=[0, 7]).selected == [0, 1, 4, 7]
    assert select_subset(x, y, exclude=[4]).selected == [1]
    assert select_subset(x, y, groups=[[1, 6]]).selected == [1, 4, 6]


def test_weights_are_precisions():
    x, y = regression(0, 60, 6, [2])
    weights = np.append(np.zeros(5), np.linspace(0.1, 3, 55))
    fit, root = select_subset(x, y, sample_weight=weights), np.sqrt(weights)
    expected = np.linalg.lstsq(np.column_stack([root, root * x[:, 2]]), root * y)[0]
    np.testing.assert_allclose([fit.intercept, fit.coefficients[2]], expected)
    assert select_subset(x[5:], y[5:], sample_weight=1e6 * weights[5:]).criterion == pytest.approx(
        fit.criterion
    )


def test_an_unfinished_search_says_so_whatever_the_threads():
    x, y = regression(0, 90, 76, range(0, 76, 9), 2.5)
    one, two = (select_subset(x, y, penalty="aic", effort=0.02, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert not one.exact
    assert 0 < one.proven_size < 76
    assert "not exact" in one.summary()
    pd.testing.assert_frame_equal(one.by_size, two.by_size, check_exact=True)


@pytest.mark.parametrize("p", [10, 300])
def test_pure_noise_gives_the_empty_model(p):
    assert (
        np.mean([not select_subset(*regression(seed, 50, p), effort=0.01).selected for seed in range(30)])
        >= 0.8
    )


def test_twenty_strong_predictors_among_a_thousand():
    true = list(range(0, 1000, 50))
    assert set(select_subset(*regression(0, 300, 1000, true), effort=0.1).selected) >= set(true)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"penalty": "cp"}, "need a variance"),
        ({"include": ["z"]}, "no column 'z'"),
        ({"include": [0], "exclude": [0]}, "Both"),
        ({"groups": [[0, 1], [1, 2]]}, "two groups"),
        ({"sample_weight": -np.ones(20)}, "negative"),
        ({"model_weights": [0]}, "each size"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        select_subset(*regression(0, 20, 3), **options)


@pytest.mark.parametrize(
    "name", ["longley", "prostate", "diabetes10", "hitters", "diabetes64", "eyedata", "riboflavin"]
)
def test_reference_minima(data, name):
    table = pd.read_csv(next((data / "regression").glob(f"{name}.csv*")))
    answer = json.loads((data / "regression/criterion_answers.json").read_text())[name]["capped_weights"]
    fit = select_subset(table.iloc[:, 1:], table.iloc[:, 0], alpha=None)
    assert fit.criterion <= min(answer["crit"]) * (1 + 1e-9)
    if table.shape[1] < 30:
        assert (np.flatnonzero(fit.support) + 1).tolist() == answer["columns"]
        np.testing.assert_allclose(fit.by_size["criterion"], answer["crit"], rtol=1e-8)


def test_a_tiny_difference_of_columns_that_explains_the_target_is_found():
    x, noise = regression(0, 200, 4)
    start, length = 1.7e9 + 1e7 * x[:, 0], 5 * x[:, 1]
    table = np.column_stack([x[:, 2:], start, start + length])
    fit = select_subset(table, length + 0.3 * noise)
    assert (fit.selected, fit.exact, fit.sigma) == ([2, 3], True, pytest.approx(0.3, abs=0.05))
    assert np.std(fit.predict(table) - length) < 0.1
    assert select_subset(table, length + 0.3 * noise, include=[2]).selected == [2, 3]


def test_masks_and_other_libraries_factors():
    x, y = regression(0, 90, 4)
    assert select_subset(x, y, include=np.array([False, False, True, True])).selected == [2, 3]
    coded = pa.table({"g": pa.array([1, 2, 3] * 30).dictionary_encode()})
    assert select_subset(coded, y + [0, 5, 0] * 30).selected == ["g"]
