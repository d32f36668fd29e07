"""How a regression's rows depend on each other, and the design effect of its tests."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect.dependence.bands import Line, build_cluster_strata, build_frequency_bands
from penselect.dependence.design_effect import DesignEffect
from penselect.dependence.row_order import OrderName, read_row_order
from penselect.dependence.sampling_units import choose_block_length
from penselect.dependence.sort_keys import key_lines, sort_keys
from penselect.dependence.spectra import find_autocorrelated_series
from penselect.regression.setup import PreparedDesign
from penselect.regression.stepwise.cycles import cycle_lines, is_cycle
from penselect.regression.stepwise.hidden_clusters import field_of, hidden_clusters
from penselect.regression.stepwise.noise import less_fit
from penselect.regression.stepwise.whitening import Autoregression

# The order is judged on the target and on so many columns of each kind: those that the criterion chose, others, and those
# that clearly follow their last row, as a key does.
_COLUMNS_JUDGED = 8
_CLEAR_MEMORY = 5.0  # standard errors
_MIN_ROWS = 12  # Fewer show no order.
_LONG_COLUMN = 20_000
_STEPS = 1000
_MAX_RUNS = 5
_RHYTHM_LAGS = 6  # A plain memory needs fewer.
# A random walk seems to forget its past some times over its rows: seldom more than this, and this for each line fitted.
_MIN_MEMORIES = 25
_MEMORIES_PER_LINE = 6
_USUAL_MEMORIES = 8  # in place of the first, for the median of several walks
_MAX_FORGETTING = 0.5  # of its past at each row, however short it is
_WANDERING_STEP = 0.15  # of the squared step between independent rows


@dataclass(frozen=True, eq=False)
class Keys:
    """What sets the order of a table's rows: some ``terms``, perhaps the target too, and the ``lines`` of their effects.

    Those are cycles, and if ``is_sorted`` also what the table was sorted by.
    """

    terms: list[int]
    has_target: bool
    lines: Float64Array
    is_sorted: bool


@dataclass(frozen=True, eq=False)
class Dependence:
    """How the rows were read.

    Attributes
    ----------
    reading : {"independent", "sorted", "time series", "clustered"}
    clusters : (rows,) or None
    keys : Keys or None
        Those of a table whose nearby rows are alike beyond what its keys explain.
    sharing : float
        As in ``DesignEffect``.
    block : int
        The consecutive rows to draw together.
    n_pieces : float
        About how many independent pieces the rows hold, for the test of an average column.
    """

    reading: OrderName = "independent"
    clusters: Int64Array | None = None
    keys: Keys | None = None
    sharing: float = 1.0
    block: int = 1
    n_pieces: float = math.inf

    @property
    def matters(self) -> bool:
        return self.reading in ("time series", "clustered")

    def cycles(self, n_rows: int) -> Float64Array | None:
        """As ``Whitener`` takes them. A sorted table is not whitened, since a row's neighbors give its keys away."""
        if self.reading != "time series" or (self.keys and self.keys.is_sorted):
            return None
        return self.keys.lines if self.keys else np.empty((0, n_rows))

    def factors(
        self,
        target: Float64Array,
        blocks: list[Float64Array],
        terms: Int64Array,
        is_given: BoolArray,
        like_rows: Callable[[Float64Array], Float64Array],
    ) -> Float64Array:
        """The design effect of the test of each block of lines, given the (other) blocks that are given.

        ``terms`` has each block's, and ``like_rows`` does to other lines what was done to these.
        """
        lines = _as_lines(line for block in (target[None], *blocks) for line in block)
        bands = (
            build_frequency_bands(lines, len(target))
            if self.clusters is None
            else build_cluster_strata(lines, self.clusters)
        )
        first = np.cumsum([0, 1, *map(len, blocks)])
        is_key = np.zeros(1 + len(blocks), dtype=bool)
        if self.keys is not None:
            is_key = np.append(self.keys.has_target, np.isin(terms, self.keys.terms))
            explaining = build_frequency_bands(_as_lines(like_rows(self.keys.lines)), len(target))
            bands = bands.without(explaining.values).silenced(is_key.repeat(np.diff(first)))
        if is_key.all():
            return np.ones(len(blocks))
        effect = DesignEffect(bands, first, np.ones(first[-1], dtype=bool), is_key, self.sharing)
        return effect.factors(0, 1 + np.flatnonzero(is_given))[1:]


def read_dependence(setup: PreparedDesign, is_member: BoolArray, time_series: bool | None) -> Dependence:
    """As a graph reads its rows, on the target and some of the columns. ``is_member`` is the criterion's choice."""
    design = setup.design
    n_rows = len(design.y)
    if design.clusters is not None:
        return _clustered(design.clusters)
    if (time_series is not None and not time_series) or n_rows < _MIN_ROWS:
        return Dependence()
    # A factor's indicators are one column again, since any of them may hold a key's first level.
    terms = np.unique(design.owners[_judged_columns(setup, is_member)]).tolist()
    columns = [_as_codes(setup.standardized.lines[setup.standardized.terms == term]) for term in terms]
    if not time_series and (clusters := hidden_clusters([design.y, *columns])) is not None:
        return _clustered(clusters)
    # A quick look spares most tables the full reading.
    if not time_series and not _has_order(design.y, *columns):
        return Dependence()
    return _read_order(design.y, dict(zip(terms, columns, strict=True)), time_series)


