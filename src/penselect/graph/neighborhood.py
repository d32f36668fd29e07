"""One site's fitted law given its neighbors."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from penselect._utils.display import Displayed
from penselect._utils.names import Kind
from penselect._utils.types import Float64Array, Int64Array, Labels, Numbers
from penselect.data.basis import scale_of
from penselect.data.dataset import EncodedDataset
from penselect.data.encoder import UNKNOWN, recode_values
from penselect.data.one_hot import add_merged_columns
from penselect.graph.node_models import FORMS
from penselect.graph.node_models.base import ConditionalDistribution, NodeModel
from penselect.graph.nodewise.equation import Equation, explained_share
from penselect.io.tables.frames import find_indices_by_name
from penselect.search.contingency.selection import Selection
from penselect.slope.path import PenaltyPath


@dataclass(frozen=True, eq=False, repr=False)
class Neighborhood(Displayed):
    """A site's neighbors, and the counts of its levels in each of their configurations.

    Attributes
    ----------
    site : name
    neighbors : tuple of names
    form : str
        That of the law that predictions use: "table", "additive", "ordinal" or "gaussian".
    levels : ndarray
        The site's levels, in order. Those of a continuous site are the medians of up to three groups, which serve
        ``table`` alone.
    neighbor_levels : tuple of ndarray
        Each neighbor's levels, likewise.
    configurations : ndarray
        One line per configuration that occurs, as positions in ``neighbor_levels``. One past the last
        level is a gap.
    counts : ndarray
        Configurations x levels.
    constant : float
        The constant in front of the penalty.
    exhaustive_size, searched_size : int
        Every neighborhood was tried up to the first size, and a beam of promising ones up to the second.
    effects : ndarray or None
        For the additive form, the terms of each level's log odds: a line for the intercept, then for each
        neighbor a line per level, one for a gap, and one for a level never seen.
    path : PenaltyPath or None
        The complexity selected at each constant.
    kind : {"nominal", "ordinal", "continuous"}
    equation : Equation or None
        For the ordinal and Gaussian forms, the regression.
    """

    site: Hashable
    neighbors: tuple[Hashable, ...]
    form: str
    levels: Labels
    neighbor_levels: tuple[Labels, ...]
    configurations: Int64Array
    counts: Int64Array
    constant: float
    exhaustive_size: int
    searched_size: int
    effects: Float64Array | None
    path: PenaltyPath | None
    kind: Kind = "nominal"
    equation: Equation | None = None

    @cached_property
    def _law(self) -> ConditionalDistribution:
        return ConditionalDistribution(
            list(map(len, self.neighbor_levels)),
            self.configurations,
            self.counts,
            self.effects,
            self.equation,
        )

    @property
    def frequencies(self) -> Float64Array:
        """Of the site's levels."""
        return self._law.frequencies

    @property
    def table(self) -> pd.DataFrame:
        """The raw estimate: one line per configuration, with ``count`` and ``P(level)`` for each level."""
        totals = self.counts.sum(axis=1)
        table = pd.DataFrame(self.counts / totals[:, None], columns=[f"P({level})" for level in self.levels])
        table.insert(0, "count", totals)
        if self.neighbors:
            codes = np.where(self.configurations < self._law.sizes, self.configurations, -1)
            table.index = pd.MultiIndex(list(self.neighbor_levels), codes.T.tolist(), names=self.neighbors)
        return table

    @property
    def predictability(self) -> float:
        """The share of the site's variance that its law explains, in the fitted rows.

        That is R^2 of its normal score or, if it has no order, of its levels' indicators together.
        """
        if self.equation is not None:
            return self.equation.explained
        if not self.neighbors or len(self.levels) < 2:
            return 0.0
        scale = scale_of(self.kind, self.levels, self.counts.sum(axis=0))
        lines, levels = np.nonzero(self.counts)
        means = self.probabilities(self.configurations) @ scale.basis
        return explained_share(scale, scale.basis[levels].T, means[lines].T, self.counts[lines, levels])

    def effect_of(self, neighbor: Hashable) -> pd.DataFrame:
        """The fitted law at each value of one neighbor, with the other neighbors at their averages.

        Parameters
        ----------
        neighbor : name

        Returns
        -------
        DataFrame
            A line for each of the neighbor's levels, or for values between its 1st and 99th percentiles. It has
            ``P(level)`` for each of the site's levels, or a continuous site's ``mean``.
        """
        (index,) = find_indices_by_name(list(self.neighbors), [neighbor], "neighbor")
        if self.equation is None:
            values = self.neighbor_levels[index]
            fitted = np.array([self._averaged(index, code) for code in range(len(values))])
        else:
            values, positions = self.equation.neighbor_scales[index].usual_values()
            codes = np.full((len(values), len(self.neighbors)), float(UNKNOWN))
            codes[:, index] = positions
            is_continuous = self.kind == "continuous"
            fitted = (
                self.equation.expected_values(codes)[:, None] if is_continuous else self.probabilities(codes)
            )
        columns = ["mean"] if self.kind == "continuous" else [f"P({level})" for level in self.levels]
        return pd.DataFrame(fitted, pd.Index(values, name=neighbor, tupleize_cols=False), columns)

    def _averaged(self, index: int, code: int) -> Float64Array:
        """The probabilities if every fitted row had one code at one neighbor."""
        codes = self.configurations.copy()
        codes[:, index] = code
        return np.average(self.probabilities(codes), axis=0, weights=self.counts.sum(axis=1))

    def predict(self, values: pd.DataFrame) -> Labels:
        """The most probable level, or a continuous site's median, for each row of a frame that holds the neighbors.

        Parameters
        ----------
        values : DataFrame

        Returns
        -------
        ndarray
        """
        if not len(self.levels):
            return np.full(len(values), np.nan)
        codes = self._codes(self._get_neighbor_columns(values), len(values))
        return self.labels(FORMS[self.form].likeliest(self._law, codes))

    def predict_proba(self, values: pd.DataFrame, *, smoothing: float = 1.0) -> Float64Array:
        """The probability of each level, for each row of a frame that holds the neighbors.

        ``smoothing`` rows at the site's overall frequencies are added to each configuration, so that no
        probability is 0. A level, or a gap, that the fit never saw at a neighbor is averaged over.
        With ``smoothing=0`` this is the paper's estimate, uniform where a configuration never occurred.

        Parameters
        ----------
        values : DataFrame
        smoothing : float

        Returns
        -------
        ndarray
            Rows x ``levels``.
        """
        return self.probabilities(self._codes(self._get_neighbor_columns(values), len(values)), smoothing)

    def probabilities(self, codes: Numbers, smoothing: float = 1.0) -> Float64Array:
        """As ``predict_proba``, from the neighbors coded as in ``configurations``, or as -1 where unknown.

        With an ``equation``, codes are positions on its scales.

        Parameters
        ----------
        codes : ndarray
            Rows x neighbors.
        smoothing : float

        Returns
        -------
        ndarray
            Rows x ``levels``.
        """
        return FORMS[self.form].probabilities(self._law, codes, smoothing)

    def draw(self, codes: Numbers | int, rng: np.random.Generator) -> Numbers:
        """The site's codes at random: given the neighbors' codes, or given nothing for a number of rows."""
        if not isinstance(codes, int):
            return FORMS[self.form].draw(self._law, codes if self.equation else codes.astype(np.int64), rng)
        if self.equation and self.kind == "continuous":
            return self.equation.scale.positions_of(rng.normal(size=codes))
        return rng.choice(len(self.levels), codes, p=self.frequencies)

    def labels(self, codes: Numbers) -> Labels:
        """The site's own values, from its codes."""
        return self.equation.scale.values_at(codes) if self.equation else self.levels[codes.astype(np.int64)]

    def log_scores(self, columns: Sequence[pd.Series], counts: Int64Array) -> tuple[int, float, float]:
        """Score rows of the neighbors and then the site, each of which occurs ``counts`` times.

        Returns the number of rows scored, and their mean log-probability with and without the neighbors.
        """
        *neighbors, site = columns
        own: Numbers
        if self.equation and self.kind == "continuous":
            own = self.equation.scale.positions(site)
        else:
            own = recode_values(site, self.levels.tolist(), UNKNOWN)
        seen = own != UNKNOWN
        if not seen.any():
            return 0, 0.0, 0.0
        scores = FORMS[self.form].log_scores(self._law, self._codes(neighbors, len(own))[seen], own[seen])
        n_rows = counts[seen].sum()
        score, baseline = np.array(scores) @ counts[seen] / n_rows
        return int(n_rows), score, baseline

    def _get_neighbor_columns(self, frame: pd.DataFrame) -> list[pd.Series]:
        frame = add_merged_columns(frame, dict(zip(self.neighbors, self.neighbor_levels, strict=True)))
        return [frame[name] for name in self.neighbors]

    def _codes(self, columns: Sequence[pd.Series], n_rows: int) -> Numbers:
        if self.equation is not None:
            positions = [
                scale.positions(own)
                for scale, own in zip(self.equation.neighbor_scales, columns, strict=True)
            ]
            return np.reshape(positions, (len(columns), n_rows)).T
        codes = np.empty((n_rows, len(columns)), dtype=np.int64)
        for index, (column, levels) in enumerate(zip(columns, self.neighbor_levels, strict=True)):
            saw_gaps = (self.configurations[:, index] == len(levels)).any()
            codes[:, index] = recode_values(column, levels.tolist(), gap=len(levels) if saw_gaps else UNKNOWN)
        return codes

    def _shown(self) -> pd.DataFrame:
        return self.table

    def __repr__(self) -> str:
        return f"Neighborhood(site={self.site!r}, neighbors={self.neighbors!r}, form={self.form!r})"


