"""What a form must do: search a site's neighbors, test them, and fit the site's law given them.

Sites are numbers: positions in an ``EncodedDataset``. Searching and testing use the field's codes, in which a site's
commonest level is 0. A law is for users, so it has the levels in their sorted order. In both, a gap is the code
after the last level. ``field.sites[site].sorted_places[code]`` turns the first coding into the second, and a form
that needs the way back keeps it in its effects.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from penselect._utils.tail_probabilities import convert_log_pvalue_to_z
from penselect._utils.types import Float64Array, Int64Array, Numbers
from penselect.data.dataset import EncodedDataset
from penselect.graph.nodewise.equation import Equation
from penselect.graph.options import SiteOptions
from penselect.inference.term_statistics import CandidateStatistics, NeighborTestResult
from penselect.inference.threshold import Threshold
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.selection import NO_SELECTION, Selection

_MIN_PROBABILITY = 1e-300  # keeps a score finite
_MAX_TESTED = 5  # sites that are no neighbors, in one weighing. A site gains fewer before the next.


@dataclass(frozen=True, eq=False)
class ConditionalDistribution:
    """What a form predicts from, and all that is saved of it.

    Attributes
    ----------
    sizes : list of int
        The number of levels of each neighbor.
    configurations : (configurations, neighbors)
        Those that occur, as positions among each neighbor's sorted levels. One past the last is a gap.
    counts : (configurations, levels)
        The site's rows in each.
    effects : 2-D array or None
        What the form's ``fit`` returned, if that was a matrix.
    equation : Equation or None
        The same, if it was an equation. Codes are then positions on its scales, with fractions.
    """

    sizes: list[int]
    configurations: Int64Array
    counts: Int64Array
    effects: Float64Array | None
    equation: Equation | None = None

    @property
    def frequencies(self) -> Float64Array:
        """Of the site's levels."""
        return self.counts.sum(axis=0) / max(self.counts.sum(), 1)


class Proposal(NamedTuple):
    """The neighbors that a form found for a site. ``head`` is whatever its later fits of that site can start from."""

    links: list[NeighborTestResult]
    head: object = None


