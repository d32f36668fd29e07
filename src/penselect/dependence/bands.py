"""Turn dependent rows into components that are independent, but differ in variance.

Rows in time order become cosines, from slow to fast. Rows in clusters become each cluster's mean, and the deviations
from it. Either turn is a rotation, so it changes no correlation and no least squares. Components that should have
about one variance make a *band*.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.special import ndtri

from penselect._utils.types import BoolArray, Float32Array, Float64Array, Int64Array, Rows

# A longer series is summed in this many blocks for its slow cosines. For the fast ones, the blocks are laid over each
# other with random signs, in about as many rows. That keeps every product's mean, and costs a few percent of noise.
_MAX_COSINES = 4096
_MIN_OVERLAYS = 8
# A band ends at this many times the frequency or the cluster size at which it starts. The fast cosines are cut finer,
# into so many parts of the whole range, for rhythms.
_BAND_RATIO = 2**0.5
_EVEN_BANDS = 16
_PEAK_CHANCE = 0.2  # about that of any shared peak in noise, where one costs nothing but a band
_MAX_PEAKS = 12
_MEAN_SIZE = (2 / np.pi) ** 0.5  # of a standard normal
_MIN_CLUSTERS = 8  # in a band. With fewer, its variance says too little.
_DEPENDENT = 1e-5  # of the largest singular value

MIN_POWER = 1e-12
"""A sum of squares that stands for 0 as a divisor."""

MIN_SIZE = 0.25
"""The dimensions that a band is taken to keep, whatever was fitted. Dividing by fewer would magnify rounding."""


class Line(NamedTuple):
    """A function of the rows, which has some values at some increasing rows and is 0 at the others."""

    rows: Rows
    values: Float64Array


@dataclass(frozen=True, eq=False)
class Bands:
    """Some lines, centered and rotated.

    Attributes
    ----------
    values : (lines, components)
    starts : (bands,)
        The first component of each band.
    sizes : (bands,)
        The dimensions that each band stands for. They sum to about the number of rows.
    cluster_sizes : (clusters,) or None
        None for cosines. Otherwise the first components are these clusters' means, and the rest their rows' deviations.
    """

    values: Float32Array
    starts: Int64Array
    sizes: Float64Array
    cluster_sizes: Int64Array | None = None

    def sums(self, products: Float32Array) -> Float64Array:
        """Over each band, along the last axis."""
        return np.add.reduceat(products, self.starts, axis=-1).astype(np.float64)

    @cached_property
    def powers(self) -> Float64Array:
        """Lines x bands: the sums of squares."""
        return self.sums(np.square(self.values))

    @cached_property
    def gram(self) -> Float32Array:
        return self.values @ self.values.T

    @cached_property
    def coverage(self) -> Float64Array:
        """The share of each band's dimensions that are there to show its variance."""
        return np.minimum(
            np.diff(self.starts, append=self.values.shape[1]) / np.maximum(self.sizes, MIN_SIZE), 1.0
        )

    def without(self, explaining: Float32Array) -> "Bands":
        """Less their fit on some rotated lines, which takes dimensions from each band."""
        _, lengths, directions = np.linalg.svd(explaining, full_matrices=False)
        directions = directions[lengths > _DEPENDENT * lengths.max()]
        rest = self.values - (self.values @ directions.T) @ directions
        lost = self.sums(np.square(directions).sum(axis=0))
        return replace(self, values=rest.astype(np.float32), sizes=self.sizes - lost)

    def silenced(self, is_silent: BoolArray) -> "Bands":
        """With some lines at 0."""
        return replace(self, values=self.values * ~is_silent[:, None])

    def by_row(self, values: Float32Array) -> Float32Array:
        """Rotate some lines of clustered components back. The rows are then in the order of their clusters."""
        sizes = self.cluster_sizes
        assert sizes is not None
        means: Float32Array = values[:, : len(sizes)] * (sizes**-0.5).astype(np.float32)
        return values[:, len(sizes) :] + means.repeat(sizes, axis=1)


