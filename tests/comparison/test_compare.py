from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import chain, edge_set, noisy, pairs, sticky, visits

from penselect import InputError, compare_graphs, load_result, save_result, summarize
from penselect.graph.encoding import encode_dataset


def slow_pair(rng, n=2000):
    x = sticky(rng, n, 3, 0.05)
    return np.column_stack([x, noisy(rng, x[:, 0], 0.2)])


@pytest.mark.parametrize(
    "draw", [lambda rng: chain(rng, 300, "abc"), slow_pair], ids=["independent", "autocorrelated"]
)
@pytest.mark.slow
def test_the_level_holds(draw):
    rng = np.random.default_rng(0)
    results = [compare_graphs(draw(rng), draw(rng), n_permutations=99, n_jobs=1) for _ in range(100)]
    assert np.mean([result.pvalue <= 0.05 for result in results]) <= 0.1
    assert np.mean([result.edges["changed"].any() for result in results]) <= 0.1


def test_a_change_is_located_among_three_conditions_of_unequal_size():
    rng = np.random.default_rng(0)
    tables = {name: chain(rng, n) for name, n in (("one", 900), ("two", 600), ("odd", 2000))}
    tables["odd"]["e"] = 1 - tables["odd"]["e"]
    result = compare_graphs(tables | {"two": tables["two"][list("edcba")]})
    changed = result.edges.query("changed")
    assert (edge_set(changed), result.n_rows) == (pairs("de"), 3500)
    assert [graph.n_rows for graph in result.graphs.values()] == [900, 600, 2000]
    assert result.pvalue < 0.01
    assert changed["log_odds_odd"].item() < -2 < 2 < changed["log_odds_one"].item()
    pd.testing.assert_frame_equal(
        compare_graphs(tables, n_jobs=1).edges, compare_graphs(tables, n_jobs=2).edges, check_exact=True
    )


def test_a_change_of_rates_is_not_a_change_of_edges():
    rng = np.random.default_rng(0)

    def draw(rate):
        a = rng.random(6000) < rate
        return pd.DataFrame({"a": a, "b": rng.logistic(size=6000) < np.log(rate) + 1.5 * a})

    assert compare_graphs(draw(0.1), draw(0.4)).pvalue > 0.05


def test_conditions_must_match():
    table = chain(np.random.default_rng(0), 50)
    with pytest.raises(InputError, match="only some have e"):
        compare_graphs(table, table.drop(columns="e"))
    with pytest.raises(InputError, match="two or more"):
        compare_graphs(table)


def test_missing_cells_in_one_condition_are_no_change():
    rng = np.random.default_rng(0)
    one, two = chain(rng, 3000, "abc"), chain(rng, 3000, "abc")
    assert compare_graphs(one, two.assign(b=two["b"].mask(rng.random(3000) < 0.4))).pvalue > 0.05


def test_short_epochs_are_not_taken_as_independent():
    rng = np.random.default_rng(0)

    def trials():
        return replace(
            encode_dataset(sticky(rng, 10_000, 3, 0.004)),
            in_time_order=True,
            breaks=tuple(range(25, 10_000, 25)),
        )

    assert sum(compare_graphs(trials(), trials(), n_permutations=99).pvalue <= 0.05 for _ in range(30)) <= 4


@pytest.mark.slow
def test_rare_units_whose_rates_are_halved_do_not_differ():
    def differs(rng):
        rates = np.geomspace(0.05, 1, 12) / 100
        states = [
            replace(encode_dataset(rng.random((85_000, 12)) < own), in_time_order=True)
            for own in (rates, rates / 2)
        ]
        return compare_graphs(*states, n_permutations=199).pvalue <= 0.05

    assert sum(differs(np.random.default_rng(seed)) for seed in range(20)) <= 2


def test_a_pair_that_never_coincides_never_changes():
    def exclusive(n_active):
        return pd.DataFrame({"a": np.arange(5000) < n_active, "b": np.arange(5000)[::-1] < n_active})

    result = compare_graphs(exclusive(2000), exclusive(20), time_series=False)
    assert (result.pvalue, result.edges["changed"].any()) == (1.0, False)


