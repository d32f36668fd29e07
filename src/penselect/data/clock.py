"""When the rows of a raster were recorded."""

from dataclasses import dataclass

import numpy as np

from penselect._utils.types import Float64Array, Int64Array


@dataclass(frozen=True)
class Clock:
    """The ``width`` of a bin, and the start and the end of each of the ``epochs`` that the bins fill, in seconds."""

    width: float
    epochs: tuple[tuple[float, float], ...]

    @classmethod
    def of_bins(cls, width: float, starts: Float64Array, n_bins: Int64Array) -> "Clock":
        """An epoch's last bin may end a rounding error after the next begins."""
        ends = np.minimum(starts + n_bins * width, np.append(starts[1:], np.inf))
        return cls(float(width), tuple(zip(starts.tolist(), ends.tolist(), strict=True)))
