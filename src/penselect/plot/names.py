"""Users' names as labels, which are never read as mathematics."""

import textwrap
from collections.abc import Iterable

from rich.cells import cell_len, chop_cells

from penselect._utils.labels import LONGEST, shorten_name, shorten_names

_LINE = 20


def format_label(name: object, longest: int = LONGEST) -> str:
    return _escape_mathtext(shorten_name(name, longest))


def format_labels(names: Iterable[object], longest: int = LONGEST) -> list[str]:
    """Names that stand in one figure."""
    return list(map(_escape_mathtext, shorten_names(names, longest)))


def wrap_label(text: str, width: int = _LINE) -> str:
    """On lines of about equal length, broken between words where there are any."""
    n_lines = -(-cell_len(text) // width)
    if n_lines < 2:
        return text
    if " " in text or "$" in text:
        even = min(len(text) // n_lines + width // 4, width)
        return "\n".join(textwrap.wrap(text, even, break_long_words=False))
    return "\n".join(chop_cells(text, -(-cell_len(text) // n_lines) + 1))


def _escape_mathtext(text: str) -> str:
    return text.replace("$", r"\$")