def items(rng, n_rows, correlation, n_levels=5, shift=0.0):
    latent = rng.normal(size=(n_rows, 8))
    for item, own in ((1, correlation), (3, 0.6)):
        latent[:, item] = own * latent[:, item - 1] + (1 - own**2) ** 0.5 * latent[:, item]
    return np.digitize(latent + shift, np.linspace(-1.3, 1.3, n_levels - 1))


@pytest.mark.parametrize("n_levels", [5, 7])
def test_a_changed_correlation_of_items_is_found(n_levels):
    rng = np.random.default_rng(0)
    results = [
        compare_graphs(items(rng, 400, 0.5, n_levels), items(rng, 400, 0.1, n_levels)) for _ in range(20)
    ]
    assert sum(pairs((0, 1)) == edge_set(own.edges.query("changed")) for own in results) >= 17
    assert sum(own.pvalue <= 0.05 for own in results) >= 18


def test_answers_that_crowd_at_one_end_are_no_change():
    rng = np.random.default_rng(0)
    results = [compare_graphs(items(rng, 4000, 0.6), items(rng, 4000, 0.6, shift=1.3)) for _ in range(8)]
    assert sum(own.pvalue <= 0.05 for own in results) <= 1


def test_pairing_finds_what_two_groups_cannot():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(150, 4))
    before, after = (
        pd.DataFrame(noise + 0.2 * rng.normal(size=noise.shape), columns=list("abcd")) for _ in range(2)
    )
    after["b"] += 0.2 * after["a"]
    assert compare_graphs(before, after).pvalue > 0.05
    paired = compare_graphs(before, after, paired=True)
    assert edge_set(paired.edges.query("changed")) == pairs("ab")
    by_name = [own.assign(id=range(150)) for own in (before, after)]
    assert compare_graphs(by_name[0], by_name[1][::-1], cluster="id").pvalue <= 0.01
    with pytest.raises(InputError, match="same rows in the same order"):
        compare_graphs(before, after[1:], paired=True)


def test_clustered_groups_hold_the_level():
    def differs(rng):
        one, other = visits(rng, 25, 20, "abcd"), visits(rng, 25, 20, "abcd")
        return (
            compare_graphs(one, other.assign(id=other["id"] + 25), cluster="id", n_permutations=199).pvalue
            <= 0.05
        )

    assert sum(differs(np.random.default_rng(seed)) for seed in range(40)) <= 4


def test_similarity_is_at_its_ceiling_unless_the_structure_differs(tmp_path):
    rng = np.random.default_rng(0)
    same = compare_graphs(chain(rng, 2000, "abcdefgh"), chain(rng, 500, "abcdefgh"))
    assert same.similarity == pytest.approx(same.ceiling, abs=0.05)
    other = compare_graphs(chain(rng, 2000, "abcdefgh"), chain(rng, 2000, "aceghfdb"))
    assert other.similarity < 0.2 < 0.9 < other.ceiling
    assert f"agree at {same.similarity:.2f}" in summarize(same).partition("\n\n")[0]
    save_result(same, tmp_path)
    assert (load_result(tmp_path).similarity, load_result(tmp_path).ceiling) == (
        same.similarity,
        same.ceiling,
    )


@pytest.mark.parametrize("other", ["binary", "continuous"])
def test_rates_are_no_change_beside_a_measurement(other):
    def condition(rng, one, two, link=2.0):
        odds = np.exp([0, two, one, one + two + link])
        x, y = divmod(rng.choice(4, 3000, p=odds / odds.sum()), 2)
        z = x / 2 + y / 2 + rng.normal(size=3000)
        return pd.DataFrame(
            {"x": x, "y": y, "z": z} if other == "binary" else {"x": x, "z": link * x + z - y / 2}
        )

    rng = np.random.default_rng(0)
    assert (
        sum(compare_graphs(condition(rng, -1, -1), condition(rng, -4, 1)).pvalue <= 0.05 for _ in range(10))
        <= 1
    )
    assert compare_graphs(condition(rng, -1, -1), condition(rng, -2, 1, 0.0)).pvalue < 0.01


def test_pairing_does_not_hide_repeats_and_a_constant_condition_is_no_change():
    rng = np.random.default_rng(0)
    one, other = (np.tile(rng.normal(size=(100, 5)), (3, 1)) for _ in range(2))
    assert compare_graphs(one, other, paired=True).n_rows == 200
    assert compare_graphs(one > 0, one > 9).pvalue == 1
