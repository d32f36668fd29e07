"""Lists of spikes, one time and one unit to a row."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_count, format_list
from penselect.errors import InputError
from penselect.io.tables.frames import find_column_by_alias, normalize_name, to_float_column
from penselect.spikes.grouping import split_by_unit
from penselect.spikes.io import names
from penselect.spikes.io.clock import (
    RATE_ADVICE,
    check_plausible,
    convert_to_seconds,
    parse_rate_from_name,
    split_words,
)
from penselect.spikes.io.owners import identify_units
from penselect.spikes.io.trials import concatenate_trials, find_recorded_spans, has_time_overlap
from penselect.spikes.times import validate_spike_times
from penselect.spikes.trains import SpikeTrains

_MIN_WHOLE = 20  # Fewer times than this may be whole seconds by chance.
_MAX_CONDITIONS = 100
_CHANGES_PER_ROW = 1 / 3  # A property of each spike changes more often than this, and one of trials less.


def from_table(frame: pd.DataFrame, sampling_rate: float | None) -> SpikeTrains:
    """Read the columns of times and units, known by their names or, in two columns with no header, by their values.

    A table with electrodes and no units, as a multi-electrode array exports, has a unit for each electrode.
    """
    remarks = list(frame.attrs.get("remarks", ()))
    time, unit = _find_time_and_unit_columns(frame)
    heading = f"{time} {frame.attrs.get('units', {}).get(time, '')}".strip()
    frame = _filter_spike_rows(frame, time, unit)
    timed = frame[time].dtype.kind in "mM"
    ticks = validate_spike_times(frame[time] if timed else to_float_column(frame[time]))
    rate = _resolve_rate("seconds" if timed else heading, ticks, sampling_rate)
    _check_one_recording(frame, ticks)
    units, details = identify_units(frame, unit, ticks, remarks)
    keys = _find_trial_keys(frame, ticks, units)
    trials = _index_groups(frame, keys) if keys else None
    if trials is None:
        trains = convert_to_seconds(split_by_unit(ticks, units), rate)
    elif has_time_overlap(ticks, trials):
        times, details["epochs"] = concatenate_trials(ticks / (rate or 1.0), trials)
        trains = split_by_unit(times, units)
        if rate is None:
            check_plausible(trains)
        remarks.append(
            f"Times count within each {' and '.join(map(str, keys))}, so {format_count(trials.max() + 1, 'trial')} are "
            "laid end to end as epochs."
        )
    else:
        order = np.argsort(
            ticks, kind="stable"
        )  # The trials show that there is one clock, whatever the rows' order.
        trains = convert_to_seconds(split_by_unit(ticks[order], units.iloc[order]), rate)
        details["epochs"] = find_recorded_spans(ticks / (rate or 1.0), trials)
        if details["epochs"] is not None:
            remarks.append("No unit fires between the trials, so that time is left out.")
    spikes = SpikeTrains.from_trains(trains, **details)
    spikes.remarks = tuple(remarks)
    return spikes


def _find_time_and_unit_columns(frame: pd.DataFrame) -> tuple[Hashable, Hashable]:
    time = find_column_by_alias(frame, names.TIMES)
    unit = find_column_by_alias(frame, names.UNITS)
    channel = find_column_by_alias(frame, names.CHANNELS)
    if (
        unit is not None
        and normalize_name(unit) in ("id", "ids", "i")
        and len(frame) > _MIN_WHOLE
        and frame[unit].is_unique
    ):
        unit = None  # It numbers the spikes.
    unit = channel if unit is None else unit
    if frame.shape[1] == 2 and None in (time, unit):
        unit, time = _assign_two_columns(frame, time, unit)
    if time is None or unit is None or _is_time_column(frame[unit]):
        advice = (
            " If it holds one unit's times, name the directory of all such files."
            if frame.shape[1] == 1
            else ""
        )
        raise InputError(
            "A table of spikes needs columns named time and unit (or electrode), and a row for each spike. This one has "
            f"{format_list(frame.columns)}.{advice}"
        )
    return time, unit


def _assign_two_columns(
    frame: pd.DataFrame, time: Hashable | None, unit: Hashable | None
) -> tuple[Hashable | None, Hashable | None]:
    """Return the units' column and the times'. A column with another name, such as trial or amplitude, is no unit."""
    first, second = sorted(
        frame.columns, key=lambda name: (name == time, name != unit, frame[name].nunique())
    )
    is_unit = first == unit or not isinstance(first, str)
    is_time = second == time or normalize_name(second) not in names.KNOWN_KEYS
    return (first, second) if is_unit and is_time else (None, None)


def _is_time_column(column: pd.Series) -> bool:
    """Whether a column that would be the units is more times, as in a table with a column for each unit."""
    return column.dtype.kind == "f" and column[column % 1 > 0].nunique() > max(_MIN_WHOLE, column.count() / 2)


def _filter_spike_rows(frame: pd.DataFrame, time: Hashable, unit: Hashable) -> pd.DataFrame:
    """A row with neither a time nor a unit holds only notes, which some arrays write beside the spikes."""
    no_time = frame[time].isna()
    no_unit = frame[unit].isna()
    if (halves := no_time != no_unit).any():
        raise InputError(
            f"The spike in {frame.index.name or 'row'} {frame.index[halves][0]} has no time or no unit."
        )
    if no_time.all():
        raise InputError("No row has a time and a unit.")
    return frame[~no_time] if no_time.any() else frame


def _resolve_rate(heading: str, ticks: Float64Array, sampling_rate: float | None) -> float | None:
    """What a column's times must be divided by. None if nothing says, and they may be seconds."""
    stated = parse_rate_from_name(heading)
    if stated is not None and sampling_rate not in (None, stated):
        raise InputError(f"The times in {heading!r} have their own unit, so they take no sampling rate.")
    if stated is None and sampling_rate is None:
        named = set(split_words(heading)) & set(names.SAMPLES)
        parts = (ticks[:_MIN_WHOLE], ticks)  # The first few usually tell.
        if named or (len(ticks) > _MIN_WHOLE and all((own == np.floor(own)).all() for own in parts)):
            raise InputError(
                f"The times in {heading!r} look like sample numbers. {RATE_ADVICE}: 1 if they are seconds, 1000 if "
                "milliseconds."
            )
    return stated or sampling_rate


