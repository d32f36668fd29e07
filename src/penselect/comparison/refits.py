"""What the bootstrap and the held-out folds share: a first fit on all rows, which later ones follow."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from penselect._utils.parallel import Result, choose_backend_requirement, resolve_thread_count, run_tasks
from penselect._utils.progress import FEWER_RESAMPLES, warn_if_long
from penselect._utils.types import Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.dependence.row_order import read_row_order
from penselect.dependence.sampling_units import assign_sampling_units, choose_block_length
from penselect.graph.encoding import FieldLike
from penselect.graph.fit import fit_graph
from penselect.graph.options import GraphOptions
from penselect.graph.result import Graph
from penselect.graph.rows.prepare import prepare_dataset

_SHARE_OF_FIRST = 0.5  # About the time of a refit, which has fewer rows.


@dataclass(frozen=True, eq=False)
class FullSampleFit:
    """The graph of all rows; the field and the options to refit, which keep its reading of their order.

    ``block`` is the consecutive rows that belong together, and ``seconds`` the time that the fit took.
    """

    graph: Graph
    field: EncodedDataset
    options: GraphOptions
    block: int
    seconds: float

    def run(
        self, refit: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], n_jobs: int | None, label: str
    ) -> list[Result]:
        """Run tasks that each fit the graph again: on threads or, if they are long, in processes."""
        seconds = len(tasks) * self.seconds
        warn_if_long(label, seconds * _SHARE_OF_FIRST / resolve_thread_count(n_jobs), FEWER_RESAMPLES)
        needs = choose_backend_requirement(seconds)
        return list(run_tasks(refit, tasks, n_jobs=n_jobs, label=label, advice=FEWER_RESAMPLES, needs=needs))

    def units_to_leave_out(self) -> Int64Array:
        """Number the rows that are left out together. A time series is cut into stretches, so it needs no blocks."""
        return assign_sampling_units(self.field, 1 if self.options.time_series else self.block)


def fit_full_sample(X: FieldLike, options: GraphOptions, n_jobs: int | None) -> FullSampleFit:
    """Fit all rows, and time that to choose between threads and processes."""
    field = prepare_dataset(X, options)
    start = time.monotonic()
    graph = fit_graph(field, options, n_jobs)
    seconds = time.monotonic() - start
    order = read_row_order(field, options.declared_order)
    return FullSampleFit(
        graph=graph,
        field=replace(field, flag=None, has_timing=False),
        # A refit finds the keys of a sorted table only if it judges the order itself.
        options=options if order.is_timed and order.keys else replace(options, time_series=order.is_timed),
        block=choose_block_length(field.n_rows, order),
        seconds=seconds,
    )
