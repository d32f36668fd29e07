"""Numbers and gaps, as people spell them."""

import math
import re
import unicodedata
from functools import lru_cache

GAPS = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "null", "<na>", "?", ".", "\N{EN DASH}", "\N{EM DASH}"]
    + ["#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"]
)
"""Spellings of a missing number, in lower case. ``missing_tokens.py`` decides on them among text."""

_NONRESPONSE = re.compile(
    r"(i )?prefer not to (say|answer)|rather not say|declined? to answer|not answered"
    r"|(i )?(don'?t|do not) know|dk/na|dk/ref(used)?"
)
# These are also outcomes of an offer, a call or a treatment. The last are the missing values of Stata and SAS.
_AMBIGUOUS_NONRESPONSE = re.compile(
    r"refused|refusal|no answer|no response|not applicable|inapplicable|not asked|not ascertained|can'?t choose|dk"
    r"|\.[a-z_]"
)
# A codebook may put the code before a label, and an instruction to the interviewer after it.
_LABEL_DECORATION = re.compile(r"^-?\d+[.:)]\s+|\s*\([^()]*\)$")

MARKS = (".", ",")
"""The decimal marks. Whichever is not decimal may group the thousands."""

EXACT_BELOW = 2**53
"""A float cannot tell whole numbers apart from here on."""

PLAIN_NUMBER = {mark: rf"-?(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][-+]?\d+)?" for mark in MARKS}
"""For each decimal mark, the pattern of the numbers that need no cleaning."""

_PLAIN = {mark: re.compile(pattern, re.ASCII) for mark, pattern in PLAIN_NUMBER.items()}
_DECORATION = re.compile(r"^[$€£¥]\s*|(?<=^[-+])[$€£¥]|\s*[$€£¥%]$|^'|^=\"|\"$")
_GROUPED = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group}\s'\u2019]\d{{3}}){{1,5}})(\{mark}\d*)?([eE][-+]?\d+)?|[-+]?[iI]nf",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}


def is_gap(cell: str) -> bool:
    """Whether a cell is one of the usual ways to write that it is missing."""
    return cell.strip().lower() in GAPS


def normalize_label(label: object) -> str:
    """A label without its case, its outer spaces, a final period and a curly apostrophe."""
    return str(label).strip().removesuffix(".").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").casefold()


def is_nonresponse(label: object) -> bool:
    """Whether ``label`` can mean that a question was not answered."""
    return is_clear_nonresponse(label) or bool(_AMBIGUOUS_NONRESPONSE.fullmatch(_strip_decoration(label)))


def is_clear_nonresponse(label: object) -> bool:
    """Whether ``label``, or the first of its alternatives as in "Don't know/Not sure", can be no true value."""
    phrase = _strip_decoration(label)
    return bool(_NONRESPONSE.fullmatch(phrase) or _NONRESPONSE.fullmatch(phrase.partition("/")[0].rstrip()))


def _strip_decoration(label: object) -> str:
    return _LABEL_DECORATION.sub("", normalize_label(label))


def parse_number(cell: str, mark: str) -> float | None:
    """The value of a cell whose decimal mark is ``mark``; NaN for a gap, and None for text."""
    if _PLAIN[mark].fullmatch(cell):
        return float(cell.replace(mark, "."))
    text = " ".join(unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").split())
    if is_gap(text) or text == "-":
        return math.nan
    if text[0] == "(" and text[-1] == ")":
        text = "-" + text[1:-1]
    elif text[-1] == "-":
        text = "-" + text[:-1]
    text = _DECORATION.sub("", text)
    if not _GROUPED[mark].fullmatch(text):
        return None
    grouping = "," if mark == "." else "."
    try:
        return float(re.sub(r"[\s'\u2019]", "", text).replace(grouping, "").replace(mark, "."))
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def parse_any_number(cell: str) -> float | None:
    """The value of a cell under either decimal mark."""
    value = parse_number(cell, ".")
    return parse_number(cell, ",") if value is None else value


def is_number(cell: str) -> bool:
    """Whether a cell is a number, and not text or a gap."""
    value = parse_any_number(cell)
    return value is not None and not math.isnan(value)


def format_number(value: float) -> str:
    """A number as a cell would show it: 3 and not 3.0, and nothing for a gap."""
    if math.isnan(value):
        return ""
    return str(int(value)) if float(value).is_integer() else repr(float(value))
