"""The search under a criterion: wide groups, bounds, and proofs that have no hope."""

from itertools import chain

import naive
import numpy as np
import pandas as pd
import pytest
from samples import regression

from penselect import best_subsets, select_subset
from penselect._utils.linear_algebra import orthonormalize_vectors
from penselect.search.least_squares import collections, wide_groups
from penselect.search.least_squares.bound_kernels import compute_root_bounds
from penselect.search.least_squares.problem import prepare_problem


@pytest.mark.parametrize("seed", range(24))
def test_the_tree_of_wide_groups_equals_brute_force(monkeypatch, seed):
    monkeypatch.setattr(wide_groups, "_WIDE", 3)
    n_rows = [14, 25, 80][seed % 3]
    x, y = regression(seed, n_rows, 17, [0, 4, 9, 12][: seed % 5], [0.3, 2][seed % 2])
    if seed % 4 == 0:
        x[:, 8:11] = x[:, :3] + x[:, 3:6]
        x[:, 16] = x[:, 0]
    groups = [[0, 1, 2], [3, 4, 5, 6], [7], [8, 9, 10], [11, 12], [13], [14, 15, 16]]
    fit = select_subset(x, y, groups=groups, penalty="bic")

    def value(columns):
        rank = np.linalg.matrix_rank(np.column_stack([np.ones(n_rows), x[:, columns]]))
        return naive.rss(x, y, columns) * n_rows ** (rank / n_rows) if rank - 1 <= fit.max_size else np.inf

    assert fit.exact
    assert fit.criterion == pytest.approx(min(value(list(chain(*own))) for own in naive.subsets(groups)))


def test_factors_of_many_levels_are_proven():
    rng = np.random.default_rng(0)
    school, ward, shift = rng.integers(0, 60, (3, 1200))
    table = pd.DataFrame(
        {"district": school // 3, "school": school, "ward": ward, "shift": shift}, dtype="category"
    )
    table[["dose", "age"]] = rng.normal(size=(1200, 2))
    y = rng.normal(size=20)[school // 3] + rng.normal(size=60)[ward] + table["dose"] + rng.normal(size=1200)
    fit = select_subset(table, y)
    assert (fit.selected, fit.exact) == (["district", "ward", "dose"], True)
    guessed = select_subset(table, y, effort=0)
    assert (guessed.selected, guessed.exact) == (fit.selected, False)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(6))
def test_root_bounds_lie_between_the_full_model_and_the_best(seed):
    x, y = regression(seed, 60, 25, range(seed), rho=[0, 0.9][seed % 2])
    problem = prepare_problem(x, y, intercept=True)
    best = best_subsets(x, y)["rss"].to_numpy() / problem.total
    bounds = compute_root_bounds(problem.gram, best)
    assert (bounds <= best + 1e-12).all()
    assert (bounds >= problem.full[1] - 1e-12).all()
    assert bounds[6] > 1.01 * problem.full[1]


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_lower_bound_is_below_the_proven_criterion(family):
    x, y = regression(1, 150, 50 if family == "gaussian" else 24, range(8), 4)
    y = y if family == "gaussian" else y > 0
    rough, proven = (select_subset(x, y, effort=effort) for effort in (2e-4, 1))
    assert (rough.exact, proven.exact, proven.lower_bound) == (False, True, None)
    assert 0.5 * proven.criterion < rough.lower_bound < proven.criterion
    assert "None can better it by more than" in rough.summary()


def test_a_proof_with_no_hope_spends_little(monkeypatch):
    searches = []
    prove = collections._search_and_certify
    monkeypatch.setattr(
        collections, "_search_and_certify", lambda *own: (searches.append(own[0]), prove(*own))
    )
    fit = select_subset(*regression(0, 500, 280, range(0, 50, 10)))
    assert fit.selected == list(range(0, 50, 10))
    assert len(fit.selected) < fit.proven_size < fit.max_size
    assert searches[0].spent < collections.PROOF_BUDGET / 10


def test_columns_that_mask_each_other_are_guessed():
    x, noise = regression(0, 400, 80, [])
    x[:, 41] = x[:, 7] + 0.05 * x[:, 41]
    assert select_subset(x, 20 * (x[:, 41] - x[:, 7]) + noise, effort=0, alpha=None).selected == [7, 41]


def test_many_dependent_vectors_are_told_from_the_others():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 300))
    dependent = np.sort(rng.choice(np.arange(5, 200), 70, replace=False))
    for place in dependent:
        vectors[place] = rng.normal(size=place) @ vectors[:place] / place**0.5
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    basis, kept = orthonormalize_vectors(vectors)
    assert kept.tolist() == np.delete(np.arange(200), dependent).tolist()
    assert np.abs(basis @ basis.T - np.eye(130)).max() < 1e-13
    assert np.abs(vectors - vectors @ basis.T @ basis).max() < 1e-13
