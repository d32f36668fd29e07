"""Detection of adjacent indicator columns that encode one categorical variable."""

import math
import os
import re
from collections.abc import Callable, Hashable, Sequence
from itertools import takewhile

import numpy as np

from penselect._utils.types import BoolArray

# Exclusive columns count if independent ones would share this many rows, plus the log of the number of columns.
# Chance then gives a group in under one table of 20,000.
_MIN_EXPECTED_OVERLAP = 10.0
_MIN_MEMBER_OVERLAP = (
    3.0  # for each column of a group with no common prefix, or for a group that has every row
)
_MIN_COVERAGE = 0.1  # of the rows. Rare events can exclude each other, as the units of one electrode do.
_MIN_UNNAMED_SIZE = 3  # Two exclusive columns, such as male and pregnant, are often two variables.
_PREFIX = re.compile(r"(.+?)\s*[_.:=\[]")
_LAST_SEPARATOR = re.compile(r"[\s_.:=\[]*[_.:=\[][^_.:=\[]*$")


def get_prefix(name: Hashable) -> str:
    """Return the part of ``name`` before its first separator, or an empty string."""
    return match[1] if (match := _PREFIX.match(str(name))) else ""


def find_common_prefixes(names: Sequence[Hashable]) -> list[str]:
    """Return each name's prefix if an adjacent name has it too, and "" otherwise.

    >>> find_common_prefixes(["age_years", "job_cook", "job_night_nurse", "sex"])
    ['', 'job', 'job', '']
    """
    prefixes = ["", *map(get_prefix, names), ""]
    return [
        prefix if prefix in (previous, following) else ""
        for previous, prefix, following in zip(prefixes, prefixes[1:], prefixes[2:], strict=False)
    ]


def find_one_hot_groups(
    get_indicator: Callable[[int], BoolArray | None], prefixes: Sequence[str]
) -> list[range]:
    """Find the runs of adjacent columns of which no row has two, beyond chance.

    Parameters
    ----------
    get_indicator : callable
        From a column's index to the rows in which it is 1, or None if it is no indicator.
    prefixes : sequence of str
        For each column, the question or the prefix that it shares with adjacent ones, or "".
    """
    groups = []
    start = 0
    while start < len(prefixes) - 1:
        counts, row_count = _count_exclusive_run(start, get_indicator, prefixes)
        if size := _find_group_size(counts, row_count, prefixes[start : start + len(counts)], len(prefixes)):
            groups.append(range(start, start + size))
        # Sparse columns make long runs by chance. Trying each start within those would take quadratic time.
        start += size or max(len(counts) // 2, 1)
    return groups


def name_group(names: Sequence[Hashable], prefix: str, taken_names: Sequence[Hashable]) -> str:
    """Return the name of the column that replaces the indicators ``names``: ``prefix``, as far as they all continue it."""
    shared = _LAST_SEPARATOR.sub("", os.path.commonprefix(list(map(str, names))))  # noqa: RUF071
    name = shared if prefix and shared.startswith(prefix) else prefix
    return name if name and name not in taken_names else " / ".join(map(str, names))


def _count_exclusive_run(
    start: int, get_indicator: Callable[[int], BoolArray | None], prefixes: Sequence[str]
) -> tuple[list[int], int]:
    """Return the number of 1s in each column from ``start`` until two share a row, and the number of rows."""
    if (is_covered := get_indicator(start)) is None:
        return [], 0
    counts = [int(np.count_nonzero(is_covered))]
    for index in range(start + 1, len(prefixes)):
        is_related = prefixes[index] == prefixes[start] or not (prefixes[index] and prefixes[start])
        if not is_related or (indicator := get_indicator(index)) is None or (indicator & is_covered).any():
            break
        is_covered = is_covered | indicator
        counts.append(int(np.count_nonzero(indicator)))
    return counts, len(is_covered)


def _find_group_size(counts: list[int], row_count: int, prefixes: Sequence[str], column_count: int) -> int:
    """Return how many of the first columns of an exclusive run are a group, or 0."""
    if len(counts) < 2:
        return 0
    run_total = sum(counts)
    if prefixes[0]:
        counts = counts[: [*prefixes, ""].index("")]
    elif run_total < row_count:
        counts = list(
            takewhile(lambda count: count * (run_total - count) >= _MIN_MEMBER_OVERLAP * row_count, counts)
        )
    total = sum(counts)
    expected_overlap = (total**2 - sum(count**2 for count in counts)) / (2 * row_count)
    is_group = (
        len(counts) >= (2 if prefixes[0] else _MIN_UNNAMED_SIZE)
        and total >= _MIN_COVERAGE * row_count
        and expected_overlap
        >= math.log(column_count) + (_MIN_MEMBER_OVERLAP if total == row_count else _MIN_EXPECTED_OVERLAP)
    )
    return len(counts) if is_group else 0
