"""The promise of the default regression, on plain rows and on awkward ones."""

import numpy as np
import pandas as pd
import pytest
from samples import drifting, family_target, regression
from scipy.linalg import toeplitz

from penselect import InputError, select_subset
from penselect.dependence.variances import compute_hc3_sandwich
from penselect.regression.stepwise.whitening import Autoregression


def fits(make, n_draws=20, **options):
    return [
        select_subset(*make(np.random.default_rng(seed)), effort=0.002, **options) for seed in range(n_draws)
    ]


def split(series):
    return series[:, 1:], series[:, 0]


def far_row(rng):
    series = rng.normal(size=(200, 21))
    series[0] = 15 * np.sign(series[0])
    return series


NOISE = {
    "independent": lambda rng: rng.normal(size=(200, 21)),
    "autocorrelated": lambda rng: drifting(rng, 200, 21, 0.8),
    "random walks": lambda rng: drifting(rng, 200, 21, 1.0),
    "adjacent clusters": lambda rng: (
        rng.normal(size=(20, 21)).repeat(10, axis=0) + rng.normal(size=(200, 21))
    ),
    "constant in clusters": lambda rng: rng.permutation(rng.normal(size=(25, 21)).repeat(8, axis=0)),
    "entered twice": lambda rng: rng.permutation(np.tile(rng.integers(0, 5, (100, 21)), (2, 1))),
    "lognormal": lambda rng: rng.lognormal(size=(200, 501)),
    "one far row": far_row,
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_gives_the_empty_model(kind):
    found = fits(lambda rng: split(NOISE[kind](rng)), 12)
    assert sum(bool(fit.selected) for fit in found) <= 1
    assert kind == "independent" or sum(fit.candidates["by_criterion"].any() for fit in found) >= 6


@pytest.mark.parametrize("kind", ["autocorrelated", "random walks", "adjacent clusters", "lognormal"])
def test_real_effects_survive_awkward_rows(kind):
    def make(rng):
        x, noise = split(NOISE[kind](rng)[:, :21])
        return x, noise + 1.5 * (x[:, 0] - x[:, 1])

    assert sum(fit.selected == [0, 1] for fit in fits(make, 10)) >= 8


@pytest.mark.parametrize(("family", "size"), [("gaussian", 0.2), ("binomial", 0.5), ("poisson", 0.12)])
@pytest.mark.parametrize("rho", [0, 0.8])
def test_the_false_share_and_the_intervals(family, size, rho):
    truth = size * np.resize([1, 0, 0, -1, 1, 0], 16)

    def make(rng):
        x = regression(rng.integers(10**6), 400, 16, rho=rho)[0]
        return x, family_target(rng, family, x @ truth)

    found = fits(make, 25, family=family)
    shares = pd.Series([(fit.support & (truth == 0)).sum() / max(fit.support.sum(), 1) for fit in found])
    assert shares.mean() < 0.05 + 2 * shares.sem()
    table = pd.concat([fit.coefficient_table.assign(truth=truth[fit.support]) for fit in found])
    assert len(table) > 25 * (1 if rho else 6)
    assert table["truth"].between(table["low"], table["high"]).mean() > 0.85


def test_the_cut_keeps_out_the_noise_that_the_criterion_lets_in():
    found = fits(lambda rng: regression(rng.integers(10**6), 500, 20, range(10), rho=0), 30)
    assert sum(len(fit.selected) > 10 for fit in found) <= 4
    assert sum(fit.candidates["by_criterion"].sum() > 10 for fit in found) >= 15
    assert all(fit.exact and fit.support[:10].all() for fit in found)


def test_named_clusters_in_any_order():
    def make(rng):
        people = rng.permutation(np.arange(25).repeat(12))
        x, y = split(rng.normal(size=(25, 11))[people] + rng.normal(size=(300, 11)))
        return pd.DataFrame(x).assign(person=people), y + x[:, 0]

    assert sum(fit.selected == [0] for fit in fits(make, 10, cluster="person")) >= 9
    with pytest.raises(InputError, match="--cluster person"):
        select_subset(*make(np.random.default_rng(0)))


def test_a_contrast_within_clusters_has_the_paired_interval():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"person": np.arange(20).repeat(2), "treated": [0, 1] * 20})
    y = 3 * rng.normal(size=20).repeat(2) + table["treated"] + 0.5 * rng.normal(size=40)
    differences = np.diff(y)[::2]
    (line,) = select_subset(table, y, cluster="person").coefficient_table.itertuples()
    assert line.coefficient == pytest.approx(differences.mean())
    assert (line.high - line.low) / 2 == pytest.approx(2.09 * differences.std(ddof=1) / 20**0.5, rel=0.25)


