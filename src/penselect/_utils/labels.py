"""Users' names, made short and kept distinct."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from rich.cells import cell_len, chop_cells

LONGEST = 36  # cells, of which a Chinese or Japanese character takes two
_STEM = 12  # characters. A shorter beginning that names share is not worth taking off.
_DOTS = "\N{HORIZONTAL ELLIPSIS}"
_JOINERS = "\u200c\u200d"  # They print nothing, and belong to Indic and Persian words.
_LAST_WORD = re.compile(r"[A-Za-z0-9À-ɏͰ-ӿ\u0900-\u097f]+$")
_PUNCTUATION = " \t-–—:;,._/|[]()?："  # noqa: RUF001


def shorten_name(name: object, longest: int = LONGEST) -> str:
    """One name, cut to a bounded length."""
    return _truncate_end(_replace_unprintable(name), longest)


def shorten_names(names: Iterable[object], longest: int = LONGEST) -> list[str]:
    """Names that stand together. Long ones lose the stem that they share, as the items of one question do."""
    texts = [_replace_unprintable(name) for name in names]
    parts = _split_common_prefixes(texts, longest)
    short = [_truncate_end(rest if not stem else _DOTS + rest, longest) for stem, rest in parts]
    for index in _find_duplicate_indices(short):
        stem, rest = parts[index]
        # The same item of two questions keeps what tells those apart. Other names keep both their ends.
        rivals = [parts[other][0] for other in _find_duplicate_indices(short) if parts[other][1] == rest]
        shared = _find_common_prefix(rivals) if len(set(rivals)) > 1 else ""
        texts[index] = _truncate_end(stem[len(shared) :], longest // 2) + rest if stem else rest
    for index in _find_duplicate_indices(short):
        short[index] = _truncate_middle(texts[index], longest)
    for index in _find_duplicate_indices(short):
        short[index] += f" ({index + 1})"
    return short


def _replace_unprintable(name: object) -> str:
    return "".join(char if char.isprintable() or char in _JOINERS else " " for char in str(name))


def _truncate_end(text: str, longest: int) -> str:
    return text if cell_len(text) <= longest else chop_cells(text, longest - 1)[0].rstrip() + _DOTS


def _truncate_middle(text: str, longest: int) -> str:
    if cell_len(text) <= longest:
        return text
    return _truncate_end(text, longest // 2) + chop_cells(text[::-1], longest // 2)[0][::-1]


def _find_duplicate_indices(texts: list[str]) -> list[int]:
    counts = Counter(texts)
    return [index for index, text in enumerate(texts) if counts[text] > 1]


def _find_common_prefix(texts: list[str]) -> str:
    """Their common beginning, up to the end of a word."""
    common = os.path.commonprefix(texts)  # noqa: RUF071
    return _LAST_WORD.sub("", common) or common


def _split_common_prefixes(texts: list[str], longest: int) -> list[tuple[str, str]]:
    """Each text as the stem that was taken off, and the rest. Only a family with a long name loses its stem."""
    parts = [("", text) for text in texts]
    families = defaultdict(list)
    for index, text in enumerate(texts):
        families[text[:_STEM]].append(index)
    for family in families.values():
        own = [texts[index] for index in family]
        stem = _find_common_prefix(own)
        rests = [text[len(stem) :].strip(_PUNCTUATION) for text in own]
        if len(set(own)) > 1 and stem and all(rests) and max(map(cell_len, own)) > longest:
            for index, (inner, rest) in zip(family, _split_common_prefixes(rests, longest), strict=True):
                parts[index] = (stem + inner, rest)
    return parts
