"""``penselect graph``."""

import csv
from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, get_args

from cyclopts import Parameter

from penselect._utils.names import Kind, Kinds
from penselect.cli.analysis import GraphFit, Uncertainty, read_nodes
from penselect.cli.options import Output, Reading, TablePath, Workers, resolve_name, resolve_names
from penselect.errors import InputError
from penselect.graph.options import GraphOptions, Variation


def graph(
    table: TablePath,
    /,
    *,
    kinds: tuple[str, ...] = (),
    bin: tuple[str, ...] = (),
    bins: int | None = None,
    time_series: Annotated[bool | None, Parameter(negative="--no-time-series")] = None,
    cluster: str | None = None,
    counts: str | None = None,
    weights: str | None = None,
    variation: Variation = GraphOptions.variation,
    compare: str | None = None,
    nodes: Path | None = None,
    fit: GraphFit = GraphFit(),
    uncertainty: Uncertainty = Uncertainty(),
    reading: Reading = Reading(),
    output: Output = Output(),
    workers: Workers = Workers(),
) -> None:
    """Find which columns of a table depend on which.

    Parameters
    ----------
    table
        CSV, TSV, xlsx, Parquet, .npy, SPSS, Stata or SAS; - is standard input.
    kinds
        NAME=nominal, NAME=ordinal, NAME=continuous, or NAME=low,middle,high for levels in order. NAME may be several
        names with commas. Repeat it as needed. By default each column's kind is inferred.
    bin
        Continuous columns to cut at their quantiles.
    bins
        The number of groups that --bin makes. By default 3.
    time_series
        Whether rows are in time order. By default this is judged from the data.
    cluster
        The column that says which rows belong together, such as one person's visits or one school's pupils.
    counts
        The column that says how many rows each line stands for.
    weights
        The column of survey weights.
    variation
        With --cluster: the graph of the rows as they are, of their deviations from their cluster's means, or of those
        means.
    compare
        Test whether the graph differs between the groups of this column, or between the two halves. Groups that share
        clusters are paired.
    nodes
        A table for the figures: the columns' names, and then a group for their colors, an order around a circle, or an x or
        a y for their positions.
    """
    from penselect.data.binning import USUAL_BINS, bin_columns
    from penselect.graph.rows.prepare import prepare_dataset
    from penselect.report.comparison import build_comparison_document
    from penselect.report.graph import build_graph_document

    output.check()
    if bins is not None and not bin:
        raise InputError("--bins goes with --bin COLUMN.")
    design = {"cluster": cluster, "counts": counts, "weights": weights}
    design_names = [name for name in design.values() if name is not None]
    frame = reading.read(table, keep=design_names + ([compare] if compare not in (None, "halves") else []))
    if bin:
        frame = bin_columns(
            frame, resolve_names(frame.columns, bin, "--bin"), bins=USUAL_BINS if bins is None else bins
        )
    options: dict[str, Any] = fit.keywords(frame.columns) | {
        "kinds": _parse_kinds(list(frame.columns), kinds),
        "time_series": time_series,
        "variation": variation,
    }
    for role, name in design.items():
        options[role] = None if name is None else resolve_name(frame.columns, name, f"--{role}")
    by = compare if compare in (None, "halves") else resolve_name(frame.columns, compare, "--compare")
    roles = {by, *(options[role] for role in design), *options["covariates"]}
    drawn = read_nodes(nodes, [name for name in frame.columns if name not in roles])
    with workers.running() as n_jobs:
        if compare is None:
            fitted, tables = uncertainty.fit(
                prepare_dataset(frame, GraphOptions(**options)), options, n_jobs, drawn, "column"
            )
            document = build_graph_document(fitted, drawn)
            document.add_tables(tables)
        else:
            from penselect.comparison.compare import compare_graphs
            from penselect.data.splitting import split_rows

            uncertainty.refuse("--compare")
            comparison = compare_graphs(
                split_rows(frame, by), random_state=uncertainty.seed, n_jobs=n_jobs, **options
            )
            document = build_comparison_document(comparison, drawn)
    document.settings = {"table": table, "compare": compare} | options | vars(uncertainty)
    output.deliver(document, [table, nodes] if nodes else [table])


def _parse_kinds(columns: list[Hashable], typed: tuple[str, ...]) -> Kinds | None:
    kinds: dict[Hashable, Any] = {}
    for text in typed:
        # A name may hold an equals sign, as may a level such as ">=5".
        known = [str(name) for name in columns if text.startswith(f"{name}=")]
        names = max(known, key=len, default=text.partition("=")[0])
        words = [
            word.strip() for word in next(csv.reader([text[len(names) + 1 :]], skipinitialspace=True), [])
        ]
        if len(words) < 2 and "".join(words).lower() not in get_args(Kind):
            raise InputError(
                f"--kinds takes NAME=nominal, NAME=ordinal, NAME=continuous or NAME=low,middle,high, not {text!r}."
            )
        kinds |= dict.fromkeys(
            resolve_names(columns, [names], "--kinds"), words if len(words) > 1 else words[0].lower()
        )
    return kinds or None