def test_a_lone_candidate_needs_only_a_small_p_value():
    x, noise = regression(0, 400, 1)
    noise -= np.polyval(np.polyfit(x[:, 0], noise, 1), x[:, 0])
    assert [select_subset(x, noise + z / 20 * x[:, 0]).selected for z in (1.8, 2.6)] == [[], [0]]
    assert select_subset(x, noise, include=[0]).selected == [0]


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("keys", [["y"], [0], ["g", "y"], ["g", 1]], ids=str)
def test_a_sorted_table_has_the_result_of_its_shuffle(family, keys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(regression(0, 300, 6)[0]).assign(g=rng.choice(list("uvw"), 300))
    table["y"] = family_target(rng, family, (table[0] - table[3] + 2 * (table["g"] == "v")).to_numpy())
    shuffled, in_order = (
        select_subset(own.drop(columns="y"), own["y"])
        for own in (table, table.sort_values(keys, kind="stable"))
    )
    assert in_order.selected == shuffled.selected == [0, 3, "g"]
    np.testing.assert_allclose(
        in_order.coefficient_table["high"], shuffled.coefficient_table["high"], rtol=1e-5
    )


@pytest.mark.parametrize("order", [np.tile, np.repeat])
@pytest.mark.parametrize("memory", [0, 0.6])
def test_a_planned_order_of_treatments_hides_nothing(order, memory):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=240), "dose": order(list("abcd"), 60)})
    assert select_subset(
        table, 4.0 * (table["dose"] == "c") + drifting(rng, 240, 1, memory)[:, 0]
    ).selected == ["dose"]


def test_a_random_walk_is_no_trend_but_may_follow_another():
    def trend(rng):
        return pd.DataFrame({"day": np.arange(200), "x": rng.normal(size=200)}), rng.normal(size=200).cumsum()

    def follower(rng):
        walks = drifting(rng, 200, 6, 1.0)
        return walks, walks[:, 2] + rng.normal(size=200)

    found = fits(trend, 10)
    assert sum(bool(fit.selected) for fit in found) <= 1
    assert any(fit.if_independent == ("day",) and "--no-time-series" in fit.summary() for fit in found)
    assert all(fit.selected == [2] for fit in fits(follower, 5))


def test_like_columns_share_their_probability():
    x, y = regression(3, 200, 4, [0], noise=2, rho=0)
    table = pd.DataFrame(x, columns=list("abcd")).assign(inches=(x[:, 0] / 2.54).round(1))
    fit = select_subset(table, y)
    (chosen,) = fit.selected
    assert {chosen, *fit.candidates["alternatives"][fit.support].item()} == {"a", "inches"}
    assert fit.probability[chosen] < 0.95
    assert fit.probability[["a", "inches"]].sum() == pytest.approx(1, abs=0.1)


def test_an_effect_whose_column_is_unclear_is_reported_as_undecided():
    found = fits(lambda rng: regression(rng.integers(10**6), 300, 8, [3], noise=3.5, rho=0.88), 12)
    undecided = [fit for fit in found if fit.candidates["undecided"].any()]
    assert len(undecided) >= 3
    assert all(" or " in fit.finding()[1] for fit in undecided)
    assert sum(bool(set(fit.selected) - {3}) for fit in found) <= 1


