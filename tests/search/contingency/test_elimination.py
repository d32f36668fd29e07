import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from penselect.graph.encoding import encode_dataset
from penselect.search.contingency.gtest_kernels import run_g_tests

pytestmark = pytest.mark.kernels


def g_test(x, tested):
    """Test the last column against some others, given the rest."""
    cells, counts = encode_dataset(x).cells(range(x.shape[1]))
    (statistic,), (log_pvalue,) = run_g_tests(
        cells, counts, np.isin(range(x.shape[1] - 1), tested)[None], np.ones(1)
    )
    return statistic, np.exp(log_pvalue)


@given(st.integers(0, 10**6), st.sampled_from([[0], [1], [0, 2], [0, 1, 2]]))
def test_statistic_equals_the_difference_of_likelihoods(seed, tested):
    x = np.random.default_rng(seed).integers(0, [2, 3, 4, 3], (60, 4))
    given = [column for column in range(3) if column not in tested]
    assert g_test(x, tested)[0] == pytest.approx(naive.g_statistic(x, 3, tested, given), abs=1e-9)


def test_thick_tables_have_the_chi_square_tail():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 3, (20_000, 3))
    x[:700, 2] = x[:700, 0]
    statistic, pvalue = g_test(x, [0])
    assert pvalue < 1e-5
    assert pvalue == pytest.approx(stats.chi2.sf(statistic, 12), rel=0.05)


def test_one_coincidence_has_its_exact_chance():
    x = np.zeros((100, 2), dtype=int)
    x[0] = 1
    assert g_test(x, [0])[1] == pytest.approx(0.01, rel=0.01)


def test_thin_tables_keep_their_level_where_chi_square_does_not():
    rng = np.random.default_rng(0)
    draws = rng.integers(0, 5, (1500, 150, 3))
    tests = np.array([g_test(x, [0]) for x in draws])
    seen = [[[len(set(x[x[:, 1] == level, j])) - 1 for j in (0, 2)] for level in range(5)] for x in draws]
    assert np.mean(stats.chi2.sf(tests[:, 0], np.prod(seen, axis=2).sum(axis=1)) < 0.02) > 0.1
    assert 0.003 < np.mean(tests[:, 1] < 0.02) < 0.035
