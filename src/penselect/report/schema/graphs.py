"""The records of neighborhoods, graphs, comparisons and classifiers."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from msgspec import Struct, field

from penselect._utils.names import Kind
from penselect.comparison.compare import Comparison
from penselect.comparison.resampling import Bootstrap
from penselect.data.clock import Clock
from penselect.dependence.row_order import OrderName
from penselect.graph.method import Method
from penselect.graph.neighborhood import Neighborhood
from penselect.graph.node_models import FORMS
from penselect.graph.node_models.base import ConditionalDistribution
from penselect.graph.result import Graph
from penselect.report.schema.base import (
    Count,
    Finite,
    WithTables,
    check_saved_value,
    load_matrix,
    serialize_tables,
)
from penselect.report.schema.equations import EquationRecord
from penselect.report.schema.slope import PathRecord
from penselect.report.values import Rows, Value, deserialize_levels, from_json, serialize_labels, to_json

if TYPE_CHECKING:
    from penselect.graph.estimators import NeighborhoodClassifier


class NeighborhoodRecord(Struct, kw_only=True):
    """A ``Neighborhood``."""

    site: Value
    neighbors: list[Value]
    levels: list[Value]
    neighbor_levels: list[list[Value]]
    configurations: list[list[Count]]
    counts: list[list[Count]]
    constant: Finite
    exhaustive_size: Count
    searched_size: Count
    effects: list[list[Finite]] | None
    path: PathRecord | None
    form: str
    site_kind: Kind = "nominal"
    equation: EquationRecord | None = None

    @classmethod
    def from_neighborhood(cls, neighborhood: Neighborhood) -> Self:
        return cls(
            site=to_json(neighborhood.site),
            neighbors=serialize_labels(neighborhood.neighbors),
            levels=serialize_labels(neighborhood.levels),
            neighbor_levels=[serialize_labels(levels) for levels in neighborhood.neighbor_levels],
            configurations=neighborhood.configurations.tolist(),
            counts=neighborhood.counts.tolist(),
            constant=neighborhood.constant,
            exhaustive_size=neighborhood.exhaustive_size,
            searched_size=neighborhood.searched_size,
            effects=None if neighborhood.effects is None else neighborhood.effects.tolist(),
            path=None if neighborhood.path is None else PathRecord.from_path(neighborhood.path),
            form=neighborhood.form,
            site_kind=neighborhood.kind,
            equation=None
            if neighborhood.equation is None
            else EquationRecord.from_equation(neighborhood.equation),
        )

    def result(self) -> Neighborhood:
        sizes = [len(levels) for levels in self.neighbor_levels]
        fault = f"the neighborhood of {self.site!r} has"
        check_saved_value(len(sizes) == len(self.neighbors), f"{fault} levels that do not fit its neighbors")
        counts = load_matrix(self.counts, len(self.counts), len(self.levels), f"{fault} counts")
        configurations = load_matrix(self.configurations, len(counts), len(sizes), f"{fault} configurations")
        check_saved_value((configurations <= sizes).all(), f"{fault} a configuration with no such level")
        check_saved_value(
            counts.any(axis=1).all() and (len(counts) or not self.levels), f"{fault} counts of no row"
        )
        check_saved_value(self.form in FORMS, f"{fault} the unknown form {self.form!r}")
        effects = None
        if self.effects is not None:
            width = len(self.effects[0]) if self.effects else 0
            effects = load_matrix(self.effects, len(self.effects), width, f"{fault} effects", np.float64)
        equation = None if self.equation is None else self.equation.result(fault)
        check_saved_value(
            equation is None or len(equation.neighbor_scales) == len(sizes),
            f"{fault} an equation of other neighbors",
        )
        is_whole = FORMS[self.form].is_whole(
            ConditionalDistribution(sizes, configurations, counts, effects, equation)
        )
        check_saved_value(is_whole, f"{fault} effects that do not fit its form")
        return Neighborhood(
            site=from_json(self.site),
            neighbors=from_json(self.neighbors),
            form=self.form,
            levels=deserialize_levels(self.levels),
            neighbor_levels=tuple(map(deserialize_levels, self.neighbor_levels)),
            configurations=configurations,
            counts=counts,
            constant=self.constant,
            exhaustive_size=self.exhaustive_size,
            searched_size=self.searched_size,
            effects=effects,
            path=None if self.path is None else self.path.result(),
            kind=self.site_kind,
            equation=equation,
        )


class GraphRecord(WithTables, kw_only=True):
    """A ``Graph`` or, with ``block``, a ``Bootstrap``."""

    sites: list[Value]
    edges: Rows
    neighborhoods: list[NeighborhoodRecord]
    n_rows: Count
    row_order: OrderName
    remarks: list[str]
    lags: Count
    undecided: Rows | None = None
    order_doubt: str = ""
    covariates: list[Value] = field(default_factory=list)
    method: Method | None = None
    clock: Clock | None = None
    score_cutoff: str = ""
    other_pairs: Rows | None = None
    block: Count | None = None

    @classmethod
    def from_graph(cls, graph: Graph) -> Self:
        tables = {
            "undecided": graph.undecided,
            "other_pairs": graph.others if isinstance(graph, Bootstrap) else None,
        }
        return cls(
            sites=serialize_labels(graph.sites),
            neighborhoods=[
                NeighborhoodRecord.from_neighborhood(neighborhood)
                for neighborhood in graph.neighborhoods.values()
            ],
            n_rows=graph.n_rows,
            row_order=graph.row_order,
            remarks=list(graph.remarks),
            lags=graph.lags,
            order_doubt=graph.order_doubt,
            covariates=serialize_labels(graph.covariates),
            method=graph.method,
            clock=graph.clock,
            score_cutoff=graph.score_cutoff,
            block=graph.block if isinstance(graph, Bootstrap) else None,
            **serialize_tables(
                edges=graph.edges, **{name: table for name, table in tables.items() if table is not None}
            ),
        )

    def result(self) -> Graph:
        sites = list(from_json(self.sites))
        neighborhoods = {
            neighborhood.site: neighborhood
            for neighborhood in (record.result() for record in self.neighborhoods)
        }
        edges = self.table("edges", "strength", "sign", "pvalue", "mutual")
        _require_ends(edges, sites)
        check_saved_value(edges["sign"].isin([-1, 0, 1]).all(), "an edge has a sign other than -1, 0 and 1")
        # A graph of synapses has no neighborhoods. In one of pasts, a unit that never fired has none, and neighbors are
        # no sites.
        for site in () if "efficacy" in edges else edges["target"] if self.lags else sites:
            check_saved_value(site in neighborhoods, f"the neighborhood of {site!r} is missing")
        for neighborhood in () if self.lags else neighborhoods.values():
            for neighbor, levels in zip(neighborhood.neighbors, neighborhood.neighbor_levels, strict=True):
                fits = neighbor in neighborhoods and len(neighborhoods[neighbor].levels) == len(levels)
                check_saved_value(
                    fits,
                    f"{neighborhood.site!r} has the neighbor {neighbor!r}, which is no site with those levels",
                )
        check_saved_value(
            neighborhoods.keys() <= set(sites) and len(set(sites)) == len(sites),
            "the sites do not fit the neighborhoods",
        )
        undecided = (
            None if self.undecided is None else self.table("undecided", "probability", "largest_effect")
        )
        if undecided is not None:
            _require_ends(undecided, sites)
        check_saved_value(self.clock is None or self.clock.width > 0, "the clock's width is not above 0")
        graph = Graph(
            sites,
            edges,
            neighborhoods,
            self.n_rows,
            self.row_order,
            tuple(self.remarks),
            self.lags,
            undecided,
            self.order_doubt,
            tuple(from_json(self.covariates)),
            self.method,
            self.clock,
            self.score_cutoff,
        )
        if self.block is None or self.other_pairs is None:
            return graph
        return Bootstrap(**vars(graph), others=self.table("other_pairs", "frequency"), block=self.block)


class ComparisonRecord(WithTables, kw_only=True):
    """A ``Comparison``."""

    pvalue: Finite
    edges: Rows
    n_rows: Count
    conditions: list[Value]
    graphs: list[GraphRecord]
    remarks: list[str]
    similarity: Finite | None = None
    ceiling: Finite | None = None
    by: Value = None

    @classmethod
    def from_comparison(cls, comparison: Comparison) -> Self:
        return cls(
            pvalue=comparison.pvalue,
            n_rows=comparison.n_rows,
            conditions=serialize_labels(comparison.graphs),
            graphs=[GraphRecord.from_graph(graph) for graph in comparison.graphs.values()],
            remarks=list(comparison.remarks),
            similarity=None if np.isnan(comparison.similarity) else comparison.similarity,
            ceiling=None if np.isnan(comparison.ceiling) else comparison.ceiling,
            by=to_json(comparison.by),
            **serialize_tables(edges=comparison.edges),
        )

    def result(self) -> Comparison:
        check_saved_value(
            len(self.conditions) == len(self.graphs) >= 2, "it needs one graph for each of its conditions"
        )
        graphs = dict(zip(from_json(self.conditions), (graph.result() for graph in self.graphs), strict=True))
        edges = self.table("edges", "changed")
        _require_ends(edges, next(iter(graphs.values())).sites)
        similarity, ceiling = (np.nan if own is None else own for own in (self.similarity, self.ceiling))
        return Comparison(
            self.pvalue,
            edges,
            graphs,
            self.n_rows,
            tuple(self.remarks),
            similarity,
            ceiling,
            from_json(self.by),
        )


class ClassifierRecord(Struct, kw_only=True):
    """A fitted ``NeighborhoodClassifier``, with the names of all the columns that it was given."""

    neighborhood: NeighborhoodRecord
    inputs: list[Value]
    parameters: dict[str, str | bool | int | Finite | None]
    remarks: list[str]

    @classmethod
    def from_classifier(cls, classifier: "NeighborhoodClassifier") -> Self:
        return cls(
            neighborhood=NeighborhoodRecord.from_neighborhood(classifier.neighborhood_),
            inputs=serialize_labels(classifier._columns),
            parameters={name: to_json(value) for name, value in classifier.get_params().items()},
            remarks=list(classifier.remarks_),
        )

    def result(self) -> "NeighborhoodClassifier":
        from penselect.graph.estimators import NeighborhoodClassifier

        neighborhood = self.neighborhood.result()
        inputs = list(from_json(self.inputs))
        check_saved_value(
            [name for name in inputs if name in neighborhood.neighbors] == list(neighborhood.neighbors),
            "a neighbor is no input",
        )
        check_saved_value(isinstance(self.parameters.get("smoothing"), int | float), "smoothing is no number")
        parameters: dict[str, Any] = self.parameters
        return NeighborhoodClassifier(**parameters)._restored(neighborhood, inputs, tuple(self.remarks))


def _require_ends(edges: pd.DataFrame, sites: list[Hashable]) -> None:
    known = set(sites)
    for end in ("source", "target"):
        check_saved_value(
            end in edges and all(site in known for site in edges[end]), f"an edge's {end} is no site"
        )
