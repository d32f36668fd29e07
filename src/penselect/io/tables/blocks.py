"""One block of a delimited file, parsed by Arrow. Blocks share nothing, so threads can take one each."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from penselect._utils.types import BoolArray, Int64Array
from penselect.io.tables.text import normalize_newlines

TEXT = pa.dictionary(pa.int32(), pa.string())
"""The type of a column that the parser does not convert."""

_SPACE, _LINE_FEED = b" \n"


@dataclass(frozen=True)
class Dialect:
    """How a body is written.

    Attributes
    ----------
    separator : str
    padded : bool
        Whether spaces follow the separator.
    mark : str or None
        The decimal mark, if it is known.
    types : tuple of Arrow types
        What to convert each column to.
    gaps : set of str
        The spellings of a gap that have been met. Arrow builds a table of them for every column of every block.
    """

    separator: str
    padded: bool
    mark: str | None
    types: tuple[pa.DataType, ...]
    gaps: frozenset[str]


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of some whole lines, which are counted from 0.

    Attributes
    ----------
    table : Arrow table
        The rows that have the right number of cells, and something in them.
    starts : ndarray
        The line on which each of those begins.
    ragged : dict
        The text of the other rows that hold something, by line.
    n_lines : int
    empty_rows : list of int
        The lines that hold separators alone.
    open_from : int or None
        The line of a last row whose quote is still open. The rest is then not to be used.
    stray_quote : (int, int) or None
        The first and last line of a row that would be several but for a pair of quotes.
    unconverted : bool
        Whether some cell did not fit its column's type, so that all columns are text.
    """

    table: pa.Table
    starts: Int64Array
    ragged: dict[int, str]
    n_lines: int
    empty_rows: list[int] = field(default_factory=list)
    open_from: int | None = None
    stray_quote: tuple[int, int] | None = None
    unconverted: bool = False


def parse_block(content: bytes, dialect: Dialect) -> Block:
    """Parse some lines of UTF-8, of which the first begins a row."""
    content = _strip_padding(content, dialect)
    try:
        block = _parse_with_arrow(content, dialect)
    except pa.ArrowInvalid:
        as_text = replace(dialect, types=(TEXT,) * len(dialect.types))
        block = replace(_parse_with_arrow(content, as_text), unconverted=True)
    if block.ragged or _may_have_empty_rows(block.table):
        return _drop_empty_rows(block, normalize_newlines(content), dialect.separator.encode())
    return block


def _strip_padding(content: bytes, dialect: Dialect) -> bytes:
    """Arrow takes each space between columns for a separator, and a quote after a space for a letter."""
    separator = dialect.separator.encode()
    if separator == b" ":
        text = np.frombuffer(b"\n" + normalize_newlines(content), dtype=np.uint8)
        after_gap = (text[:-1] == _SPACE) | (text[:-1] == _LINE_FEED)
        text = text[1:][(text[1:] != _SPACE) | ~after_gap]
        trailing = np.flatnonzero((text[:-1] == _SPACE) & (text[1:] == _LINE_FEED))
        return (np.delete(text, trailing) if len(trailing) else text).tobytes()
    if dialect.padded and b'"' in content:
        return re.sub(re.escape(separator) + rb' +(?="[^"])', lambda _: separator, content)
    return content


def _parse_with_arrow(content: bytes, dialect: Dialect) -> Block:
    if b'"' not in content:
        table, ragged = _parse_records(content, dialect)
        n_lines = len(table) + len(ragged)
        return Block(table, np.delete(np.arange(n_lines), list(ragged)), ragged, n_lines)
    content = normalize_newlines(content)
    n_lines = int(np.count_nonzero(np.frombuffer(content, dtype=np.uint8) == _LINE_FEED))
    # A last row of too many cells comes back as ragged, unless an open quote has swallowed it.
    sentinel = dialect.separator * len(dialect.types)
    table, ragged = _parse_records(content + f"{sentinel}\n".encode(), dialect)
    n_records = len(table) + len(ragged)
    fitting = np.delete(np.arange(n_records), list(ragged))
    lengths = np.ones(n_records, dtype=np.int64)
    swallows = np.empty(0, dtype=np.intp)
    if n_records != n_lines + 1:
        breaks, suspect = _count_line_breaks(table, dialect.separator)
        lengths[fitting] += breaks
        lengths[list(ragged)] += np.array([text.count("\n") for text in ragged.values()], dtype=np.int64)
        swallows = fitting[suspect]
    ends = np.cumsum(lengths)
    starts = ends - lengths
    closed = ragged.pop(n_records - 1, None) == sentinel
    return Block(
        table,
        starts[fitting],
        {int(starts[record]): text for record, text in ragged.items()},
        n_lines,
        open_from=None if closed else int(starts[-1]),
        stray_quote=(int(starts[swallows[0]]), int(ends[swallows[0]]) - 1) if len(swallows) else None,
    )


