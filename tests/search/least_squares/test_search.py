import math
from itertools import chain

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import regression

from penselect import InputError, best_subsets
from penselect.search.least_squares import exact
from penselect.search.least_squares.problem import prepare_problem

pytestmark = pytest.mark.kernels


@st.composite
def problems(draw):
    """Tall or wide, with copied, constant and dependent columns, and now and then an exact fit."""
    n, p = draw(st.sampled_from([5, 9, 30])), draw(st.integers(1, 8))
    x, y = regression(
        draw(st.integers(0, 10**6)),
        n,
        p,
        [0],
        draw(st.sampled_from([0, 0.1, 3])),
        draw(st.sampled_from([0, 0.95])),
    )
    for column in draw(st.lists(st.integers(0, p - 1), max_size=2)):
        x[:, column] = (
            draw(st.sampled_from([0, 1]))
            + x[:, :3] @ draw(st.sampled_from([[0, 0, 0], [-2, 0, 0], [1, 1, -1]]))[:p]
        )
    return x, y, draw(st.booleans())


@given(problems())
def test_best_subsets_equal_brute_force(problem):
    x, y, intercept = problem
    for size, rss, subset in best_subsets(x, y, max_size=8, fit_intercept=intercept).itertuples(index=False):
        assert rss == pytest.approx(naive.least_rss(x, y, size, intercept), rel=1e-8, abs=1e-9)
        assert rss == pytest.approx(naive.rss(x, y, subset, intercept), rel=1e-8, abs=1e-9)
        design = np.column_stack([np.ones((len(y), intercept + 0)), x[:, subset]])
        assert (np.linalg.matrix_rank(design) if design.size else 0) == len(subset) + intercept


@given(problems(), st.integers(1, 6))
def test_branch_and_bound_needs_no_good_start(problem, size):
    x, y, intercept = problem
    reduced = prepare_problem(x, y, intercept=intercept)
    if len(reduced):
        found = (
            reduced.fit(exact._run_branch_and_bound(reduced, size, 2.0, math.inf, 1).subset)[1]
            * reduced.total
        )
        assert found == pytest.approx(
            naive.least_rss(x, y, min(size, x.shape[1]), intercept), rel=1e-8, abs=1e-9
        )


@pytest.mark.parametrize("seed", range(12))
def test_the_two_engines_agree_when_cut_into_small_tasks(monkeypatch, seed):
    monkeypatch.setattr(exact, "TASK_COST", 2e4)
    x, y = regression(seed, [26, 40, 300][seed % 3], 22, range(seed % 4), rho=[0, 0.6, 0.97, -0.8][seed % 4])
    problem = prepare_problem(x, y, intercept=True)
    for size in (3, 4, 7, 12, 19):
        assert exact._run_branch_and_bound(problem, size, 2.0, math.inf, 2).subset == exact._scan_subsets(
            problem, size, 2.0, 2
        )


@pytest.mark.parametrize("seed", range(8))
def test_groups_enter_whole(seed):
    x, y = regression(seed, 40, 13, [1, 5])
    x[:, 12] = x[:, 0] + x[:, 1]
    groups = [[0, 1, 2], [3], [4, 5], [6], [7, 8, 9], [10], [11, 12]]
    problem = prepare_problem(x, y, intercept=True, groups=groups)
    fits = [problem.fit(list(chain(*chosen))) for chosen in naive.subsets(groups)]
    for size in range(1, 12):
        found = problem.fit(exact._run_branch_and_bound(problem, size, 2.0, math.inf, 1).subset)
        assert found[1] == pytest.approx(min(rss for rank, rss in fits if rank <= size))


def test_a_search_of_years_is_refused_at_once():
    with pytest.raises(InputError, match="max_size below"):
        best_subsets(*regression(0, 50, 3000))


@pytest.mark.parametrize(
    "name", ["longley", "prostate", "diabetes10", "hitters", "diabetes64", "eyedata", "riboflavin"]
)
def test_published_best_subsets(data, name):
    table = pd.read_csv(next((data / "regression").glob(f"{name}.csv*")))
    expected = pd.read_csv(data / f"regression/{name}_best.csv", keep_default_na=False)
    found = best_subsets(table.iloc[:, 1:].to_numpy(), table.iloc[:, 0], max_size=len(expected) - 1)
    np.testing.assert_allclose(found["rss"], expected["rss"], rtol=1e-9)
    assert [" ".join(str(j + 1) for j in subset) for subset in found["subset"]] == expected[
        "columns"
    ].tolist()


def test_ill_conditioned_powers():
    years = np.linspace(1990, 2020, 120)
    y = ((years - 2005) / 15) ** 3 + 0.01 * np.random.default_rng(0).normal(size=120)
    cubic = naive.rss(np.vander(years - 2005, 4)[:, :3], y, range(3))
    assert best_subsets(years[:, None] ** [1, 2, 3], y)["rss"][3] == pytest.approx(cubic, rel=1e-5)


@given(problems(), st.integers(1, 6))
def test_the_search_by_qr_equals_brute_force(problem, size):
    x, y, intercept = problem
    if len(reduced := prepare_problem(x, y, intercept=intercept)):
        found = reduced.fit(exact.branch_by_qr(reduced, size, 2.0, math.inf).subset)[1] * reduced.total
        assert found == pytest.approx(
            naive.least_rss(x, y, min(size, x.shape[1]), intercept), rel=1e-8, abs=1e-9
        )
