"""A table of a document: as files hold it, and as people read it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Formats = Mapping[str, Callable[[Any], str]]

_MIN_PVALUE = 1e-10  # No tail is right much further out.
_MAX_PROBABLE = 0.99  # Nor is any probability right to a third decimal.
_WHOLE_NUMBERS = (1e4, 1e12)  # Between these, a number is written out.
_HEADERS = {
    "pvalue": "p-value",
    **{
        name: name.replace("_", " ")
        for name in ("largest_effect", "odds_ratio", "rate_ratio", "expected_influence", "bridge_strength")
    },
    **{f"{name}_{end}": end for name in ("odds_ratio", "rate_ratio") for end in ("low", "high")},
    **{f"effect_{end}": f"effect, {end}" for end in ("low", "high")},
}


class Column(NamedTuple):
    name: Hashable
    header: str
    cells: list[str]
    is_numeric: bool


@dataclass(frozen=True)
class Table:
    """A frame, with its file's name and its caption.

    Attributes
    ----------
    shown : int
        The rows that a terminal shows.
    hidden, for_files : tuple of str
        The columns that a terminal has no room for, and those that the page leaves out too.
    title, headers, formats
        What readers get in place of the table's name, a column's name, and its values. Files keep the frame's own.
    """

    name: str
    caption: str
    frame: pd.DataFrame
    shown: int = 40
    hidden: tuple[str, ...] = ()
    for_files: tuple[str, ...] = ()
    title: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    formats: Formats = field(default_factory=dict)

    @property
    def heading(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()

    def columns(self, n_rows: int) -> list[Column]:
        """The first rows as text, without the columns that are empty in them."""
        columns = []
        for name, values in self.frame.head(n_rows).items():
            write = self.formats.get(name, format_cell)
            cells = [format_cell(value) and write(value) for value in values]
            if name not in self.for_files and any(cells):
                header = self.headers.get(name) or _HEADERS.get(name, str(name))
                columns.append(Column(name, header, cells, values.dtype.kind in "iuf"))
        return columns


def format_cell(value: object) -> str:
    """A cell as a reader sees it."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    if value is None or value is pd.NA or value != value:
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if _WHOLE_NUMBERS[0] <= abs(value) < _WHOLE_NUMBERS[1] else f"{value:.4g}"


def format_pvalue(pvalue: float) -> str:
    return f"{pvalue:.2g}" if pvalue >= _MIN_PVALUE else f"< {_MIN_PVALUE:g}"


def format_probability(probability: float) -> str:
    if probability > _MAX_PROBABLE:
        return f"> {_MAX_PROBABLE}"
    return f"{probability:.2f}" if probability >= 1 - _MAX_PROBABLE else f"< {1 - _MAX_PROBABLE:.2f}"


def format_effect_size(size: float) -> str:
    """An effect or a strength: two decimals, or two digits of a small one."""
    return (
        f"{size:.2f}" if abs(size) >= 0.1 else np.format_float_positional(size, 2, fractional=False, trim="-")
    )


EVIDENCE: Formats = {
    "pvalue": format_pvalue,
    "probability": format_probability,
    **dict.fromkeys(
        ("strength", "effect", "effect_low", "effect_high", "effect_size", "largest_effect", "efficacy"),
        format_effect_size,
    ),
}
"""The formats of the columns that many tables have."""
