"""From a user's column to levels and codes, at a fit and again at prediction.

A graph stores a ``Column`` sparsely, as a site. A regression expands it into indicators, as a term.
"""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from penselect._utils.names import Kind
from penselect._utils.types import Float64Array, Int64Array, Labels
from penselect._utils.validation import format_list
from penselect.errors import CellTypeError
from penselect.io.tables.numbers import format_number

MAX_LEVELS = 250
"""So that a code, with a few to spare, fits in a byte."""

UNKNOWN = -1
"""The code of a level that the fit never saw."""

_MAX_DIRECT_RANGE = (
    8  # Consecutive integers within this range are encoded by subtraction, which is faster than hashing.
)
_GENOTYPE = re.compile(r"(([a-z])\2)*")


@dataclass(frozen=True, eq=False)
class Column:
    """A column, as categories.

    Attributes
    ----------
    name
    levels : ndarray
        In order. Those that ``encode_column`` finds all occur.
    codes : ndarray
        Each row's position among the levels, or their number for a gap.
    remarks : tuple of str
    kind : {"nominal", "ordinal", "continuous"}
    values : ndarray or None
        A continuous column's own numbers, with NaN for a gap. Its levels are then only coarse groups.
    """

    name: Hashable
    levels: Labels
    codes: NDArray[np.integer]
    remarks: tuple[str, ...] = ()
    kind: Kind = "nominal"
    values: Float64Array | None = None


def encode_column(values: pd.Series, *, merge_spellings: bool = True) -> Column:
    """Find a column's levels. The spellings of a word are one level, unless it is a categorical or was read as is."""
    column = _factorize_column(values)
    is_text = column.levels.dtype.kind in "OU" and not isinstance(values.dtype, pd.CategoricalDtype)
    may_merge = merge_spellings and is_text and not values.attrs.get("as_is")
    return _merge_spellings(column) if may_merge else column


def recode_values(values: pd.Series, levels: Sequence[Hashable], gap: int) -> Int64Array:
    """Each row's position among a fit's levels, in any spelling: ``gap`` if missing, and UNKNOWN if new."""
    exact = {level: code for code, level in enumerate(levels)}
    # A level may have been saved as its text, or be text only because of other cells in its column.
    # Integer codes become floats in a column with a missing value, so 2.0 also matches "2".
    as_text = {format_number(level): code for code, level in enumerate(levels) if isinstance(level, float)}
    as_text |= {str(level).strip(): code for code, level in enumerate(levels)}
    spelled = {"": gap} | {_normalize_spelling(text): code for text, code in as_text.items()}

    def code_of(label: Hashable) -> int:
        text = str(label).strip()
        return exact.get(label, as_text.get(text, spelled.get(_normalize_spelling(text), UNKNOWN)))

    codes, seen = pd.factorize(values)
    known = list(map(code_of, seen))
    return np.array([*known, gap])[codes]


def _factorize_column(values: pd.Series) -> Column:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iub":
        array = np.ascontiguousarray(values.to_numpy())
        minimum, maximum = int(array.min()), int(array.max())
        if maximum - minimum < _MAX_DIRECT_RANGE and all(
            (array == level).any() for level in range(minimum + 1, maximum)
        ):
            levels = np.array(range(minimum, maximum + 1), dtype=array.dtype)
            is_encoded = minimum == 0 and array.dtype != bool
            codes = array if is_encoded else np.subtract(array, levels[0], dtype=np.uint8, casting="unsafe")
            return Column(values.name, levels, codes)
    try:
        codes, found = pd.factorize(values, sort=True)
    except TypeError:
        codes, found = _factorize_by_text(values)
    levels = np.asarray(found)
    if levels.dtype.kind in "mM":  # NumPy would list these as bare integers.
        levels = pd.Index(levels).to_numpy(dtype=object)
    codes = np.where(codes < 0, len(levels), codes)
    return Column(values.name, levels, codes.astype(np.min_scalar_type(len(levels))))


def _factorize_by_text(values: pd.Series) -> tuple[Int64Array, pd.Index]:
    """For values with no order of their own, such as an enumeration's."""
    try:
        codes, found = pd.factorize(values)
    except TypeError as error:
        raise CellTypeError(
            f"Column {values.name!r} holds lists or the like, and each argument must be a string or a number. "
            "Drop it."
        ) from error
    order = np.argsort(list(map(str, found)), kind="stable")
    return np.append(np.argsort(order), -1)[codes], found[order]


def _normalize_spelling(label: Hashable) -> Hashable:
    """What is left of a label when letter case, outer spaces, a final period and Unicode forms are ignored."""
    if not isinstance(label, str):
        return label
    return unicodedata.normalize("NFKC", label).strip().removesuffix(".").casefold()


def _merge_spellings(column: Column) -> Column:
    """Make one level of Yes, yes and ' yes', unless case is all that tells levels apart (AA, Aa, aa)."""
    levels = column.levels
    keys = [_normalize_spelling(level) for level in levels]
    blank = np.array([key == "" for key in keys], dtype=bool)
    case_counts = len(set(keys) - {""}) == 1 or all(_GENOTYPE.fullmatch(str(key)) for key in keys)
    if case_counts:
        keys = [level.strip() if isinstance(level, str) else level for level in levels]
    if len(set(keys)) == len(keys) and not blank.any():
        return column
    words, distinct = pd.factorize(pd.Series(keys, dtype=object).mask(blank), sort=True)
    spellings = [np.flatnonzero(words == word) for word in range(len(distinct))]
    counts = np.bincount(column.codes, minlength=len(levels))
    commonest = [own[np.argmax(counts[own])] for own in spellings]
    gap = len(spellings)
    new_codes = np.append(np.where(blank, gap, words), gap)
    remarks = tuple(
        f"In {column.name}, the spellings {format_list(map(repr, levels[own].tolist()))} are one level. "
        "A categorical dtype or --as-is keeps them apart."
        for own in spellings
        if len(own) > 1
    )
    return replace(column, levels=levels[commonest], codes=new_codes[column.codes], remarks=remarks)