def build_frequency_bands(lines: Iterable[Line], n_rows: int) -> Bands:
    """Rotate lines whose rows are in time order."""
    width = 1 if n_rows <= 2 * _MAX_COSINES else -(-n_rows // _MAX_COSINES)
    n_blocks = -(-n_rows // width)
    n_overlays = max(_MAX_COSINES // width, _MIN_OVERLAYS) if width > 1 else 0
    signs = np.random.default_rng(0).choice([-1.0, 1.0], n_blocks)

    def folded(line: Line) -> Float32Array:
        rows, values = line
        if not n_overlays:
            return np.bincount(rows, values, n_rows).astype(np.float32)
        blocks, offsets = np.divmod(rows, width)
        slow = np.bincount(blocks, values, n_blocks) / width**0.5
        fast = np.bincount(blocks % n_overlays * width + offsets, values * signs[blocks], n_overlays * width)
        return np.concatenate([slow, fast], dtype=np.float32)

    # A constant has no fast cosines, but in the last block, which may be short.
    last = np.arange((n_blocks - 1) * width, n_rows, dtype=np.int32)
    constant = folded(Line(last, np.ones(len(last))))
    constant[: n_blocks - 1] = width**0.5
    folds = np.array([folded(line) for line in lines], dtype=np.float32).reshape(-1, len(constant))
    folds -= np.outer(folds[:, :n_blocks].sum(axis=1) / constant[:n_blocks].sum(), constant)
    slow = dct(folds[:, :n_blocks], norm="ortho")[:, 1:]
    fast = dct(folds[:, n_blocks:].reshape(len(folds), n_overlays, width), norm="ortho")[:, :, 1:]
    values = np.hstack([slow, fast.transpose(0, 2, 1).reshape(len(folds), n_overlays * (width - 1))])

    frequencies = np.append(np.arange(1, n_blocks), np.arange(1, width).repeat(n_overlays) * n_blocks)
    stands_for = np.where(frequencies < n_blocks, 1.0, n_blocks / max(n_overlays, 1))
    labels = np.log(frequencies) // np.log(_BAND_RATIO) + frequencies * _EVEN_BANDS // n_rows
    labels += (
        frequencies >= n_blocks
    )  # A few overlays beside many single cosines would make one band far too noisy.
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    peaks = _find_shared_peaks(values[:, : n_blocks - 1], starts[starts < n_blocks - 1])
    starts = np.union1d(starts, [*peaks, *peaks[peaks + 1 < len(stands_for)] + 1]).astype(np.int64)
    return Bands(values, starts, np.add.reduceat(stands_for, starts))


def _find_shared_peaks(values: Float32Array, starts: Int64Array) -> Int64Array:
    """The cosines that stand far above their band in two lines, as a season's do. Each needs a band of its own."""
    if len(values) < 2 or not len(starts):
        return starts[:0]
    sizes = np.abs(values)
    lengths = np.diff(starts, append=values.shape[1])
    # A peak raises the mean size far less than it does the mean square.
    sizes /= (np.add.reduceat(sizes, starts, axis=1) / lengths.astype(np.float32)).repeat(
        lengths, axis=1
    ) + MIN_POWER
    least = -ndtri((_PEAK_CHANCE / values.shape[1]) ** 0.5 / len(values) / 2) / _MEAN_SIZE
    counts = np.count_nonzero(sizes > least, axis=0)
    peaks = np.argsort(-counts, kind="stable")[:_MAX_PEAKS]
    peaks = peaks[counts[peaks] > 1]
    # A wave that does not fit the rows spills into the cosines beside it.
    return np.unique(np.clip(peaks[:, None] + [-1, 0, 1], 0, values.shape[1] - 1))


def build_cluster_strata(lines: Iterable[Line], clusters: Int64Array) -> Bands:
    """Rotate lines whose rows are in some numbered clusters. A mean's variance depends on its cluster's size."""
    _, numbers, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    largest_first = np.argsort(-sizes, kind="stable")
    numbers = np.argsort(largest_first)[numbers]
    sizes = sizes[largest_first]
    order = np.argsort(numbers, kind="stable")

    def rotated(line: Line) -> Float32Array:
        dense = np.full(len(numbers), -line.values.sum() / len(numbers))
        dense[line.rows] += line.values
        means = np.bincount(numbers, dense) / sizes
        return np.concatenate([means * np.sqrt(sizes), dense[order] - means.repeat(sizes)], dtype=np.float32)

    values = np.array([rotated(line) for line in lines], dtype=np.float32)
    starts = [0]
    for start in np.flatnonzero(np.diff(np.log(sizes) // np.log(_BAND_RATIO))) + 1:
        if min(start - starts[-1], len(sizes) - start) >= _MIN_CLUSTERS:
            starts.append(int(start))
    edges = np.array([*starts, len(sizes)])
    # Centering takes one dimension from the means.
    between = np.diff(edges) - np.add.reduceat(sizes, starts) / len(numbers)
    dimensions = np.append(between, len(numbers) - len(sizes))
    return Bands(values.reshape(-1, len(sizes) + len(numbers)), edges, dimensions, sizes)
