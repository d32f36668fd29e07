"""Conversion of dates and durations to numbers of days."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect.errors import InputError
from penselect.io.tables.frames import is_numeric, to_float_column

ISO = "ISO8601"
MONTH_NAME = "month name"
DURATION = "duration"
MINUTES = "minutes:seconds"

_UNITS = {
    DURATION: "days, with 1:30 as an hour and a half",
    MINUTES: "days, with 1:30 as a minute and a half",
}
_MAX_FACTOR_LEVELS = 12  # So few values that only resemble dates, as versions and ratios may, are a factor.
_MIN_MATCHING_FRACTION = 0.8  # of the distinct values. The others are then errors in a column of dates.
_EPOCH = pd.Timestamp(0, tz="UTC")
_DAY = pd.Timedelta(days=1)
_CENTURY_PIVOT = 69  # as in strptime

_YEAR_FIRST = re.compile(r"\d{4}([-/])\d{1,2}\1\d{1,2}([ T]\d.*)?")
_YEAR_LAST = re.compile(r"\d{1,2}([-/.])\d{1,2}\1(?P<year>\d{4}|\d{2})( \d{1,2}:\d{2}(:\d{2})?( [AP]M)?)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# 29 Mar 2024, 29-Mar-24, 29MAR2024, "Friday, March 29th, 2024 14:05"
_NAMED_MONTH = re.compile(
    r"(?:[a-z]{3,6}(?:day)?,? )??(?:(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?[-/ ]?)?"
    rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?(?(day)|[- ](?P<later_day>\d{{1,2}})(?:st|nd|rd|th)?(?=\W))"
    r",?[-/ ]?(?P<year>\d{4}|\d{2})(?:,?[ :](?P<time>\d{1,2}:\d{2}[\d:.]*(?: ?[ap]m)?)(?: [a-z]{3,4})?)?",
    re.IGNORECASE,
)
# 7:30, 31:02:03.5, "1 day, 7:30:00"
_CLOCK_DURATION = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_MINUTES_DURATION = re.compile(
    r"\d+:[0-5]\d(\.\d+)?"
)  # Only a fraction, as in 4:33.2, shows that these are minutes.
# 7h 30m, 45 min, PT7H30M
_UNIT_DURATION = re.compile(
    r"(?:\d+(?:\.\d+)? ?(?:days?|d|hours?|hr|h|minutes?|min|m|seconds?|sec|s),? ?)+"
    r"|P(?:\d+D)?T(?:\d+(?:\.\d+)?[HMS])+"
)
_AMBIGUOUS_DURATION = re.compile(r"[\d.]+ ?[ms]")  # meters or months; a decade


def find_date_format(values: pd.Series) -> str | None:
    """Return ``ISO``, ``MONTH_NAME``, ``DURATION``, ``MINUTES``, a pattern of ``strptime``, or None."""
    if isinstance(values.dtype, pd.CategoricalDtype) or is_numeric(values.dtype):
        return None
    inferred_type = pd.api.types.infer_dtype(values)
    if inferred_type.startswith("time"):
        return DURATION
    if inferred_type in ("date", "datetime", "datetime64", "period"):
        return ISO
    if inferred_type != "string" or not (
        cells := [cell.strip() for cell in values.dropna().unique() if cell.strip()]
    ):
        return None
    min_count = _MIN_MATCHING_FRACTION * len(cells)
    fractions = [match[1] for cell in cells if (match := _MINUTES_DURATION.fullmatch(cell))]
    if len(fractions) > min_count and any(fractions):
        return MINUTES
    if sum(bool(_YEAR_FIRST.fullmatch(cell)) for cell in cells) > min_count:
        return ISO
    if len(durations := list(filter(_is_duration, cells))) > min_count:
        _check_field_counts(values.name, durations)
        return DURATION
    for pattern in (_NAMED_MONTH, _YEAR_LAST):
        if len(matches := [match for cell in cells if (match := pattern.fullmatch(cell))]) > min_count:
            _check_century(values.name, matches)
            return MONTH_NAME if pattern is _NAMED_MONTH else _find_year_last_format(values, matches)
    return None


def find_clear_date_format(values: pd.Series) -> str | None:
    """As ``find_date_format``, but None for a few values of text that may be the levels of a factor."""
    try:
        if date_format := find_date_format(values):
            convert_to_days(values, date_format)
    except InputError:
        if values.nunique() > _MAX_FACTOR_LEVELS:
            raise
        return None
    if (
        date_format is None
        or date_format in (ISO, MONTH_NAME)
        or pd.api.types.infer_dtype(values) != "string"
    ):
        return date_format
    return date_format if values.nunique() > _MAX_FACTOR_LEVELS else None


def convert_to_days(values: pd.Series, date_format: str) -> Float64Array:
    """Return the days of durations, or those since 1 January 1970, with NaN for a missing value."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if pd.api.types.infer_dtype(values) in ("string", "time"):
        values = values.astype(object).map(lambda cell: str(cell).strip() or None, na_action="ignore")
    if date_format == MINUTES:
        text = values.astype("string").str.replace(r"^(\d+):([\d.]+)$", r"\1 minutes \2 seconds", regex=True)
        spans = pd.to_timedelta(text.astype(object).map(_normalize_duration), errors="coerce")
    elif date_format == DURATION:
        spans = pd.to_timedelta(
            values.map(_normalize_duration) if values.dtype.kind == "O" else values, errors="coerce"
        )
    elif date_format == MONTH_NAME:
        spans = (
            pd.to_datetime(values.map(_normalize_date), format="mixed", errors="coerce", utc=True) - _EPOCH
        )
    else:
        spans = pd.to_datetime(values, format=date_format, errors="coerce", utc=True) - _EPOCH
    if len(invalid := values[spans.isna().to_numpy() & values.notna().to_numpy()]):
        raise InputError(
            f"Column {values.name!r} holds {'durations' if date_format in (DURATION, MINUTES) else 'dates'}, but "
            f"{values.index.name or 'row'} {invalid.index[0]} has {invalid.iloc[0]!r}. Correct it, or drop it (--drop)."
        )
    return (spans / _DAY).to_numpy(dtype=np.float64, na_value=np.nan)


