"""Units' quality labels, shanks and depths, from the columns that sorters and their libraries keep them in."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from penselect.io.tables.frames import normalize_name
from penselect.io.tables.numbers import parse_any_number

# The curator's verdicts first, and then Kilosort's own. Phy calls the former "group", as others call a shank.
_LABELS = ("quality", "group", "clustergroup", "label", "kslabel", "ks2label")
_SHANKS = ("electrodegroup", "shank", "shankid", "sh", "group", "channelgroup", "unitgroup")
_DEPTHS = ("depth", "depths", "unitdepth")
_VERDICTS = frozenset(["good", "mua", "noise", "unsorted"])


def is_metadata_column(name: Hashable) -> bool:
    """Whether a column of this name may hold labels, shanks or depths."""
    return normalize_name(name) in (*_LABELS, *_SHANKS, *_DEPTHS)


def is_quality_label(value: object) -> bool:
    """Whether a value is one of Phy's labels."""
    return str(_to_python_scalar(value)).lower() in _VERDICTS


def extract_unit_metadata(columns: Mapping[Any, Mapping[Any, object]]) -> dict[str, Any]:
    """The ``labels``, ``shanks`` and ``depths`` of ``SpikeTrains``, from columns that each map units to values."""
    known = {
        normalize_name(name): _drop_missing_values(by_unit)
        for name, by_unit in columns.items()
        if is_metadata_column(name)
    }
    group_is_label = any(map(is_quality_label, known.get("group", {}).values()))
    labels: dict[Hashable, object] = {}
    for name in reversed(_LABELS):
        if name != "group" or group_is_label:
            labels |= {
                unit: label
                for unit, label in known.get(name, {}).items()
                if unit not in labels or _is_informative(label)
            }
    candidates = [
        known[name] for name in _SHANKS if name in known and not (name == "group" and group_is_label)
    ]
    shanks = next((own for own in candidates if len(set(own.values())) > 1), {})
    depths = {
        unit: depth
        for name in reversed(_DEPTHS)
        for unit, value in known.get(name, {}).items()
        if (depth := parse_any_number(str(value))) is not None
    }
    return {"labels": labels, "shanks": shanks, "depths": depths}


def _is_informative(label: object) -> bool:
    """Whether ``label`` may replace another. A score does not, nor the "unsorted" of a unit that no one curated."""
    return str(label).lower() != "unsorted" and parse_any_number(str(label)) is None


def _drop_missing_values(by_unit: Mapping[Any, object]) -> dict[Hashable, object]:
    values = {unit: _to_python_scalar(value) for unit, value in by_unit.items()}
    return {
        unit: value
        for unit, value in values.items()
        if pd.api.types.is_scalar(value) and not pd.isna(value) and value not in ("", "nan")
    }


def _to_python_scalar(value: Any) -> object:
    """A value as Python's own text or number. An NWB electrode group is known by its name."""
    value = getattr(value, "name", value)
    value = value.item() if getattr(value, "size", None) == 1 else value
    value = value.decode(errors="replace") if isinstance(value, bytes) else value
    return value.strip() if isinstance(value, str) else value
