"""What the scikit-learn estimators share."""

from collections.abc import Hashable

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from penselect._utils.types import Labels, TableLike
from penselect._utils.validation import check_unstructured
from penselect.errors import InputError
from penselect.io.tables.frames import as_frame


def validate_frame(estimator: BaseEstimator, X: TableLike, *, reset: bool) -> pd.DataFrame:
    """The input as a frame, with its columns recorded in the estimator or compared with those recorded."""
    if hasattr(type(X), "correlogram"):
        raise InputError("Bin the spike trains first, as in spikes.bin(0.01).")
    if not (hasattr(X, "columns") or type(X) is dict):
        # This refuses, in scikit-learn's own words, what is not a table.
        tags = get_tags(estimator).input_tags
        numeric = not tags.categorical
        check_array(
            X,
            dtype="numeric" if numeric else None,
            accept_sparse="csr",
            ensure_all_finite=numeric and not reset and ("allow-nan" if tags.allow_nan else True),
            estimator=estimator,
        )
    frame = as_frame(X)
    named = all(isinstance(name, str) for name in frame.columns)
    validate_data(
        estimator, frame if named else frame.iloc[:1].to_numpy(), reset=reset, skip_check_array=True
    )
    if reset:
        estimator._columns = frame.columns
    # scikit-learn compares only names that are text. A frame with the fit's other names is put in its order.
    same = hasattr(X, "columns") and set(frame.columns) == set(estimator._columns)
    return (frame[estimator._columns] if same and not reset else frame).set_axis(estimator._columns, axis=1)


def record_columns(estimator: BaseEstimator, names: list[Hashable]) -> None:
    """Record the columns of a fit that was not made from a frame."""
    validate_frame(estimator, pd.DataFrame([[0] * len(names)], columns=names), reset=True)


def validate_target(estimator: BaseEstimator, y: ArrayLike | None) -> Labels:
    """The target as one column."""
    if y is None:
        raise InputError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    check_unstructured(y, "y")
    return column_or_1d(y, warn=True)
