"""Times in seconds, whatever library or unit they come in."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from penselect._utils.types import Float64Array
from penselect.errors import InputError


def has_own_unit(times: object) -> bool:
    """Whether some times are a quantity, a duration or a pynapple series, and so not bare numbers."""
    kind = type(times)
    timed = getattr(getattr(times, "dtype", None), "kind", "") in ("m", "M")
    return timed or is_pynapple(times) or any(hasattr(kind, name) for name in ("rescale", "to_value", "m_as"))


def as_seconds(times: Any) -> Float64Array:
    """Times of any shape as floats. Bare numbers are seconds. Raises TypeError or ValueError for anything else."""
    if isinstance(times, list | tuple) and len(times) and _has_time_units(times[0]):
        return np.array([as_seconds(part) for part in times])
    if is_pynapple(times):
        return np.asarray(times.t)
    if hasattr(type(times), "rescale"):  # Neo's quantities
        return _to_float64(times.magnitude) * float(times.units.rescale("s").magnitude)
    if hasattr(type(times), "to_value"):  # Astropy's
        return _to_float64(times.to_value("s"))
    if hasattr(type(times), "m_as"):  # Pint's
        return _to_float64(times.m_as("s"))
    given = np.asarray(times)
    if given.dtype.kind == "M":
        given = given - np.datetime64(0, "s")
    return given / np.timedelta64(1, "s") if given.dtype.kind == "m" else _to_float64(given)


def validate_spike_times(times: Any) -> Float64Array:
    """One list of finite times, in seconds."""
    try:
        seconds = as_seconds(times)
    except (TypeError, ValueError) as error:
        raise InputError(f"Spike times must be numbers of seconds: {error}.") from error
    if seconds.shape[1:] == (1,):
        seconds = seconds[:, 0]
    if seconds.ndim != 1:
        raise InputError(f"Spike times must be one list of seconds, not an array of shape {seconds.shape}.")
    if not np.isfinite(seconds).all():
        index = np.argmin(np.isfinite(seconds))
        raise InputError(f"Spike {index} (counting from 0) has the time {seconds[index]}.")
    return seconds


def convert_trains(trains: Mapping[Any, Any]) -> dict[Hashable, Float64Array]:
    """Apply ``validate_spike_times`` to each unit's times, with the unit's name in any error."""
    converted = {}
    for unit, times in trains.items():
        try:
            converted[unit] = validate_spike_times(times)
        except InputError as error:
            raise InputError(f"Unit {unit}: {error}") from error
    return converted


def is_pynapple(times: object) -> bool:
    return hasattr(type(times), "restrict") and hasattr(times, "t")


def _has_time_units(part: object) -> bool:
    return has_own_unit(part) or (isinstance(part, list | tuple) and any(map(has_own_unit, part)))


def _to_float64(values: Any) -> Float64Array:
    """Single precision misses a bin's edge by far more than rounding. Its shortest decimal is what was meant."""
    array = np.asarray(values)
    return np.asarray(array.astype(str) if array.dtype == np.float32 else array, dtype=np.float64)
