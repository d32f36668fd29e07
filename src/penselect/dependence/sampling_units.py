"""The rows that stay together when some are drawn: a cluster, the copies of a weighted row, or a block of time."""

import numpy as np

from penselect._utils.types import Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.dependence.row_order import RowOrder

_BLOCK_MEMORIES = 20  # In a block this many times the memory, only its ends resemble the next.
# A faint drift has a small factor and lasts long, so blocks are long whatever the memory. With fewer than the fewest,
# resamples are too alike to give an interval.
USUAL_BLOCKS = 40
_MIN_BLOCKS = 20


def choose_block_length(n_rows: int, order: RowOrder) -> int:
    """The consecutive rows to draw together."""
    if not order.is_timed:
        return 1
    # A long block of a sorted table would be a narrow range of its key.
    shortest = 1 if order.keys else n_rows / USUAL_BLOCKS
    return max(1, int(min(max(_BLOCK_MEMORIES * order.inflation.memory, shortest), n_rows / _MIN_BLOCKS)))


def assign_sampling_units(field: EncodedDataset, block: int = 1) -> Int64Array:
    """Number each row's unit, from 0."""
    if block > 1:
        return _split_into_blocks(field, block)
    own = field.copied_from if field.clusters is None else field.clusters
    return np.arange(field.n_rows) if own is None else np.unique(own, return_inverse=True)[1]


def sample_unit_rows(units: Int64Array, share: float, rng: np.random.Generator) -> Int64Array:
    """The rows of a share of the units, drawn without replacement. A row that came twice would pass for dependence."""
    n_units = units.max() + 1
    return np.flatnonzero(rng.permutation(n_units)[units] < max(round(share * n_units), 1))


def _split_into_blocks(field: EncodedDataset, block: int) -> Int64Array:
    """Cut each unbroken stretch into equal blocks.

    Stretches shorter than a block, such as trials, are taken together, since each may depend on the last.
    """
    starts = [0]
    for row in field.breaks:
        if row - starts[-1] >= block and field.n_rows - row >= block / 2:
            starts.append(row)
    sizes = []
    for length in np.diff(starts, append=field.n_rows).tolist():
        n_blocks = max(1, round(length / block))
        sizes += np.diff(np.arange(n_blocks + 1) * length // n_blocks).tolist()
    return np.repeat(np.arange(len(sizes)), sizes)
