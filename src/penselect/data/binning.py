"""Continuous columns as ordered groups."""

import numpy as np
import pandas as pd

from penselect._utils.names import Names
from penselect._utils.types import Float64Array, TableLike
from penselect._utils.validation import check_count
from penselect.io.tables.frames import add_remarks, as_frame, resolve_column_indices, to_float_column

USUAL_BINS = 3


def bin_columns(X: TableLike, columns: Names, *, bins: int = USUAL_BINS) -> pd.DataFrame:
    """Cut some continuous columns at their quantiles, as ``--bin`` does.

    Parameters
    ----------
    X : table
    columns : name or list of names
    bins : int
        The number of groups. Tied values stay together, so there may be fewer.

    Returns
    -------
    DataFrame
        With the groups numbered from 1, and their limits among its ``attrs["remarks"]``.

    Examples
    --------
    >>> bin_columns({"age": [21, 64, 35, 48], "y": [0, 1, 0, 1]}, "age", bins=2)["age"].tolist()
    [1.0, 2.0, 1.0, 2.0]
    """
    check_count("bins", bins, 2)
    binned = as_frame(X).copy(deep=False)
    remarks = []
    for name in binned.columns[resolve_column_indices(list(binned.columns), columns, "columns")].unique():
        values = to_float_column(binned[name])
        limits = find_quantile_limits(np.sort(values[~np.isnan(values)]), bins)
        binned[name] = np.where(np.isnan(values), np.nan, np.searchsorted(limits, values) + 1)
        ends = ", ".join(f"{limit:g}" for limit in limits)
        remarks.append(f"{name} is binned into groups that end at {ends} and its maximum.")
    return add_remarks(binned, remarks)


def find_quantile_limits(in_order: Float64Array, bins: int) -> Float64Array:
    """The last value of each group but the last, among sorted values. Any two different values give two groups."""
    if not len(in_order) or in_order[0] == in_order[-1]:
        return in_order[:0]
    quantiles = in_order[(len(in_order) - 1) * np.arange(1, bins) // bins]
    # A group that ended at the maximum would leave nothing above it, so it ends just below.
    below_maximum = in_order[np.searchsorted(in_order, in_order[-1]) - 1]
    return np.unique(np.minimum(quantiles, below_maximum))
