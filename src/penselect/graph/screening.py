"""For a very wide field, the few sites among which each site's neighbors are then sought.

Every pair is tried three times, by matrix products: for the correlation of its trends; for that of what is left of them,
given each end's most correlated sites; and for that of one end's curves with what is left of the other, or with its curves.
"""

import math
from typing import NamedTuple

import numpy as np

from penselect._utils.parallel import one_blas_thread, run_tasks
from penselect._utils.sorting import find_smallest
from penselect._utils.tail_probabilities import convert_log_pvalue_to_z
from penselect._utils.types import Float32Array, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.graph.candidate_pairs import CandidatePairs
from penselect.search.constraints import SearchConstraints

MAX_UNSCREENED = 1000
"""Sites. Past this, regressions that each look at all the others take most of the time.

A field of mere levels may have twice as many. Up to there, its tables can afford the terms of three sites.
"""

_MAX_CELLS = (
    1e9  # of the lines, in single precision. A long raster has more, and is sparse enough to need no screen.
)
_MAX_KEPT = 12  # partners of a line, in one pass
_ROWS_PER_PARTNER = 4
# The partners that noise gives a line. An edge needs a normal score about 0.6 above the bar that this sets. Curves are
# rare, and the cut judges their scores by the bulk of them, so noise must bring few.
_TRENDS_BY_CHANCE = 1.0
_CURVES_BY_CHANCE = 0.1
_BEND_RUNG = 1
_CURVES_RUNG = 3
_LINES_AT_ONCE = 256
_JITTER = 1e-4  # keeps near copies solvable in single precision
_MIN_LENGTH = 1e-3  # of what is left of a line. Less is rounding.
_ADVICE = "Fewer columns would shorten it most."


class _BasisVectors(NamedTuple):
    """Lines x rows, each of length 1 or 0, and the site of each."""

    values: Float32Array
    owners: Int64Array


def can_be_screened(field: EncodedDataset) -> bool:
    """Whether a field is wide enough to gain from the screen, and its lines fit in memory."""
    if len(field) <= MAX_UNSCREENED * (1 if field.needs_scores else 2):
        return False
    return bool(_get_screened_bounds(field)[:, -1].sum() * field.n_rows <= _MAX_CELLS)


def _get_screened_bounds(field: EncodedDataset) -> Int64Array:
    """For each site, where its trends begin, where its curves do, and where those end.

    A measurement is screened with its bend alone. Numbered levels may be mere codes, so they get all their curves.
    """
    rungs = np.array([scale.rungs for scale in field.scales])
    ends = np.where(field.is_continuous, rungs[:, _BEND_RUNG], rungs[:, _CURVES_RUNG])
    return np.column_stack([np.zeros_like(ends), rungs[:, 0], ends])


def screen_candidate_pairs(scope: SearchConstraints, n_jobs: int | None) -> CandidatePairs:
    """The pairs that any pass keeps, and those that are always given."""
    field = scope.field
    functions = _get_screened_bounds(field)
    trends = _extract_basis_vectors(field, scope.sites, functions[:, :2])
    curves = _extract_basis_vectors(field, scope.sites, functions[:, 1:])
    covariates = _extract_basis_vectors(
        field, np.setdiff1d(np.arange(len(field)), scope.sites), functions[:, :2]
    )
    with one_blas_thread:
        for lines in (trends, curves):
            _residualize_in_place(lines.values, covariates.values)
        partners = _find_correlated_partners(
            scope, trends, trends, _TRENDS_BY_CHANCE, "Screening pairs", n_jobs
        )
        found = _list_partner_pairs(trends, trends, partners)
        rest = _BasisVectors(_compute_residuals(trends.values, partners), trends.owners)
        for ones, others, by_chance, label in (
            (rest, rest, _TRENDS_BY_CHANCE, "Screening what is left"),
            (curves, rest, _CURVES_BY_CHANCE, "Screening curves"),
            (curves, curves, _CURVES_BY_CHANCE, "Screening pairs of curves"),
        ):
            found += _list_partner_pairs(
                ones, others, _find_correlated_partners(scope, ones, others, by_chance, label, n_jobs)
            )
    given = [(site, other) for site, others in scope.given.items() for other in others]
    return CandidatePairs.of_pairs(len(field), *np.array([*found, *given], dtype=np.int64).reshape(-1, 2).T)


