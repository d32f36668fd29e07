"""Recoding of nonresponse in surveys: phrases such as "Don't know", and codes such as 99 and -9.

Left as values, they would link every pair of questions that the same respondents skipped. At least two distinct values
always remain in a column.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise, takewhile

import pandas as pd

from penselect._utils.validation import format_count, format_list
from penselect.io.tables.frames import replace_columns
from penselect.io.tables.level_order import find_level_order
from penselect.io.tables.missing import mask_cells
from penselect.io.tables.numbers import (
    is_clear_nonresponse,
    is_nonresponse,
    is_number,
    normalize_label,
    parse_any_number,
)
from penselect.io.tables.option_lists import group_cells_by_option
from penselect.io.tables.profile import Profile, Profiles, profile_column

_LONG_CODES = [77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9997, 9998, 9999, 99999, 999999]
_HIGH_CODES = frozenset([8, 9, *_LONG_CODES])
_LOW_CODES = frozenset([-1, -7, -8, -9, -66, *(-code for code in _LONG_CODES)])
_SHORT_CODES = frozenset([8, 9, -1, -7, -8])  # These are often true values.
_MIN_DISTANCE = 3  # of a long code from the answers, in units of their range
# A short code from here up could be an answer, so it must leave a step free beside a scale.
_MIN_CODE_NEAR_SCALE = -6
_MIN_DISTINCT_ANSWERS = (
    10  # Fewer, unless they are a scale, may be doses or prices, among which 99 is a value.
)
# A short code counts if it recurs in this many columns, and in this fraction of all.
_MIN_COLUMN_COUNT = 3
_MIN_COLUMN_FRACTION = 0.1
_MAX_CATEGORIES = 60  # A column with more holds names or titles, such as a song's.

CodesByColumn = dict[Hashable, list[Hashable]]


def mask_survey_codes(frame: pd.DataFrame, profiles: Profiles) -> tuple[pd.DataFrame, list[str]]:
    """Set nonresponse to NaN, and return remarks. ``profiles`` is updated for the columns that change."""
    names: dict[Hashable, None] = {}
    spellings: dict[str, None] = {}
    cell_count = 0
    for find_codes in (_find_labels, _find_numbers):  # Without its phrases, a column may hold only numbers.
        changed = {}
        for name, codes in find_codes(frame, profiles).items():
            is_missing = frame[name].isin(codes)
            changed[name] = mask_cells(frame[name], is_missing)
            profiles[name] = profile_column(changed[name])
            spellings |= dict.fromkeys(map(repr, codes))
            cell_count += is_missing.sum()
        names |= dict.fromkeys(changed)
        frame = replace_columns(frame, changed)
    if not names:
        return frame, []
    remark = (
        f"Read as missing: {format_list(spellings)}, in {format_count(cell_count, 'cell')} of {format_list(names)}. "
        'Name other codes with --missing, or keep these with --missing "" (missing=[] in Python).'
    )
    return frame, [remark]


def _find_labels(frame: pd.DataFrame, profiles: Profiles) -> CodesByColumn:
    """Find phrases of nonresponse, codes among words, and the labels of outlying codes.

    A phrase that can be an outcome, such as "Refused", counts only if some column has it among answers to a question.
    """
    phrases = {name: list(filter(is_nonresponse, profile.labels)) for name, profile in profiles.items()}
    answers = {
        name: [label for label in profile.labels if label not in phrases[name]]
        for name, profile in profiles.items()
    }
    confirmed = {
        normalize_label(phrase)
        for name in profiles
        if phrases[name] and _are_answers(answers[name])
        for phrase in phrases[name]
    }
    codes_by_column: CodesByColumn = {}
    for name, profile in profiles.items():
        codes = [
            phrase
            for phrase in phrases[name]
            if normalize_label(phrase) in confirmed or _is_clear(phrase, answers[name])
        ]
        codes = list(dict.fromkeys([*codes, *_find_coded_labels(profile, answers[name])]))
        if codes and len(profile.labels) - len(codes) >= 2:
            codes_by_column[name] = codes
        labeled: list[Hashable] = [
            int(code) if code % 1 == 0 else code
            for code, label in profile.value_labels
            if is_nonresponse(label)
        ]
        if labeled and frame[name].nunique() - len(labeled) >= 2:
            codes_by_column[name] = labeled
    return codes_by_column


def _is_clear(phrase: Hashable, answers: list[Hashable]) -> bool:
    """Whether ``phrase`` means nonresponse with no further evidence. Stata's .a does, except among file extensions."""
    if str(phrase).startswith("."):
        return not any(str(answer).startswith(".") for answer in answers)
    return len(answers) <= _MAX_CATEGORIES and is_clear_nonresponse(phrase)


