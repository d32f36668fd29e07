"""Hastie, Tibshirani and Tibshirani's benchmark: support and test error beside abess, the lasso and L0Learn.

Usage: python benchmarks/regression/prediction.py [DRAWS] [SEED]
The lasso and L0Learn (L0L2, in R) are tuned by 10-fold cross-validation. A peer that is not installed is left out.
"""

import subprocess
import tempfile
import warnings
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from shutil import which

import numpy as np
import pandas as pd
from grid import arguments
from joblib import Parallel, delayed
from sklearn.linear_model import LassoCV

from penselect import select_subset, tune_lasso
from penselect.simulate import correlated_design

# Rows, columns and strong columns; and the paper's patterns: evenly spaced, the first few, and those with a weak tail.
SETTINGS = {"low": (100, 10, 5), "medium": (500, 100, 5), "high-5": (50, 1000, 5), "high-10": (100, 1000, 10)}
PATTERNS = [1, 2, 5]
RATIOS = [0.25, 1.22, 6.0]  # of signal to noise
CORRELATION = 0.35

L0LEARN = """
d <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
f <- L0Learn::L0Learn.cvfit(d[, -1], d[, 1], penalty = "L0L2", nFolds = 10, nGamma = 5, maxSuppSize = 40)
g <- which.min(sapply(f$cvMeans, min))
cat(as.numeric(L0Learn:::coef.L0LearnCV(f, lambda = f$fit$lambda[[g]][which.min(f$cvMeans[[g]])], gamma = f$fit$gamma[g])))
"""


def truth_of(pattern, n_columns, n_strong):
    truth = np.zeros(n_columns)
    truth[
        np.linspace(0, n_columns - 1, n_strong).round().astype(int) if pattern == 1 else slice(n_strong)
    ] = 1.0
    if pattern == 5:
        truth[n_strong:] = 0.5 ** np.arange(1, n_columns - n_strong + 1)
    return truth


def l0learn(x, y):
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "table.csv", np.column_stack([y, x]), delimiter=",")
        done = subprocess.run(["Rscript", "-e", L0LEARN, path], capture_output=True, text=True, check=False)
    numbers = np.array(done.stdout.split(), dtype=float)
    return (numbers[0], numbers[1:]) if len(numbers) else None


def fits(x, y):
    """Each method's intercept and coefficients."""
    ours = {
        "default": select_subset(x, y, effort=0.02, n_jobs=1),
        "alpha=None": select_subset(x, y, alpha=None, effort=0.02, n_jobs=1),
        "tune_lasso": tune_lasso(x, y),
    }
    peers = {"lasso, CV": LassoCV(cv=10)}
    if find_spec("abess"):
        from abess import LinearRegression

        peers["abess"] = LinearRegression(thread=1)
    found = {name: (fit.intercept, fit.coefficients) for name, fit in ours.items()}
    with warnings.catch_warnings(action="ignore"):
        found |= {name: (model.fit(x, y).intercept_, model.coef_) for name, model in peers.items()}
    if which("Rscript") and (own := l0learn(x, y)):
        found["L0Learn, CV"] = own
    return found


def draw(seed, setting, pattern, ratio):
    rng = np.random.default_rng(seed)
    n_rows, n_columns, n_strong = SETTINGS[setting]
    truth = truth_of(pattern, n_columns, n_strong)
    covariance = CORRELATION ** np.abs(np.subtract.outer(np.arange(n_columns), np.arange(n_columns)))
    variance = truth @ covariance @ truth / ratio
    design = correlated_design(n_rows, truth, correlation=CORRELATION, sigma=variance**0.5, random_state=rng)
    lines = []
    for method, (intercept, coefficients) in fits(design.x, design.sample(rng)).items():
        error = coefficients - truth
        line = {"setting": setting, "ratio": ratio, "method": method}
        line["test error"] = 1 + (error @ covariance @ error + float(intercept) ** 2) / variance
        if pattern != 5:  # There every column belongs.
            is_chosen = coefficients != 0
            line["wrong"] = (is_chosen != (truth != 0)).sum()
            line["false share"] = (is_chosen & (truth == 0)).sum() / max(is_chosen.sum(), 1)
        lines.append(line)
    return lines


if __name__ == "__main__":
    n_draws, seed, _ = arguments(10)
    cells = list(product(SETTINGS, PATTERNS, RATIOS, range(n_draws)))
    seeds = np.random.SeedSequence(seed).spawn(len(cells))
    results = Parallel(-1)(delayed(draw)(own, *cell[:-1]) for own, cell in zip(seeds, cells, strict=True))
    table = pd.DataFrame([line for lines in results for line in lines])
    print(
        table.groupby("method", sort=False)[["test error", "wrong", "false share"]]
        .mean()
        .round(3)
        .to_string()
    )
    for key in ("setting", "ratio"):
        print(table.pivot_table("test error", "method", key, sort=False).round(2).to_string())
