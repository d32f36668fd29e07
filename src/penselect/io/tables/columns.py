"""From columns of cells to columns of numbers or of text."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from penselect._utils.types import Float64Array, Numbers
from penselect.errors import InputError
from penselect.io.tables.cells import Body, Cells
from penselect.io.tables.missing_tokens import is_missing_token
from penselect.io.tables.numbers import (
    EXACT_BELOW,
    GAPS,
    MARKS,
    PLAIN_NUMBER,
    is_gap,
    parse_any_number,
    parse_number,
)
from penselect.io.tables.option_lists import group_cells_by_option
from penselect.io.tables.options import FileOptions
from penselect.io.tables.profile import MAX_ANSWERS, Profile, profile_numbers
from penselect.io.tables.threads import map_columns, pop_items

SECTION_NUMBER = re.compile(r"\d+(\.([1-3]\d|[1-9]))?")
"""As in 1.9, 1.10, 1.11. A measurement soon shows a part such as .0, .05 or .75, which no section has."""

_EITHER = ""  # The key of a reading that both decimal marks give.
_FEW_TEXTS = 100  # Up to here, Python is quicker than a call to Arrow.
_MAX_CODES = 250  # A column with more distinct values is no category, so their spelling does not count.
_OUTSIZED = 10
_WHOLE = r"^\s*[-+]?\d+\s*$"
_GAPS = pa.array(sorted(GAPS))
# A currency, a percentage, an accountant's negative or nil, a spreadsheet's escape, or a leading zero.
_DECORATED = re.compile(r"[$€£¥%(=]|^\s*'|-\s*$|^\s*0\d")
_TIMEDELTA = r"^-?\d+ days \+?\d\d:\d\d:\d\d(\.\d+)?$"  # as pandas writes one


class TypedColumn(NamedTuple):
    """A column's values as pandas takes them, their profile, and a remark if they were in doubt.

    ``recodings`` has the cells that were not taken literally, each with its key in ``RECODING_REMARKS``, and
    those that resemble a missing value but were kept, with the key "level".
    """

    values: Any
    profile: Profile
    remark: str = ""
    recodings: tuple[tuple[str, str], ...] = ()


RECODING_REMARKS = {
    "missing": 'Read as missing: {cells}, in {columns}. Keep such levels with --missing "" (missing=[] in Python).',
    "number": "Read as plain numbers, as for {cells}: {columns}. Keep them as text with --as-is (as_is=True).",
}


def infer_column_types(
    body: Body, names: Sequence[Hashable], options: FileOptions, separator: str | None
) -> tuple[list[TypedColumn], frozenset[str]]:
    """Make numbers of the columns that hold nothing else, and mark the gaps in the others.

    1.846 and 1,846 have two readings. Other columns usually show which mark is decimal in this file. The
    body gives up its columns one by one, to save memory. The spellings of a missing number are returned too.
    """
    readings = [_parse_with_each_mark(column.texts, options) for column in body.columns]
    numeric_column_tokens = body.missing_tokens.union(
        *(_find_tokens(column.texts) for column, found in zip(body.columns, readings, strict=True) if found)
    )
    shown = {mark for found in readings if len(found) == 1 for mark in found} | {body.mark or _EITHER}
    shown.discard(_EITHER)

    def typed(task: tuple[Hashable, Cells, dict[str, Float64Array]]) -> TypedColumn:
        name, cells, found = task
        if not found:
            return _convert_text_column(cells, None if options.keep_missing_tokens else numeric_column_tokens)
        mark = next(iter(found))
        if len(found) > 1:
            mark = (
                next(iter(shown)) if len(shown) == 1 else _infer_decimal_mark(name, cells, found, separator)
            )
        return _convert_numbers_or_codes(name, cells, found[mark])

    columns = map_columns(typed, zip(names, pop_items(body.columns), readings, strict=True), len(body))
    return columns, numeric_column_tokens


def coerce_numbers(cells: Cells) -> Numbers:
    """Each cell's number under whichever decimal mark suits it, and NaN for text."""
    values, others = _parse_plain_numbers(cells.texts, ".")
    values[others] = [parse_any_number(text) for text in cells.texts.take(others).to_pylist()]
    return cells.values(values)


def is_empty(cells: Cells) -> bool:
    """Whether a column holds nothing at all."""
    if len(cells.texts) > _FEW_TEXTS or any(map(str.strip, cells.texts.to_pylist())):
        return False
    return cells.numbers is None or bool(np.isnan(cells.numbers).all())


