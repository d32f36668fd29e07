"""Whether the contrast of the models that are too large falls along a line, as the heuristic takes it to."""

from typing import NamedTuple

import numpy as np

from penselect._utils.types import Float64Array
from penselect.slope.path import PenaltyPath
from penselect.slope.robust import find_minimum_by_shape

_MIN_STEPS = 4  # in each of the two stretches that are compared
# The nearer slope must differ from the farther by this factor, with a trend of so many standard errors. Fewer do
# where it would select another model.
_MIN_RATIO = 1.1
_CLEAR_ERRORS = 3.0
_TELLING_ERRORS = 2.5
_ROUNDING = 1e-9


class Bend(NamedTuple):
    """The slope just past the selected model, and that among the largest."""

    near: float
    far: float


def find_bend(contrast: Float64Array, shape: Float64Array, path: PenaltyPath, selected: int) -> Bend | None:
    """Compare the first third of the steps past the selected model with the last, and test their trend."""
    shapes, contrasts = find_minimum_by_shape(contrast, shape)
    steps = (-np.diff(contrasts) / np.diff(shapes))[shapes[:-1] >= shape[selected]]
    if (count := len(steps) // 3) < _MIN_STEPS:
        return None
    near, far = steps[:count], steps[-count:]
    bend = Bend(float(near.mean()), float(far.mean()))
    if min(bend) <= 0 or max(bend) < _MIN_RATIO * min(bend):
        return None
    # Differences between neighboring steps show their scatter without their trend.
    scatter = np.sqrt(np.mean(np.square(np.diff(steps))) / 2) + _ROUNDING * max(bend)
    positions = np.arange(len(steps)) - (len(steps) - 1) / 2
    errors = abs(positions @ steps) / np.linalg.norm(positions) / scatter
    is_telling = path.select(2 * bend.near) != selected
    return bend if errors > (_TELLING_ERRORS if is_telling else _CLEAR_ERRORS) else None