def convert_to_numbers(values: pd.Series) -> Float64Array:
    """Return a column of numbers as floats, and one of dates or durations as days."""
    date_format = find_date_format(values)
    return to_float_column(values) if date_format is None else convert_to_days(values, date_format)


def describe_days(name: Hashable, date_format: str) -> str:
    """Return the remark that the column ``name`` was converted."""
    unit = _UNITS.get(date_format, "days since 1970")
    return f"{name} enters as a number of {unit}."


def _is_duration(cell: str) -> bool:
    return bool(
        _CLOCK_DURATION.fullmatch(cell)
        or (_UNIT_DURATION.fullmatch(cell) and not _AMBIGUOUS_DURATION.fullmatch(cell))
    )


def _check_field_counts(name: Hashable, durations: list[str]) -> None:
    """Refuse a mixture such as 58:30 and 1:02:10, in which the former could be minutes or hours."""
    by_colon_count = {cell.count(":"): cell for cell in durations}
    if {1, 2} <= by_colon_count.keys():
        raise InputError(
            f"Column {name!r} has the durations {by_colon_count[1]} and {by_colon_count[2]}, so the former could begin "
            "with hours or with minutes. Write all as hours:minutes:seconds, or drop the column (--drop)."
        )


def _check_century(name: Hashable, matches: list[re.Match[str]]) -> None:
    """Refuse years of two digits that the pivot would split, as it would the birth years 40 to 99."""
    years = np.unique(
        [(int(match["year"]) - _CENTURY_PIVOT) % 100 for match in matches if len(match["year"]) == 2]
    )
    if len(years) > 1 and np.diff(years).max() >= 100 - np.ptp(years):
        raise InputError(
            f"Column {name!r} holds dates such as {matches[0][0]}, whose century is unclear. Write the years with four "
            "digits, or drop the column (--drop)."
        )


def _normalize_duration(cell: object) -> object:
    """Return text that ``pandas.to_timedelta`` reads, or None for text that is no duration."""
    if not isinstance(cell, str):
        return cell
    if match := _CLOCK_DURATION.fullmatch(cell):
        return "{} days {} hours {} minutes {} seconds".format(*match.groups("0"))
    return cell if _UNIT_DURATION.fullmatch(cell) else None


def _normalize_date(cell: object) -> object:
    """Return a date with a month's name in ISO order. Other text is returned only if it is in that order."""
    if not isinstance(cell, str) or _YEAR_FIRST.fullmatch(cell):
        return cell
    if not (match := _NAMED_MONTH.fullmatch(cell)):
        return None
    year = int(match["year"])
    year += 0 if year >= 100 else 1900 if year >= _CENTURY_PIVOT else 2000
    month = _MONTHS.index(match["month"].lower()) + 1
    return f"{year}-{month:02}-{int(match['day'] or match['later_day']):02} {match['time'] or ''}".strip()


def _find_year_last_format(values: pd.Series, matches: list[re.Match[str]]) -> str:
    """Either the day or the month comes first, and only a day above 12 tells which."""
    separator, year, time, seconds, meridiem = matches[0].groups()
    time_format = (" %I:%M" if meridiem else " %H:%M") + ":%S" * bool(seconds) + " %p" * bool(meridiem)
    suffix = ("%Y" if len(year) == 4 else "%y") + time_format * bool(time)
    formats = [separator.join([*order, suffix]) for order in (("%d", "%m"), ("%m", "%d"))]
    cells = pd.Series([match[0] for match in matches])
    by_day, by_month = (pd.to_datetime(cells, format=pattern, errors="coerce") for pattern in formats)
    if by_day.count() == by_month.count() and separator != "." and not by_day.equals(by_month):
        raise InputError(
            f"Column {values.name!r} holds dates such as {cells[0]}, which do not show whether the day or the month "
            "comes first. Write them as 2024-12-31, or take them as categories (--factor)."
        )
    return formats[int(by_month.count() > by_day.count())]
