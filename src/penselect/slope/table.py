"""A user's table of fitted models, with its columns found by their roles."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from penselect._utils.types import TableLike
from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.frames import (
    add_remarks,
    as_frame,
    find_column_by_alias,
    find_indices_by_name,
    get_remarks,
    to_float_column,
)

_USUAL = {
    "contrast": ("contrast", "loss", "rss", "deviance", "nll"),
    "shape": ("shape", "pen", "penalty", "penshape", "penalty shape"),
    "complexity": ("complexity", "dimension", "dim", "parameters", "df", "size"),
    "model": ("model", "name", "model name"),
}
_CAPUSHE_ORDER = ["model", "shape", "complexity", "contrast"]
_STAND_INS = {"shape": "complexity", "complexity": "shape"}


def model_table(
    X: TableLike,
    *,
    contrast: Hashable | None = None,
    shape: Hashable | None = None,
    complexity: Hashable | None = None,
    model: Hashable | None = None,
) -> pd.DataFrame:
    """Find the columns that ``slope_heuristic`` takes, as ``penselect slope`` does. Failed fits are left out.

    Parameters
    ----------
    X : table
        One row for each model. Four columns with no names are in the order of R's capushe.
    contrast, shape, complexity, model : name, optional
        The column of each, if it has no usual name. Either of shape and complexity is enough.

    Returns
    -------
    DataFrame
        With those four columns, and what was left out among its ``attrs["remarks"]``.

    Examples
    --------
    >>> model_table({"RSS": [9.0, 4.0], "df": [1, 2]})
       contrast  shape  complexity  model
    0       9.0    1.0         1.0  row 1
    1       4.0    2.0         2.0  row 2
    """
    frame = as_frame(X)
    given = {"contrast": contrast, "shape": shape, "complexity": complexity, "model": model}
    if list(frame.columns) == [0, 1, 2, 3] and all(name is None for name in given.values()):
        frame = frame.set_axis(_CAPUSHE_ORDER, axis=1)
    found = {role: _resolve_column(frame, role, name) for role, name in given.items()}
    numbers = {}
    for role in ("contrast", "shape", "complexity"):
        name = found[_STAND_INS.get(role, role)] if found[role] is None else found[role]
        if name is None:
            raise InputError(
                f"No column is named {role}. Say which one it is with --{role}: {format_list(frame.columns, 30)}."
            )
        numbers[role] = to_float_column(frame[name])
    models = pd.DataFrame(numbers)
    usable = np.isfinite(models).all(axis=1)
    if not usable.any():
        raise InputError("No model has a finite contrast, shape and complexity.")
    unnamed = found["model"] is None
    models["model"] = (
        [f"row {row + 1}" for row in models.index] if unnamed else frame[found["model"]].to_numpy()
    )
    remarks = list(get_remarks(frame))
    if not usable.all():
        remarks.append(f"Left out for a missing or infinite value: {format_list(models['model'][~usable])}.")
    return add_remarks(models[usable], remarks)


def _resolve_column(frame: pd.DataFrame, role: str, name: Hashable | None) -> Hashable | None:
    if name is None:
        return find_column_by_alias(frame, _USUAL[role])
    return frame.columns[find_indices_by_name(list(frame.columns), [name], role)[0]]
