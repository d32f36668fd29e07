"""Installed fonts for the scripts that matplotlib's own lacks, such as Japanese or Hindi."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TypeVar

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.text import Text

Drawn = TypeVar("Drawn", bound=Artist)

_PLACEHOLDER = "Last Resort"  # It has a box for every character.
_NAMED = 8


def apply_fallback_fonts(artist: Drawn) -> Drawn:
    """Give each text within it the fonts that it needs, and warn of characters that none has."""
    for text in artist.findobj(Text):
        if extra := {
            family for char in _find_unsupported_characters(text) if (family := _find_font_family(char))
        }:
            text.set_fontfamily([*text.get_fontfamily(), *sorted(extra - set(text.get_fontfamily()))])
    if remark := describe_missing_glyphs(artist):
        _warn_once(remark)
    return artist


def describe_missing_glyphs(artist: Artist) -> str:
    """A sentence on the characters that no installed font has, or nothing."""
    chars = sorted(
        {
            char
            for text in artist.findobj(Text)
            for char in _find_unsupported_characters(text)
            if not _find_font_family(char)
        }
    )
    if not chars:
        return ""
    return (
        f"No installed font has {' '.join(chars[:_NAMED])}{' and others' * (len(chars) > _NAMED)}, so the figure shows "
        "boxes for them. Install one, such as Noto Sans for that script."
    )


@cache
def _warn_once(remark: str) -> None:
    logging.getLogger("penselect").warning("%s", remark)


def _find_unsupported_characters(text: Text) -> set[str]:
    """Its characters that the default font lacks."""
    if text.get_text().isascii():
        return set()
    default = _load_character_set(font_manager.findfont(font_manager.FontProperties()))
    return {char for char in text.get_text() if char.isprintable() and ord(char) not in default}


@cache
def _load_character_set(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # It has gone, or is a bitmap font.
        return frozenset()


@cache
def _find_font_family(char: str) -> str | None:
    return next(
        (name for name, path in _list_font_families() if ord(char) in _load_character_set(path)), None
    )


def _list_font_families() -> Iterator[tuple[str, str]]:
    """Plain sans-serif ones first, in one order, so that a script keeps to one font."""
    entries = sorted(
        _list_installed_fonts(),
        key=lambda own: ("Sans" not in own.name, own.style != "normal", own.weight != 400, own.name),
    )
    return ((own.name, own.fname) for own in entries if _PLACEHOLDER not in own.name)


@cache
def _list_installed_fonts() -> list[font_manager.FontEntry]:
    """matplotlib lists the system's fonts only once, so it lacks those that were installed later."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {own.fname for own in manager.ttflist}):
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    return manager.ttflist
