from itertools import combinations

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from samples import family_target, regression

from penselect import select_subset, unknown_variance_penalty
from penselect.models.linearized import Linearized
from penselect.models.regression import Regression
from penselect.search.glm.deviance_search import DevianceSearch


@pytest.fixture
def no_guesses(monkeypatch):
    """Leave the whole search to the proof."""
    monkeypatch.setattr(DevianceSearch, "improve", lambda self: None)
    monkeypatch.setattr(DevianceSearch, "guess", lambda self: None)


@st.composite
def problems(draw):
    """Small and awkward: few rows, ties, copies, separated classes, groups, forced columns, weights and offsets."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    family = draw(st.sampled_from(["binomial", "poisson"]))
    n, p = draw(st.sampled_from([12, 25, 80])), draw(st.integers(3, 6))
    x = regression(rng.integers(10**6), n, p, rho=draw(st.sampled_from([0, 0.9])))[0]
    x = x.round() if draw(st.booleans()) else x
    if draw(st.booleans()):
        x[:, -1] = x[:, 0] - x[:, 1]
    links = x @ rng.choice([0, 0, 1, -1], p) * draw(st.sampled_from([0.5, 2, 1000]))
    y = family_target(rng, family, links if family == "binomial" else np.clip(links, -9, 4))
    assume(np.ptp(y) > 0)
    options = {
        "sample_weight": rng.uniform(0.1, 3, n) if draw(st.booleans()) else None,
        "offset": rng.normal(size=n) if draw(st.booleans()) else None,
        "include": draw(st.sampled_from([[], [2]])),
        "groups": draw(st.sampled_from([[], [[0, 1]]])),
        "max_size": draw(st.sampled_from([2, p])),
    }
    return family, x, y, options


@pytest.mark.kernels
@pytest.mark.parametrize("with_guesses", [True, False])
def test_the_search_equals_brute_force(with_guesses, request):
    if not with_guesses:
        request.getfixturevalue("no_guesses")

    @given(problems())
    @settings(max_examples=40)
    def check(problem):
        family, x, y, options = problem
        fit = select_subset(x, y, family=family, penalty="aic", **options)
        offset = 0.0 if options["offset"] is None else options["offset"]
        values = [
            naive.glm_deviance(family, x[:, list(own)], y, options["sample_weight"], offset)[0]
            + 2 * (len(own) + 1)
            for own in naive.subsets(range(x.shape[1]))
            if set(options["include"]) <= set(own)
            and len(own) - len(options["include"]) <= options["max_size"]
            and (not options["groups"] or (0 in own) == (1 in own))
        ]
        assert fit.exact
        assert fit.criterion == pytest.approx(min(values), abs=2e-3)
        assert np.isfinite(fit.coefficients).all()

    check()


def test_the_default_criterion_is_the_known_variance_limit(no_guesses):
    x, _ = regression(0, 120, 7)
    y = family_target(np.random.default_rng(0), "binomial", x[:, 1] - x[:, 5])
    values = {
        own: naive.glm_deviance("binomial", x[:, list(own)], y)[0]
        + unknown_variance_penalty(10**7, len(own) + 1, naive.complete_weight(7, len(own)))
        for own in naive.subsets(range(7))
    }
    fit = select_subset(x, y, alpha=None)
    assert (tuple(fit.selected), fit.criterion) == (
        min(values, key=values.get),
        pytest.approx(min(values.values())),
    )


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_search_of_products_equals_brute_force(family, no_guesses):
    x, _ = regression(1, 150, 4)
    y = family_target(np.random.default_rng(1), family, x[:, 0] * x[:, 1] + 0.4 * x[:, 3])

    def value(mains, products):
        columns = np.column_stack([x[:, list(mains)], *(x[:, one] * x[:, two] for one, two in products)])
        if family == "gaussian":
            return 150 * np.log(naive.rss(columns, y, range(columns.shape[1]))) + 2 * columns.shape[1]
        return naive.glm_deviance(family, columns, y)[0] + 2 * columns.shape[1]

    models = [
        (own, pairs) for own in naive.subsets(range(4)) for pairs in naive.subsets(list(combinations(own, 2)))
    ]
    mains, products = min(models, key=lambda model: value(*model))
    fit = select_subset(x, y, penalty="aic", interactions=True)
    assert fit.exact and products
    assert fit.selected == [*mains, *(f"{one}:{two}" for one, two in products)]


def test_small_sizes_are_enumerated_where_bounds_cannot_prune(no_guesses):
    x, _ = regression(0, 40, 90)
    y = 1.0 * (x[:, 3] - x[:, 70] > 0)
    fit = select_subset(x, y, penalty="bic", max_size=2)
    assert (fit.selected, fit.exact) == ([3, 70], True)
    assert select_subset(x, y, penalty="aic", effort=0.01).proven_size == 1


def test_thirty_columns_are_proven_and_a_cut_short_search_repeats():
    x, _ = regression(0, 500, 30)
    y = family_target(np.random.default_rng(0), "binomial", 0.35 * x[:, ::3].sum(axis=1))
    assert select_subset(x, y).exact
    one, two = (select_subset(x, y, penalty="aic", effort=1e-3, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert not one.exact
    pd.testing.assert_frame_equal(one.by_size, two.by_size, check_exact=True)


@pytest.mark.parametrize("n", [40, 3000])
def test_gains_and_swaps_equal_refits(n):
    x, y = regression(0, n, 9, [0, 4])
    first = np.array([1, 2, 3, 5, 6, 9, 10])
    is_member = np.array([True, False, True, False, False, True])
    lines = np.vstack([np.ones(n), x.T])
    linear = Linearized(lines, y, first, is_member)
    groups = Regression("gaussian", lines, first, np.empty((6, 0), np.int64), y, np.ones(n), np.zeros(n))

    def rss(*toggled):
        return naive.rss(x, y, groups.lines_of(is_member ^ np.isin(np.arange(6), toggled))[1:] - 1)

    np.testing.assert_allclose(linear.gains, [abs(rss(group) - rss()) for group in range(6)])
    np.testing.assert_allclose(np.square(linear.directions(np.arange(6)) @ y), linear.gains)
    np.testing.assert_allclose(
        linear.swaps(np.array([0]))[0][0, [1, 3]], [rss(0) - rss(0, 1), rss(0) - rss(0, 3)]
    )