def test_a_slip_in_the_target_is_named_first():
    x, y = regression(0, 120, 10, [1, 4, 7])
    y += 30
    assert select_subset(x, y).influential_rows.empty
    y[17] *= 10
    fit = select_subset(x, y)
    assert fit.selected == []
    assert fit.influential_rows.to_numpy().tolist() == [[17, y[17], (1, 4, 7)]]
    assert "row 17" in fit.finding()[1] and "the choice is 1, 4, 7" in fit.finding()[1]


def test_a_slip_in_a_column_is_named():
    x, y = regression(0, 120, 5, [1], rho=0)
    x[17, 1] = 1000
    assert select_subset(x, y).influential_rows[["row", "selected"]].to_numpy().tolist() == [[17, (1,)]]


def test_frequencies_tell_strong_from_absent_whatever_the_threads():
    x, y = regression(0, 200, 6, [2])
    one, two = (
        select_subset(x, y, n_resamples=10, n_jobs=n_jobs).candidates["frequency"] for n_jobs in (1, 2)
    )
    assert one.equals(two) and one[2] == 1 and one.drop(2).max() <= 0.2


def test_effects_r_squared_and_diagnostics():
    x, y = regression(0, 300, 4, [0, 2], rho=0)
    fit = select_subset(x * [1000, 1, 0.01, 1], y)
    design = np.column_stack([np.ones(300), x[:, [0, 2]]])
    slopes, (rss,), *_ = np.linalg.lstsq(design, y)
    np.testing.assert_allclose(
        fit.coefficient_table["effect"], slopes[1:] * x[:, [0, 2]].std(axis=0) / y.std()
    )
    assert fit.r_squared == pytest.approx(1 - rss / 300 / y.var())
    assert fit.diagnostics["pvalue"].min() > 0.01
    assert "effect of 2 is not a straight line" in select_subset(x, y + x[:, 2] ** 2).remarks[-1]
    checks = select_subset(
        x, x[:, 0] + np.exp(x[:, 0] / 2) * x[:, 3].take(range(1, 301), mode="wrap")
    ).diagnostics
    assert checks.set_index("check")["pvalue"]["spread against the fit"] < 1e-3


def test_the_sandwich_equals_leaving_each_row_out():
    x, y = regression(0, 25, 2, [0])
    design = np.column_stack([np.ones(25), x])
    weights = np.linalg.pinv(design)
    left_out = [
        y[row] - design[row] @ np.linalg.lstsq(np.delete(design, row, 0), np.delete(y, row))[0]
        for row in range(25)
    ]
    direction = weights[1:2] / np.linalg.norm(weights[1])
    found = compute_hc3_sandwich(
        direction, (y - design @ weights @ y)[None], np.diag(design @ weights)[None], np.zeros(1)
    )
    assert found.factor == pytest.approx(direction**2 @ np.square(left_out) * 22 / 25)


def test_whitening_equals_the_inverse_root_of_the_covariance():
    series = drifting(np.random.default_rng(0), 400, 1, 0.7)[:, 0] + np.sin(np.arange(400.0))
    whitening = Autoregression.from_residuals(series)
    size = len(whitening.weights)
    centered = series - series.mean()
    covariance = toeplitz(
        [centered[lag:] @ centered[: 400 - lag] / (centered @ centered) for lag in range(size)]
    )
    matrix = whitening(np.eye(size)).T
    assert size > 2
    np.testing.assert_allclose(
        matrix @ covariance @ matrix.T, (1 - whitening.memory) * np.eye(size), atol=1e-10
    )


def test_a_sorted_file_with_gaps(data):
    table = pd.read_csv(data / "mixed/titanic.csv.gz")
    for own in (table, table.sample(frac=1, random_state=0)):
        assert select_subset(own, formula="survived ~ .").selected == ["sex", "age", "passengerClass"]
