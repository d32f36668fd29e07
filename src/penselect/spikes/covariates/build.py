"""From what users give to covariates."""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter1d

from penselect._utils.types import Float64Array, Int64Array
from penselect._utils.validation import format_list
from penselect.data.binning import find_quantile_limits
from penselect.data.encoder import encode_column
from penselect.errors import InputError
from penselect.io.tables.frames import contains_only_numbers, find_indices_by_name, to_float_column
from penselect.spikes.binning import as_epochs
from penselect.spikes.covariates.kinds import (
    MAX_LEVELS,
    NO_LEVEL,
    Covariate,
    PopulationRate,
    Sampled,
    Trials,
)
from penselect.spikes.covariates.series import Series, as_series

# The levels of a number, of an angle, and of each axis of a position with two or three.
_NUMBER_LEVELS = 32
_ANGLE_LEVELS = 24
_AXIS_LEVELS = {2: 10, 3: 5}
_SPEED_LEVELS = 8
_SPEED_SECONDS = 0.25  # over which positions are averaged first
_TRACKING_ERRORS = 0.005  # This share of positions at each end is counted in the outermost level.
_LONGEST_HOLD = 5  # A number holds for at most so many of its usual intervals.
_MAX_STIMULI = 50
_FAR_BEYOND = 300  # times the last spike's time


def build_covariates(
    series: Any,
    circular: Collection[Hashable] | str,
    speed: Hashable | None,
    trials: ArrayLike | Mapping[Hashable, ArrayLike] | None,
    population: bool,
    last_spike: float,
) -> list[Covariate]:
    """From the arguments of ``SpikeTrains.given``."""
    named = {} if series is None else as_series(series)
    for name, (times, _) in named.items():
        if _FAR_BEYOND * last_spike < times[-1] < 2 * 1000 * last_spike:
            raise InputError(
                f"{name} runs to {times[-1]:,.0f} s, and the spikes only to {last_spike:,.0f} s. "
                "Are its times in milliseconds? "
                'Give them in seconds, or say so in their header, as in "time (ms)".'
            )
    angles = [circular] if isinstance(circular, str) else list(circular)
    find_indices_by_name(list(named), angles, "circular")
    covariates: list[Covariate] = [
        _build_sampled_covariate(name, own, name in angles) for name, own in named.items()
    ]
    if speed is not None:
        find_indices_by_name(list(named), [speed], "speed")
        covariates.append(_build_speed_covariate(speed, named[speed]))
    if trials is not None:
        covariates += _build_trial_covariates(trials)
    return covariates + [PopulationRate("population rate")] * bool(population)


def _build_sampled_covariate(name: Hashable, series: Series, is_angle: bool) -> Sampled:
    times, values = series
    if values.shape[1] == 1 and not is_angle and not contains_only_numbers(values.iloc[:, 0]):
        column = encode_column(values.iloc[:, 0])
        if len(column.levels) > MAX_LEVELS:
            raise InputError(
                f"The covariate {name!r} has {len(column.levels):,} labels, and the limit is {MAX_LEVELS}."
            )
        codes = column.codes.astype(np.int64)
        # A label holds until the next.
        return Sampled(
            name, times, np.append(times[1:], np.inf), np.where(codes < len(column.levels), codes, NO_LEVEL)
        )
    numbers = _validate_numbers(name, values)
    if is_angle and numbers.shape[1] > 1:
        raise InputError(f"The angle {name!r} must be one column, and has {numbers.shape[1]}.")
    if numbers.shape[1] > max(_AXIS_LEVELS):
        raise InputError(
            f"The covariate {name!r} has {numbers.shape[1]} columns, and a position has 3 at most."
        )
    return _build_numeric_covariate(name, times, numbers, _encode_angles if is_angle else _encode_positions)


def _validate_numbers(name: Hashable, values: pd.DataFrame) -> Float64Array:
    numbers = np.column_stack([to_float_column(column.rename(name)) for _, column in values.items()])
    if not np.isfinite(numbers).all(axis=1).any():
        raise InputError(f"The covariate {name!r} has no values.")
    return numbers


