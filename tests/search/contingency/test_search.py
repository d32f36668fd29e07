import math

import naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penselect import InputError, best_neighborhoods
from penselect.graph.encoding import encode_dataset
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency import bit_scan
from penselect.search.contingency.bit_scan import BitScan
from penselect.search.contingency.losses import Loss
from penselect.search.contingency.table_search import TableSearch

pytestmark = pytest.mark.kernels


@st.composite
def tables(draw):
    """Small tables full of ties: few rows, unequal alphabets, constant and copied columns, gaps."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_rows = draw(st.sampled_from([1, 3, 8, 30, 150]))
    levels = draw(st.lists(st.integers(1, 4), min_size=1, max_size=6))
    x = np.column_stack([rng.choice(count, n_rows, p=rng.dirichlet(np.ones(count))) for count in levels])
    if draw(st.booleans()):
        x[:, -1] = x[:, 0]
    if draw(st.booleans()):
        x[1:][rng.random(x[1:].shape) < 0.15] = naive.GAP
    return x


def with_nan(x):
    return np.where(x == naive.GAP, np.nan, x)


@pytest.mark.parametrize("engine_cost", [0.0, math.inf], ids=["bits", "rows"])
@given(x=tables(), loss=st.sampled_from(["l2", "kl"]))
def test_search_equals_naive_count_ties_included(engine_cost, x, loss):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BitScan, "cost", lambda self, size: engine_cost)
        found = best_neighborhoods(with_nan(x), max_size=4, loss=loss, n_jobs=1)
    assert len(found) == x.shape[1] * min(5, x.shape[1])
    for site, size, contrast, neighbors in found.itertuples(index=False):
        assert neighbors == naive.best_neighbors(x, site, size, loss)
        assert contrast == pytest.approx(naive.field_contrast(x, site, neighbors, loss), abs=1e-11)


@pytest.mark.parametrize("engine_cost", [0.0, math.inf], ids=["bits", "rows"])
@given(x=tables(), count_all=st.booleans())
def test_the_best_of_each_complexity_is_kept(engine_cost, x, count_all):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BitScan, "cost", lambda self, size: engine_cost)
        scope = SearchConstraints.unrestricted(encode_dataset(with_nan(x)), np.arange(x.shape[1]))
        search = TableSearch(Loss("l2", scope.field), scope, count_all=count_all, n_jobs=1)
        found = list(search.exhaust(2))
    for site, neighbors, _, complexity in (line for part in found for line in zip(*part, strict=True)):

        def same(others, site=site, complexity=complexity):
            every = math.prod(len(set(x[:, other])) for other in others)
            return complexity == (every if count_all else len(naive.field_counts(x, site, others)[1]))

        assert tuple(neighbors) == naive.best_neighbors(x, site, len(neighbors), "l2", same)


def test_engines_threads_and_task_sizes_agree_past_one_word_of_features(monkeypatch):
    rng = np.random.default_rng(0)
    x = np.minimum(rng.geometric(0.6, (700, 45)), rng.integers(2, 5, 45))
    whole = best_neighborhoods(x, max_size=3, n_jobs=1)
    monkeypatch.setattr(bit_scan, "TASK_COST", 2e6)
    pd.testing.assert_frame_equal(best_neighborhoods(x, max_size=3, n_jobs=2), whole, check_exact=True)
    monkeypatch.setattr(BitScan, "cost", lambda self, size: math.inf)
    pd.testing.assert_frame_equal(best_neighborhoods(x, max_size=3, n_jobs=2), whole, rtol=1e-12)


def test_sizes_whose_tables_could_never_be_stored():
    x = np.random.default_rng(1).integers(0, 15, (40, 9))
    last = best_neighborhoods(x, max_size=8).query("size == 8")
    assert last["contrast"].tolist() == pytest.approx([-1 / len(set(column)) for column in x.T])


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table])
def test_other_frames_keep_their_names(kind):
    columns = {"a": ["x", "y", None, "y"], "b": [1, 2, 1, None], "c": [True, False, True, True]}
    pd.testing.assert_frame_equal(
        best_neighborhoods(kind(columns)), best_neighborhoods(pd.DataFrame(columns))
    )


def test_a_search_of_years_is_refused_at_once():
    with pytest.raises(InputError, match=r"operations.*Lower max_size"):
        best_neighborhoods(np.random.default_rng(0).integers(0, 2, (100, 500)), max_size=9)
