"""Intervals on a graph's effects and strengths, from their values in halves of the rows.

An estimate from half of the rows strays from that of all rows as far as that one strays from the truth.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from penselect._utils.types import Float64Array
from penselect.data.dataset import EncodedDataset
from penselect.graph.duplicate_columns import find_representatives
from penselect.graph.effects import compute_pair_effects
from penselect.graph.node_models import FORMS
from penselect.graph.node_models.table import TableModel
from penselect.graph.result import Graph

_LARGEST_EFFECT = 1 - 1e-9  # keeps Fisher's z finite
_SELECTED_FROM = 3.0  # about the normal score that an edge needs
_HALVINGS = 30


class _Endpoint(NamedTuple):
    """An edge as one of its ends tests it: with that site's form, given its other neighbors."""

    site: int
    other: int
    rest: list[int]
    form: str


class EdgeMeasures:
    """Measures a graph's edges again on other rows, with their neighborhoods held fixed."""

    def __init__(self, field: EncodedDataset, graph: Graph) -> None:
        index_by_name = {name: site for site, name in enumerate(graph.sites)}
        self._pairs = [
            (index_by_name[source], index_by_name[target]) for source, target in list_edge_pairs(graph)
        ]
        self._given = find_conditioning_sets(field, graph, self._pairs)
        self._ends = _find_reported_endpoints(field, graph, self._pairs)

    def measure_edges(self, field: EncodedDataset) -> tuple[Float64Array, Float64Array]:
        """Fisher's z of each edge's effect, and the root of its strength. Both vary about normally."""
        effects = compute_pair_effects(field, self._pairs, self._given)
        return np.arctanh(effects.clip(-_LARGEST_EFFECT, _LARGEST_EFFECT)), np.sqrt(
            _compute_strengths(field, self._ends)
        )


def list_edge_pairs(graph: Graph) -> list[tuple[Hashable, Hashable]]:
    return list(zip(graph.edges["source"], graph.edges["target"], strict=True))


def find_conditioning_sets(
    field: EncodedDataset, graph: Graph, pairs: list[tuple[int, int]]
) -> list[list[int]]:
    """For each pair, the neighbors of both its ends, which stand for all other sites."""
    index_by_name = {name: site for site, name in enumerate(field.names)}
    original = find_representatives(field)
    neighbors = [
        {index_by_name[name] for name in graph.neighborhoods[site].neighbors if name in index_by_name}
        | set(np.flatnonzero(linked[: len(field)]).tolist())
        for site, linked in zip(field.names, graph.adjacency, strict=False)
    ]
    given = []
    for ends in (set(original[list(pair)].tolist()) for pair in pairs):
        given.append(sorted({int(original[site]) for end in ends for site in neighbors[end]} - ends))
    return given


def compute_effect_intervals(
    effects: Float64Array, deviations: Float64Array, n_units: int, confidence: float, *, were_selected: bool
) -> tuple[Float64Array, Float64Array]:
    """From resamples x edges of deviations in Fisher's z. An edge that was just strong enough reaches further toward 0."""
    errors, reach = _compute_standard_errors(deviations, n_units, confidence)
    sizes = np.arctanh(np.abs(effects).clip(max=_LARGEST_EFFECT))
    inner = sizes - reach * errors
    if were_selected:
        scores = np.maximum(sizes / errors, _SELECTED_FROM)
        inner = np.minimum(inner, errors * _solve_truncated_normal_bound(scores, ndtr(-reach)))
    ends = np.tanh(np.sign(effects) * np.array([inner, sizes + reach * errors]))
    return ends.min(axis=0), ends.max(axis=0)


def compute_strength_intervals(
    roots: Float64Array, deviations: Float64Array, n_units: int, confidence: float
) -> tuple[Float64Array, Float64Array]:
    """A strength runs high by chance, and twice as much in half of the rows, which shows how much to take off."""
    bias = deviations.mean(axis=0)
    errors, reach = _compute_standard_errors(deviations - bias, n_units, confidence)
    low, high = (np.square(np.maximum(roots - bias + turn * reach * errors, 0.0)) for turn in (-1, 1))
    return low, high


def _compute_standard_errors(
    deviations: Float64Array, n_units: int, confidence: float
) -> tuple[Float64Array, float]:
    """The standard errors, and how many of them an interval reaches. Few units and few resamples both widen it."""
    is_known = ~np.isnan(deviations)
    squares = np.square(np.where(is_known, deviations, 0.0)).sum(axis=0)
    errors = np.sqrt(squares / np.maximum(is_known.sum(axis=0), 1)) + np.finfo(np.float32).eps
    degrees = 1 / (1 / max(n_units - 1, 1) + 1 / len(deviations))
    return np.where(is_known.any(axis=0), errors, np.nan), float(stdtrit(degrees, (1 + confidence) / 2))


def _solve_truncated_normal_bound(scores: Float64Array, tail: float) -> Float64Array:
    """The mean under which a normal score that passed the bar, on either side, is this high with the chance ``tail``."""
    low = np.full(len(scores), -_SELECTED_FROM)
    high = scores.copy()
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        passing = ndtr(middle - _SELECTED_FROM) + ndtr(-middle - _SELECTED_FROM)
        is_too_low = ndtr(middle - scores) < tail * passing
        low = np.where(is_too_low, middle, low)
        high = np.where(is_too_low, high, middle)
    return low


def _find_reported_endpoints(
    field: EncodedDataset, graph: Graph, pairs: list[tuple[int, int]]
) -> list[_Endpoint]:
    """For each edge, the end whose strength it reports."""
    index_by_name = {name: site for site, name in enumerate(graph.sites)}
    original = find_representatives(field)

    def end(site: int, other: int) -> _Endpoint:
        # A copy's only neighbor is its original, whose neighborhood stands for both.
        neighborhood = graph.neighborhoods[graph.sites[original[site]]]
        if original[site] == original[other]:
            return _Endpoint(site, other, [], TableModel.name)
        neighbors = [index_by_name[name] for name in neighborhood.neighbors]
        return _Endpoint(
            site, other, [own for own in neighbors if original[own] != original[other]], neighborhood.form
        )

    reported = []
    for (source, target), strength in zip(pairs, graph.edges["strength"], strict=True):
        both = [end(source, target), end(target, source)]
        reported.append(both[int(np.abs(_compute_strengths(field, both) - strength).argmin())])
    return reported


def _compute_strengths(field: EncodedDataset, ends: list[_Endpoint]) -> Float64Array:
    no_inflation = np.ones(len(field))
    strengths = np.zeros(len(ends))
    for line, end in enumerate(ends):
        if field.levels[[end.site, end.other]].min() > 1:  # A resample may lose a level.
            (link,) = FORMS[end.form].test(field, end.site, [end.other], end.rest, no_inflation)
            strengths[line] = link.strength
    return strengths
