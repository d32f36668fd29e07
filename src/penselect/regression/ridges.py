"""Ridge fits, known by their predictions alone, and their expected error.

A ridge fit keeps a share d^2 / (d^2 + a) of the target along each principal component of the design, so its predictions
show its penalty a, and with that its degrees of freedom. No small space of columns is near it, as the criterion needs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from penselect._utils.types import Float64Array

# A fit is a ridge's if it differs from one by this share of its own size and of its residuals', as an iterative solver's
# may, or by this share of the target, which is rounding in single precision.
_SOLVER_ERROR = 0.02
_ROUNDING = 1e-5
_CONFIDENCE = 0.95
_MIN_PENALTY = 1e-12  # of the largest d^2, which stands for none
_PENALTIES_TRIED = np.geomspace(1e-6, 1e3, 37)  # likewise


@dataclass(frozen=True, eq=False)
class Ridges:
    """The ridge fits of a ``target`` on a design with some ``components``, whose singular values have some ``squares``.

    ``room`` is the dimensions that the target has, once it is centered.
    """

    target: Float64Array
    components: Float64Array
    squares: Float64Array
    room: int

    @classmethod
    def from_predictors(cls, lines: Float64Array, target: Float64Array, room: int) -> "Ridges":
        _, lengths, components = np.linalg.svd(lines, full_matrices=False)
        rank = min(np.count_nonzero(lengths**2 > _MIN_PENALTY**2 * lengths.max(initial=0) ** 2), room)
        return cls(target, components[:rank], lengths[:rank] ** 2, room)

    def penalty_of(self, fit: Float64Array) -> float | None:
        """As a share of the largest square, or None if the fit is no ridge's."""
        kept = self.components @ fit
        if not kept.any():
            return None
        whole = self.components @ self.target
        relative = self.squares / self.squares[0]
        penalty = max(float((relative * (whole - kept)) @ kept / (kept @ kept)), _MIN_PENALTY)
        error = np.linalg.norm(fit - (whole * relative / (relative + penalty)) @ self.components)
        size = min(np.linalg.norm(fit), np.linalg.norm(self.target - fit))
        return penalty if error <= _SOLVER_ERROR * size + _ROUNDING * np.linalg.norm(self.target) else None

    def is_least_squares(self, fit: Float64Array) -> bool:
        error = np.linalg.norm(fit - self.components @ self.target @ self.components)
        return bool(error <= _ROUNDING * np.linalg.norm(self.target))

    def risk(self, penalty: float) -> float:
        """The sum of squares to expect on new rows, by Craven and Wahba's formula."""
        whole = self.components @ self.target
        left = penalty / (self.squares / self.squares[0] + penalty)
        n_outside = self.room - len(left)
        outside = np.square(self.target - whole @ self.components).sum() if n_outside else 0.0
        degrees = left.sum() + n_outside
        rss = np.square(left * whole).sum() + outside
        return estimate_prediction_error(
            rss, degrees, len(self.target), n_terms=degrees**2 / (left @ left + n_outside)
        )

    def least_risk(self) -> float:
        return min(map(self.risk, _PENALTIES_TRIED)) if len(self.squares) else np.inf

    def outside(self, fit: Float64Array) -> float:
        """The sum of squares of a fit that no linear model of the design has."""
        return float(np.square(fit - self.components @ fit @ self.components).sum())


def estimate_prediction_error(rss: float, degrees: float, n_rows: int, n_terms: float | None = None) -> float:
    """From a fit's residual ``degrees``, at its upper bound, so that a fit with next to none cannot win by luck.

    ``n_terms`` is how many equal terms the RSS is worth. By default that is its degrees.
    """
    n_terms = n_terms or degrees
    return float(rss * (n_rows / degrees) ** 2 * n_terms / chdtri(n_terms, _CONFIDENCE))
