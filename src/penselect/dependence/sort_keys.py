"""The columns by which a table's rows stand sorted.

Residuals alone cannot tell two such keys from two slow series, since each is slow even given the other. But sorting
leaves a mark that no series does: within the blocks of the earlier keys, a key never goes back.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from penselect._utils.types import BoolArray, Int64Array, Numbers
from penselect.data.dataset import EncodedDataset
from penselect.dependence.bands import MIN_POWER, Bands, Line
from penselect.dependence.series import build_variable_series, list_series_variables

_SLIPS = 0.1  # of the steps may go back, as in a table that was typed by hand
# A key is no accident if shuffled rows would come back to a level so many times, or if it takes so many steps.
_CLEAR_RETURNS = 5.0
_CLEAR_STEPS = 8
# A later key varies in at least this share of the blocks. A column that is constant in nearly all describes them.
_VARYING_BLOCKS = 0.1
# The share of a near key's variance that is in the slowest cosine. Sorted, two even levels have 0.81, and a normal 0.9.
_NEARLY_SORTED = 0.75
# With this share, the table is tried without so many of its last rows, which may have been added later.
_MOSTLY_SORTED = 0.3
_LATE_FRACTION = 0.1
_SPARSEST_EXPANSION = 8  # An expanded table of counts has at least one in this many of the possible rows.
# Keys are fitted by their cells, which takes in their interactions, up to so many cells of so many rows on average.
_MAX_CELLS = 64
_ROWS_PER_CELL = 10
_HEAP_RATIO = 3
_CURVES_RUNG = 3
_CODES = 256


def sort_keys(field: EncodedDataset, blocks: Int64Array | None = None) -> list[int]:
    """The keys, from the first on, or within some ``blocks``, which number the rows.

    In a table that was expanded from counts, every site is one.
    """
    rest = [site for site in range(len(field)) if field.levels[site] > 1]
    keys: list[int] = []
    starts = np.arange(field.n_rows) == 0 if blocks is None else np.diff(blocks, prepend=-1) != 0
    while found := {site: slips for site in rest if (slips := _slips(field, site, starts)) <= _SLIPS}:
        # A column that follows from a key, as an age group does from age, looks sorted too. The finest is the key.
        keys.append(
            min(found, key=lambda site: (found[site], -np.count_nonzero(_changes(field, site) & ~starts)))
        )
        starts = starts | _changes(field, keys[-1])
        rest.remove(keys[-1])
    return [*keys, *rest] if _is_expanded(field) else keys


def near_keys(field: EncodedDataset, bands: Bands) -> list[int]:
    """Those of a table that is nearly sorted: but for some last rows, or by a finer column, as age is by date of birth."""
    if not bands.values.size:
        return []
    shares = bands.powers[:, 0] / (bands.powers.sum(axis=1) + MIN_POWER)
    if shares.max() < _MOSTLY_SORTED:
        return []
    early = field.take_rows(np.arange(int((1 - _LATE_FRACTION) * field.n_rows)))
    return sort_keys(early) or [int(list_series_variables(field)[shares.argmax()])] * bool(
        shares.max() > _NEARLY_SORTED
    )


def key_lines(field: EncodedDataset, keys: list[int]) -> Iterator[Line]:
    """The functions of the keys through which they may act on the other sites."""
    most_cells = min(_MAX_CELLS, field.n_rows / _ROWS_PER_CELL)
    cells = np.zeros(field.n_rows, dtype=np.int64)
    for key in keys:
        finer, distinct = pd.factorize(cells * _CODES + field.sites[key].codes(field.n_rows))
        if not field.is_continuous[key] and len(distinct) <= most_cells:
            cells = finer
        else:
            yield from build_variable_series(field, key, _CURVES_RUNG)
            yield from (_indicator(field.positions[key] == heap) for heap in _heaps(field, key))
    yield from (_indicator(cells == cell) for cell in range(1, cells.max() + 1))


def _heaps(field: EncodedDataset, site: int) -> list[int]:
    """The positions that far more rows have than most do, such as a zero or a value that was filled in; and the gap."""
    counts = np.bincount(field.positions[site])
    is_heap = counts >= max(_HEAP_RATIO * np.median(counts), field.n_rows / _MAX_CELLS, _ROWS_PER_CELL)
    is_heap[len(field.scales[site].points) :] = True
    return np.flatnonzero(is_heap).tolist()


def _indicator(mask: BoolArray) -> Line:
    rows = np.flatnonzero(mask).astype(np.int32)
    return Line(rows, np.ones(len(rows)))


def _values(field: EncodedDataset, site: int) -> Numbers:
    own = field.sites[site]
    return own.codes(field.n_rows).astype(np.int64) if own.values is None else own.values


def _changes(field: EncodedDataset, site: int) -> BoolArray:
    """Whether each row differs from the last."""
    values = np.nan_to_num(_values(field, site), nan=np.inf)
    return np.append(True, values[1:] != values[:-1])


def _slips(field: EncodedDataset, site: int, starts: BoolArray) -> float:
    """The share of a site's steps that go back, within the blocks that begin at ``starts``; 1 if that says nothing."""
    own = field.sites[site]
    n_blocks = np.count_nonzero(starts)
    # The rows off the commonest level settle most sites, without a pass over all rows.
    n_runs = sum(np.count_nonzero(np.diff(rows) > 1) + 1 for rows in own.features)
    if n_runs > 2 * n_blocks * field.n_codes[site]:
        return 1.0
    steps = np.flatnonzero(_changes(field, site) & ~starts)
    blocks = np.cumsum(starts) - 1
    sizes = np.bincount(blocks)
    shares = field.level_counts(site) / field.n_rows
    n_returns = np.maximum(sizes - 2, 0).sum() * shares @ (shares * (1 - shares))
    n_varying = len(np.unique(blocks[steps]))
    is_clear = n_returns >= _CLEAR_RETURNS or len(steps) >= _CLEAR_STEPS
    if not is_clear or n_varying < max(_VARYING_BLOCKS * np.count_nonzero(sizes > 1), 1):
        return 1.0
    values = _values(field, site)
    if own.values is not None:
        rises = values[steps] - values[steps - 1]
        return float(2 * min((rises > 0).sum(), (rises < 0).sum()) / len(steps))
    # Levels may stand in any order, so long as it is one order. A level that comes back closes a loop.
    moves = np.zeros((field.n_codes[site],) * 2)
    np.add.at(moves, (values[steps - 1], values[steps]), 1)
    firsts = np.union1d(steps, np.flatnonzero(starts))
    n_repeated = len(firsts) - len(np.unique(blocks[firsts] * _CODES + values[firsts]))
    return float(max(np.minimum(moves, moves.T).sum() / 2, n_repeated) / len(steps))


def _is_expanded(field: EncodedDataset) -> bool:
    """Whether equal rows stand together, in a table that holds much of what could occur."""
    if np.log(field.n_codes).sum() > np.log(_SPARSEST_EXPANSION * field.n_rows) or field.is_continuous.any():
        return False
    n_runs = np.count_nonzero(np.any([_changes(field, site) for site in range(len(field))], axis=0))
    n_distinct = len(field.cells(range(len(field)))[1])
    return bool((1 - _SLIPS) * n_runs <= n_distinct >= field.n_codes.prod() / _SPARSEST_EXPANSION)
