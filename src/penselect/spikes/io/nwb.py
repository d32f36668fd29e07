"""NWB files and ``NWBFile`` objects: their units, and their tables of intervals."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from penselect._utils.validation import format_count, format_list, make_missing_extra_error
from penselect.errors import InputError
from penselect.spikes.binning import as_epochs, check_in_seconds, subtract_epochs, unite_epochs
from penselect.spikes.io.clock import convert_to_seconds
from penselect.spikes.io.labels import extract_unit_metadata, is_metadata_column
from penselect.spikes.trains import SpikeTrains

_INVALID = "invalid_times"

if TYPE_CHECKING:
    from hdmf.common import DynamicTable
    from pynwb import NWBFile


def is_nwb_file(source: object) -> bool:
    """Whether an object is pynwb's ``NWBFile``."""
    return getattr(type(source), "neurodata_type", None) == "NWBFile"


@contextmanager
def open_nwb(source: "str | Path | NWBFile") -> Iterator["NWBFile"]:
    """The ``NWBFile`` of a path, or the one given, with any failure to read it as an ``InputError``."""
    try:
        from pynwb import NWBHDF5IO
    except ImportError as error:
        raise make_missing_extra_error("NWB", "nwb") from error
    try:
        if is_nwb_file(source):
            yield source
        else:
            with NWBHDF5IO(str(source), "r") as file:
                yield file.read()
    except InputError:
        raise
    except Exception as error:  # HDF5 and the schema each have errors of their own, with no common base.
        raise InputError(f"{_format_source(source)} is not a readable NWB file: {error}") from error


def read_nwb(source: "str | Path | NWBFile", sampling_rate: float | None) -> SpikeTrains:
    """Read each unit's times, shank, label and observation intervals, without the times marked as invalid."""
    with open_nwb(source) as file:
        units = _find_units_table(file, _format_source(source))
        ids = np.asarray(units.id[:]).tolist()
        if len(set(ids)) < len(ids):
            raise InputError(f"{_format_source(source)} gives the same id to several units.")
        columns = {
            name: dict(zip(ids, units[name][:], strict=True))
            for name in units.colnames
            if name in ("spike_times", "obs_intervals") or is_metadata_column(name)
        }
        if "electrodes" in units.colnames:
            columns["channel group"] = dict(zip(ids, _get_electrode_groups(units), strict=True))
        invalid = _read_intervals(file.invalid_times) if file.invalid_times is not None else np.empty((0, 2))
    rate = sampling_rate or 1.0
    # A unit with no interval was observed throughout.
    observed = {
        unit: np.asarray(spans) / rate
        for unit, spans in columns.get("obs_intervals", {}).items()
        if len(spans)
    }
    spikes = SpikeTrains.from_trains(
        convert_to_seconds(columns["spike_times"], sampling_rate),
        observed=observed,
        epochs=unite_epochs(observed.values()) if len(observed) == len(ids) else None,
        **extract_unit_metadata(columns),
    )
    if observed and spikes.n_spikes:
        check_in_seconds(unite_epochs(observed.values()), spikes.span[1], spikes.n_spikes)
    return _drop_invalid_times(spikes, invalid / rate) if len(invalid) and spikes.n_spikes else spikes


def read_intervals(source: "str | Path | NWBFile", name: str | None) -> tuple[str, pd.DataFrame]:
    """A table of intervals and its name: by default the epochs, or else the trials, or else the only one."""
    with open_nwb(source) as file:
        tables = {
            own.name: own for own in (*file.intervals.values(), file.epochs, file.trials) if own is not None
        }
        for module in file.processing.values():
            tables = {own.name: own for own in module.data_interfaces.values() if _is_intervals(own)} | tables
        tables.pop(_INVALID, None)
        usual = [own for own in ("epochs", "trials") if own in tables] or list(tables)[: len(tables) == 1]
        name = name or next(iter(usual), None)
        if name not in tables:
            choices = f"Name one with --epoch-table: {format_list(tables)}" if tables else "It has none"
            raise InputError(
                f"{_format_source(source)} has no table of intervals named {name or 'epochs'}. {choices}."
            )
        table = tables[name]
        columns = {
            own: [_convert_cell(value) for value in table[own][:]]
            for own in table.colnames
            if own != "timeseries"
        }
    return str(name), pd.DataFrame(columns).dropna(axis=1, how="all")


def _format_source(source: "str | Path | NWBFile") -> str:
    return str(source) if isinstance(source, str | Path) else "The NWB file"


def _is_intervals(container: object) -> bool:
    return "start_time" in getattr(container, "colnames", ())


def _find_units_table(file: "NWBFile", name: str) -> "DynamicTable":
    """The file's own table, or else the one in a processing module."""

    def has_spikes(table: "DynamicTable") -> bool:
        return "spike_times" in getattr(table, "colnames", ()) and len(table) > 0

    if has_spikes(file.units):
        return file.units
    tables = {
        f"{module.name}/{own.name}": own
        for module in file.processing.values()
        for own in module.data_interfaces.values()
        if has_spikes(own)
    }
    if not tables:
        raise InputError(f"{name} has no units table with spike times.")
    if len(tables) > 1:
        raise InputError(
            f"{name} has several tables of units: {format_list(tables)}. In Python, pass read_spikes a mapping from the "
            "units of one to their times."
        )
    return next(iter(tables.values()))


def _get_electrode_groups(units: "DynamicTable") -> list[str | None]:
    """The group of each unit's first electrode."""
    column = units["electrodes"]
    region = getattr(column, "target", column)  # A unit may have several electrodes, or the column just one.
    rows = np.asarray(region.data[:])
    ends = np.asarray(column.data[:], dtype=np.int64) if region is not column else np.arange(1, len(rows) + 1)
    groups = region.table["group"][:]
    return [
        groups[rows[start]] if start < end else None for start, end in zip([0, *ends], ends, strict=False)
    ]


def _read_intervals(table: "DynamicTable") -> np.ndarray:
    return np.column_stack([table["start_time"][:], table["stop_time"][:]])


def _convert_cell(value: Any) -> Any:
    """A table's cell as one value. An epoch's tags are joined."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(str(_convert_cell(own)) for own in value) or None
    return value if pd.api.types.is_scalar(value) else None


def _drop_invalid_times(spikes: SpikeTrains, invalid: np.ndarray) -> SpikeTrains:
    spans = as_epochs(invalid, join=True)
    check_in_seconds(spans, spikes.span[1], spikes.n_spikes)
    recorded = np.array([spikes.span]) if spikes.epochs is None else spikes.epochs
    if not len(valid := subtract_epochs(recorded, spans)):
        raise InputError("The file marks all of the recording as invalid.")
    lost = np.diff(recorded).sum() - np.diff(valid).sum()
    if not lost:
        return spikes
    spikes = spikes.within(valid)
    spikes.remarks += (
        f"Left out, as the file marks it invalid: {lost:,.4g} s in {format_count(len(spans), 'interval')}.",
    )
    return spikes
