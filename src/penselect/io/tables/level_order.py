"""The order of answers in words, such as "Never" to "Always", and of labels that begin with a number."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from penselect._utils.types import Int64Array

_MIDDLE = "neutral|neither|undecided|neither nor"


def _order_bipolar_scale(low: str, high: str) -> tuple[str, ...]:
    """A scale from the strongest of one word, through a middle, to the strongest of its opposite."""
    degrees = (
        "completely #|totally #|extremely #|entirely #|very strongly #|definitely #",
        "strongly #|# strongly|very #|highly #|# very much|# a lot|# a great deal",
        "mostly #|quite #|largely #",
        "#",
        "moderately #|# moderately|fairly #|rather #|probably #",
        "somewhat #|# somewhat|tend to #|partly #|partially #",
        "slightly #|# slightly|# a little|a little #|mildly #",
    )
    neither = (
        f"neither {one} {word} {two}" for one, two in ((low, high), (high, low)) for word in ("nor", "or")
    )
    return (
        *(degree.replace("#", low) for degree in degrees),
        "|".join([_MIDDLE, *neither]),
        *(degree.replace("#", high) for degree in reversed(degrees)),
    )


def _order_unipolar_scale(word: str) -> tuple[str, ...]:
    """A scale of how much one word applies."""
    degrees = (
        "not at all #|not # at all",
        "not #",
        "not very #|not so #|not too #",
        "slightly #|a little #",
        "somewhat #",
        "moderately #|fairly #",
        "#",
        "quite #",
        "very #",
        "extremely #|completely #",
    )
    return tuple(degree.replace("#", word) for degree in degrees)


_OPPOSITES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("unhappy", "happy"),
    ("inaccurate", "accurate"),
    ("false", "true"),
    ("untrue", "true"),
    ("negative", "positive"),
    ("difficult", "easy"),
    ("oppose", "support"),
    ("oppose", "favor"),
    ("disapprove", "approve"),
    ("dislike", "like"),
    ("uncomfortable", "comfortable"),
    ("ineffective", "effective"),
    ("no", "yes"),
)
_QUALITIES = (
    "important", "likely", "satisfied", "confident", "useful", "helpful", "interested", "concerned", "worried",
    "true", "happy", "familiar", "effective", "difficult", "well",
)  # fmt: skip

# Each scale lists its steps from lowest to highest. Words that are joined by | stand on one step.
_SCALES = (
    *(_order_bipolar_scale(low, high) for low, high in _OPPOSITES),
    *map(_order_unipolar_scale, _QUALITIES),
    (
        "never|none of the time", "almost never|hardly ever|very rarely", "rarely|seldom|a little of the time",
        "occasionally|once in a while", "sometimes|some of the time", "about half the time", "fairly often",
        "often|frequently|a good bit of the time", "very often|very frequently", "usually|most of the time",
        "almost always|nearly always", "always|all of the time|all the time",
    ),
    (
        "never", "yearly|once a year", "less than monthly|less than once a month", "monthly|once a month",
        "a few times a month|several times a month", "weekly|once a week", "a few times a week|several times a week",
        "daily or almost daily|almost daily", "daily|every day|once a day", "several times a day",
    ),
    ("not at all", "several days", "more than half the days", "nearly every day"),
    (
        "not at all|none", "very little|very slightly|not much", "a little|a little bit|slightly|little",
        "somewhat|some", "moderately|a moderate amount", "quite a bit|quite a lot|much|mostly|considerably",
        "a lot|very", "very much|a great deal", "extremely|completely",
    ),
    (
        "none|no|absent|normal", "minimal|very mild", "mild|slight", "moderate", "moderately severe|marked", "severe",
        "very severe|extreme|extremely severe|critical",
    ),
    (
        "none", "very low|lowest", "low|lower|lo", "below average|medium low|lower middle",
        "medium|med|mid|middle|moderate|average|normal|intermediate", "above average|medium high|upper middle",
        "high|higher|upper|hi", "very high|highest",
    ),
    (
        "terrible|awful", "very poor|very bad", "poor|bad", "below average", "fair",
        f"average|ok|okay|acceptable|satisfactory|neither good nor bad|neither poor nor good|{_MIDDLE}",
        "above average", "good", "very good", "excellent", "outstanding",
    ),
    (
        "much worse", "worse", "somewhat worse|slightly worse", "same|the same|about the same|no change|unchanged",
        "somewhat better|slightly better", "better", "much better",
    ),
    ("very small", "small", "medium", "large|big", "very large|extra large"),
    ("no", "maybe", "yes"),
    ("short", "medium", "long|tall"),
    ("young|younger", "middle aged|middle", "old|older|elderly"),
    ("weak", "moderate|medium", "strong"),
    ("first", "second", "third", "fourth", "fifth"),
)  # fmt: skip
_STEPS = [
    {words: step for step, synonyms in enumerate(scale) for words in synonyms.split("|")} for scale in _SCALES
]

_NUMBER = r"\d+(?:[,\s]\d{3}(?!\d))*(?:\.\d+)?"
_MULTIPLIER = r"(?:\s*(?:k|thousand|million|mio|billion|bn)|(?-i:M))"
_MULTIPLIERS = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "mio": 1e6, "billion": 1e9, "bn": 1e9}
# "3", "3 - Good", "18-24", "2nd", "$10k or more", "under 18", "25-50k", "6 months"
_NUMERIC_LABEL = re.compile(
    r"\s*(?P<below><=?|≤|under|below|less than|fewer than|up to)?(?P<above>>=?|≥|over|above|more than|at least)?"
    rf"\s*[$€£(\[]?(?P<lower>-?{_NUMBER})(?:st|nd|rd|th|(?P<lower_multiplier>{_MULTIPLIER}))?(?![^\W_])"
    rf"(?:\s*(?:[-\N{{EN DASH}}]|to)\s*[<$€£]*(?P<upper>{_NUMBER})(?P<upper_multiplier>{_MULTIPLIER})?(?![^\W_]))?"
    r"(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
_OPEN_BELOW = re.compile(r"\b(?:or|and) (?:less|fewer|under|below|younger)\b", re.IGNORECASE)
_OPEN_ABOVE = re.compile(r"\+|\b(?:or|and) (?:more|over|above|up|older)\b", re.IGNORECASE)
_CODED = re.compile(r"\s*[-=:.)]\s*[^\W\d]")  # what follows the number in "3 - Good"
_NON_UNIT_WORDS = frozenset(
    ["to", "or", "and", "more", "less", "fewer", "over", "under", "above", "below", "up", "older", "younger", "plus"]
)  # fmt: skip
_MINUTES = {
    "min": 1,
    "minute": 1,
    "hr": 60,
    "hour": 60,
    "day": 1440,
    "week": 10_080,
    "month": 43_830,
    "year": 525_960,
}
_ZERO_WORDS = {"none", "never"}

SortKey = tuple[float, int]


def find_level_order(levels: Sequence[Hashable]) -> Int64Array | None:
    """Return the indices of ``levels`` from lowest to highest, or None unless all are text on one scale.

    >>> find_level_order(["50-100k", "over 100k", "under 25k", "25-50k"]).tolist()
    [2, 3, 0, 1]
    """
    texts = [level for level in levels if isinstance(level, str)]
    if len(texts) < len(levels):
        return None
    keys = _find_word_ranks(texts) or _parse_lower_bounds(texts)
    return None if keys is None else np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


def is_range_label(level: Hashable) -> bool:
    """Whether ``level`` names a range of numbers, as "18-24" does."""
    return bool((match := _NUMERIC_LABEL.match(str(level))) and match["upper"])


def _find_word_ranks(texts: list[str]) -> list[SortKey] | None:
    words = [" ".join(re.findall(r"[^\W_]+", text.casefold())) for text in texts]
    for steps in _STEPS:
        if all(word in steps for word in words) and len({steps[word] for word in words}) == len(words):
            return [(steps[word], 0) for word in words]
    return None


def _parse_lower_bounds(texts: list[str]) -> list[SortKey] | None:
    """Return each label's first number, with -1 or 1 if the label stands for the values below or above it."""
    parsed = [_NUMERIC_LABEL.match("0" if text.strip().casefold() in _ZERO_WORDS else text) for text in texts]
    matches = [match for match in parsed if match]
    if (
        len(matches) < len(texts)
        or (unit_sizes := _find_unit_sizes([match["rest"] for match in matches])) is None
    ):
        return None
    keys = []
    for match, unit_size in zip(matches, unit_sizes, strict=True):
        is_above = bool(match["above"] or _OPEN_ABOVE.search(match["rest"]))
        is_below = bool(match["below"] or _OPEN_BELOW.search(match["rest"]))
        keys.append((_parse_first_number(match) * unit_size, is_above - is_below))
    return keys if len(set(keys)) == len(keys) else None


