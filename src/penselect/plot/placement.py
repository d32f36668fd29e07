"""Names beside nodes, each where it covers nothing. That depends on the axes' size, so it is settled as they are drawn."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation

from penselect._utils.types import Float64Array

_N_DIRECTIONS = 16
_PAD = 1.0  # points around a name
# Points past the node's rim. Any further, and it would not be clear whose name it is.
_FURTHER = (0.0, 4.0, 9.0)
_POINTS_PER_INCH = 72


class Placer(Artist):
    """Moves some annotations around their nodes, the first of them first.

    Parameters
    ----------
    names : list of Annotation
        Centered, with offsets in points.
    nodes : (nodes, 2)
        All of them, in the data's coordinates.
    radius : float
        Of a node, in points.
    may_hide : bool
        Whether a name with no free place is hidden, or goes where it covers least.
    """

    zorder = 0  # before the names are drawn

    def __init__(
        self, names: Sequence[Annotation], nodes: Float64Array, radius: float, *, may_hide: bool
    ) -> None:
        super().__init__()
        self._names = names
        self._nodes = nodes
        self._radius = radius
        self._may_hide = may_hide
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        ax = self.axes
        assert ax is not None
        to_points = _POINTS_PER_INCH / ax.figure.dpi
        centers = ax.transData.transform(self._nodes) * to_points
        page = ax.bbox.get_points() * to_points
        taken = np.hstack([centers - self._radius, centers + self._radius])
        angles = 2 * np.pi * np.arange(_N_DIRECTIONS) / _N_DIRECTIONS
        directions = np.column_stack([np.sin(angles), np.cos(angles)])
        for name in self._names:
            name.set_visible(True)
            half = np.array(name.get_window_extent(renderer).size) * to_points / 2 + _PAD
            center = ax.transData.transform(name.xy) * to_points
            # Away from the middle first, where there are fewer edges.
            outward = directions[np.argsort(-directions @ (center - centers.mean(axis=0)), kind="stable")]
            on_square = outward / np.abs(outward).max(axis=1, keepdims=True)
            offsets = np.vstack([on_square * (half + self._radius + further) for further in _FURTHER])
            boxes = np.hstack([center + offsets - half, center + offsets + half])
            is_near = (taken[:, :2] < boxes[:, 2:].max(axis=0)) & (taken[:, 2:] > boxes[:, :2].min(axis=0))
            covered = _compute_overlap_areas(boxes, taken[is_near.all(axis=1)])
            covered += 4 * half.prod() - _compute_overlap_areas(boxes, page.reshape(1, 4))
            best = int(covered.round(1).argmin())
            name.xyann = tuple(offsets[best])
            if self._may_hide and covered[best] > _PAD:
                name.set_visible(False)
            else:
                taken = np.vstack([taken, boxes[best]])


def _compute_overlap_areas(boxes: Float64Array, others: Float64Array) -> Float64Array:
    """What each box shares with all the others together. A box is its left, bottom, right and top."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return sides.clip(0).prod(axis=2).sum(axis=1)