def _read_order(
    target: Float64Array, columns: dict[int, Float64Array], time_series: bool | None
) -> Dependence:
    """From some columns, by their terms."""
    n_rows = len(target)
    runs = np.cumsum(np.diff(target, prepend=target[0]) != 0, dtype=np.float64)
    # A target that is constant in a few runs was sorted, by itself or by a finer class. The runs are then that key.
    is_in_runs = bool(0 < runs[-1] < _MAX_RUNS) and not time_series
    field = field_of([_coarse(own) for own in (runs if is_in_runs else target, *columns.values())])
    order = read_row_order(field, time_series)
    if not order.is_timed:
        return Dependence(order.reading)

    # A cycle that is no later key of a sort is set aside, and the order of the rest is read again.
    keys = [list(columns)[site - 1] for site in ([] if time_series else sort_keys(field)) if site]
    cycles = {term: cycle_lines(own) for term, own in columns.items() if term not in keys and is_cycle(own)}
    lines = [line for own in cycles.values() for line in own]
    others = {term: own for term, own in columns.items() if term not in cycles}
    if cycles:
        field = field.take([0, *(site for site, term in enumerate(columns, 1) if term in others)])
        order = read_row_order(field, time_series)
        if order.reading == "sorted" or not (order.is_timed or _has_order(less_fit(target, np.array(lines)))):
            return Dependence(order.reading)

    sites = [] if time_series else list(order.keys) or sort_keys(field) or [0] * is_in_runs
    if sites:
        with_keys = np.array([*lines, *(np.bincount(*line, n_rows) for line in key_lines(field, sites))])
        # Where the other end of a test drifts on, a column that only rises, such as the time, is one more slow series.
        rest = [less_fit(own, with_keys) for site, own in enumerate(others.values(), 1) if site not in sites]
        if _wander(rest, len(with_keys)) if 0 in sites else _drifts(target, with_keys):
            sites = []
        else:
            lines = list(with_keys)
    n_pieces = 0 if _has_rhythm(target) else n_rows / order.inflation.at(0, []).mean()
    terms = [*cycles, *(list(others)[site - 1] for site in sites if site)]
    return Dependence(
        "time series",
        keys=Keys(terms, 0 in sites, np.array(lines, np.float64), is_sorted=bool(sites)) if lines else None,
        sharing=max((effect.sharing for effect in order.inflation.effects), default=1.0),
        block=choose_block_length(n_rows, order),
        n_pieces=math.inf if sites else n_pieces,
    )


def _has_order(*series: Float64Array) -> bool:
    return bool(find_autocorrelated_series(build_frequency_bands(_as_lines(series), len(series[0]))).any())


def _coarse(values: Float64Array) -> Float64Array:
    """A long column of many values, by its rank among a sample of them. That keeps its order, at far less cost."""
    if len(values) <= _LONG_COLUMN:
        return values
    steps = np.unique(values[:: len(values) // _STEPS])
    return values if len(steps) < _STEPS / 2 else steps.searchsorted(values).astype(np.float64)


def _has_rhythm(target: Float64Array) -> bool:
    """A season is a few waves, however many the rows, and a few columns of that season can fit them all away."""
    return len(Autoregression.from_residuals(target).weights) > _RHYTHM_LAGS


def _drifts(target: Float64Array, lines: Float64Array) -> bool:
    """Whether what some lines leave of the target may be a random walk."""
    forgetting = 1 - Autoregression.from_residuals(less_fit(target, lines)).weights[-1].sum()
    return bool(
        forgetting < min((_MIN_MEMORIES + _MEMORIES_PER_LINE * len(lines)) / len(target), _MAX_FORGETTING)
    )


def _clustered(clusters: Int64Array) -> Dependence:
    distinct, clusters = np.unique(clusters, return_inverse=True)
    n_clusters = len(distinct)
    return (
        Dependence("clustered", clusters, n_pieces=n_clusters) if n_clusters < len(clusters) else Dependence()
    )


def _judged_columns(setup: PreparedDesign, is_member: BoolArray) -> Int64Array:
    standardized = setup.standardized
    lines = standardized.lines[setup.design.has_intercept :]
    memories = np.einsum("ij,ij->i", lines[:, 1:], lines[:, :-1]) / np.sqrt(lines.shape[1])
    slowest = np.argsort(-memories, kind="stable")[:_COLUMNS_JUDGED]
    spread = standardized.columns[:: -(-max(len(lines), 1) // _COLUMNS_JUDGED)]
    clear = standardized.columns[slowest[memories[slowest] > _CLEAR_MEMORY]]
    return np.unique(np.concatenate([setup.columns(is_member)[:_COLUMNS_JUDGED], spread, clear]))


def _as_lines(series: Iterable[Float64Array]) -> Iterator[Line]:
    """On one scale, since bands are in single precision."""
    for values in series:
        centered = values - values.mean()
        yield Line(np.arange(len(values), dtype=np.int32), centered / (np.abs(centered).max() or 1.0))


def _as_codes(lines: Float64Array) -> Float64Array:
    """One line whose values tell a term's rows apart."""
    return (
        lines[0]
        if len(lines) == 1
        else np.arange(1.0, len(lines) + 1) @ (lines > lines.min(axis=1, keepdims=True))
    )


def _wander(columns: list[Float64Array], n_lines: int) -> bool:
    """Whether most columns hardly change from one row to the next, as random walks do once some lines are fitted."""
    steps = [np.mean(np.square(np.diff(own))) / (2 * own.var() or 1.0) for own in columns]
    if not steps:
        return False
    usual = (_USUAL_MEMORIES + _MEMORIES_PER_LINE * n_lines) / len(columns[0])
    return bool(np.median(steps) < max(_WANDERING_STEP, min(usual, _MAX_FORGETTING)))
