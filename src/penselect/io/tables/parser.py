"""The body of a delimited file, parsed by Arrow block after block.

Columns that begin as plain numbers are converted by the parser, and the others are kept as text. A block in
which that fails, say for a row of totals, is parsed again as text alone.
"""

import csv
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby, islice

import numpy as np
import pyarrow as pa

from penselect._utils.types import Int64Array
from penselect._utils.validation import format_count
from penselect.errors import InputError
from penselect.io.tables.blocks import TEXT, Block, Dialect, parse_block
from penselect.io.tables.cells import Body, Cells
from penselect.io.tables.columns import SECTION_NUMBER
from penselect.io.tables.delimited import DelimitedFile, open_quote, split_rows
from penselect.io.tables.files import check_cells
from penselect.io.tables.header import Header
from penselect.io.tables.numbers import GAPS, MARKS, PLAIN_NUMBER
from penselect.io.tables.text import normalize_newlines
from penselect.io.tables.threads import map_ahead, map_columns, pop_items

_TYPING_CELLS = 25
_MEASURED_FROM = 20  # distinct values. A column with fewer may hold codes, whose spelling counts.
_BYTES_PER_COLUMN = 1000  # In a block of a wide table, so that each column's fixed cost is spread.
_LONGEST_CELL = 2**20
_MAX_RAGGED = 100  # More rows of the wrong width than this are not notes.

_USUAL_GAPS = frozenset(["NaN", *GAPS, *map(str.upper, GAPS)])
_DIGITS = re.compile(r"(?:\d )+", re.ASCII)
_INTEGERS = re.compile(r"(?:-?(?:0|[1-9]\d{0,17}) )+", re.ASCII)
_DECIMALS = {mark: re.compile(rf"(?:(?>{PLAIN_NUMBER[mark]}) )+", re.ASCII) for mark in MARKS}
# A mark that cannot be one of thousands: it has no three digits after it, or too many or a zero before it.
_PROVES = {mark: re.compile(rf"[{mark}](?!\d{{3}} )|(?:\b0|\d{{4}})[{mark}]") for mark in MARKS}


def read_body(file: DelimitedFile, head: Header, decimal: str | None, as_is: bool) -> Body:
    """Parse a file from its first row of data on."""
    rows = _Collector(file, head, decimal, as_is)
    least_bytes = _BYTES_PER_COLUMN * rows.width
    tasks = ((content, rows.dialect) for content in file.blocks_from(rows.line, least_bytes))
    unfinished = b""
    for content, block in map_ahead(lambda task: (task[0], parse_block(*task)), tasks):
        if unfinished:  # The block began inside a quote, and its thread could not know.
            content = unfinished + content
            block = parse_block(content, rows.dialect)
        unfinished = b""
        if block.open_from is None:
            rows.add(block, len(content))
            continue
        content = normalize_newlines(content)
        unfinished = content.split(b"\n", block.open_from)[-1]
        if finished := content[: -len(unfinished)]:
            rows.add(parse_block(finished, rows.dialect), len(finished))
        if len(unfinished) > _LONGEST_CELL + least_bytes:
            break
    if unfinished:
        raise open_quote(file.text.path, rows.line)
    return rows.body()


def describe_ragged_row(line: int, n_cells: int, width: int) -> str:
    """The message for a row that does not fit its table."""
    return (
        f"Line {line} has {format_count(n_cells, 'cell')}, and the table has {format_count(width, 'column')}. "
        "Look for a lost or extra separator, or a quote left open."
    )


