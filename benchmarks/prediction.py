"""Held-out loss of the fit for prediction, beside cross-validated nodewise L1 logistic regression.

Usage: python benchmarks/prediction.py BINARY_TABLE.csv [SEED]
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import RepeatedKFold

from penselect import InteractionGraph, read_table


def lasso(train, test):
    loss, chosen = 0.0, np.zeros((train.shape[1],) * 2, dtype=bool)
    for site in range(train.shape[1]):
        others = np.arange(train.shape[1]) != site
        model = LogisticRegressionCV(
            Cs=np.logspace(-2, 2, 20),
            l1_ratios=[1],
            solver="liblinear",
            scoring="neg_log_loss",
            intercept_scaling=100,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            model.fit(train[:, others], train[:, site])
        loss -= model.predict_log_proba(test[:, others])[np.arange(len(test)), test[:, site]].mean()
        chosen[site, others] = model.coef_[0] != 0
    return loss, (chosen | chosen.T).sum() / 2


def fold(train, test):
    fits = [InteractionGraph(alpha=alpha, n_jobs=1).fit(train) for alpha in (None, 0.05)]
    return [*((-fit.score(test), len(fit.edges_)) for fit in fits), lasso(train, test)]


if __name__ == "__main__":
    table = read_table(sys.argv[1]).to_numpy()
    splits = RepeatedKFold(
        n_splits=5, n_repeats=2, random_state=int(sys.argv[2]) if sys.argv[2:] else 0
    ).split(table)
    means = np.mean(Parallel(-1)(delayed(fold)(table[train], table[test]) for train, test in splits), axis=0)
    for name, (loss, edges) in zip(("alpha=None", "default", "L1 logistic, CV"), means, strict=True):
        print(f"{name}: loss {loss:.3f} ({loss / means[-1, 0] - 1:+.1%}), {edges:.0f} edges")
