"""How sure a graph's edges are, by refitting it on halves of the rows."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from penselect._utils.names import Kinds, Names, Pairs
from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.progress import track_job
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import check_between, check_count, reject_unused_options
from penselect.comparison.intervals import (
    EdgeMeasures,
    compute_effect_intervals,
    compute_strength_intervals,
    list_edge_pairs,
)
from penselect.comparison.refits import fit_full_sample
from penselect.data.dataset import EncodedDataset
from penselect.dependence.sampling_units import assign_sampling_units, sample_unit_rows
from penselect.errors import InputError
from penselect.graph.encoding import FieldLike
from penselect.graph.fit import fit_graph
from penselect.graph.options import Control, FormName, GraphOptions, Rule, Variation
from penselect.graph.result import Graph
from penselect.search.contingency.criterion import LossName, TablePenalty

_MIN_UNITS = 4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bootstrap(Graph):
    """The graph of all rows, with the uncertainty of its edges.

    Attributes
    ----------
    edges : DataFrame
        As in ``Graph``, with ``frequency``, the share of resamples that select the edge; ``effect_low`` and
        ``effect_high``, an interval on the effect; and ``low`` and ``high``, one on the strength.
    others : DataFrame
        The ``frequency`` of each pair that only resamples selected.
    block : int
        The number of consecutive rows that were drawn together.
    """

    others: pd.DataFrame
    block: int

    @property
    def graph(self) -> Graph:
        """The same fit and edges, as a plain ``Graph``."""
        return Graph(**{own.name: getattr(self, own.name) for own in fields(Graph)})

    def __repr__(self) -> str:
        return f"Bootstrap({self.graph!r}, block={self.block})"


@inject_option_docs(GraphOptions)
@track_job()
def bootstrap_graph(
    X: FieldLike,
    *,
    n_resamples: int = 100,
    confidence: float = 0.95,
    block: int | None = None,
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
) -> Bootstrap:
    """Refit a graph on random halves of its rows, of its clusters, or of the blocks of a time series.

    Rows are drawn without replacement, since a row that came twice would make noise look stable. So an edge has a
    frequency near 1 only if half of the data are enough to find it. The intervals hold the neighborhoods fixed. That on
    the effect allows for the edge having been selected, and that on the strength for its upward bias.

    Parameters
    ----------
    X : table or Raster
    n_resamples : int
    confidence : float
    block : int, optional
        Consecutive rows to draw together. By default 1, or for a time series many times its memory. A block
        lies within one epoch, unless epochs are shorter than it.
    random_state : int or Generator
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    Bootstrap

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (400, 3))
    >>> X[::2, 1] = X[::2, 0]
    >>> bootstrap_graph(X, n_resamples=20).edges[["source", "target", "frequency"]]
      source target  frequency
    0      0      1        1.0
    """
    options = collect_options(GraphOptions, locals())
    check_count("n_resamples", n_resamples, 2)
    check_between("confidence", confidence, 0, 1)
    first = fit_full_sample(X, options, n_jobs)
    if first.field.clusters is not None:
        reject_unused_options("clusters, which are drawn whole", block=block)
    block = first.block if block is None else block
    check_count("block", block, 1)
    units = assign_sampling_units(first.field, block)
    if (n_units := int(units.max()) + 1) < _MIN_UNITS:
        raise InputError(f"Resampling needs at least {_MIN_UNITS} rows or blocks, and there are {n_units}.")
    measures = EdgeMeasures(first.field, first.graph)
    tasks = [
        (first.field, units, rng, measures, first.options)
        for rng in make_generator(random_state).spawn(n_resamples)
    ]
    resamples = first.run(_fit_half_sample, tasks, n_jobs, "Resampling")

    edges = first.graph.edges
    whole = np.array(measures.measure_edges(first.field))
    effect_deviations, root_deviations = np.stack([own - whole for _, own in resamples], axis=1)
    low, high = compute_strength_intervals(whole[1], root_deviations, n_units, confidence)
    effect_low, effect_high = compute_effect_intervals(
        edges["effect"].to_numpy(), effect_deviations, n_units, confidence, were_selected=alpha is not None
    )
    intervals = {"effect_low": effect_low, "effect_high": effect_high, "low": low, "high": high}
    result = add_frequencies(first.graph, [pairs for pairs, _ in resamples], block)
    return replace(result, edges=result.edges.assign(**intervals))


def add_frequencies(graph: Graph, selections: list[list[tuple[Hashable, Hashable]]], block: int) -> Bootstrap:
    """From the edges of each resample."""
    selected = Counter(pair for pairs in selections for pair in pairs)
    frequency = [selected.pop(pair, 0) / len(selections) for pair in list_edge_pairs(graph)]
    lines = [(*pair, count / len(selections)) for pair, count in selected.most_common()]
    others = pd.DataFrame(lines, columns=["source", "target", "frequency"])
    return Bootstrap(
        **vars(graph) | {"edges": graph.edges.assign(frequency=frequency)}, others=others, block=block
    )


def _fit_half_sample(
    field: EncodedDataset,
    units: Int64Array,
    rng: np.random.Generator,
    measures: EdgeMeasures,
    options: GraphOptions,
) -> tuple[list[tuple[Hashable, Hashable]], Float64Array]:
    """One half's own edges, and its measures of the first graph's."""
    drawn = field.take_rows(sample_unit_rows(units, 0.5, rng))
    return list_edge_pairs(fit_graph(drawn, options, n_jobs=1)), np.array(measures.measure_edges(drawn))
