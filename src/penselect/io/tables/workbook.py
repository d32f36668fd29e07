"""A sheet of an Excel or OpenDocument workbook. A numeric cell stays the number that it is."""

import datetime
import io
import re
import zipfile
import zlib
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.cells import Body, Cells
from penselect.io.tables.files import check_cells, check_size, read_bytes
from penselect.io.tables.header import SAMPLE_ROWS, Header, Row
from penselect.io.tables.numbers import format_number

MAX_SHEET_CELLS = 50_000_000
"""A sheet is held as a rectangle of Python objects, of about 100 bytes each, out to its furthest value."""

_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</c>)')
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Sheet:
    """One sheet, by default the fullest of the visible ones.

    Attributes
    ----------
    rows : list of Row
        The first rows that are not blank, as text.
    remarks : list of str
    """

    def __init__(self, path: str | Path, name: str | None) -> None:
        self.remarks: list[str] = []
        file = io.BytesIO(read_bytes(path))
        try:
            if zipfile.is_zipfile(file):
                _check_limits(zipfile.ZipFile(file), path)
            file.seek(0)
            values = self._chosen(CalamineWorkbook.from_filelike(file), name, path).to_python(False)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"{path} is not a readable workbook: {error}.") from error
        self._filled = {
            line: row
            for line, row in enumerate(values, 1)
            if any(type(cell) is not str or cell.strip() for cell in row)
        }
        self.rows = [
            Row(
                line,
                [format_number(cell) if type(cell) is float else str(cell).strip() for cell in row],
                line - 1 not in self._filled,
            )
            for line, row in islice(self._filled.items(), SAMPLE_ROWS)
        ]

    def body(self, head: Header) -> Body:
        """The rows from the first one of data on."""
        lines = [line for line in self._filled if line >= head.data[0].line]
        columns = [
            Cells.from_values(
                [cell if type(cell) in (float, int, str) else _format_cell(cell) for cell in column]
            )
            for column in zip(*(self._filled[line] for line in lines), strict=True)
        ]
        above = max((line for line in self._filled if line < lines[0]), default=lines[0])
        empty_lines = [line for line in range(above, lines[-1]) if line not in self._filled]
        return Body(columns, np.array(lines), empty_lines)

    def _chosen(self, book: CalamineWorkbook, name: str | None, path: str | Path) -> Any:
        if name is not None:
            if name not in book.sheet_names:
                raise InputError(
                    f"{path} has no sheet {name!r}. Its sheets are {format_list(book.sheet_names)}."
                )
            return book.get_sheet_by_name(name, load_merged_cells=False)
        visible = [
            book.get_sheet_by_name(about.name, load_merged_cells=False)
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        ]
        if not visible:
            raise InputError(f"{path} has no visible sheet.")
        filled = [sheet for sheet in visible if sheet.height]
        if len(filled) < 2:
            return (filled or visible)[0]
        fullest = max(filled, key=lambda sheet: sum(len(row) - row.count("") for row in sheet.iter_rows()))
        self.remarks.append(f"Read the fullest sheet, {fullest.name!r}. Choose another with --sheet.")
        return fullest


def _format_cell(cell: object) -> str:
    """Return a cell that is no number as text. A duration or a time of day is written as pandas reads it."""
    if isinstance(cell, datetime.time):
        return f"0 days {cell}"
    return str(pd.Timedelta(cell) if isinstance(cell, datetime.timedelta) else cell)


def _check_limits(archive: zipfile.ZipFile, path: str | Path) -> None:
    """Judge the size before reading. A sheet's stated extent includes cells that are only formatted."""
    check_size(sum(member.file_size for member in archive.infolist()), path)
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/sheet"):
            continue
        with archive.open(name) as member:
            stated = _DIMENSION.findall(member.read(4096))
        if not stated or _count_bounding_cells(stated) > MAX_SHEET_CELLS:
            check_cells(
                _count_bounding_cells(_FILLED_CELL.findall(archive.read(name))), path, MAX_SHEET_CELLS
            )


def _count_bounding_cells(cells: list[tuple[bytes, bytes]]) -> int:
    """Of the rectangle from A1 that holds some cells, each given as its column's letters and its row."""
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    width = sum((letter - ord("A") + 1) * 26**index for index, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)
