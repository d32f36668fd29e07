"""Choosing and splitting a table's rows by what its columns hold."""

from collections.abc import Hashable, Mapping

import pandas as pd

from penselect._utils.types import TableLike
from penselect._utils.validation import format_count
from penselect.data.encoder import encode_column
from penselect.errors import InputError
from penselect.io.tables.frames import add_remarks, as_frame, find_indices_by_name

_MAX_CONDITIONS = 20
_SPLIT = "split"  # among the attrs of a frame


def split_rows(X: TableLike, by: Hashable = "halves") -> dict[Hashable, pd.DataFrame]:
    """Split a table into the conditions that ``compare_graphs`` takes, as ``--compare`` does.

    Parameters
    ----------
    X : table
    by : name, or "halves"
        The column of groups, which is left out of them. Rows with a gap in it belong to none.

    Returns
    -------
    dict
        Each condition's rows.

    Examples
    --------
    >>> {name: len(rows) for name, rows in split_rows({"site": ["a", "b", "a"], "y": [0, 1, 1]}, "site").items()}
    {'a': 2, 'b': 1}
    """
    frame = as_frame(X)
    if not isinstance(by, Hashable):
        raise InputError(f"by must be the name of a column, not a {type(by).__name__}.")
    if by == "halves" and by not in frame.columns:
        middle = len(frame) // 2
        return {"first half": frame.iloc[:middle], "second half": frame.iloc[middle:]}
    (index,) = find_indices_by_name(list(frame.columns), [by], "by")
    column = encode_column(frame.iloc[:, index])
    present = sorted(set(column.codes.tolist()) - {len(column.levels)})
    if not 2 <= len(present) <= _MAX_CONDITIONS:
        raise InputError(
            f"A comparison needs 2 to {_MAX_CONDITIONS} groups, and {by!r} has {len(present):,}."
        )
    remarks = list(column.remarks)
    if n_lost := int((column.codes == len(column.levels)).sum()):
        remarks.append(f"{format_count(n_lost, 'row')} with no {by} left out.")
    rest = add_remarks(frame.drop(columns=[by]), remarks)
    levels = column.levels.tolist()
    groups = {levels[code]: rest[column.codes == code] for code in present}
    for level, rows in groups.items():
        rows.attrs = rows.attrs | {_SPLIT: (by, level)}
    return groups


def split_column(conditions: Mapping[Hashable, object]) -> Hashable | None:
    """The column by which ``split_rows`` made some conditions, if they still have the names that it gave them."""
    marks = [getattr(rows, "attrs", {}).get(_SPLIT, (None, None)) for rows in conditions.values()]
    by = marks[0][0]
    return by if marks == [(by, name) for name in conditions] else None
