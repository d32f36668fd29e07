import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from penselect import InputError, unknown_variance_penalty
from penselect.search.least_squares.penalty import invert_phi


@pytest.mark.parametrize(("n", "rank", "weight"), [(20, 1, 3.5), (12, 6, 0.2), (200, 9, 25), (60, 0, 1)])
def test_penalty_solves_its_defining_equation(n, rank, weight):
    free = n - rank
    x = unknown_variance_penalty(n, rank, weight) / 1.1 * (free - 1) / free

    def excess(chi):
        level = x * chi / (free - 1)
        mean_above = stats.chi2.sf(level, rank + 3) - level / (rank + 1) * stats.chi2.sf(level, rank + 1)
        return mean_above * stats.chi2.pdf(chi, free - 1) * np.exp(weight)

    assert integrate.quad(excess, 0, 4 * n + 100, limit=200)[0] == pytest.approx(1, rel=1e-7)


def test_shapes_and_extremes():
    values = unknown_variance_penalty(9, 7, np.array([[0, 1e-12, 5, 5000]]))
    assert values.shape == (1, 4)
    assert 0 == values[0, 0] < values[0, 1] < values[0, 2] < values[0, 3] == np.inf
    with pytest.raises(InputError, match="n - 2"):
        unknown_variance_penalty(9, 8, 1)


def test_phi_inverse():
    for a in (0, 0.01, 1, 9):
        assert (invert_phi(a) - 1 - np.log(invert_phi(a))) / 2 == pytest.approx(a)


@pytest.mark.parametrize("name", ["penalty_grid", "penalty_complete_weights"])
def test_high_precision_values(data, name):
    table = pd.read_csv(data / f"penalty/{name}.csv", dtype=str)[["n", "D", "L", "penalty"]].map(float)
    np.testing.assert_allclose(
        unknown_variance_penalty(table["n"], table["D"], table["L"]), table["penalty"], rtol=1e-9
    )
