"""Which unit each row of a spike table belongs to."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array
from penselect._utils.validation import format_list
from penselect.errors import InputError
from penselect.io.tables.frames import find_column_by_alias, normalize_name
from penselect.spikes.io.labels import extract_unit_metadata, is_metadata_column, is_quality_label
from penselect.spikes.io.names import OWNERS
from penselect.spikes.io.trials import has_time_overlap

# Separate neurons' rates are seldom so unequal: in several numbers that recur, or in even one.
_DOMINANT_IN_SEVERAL = 0.8
_SEVERAL = 3
_DOMINANT_IN_ONE = 0.97


def identify_units(
    frame: pd.DataFrame, unit: Hashable, times: Float64Array, remarks: list[str]
) -> tuple[pd.Series, dict[str, Any]]:
    """Each spike's unit, and the units' labels, shanks and depths.

    Where a number recurs on several shanks, probes or channels, it counts within them: s2c5, p1c5 or ch2c5.
    """
    owners = {letters: find_column_by_alias(frame, names) for letters, names in OWNERS.items()}
    owners = {
        letters: name
        for letters, name in owners.items()
        if name not in (None, unit) and not any(map(is_quality_label, frame[name].unique()))
    }
    if normalize_name(owners.get("s")) == "group" and _is_period(frame[owners["s"]], times):
        del owners["s"]
    described = [name for name in frame.columns if is_metadata_column(name) and name != unit]
    if not owners and not described:
        return frame[unit], {}
    keys = [*owners.values(), unit]
    codes = frame.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
    _, firsts = np.unique(codes, return_index=True)
    distinct = frame.iloc[firsts]
    if "ch" in owners and not _is_numbered_within_channels(frame[unit], frame[owners["ch"]]):
        del owners["ch"]
    ids = distinct[unit]
    if len(distinct[[*owners.values(), unit]].drop_duplicates()) > ids.nunique():
        if (gaps := distinct[list(owners.values())].isna().any(axis=1)).any():
            location = f"{frame.index.name or 'row'} {distinct.index[gaps][0]}"
            raise InputError(f"The spike in {location} has no {' or no '.join(map(str, owners.values()))}.")
        varying = {letters: name for letters, name in owners.items() if distinct[name].nunique() > 1}
        ids = _join_ids(distinct, varying | {"c": unit})
        remarks.append(
            f"A number in {unit} counts within its {format_list(varying.values())}, as in {ids.iloc[0]}."
        )
    details = extract_unit_metadata({name: dict(zip(ids, distinct[name], strict=True)) for name in described})
    details["shanks"] = _assign_shanks(distinct, ids, owners)
    id_codes, names = pd.factorize(ids, sort=ids.equals(distinct[unit]))
    return pd.Series(pd.Categorical.from_codes(id_codes[codes], names)), details


def _is_period(column: pd.Series, times: Float64Array) -> bool:
    """Whether a column's values follow each other in time, as "control" and "drug" do, and so own no units."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return len(values) > 1 and not has_time_overlap(times, codes)


def _is_numbered_within_channels(units: pd.Series, channels: pd.Series) -> bool:
    """Whether the numbers start again on each channel, or a channel is only where a spike was largest."""
    counts = units.groupby([units, channels], observed=True).size().groupby(level=0, observed=True)
    n_channels = counts.size()
    if n_channels.max() <= channels.nunique() / 2:
        return False
    shares = (counts.max() / counts.sum())[n_channels > 1]
    return (
        not (shares > (_DOMINANT_IN_SEVERAL if len(shares) >= _SEVERAL else _DOMINANT_IN_ONE)).all()
        or shares.empty
    )


def _join_ids(distinct: pd.DataFrame, parts: dict[str, Any]) -> pd.Series:
    pieces = [[f"{letters}{value}" for value in distinct[name].tolist()] for letters, name in parts.items()]
    return pd.Series(map("".join, zip(*pieces, strict=True)), index=distinct.index)


def _assign_shanks(distinct: pd.DataFrame, ids: pd.Series, owners: dict[str, Any]) -> dict[Any, Any]:
    """Units share a shank if they share every owner down to the shank or, without one, the channel."""
    last = next((letters for letters in ("s", "ch") if letters in owners), None)
    if last is None:
        return {}
    above = {
        letters: name
        for letters, name in owners.items()
        if letters in ("w", "a", "p") and distinct[name].nunique() > 1
    }
    shanks = _join_ids(distinct, above | {last: owners[last]}) if above else distinct[owners[last]]
    return {unit: shank for unit, shank in zip(ids, shanks.tolist(), strict=True) if not pd.isna(shank)}
