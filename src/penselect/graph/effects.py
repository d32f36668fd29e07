"""Each edge's size as a partial correlation, from the correlations of the sites' scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penselect._utils.progress import track_progress
from penselect._utils.types import Float64Array
from penselect.data.dataset import EncodedDataset
from penselect.graph.screening import MAX_UNSCREENED

_JITTER = 1e-9
_MIN_VARIANCE = 1e-6
_ROWS_PER_LINE = 3
_COPY = 0.998  # a squared correlation


class ResidualMoments(NamedTuple):
    """What least squares on one site's members leaves. These are of first lines, so they suit ordered sites.

    Attributes
    ----------
    own, others : (sites,)
        The variance that is left of the site itself, and of each site. A member is not counted among those given.
    slopes : (sites,)
        0 for a site that is no member.
    n_shared : (sites,)
        The rows in which the site and each other are both observed.
    n_rows : int
        Those in which the site and all its members are.
    """

    own: Float64Array
    others: Float64Array
    slopes: Float64Array
    n_shared: Float64Array
    n_rows: int


class Correlations:
    """Those of each site's first rung: its normal score or, if it has no order, its contrasts.

    In ``matrix``, each is taken on the rows where its two sites are observed. That is a rough guide where there are gaps.

    Attributes
    ----------
    matrix : (lines, lines)
    first : (sites + 1,)
        Site j owns the lines first[j] to first[j + 1].
    n_shared : (sites, sites)
        The rows in which both of two sites are observed.
    """

    def __init__(self, field: EncodedDataset) -> None:
        field.check_width()
        widths = [scale.rungs[0] for scale in field.scales]
        self._field = field
        self.first = np.cumsum([0, *widths])
        self.n_shared = count_pairwise_complete_rows(field)
        if not self.first[-1]:
            self.matrix = np.empty((0, 0))
        elif field.needs_scores:
            lines = field.scores.lines[field.scores.main]
            self.matrix = lines @ lines.T
        else:
            self.matrix = field.n_rows * _convert_indicators_to_basis(
                field, _convert_indicators_to_basis(field, field.covariance).T
            )
        owners = np.repeat(np.arange(len(field)), widths)
        self.matrix /= np.maximum(self.n_shared[np.ix_(owners, owners)], 1)

    def partial(self, one: int, other: int, given: Sequence[int]) -> float:
        """The partial correlation of two ordered sites, on the rows where they and those given are observed.

        A site is not given if it leaves too few of those, or is as good as a copy of an end.
        """
        field = self._field
        sites = [one, other]
        for site in sorted(given, key=lambda site: -field.n_observed[site]):
            more = [*sites, site]
            if field.n_complete(more) >= _ROWS_PER_LINE * len(self._lines(more)):
                sites = more
        block = self._block(sites)
        squares = np.square(block[:2, 2:]) / np.outer(block.diagonal()[:2], block.diagonal()[2:]).clip(
            _JITTER
        )
        kept = 2 + np.flatnonzero(squares.max(axis=0) < _COPY)
        covariances = block[kept][:, :2]
        rest = block[:2, :2] - covariances.T @ np.linalg.solve(
            block[kept][:, kept] + _JITTER * np.eye(len(kept)), covariances
        )
        if min(rest[0, 0], rest[1, 1]) <= _MIN_VARIANCE:
            return np.nan
        return float(np.clip(rest[0, 1] / np.sqrt(rest[0, 0] * rest[1, 1]), -1, 1))

    def _block(self, sites: list[int]) -> Float64Array:
        """The covariances of some sites' lines in their complete rows."""
        field = self._field
        lines = self._lines(sites)
        if (rows := field.complete_rows(sites)) is None:
            return self.matrix[lines][:, lines]
        if len(rows) < 2:
            return np.zeros((len(lines), len(lines)))
        if field.needs_scores:
            return np.asarray(np.cov(field.scores.lines[field.scores.main[lines]][:, rows], bias=True))
        cells, counts = field.cells(sites)
        complete = (cells < field.levels[sites]).all(axis=1)
        values = [
            field.main_scores(site, codes) for site, codes in zip(sites, cells[complete].T, strict=True)
        ]
        return np.asarray(np.cov(np.hstack(values).T, fweights=counts[complete], bias=True))

    def left_over(self, site: int, members: Sequence[int]) -> ResidualMoments:
        """Regress a site, and every other, on the site's members."""
        leading = self.first[:-1]
        lines = self._lines(members)
        precision = np.linalg.inv(self.matrix[lines][:, lines] + _JITTER * np.eye(len(lines)))
        covariances = self.matrix[lines][:, leading]
        slopes = precision @ covariances
        others = 1 - np.einsum("ij,ij->j", slopes, covariances)
        own = np.full(len(leading), others[site])
        indices = [lines.index(leading[member]) for member in members]
        others[list(members)] = 1 / precision.diagonal()[indices]
        own[list(members)] += slopes[indices, site] ** 2 * others[list(members)]
        own_slopes = np.zeros(len(leading))
        own_slopes[list(members)] = slopes[indices, site]
        return ResidualMoments(
            own.clip(_MIN_VARIANCE),
            others.clip(_MIN_VARIANCE),
            own_slopes,
            self.n_shared[site],
            self._field.n_complete([site, *members]),
        )

    def gains(self, site: int, members: Sequence[int], others: Sequence[int]) -> Float64Array:
        """About the chi-square, for each row, that each of ``others`` would add to least squares on the members."""
        given = self._lines(members)
        lines = self._lines([site, *others])
        covariances = self.matrix[given][:, lines]
        slopes = np.linalg.solve(self.matrix[given][:, given] + _JITTER * np.eye(len(given)), covariances)
        rest = self.matrix[lines][:, lines] - covariances.T @ slopes
        variances = rest.diagonal().clip(_MIN_VARIANCE)
        starts = np.cumsum(np.diff(self.first)[[site, *others]])[:-1]
        by_line = (np.square(rest[: starts[0]]) / variances[: starts[0], None]).sum(axis=0) / variances
        return np.add.reduceat(by_line, starts)

    def _lines(self, sites: Sequence[int]) -> list[int]:
        return [line for site in sites for line in range(self.first[site], self.first[site + 1])]

    def overlaps(self, site: int) -> Float64Array:
        """For each site, the share of the narrower of the two that the other determines. A function of it has 1."""
        widths = np.diff(self.first)
        squares = np.square(self.matrix[self.first[site] : self.first[site + 1]]).sum(axis=0)
        return np.diff(np.append(0.0, squares.cumsum())[self.first]) / np.minimum(widths, widths[site]).clip(
            1
        )


