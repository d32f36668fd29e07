"""Checks that bare numbers are seconds on one clock."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from penselect._utils.types import Float64Array
from penselect.errors import InputError
from penselect.spikes.times import convert_trains

Trains = dict[Hashable, Float64Array]

RATE_ADVICE = "Give the sampling rate in Hz, with --sampling-rate (sampling_rate= in Python)"

PER_SECOND = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e3),
    **dict.fromkeys(("us", "\N{GREEK SMALL LETTER MU}s", "microseconds"), 1e6),
    **dict.fromkeys(("min", "mins", "minutes"), 1 / 60),
    **dict.fromkeys(("h", "hr", "hours"), 1 / 3600),
}

# Milliseconds taken as seconds make hours of 7 s, and turn the briefest usual interval, 5 ms, into 5 s.
_LONG_RECORDING = 2 * 3600.0
_LONG_INTERVAL = 5.0
_MIN_INTERVALS = 50

_COUNTER_RANGE = 2.0**32
_MAX_END_DISTANCE = 2.0**18  # samples, or about 10 s, between the spikes on either side of an overflow
_MIN_TIME = (
    -(2.0**31) / 200_000
)  # seconds: where a signed 32-bit counter restarts, at the fastest usual sampling rate
_OVERFLOW_ADVICE = (
    "as if a 32-bit sample counter overflowed. Add 2**32 samples to the times after the overflow."
)

_SHORTEST_RUN = 4
_SHUFFLED_FRACTION = 1 / 3  # Of the steps between shuffled times, half go backward.
_RESET_FRACTION = 0.8  # A sparse unit may show no reset.


def split_words(name: str) -> list[str]:
    """The words of a column's name in lower case, be it written start_ms or startMs."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold())


def parse_rate_from_name(name: str) -> float | None:
    """The ticks in a second of the unit that a column's name gives, as in "time (ms)"."""
    stated = [PER_SECOND[word] for word in split_words(name) if word in PER_SECOND]
    return stated[-1] if stated else None


def convert_to_seconds(trains: Mapping[Any, Any], rate: float | None) -> Trains:
    """Divide each unit's times by a rate or, with none, check that they can be seconds. Refuse a clock's reset."""
    seconds = convert_trains(trains)
    _check_no_wraparound(seconds)
    _check_one_clock(seconds)
    if rate is None:
        check_plausible(seconds)
        return seconds
    return {unit: times / rate for unit, times in seconds.items()}


def check_plausible(trains: Trains) -> None:
    """Refuse a recording so long and so sparse that its times must be in a smaller unit."""
    firing = [times for times in trains.values() if len(times) > 1]
    if not firing or (duration := max(map(np.ptp, firing))) < _LONG_RECORDING:
        return
    intervals = np.concatenate([np.diff(np.sort(times)) for times in firing])
    if len(intervals) >= _MIN_INTERVALS and (usual := np.median(intervals)) > _LONG_INTERVAL:
        raise InputError(
            f"As seconds, these times span {duration / 3600:,.1f} hours, with {usual:,.0f} s between a unit's "
            f"spikes. Are they milliseconds or samples? {RATE_ADVICE}: 1000 for milliseconds, 1 for seconds."
        )


def check_start_time(start_time: float) -> None:
    """Refuse a recording whose first spike, in seconds, is hours before 0."""
    if start_time < _MIN_TIME:
        raise InputError(f"The first spike time is {start_time:,.0f} s, {_OVERFLOW_ADVICE}")


def _check_no_wraparound(trains: Trains) -> None:
    """Refuse sample numbers that reach both ends of the range of a 32-bit counter."""
    limits = [(samples.min(), samples.max()) for samples in trains.values() if len(samples)]
    minimum, maximum = np.min(limits or 0), np.max(limits or 0)
    if _COUNTER_RANGE - _MAX_END_DISTANCE < maximum - minimum < _COUNTER_RANGE:
        raise InputError(f"The spike times run from {minimum:,.0f} to {maximum:,.0f}, {_OVERFLOW_ADVICE}")


def _check_one_clock(trains: Trains) -> None:
    judged = [times for times in trains.values() if len(times) >= 2 * _SHORTEST_RUN]
    resets = [reset for reset in map(_find_clock_reset, judged) if reset is not None]
    if len(resets) >= max(2, _RESET_FRACTION * len(judged)):
        before, after = np.array(resets).T
        raise InputError(
            f"The times of {len(resets)} units jump back, from about {before.max():g} to {after.min():g}, as if the "
            "clock was reset, so the parts would be overlaid. Shift the later part, or give a table a column "
            "named trial. If the times are on one clock, sort them."
        )


def _find_clock_reset(times: Float64Array) -> tuple[float, float] | None:
    """The first jump back over half of a run of increasing times, to a run that covers the same time again."""
    lasts = np.flatnonzero(times[1:] < times[:-1])
    if not 0 < len(lasts) < _SHUFFLED_FRACTION * len(times):
        return None
    firsts = np.append(0, lasts[:-1] + 1)
    next_lasts = np.append(lasts[1:], len(times) - 1)
    far_back = (lasts - firsts + 1 >= _SHORTEST_RUN) & (times[lasts + 1] < times[(firsts + lasts) // 2])
    resets = lasts[far_back & (times[next_lasts] > times[firsts])]
    return (times[resets[0]], times[resets[0] + 1]) if len(resets) else None
