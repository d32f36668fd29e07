import json
from itertools import pairwise

import naive
import numpy as np
import pandas as pd
import pytest
from samples import regression
from sklearn.linear_model import Lasso, Ridge, RidgeCV
from sklearn.tree import DecisionTreeRegressor

from penselect import InputError, choose_estimator, tune_lasso, unknown_variance_penalty
from penselect.search.least_squares.path import iterate_lasso_knots


@pytest.mark.kernels
@pytest.mark.parametrize(("n", "p", "ridge"), [(40, 25, 0), (20, 60, 0), (20, 60, 0.3)])
def test_every_knot_meets_the_optimality_conditions(n, p, ridge):
    x, y = regression(0, n, p, [0, 1, 2], rho=0.9)
    x[:, -1] = x[:, 0] - x[:, 5]
    x, y = x / np.linalg.norm(x, axis=0), y / np.linalg.norm(y)
    knots = list(iterate_lasso_knots(np.ascontiguousarray(np.vstack([x.T, y])), min(n - 2, p), ridge))
    assert ridge or any(set(one.support) - set(two.support) for one, two in pairwise(knots))
    for level, support, coefficients, rss in knots:
        pull = x.T @ (y - x[:, support] @ coefficients)
        pull[support] -= ridge * coefficients
        assert np.abs(pull).max() <= level + 1e-9
        np.testing.assert_allclose(pull[support], level * np.sign(coefficients), atol=1e-9)
        assert ridge or rss == pytest.approx(naive.rss(x, y, support, False), abs=1e-9)


def test_the_fit_is_the_lasso_at_its_alpha_on_any_scale():
    x, y = regression(0, 70, 30, [0, 9, 20])
    scales = np.logspace(-6, 6, 30)
    fit = tune_lasso(x * scales, y)
    expected = Lasso(fit.alpha, tol=1e-13, max_iter=10**5).fit(x / x.std(axis=0), y)
    np.testing.assert_allclose(fit.coefficients * scales * x.std(axis=0), expected.coef_, atol=1e-8)
    assert fit.intercept == pytest.approx(expected.intercept_)
    assert fit.selected == tune_lasso(x, y).selected


def test_choice_equals_its_definition():
    x, y = regression(0, 40, 6, [0, 3])
    fits, spaces = [x[:, 0], x[:, 0] + x[:, 3] + 0.2, y, np.tanh(y)], [(), (0,), (0, 3), (0, 1, 2, 3)]

    def criterion(fit, space):
        design = np.column_stack([np.ones(40), x[:, list(space)]])
        inside, rank = design @ np.linalg.pinv(design) @ fit, len(space) + 1
        penalty = unknown_variance_penalty(40, rank, naive.complete_weight(6, len(space)))
        return (
            np.sum((y - inside) ** 2)
            + np.sum((fit - inside) ** 2) / 2
            + penalty * naive.rss(x, y, space) / (40 - rank)
        )

    expected = [min(criterion(fit, space) for space in spaces) for fit in fits]
    choice = choose_estimator(x, y, fits, subsets=spaces)
    np.testing.assert_allclose(choice.criteria, expected)
    assert choice.selected == np.argmin(expected)


@pytest.mark.parametrize("refit", [False, True])
def test_degenerate_problems(refit):
    x, _ = regression(0, 30, 5)
    assert tune_lasso(x, np.ones(30), refit=refit).selected == []
    assert tune_lasso(x, x[:, 0] + x[:, 3], refit=refit).selected == [0, 3]


@pytest.mark.parametrize("name", ["longley", "prostate", "diabetes10", "hitters", "diabetes64", "eyedata"])
def test_linselect_supports(data, name):
    table = pd.read_csv(data / f"regression/{name}.csv")
    answer = json.loads((data / f"regression/{name}_linselect.json").read_text())["tuneLasso_standardised_X"]
    for key, refit in (("lasso", False), ("Glasso", True)):
        fit = tune_lasso(table.iloc[:, 1:], table.iloc[:, 0], refit=refit, model_weights="linselect")
        assert (np.flatnonzero(fit.support) + 1).tolist() == answer[key]["support"]


def test_forced_columns_are_not_shrunk():
    x, y = regression(0, 80, 20, [0, 9, 15])
    fit = tune_lasso(x, y, include=[0, 3])
    residuals = y - fit.predict(x)
    assert {0, 3, 9, 15} <= set(fit.selected)
    np.testing.assert_allclose(residuals @ x[:, [0, 3]], 0, atol=1e-8)
    assert residuals @ x[:, 9] > 1
    assert tune_lasso(x, y, include=[3], refit=True).selected == [0, 3, 9, 15]


@pytest.mark.parametrize(("n", "p"), [(100, 50), (60, 120)])
def test_the_chosen_ridge_predicts_as_well_as_cross_validation(n, p):
    alphas = np.logspace(-2, 4, 13)
    errors = []
    for seed in range(6):
        x, y = regression(seed, n + 1000, p, range(p), noise=p**0.5 / 1.5, rho=0)
        ridges = [Ridge(alpha).fit(x[:n], y[:n]) for alpha in alphas]
        chosen = choose_estimator(x[:n], y[:n], [ridge.predict(x[:n]) for ridge in ridges]).selected
        errors.append(
            [
                np.var(y[n:] - own.predict(x[n:]))
                for own in (ridges[chosen], RidgeCV(alphas).fit(x[:n], y[:n]))
            ]
        )
    ours, theirs = np.mean(errors, axis=0)
    assert ours < 1.05 * theirs


@pytest.mark.parametrize(("true", "winner"), [(range(3), "lasso"), (range(40), "ridge")])
def test_ridges_and_lassos_compete(true, winner):
    x, y = regression(0, 60, 40, true, noise=len(true) ** 0.5 / 1.5, rho=0.7)
    models = {("ridge", alpha): Ridge(alpha) for alpha in (1, 10, 100)}
    models |= {("lasso", alpha): Lasso(alpha) for alpha in (0.1, 0.3, 1)}
    assert choose_estimator(x, y, {key: own.fit(x, y) for key, own in models.items()}).selected[0] == winner


@pytest.mark.parametrize("p", [5, 120])
def test_a_fit_that_is_not_linear_is_refused_unless_it_loses_anyway(p):
    x, y = regression(0, 100, p, [0, 1], 0.3)
    lasso = Lasso(0.05).fit(x, y)
    with pytest.raises(InputError, match="'tree' is far from every linear model"):
        choose_estimator(x, y, {"lasso": lasso, "tree": DecisionTreeRegressor().fit(x, y)})
    assert choose_estimator(x, y, [DecisionTreeRegressor(max_depth=1).fit(x, y), lasso]).selected == 1