class _Collector:
    """Collects the rows of a body. ``line`` is the next one to read."""

    def __init__(self, file: DelimitedFile, head: Header, decimal: str | None, as_is: bool) -> None:
        self.file = file
        self.as_is = as_is
        self.line = file.first_empty_line(head.data[0].line)
        self.width = len(head.names)
        # Past the last name, columns may be the mere effect of a separator at the end of some lines.
        named = max((index for index, name in enumerate(head.names, 1) if name), default=0)
        self.least_width = named or max(
            (index for row in head.data for index, cell in enumerate(row.cells[: self.width], 1) if cell),
            default=self.width,
        )
        rows = [row.cells for row in head.data if len(row.cells) == self.width]
        samples = [dict.fromkeys(column) for column in zip(*rows, strict=True)] or [{}] * self.width
        mark = decimal or _detect_decimal_mark(samples, file.separator)
        types = tuple(_infer_cell_type(sample, mark) for sample in samples)
        typed_cells = (
            cell
            for sample, cell_type in zip(samples, types, strict=True)
            if cell_type != TEXT
            for cell in sample
        )
        self.dialect = Dialect(file.separator, file.padded, mark, types, _find_missing_tokens(typed_cells))
        self.tables: list[pa.Table] = []
        self.lines: list[Int64Array] = []
        self.empty_lines: list[int] = []
        self.refitted: dict[int, list[str]] = {}
        self.ragged: dict[int, int] = {}
        self.n_rows = 0
        self.n_bytes = 0

    def add(self, block: Block, n_bytes: int) -> None:
        """Take the next block."""
        if block.stray_quote and not self.as_is:
            first, last = (self.line + own for own in block.stray_quote)
            raise InputError(
                f"A quote on line {first} is not closed until line {last}, which would make one cell of those "
                "rows. Remove the quotes or, if it is one cell, use --as-is."
            )
        self.tables.append(block.table)
        self.lines.append(self.line + block.starts)
        self.empty_lines += [self.line + own for own in block.empty_rows]
        for start, text in block.ragged.items():
            self._refit(self.line + start, text)
        self.line += block.n_lines
        self.n_rows += len(block.table)
        self.n_bytes += n_bytes
        self._check_limits()
        if block.unconverted and len(block.table):
            self._retype(block.table)

    def body(self) -> Body:
        """All the rows, in the file's order."""
        mark = self.dialect.mark if any(pa.float64() in table.schema.types for table in self.tables) else None
        runs = [
            pa.concat_tables(run).columns
            for _, run in groupby(pop_items(self.tables), lambda table: table.schema)
        ]

        def column(index: int) -> Cells:
            parts = [Cells.from_arrow(run[index]) for run in runs if len(run[index])]
            for run in runs:
                run[index] = None
            if self.refitted or not parts:
                parts.append(Cells.from_values([cells[index] for cells in self.refitted.values()]))
            return Cells.stack(parts)

        columns = map_columns(column, range(self.width), self.n_rows)
        lines = np.concatenate([*self.lines, np.array(list(self.refitted), dtype=np.int64)])
        body = Body(columns, lines, self.empty_lines, self.ragged, mark, self.dialect.gaps)
        in_order = not self.refitted or not self.n_rows or lines[self.n_rows] > lines[self.n_rows - 1]
        return body if in_order else body.take(np.argsort(lines, kind="stable"))

    def _retype(self, texts: pa.Table) -> None:
        """Judge the columns again from a block that did not fit, so that the next ones may."""
        types = []
        tokens = self.dialect.gaps
        for own, column in zip(self.dialect.types, texts.columns, strict=True):
            cells = column.chunk(0).dictionary[:_TYPING_CELLS].to_pylist()
            new = TEXT if own == TEXT else _infer_cell_type(cells, self.dialect.mark)
            types.append(pa.int64() if new == pa.int8() else new)
            if new != TEXT:
                tokens |= _find_missing_tokens(column.chunk(0).dictionary.to_pylist())
        self.dialect = replace(self.dialect, types=tuple(types), gaps=tokens)

    def _refit(self, line: int, text: str) -> None:
        """Pad or cut a row to the table's width. Only empty cells at its end may differ without a fault."""
        try:
            cells = next(split_rows(text, self.file.separator))
        except csv.Error as error:
            raise open_quote(self.file.text.path, line) from error
        if len(cells) < self.least_width or any(map(str.strip, cells[self.width :])):
            self.ragged[line] = len(cells)
        self.refitted[line] = (cells + [""] * self.width)[: self.width]

    def _check_limits(self) -> None:
        if len(self.ragged) > _MAX_RAGGED:
            line = min(self.ragged)
            raise InputError(describe_ragged_row(line, self.ragged[line], self.least_width))
        scale = max(self.file.text.expected_bytes / self.n_bytes, 1)
        check_cells(int(self.n_rows * self.width * scale), self.file.text.path)


def _find_missing_tokens(cells: Iterable[str]) -> frozenset[str]:
    return _USUAL_GAPS.intersection(cells) | {""}


def _list_nonmissing_cells(sample: Collection[str]) -> list[str]:
    return [cell for cell in islice(sample, _TYPING_CELLS) if cell.lower() not in GAPS]


def _detect_decimal_mark(samples: Collection[Collection[str]], separator: str) -> str | None:
    """The decimal mark, if some column's first cells leave no doubt of it."""
    for cells in map(_list_nonmissing_cells, samples):
        joined = " ".join([*cells, ""])
        for mark in MARKS:
            # Thousands in every row, and never a smaller number, are less likely than three decimals.
            always_point = (
                mark == "." and separator != ";" and joined.count(".") == len(cells) >= _MEASURED_FROM
            )
            if _DECIMALS[mark].fullmatch(joined) and (always_point or _PROVES[mark].search(joined)):
                return mark
    return None


def _infer_cell_type(sample: Collection[str], mark: str | None) -> pa.DataType:
    """The type to parse a column as, from its first distinct cells."""
    cells = _list_nonmissing_cells(sample)
    joined = " ".join([*cells, ""])
    if _INTEGERS.fullmatch(joined) and joined.count(" ") == len(cells):
        return pa.int8() if _DIGITS.fullmatch(joined) else pa.int64()
    measured = mark is not None and mark in joined and len(cells) >= _MEASURED_FROM
    if measured and _DECIMALS[str(mark)].fullmatch(joined) and not all(map(SECTION_NUMBER.fullmatch, cells)):
        return pa.float64()
    return TEXT
