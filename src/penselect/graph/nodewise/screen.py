"""What a fit's residuals say of every term that it lacks. These are score tests, with a variance that is a guess."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from penselect._utils.sorting import find_smallest
from penselect._utils.types import Float32Array, Float64Array, Int64Array
from penselect.data.basis_matrix import BasisMatrix
from penselect.graph.nodewise.shape_kernels import best_shapes
from penselect.graph.nodewise.terms import BlockSize, Term, Terms

_JITTER = 1e-8
_MIN_VARIANCE = 1e-6  # of a line, given the design. With less, the design has it already.
_PRODUCTS_CHECKED = 3


@dataclass(frozen=True, eq=False)
class Screen:
    """For each site of the field, the evidence for its simplest shape, and for the best one past that which is held.

    Attributes
    ----------
    main_log_pvalues, main_degrees : (sites,)
        For the simplest shape. A member has no evidence left.
    signs : (sites,)
        Of the trend.
    shapes : (sites, 2)
        The best larger shape.
    gains, degrees, beyond_log_pvalues : (sites,)
        Its chi-square beyond the shape held. The degrees are 0 where there is no larger shape.
    """

    main_log_pvalues: Float64Array
    main_degrees: Int64Array
    signs: Float64Array
    shapes: Int64Array
    gains: Float64Array
    degrees: Int64Array
    beyond_log_pvalues: Float64Array

    def shape(self, site: int) -> BlockSize:
        return BlockSize(*self.shapes[site].tolist())


def whitened(residuals: Float64Array) -> Float32Array:
    """Functions x rows of residuals, each freed of the earlier ones and scaled to a mean square of 1."""
    covariance = residuals @ residuals.T / max(residuals.shape[1], 1)
    return (_inverse_root(covariance) @ residuals).astype(np.float32)


def screen_shapes(
    scores: BasisMatrix,
    site_rungs: Int64Array,
    terms: Terms,
    white: Float32Array,
    n_rows: int,
    inflation: Float64Array,
    room: int,
) -> Screen:
    """Test every shape of every site at once.

    Parameters
    ----------
    scores : Scores
    site_rungs : (rungs,)
        Those of the site that is fitted.
    terms : Terms
    white : (functions, rows)
        The whitened residuals, with 0 in the rows that the fit does not use.
    n_rows : int
        That it uses.
    inflation : (sites,)
    room : int
        The coefficients that may still be added.
    """
    held = np.empty((len(scores.rungs), 2), dtype=np.int64)
    held[:, 0] = site_rungs[0]
    held[:, 1] = scores.rungs[:, 0]
    lines: list[int] = []
    for member, shape in terms.shapes:
        held[member] = shape
        lines += range(scores.first[member], scores.first[member] + shape.width)

    # The design acts on the site's first rung, and seldom on more. There, a line counts with what the design leaves of it.
    variances = scores.squares.copy()
    if lines:
        overlaps = scores.overlaps(lines)
        variances -= np.square(_inverse_root(overlaps[:, lines]) @ overlaps).sum(axis=0)
    variances[variances < _MIN_VARIANCE] = np.inf
    covariances = (scores.light @ white.T).T.astype(np.float64, order="C")
    statistics = covariances * covariances / max(n_rows, 1)
    statistics[: site_rungs[0]] /= variances
    statistics[site_rungs[0] :] /= scores.squares

    main, shapes, gains, beyond = best_shapes(
        statistics, scores.first, site_rungs, scores.rungs, held, inflation, room
    )
    return Screen(
        main_log_pvalues=main,
        main_degrees=site_rungs[0] * scores.rungs[:, 0],
        signs=np.copysign(1.0, covariances[0].take(scores.first[:-1], mode="clip")),
        shapes=shapes,
        gains=gains,
        degrees=shapes[:, 0] * shapes[:, 1] - held[:, 0] * held[:, 1],
        beyond_log_pvalues=beyond,
    )


def best_product(
    scores: BasisMatrix, white: Float32Array, ones: Int64Array, others: Int64Array, inflation: Float64Array
) -> tuple[Term, float] | None:
    """The product of two sites' lines, one of ``ones`` and one of ``others``, that the residuals show most.

    ``white`` has the residuals of the site's first rung. A product has heavy tails, so the best few are tested again
    with White's variance, which gives the chi-square that is returned.
    """
    one_owners = scores.owners[ones, None]
    other_owners = scores.owners[others]
    factors = (one_owners != other_owners) / np.maximum(inflation[one_owners], inflation[other_owners])
    if not factors.any():
        return None
    left, right = scores.light[ones], scores.light[others]
    rough = sum(np.square((left * residuals) @ right.T) for residuals in white)
    rough *= factors / (scores.product_squares(ones, others) + 1)
    found = []
    for index in find_smallest(-np.ravel(rough), _PRODUCTS_CHECKED).tolist():
        one, other = divmod(index, len(others))
        line, partner = sorted((int(ones[one]), int(others[other])))
        parts = white * (scores.lines[line] * scores.lines[partner])
        statistic = (parts.sum(axis=1) ** 2 / (np.einsum("ij,ij->i", parts, parts) + 1)).sum() * factors[
            one, other
        ]
        found.append((Term(line, partner, len(white)), float(statistic)))
        if 2 * statistic >= rough[one, other]:  # The rough guess was fair, so no other product is far better.
            break
    return max(found, key=lambda own: own[1])


def _inverse_root(covariance: Float64Array) -> Float64Array:
    """The inverse of a covariance's Cholesky factor. LAPACK is called directly, since NumPy's checks take longer."""
    identity = np.eye(len(covariance))
    return dtrtrs(dpotrf(covariance + _JITTER * identity, lower=True)[0], identity, lower=True)[0]
