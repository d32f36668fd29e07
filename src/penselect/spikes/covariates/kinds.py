"""The kinds of covariate. Each gives every bin of a raster a level, or none."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from penselect._utils.types import Float64Array, Int32Array, Int64Array
from penselect.data.binning import find_quantile_limits
from penselect.data.dataset import EncodedDataset
from penselect.data.encoder import Column
from penselect.data.variable import Variable

NO_LEVEL = -1

MAX_LEVELS = 200
"""Of one covariate in an undirected graph, so that a code fits in a byte."""

_POPULATION_LEVELS = 8
_POPULATION_REACH = 0.05  # seconds on each side of a bin
_POPULATION_GAP = 0.005  # The nearest bins are left out, or two units' own coincidence would be given too.


@dataclass(frozen=True, eq=False)
class Levels:
    """A covariate's level in each bin, or NO_LEVEL. An undirected graph takes so many next levels as one."""

    name: Hashable
    codes: Int32Array
    merged: int = 1

    def site(self) -> Variable:
        n_levels = max(int(self.codes.max()), 0) // self.merged + 1
        codes = np.where(self.codes == NO_LEVEL, n_levels, self.codes // self.merged)
        return Variable.from_column(Column(self.name, np.arange(n_levels), codes.astype(np.uint8)))


@dataclass(frozen=True, eq=False)
class Covariate(ABC):
    name: Hashable

    @abstractmethod
    def levels(self, times: Float64Array, width: float, units: EncodedDataset) -> Levels:
        """For the bins whose middles are at ``times``, in which the ``units`` fired as they did."""


@dataclass(frozen=True, eq=False)
class Sampled(Covariate):
    """The level of each sample, which holds from its start to its end. Between samples that are far apart there is none."""

    starts: Float64Array
    ends: Float64Array
    codes: Int64Array

    def levels(self, times: Float64Array, width: float, units: EncodedDataset) -> Levels:
        latest = self.starts.searchsorted(times, side="right") - 1
        is_known = (latest >= 0) & (times < self.ends[latest])
        return Levels(self.name, np.where(is_known, self.codes[latest], NO_LEVEL).astype(np.int32))


@dataclass(frozen=True, eq=False)
class Trials(Covariate):
    """The stimulus and the time since its trial began, together. All time outside the trials is one more level."""

    spans: Float64Array
    stimuli: Int64Array

    def levels(self, times: Float64Array, width: float, units: EncodedDataset) -> Levels:
        n_stimuli = int(self.stimuli.max()) + 1
        n_steps = int(np.ceil(np.diff(self.spans).max() / width))
        merged = -(-n_steps // (MAX_LEVELS // n_stimuli))
        n_steps = -(-n_steps // merged) * merged
        latest = self.spans[:, 0].searchsorted(times, side="right") - 1
        steps = np.minimum((times - self.spans[latest, 0]) // width, n_steps - 1)
        is_inside = (latest >= 0) & (times < self.spans[latest, 1])
        codes = np.where(is_inside, self.stimuli[latest] * n_steps + steps, n_stimuli * n_steps)
        return Levels(self.name, codes.astype(np.int32), merged)


@dataclass(frozen=True, eq=False)
class PopulationRate(Covariate):
    """All units' spikes around each bin, in a few groups of equal size."""

    def levels(self, times: Float64Array, width: float, units: EncodedDataset) -> Levels:
        active = [rows for site in units.sites for rows in site.level_rows]
        counts = np.bincount(np.concatenate([np.empty(0, np.int32), *active]), minlength=len(times))
        gap = round(_POPULATION_GAP / width)
        reach = max(round(_POPULATION_REACH / width), gap + 1)
        rates = convolve1d(counts, np.abs(np.arange(-reach, reach + 1)) > gap, output=np.float64)
        limits = find_quantile_limits(np.sort(rates), _POPULATION_LEVELS)
        return Levels(self.name, limits.searchsorted(rates).astype(np.int32))
