"""The directed graph as a field: each unit's bins, given whether each unit fired in the bins before."""

import numpy as np

from penselect._utils.types import BoolArray
from penselect.data.dataset import EncodedDataset
from penselect.dependence.row_order import RowOrder, read_row_order
from penselect.errors import InputError
from penselect.graph.assembly import GraphProblem
from penselect.graph.edges import build_pair_mask
from penselect.graph.options import GraphOptions
from penselect.search.constraints import SearchConstraints
from penselect.spikes.binning import count_site
from penselect.spikes.raster import Bins, Raster


def build_lagged_problem(raster: Raster, lags: int, options: GraphOptions) -> GraphProblem:
    """Each unit's present is given its own past, and chooses among the others' pasts."""
    if raster.covariates:
        raise InputError(
            "Covariates go with the default directed graph, and not with another form or penalty."
        )
    field = _add_lagged_variables(raster, lags)
    n_units = len(raster.units)
    closed = build_pair_mask(raster.units, options.forbidden, "forbidden") | np.eye(n_units, dtype=bool)
    allowed = np.zeros((len(field), len(field)), dtype=bool)
    allowed[:n_units, n_units:] = ~closed
    allowed &= field.levels > 1
    sites = np.flatnonzero(field.levels[:n_units] > 1)
    inflation = read_row_order(field, time_series=True).inflation
    return GraphProblem(
        field=raster.field,
        row_order=RowOrder("time series", inflation.among(np.arange(n_units))),
        scope=SearchConstraints(
            field, sites, inflation, allowed, given={site: [n_units + site] for site in sites.tolist()}
        ),
        stands_for=[[unit] for unit in range(n_units)] * 2,
        lags=lags,
    )


def _add_lagged_variables(raster: Raster, lags: int) -> EncodedDataset:
    """Each unit now, then each unit's past, on the bins that have a whole past."""
    n_kept = np.maximum(raster.epoch_bins - lags, 0)
    n_rows = int(n_kept.sum())
    if n_rows < 2:
        raise InputError(f"No epoch is longer than the {lags} bins of the past.")
    first_bins = raster.epoch_firsts + lags
    first_rows = np.cumsum(n_kept) - n_kept

    def rows_of(bins: Bins) -> Bins:
        epoch = raster.epoch_of(bins)
        return (bins - first_bins[epoch] + first_rows[epoch])[bins >= first_bins[epoch]]

    def mask_of(bins: Bins) -> BoolArray:
        mask = np.zeros(n_rows, dtype=bool)
        mask[rows_of(bins)] = True
        return mask

    now = []
    past = []
    for unit, site in enumerate(raster.field.sites):
        active = raster.active(unit)
        gaps = mask_of(site.gaps) if site.n_gaps else None
        past_gaps = mask_of(raster.after(site.gaps, lags)) if site.n_gaps else None
        now.append(count_site(site.name, rows_of(active), n_rows, 1, gaps))
        past.append(
            count_site(f"the past of {site.name}", rows_of(raster.after(active, lags)), n_rows, 1, past_gaps)
        )
    return EncodedDataset((*now, *past), n_rows, in_time_order=True)
