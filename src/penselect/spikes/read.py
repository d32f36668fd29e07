"""One entry point for every source of sorted spikes."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from penselect._utils.validation import check_between, check_flags, format_list, reject_unused_options
from penselect.errors import InputError
from penselect.io.tables.files import HDF5_SUFFIXES
from penselect.io.tables.frames import as_frame, normalize_name
from penselect.io.tables.options import FileOptions
from penselect.io.tables.read import read_file
from penselect.spikes.io.alf import list_sortings, read_alf
from penselect.spikes.io.arrays import read_npz
from penselect.spikes.io.clock import check_start_time
from penselect.spikes.io.lists import from_table
from penselect.spikes.io.matlab import read_matlab
from penselect.spikes.io.names import TIMES
from penselect.spikes.io.neuroscope import list_sessions, read_neuroscope
from penselect.spikes.io.nwb import is_nwb_file, read_nwb
from penselect.spikes.io.objects import from_object
from penselect.spikes.io.phy import PHY_FILES, read_phy
from penselect.spikes.io.unit_files import find_unit_files, read_unit_files
from penselect.spikes.silence import remove_interruptions
from penselect.spikes.trains import SpikeTrains

SpikeSource: TypeAlias = Any
"""A path, or an object of any of the optional libraries that ``read_spikes`` lists."""

Reader = Callable[[float | None], SpikeTrains]
"""Reads one source, given the sampling rate if there is one."""

_BY_SUFFIX = {".nwb": read_nwb, ".npz": read_npz, ".mat": read_matlab}
_CELLEXPLORER = ".spikes.cellinfo.mat"


def read_spikes(
    source: SpikeSource,
    *,
    sampling_rate: float | None = None,
    label_file: str | Path | None = None,
    keep_silence: bool = False,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> SpikeTrains:
    """Read sorted spikes, keeping the units' own ids, shanks and depths. Units labeled noise are dropped.

    Parameters
    ----------
    source : path or object
        A Neuroscope session; a Phy, Kilosort or IBL folder; an NWB, ``.npz`` or MATLAB file, or a folder with
        just one; a folder with a numbered text file for each unit;
        a table or frame of times and units; an ``NWBFile``; a pynapple ``TsGroup``; a SpikeInterface
        sorting or analyzer; Neo spike trains; or a mapping from units to times.
    sampling_rate : float, optional
        In Hz, for times that are not seconds: 1000 for milliseconds. It overrides the one in the files.
    label_file : path, optional
        For Phy, a table of clusters and labels to use in place of Phy's and Kilosort's own.
    keep_silence : bool
        Whether to keep long intervals in which no unit fires, which are otherwise taken as not recorded.
    decimal, sheet, encoding
        For a table, as in ``read_table``.

    Returns
    -------
    SpikeTrains

    Examples
    --------
    >>> read_spikes("examples/session")
    SpikeTrains(10 units, 16,450 spikes)
    """
    if sampling_rate is not None:
        check_between("sampling_rate", sampling_rate)
    check_flags(keep_silence=keep_silence)
    is_path = isinstance(source, str | os.PathLike)
    try:
        reader = (
            _choose_path_reader(Path(source), label_file)
            if is_path
            else _choose_object_reader(source, label_file)
        )
        if reader is None:
            reader = partial(
                _read_tables, source, FileOptions(decimal=decimal, sheet=sheet, encoding=encoding)
            )
        else:
            reject_unused_options(
                "spikes that are not a saved table", decimal=decimal, sheet=sheet, encoding=encoding
            )
        spikes = reader(sampling_rate)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or source}: {error.strerror}.") from error
    if spikes is source:
        return spikes
    spikes = spikes.without(
        {unit: "labeled noise" for unit, label in spikes.labels.items() if label == "noise"}
    )
    if spikes.n_spikes:
        check_start_time(spikes.span[0])
    elif is_path:
        raise InputError(f"{source} holds no sorted spikes.")
    return spikes if keep_silence else remove_interruptions(spikes)


def is_spike_table(path: Path) -> bool:
    """Whether a path is read as a table of spikes, or as one for each unit, and not as another format."""
    try:
        return _choose_path_reader(path, None) is None
    except OSError:  # Reading it will say why.
        return False


def _read_tables(path: str | Path, options: FileOptions, sampling_rate: float | None) -> SpikeTrains:
    if Path(path).is_dir() and find_unit_files(Path(path)):
        return read_unit_files(Path(path), options, sampling_rate)
    return from_table(read_file(path, options), sampling_rate)


def _choose_object_reader(source: SpikeSource, label_file: str | Path | None) -> Reader:
    reject_unused_options("anything but a Phy or Kilosort folder", label_file=label_file)
    if isinstance(source, SpikeTrains):
        return partial(_as_they_are, source)
    if is_nwb_file(source):
        return partial(read_nwb, source)
    is_table_of_lists = (
        type(source) is dict
        and not set(map(normalize_name, source)).isdisjoint(map(normalize_name, TIMES))
        and len({np.shape(column) for column in source.values()}) == 1
    )
    if hasattr(type(source), "columns") or is_table_of_lists:
        return partial(from_table, as_frame(source))
    return partial(from_object, source)


def _as_they_are(spikes: SpikeTrains, sampling_rate: float | None) -> SpikeTrains:
    reject_unused_options("SpikeTrains, which are in seconds", sampling_rate=sampling_rate)
    return spikes


def _choose_path_reader(path: Path, label_file: str | Path | None) -> Reader | None:
    """The reader of a path's format; None for a table."""
    folder = path.parent if path.name in PHY_FILES else path
    if (folder / "spike_times.npy").is_file():
        return partial(read_phy, folder, label_file=Path(label_file) if label_file else None)
    if label_file:
        raise InputError(f"A label file goes with a Phy or Kilosort folder, and {path} is none.")
    if list_sessions(path):
        return partial(read_neuroscope, path)
    if list_sortings(path):
        return partial(read_alf, path)
    if path.is_dir() and path.suffix.lower() != ".parquet" and not any(path.glob("*.parquet")):
        if not (files := _list_spike_files(path)) and find_unit_files(path):
            return None
        path = _get_only_file(path, files)
    if path.suffix.lower() in HDF5_SUFFIXES:
        raise InputError(
            f"{path} is an HDF5 file, whose layout differs between programs. If it is NWB or MATLAB, give it the suffix "
            ".nwb or .mat. Otherwise load it in Python, as with h5py or SpikeInterface, and pass read_spikes a mapping from "
            "units to times."
        )
    reader = _BY_SUFFIX.get(path.suffix.lower())
    return reader and partial(reader, path)


def _list_spike_files(directory: Path) -> list[Path]:
    visible = [file for file in directory.iterdir() if file.name[0] != "."]
    return (
        [file for file in visible if file.suffix.lower() in (".nwb", ".npz")]
        or [file for file in visible if file.name.endswith(_CELLEXPLORER)]
        or [file for file in visible if file.suffix.lower() == ".mat"]
    )


def _get_only_file(directory: Path, files: list[Path]) -> Path:
    if len(files) > 1:
        raise InputError(
            f"{directory} holds several recordings: {format_list(sorted(file.name for file in files))}. Name one file."
        )
    if not files:
        raise InputError(
            f"{directory} holds no .res and .clu files, no spike_times.npy or spikes.times.npy, no NWB, .npz or "
            "MATLAB file, and no numbered text files of one unit each. Name one file."
        )
    return files[0]
