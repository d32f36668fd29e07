"""SPSS, Stata and SAS files, whose codes have labels and whose missing codes are declared."""

import io
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from penselect._utils.validation import make_missing_extra_error
from penselect.errors import InputError
from penselect.io.tables.files import check_cells, format_suffix, read_bytes
from penselect.io.tables.numbers import format_number
from penselect.io.tables.profile import Profile, Profiles, profile_column

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
"""pyreadstat's function for each suffix."""


def read_labeled(path: str | Path, encoding: str | None) -> tuple[pd.DataFrame, Profiles]:
    """Read a file. A column whose codes all have labels becomes a categorical, in the order of the codes.

    SAS keeps labels in a catalog, which is read if it stands beside the file under the same name or as
    ``formats.sas7bcat``. The labeled columns' profiles come back too, since only they have the codes.
    """
    try:
        import pyreadstat
    except ImportError as error:
        raise make_missing_extra_error("Reading SPSS, Stata and SAS files", "readstat") from error
    reader = getattr(pyreadstat, READERS[format_suffix(path)])
    options: dict[str, Any] = {} if encoding is None else {"encoding": encoding}
    content = read_bytes(path)
    try:
        _, about = reader(io.BytesIO(content), metadataonly=True, **options)
        check_cells((about.number_rows or 0) * about.number_columns, path)
        frame, about = reader(io.BytesIO(content), **options)
        labels = dict(about.variable_value_labels)
        if catalog := _find_catalog(Path(path)):
            formats = pyreadstat.read_sas7bcat(str(catalog), **options)[1].value_labels
            labels |= {name: formats[own] for name, own in about.variable_to_label.items() if own in formats}
    except InputError:
        raise
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        TypeError,
        OverflowError,
    ) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    columns = {}
    profiles: Profiles = {}
    for name, column in frame.items():
        if column.dtype.kind == "O":
            column = column.mask(column == "").infer_objects()  # These programs have no other gap in text.
        columns[name] = _apply_value_labels(column, labels.get(name, {}), about.variable_measure.get(name))
        if name in labels and column.dtype.kind in "iuf":
            profiles[name] = _profile_labeled_column(column, columns[name], labels[name])
    return pd.DataFrame(columns), profiles


def _profile_labeled_column(codes: pd.Series, column: pd.Series, labels: dict[Any, str]) -> Profile:
    """Profile ``column``, which is ``codes`` itself unless all of them have a label."""
    distinct = sorted(codes.dropna().unique().tolist())
    if column is not codes:
        return Profile(tuple(column.cat.categories), codes=tuple(distinct))
    value_labels = tuple((code, labels[code]) for code in distinct if code in labels)
    return profile_column(column)._replace(value_labels=value_labels)


def _find_catalog(path: Path) -> Path | None:
    paths = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(
        (candidate for candidate in paths if path.suffix.lower() == ".sas7bdat" and candidate.is_file()), None
    )


def _apply_value_labels(column: pd.Series, labels: dict[Any, str], measure: str | None) -> pd.Series:
    """A scale with labels at its ends alone, or an age with one for 99, stays numeric."""
    codes = sorted(column.dropna().unique().tolist()) if labels else []
    if not codes or any(code not in labels for code in codes):
        return column
    counts = Counter(labels[code] for code in codes)
    names = [
        labels[code] if counts[labels[code]] == 1 else f"{labels[code]} ({_format_code(code)})"
        for code in codes
    ]
    levels = pd.Categorical(column, categories=codes, ordered=measure != "nominal").rename_categories(names)
    return pd.Series(levels, index=column.index)


def _format_code(code: str | float) -> str:
    return code if isinstance(code, str) else format_number(code)
