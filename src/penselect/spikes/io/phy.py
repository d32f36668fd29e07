"""Phy and Kilosort folders."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from penselect._utils.types import Int64Array
from penselect._utils.validation import format_count, format_list
from penselect.errors import InputError
from penselect.io.tables.delimited import read_small_file_rows
from penselect.io.tables.files import read_array
from penselect.io.tables.frames import normalize_name
from penselect.io.tables.numbers import parse_any_number
from penselect.io.tables.text import read_text
from penselect.spikes.grouping import split_by_unit
from penselect.spikes.io.clock import RATE_ADVICE, convert_to_seconds
from penselect.spikes.io.labels import extract_unit_metadata, is_metadata_column
from penselect.spikes.trains import SpikeTrains

PHY_FILES = ("spike_times.npy", "spike_clusters.npy", "spike_templates.npy", "params.py")

_SUMMARY = "cluster_info.tsv"
_CURATION_FILES = ("cluster_groups.csv", "cluster_group.tsv")
_CHANNEL_FILES = {"shanks": "channel_shanks.npy", "depths": "channel_positions.npy"}
_IDS = frozenset(["clusterid", "cluster", "id", "unitid", "unit"])
_MAX_TITLES = 10
_RATE = re.compile(r"^sample_rate\s*=\s*(?:float\()?([\d_.eE+]+)\)?\s*(?:#.*)?$", re.MULTILINE)

Columns = dict[str, dict[int, str]]


def read_phy(folder: Path, sampling_rate: float | None, label_file: Path | None) -> SpikeTrains:
    """Read the clusters, with their labels, shanks and depths where the folder has them."""
    names = [name for name in ("spike_clusters.npy", "spike_templates.npy") if (folder / name).is_file()]
    if not names:
        raise InputError(
            f"{folder} has spike_times.npy, but neither spike_clusters.npy nor spike_templates.npy."
        )
    samples = load_integers(folder / "spike_times.npy")
    clusters = load_integers(folder / names[0])
    if len(samples) != len(clusters):
        raise InputError(
            f"{folder / 'spike_times.npy'} has {format_count(len(samples), 'spike')}, but {names[0]} has "
            f"{len(clusters):,}."
        )
    remarks: list[str] = []
    columns = _read_cluster_files(folder, remarks)
    details = extract_unit_metadata(columns)
    if label_file is not None:
        details["labels"] = extract_unit_metadata(
            _rename_label_column(_read_cluster_columns(label_file, remarks))
        )["labels"]
        if not details["labels"]:
            raise InputError(
                f"{label_file} has no labels. It needs two columns, or one named group or KSLabel."
            )
    details |= _locate_clusters(
        folder, columns, clusters, [key for key in _CHANNEL_FILES if not details[key]]
    )
    rate = sampling_rate or _read_sampling_rate(folder / "params.py")
    spikes = SpikeTrains.from_trains(convert_to_seconds(split_by_unit(samples, clusters), rate), **details)
    spikes.remarks = tuple(remarks)
    return spikes


def load_integers(path: Path) -> Int64Array:
    """A ``.npy`` file of one row or one column of whole numbers."""
    array = read_array(path)
    whole = array.dtype.kind in "iu" or (
        array.dtype.kind == "f" and np.isfinite(array).all() and not (array % 1).any()
    )
    if sum(length > 1 for length in array.shape) > 1 or not whole:
        raise InputError(
            f"{path} must hold a list of whole numbers, and holds {array.dtype} of shape {array.shape}."
        )
    return array.ravel().astype(np.int64)


def _read_cluster_columns(path: Path, remarks: list[str]) -> Columns:
    """The filled cells of a file of clusters, by the key of their column's name and by cluster."""
    rows = read_small_file_rows(path)
    if not rows:
        return {}
    keys = [[normalize_name(cell) for cell in row.cells] for row in rows[:_MAX_TITLES]]
    top = next((index for index, own in enumerate(keys) if _IDS.intersection(own)), 0)
    header, rows = (["id", "group"], rows) if rows[top].cells[0].isdigit() else (keys[top], rows[top + 1 :])
    id_place = next((index for index, key in enumerate(header) if key in _IDS), 0)
    columns: Columns = {key: {} for index, key in enumerate(header) if index != id_place and key}
    blank = []
    for line, cells, _ in rows:
        cluster = "".join(cells[id_place : id_place + 1])
        if not cluster:
            blank.append(line)
            continue
        number = parse_any_number(cluster)  # pandas writes 3.0 in a column that has a gap.
        if number is None or not number.is_integer():
            raise InputError(f"{path}, line {line}: {cluster!r} is no cluster number.")
        for key, cell in zip(header, cells, strict=False):
            if cell and key in columns:
                columns[key][int(number)] = cell
    if blank:
        remarks.append(
            f"In {path.name}, rows with no cluster number are left out: line {format_list(blank)}."
        )
    return columns