def _check_one_recording(frame: pd.DataFrame, times: Float64Array) -> None:
    name = find_column_by_alias(frame, names.RECORDINGS)
    if name is not None and has_time_overlap(times, recordings := _index_groups(frame, [name])):
        raise InputError(
            f"The column {name!r} names {recordings.max() + 1} recordings whose times overlap. Units must be "
            "recorded together: keep the rows of one."
        )


def _find_trial_keys(frame: pd.DataFrame, times: Float64Array, units: pd.Series) -> list[Hashable]:
    """The columns that together tell the trials apart. Trials may be numbered within blocks or conditions."""
    keys = [
        name
        for role in (names.BLOCKS, names.TRIALS)
        if (name := find_column_by_alias(frame, role)) is not None
    ]
    if not keys:
        return []
    condition = find_column_by_alias(frame, names.CONDITIONS)
    for name, column in frame.items():
        if name in keys or not 1 < column.nunique() <= _MAX_CONDITIONS:
            continue
        codes = pd.factorize(column)[0]
        is_steady = name == condition or np.mean(codes[1:] != codes[:-1]) < _CHANGES_PER_ROW
        is_units_own = pd.Series(codes).groupby(units.to_numpy()).nunique().max() == 1
        if not is_steady or is_units_own or normalize_name(name) in names.KNOWN_KEYS:
            continue
        if has_time_overlap(times, _index_groups(frame, [name, *keys]), _index_groups(frame, keys)):
            keys.insert(0, name)
    return keys


def _index_groups(frame: pd.DataFrame, keys: list[Hashable]) -> NDArray[np.intp]:
    return frame.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
