"""What goes with each row of a regression besides its predictors: a weight, an offset and a cluster."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.types import Float64Array
from penselect.errors import InputError
from penselect.io.tables.frames import find_indices_by_name, to_float_column
from penselect.regression.design.target import as_column, validate_row_vector

_LARGEST_OFFSET = 300  # Its exponential must not overflow when it is squared.


def is_name(given: Any) -> bool:
    """Whether an option names a column. In its place, it may hold the column itself."""
    return (
        given is not None and isinstance(given, Hashable) and not hasattr(given, "__array__")
    ) or np.isscalar(given)


def resolve_row_option(frame: pd.DataFrame, given: Any, role: str) -> pd.Series:
    if is_name(given):
        return frame.iloc[:, find_indices_by_name(list(frame.columns), [given], role)[0]]
    return as_column(given, role, len(frame))


def read_weights(sample_weight: ArrayLike, has_target: np.ndarray) -> Float64Array:
    given = np.broadcast_to(sample_weight, len(has_target)) if np.isscalar(sample_weight) else sample_weight
    weights = np.where(has_target, validate_row_vector(given, "sample_weight", len(has_target)), 0.0)
    if not np.all((weights >= 0) & (weights < np.inf)) or not weights.any():
        raise InputError("Sample weights must be finite and not negative, and not all zero.")
    return weights


def read_offset(frame: pd.DataFrame, offset: Any, exposure: Any) -> Float64Array:
    """The offset plus the log of the exposure: NaN where either has a gap, and -inf where the exposure is 0."""
    total = np.zeros(len(frame))
    if offset is not None:
        total += to_float_column(resolve_row_option(frame, offset, "offset"))
    if np.isinf(total).any():
        raise InputError(
            "The offset contains infinity. For the log of a time at risk, use exposure= (--exposure)."
        )
    if exposure is not None:
        column = resolve_row_option(frame, exposure, "exposure")
        amounts = to_float_column(column)
        if len(strays := amounts[(amounts < 0) | np.isinf(amounts)]):
            raise InputError(
                f"The exposure {column.name!r} must be finite and not negative, and has {strays[0]:g}."
            )
        with np.errstate(divide="ignore"):
            total += np.log(amounts)
    return total


def check_log_offset(offset: Float64Array) -> None:
    """Refuse one that cannot be a log of odds or of a rate."""
    if np.abs(offset).max() > _LARGEST_OFFSET:
        raise InputError(
            f"The offset reaches {np.abs(offset).max():g}, and is on the scale of a log. If it is a time at risk or a "
            "population, use exposure= (--exposure)."
        )
