"""Rows drawn from the sites' fitted laws, by Gibbs sampling."""

from collections.abc import Hashable, Iterable

import numpy as np

from penselect._utils.types import Labels
from penselect.graph.neighborhood import Neighborhood
from penselect.io.tables.frames import find_indices_by_name

# A continuous site keeps its distribution by the ranks among the rows drawn, so at least this many are.
_MIN_RANKED = 500


def draw_rows(
    neighborhoods: Iterable[Neighborhood], n_rows: int, sweeps: int, rng: np.random.Generator
) -> dict[Hashable, Labels]:
    """The values of each site that has any. Every row starts from the sites' own frequencies."""
    observed = [own for own in neighborhoods if len(own.levels)]
    names = [own.site for own in observed]
    n_drawn = max(n_rows, _MIN_RANKED) if any(own.kind == "continuous" for own in observed) else n_rows
    codes = np.array([own.draw(n_drawn, rng) for own in observed], dtype=np.float64)
    # A U shape is in the law of one end only. That end is drawn last, so that the rows keep it.
    order = sorted(range(len(observed)), key=lambda site: _compute_nonlinear_model_fraction(observed[site]))
    neighbors = {
        site: find_indices_by_name(names, observed[site].neighbors, "sample")
        for site in order
        if observed[site].neighbors
    }
    for _ in range(sweeps):
        for site, others in neighbors.items():
            codes[site] = observed[site].draw(codes[others].T, rng)
    return {own.site: own.labels(row[:n_rows]) for own, row in zip(observed, codes, strict=True)}


def _compute_nonlinear_model_fraction(neighborhood: Neighborhood) -> float:
    """How much of the site its law explains, if that has more than a trend for each neighbor; else 0."""
    equation = neighborhood.equation
    return equation.explained if equation and len(equation.terms) > len(neighborhood.neighbors) else 0.0
