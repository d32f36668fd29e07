"""Replacement of one-hot indicators by the nominal column that they encode."""

from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from penselect._utils.types import BoolArray, Labels
from penselect._utils.validation import format_list
from penselect.data.encoder import MAX_LEVELS, Column, encode_column
from penselect.io.tables.one_hot import find_common_prefixes, find_one_hot_groups, get_prefix, name_group

REFERENCE_LEVEL = "(none)"
"""The level of the rows in which every indicator is 0."""

_TRUTH_VALUES = dict.fromkeys(["0", "0.0", "false", "no", "n"], False) | dict.fromkeys(
    ["1", "1.0", "true", "yes", "y"], True
)


def merge_one_hot_columns(columns: list[Column], declared_names: Collection[Hashable]) -> list[Column]:
    """Replace each group of mutually exclusive indicators by one column, whose levels are their names.

    A group's columns are adjacent or share a prefix. It is left as it is if one of them is in ``declared_names``.
    """
    first_indices: dict[Hashable, int] = {}
    order = sorted(
        range(len(columns)),
        key=lambda index: first_indices.setdefault(get_prefix(columns[index].name) or index, index),
    )
    prefixes = find_common_prefixes([columns[index].name for index in order])
    merged = dict(enumerate(columns))
    for group in find_one_hot_groups(lambda rank: _get_indicator(columns[order[rank]]), prefixes):
        indices = order[group.start : group.stop]
        names = [columns[index].name for index in indices]
        if len(names) >= MAX_LEVELS or any(name in declared_names for name in names):
            continue
        name = name_group(names, prefixes[group.start], [column.name for column in merged.values()])
        column = encode_column(
            _decode_indicators([merged.pop(index) for index in indices]), merge_spellings=False
        )
        remark = (
            f"No row has two of {format_list(names, 20)}, so they are one column: {name}. To keep them apart, give one of "
            "them a kind (--kinds)."
        )
        merged[min(indices)] = Column(name, column.levels, column.codes, (remark,))
    return [merged[index] for index in sorted(merged)]


def add_merged_columns(frame: pd.DataFrame, levels_by_name: Mapping[Hashable, Labels]) -> pd.DataFrame:
    """Add to ``frame`` the columns of a fit that it lacks, if it has the indicators that each was merged from."""
    if all(name in frame for name in levels_by_name):
        return frame
    names_by_text = {str(name): name for name in frame.columns}
    added = {}
    for name, levels in levels_by_name.items():
        if name in frame.columns:
            continue
        indicators = [level for level in levels.tolist() if level != REFERENCE_LEVEL]
        if not indicators or not all(level in names_by_text for level in indicators):
            return frame
        added[name] = _decode_indicators(
            [encode_column(frame[names_by_text[level]]) for level in indicators]
        ).to_numpy()
    return pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1)


def _get_indicator(column: Column) -> BoolArray | None:
    """Return the rows in which ``column`` is true, or None unless its levels are truth values and one is false."""
    if column.values is not None or not 0 < len(column.levels) <= 2:
        return None
    truth_values = [_TRUTH_VALUES.get(str(level).casefold()) for level in column.levels]
    if truth_values not in ([False, True], [False]):
        return None
    return column.codes == 1 if len(truth_values) == 2 else np.zeros(len(column.codes), dtype=bool)


def _decode_indicators(columns: Sequence[Column]) -> pd.Series:
    """Return the name of each row's true column. A row with none is missing if any of its values is."""
    values = np.column_stack(
        [
            np.array(
                [*(_TRUTH_VALUES.get(str(level).casefold()) for level in column.levels), None],
                dtype=np.float64,
            )[column.codes]
            for column in columns
        ]
    )
    is_true = values == 1
    labels = np.array([str(column.name) for column in columns], dtype=object)[is_true.argmax(axis=1)]
    has_true = is_true.any(axis=1)
    return pd.Series(np.where(has_true, labels, REFERENCE_LEVEL)).mask(
        ~has_true & np.isnan(values).any(axis=1)
    )
