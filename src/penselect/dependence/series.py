"""A field's sites as the lines that the design effect takes."""

from collections.abc import Iterator

import numpy as np

from penselect._utils.types import BoolArray, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.dependence.bands import Bands, Line
from penselect.dependence.design_effect import DesignEffect

# A site's trend and its bend, or all its contrasts. The bend shows spells of large values of either sign.
TESTED_RUNG = 1


def build_variable_series(field: EncodedDataset, site: int, rung: int) -> Iterator[Line]:
    """A site's functions up to a rung, less their values at its commonest level. A gap has their means."""
    own = field.sites[site]
    scale = field.scales[site]
    basis = np.vstack([scale.basis, np.zeros(scale.basis.shape[1])])[:, : scale.rungs[rung]]
    if own.values is not None:
        rows = np.arange(field.n_rows, dtype=np.int32)
        yield from (Line(rows, function[field.positions[site]]) for function in basis.T)
    elif own.features:
        rows = np.concatenate(own.features)
        by_code = basis[own.sorted_places[: len(own.features) + 1]]
        sizes = list(map(len, own.features))
        yield from (Line(rows, (function[1:] - function[0]).repeat(sizes)) for function in by_code.T)


def iterate_tested_series(field: EncodedDataset) -> Iterator[Line]:
    return (line for site in range(len(field)) for line in build_variable_series(field, site, TESTED_RUNG))


def list_series_variables(field: EncodedDataset) -> Int64Array:
    """The site of each of the ``iterate_tested_series``."""
    return np.repeat(np.arange(len(field)), [scale.rungs[TESTED_RUNG] for scale in field.scales])


def build_design_effect(field: EncodedDataset, bands: Bands, is_key: BoolArray | None = None) -> DesignEffect:
    """From the bands of the ``iterate_tested_series``."""
    owners = list_series_variables(field)
    first = np.searchsorted(owners, np.arange(len(field) + 1))
    n_main = np.array([scale.rungs[0] for scale in field.scales], dtype=np.int64)
    return DesignEffect(
        bands,
        first,
        is_main=np.arange(len(owners)) - first[owners] < n_main[owners],
        is_key=np.zeros(len(field), dtype=bool) if is_key is None else is_key,
    )
