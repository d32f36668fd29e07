"""Where a table begins: the titles above it, its header and its rows of units, judged from the first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.numbers import is_gap, is_nonresponse, is_number, parse_any_number

SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 50
"""The corner of a table that its layout is judged from."""

NOTE = re.compile(r"#\s|(notes?|sources?)\s*:", re.IGNORECASE)

_MAX_WIDE_TITLES = 7
_MAX_UNIT_ROWS = 2  # Qualtrics writes the question, and then its import id.
_NUMERIC_FRACTION = 0.8  # A column of numbers may hold a few slips, such as "<0.1".
# A column that repeats itself this much is a category, so a word that it lacks is no datum.
_ROWS_PER_LEVEL = 4
_OUTLYING_RANGES = 3
_FIRST_YEAR = 1000
# Random numbers are seldom evenly spaced in 3 columns, and are monotone in 6 with probability 1 / 360.
_MIN_EVENLY_SPACED = 3
_MIN_MONOTONE = 6
_MIN_COMPARED_ROWS = 10
_UNIT = re.compile(r"\(.*[^\d.,].*\)|\[.*\]|-|")
_PLACEHOLDERS = ("", "response", "open-ended response")  # SurveyMonkey's second row, under a plain question


class Row(NamedTuple):
    """A row that is not blank: its line from 1, its cells without outer spaces, and whether a blank one is above."""

    line: int
    cells: list[str]
    after_blank: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass
class Header:
    """What stands above a table's data.

    Attributes
    ----------
    data : list of Row
        The first rows of data.
    names : list of str
        One for each column, and empty where the header has none or there is no header.
    units : list of str
        The row of units, if there is one.
    questions : list of str
        In a header of two rows, the upper name that spans each column.
    """

    data: list[Row]
    names: list[str]
    units: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)


def find_header(rows: list[Row], header: bool | None, as_is: bool) -> Header:
    """Tell the header and the data apart. ``header`` says whether there is one; by default the cells tell."""
    if not rows:
        raise InputError("The file holds no table.")
    start = 0 if as_is else _count_title_rows(rows)
    titles = rows[:start]
    (first, *below) = rows[start:]
    if first.cells[0] == "#" and len(first.cells) > len(rows[-1].cells):  # as NumPy writes a header
        first = first._replace(cells=first.cells[1:])
    remarks = []
    if header is None and not as_is and not _is_header(first, below):
        _check_numeric_header(first, below)
        header = False
        remarks.append(
            "The first row reads as data, so columns are numbered from 0 (--header says otherwise)."
        )
    if header is False:
        head = Header([first, *below], [])
    elif as_is:
        head = Header(below, first.cells)
    else:
        if titles and _is_upper_header_row(titles[-1], first):
            head = _merge_header_rows(titles.pop().cells, first.cells, below)
        elif len(below) > 1 and _is_grouped_by(first, below):
            head = _merge_header_rows(first.cells, below[0].cells, below[1:])
        else:
            head = Header(below, first.cells)
        _take_units(head)
    if not head.data:
        raise InputError("The table has a header and no rows.")
    if titles:
        remarks.insert(
            0, f"Text above the table is left out: line {format_list(row.line for row in titles)}."
        )
    head.remarks[:0] = remarks
    head.names = _pad_names([" ".join(name.split()) for name in head.names], head.data)
    return head


def parse_numeric_column(cells: Sequence[str]) -> list[float]:
    """The numbers of a column that holds almost nothing else; none for a column of text."""
    parsed = [parse_any_number(cell) for cell in cells if not is_gap(cell)]
    values = [value for value in parsed if value is not None and value == value]
    return values if len(values) > _NUMERIC_FRACTION * len(parsed) else []


def _count_title_rows(rows: list[Row]) -> int:
    counts = sorted(_count_filled_cells(row) for row in rows)
    usual = counts[len(counts) * 3 // 4]  # The upper quartile: titles and gaps only lower a count.
    start = 0
    while start < len(rows) - 1 and _is_title(rows[start:], usual):
        start += 1
    # A title as wide as the table stands above a blank line, and a header follows.
    for index in range(start + 1, min(start + 1 + _MAX_WIDE_TITLES, len(rows) - 2)):
        if rows[index].after_blank and _starts_with_header(rows[index:], usual):
            names_above_units = index == start + 1 and not re.search(r"\d", "".join(rows[start].cells))
            if not (names_above_units and _starts_with_header(rows[start:], usual)):
                start = index
    return start + _count_wide_notes(rows[start:], usual)


def _count_wide_notes(rows: list[Row], usual_width: int) -> int:
    """Count the first rows, if several that are incomplete and hold no data stand above a complete header.

    A single such row is the upper one of a header of two rows.
    """
    for index, row in enumerate(rows[: _MAX_WIDE_TITLES + 1]):
        if len(row.filled) >= usual_width:
            is_header = index > 1 and _starts_with_header(rows[index:], usual_width)
            are_notes = is_header and not any(_fits_columns(note, rows[index + 1 :]) for note in rows[:index])
            return index if are_notes else 0
    return 0


def _fits_columns(row: Row, below: list[Row]) -> bool:
    """Whether each filled cell of ``row`` could belong to its column: a number, or a value that recurs below."""
    pairs = zip(row.cells, _transpose_rows(below, len(row.cells)), strict=False)
    return all(cell in column or is_number(cell) for cell, column in pairs if cell)


def _count_filled_cells(row: Row) -> int:
    return len(row.filled) - (row.filled[0] == "#")


def _is_title(rows: list[Row], usual: int) -> bool:
    """Whether the first row is a few words, or a comment other than the header itself."""
    first, second = rows[:2]
    if usual == 2 and first.cells[1:] and first.filled == first.cells[1:] and is_number(second.cells[-1]):
        return False  # The header of one column, with no name above the row names.
    few = max(usual // 2, min(usual - 2, 2))  # A label and its value are a title from four columns on.
    if len(first.filled) <= few and not is_number(first.filled[0]):
        return True
    if not NOTE.match(" ".join(first.filled)):
        return False
    return (
        _count_filled_cells(first) != usual
        or second.filled[0].startswith("#")
        or _starts_with_header(rows[1:], usual)
    )


def _starts_with_header(rows: list[Row], usual: int) -> bool:
    """Whether the first row is full of words that the columns below do not hold."""
    return len(rows) > 2 and len(rows[0].filled) >= usual - 1 and _is_description_row(rows[0], rows[1:])


def _transpose_rows(rows: list[Row], width: int) -> list[list[str]]:
    """The first columns of the rows that are about as wide as a header."""
    fitting = [row.cells for row in rows if len(row.cells) >= width]
    return [[cells[index] for cells in fitting] for index in range(min(width, SAMPLE_COLUMNS))]


def _is_header(first: Row, below: list[Row]) -> bool:
    """Whether the first row does not belong with the columns under it."""
    cells = first.cells[:SAMPLE_COLUMNS]
    columns = _transpose_rows([row for row in below if row.cells != first.cells], len(first.cells))
    own = [parse_any_number(cell) for cell in cells]
    strangers = 0
    for cell, value, column in zip(cells, own, columns, strict=True):
        if not (values := parse_numeric_column(column)):
            strangers += not is_gap(cell) and cell not in column and (bool(column) or value is None)
        elif value is None:
            return True
        else:
            reach = _OUTLYING_RANGES * (max(values) - min(values)) + 1
            strangers += value.is_integer() and not min(values) - reach <= value <= max(values) + reach
    if _is_consecutive(own if is_number(cells[0]) else own[1:]):
        return any(cell not in column for cell, column in zip(cells, columns, strict=True))
    named = sum(map(bool, cells))
    return strangers > named / 2 and (None in own or len(set(cells)) == len(cells))


def _check_numeric_header(first: Row, below: list[Row]) -> None:
    """Refuse a first row that reads as data, but whose numbers form a sequence as those of no other row do."""
    values, *others = (
        np.array([parse_any_number(cell) for cell in row.cells[:SAMPLE_COLUMNS] if is_number(cell)])
        for row in (first, *below)
    )
    for is_sequence in (_is_evenly_spaced, _is_long_monotone):
        if is_sequence(values) and len(others) >= _MIN_COMPARED_ROWS and not any(map(is_sequence, others)):
            raise InputError(
                f"Line {first.line} ({format_list(first.filled, 4)}) could be data, or a header of numbers such as "
                "wavelengths or times. Give --header or --no-header (header= in Python)."
            )


def _is_evenly_spaced(values: Float64Array) -> bool:
    if len(values) < _MIN_EVENLY_SPACED or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    return bool(steps[0] and np.allclose(steps, steps[0], rtol=1e-3, atol=0))


def _is_long_monotone(values: Float64Array) -> bool:
    is_monotone = (values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()
    return len(values) >= _MIN_MONOTONE and bool(is_monotone)


def _is_consecutive(values: list[float | None]) -> bool:
    """Whether a row numbers its columns: 0, 1, 2 or 1, 2, 3, or by year."""
    steps = [value for value in values if value is not None]
    if len(steps) < max(len(values) - 1, 2) or set(np.diff(steps)) != {1}:
        return False
    return steps[0] > _FIRST_YEAR or (len(steps) > 2 and steps[0] in (0, 1))


def _is_description_row(row: Row, below: list[Row]) -> bool:
    """Whether a row holds names, units or descriptions: words, none of which its column repeats."""
    pairs = list(zip(row.cells, _transpose_rows(below, len(row.cells)), strict=False))
    if any(
        is_number(cell) or is_nonresponse(cell) or (not is_gap(cell) and cell in column)
        for cell, column in pairs
    ):
        return False
    described = [column for cell, column in pairs if column and not is_gap(cell)]
    n_categories = sum(_ROWS_PER_LEVEL * len(set(column)) <= len(column) for column in described)
    describes_all = n_categories >= 2 and all(cell for cell, column in pairs[1:] if any(column))
    return describes_all or any(map(parse_numeric_column, described)) or all(map(_UNIT.fullmatch, row.cells))


def _is_upper_header_row(upper: Row, lower: Row) -> bool:
    """Whether a sparse row, taken for a title, holds names that the header right under it lacks."""
    if lower.after_blank or len(upper.filled) < 2 or upper.filled[0].endswith(":"):
        return False
    counts = Counter(lower.cells)
    return any(
        over and (not own or counts[own] > 1) for over, own in zip(upper.cells, lower.cells, strict=False)
    )


def _is_grouped_by(upper: Row, below: list[Row]) -> bool:
    """Whether a header has two rows, of which the upper leaves cells empty over a group of columns."""
    lower, *data = below
    pairs = list(zip(upper.cells, lower.cells, strict=False))
    if not any(own and not over for over, own in pairs[1:]):
        return False
    if _is_description_row(lower, data) or any(cell.lower() in _PLACEHOLDERS for cell in lower.filled):
        return True
    # A tick box repeats its own name in its column. Then the sign is a column, such as an id, that is empty only here.
    columns = _transpose_rows(data, len(lower.cells))
    lone_gap = any(
        over and not own and all(column) for (over, own), column in zip(pairs, columns, strict=False)
    )
    return lone_gap and not any(map(is_number, lower.cells))


def _merge_header_rows(upper: list[str], lower: list[str], data: list[Row]) -> Header:
    """Give each column its lower name, with the upper one where that is missing or repeated."""
    counts = Counter(lower)
    names = []
    questions = []
    group = ""
    for index, own in enumerate(lower):
        over = upper[index] if index < len(upper) else ""
        group = over or group
        questions.append(" ".join(group.split()))
        if own.lower() in _PLACEHOLDERS and (over or not own):
            names.append(over)
        else:
            names.append(f"{group}: {own}" if counts[own] > 1 else own)
    return Header(data, names, questions=questions)


def _take_units(head: Header) -> None:
    """Move the rows of units or descriptions out of the data."""
    for _ in range(_MAX_UNIT_ROWS):
        rows = [row for row in head.data if row.cells != head.names]
        if len(rows) < 2 or rows[0] is not head.data[0] or not _is_description_row(rows[0], rows[1:]):
            return
        line, head.units, _ = head.data.pop(0)
        head.remarks.append(f"Line {line} holds units or descriptions, not data, and is left out.")


def _pad_names(names: list[str], data: list[Row]) -> list[str]:
    """As many names as a row has cells. Empty cells at the end of a row may be there or not."""
    width = Counter(len(row.cells) for row in data).most_common(1)[0][0]
    extra = any(any(row.cells[len(names) :]) for row in data if len(row.cells) == width)
    if names and extra:
        if len(names) < width - 1 or len({row.cells[0] for row in data}) < len(data):
            return names  # The rows do not fit the header, and will be refused.
        return ["", *names]  # R writes no header above row names.
    while len(names) > width and not names[-1]:
        names = names[:-1]
    return names + [""] * (width - len(names))
