"""Regression beside lmSubsets, leaps, LINselect, abess and scikit-learn."""

import warnings
from importlib.util import find_spec
from itertools import product

import numpy as np
from shapes import predictors
from sklearn.linear_model import LassoCV
from timing import r_timed, report, timed

from penselect import SubsetRegressor, TunedLasso, best_subsets, select_subset, tune_lasso
from penselect.simulate import correlated_design

ABESS_MODELS = {
    "gaussian": "LinearRegression",
    "binomial": "LogisticRegression",
    "poisson": "PoissonRegression",
}


def problem(rng, n, p, true):
    design = correlated_design(n, rng.permutation(p) < true, random_state=rng)
    return design.x, design.sample(rng)


def subsets(rng):
    for p, true in ((40, 5), (40, 0), (50, 5), (50, 0), (60, 5), (60, 0)):
        x, y = problem(rng, 500, p, true)
        ours, table = timed(lambda x=x, y=y: best_subsets(x, y, n_jobs=1))
        peers = [("lmSubsets", "lmSubsets(d[, -1], d[, 1])", "na.omit(r$submodel$RSS)", 2)]
        peers += [
            ("leaps", f"regsubsets(d[, -1], d[, 1], nvmax = {p}, really.big = TRUE)", "r$ress[-1, 1]", 100)
        ] * (p < 60)
        for peer, call, answer, target in peers:
            theirs, rss = r_timed(peer, np.column_stack([y, x]), call, answer)
            agree = None if rss is None else np.allclose(rss, table["rss"][1:], rtol=1e-8)
            report(
                f"Best of each size, p = {p}, {true} true",
                ours,
                peer,
                theirs,
                target * (peer != "leaps" or (theirs or 0) > 1),
                agree,
            )


def bic(rng):
    for true in (5, 0):
        x, y = problem(rng, 500, 60, true)
        theirs, chosen = r_timed(
            "lmSubsets",
            np.column_stack([y, x]),
            "lmSelect(d[, -1], d[, 1])",
            "as.numeric(unlist(r$subset[1, -1]))",
        )
        calls = {
            "function": lambda x=x, y=y: select_subset(x, y, penalty="bic", n_jobs=1),
            "estimator": lambda x=x, y=y: SubsetRegressor(penalty="bic", n_jobs=1).fit(x, y).result_,
        }
        for interface, call in calls.items():
            ours, fit = timed(call)
            report(
                f"Best by BIC, p = 60, {true} true, {interface}",
                ours,
                "lmSelect",
                theirs,
                5,
                None
                if chosen is None
                else np.array_equal(chosen, fit.support)
                or (not fit.selected and "ours is the empty model, which it omits"),
            )


def proofs(rng):
    for p in (20, 100, 150, 200, 250, 300):
        x, y = problem(rng, 500, p, 5)
        ours, fit = timed(lambda x=x, y=y: select_subset(x, y, n_jobs=1), runs=1)
        proof = (
            "proven" if fit.exact else f"within {1 - (fit.lower_bound or 0) / fit.criterion:.0%} of its bound"
        )
        beside_abess(f"Default regression, p = {p}, {proof}", ours, fit, "gaussian", x, y)


def no_proof(rng):
    for family, p in product(ABESS_MODELS, (20, 50, 100, 200)):
        x, y = predictors(rng, 500, p, family)
        ours, fit = timed(
            lambda x=x, y=y, family=family: select_subset(x, y, family=family, effort=0, n_jobs=1)
        )
        beside_abess(f"`effort=0`, {family}, p = {p}", ours, fit, family, x, y, target=2)


def beside_abess(job, ours, fit, family, x, y, target=""):
    theirs, agree = None, ""
    if find_spec("abess"):
        import abess

        with warnings.catch_warnings(action="ignore"):
            theirs, model = timed(lambda: getattr(abess, ABESS_MODELS[family])(thread=1).fit(x, y))
        agree = "same" if np.array_equal(model.coef_ != 0, fit.support) else "other criterion"
    report(job, ours, "abess (no proof)", theirs, target, agree)


def lasso(rng):
    for n, p in ((100, 20), (500, 100), (100, 2000), (2000, 500), (20_000, 100)):
        x, y = problem(rng, n, p, 5)
        ours, _ = timed(lambda x=x, y=y: TunedLasso().fit(x, y))
        with warnings.catch_warnings(action="ignore"):
            report(
                f"TunedLasso, {n:,} x {p:,}",
                ours,
                "LassoCV",
                timed(lambda x=x, y=y: LassoCV().fit(x, y))[0],
                3,
            )
        if n <= 500:
            ours, fit = timed(lambda x=x, y=y: tune_lasso(x, y, model_weights="linselect"))
            call = "tuneLasso(d[, 1], d[, -1], method = 'lasso', Vfold = FALSE, verbose = FALSE)"
            theirs, support = r_timed(
                "LINselect", np.column_stack([y, x / x.std(axis=0)]), call, "r$lasso$Ls$support - 1"
            )
            agree = None if support is None else np.array_equal(support, fit.selected) or "other knot"
            report(f"tune_lasso, {n:,} x {p:,}", ours, "LINselect", theirs, 20, agree)
