"""The rows of a body that are not data: repeated headers, notes below it, and totals."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from penselect._utils.types import BoolArray, Float64Array, Numbers
from penselect._utils.validation import format_count, format_list
from penselect.io.tables.cells import Body, Cells
from penselect.io.tables.columns import coerce_numbers
from penselect.io.tables.header import NOTE, SAMPLE_COLUMNS, SAMPLE_ROWS, Header, parse_numeric_column
from penselect.io.tables.numbers import is_gap, is_number, parse_any_number

_HALF_DIGIT = 0.51  # A shown statistic is off by up to half its last digit.
_SUM_ROUNDING = 1e-9

ColumnNumbers = Callable[[int], Numbers]
"""Gives a column's numbers, which are only worked out if they are asked for."""

_MAX_NOTES = 20
_APPENDIX = "Well Information"  # Axion's spike lists end in a second table, under this heading.
_LABEL_COLUMNS = 3
_SUMMARY = (
    r"^\s*(grand |sub-?|overall )?(totals?|totale|sum|summe|somme|gesamt|means?|averages?|avg|mittelwert|moyenne"
    r"|median|sd|std|stdev|se|sem|min|max|n|count)\b\.?:?( ?\(.*\))?\s*$"
)
_LEVEL_FRACTION = 0.25  # A label on more of the rows than this is a level.
_SHORT_TABLE = 10  # Among fewer rows, the last is the sum of the others by chance too often in one column.
_TINY_TABLE = 6  # And up to here, in every column.


def drop_nondata_rows(body: Body, head: Header) -> tuple[Body, list[str]]:
    """The rows of data, and remarks on those left out."""
    remarks = []
    if len(repeats := _find_repeated_headers(body, head.names)):
        remarks.append(f"The header is repeated on {format_count(len(repeats), 'line')}, left out.")
        body = body.take(np.delete(np.arange(len(body)), repeats))
    if (stop := _find_first_note(body, head)) < len(body):
        remarks.append(f"Text below the table is left out: line {format_list(body.lines[stop:])}.")
        body = body.take(slice(stop))
    if len(body) > 2 and (totals := _find_labeled_statistics(body) or _find_unlabeled_total(body)):
        remarks.append(f"Totals or other statistics are left out: line {format_list(body.lines[totals])}.")
        body = body.take(np.delete(np.arange(len(body)), totals))
    return body, remarks


def _make_number_lookup(body: Body) -> ColumnNumbers:
    return cache(lambda index: coerce_numbers(body.columns[index]))


def _get_row_cells(body: Body, row: int) -> list[str]:
    return [column[row] for column in body.columns[:SAMPLE_COLUMNS]]


def _find_repeated_headers(body: Body, names: list[str]) -> list[int]:
    """The rows that equal the header, as where files were joined. A header of numbers may recur as data."""
    index = next((index for index, name in enumerate(names) if name and not is_number(name)), None)
    if index is None:
        return []
    column = body.columns[index]
    rows = column.rows_with(_to_bool_array(pc.equal(pc.utf8_trim_whitespace(column.texts), names[index])))
    if len(rows) > max(1, len(body) / 2):
        return []
    header_names = names[:SAMPLE_COLUMNS]
    return [
        row
        for row in rows.tolist()
        if [" ".join(cell.split()) for cell in _get_row_cells(body, row)] == header_names
    ]


