"""Clusters that no option names, but that the columns show: rows that were entered twice, or that share measurements."""

import numpy as np
import pandas as pd

from penselect._utils.names import Kind
from penselect._utils.types import Float64Array, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.data.identifiers import MAX_SCALE_LEVELS
from penselect.data.measurement_levels import encode_by_measurement_level
from penselect.data.variable import Variable
from penselect.dependence.repeats import find_duplicate_rows, hash_rows

_SAMPLED_ROWS = 4096  # for a quick look, which settles most tables
# Two measurements that tie in the very same rows belong to clusters, if they make at least so many, and at most this share
# of the rows. A designed experiment has fewer levels, and its columns cross.
_MIN_SHARED = 12
_MAX_SHARED = 0.9
_SMOOTH_STEP = (
    0.5  # of the step between ranks in no order. With a smaller one, a column is a function of the other.
)


def field_of(series: list[Float64Array]) -> EncodedDataset:
    """Many numbers are a measurement here, even if they count the rows."""
    kinds: list[Kind | None] = [
        "continuous" if len(pd.unique(own)) > MAX_SCALE_LEVELS else None for own in series
    ]
    columns = (
        encode_by_measurement_level(pd.Series(own), kind) for own, kind in zip(series, kinds, strict=True)
    )
    return EncodedDataset(tuple(map(Variable.from_column, columns)), len(series[0]), ())


def hidden_clusters(series: list[Float64Array]) -> Int64Array | None:
    """The cluster of each row, from the target and then some columns."""
    sample = np.sort([own[:_SAMPLED_ROWS] for own in series])
    n_values = (1 + np.count_nonzero(np.diff(sample), axis=1)).tolist()
    n_sampled = min(len(series[0]), _SAMPLED_ROWS)
    if max(n_values) == n_sampled and sorted(n_values)[min(1, len(series) - 1)] == n_sampled:
        return None
    tied = [
        own for own, count in zip(series[1:], n_values[1:], strict=True) if _MIN_SHARED <= count < n_sampled
    ]
    clusters = _shared_measurements(tied)
    if clusters is None and max(n_values) < n_sampled and len(find_duplicate_rows(field := field_of(series))):
        clusters = pd.factorize(hash_rows(field))[0]
    return clusters


def _shared_measurements(series: list[Float64Array]) -> Int64Array | None:
    """The groups of equal values that two columns have in common. Numbered as they first occur, they are then equal."""
    met: dict[bytes, Float64Array] = {}
    for values in series:
        groups, distinct = pd.factorize(values)
        other = met.setdefault(groups.tobytes(), distinct)
        if (
            other is not distinct
            and len(distinct) <= _MAX_SHARED * len(values)
            and not _is_function(other, distinct)
        ):
            return groups
    return None


def _is_function(one: Float64Array, other: Float64Array) -> bool:
    """Whether one column's distinct values move smoothly with the other's, as a square or a log does."""
    ranks = np.argsort(np.argsort([one, other], kind="stable"))
    in_order = np.take_along_axis(ranks[::-1], np.argsort(ranks), axis=1)
    # Ranks in no order differ from the next by a third of their number, on average.
    return bool(np.abs(np.diff(in_order)).mean(axis=1).min() < _SMOOTH_STEP * len(one) / 3)
