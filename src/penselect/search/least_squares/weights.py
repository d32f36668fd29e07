"""The weight L of a model: minus the log of its prior chance, by its number k of chosen columns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from penselect._utils.types import Float64Array, Int64Array
from penselect.errors import InputError
from penselect.search.least_squares.names import ModelWeights


def log_counts(groups: Int64Array, max_size: int) -> Float64Array:
    """The log of the number of models of each size, kept from falling past its peak.

    Falling weights would favor the full model on most small data sets. With single columns this is
    log C(p, min(k, p / 2)); with groups, the sets of whole groups are counted.
    """
    count = len(groups)
    widths = np.bincount(groups)
    if len(widths) == count:
        sizes = np.minimum(np.arange(max_size + 1), count / 2)
        return np.maximum(gammaln(count + 1) - gammaln(sizes + 1) - gammaln(count - sizes + 1), 0.0)
    logs = np.append(0.0, np.full(max_size, -np.inf))
    for width in widths[widths <= max_size].tolist():
        logs[width:] = np.logaddexp(logs[width:], logs[:-width])
    return np.maximum.accumulate(logs)


def compute_complete_weights(counts: Float64Array) -> Float64Array:
    """log C(p, k) + 2 log(k + 1)."""
    return counts + 2 * np.log1p(np.arange(len(counts)))


def compute_mixed_weights(counts: Float64Array, n_columns: int) -> Float64Array:
    """log C(p, k) + log(p (k + 1)), for the models that are not nested."""
    return counts + np.log(max(n_columns, 1)) + np.log1p(np.arange(len(counts)))


def compute_listed_weights(sizes: Sequence[int]) -> Float64Array:
    """The complete collection's rule, with a list's own number of models of each size."""
    counts = Counter(sizes)
    return np.log([counts[size] * (size + 1.0) ** 2 for size in sizes])


def resolve_size_weights(given: ModelWeights | None, groups: Int64Array, max_size: int) -> Float64Array:
    """The complete collection's weights, or a user's: an array by size, a function of it, or "linselect"."""
    if given is None:
        return compute_complete_weights(log_counts(groups, max_size))
    if isinstance(given, str) and given == "linselect":  # That package counts the intercept in the size.
        return compute_complete_weights(log_counts(groups, max_size + 1))[1:]
    weights = [given(size) for size in range(max_size + 1)] if callable(given) else given
    return validate_weights(weights, max_size + 1, "size from 0")


def validate_weights(given: object, count: int, unit: str) -> Float64Array:
    """The first ``count`` of a user's weights."""
    try:
        weights = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"model_weights must be numbers: {error}.") from error
    if weights.ndim != 1 or len(weights) < count or not np.all(weights >= 0):
        raise InputError(f"model_weights must hold a number, 0 or more, for each {unit}: {count} in all.")
    return weights[:count]