def _parse_records(content: bytes, dialect: Dialect) -> tuple[pa.Table, dict[int, str]]:
    """The records of the right width, and the text of the others by their place among all."""
    ragged: dict[int, str] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(index) for index in range(len(dialect.types))]
    table = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        csv.ParseOptions(
            delimiter=dialect.separator, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(
            column_types=dict(zip(names, dialect.types, strict=True)),
            null_values=sorted(dialect.gaps),
            decimal_point=dialect.mark or ".",
            check_utf8=False,
        ),
    )
    return table, ragged


def _count_line_breaks(table: pa.Table, separator: str) -> tuple[Int64Array, BoolArray]:
    """The line breaks within each row's cells, and whether its lines would be rows but for the quotes."""
    breaks = np.zeros(len(table), dtype=np.int64)
    swallows = np.zeros(len(table), dtype=bool)
    for index, column in enumerate(table.columns):
        if column.type != TEXT or not len(column):
            continue
        cells = column.combine_chunks()
        counts = pc.count_substring(cells.dictionary, "\n").to_numpy()
        broken = np.flatnonzero(counts)
        suspect = np.zeros(len(counts), dtype=bool)
        suspect[broken] = [
            _spans_rows(cell, index, table.num_columns, separator)
            for cell in cells.dictionary.take(broken).to_pylist()
        ]
        breaks += counts[cells.indices.to_numpy()]
        swallows |= suspect[cells.indices.to_numpy()]
    return breaks, swallows


def _spans_rows(cell: str, index: int, width: int, separator: str) -> bool:
    """Whether a cell's lines are the end of a row, whole rows, and the start of a row."""
    first, *between, last = cell.split("\n")
    counts = [line.count(separator) for line in (first, *filter(None, between), last)]
    return counts == [width - 1 - index, *[width - 1] * (len(counts) - 2), index]


def _may_have_empty_rows(table: pa.Table) -> bool:
    """Whether some row has only gaps. The first few columns mostly rule that out."""
    empty = np.ones(len(table), dtype=bool)
    for index in range(table.num_columns):
        column = table.column(index)
        if column.type == TEXT:
            cells = column.combine_chunks()
            blank = pc.equal(pc.utf8_trim_whitespace(cells.dictionary), "").to_numpy(zero_copy_only=False)
            empty &= blank[cells.indices.to_numpy()] if blank.any() else False
        else:
            empty &= column.is_null().to_numpy() if column.null_count else False
        if not empty.any():
            return False
    return True


def _drop_empty_rows(block: Block, content: bytes, separator: bytes) -> Block:
    """Drop the lines that hold nothing. Only the text tells them from a row of NA."""
    empty = []
    empty_rows = []
    line = position = 0
    for match in re.finditer(rb'\n(?=([ \t"%s]*+)\n)' % re.escape(separator), b"\n" + content):
        line += content.count(b"\n", position, match.start())
        position = match.start()
        empty.append(line)
        if separator in match[1]:
            empty_rows.append(line)
    dropped = np.isin(block.starts, empty)
    ragged = {line: block.ragged[line] for line in sorted(block.ragged.keys() - set(empty))}
    rows = {*block.starts[dropped].tolist(), *block.ragged}  # and not lines within a cell
    return replace(
        block,
        table=block.table.filter(~dropped) if dropped.any() else block.table,
        starts=block.starts[~dropped],
        ragged=ragged,
        empty_rows=[line for line in empty_rows if line in rows],
    )
