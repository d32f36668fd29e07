"""From one list of spikes to each unit's own."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_count
from penselect.errors import InputError
from penselect.spikes.times import validate_spike_times
from penselect.spikes.train_kernels import group_by_unit


def split_by_unit(times: ArrayLike, units: ArrayLike) -> dict[Hashable, Float64Array]:
    """Each unit's times in the order given, by sorted unit."""
    seconds = validate_spike_times(times)
    owners = pd.Series(units.ravel() if isinstance(units, np.ndarray) else units, copy=False)
    if len(seconds) != len(owners):
        raise InputError(
            f"There are {format_count(len(seconds), 'spike time')} and {format_count(len(owners), 'unit id')}."
        )
    if not len(seconds):
        return {}
    ids: Sequence[Hashable]
    if owners.dtype == np.int64 and owners.min() >= 0 and owners.max() < len(owners):
        # Small numbers are their own codes.
        codes = owners.to_numpy()
        ids = range(owners.max() + 1)
    else:
        codes, distinct = pd.factorize(owners, sort=True)
        if (codes < 0).any():
            raise InputError(f"Spike {np.argmin(codes)} (counting from 0) has no unit.")
        ids = distinct.tolist()
    counts = np.bincount(codes)
    cursors = np.cumsum(counts) - counts
    grouped = np.empty(len(seconds))
    group_by_unit(_make_read_only_view(seconds), _make_read_only_view(codes), cursors, grouped)
    return {
        ids[code]: grouped[cursors[code] - counts[code] : cursors[code]]
        for code in np.flatnonzero(counts).tolist()
    }


def _make_read_only_view(array: NDArray[np.number]) -> NDArray[np.number]:
    """A read-only view, as a frame's columns are. Numba would compile once for each kind."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
