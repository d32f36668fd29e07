"""Directories with one text file of spike times for each unit."""

import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.files import read_bytes
from penselect.io.tables.options import FileOptions
from penselect.io.tables.read import read_file
from penselect.spikes.io.clock import split_words
from penselect.spikes.io.lists import from_table
from penselect.spikes.io.names import NON_UNIT_KEYS
from penselect.spikes.trains import SpikeTrains

_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".dat")

_NUMBER = re.compile(r"\d+[a-z]?(?![a-z])")  # Plexon letters the units of a channel: sig001a


def find_unit_files(directory: Path) -> list[Path]:
    """Return the largest set of text files whose names differ only in their numbers, if it has two or more."""
    files = sorted(filter(_is_text_file, directory.iterdir()), key=_get_sort_key)
    patterns = [_NUMBER.sub("0", file.name) for file in files]
    pattern, count = max(Counter(patterns).items(), key=lambda item: item[1], default=("", 0))
    return [
        file
        for file, file_pattern in zip(files, patterns, strict=True)
        if file_pattern == pattern and count > 1
    ]


def read_unit_files(directory: Path, options: FileOptions, sampling_rate: float | None) -> SpikeTrains:
    """Read each file of ``find_unit_files`` as one column of times. A unit is named by its file."""
    files = find_unit_files(directory)
    common_words = split_words(re.sub(r"\d", " ", os.path.commonprefix([file.stem for file in files])))  # noqa: RUF071
    if NON_UNIT_KEYS.intersection(common_words[-1:]):
        raise InputError(f"The files in {directory}, such as {files[0].name}, are not named as units are.")
    tables = {file.stem: read_file(file, options) for file in files if re.search(rb"\d", read_bytes(file))}
    for file in files:
        if file.stem in tables and tables[file.stem].shape[1] > 1:
            raise InputError(
                f"{file} has several columns, so it is not one unit's spike times. Name one table of spikes."
            )
    if not tables:
        raise InputError(f"The files in {directory} are empty.")
    header = next(iter(tables.values())).columns[0]
    times = pd.concat([table.iloc[:, 0] for table in tables.values()])
    units = pd.Categorical(np.repeat(list(tables), list(map(len, tables.values()))), list(tables))
    name = f"time ({header})" if isinstance(header, str) else "time"
    spikes = from_table(pd.DataFrame({name: times, "unit": units}), sampling_rate)
    spikes.trains = {file.stem: spikes.trains.get(file.stem, np.empty(0)) for file in files}
    if others := sorted(
        file.name for file in directory.iterdir() if _is_text_file(file) and file not in files
    ):
        spikes.remarks += (f"Not named like the units' files, so left out: {format_list(others)}.",)
    return spikes


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() in _TEXT_SUFFIXES and not path.name.startswith(".") and path.is_file()


def _get_sort_key(path: Path) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"\d+", path.stem)], path.name