def _parse_plain_numbers(texts: pa.StringArray, mark: str) -> tuple[Float64Array, NDArray[np.intp]]:
    """The values of the texts that Arrow converts in bulk, and the positions of the others."""
    values = np.full(len(texts), np.nan)
    if len(texts) <= _FEW_TEXTS:
        return values, np.arange(len(texts))
    texts = pc.utf8_trim_whitespace(texts)
    plain = pc.match_substring_regex(texts, f"^{PLAIN_NUMBER[mark]}$").to_numpy(zero_copy_only=False)
    values[plain] = pc.replace_substring(texts.filter(plain), mark, ".").cast(pa.float64())
    return values, np.flatnonzero(~plain)


def _parse_with_decimal_mark(texts: pa.StringArray, first: list[str], mark: str) -> Float64Array | None:
    """The texts' values under a decimal mark, or None if one is no number. The ``first`` few usually tell."""
    if any(parse_number(text, mark) is None for text in first):
        return None
    values, others = _parse_plain_numbers(texts, mark)
    remaining = first if len(first) == len(texts) else texts.take(others).to_pylist()
    for index, text in zip(others.tolist(), remaining, strict=True):
        if (value := parse_number(text, mark)) is None:
            return None
        values[index] = value
    return values


def _parse_with_each_mark(texts: pa.StringArray, options: FileOptions) -> dict[str, Float64Array]:
    """The texts' values under each decimal mark that fits them all."""
    if not len(texts):
        return {_EITHER: np.empty(0)}
    first = texts[:_FEW_TEXTS].to_pylist()
    if "-" in map(str.strip, first) and not re.search(r"\d", "".join(first)):  # It is a level, as + is.
        return {}
    if all(text.strip().endswith("-") or is_gap(text) for text in first) and not all(map(is_gap, first)):
        return {}  # Open ranges, as in 50-, 55-, 60-.
    if options.as_is and _find_decorated(texts):
        return {}
    if options.decimal is None and _are_numbered_options(first):
        return {}
    found = {mark: _parse_with_decimal_mark(texts, first, mark) for mark in options.decimal or MARKS}
    fitting = {mark: values for mark, values in found.items() if values is not None}
    if len(fitting) == 2 and np.array_equal(fitting["."], fitting[","], equal_nan=True):
        return {_EITHER: fitting["."]}
    return fitting


def _are_numbered_options(texts: list[str]) -> bool:
    """Whether 1,2 and 2,3 list options. Decimals would not all rise, and half steps would all end alike."""
    cells = [text.strip() for text in texts if not is_gap(text)]
    pairs = [cell.split(",") for cell in cells if "," in cell]
    if not pairs or not all(re.fullmatch(r"[1-9]\d?(,[1-9]\d?)?", cell) for cell in cells):
        return False
    rising = all(int(one) < int(other) for one, other in pairs)
    return rising and len({other for _, other in pairs}) > 1 and bool(group_cells_by_option(tuple(cells)))


def _infer_decimal_mark(
    name: Hashable, cells: Cells, found: dict[str, Float64Array], separator: str | None
) -> str:
    """The point, unless the file comes from a country of decimal commas or the column is of larger whole numbers."""
    differs = np.abs(found["."] - found[","]) > 0
    index = int(differs.argmax())
    example = cells.texts[index].as_py().strip()
    unambiguous = cells.values(np.where(differs, np.nan, found["."]))
    # Among whole numbers such as 950, a 1.846 is no decimal.
    outsized = np.nanmax(np.abs(unambiguous), initial=0) > _OUTSIZED * np.abs(found["."][differs]).max()
    if "." in example and separator != ";" and not outsized:
        return "."
    raise InputError(
        f"Column {name!r}: {example} can mean {found['.'][index]:g} or {found[','][index]:g}. "
        "Say which mark is decimal, with --decimal . or --decimal , (decimal= in Python)."
    )