def fit_neighborhood(
    field: EncodedDataset,
    site: int,
    members: Sequence[int],
    form: type[NodeModel],
    selection: Selection,
    head: object = None,
) -> Neighborhood:
    """Count a site's table in a field, with all levels in their sorted order, and fit its form's effects."""
    cells, counts = field.table(site, members)
    own = field.sites[site]
    neighbors = [field.sites[member] for member in members]
    configurations = np.empty_like(cells)
    for column, neighbor in enumerate(neighbors):
        configurations[:, column] = neighbor.sorted_places[cells[:, column]]
    order = np.lexsort(configurations.T[::-1]) if neighbors else slice(None)
    fitted = form.fit(field, site, members, head)
    return Neighborhood(
        site=own.name,
        neighbors=tuple(neighbor.name for neighbor in neighbors),
        form=form.name,
        levels=own.sorted_labels,
        neighbor_levels=tuple(neighbor.sorted_labels for neighbor in neighbors),
        configurations=configurations[order].astype(np.int64),
        counts=counts[order][:, np.argsort(own.places)],
        constant=selection.constant,
        exhaustive_size=selection.exhaustive_size,
        searched_size=selection.searched_size,
        effects=None if isinstance(fitted, Equation) else fitted,
        path=selection.path,
        kind=own.kind,
        equation=fitted if isinstance(fitted, Equation) else None,
    )