def _list_partner_pairs(
    ones: _BasisVectors, others: _BasisVectors, partners: list[Int64Array]
) -> list[tuple[int, int]]:
    """The two sites of each line and each of its partners."""
    by_line = zip(ones.owners.tolist(), partners, strict=True)
    return [(site, other) for site, own in by_line for other in others.owners[own].tolist()]


def _extract_basis_vectors(field: EncodedDataset, sites: Int64Array, bounds: Int64Array) -> _BasisVectors:
    """Of each of some sites, the functions between its two ``bounds``."""
    owners = sites.repeat(bounds[sites, 1] - bounds[sites, 0])
    values = np.empty((len(owners), field.n_rows), dtype=np.float32)
    for site in np.unique(owners).tolist():
        scale = field.scales[site]
        # Regressions on scores will need the positions again. For other fields, keeping them would double the memory.
        positions = (
            field.positions[site] if field.needs_scores else field.sites[site].positions(scale, field.n_rows)
        )
        own = slice(*owners.searchsorted([site, site + 1]))
        scale.write_lines(positions, values[own], bounds[site, 0])
    return _BasisVectors(_normalize_in_place(values), owners)


def _normalize_in_place(values: Float32Array) -> Float32Array:
    """In place."""
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
    values /= np.where(lengths > _MIN_LENGTH, lengths, np.float32(np.inf))[:, None]
    return values


def _fit_least_squares(values: Float32Array, given: Float32Array) -> Float32Array:
    """The least squares of some lines on others."""
    gram = given @ given.T + np.float32(_JITTER) * np.eye(len(given), dtype=np.float32)
    fitted: Float32Array = np.linalg.solve(gram, given @ values.T).T @ given
    return fitted


def _residualize_in_place(values: Float32Array, covariates: Float32Array) -> None:
    """In place. A batch that moves every column would otherwise fill each one's list of partners."""
    for start in range(0, len(values) if len(covariates) else 0, _LINES_AT_ONCE):
        block = values[start : start + _LINES_AT_ONCE]
        block -= _fit_least_squares(block, covariates)
        _normalize_in_place(block)


def _compute_residuals(values: Float32Array, partners: list[Int64Array]) -> Float32Array:
    rest = values.copy()
    for line, own in enumerate(partners):
        if len(own):
            rest[line] -= _fit_least_squares(values[line, None], values[own])[0]
    return _normalize_in_place(rest)


def _find_correlated_partners(
    scope: SearchConstraints,
    ones: _BasisVectors,
    others: _BasisVectors,
    by_chance: float,
    label: str,
    n_jobs: int | None,
) -> list[Int64Array]:
    """For each of some lines, the others that it is most correlated with, and more than chance would make it."""
    n_rows = scope.field.n_rows
    bar = math.tanh(
        float(convert_log_pvalue_to_z(math.log(by_chance / max(len(others.owners), 1)))) / math.sqrt(n_rows)
    )
    n_kept = min(_MAX_KEPT, max(n_rows // _ROWS_PER_PARTNER, 1))
    starts = range(0, len(ones.owners), _LINES_AT_ONCE)
    tasks = [(scope, ones, others, slice(start, start + _LINES_AT_ONCE), bar, n_kept) for start in starts]
    parts = run_tasks(
        _select_strongest_partners, tasks, n_jobs=n_jobs, label=label, advice=_ADVICE, needs="memory"
    )
    return [own for part in parts for own in part]


def _select_strongest_partners(
    scope: SearchConstraints, ones: _BasisVectors, others: _BasisVectors, part: slice, bar: float, n_kept: int
) -> list[Int64Array]:
    sizes = np.abs(ones.values[part] @ others.values.T)
    partners = []
    for site, own in zip(ones.owners[part].tolist(), sizes, strict=True):
        above = np.flatnonzero(own > bar)
        above = above[scope.choices(site)[others.owners[above]]]
        if len(above) > n_kept:
            above = np.sort(above[find_smallest(-own[above], n_kept)])
        partners.append(above)
    return partners
