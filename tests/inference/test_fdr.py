import numpy as np
import pytest
from scipy import stats

from penselect._utils.tail_probabilities import (
    compute_log_chi2_tail,
    convert_log_pvalue_to_z,
    convert_z_to_log_pvalue,
)
from penselect.inference.fdr import estimate_nonnull_probabilities, estimate_null_scale, select_by_local_fdr


@pytest.mark.parametrize("is_signed", [True, False])
@pytest.mark.parametrize(("n_real", "size"), [(5, 5.0), (40, 3.5), (150, 3.0)])
def test_the_cut_keeps_its_promise_and_probabilities_are_calibrated(n_real, size, is_signed):
    rng = np.random.default_rng(0)
    is_real = np.arange(500) < n_real
    scores = rng.normal(is_real * size, 1, (100, 500))
    chances = np.array([estimate_nonnull_probabilities(own, np.full(500, is_signed)) for own in scores])
    kept = np.array([select_by_local_fdr(own, 0.05) for own in chances])
    assert np.mean((kept & ~is_real).sum(axis=1) / kept.sum(axis=1).clip(1)) <= 0.05
    assert (kept & is_real).sum() > (is_real & (np.abs(scores) > stats.norm.isf(0.025 / 500))).sum()
    assert chances[kept].mean() == pytest.approx((kept & is_real).sum() / kept.sum(), abs=0.03)


def test_signs_are_learned_and_no_test_has_no_probability():
    scores = np.concatenate([[3.0, -3.0, np.nan], np.random.default_rng(0).normal([4] * 50 + [0] * 400)])
    same, opposite, none, *_ = estimate_nonnull_probabilities(scores, np.ones(len(scores), dtype=bool))
    assert same > 0.5 > opposite > none == 0


def test_a_lone_test_that_is_significant_is_more_likely_real_than_not():
    weak, significant = (
        estimate_nonnull_probabilities(np.array([score]), np.ones(1, dtype=bool))[0] for score in (1.0, 2.5)
    )
    assert weak < 0.2 and significant > 0.5


def test_the_cut_stops_at_alpha_and_never_splits_a_tie():
    assert select_by_local_fdr(np.array([0.6, 1, 0.92, 0.4]), 0.05).tolist() == [False, True, True, False]
    assert select_by_local_fdr(np.array([0.6, 1, 0.92, 0.4]), 0.9).tolist() == [True, True, True, False]
    assert select_by_local_fdr(np.array([1, 0.92, 0.92]), 0.05).tolist() == [True, False, False]


def test_the_null_is_widened_to_the_bulk_but_never_narrowed():
    scores = np.random.default_rng(0).normal(size=5000)
    assert estimate_null_scale(scores / 2) == estimate_null_scale(scores[:3] + 9) == 1
    assert estimate_null_scale(np.append(2 * scores, [50] * 20)) == pytest.approx(2, abs=0.1)


def test_tails_are_scipys_and_go_on_where_those_underflow():
    statistics, degrees = np.meshgrid([0.1, 4, 90, 1200, 1400], [1, 3, 40])
    np.testing.assert_allclose(
        compute_log_chi2_tail(statistics, degrees), stats.chi2.logsf(statistics, degrees), 1e-5, 1e-9
    )
    assert convert_log_pvalue_to_z(compute_log_chi2_tail(10_000, 1)) == pytest.approx(100)
    assert convert_log_pvalue_to_z(convert_z_to_log_pvalue(-2.5)) == pytest.approx(2.5)
