"""Long names, such as a survey's whole questions, shortened where they would drown a sentence or a terminal's table."""

import re
from collections.abc import Callable, Sequence

from penselect._utils.labels import shorten_names

_LONGEST = 48  # cells: about half of a terminal's line


def make_name_shortener(names: Sequence[object]) -> Callable[[str], str]:
    """A function that puts each long name's short form, in quotes, in its place in a text."""
    texts = list(map(str, names))
    if all(len(text) <= _LONGEST for text in texts):
        return str
    short = {
        text: f'"{own}"'
        for text, own in zip(texts, shorten_names(texts, _LONGEST), strict=True)
        if own != text
    }
    pattern = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))
    return lambda text: pattern.sub(lambda match: short[match[0]], text)
