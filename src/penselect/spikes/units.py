"""Each unit's rate and quality, and the reasons to leave one out."""

from collections.abc import Collection, Hashable, Mapping

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect.spikes.binning import TICK, compute_elapsed_times, filter_times, intersect_epochs
from penselect.spikes.quality import Quality

_PRESENCE_PARTS = 20


def build_unit_table(
    trains: Mapping[Hashable, Float64Array],
    spans: Float64Array,
    observed: Mapping[Hashable, Float64Array],
    shanks: Mapping[Hashable, Hashable],
    labels: Mapping[Hashable, str],
) -> pd.DataFrame:
    """As ``SpikeTrains.unit_table``, within the ``spans`` that were recorded."""
    violations = Quality(trains, shanks).violations
    lines = []
    for unit, all_times in trains.items():
        own = intersect_epochs(spans, observed[unit]) if unit in observed else spans
        seconds = max(np.diff(own).sum(), TICK)
        times = filter_times(all_times, own)
        clock = np.interp(times, own.ravel(), compute_elapsed_times(own)) if len(own) else times[:0]
        presence = np.mean(np.histogram(clock, _PRESENCE_PARTS, (0, seconds))[0] > 0)
        measures = (len(times), len(times) / seconds, presence, violations[unit] / max(len(all_times), 1))
        lines.append((unit, shanks.get(unit), labels.get(unit), *measures))
    return pd.DataFrame(lines, columns=["unit", "shank", "label", "spikes", "rate", "presence", "violations"])


def list_exclusion_reasons(
    table: pd.DataFrame,
    ids: list[Hashable],
    label_of: Mapping[Hashable, str],
    units: Collection[Hashable] | None,
    labels: Collection[str] | None,
    min_rate: float,
    min_presence: float,
) -> dict[Hashable, str]:
    """From the ``build_unit_table`` of some units, and the arguments of ``SpikeTrains.select``."""
    requested_labels = {
        label.strip().lower()
        for label in ([labels] if isinstance(labels, str) else () if labels is None else labels)
    }
    reasons = {}
    for unit, (rate, presence) in zip(ids, table[["rate", "presence"]].to_numpy(), strict=True):
        failures = {
            "not asked for": units is not None and unit not in units,
            f"labeled {label_of.get(unit, 'nothing')}": labels is not None
            and label_of.get(unit) not in requested_labels,
            f"rate {rate:.2g} Hz": rate < min_rate,
            f"presence {presence:.2g}": presence < min_presence,
        }
        if any(failures.values()):
            reasons[unit] = ", ".join(reason for reason, failed in failures.items() if failed)
    return reasons
