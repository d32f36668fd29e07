"""A graph's effects equal partial correlations that are computed directly."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from penselect import interaction_graph, read_table


def compute_normal_scores(column):
    """Return, for each cell, the mean of a standard normal variable over the quantiles that its value spans."""
    fractions = column.value_counts(normalize=True).sort_index()
    densities = norm.pdf(norm.ppf(np.append(0, fractions.cumsum()).clip(0, 1)))
    return column.map(-np.diff(densities) / fractions)


def compute_partial_correlation(scores, source, target, given):
    values = scores[[source, target, *given]].dropna()
    precision = np.linalg.inv(np.corrcoef(values.to_numpy(), rowvar=False))
    return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])


def assert_effects_match(table, tolerance):
    graph = interaction_graph(table, time_series=False)
    scores = table.apply(compute_normal_scores)
    edges = graph.edges.dropna(subset="effect")
    assert len(edges)
    for source, target, effect in edges[["source", "target", "effect"]].itertuples(index=False):
        neighbors = {node for pair in graph.pairs if pair & {source, target} for node in pair} - {
            source,
            target,
        }
        assert effect == pytest.approx(
            compute_partial_correlation(scores, source, target, sorted(neighbors)), abs=tolerance
        )


TRANSFORMS = {
    "normal": lambda values: values,
    "skewed": np.exp,
    "reversed": np.negative,
    "binary": lambda values: (values > 0.4) + 1,
    "ordinal": lambda values: np.digitize(values, [-1, -0.2, 0.5, 1.3]) ** 2,
}


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(list(TRANSFORMS)), min_size=5, max_size=5),
    st.sampled_from([0, 0.05]),
    st.integers(0, 99),
)
def test_effects_of_any_measurement_level(transforms, missing_fraction, seed):
    rng = np.random.default_rng(seed)
    latent = rng.multivariate_normal(
        np.zeros(5), (-0.6) ** np.abs(np.subtract.outer(range(5), range(5))), 500
    )
    table = pd.DataFrame(
        {f"x{index}": TRANSFORMS[name](latent[:, index]) for index, name in enumerate(transforms)}
    )
    assert_effects_match(table.mask(rng.random(table.shape) < missing_fraction), 1e-3)


@pytest.mark.parametrize(("name", "dropped"), [("birthwt", ["race", "low"]), ("pima", ["diabetes"])])
def test_effects_of_public_tables(data, name, dropped):
    assert_effects_match(read_table(data / f"tables/{name}.csv.gz").drop(columns=dropped), 1e-3)
