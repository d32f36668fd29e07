"""Columns that go round in a fixed cycle, as the treatments of a planned experiment or the days of the week do.

A target that follows one has all its rhythm in common with it, which would pass for two series of one season.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from penselect._utils.types import Float64Array

_REPEATED_FRACTION = 0.9  # of the rows equal those one cycle earlier. A few rows may be missing.
_RETURN = 0.8  # the correlation one cycle apart
_MAX_STEPS = 64  # A cycle with more values acts through its own line, and not through each value.
_MAX_ROWS = 40_000  # are looked at, which hold two years of hours
_DECIMALS = 6


def is_cycle(values: Float64Array) -> bool:
    """Whether a column turns away from its values, and comes back to the very same ones at a fixed lag."""
    values = values[:_MAX_ROWS]
    steps = _steps(values)
    centered = steps - steps.mean()
    n_lags = len(values) // 2 + 1
    size = next_fast_len(len(values) + n_lags)
    products = irfft(np.abs(rfft(centered, size)) ** 2, size)[:n_lags] / (len(values) - np.arange(n_lags))
    has_turned = np.cumsum(products < 0) > 0
    lags = np.flatnonzero(has_turned & (products > _RETURN * products[0]))
    if not len(lags):
        return False
    first_peak = np.split(lags, np.flatnonzero(np.diff(lags) > 1) + 1)[0]
    lag = first_peak[products[first_peak].argmax()]
    return bool(np.mean(steps[lag:] == steps[:-lag]) >= _REPEATED_FRACTION)


def cycle_lines(values: Float64Array) -> Float64Array:
    """The functions of a cycle through which it may act."""
    steps = _steps(values)
    distinct = np.unique(steps)
    return steps[None] if len(distinct) > _MAX_STEPS else (steps == distinct[1:, None]).astype(np.float64)


def _steps(values: Float64Array) -> Float64Array:
    """Rounded, so that a sine repeats exactly."""
    return np.round((values - values.min()) / (np.ptp(values) or 1.0), _DECIMALS)
