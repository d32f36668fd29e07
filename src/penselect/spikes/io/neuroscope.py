"""Neuroscope and Klusters files: sample numbers in ``.res``, clusters in ``.clu``, the rate in ``.xml``."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from penselect._utils.types import Int64Array
from penselect._utils.validation import format_count, format_list
from penselect.errors import InputError
from penselect.io.tables.files import read_bytes
from penselect.io.tables.text import read_text
from penselect.spikes.io.clock import RATE_ADVICE, convert_to_seconds
from penselect.spikes.trains import SpikeTrains

_NAME = re.compile(
    r"(?P<base>[^.].*?)\.(?:(?P<kind>res|clu)\.(?P<shank>\d+)|(?P<shank2>\d+)\.(?P<kind2>res|clu))", re.I
)
_FIRST_UNIT = 2  # Cluster 0 holds artifacts, and cluster 1 unsorted spikes.

Shanks = dict[int, dict[str, Path]]


def list_sessions(path: Path) -> dict[str, Shanks]:
    """The files of each session in a folder, or of the one that a file or a base name belongs to."""
    folder = path if path.is_dir() else path.parent
    found: dict[str, Shanks] = {}
    for file in sorted(folder.iterdir()) if folder.is_dir() else ():
        if match := _NAME.fullmatch(file.name):
            files = found.setdefault(match["base"], {}).setdefault(int(match["shank"] or match["shank2"]), {})
            if (twin := files.setdefault((match["kind"] or match["kind2"]).lower(), file)) != file:
                raise InputError(f"{twin} and {file} describe the same shank. Move one of them away.")
    if path.is_dir():
        return found
    own = _NAME.fullmatch(path.name)
    base = own["base"] if own and path.exists() else path.name.removesuffix(".xml")
    return {base: found[base]} if base in found else {}


def read_neuroscope(path: Path, sampling_rate: float | None) -> SpikeTrains:
    """Read every shank of a session. Cluster 5 of shank 2 is the unit ``s2c5``."""
    found = list_sessions(path)
    if len(found) > 1:
        raise InputError(
            f"{path} holds several sessions: {format_list(found)}. Name one, as in {path / min(found)}."
        )
    ((base, shanks),) = found.items()
    rate = sampling_rate or _read_sampling_rate((path if path.is_dir() else path.parent) / f"{base}.xml")
    trains = {}
    shank_of = {}
    unsorted = 0
    for shank, files in sorted(shanks.items()):
        if len(files) == 1:
            ((kind, file),) = files.items()
            raise InputError(f"{file} has no .{'clu' if kind == 'res' else 'res'} file beside it.")
        # The first line of a .clu is a count of clusters, which programs often get wrong.
        samples = _read_integers(files["res"])
        clusters = _read_integers(files["clu"])[1:]
        if len(samples) != len(clusters):
            raise InputError(
                f"{files['res']} has {format_count(len(samples), 'spike')}, but {files['clu']} has "
                f"{format_count(len(clusters), 'cluster number')} after its first line."
            )
        unsorted += int((clusters < _FIRST_UNIT).sum())
        for cluster in np.unique(clusters[clusters >= _FIRST_UNIT]):
            trains[f"s{shank}c{cluster}"] = samples[clusters == cluster]
            shank_of[f"s{shank}c{cluster}"] = shank
    spikes = SpikeTrains.from_trains(convert_to_seconds(trains, rate), shanks=shank_of)
    if unsorted:
        spikes.remarks = (
            f"Clusters 0 and 1 (artifacts and unsorted) are left out: {format_count(unsorted, 'spike')}.",
        )
    return spikes


def _read_integers(path: Path) -> Int64Array:
    try:
        return np.array(read_text(path).split(), dtype=np.int64)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} must hold one whole number per line: {error}.") from error


def _read_sampling_rate(path: Path) -> float:
    if not path.is_file():
        raise InputError(f"There is no {path}. {RATE_ADVICE}.")
    try:
        rate = float(
            ElementTree.fromstring(read_bytes(path)).findtext("acquisitionSystem/samplingRate", "nan")
        )
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"Cannot read the sampling rate in {path}: {error}. {RATE_ADVICE}.") from error
    if not 0 < rate < np.inf:
        raise InputError(f"{path} has no samplingRate under acquisitionSystem. {RATE_ADVICE}.")
    return rate
