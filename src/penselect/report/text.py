"""A document as plain text."""

import textwrap
from collections.abc import Callable

from rich.cells import cell_len

from penselect.report.document import Document
from penselect.report.long_names import make_name_shortener
from penselect.report.table import Table

_WIDTH = 100


def as_text(document: Document) -> str:
    """The finding, what could make it wrong, the first rows of each table, and how it was searched."""
    shorten = make_name_shortener(document.names)
    blocks = [
        "\n".join(_wrap_line(shorten(line)) for line in document.finding),
        _format_section("What could make this wrong:", list(map(shorten, document.cautions))),
        *(_format_table(table, shorten) for table in document.tables if table.shown and len(table.frame)),
        _format_section("How it was searched:", list(map(shorten, document.search))),
    ]
    return "\n\n".join(filter(None, blocks))


def escape_control_characters(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def _wrap_line(line: str, indent: str = "") -> str:
    return textwrap.fill(
        escape_control_characters(line), _WIDTH, subsequent_indent=indent, break_on_hyphens=False
    )


def _format_section(heading: str, lines: list[str]) -> str:
    return "\n".join([heading, *(_wrap_line(f"- {line}", "  ") for line in lines)]) if lines else ""


def _format_table(table: Table, shorten: Callable[[str], str]) -> str:
    columns = []
    for column in table.columns(table.shown):
        if column.name in table.hidden:
            continue
        cells = [escape_control_characters(shorten(text)) for text in (column.header, *column.cells)]
        width = max(map(cell_len, cells))
        pads = [" " * (width - cell_len(cell)) for cell in cells]
        columns.append(
            [pad + cell if column.is_numeric else cell + pad for cell, pad in zip(cells, pads, strict=True)]
        )
    lines = [
        _wrap_line(table.caption),
        *("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)),
    ]
    if len(table.frame) > table.shown:
        lines.append(f"  and {len(table.frame) - table.shown:,} more; --out and --json give them all")
    return "\n".join(lines)
