"""All correlograms, by a walk from each spike over those that follow it."""

import numpy as np
from numpy.typing import NDArray

from penselect._utils.jit import kernel
from penselect._utils.types import Float64Array, Int32Array, Int64Array


@kernel
def count_followers(
    times: Float64Array, units: Int32Array, spikes: Int64Array, out: NDArray[np.float32]
) -> None:
    """Count the spikes that follow some of one unit's, by their unit and their lag.

    Parameters
    ----------
    times, units : (all spikes,)
        In the order of time, which is in bins.
    spikes : (own spikes,)
        Places among those.
    out : (units, bins)
        Is added to.
    """
    n_bins = out.shape[1]
    for spike in spikes:
        for later in range(spike + 1, len(times)):
            lag = times[np.uint64(later)] - times[spike]
            if lag >= n_bins:
                break
            out[np.uint64(units[np.uint64(later)]), np.uint64(lag)] += 1
