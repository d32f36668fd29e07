"""Columns that repeat another. One of each family is fitted, or each would hide the others' edges."""

import math
from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import partial
from itertools import combinations, product

import numpy as np

from penselect._utils.types import BoolArray, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.dependence.inflation import Inflation
from penselect.graph.edges import Edge
from penselect.inference.threshold import Threshold
from penselect.search.contingency.elimination import eliminate_backward

Families = list[list[int]]
"""Groups of sites. The first of each is the original, which is fitted."""

_MAX_NAMED = 10


def find_families(field: EncodedDataset, left_out: Collection[int] = ()) -> Families:
    """The sites that vary, grouped with those that differ in their labels alone. One that has an order comes first."""
    alike: dict[Hashable, list[int]] = {}
    for index, site in enumerate(field.sites):
        if len(site.labels) > 1 and index not in left_out:
            alike.setdefault(site.fingerprint(field.n_rows), []).append(index)
    return [sorted(family, key=lambda site: not field.is_ordered[site]) for family in alike.values()]


def find_representatives(field: EncodedDataset) -> Int64Array:
    """For each site, the first of its family."""
    originals = np.arange(len(field))
    for family in find_families(field):
        originals[family] = family[0]
    return originals


def split_families(families: Families, ruled: BoolArray, held: BoolArray) -> Families:
    """Keep copies apart if the user has ``ruled`` on a pair of them, or ``held`` one as a covariate."""
    split = []
    for family in families:
        apart = len(family) > 1 and (ruled[np.ix_(family, family)].any() or held[family].any())
        split += [[site] for site in family] if apart else [family]
    return split


def collapse_pair_mask(pairs: BoolArray, families: Families) -> BoolArray:
    """A mask of pairs of sites as one of pairs of families: what is said of one copy holds for all."""
    family_of = {site: index for index, family in enumerate(families) for site in family}
    mask = np.zeros((len(families), len(families)), dtype=bool)
    for one, other in np.argwhere(pairs).tolist():
        if one in family_of and other in family_of:
            mask[family_of[one], family_of[other]] = True
    return mask


def expand_edges_to_duplicates(field: EncodedDataset, families: Families, edges: list[Edge]) -> list[Edge]:
    """Turn edges between families into edges between sites. Each copy could as well be the one that an edge has."""
    turns = {copy: _get_orientation(field, family[0], copy) for family in families for copy in family}

    def pairs(source: int, target: int) -> list[tuple[int, int]]:
        return list(product(families[source], families[target]))

    shared = []
    for edge in edges:
        own = pairs(edge.source, edge.target)
        rivals = [pair for rival in edge.alternatives for pair in pairs(*rival)]
        for source, target in own:
            turn = turns[source] * turns[target]
            others = [pair for pair in own[:_MAX_NAMED] if pair != (source, target)]
            shared.append(
                Edge(
                    source,
                    target,
                    replace(edge.link, sign=edge.link.sign * turn),
                    edge.mutual,
                    effect=edge.effect * turn if turn else np.nan,
                    probability=edge.probability / len(own),
                    alternatives=(*others, *rivals),
                )
            )
    return shared


def copy_edges(
    field: EncodedDataset, families: Families, alpha: float | None, inflation: Inflation
) -> list[Edge]:
    """Join the copies that chance would not make equal."""
    n_sites = sum(map(len, families))
    threshold = Threshold(alpha, n_sites, n_sites - 1)
    edges = []
    for one, other in (pair for family in families for pair in combinations(family, 2)):
        factors = partial(inflation.narrowed(np.array([one, other])).at, 0)
        for link in eliminate_backward(field.take([one, other]), 0, [1], threshold, factors):
            by_chance = min(math.exp(link.log_pvalue) * math.comb(n_sites, 2), 1.0)
            turn = _get_orientation(field, one, other)
            ends = sorted((one, other))
            edges.append(
                Edge(
                    ends[0],
                    ends[1],
                    replace(link, neighbor=other, sign=turn),
                    True,
                    turn or np.nan,
                    1 - by_chance,
                )
            )
    return edges


def _get_orientation(field: EncodedDataset, original: int, copy: int) -> int:
    """+1 if a copy orders its levels as the original does, -1 if in reverse, and 0 if in neither way."""
    if original == copy:
        return 1
    if not field.is_ordered[[original, copy]].all():
        return 0
    sites = [field.sites[end] for end in (original, copy)]
    own, other = (site.sorted_codes(field.n_rows) if site.values is None else site.values for site in sites)
    seen = np.delete(np.arange(field.n_rows), sites[0].gaps)
    steps = np.diff(other[seen][np.argsort(own[seen], kind="stable")].astype(np.float64))
    return int((steps >= 0).all()) - int((steps <= 0).all())
