import numpy as np
import pytest
from samples import drifting

from penselect.dependence.bands import Line, build_cluster_strata, build_frequency_bands
from penselect.dependence.design_effect import DesignEffect
from penselect.dependence.spectra import find_autocorrelated_series


def lines(x):
    return [Line(np.arange(len(x), dtype=np.int32), column) for column in x.T]


def effect_of(bands):
    n_columns = len(bands.values)
    return DesignEffect(bands, np.arange(n_columns + 1), np.ones(n_columns, bool), np.zeros(n_columns, bool))


def residuals(x, column, given):
    design = np.column_stack([np.ones(len(x)), x[:, given]])
    return x[:, column] - design @ np.linalg.lstsq(design, x[:, column])[0]


@pytest.mark.parametrize(("n_rows", "error"), [(501, 1e-4), (30_001, 0.06)], ids=["whole", "overlaid"])
def test_cosines_keep_the_covariances(n_rows, error):
    x = drifting(np.random.default_rng(0), n_rows, 3, 0.7) @ np.triu(np.ones((3, 3))) + 5
    bands = build_frequency_bands(lines(x), n_rows)
    np.testing.assert_allclose(bands.gram / n_rows, np.cov(x.T, bias=True), rtol=error)
    assert bands.sizes.sum() == pytest.approx(n_rows - 1, rel=0.001)


def test_clusters_keep_the_covariances_and_give_their_rows_back():
    rng = np.random.default_rng(0)
    clusters = rng.integers(0, 40, 300) ** 2
    x = rng.normal(size=(300, 3)) + clusters[:, None] / 500
    bands = build_cluster_strata(lines(x), clusters)
    np.testing.assert_allclose(bands.gram / 300, np.cov(x.T, bias=True), rtol=1e-4)
    np.testing.assert_allclose(
        np.sort(bands.by_row(bands.values)), np.sort((x - x.mean(axis=0)).T), atol=1e-5
    )


def test_the_factor_is_bartletts_of_the_residuals_for_members_and_others_alike():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=(8000, 1))
    x = np.hstack([cause, 4 * cause + drifting(rng, 8000, 2, 0.8)])
    x[:, 2] += 0.08 * (x[:, 1] - 4 * x[:, 0])
    one, other = (residuals(x, column, [0]) for column in (1, 2))
    lags = [[own[:-lag] @ own[lag:] / (own @ own) for lag in range(1, 30)] for own in (one, other)]
    effect = effect_of(build_frequency_bands(lines(x), len(x)))
    assert effect.factors(1, np.array([0]))[2] == pytest.approx(1 + 2 * np.dot(*lags), rel=0.07)
    assert effect.factors(1, np.array([0, 2]))[2] == pytest.approx(
        effect.factors(1, np.array([0]))[2], rel=1e-3
    )
    assert effect.raw[1, 2] < 1.5


def test_the_factor_of_clusters_is_moultons():
    rng = np.random.default_rng(0)
    clusters = np.arange(2000).repeat(10)
    x = rng.normal(size=(2000, 2))[clusters] * [1, 0.5] + rng.normal(size=(20_000, 2))
    found = effect_of(build_cluster_strata(lines(x), clusters)).factors(0, np.array([1]))[1]
    assert found == pytest.approx(1 + 9 * 0.5 * 0.2, rel=0.07)


def test_effects_that_differ_between_clusters_widen_it():
    rng = np.random.default_rng(0)
    clusters = np.arange(1000).repeat(20)
    x = rng.normal(size=(20_000, 2))
    x[:, 1] += rng.normal(scale=0.5, size=1000)[clusters] * x[:, 0]
    products = x[:, 0] * x[:, 1]
    sandwich = np.square(np.bincount(clusters, products)).sum() / (products @ products)
    assert effect_of(build_cluster_strata(lines(x), clusters)).factors(0, np.array([1]))[1] == pytest.approx(
        sandwich, rel=0.03
    )


def test_a_long_series_of_noise_has_a_flat_spectrum():
    noise = np.random.default_rng(0).normal(size=(300_000, 12))
    assert not find_autocorrelated_series(build_frequency_bands(lines(noise), len(noise))).any()
