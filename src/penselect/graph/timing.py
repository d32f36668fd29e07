"""Whether two units' coincidences need the exact bin, or only the same stretch of time."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from penselect._utils.types import Float64Array, Rows
from penselect.data.dataset import EncodedDataset

WINDOW = 5
"""Bins. Shuffling a unit within each window of them keeps any slower relation."""

_LEVEL = 0.05  # over all the edges
_CONTINUITY = 0.5


def add_timing(edges: pd.DataFrame, field: EncodedDataset) -> pd.DataFrame:
    """Add ``timing``, if the rows are a raster's bins.

    It is "fine" if the coincidences differ from those after a shuffle within windows, or if that difference is most of
    the pair's; otherwise "slow". The shuffle's mean and variance have closed forms.
    """
    if not field.has_timing:
        return edges
    active = {site.name: np.sort(np.concatenate([site.gaps[:0], *site.level_rows])) for site in field.sites}
    bar = -ndtri(_LEVEL / 2 / max(len(edges), 1))
    timing = []
    for source, target in zip(edges["source"], edges["target"], strict=True):
        found, mean, variance = _count_coincidences(active[source], active[target])
        overall = len(active[source]) * len(active[target]) / field.n_rows
        is_clear = abs(found - mean) - _CONTINUITY > bar * variance**0.5
        timing.append("fine" if is_clear or abs(found - mean) > abs(mean - overall) else "slow")
    return edges.assign(timing=pd.Series(timing, dtype=object))


def _count_coincidences(ones: Rows, others: Rows) -> tuple[int, float, float]:
    """Of two increasing lists of rows: their number, and its mean and variance under the shuffle."""
    (one_windows, one_counts), (other_windows, other_counts) = (
        np.unique(rows // WINDOW, return_counts=True) for rows in (ones, others)
    )
    _, in_one, in_other = np.intersect1d(one_windows, other_windows, assume_unique=True, return_indices=True)
    means: Float64Array = one_counts[in_one] * other_counts[in_other] / WINDOW
    spreads = (WINDOW - one_counts[in_one]) * (WINDOW - other_counts[in_other]) / WINDOW / (WINDOW - 1)
    return len(np.intersect1d(ones, others, assume_unique=True)), float(means.sum()), float(means @ spreads)