def count_pairwise_complete_rows(field: EncodedDataset) -> Float64Array:
    """Sites x sites: the rows in which both are observed."""
    n_gaps = field.n_rows - field.n_observed
    if not n_gaps.any():
        return np.broadcast_to(float(field.n_rows), (len(field), len(field)))
    shared = (field.n_rows - n_gaps[:, None] - n_gaps).astype(np.float64)
    sites = np.flatnonzero(n_gaps * field.n_observed)
    gaps = field.packed.first[sites + 1] - 1
    rates = n_gaps[sites] / field.n_rows
    shared[np.ix_(sites, sites)] += field.n_rows * (
        field.covariance[np.ix_(gaps, gaps)] + np.outer(rates, rates)
    )
    return shared.round().clip(0)


def _convert_indicators_to_basis(field: EncodedDataset, by_feature: Float64Array) -> Float64Array:
    """Turn lines that stand for the features' indicators into lines for the sites' first rungs."""
    blocks = []
    for site, scale, start in zip(field.sites, field.scales, field.packed.first, strict=False):
        by_code = np.vstack([scale.basis, np.zeros(scale.basis.shape[1])])[
            site.sorted_places, : scale.rungs[0]
        ]
        n_features = len(site.features)
        blocks.append((by_code[1 : n_features + 1] - by_code[0]).T @ by_feature[start : start + n_features])
    return np.vstack(blocks)


def compute_pair_effects(
    field: EncodedDataset,
    pairs: Sequence[tuple[int, int]],
    given: Sequence[Sequence[int]],
    correlations: Correlations | None = None,
) -> Float64Array:
    """Each pair's partial correlation, given its own sites. NaN where an end has no order, or does not vary.

    ``correlations`` are the field's, if they are known. In a very wide field, each pair finds only those that it needs.
    """
    if correlations is None and len(field) <= MAX_UNSCREENED:
        correlations = Correlations(field)

    def effect(pair: tuple[int, int], held: Sequence[int]) -> float:
        if correlations is not None:
            return correlations.partial(*pair, held)
        return Correlations(field.take([*pair, *held])).partial(0, 1, range(2, 2 + len(held)))

    has_direction = field.is_ordered & (field.levels > 1)
    effects = []
    with track_progress("Measuring effects", len(pairs)) as advance:
        for pair, held in zip(pairs, given, strict=True):
            effects.append(
                effect(pair, held) if has_direction[pair[0]] and has_direction[pair[1]] else np.nan
            )
            advance()
    return np.array(effects, dtype=np.float64)
