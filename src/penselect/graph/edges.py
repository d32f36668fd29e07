"""Pairs of sites: as users name them in options, and as a table of edges."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from penselect._utils.names import Names, Pairs
from penselect._utils.tail_probabilities import MIN_PVALUE
from penselect._utils.types import BoolArray
from penselect._utils.validation import format_list
from penselect.data.dataset import EncodedDataset
from penselect.errors import InputError
from penselect.graph.options import GraphOptions, Rule
from penselect.inference.term_statistics import NeighborTestResult
from penselect.io.tables.frames import resolve_column_indices

_EDGE_COLUMNS = {
    "source": object,
    "target": object,
    "strength": float,
    "sign": int,
    "pvalue": float,
    "mutual": bool,
    "effect": float,
    "probability": float,
    "alternatives": object,
}


@dataclass(frozen=True)
class Edge:
    """A pair of sites in the graph.

    Attributes
    ----------
    source, target : int
    link : Link
        That of the end with more evidence.
    mutual : bool
    effect, probability : float
    alternatives : tuple of pairs
        Those that it could as well be.
    """

    source: int
    target: int
    link: NeighborTestResult
    mutual: bool
    effect: float = math.nan
    probability: float = math.nan
    alternatives: tuple[tuple[int, int], ...] = ()


def build_node_mask(names: list[Hashable], sites: Names | None, role: str) -> BoolArray:
    """Some sites, or None, as a mask. ``role`` is the option that gave them."""
    return np.isin(range(len(names)), resolve_column_indices(names, () if sites is None else sites, role))


def build_covariate_mask(field: EncodedDataset, covariates: Names | None) -> BoolArray:
    """The sites that the option names, and those that the field holds as covariates itself."""
    return build_node_mask(field.names, covariates, "covariates") | build_node_mask(
        field.names, list(field.held), "covariates"
    )


def build_pair_mask(names: list[Hashable], pairs: Pairs | None, role: str) -> BoolArray:
    """Some unordered pairs of sites as a symmetric matrix."""
    mask = np.zeros((len(names), len(names)), dtype=bool)
    for pair in () if pairs is None else pairs:
        ends = resolve_column_indices(names, pair, role)
        if len(ends) != 2 or ends[0] == ends[1]:
            raise InputError(f"{role} must list pairs of different columns, and has {pair!r}.")
        mask[ends, ends[::-1]] = True
    return mask


def find_declared_names(names: list[Hashable], options: GraphOptions) -> set[Hashable]:
    """Return the columns that ``kinds``, ``covariates``, ``required`` or ``forbidden`` name. No guess applies to those."""
    indices = resolve_column_indices(
        names, () if options.covariates is None else options.covariates, "covariates"
    ).tolist()
    for role, pairs in (("required", options.required), ("forbidden", options.forbidden)):
        indices += [
            index
            for pair in (() if pairs is None else pairs)
            for index in resolve_column_indices(names, pair, role)
        ]
    return {names[index] for index in indices} | set(
        options.kinds if isinstance(options.kinds, Mapping) else ()
    )


def join_links(links: dict[int, list[NeighborTestResult]]) -> list[Edge]:
    """The edges that some sites' links make, each with the lower site as its source."""
    ends: dict[tuple[int, int], list[NeighborTestResult]] = {}
    for site, found in links.items():
        for link in found:
            ends.setdefault((min(site, link.neighbor), max(site, link.neighbor)), []).append(link)
    return [
        Edge(*pair, link=min(found, key=lambda link: link.log_pvalue), mutual=len(found) == 2)
        for pair, found in sorted(ends.items())
    ]


def build_edge_table(field: EncodedDataset, edges: list[Edge], rule: Rule) -> pd.DataFrame:
    """One line for each edge, strongest first."""
    names = field.names
    lines = [
        (
            names[edge.source],
            names[edge.target],
            edge.link.strength,
            edge.link.sign,
            max(math.exp(edge.link.log_pvalue), MIN_PVALUE),
            edge.mutual,
            edge.effect,
            edge.probability,
            format_list(f"{names[one]} - {names[other]}" for one, other in edge.alternatives),
        )
        for edge in sorted(edges, key=lambda edge: (edge.source, edge.target))
        if edge.mutual or rule == "or"
    ]
    table = pd.DataFrame(lines, columns=list(_EDGE_COLUMNS), dtype=object).astype(_EDGE_COLUMNS)
    return add_flags(table, field).sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def add_flags(edges: pd.DataFrame, field: EncodedDataset) -> pd.DataFrame:
    """Add what is suspect about each pair, if the field can say."""
    if field.flag is None:
        return edges
    return edges.assign(flags=pd.Series(map(field.flag, edges["source"], edges["target"]), dtype=object))