def _are_answers(labels: list[Hashable]) -> bool:
    """Whether ``labels`` are numbers, the steps of a scale, or lists of options."""
    return len(labels) > 1 and (
        all(is_number(str(label)) for label in labels)
        or find_level_order(labels) is not None
        or bool(group_cells_by_option(tuple(labels)))
    )


def _find_coded_labels(profile: Profile, answers: list[Hashable]) -> list[Hashable]:
    """Return the labels of long outlying codes, and phrases whose code is adjacent to no answer's.

    In a column of words without codes, return its numbers if all are long codes.
    """
    if profile.codes:
        outlying = set(_find_outlying_codes(profile.codes)) - _SHORT_CODES
        codes = dict(zip(profile.labels, profile.codes, strict=True))
        answer_codes = {codes[label] for label in answers}
        return [
            label
            for label, code in codes.items()
            if code in outlying or answer_codes.isdisjoint((code - 1, code, code + 1))
        ]
    numbers = [label for label in answers if str(label)[-1:].isdigit() and is_number(str(label))]
    are_codes = all(
        parse_any_number(str(label)) in (_HIGH_CODES | _LOW_CODES) - _SHORT_CODES for label in numbers
    )
    return numbers if are_codes else []


def _find_numbers(frame: pd.DataFrame, profiles: Profiles) -> CodesByColumn:
    """Find the outlying codes in numeric columns. A single outlier or a short code must recur in other columns."""
    counts_by_column = {}
    for name, profile in profiles.items():
        if profile.greatest in _HIGH_CODES or profile.least in _LOW_CODES:
            counts = frame[name].value_counts().sort_index()
            counts_by_column[name] = {
                code: counts[code] for code in _find_outlying_codes(counts.index.tolist())
            }
    column_counts = Counter(
        code for counts in counts_by_column.values() for code, count in counts.items() if count > 1
    )
    min_column_count = max(_MIN_COLUMN_COUNT, _MIN_COLUMN_FRACTION * len(profiles))

    def is_confirmed(code: int, count: int) -> bool:
        return (
            column_counts[code] >= min_column_count
            if code in _SHORT_CODES
            else count > 1 or column_counts[code] > 0
        )

    return {
        name: list(counts)
        for name, counts in counts_by_column.items()
        if any(is_confirmed(*item) for item in counts.items())
    }


def _find_outlying_codes(distinct: Sequence[float]) -> list[int]:
    """Return the codes at either end of a column's sorted ``distinct`` values."""
    high = list(takewhile(_HIGH_CODES.__contains__, reversed(distinct)))
    low = list(takewhile(_LOW_CODES.__contains__, distinct))
    # The innermost of a run of codes, such as a 9 under 99, may be a true value: try with fewer.
    for high_count in range(len(high), -1, -1):
        for low_count in range(len(low), -1, -1):
            answers = distinct[low_count : len(distinct) - high_count]
            codes = [*low[:low_count], *high[:high_count]]
            if len(answers) >= 2 and all(_is_outlying(code, answers) for code in codes):
                return [int(code) for code in codes]
    return []


def _is_outlying(code: float, answers: Sequence[float]) -> bool:
    minimum, maximum = answers[0], answers[-1]
    span = maximum - minimum
    are_integers = all(float(answer).is_integer() for answer in answers)
    is_scale = are_integers and all(later - earlier == 1 for earlier, later in pairwise(answers))
    if code in _SHORT_CODES and code >= _MIN_CODE_NEAR_SCALE:
        return is_scale and minimum >= 0 and not minimum - 1 <= code <= maximum + 1
    if not (
        is_scale or len(answers) >= _MIN_DISTINCT_ANSWERS or (are_integers and span < _MIN_DISTINCT_ANSWERS)
    ):
        return False
    if code > 0:
        return code - maximum > _MIN_DISTANCE * span
    return (minimum >= 0 and (maximum != -code or len(answers) > 2)) or minimum - code > _MIN_DISTANCE * span
