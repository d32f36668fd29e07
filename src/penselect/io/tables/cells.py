"""The body of a text file or a sheet, before its columns have types."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from penselect._utils.types import BoolArray, Float64Array, Int64Array, Numbers
from penselect.io.tables.numbers import EXACT_BELOW, format_number
from penselect.io.tables.threads import map_columns, pop_items

TYPED = -1
"""The code of a cell that is already a number."""

_NO_TEXTS = pa.array([], pa.string())


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. Each cell is a number that the parser or the workbook typed, or else a text.

    Attributes
    ----------
    numbers : ndarray or None
        The value of each typed cell, with NaN for a gap. None if no cell is typed.
    codes : ndarray or None
        Each cell's position in ``texts``, or TYPED. None if every cell is typed.
    texts : Arrow array of str
        Each of them stands in some cell.
    """

    numbers: Numbers | None
    codes: NDArray[np.int32] | None = None
    texts: pa.StringArray = field(default_factory=lambda: _NO_TEXTS)

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Cells":
        """Take a column of numbers, or of dictionary-encoded text."""
        if pa.types.is_dictionary(column.type):
            whole = column.combine_chunks()
            return cls(None, whole.indices.to_numpy(), whole.dictionary)
        numbers = column.to_numpy()
        if column.null_count and column.type == pa.int64() and _has_long_integer(numbers):
            return cls.from_arrow(column.cast(pa.string()).fill_null("").dictionary_encode())
        return cls(numbers if numbers.flags.writeable else numbers.copy())

    @classmethod
    def from_values(cls, values: Sequence[str | float]) -> "Cells":
        """Take Python's strings and numbers."""
        positions: dict[str, int] = {}
        codes = [positions.setdefault(own, len(positions)) if type(own) is str else TYPED for own in values]
        numbers = np.array([np.nan if type(own) is str else own for own in values], dtype=np.float64)
        return _compact_cells(numbers, np.array(codes, dtype=np.int32), pa.array(positions, pa.string()))

    @classmethod
    def stack(cls, parts: Sequence["Cells"]) -> "Cells":
        """The cells of several parts of a column, one after another."""
        if len(parts) == 1:
            return parts[0]
        numbers: list[Numbers] = []
        codes: list[NDArray[np.integer]] = []
        texts: list[pa.StringArray] = []
        for part in parts:
            if (
                part.numbers is not None
                and part.numbers.dtype.kind == "i"
                and _has_long_integer(part.numbers)
            ):
                part = part.as_text()
            first_code = sum(len(own) for own in texts)
            numbers.append(np.zeros(len(part), np.int8) if part.numbers is None else part.numbers)
            codes.append(
                np.full(len(part), TYPED, dtype=np.int32)
                if part.codes is None
                else np.where(part.codes == TYPED, TYPED, part.codes + first_code)
            )
            texts.append(part.texts)
        return _compact_cells(np.concatenate(numbers), np.concatenate(codes), pa.concat_arrays(texts))

    def __len__(self) -> int:
        return len(self.numbers if self.codes is None else self.codes)  # type: ignore[arg-type]

    def __getitem__(self, row: int) -> str:
        """A cell as text, without its outer spaces."""
        if self.codes is not None and self.codes[row] != TYPED:
            return self.texts[int(self.codes[row])].as_py().strip()
        assert self.numbers is not None
        return format_number(self.numbers[row].item())

    def take(self, rows: Int64Array | BoolArray | slice) -> "Cells":
        """Some of the cells."""
        numbers = None if self.numbers is None else self.numbers[rows]
        if self.codes is None:
            return Cells(numbers)
        codes = self.codes[rows]
        if codes.max(initial=TYPED) == TYPED:
            return _compact_cells(numbers, codes, _NO_TEXTS)
        used = np.zeros(len(self.texts) + 1, dtype=bool)
        used[codes] = True
        if not used[:-1].all():
            codes = np.append(np.cumsum(used[:-1], dtype=np.int32) - 1, np.int32(TYPED))[codes]
        return _compact_cells(numbers, codes, self.texts.filter(used[:-1]))

    def rows_with(self, chosen: BoolArray) -> NDArray[np.intp]:
        """The rows that hold one of the texts that a mask picks."""
        if self.codes is None or not chosen.any():
            return np.empty(0, dtype=np.intp)
        return np.flatnonzero(np.append(chosen, False)[self.codes])

    def values(self, of_texts: Float64Array) -> Numbers:
        """Each cell's number, given that of each text."""
        if self.codes is None:
            assert self.numbers is not None
            return self.numbers
        if self.numbers is None:
            return of_texts[self.codes]
        return np.where(self.codes == TYPED, self.numbers, of_texts[self.codes])

    def as_text(self) -> "Cells":
        """The column with its typed cells spelled out."""
        if self.numbers is None:
            return self
        codes = np.full(len(self), TYPED, dtype=np.int32) if self.codes is None else self.codes.copy()
        typed = codes == TYPED
        distinct, indices = np.unique(self.numbers[typed], return_inverse=True)
        codes[typed] = len(self.texts) + indices
        spellings = [str(own) if type(own) is int else format_number(own) for own in distinct.tolist()]
        return Cells(None, codes, pa.concat_arrays([self.texts, pa.array(spellings, pa.string())]))


@dataclass(frozen=True, eq=False)
class Body:
    """The rows under a header, as a rectangle.

    Attributes
    ----------
    columns : list of Cells
    lines : ndarray
        The line on which each row begins, counted from 1.
    empty_lines : list of int
        The rows whose cells are all empty. They are not among the others.
    ragged : dict
        The lines whose row had to be padded or cut to fit, each with its number of cells.
    mark : str or None
        The decimal mark that the parser took the typed cells by.
    missing_tokens : set of str
        The spellings of a missing value that the parser met among the typed cells.
    """

    columns: list[Cells]
    lines: Int64Array
    empty_lines: list[int] = field(default_factory=list)
    ragged: dict[int, int] = field(default_factory=dict)
    mark: str | None = None
    missing_tokens: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Int64Array | BoolArray | slice) -> "Body":
        """Some of the rows. This body gives up its columns, so that the two never fill the memory together."""
        columns = map_columns(lambda column: column.take(rows), pop_items(self.columns), len(self))
        return replace(self, columns=columns, lines=self.lines[rows])


def _compact_cells(numbers: Numbers | None, codes: NDArray[np.int32], texts: pa.StringArray) -> Cells:
    """Cells without the array that they do not need."""
    if not len(texts):
        return Cells(np.empty(0) if numbers is None else numbers)
    return Cells(numbers if (codes == TYPED).any() else None, codes, texts)


def _has_long_integer(numbers: Numbers) -> bool:
    return numbers.itemsize == 8 and bool((np.abs(numbers) >= EXACT_BELOW).any())
