"""The records of the slope heuristic."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from penselect.report.schema.base import Count, Finite, WithTables, check_saved_value, serialize_tables
from penselect.report.values import Rows, Value, serialize_labels, to_json
from penselect.slope.heuristic import SlopeChoice
from penselect.slope.path import PenaltyPath, penalty_path
from penselect.slope.robust import fit_tails


class PathRecord(Struct, kw_only=True):
    """A ``PenaltyPath``."""

    constants: list[Finite]
    models: list[Count]
    complexities: list[Finite]

    @classmethod
    def from_path(cls, path: PenaltyPath) -> Self:
        return cls(
            constants=path.constants.tolist(),
            models=path.models.tolist(),
            complexities=path.complexities.tolist(),
        )

    def result(self) -> PenaltyPath:
        check_saved_value(
            0 < len(self.constants) == len(self.models) == len(self.complexities),
            "a path's lists differ in length",
        )
        return PenaltyPath(np.array(self.constants), np.array(self.models), np.array(self.complexities))


class SlopeRecord(WithTables, kw_only=True):
    """A ``SlopeChoice``. ``selected`` is the name in ``models`` at ``position``. The path is computed again."""

    selected: Value
    position: Count
    constant: Finite
    method: str
    reliable: bool
    rules: Rows
    models: list[Value]
    contrast: list[Finite]
    shape: list[Finite]
    complexity: list[Finite]
    remarks: list[str]

    @classmethod
    def from_choice(cls, choice: SlopeChoice, models: Sequence[object]) -> Self:
        return cls(
            selected=to_json(models[choice.selected]),
            position=choice.selected,
            constant=choice.constant,
            method=choice.method,
            reliable=choice.reliable,
            models=serialize_labels(models),
            contrast=choice.contrast.tolist(),
            shape=choice.shape.tolist(),
            complexity=choice.complexity.tolist(),
            remarks=list(choice.remarks),
            **serialize_tables(rules=choice.rules),
        )

    def result(self) -> SlopeChoice:
        contrast, shape, complexity = map(np.array, (self.contrast, self.shape, self.complexity))
        check_saved_value(self.position < len(contrast), "position is past the last model")
        path = penalty_path(contrast, shape, complexity)
        rules = self.table("rules", "method", "selected")
        return SlopeChoice(
            selected=self.position,
            constant=self.constant,
            path=path,
            reliable=self.reliable,
            method=self.method,
            remarks=tuple(self.remarks),
            rules=rules,
            tails=fit_tails(contrast, shape, path) if "regression" in rules["method"].tolist() else None,
            contrast=contrast,
            shape=shape,
            complexity=complexity,
        )
