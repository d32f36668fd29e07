"""Where a graph's nodes go. One unit is about the length of an edge."""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial.distance import cdist

from penselect._utils.types import Float64Array, Int64Array
from penselect.graph.description import compute_edge_weights, get_endpoint_indices

Positions = dict[Hashable, Float64Array]

# An edge's length is its size to this power, so that a weak one is up to a few times as long as a strong one.
_STRETCH = -0.5
_LONGEST = 3.0
_BETWEEN_GROUPS = 1.8  # times as long, which pulls the groups apart
# A graph that is wider than this many times the root of its nodes is coiled, as a long chain must be to fit a page.
_WIDEST = 1.6
_MAX_STEPS = 150
_SETTLED = 1e-3
# Nodes are then pushed at least this share of an even spacing apart, so that each has room for its name.
_ROOM = 0.6
_PUSHES = 40
_GAP = 0.7  # between parts that no edge joins


def compute_force_layout(
    nodes: Sequence[Hashable], edges: pd.DataFrame, groups: Mapping[Hashable, Hashable] | None = None
) -> Positions:
    """Springs between all nodes, each as long as the shortest path. Parts that no edge joins are set side by side."""
    nodes = list(nodes)
    ends = get_endpoint_indices(nodes, edges)
    sizes = np.maximum(compute_edge_weights(edges)[0], np.finfo(np.float64).tiny)
    lengths = (sizes / np.median(sizes) if len(sizes) else sizes) ** _STRETCH
    lengths = lengths.clip(1 / _LONGEST, _LONGEST)
    if groups is not None:
        codes = pd.factorize(pd.Series([groups.get(node) for node in nodes], dtype=object))[0]
        lengths = np.where(codes[ends[0]] == codes[ends[1]], lengths, _BETWEEN_GROUPS * lengths)
    network = csr_array((lengths, tuple(ends)), shape=(len(nodes), len(nodes)))
    _, parts = connected_components(network, directed=False)
    members = sorted((np.flatnonzero(parts == part) for part in np.unique(parts)), key=len, reverse=True)
    points = _pack_components(
        members, [_lay_out_component(shortest_path(network[own][:, own], directed=False)) for own in members]
    )
    return dict(zip(nodes, points, strict=True))


def compute_circle_layout(nodes: Sequence[Hashable]) -> Positions:
    """Clockwise from the top."""
    angles = 2 * np.pi * np.arange(len(nodes)) / len(nodes)
    return dict(zip(nodes, np.column_stack([np.sin(angles), np.cos(angles)]), strict=True))


def _lay_out_component(distances: Float64Array) -> Float64Array:
    """One connected part, in an area that grows with its nodes."""
    n_nodes = len(distances)
    if n_nodes < 3:
        return np.column_stack([np.arange(n_nodes), np.zeros(n_nodes)])
    distances = distances / np.median(np.sort(distances, axis=1)[:, 1])
    side = math.sqrt(n_nodes)
    if distances.max() > _WIDEST * side:
        distances **= math.log(_WIDEST * side) / math.log(distances.max())
    points = _minimize_stress(distances, _compute_classical_scaling(distances))
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # The long way is across the page.
    return _separate_points(points * side / np.ptp(points[:, 0]))


def _compute_classical_scaling(distances: Float64Array) -> Float64Array:
    """The two principal coordinates, shaken a little, since nodes with the same neighbors would coincide."""
    squares = np.square(distances)
    centered = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    variances, directions = np.linalg.eigh(-centered / 2)
    points = directions[:, -2:] * np.sqrt(variances[-2:].clip(0))
    return points + np.random.default_rng(0).normal(scale=0.05, size=points.shape)


def _minimize_stress(distances: Float64Array, points: Float64Array) -> Float64Array:
    """Kamada and Kawai's energy, lowered by majorization, in which each step is one matrix product."""
    inverses = 1 / np.where(distances > 0, distances, np.inf)
    weights = np.square(inverses)
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / len(weights))
    for _ in range(_MAX_STEPS):
        pulls = inverses / np.maximum(cdist(points, points), _SETTLED)
        before = points
        points = solver @ (pulls.sum(axis=1, keepdims=True) * points - pulls @ points)
        if np.abs(points - before).max() < _SETTLED:
            break
    return points


def _separate_points(points: Float64Array) -> Float64Array:
    for _ in range(_PUSHES):
        gaps = cdist(points, points) + np.eye(len(points))
        if gaps.min() > _ROOM * (1 - 10 * _SETTLED):
            break
        pushes = np.maximum(_ROOM / np.maximum(gaps, _SETTLED) - 1, 0.0) / 2
        points = points + pushes.sum(axis=1, keepdims=True) * points - pushes @ points
    return points


def _pack_components(members: list[Int64Array], parts: list[Float64Array]) -> Float64Array:
    """In rows from the top left, on a page that is about square. Each row is centered."""
    boxes = np.array([np.ptp(part, axis=0) + _GAP for part in parts])
    width = max(boxes[:, 0].max(), math.sqrt(boxes.prod(axis=1).sum()))
    points = np.empty((sum(map(len, members)), 2))
    start = 0
    top = 0.0
    while start < len(parts):
        stop = start + max(int(np.cumsum(boxes[start:, 0]).searchsorted(width, side="right")), 1)
        height = boxes[start:stop, 1].max()
        left = -boxes[start:stop, 0].sum() / 2
        for own, part, box in zip(members[start:stop], parts[start:stop], boxes[start:stop], strict=True):
            middle = (part.min(axis=0) + part.max(axis=0)) / 2
            points[own] = part - middle + (left + box[0] / 2, top - height / 2)
            left += box[0]
        top -= height
        start = stop
    return points
