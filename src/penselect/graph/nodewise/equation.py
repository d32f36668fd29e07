"""A site's fitted regression, as it predicts and is saved."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from penselect._utils.types import Float64Array, Int64Array
from penselect.data.basis import Basis
from penselect.graph.nodewise.terms import NO_PARTNER, term_values

_QUANTILES = 500


@dataclass(frozen=True, eq=False)
class Equation:
    """How the functions of a site's scale depend on those of its neighbors'.

    Attributes
    ----------
    scale : Scale
        The site's.
    neighbor_scales : tuple of Scale
    terms : (terms, 2)
        Each term's function, numbered through all the neighbors' scales, and a second one to multiply it by, or -1.
    intercepts : ndarray
        The log odds of each level, or the mean of a continuous site's normal score.
    coefficients : (terms, functions)
        On each function of the site's scale; for a continuous site, on its normal score alone.
    explained : float
        The share of the site's variance that it explains in the fitted rows.
    spread : float
        The standard deviation that is left of a continuous site's normal score.
    """

    scale: Basis
    neighbor_scales: tuple[Basis, ...]
    terms: Int64Array
    intercepts: Float64Array
    coefficients: Float64Array
    explained: float
    spread: float

    def predictors(self, positions: Float64Array) -> Float64Array:
        """Terms x rows, from rows x neighbors of positions on their scales."""
        blocks = [scale.at(own).T for scale, own in zip(self.neighbor_scales, positions.T, strict=True)]
        return term_values(
            np.concatenate([np.empty((0, len(positions))), *blocks]), self.terms[:, 0], self.terms[:, 1]
        )

    def mean_scores(self, positions: Float64Array) -> Float64Array:
        """A continuous site's expected normal score in each row."""
        return self.intercepts + self.coefficients[:, 0] @ self.predictors(positions)

    def expected_values(self, positions: Float64Array) -> Float64Array:
        """A continuous site's mean in its own units, over evenly spaced quantiles of its law."""
        noise = self.spread * ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
        return self.scale.values_at(
            self.scale.positions_of(self.mean_scores(positions)[:, None] + noise)
        ).mean(axis=1)

    def is_whole(self, n_intercepts: int, n_functions: int) -> bool:
        """Whether the parts fit each other, and what the form expects."""
        n_lines = sum(scale.basis.shape[1] for scale in self.neighbor_scales)
        return bool(
            self.intercepts.shape == (n_intercepts,)
            and self.coefficients.shape == (len(self.terms), n_functions)
            and ((self.terms >= (0, NO_PARTNER)) & (self.terms < n_lines)).all()
            and self.spread > 0
        )


def explained_share(
    scale: Basis, values: Float64Array, means: Float64Array, weights: Int64Array | None = None
) -> float:
    """R^2 of an ordered site's normal score, or of a nominal site's indicators together.

    ``values`` and ``means`` are functions x rows: the scale's functions, and what a law expects of them.
    """
    if not values.size:
        return 0.0
    shares = np.diff(scale.spans).ravel()
    # A level's indicator is its share, times one plus the sum of its basis times the functions.
    loadings = np.eye(1, len(values)) if scale.is_ordered else scale.basis * shares[:, None]
    left, total = (
        np.average(np.square(loadings @ own).sum(axis=0), weights=weights) for own in (values - means, values)
    )
    return max(1 - float(left / total), 0.0)