def _parse_first_number(match: re.Match[str]) -> float:
    """A multiplier at the end of a range applies to both bounds in "25-50k" and "25-50,000", but not in "500-1k"."""
    lower, upper = (float(re.sub(r"[,\s]", "", match[bound] or "0")) for bound in ("lower", "upper"))
    if (
        not match["lower_multiplier"]
        and re.search(r"[,\s]000$", match["upper"] or "")
        and 1000 * lower < upper
    ):
        return 1000 * lower
    multiplier = match["lower_multiplier"] or (lower <= upper and match["upper_multiplier"])
    return lower * _MULTIPLIERS[multiplier.strip().lower()] if multiplier else lower


def _find_unit_sizes(suffixes: list[str]) -> list[int] | None:
    """Return the size of the unit in the text after each label's numbers. Only units of time may differ."""
    units = [
        [
            word.removesuffix("s")
            for word in re.findall(r"[^\W\d_]+", suffix.casefold())
            if word not in _NON_UNIT_WORDS
        ]
        for suffix in suffixes
        if not _CODED.match(suffix)
    ]
    if len({tuple(words) for words in units if words}) <= 1:
        return [1] * len(suffixes)
    if len(units) == len(suffixes) and all(set(words) <= _MINUTES.keys() for words in units):
        return [_MINUTES[words[0]] if words else 1 for words in units]
    return None
