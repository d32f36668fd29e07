"""Recoding of the survey questions in which an empty cell means that an option was not chosen.

Checkboxes and lists of options become one column of 1 and 0 for each option. A single-choice question that was exported
with one column for each option becomes one column.
"""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from penselect._utils.types import BoolArray
from penselect._utils.validation import format_count, format_list
from penselect.io.tables.dropout import find_dropouts
from penselect.io.tables.numbers import is_number
from penselect.io.tables.one_hot import find_common_prefixes, find_one_hot_groups, name_group
from penselect.io.tables.option_lists import group_cells_by_option
from penselect.io.tables.profile import Profiles

_CHECK_MARKS = frozenset(
    ["1", "1.0", "x", "y", "yes", "true", "on", "checked", "selected", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}"]
)  # fmt: skip
_NEGATIONS = frozenset(["0", "0.0", "n", "no", "false", "off", "unchecked"])
_MAX_CHECKED_FRACTION = 0.9  # A value that fills more of its column may be a constant with missing values.
_MIN_LIST_FRACTION = 0.05  # of the filled cells list several options


class RecodedChoices(NamedTuple):
    """The new ``frame``; the ``options``, from each column of lists to the columns that replace it; and ``remarks``."""

    frame: pd.DataFrame
    options: dict[Hashable, list[str]]
    remarks: list[str]


def recode_choices(
    frame: pd.DataFrame, raw_frame: pd.DataFrame, profiles: Profiles, questions: Mapping[Hashable, str]
) -> RecodedChoices:
    """Recode checkboxes, expanded single-choice questions and lists of options.

    Parameters
    ----------
    frame : DataFrame
        With missing codes set to NaN. Those cells stay missing.
    raw_frame : DataFrame
        Before that, so that NaN is an empty cell.
    profiles : dict
    questions : mapping
        The upper name of each column, in a header of two rows.
    """
    if all(profile.lone_value is None and not profile.labels for profile in profiles.values()):
        return RecodedChoices(frame, {}, [])
    names = list(frame.columns)
    prefixes = [
        questions.get(name, prefix) for name, prefix in zip(names, find_common_prefixes(names), strict=True)
    ]
    checkboxes = _find_checkboxes(frame, raw_frame, profiles, prefixes)
    lists = _find_lists(frame, profiles)
    if not checkboxes and not lists:
        return RecodedChoices(frame, {}, [])
    recoder = _Recoder(frame, raw_frame, checkboxes.keys() | lists.keys())

    def get_indicator(index: int) -> BoolArray | None:
        is_option = checkboxes.get(names[index], "x") not in _CHECK_MARKS
        is_unused_option = names[index] in questions and not frame[names[index]].count()
        return frame[names[index]].notna().to_numpy() if is_option or is_unused_option else None

    for group in find_one_hot_groups(get_indicator, prefixes):
        members = names[group.start : group.stop]
        recoder.merge_options(members, name_group(members, prefixes[group.start], recoder.list_names()))
        checkboxes = {name: mark for name, mark in checkboxes.items() if name not in members}
    for is_checkbox, run in groupby(zip(names, prefixes, strict=True), lambda pair: pair[0] in checkboxes):
        if is_checkbox:
            recoder.recode_checkboxes(dict(run))
    if checkboxes:
        recoder.remarks.append(
            f"Read as tick boxes, 1 where filled and 0 where empty: {format_list(checkboxes, 20)}."
        )
    name_counts = Counter(
        [*recoder.list_names(), *(option for options in lists.values() for option in options)]
    )
    for name, options in lists.items():
        needs_prefix = any(name_counts[option] > 1 or option.isdigit() for option in options)
        recoder.split_lists(
            name,
            {f"{name}: {option}" if needs_prefix else option: cells for option, cells in options.items()},
        )
    return recoder.to_result()


def _find_checkboxes(
    frame: pd.DataFrame, raw_frame: pd.DataFrame, profiles: Profiles, prefixes: list[str]
) -> dict[Hashable, str]:
    """Return the mark of each column that has one value and empty cells, and is no constant with missing values.

    The mark is one such as 1 or x, or the end of the column's name, or a label in a block of such columns that share a
    prefix.
    """
    names = list(profiles)
    marks = {
        index: str(value).casefold()
        for index, profile in enumerate(profiles.values())
        if (value := profile.lone_value) is not None and raw_frame[names[index]].hasnans
    }
    checkboxes = {}
    for index, mark in marks.items():
        name = names[index]
        is_in_block = index - 1 in marks or index + 1 in marks
        filled_fraction = frame[name].notna().mean()
        is_nearly_constant = filled_fraction > _MAX_CHECKED_FRACTION
        # A few 1s alone may be all the values of a question that few were asked.
        is_ambiguous = is_nearly_constant or (is_number(mark) and filled_fraction < 1 - _MAX_CHECKED_FRACTION)
        is_check_mark = mark in _CHECK_MARKS and (is_in_block or not is_ambiguous)
        is_option_label = re.search(rf"(?<!\w){re.escape(mark)}\W*$", str(name).casefold()) or (
            is_in_block and prefixes[index] and not is_number(mark) and not is_nearly_constant
        )
        if is_check_mark or (is_option_label and mark not in _NEGATIONS):
            checkboxes[name] = mark
    return checkboxes


