"""How a field's rows depend on each other, which gives the design effect of every test."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np

from penselect._utils.parallel import one_blas_thread
from penselect.data.dataset import EncodedDataset
from penselect.dependence.bands import Bands, build_cluster_strata, build_frequency_bands
from penselect.dependence.common_regime import MAX_LINES, estimate_common_regime_factor
from penselect.dependence.design_effect import DesignEffect
from penselect.dependence.inflation import Inflation
from penselect.dependence.series import (
    build_design_effect,
    build_variable_series,
    iterate_tested_series,
    list_series_variables,
)
from penselect.dependence.sort_keys import key_lines, near_keys, sort_keys
from penselect.dependence.spectra import find_autocorrelated_series, find_drifting_series, has_memory_within

OrderName = Literal["independent", "sorted", "time series", "clustered"]

_NEGLIGIBLE = 1.02  # An inflation this small changes no test that matters.
_DETERMINED = 1e-4  # The keys leave less of the variance of a column that follows from them.


@dataclass(frozen=True, eq=False)
class RowOrder:
    """How the rows were read; the inflation of the tests; and the sites by which the rows stand sorted."""

    reading: OrderName
    inflation: Inflation
    keys: tuple[int, ...] = ()

    @property
    def is_timed(self) -> bool:
        return self.reading == "time series"


def read_row_order(field: EncodedDataset, time_series: bool | None) -> RowOrder:
    """Take a field's clusters, or else judge its order from the data, unless ``time_series`` says what that is."""
    with one_blas_thread:
        table = field.without_copies()
        effects = []
        if field.copied_from is not None:  # The copies that stand for a weight are a cluster.
            effects.append(
                build_design_effect(
                    field, build_cluster_strata(iterate_tested_series(field), field.copied_from)
                )
            )
        if field.clusters is not None and len(np.unique(field.clusters)) < table.n_rows:
            effects.append(
                build_design_effect(field, build_cluster_strata(iterate_tested_series(field), field.clusters))
            )
            if (time_series is None or time_series) and _has_memory_within(table):
                # It shows in the clusters' sums too, but a few sums show it poorly.
                effects += _read_order(_by_cluster(field), time_series=True).inflation.effects
            return RowOrder("clustered", Inflation.from_design_effects(len(field), *effects))
        order = _read_order(table, time_series)
        if table is field:
            return order
        if order.is_timed:
            effects += _read_order(field, time_series).inflation.effects
        return replace(order, inflation=Inflation.from_design_effects(len(field), *effects))


def _by_cluster(field: EncodedDataset) -> EncodedDataset:
    assert field.clusters is not None
    return field.take_rows(np.argsort(field.clusters, kind="stable"))


def _has_memory_within(field: EncodedDataset) -> bool:
    """Whether a cluster's next rows are alike, apart from what sorting the table, or each cluster, would do."""
    assert field.clusters is not None
    bands = build_cluster_strata(iterate_tested_series(field), field.clusters)
    if not has_memory_within(bands):
        return False
    keys = sort_keys(field) or sort_keys(_by_cluster(field), np.sort(field.clusters))
    if not keys:
        return True
    left = bands.without(build_cluster_strata(key_lines(field, keys), field.clusters).values)
    return has_memory_within(left.silenced(np.isin(list_series_variables(field), keys)))


def _read_order(field: EncodedDataset, time_series: bool | None) -> RowOrder:
    free = Inflation.from_design_effects(len(field))
    if time_series is not None and not time_series:
        return RowOrder("independent", free)
    bands = build_frequency_bands(iterate_tested_series(field), field.n_rows)
    is_declared = bool(time_series or field.in_time_order)
    if keys := () if is_declared else tuple(sort_keys(field)):
        if len(keys) == np.count_nonzero(field.levels > 1):
            return RowOrder("sorted", free, keys)
        if (order := _given_keys(field, bands, keys)) is not None:
            return order
    elif not is_declared and (near := near_keys(field, bands)):
        order = _given_keys(field, bands, tuple(near))
        if order is not None and not order.is_timed:
            return order
    if (
        not is_declared
        and len(np.unique(list_series_variables(field)[find_autocorrelated_series(bands)])) < 2
    ):
        return RowOrder("independent", free)
    inflation = _inflation(field, build_design_effect(field, bands))
    return RowOrder("time series" if is_declared or inflation.effects else "independent", inflation)


def _given_keys(field: EncodedDataset, bands: Bands, keys: tuple[int, ...]) -> RowOrder | None:
    """The order that is left once the keys are fitted, or None if the rows drift."""
    owners = list_series_variables(field)
    left = bands.without(build_frequency_bands(key_lines(field, list(keys)), field.n_rows).values)
    before, after = (np.bincount(owners, own.powers.sum(axis=1), len(field)) for own in (bands, left))
    is_key = np.isin(np.arange(len(field)), keys) | (after <= _DETERMINED * before)
    left = left.silenced(is_key[owners])
    is_dependent = find_autocorrelated_series(left)
    if not is_dependent.any():
        return RowOrder("sorted", Inflation.from_design_effects(len(field)), keys)
    # Where two sites still drift, a column that only rises, such as the time, is one more slow series.
    is_drifting = is_dependent & find_drifting_series(left)
    if len(np.unique(owners[is_drifting])) >= min(2, int((~is_key).sum())):
        return None
    inflation = _inflation(field, build_design_effect(field, left, is_key))
    return RowOrder("time series" if inflation.effects else "sorted", inflation, keys)


def _inflation(field: EncodedDataset, effect: DesignEffect) -> Inflation:
    slowest = np.argsort(-effect.largest(np.arange(len(field))) * ~effect.is_key, kind="stable")[
        :MAX_LINES
    ].tolist()
    lines = [
        line
        for site in slowest
        if not effect.is_key[site]
        for line in islice(build_variable_series(field, site, 0), 1)
    ]
    inflation = Inflation.from_design_effects(
        len(field), replace(effect, sharing=estimate_common_regime_factor(lines, field.n_rows))
    )
    return inflation if inflation.memory >= _NEGLIGIBLE else Inflation.from_design_effects(len(field))
