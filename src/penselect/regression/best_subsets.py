"""The best subset of each size, with no penalty."""

import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.parallel import one_blas_thread
from penselect._utils.types import TableLike
from penselect._utils.validation import check_count
from penselect.regression.design.design import build_plain_design
from penselect.search.least_squares.problem import prepare_problem
from penselect.search.least_squares.search import SubsetSearch, check_feasible


def best_subsets(
    X: TableLike,
    y: ArrayLike,
    *,
    max_size: int | None = None,
    fit_intercept: bool = True,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Find the subset of each size with the least residual sum of squares. Always exact.

    Parameters
    ----------
    X : table
        A frame's text and categorical columns become indicator columns, each a candidate by itself.
    y : array-like
    max_size : int, optional
        By default every column, or as many as the rows allow.
    fit_intercept : bool
        The intercept is in every model and counts in no size.
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    DataFrame
        Columns ``size``, ``rss`` and ``subset`` (a tuple of names), from size 0. Once no column can lower the
        RSS, larger sizes repeat the last subset: a constant or dependent column is never taken in vain.

    Examples
    --------
    >>> X = {"a": [1, 2, 3, 4, 5], "b": [1, 0, 0, 1, 0], "c": [2, 1, 2, 1, 2]}
    >>> best_subsets(X, [3, 2, 3, 6, 5], max_size=2)["subset"].tolist()
    [(), ('a',), ('a', 'b')]
    """
    design = build_plain_design(X, y, intercept=fit_intercept)
    largest = min(design.x.shape[1], len(design.y) - fit_intercept)
    if max_size is not None:
        check_count("max_size", max_size)
        largest = min(max_size, design.x.shape[1])
    with one_blas_thread:
        problem = prepare_problem(design.x, design.y, intercept=fit_intercept)
        search = SubsetSearch(problem, largest, n_jobs)
        search.step_forward()
        check_feasible(search)
        search.prove()
    lines = []
    best = 0
    for size in range(largest + 1):
        if search.rss[best] > problem.floor and search.rss[size] < search.rss[best]:
            best = size
        subset = tuple(design.names[column] for column in problem.columns[list(search.subsets[best])])
        lines.append((size, search.rss[best] * problem.total, subset))
    return pd.DataFrame(lines, columns=["size", "rss", "subset"])
