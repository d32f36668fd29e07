"""The design effect: the factor by which dependence between rows inflates a test of two columns, given some others.

A test rests on the sum of the products of the two columns' residuals. In components that are independent, the variance
of that sum is the sum of the products of their variances, and each band shows those. For rows in time order, that is
Bartlett's factor of the residuals, and for clusters it is Kish's and Moulton's.

It knows nothing of graphs. A caller brings some lines for each column.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penselect._utils.tail_probabilities import convert_t_squared_to_chi2
from penselect._utils.types import BoolArray, Float32Array, Float64Array, Int64Array
from penselect.dependence.bands import MIN_POWER, MIN_SIZE, Bands
from penselect.dependence.spectra import find_flat_low_frequencies
from penselect.dependence.variances import BandMoments, compute_best_test_factor, compute_cluster_sandwich

# Columns that are not given get their own residuals if their test could matter: from this chi-square on, and at most so
# many. The rest keep the factor of the raw columns.
_NOTABLE = 4.0
_MAX_NOTABLE = 24
_JITTER = 1e-6  # of a line's sum of squares. Single precision leaves about as much.
# A key meets another line's slowest variance, which is taken from this many dimensions or more. With fewer, its t tail
# would hide any effect. That tail is allowed for at about the chi-square that an edge needs.
_MIN_POOLED = 16
_USUAL_BAR = 12.0
_MAX_PAIRED = 1000


@dataclass(frozen=True, eq=False)
class DesignEffect:
    """That of some columns, under one kind of dependence.

    Attributes
    ----------
    bands : Bands
    first : (columns + 1,)
        Column j owns the lines first[j] to first[j + 1].
    is_main : (lines,)
        Those through which a column is fitted. The others, such as a bend, are only tested.
    is_key : (columns,)
        Those by which the rows were sorted. The other lines must have been freed of them.
    sharing : float
        The factor by which each excess over 1 is larger than the bands show. See ``estimate_common_regime_factor``.
    """

    bands: Bands
    first: Int64Array
    is_main: BoolArray
    is_key: BoolArray
    sharing: float = 1.0

    @cached_property
    def _owners(self) -> Int64Array:
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    @cached_property
    def raw(self) -> Float64Array:
        """Columns x columns: the factors when nothing is fitted but the keys."""
        shares, scaled = self._shares()
        is_key = self.is_key[self._owners]
        factors = scaled @ shares.T
        if is_key.any():
            # A key changes slowly, so it meets the other line's slowest variance. Two keys have only the rest to go by.
            start = find_flat_low_frequencies(self.bands, _MIN_POOLED)
            slowest = start.ratio * _USUAL_BAR / convert_t_squared_to_chi2(np.array(_USUAL_BAR), start.size)
            slowest[is_key] = slowest[~is_key & self.is_main].max(initial=1.0)
            factors[is_key] = slowest
            factors[:, is_key] = slowest[:, None]
        columns = range(len(self.is_key))
        lines = np.arange(len(shares))
        return np.array([self._joined(column, lines, factors[self._lines(column)]) for column in columns])

    def _shares(self) -> tuple[Float64Array, Float64Array]:
        """Lines x bands: the shares of the variance, and those over the bands' shares of the dimensions."""
        powers = self.bands.powers
        sizes = np.maximum(self.bands.sizes, MIN_SIZE)
        shares = powers / (powers.sum(axis=1, keepdims=True) + MIN_POWER)
        return shares, shares * (sizes.sum() / sizes)

    def narrowed(self, columns: Int64Array) -> "DesignEffect":
        """That of some columns alone, in the given order."""
        lines = np.concatenate([self._lines(column) for column in columns])
        first = np.cumsum([0, *(self.first[columns + 1] - self.first[columns])])
        bands = replace(self.bands, values=self.bands.values[lines])
        return DesignEffect(bands, first, self.is_main[lines], self.is_key[columns], self.sharing)

    def largest(self, columns: Int64Array) -> Float64Array:
        """For each of some columns, its largest raw factor with another of them.

        A factor is at most the larger of its two lines' factors with themselves. So among very many columns only the
        slowest are paired, and the rest get 1.
        """
        indices = np.arange(len(columns))
        if len(self.is_key) > _MAX_PAIRED:
            own = np.zeros(len(self.is_key))
            np.maximum.at(own, self._owners, np.einsum("ij,ij->i", *self._shares()))
            indices = np.argsort(-own[columns], kind="stable")[:_MAX_PAIRED]
            factors = self.narrowed(columns[indices]).raw
        else:
            factors = self.raw[np.ix_(columns, columns)]
        largest = np.ones(len(columns))
        largest[indices] = factors.max(axis=1, initial=1.0, where=~np.eye(len(indices), dtype=bool))
        return largest

    def factors(self, column: int, members: Int64Array) -> Float64Array:
        """For each column, the factor of its test against one ``column``, given that one's (other) ``members``.

        The column's own entry is the number of clustered rows that tell as much about it as one independent row.
        """
        factors = self.raw[column].copy()
        own = self._lines(column)
        if self.is_key[column] or not len(own):
            return factors
        is_held = np.isin(self._owners, members) & self.is_main & ~self.is_key[self._owners]
        held = np.flatnonzero(is_held)
        gram = self.bands.gram
        square = gram[np.ix_(held, held)].astype(np.float64)
        precision: Float64Array = np.linalg.inv(
            square + np.diag(_JITTER * square.diagonal() + MIN_POWER)
        ).astype(np.float64)
        slopes = precision @ gram[held]
        is_tested = self._notable(own, held, slopes)
        is_tested[members] = True
        is_tested[column] = False
        is_tested &= ~self.is_key
        others = np.flatnonzero(is_tested[self._owners])
        if len(others):
            by_line = self._line_factors(own, others, held, precision, slopes)
            factors[is_tested] = self._joined(column, others, by_line)[is_tested]
        return factors

    def _lines(self, column: int) -> Int64Array:
        return np.arange(self.first[column], self.first[column + 1])

    def _notable(self, own: Int64Array, held: Int64Array, slopes: Float64Array) -> BoolArray:
        """The columns that would add most to least squares on the ``held`` lines, were the rows independent."""
        gram = self.bands.gram
        squares = gram.diagonal()
        left = np.maximum(squares - np.einsum("ij,ij->j", slopes, gram[held]), _JITTER * squares) + MIN_POWER
        covariances = gram[own] - gram[np.ix_(own, held)] @ slopes
        statistics = self.bands.sizes.sum() * (np.square(covariances) / left[own, None]).max(axis=0) / left
        statistics[own] = statistics[held] = 0.0
        best = np.zeros(len(self.is_key))
        np.maximum.at(best, self._owners, statistics)
        is_notable = best > _NOTABLE
        is_notable[np.argsort(-best, kind="stable")[_MAX_NOTABLE:]] = False
        return is_notable

    def _line_factors(
        self,
        own: Int64Array,
        others: Int64Array,
        held: Int64Array,
        precision: Float64Array,
        slopes: Float64Array,
    ) -> Float64Array:
        """Own lines x other lines."""
        values = self.bands.values
        given = values[held]
        # A member is freed of the other members alone, and its part is put back in the column's residual.
        is_member = np.isin(others, held)
        indices = np.searchsorted(held, others[is_member])
        other_slopes = slopes[:, others]
        other_slopes[:, is_member] = (
            np.eye(len(held))[:, indices] - precision[:, indices] / precision[indices, indices]
        )
        put_back = np.zeros((len(own), len(others)))
        put_back[:, is_member] = slopes[np.ix_(indices, own)].T

        own_rest = values[own] - slopes[:, own].T.astype(np.float32) @ given
        other_rest = values[others] - other_slopes.T.astype(np.float32) @ given
        leverage = self.bands.sums((precision.astype(np.float32) @ given * given).sum(axis=0))
        moments = self._moments(
            own, others, own_rest, other_rest, put_back, is_member, self.bands.sizes - leverage
        )
        sandwich = (
            None
            if self.bands.cluster_sizes is None
            else compute_cluster_sandwich(self.bands, own_rest, other_rest)
        )
        return compute_best_test_factor(moments, sandwich)

    def _moments(
        self,
        own: Int64Array,
        others: Int64Array,
        own_rest: Float32Array,
        other_rest: Float32Array,
        put_back: Float64Array,
        is_member: BoolArray,
        sizes: Float64Array,
    ) -> BandMoments:
        """A column's main lines are taken to be uncorrelated within each band, so that their parts add up."""
        bands = self.bands
        owners = self._owners[others]
        same_column = (owners[:, None] == owners) * self.is_main[others].astype(np.float64)
        floor = _JITTER * bands.sizes / bands.sizes.sum()
        other = bands.sums(np.square(other_rest)) + np.outer(bands.gram.diagonal()[others], floor) + MIN_POWER
        cross = np.array([bands.sums(line * other_rest) for line in own_rest])
        back = put_back[:, :, None]
        own_floor = np.outer(bands.gram.diagonal()[own], floor)[:, None] + MIN_POWER
        whole = bands.sums(np.square(own_rest))[:, None] + same_column @ (back * (2 * cross + back * other))
        whole = np.maximum(whole, 0.0) + own_floor
        cross = cross + back * other

        own_total, other_total, cross_total = (
            sums.sum(axis=-1, keepdims=True) for sums in (whole, other, cross)
        )
        forth = cross_total / other_total
        reverse = cross_total / own_total * self.is_main[own, None, None]
        other_shares = same_column @ (other / other_total)
        own_shares = (whole / own_total)[self.is_main[own]].sum(axis=0)
        sizes = sizes + (same_column @ is_member > 0)[:, None] * other_shares
        return BandMoments(
            own=whole,
            own_left=np.maximum(whole - same_column @ (forth * (2 * cross - forth * other)), own_floor),
            other=other[None],
            other_left=np.maximum(other - (reverse * (2 * cross - reverse * whole)).sum(axis=0), MIN_POWER)[
                None
            ],
            sizes=np.maximum(sizes, MIN_SIZE)[None],
            own_sizes=np.maximum(sizes - other_shares, 0.0)[None],
            other_sizes=np.maximum(sizes - own_shares, 0.0)[None],
            explained=(cross_total**2 / (own_total * other_total))[:, :, 0],
        )

    def _joined(self, column: int, others: Int64Array, factors: Float64Array) -> Float64Array:
        """From one column's lines x some other lines, a factor for each column: of the main lines or, if larger, of all.

        A test with several degrees adds up chi-squares of unequal scales. The mean of those, each weighed by itself,
        gives the sum's tail (Rao and Scott's second order).
        """
        factors = np.maximum(factors, 1.0)
        owners = self._owners[others]
        are_main = np.outer(self.is_main[self._lines(column)], self.is_main[others])
        joined = np.ones(len(self.is_key))
        for counted in (factors * are_main, factors):
            squares, sums = (
                np.bincount(owners, own.sum(axis=0), len(joined)) for own in (counted**2, counted)
            )
            joined = np.maximum(joined, squares / np.maximum(sums, 1.0))
        if self.bands.cluster_sizes is None:
            joined[column] = 1.0
        return np.where(self.is_key | self.is_key[column], joined, 1 + (joined - 1) * self.sharing)
