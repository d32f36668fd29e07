"""The spike containers of pynapple, SpikeInterface and Neo, known by their attributes and not by import."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from penselect._utils.validation import reject_unused_options
from penselect.errors import InputError
from penselect.spikes.binning import unite_epochs
from penselect.spikes.io.clock import convert_to_seconds
from penselect.spikes.io.labels import extract_unit_metadata, is_metadata_column
from penselect.spikes.times import as_seconds, has_own_unit
from penselect.spikes.trains import SpikeTrains


def from_object(source: Any, sampling_rate: float | None) -> SpikeTrains:
    """Convert a ``TsGroup``, a sorting or its analyzer, Neo's trains, segment or block, or a mapping to times."""
    is_group = hasattr(source, "time_support") and hasattr(source, "keys")
    if isinstance(source, Mapping) and not is_group and not any(map(has_own_unit, source.values())):
        return SpikeTrains.from_trains(convert_to_seconds(source, sampling_rate))
    reject_unused_options(
        f"a {type(source).__name__} whose times have their own unit", sampling_rate=sampling_rate
    )
    if is_group:
        return _from_pynapple(source)
    if isinstance(source, Mapping):
        is_neo = all(hasattr(train, "t_stop") for train in source.values())
        return _from_neo(dict(source)) if is_neo else _from_series(source)
    if hasattr(sorting := getattr(source, "sorting", source), "get_unit_spike_train"):
        return _from_sorting(sorting)
    if hasattr(source, "segments"):
        check_one_segment(len(source.segments), "block.segments[0]")
        source = source.segments[0]
    trains = getattr(source, "spiketrains", source)
    if hasattr(trains, "__len__") and len(trains) and all(hasattr(train, "t_stop") for train in trains):
        return _from_neo(dict(zip(_get_neo_ids(list(trains)), trains, strict=True)))
    raise InputError(f"Cannot read spikes from a {type(source).__name__}. Use SpikeTrains(times, units).")


def check_one_segment(count: int, example: str) -> None:
    """Refuse a recording of several segments."""
    if count != 1:
        raise InputError(
            f"There are {count} segments, each with a clock of its own. Pass one, as in {example}."
        )


def _from_pynapple(group: Any) -> SpikeTrains:
    trains = {int(unit): train for unit, train in group.items()}
    columns = {
        name: dict(zip(trains, np.asarray(group.get_info(name)), strict=True))
        for name in group.metadata_columns
        if is_metadata_column(name)
    }
    return SpikeTrains.from_trains(trains, epochs=group.time_support.values, **extract_unit_metadata(columns))


def _from_series(trains: Mapping[Any, Any]) -> SpikeTrains:
    """pynapple's series keep their time support, unless that is only the span of their own spikes."""
    observed = {}
    for unit, train in trains.items():
        support = getattr(getattr(train, "time_support", None), "values", None)
        if (
            support is not None
            and len(train)
            and support.ravel().tolist() != as_seconds(train)[[0, -1]].tolist()
        ):
            observed[unit] = support
    epochs = unite_epochs(observed.values()) if observed and len(observed) == len(trains) else None
    return SpikeTrains.from_trains(trains, observed=observed, epochs=epochs)


def _from_sorting(sorting: Any) -> SpikeTrains:
    check_one_segment(sorting.get_num_segments(), "select_segment_sorting(sorting, 0)")
    ids = np.asarray(sorting.unit_ids).tolist()
    columns = {
        name: dict(zip(ids, sorting.get_property(name), strict=True))
        for name in sorting.get_property_keys()
        if is_metadata_column(name)
    }
    trains = {unit: sorting.get_unit_spike_train(unit, return_times=True) for unit in ids}
    return SpikeTrains.from_trains(trains, **extract_unit_metadata(columns))


def _get_neo_ids(trains: list[Any]) -> list[Any]:
    namings = (
        [train.annotations.get("unit_id") for train in trains],
        [train.name for train in trains],
        list(range(len(trains))),
    )
    return next(names for names in namings if None not in names and len(set(names)) == len(trains))


def _from_neo(trains: dict[Any, Any]) -> SpikeTrains:
    observed = {unit: [as_seconds([train.t_start, train.t_stop])] for unit, train in trains.items()}
    names = {name for train in trains.values() for name in train.annotations}
    columns = {name: {unit: train.annotations.get(name) for unit, train in trains.items()} for name in names}
    return SpikeTrains.from_trains(
        trains, observed=observed, epochs=unite_epochs(observed.values()), **extract_unit_metadata(columns)
    )
