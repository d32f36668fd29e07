"""The options of a graph. This imports nothing heavy, since ``--help`` needs it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, get_args

from penselect._utils.names import Kinds, Names, Pairs
from penselect._utils.validation import check_between, check_choice, check_flags, reject_unused_options
from penselect.errors import InputError
from penselect.search.contingency.criterion import LossName, TableCriterion, TablePenalty

FormName = Literal["auto", "table", "additive", "ordinal", "gaussian"]
Control = Literal["fwer", "fdr"]
Variation = Literal["total", "within", "between"]
Rule = Literal["or", "and"]


@dataclass(kw_only=True, eq=False, repr=False)
class SiteOptions:
    """How each site's neighbors are searched.

    Parameters
    ----------
    penalty : {"slope", "jump", "theory", "bic"} or float
        The capped slope rule; the paper's literal largest jump; the theorem's 12 x shape; BIC; or a
        constant times the shape.
    loss : {"l2", "kl"}, optional
        The contrast. By default the likelihood for BIC, and L2 otherwise.
    max_size : int, optional
        The largest number of neighbors. By default as many as the data ask for.
    exhaustive : bool
        Try every table up to the largest size given, whatever it costs.
    form : {"auto", "table", "additive", "ordinal", "gaussian"}
        The paper's table; a logistic model of the neighbors' levels; one of their trends and curves; the same for
        a continuous site; or for each site whichever should predict best. Under any penalty but the default,
        "auto" is the table.
    """

    penalty: TablePenalty | float = "slope"
    loss: LossName | None = None
    max_size: int | None = None
    exhaustive: bool = False
    form: FormName = "auto"


@dataclass(kw_only=True, eq=False, repr=False)
class RowOptions:
    """How a table's rows came about.

    Parameters
    ----------
    time_series : bool, optional
        Whether rows are in time order. By default this is judged from the data.
    cluster : name, optional
        The column that says which rows belong together, such as one person's visits or one school's pupils.
    counts : name, optional
        The column that says how many rows each line stands for.
    weights : name, optional
        The column of survey weights. Their scale does not matter.
    variation : {"total", "within", "between"}
        With ``cluster``: the graph of the rows as they are, of their deviations from their cluster's means, or of
        those means.
    """

    time_series: bool | None = None
    cluster: Hashable | None = None
    counts: Hashable | None = None
    weights: Hashable | None = None
    variation: Variation = "total"

    @property
    def declared_order(self) -> bool | None:
        """``time_series``, except that the rows of one line of counts stand together and are independent all the same."""
        return False if self.time_series is None and self.counts is not None else self.time_series


@dataclass(kw_only=True, eq=False, repr=False)
class GraphOptions(RowOptions, SiteOptions):
    """How a graph is estimated.

    Parameters
    ----------
    kinds : mapping, optional
        From a column to "nominal", "ordinal" or "continuous", or to a list of its levels from lowest to highest.
        By default each column's kind is inferred.
    alpha : float or None
        The largest share of false edges to expect, and the chance of any edge when all sites are independent.
        None makes no cut: the fit for prediction.
    control : {"fdr", "fwer"}, optional
        "fdr" is the calibrated cut. "fwer" is stricter: alpha is the chance of any false edge, so weak edges are
        missed. By default "fdr", but "fwer" under any penalty but the default.
    rule : {"or", "and"}
        Whether an edge needs one end to choose the other, or both.
    required : list of pairs, optional
        Edges that are in the graph whatever the data say.
    forbidden : list of pairs, optional
        Pairs that are never an edge.
    covariates : list of columns, optional
        Every site is conditioned on these, and they get no edges.
    """

    kinds: Kinds | None = None
    alpha: float | None = 0.05
    control: Control | None = None
    rule: Rule = "or"
    required: Pairs | None = None
    forbidden: Pairs | None = None
    covariates: Names | None = None


def is_calibrated(options: GraphOptions) -> bool:
    """Whether the calibrated cut decides the edges. By default it leaves the paper's literal penalties alone."""
    if options.control is None:
        return options.alpha is not None and options.penalty == SiteOptions.penalty
    return options.control == "fdr"


def build_table_criterion(options: SiteOptions) -> TableCriterion:
    """The options that the search for tables reads, checked."""
    return TableCriterion(options.penalty, options.loss, options.max_size, options.exhaustive)


def check_options(options: GraphOptions) -> None:
    """Refuse options that are wrong whatever the data. The forms check their own."""
    check_flags(exhaustive=options.exhaustive)
    build_table_criterion(options)
    check_choice("control", options.control, (None, *get_args(Control)))
    check_choice("rule", options.rule, get_args(Rule))
    check_choice("time_series", options.time_series, (None, True, False))
    check_choice("variation", options.variation, get_args(Variation))
    if options.variation != RowOptions.variation and options.cluster is None:
        raise InputError(
            f'variation="{options.variation}" needs the column of clusters: --cluster NAME, or cluster=.'
        )
    if options.alpha is not None:
        check_between("alpha", options.alpha, 0, 1)
    elif options.control == "fdr":
        reject_unused_options("alpha=None, which tests nothing", control=options.control)
