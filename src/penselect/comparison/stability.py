"""How much of a graph's description is left as rows are dropped."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from penselect._utils.names import Kinds, Names, Pairs
from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.progress import track_job
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import check_count
from penselect.comparison.refits import fit_full_sample
from penselect.data.dataset import EncodedDataset
from penselect.dependence.sampling_units import sample_unit_rows
from penselect.errors import InputError
from penselect.graph.description import MEASURES
from penselect.graph.encoding import FieldLike
from penselect.graph.fit import fit_graph
from penselect.graph.options import Control, FormName, GraphOptions, Rule, Variation
from penselect.search.contingency.criterion import LossName, TablePenalty

# The usual reading: a coefficient of 0.25 is the least to report, and 0.5 is good.
_DROPPED = (0.1, 0.25, 0.5, 0.75)
_AGREES = 0.7
_SURE = 0.95
_MIN_ROWS = 20


@inject_option_docs(GraphOptions)
@track_job()
def description_stability(
    X: FieldLike,
    *,
    n_subsamples: int = 20,
    groups: Mapping[Hashable, Hashable] | None = None,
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
    """Refit a graph with 10%, 25%, 50% and 75% of the rows dropped, and compare each ``Graph.describe`` with the first.

    Clusters are dropped whole, and a time series drops one unbroken stretch.

    Parameters
    ----------
    X : table or Raster
    n_subsamples : int
        For each share that is dropped.
    groups : mapping, optional
        As for ``Graph.describe``.
    random_state : int or Generator
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    DataFrame
        For each ``measure``, its mean agreement with the first graph's at each share: a correlation over the nodes or,
        for communities, the adjusted Rand index. ``coefficient`` is the largest share up to which 95% of the
        subsamples agree at 0.7 or more. A measure that is the same for all nodes has none.

    References
    ----------
    Epskamp, Borsboom and Fried (2018). Estimating psychological networks and their accuracy. Behavior Research
    Methods 50.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 5))
    >>> X[:, 1:4] += X[:, :1]
    >>> description_stability(X, n_subsamples=5).loc[0, ["measure", "coefficient"]].tolist()
    ['strength', np.float64(0.75)]
    """
    options = collect_options(GraphOptions, locals())
    check_count("n_subsamples", n_subsamples, 1)
    first = fit_full_sample(X, options, n_jobs)
    if first.field.n_table_rows < _MIN_ROWS:
        raise InputError(f"Dropping rows needs at least {_MIN_ROWS} of them.")
    whole = first.graph.describe(groups)
    units = first.units_to_leave_out()
    shares = np.repeat(_DROPPED, n_subsamples).tolist()
    tasks = [
        (first.field, units, share, rng, first.options, whole, groups)
        for share, rng in zip(shares, make_generator(random_state).spawn(len(shares)), strict=True)
    ]
    results = first.run(_score_subsample, tasks, n_jobs, "Dropping rows")
    agreements = np.reshape(results, (len(_DROPPED), n_subsamples, -1))
    n_stable = ((agreements >= _AGREES).mean(axis=1) >= _SURE).cumprod(axis=0).sum(axis=0)
    coefficients = np.where(np.isnan(agreements[0, 0]), np.nan, np.array([0.0, *_DROPPED])[n_stable])
    means = {
        f"dropped_{share:.0%}": own for share, own in zip(_DROPPED, agreements.mean(axis=1), strict=True)
    }
    table = pd.DataFrame({"measure": [*MEASURES, "community"], "coefficient": coefficients, **means})
    return table if groups is None else table.iloc[:-1]


def _score_subsample(
    field: EncodedDataset,
    units: Int64Array,
    share: float,
    rng: np.random.Generator,
    options: GraphOptions,
    whole: pd.DataFrame,
    groups: Mapping[Hashable, Hashable] | None,
) -> list[float]:
    """How well one subsample's description agrees with the whole's, in each measure and in its communities."""
    if options.time_series:
        n_units = units.max() + 1
        rows = np.flatnonzero((units + rng.integers(n_units)) % n_units < round(n_units * (1 - share)))
    else:
        rows = sample_unit_rows(units, 1 - share, rng)
    part = fit_graph(field.take_rows(rows), options, n_jobs=1).describe(groups)
    correlations = [
        _compute_correlation(whole[measure].to_numpy(), part[measure].to_numpy()) for measure in MEASURES
    ]
    return [
        *correlations,
        _compute_adjusted_rand_index(*(pd.factorize(own["community"])[0] for own in (whole, part))),
    ]


def _compute_correlation(whole: Float64Array, part: Float64Array) -> float:
    if np.isclose(np.ptp(whole), 0):
        return np.nan
    return float(np.corrcoef(whole, part)[0, 1]) if np.ptp(part) else 0.0


def _compute_adjusted_rand_index(whole: Int64Array, part: Int64Array) -> float:
    """The share of pairs of nodes that two splits treat alike, on a scale where chance gives 0."""

    def n_together(labels: Int64Array) -> float:
        sizes = np.unique(labels, return_counts=True)[1]
        return float(sizes @ (sizes - 1) / 2)

    if not n_together(whole):
        return np.nan
    by_chance = n_together(whole) * n_together(part) / n_together(np.zeros_like(whole))
    most = (n_together(whole) + n_together(part)) / 2
    return (
        (n_together(whole * len(part) + part) - by_chance) / (most - by_chance) if most > by_chance else 1.0
    )