def _build_numeric_covariate(
    name: Hashable, times: Float64Array, numbers: Float64Array, code: Callable[[Float64Array], Int64Array]
) -> Sampled:
    """Each sample holds for the times that are nearest to it."""
    is_known = np.isfinite(numbers).all(axis=1)
    codes = np.full(len(times), NO_LEVEL)
    codes[is_known] = code(numbers[is_known])
    reach = _LONGEST_HOLD * np.median(np.diff(times)) / 2
    middles = (times[1:] + times[:-1]) / 2
    starts = np.maximum(times - reach, np.append(-np.inf, middles))
    return Sampled(name, starts, np.minimum(times + reach, np.append(middles, np.inf)), codes)


def _encode_angles(angles: Float64Array) -> Int64Array:
    """Radians, unless their range is over two turns."""
    turn = 360.0 if np.ptp(angles) > 4 * np.pi else 2 * np.pi
    return (angles[:, 0] / turn * _ANGLE_LEVELS // 1 % _ANGLE_LEVELS).astype(np.int64)


def _encode_positions(points: Float64Array) -> Int64Array:
    """A grid. On one axis, half of the limits are even and half are quantiles, which suits a track and a skewed number."""
    low, high = np.quantile(points, [_TRACKING_ERRORS, 1 - _TRACKING_ERRORS], axis=0)
    if points.shape[1] == 1:
        even = np.linspace(low[0], high[0], _NUMBER_LEVELS // 2 + 1)[1:-1]
        return np.union1d(
            even, find_quantile_limits(np.sort(points[:, 0]), _NUMBER_LEVELS // 2)
        ).searchsorted(points[:, 0])
    count = _AXIS_LEVELS[points.shape[1]]
    steps = np.clip((points - low) / np.where(high > low, high - low, 1.0) * count, 0, count - 1).astype(
        np.int64
    )
    return steps @ count ** np.arange(points.shape[1])


def _build_speed_covariate(name: Hashable, series: Series) -> Sampled:
    times, values = series
    points = _validate_numbers(name, values)
    is_known = np.isfinite(points).all(axis=1)
    filled = np.column_stack([np.interp(times, times[is_known], axis[is_known]) for axis in points.T])
    smooth = uniform_filter1d(filled, max(round(_SPEED_SECONDS / np.median(np.diff(times))), 1), axis=0)
    speeds = np.where(is_known, np.linalg.norm(np.gradient(smooth, times, axis=0), axis=1), np.nan)

    def code(known: Float64Array) -> Int64Array:
        return find_quantile_limits(np.sort(known[:, 0]), _SPEED_LEVELS).searchsorted(known[:, 0])

    return _build_numeric_covariate("speed", times, speeds[:, None], code)


def _build_trial_covariates(trials: ArrayLike | Mapping[Hashable, ArrayLike]) -> list[Trials]:
    """Many stimuli leave each only coarse steps of time, so the response that they share is a covariate of its own."""
    by_stimulus = [as_epochs(own) for own in (trials.values() if isinstance(trials, Mapping) else [trials])]
    if all(len(own) == 1 for own in by_stimulus):  # A file with no labels numbers its rows.
        by_stimulus = [np.vstack(by_stimulus)]
    if len(by_stimulus) > _MAX_STIMULI:
        raise InputError(
            f"The trials have {len(by_stimulus):,} stimuli, and the limit is {_MAX_STIMULI}. Merge some."
        )
    spans = np.vstack(by_stimulus)
    if len(spans) < 2:
        raise InputError("There must be several trials that do not overlap.")
    order = np.argsort(spans[:, 0], kind="stable")
    stimuli = np.arange(len(by_stimulus)).repeat(list(map(len, by_stimulus)))[order]
    shared = Trials("time in trial", spans[order], np.zeros_like(stimuli))
    return [shared, Trials("time for each stimulus", spans[order], stimuli)] if stimuli.any() else [shared]


def check_names(covariates: list[Covariate], units: list[Hashable]) -> None:
    names = [*units, *(own.name for own in covariates)]
    if repeated := {name for name in names[len(units) :] if names.count(name) > 1}:
        raise InputError(
            f"A covariate needs a name of its own, and these are taken: {format_list(sorted(repeated, key=str))}."
        )
