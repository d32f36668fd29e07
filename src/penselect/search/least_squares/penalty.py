"""Baraud, Giraud and Huet's penalty, computed in logs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from penselect._utils.types import Float64Array
from penselect._utils.validation import check_between
from penselect.errors import InputError
from penselect.search.least_squares.names import USUAL_CONSTANT

_TINY_WEIGHT = 1e-9  # Below this, H = 1 - x / d, to rounding.
_MAX_NEWTON_STEPS = 200
_LAST_STEP = 1e-7  # Convergence is quadratic, so what is left is near 1e-14.
_DEEP_TAIL = -200  # in logs: well before the terms underflow
_STIRLING_FROM = 1000
_MAX_FRACTION_TERMS = 60
_CONVERGED = 1e-14
_NO_GROWTH = 1e-12  # Lambert's function has its branch point at a = 0.


def unknown_variance_penalty(
    n: ArrayLike, dimension: ArrayLike, weight: ArrayLike, constant: float = USUAL_CONSTANT
) -> float | Float64Array:
    """The penalty of a model in the criterion RSS (1 + penalty / (n - dimension)).

    With N = n - D, it is ``constant`` N / (N - 1) times the x at which H(D + 1, N - 1, x) = exp(-weight),
    where H(d, m, x) = E[(X_d - x X_m / m)+] / d for independent chi-squares X_d and X_m.

    Parameters
    ----------
    n : int or array
        The number of rows.
    dimension : int or array
        The model's rank D, intercept included. At most n - 2.
    weight : float or array
        The model's weight L, from 0 up: minus the log of a prior chance.
    constant : float

    Returns
    -------
    float or ndarray
        Infinite where the value is past the range of a double.

    References
    ----------
    Baraud, Giraud and Huet (2009). Gaussian model selection with an unknown variance. Annals of Statistics 37(2).

    Examples
    --------
    >>> round(unknown_variance_penalty(20, 1, np.log(32)), 4)
    9.8175
    """
    check_between("constant", constant)
    rows, rank, weights = np.broadcast_arrays(
        *(np.asarray(value, dtype=np.float64) for value in (n, dimension, weight))
    )
    if not np.all((rank >= 0) & (rank <= rows - 2) & np.isfinite(rows)):
        raise InputError("The penalty needs a dimension from 0 to n - 2.")
    if not np.all(weights >= 0):
        raise InputError("A model's weight must be 0 or more.")
    free = rows - rank
    with np.errstate(all="ignore"):
        root = np.exp(_log_root(rank.ravel() + 1, free.ravel() - 1, weights.ravel())).reshape(rows.shape)
        penalty = constant * free / (free - 1) * root
    return penalty if penalty.ndim else float(penalty)


def _log_root(d: Float64Array, m: Float64Array, weight: Float64Array) -> Float64Array:
    """Solve log H = -weight by Newton's method in log x, in which log H is concave and ends as a line."""
    reach = (d + 2 * np.sqrt(d * weight) + 2 * weight) / m
    log_x = np.log(m) + reach + np.log(-np.expm1(-reach))
    tiny = weight < _TINY_WEIGHT
    log_x[tiny] = np.log(d * weight)[tiny]
    open_ = np.flatnonzero(~tiny & np.isfinite(weight))
    for _ in range(_MAX_NEWTON_STEPS):
        if not len(open_):
            break
        log_h, slope = _log_h(d[open_], m[open_], log_x[open_])
        step = (log_h + weight[open_]) / slope
        log_x[open_] -= step
        open_ = open_[np.abs(step) > _LAST_STEP]
    return log_x


def _log_h(d: Float64Array, m: Float64Array, log_x: Float64Array) -> tuple[Float64Array, Float64Array]:
    """log H and its derivative in log x, from H = I_t(a, b) - (x / d) I_t(a + 1, b - 1), t = m / (m + x)."""
    a = m / 2
    b = d / 2 + 1
    log_t = -np.logaddexp(0, log_x - np.log(m))
    log_rest = -np.logaddexp(0, np.log(m) - log_x)
    t = np.exp(log_t)
    rest = np.exp(log_rest)
    first = np.empty_like(t)
    second = np.empty_like(t)
    # Far in the tail, both terms share a factor that would underflow. Keep it apart, as a log.
    scale = a * log_t + b * log_rest - np.log(a) - _log_beta(a, b)
    tail = (t < a / (a + b)) & (scale < _DEEP_TAIL)
    low = ~tail & (t < 0.5)
    high = ~tail & (t >= 0.5)
    for values, p, q in ((first, a, b), (second, a + 1, b - 1)):
        values[low] = special.betainc(p[low], q[low], t[low])
        values[high] = special.betaincc(q[high], p[high], rest[high])
    second *= np.exp(log_x) / d
    scale[~tail] = 0.0
    if tail.any():
        a = a[tail]
        b = b[tail]
        first[tail], second[tail] = _evaluate_beta_fraction(
            np.array([a, a + 1]), np.array([b, b - 1]), t[tail]
        )
        second[tail] *= a / (a + 1)
    return scale + np.log(first - second), -second / (first - second)


def _log_beta(a: Float64Array, b: Float64Array) -> Float64Array:
    """log B(a, b). A difference of log-gammas loses digits at a large argument, so Stirling's series takes over."""
    small = np.minimum(a, b)
    large = np.maximum(a, b)
    both = small + large
    series = (1 / large - 1 / both) / 12 - (large**-3 - both**-3) / 360
    ratio = small - small * np.log(large) - (both - 0.5) * np.log1p(small / large) + series
    return np.where(large < _STIRLING_FROM, special.betaln(a, b), special.gammaln(small) + ratio)


def _evaluate_beta_fraction(a: Float64Array, b: Float64Array, t: Float64Array) -> Float64Array:
    """I_t(a, b) over t^a (1 - t)^b / (a B(a, b)), by its continued fraction (DLMF 8.17.22)."""
    lower = 1 / (1 - (a + b) * t / (a + 1))
    upper = np.ones_like(lower)
    value = lower
    for k in range(1, _MAX_FRACTION_TERMS):
        before = value
        middle = a + 2 * k
        for term in (
            k * (b - k) * t / ((middle - 1) * middle),
            -(a + k) * (a + b + k) * t / (middle * (middle + 1)),
        ):
            lower = 1 / (1 + term * lower)
            upper = 1 + term / upper
            value = value * lower * upper
        if np.abs(value / before - 1).max() < _CONVERGED:
            break
    return value


def invert_phi(a: float) -> float:
    """The x from 1 up at which (x - 1 - log x) / 2 = a."""
    return 1.0 if a < _NO_GROWTH else float(-special.lambertw(-np.exp(-1 - 2 * a), -1).real)