def _read_cluster_files(directory: Path, remarks: list[str]) -> Columns:
    """Merge Phy's summary and the files of single properties, such as ``cluster_KSLabel.tsv``. Later files win."""
    property_files = sorted(
        path.name
        for path in directory.glob("cluster_*.tsv")
        if is_metadata_column(path.stem.removeprefix("cluster_"))
    )
    merged: Columns = {}
    for name in (
        _SUMMARY,
        *(name for name in property_files if name not in _CURATION_FILES),
        *_CURATION_FILES,
    ):
        columns = _read_cluster_columns(directory / name, remarks) if (directory / name).is_file() else {}
        if name in (_SUMMARY, *_CURATION_FILES):
            columns = _rename_label_column(columns)
        for key, values in columns.items():
            # In Phy, a curator's group is newer than an exported quality.
            merged.setdefault("label" if key == "quality" else key, {}).update(values)
    return merged


def _rename_label_column(columns: Columns) -> Columns:
    """Give the curator's labels the key that ``extract_unit_metadata`` takes as such, whatever words they are."""
    is_only_column = len(columns) == 1 and not {"kslabel", "sh", "ch"} & columns.keys()
    return {
        "clustergroup" if is_only_column or key == "group" else key: values for key, values in columns.items()
    }


def _locate_clusters(
    directory: Path, columns: Columns, clusters: Int64Array, keys: list[str]
) -> dict[str, dict[int, Any]]:
    """Return, for the ``keys`` of ``_CHANNEL_FILES``, the value at each cluster's best channel, if the values differ."""
    by_channel = {key: _read_channel_values(directory, key) for key in keys}
    by_channel = {key: values for key, values in by_channel.items() if len(set(values)) > 1}
    channels = _find_peak_channels(directory, columns, clusters) if by_channel else {}
    by_cluster = {
        key: {cluster: values[channel] for cluster, channel in channels.items() if 0 <= channel < len(values)}
        for key, values in by_channel.items()
    }
    return {key: values for key, values in by_cluster.items() if len(set(values.values())) > 1}


def _read_channel_values(directory: Path, key: str) -> list[Any]:
    """Return each channel's shank, or its depth from the (x, y) positions. Empty without the file."""
    if not (path := directory / _CHANNEL_FILES[key]).is_file():
        return []
    if key == "shanks":
        return load_integers(path).tolist()
    positions = read_array(path)
    return positions[:, 1].tolist() if positions.shape[1:] == (2,) else []


def _find_peak_channels(folder: Path, summary: Columns, clusters: Int64Array) -> dict[int, int]:
    """Where each cluster's commonest template is largest, as a position among the sorted channels."""
    if not (folder / "templates.npy").is_file():
        # Phy's summary numbers the channels as the raw file does.
        raw = load_integers(file).tolist() if (file := folder / "channel_map.npy").is_file() else None
        stated = {cluster: int(own) for cluster, own in summary.get("ch", {}).items() if own.isdecimal()}
        return (
            stated
            if raw is None
            else {cluster: raw.index(own) for cluster, own in stated.items() if own in raw}
        )
    templates = read_array(folder / "templates.npy")
    of_spikes = load_integers(file) if (file := folder / "spike_templates.npy").is_file() else clusters
    if templates.ndim != 3 or not templates.size or len(of_spikes) != len(clusters):
        raise InputError(f"In {folder}, templates.npy and spike_templates.npy do not fit the spikes.")
    best = np.ptp(templates, axis=1).argmax(axis=1)
    for name in ("templates_ind.npy", "template_ind.npy"):  # A sparse template lists its own channels.
        if (folder / name).is_file() and (listed := read_array(folder / name)).shape == templates.shape[::2]:
            best = listed[np.arange(len(best)), best]
            break
    pairs = pd.DataFrame({"cluster": clusters, "template": of_spikes}).value_counts().index
    commonest = dict(pairs[::-1].tolist())
    return {cluster: int(best[own]) for cluster, own in commonest.items() if 0 <= own < len(best)}


def _read_sampling_rate(path: Path) -> float:
    """The number in ``params.py``, which is read as text and never run."""
    if not path.is_file():
        raise InputError(f"There is no {path}. {RATE_ADVICE}.")
    try:
        rate = float(_RATE.findall(read_text(path))[-1])
    except (IndexError, ValueError):
        rate = 0.0
    if not 0 < rate < np.inf:
        raise InputError(f"{path} does not set sample_rate to a plain number. {RATE_ADVICE}.")
    return rate
