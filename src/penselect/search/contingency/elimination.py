"""The cut: drop a table's neighbors until each of the rest, and each group of them, is significant."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from penselect._utils.types import BoolArray, Codes, Float64Array, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.inference.term_statistics import NeighborTestResult
from penselect.inference.threshold import Threshold
from penselect.search.contingency.gtest_kernels import run_g_tests

_ALL_GROUPS_UP_TO = 7  # neighbors, which have 127 groups
_AGREEMENT = 0.6  # A sign needs the strata's covariances to cancel less than this: four parts to one.


def eliminate_backward(
    field: EncodedDataset,
    site: int,
    neighbors: Sequence[int],
    threshold: Threshold,
    inflation: Callable[[list[int]], Float64Array],
    given: Sequence[int] = (),
) -> list[NeighborTestResult]:
    """Test the neighbors on the rows where they are all observed, and drop the weakest while any test fails.

    From the site's members, ``inflation`` gives the factor by which dependence between rows inflates each site's test.
    """
    members = np.array([*neighbors, *given, site])
    all_cells, all_counts = field.cells(members.tolist())
    kept = np.arange(len(neighbors))
    while len(kept):
        columns = np.concatenate([kept, np.arange(len(neighbors), len(members))])
        complete = (all_cells[:, columns] < field.levels[members[columns]]).all(axis=1)
        cells = np.ascontiguousarray(all_cells[complete][:, columns])
        counts = all_counts[complete]
        factors = inflation(members[columns[:-1]].tolist())[members[kept]]
        groups = _list_test_groups(len(kept), len(given))
        statistics, log_pvalues = run_g_tests(cells, counts, groups[: len(kept)], factors)
        suspects = np.flatnonzero(log_pvalues > threshold.log_pvalue())
        if not len(suspects) and threshold.alpha is not None:
            suspects = _find_failing_group(cells, counts, groups[len(kept) :], factors, threshold)
        if not len(suspects):
            strengths = statistics / (2 * max(counts.sum(), 1))
            signs = _compute_signs(field, members[columns], cells, counts, len(kept))
            evidence = zip(
                members[kept].tolist(), strengths.tolist(), signs, log_pvalues.tolist(), strict=True
            )
            return [NeighborTestResult(*values) for values in evidence]
        weakest = suspects[log_pvalues[suspects].argmax()]
        kept = np.delete(kept, weakest)
    return []


def _find_failing_group(
    cells: Codes, counts: Int64Array, groups: BoolArray, factors: Float64Array, threshold: Threshold
) -> Int64Array:
    """The members of the group that misses its threshold by most; none if all pass."""
    if not len(groups):
        return np.empty(0, dtype=np.int64)
    group_factors = (groups[:, : len(factors)] * factors).max(axis=1)
    _, log_pvalues = run_g_tests(cells, counts, groups, group_factors)
    excess = log_pvalues - [threshold.log_pvalue(size) for size in groups.sum(axis=1).tolist()]
    return np.flatnonzero(groups[excess.argmax()] & (excess.max() > 0))


@cache
def _list_test_groups(size: int, n_given: int) -> BoolArray:
    """Masks of the groups to test, single neighbors first. Of many neighbors: singles, pairs and the whole."""
    sizes = range(1, size + 1) if size <= _ALL_GROUPS_UP_TO else (1, 2, size)
    groups = [group for count in sizes for group in combinations(range(size), count)]
    return np.array([[column in group for column in range(size + n_given)] for group in groups])


def _compute_signs(
    field: EncodedDataset, members: Int64Array, cells: Codes, counts: Int64Array, n_neighbors: int
) -> list[int]:
    """For each neighbor, +1 or -1 where its covariances with the site within strata mostly agree, else 0."""
    ranks = [field.sites[site].ranks[cells[:, column]] for column, site in enumerate(members.tolist())]
    y = ranks[-1]
    radix = np.cumprod([1, *field.levels[members[:-2]]], dtype=np.uint64)
    configurations = cells[:, :-1] @ radix
    signs = []
    for column, x in enumerate(ranks[:n_neighbors]):
        _, strata = np.unique(configurations - cells[:, column] * radix[column], return_inverse=True)
        n, sum_x, sum_y, sum_xy = (np.bincount(strata, counts * value) for value in (1, x, y, x * y))
        covariances = sum_xy - sum_x * sum_y / n
        agreed = abs(covariances.sum()) > _AGREEMENT * np.abs(covariances).sum() > 0
        signs.append(int(np.sign(covariances.sum())) if agreed else 0)
    return signs
