"""The forms that compete in one fit, and their work on all its sites."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from penselect._utils.parallel import one_blas_thread, run_tasks, split_into_batches
from penselect._utils.progress import warn_if_long
from penselect._utils.validation import check_choice, format_list, reject_unused_options
from penselect.data.dataset import EncodedDataset
from penselect.errors import InputError
from penselect.graph.candidate_pairs import CandidatePairs
from penselect.graph.effects import ResidualMoments
from penselect.graph.node_models import FORMS
from penselect.graph.node_models.base import NodeModel
from penselect.graph.node_models.table import TableModel
from penselect.graph.node_subproblem import NodeSelection, NodeSubproblem
from penselect.graph.options import SiteOptions
from penselect.graph.screening import can_be_screened, screen_candidate_pairs
from penselect.inference.term_statistics import CandidateStatistics
from penselect.inference.threshold import Threshold
from penselect.search.constraints import SearchConstraints

Answer = TypeVar("Answer")

_COST_PER_SITE = 1e7
_COST_PER_ROW = 100
# Measured seconds of a screened fit: for each site, for each of its rows, and for each row of each pair.
_SECONDS_PER_SITE = 0.01
_SECONDS_PER_CELL = 2e-6
_SECONDS_PER_PRODUCT = 5e-11
_ADVICE = "Fewer columns, fewer rows or a lower max_size would shorten it."


@dataclass(eq=False, init=False)
class NodewiseSelector:
    """The forms of one fit. A cluster is sent this once.

    If ``may_screen``, each site of a very wide field sees only the sites that a screen of all pairs has kept for it.
    Tables are then not searched, since what they alone can find passes no such screen.

    Attributes
    ----------
    scope : Scope
    reach : Reach
    whole : View or None
        That which all sites share, unless the field was screened.
    """

    scope: SearchConstraints
    reach: CandidatePairs
    whole: NodeSubproblem | None

    def __init__(
        self, scope: SearchConstraints, options: SiteOptions, n_jobs: int | None, *, may_screen: bool = False
    ) -> None:
        field = scope.field
        self.scope = scope
        self._options = options
        self._n_jobs = n_jobs
        self._forms = list_candidate_models(options, field)
        _check_taken(scope, self._forms)
        asks_for_tables = self._forms == [TableModel] or options.exhaustive or options.loss is not None
        self.whole = None
        if may_screen and not asks_for_tables and can_be_screened(field):
            per_cell = _SECONDS_PER_CELL + _SECONDS_PER_PRODUCT * len(field)
            warn_if_long("The graph", len(field) * (_SECONDS_PER_SITE + field.n_rows * per_cell), _ADVICE)
            self._forms = [form for form in self._forms if form is not TableModel]
            self.reach = screen_candidate_pairs(scope, n_jobs)
        else:
            field.check_width()
            forms = {form: form(scope, options, n_jobs) for form in self._forms if len(scope.sites)}
            self.reach = CandidatePairs(len(field))
            self.whole = NodeSubproblem(np.arange(len(field)), scope, forms)

    def view(self, site: int) -> NodeSubproblem:
        """What one site's fits see."""
        if self.whole is not None:
            return self.whole
        seen = self.reach.seen_by(site)
        scope = self.scope.around(site, seen)
        return NodeSubproblem(seen, scope, {form: form(scope, self._options, 1) for form in self._forms})

    def verdicts(self, alpha: float | None) -> dict[int, NodeSelection]:
        """Choose the form and the neighbors of every site, with a chance ``alpha`` of any false one."""
        scope = self.scope
        calls = [
            (site, Threshold(alpha, len(scope.sites), max(int(np.count_nonzero(scope.choices(site))), 1)))
            for site in scope.sites.tolist()
        ]
        return self.each(NodeSubproblem.verdict, calls, "Testing neighbors")

    def evidence(
        self, asked: Sequence[tuple[int, type[NodeModel], list[int], float, object]]
    ) -> dict[int, tuple[CandidateStatistics, ResidualMoments]]:
        """Call ``NodeSubproblem.evidence`` for some sites."""
        if self.whole is not None:
            _ = self.whole.correlations  # once, before the workers share it
        return self.each(NodeSubproblem.evidence, asked, "Weighing edges")

    def each(
        self, method: Callable[..., Answer], calls: Sequence[tuple[Any, ...]], label: str
    ) -> dict[int, Answer]:
        """Call a method of ``NodeSubproblem`` whose first argument is a site, on that site's view."""
        parts = split_into_batches(len(calls), _COST_PER_SITE + _COST_PER_ROW * self.scope.field.n_rows)
        tasks = [(self, method, calls[part]) for part in parts]
        results = run_tasks(_call_on_nodes, tasks, n_jobs=self._n_jobs, label=label, advice=_ADVICE)
        answers = [own for part in results for own in part]
        return {call[0]: answer for call, answer in zip(calls, answers, strict=True)}


def list_candidate_models(
    options: SiteOptions, field: EncodedDataset | None = None, **others: object
) -> list[type[NodeModel]]:
    """The forms that the options allow. ``others`` are further options, None unless given, that a form must read."""
    check_choice("form", options.form, ("auto", *FORMS))
    penalty = None if options.penalty == SiteOptions.penalty else options.penalty
    if options.form == "auto":
        forms = [form for form in FORMS.values() if penalty is None or "penalty" in form.reads]
        return [form for form in forms if field is None or form.suits(field)]
    form = FORMS[options.form]
    given = {"penalty": penalty, "loss": options.loss, "exhaustive": options.exhaustive or None, **others}
    reject_unused_options(
        f'form="{form.name}"', **{name: value for name, value in given.items() if name not in form.reads}
    )
    return [form]


def uses_measurement_levels(options: SiteOptions) -> bool:
    """Whether any form that the options allow uses the order of levels, and takes measurements."""
    return any(form.reads_kinds for form in list_candidate_models(options))


def _check_taken(scope: SearchConstraints, forms: list[type[NodeModel]]) -> None:
    field = scope.field
    left = [
        site
        for site in scope.sites.tolist()
        if not any(form.takes(field, site, scope.given_to(site)) for form in forms)
    ]
    if not left:
        return
    names = format_list(f'"{form.name}"' for form in forms)
    columns = format_list(f"{field.names[site]!r} ({field.sites[site].kind})" for site in left)
    raise InputError(
        f"The form {names} cannot fit {columns}. Leave form and penalty at their defaults. Only the Gaussian form "
        "takes a continuous column, and tables need levels in their covariates too (--bin NAME, or bin_columns)."
    )


def _call_on_nodes(
    contest: NodewiseSelector, method: Callable[..., Answer], calls: Sequence[tuple[Any, ...]]
) -> list[Answer]:
    with one_blas_thread:
        return [method(contest.view(site), site, *arguments) for site, *arguments in calls]
