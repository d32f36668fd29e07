"""The best neighborhood of each size, with no penalty."""

import numpy as np
import pandas as pd

from penselect._utils.validation import check_count
from penselect.graph.encoding import FieldLike, encode_categories
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.criterion import LossName
from penselect.search.contingency.losses import Loss
from penselect.search.contingency.table_search import TableSearch


def best_neighborhoods(
    X: FieldLike, *, max_size: int = 3, loss: LossName = "l2", n_jobs: int | None = -1
) -> pd.DataFrame:
    """Find each site's best neighborhood of each size, by exhaustive search.

    With N(a, c) the number of rows with level a at the site and configuration c at its neighbors, the
    L2 contrast is -sum N(a, c)^2 / N(c) / (n x levels), and the likelihood contrast is
    -sum N(a, c) log(N(a, c) / N(c)) / n. A site is scored on the n rows where it is observed, and a gap
    in a neighbor is one more value of that neighbor. Ties go to the earliest columns.

    Parameters
    ----------
    X : table or Raster
        Rows of categorical observations, one column per site.
    max_size : int
        The largest number of neighbors.
    loss : {"l2", "kl"}
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    DataFrame
        Columns ``site``, ``size``, ``contrast`` and ``neighbors`` (a tuple), from size 0. Always exact.

    References
    ----------
    Lerasle and Takahashi (2016). Sharp oracle inequalities and slope heuristic for specification probabilities
    estimation in discrete random fields. Bernoulli 22(1).

    Examples
    --------
    >>> table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "xor": [0, 1, 1, 0]}
    >>> best_neighborhoods(table, max_size=2).tail(3)
      site  size  contrast neighbors
    6  xor     0     -0.25        ()
    7  xor     1     -0.25      (a,)
    8  xor     2     -0.50    (a, b)
    """
    check_count("max_size", max_size)
    field = encode_categories(X)
    scope = SearchConstraints.unrestricted(field, np.arange(len(field)))
    search = TableSearch(Loss(loss, field), scope, count_all=False, n_jobs=n_jobs)
    by_site: dict[int, list[tuple[list[int], float]]] = {
        site: [([], own.scores[0])] for site, own in search.best.items()
    }
    for found in search.exhaust(max_size):
        best = found.best(search.loss.tie, per_complexity=False)
        for site, neighbors, score in zip(
            best.sites.tolist(), best.neighbors.tolist(), best.scores, strict=True
        ):
            by_site[site].append((neighbors, score))
    names = field.names
    lines = [
        (
            names[site],
            len(neighbors),
            search.loss.contrast(site, score),
            tuple(names[other] for other in neighbors),
        )
        for site, tables in by_site.items()
        for neighbors, score in tables
    ]
    return pd.DataFrame(lines, columns=["site", "size", "contrast", "neighbors"])
