"""Any result as the document that a command would print or save."""

from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import pandas as pd

from penselect.comparison.compare import Comparison
from penselect.errors import InputError
from penselect.graph.neighborhood import Neighborhood
from penselect.graph.result import Graph
from penselect.regression.estimator_selection import EstimatorChoice
from penselect.regression.fit import LassoFit, SubsetFit
from penselect.report.calibration import build_path_document, build_slope_document
from penselect.report.comparison import build_comparison_document
from penselect.report.document import Document
from penselect.report.graph import build_graph_document
from penselect.report.neighborhood import build_classifier_document, build_neighborhood_document
from penselect.report.nodes import Nodes
from penselect.report.regression import build_choice_document, build_regression_document
from penselect.report.schema.tables import TableRecord
from penselect.report.table import Table
from penselect.report.text import as_text
from penselect.slope.heuristic import SlopeChoice
from penselect.slope.path import PenaltyPath

if TYPE_CHECKING:
    from penselect.spikes.trains import SpikeTrains


class Estimator(Protocol):
    """One of scikit-learn's kind, which takes seconds to import."""

    def get_params(self) -> dict[str, object]: ...


Result: TypeAlias = (
    Graph
    | Comparison
    | Neighborhood
    | SubsetFit
    | LassoFit
    | EstimatorChoice
    | SlopeChoice
    | PenaltyPath
    | pd.DataFrame
    | Estimator
)


def summarize(result: Result, *, spikes: "SpikeTrains | None" = None) -> str:
    """Put a result in words, as the commands print it.

    Parameters
    ----------
    result
        What any of penselect's analyses returns, or a fitted estimator.
    spikes : SpikeTrains, optional
        Those of a graph or a comparison, for what was dropped or flagged.

    Returns
    -------
    str

    Examples
    --------
    >>> from penselect import interaction_graph
    >>> summarize(interaction_graph({"a": [0, 1] * 50, "b": [0, 0, 1, 1] * 25})).splitlines()[0]
    '0 edges among 2 columns, from 100 rows.'
    """
    return as_text(describe(result, spikes)).lstrip()


def describe(
    result: Result, spikes: "SpikeTrains | None" = None, nodes: pd.DataFrame | None = None
) -> Document:
    """The document of a result or of a fitted estimator, which also has its settings."""
    fitted: Any = result
    if not hasattr(type(result), "get_params"):
        if isinstance(result, Graph | Comparison):
            return _describe_graph(result, spikes, nodes)
        if spikes is not None or nodes is not None:
            raise InputError(f"{'nodes' if spikes is None else 'spikes'} goes with a graph or a comparison.")
        return _describe_result(result)
    if hasattr(fitted, "neighborhood_") and spikes is None and nodes is None:
        document = build_classifier_document(fitted)
    elif own := [name for name in ("graph_", "result_", "neighborhood_") if hasattr(fitted, name)]:
        document = describe(getattr(fitted, own[0]), spikes, nodes)
    else:
        raise InputError(
            f"Cannot report this {type(result).__name__}. Pass one of penselect's estimators, fitted."
        )
    document.settings = fitted.get_params()
    return document


def _describe_result(result: Result) -> Document:
    match result:
        case Neighborhood():
            return build_neighborhood_document(result)
        case SubsetFit() | LassoFit():
            return build_regression_document(result)
        case EstimatorChoice():
            return build_choice_document(result)
        case SlopeChoice():
            return build_slope_document(result)
        case PenaltyPath():
            return build_path_document(result)
        case pd.DataFrame():
            has_named_index = any(name is not None for name in result.index.names)
            shown = result.reset_index(allow_duplicates=True) if has_named_index else result
            return Document(
                "table", [], [Table("table", "The table.", shown)], TableRecord.from_frame(result)
            )
    raise InputError(
        f"Cannot report a {type(result).__name__}. Pass a result of penselect, or a fitted estimator."
    )


def _describe_graph(
    result: Graph | Comparison, spikes: "SpikeTrains | None", table: pd.DataFrame | None
) -> Document:
    first = result if isinstance(result, Graph) else next(iter(result.graphs.values()))
    nodes = Nodes.from_table(table, first.nodes)
    if spikes is not None:
        return _describe_recording(result, spikes, nodes)
    words = {"site": "unit", "row": "bin"} if first.clock is not None or first.directed else {}
    if isinstance(result, Graph):
        return build_graph_document(result, nodes, **words)
    return build_comparison_document(result, nodes, **words)


def _describe_recording(result: Graph | Comparison, spikes: "SpikeTrains", nodes: Nodes) -> Document:
    from penselect.report.spikes import build_recording_document
    from penselect.spikes.trains import SpikeTrains

    if not isinstance(spikes, SpikeTrains):
        raise InputError(f"spikes must be what read_spikes returns, not a {type(spikes).__name__}.")
    if "flags" not in result.edges:
        raise InputError("spikes goes with a graph or a comparison that was fitted on their raster.")
    return build_recording_document(result, spikes, nodes)
