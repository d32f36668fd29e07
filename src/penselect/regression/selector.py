"""From a design to its list of columns: search, read the rows, and cut."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penselect._utils.parallel import one_blas_thread
from penselect._utils.types import BoolArray, Int64Array
from penselect.models.regression import Regression
from penselect.regression.design.design import DesignMatrix
from penselect.regression.design.roles import assign_column_roles
from penselect.regression.options import SubsetOptions
from penselect.regression.search import compute_size_limit, search_models
from penselect.regression.setup import PreparedDesign, Standardized
from penselect.regression.stepwise.dependence import Dependence, read_dependence
from penselect.regression.stepwise.noise import Whitener
from penselect.regression.stepwise.rounds import SelectionResult, cut, judge
from penselect.regression.stepwise.scores import Tester
from penselect.search.least_squares.collections import CandidateModels

# Near separation a likelihood ratio runs high, and this ridge holds it back. It is that of a normal prior with a standard
# deviation of about 3 log odds for each of a column's own.
_TEST_RIDGE = 0.03
_PIECES_PER_COLUMN = (
    10  # in the first model of the cut. With 2, noise in 20 clusters gave a column in 28% of draws.
)
_REFIT_EFFORT = 0.02  # of the first fit's, for the many refits. Guesses nearly always hold the best model.


@dataclass(frozen=True, eq=False)
class SubsetSelector:
    """One design's search, and what follows it."""

    setup: PreparedDesign
    options: SubsetOptions
    found: CandidateModels

    @classmethod
    def from_design(
        cls, design: DesignMatrix, options: SubsetOptions, n_jobs: int | None
    ) -> "SubsetSelector":
        fixed, candidates = assign_column_roles(design, options)
        setup = PreparedDesign.from_design(
            design, fixed, candidates, keep_copies=options.collection_name is None
        )
        if design.family != "gaussian":
            setup = setup.drop_vectors()
        shortlist = search_models(setup, options, n_jobs)
        return cls(setup.drop_vectors() if design.family == "gaussian" else setup, options, shortlist)

    @cached_property
    def order(self) -> Int64Array:
        """The models met, from the best on."""
        return np.lexsort((self.found.sizes, self.found.values))

    @cached_property
    def preferred(self) -> BoolArray:
        """The groups that the criterion chose."""
        return self.setup.members(self.found.subsets[self.order[0]])

    @cached_property
    def dependence(self) -> Dependence:
        return read_dependence(self.setup, self.preferred, self.options.time_series)

    @cached_property
    def verdict(self) -> SelectionResult:
        setup = self.setup
        tester = self.tester(setup.standardized, add_test_prior(setup.regression), weighs_counts=True)
        if (alpha := self.options.cut_level) is None:
            return judge(tester, self.preferred, setup.is_product)
        return cut(
            tester, self._start(), setup.is_product, alpha, compute_size_limit(setup.problem, self.options)
        )

    def _start(self) -> BoolArray:
        """The best model that leaves dependent rows enough freedom. A larger one could fit their slow noise away."""
        is_small = self.found.sizes[self.order] <= self.dependence.n_pieces / _PIECES_PER_COLUMN
        return self.setup.members(self.found.subsets[self.order[is_small.argmax()]])

    @property
    def is_listed(self) -> BoolArray:
        return self.preferred if self.options.cut_level is None else self.verdict.is_listed

    @cached_property
    def support(self) -> BoolArray:
        """Over the design's terms."""
        return self.setup.design.support(self.setup.columns(self.is_listed))

    @property
    def refit_options(self) -> SubsetOptions:
        """Refits keep this reading of the rows, but they find keys and hidden clusters only by judging those."""
        time_series = (
            None if self.dependence.keys or self.dependence.clusters is not None else self.dependence.matters
        )
        return replace(
            self.options, time_series=time_series, effort=min(self.options.effort, 1.0) * _REFIT_EFFORT
        )

    def tester(self, standardized: Standardized, regression: Regression, *, weighs_counts: bool) -> Tester:
        """Without the cut, rows are neither whitened nor weighed anew: the fit is the criterion's own."""
        is_cut = self.options.cut_level is not None
        problem = self.setup.problem
        evener = Whitener(
            standardized,
            regression,
            self.setup.tolerance,
            cycles=self.dependence.cycles(len(regression.target)) if is_cut else None,
            clusters=self.dependence.clusters if is_cut else None,
            weighs_gaps=is_cut and standardized.design.gaps is not None,
            weighs_counts=weighs_counts,
        )
        return Tester(evener, self.dependence, problem.floor * problem.total)


def add_test_prior(regression: Regression) -> Regression:
    return regression if regression.family == "gaussian" else regression.with_prior(_TEST_RIDGE)


def select_on_rows(design: DesignMatrix, rows: Int64Array, options: SubsetOptions) -> BoolArray:
    """The terms that would be chosen from some of a design's rows."""
    design = design.take(rows)
    if design.family != "gaussian" and np.ptp(design.y) == 0:
        return design.support(assign_column_roles(design, options)[0])
    with one_blas_thread:
        return SubsetSelector.from_design(design, options, 1).support
