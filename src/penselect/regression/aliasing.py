"""Detection of aliased columns: those of a chosen model that its other columns determine."""

import numpy as np

from penselect._utils.linear_algebra import orthonormalize_vectors
from penselect._utils.types import Int64Array
from penselect.regression.setup import PreparedDesign, Standardized


def find_aliased_columns(setup: PreparedDesign, columns: Int64Array) -> Int64Array:
    """Return those of ``columns`` to leave out of a refit, so that the other coefficients are R's.

    The later of two dependent columns is aliased. Without an intercept every level has an indicator, and the first level
    of each factor but the first is aliased.
    """
    design = setup.design
    has_wide_term = len(np.unique(design.owners[columns])) < len(columns)
    if not (setup.fixed or has_wide_term or design.needs):  # The search selects no redundant single column.
        return columns[:0]
    ordered = np.sort(columns)
    if not design.has_intercept:
        ordered = ordered[np.argsort(design.involves_first_level(ordered), kind="stable")]
    vectors = Standardized.from_design(design, ordered).lines / np.sqrt(len(design.y))
    _, independent = orthonormalize_vectors(vectors, setup.tolerance)
    return np.delete(ordered, independent[independent >= design.has_intercept] - design.has_intercept)
