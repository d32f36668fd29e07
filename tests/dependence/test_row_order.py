import naive
import numpy as np
import pandas as pd
import pytest
from samples import SURVEY_EDGES, chain, drifting, edge_set, pairs, sticky, survey

from penselect import interaction_graph, read_table, summarize
from penselect.dependence.row_order import read_row_order
from penselect.graph.encoding import encode_dataset

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("switch", [0.2, 0.01])
def test_factor_equals_the_sum_over_lags(switch):
    x = sticky(np.random.default_rng(0), 40_000, 8, switch)
    one, other = (naive.autocorrelations(column, int(5 / switch)) for column in x.T[:2])
    assert read_row_order(encode_dataset(x), None).inflation.at(0, [])[1] == pytest.approx(
        1 + 2 * one @ other, rel=0.08
    )


def test_independent_slow_series_give_no_edge_unless_declared_independent_rows():
    draws = [sticky(np.random.default_rng(seed), 3000, 8) for seed in range(20)]
    assert sum(len(interaction_graph(x).edges) > 0 for x in draws) <= 2
    assert len(interaction_graph(draws[0], time_series=False).edges) > 3


def test_a_state_column_does_not_hide_a_time_series():
    x = np.column_stack([np.arange(4000) // 2000, sticky(np.random.default_rng(0), 4000, 6)])
    graph = interaction_graph(x)
    assert (graph.row_order, len(graph.edges)) == ("time series", 0)


@pytest.mark.parametrize("keys", ["c", "eb", "abcde", "by count"])
def test_sorted_tables_keep_their_edges(keys):
    table = chain(np.random.default_rng(0), 600)
    counts = table.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    by_count = counts.index.repeat(counts).to_frame(index=False)
    graph = interaction_graph(
        by_count if keys == "by count" else table.sort_values(list(keys), kind="stable")
    )
    assert graph.row_order == "sorted"
    assert edge_set(graph.edges) == edge_set(interaction_graph(table).edges)


def test_gaps_neither_make_nor_hide_time_dependence():
    rng = np.random.default_rng(0)
    table = chain(rng, 2000, "ab").astype(float)
    table[1000:] = np.nan
    graph = interaction_graph(table)
    assert (graph.row_order, len(graph.edges)) == ("independent", 1)
    draws = [np.where(rng.random((4000, 1)) < 0.5, np.nan, sticky(rng, 4000, 6)) for _ in range(20)]
    assert sum(len(interaction_graph(x).edges) > 0 for x in draws) <= 2


def test_a_slow_cause_does_not_hide_its_effects():
    rng = np.random.default_rng(0)
    age = np.sort(rng.uniform(20, 80, 2000)) + rng.normal(size=2000)  # nearly sorted, so it is no key
    table = pd.DataFrame({name: rng.logistic(size=2000) < (age - 50) / 25 for name in "abc"}).assign(age=age)
    graph = interaction_graph(table)
    assert (graph.row_order, graph.pairs) == ("sorted", pairs(*((name, "age") for name in "abc")))
    cause = drifting(rng, 2000, 1, 0.98)
    graph = interaction_graph(np.hstack([cause, cause / 5 + rng.normal(size=(2000, 2))]))
    assert (graph.row_order, graph.pairs) == ("time series", pairs((0, 1), (0, 2)))
    assert graph.edges["pvalue"].max() < 1e-20


def test_faint_drifts_beside_strong_ones_give_no_edge():
    def n_edges(rng):
        walks = drifting(rng, 2000, 6, 1.0)
        return len(
            interaction_graph(
                walks / walks.std(axis=0) * [0.1, 0.15, 0.3, 1, 2, 4] + rng.normal(size=walks.shape)
            ).edges
        )

    assert np.mean([n_edges(np.random.default_rng(seed)) for seed in range(30)]) <= 0.15


def test_a_fast_common_cause_does_not_hide_the_memory_of_residuals():
    def n_false(rng):
        cause = rng.normal(size=(1500, 1))
        return len(interaction_graph(np.hstack([cause, 3 * cause + drifting(rng, 1500, 4, 0.95)])).edges) - 4

    assert np.mean([n_false(np.random.default_rng(seed)) for seed in range(20)]) <= 0.3


@pytest.mark.parametrize(("n_rows", "memory"), [(30, 0.8), (400, 0.999)])
def test_short_series_and_random_walks_give_no_edge(n_rows, memory):
    draws = [drifting(np.random.default_rng(seed), n_rows, 6, memory) for seed in range(40)]
    assert sum(len(interaction_graph(x).edges) > 0 for x in draws) <= 4


def test_spells_that_all_columns_share_are_allowed_for():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 6)).repeat(rng.geometric(0.2, 3000), axis=0)
    x += rng.normal(scale=0.01, size=x.shape)
    # The sum over lags of the chance that two rows are in one spell. The spectra alone give 4.6.
    assert read_row_order(encode_dataset(x), None).inflation.at(0, [])[1:] == pytest.approx(
        [9.0] * 5, rel=0.15
    )


