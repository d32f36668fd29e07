"""What a command has to say, apart from how it is shown."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from penselect import __version__
from penselect.report.figures import Figure
from penselect.report.methods import Methods
from penselect.report.schema.base import FORMAT_VERSION, serialize_tables
from penselect.report.table import Table


@dataclass
class Document:
    """A result in words, tables and data.

    Attributes
    ----------
    finding, doubts, search : list of str
        What was found, what could make it wrong, and how it was searched. Readers get them in that order.
    record : Struct
        The result as it is saved and loaded.
    remarks : list of str
        The result's own, on what was done to the data. They follow the doubts.
    figures : list of Figure
        The first stands beside the finding.
    names : list
        The user's own. Sentences and the terminal's tables get the long ones shortened.
    extras : dict
        Further keys for the JSON, which loading passes over. They may replace the record's.
    """

    kind: str
    finding: list[str]
    tables: list[Table]
    record: msgspec.Struct
    remarks: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    attachments: dict[str, Callable[[], bytes]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)
    title: str = ""
    doubts: list[str] = field(default_factory=list)
    search: list[str] = field(default_factory=list)
    methods: Methods | None = None
    names: Sequence[object] = ()

    @property
    def cautions(self) -> list[str]:
        return list(dict.fromkeys([*self.doubts, *self.remarks]))

    def add_tables(self, tables: list[Table]) -> None:
        """Add tables, also to the JSON."""
        self.tables += tables
        self.extras |= {table.name: table.frame for table in tables}

    def to_json(self) -> str:
        """One JSON object. What is not a finite number becomes null."""
        data = {"format": FORMAT_VERSION, "penselect": __version__, "kind": self.kind} | to_json_value(
            self.record
        )
        frames = {name: value for name, value in self.extras.items() if isinstance(value, pd.DataFrame)}
        tables = serialize_tables(**frames)
        data["columns"] = data.get("columns", {}) | tables.pop("columns")
        return json.dumps(
            data | to_json_value(self.extras | tables | {"remarks": self.remarks, "settings": self.settings})
        )


def to_json_value(value: Any) -> Any:
    """A value made of JSON's types alone, with text for anything else."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        return to_json_value(msgspec.structs.asdict(value))
    if is_dataclass(value):
        return to_json_value(vars(value))
    if isinstance(value, np.ndarray | np.generic):
        return to_json_value(value.tolist())
    if value is pd.NA:
        return None
    return value if isinstance(value, str | int) else str(value)
