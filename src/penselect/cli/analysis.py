"""The options and steps that ``graph`` and ``spikes`` share."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

from penselect._utils.options import inject_option_docs
from penselect.cli.options import parse_number_or_keyword, resolve_names
from penselect.errors import InputError
from penselect.graph.options import Control, FormName, GraphOptions, Rule
from penselect.search.contingency.criterion import LossName

if TYPE_CHECKING:
    from penselect.graph.encoding import FieldLike
    from penselect.graph.result import Graph
    from penselect.report.nodes import Nodes
    from penselect.report.table import Table

_NODES = (
    "Each {site}'s place in the graph. Strength here sums the sizes of its effects, expected influence their signed "
    "values, and bridge strength those that leave its community. Predictability is the share of its variance that is "
    "explained."
)
_HELD_OUT = (
    "How much better its neighbors predict each {site}, on rows held out of the fit: the gain in log likelihood per row, "
    "and its share of what there is to predict."
)
_STABILITY = (
    "Agreement with that description as rows are dropped. The coefficient is the largest share at which 95% of "
    "subsamples agree at 0.7 or more."
)


@Parameter(name="*", group="Estimating the graph")
@inject_option_docs(GraphOptions)
@dataclass(frozen=True, kw_only=True)
class GraphFit:
    """``GraphOptions``, as they are typed.

    Parameters
    ----------
    penalty
        slope, jump, theory, bic, or a constant.
    alpha
        The largest share of false edges to expect, or none for the fit that predicts best.
    required
        A pair A,B that is an edge whatever the data say. Repeat it for each pair.
    forbidden
        A pair A,B that is never an edge. Repeat it for each pair.
    (options)
    """

    penalty: str = str(GraphOptions.penalty)
    loss: LossName | None = GraphOptions.loss
    max_size: int | None = GraphOptions.max_size
    exhaustive: bool = GraphOptions.exhaustive
    form: FormName = GraphOptions.form
    alpha: str = str(GraphOptions.alpha)
    control: Control | None = GraphOptions.control
    rule: Rule = GraphOptions.rule
    required: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()

    def keywords(self, sites: Sequence[Hashable]) -> dict[str, Any]:
        """The options as the functions take them."""
        return vars(self) | {
            "penalty": parse_number_or_keyword(self.penalty),
            "alpha": parse_number_or_keyword(self.alpha),
            "required": _resolve_pairs(sites, self.required, "--required"),
            "forbidden": _resolve_pairs(sites, self.forbidden, "--forbidden"),
            "covariates": resolve_names(sites, self.covariates, "--covariates"),
        }


@Parameter(name="*", group="Uncertainty")
@dataclass(frozen=True, kw_only=True)
class Uncertainty:
    """How sure the graph is.

    Parameters
    ----------
    bootstrap
        The number of resamples, for each edge's frequency of selection and an interval on its effect.
    held_out
        Report each column's or unit's gain on rows held out of the fit.
    describe
        Report each one's strength, expected influence, bridge strength, predictability and community.
    stability
        The number of subsamples for each share of rows dropped, to see how stable that description is.
    seed
        Of resamples, comparisons and surrogates.
    """

    bootstrap: int = 0
    held_out: bool = False
    describe: bool = False
    stability: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"--seed must be 0 or more, not {self.seed}.")

    def fit(
        self, data: "FieldLike", options: dict[str, Any], n_jobs: int, nodes: "Nodes", site: str
    ) -> tuple["Graph", list["Table"]]:
        """Fit a graph, with the tables of uncertainty that were asked for."""
        from penselect.comparison.held_out import held_out_gain
        from penselect.comparison.resampling import bootstrap_graph
        from penselect.comparison.stability import description_stability
        from penselect.graph.fit import interaction_graph
        from penselect.report.table import Table

        tables = []
        if self.bootstrap:
            graph: Graph = bootstrap_graph(
                data, n_resamples=self.bootstrap, random_state=self.seed, n_jobs=n_jobs, **options
            )
        else:
            graph = interaction_graph(data, n_jobs=n_jobs, **options)
        if self.held_out:
            gains = held_out_gain(data, random_state=self.seed, n_jobs=n_jobs, **options)
            tables.append(Table("held_out", _HELD_OUT.format(site=site), gains, headers={"site": site}))
        if self.describe or self.stability:
            declared = nodes.add_merged_nodes(graph).groups
            groups = declared and {node: declared.get(node, "no group") for node in graph.nodes}
            tables.append(
                Table("nodes", _NODES.format(site=site), graph.describe(groups), headers={"site": site})
            )
        if self.stability:
            agreements = description_stability(
                data, n_subsamples=self.stability, random_state=self.seed, n_jobs=n_jobs, **options
            )
            tables.append(Table("stability", _STABILITY, agreements))
        return graph, tables

    def refuse(self, option: str) -> None:
        """Stop if resampling was asked for beside an option that does not take it."""
        if self.bootstrap or self.held_out or self.describe or self.stability:
            raise InputError(
                f"--bootstrap, --held-out, --describe and --stability go with one undirected graph, not with {option}."
            )


def read_nodes(path: Path | None, names: Sequence[Hashable]) -> "Nodes":
    """The table of ``--nodes``. It is read before the fit, so that a slip in it loses nothing."""
    from penselect.io.tables.read import read_table
    from penselect.report.nodes import Nodes

    return Nodes.from_table(None if path is None else read_table(path, as_is=True), names)


def _resolve_pairs(
    sites: Sequence[Hashable], typed: Iterable[str], option: str
) -> list[tuple[Hashable, ...]]:
    return [tuple(resolve_names(sites, [text], option)) for text in typed]
