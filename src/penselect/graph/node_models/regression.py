"""What the ordinal and Gaussian forms share: a stepwise regression on the neighbors' scores.

A neighbor enters as a trend, which costs one coefficient. It gets curves, a free effect for each level, or a product
with another neighbor only where the residuals show them.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial

import numpy as np

from penselect._utils.tail_probabilities import convert_log_pvalue_to_z
from penselect._utils.types import Float64Array, Int64Array
from penselect.data.dataset import EncodedDataset
from penselect.graph.node_models.base import NodeModel, Proposal, select_test_candidates
from penselect.graph.nodewise.equation import Equation, explained_share
from penselect.graph.nodewise.model import SiteModel, WarmStart, compute_parameter_budget, fitted_rows
from penselect.graph.nodewise.neighbor_tests import member_test, outsider_test
from penselect.graph.nodewise.stepwise import Stepwise
from penselect.graph.nodewise.terms import NO_PARTNER, Term, design_of
from penselect.inference.term_statistics import CandidateStatistics, NeighborTestResult
from penselect.inference.threshold import Threshold
from penselect.models.response import Fit, Response

_PREDICTIVE_RIDGE = 0.2  # for a rare level, a normal prior of variance 5 on its log odds ratio
# With no cut, a trend must gain a deviance of 4, as in the additive form.
_PREDICTIVE_LOG_PVALUE = math.log(0.046)


class RegressionModel(NodeModel):
    """A subclass gives the site's law: its ``response``, and how it predicts."""

    reads_kinds = True

    @staticmethod
    @abstractmethod
    def response(
        field: EncodedDataset, site: int, members: Sequence[int], rows: Int64Array | None
    ) -> Response:
        """The site as the target of a regression, in some rows or in all."""

    def search(self, site: int, threshold: Threshold) -> Proposal:
        level = _PREDICTIVE_LOG_PVALUE if threshold.alpha is None else threshold.log_pvalue()
        search = Stepwise(self._model(site, []), self.scope.choices(site), level, self.max_size)
        return Proposal(search.links(), search.head)

    def weigh(
        self, site: int, neighbors: Sequence[int], least: float, head: object = None
    ) -> CandidateStatistics:
        field = self.scope.field
        model = self._model(site, self._affordable(site, neighbors), _get_warm_start(head))
        screen = model.screen
        is_open = self.scope.choices(site) & model.has_room_for()
        beyond = np.where(
            is_open & (screen.degrees > 0), convert_log_pvalue_to_z(screen.beyond_log_pvalues), np.nan
        )
        is_open[list(neighbors)] = False
        main = np.where(is_open, convert_log_pvalue_to_z(screen.main_log_pvalues), np.nan)
        signs = screen.signs.copy()

        tests = [member_test(model, other) for other in neighbors if other in model.members]
        for other in (other for other in neighbors if other not in model.members):
            # It is seldom observed with some member, so it is tested given the others.
            if other in (
                members := self._affordable(site, [other, *(own for own in neighbors if own != other)])
            ):
                tests.append(member_test(self._model(site, members), other))
        links = [test.link for test in tests]
        for other in select_test_candidates(np.fmax(main, beyond) * is_open, least):
            tests.append(outsider_test(model, other, screen.shape(other) if beyond[other] > least else None))
        np.minimum(main, least, out=main)
        np.minimum(beyond, least, out=beyond)
        for test in tests:
            other = test.link.neighbor
            main[other] = convert_log_pvalue_to_z(test.main_log_pvalue)
            signs[other] = test.main_sign
            if test.beyond_log_pvalue:
                beyond[other] = convert_log_pvalue_to_z(test.beyond_log_pvalue)
        is_signed = field.is_ordered & field.is_ordered[site]
        return CandidateStatistics(
            np.where(is_signed, signs, 1.0) * main, is_signed, beyond, links, model.inflation, model.head
        )

    def expected_deviance(
        self, site: int, members: Sequence[int], inflation: float, head: object = None
    ) -> float:
        factors = partial(self.scope.inflation.at, site)
        _, fit, _ = self._fit_all_rows(
            SiteModel(self.response, self.scope.field, site, members, factors, _get_warm_start(head)).enrich()
        )
        return fit.deviance / inflation + 2 * fit.n_parameters

    @classmethod
    def test(
        cls,
        field: EncodedDataset,
        site: int,
        neighbors: Sequence[int],
        given: Sequence[int],
        inflation: Float64Array,
    ) -> list[NeighborTestResult]:
        """By likelihood ratio, on the rows where all are observed."""
        model = SiteModel(cls.response, field, site, [*given, *neighbors], lambda _: inflation).enrich()
        return [member_test(model, neighbor).link for neighbor in neighbors]

    @classmethod
    def fit(cls, field: EncodedDataset, site: int, members: Sequence[int], head: object = None) -> Equation:
        terms, fit, response = cls._fit_all_rows(
            SiteModel(
                cls.response, field, site, members, lambda _: np.ones(len(field)), _get_warm_start(head)
            ).enrich()
        )
        first = field.scores.first
        lines = [line for member in members for line in range(first[member], first[member + 1])]
        new_index_by_old = {line: own for own, line in enumerate(lines)} | {NO_PARTNER: NO_PARTNER}
        return Equation(
            scale=field.scales[site].thinned(),
            neighbor_scales=tuple(field.scales[member].thinned() for member in members),
            terms=np.array(
                [(new_index_by_old[term.line], new_index_by_old[term.partner]) for term in terms],
                dtype=np.int64,
            ).reshape(-1, 2),
            intercepts=fit.intercepts,
            coefficients=fit.coefficients,
            explained=explained_share(field.scales[site], response.values, response.by_row(fit.means)),
            spread=cls.spread(fit),
        )

    @staticmethod
    def spread(fit: Fit) -> float:
        """The standard deviation around the fit, for a law that has one."""
        return 1.0

    @classmethod
    def _fit_all_rows(cls, model: SiteModel) -> tuple[list[Term], Fit, Response]:
        """Fit a model's terms on every row where its site is observed. A neighbor's gap takes the mean."""
        rows = model.field.complete_rows([model.site])
        terms = model.terms.listed(model.scores)
        response = (
            model.response
            if rows is model.rows
            else cls.response(model.field, model.site, model.members, rows)
        )
        design = design_of(terms, model.scores, fitted_rows(response, rows), _PREDICTIVE_RIDGE)
        return terms, response.fit(design, (model.fit.intercepts, model.fit.coefficients)), response

    def _model(self, site: int, neighbors: Sequence[int], head: WarmStart | None = None) -> SiteModel:
        scope = self.scope
        members = [*scope.given_to(site), *neighbors]
        return SiteModel(
            self.response, scope.field, site, members, partial(scope.inflation.at, site), head
        ).enrich()

    def _affordable(self, site: int, neighbors: Sequence[int]) -> list[int]:
        """Those of some neighbors, taken in order, that leave enough complete rows for their simplest shapes."""
        field = self.scope.field
        given = self.scope.given_to(site)
        widths = field.scores.rungs[:, 0]
        depth = 1 if field.is_ordered[site] else widths[site]
        crowding = self.scope.inflation.crowding(site)
        kept: list[int] = []
        for neighbor in neighbors:
            members = [*given, *kept, neighbor]
            if depth * widths[members].sum() <= compute_parameter_budget(
                field.n_complete([site, *members]), crowding
            ):
                kept.append(neighbor)
        return kept


def _get_warm_start(head: object) -> WarmStart | None:
    return head if isinstance(head, WarmStart) else None
