"""Named arrays of spikes: ``.npz`` files, among them pynapple's and SpikeInterface's."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Hashable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from penselect._utils.types import Labels
from penselect._utils.validation import format_list, reject_unused_options
from penselect.errors import InputError
from penselect.io.tables.files import NPY_ERRORS, check_size, read_bytes
from penselect.io.tables.frames import normalize_name
from penselect.spikes.grouping import split_by_unit
from penselect.spikes.io.clock import Trains, convert_to_seconds
from penselect.spikes.io.labels import extract_unit_metadata, is_metadata_column
from penselect.spikes.io.lists import from_table
from penselect.spikes.io.names import KNOWN_KEYS
from penselect.spikes.io.objects import check_one_segment
from penselect.spikes.trains import SpikeTrains

Arrays = Mapping[str, Labels]

_PYNAPPLE = ("t", "index", "start", "end")
_SPIKEINTERFACE = ("spike_indexes_seg0", "spike_labels_seg0", "unit_ids", "sampling_frequency", "num_segment")
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, OSError, *NPY_ERRORS)


def read_npz(path: Path, sampling_rate: float | None) -> SpikeTrains:
    """Read a saved ``TsGroup`` or sorting, or else arrays named like a table's columns. Nothing is unpickled."""
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), path)
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            arrays = {
                name: np.lib.format.read_array(archive.open(f"{name}.npy"), allow_pickle=False).ravel()
                for name in names
                if name in (*_PYNAPPLE, *_SPIKEINTERFACE, "keys")
                or normalize_name(name) in KNOWN_KEYS
                or is_metadata_column(name)
            }
        if arrays.keys() >= set(_PYNAPPLE):
            reject_unused_options("pynapple's file, which is in seconds", sampling_rate=sampling_rate)
            return _from_pynapple(arrays, pickled="_metadata" in names)
        if arrays.keys() >= set(_SPIKEINTERFACE):
            return _from_spikeinterface(arrays, sampling_rate)
    except InputError:
        raise
    except (*_DAMAGE, IndexError) as error:
        raise InputError(f"{path} is not a readable .npz file: {error}") from error
    spikes = from_arrays(arrays, sampling_rate)
    if spikes is None:
        raise InputError(
            f"{path} needs arrays named times and units, of one length. It has {format_list(names)}."
        )
    return spikes


def from_arrays(arrays: Arrays, sampling_rate: float | None) -> SpikeTrains | None:
    """Read the arrays that have a value for each spike as a table, and those with one for each unit as details."""
    known = {name: array for name, array in arrays.items() if normalize_name(name) in KNOWN_KEYS}
    lengths = Counter(map(len, known.values()))
    n_spikes = max((length for length, count in lengths.items() if count > 1), default=0)
    if not n_spikes:
        return None
    columns = {
        name: array
        for name, array in arrays.items()
        if len(array) == n_spikes and (name in known or is_metadata_column(name))
    }
    spikes = from_table(pd.DataFrame(columns), sampling_rate)
    details = extract_unit_metadata(_index_by_unit(arrays, spikes.ids))
    spikes.labels |= {unit: str(label).lower() for unit, label in details["labels"].items()}
    spikes.shanks = spikes.shanks or details["shanks"]
    spikes.depths = spikes.depths or details["depths"]
    return spikes


def _index_by_unit(arrays: Arrays, ids: list[Hashable]) -> dict[str, dict[Hashable, object]]:
    return {
        name: dict(zip(ids, array, strict=True)) for name, array in arrays.items() if len(array) == len(ids)
    }


def _from_pynapple(arrays: Arrays, pickled: bool) -> SpikeTrains:
    trains = _order_trains(split_by_unit(arrays["t"], arrays["index"]), arrays.get("keys"))
    epochs = np.column_stack([arrays["start"], arrays["end"]])
    spikes = SpikeTrains.from_trains(
        trains, epochs=epochs, **extract_unit_metadata(_index_by_unit(arrays, list(trains)))
    )
    if pickled:
        spikes.remarks = (
            "Any labels and groups in this file are pickled, so they were not read, and no unit was dropped as "
            "noise. To use them, load it with pynapple and pass the TsGroup.",
        )
    return spikes


def _from_spikeinterface(arrays: Arrays, sampling_rate: float | None) -> SpikeTrains:
    check_one_segment(int(arrays["num_segment"][0]), "select_segment_sorting(sorting, 0)")
    rate = sampling_rate or float(arrays["sampling_frequency"][0])
    if not rate > 0:
        raise ValueError(f"its sampling frequency is {rate}")
    trains = convert_to_seconds(
        split_by_unit(arrays["spike_indexes_seg0"], arrays["spike_labels_seg0"]), rate
    )
    return SpikeTrains.from_trains(_order_trains(trains, arrays["unit_ids"]))


def _order_trains(trains: Trains, ids: Labels | None) -> Trains:
    """The trains in the order of the file's list of units, which also has the silent ones."""
    return trains if ids is None else {unit: np.empty(0) for unit in ids.tolist()} | trains
