"""Slow, obvious references for the fast paths."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy.special import expit, xlogy

GAP = -1


def field_counts(x, site, neighbors):
    seen = x[x[:, site] != GAP]
    cells = Counter((tuple(row[list(neighbors)]), row[site]) for row in seen)
    return cells, Counter(tuple(row[list(neighbors)]) for row in seen), seen


def field_merit(x, site, neighbors, loss):
    """An exact fraction that grows with the fit: the L2 score, or the likelihood itself."""
    cells, strata, _ = field_counts(x, site, neighbors)
    if loss == "l2":
        return sum(Fraction(count**2, strata[stratum]) for (stratum, _), count in cells.items())
    return math.prod(Fraction(count, strata[stratum]) ** count for (stratum, _), count in cells.items())


def field_contrast(x, site, neighbors, loss):
    merit, seen = field_merit(x, site, neighbors, loss), x[x[:, site] != GAP, site]
    if loss == "l2":
        return -float(merit) / max(1, len(seen) * len(set(seen)))
    return (math.log(merit.denominator) - math.log(merit.numerator)) / max(1, len(seen))


def best_neighbors(x, site, size, loss, keep=lambda neighbors: True):
    """The best set of a size; among equals, the first in lexicographic order."""
    sets = combinations([other for other in range(x.shape[1]) if other != site], size)
    return max(filter(keep, sets), key=lambda neighbors: field_merit(x, site, neighbors, loss))


def g_statistic(x, site, tested, given):
    def information(neighbors):
        return -field_contrast(x, site, neighbors, "kl") * len(x)

    return 2 * (information([*tested, *given]) - information(given))


def autocorrelations(series, lags):
    centered = series - series.mean()
    return np.array([centered[:-lag] @ centered[lag:] for lag in range(1, lags + 1)]) / (centered @ centered)


def penalized_choice(contrast, shape, constant):
    return min(range(len(shape)), key=lambda model: (contrast[model] + constant * shape[model], shape[model]))


def rss(x, y, columns, intercept=True):
    design = np.column_stack([np.ones((len(y), int(intercept))), x[:, list(columns)]])
    return float(np.sum((y - design @ np.linalg.lstsq(design, y, rcond=1e-9)[0]) ** 2))


def least_rss(x, y, size, intercept=True):
    return min(rss(x, y, columns, intercept) for columns in combinations(range(x.shape[1]), size))


def subsets(items):
    return [group for size in range(len(items) + 1) for group in combinations(items, size)]


def complete_weight(p, size):
    half = min(size, p / 2)
    return math.lgamma(p + 1) - math.lgamma(half + 1) - math.lgamma(p - half + 1) + 2 * math.log(size + 1)


def glm_deviance(family, x, y, weights=None, offset=0.0, ridge=1e-8):
    """The least deviance of an intercept and some columns, by plain Newton steps with halving, and its coefficients.

    The columns are standardized and have a faint ridge, so that separated classes have a minimum too.
    """
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    spreads = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    design = np.column_stack([np.ones(len(y)), (x - x.mean(axis=0)) / spreads])

    def value(slopes):
        links = design @ slopes + offset
        if family == "binomial":
            return 2 * weights @ np.logaddexp(0, (1 - 2 * y) * links) + ridge * slopes @ slopes
        own = xlogy(y, y) - y * links - y + np.exp(np.minimum(links, 300))
        return 2 * weights @ own + ridge * slopes @ slopes

    slopes = np.zeros(design.shape[1])
    for _ in range(300):
        links = design @ slopes + offset
        means = expit(links) if family == "binomial" else np.exp(links)
        curvatures = weights * means * (1 - means * (family == "binomial"))
        hessian = (design.T * curvatures) @ design + ridge * np.eye(len(slopes))
        step = np.linalg.solve(hessian, design.T @ (weights * (y - means)) - ridge * slopes)
        while value(slopes + step) > value(slopes) and np.abs(step).max() > 1e-12:
            step /= 2
        gain = value(slopes) - value(slopes + step)
        slopes += step
        if gain < 1e-11:
            break
    return value(slopes), slopes[1:] / spreads
