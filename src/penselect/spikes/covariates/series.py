"""Time series in the forms that users have them: arrays, tables, pynapple's objects, and those of NWB."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.frames import (
    as_frame,
    find_column_by_alias,
    find_indices_by_name,
    normalize_name,
    to_float_column,
)
from penselect.io.tables.read import read_table
from penselect.spikes.io.clock import parse_rate_from_name
from penselect.spikes.io.nwb import is_nwb_file, open_nwb
from penselect.spikes.times import as_seconds, is_pynapple

if TYPE_CHECKING:
    from pynwb import NWBFile

_TIMES = ("time", "times", "t", "timestamp", "timestamps", "seconds")
_AXES = ("x", "y", "z")


class Series(NamedTuple):
    """Increasing seconds, and a line of values for each."""

    times: Float64Array
    values: pd.DataFrame


def read_series(
    source: "str | Path | NWBFile", names: Sequence[Hashable] | None = None
) -> dict[Hashable, Series]:
    """Read covariates for ``SpikeTrains.given``: a table with a column of times, or the time series of an NWB file.

    Parameters
    ----------
    source : path or NWBFile
        In a table, the columns x, y and z are one series, named "position". Times are seconds, unless their header names
        a unit.
    names : list, optional
        The series to take. By default all of a table's. An NWB file needs them.

    Returns
    -------
    dict
        Each series' times and values.
    """
    if not is_nwb_file(source) and Path(source).suffix.lower() != ".nwb":
        found = as_series(read_table(source, missing=[]))
        return {name: found[name] for name in _resolve_names(list(found), names or list(found))}
    with open_nwb(source) as file:
        series = {own.name: own for own in file.objects.values() if _is_nwb_series(own)}
        if not names:
            raise InputError(
                f"Name the series to take (--given). The file has {format_list(series, 30) or 'none'}."
            )
        return {name: _convert_series(name, series[name]) for name in _resolve_names(list(series), names)}


def as_series(given: Any) -> dict[Hashable, Series]:
    """From a mapping of names to series, or from one table of several."""
    if isinstance(given, Mapping):
        return {name: _convert_series(name, own) for name, own in given.items()}
    if _is_nwb_series(given):
        return {given.name: _convert_series(given.name, given)}
    if not hasattr(given, "columns"):
        raise InputError(
            'Name each series, as in {"position": (times, values)}, or give a table with a column of times.'
        )
    times, values = _convert_series("The table", given)
    axes = [name for name in values.columns if normalize_name(name) in _AXES]
    found: dict[Hashable, Series] = {"position": Series(times, values[axes])} if axes else {}
    return found | {name: Series(times, values[[name]]) for name in values.columns if name not in axes}


def _resolve_names(names: list[Hashable], requested: Sequence[Hashable]) -> list[Hashable]:
    return [names[index] for index in find_indices_by_name(names, requested, "series")]


def _is_nwb_series(given: object) -> bool:
    return hasattr(type(given), "get_timestamps")


def _convert_series(name: Hashable, given: Any) -> Series:
    try:
        times, values = _extract_times_and_values(given)
        seconds = as_seconds(times)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from error
    if seconds.shape != (len(values),):
        raise InputError(f"{name} must have one time for each of its {len(values):,} values.")
    seconds, firsts = np.unique(seconds, return_index=True)
    is_timed = np.isfinite(seconds)
    if is_timed.sum() < 2:
        raise InputError(f"{name} needs two or more times.")
    return Series(seconds[is_timed], values.iloc[firsts[is_timed]])


def _extract_times_and_values(given: Any) -> tuple[Any, pd.DataFrame]:
    if _is_nwb_series(given):
        # In pynwb 3, get_timestamps fails on an array of timestamps.
        times = given.get_timestamps() if given.timestamps is None else given.timestamps
        return times[:], pd.DataFrame(given.get_data_in_units())
    if is_pynapple(given):
        return given.t, pd.DataFrame(np.asarray(given.d), columns=getattr(given, "columns", None))
    if isinstance(given, tuple) and len(given) == 2:
        return given[0], pd.DataFrame(given[1])
    if isinstance(given, pd.Series):
        given = given.to_frame()
    if not hasattr(given, "columns"):
        raise TypeError("a series is (times, values), a table with times, or an object of pynapple or NWB.")
    frame = as_frame(given)
    if (column := find_column_by_alias(frame, _TIMES)) is not None:
        return to_float_column(frame[column]) / (parse_rate_from_name(str(column)) or 1.0), frame.drop(
            columns=[column]
        )
    if isinstance(frame.index, pd.RangeIndex):
        raise TypeError(f"it needs a column or an index of times, named {format_list(_TIMES)} or the like.")
    return frame.index.to_numpy(), frame