def test_a_wiggly_or_heaped_key_is_still_a_key():
    rng = np.random.default_rng(0)
    hours = np.where(rng.random(2000) < 0.3, 20.0, rng.uniform(0, 40, 2000))
    table = chain(rng, 2000, "abc").assign(hours=hours)
    table["filled"] = (hours == 20) ^ (rng.random(2000) < 0.2)
    table["pay"] = hours + rng.normal(scale=10, size=2000)
    graph = interaction_graph(table.sort_values("hours", kind="stable"))
    assert (graph.row_order, graph.pairs) == ("sorted", interaction_graph(table).pairs)


def test_an_order_that_changes_the_answer_leads_the_doubts():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(drifting(rng, 1000, 2, 0.995), columns=["a", "b"])
    graph = interaction_graph(table)
    assert not graph.pairs
    assert (
        "1 more pair (a - b)"
        in summarize(graph).partition("What could make this wrong:\n")[2].splitlines()[0]
    )
    assert "--no-time-series" in graph.order_doubt and graph.order_doubt in graph.remarks
    assert len(interaction_graph(table, time_series=False).edges) == 1
    assert not interaction_graph(table, time_series=True).order_doubt


def test_an_edge_between_two_keys_is_doubted_and_one_key_is_not():
    table = chain(np.random.default_rng(0), 600)
    assert "--time-series" in interaction_graph(table.sort_values(["a", "b"])).order_doubt
    assert not interaction_graph(table.sort_values("a", kind="stable")).order_doubt


def test_titanic_as_it_is_saved_has_the_graph_of_its_shuffled_rows(data):
    table = read_table(data / "mixed/titanic.csv.gz")
    shuffled = interaction_graph(table.sample(frac=1, random_state=0))
    assert frozenset(["survived", "passengerClass"]) in shuffled.pairs
    for own in (table, *(table.sort_values(name, kind="stable") for name in table.columns)):
        assert interaction_graph(own).pairs == shuffled.pairs


@pytest.mark.parametrize("name", ["coronary", "adhd_symptoms", "house_votes84"])
def test_real_tables_sorted_by_any_column_keep_their_graph(data, name):
    table = read_table(data / f"fields/{name}.csv").sample(frac=1, random_state=0)
    found = interaction_graph(table).pairs
    assert all(
        interaction_graph(table.sort_values(column, kind="stable")).pairs == found for column in table.columns
    )


def test_a_shared_season_gives_no_edge_and_its_covariate_frees_the_true_one():
    def draw(rng):
        return np.sin(2 * np.pi * (np.arange(1200)[:, None] / 12 + rng.random(6))) + rng.normal(
            size=(1200, 6)
        )

    assert (
        np.mean([len(interaction_graph(draw(np.random.default_rng(seed))).edges) for seed in range(20)])
        <= 0.15
    )
    table = pd.DataFrame(draw(np.random.default_rng(0))).assign(month=np.arange(1200) % 12)
    table[1] += 0.2 * table[0]
    assert interaction_graph(table, covariates="month", kinds={"month": "nominal"}).pairs == pairs((0, 1))


def test_late_rows_do_not_hide_the_keys():
    table = survey()
    graph = interaction_graph(pd.concat([table[:485].sort_values(["Q2", "Q3"]), table[485:]]))
    assert (graph.row_order, graph.pairs) == ("sorted", SURVEY_EDGES)
