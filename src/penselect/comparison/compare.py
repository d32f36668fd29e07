"""Whether a graph differs between conditions."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from penselect._utils.display import Displayed
from penselect._utils.names import Kinds, Names, Pairs
from penselect._utils.options import collect_options, inject_option_docs
from penselect._utils.progress import track_job
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import Int64Array
from penselect._utils.validation import (
    check_count,
    check_flags,
    format_count,
    format_list,
    reject_unused_options,
)
from penselect.comparison.changes.joint import Changes, choose_tests, find_changes
from penselect.comparison.changes.similarity import compute_similarity
from penselect.comparison.changes.stacking import Conditions, stack_conditions
from penselect.comparison.changes.variances import SamplingUnits
from penselect.comparison.intervals import find_conditioning_sets
from penselect.data.dataset import EncodedDataset
from penselect.data.splitting import split_column
from penselect.errors import InputError
from penselect.graph.edges import add_flags, build_covariate_mask
from penselect.graph.effects import compute_pair_effects
from penselect.graph.encoding import FieldLike, is_raster
from penselect.graph.fit import fit_graph
from penselect.graph.options import Control, FormName, GraphOptions, Rule, Variation
from penselect.graph.result import Graph
from penselect.graph.sums import find_total_columns
from penselect.search.contingency.criterion import LossName, TablePenalty

CHANGE_LEVEL = 0.05

_MIN_PERMUTATIONS = 19  # With fewer, no p-value reaches the level.
# A time series has one independent cosine for so many memories. A faint drift lasts far longer than its factor says, so
# no more than the most are used.
_MEMORIES_PER_COSINE = 5
_MAX_COSINES = 30
_MIN_COSINES = 5


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """The graphs of several conditions, and where they differ.

    Attributes
    ----------
    pvalue : float
        For the hypothesis that nothing differs.
    edges : DataFrame
        Every pair that is an edge in some condition or has changed. Each condition gives a ``strength``
        (0 where it has no edge), a conditional ``log_odds`` ratio if no column involved is continuous, and an
        ``effect``, the partial correlation, if both ends are ordered. ``pvalue`` is adjusted for all pairs
        tested, and ``changed`` says that it is at most 0.05. An edge that only one graph has need not
        have changed.
    graphs : dict
        Each condition's ``Graph``, fitted on all its rows. A larger condition shows more edges.
    n_rows : int
        Of all the conditions together.
    remarks : tuple of str
    similarity : float
        The correlation between the conditions' partial correlations, over all pairs of ordered sites; with several
        conditions, its mean over each two. NaN with under four such sites.
    ceiling : float
        The similarity that samples of these sizes would show if nothing differed.
    by : name or None
        The column whose values name the conditions, if ``split_rows`` made them.
    """

    pvalue: float
    edges: pd.DataFrame
    graphs: dict[Hashable, Graph]
    n_rows: int
    remarks: tuple[str, ...]
    similarity: float = np.nan
    ceiling: float = np.nan
    by: Hashable | None = None

    edges_ = property(lambda self: self.edges)

    @property
    def lags(self) -> int:
        """The ``lags`` of the conditions' graphs: 0 unless they are directed."""
        return next(iter(self.graphs.values())).lags

    def label(self, name: Hashable) -> str:
        """A condition as a reader knows it, such as "group = 1"."""
        return str(name) if self.by is None else f"{self.by} = {name}"

    def pooled_edges(self) -> pd.DataFrame:
        """Each pair that is an edge in some condition, as it is where it is strongest."""
        edges = pd.concat([graph.edges for graph in self.graphs.values()], ignore_index=True)
        return edges.sort_values("strength", ascending=False, kind="stable").drop_duplicates(
            ["source", "target"]
        )

    def _shown(self) -> pd.DataFrame:
        return self.edges

    def __repr__(self) -> str:
        alike = "" if np.isnan(self.similarity) else f"similarity={self.similarity:.2f}, "
        return (
            f"Comparison({format_list(self.graphs)}: {alike}pvalue={self.pvalue:.3g}, "
            f"{format_count(self.edges['changed'].sum(), 'edge')} changed)"
        )


@inject_option_docs(GraphOptions)
@track_job()
def compare_graphs(
    *conditions: FieldLike | Mapping[Hashable, FieldLike],
    names: Sequence[Hashable] | None = None,
    paired: bool = False,
    n_permutations: int = 1999,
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
) -> Comparison:
    """Say how alike the dependences among the same sites are in two or more conditions, and test which differ.

    Each pair's odds ratio, or for ordinal and continuous columns its partial correlation, is compared across conditions,
    given neighbors chosen on the pooled rows. Different rates and means are no change. A change in a purely three-way
    term goes unseen.

    Parameters
    ----------
    *conditions : tables or rasters, or one mapping from names to them
    names : sequence, optional
        By default 1, 2 and so on.
    paired : bool
        Whether the tables have the same people in the same order. A ``cluster`` that is in several conditions pairs
        them too.
    n_permutations : int
        The random draws that adjust the p-values for all pairs.
    block : int, optional
        In a time series, the consecutive rows that count as one independent piece. By default each condition has 30
        pieces, or fewer if its memory is long.
    random_state : int or Generator
    (options)
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> before, after = np.random.default_rng(0).integers(0, 2, (2, 500, 4))
    >>> after[::2, 1] = after[::2, 0]
    >>> compare_graphs(before, after).edges.query("changed")[["source", "target"]]
      source target
    0      0      1
    """
    options = collect_options(GraphOptions, locals())
    check_flags(paired=paired)
    check_count("n_permutations", n_permutations, _MIN_PERMUTATIONS)
    rng = make_generator(random_state)
    named = map_conditions_by_name(conditions, names)
    stacked = stack_conditions(named, options, paired=paired)
    graphs = {name: fit_graph(part, options, n_jobs) for name, part in zip(named, stacked.parts, strict=True)}
    for name, condition in named.items():
        if is_raster(condition):
            graphs[name] = replace(graphs[name], clock=condition.to_field().clock)
    is_timed = any(order.is_timed for order in stacked.orders)
    units, unit_remarks = _assign_sampling_units(stacked, block)
    tests = choose_tests(stacked, replace(options, time_series=is_timed), n_jobs)
    changes = find_changes(stacked, tests, units, n_permutations, rng, n_jobs)
    edges = _add_effects(
        _build_edge_table(stacked.whole, graphs, changes), list(named), stacked, tests.pooled
    )
    alike, ceiling = compute_similarity(stacked, _list_ordered_variables(stacked.whole, options), rng)
    by = split_column(named)
    remarks = (*stacked.whole.remarks, *unit_remarks, *tests.remarks)
    return Comparison(changes.pvalue, edges, graphs, stacked.whole.n_table_rows, remarks, alike, ceiling, by)


