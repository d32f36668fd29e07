"""Delimited text: its separator, and its first rows."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from penselect.errors import InputError
from penselect.io.tables.header import SAMPLE_ROWS, Row
from penselect.io.tables.text import TextFile, normalize_newlines, read_text

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t;|, "  # Among equals the earlier wins: commas and spaces also stand inside cells.
_SPACE_DISCOUNT = 0.6  # Spaces split a column of two-word names as regularly as any separator would.
_HEAD_BYTES = 2**22
_HEAD_CELLS = 100_000
_MIN_HEAD_ROWS = 30
_DECLARED = re.compile(r'"?sep=(.)"?[^\n]*', re.IGNORECASE)


class DelimitedFile:
    """A text file that is read once: its first rows by Python, and then its body in blocks.

    Attributes
    ----------
    separator : str
    padded : bool
        Whether spaces follow it.
    rows : list of Row
        The first rows that are not blank.
    """

    def __init__(self, path: str | Path, encoding: str | None) -> None:
        self.text = TextFile(path, encoding)
        self._blocks = _iterate_complete_lines(iter(self.text))
        head = b""
        for block in self._blocks:
            head += normalize_newlines(block)
            if len(head) > _HEAD_BYTES or len(head.split(b"\n", SAMPLE_ROWS)) > SAMPLE_ROWS:
                break
        self._head = head.decode()
        if declared := _DECLARED.match(self._head):
            self._head = self._head[declared.end() :]
        if declared and (not declared[1].isascii() or declared[1] == '"'):
            raise InputError(f"{path} declares the separator {declared[1]!r}. Save it with commas or tabs.")
        self.separator = declared[1] if declared else _detect_separator(self._head)
        self.padded = _is_padded(self._head[:_HEAD_CELLS], self.separator)
        self.rows = _sample_rows(_iterate_nonblank_rows(self._head, self.separator, path))

    def first_empty_line(self, line: int) -> int:
        """The first of the empty lines right above one of the first rows, or else that row's own line."""
        above = self._head.split("\n", line - 1)[:-1]
        while above and not above[-1].strip(f" {self.separator}"):
            above.pop()
        return len(above) + 1

    def blocks_from(self, line: int, least_bytes: int) -> Iterator[bytes]:
        """The content from one of the first lines on, in blocks of whole lines."""
        parts = [self._head.split("\n", line - 1)[-1].encode()]
        for block in self._blocks:
            if sum(map(len, parts)) >= least_bytes:
                yield b"".join(parts)
                parts.clear()
            parts.append(block)
        yield b"".join(parts)

    def close(self) -> None:
        """Let go of the file, and of its progress bar."""
        self._blocks.close()


def read_small_file_rows(path: str | Path) -> list[Row]:
    """Every row of a small file, such as one of labels, with no guess at its layout."""
    text = read_text(path)
    return list(_iterate_nonblank_rows(text, _detect_separator(text), path))


def split_rows(text: str, separator: str) -> "Reader":
    """Python's reader of some text's rows."""
    lines = (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def open_quote(path: str | Path, line: int) -> InputError:
    """The error for a quote that swallows the lines after it."""
    return InputError(f"{path}: A quote on line {line} is never closed. Close it, or remove it.")


def _is_padded(text: str, separator: str) -> bool:
    """Whether a space follows some separator. Within a quoted cell, as in "Yes, always", it is only text."""
    quoted_cell = rf'"(?<![^\n{re.escape(separator)}]")[^"]*(?:""[^"]*)*"?'
    return f"{separator} " in re.sub(quoted_cell, "x", text)


def _iterate_complete_lines(blocks: Iterator[bytes]) -> Generator[bytes, None, None]:
    unfinished: list[bytes | memoryview] = []
    for block in blocks:
        # A carriage return at the very end may be half of a line's end.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([*unfinished, memoryview(block)[:end]])
            unfinished.clear()
        unfinished.append(block[end:])
    if last := b"".join(unfinished):
        yield last + b"\n"


def _iterate_nonblank_rows(text: str, separator: str, path: str | Path) -> Iterator[Row]:
    reader = split_rows(text, separator)
    line = 1
    after_blank = False
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells, after_blank)
            after_blank = not any(cells)
            line = reader.line_num + 1
    except csv.Error as error:  # A cell ran past the reader's limit of 128 kB.
        raise open_quote(path, line) from error


def _sample_rows(rows: Iterator[Row]) -> list[Row]:
    """The first rows: fewer of them if they are long."""
    sample: list[Row] = []
    n_cells = 0
    for row in rows:
        sample.append(row)
        n_cells += len(row.cells)
        if len(sample) >= (SAMPLE_ROWS if n_cells < _HEAD_CELLS else _MIN_HEAD_ROWS):
            break
    return sample


def _detect_separator(text: str) -> str:
    return max(
        _SEPARATORS, key=lambda separator: _score_separator(text, separator) if separator in text else 0.0
    )


def _score_separator(text: str, separator: str) -> float:
    """The share of the first rows that a separator splits into the same number of cells, two or more."""
    widths: Counter[int] = Counter()
    n_cells = 0
    try:
        for row in islice(filter(None, split_rows(text, separator)), SAMPLE_ROWS):
            widths[len(row)] += 1
            n_cells += len(row)
            if n_cells > _HEAD_CELLS and widths.total() >= _MIN_HEAD_ROWS:
                break
    except csv.Error:  # A wrong separator made one cell of a long line, or a quote is left open.
        pass
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    if width == 1:
        return 0.0
    return count / widths.total() * (_SPACE_DISCOUNT if separator == " " else 1)
