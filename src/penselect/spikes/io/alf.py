"""The International Brain Laboratory's folders: ``spikes.times.npy`` and ``spikes.clusters.npy``."""

import re
from pathlib import Path
from typing import Any

from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.files import read_array
from penselect.io.tables.options import FileOptions
from penselect.io.tables.read import read_file
from penselect.spikes.grouping import split_by_unit
from penselect.spikes.io.clock import convert_to_seconds
from penselect.spikes.io.labels import extract_unit_metadata
from penselect.spikes.io.phy import load_integers
from penselect.spikes.trains import SpikeTrains

_SUBDIRECTORIES = ("", "#*#/", "alf/**/", "probe*/**/", "*sort*/**/")
_SPIKE_FILE = re.compile(r"(_\w+?_)?spikes\.(times|clusters)\..*npy")


def list_sortings(path: Path) -> list[Path]:
    """The directories of spikes that a path stands for: its own, or else those of a session's probes.

    Of each sorting's revisions, which are subdirectories named like ``#2024-05-06#``, that is the latest.
    """
    if not path.is_dir():
        return [path.parent] if _SPIKE_FILE.fullmatch(path.name) else []
    for pattern in _SUBDIRECTORIES:
        if directories := {
            file.parent for file in path.glob(f"{pattern}*spikes.*npy") if _SPIKE_FILE.fullmatch(file.name)
        }:
            collections = {
                directory.parent if _is_revision(directory) else directory for directory in directories
            }
            return sorted(
                path if _is_revision(path) else _list_revisions(collection)[-1] for collection in collections
            )
    return []


def read_alf(path: Path, sampling_rate: float | None) -> SpikeTrains:
    """Read one probe's clusters. One that passes all of the laboratory's checks is labeled good.

    As in ONE, each data set comes from the latest revision that has it.
    """
    latest, *others = list_sortings(path)
    if others:
        raise InputError(f"{path} holds several sortings. Name one: {format_list([latest, *others])}.")
    revisions = _list_revisions(latest.parent) if _is_revision(latest) else [latest]
    revisions = revisions[: revisions.index(latest) + 1]
    times = _find_dataset(revisions, "spikes.times", "npy")
    clusters = _find_dataset(revisions, "spikes.clusters", "npy")
    if times is None or clusters is None:
        raise InputError(f"{latest} needs both spikes.times.npy and spikes.clusters.npy.")
    trains = convert_to_seconds(split_by_unit(read_array(times), load_integers(clusters)), sampling_rate)
    revisions = revisions[revisions.index(clusters.parent) :]  # Earlier ones describe other clusters.
    columns: dict[str, Any] = {}
    for key, name in (("shank", "clusters.shanks"), ("depth", "clusters.depths")):
        if file := _find_dataset(revisions, name, "npy"):
            columns[key] = dict(enumerate(read_array(file).ravel()))
    if file := _find_dataset(revisions, "clusters.metrics", "pqt"):
        metrics = read_file(file, FileOptions())
        metrics = metrics.set_index("cluster_id") if "cluster_id" in metrics else metrics
        if "label" in metrics:  # The fraction of the checks that the cluster passed.
            metrics["label"] = metrics["label"].dropna().eq(1).map({True: "good", False: "mua"})
        columns |= {name: column.to_dict() for name, column in metrics.items()}
    spikes = SpikeTrains.from_trains(trains, **extract_unit_metadata(columns))
    if _is_revision(latest):
        spikes.remarks = (f"Read the revision {latest.name}.",)
    return spikes


def _is_revision(directory: Path) -> bool:
    return bool(re.fullmatch(r"#[\w.-]+#", directory.name))


def _list_revisions(collection: Path) -> list[Path]:
    """Return ``collection`` and then its revisions, from the earliest on."""
    return [
        collection,
        *sorted(filter(_is_revision, collection.iterdir()), key=lambda path: path.name.strip("#")),
    ]


def _find_dataset(revisions: list[Path], name: str, suffix: str) -> Path | None:
    """Return a data set's latest file, whose name may also have a namespace before it and an id after it."""
    pattern = re.compile(rf"(_\w+?_)?{re.escape(name)}(\.[\w-]+)?\.{suffix}")
    for directory in reversed(revisions):
        files = sorted(file for file in directory.iterdir() if pattern.fullmatch(file.name))
        if len(files) > 1:
            raise InputError(
                f"{directory} has several files of {name}: {format_list(file.name for file in files)}. Keep one."
            )
        if files:
            return files[0]
    return None
