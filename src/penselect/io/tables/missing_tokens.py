"""Whether NA, null and the like are missing values or levels, in a column of text.

Among numbers they are always missing. Among text, Na is sodium, null is a genotype and NA is North America.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence

import pandas as pd

from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.frames import is_numeric
from penselect.io.tables.level_order import find_level_order
from penselect.io.tables.numbers import is_nonresponse, is_number

_SOFTWARE_TOKENS = ("NA", "NULL")  # as R and databases write a missing value


def is_missing_token(token: str, levels: Sequence[str], numeric_column_tokens: Collection[str]) -> bool:
    """Whether ``token`` marks a missing value in a column whose other values include ``levels``.

    Parameters
    ----------
    token : str
        One of ``GAPS``, in the letter case of the file.
    levels : sequence of str
    numeric_column_tokens : collection of str
        The tokens that the same file uses among numbers.
    """
    if not token.isalpha() or token in ("NaN", "nan") or token in numeric_column_tokens:
        return True
    answers = [level for level in levels if not is_nonresponse(level)]
    if answers and (all(map(is_number, answers)) or find_level_order(answers) is not None):
        return True
    are_abbreviations = all(level.isalpha() and level.isupper() for level in answers) and any(
        len(level) > 1 for level in answers
    )
    return token in _SOFTWARE_TOKENS and not are_abbreviations


def check_kept_tokens(frame: pd.DataFrame, tokens_by_column: Mapping[Hashable, list[str]]) -> None:
    """Refuse NA or NULL that was kept as a level, unless empty cells show that the file does not use it for missing."""
    ambiguous = [
        (name, token)
        for name, tokens in tokens_by_column.items()
        for token in tokens
        if token in _SOFTWARE_TOKENS
    ]
    for name, token in ambiguous:
        if not any(
            column.hasnans for key, column in frame.items() if key == name or is_numeric(column.dtype)
        ):
            raise InputError(
                f"In the column {name!r}, {token} could be a level or a missing value. Give --missing {token} "
                f'(missing=["{token}"] in Python), or keep it with --missing "" (missing=[]).'
            )


def describe_kept_tokens(frame: pd.DataFrame, tokens_by_column: Mapping[Hashable, list[str]]) -> list[str]:
    """Return a remark on those of ``tokens_by_column`` that are still levels in ``frame``."""
    pairs = [
        (name, token)
        for name, tokens in tokens_by_column.items()
        for token in tokens
        if frame[name].isin([token]).any()
    ]
    if not pairs:
        return []
    names, tokens = map(dict.fromkeys, zip(*pairs, strict=True))
    return [
        f"Kept as a level: {format_list(map(repr, tokens))}, in {format_list(names)}. If that means missing, name it with "
        "--missing (missing= in Python)."
    ]