def _convert_numbers_or_codes(name: Hashable, cells: Cells, of_texts: Float64Array) -> TypedColumn:
    """A column's numbers, unless they are codes that floats would merge."""
    if (
        len(of_texts)
        and (np.abs(of_texts) >= EXACT_BELOW).any()
        and (identifiers := _convert_long_integers(cells))
    ):
        return identifiers
    remark = ""
    if spellings := _find_zero_padded_pair(cells.texts, of_texts):
        texts = [text.strip() for text in cells.texts.to_pylist() if not is_gap(text)]
        if all("." in text for text in spellings) and all(map(SECTION_NUMBER.fullmatch, texts)):
            remark = f"{name} holds codes and not numbers, since it has both {' and '.join(spellings)}."
            return TypedColumn(
                pd.Categorical(_convert_text_column(cells, _find_tokens(cells.texts)).values),
                Profile(),
                remark,
            )
        remark = f"In {name}, {' and '.join(spellings)} are read as one number."
    values = cells.values(of_texts)
    profile = profile_numbers(values)
    whole = values.dtype.kind == "i" or _are_whole(values)
    recodings = (("number", example),) if (example := _find_decorated(cells.texts)) else ()
    return TypedColumn(values.astype(np.int64, copy=False) if whole else values, profile, remark, recodings)


def _are_whole(values: Float64Array) -> bool:
    parts = (values[:_FEW_TEXTS], values)  # The first few usually tell.
    return all((part == np.round(part)).all() and (np.abs(part) < EXACT_BELOW).all() for part in parts)


def _convert_long_integers(cells: Cells) -> TypedColumn | None:
    """Whole numbers with all their digits: as integers if those can hold them, else as text."""
    text = pd.Series(_convert_text_column(cells, _find_tokens(cells.texts)).values)
    if not text.dropna().str.match(_WHOLE).all():
        return None
    try:
        return TypedColumn(text.to_numpy(dtype=object).astype(np.int64), Profile())
    except (OverflowError, ValueError, TypeError):
        return TypedColumn(text.array, Profile())


def _find_zero_padded_pair(texts: pa.StringArray, values: Float64Array) -> tuple[str, ...]:
    """Two cells of a column of few values that differ only in a leading or trailing zero, as codes may."""
    if not 1 < len(texts) <= _MAX_CODES:
        return ()
    seen: dict[tuple[float, bool], str] = {}
    for text, value in zip(map(str.strip, texts.to_pylist()), values.tolist(), strict=True):
        if (
            re.fullmatch(r"\d+(\.\d+)?", text)
            and (other := seen.setdefault((value, "." in text), text)) != text
        ):
            return other, text
    return ()


def _find_decorated(texts: pa.StringArray) -> str:
    """Return the first of ``texts`` that loses a symbol or a leading zero as a number, or an empty string."""
    if len(texts) > _FEW_TEXTS:
        texts = texts.filter(pc.match_substring_regex(texts, _DECORATED.pattern))[:1]
    return next(filter(_DECORATED.search, texts.to_pylist()), "").strip()


def _find_tokens(texts: pa.StringArray) -> list[str]:
    """Return the distinct spellings of a missing number among ``texts``, without the empty one."""
    if len(texts) <= _FEW_TEXTS:
        cells = [text.strip() for text in texts.to_pylist() if is_gap(text)]
    else:
        texts = pc.utf8_trim_whitespace(texts)
        cells = texts.filter(pc.is_in(pc.ascii_lower(texts), _GAPS)).to_pylist()
    return sorted(set(cells) - {""})


def _convert_text_column(cells: Cells, numeric_column_tokens: Collection[str] | None) -> TypedColumn:
    """A column in pandas' type for text, or for durations. With no ``numeric_column_tokens``, NA is a level."""
    cells = cells.as_text()
    texts = pc.utf8_trim_whitespace(cells.texts)
    levels = [text for text in texts[:_FEW_TEXTS].to_pylist() if not is_gap(text)]
    if levels and re.match(_TIMEDELTA, levels[0]):
        durations = pd.to_timedelta(texts.to_pandas(), errors="coerce")
        if all(map(is_gap, texts.filter(durations.isna().to_numpy()).to_pylist())):
            return TypedColumn(durations.to_numpy()[cells.codes], Profile())
    recodings = []
    if numeric_column_tokens is not None:
        recodings = [
            ("missing" if is_missing_token(token, levels, numeric_column_tokens) else "level", token)
            for token in _find_tokens(texts)
        ]
    missing_cells = pa.array(["", *(token for key, token in recodings if key == "missing")])
    texts = pc.if_else(pc.is_in(texts, missing_cells), None, texts)
    labels = tuple(pc.unique(texts).drop_null().to_pylist()) if len(texts) <= MAX_ANSWERS else ()
    return TypedColumn(texts.take(cells.codes).to_pandas().array, Profile(labels), recodings=tuple(recodings))
