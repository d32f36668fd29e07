"""The records of a site's regression."""

from typing import Self

import numpy as np
from msgspec import Struct

from penselect._utils.names import Kind
from penselect.data.basis import Basis
from penselect.graph.nodewise.equation import Equation
from penselect.report.schema.base import Finite, check_saved_value, load_matrix
from penselect.report.values import Value, deserialize_levels, serialize_labels


class ScaleRecord(Struct, kw_only=True):
    """A ``Basis``."""

    kind: Kind
    points: list[Value]
    basis: list[list[Finite]]
    spans: list[tuple[Finite, Finite]]

    @classmethod
    def from_basis(cls, scale: Basis) -> Self:
        spans = [(low, high) for low, high in scale.spans.tolist()]
        return cls(
            kind=scale.kind, points=serialize_labels(scale.points), basis=scale.basis.tolist(), spans=spans
        )

    def result(self, fault: str) -> Basis:
        points = deserialize_levels(self.points)
        if self.kind == "continuous":
            check_saved_value(
                points.dtype.kind in "iuf" and (np.diff(points) > 0).all(),
                f"{fault} points that do not increase",
            )
        width = len(self.basis[0]) if self.basis else 0
        return Basis(
            self.kind,
            points,
            load_matrix(self.basis, len(points), width, f"{fault} a basis", np.float64),
            load_matrix(self.spans, len(points), 2, f"{fault} spans", np.float64),
        )


class EquationRecord(Struct, kw_only=True):
    """An ``Equation``."""

    scale: ScaleRecord
    neighbor_scales: list[ScaleRecord]
    terms: list[tuple[int, int]]
    intercepts: list[Finite]
    coefficients: list[list[Finite]]
    explained: Finite
    spread: Finite

    @classmethod
    def from_equation(cls, equation: Equation) -> Self:
        return cls(
            scale=ScaleRecord.from_basis(equation.scale),
            neighbor_scales=list(map(ScaleRecord.from_basis, equation.neighbor_scales)),
            terms=[(line, partner) for line, partner in equation.terms.tolist()],
            intercepts=equation.intercepts.tolist(),
            coefficients=equation.coefficients.tolist(),
            explained=equation.explained,
            spread=equation.spread,
        )

    def result(self, fault: str) -> Equation:
        scale = self.scale.result(fault)
        width = 1 if scale.kind == "continuous" else scale.basis.shape[1]
        return Equation(
            scale=scale,
            neighbor_scales=tuple(own.result(fault) for own in self.neighbor_scales),
            terms=load_matrix(self.terms, len(self.terms), 2, f"{fault} terms"),
            intercepts=np.array(self.intercepts),
            coefficients=load_matrix(
                self.coefficients, len(self.terms), width, f"{fault} coefficients", np.float64
            ),
            explained=self.explained,
            spread=self.spread,
        )
