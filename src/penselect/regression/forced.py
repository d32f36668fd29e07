"""Tests of the terms that ``include`` forces into a model."""

import numpy as np

from penselect._utils.types import Float64Array
from penselect.regression.selector import SubsetSelector, add_test_prior
from penselect.regression.setup import Standardized


def compute_forced_z_scores(choice: SubsetSelector) -> Float64Array:
    """Return the z-score of each forced term, given the rest of the chosen model, and NaN for the other terms.

    The test is that of a candidate: a likelihood ratio for all of the term's columns together.
    """
    setup = choice.setup
    design = setup.design
    z_scores = np.full(len(design.terms), np.nan)
    if not setup.fixed:
        return z_scores
    columns = setup.columns(choice.is_listed)
    term_indices = design.owners[columns]
    starts = np.flatnonzero(np.diff(term_indices, prepend=-1))
    standardized = Standardized.from_design(design, columns)
    regression = standardized.regression(design.has_intercept + np.append(starts, len(columns)))
    tester = choice.tester(standardized, add_test_prior(regression), weighs_counts=True)
    is_forced = starts < len(setup.fixed)
    z_scores[term_indices[starts][is_forced]] = tester.weigh(np.ones(len(starts), dtype=bool)).z[is_forced]
    return z_scores
