"""A fitted graph."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from penselect._utils.display import Displayed
from penselect._utils.names import Kind
from penselect._utils.random_state import RandomState, make_generator
from penselect._utils.types import BoolArray, TableLike
from penselect._utils.validation import check_count, format_count, format_list
from penselect.data.clock import Clock
from penselect.data.dataset import EncodedDataset
from penselect.data.one_hot import add_merged_columns
from penselect.dependence.row_order import OrderName
from penselect.errors import InputError
from penselect.graph.description import describe_nodes
from penselect.graph.encoding import FieldLike, decode_columns, encode_dataset, is_raster
from penselect.graph.method import Method
from penselect.graph.neighborhood import Neighborhood
from penselect.graph.sampling import draw_rows
from penselect.io.tables.frames import as_frame, find_indices_by_name, match_column_indices


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Displayed):
    """Which sites depend on which.

    Attributes
    ----------
    sites : list
        The names, in column order.
    edges : DataFrame
        Strongest first. ``strength`` is the conditional mutual information, in nats per row. ``sign`` is
        +1 if the two sites' later levels go together, -1 if they exclude each other, and 0 if the
        dependence has no one direction. ``pvalue`` is computed after selection, on the same rows, so it
        overstates the evidence. ``mutual`` says that each end alone supports the edge. ``effect`` is the partial
        correlation of the two sites' normal scores, and missing where ``sign`` is 0. ``probability`` is that the
        edge is real. ``alternatives`` names the pairs that it could as well be, with which it shares that
        probability. For spikes, ``flags`` names likely sorting artifacts, and ``timing`` says whether an
        edge is "fine" or "slow" co-modulation. Synapses have a ``delay`` and an ``efficacy`` in its place.
    neighborhoods : dict
        Each site's ``Neighborhood``. A graph of synapses has none.
    n_rows : int
    row_order : {"independent", "sorted", "time series", "clustered"}
        How the rows were read. In a "time series", nearby rows resemble each other, for whatever reason.
    remarks : tuple of str
        What was merged, set aside or missing.
    lags : int
        0, or for a directed graph the bins of the source's past that the target depends on.
    undecided : DataFrame or None
        The pairs that are no edge, though the data cannot rule one out: their ``probability`` is 0.1 or more, or their
        ``largest_effect``, a 95% bound on the size of the effect, is 0.2 or more. At most the likeliest 10,000.
        None in a result that was saved without them.
    order_doubt : str
        Empty, unless the order of the rows could be read in another way that would change the edges. It is among the
        remarks too.
    covariates : tuple
        The sites that every other was conditioned on. They have no edges.
    method : Method or None
        The options that the report's paragraph of methods needs. None in a result that was saved without them.
    clock : Clock or None
        For spike times, the ``width`` of a bin and the ``epochs`` that were used.
    score_cutoff : str
        Empty, unless the rows appear to have been selected by a cutoff on a sum of columns. It is among the remarks too.
    """

    sites: list[Hashable]
    edges: pd.DataFrame
    neighborhoods: dict[Hashable, Neighborhood]
    n_rows: int
    row_order: OrderName
    remarks: tuple[str, ...]
    lags: int = 0
    undecided: pd.DataFrame | None = None
    order_doubt: str = ""
    covariates: tuple[Hashable, ...] = ()
    method: Method | None = None
    clock: Clock | None = None
    score_cutoff: str = ""

    @property
    def nodes(self) -> list[Hashable]:
        """The sites that are no covariates."""
        return [site for site in self.sites if site not in self.covariates]

    @property
    def kinds(self) -> dict[Hashable, Kind]:
        """Whether each site was taken as nominal, ordinal or continuous."""
        return {site: own.kind for site, own in self.neighborhoods.items()}

    @property
    def directed(self) -> bool:
        """Whether edges run from a source's past to a target."""
        return self.lags > 0

    @property
    def pairs(self) -> set[frozenset[Hashable]]:
        """The edges as unordered pairs."""
        return set(map(frozenset, zip(self.edges["source"], self.edges["target"], strict=True)))

    @property
    def adjacency(self) -> BoolArray:
        """Sites x sites, in column order, with sources in rows."""
        adjacency = np.zeros((len(self.sites), len(self.sites)), dtype=bool)
        sources = find_indices_by_name(self.sites, self.edges["source"], "edges")
        targets = find_indices_by_name(self.sites, self.edges["target"], "edges")
        adjacency[sources, targets] = True
        return adjacency if self.directed else adjacency | adjacency.T

    # The estimator's spellings, so that code can take either.
    edges_ = property(lambda self: self.edges)
    adjacency_ = property(lambda self: self.adjacency)
    neighborhoods_ = property(lambda self: self.neighborhoods)

    def describe(self, groups: Mapping[Hashable, Hashable] | None = None) -> pd.DataFrame:
        """Each site's place in the graph. ``description_stability`` says how far to trust it.

        Parameters
        ----------
        groups : mapping, optional
            Each site's group, such as its scale. By default, communities are found by Louvain's method.

        Returns
        -------
        DataFrame
            For each ``site``: its ``degree``; its ``strength``, the sum of its effects' sizes; its
            ``expected_influence``, their signed sum; its ``bridge_strength``, the strength of its edges that leave its
            ``community``; and its ``predictability``, as in ``Neighborhood``.
        """
        own = [
            self.neighborhoods[site].predictability if site in self.neighborhoods else 0.0
            for site in self.nodes
        ]
        return describe_nodes(self.nodes, self.edges, own, groups)

    def predict(self, X: TableLike) -> pd.DataFrame:
        """Predict each cell from its row's other cells: the most probable level, or a continuous site's median.

        Parameters
        ----------
        X : table
            It may have gaps, which get a prediction too.

        Returns
        -------
        DataFrame
        """
        self._check_undirected()
        frame = self._matched(X, "predict")
        return pd.DataFrame(
            {site: own.predict(frame) for site, own in self.neighborhoods.items()}, index=frame.index
        )

    def site_scores(self, X: FieldLike) -> pd.DataFrame:
        """Score each site on some rows. Those where it is missing, or has a level that the fit never saw, are skipped.

        Parameters
        ----------
        X : table or Raster

        Returns
        -------
        DataFrame
            For each site, the ``rows`` scored and their mean log-probability: ``score`` given the neighbors, and
            ``baseline`` given nothing. For a continuous site, these are log densities of its normal score.
        """
        self._check_undirected()
        if not isinstance(X, EncodedDataset) and not is_raster(X):
            kinds: dict[Hashable, Kind] = {
                site: "continuous" if kind == "continuous" else "nominal" for site, kind in self.kinds.items()
            }
            X = encode_dataset(self._matched(X, "score"), kinds, judge_levels=False)
        field = encode_dataset(X)
        found = match_column_indices(self.sites, range(len(self.sites)), field.names, "score")
        index_by_name = dict(zip(self.sites, found, strict=True))
        lines = []
        for site, neighborhood in self.neighborhoods.items():
            members = [index_by_name[name] for name in (*neighborhood.neighbors, site)]
            lines.append(neighborhood.log_scores(*decode_columns(field, members)))
        index = pd.Index(self.neighborhoods, name="site", tupleize_cols=False)
        return pd.DataFrame(lines, index=index, columns=["rows", "score", "baseline"])

    def score(self, X: FieldLike) -> float:
        """The log pseudo-likelihood per row of a table or raster: the sum of the ``site_scores``. Higher is better.

        Parameters
        ----------
        X : table or Raster

        Returns
        -------
        float
        """
        scores = self.site_scores(X)
        unseen = [
            site for site, rows in scores["rows"].items() if not rows and len(self.neighborhoods[site].levels)
        ]
        if unseen:
            raise InputError(
                f"No row has a level that the fit saw at {format_list(unseen)}. Are the labels the same?"
            )
        return float(scores["score"].sum())

    def sample(self, n_rows: int, *, sweeps: int = 100, random_state: RandomState = None) -> pd.DataFrame:
        """Draw independent rows from the fitted laws.

        Each site's law was fitted apart. Where measurements nearly determine each other, as a radius and an area do,
        those laws may not fit together, and the rows then keep each column's distribution but not all correlations.

        Parameters
        ----------
        n_rows : int
        sweeps : int
            Rounds of redrawing every site, for each row. A row starts from the sites' own frequencies, so a field
            with distant modes needs many.
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        DataFrame
        """
        self._check_undirected()
        check_count("n_rows", n_rows, 1)
        check_count("sweeps", sweeps, 1)
        drawn = draw_rows(self.neighborhoods.values(), int(n_rows), sweeps, make_generator(random_state))
        return pd.DataFrame({site: drawn.get(site, np.full(n_rows, np.nan)) for site in self.sites})

    def _matched(self, X: TableLike, role: str) -> pd.DataFrame:
        """A table's columns for the sites, under their names."""
        frame = add_merged_columns(
            as_frame(X), {site: model.levels for site, model in self.neighborhoods.items()}
        )
        found = match_column_indices(self.sites, range(len(self.sites)), list(frame.columns), role)
        return frame.iloc[:, found].set_axis(pd.Index(self.sites, dtype=object, tupleize_cols=False), axis=1)

    def _check_undirected(self) -> None:
        if self.directed:
            raise InputError(
                "A directed graph is a law over time, so it cannot predict, score or draw single rows."
            )

    def _shown(self) -> pd.DataFrame:
        return self.edges

    def __repr__(self) -> str:
        return (
            f"Graph({format_count(len(self.nodes), 'node')}, "
            f"{format_count(len(self.edges), 'directed edge' if self.directed else 'edge')})"
        )
