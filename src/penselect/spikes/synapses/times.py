"""A recording's spikes, on the clock of its correlograms."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.errors import InputError
from penselect.spikes.quality import estimate_clock_step
from penselect.spikes.raster import Raster
from penselect.spikes.synapses.correlograms import BINS, Correlograms, count_correlograms
from penselect.spikes.synapses.predictor import subtract_prediction
from penselect.spikes.trains import SpikeTrains

MAX_UNITS = 3000
"""Their correlograms take 3.6 GB."""

MAX_LAGS = 20
"""A later kernel would leave too little of the correlogram for its baseline."""

BINS_PER_ROW = 2
_COARSEST_CLOCK = 2.0  # rows of the raster


@dataclass(frozen=True, eq=False)
class Times:
    """Each unit's times and their clock's step, in bins; the raster that they lie in; and the graph's lags."""

    trains: list[Float64Array]
    step: float
    raster: Raster
    lags: int

    @classmethod
    def from_raster(cls, raster: Raster, trains: SpikeTrains | None, lags: int) -> "Times":
        """The ``trains`` that a raster was binned from, if there are any, give finer times."""
        if (n_units := len(raster.units)) > MAX_UNITS:
            raise InputError(
                f"There are {n_units:,} units, and the limit is {MAX_UNITS:,}. Choose some, by shank or rate."
            )
        if lags > MAX_LAGS:
            raise InputError(
                f"lags must be at most {MAX_LAGS}, not {lags}. For longer delays, widen the bins."
            )
        return cls(
            *(_convert_binned_times(raster) if trains is None else _convert_exact_times(raster, trains)),
            raster,
            lags,
        )

    @property
    def longest_delay(self) -> float:
        return self.lags * BINS_PER_ROW

    @cached_property
    def shares_shank(self) -> BoolArray:
        """Units x units."""
        shanks = pd.factorize(pd.Series(self.raster.shanks or [None] * len(self.trains), dtype=object))[0]
        return (shanks[:, None] == shanks) & (shanks >= 0)

    def correlograms(self, n_jobs: int | None) -> Correlograms:
        """Without the peaks that the raster's covariates predict."""
        found = count_correlograms(self.trains, self.step, n_jobs)
        sites = self.raster.field.sites
        if not self.raster.covariates and not any(site.n_gaps for site in sites):
            return found
        rows = [self._rows(times) for times in self.trains]
        exposures = found.exposures.copy()
        for target, site in enumerate(sites):
            if site.n_gaps:
                is_gap = np.zeros(len(self.raster), dtype=bool)
                is_gap[site.gaps] = True
                exposures[:, target] -= [np.count_nonzero(is_gap[own]) for own in rows]
        covariates = self.raster.covariates
        shrinkage = subtract_prediction(found.counts, rows, covariates, BINS_PER_ROW) if covariates else None
        return Correlograms(found.counts, exposures, shrinkage)

    def _rows(self, times: Float64Array) -> Int64Array:
        starts = _compute_epoch_starts(self.raster)
        epochs = starts.searchsorted(times, side="right") - 1
        rows = self.raster.epoch_firsts[epochs] + (times - starts[epochs]) // BINS_PER_ROW
        return np.minimum(rows, len(self.raster) - 1).astype(np.int64)

    def in_blocks(self, is_kept: BoolArray) -> "Times":
        """Only the spikes in some of the equal blocks of its time."""
        end = BINS_PER_ROW * len(self.raster) + 2 * BINS * len(self.raster.epoch_bins)
        return replace(
            self, trains=[own[is_kept[(own * len(is_kept) / end).astype(np.int64)]] for own in self.trains]
        )


def _compute_epoch_starts(raster: Raster) -> Float64Array:
    """In bins. Epochs are set too far apart to meet."""
    return BINS_PER_ROW * raster.epoch_firsts + 2.0 * BINS * np.arange(len(raster.epoch_bins))


def _convert_binned_times(raster: Raster) -> tuple[list[Float64Array], float]:
    """Each unit's times and their clock's step, in the correlograms' bins."""
    rows = (raster.active(unit) for unit in range(len(raster.units)))
    return [(BINS_PER_ROW * own + 2.0 * BINS * raster.epoch_of(own)) for own in rows], BINS_PER_ROW


def _convert_exact_times(raster: Raster, trains: SpikeTrains) -> tuple[list[Float64Array], float]:
    """As ``_convert_binned_times``, for the spikes within the raster's bins."""
    step = estimate_clock_step(trains.trains.values())
    if step > _COARSEST_CLOCK * raster.width:
        raise InputError(
            f"The spike times come in steps of {step * 1000:g} ms, which cannot show what happens in bins of "
            f"{raster.width * 1000:g} ms. Use finer times, an undirected graph, or --width {step:g} for slow effects."
        )
    starts = raster.epoch_starts
    offsets = _compute_epoch_starts(raster)
    times = []
    for own in trains.trains.values():
        epochs = np.maximum(starts.searchsorted(own, side="right") - 1, 0)
        rows = (own - starts[epochs]) / raster.width
        times.append(
            (BINS_PER_ROW * rows + offsets[epochs])[(rows >= 0) & (rows < raster.epoch_bins[epochs])]
        )
    return times, BINS_PER_ROW * step / raster.width
