"""The part of a correlogram that comes through a third recorded unit: a chain, or a common source.

If k drives j, then whatever k does around i's spikes shows again, through that synapse, in j's. Taking it out tests i
given j's other sources, as a regression on all their pasts would, from the correlograms alone.
"""

from dataclasses import dataclass

import numpy as np

from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.spikes.synapses.correlograms import BINS, FAR, Correlograms
from penselect.spikes.synapses.model import Model, build_kernels
from penselect.spikes.synapses.result import Synapses

# Two synapses in a row pass on the product of their efficacies. Below this for either, no recording shows that.
_MIN_EFFICACY = 0.005
_SURE = 0.9


@dataclass(frozen=True, eq=False)
class IndirectPaths:
    """The synapses that are strong enough to make others seem to exist.

    Attributes
    ----------
    correlograms : Correlograms
    is_strong : (units, units)
    kernels : dict
        For each of those, the target's spikes that are gained in each bin after one of the source's.
    """

    correlograms: Correlograms
    is_strong: BoolArray
    kernels: dict[tuple[int, int], Float64Array]

    @classmethod
    def from_correlograms(cls, correlograms: Correlograms, model: Model, found: Synapses) -> "IndirectPaths":
        is_strong = np.zeros(correlograms.counts.shape[:2], dtype=bool)
        kernels = {}
        for index in np.flatnonzero(
            (found.probabilities > _SURE) & (np.abs(found.efficacies) > _MIN_EFFICACY)
        ):
            pair = (int(found.sources[index]), int(found.targets[index]))
            (kernel,) = build_kernels(found.delays[[index]], model.decays[[int(found.signs[index] < 0)]])
            is_strong[pair] = True
            kernels[pair] = kernel * found.efficacies[index] / kernel.sum()
        return cls(correlograms, is_strong, kernels)

    def touches(self, ends: Int64Array) -> BoolArray:
        """Which of some pairs have a source of one end that is linked with the other."""
        strong = self.is_strong.astype(np.float32)
        paths = (strong + strong.T) @ strong
        return (paths + paths.T)[*ends.T] > 0

    def taken_out(self, sides: Float64Array, ends: Int64Array) -> Float64Array:
        """From pairs x sides x bins of counts."""
        strong = self.is_strong
        for own, (one, other) in zip(sides, ends.tolist(), strict=True):
            # A source of both ends is taken out once, through the second.
            through_other = strong[:, other] & (strong[one] | strong[:, one])
            through_one = strong[:, one] & strong[other] & ~through_other
            for relay in np.flatnonzero(through_other).tolist():
                own -= self._echo(one, relay, other)
            for relay in np.flatnonzero(through_one).tolist():
                own -= self._echo(other, relay, one)[::-1]
        return np.maximum(sides, 0.0)

    def _echo(self, unit: int, relay: int, target: int) -> Float64Array:
        """Sides x bins: the target's spikes around the unit's that the relay's own excess there causes."""
        counts = self.correlograms.counts
        excess = np.concatenate([counts[relay, unit, ::-1], counts[unit, relay]]).astype(np.float64)
        excess -= (counts[relay, unit, FAR].mean() + counts[unit, relay, FAR].mean()) / 2
        # Each of the two lags is in the middle of its bin, so their sum is on an edge between two.
        kernel = np.convolve(self.kernels[relay, target], [0.5, 0.5])
        echo = np.convolve(excess, kernel)[: 2 * BINS]
        return np.array([echo[BINS:], echo[:BINS][::-1]])
