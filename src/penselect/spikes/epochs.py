"""Epochs and labeled states from a file."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_list, reject_unused_options
from penselect.data.encoder import encode_column
from penselect.errors import InputError
from penselect.io.tables.frames import find_column_by_alias, find_indices_by_name, to_float_column
from penselect.io.tables.numbers import is_number
from penselect.io.tables.options import FileOptions
from penselect.io.tables.read import has_own_types, read_file
from penselect.spikes.binning import as_epochs
from penselect.spikes.io.clock import parse_rate_from_name, split_words
from penselect.spikes.io.nwb import is_nwb_file, read_intervals

if TYPE_CHECKING:
    from pynwb import NWBFile

States = dict[Hashable, Float64Array]

_STARTS = ("start", "starttime", "onset", "begin", "from")
_ENDS = ("end", "endtime", "stop", "stoptime", "offset", "to")
_COUNTS = frozenset(["frame", "frames", "sample", "samples", "index", "idx"])
_STATES = ("state", "stage", "label", "condition", "trial type", "stimulus", "epoch", "name", "tags")


def read_epochs(
    path: "str | Path | NWBFile",
    *,
    names: Sequence[Hashable] | None = None,
    state_column: Hashable | None = None,
    epoch_table: str | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> States:
    """Read a table of ``start``, ``end`` and perhaps ``state``, with or without a header, or those of an NWB file.

    Parameters
    ----------
    path : path or NWBFile
        Times are seconds, unless the header names a unit.
    names : list, optional
        The state of each row or, if the file has states, a new name for each of those. Equal names make one state.
    state_column : name, optional
        The column of states, if it has no usual name.
    epoch_table : str, optional
        An NWB file's table of intervals. By default "epochs", or else "trials".
    decimal, sheet, encoding
        For a table, as in ``read_table``.

    Returns
    -------
    dict
        Each state's (start, end) pairs, in order of first appearance. Without states, each row is one,
        numbered from 1; an NWB table other than the epochs is then one state, under the table's name.

    Examples
    --------
    >>> read_epochs("examples/session/states.csv")["wake"].tolist()
    [[300.0, 600.0]]
    """
    if is_nwb_file(path) or Path(path).suffix.lower() == ".nwb":
        reject_unused_options("an NWB file", decimal=decimal, sheet=sheet, encoding=encoding)
        return _rename_states(_read_nwb_states(*read_intervals(path, epoch_table), state_column), names)
    reject_unused_options("a file that is not NWB", epoch_table=epoch_table)
    frame = _read_table(path, FileOptions(decimal=decimal, sheet=sheet, encoding=encoding))
    try:
        pairs, others = _parse_intervals(frame)
        state = _find_state_column(frame, state_column)
        if state is None and len(others) > 1:
            raise InputError(
                f"Which column holds the states: {format_list(others)}? Name it with --state-column."
            )
        return _rename_states(
            _group_by_state(pairs, frame, next(iter(others), None) if state is None else state), names
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _rename_states(states: States, names: Sequence[Hashable] | None) -> States:
    if names is None:
        return states
    is_list = isinstance(names, Collection) and not isinstance(names, str | Mapping | Set)
    if not is_list or len(names) != len(states):
        raise InputError(
            f"names (--names) must be a list of {len(states)}, one for each of {format_list(states)}."
        )
    spans: dict[Hashable, list[Float64Array]] = {}
    for name, own in zip(names, states.values(), strict=True):
        spans.setdefault(name, []).append(own)
    return {name: np.vstack(own) for name, own in spans.items()}


def _read_table(path: str | Path, options: FileOptions) -> pd.DataFrame:
    """Two times are no header, however unlike those below; and anything else is one."""
    if has_own_types(path):
        return read_file(path, options)
    frame = read_file(path, replace(options, header=False))
    if sum(is_number(str(cell)) for cell in frame.iloc[0]) < 2:
        return read_file(path, replace(options, header=True))
    return frame


def _read_nwb_states(name: str, frame: pd.DataFrame, state_column: Hashable | None) -> States:
    pairs, _ = _parse_intervals(frame)
    state = _find_state_column(frame, state_column)
    if state is None and name != "epochs":
        return {name: as_epochs(pairs)}
    if state is not None:
        frame = frame.fillna({state: "unlabeled"}) if frame[state].dtype.kind == "O" else frame
    return _group_by_state(pairs, frame, state)


def _parse_intervals(frame: pd.DataFrame) -> tuple[Float64Array, list[Hashable]]:
    """Each row's start and end in seconds, and the columns that play no part in them."""
    start, end, length = (
        _find_time_column_by_prefix(frame, words) for words in (_STARTS, _ENDS, ("duration",))
    )
    numbers = [name for name in frame.columns if frame[name].dtype.kind in "iuf"]
    if len(numbers) >= 2 and not isinstance(numbers[0], str):
        start, end = numbers[:2]
        if len(numbers) > 2 and (frame[end] < frame[numbers[2]]).all():
            raise InputError("Which columns are the start and the end? Add a header that names them.")
    if start is None or (end is None and length is None):
        raise InputError(
            f"The columns must be start and end (or duration), in seconds, and are {format_list(frame.columns)}."
        )
    used = [start, length if end is None else end]
    rates = [parse_rate_from_name(f"{name} {frame.attrs.get('units', {}).get(name, '')}") for name in used]
    shared = rates[0] or rates[1] or 1.0  # A unit that only one of the two names is that of both.
    starts, second = (
        to_float_column(frame[name]) / (rate or shared) for name, rate in zip(used, rates, strict=True)
    )
    others = [
        name for name in frame.columns if not {*_STARTS, *_ENDS, "duration"} & set(split_words(str(name))[:1])
    ]
    pairs = np.column_stack([starts, starts + second if end is None else second])
    return pairs, [name for name in others if name not in used]


def _find_time_column_by_prefix(frame: pd.DataFrame, openings: tuple[str, ...]) -> Hashable | None:
    """The column of times whose name opens with the earliest of some words. Frames and samples are no times."""
    words = {name: split_words(re.sub(r"\d+", " ", str(name))) for name in frame.columns}
    times = [name for name, own in words.items() if own and not _COUNTS.intersection(own)]
    return next((name for opening in openings for name in times if words[name][0] == opening), None)


def _find_state_column(frame: pd.DataFrame, given: Hashable | None) -> Hashable | None:
    if given is None:
        return find_column_by_alias(frame, _STATES)
    return frame.columns[find_indices_by_name(list(frame.columns), [given], "state_column")[0]]


def _group_by_state(pairs: Float64Array, frame: pd.DataFrame, state: Hashable | None) -> States:
    if state is None:
        return {row: as_epochs(pair) for row, pair in enumerate(pairs, 1)}
    column = frame[state]
    if column.isna().any():
        raise InputError(
            f"{(frame.index.name or 'row').capitalize()} {frame.index[column.isna()][0]} has no state."
        )
    states = encode_column(column)
    levels = states.levels.tolist()
    return {
        levels[code]: as_epochs(pairs[states.codes == code]) for code in dict.fromkeys(states.codes.tolist())
    }
