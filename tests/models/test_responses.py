import numpy as np
import pytest
from scipy import optimize, special, stats

from penselect.data.basis import scale_of
from penselect.graph.nodewise.shape_kernels import best_shapes
from penselect.models.levels import LevelResponse
from penselect.models.normal import NormalResponse
from penselect.models.response import Design

DEPTHS = np.array([1, 3, 2])


@pytest.fixture
def rows():
    """Three predictors with few values, the codes of a target with four levels, and its basis."""
    rng = np.random.default_rng(0)
    lines = rng.integers(-1, 2, (3, 1500)).astype(float)
    codes = np.digitize(lines[0] + 0.1 * lines[2] + rng.logistic(size=1500), [-1, 0, 1.5])
    return lines, codes, scale_of("ordinal", np.arange(4), np.bincount(codes)).basis


def design(lines, depths):
    return Design(lines, depths, np.ones(len(depths)), 1e-9)


def slow_deviance(lines, depths, codes, basis):
    acts = np.arange(3) < depths[:, None]

    def deviance(parameters):
        coefficients = np.zeros(acts.shape)
        coefficients[acts] = parameters[4:]
        logits = parameters[:4] + lines.T @ coefficients @ basis.T
        return -2 * special.log_softmax(logits, axis=1)[np.arange(len(codes)), codes].sum()

    return optimize.minimize(deviance, np.zeros(4 + acts.sum())).fun


def test_newton_finds_the_minimum_by_rows_and_by_cells(rows):
    lines, codes, basis = rows
    expected = slow_deviance(lines, DEPTHS, codes, basis)
    assert LevelResponse(codes, basis).fit(design(lines, DEPTHS)).deviance == pytest.approx(
        expected, abs=0.01
    )
    distinct, cells = np.unique(lines, axis=1, return_inverse=True)
    by_cells = LevelResponse(codes, basis, cells.ravel()).fit(design(distinct, DEPTHS))
    assert by_cells.deviance == pytest.approx(expected, abs=0.01)


def test_quick_gains_are_likelihood_ratios_or_are_not_given(rows):
    lines, codes, basis = rows
    response = LevelResponse(codes, basis)
    fit = response.fit(design(lines, DEPTHS))
    subsets = [np.array([1, 3, 0]), np.array([1, 1, 2])]
    expected = [slow_deviance(lines, own, codes, basis) - fit.deviance for own in subsets]
    assert response.quick_gains(fit, design(lines, DEPTHS), subsets) == pytest.approx(
        expected, rel=0.03, abs=0.1
    )
    assert response.quick_gains(fit, design(lines, DEPTHS), [np.array([0, 3, 2])]) is None


def test_a_rough_fit_from_a_distant_guess_is_still_close(rows):
    lines, codes, basis = rows
    response = LevelResponse(codes, basis)
    empty = design(lines[:0], DEPTHS[:0])
    rough = response.fit(empty, (np.array([0, 1.0, 0, -2]), np.empty((0, 3))), rough=True)
    assert rough.deviance == pytest.approx(response.fit(empty).deviance, abs=0.3)


def test_a_predictor_that_decides_the_level_gives_a_finite_fit():
    codes = np.arange(200) % 2
    fit = LevelResponse(codes, np.array([[-1.0], [1.0]])).fit(
        Design(codes[None] - 0.5, np.ones(1, int), np.ones(1), 0.02)
    )
    assert np.isfinite(fit.coefficients).all() and fit.deviance < 1


def test_the_normal_statistic_has_students_tail():
    x, y = np.random.default_rng(0).normal(size=(2, 15))
    response = NormalResponse(y + x)
    large = design(x[None], np.ones(1, int))
    statistic = response.statistic(
        response.fit(design(np.empty((0, 15)), DEPTHS[:0])), response.fit(large), large, [True]
    )
    assert stats.chi2.sf(statistic, 1) == pytest.approx(stats.pearsonr(x, y + x).pvalue, rel=0.1)


@pytest.mark.kernels
def test_the_best_shape_is_that_of_trying_each():
    rungs = np.array([[1, 2, 3, 5, 6], [3, 3, 3, 3, 3], [1, 1, 1, 1, 1], [1, 2, 3, 4, 4]])
    first = np.cumsum([0, *rungs[:, -1]])
    statistics = np.random.default_rng(0).chisquare(1, (4, first[-1])) * 3
    held = np.array([[2, 1], [1, 3], [1, 1], [4, 4]])
    main, shapes, _, beyond = best_shapes(statistics, first, rungs[3], rungs, held, np.full(4, 2.0), 99)
    for site, (start, (own_depth, own_width)) in enumerate(zip(first, held, strict=False)):
        sums = statistics[:, start:].cumsum(axis=0).cumsum(axis=1) / 2
        assert main[site] == pytest.approx(
            stats.chi2.logsf(sums[0, rungs[site, 0] - 1], rungs[site, 0]), abs=0.03
        )
        n_larger = 4 * len(set(rungs[site])) - 1
        tried = {
            (depth, width): stats.chi2.logsf(
                sums[depth - 1, width - 1] - sums[own_depth - 1, own_width - 1],
                depth * width - own_depth * own_width,
            )
            + np.log(2 if (depth, width) == (4, rungs[site, -1]) else 2 * (n_larger - 1))
            for depth in range(own_depth, 5)
            for width in rungs[site]
            if (depth, width) != (own_depth, own_width) and width >= own_width
        } or {(own_depth, own_width): 0}
        assert tuple(shapes[site]) == min(tried, key=tried.get)
        assert beyond[site] == pytest.approx(min(tried.values()), abs=0.03)
