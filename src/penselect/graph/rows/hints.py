"""Columns that describe the rows, though no option says so. Fitting them as sites would give a wrong graph."""

from collections.abc import Collection, Hashable

import numpy as np

from penselect._utils.types import Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.data.identifiers import MAX_SCALE_LEVELS
from penselect.dependence.clusters import CLUSTER_ADVICE
from penselect.dependence.repeats import hash_rows
from penselect.errors import InputError
from penselect.io.tables.frames import normalize_name

_COUNT_NAMES = frozenset(
    ["count", "counts", "n", "freq", "frequency", "cases", "number", "size", "total", "weight"]
)
# No two rows are equal where chance would give so many equal pairs: that is a table of counts, if a column is named so.
# With any other name it may be an experiment's outcome, and needs more.
_TIES_IF_NAMED = 1.0
_TIES_IF_UNNAMED = 10.0
# Numbers are labels if rows that share one agree more than those with neighboring numbers: by this ratio of
# variances and so many standard errors, in a few of the first columns. One or two may just be what it is a function of.
_ROUGHNESS = 2.0
_ROUGH_ERRORS = 8.0
# A function of a measurement moves this much more between distant values than between next ones.
_SMOOTHNESS = 3.0
_HEAP_RATIO = 10
_CHI2_MEDIAN = 0.455  # of one degree
_MEDIAN_ERROR = 2.3  # relative, times the root of the count
_MIN_ROUGH = 3
_COLUMNS_TRIED = 12


def check_numbered_clusters(field: EncodedDataset, spared: Collection[Hashable]) -> list[str]:
    """Refuse a measurement that is clearly the number of a cluster, and remark on one that may be.

    Few such numbers do no harm, since each gets its own effect, as a code does.
    """
    varying = np.flatnonzero(field.levels > 1)[: _COLUMNS_TRIED + 1].tolist()
    remarks = []
    for site in np.flatnonzero(field.is_continuous).tolist():
        name = field.names[site]
        scale = field.scales[site]
        if name in spared or not MAX_SCALE_LEVELS < len(scale.points) <= field.n_observed[site] / 2:
            continue
        others = [other for other in varying if other != site]
        n_rough = sum(_is_rough(field, field.positions[site], other) for other in others)
        if n_rough < _MIN_ROUGH:
            continue
        found = (
            f"Rows with the same {name!r} are far more alike than those with the next, so it may name a "
            f"cluster. {CLUSTER_ADVICE.format(name)}"
        )
        is_clear = 2 * n_rough >= len(others) and not (scale.points % 1).any()
        if is_clear and scale.basis.shape[1] < len(scale.points) - 1:
            raise InputError(f"{found} If it is a measurement or a category, say so with --kinds.")
        remarks.append(found)
    return remarks[:1]  # Columns that are functions of each other would each say the same.


def count_remarks(field: EncodedDataset, spared: Collection[Hashable]) -> list[str]:
    """Refuse a table of counts: one line for each combination, and a column that says how often it occurs."""
    for site, name in enumerate(field.names):
        is_named = normalize_name(name) in _COUNT_NAMES
        if name in spared or not (is_named or site == len(field) - 1) or not _is_count_column(field, site):
            continue
        others = [other for other in range(len(field)) if other != site]
        if not others or field.is_continuous[others].any():
            continue
        log_ties = 2 * np.log(field.n_rows) - np.log(2) - np.log(field.n_codes[others]).sum()
        if log_ties < np.log(_TIES_IF_NAMED if is_named else _TIES_IF_UNNAMED):
            continue
        if len(np.unique(hash_rows(field.take(others)))) < field.n_rows:
            continue
        found = (
            f"Each combination of the other columns occurs once, so {name!r} may count the rows that have it. If so, "
            f"give --counts {name} (counts={name!r})."
        )
        if is_named:
            raise InputError(f"{found} If it is an outcome, give it a kind with --kinds.")
        return [found]
    return []


def _is_count_column(field: EncodedDataset, site: int) -> bool:
    points = field.scales[site].points
    is_numeric = len(points) > 1 and points.dtype.kind in "iuf"
    return bool(is_numeric and points.min() >= 0 and points.max() > 1 and not (points % 1).any())


def _is_rough(field: EncodedDataset, groups: Int64Array, site: int) -> bool:
    """Whether a site's means jump between neighboring groups by more than its spread within them explains."""
    values = np.append(field.scales[site].basis[:, 0], 0.0)[field.positions[site]]
    sizes = np.bincount(groups)
    # A heap, such as all who never use a thing, is alike for a reason of its own.
    is_kept = (sizes <= _HEAP_RATIO * np.median(sizes))[groups]
    values = values[is_kept]
    _, groups, sizes = np.unique(groups[is_kept], return_inverse=True, return_counts=True)
    if len(groups) < 2 * len(sizes):
        return False
    means = np.bincount(groups, values) / sizes
    within = np.square(values - means[groups]).sum() / (len(groups) - len(sizes))

    def jump(lag: int) -> float:
        """The median ignores a few real steps."""
        return float(
            np.median(np.square(means - np.roll(means, lag)) / (1 / sizes + 1 / np.roll(sizes, lag)))
        )

    least = max(_ROUGHNESS, 1 + _ROUGH_ERRORS * _MEDIAN_ERROR / len(sizes) ** 0.5)
    return jump(1) > max(least * _CHI2_MEDIAN * within, jump(len(sizes) // 2) / _SMOOTHNESS)
