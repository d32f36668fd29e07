"""MATLAB files: CellExplorer's ``spikes`` struct, a cell array of times, or vectors of times and units."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from penselect._utils.types import Numbers
from penselect._utils.validation import format_list, make_missing_extra_error
from penselect.errors import InputError
from penselect.io.tables.files import check_size, read_bytes
from penselect.io.tables.frames import normalize_name
from penselect.spikes.io.arrays import from_arrays
from penselect.spikes.io.clock import convert_to_seconds, split_words
from penselect.spikes.io.labels import extract_unit_metadata
from penselect.spikes.io.names import UNITS
from penselect.spikes.trains import SpikeTrains

_TRAINS = ("times", "spiketimes", "spikes", "spiketrains", "timestamps")
_HDF5_AT = 512  # Version 7.3 is an HDF5 file behind a header of this length.
_DEPTH = 3  # A struct, its cell array, and that one's vectors. Nothing deeper holds spikes.


def read_matlab(path: Path, sampling_rate: float | None) -> SpikeTrains:
    """Read a cell array with a vector for each unit. Units are numbered from 1, unless ``UID`` or ``id`` names them."""
    variables = _load_variables(path)
    structs = [value for value in variables.values() if isinstance(value, dict)]
    for fields in (
        *([variables["spikes"]] if isinstance(variables.get("spikes"), dict) else []),
        variables,
        *structs,
    ):
        cells = {name: value for name, value in fields.items() if _is_cell_array(value)}
        usual = [name for key in _TRAINS for name in cells if normalize_name(name) == key]
        vectors = {
            name: vector for name, value in fields.items() if (vector := _as_vector(value)) is not None
        }
        if not usual and (spikes := from_arrays(vectors, sampling_rate)) is not None:
            return spikes
        if not usual and len(cells) > 1:
            raise InputError(
                f"{path} has several cell arrays: {format_list(cells)}. Save the spikes under the name times."
            )
        if not usual and cells and {"trial", "trials"} & set(split_words(next(iter(cells)))):
            raise InputError(
                f"The cell array {format_list(cells)} in {path} does not hold units. Save a cell for each unit."
            )
        if cells:
            return _from_cells(cells[(usual or list(cells))[0]], vectors, sampling_rate)
    raise InputError(
        f"{path} needs CellExplorer's spikes, a cell array of times, or vectors named times and units. It has "
        f"{format_list(variables)}."
    )


def _is_vector(value: object) -> bool:
    return (
        isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and sum(n > 1 for n in value.shape) <= 1
    )


def _is_cell_array(value: object) -> bool:
    """Whether a value is a cell array of numeric vectors."""
    return (
        isinstance(value, np.ndarray)
        and value.dtype == object
        and value.size > 0
        and all(map(_is_vector, value.flat))
    )


def _as_vector(value: Any) -> Numbers | None:
    """A vector of numbers, or a cell array of single numbers or words, as a flat array. MATLAB's 3.0 is a 3."""
    if isinstance(value, np.ndarray) and value.dtype == object and value.size:
        if not all(isinstance(cell, np.ndarray) and cell.size == 1 for cell in value.flat):
            return None
        value = np.array([cell.item() for cell in value.flat])
        if value.dtype.kind == "U":
            return value
    if not _is_vector(value):
        return None
    whole = value.dtype.kind == "f" and np.isfinite(value).all() and not (value % 1).any()
    return value.ravel().astype(np.int64) if whole else value.ravel()


def _from_cells(
    cells: NDArray[np.object_], vectors: dict[str, Numbers], sampling_rate: float | None
) -> SpikeTrains:
    if sum(length > 1 for length in cells.shape) > 1:
        raise InputError(
            f"The cell array is {' x '.join(map(str, cells.shape))}, as for units and trials. It needs one cell for "
            "each unit; for trials, save vectors named times, units and trials."
        )
    per_unit = {
        normalize_name(name): vector.tolist() for name, vector in vectors.items() if len(vector) == cells.size
    }
    namings = [per_unit[key] for key in ("uid", *map(normalize_name, UNITS)) if key in per_unit]
    ids = next((own for own in namings if len(set(own)) == len(own)), list(range(1, cells.size + 1)))
    if "uid" in per_unit and sampling_rate not in (None, 1):
        raise InputError("CellExplorer's times are seconds, so they take no sampling rate.")
    trains = convert_to_seconds(
        {unit: times.ravel() for unit, times in zip(ids, cells.flat, strict=True)}, sampling_rate
    )
    columns = {key: dict(zip(ids, values, strict=True)) for key, values in per_unit.items()}
    return SpikeTrains.from_trains(trains, **extract_unit_metadata(columns))


def _load_variables(path: Path) -> dict[str, Any]:
    """The file's variables, with a struct as a dict and a cell array as an array of objects."""
    content = read_bytes(path)
    try:
        if content[_HDF5_AT + 1 :].startswith(b"HDF"):
            return _load_hdf5_variables(content, path)
        from scipy.io import loadmat

        variables = loadmat(io.BytesIO(content))
        return {name: _unpack_record(value) for name, value in variables.items() if not name.startswith("__")}
    except InputError:
        raise
    except Exception as error:  # Both libraries raise all kinds of errors on a damaged file.
        raise InputError(f"{path} is not a readable MATLAB file: {error}") from error


def _unpack_record(value: Any) -> Any:
    """SciPy's record as a dict. In an array of structs, each field becomes a cell array."""
    if not isinstance(value, np.ndarray) or value.dtype.names is None:
        return value
    return {name: value[name].item() if value.size == 1 else value[name] for name in value.dtype.names}


def _load_hdf5_variables(content: bytes, path: Path) -> dict[str, Any]:
    try:
        import h5py
    except ImportError as error:
        raise make_missing_extra_error("A MATLAB file of version 7.3", "matlab") from error

    def loaded(node: Any, depth: int) -> Any:
        if depth > _DEPTH:
            return None
        if isinstance(node, h5py.Group):
            own = (
                name
                for name in node
                if name[0] != "#" and isinstance(node.get(name, getlink=True), h5py.HardLink)
            )
            return {name: loaded(node[name], depth + 1) for name in own}
        if node.attrs.get("MATLAB_empty"):  # It stores its shape in place of its content.
            return np.empty(0)
        check_size(node.nbytes, path)
        if h5py.check_ref_dtype(node.dtype) is None:
            if node.attrs.get("MATLAB_class") == b"char":
                return np.array(["".join(map(chr, node[()].ravel()))])
            return node[()].T
        cells = np.empty(node.shape, dtype=object)
        for index, reference in np.ndenumerate(node[()]):
            cells[index] = loaded(node.file[reference], depth + 1)
        return cells.T

    with h5py.File(io.BytesIO(content), "r") as file:
        return loaded(file, 0)
