import json

import numpy as np
import pandas as pd
import pytest
from samples import edge_set
from sklearn.linear_model import LinearRegression

from penselect import interaction_graph, read_spikes, read_table


def errors(folder, **options):
    """The false and the missed edges of each set that has a truth."""
    false, missed = {}, {}
    for path in folder.glob("*.truth.json"):
        name = path.name.removesuffix(".truth.json")
        truth = {
            frozenset((site, other))
            for site, others in json.loads(path.read_text()).items()
            for other in others
        }
        found = interaction_graph(read_table(path.with_name(f"{name}.csv.gz")), **options).pairs
        false[name], missed[name] = len(found - truth), len(truth - found)
    assert len(false) == 11
    return false, missed


def test_wrong_edges_over_the_discrete_sets(data):
    false, missed = errors(data / "fields")
    assert false["triple"] == missed["triple"] == 0
    assert sum(false.values()) + sum(missed.values()) <= 38
    assert sum(errors(data / "fields", control="fwer")[0].values()) <= 5


def test_wrong_edges_over_the_mixed_sets(data):
    false, missed = errors(data / "mixed")
    assert sum(false.values()) + sum(missed.values()) <= 64
    assert false["mixed_null"] == 0


@pytest.mark.parametrize(("n_rows", "least"), [(250, 0.27), (1800, 0.34)])
def test_neighbors_predict_personality_items(data, n_rows, least):
    items = read_table(data / "mixed/bfi.csv.gz").iloc[:, :25].dropna().sample(frac=1, random_state=0)
    train, test = np.split(items.to_numpy(dtype=float), [n_rows])
    shares = [
        LinearRegression().fit(train[:, own], train[:, item]).score(test[:, own], test[:, item])
        if own.any()
        else 0
        for item, own in enumerate(interaction_graph(train).adjacency)
    ]
    assert np.mean(shares) >= least


@pytest.mark.slow
def test_the_communities_of_personality_items_are_their_scales(data):
    nodes = interaction_graph(read_table(data / "mixed/bfi.csv.gz").iloc[:, :25]).describe()
    assert nodes["community"].tolist() == np.arange(1, 6).repeat(5).tolist()


@pytest.mark.slow
def test_signs_agree_with_partial_rank_correlations(data):
    table = read_table(data / "mixed/autism.csv.gz")
    precision = pd.DataFrame(np.linalg.inv(table.rank().corr()), table.columns, table.columns)
    clear = interaction_graph(table).edges.query("probability > 0.99 and sign != 0")
    assert len(clear) > 50
    assert all(edge.sign * precision.loc[edge.source, edge.target] < 0 for edge in clear.itertuples())


def test_a_table_expanded_from_counts(data):
    table = read_table(data / "fields/coronary.csv")
    shuffled = table.sample(frac=1, random_state=0)
    assert edge_set(interaction_graph(table).edges) == edge_set(interaction_graph(shuffled).edges) != set()


def test_a_recording_has_edges_until_its_units_are_shifted(data):
    spikes = read_spikes(data / "spikes/neuroscope")
    assert (spikes.n_units, spikes.n_spikes) == (15, 98_794)
    raster, rng = spikes.bin(0.01), np.random.default_rng(0)
    assert len(interaction_graph(raster).edges) >= 20
    columns = np.asarray(raster).T
    shifted = [
        np.column_stack([np.roll(unit, rng.integers(len(unit))) for unit in columns]) for _ in range(4)
    ]
    assert sum(len(interaction_graph(x).edges) for x in shifted) <= 2
