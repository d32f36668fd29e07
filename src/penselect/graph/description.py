"""A graph as analysts report it: how central and how predictable each node is, and its community."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.frames import find_indices_by_name

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MEASURES = ("strength", "expected_influence", "bridge_strength", "predictability")

# Louvain's method stops at a local best, which depends on the order in which it visits the nodes.
_TRIES = 10
_PAIR_BUDGET = 20_000  # close pairs, over all tries


def describe_nodes(
    sites: list[Hashable],
    edges: pd.DataFrame,
    predictability: list[float],
    groups: Mapping[Hashable, Hashable] | None,
) -> pd.DataFrame:
    """One line for each site. See ``Graph.describe``."""
    ends = get_endpoint_indices(sites, edges)
    sizes, effects = compute_edge_weights(edges)
    communities = find_communities(sites, edges) if groups is None else validate_groups(sites, groups)
    labels = pd.factorize(communities)[0]
    bridges = labels[ends[0]] != labels[ends[1]]

    def summed(weights: Float64Array) -> Float64Array:
        return np.bincount(ends.ravel(), np.tile(weights, 2), len(sites)).astype(np.float64)

    measures = (summed(sizes), summed(effects), summed(sizes * bridges), predictability)
    return pd.DataFrame(
        {
            "site": pd.Series(sites, dtype=object),
            "degree": np.bincount(ends.ravel(), minlength=len(sites)),
            **dict(zip(MEASURES, measures, strict=True)),
            "community": communities,
        }
    )


def find_communities(sites: list[Hashable], edges: pd.DataFrame) -> Int64Array:
    """Each site's, numbered from 1."""
    return _maximize_modularity(
        _compute_affinity(len(sites), get_endpoint_indices(sites, edges), *compute_edge_weights(edges))
    )


def get_endpoint_indices(sites: list[Hashable], edges: pd.DataFrame) -> Int64Array:
    """The positions of the sources, and those of the targets."""
    return np.array(
        [find_indices_by_name(sites, edges[end], "edges") for end in ("source", "target")], dtype=np.int64
    )


def compute_edge_weights(edges: pd.DataFrame) -> tuple[Float64Array, Float64Array]:
    """Each edge's size, and its signed effect or 0.

    An edge with no effect gets the correlation that two normals with its mutual information would have.
    """
    equivalent = np.sqrt(-np.expm1(-2 * edges["strength"].to_numpy(dtype=float)))
    effects = edges["effect"].to_numpy(dtype=float) if "effect" in edges else np.full(len(edges), np.nan)
    sizes = np.where(np.isnan(effects), equivalent, np.abs(effects))
    return sizes, sizes * edges["sign"].to_numpy()


def _compute_affinity(
    n_sites: int, ends: Int64Array, sizes: Float64Array, effects: Float64Array
) -> "csr_array":
    """The square of each pair's effect plus its paths through one other site. An edge with no sign counts alone.

    The items of a scale share its variance among many edges, so their direct effects understate how they cohere.
    """
    from scipy.sparse import csr_array, triu

    signed, unsigned = (
        csr_array((own, tuple(ends)), shape=(n_sites, n_sites)) for own in (effects, sizes * (effects == 0))
    )
    signed += signed.T
    return triu((signed + signed @ signed).power(2) + (unsigned + unsigned.T).power(2), 1, format="csr")


def _maximize_modularity(closeness: "csr_array") -> Int64Array:
    """The split with the highest modularity that was found, numbered from 1 in the order of the sites."""
    import networkx

    closeness.eliminate_zeros()
    n_sites = closeness.shape[0]
    if not closeness.nnz:
        return np.arange(1, n_sites + 1)
    network = networkx.from_scipy_sparse_array(closeness)
    n_tries = min(max(_PAIR_BUDGET // closeness.nnz, 1), _TRIES)
    splits = [networkx.community.louvain_communities(network, seed=seed) for seed in range(n_tries)]
    best = max(splits, key=lambda split: networkx.community.modularity(network, split))
    numbers = np.empty(n_sites, dtype=np.int64)
    for number, members in enumerate(sorted(best, key=min), 1):
        numbers[list(members)] = number
    return numbers


def validate_groups(sites: list[Hashable], groups: Mapping[Hashable, Hashable]) -> pd.Series:
    if not isinstance(groups, Mapping | pd.Series):
        raise InputError(f"groups must map each column to its group, not be a {type(groups).__name__}.")
    find_indices_by_name(sites, groups.keys(), "groups")
    if missing := [site for site in sites if site not in groups]:
        raise InputError(f"groups: give a group for {format_list(missing)} too.")
    return pd.Series([groups[site] for site in sites], dtype=object)