def map_conditions_by_name(
    conditions: Sequence[FieldLike], names: Sequence[Hashable] | None
) -> dict[Hashable, FieldLike]:
    if len(conditions) == 1 and isinstance(conditions[0], Mapping):
        reject_unused_options("a mapping, whose keys are the names", names=names)
        names = list(conditions[0])
        conditions = list(conditions[0].values())
    names = list(range(1, len(conditions) + 1) if names is None else names)
    if len(conditions) < 2 or not len(conditions) == len(names) == len(set(map(str, names))) == len(
        set(names)
    ):
        raise InputError("A comparison needs two or more conditions, each with a name of its own.")
    if len(widths := {condition.width for condition in conditions if is_raster(condition)}) > 1:
        raise InputError(f"The rasters must have one width of bin, and have {format_list(sorted(widths))} s.")
    return dict(zip(names, conditions, strict=True))


def _assign_sampling_units(conditions: Conditions, block: int | None) -> tuple[SamplingUnits, list[str]]:
    orders = conditions.orders
    if conditions.whole.clusters is not None:
        reject_unused_options("clusters, which are the independent pieces", block=block)
    elif block is not None or any(order.is_timed for order in orders):
        lengths = np.array([part.n_rows for part in conditions.parts])
        memories = np.array([order.inflation.memory for order in orders])
        if block is None:
            target_counts = np.minimum(lengths / (_MEMORIES_PER_COSINE * memories), _MAX_COSINES)
        else:
            check_count("block", block, 1)
            target_counts = lengths / block
        cosines = np.maximum(target_counts.astype(np.int64), _MIN_COSINES)
        remark = (
            f"The rows are few for a memory of about {memories.max():,.0f}, so the p-values may be too small."
        )
        return SamplingUnits.of_time(conditions, cosines), [remark] * bool(
            (lengths < 2 * memories * cosines).any()
        )
    units = SamplingUnits.of_clusters(conditions)
    return units, [
        "The conditions are paired: they share clusters, and the tests allow for that."
    ] * units.are_paired


def _list_ordered_variables(field: EncodedDataset, options: GraphOptions) -> Int64Array:
    """Those whose pairs have effects."""
    is_kept = field.is_ordered & (field.levels > 1) & ~build_covariate_mask(field, options.covariates)
    is_kept[[total.column for total in find_total_columns(field, options)]] = False
    return np.flatnonzero(is_kept)


def _build_edge_table(field: EncodedDataset, graphs: dict[Hashable, Graph], changes: Changes) -> pd.DataFrame:
    index_by_name = {name: site for site, name in enumerate(field.names)}
    strengths = [
        {
            (index_by_name[source], index_by_name[target]): strength
            for source, target, strength in graph.edges[["source", "target", "strength"]].itertuples(
                index=False
            )
        }
        for graph in graphs.values()
    ]
    changed = {pair for pair, pvalue in changes.pvalues.items() if pvalue <= CHANGE_LEVEL}
    untested = np.full(len(graphs), np.nan)
    lines = [
        (
            *(field.names[end] for end in pair),
            *(own.get(pair, 0.0) for own in strengths),
            *changes.log_odds.get(pair, untested),
            changes.pvalues.get(pair, np.nan),
        )
        for pair in sorted(changed.union(*strengths))
    ]
    numbers = [f"{measure}_{name}" for measure in ("strength", "log_odds") for name in graphs] + ["pvalue"]
    edges = pd.DataFrame(lines, columns=["source", "target", *numbers], dtype=object)
    edges = edges.astype(dict.fromkeys(numbers, float))
    edges["changed"] = edges["pvalue"] <= CHANGE_LEVEL
    return add_flags(edges, field).sort_values("pvalue", kind="stable", ignore_index=True)


def _add_effects(
    edges: pd.DataFrame, names: list[Hashable], conditions: Conditions, pooled: Graph
) -> pd.DataFrame:
    """Add each pair's partial correlation in each condition, given the neighbors of its ends in the pooled graph."""
    index_by_name = {name: site for site, name in enumerate(conditions.whole.names)}
    pairs = [
        (index_by_name[source], index_by_name[target])
        for source, target in zip(edges["source"], edges["target"], strict=True)
    ]
    given = find_conditioning_sets(conditions.whole, pooled, pairs)
    for name, part in zip(names, conditions.parts, strict=True):
        edges[f"effect_{name}"] = compute_pair_effects(part, pairs, given)
    return edges
