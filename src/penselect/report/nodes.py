"""The user's table of nodes: their groups, their order or their positions, for the figures."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.graph.result import Graph

_NUMBERS = ("order", "x", "y")


@dataclass(frozen=True)
class Nodes:
    """As ``plot_graph`` takes them."""

    groups: dict[Hashable, Hashable] | None = None
    order: dict[Hashable, float] | None = None
    positions: dict[Hashable, tuple[float, float]] | None = None

    @classmethod
    def from_table(cls, table: pd.DataFrame | None, nodes: Sequence[Hashable]) -> "Nodes":
        """Names are matched as text. Lines for other names are passed over, since a unit may have been dropped."""
        if table is None:
            return cls()
        own = _index_by_node(table, nodes)
        numbers = {name: _validate_numbers(own[name], nodes) for name in _NUMBERS if name in own}
        positions = None
        if "x" in numbers or "y" in numbers:
            x, y = (numbers.get(name, dict.fromkeys(nodes, 0.0)) for name in "xy")
            positions = {node: (x[node], y[node]) for node in nodes}
        groups = own["group"].dropna().to_dict() if "group" in own else None
        return cls(groups, numbers.get("order"), positions)

    def add_merged_nodes(self, graph: Graph) -> "Nodes":
        """Give each node that was merged from one-hot columns the entries of the first of those that has any."""

        def extend(entries: dict[Hashable, Any] | None) -> dict[Hashable, Any] | None:
            if entries is None:
                return None
            unused = {str(name): entry for name, entry in entries.items() if name not in graph.sites}
            return {
                node: unused[level]
                for node, model in graph.neighborhoods.items()
                for level in model.levels.tolist()[::-1]
                if level in unused
            } | entries

        return Nodes(extend(self.groups), extend(self.order), extend(self.positions))


def _index_by_node(table: pd.DataFrame, nodes: Sequence[Hashable]) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"nodes must be a pandas DataFrame, not a {type(table).__name__}.")
    table = table.rename(columns=lambda name: str(name).strip().lower())
    known = [name for name in ("group", *_NUMBERS) if name in table]
    if not known or table.columns.has_duplicates:
        raise InputError(
            "The table of nodes needs their names first, and then one or more of the columns group, order, x and y, "
            f"once each. It has {format_list(table.columns)}."
        )
    names = table.index if table.columns[0] in known else table.iloc[:, 0]
    by_text = {str(node).strip(): node for node in nodes}
    texts = pd.Index([str(name).strip() for name in names])
    if not (is_node := texts.isin(by_text)).any():
        raise InputError(
            f"The table of nodes starts with none of their names, which are {format_list(nodes)}."
        )
    if (found := texts[is_node]).has_duplicates:
        raise InputError(f"The table of nodes has {format_list(found[found.duplicated()].unique())} twice.")
    index = pd.Index([by_text[text] for text in found], dtype=object, tupleize_cols=False)
    return table.loc[is_node, known].set_axis(index)


def _validate_numbers(values: pd.Series, nodes: Sequence[Hashable]) -> dict[Hashable, float]:
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    given: dict[Hashable, float] = numbers[numbers.abs() < float("inf")].to_dict()
    if lacking := [node for node in nodes if node not in given]:
        raise InputError(f"The table of nodes has no number under {values.name} for {format_list(lacking)}.")
    return given
