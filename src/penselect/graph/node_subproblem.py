"""The forms at work on the sites that one site can see. Those are all, unless the field was screened."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from penselect._utils.types import Int64Array
from penselect.graph.credible_sets import find_proxies
from penselect.graph.effects import Correlations, ResidualMoments
from penselect.graph.neighborhood import Neighborhood, fit_neighborhood
from penselect.graph.node_models.base import NodeModel, Proposal
from penselect.inference.term_statistics import CandidateStatistics, NeighborTestResult
from penselect.inference.threshold import Threshold
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.selection import NO_SELECTION, Selection

# A neighbor pays about the statistic that just passes its test, so that a form gains nothing from one that barely
# does. With one degree of freedom that is -2 log p less 3.5 to 4, and the expected deviance has charged 2 already.
_PRICE_ALLOWANCE = 5
_MIN_PRICE = 2.0
# A table often wins by chance, and has little power for one neighbor more. So a leaner form weighs the evidence in its
# place, unless the table won by this much deviance.
_CLEAR_WIN = 10


@dataclass(frozen=True)
class NodeSelection:
    """What the forms made of a site.

    Attributes
    ----------
    form : Form class
        The winner.
    links : list of Link
    selection : Selection
        How the site's tables were searched, whichever form won.
    weigher : Form class
        The form that weighs the site's evidence for the calibrated cut.
    head : object
        What the weigher's next fit of the site starts from.
    """

    form: type[NodeModel]
    links: list[NeighborTestResult]
    selection: Selection
    weigher: type[NodeModel]
    head: object = None

    @property
    def neighbors(self) -> list[int]:
        return [link.neighbor for link in self.links]


@dataclass(frozen=True, eq=False)
class NodeSubproblem:
    """Some ``sites`` of a fit, in increasing order, as a ``scope`` of their own, with its forms.

    Methods take and give sites by their numbers in the whole fit. An array has one entry for each of ``sites``.
    """

    sites: Int64Array
    scope: SearchConstraints
    forms: dict[type[NodeModel], NodeModel]

    @cached_property
    def correlations(self) -> Correlations:
        return Correlations(self.scope.field)

    def verdict(self, site: int, threshold: Threshold) -> NodeSelection:
        """Every form proposes some neighbors, and the one that should predict best wins."""
        (own,) = self._inward([site])
        scope = self.scope
        forms = [form for form in self.forms.values() if form.takes(scope.field, own, scope.given_to(own))]
        proposals = [form.search(own, threshold) for form in forms]
        values = self._values(own, forms, proposals, threshold)
        winner = values.index(min(values))
        last = len(forms) - 1
        found = [{link.neighbor for link in links} for links, _ in proposals]
        weigher = (
            winner if found[winner] - found[last] or values[last] - values[winner] > _CLEAR_WIN else last
        )
        selections = (form.selection(own) for form in forms)
        return NodeSelection(
            form=type(forms[winner]),
            links=self._outward(proposals[winner].links),
            selection=next((found for found in selections if found is not NO_SELECTION), NO_SELECTION),
            weigher=type(forms[weigher]),
            head=proposals[weigher].head,
        )

    def evidence(
        self, site: int, form: type[NodeModel], neighbors: list[int], least: float, head: object
    ) -> tuple[CandidateStatistics, ResidualMoments]:
        """What ``NodeModel.weigh`` says, and what least squares on the same members leaves."""
        (own,) = self._inward([site])
        evidence = self.forms[form].weigh(own, self._inward(neighbors), least, head)
        members = [*self.scope.given_to(own), *(link.neighbor for link in evidence.links)]
        return replace(evidence, links=self._outward(evidence.links)), self.correlations.left_over(
            own, members
        )

    def links(
        self, site: int, form: type[NodeModel], neighbors: list[int], given: list[int]
    ) -> list[NeighborTestResult]:
        """As ``NodeModel.links``."""
        (own,) = self._inward([site])
        return self._outward(self.forms[form].links(own, self._inward(neighbors), self._inward(given)))

    def stand_ins(
        self, site: int, verdict: NodeSelection, neighbors: set[int], asked: list[int]
    ) -> dict[int, dict[int, float]]:
        """For each of the ``asked`` among a site's neighbors, the sites that would serve as well, with their odds."""
        (own,) = self._inward([site])
        form = self.forms[verdict.weigher]
        members, taken = self._inward(verdict.neighbors), self._inward(neighbors)
        found = (
            find_proxies(form, self.correlations, own, members, taken, other) for other in self._inward(asked)
        )
        return {
            neighbor: {int(self.sites[other]): value for other, value in odds.items()}
            for neighbor, odds in zip(asked, found, strict=True)
        }

    def neighborhood(self, site: int, verdict: NodeSelection) -> Neighborhood:
        """A site's law, given its neighbors and the sites that it is always conditioned on."""
        (own,) = self._inward([site])
        members = sorted([*self.scope.given_to(own), *self._inward(verdict.neighbors)])
        return fit_neighborhood(self.scope.field, own, members, verdict.form, verdict.selection, verdict.head)

    def _inward(self, sites: Iterable[int]) -> list[int]:
        return self.sites.searchsorted(list(sites)).tolist()

    def _outward(self, links: Sequence[NeighborTestResult]) -> list[NeighborTestResult]:
        return [replace(link, neighbor=int(self.sites[link.neighbor])) for link in links]

    def _values(
        self, site: int, forms: list[NodeModel], proposals: list[Proposal], threshold: Threshold
    ) -> list[float]:
        """Each form's expected deviance, with a price for each of its neighbors."""
        given = self.scope.given_to(site)
        proposed = {link.neighbor for links, _ in proposals for link in links}
        members = [*given, *proposed]
        # Given one site with no order, or none, the first form is as lean as any. It stands unless another found more.
        has_order = members and any(self.scope.field.sites[own].is_graded for own in (site, *members))
        is_trivial = len(members) <= 1 and len(proposals[0].links) == len(proposed) and not has_order
        if len(forms) == 1 or is_trivial:
            return [0.0] * len(forms)
        inflation = float(self.scope.inflation.at(site, members)[list(proposed)].mean()) if proposed else 1.0
        price = max(-2 * threshold.log_pvalue() - _PRICE_ALLOWANCE, _MIN_PRICE)
        return [
            form.expected_deviance(site, [*given, *(link.neighbor for link in links)], inflation, head)
            + (price + form.search_price(threshold)) * len(links)
            for form, (links, head) in zip(forms, proposals, strict=True)
        ]
