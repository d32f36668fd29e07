"""Saving a document: every file whole, or none."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from penselect.errors import InputError
from penselect.report.document import Document
from penselect.report.figures import FORMATS
from penselect.report.html import as_html
from penselect.report.table import format_cell

_MANIFEST = ".penselect-files.json"
_ASIDE = ".penselect-"


def save_document(
    document: Document, folder: Path, inputs: Iterable[Path] = (), formats: Sequence[str] = FORMATS
) -> list[str]:
    """Write the report, the result, the tables and the figures, and return the files' names."""
    drawn = {figure.name: figure.render(sorted({"png", *formats})) for figure in document.figures}
    page = as_html(document, drawn)
    files = {"report.html": page.encode(errors="replace"), "result.json": document.to_json().encode()}
    files |= {f"{name}.{kind}": drawing.files[kind] for name, drawing in drawn.items() for kind in formats}
    files |= {name: make() for name, make in document.attachments.items()}
    files |= {f"{table.name}.csv": encode_csv(table.frame) for table in document.tables}
    inputs = list(inputs)
    leftovers = [
        path
        for path in _find_previous_outputs(folder)
        if path.name not in files and not _is_among(path, inputs)
    ]
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    write_files(files | {_MANIFEST: json.dumps(digests).encode()}, folder, inputs, leftovers)
    return list(files)


def check_writable(folder: Path) -> None:
    """Refuse a folder that results could not be saved in, without creating it."""
    try:
        nearest = next(directory for directory in (folder, *folder.absolute().parents) if directory.exists())
        tempfile.TemporaryDirectory(dir=nearest, prefix=_ASIDE).cleanup()
    except OSError as error:
        raise _make_write_error(folder, error) from error


def encode_csv(frame: pd.DataFrame) -> bytes:
    """CSV in which no text can run as a spreadsheet's formula."""
    safe = frame.rename(columns=_escape_formula)
    for index, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "iufb":
            safe.isetitem(
                index, pd.Series(map(_escape_formula, safe.iloc[:, index]), safe.index, dtype=object)
            )
    return safe.to_csv(index=False, lineterminator="\n").encode(errors="replace")


def write_files(
    files: dict[str, bytes], folder: Path, inputs: Sequence[Path] = (), leftovers: Sequence[Path] = ()
) -> None:
    """Write everything aside, then move it into place and remove the leftovers. An input is never replaced."""
    check_writable(folder)
    for target in (folder / name for name in files):
        if target.is_dir() or _is_among(target, inputs):
            raise InputError(f"Saving would replace {target}, an input or a folder. Choose another place.")
    created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=_ASIDE) as aside:
            for name, content in files.items():
                Path(aside, name).write_bytes(content)
            try:
                _move_files(files, Path(aside), folder, leftovers)
            except KeyboardInterrupt:  # Old and new files must not be left mixed.
                _move_files(files, Path(aside), folder, leftovers)
                raise
    except OSError as error:
        raise _make_write_error(folder, error) from error
    finally:
        for parent in created:
            if parent.is_dir() and not any(parent.iterdir()):
                parent.rmdir()


def _make_write_error(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder}: {error.strerror or error}.")


def _is_among(path: Path, others: Sequence[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def _find_previous_outputs(folder: Path) -> list[Path]:
    """The files that an earlier result left in a folder, and that nobody has changed since."""
    try:
        digests = dict(json.loads((folder / _MANIFEST).read_bytes()))
        listed = [path for path in folder.iterdir() if path.name in digests and path.is_file()]
        return [
            path for path in listed if hashlib.sha256(path.read_bytes()).hexdigest() == digests[path.name]
        ]
    except (OSError, ValueError, TypeError):  # With no list to trust, nothing is removed.
        return []


def _move_files(names: Iterable[str], source: Path, folder: Path, leftovers: Iterable[Path]) -> None:
    for name in names:
        if (source / name).exists():
            (source / name).replace(folder / name)
    for path in leftovers:
        path.unlink(missing_ok=True)


def _escape_formula(value: object) -> object:
    if isinstance(value, tuple | list):
        value = format_cell(value)
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
