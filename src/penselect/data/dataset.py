"""Rows of some sites, and the views of them that searches and tests work on."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from penselect._utils.parallel import split_into_batches
from penselect._utils.types import BitsetArray, BoolArray, Codes, Float64Array, Int64Array, Rows
from penselect.data import row_kernels
from penselect.data.basis import Basis
from penselect.data.basis_matrix import BasisMatrix
from penselect.data.clock import Clock
from penselect.data.variable import Variable
from penselect.errors import InputError

MAX_SITES = 30_000
"""More than the genes of a human. The screen's time, and some masks, grow with the square of this count."""

MAX_FEATURES = 10_000
"""Of a field whose every pair is fitted. The memory for that grows with the square of this count."""

# Equal rows are merged from this many rows on, if each distinct row stands for this many. It changes no result.
_MERGE_FROM = 100
_MERGE_GAIN = 3
_COST_PER_WORD = 12
# A field with more cells, of which a smaller share is off the commonest level, is worked on through its features alone.
_MANY_CELLS = 1e6
_SPARSE_FRACTION = 0.1
# With this many rows, a few short scales among unordered sites can afford an effect for each level. The additive form
# gives them that four times faster, and misses only correlations below about 0.06.
_AMPLE_ROWS = 10_000
_FEW_LEVELS = 5
_KNOWN_BY_SITE = {"scales", "positions"}  # cached properties that a field of fewer sites need not find again


class PackedDataset(NamedTuple):
    """A field as the arrays that kernels take."""

    first: Int64Array  # site j owns features first[j] to first[j + 1]
    starts: Int64Array  # feature f owns rows[starts[f] : starts[f + 1]]
    rows: Rows
    levels: Int64Array  # per site, gaps apart
    bits: BitsetArray  # bit f of line r says that row r has feature f


class MergedRows(NamedTuple):
    """A field's distinct rows, where merging them saves much, else all its rows."""

    packed: PackedDataset
    weights: Int64Array  # the rows that each stands for; empty if nothing was merged
    sizes: Int64Array  # the rows that have each feature, and last the number of rows


