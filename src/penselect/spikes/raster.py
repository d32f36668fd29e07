"""Binned spikes, stored sparsely."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike, NDArray

from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import Float64Array, Int64Array, TableLike
from penselect._utils.validation import check_between, check_count, format_count, format_list
from penselect.data.dataset import EncodedDataset
from penselect.errors import InputError
from penselect.io.tables.frames import as_frame, to_float_column
from penselect.spikes.binning import check_cap, count_site
from penselect.spikes.covariates.kinds import NO_LEVEL, Covariate, Levels

Bins = NDArray[np.integer]

_MIN_KNOWN = 0.5  # of the bins. With less, a covariate is more likely on another clock than missing.
_NEARLY_KNOWN = 0.99
# A unit's fit takes time with the cube of its covariates' levels, and needs bins to spare for its neighbors.
_MAX_HELD_LEVELS = 700
_BINS_PER_LEVEL = 10


@dataclass(frozen=True, eq=False, repr=False)
class Raster:
    """Bins x units. ``numpy.asarray`` gives the dense array, with NaN where a unit was not observed.

    Attributes
    ----------
    field : Field
        The sparse counts.
    width : float
        Of a bin, in seconds.
    epoch_starts : ndarray
        When each epoch begins, in seconds.
    epoch_bins : ndarray
        The number of bins in each epoch.
    step : int
        One bin in so many was kept.
    shanks : tuple
        Each unit's, or None. Empty if none is known.
    covariates : tuple
        The levels in each bin of those of ``SpikeTrains.given``.
    """

    field: EncodedDataset
    width: float
    epoch_starts: Float64Array
    epoch_bins: Int64Array
    step: int = 1
    shanks: tuple[Hashable, ...] = ()
    covariates: tuple[Levels, ...] = ()

    @classmethod
    def from_counts(cls, counts: TableLike, width: float, *, cap: int = 1) -> "Raster":
        """Take spikes that are binned already, as one epoch from time 0.

        Parameters
        ----------
        counts : table
            Bins x units, with NaN where a unit was not observed.
        width : float
            Of a bin, in seconds.
        cap : int
            Larger counts are taken as this.

        Returns
        -------
        Raster
        """
        check_between("width", width)
        check_cap(cap)
        frame = as_frame(counts)
        if frame.shape[1] > len(frame):
            raise InputError(
                f"The matrix has {len(frame):,} bins and {frame.shape[1]:,} units. Transpose it."
            )
        sites = []
        for unit, column in frame.items():
            values = to_float_column(column)
            gaps = np.isnan(values)
            rows = np.flatnonzero((values != 0) & ~gaps)
            if ((values[rows] < 0) | (values[rows] != np.floor(values[rows])) | np.isinf(values[rows])).any():
                raise InputError(
                    f"Unit {unit!r} must have counts of spikes, which are whole numbers from 0 on."
                )
            spikes = rows.repeat(np.minimum(values[rows], cap).astype(np.int64))
            sites.append(count_site(unit, spikes, len(frame), cap, gaps if gaps.any() else None))
        field = EncodedDataset(tuple(sites), len(frame), in_time_order=True, has_timing=True)
        return cls(field, width, np.zeros(1), np.array([len(frame)]))

    @property
    def units(self) -> list[Hashable]:
        """The units' ids, in column order."""
        return self.field.names

    @property
    def shape(self) -> tuple[int, int]:
        """Bins and units."""
        return self.field.n_rows, len(self.field)

    def __len__(self) -> int:
        return self.field.n_rows

    def to_field(self) -> EncodedDataset:
        """The counts as the graphs take them, and then the covariates."""
        if not self.covariates:
            return self.field
        held = [own.site() for own in self.covariates]
        most = min(_MAX_HELD_LEVELS, len(self) // _BINS_PER_LEVEL)
        if (count := sum(len(site.labels) for site in held)) > most:
            sizes = format_list(f"{site.name} ({len(site.labels)})" for site in held)
            raise InputError(
                f"The covariates have {count:,} levels, and {len(self):,} bins allow {most:,}: {sizes}. Give fewer."
            )
        remarks = [
            f"{own.name} is taken in steps of {own.merged * self.width * 1000:g} ms. Sharper responses can leave edges."
            for own in self.covariates
            if own.merged > 1
        ]
        return replace(
            self.field,
            sites=(*self.field.sites, *held),
            remarks=(*self.field.remarks, *remarks),
            held=tuple(site.name for site in held),
        )

    def given(self, covariates: Sequence[Covariate]) -> "Raster":
        """With some covariates' levels. Users call ``SpikeTrains.given``."""
        if not covariates:
            return self
        rows = np.arange(len(self)) - self.epoch_firsts.repeat(self.epoch_bins)
        times = self.epoch_starts.repeat(self.epoch_bins) + (rows + 0.5) * self.width
        levels = tuple(own.levels(times, self.width, self.field) for own in covariates)
        remarks = []
        for own in levels:
            if (known := np.mean(own.codes != NO_LEVEL)) < _MIN_KNOWN:
                raise InputError(
                    f"The covariate {own.name!r} is known in only {known:.0%} of the bins, which run from {times[0]:g} to "
                    f"{times[-1]:g} s. Are its times in seconds, on the spikes' clock? If so, choose its epochs (--epochs). "
                    "States that are given only where they change must be text."
                )
            remarks += [f"{own.name} is unknown in {1 - known:.0%} of the bins."] * bool(
                known < _NEARLY_KNOWN
            )
        return replace(
            self, field=replace(self.field, remarks=(*self.field.remarks, *remarks)), covariates=levels
        )

    @property
    def epoch_firsts(self) -> Int64Array:
        """The first row of each epoch."""
        return np.cumsum(self.epoch_bins) - self.epoch_bins

    def epoch_of(self, rows: Bins) -> Bins:
        """The epoch of each of some rows."""
        return np.searchsorted(self.epoch_firsts, rows, side="right") - 1

    def active(self, column: int) -> Bins:
        """The increasing rows in which a unit fired."""
        site = self.field.sites[column]
        if len(site.labels) and site.labels[0] > 0:
            return np.flatnonzero(np.append(site.labels > 0, False)[site.codes(len(self))])
        return np.sort(np.concatenate([np.empty(0, np.int64), *site.level_rows]))

    def after(self, rows: Bins, lags: int) -> Bins:
        """The rows from 1 to ``lags`` bins after some increasing rows, within the same epoch."""
        ends = np.minimum(rows + lags, np.cumsum(self.epoch_bins)[self.epoch_of(rows)] - 1)
        lengths = np.minimum(ends, np.append(rows[1:], len(self))) - rows
        return np.repeat(rows + 1 - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())

    def rotation(self, rows: Bins, window: int | None) -> Callable[[np.random.Generator], Bins]:
        """A function that rotates increasing rows by a random amount in each window of bins, or each whole epoch."""
        epoch = self.epoch_of(rows)
        within = (rows - self.epoch_firsts[epoch]) % (window or len(self))
        firsts = rows - within
        lengths = np.minimum(window or len(self), np.cumsum(self.epoch_bins)[epoch] - firsts)
        own = np.cumsum(np.diff(firsts, prepend=-1) > 0) - 1
        return lambda rng: (
            firsts + (within + (rng.random(own.max(initial=0) + 1)[own] * lengths).astype(np.int64)) % lengths
        )

    def surrogate(self, *, jitter: float | None = None, random_state: RandomState = None) -> "Raster":
        """Shift each unit by itself, circularly within each epoch, or within each ``jitter`` seconds.

        Parameters
        ----------
        jitter : float, optional
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        Raster
        """
        if jitter is not None:
            self.refuse_thinned("Jitter")
        rng = make_generator(random_state)
        everything = np.arange(len(self))
        rotate = self.rotation(everything, None if jitter is None else max(1, round(jitter / self.width)))
        sites = []
        for site in self.field.sites:
            moved = rotate(rng).astype(np.int32)
            sites.append(replace(site, features=tuple(np.sort(moved[rows]) for rows in site.features)))
        return replace(self, field=replace(self.field, sites=tuple(sites), flag=None))

    def thin(self, step: int) -> "Raster":
        """Keep the first of every ``step`` bins of each epoch, as the paper does. That discards most of the signal.

        Parameters
        ----------
        step : int

        Returns
        -------
        Raster
        """
        check_count("step", step, 1)
        if step == 1:
            return self
        rows = np.flatnonzero(
            (np.arange(len(self)) - np.repeat(self.epoch_firsts, self.epoch_bins)) % step == 0
        )
        return replace(
            self,
            field=replace(self.field.take_rows(rows, step), has_timing=False),
            epoch_bins=-(-self.epoch_bins // step),
            step=self.step * step,
            covariates=tuple(replace(own, codes=own.codes[rows]) for own in self.covariates),
        )

    def refuse_thinned(self, job: str) -> None:
        """Stop a job that needs each bin's next one."""
        if self.step > 1:
            raise InputError(
                f"{job} needs every bin, and this raster keeps one in {self.step}. Do not thin it (--thin)."
            )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[np.number]:
        gaps = any(site.n_gaps for site in self.field.sites)
        dense = np.empty(self.shape, dtype=np.float64 if gaps else np.uint8, order="F")
        for column, site in zip(dense.T, self.field.sites, strict=True):
            column[:] = (np.append(site.labels, np.nan) if gaps else site.labels)[site.codes(len(self))]
        return dense.astype(dtype or dense.dtype, copy=False)

    def __repr__(self) -> str:
        return (
            f"Raster({format_count(len(self), 'bin')} of {self.width * 1000:g} ms, "
            f"{format_count(len(self.field), 'unit')})"
        )
