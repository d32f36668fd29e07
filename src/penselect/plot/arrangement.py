"""What is known of a graph's nodes beside its edges: their groups, their order or their positions."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.graph.description import find_communities
from penselect.plot.layout import Positions, compute_circle_layout, compute_force_layout

_MIN_FOR_COMMUNITIES = 8  # nodes. Fewer are taken in at a glance, and colors would only mislead.

Groups: TypeAlias = Mapping[Any, Hashable] | pd.Series
"""From each node to its group."""

Order: TypeAlias = Sequence[Hashable] | Mapping[Any, float] | pd.Series
"""The nodes in order, or a number for each."""

Places: TypeAlias = Mapping[Any, Any]
"""From each node to its x and y."""


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Where some nodes are drawn, and in which colors.

    Attributes
    ----------
    positions : dict
    groups : dict
        Of the nodes that have one.
    order : list
        For the rows of a matrix: the user's, or else group by group.
    is_named : bool
        Whether the groups are the user's, and not communities.
    is_given : bool
        Whether the positions are.
    """

    positions: Positions
    groups: dict[Hashable, Hashable]
    order: list[Hashable]
    is_named: bool = False
    is_given: bool = False

    @classmethod
    def from_edges(
        cls,
        nodes: Sequence[Hashable],
        edges: pd.DataFrame,
        groups: Groups | None = None,
        order: Order | None = None,
        positions: Places | None = None,
    ) -> "Arrangement":
        known = _label_communities(list(nodes), edges) if groups is None else _validate_groups(nodes, groups)
        in_order = sort_by_group(nodes, known) if order is None else validate_order(nodes, order)
        if positions is not None:
            points = _validate_positions(nodes, positions)
        else:
            points = (
                compute_force_layout(nodes, edges, known)
                if order is None
                else compute_circle_layout(in_order)
            )
        return cls(points, known, in_order, groups is not None, positions is not None)


def sort_by_group(nodes: Sequence[Hashable], groups: Mapping[Hashable, Hashable]) -> list[Hashable]:
    """Groups in the order of their first nodes, and then the nodes that have none."""
    codes = pd.factorize(pd.Series([groups.get(node) for node in nodes], dtype=object))[0]
    return [nodes[index] for index in np.argsort(np.where(codes < 0, len(nodes), codes), kind="stable")]


def validate_order(nodes: Sequence[Hashable], order: Order) -> list[Hashable]:
    """Names that are no nodes are passed over, since a unit may have been dropped."""
    if isinstance(order, Mapping | pd.Series):
        numbers = pd.to_numeric(pd.Series(dict(order), dtype=object), errors="coerce").dropna()
        order = numbers.sort_values(kind="stable").index.tolist()
    known = set(nodes)
    listed = [node for node in dict.fromkeys(order) if node in known]
    _require_all(nodes, set(listed), "order")
    return listed


def _label_communities(nodes: list[Hashable], edges: pd.DataFrame) -> dict[Hashable, Hashable]:
    if len(nodes) < _MIN_FOR_COMMUNITIES:
        return {}
    numbers = find_communities(nodes, edges)
    sizes = np.bincount(numbers)
    return {node: number for node, number in zip(nodes, numbers.tolist(), strict=True) if sizes[number] > 1}


def _validate_groups(nodes: Sequence[Hashable], groups: Groups) -> dict[Hashable, Hashable]:
    if not isinstance(groups, Mapping | pd.Series):
        raise InputError(f"groups must map each node to its group, not be a {type(groups).__name__}.")
    given = dict(groups)
    known = {node: given[node] for node in nodes if node in given and pd.isna(given[node]) is not True}
    if given and not known:
        raise InputError(f"groups names none of the nodes, which are {format_list(nodes)}.")
    return known


def _validate_positions(nodes: Sequence[Hashable], positions: Places) -> Positions:
    _require_all(nodes, set(positions), "positions")
    try:
        points = np.array([positions[node] for node in nodes], dtype=np.float64)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape != (len(nodes), 2) or not np.isfinite(points).all():
        raise InputError("positions must give each node two finite numbers, its x and its y.")
    return dict(zip(nodes, points, strict=True))


def _require_all(nodes: Sequence[Hashable], given: set[Hashable], option: str) -> None:
    if missing := [node for node in nodes if node not in given]:
        raise InputError(f"{option} lacks {format_list(missing)}.")