def _find_first_note(body: Body, head: Header) -> int:
    """Where the notes begin: last rows that open with a word, unlike rows of data, and have few cells."""
    counts = sorted(len(row.filled) for row in head.data)
    usual = counts[len(counts) * 3 // 4]
    last_rows = range(len(body) - 1, max(len(body) - _MAX_NOTES, 0), -1)
    stop = next((row for row in last_rows if body.columns[0][row] == _APPENDIX), len(body))
    for row in (row for row in last_rows if row < stop):
        cells = _get_row_cells(body, row)
        filled = [cell for cell in cells if cell]
        if not filled or _is_level(body.columns[cells.index(filled[0])], row):
            break
        most_cells = 2 if _is_after_blank_line(body, row) else 1
        lone_words = len(filled) <= min(most_cells, usual - 1) and not is_number(filled[0])
        openings = (
            _get_character_pattern(own.filled[0])
            for own in head.data
            if own.line < body.lines[row] and own.filled[1:]
        )
        if not (NOTE.match(filled[0]) or (lone_words and _get_character_pattern(filled[0]) not in openings)):
            break
        stop = row
    return stop


def _is_level(column: Cells, row: int) -> bool:
    """Whether a cell's text also stands higher up in its column."""
    if column.codes is None or NOTE.match(column[row]):
        return False
    return (
        len(column.rows_with(_to_bool_array(pc.equal(pc.utf8_trim_whitespace(column.texts), column[row]))))
        > 1
    )


def _get_character_pattern(cell: str) -> str:
    """What P40 and P41 have in common."""
    return re.sub(r"\d+", "0", cell)


def _is_after_blank_line(body: Body, row: int) -> bool:
    """Whether a blank line sets a row, and perhaps a few above it, apart from the first rows."""
    steps = np.diff(body.lines[max(row - _MAX_NOTES // 4, 0) : row + 1])
    return bool((steps > body.lines[1] - body.lines[0]).any())


def _find_labeled_statistics(body: Body) -> list[int]:
    """The rows labeled Total, Mean and the like. Such a word may be a level, so the cells must bear it out."""
    by_label: dict[tuple[int, str], list[int]] = {}
    for index, column in enumerate(body.columns[:_LABEL_COLUMNS]):
        if not len(column.texts):
            continue
        rows = column.rows_with(
            _to_bool_array(pc.match_substring_regex(column.texts, _SUMMARY, ignore_case=True))
        )
        if len(rows) > max(SAMPLE_ROWS, _LEVEL_FRACTION * len(body)):
            continue
        for row in rows.tolist():
            if not any(earlier[row] for earlier in body.columns[:index]):
                by_label.setdefault((index, column[row]), []).append(row)
    by_label = {
        key: rows for key, rows in by_label.items() if len(rows) <= max(1, _LEVEL_FRACTION * len(body))
    }
    labeled = np.sort([row for rows in by_label.values() for row in rows]).astype(np.intp)
    if not len(labeled) or len(data := np.delete(np.arange(len(body)), labeled)) < 2:
        return []
    values = _make_number_lookup(body)
    sample = replace(body, columns=body.columns[:SAMPLE_COLUMNS]).take(data[:SAMPLE_ROWS])
    numeric = [
        bool(parse_numeric_column([column[row] for row in range(len(sample))])) for column in sample.columns
    ]

    def is_statistic(row: int, index: int) -> bool:
        cells = _get_row_cells(body, row)
        if row > data[-1] and _is_out_of_place(cells, index, numeric):
            return True
        group_start = labeled[labeled < row].max(initial=-1) + 1
        return _is_statistic_row(cells, values, slice(group_start, row)) or _is_statistic_row(
            cells, values, data
        )

    return sorted(
        row
        for (index, _), rows in by_label.items()
        if all(is_statistic(row, index) for row in rows)
        for row in rows
    )


def _is_out_of_place(cells: list[str], label: int, numeric: list[bool]) -> bool:
    """Whether a labeled row cannot be data: a word among numbers, a count among words, or nothing but the label."""
    count_among_words = any(is_number(cell) and not own for cell, own in zip(cells, numeric, strict=True))
    return numeric[label] or count_among_words or (len(cells) > 2 and not any(cells[label + 1 :]))


def _is_statistic_row(cells: list[str], values: ColumnNumbers, rows: NDArray[np.intp] | slice) -> bool:
    """Whether one statistic of some rows gives all the numbers of a row, and chance would not."""
    matches, n_new = _match_statistics(cells, values, rows)
    return bool(len(matches) and matches.all(axis=0).any() and (n_new or len(matches) > 1))


def _find_unlabeled_total(body: Body) -> list[int]:
    """The last row, if it holds the sums of the others or, set apart, their means."""
    last = len(body) - 1
    cells = _get_row_cells(body, last)
    apart = body.lines[last] - body.lines[last - 1] > body.lines[1] - body.lines[0]
    if len(body) <= _TINY_TABLE and not apart and not is_gap(cells[0]):
        return []
    values = _make_number_lookup(body)
    matches, n_new = _match_statistics(cells, values, slice(last), n_statistics=2 if apart else 1)
    borne_out = len(matches) and matches.all(axis=0).any() and n_new > (last < _SHORT_TABLE)
    return [last] if borne_out else []


def _match_statistics(
    cells: list[str], values: ColumnNumbers, rows: NDArray[np.intp] | slice, n_statistics: int | None = None
) -> tuple[BoolArray, int]:
    """Which statistics of some rows give each number of a row, and how many of those numbers the rows lack.

    The statistics are the sum, the mean, and then others. Columns are taken until none is left that fits all.
    """
    matches = []
    n_new = 0
    for index, cell in enumerate(cells):
        if (shown := parse_any_number(cell)) is None or not is_number(cell):
            continue
        own = values(index)[rows]
        own = own if own.dtype.kind == "i" else own[np.isfinite(own)]
        if len(own) < 2:
            continue
        decimals = re.search(r"[.,](\d*)\D*$", cell)
        # Half a unit of the last digit shown. Without a label, a whole number must be exact.
        rounding = (
            _HALF_DIGIT * 10.0 ** -len(decimals[1]) if decimals else _HALF_DIGIT * (n_statistics is None)
        )
        matches.append(
            np.abs(_compute_statistics(own, n_statistics) - shown) <= rounding + _SUM_ROUNDING * abs(shown)
        )
        if not np.all(matches, axis=0).any():
            break
        n_new += shown not in own
    return np.array(matches), n_new


def _compute_statistics(values: Numbers, count: int | None) -> Float64Array:
    with np.errstate(all="ignore"):
        total = values.sum(dtype=np.float64)
        if count is not None:
            return np.array([total, total / len(values)][:count])
        deviation = values.std(ddof=1)
        error = deviation / len(values) ** 0.5
        return np.array(
            [
                total,
                values.mean(),
                np.median(values),
                deviation,
                error,
                values.min(),
                values.max(),
                len(values),
            ]
        )


def _to_bool_array(flags: Any) -> BoolArray:
    return flags.to_numpy(zero_copy_only=False)
