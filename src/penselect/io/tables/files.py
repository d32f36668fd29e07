"""Opening users' files, and the limits on their size."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.typing import NDArray

from penselect._utils.progress import track_progress
from penselect.errors import InputError

MAX_BYTES = 2**32
"""The largest file that is read, after decompression."""

MAX_CELLS = 500_000_000
"""The most cells in a table. Each takes 8 bytes once read, and twice that on the way."""

BLOCK_BYTES = 2**20
"""What is read at once: large enough to hide Python's cost, and small beside any table worth timing."""

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".kwik")

_NOT_ASCII = b"\x80"
_MAX_EXTENSIONS = 1000

NPY_ERRORS = (ValueError, MemoryError, SyntaxError, TypeError, OverflowError, TokenError)
"""What NumPy raises on a damaged array."""


def format_suffix(path: str | Path) -> str:
    """The suffix that names a file's format, in lower case and under any ``.gz``."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def check_size(size: int, path: str | Path) -> None:
    """Refuse a file that is too large once decompressed."""
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds more than {MAX_BYTES // 2**20:,} MB once decompressed, which is the limit. "
            "Keep fewer rows or columns, or pass the data to the Python functions."
        )


def check_cells(count: int, path: str | Path, limit: int | None = None) -> None:
    """Refuse a table of too many cells. The limit is ``MAX_CELLS`` unless the format has a lower one."""
    limit = min(limit or MAX_CELLS, MAX_CELLS)
    if count > limit:
        raise InputError(
            f"{path} spans about {count:,} cells, and the limit is {limit:,}. Keep fewer rows or columns."
        )


def read_blocks(path: str | Path) -> Iterator[tuple[bytes, float]]:
    """The content of a file, or of standard input for ``-``, decompressed if its name ends in ``.gz``.

    Each block comes with the share of the file that has been read, which is 1 if the size is unknown.
    No block ends within a character of UTF-8.
    """
    try:
        with _open_file(path) as (stored, size):
            check_size(size, path)
            file = gzip.GzipFile(fileobj=stored) if str(path).lower().endswith(".gz") else stored
            n_bytes = 0
            with track_progress(f"Reading {Path(path).name}", size // BLOCK_BYTES) as advance:
                position = 0
                while block := _read_to_character_boundary(file):
                    n_bytes += len(block)
                    check_size(n_bytes, path)
                    before = position
                    position = stored.tell() if size else 0
                    advance(position // BLOCK_BYTES - before // BLOCK_BYTES)
                    yield block, position / size if size else 1.0
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def read_bytes(path: str | Path) -> bytes:
    """The whole content of a file, as ``read_blocks`` gives it."""
    return b"".join(block for block, _ in read_blocks(path))


def read_array(path: str | Path) -> NDArray[np.generic]:
    """A ``.npy`` file, which is never unpickled."""
    file = io.BytesIO(read_bytes(path))
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except NPY_ERRORS as error:
        raise InputError(f"{path} is not a readable .npy file: {error}") from error


@contextmanager
def _open_file(path: str | Path) -> Iterator[tuple[IO[bytes], int]]:
    """A file and its size, which is 0 for a pipe."""
    if str(path) == "-":
        yield sys.stdin.buffer, 0
        return
    with Path(path).open("rb") as file:
        yield file, Path(path).stat().st_size if file.seekable() else 0


def _read_to_character_boundary(file: IO[bytes] | gzip.GzipFile) -> bytes:
    """The next block, taken on to an ASCII byte. Its length stays even, for UTF-16."""
    block = file.read(BLOCK_BYTES)
    for _ in range(_MAX_EXTENSIONS):
        if block[-1:] < _NOT_ASCII or not (more := file.read(2)):
            break
        block += more
    return block
