from itertools import product

import numpy as np
import pytest
from scipy import stats

from penselect import InputError
from penselect.simulate import GibbsField, SiteRisks, decoy_design, ising, paper_gibbs, potts

PATH = np.eye(4, k=1) + np.eye(4, k=-1)
FIELDS = [
    ising(0.4 * PATH, [0.3, 0, -0.2, 0]),
    potts(0.8 * PATH, 3),
    GibbsField(4, {(2, 0, 3): 0.7, (3, 1): np.random.default_rng(0).normal(size=(3, 3))}, [-1, 0, 1]),
]


@pytest.mark.kernels
@pytest.mark.parametrize("method", ["exact", "gibbs"])
@pytest.mark.parametrize("field", FIELDS)
def test_frequencies_agree_with_the_exact_law(field, method):
    codes = np.searchsorted(field.alphabet, field.sample(40_000, method=method, random_state=0))
    counts = np.bincount(np.ravel_multi_index(codes.T, field.law.shape), minlength=field.law.size)
    assert stats.chisquare(counts, 40_000 * field.law.ravel()).pvalue > 0.01


def test_the_gibbs_example_has_the_papers_specification():
    for one, two in product((0, 1), repeat=2):
        x1, x2 = 2 * one - 1, 2 * two - 1
        expected = 1 / (1 + np.exp(-2 * 0.5 * x1 + 2 * 0.5 * x1 * x2))
        np.testing.assert_allclose(paper_gibbs().specification(8)[one, two, ..., 1], expected)


def test_risks_equal_their_definition_with_a_hidden_site():
    field = FIELDS[1]
    risks, sample = SiteRisks(field, 1, 2, hidden=[2]), field.sample(12, hidden=[2], random_state=0)
    assert risks.neighborhoods == [(), (0,), (3,), (0, 3)]
    for neighbors, risk in zip(risks.neighborhoods, risks.risk(sample), strict=True):
        expected = 0
        for state in product(range(3), repeat=4):
            rows = [row[1] for row in sample if all(row[min(j, 2)] == state[j] for j in neighbors)]
            estimate = rows.count(state[1]) / len(rows) if rows else 1 / 3
            weight = field.law[state[0], :, state[2], state[3]].sum()
            expected += weight / 3 * (estimate - field.law[state] / weight) ** 2
        assert risk == pytest.approx(expected)


def test_large_fields_are_sampled_but_not_enumerated():
    field = ising(0.5 * (np.eye(60, k=1) + np.eye(60, k=-1)))
    sample = field.sample(500, random_state=0)
    assert np.mean(sample[:, 1:] * sample[:, :-1]) == pytest.approx(np.tanh(0.5), abs=0.02)
    with pytest.raises(InputError, match="enumerated"):
        field.specification(0)


def test_the_decoy_design():
    design = decoy_design()
    np.testing.assert_allclose(design.mean, [20, 20] + [0] * 18, atol=1e-8)
    assert np.linalg.cond(design.x[:, :2]) == pytest.approx(4002, abs=1)
    assert design.oracle_risk(8) == pytest.approx(2)
