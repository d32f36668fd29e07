"""Choosing again in another way: without a row that stands out, with no regard to order, or on random halves."""

import time
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from penselect._utils.parallel import choose_backend_requirement, run_tasks
from penselect._utils.progress import FEWER_RESAMPLES
from penselect._utils.random_state import make_generator
from penselect._utils.tolerances import TINY
from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.dependence.sampling_units import sample_unit_rows
from penselect.regression.design.design import DesignMatrix
from penselect.regression.options import SubsetOptions
from penselect.regression.selector import SubsetSelector, select_on_rows
from penselect.regression.stepwise.scores import TermStatistics

_MAX_SUSPECTS = 3
# A row is tried if normal noise has one so far off with this chance, and it holds this share of the squared residuals.
_OUTLIER_LEVEL = 0.01
_OUTLIER_FRACTION = 0.04
_COOK = 0.5  # Cook's distance from which a row is tried, whatever its residual
# It is also tried if it holds this share of a column's variance, and without it the column would have this chi-square.
_LEVERAGE_FRACTION = 0.2
_HIDDEN_GAIN = 12.0
_SPARE_ROWS = 10  # With fewer beyond the model's rank, any row would change the choice.


def find_influential_rows(choice: SubsetSelector) -> pd.DataFrame:
    """The rows that stand out and alone change the choice: each one's label and target, and what is chosen without it.

    A column near the cut may come and go with any row, so the rows that do not stand out are not tried.
    """
    design = choice.setup.design
    rows = np.arange(len(design.y))
    lines = []
    for row in _find_outlier_rows(choice.verdict.scores, design.family == "binomial"):
        support = select_on_rows(design, np.delete(rows, row), choice.refit_options)
        # A refit searches less widely, which must not pass for the row's doing.
        if (support != choice.support).any() and (
            support != select_on_rows(design, rows, choice.refit_options)
        ).any():
            names = tuple(design.terms[index].name for index in np.flatnonzero(support))
            lines.append((design.labels[[row]].tolist()[0], design.given_target(row), names))
    return pd.DataFrame(lines, columns=["row", "target", "selected"], dtype=object)


def select_assuming_independence(choice: SubsetSelector) -> list[Hashable]:
    """The further terms that would be listed if rows that were only judged to be dependent were not."""
    options = choice.options
    is_judged = choice.dependence.matters and options.time_series is None and options.cluster is None
    if not is_judged or options.cut_level is None:
        return []
    is_further = replace(choice, options=replace(options, time_series=False)).support & ~choice.support
    return [choice.setup.design.terms[index].name for index in np.flatnonzero(is_further)]


def _find_outlier_rows(scores: TermStatistics, is_binomial: bool) -> list[int]:
    linear = scores.linear
    degrees = len(linear.target) - len(linear.held) - 1
    if degrees < _SPARE_ROWS or not scores.units.size:
        return []
    free = np.maximum(1 - linear.leverage, TINY**0.1)
    drops = np.square(linear.residuals) / free  # what the sum of squares loses with each row
    dispersion = 1.0 if is_binomial else linear.rss / degrees + TINY**0.5
    if scores.evened.regression.family == "gaussian" and linear.rss <= scores.floor:
        return []
    limit = stdtrit(degrees, _OUTLIER_LEVEL / 2 / len(drops)) ** 2
    is_outlier = (drops * degrees > limit * (linear.rss - drops)) & (drops > _OUTLIER_FRACTION * linear.rss)
    distances = drops * linear.leverage / free / max(len(linear.held), 1) / dispersion
    far = np.flatnonzero((is_outlier & (not is_binomial)) | (distances > _COOK))
    far = far[np.argsort(-(drops / free)[far], kind="stable")]
    return list(dict.fromkeys([*far.tolist(), *_find_masking_rows(scores, dispersion).tolist()]))[
        :_MAX_SUSPECTS
    ]


def _find_masking_rows(scores: TermStatistics, dispersion: float) -> Int64Array:
    """The rows whose wild value in a column may hide its effect, from the largest effect on."""
    linear = scores.linear
    regression = scores.evened.regression
    lines = regression.lines
    peaks = np.maximum(lines.max(axis=1), -lines.min(axis=1))
    is_wild = np.square(peaks) > max(_LEVERAGE_FRACTION * lines.shape[1], _HIDDEN_GAIN)
    is_wild[regression.lines_of(linear.is_member)] = False
    rows = np.abs(lines[is_wild]).argmax(axis=1)
    rest = linear.lines[is_wild]
    rest[np.arange(len(rows)), rows] = 0.0
    rest = linear.outside(rest)
    gains = np.square(rest @ linear.residuals) / (np.einsum("ij,ij->i", rest, rest) + TINY**0.1) / dispersion
    order = np.argsort(-gains, kind="stable")
    return rows[order[gains[order] > _HIDDEN_GAIN]]


def compute_selection_frequencies(choice: SubsetSelector, n_jobs: int | None) -> Float64Array:
    """For each term, the share of random halves of the rows, the clusters or the blocks of time that choose it."""
    design = choice.setup.design
    clusters = choice.dependence.clusters
    units = np.arange(len(design.y)) // choice.dependence.block if clusters is None else clusters
    first, *others = (
        (design, units, rng, choice.refit_options)
        for rng in make_generator(choice.options.random_state).spawn(choice.options.n_resamples)
    )
    start = time.monotonic()
    supports = [_select_on_half_sample(*first)]
    needs = choose_backend_requirement(len(others) * (time.monotonic() - start))
    supports += run_tasks(
        _select_on_half_sample, others, n_jobs=n_jobs, label="Resampling", advice=FEWER_RESAMPLES, needs=needs
    )
    return np.mean(supports, axis=0)


def _select_on_half_sample(
    design: DesignMatrix, units: Int64Array, rng: np.random.Generator, options: SubsetOptions
) -> BoolArray:
    return select_on_rows(design, sample_unit_rows(units, 0.5, rng), options)
