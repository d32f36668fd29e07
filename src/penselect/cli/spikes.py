"""``penselect spikes``."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from penselect.cli.analysis import GraphFit, Uncertainty, read_nodes
from penselect.cli.options import Output, TablePath, Workers
from penselect.cli.recording import Behavior, Recording
from penselect.errors import InputError
from penselect.graph.options import GraphOptions

if TYPE_CHECKING:
    from penselect.comparison.compare import Comparison
    from penselect.graph.result import Graph
    from penselect.report.table import Table
    from penselect.spikes.epochs import States
    from penselect.spikes.raster import Raster
    from penselect.spikes.trains import SpikeTrains

_USUAL_WIDTH = 0.01  # seconds, as in the paper


def spikes(
    path: TablePath,
    /,
    *,
    width: float | None = None,
    cap: int = 1,
    thin: int = 1,
    lags: int = 0,
    compare: Literal["halves", "epochs"] | None = None,
    controls: bool = False,
    jitter: float | None = None,
    nodes: Path | None = None,
    recording: Recording = Recording(),
    behavior: Behavior = Behavior(),
    fit: GraphFit = GraphFit(),
    uncertainty: Uncertainty = Uncertainty(),
    output: Output = Output(),
    workers: Workers = Workers(),
) -> None:
    """Find which neurons of a recording depend on which.

    Parameters
    ----------
    path
        A Neuroscope session, a Phy, Kilosort or IBL folder, an NWB, .npz or MATLAB file, or a table of times and units.
    width
        Of a bin, in seconds. By default 0.01, or 0.001 with --lags.
    cap
        Count spikes in a bin up to this number. With 1, a bin says whether the unit fired.
    thin
        Keep one bin in this many, as the paper does. That discards most of the signal.
    lags
        Find synapses, with delays of up to about this many bins.
    compare
        Test whether the graph differs between the two halves, or between the states of --epochs.
    controls
        Mark each edge as fine timing or slow co-modulation, by jitter and circular shifts.
    jitter
        The window of the jitter control, in seconds. By default five bins.
    nodes
        A table for the figures: the units' names, and then a group for their colors, an order around a circle, or an x or
        a y for their positions.
    """
    from penselect.report.spikes import build_recording_document
    from penselect.spikes.controls import timing_controls
    from penselect.spikes.directed import LAG_WIDTH

    output.check()
    if (lags and cap > 1) or (thin > 1 and (lags or controls or jitter)):
        raise InputError(
            "--lags does not go with --cap, and --thin with none of --lags, --controls and --jitter."
        )
    if lags and compare and (controls or jitter):
        raise InputError("--controls and --jitter do not go with a comparison of directed graphs.")
    trains, states = recording.read(path, needs_states=compare == "epochs")
    trains = behavior.added_to(trains, path)
    width = (LAG_WIDTH if lags else _USUAL_WIDTH) if width is None else width
    options = fit.keywords(trains.ids)
    drawn = read_nodes(nodes, [unit for unit in trains.ids if unit not in options["covariates"]])
    tables: list[Table] = []
    result: Graph | Comparison
    binned: Raster | dict[Hashable, Raster]
    with workers.running() as n_jobs:
        spans = None if compare is None else _resolve_conditions(compare, trains, states)
        if spans is not None:
            uncertainty.refuse("--compare")
        if lags:
            result = _fit_directed_graph(
                trains, spans, {"width": width, "lags": lags, "n_jobs": n_jobs}, options, uncertainty
            )
            binned = trains.bin(width) if controls or jitter else {}
        elif spans is None:
            binned = trains.bin(width, cap=cap).thin(thin)
            result, tables = uncertainty.fit(binned, options, n_jobs, drawn, "unit")
        else:
            from penselect.comparison.compare import compare_graphs

            binned = {name: trains.bin(width, epochs=own, cap=cap).thin(thin) for name, own in spans.items()}
            result = compare_graphs(binned, random_state=uncertainty.seed, n_jobs=n_jobs, **options)
        if controls or jitter:
            edges = timing_controls(
                binned, result, lags=lags, jitter=jitter, random_state=uncertainty.seed, n_jobs=n_jobs
            )
            result = replace(result, edges=edges)
    document = build_recording_document(result, trains, drawn)
    document.add_tables(tables)
    own = {
        "path": path,
        "width": width,
        "cap": cap,
        "thin": thin,
        "lags": lags,
        "compare": compare,
        "jitter": jitter,
    }
    document.settings = own | vars(recording) | vars(behavior) | options | vars(uncertainty)
    output.deliver(
        document,
        [
            source
            for source in (
                path,
                recording.epochs,
                recording.label_file,
                behavior.series,
                behavior.trials,
                nodes,
            )
            if source
        ],
    )


def _fit_directed_graph(
    trains: "SpikeTrains",
    spans: "States | None",
    shared: dict[str, Any],
    options: dict[str, Any],
    uncertainty: Uncertainty,
) -> "Graph | Comparison":
    from penselect.spikes.directed import directed_graph
    from penselect.spikes.directed_changes import compare_directed_graphs
    from penselect.spikes.directed_resampling import bootstrap_directed_graph

    if options["required"] or options["covariates"] or options["rule"] != "or":
        raise InputError("--required, --covariates and --rule go with an undirected graph, not with --lags.")
    if uncertainty.held_out or uncertainty.describe or uncertainty.stability:
        raise InputError(
            "--held-out, --describe and --stability go with an undirected graph, not with --lags."
        )
    shared = shared | {name: options[name] for name in ("max_size", "alpha", "control", "forbidden")}
    of_tables = {name: options[name] for name in ("penalty", "loss", "exhaustive", "form")}
    if spans is None and not uncertainty.bootstrap:
        return directed_graph(trains, **shared, **of_tables)
    if given := [f"--{name}" for name, value in of_tables.items() if value != getattr(GraphOptions, name)]:
        raise InputError(f"With --lags, {' and '.join(given)} cannot go with --compare or --bootstrap.")
    if spans is None:
        return bootstrap_directed_graph(
            trains, n_resamples=uncertainty.bootstrap, random_state=uncertainty.seed, **shared
        )
    return compare_directed_graphs({name: trains.within(own) for name, own in spans.items()}, **shared)


def _resolve_conditions(compare: str, trains: "SpikeTrains", states: "States") -> "States":
    if compare == "halves":
        return dict(zip(("first half", "second half"), trains.halves(), strict=True))
    if len(states) < 2:
        raise InputError("--compare epochs needs --epochs FILE, with two or more states.")
    return states