class NodeModel(ABC):
    """One way in which a site's law may depend on its neighbors.

    An instance serves one fit. Its constructor does whatever work the sites share, and threads or a cluster
    then call ``search`` for one site each, so that must not change the instance.
    """

    name: ClassVar[str]
    caveat: ClassVar[str] = ""
    """Ends the summary's sentence "3 sites took ...", if the search is not exact."""
    reads: ClassVar[frozenset[str]] = frozenset()
    """Which of ``penalty``, ``loss``, ``exhaustive`` and ``smoothing`` it uses. Chosen alone, it refuses the others."""
    reads_kinds: ClassVar[bool] = False
    """Whether it uses the order of levels, and takes continuous neighbors."""

    is_lean: ClassVar[bool] = True
    """Whether one neighbor more costs few parameters, so that a site's law can take every edge that it gains."""

    def __init__(self, scope: SearchConstraints, options: SiteOptions, n_jobs: int | None) -> None:
        self.scope = scope
        self.max_size = options.max_size

    @staticmethod
    def takes(field: EncodedDataset, site: int, given: list[int]) -> bool:
        """Whether it can fit a site that is always given some others. By default, if none of them is continuous."""
        return not field.is_continuous[[site, *given]].any()

    @staticmethod
    def suits(field: EncodedDataset) -> bool:
        """Whether it competes on a field under ``form="auto"``."""
        return True

    @abstractmethod
    def search(self, site: int, threshold: Threshold) -> Proposal:
        """A site's neighbors, in increasing order, each of which passes the threshold given the others.

        It takes at most ``max_size`` of ``scope.choices(site)``, and always conditions on ``scope.given_to(site)``.
        If ``threshold.alpha`` is None, as in the classifier, every test passes. The search then needs a rule of its
        own to stop, which should aim at prediction.
        """

    def weigh(
        self, site: int, neighbors: Sequence[int], least: float, head: object = None
    ) -> CandidateStatistics:
        """The evidence on every site of ``scope.choices(site)``, given the (other) neighbors, for the calibrated cut.

        A normal score below ``least`` decides nothing, so it may be a guess. ``head`` is that of the site's last
        evidence, or of its proposal. This default tests every site in turn.
        """
        scope = self.scope
        given = scope.given_to(site)
        is_open = scope.choices(site) & ~scope.field.is_continuous
        members = [other for other in neighbors if is_open[other]]
        inflation = scope.inflation.at(site, [*given, *members])
        links = self.test(scope.field, site, members, given, inflation)
        is_open[members] = False
        main = np.full(len(is_open), np.nan)
        for other in np.flatnonzero(is_open).tolist():
            (link,) = self.test(scope.field, site, [other], [*given, *members], inflation)
            main[other] = convert_log_pvalue_to_z(link.log_pvalue)
        main[members] = convert_log_pvalue_to_z([link.log_pvalue for link in links])
        return CandidateStatistics(
            main, np.zeros(len(main), dtype=bool), np.full(len(main), np.nan), links, inflation
        )

    def links(self, site: int, neighbors: Sequence[int], given: Sequence[int]) -> list[NeighborTestResult]:
        """``test``, on the scope's own rows."""
        inflation = self.scope.inflation.at(site, [*given, *neighbors])
        return self.test(self.scope.field, site, neighbors, given, inflation)

    def _check_guesses(
        self, site: int, held: list[int], scores: Float64Array, least: float, links: list[NeighborTestResult]
    ) -> list[NeighborTestResult]:
        """Test the best of some guessed scores given ``held``, and cap the other guesses at ``least``, in place.

        The scores of ``links`` go in too. Returns those links and the new ones.
        """
        inflation = self.scope.inflation.at(site, held)
        tried = [
            self.test(self.scope.field, site, [other], held, inflation)[0]
            for other in select_test_candidates(scores, least)
        ]
        np.minimum(scores, least, out=scores)
        for link in (*links, *tried):
            scores[link.neighbor] = convert_log_pvalue_to_z(link.log_pvalue)
        return [*links, *tried]

    @abstractmethod
    def expected_deviance(
        self, site: int, members: Sequence[int], inflation: float, head: object = None
    ) -> float:
        """Minus twice the log-likelihood that the law given some sites can expect on new rows. The lowest form wins.

        For a regular model, that is the fit's deviance over ``inflation``, plus 2 for each parameter.
        """

    @staticmethod
    @abstractmethod
    def test(
        field: EncodedDataset,
        site: int,
        neighbors: Sequence[int],
        given: Sequence[int],
        inflation: Float64Array,
    ) -> list[NeighborTestResult]:
        """The link to each neighbor, given the others and ``given``. A statistic is divided by ``inflation[neighbor]``.

        A link's sign follows the two sites' ``ranks``, and not their codes.
        """

    @staticmethod
    @abstractmethod
    def fit(
        field: EncodedDataset, site: int, members: Sequence[int], head: object = None
    ) -> Float64Array | Equation | None:
        """The parameters of the law given some sites; None if the counts are all that it needs."""

    @staticmethod
    @abstractmethod
    def probabilities(law: ConditionalDistribution, codes: Numbers, smoothing: float) -> Float64Array:
        """Rows x the site's levels, from ``codes``, which is rows x neighbors as in ``law.configurations``.

        A level that the fit never saw has the encoder's code UNKNOWN, which is -1. Average over that neighbor.
        """

    @classmethod
    def log_scores(
        cls, law: ConditionalDistribution, codes: Numbers, own: Numbers
    ) -> tuple[Float64Array, Float64Array]:
        """Each row's log-probability of the site's ``own`` code, with and without the neighbors."""
        levels = own.astype(np.int64)
        probabilities = cls.probabilities(law, codes, 1.0)[np.arange(len(levels)), levels]
        return np.log(np.maximum(probabilities, _MIN_PROBABILITY)), np.log(law.frequencies[levels])

    @classmethod
    def likeliest(cls, law: ConditionalDistribution, codes: Numbers) -> Numbers:
        """The code to predict for each row."""
        return cls.probabilities(law, codes, 1.0).argmax(axis=1)

    @classmethod
    def draw(cls, law: ConditionalDistribution, codes: Numbers, rng: np.random.Generator) -> Numbers:
        """A code for each row, at random from the law."""
        cumulative = cls.probabilities(law, codes, 1.0).cumsum(axis=1)
        return (rng.random((len(codes), 1)) > cumulative[:, :-1]).sum(axis=1)

    @staticmethod
    def is_whole(law: ConditionalDistribution) -> bool:
        """Whether a law that was loaded from a file has the effects that this form needs."""
        return True

    def search_price(self, threshold: Threshold) -> float:
        """The deviance that each neighbor must gain besides its test's, if the search can overfit more than others."""
        return 0.0

    def selection(self, site: int) -> Selection:
        """How the paper's penalty was calibrated, if the form uses it."""
        return NO_SELECTION


def select_test_candidates(guesses: Float64Array, least: float) -> list[int]:
    """The sites whose guessed normal scores are the highest above ``least``. NaN is no guess."""
    above = np.flatnonzero(guesses > least)
    return above[np.argsort(-guesses[above], kind="stable")[:_MAX_TESTED]].tolist()
