"""The experiments of Baraud, Giraud and Huet's slides."""

from typing import Any

import numpy as np
import pandas as pd

from penselect.regression.lasso import tune_lasso
from penselect.regression.select_subset import select_subset
from penselect.report.figures import Figure
from penselect.report.table import Table
from penselect.reproduce.baselines import cross_validated_lassos, dantzig
from penselect.reproduce.study import Findings, Study, lines
from penselect.search.least_squares.names import SubsetPenalty
from penselect.search.least_squares.penalty import unknown_variance_penalty
from penselect.search.least_squares.weights import resolve_size_weights
from penselect.simulate import GaussianDesign, decoy_design, sparse_design

_PENALTIES: tuple[SubsetPenalty, ...] = ("unknown-variance", "fpe", "aic", "bic", "amdl")
_MEASURES = ["r", "size", "% equal", "% containing"]
_OURS = 2000
_BASELINES = 200
_PRINTED = {
    "1, sigma 1": [(1.57, 3.34, 72, 97.8), (2.09, 5.21, 10.8, 100), (1.99, 4.56, 16.8, 99)],
    "1, sigma 3": [(3.08, 2.01, 10.3, 15.7), (2.06, 4.56, 10.5, 100), (2.44, 3.81, 13.2, 52)],
    "2": [(2.24, 2.19, 83.4, 96.2), (285, 6, 0, 30), (298, 5, 0, 25)],
}


def penalty(_: Study) -> Findings:
    """The penalty of the complete collection with p = n, beside AMDL's."""
    parts = []
    for n, largest in ((32, 8), (512, 80)):
        sizes = np.arange(largest + 1)
        ours = unknown_variance_penalty(n, sizes, resolve_size_weights(None, np.arange(n), largest))
        parts.append(
            pd.DataFrame(
                {
                    "n": n,
                    "D": sizes,
                    "K = 1.1": ours,
                    "AMDL": (n - sizes) * np.expm1(3 * sizes * np.log(n) / n),
                }
            )
        )
    caption = (
        "The slides' penalty figure, with p = n. Their axes run to 400 at D = 8, and to 8,000 at D = 80."
    )
    panels = [lines(part.iloc[:, 1:], ylabel="Penalty", title=f"n = {part['n'][0]}") for part in parts]
    table = pd.concat([parts[0][::2], parts[1][::20]])
    return [Table("penalty", caption, table), Figure("penalty", caption, panels)]


def risk_ratios(study: Study) -> Findings:
    """Each classical criterion's risk over the oracle's, where there is one model per size and where there are many."""
    rows = [
        (collection, n, *study.repeat(_losses, _BASELINES, collection, n).mean(axis=0))
        for collection in ("ordered", "complete")
        for n in (32, 64, 128)
    ]
    table = pd.DataFrame(rows, columns=["collection", "n", *_PENALTIES])
    caption = (
        "Risk over the oracle's, with p = n orthonormal columns, three true ones and sizes up to n / 4. "
        "The slides give no "
        "figures, only the claim: FPE, AIC and BIC overfit on the complete collection, and AMDL does not."
    )
    panels = [
        lines(part.iloc[:, 1:], ylabel="Risk ratio", title=str(name), ylim=(0, None))
        for name, part in table.groupby("collection", sort=False)
    ]
    return [Table("risk_ratios", caption, table), Figure("risk_ratios", caption, panels)]


def _losses(rng: np.random.Generator, collection: str, n: int) -> list[float]:
    design = GaussianDesign(np.eye(n), np.where(np.arange(n) < 3, 10.0, 0.0))
    y = design.sample(rng)
    options: dict[str, Any] = {
        "collection": collection,
        "max_size": n // 4,
        "alpha": None,
        "fit_intercept": False,
        "n_jobs": 1,
    }
    fits = [select_subset(design.x, y, penalty=name, **options) for name in _PENALTIES]
    return [np.sum((fit.coefficients - design.coefficients) ** 2) / 3 for fit in fits]


def simulations(study: Study) -> Findings:
    """Both simulations, with the printed values beside ours."""
    rows = []
    for name, printed in _PRINTED.items():
        ours = study.repeat(score_subset, _OURS, name).mean(axis=0)
        others = study.repeat(_score_baselines, _BASELINES, name).mean(axis=0)
        methods = ("subset", "lasso, CV", "adaptive lasso, CV", "Dantzig", "TunedLasso")
        for method, values, theirs in zip(methods, [ours, *others], [*printed, (), ()], strict=True):
            rows.append((name, method, *values, theirs))
    table = pd.DataFrame(rows, columns=["simulation", "method", *_MEASURES, "printed"])
    caption = (
        f"The slides' simulations: {study.count(_OURS):,} replicates for the subset, "
        f"{study.count(_BASELINES)} for the others. r is the risk "
        "over the oracle's; then come the mean size, and how often the choice equals or contains the "
        "true model."
    )
    return [Table("simulations", caption, table)]


def score_subset(rng: np.random.Generator, name: str) -> list[float]:
    """One replicate of the slides' own procedure."""
    design = _design(rng, name)
    return _scores(
        design,
        [
            select_subset(
                design.x, design.sample(rng), alpha=None, max_size=8, fit_intercept=False, n_jobs=1
            ).coefficients
        ],
    )[0]


def _score_baselines(rng: np.random.Generator, name: str) -> list[list[float]]:
    design = _design(rng, name)
    x = design.x
    y = design.sample(rng)
    tuned = tune_lasso(x, y, max_size=8, fit_intercept=False).coefficients
    return _scores(design, [*cross_validated_lassos(x, y), dantzig(x, y, design.sigma), tuned])


def _design(rng: np.random.Generator, name: str) -> GaussianDesign:
    return decoy_design() if name == "2" else sparse_design(float(name[-1]), rng)


def _scores(design: GaussianDesign, fits: list[np.ndarray]) -> list[list[float]]:
    oracle = design.oracle_risk(8)
    truth = design.coefficients != 0
    return [
        [
            np.sum((design.x @ fit - design.mean) ** 2) / oracle,
            chosen.sum(),
            100 * (chosen == truth).all(),
            100 * chosen[truth].all(),
        ]
        for fit, chosen in ((fit, np.abs(fit) > 1e-9) for fit in fits)
    ]
