"""One site's neighborhood as a document."""

from dataclasses import replace
from typing import TYPE_CHECKING

from penselect._utils.validation import format_count, format_list
from penselect.graph.neighborhood import Neighborhood
from penselect.report.document import Document
from penselect.report.figures import Figure
from penselect.report.graph_figures import build_effects_figure
from penselect.report.schema.graphs import ClassifierRecord, NeighborhoodRecord
from penselect.report.table import Table

_MAX_BARS = 24
_MAX_DRAWN = 3  # neighbors. The configurations of more are too many, and too thin, to read.

if TYPE_CHECKING:
    from penselect.graph.estimators import NeighborhoodClassifier


def build_neighborhood_document(neighborhood: Neighborhood) -> Document:
    """Describe a site's neighbors and its table."""
    site = "The target" if neighborhood.site is None else str(neighborhood.site)
    named = f": {format_list(neighborhood.neighbors, 30)}" if neighborhood.neighbors else ""
    finding = [f"{site} has {format_count(len(neighborhood.neighbors), 'neighbor')}{named}."]
    frame = neighborhood.table.reset_index(drop=not neighborhood.neighbors, allow_duplicates=True)
    caption = "The probability of each level, in each configuration of the neighbors."
    return Document(
        "neighborhood",
        finding,
        [Table("table", caption, frame)],
        NeighborhoodRecord.from_neighborhood(neighborhood),
        [],
        _build_figures(neighborhood, caption),
        title=f"What {'the target' if neighborhood.site is None else site} depends on",
    )


def build_classifier_document(classifier: "NeighborhoodClassifier") -> Document:
    """Describe a fitted ``NeighborhoodClassifier``."""
    return replace(
        build_neighborhood_document(classifier.neighborhood_),
        kind="classifier",
        record=ClassifierRecord.from_classifier(classifier),
        remarks=list(classifier.remarks_),
    )


def _build_figures(neighborhood: Neighborhood, caption: str) -> list[Figure]:
    """The table itself if it can be read, and otherwise the fitted effects."""
    equation = neighborhood.equation
    scales = () if equation is None else (equation.scale, *equation.neighbor_scales)
    if len(neighborhood.neighbors) > _MAX_DRAWN or any(scale.kind != "nominal" for scale in scales):
        return build_effects_figure(
            [(neighborhood, name) for name in neighborhood.neighbors],
            "each of the first neighbors",
            [neighborhood.site, *neighborhood.neighbors],
        )
    size = (6.5, 1.6 + 0.2 * min(len(neighborhood.counts), _MAX_BARS))
    table = Figure("table", caption, [lambda plot, ax: plot.plot_table(neighborhood, ax)], size)
    return [table] * bool(len(neighborhood.levels))
