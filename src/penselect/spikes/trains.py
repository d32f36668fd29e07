"""Spike times by unit."""

from collections.abc import Collection, Hashable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.display import Displayed
from penselect._utils.types import Float64Array, Int64Array, Labels
from penselect._utils.validation import check_between, format_count, format_list
from penselect.data.clock import Clock
from penselect.data.dataset import EncodedDataset
from penselect.errors import InputError
from penselect.spikes.binning import (
    FEW_SPIKES,
    TICK,
    as_epochs,
    bin_of,
    check_cap,
    check_in_seconds,
    compute_elapsed_times,
    count_complete_bins,
    count_site,
    filter_times,
    find_unobserved_bins,
    intersect_epochs,
    map_times_to_rows,
)
from penselect.spikes.covariates.kinds import Covariate
from penselect.spikes.grouping import split_by_unit
from penselect.spikes.quality import Quality
from penselect.spikes.raster import Raster
from penselect.spikes.times import convert_trains
from penselect.spikes.units import build_unit_table, list_exclusion_reasons

_MARGINS = np.array([-1.0, 1.0])  # The seconds that a recording may plausibly extend beyond its spikes.


class SpikeTrains(Displayed):
    """The spikes of simultaneously recorded units.

    Parameters
    ----------
    times : array-like
        Seconds, in any order.
    units : array-like
        The unit of each spike. Ids are kept as they are.
    shanks, labels : mapping, optional
        Each unit's shank or electrode group, and its quality, such as "good" or "mua".
    depths : mapping, optional
        Each unit's position along its probe, in the units of the source.
    epochs : array-like of (start, end), optional
        The times that were recorded. By default, from the first spike to the last.
    observed : mapping, optional
        The intervals in which a unit was observed. Outside them it is missing, not silent.

    Attributes
    ----------
    trains : dict
        Each unit's sorted times.
    dropped : dict
        The units that were left out, each with the reason.

    Examples
    --------
    >>> spikes = SpikeTrains([0.005, 0.012, 0.03], ["a", "b", "a"])
    >>> np.asarray(spikes.bin(0.01)).T.tolist()
    [[1, 0, 0, 1], [0, 1, 0, 0]]
    """

    def __init__(
        self,
        times: ArrayLike,
        units: ArrayLike,
        *,
        shanks: Mapping[Any, Hashable] | None = None,
        labels: Mapping[Any, object] | None = None,
        depths: Mapping[Any, float] | None = None,
        epochs: ArrayLike | None = None,
        observed: Mapping[Any, ArrayLike] | None = None,
    ) -> None:
        self.trains = {unit: _sort_times(own) for unit, own in split_by_unit(times, units).items()}
        self.shanks: dict[Hashable, Hashable] = dict(shanks or {})
        self.labels: dict[Hashable, str] = {
            unit: (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).lower()
            for unit, label in (labels or {}).items()
        }
        self.depths: dict[Hashable, float] = dict(depths or {})
        self.observed = {
            unit: as_epochs(spans, join=True) if np.size(spans) else np.empty((0, 2))
            for unit, spans in (observed or {}).items()
        }
        self.epochs = None if epochs is None else as_epochs(epochs)
        self.dropped: dict[Hashable, str] = {}
        self.remarks: tuple[str, ...] = ()
        self.covariates: tuple[Covariate, ...] = ()

    @classmethod
    def from_trains(
        cls,
        trains: Mapping[Any, ArrayLike],
        *,
        shanks: Mapping[Any, Hashable] | None = None,
        labels: Mapping[Any, object] | None = None,
        depths: Mapping[Any, float] | None = None,
        epochs: ArrayLike | None = None,
        observed: Mapping[Any, ArrayLike] | None = None,
    ) -> Self:
        """Build from each unit's times, keeping the units' order and those with no spike.

        Parameters
        ----------
        trains : mapping
            From each unit to its times.
        shanks, labels, depths, epochs, observed
            As for the class.

        Returns
        -------
        SpikeTrains
        """
        spikes = cls([], [], shanks=shanks, labels=labels, depths=depths, epochs=epochs, observed=observed)
        spikes.trains = {unit: _sort_times(times) for unit, times in convert_trains(trains).items()}
        return spikes

    @property
    def ids(self) -> list[Hashable]:
        """The units, in the order of a raster's columns."""
        return list(self.trains)

    @property
    def times(self) -> Float64Array:
        """All spike times, unit after unit."""
        return np.concatenate([np.empty(0), *self.trains.values()])

    @property
    def units(self) -> Labels:
        """The unit of each of ``times``."""
        return np.repeat(pd.Series(self.ids).to_numpy(), [len(times) for times in self.trains.values()])

    @property
    def n_units(self) -> int:
        return len(self.trains)

    @property
    def n_spikes(self) -> int:
        return sum(map(len, self.trains.values()))

    @property
    def span(self) -> tuple[float, float]:
        """The times of the first and last spikes."""
        if not self.n_spikes:
            raise InputError("There are no spikes.")
        ends = np.array([times[[0, -1]] for times in self.trains.values() if len(times)])
        return float(ends.min()), float(ends.max())

    def bin(self, width: float, *, epochs: ArrayLike | None = None, cap: int = 1) -> Raster:
        """Count spikes in half-open bins.

        Parameters
        ----------
        width : float
            Seconds.
        epochs : array-like of (start, end), optional
            Only whole bins inside these are kept. If the recording has no epochs either, bins lie at
            multiples of ``width``, from the first spike's to the last one's, so that no silence is invented.
        cap : int
            Larger counts are taken as this. With 1, a bin says whether the unit fired.

        Returns
        -------
        Raster
        """
        check_between("width", width)
        check_cap(cap)
        if epochs is not None:
            spans = self._recorded(epochs)
        else:
            spans = (
                (bin_of(np.array([self.span]), 0.0, width) + [0, 1]) * width
                if self.epochs is None
                else self.epochs
            )
        bins = count_complete_bins(spans, width)
        starts = spans[bins > 0, 0]
        bins = bins[bins > 0]
        n_rows = int(bins.sum())
        sites = []
        remarks = list(self.remarks)
        for unit, times in self.trains.items():
            gaps = (
                find_unobserved_bins(self.observed[unit], starts, bins, width)
                if unit in self.observed
                else None
            )
            sites.append(count_site(unit, map_times_to_rows(times, starts, bins, width), n_rows, cap, gaps))
        first, last = self.span if self.n_spikes > FEW_SPIKES else (-np.inf, np.inf)
        silent = np.diff(spans).sum() - np.diff(intersect_epochs(spans, np.array([[first, last]]))).sum()
        if silent > max(1.0, FEW_SPIKES * (last - first) / self.n_spikes if self.n_spikes else np.inf):
            remarks.append(
                f"The epochs cover {silent:,.0f} s beyond the spikes ({first:g} to {last:g} s), taken as "
                "silence. That distorts the tests."
            )
        if partial := [site.name for site in sites if site.n_gaps]:
            remarks.append(
                f"Missing, not silent, outside their observation intervals: {format_list(partial)}."
            )
        breaks = tuple(np.cumsum(bins)[:-1].tolist())
        flag = Quality(self.trains, self.shanks).flag
        field = EncodedDataset(
            tuple(sites),
            n_rows,
            tuple(remarks),
            True,
            breaks,
            flag,
            has_timing=True,
            clock=Clock.of_bins(width, starts, bins),
        )
        return Raster(field, width, starts, bins, shanks=tuple(map(self.shanks.get, self.trains))).given(
            self.covariates
        )

    def given(
        self,
        series: Any = None,
        *,
        circular: Collection[Hashable] | str = (),
        speed: Hashable | None = None,
        trials: ArrayLike | Mapping[Hashable, ArrayLike] | None = None,
        population: bool = False,
    ) -> Self:
        """The same spikes with covariates, on which every graph, comparison and resample of them is conditioned.

        Parameters
        ----------
        series : mapping or table, optional
            From each name to (times, values), a pandas series, or an object of pynapple or NWB; or a table with a column of
            times, as ``read_series`` takes. Values with two or three columns are a position, and text is a label.
        circular : list of names
            The series that are angles, in radians or degrees.
        speed : name, optional
            The position whose speed is a covariate too.
        trials : array-like of (start, end), or a mapping from each stimulus to those, optional
            The time within a trial is a covariate, for each stimulus apart.
        population : bool
            Whether the rate of all units together, around each bin, is one.

        Returns
        -------
        SpikeTrains
        """
        # Its readers import this module.
        from penselect.spikes.covariates.build import build_covariates, check_names

        covariates = [
            *self.covariates,
            *build_covariates(series, circular, speed, trials, population, self.span[1]),
        ]
        check_names(covariates, self.ids)
        part = copy(self)
        part.covariates = tuple(covariates)
        return part

    def within(self, epochs: ArrayLike) -> Self:
        """The spikes inside some epochs. Time beyond the recording is cut off, since it is not silence.

        Parameters
        ----------
        epochs : array-like of (start, end)

        Returns
        -------
        SpikeTrains
        """
        part = copy(self)
        part.epochs = intersect_epochs(
            self._checked(epochs), self._spans() + (_MARGINS if self.epochs is None else 0)
        )
        if not len(part.epochs):
            raise InputError(
                "No epoch overlaps the recording, which runs from {:g} to {:g} s.".format(*self.span)
            )
        part.trains = {unit: filter_times(times, part.epochs) for unit, times in self.trains.items()}
        return part

    def halves(self) -> list[Float64Array]:
        """The epochs of the first half of the recorded time, and those of the second."""
        spans = self._spans()
        middle = np.interp(np.diff(spans).sum() / 2, compute_elapsed_times(spans), spans.ravel())
        return [intersect_epochs(np.array([half]), spans) for half in ((-np.inf, middle), (middle, np.inf))]

    def unit_table(self) -> pd.DataFrame:
        """Each unit's shank, label, spikes, rate in Hz, presence, and share of intervals under 1.5 ms.

        Presence is the share of 20 equal parts of the recorded time in which the unit fires. The depth is added
        where it is known.
        """
        table = build_unit_table(self.trains, self._spans(), self.observed, self.shanks, self.labels)
        return (
            table.assign(depth=[self.depths.get(unit, np.nan) for unit in self.trains])
            if self.depths
            else table
        )

    def select(
        self,
        *,
        units: Collection[Hashable] | None = None,
        labels: Collection[str] | None = None,
        min_rate: float = 0.0,
        min_presence: float = 0.0,
    ) -> Self:
        """Keep the named units that have one of the labels, and enough rate and presence. See ``dropped`` for the rest.

        Parameters
        ----------
        units, labels : list, optional
        min_rate : float
            In Hz.
        min_presence : float
            As in ``build_unit_table``.

        Returns
        -------
        SpikeTrains
        """
        if unknown := [unit for unit in (() if units is None else units) if unit not in self.trains]:
            raise InputError(
                f"There is no unit {format_list(unknown)}. The units are {format_list(self.ids, 30)}."
            )
        reasons = list_exclusion_reasons(
            self.unit_table(), self.ids, self.labels, units, labels, min_rate, min_presence
        )
        if len(reasons) == self.n_units:
            raise InputError(
                f"No unit is left: {format_list(f'{unit} ({reason})' for unit, reason in reasons.items())}."
            )
        return self.without(reasons)

    def without(self, reasons: Mapping[Hashable, str]) -> Self:
        """Drop some units, each for a reason.

        Parameters
        ----------
        reasons : mapping
            From each unit to drop to the reason.

        Returns
        -------
        SpikeTrains
        """
        rest = copy(self)
        rest.trains = {unit: times for unit, times in self.trains.items() if unit not in reasons}
        rest.dropped = self.dropped | {
            unit: reason for unit, reason in reasons.items() if unit in self.trains
        }
        return rest

    def correlogram(
        self, source: Hashable, target: Hashable, *, width: float = 0.001, reach: float = 0.05
    ) -> tuple[Float64Array, Int64Array]:
        """Count the target's spikes around the source's, by their lag.

        Parameters
        ----------
        source, target : unit
        width, reach : float
            Of a bin, and the longest lag, in seconds.

        Returns
        -------
        edges, counts : ndarray
            One bin is centered on 0.
        """
        check_between("width", width)
        edges = (np.arange(-round(reach / width), round(reach / width) + 2) - 0.5) * width
        before = [
            np.searchsorted(self.trains[target], self.trains[source] + edge - TICK).sum() for edge in edges
        ]
        return edges, np.diff(before)

    def _spans(self) -> Float64Array:
        return np.array([self.span]) if self.epochs is None else self.epochs

    def _recorded(self, epochs: ArrayLike) -> Float64Array:
        return (
            self._checked(epochs)
            if self.epochs is None
            else intersect_epochs(self._checked(epochs), self.epochs)
        )

    def _checked(self, epochs: ArrayLike) -> Float64Array:
        spans = as_epochs(epochs)
        if self.n_spikes:
            check_in_seconds(spans, self._spans().max(), self.n_spikes)
        return spans

    def _shown(self) -> pd.DataFrame:
        return self.unit_table()

    def __repr__(self) -> str:
        return f"SpikeTrains({format_count(self.n_units, 'unit')}, {format_count(self.n_spikes, 'spike')})"


def _sort_times(times: Float64Array) -> Float64Array:
    return np.sort(times) if (times[1:] < times[:-1]).any() else times.copy()
