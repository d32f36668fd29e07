"""Rules that read the minimal constant off a penalty path. Select at twice that constant."""

import numpy as np

from penselect.slope.path import PenaltyPath


def find_jump_constants(path: PenaltyPath) -> list[float]:
    """The breakpoints at which complexity drops most, in increasing order: several if they tie."""
    drops = -np.diff(path.complexities)
    return path.constants[1:][drops == drops.max()].tolist() if drops.size else [0.0]


def threshold_constant(path: PenaltyPath, limit: float) -> float:
    """The first constant, 0 included, at which complexity is at most ``limit``; infinite if none is."""
    return float(path.constants[path.complexities <= limit].min(initial=np.inf))


def find_window_constant(path: PenaltyPath, window: float) -> float:
    """The constant K with the largest drop in complexity over [K (1 - window) / (1 + window), K]."""
    if len(path.constants) == 1:
        return 0.0
    before = np.searchsorted(path.constants, path.constants[1:] * (1 - window) / (1 + window)) - 1
    return float(path.constants[1 + np.argmax(path.complexities[before] - path.complexities[1:])])
