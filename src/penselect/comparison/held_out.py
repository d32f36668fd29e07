"""Each site's gain on rows that its fit did not see."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from penselect._utils.names import Kinds, Names, Pairs
from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.progress import track_job
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import BoolArray, Float64Array
from penselect._utils.validation import check_count
from penselect.comparison.refits import fit_full_sample
from penselect.data.dataset import EncodedDataset
from penselect.errors import InputError
from penselect.graph.encoding import FieldLike
from penselect.graph.fit import fit_graph
from penselect.graph.options import Control, FormName, GraphOptions, Rule, Variation
from penselect.search.contingency.criterion import LossName, TablePenalty


@inject_option_docs(GraphOptions)
@track_job()
def held_out_gain(
    X: FieldLike,
    *,
    n_folds: int = 5,
    random_state: RandomState = 0,
    penalty: TablePenalty | float = GraphOptions.penalty,
    loss: LossName | None = GraphOptions.loss,
    max_size: int | None = GraphOptions.max_size,
    exhaustive: bool = GraphOptions.exhaustive,
    form: FormName = GraphOptions.form,
    kinds: Kinds | None = GraphOptions.kinds,
    alpha: float | None = GraphOptions.alpha,
    control: Control | None = GraphOptions.control,
    rule: Rule = GraphOptions.rule,
    time_series: bool | None = GraphOptions.time_series,
    cluster: Hashable | None = GraphOptions.cluster,
    counts: Hashable | None = GraphOptions.counts,
    weights: Hashable | None = GraphOptions.weights,
    variation: Variation = GraphOptions.variation,
    required: Pairs | None = GraphOptions.required,
    forbidden: Pairs | None = GraphOptions.forbidden,
    covariates: Names | None = GraphOptions.covariates,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """How much better its neighbors predict each site than its own frequencies do, on rows held out of the fit.

    The whole graph is refitted for each fold. A cluster lies in one fold, and the folds of a time series are
    consecutive stretches.
    This checks a fit; it tunes nothing.

    Parameters
    ----------
    X : table or Raster
    n_folds : int
    random_state : int or Generator
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    DataFrame
        ``site``; ``gain``, in nats per row; and ``share``, the gain over the site's entropy. A continuous site
        has no such entropy, and gets the share of its normal score's variance that the gain stands for.

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (400, 3))
    >>> X[::2, 1] = X[::2, 0]
    >>> (held_out_gain(X)["gain"] > 0.05).tolist()
    [True, True, False]
    """
    options = collect_options(GraphOptions, locals())
    check_count("n_folds", n_folds, 2)
    first = fit_full_sample(X, options, n_jobs)
    field = first.field
    units = first.units_to_leave_out()
    if field.n_table_rows < 2 * n_folds or units.max() < n_folds - 1:
        raise InputError(
            f"{n_folds} folds need at least {2 * n_folds} rows, in {n_folds} clusters if they have any."
        )
    folds = np.arange(units.max() + 1) * n_folds // (units.max() + 1)
    folds = (folds if first.options.time_series else make_generator(random_state).permutation(folds))[units]
    tasks = [(field, folds == fold, first.options) for fold in range(n_folds)]
    totals = first.run(_score_fold, tasks, n_jobs, "Held-out folds")
    rows, score, baseline = np.sum(totals, axis=0)
    share = np.divide(baseline - score, baseline, out=np.zeros(len(rows)), where=baseline < 0)
    gain = (score - baseline) / np.maximum(rows, 1)
    share = np.where(field.is_continuous, -np.expm1(-2 * gain.clip(-1)), share)
    return pd.DataFrame({"site": field.names, "gain": gain, "share": share})


def _score_fold(field: EncodedDataset, held: BoolArray, options: GraphOptions) -> Float64Array:
    """For each site, the held rows that were scored, and their total scores with and without its neighbors."""
    graph = fit_graph(field.take_rows(np.flatnonzero(~held)), options, n_jobs=1)
    rows, score, baseline = graph.site_scores(field.take_rows(np.flatnonzero(held))).to_numpy().T
    return np.array([rows, rows * score, rows * baseline])