def _find_lists(frame: pd.DataFrame, profiles: Profiles) -> dict[Hashable, dict[str, list[str]]]:
    """Return, for each column of lists, the cells that have each option. Rare combinations stay levels."""
    lists = {}
    for name, profile in profiles.items():
        if options := group_cells_by_option(profile.labels):
            option_counts = Counter(cell for cells in options.values() for cell in cells)
            if frame[name].dropna().astype(object).map(option_counts).gt(1).mean() >= _MIN_LIST_FRACTION:
                lists[name] = options
    return lists


class _Recoder:
    """Collects the columns that replace each of ``choice_names``, and the remarks on them."""

    def __init__(self, frame: pd.DataFrame, raw_frame: pd.DataFrame, choice_names: set[Hashable]) -> None:
        self.frame = frame
        self.raw_frame = raw_frame
        self.choice_names = choice_names
        self.replacements: dict[Hashable, dict[Hashable, pd.Series]] = {
            name: {name: column} for name, column in frame.items()
        }
        self.options: dict[Hashable, list[str]] = {}
        self.remarks: list[str] = []
        self.is_dropout = np.zeros(len(frame), dtype=bool)

    def list_names(self) -> list[Hashable]:
        return [name for columns in self.replacements.values() for name in columns]

    def merge_options(self, names: list[Hashable], question: str) -> None:
        chosen = self.frame[names].notna().to_numpy()
        labels = np.array([next(iter(self.frame[name].dropna()), None) for name in names], dtype=object)
        answers = pd.Series(labels[chosen.argmax(axis=1)], self.frame.index).where(chosen.any(axis=1))
        self.replacements |= {name: {} for name in names}
        self.replacements[names[0]] = {question: answers.infer_objects()}
        self.remarks.append(
            f"No row has two of {format_list(names, 20)}, so they are one column: {question}."
        )

    def recode_checkboxes(self, prefixes: dict[Hashable, str]) -> None:
        """Recode adjacent checkboxes. A respondent may stop before all of them, or before those of one prefix."""
        is_checked = self.frame[list(prefixes)].notna()
        skipped_all = self._find_dropouts(is_checked.to_numpy(), list(prefixes))
        for _, question in groupby(prefixes, prefixes.get):
            names = list(question)
            is_dropout = skipped_all | self._find_dropouts(is_checked[names].to_numpy(), names)
            for name in names:
                self.replacements[name] = {
                    name: self._make_indicator(is_checked[name].to_numpy(), name, is_dropout)
                }

    def split_lists(self, name: Hashable, cells_by_column: dict[str, list[str]]) -> None:
        is_chosen = np.column_stack([self.frame[name].isin(cells) for cells in cells_by_column.values()])
        is_dropout = self._find_dropouts(is_chosen, [name])
        self.replacements[name] = {
            option: self._make_indicator(is_listed, name, is_dropout)
            for option, is_listed in zip(cells_by_column, is_chosen.T, strict=True)
        }
        self.options[name] = list(cells_by_column)
        self.remarks.append(
            f"{name} lists several answers, so each is a column of 1 and 0: {format_list(cells_by_column, 20)}."
        )

    def to_result(self) -> RecodedChoices:
        remarks = list(self.remarks)
        if dropout_count := int(self.is_dropout.sum()):
            remarks.append(
                f"{format_count(dropout_count, 'row')} chose no option and left the adjacent question empty, so those "
                "options are missing and not 0."
            )
        remarks[-1] += " Keep such columns as they are with --as-is (as_is=True)."
        columns = {name: column for columns in self.replacements.values() for name, column in columns.items()}
        return RecodedChoices(pd.DataFrame(columns, copy=False), self.options, remarks)

    def _find_dropouts(self, is_chosen: BoolArray, names: list[Hashable]) -> BoolArray:
        columns = self.raw_frame.columns
        start, stop = columns.get_loc(names[0]), columns.get_loc(names[-1]) + 1
        earlier, later = (
            (self.raw_frame[name].notna().to_numpy() for name in side if name not in self.choice_names)
            for side in (columns[:start][::-1], columns[stop:])
        )
        is_dropout = find_dropouts(is_chosen, later, next(earlier, None))
        self.is_dropout |= is_dropout
        return is_dropout

    def _make_indicator(self, is_chosen: BoolArray, source: Hashable, is_dropout: BoolArray) -> pd.Series:
        has_missing_code = self.frame[source].isna() & self.raw_frame[source].notna()
        return pd.Series(is_chosen.astype(np.int64), self.frame.index).mask(has_missing_code | is_dropout)