@dataclass(frozen=True, eq=False)
class EncodedDataset:
    """Rows of observations of some sites.

    Rows in time order start a new stretch at each of ``breaks``. ``flag`` says what is suspect about a pair.
    ``has_timing`` says that they are a raster's bins, one after another, so that edges can be told as fine or slow,
    and ``clock`` when they were recorded.
    ``held`` names the sites that are covariates, whatever the options say.
    ``clusters`` numbers each row's cluster. Where weights were turned into copies of rows, ``copied_from`` numbers
    the table's row of each.
    """

    sites: tuple[Variable, ...]
    n_rows: int
    remarks: tuple[str, ...] = ()
    in_time_order: bool = False
    breaks: tuple[int, ...] = ()
    flag: Callable[[Hashable, Hashable], str] | None = None
    has_timing: bool = False
    held: tuple[Hashable, ...] = ()
    clusters: Int64Array | None = None
    copied_from: Int64Array | None = None
    clock: Clock | None = None

    def __post_init__(self) -> None:
        if len(self) > MAX_SITES:
            raise InputError(
                f"There are {len(self):,} columns, and the limit is {MAX_SITES:,}. Keep fewer. If the variables are in "
                "rows, transpose the table."
            )

    def check_width(self) -> None:
        """Refuse a field that is too wide for work on all its pairs at once."""
        if (count := sum(max(len(site.features), 1) for site in self.sites)) > MAX_FEATURES:
            raise InputError(
                f"{len(self):,} columns have {count:,} levels besides each one's commonest, and the limit for this job "
                f"is {MAX_FEATURES:,}. Keep fewer columns, or merge levels. If the variables are in rows, transpose "
                "the table."
            )

    def __len__(self) -> int:
        return len(self.sites)

    @cached_property
    def names(self) -> list[Hashable]:
        return [site.name for site in self.sites]

    @cached_property
    def levels(self) -> Int64Array:
        """Number of levels of each site."""
        return np.array([len(site.labels) for site in self.sites], dtype=np.int64)

    @cached_property
    def n_codes(self) -> Int64Array:
        """Number of values that each site takes as a neighbor, where a gap is one of them."""
        return np.array([len(site.features) + 1 for site in self.sites], dtype=np.int64)

    @cached_property
    def n_observed(self) -> Int64Array:
        """Number of rows in which each site has no gap."""
        return np.array([self.n_rows - site.n_gaps for site in self.sites], dtype=np.int64)

    @cached_property
    def n_active(self) -> Int64Array:
        """Number of rows in which each site is not at its commonest level."""
        return np.array([sum(map(len, site.features)) for site in self.sites], dtype=np.int64)

    @cached_property
    def packed(self) -> PackedDataset:
        features = [rows for site in self.sites for rows in site.features]
        first = np.concatenate([[0], np.cumsum(self.n_codes - 1)])
        starts = np.cumsum([0, *map(len, features)], dtype=np.int64)
        rows = np.concatenate([np.empty(0, np.int32), *features])
        bits = np.zeros((self.n_rows, max(1, -(-len(features) // 64))), dtype=np.uint64)
        row_kernels.pack_rows(starts, rows, bits)
        return PackedDataset(first, starts, rows, self.levels, bits)

    @cached_property
    def merged(self) -> MergedRows:
        first, starts, _, levels, bits = self.packed
        sizes = np.append(np.diff(starts), self.n_rows)
        if bits.shape[1] == 1 and self.n_rows >= _MERGE_FROM:
            words, weights = np.unique(bits[bits != 0], return_counts=True)
            if 0 < _MERGE_GAIN * len(words) < weights.sum():
                has_feature = words >> np.arange(first[-1], dtype=np.uint64)[:, None] & np.uint64(1)
                features, rows = np.nonzero(has_feature)
                starts = np.searchsorted(features, np.arange(first[-1] + 1))
                distinct = PackedDataset(first, starts, rows.astype(np.int32), levels, words.reshape(-1, 1))
                return MergedRows(distinct, weights, sizes)
        return MergedRows(self.packed, np.empty(0, dtype=np.int64), sizes)

    @cached_property
    def covariance(self) -> Float64Array:
        """Of the features' indicators."""
        self.check_width()
        (_, starts, rows, _, bits), weights, sizes = self.merged
        parts = split_into_batches(len(starts) - 1, _COST_PER_WORD * bits.shape[1] * len(rows) / len(starts))
        lines = [
            row_kernels.count_pairs(starts[part.start : part.stop + 1], rows, bits, weights) for part in parts
        ]
        shared = np.vstack(lines) if lines else np.empty((0, 0))
        rates = sizes[:-1] / self.n_rows
        return shared[:, : len(rates)] / self.n_rows - np.outer(rates, rates)

    @cached_property
    def is_ordered(self) -> BoolArray:
        return np.array([site.is_ordered for site in self.sites], dtype=bool)

    @cached_property
    def turns(self) -> Float64Array:
        """-1 where a site's code 1 is an earlier level than its code 0, else 1."""
        return np.array(
            [-1.0 if len(site.places) > 1 and site.places[1] < site.places[0] else 1.0 for site in self.sites]
        )

    @cached_property
    def is_continuous(self) -> BoolArray:
        return np.array([site.values is not None for site in self.sites], dtype=bool)

    @cached_property
    def has_grades(self) -> bool:
        """Whether some site is graded. Counts of spikes are too many and too sparse for their order to be worth using."""
        n_cells = self.n_rows * len(self)
        is_raster = n_cells > _MANY_CELLS and self.n_active.sum() < _SPARSE_FRACTION * n_cells
        return bool(
            self.is_continuous.any() or (any(site.is_graded for site in self.sites) and not is_raster)
        )

    @cached_property
    def needs_scores(self) -> bool:
        """Whether regressions on scores should serve it, and not the additive form."""
        graded = [len(site.labels) for site in self.sites if site.is_graded]
        are_minor = 2 * len(graded) < len(self) and max(graded, default=0) <= _FEW_LEVELS
        return self.has_grades and bool(
            self.is_continuous.any() or self.n_rows < _AMPLE_ROWS or not are_minor
        )

    @cached_property
    def scales(self) -> list[Basis]:
        return [site.scale(self.n_rows) for site in self.sites]

    @cached_property
    def positions(self) -> list[Int64Array]:
        """Each site's rows as positions among the points of its scale. One past the last is a gap."""
        return [
            site.positions(scale, self.n_rows) for site, scale in zip(self.sites, self.scales, strict=True)
        ]

    @cached_property
    def scores(self) -> BasisMatrix:
        return BasisMatrix.from_bases(self.scales, self.positions)

    def main_scores(self, site: int, codes: Codes) -> Float64Array:
        """Codes x the functions of a site's first rung. No code may be a gap's."""
        scale = self.scales[site]
        return scale.basis[self.sites[site].places[codes], : scale.rungs[0]]

    def complete_rows(self, sites: Sequence[int]) -> Int64Array | None:
        """The rows in which some sites are all observed, or None if those are all the rows."""
        gaps = [self.sites[site].gaps for site in sites if self.n_observed[site] < self.n_rows]
        if not gaps:
            return None
        complete = np.ones(self.n_rows, dtype=bool)
        complete[np.concatenate(gaps)] = False
        return np.flatnonzero(complete)

    def n_observed_in(self, rows: Int64Array | None) -> Int64Array:
        """For each site, in how many of some rows, or of all, it is observed."""
        if rows is None:
            return self.n_observed
        is_used = np.zeros(self.n_rows)
        is_used[rows] = 1.0
        sites, gaps = self._gaps
        return len(rows) - np.bincount(sites, is_used[gaps], len(self)).astype(np.int64)

    @cached_property
    def _gaps(self) -> tuple[Int64Array, Rows]:
        """The site and the row of every gap."""
        gaps = [site.gaps for site in self.sites]
        return np.repeat(np.arange(len(self)), list(map(len, gaps))), np.concatenate(gaps)

    def n_complete(self, sites: Sequence[int]) -> int:
        rows = self.complete_rows(sites)
        return self.n_rows if rows is None else len(rows)

    def level_counts(self, site: int) -> Int64Array:
        """The rows at each level of a site."""
        counts = [self.n_rows - self.n_active[site], *map(len, self.sites[site].features)]
        return np.array(counts[: self.levels[site]], dtype=np.int64)

    def take(self, sites: Iterable[int]) -> "EncodedDataset":
        """The field of some sites, in the given order."""
        indices = list(sites)
        chosen = tuple(self.sites[site] for site in indices)
        if chosen == self.sites:
            return self
        part = replace(self, sites=chosen)
        for name in _KNOWN_BY_SITE & vars(self).keys():
            vars(part)[name] = [vars(self)[name][site] for site in indices]
        return part

    def take_rows(self, rows: Int64Array, step: int = 1) -> "EncodedDataset":
        """The field of some rows, without the levels that they lack. Rows more than ``step`` apart make a break."""
        sites = (site.take_rows(rows, self.n_rows) for site in self.sites)
        jumps = (np.diff(rows) <= 0) | (np.diff(np.searchsorted(self.breaks, rows, side="right")) != 0)
        breaks = np.flatnonzero(jumps | (np.diff(rows) > step)) + 1 if self.in_time_order else rows[:0]
        return replace(
            self,
            sites=tuple(sites),
            n_rows=len(rows),
            breaks=tuple(breaks.tolist()),
            clusters=None if self.clusters is None else self.clusters[rows],
            copied_from=None if self.copied_from is None else self.copied_from[rows],
        )

    @cached_property
    def n_table_rows(self) -> int:
        """The rows, not counting the copies that stand for weights."""
        return self.n_rows if self.copied_from is None else len(np.unique(self.copied_from))

    def without_copies(self) -> "EncodedDataset":
        """The field of the rows, whatever their weights."""
        if self.copied_from is None:
            return self
        return replace(self.take_rows(np.unique(self.copied_from, return_index=True)[1]), copied_from=None)

    def cells(self, sites: Sequence[int]) -> tuple[Codes, Int64Array]:
        """The combinations of codes that occur at some sites, one per line, and the rows that have each."""
        (first, starts, rows, _, _), weights, _ = self.merged
        return row_kernels.count_cells(
            first, starts, rows, weights, self.n_rows, np.array(sites, dtype=np.int64)
        )

    def table(self, site: int, neighbors: Sequence[int]) -> tuple[Codes, Int64Array]:
        """The configurations of the neighbors where the site is observed, and its levels' counts in each."""
        cells, counts = self.cells([*neighbors, site])
        seen = cells[:, -1] < self.levels[site]
        cells = cells[seen]
        counts = counts[seen]
        order = np.lexsort(cells.T[::-1])
        cells = cells[order]
        counts = counts[order]
        fresh = np.ones(len(cells), dtype=bool)
        fresh[1:] = (cells[1:, :-1] != cells[:-1, :-1]).any(axis=1)
        table = np.zeros((fresh.sum(), self.levels[site]), dtype=np.int64)
        table[np.cumsum(fresh) - 1, cells[:, -1]] = counts
        return cells[fresh, :-1], table
