"""From a head and a body to a frame."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import pandas as pd

from penselect._utils.validation import format_count, format_list
from penselect.errors import InputError
from penselect.io.tables.cells import Body
from penselect.io.tables.columns import RECODING_REMARKS, TypedColumn, infer_column_types, is_empty
from penselect.io.tables.footer import drop_nondata_rows
from penselect.io.tables.frames import as_frame, check_observations
from penselect.io.tables.header import Header
from penselect.io.tables.options import FileOptions
from penselect.io.tables.parser import describe_ragged_row
from penselect.io.tables.profile import Profiles

_STANDARD_TOKENS = ("", "na", "n/a", "nan", "null", "<na>", "#n/a")  # pandas reads these as missing too.


class AssembledTable(NamedTuple):
    """A file's frame, with remarks, and with its columns' profiles if reading gave them.

    ``units`` has the row under the header, and ``questions`` the upper name of each column in a header of two rows.
    ``kept_tokens`` has the levels that resemble a missing value, by column.
    """

    frame: pd.DataFrame
    profiles: Profiles
    remarks: list[str]
    units: dict[Hashable, str]
    questions: dict[Hashable, str]
    kept_tokens: dict[Hashable, list[str]]


def assemble_table(
    head: Header, body: Body, remarks: list[str], options: FileOptions, separator: str | None
) -> AssembledTable:
    """The rows of data, in named and typed columns."""
    remarks = remarks + head.remarks
    if not options.as_is:
        body, said = drop_nondata_rows(body, head)
        remarks += said
    if not len(body):
        raise InputError("The table has a header and no rows.")
    if ragged := [line for line in sorted(body.ragged) if line in body.lines]:
        raise InputError(describe_ragged_row(ragged[0], body.ragged[ragged[0]], len(head.names)))
    indices = [place for place, name in enumerate(head.names) if name or not is_empty(body.columns[place])]
    names: list[Hashable] = [head.names[place] or position for position, place in enumerate(indices)]
    names = _deduplicate_names(names, remarks)
    body.columns[:] = [body.columns[place] for place in indices]
    typed, numeric_column_tokens = infer_column_types(body, names, options, separator)
    columns = dict(zip(names, typed, strict=True))
    if symbols := sorted(token for token in numeric_column_tokens if token.lower() not in _STANDARD_TOKENS):
        remarks.append(f"Read as missing among numbers: {format_list(map(repr, symbols))}.")
    remarks += [column.remark for column in columns.values() if column.remark]
    values = {name: column.values for name, column in columns.items()}
    frame = as_frame(pd.DataFrame(values, index=pd.Index(body.lines, name="line", copy=False), copy=False))
    if not options.as_is:
        check_observations(frame)
        frame = _drop_row_names(frame, remarks)
    profiles = {name: columns[name].profile for name in frame.columns}
    are_ticks = all(profile.lone_value is not None for profile in profiles.values())
    frame = _restore_empty_rows(frame, body.empty_lines, are_ticks, options.as_is, remarks)
    remarks += _describe_recodings({name: columns[name] for name in frame.columns})
    units, questions = (
        {name: cells[index] for name, index in zip(names, indices, strict=True) if index < len(cells)}
        for cells in (head.units, head.questions)
    )
    kept_tokens = {
        name: tokens
        for name in frame.columns
        if (tokens := [cell for key, cell in columns[name].recodings if key == "level"])
    }
    return AssembledTable(frame, profiles, remarks, units, questions, kept_tokens)


def _describe_recodings(columns: dict[Hashable, TypedColumn]) -> list[str]:
    remarks = []
    for key, template in RECODING_REMARKS.items():
        pairs = [
            (name, cell)
            for name, column in columns.items()
            for recoding, cell in column.recodings
            if recoding == key
        ]
        if pairs:
            names, cells = map(dict.fromkeys, zip(*pairs, strict=True))
            remarks.append(
                template.format(cells=format_list(map(repr, cells), 5), columns=format_list(names))
            )
    return remarks


def _deduplicate_names(names: list[Hashable], remarks: list[str]) -> list[Hashable]:
    """Number the repeats of a name, as forms repeat "Other". A header of one word alone names nothing."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if not repeated:
        return names
    seen: Counter[Hashable] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    if len(seen) == 1 or len(set(numbered)) < len(names):
        raise InputError(f"Several columns have the same name: {format_list(repeated)}. Rename them.")
    remarks.append(
        f"Several columns have the same name, so the later ones are numbered: {format_list(repeated)}."
    )
    return numbered


def _drop_row_names(frame: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    first, *others = frame.columns
    if others and first in (0, "Unnamed: 0") and isinstance(others[0], str) and frame[first].is_unique:
        remarks.append("The first column has no name and holds row names, so it is left out.")
        return frame.iloc[:, 1:].set_axis(others, axis=1)
    return frame


def _restore_empty_rows(
    frame: pd.DataFrame, lines: list[int], are_ticks: bool, as_is: bool, remarks: list[str]
) -> pd.DataFrame:
    """Rows of empty cells only space a table out, except among tick boxes, where they ticked nothing."""
    inside = [line for line in lines if frame.index[0] < line < frame.index[-1]]
    if (are_ticks and lines) or (as_is and inside):
        return frame.reindex(frame.index.union(lines if are_ticks else inside).rename("line"))
    if inside:
        remarks.append(
            f"{format_count(len(inside), 'row')} of empty cells left out. An empty cell is missing: if it means no, fill "
            "it in."
        )
    return frame
