"""The fits that no small linear model is near, in a choice among estimators."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from penselect._utils.types import Float64Array, Int64Array, TableLike
from penselect.errors import InputError
from penselect.io.tables.frames import as_frame, is_numeric
from penselect.regression.ridges import Ridges, estimate_prediction_error
from penselect.regression.spaces import score_fits
from penselect.search.least_squares.problem import LeastSquaresProblem

_NEGLIGIBLE = (
    0.02  # of the best expected error. A fit with no more than this outside the linear models is one of them.
)
_MIN_PULL = (
    1e-7  # Least squares leaves a column less correlation than this with its residuals, and a lasso more.
)
_MIN_FREE_FRACTION = 0.25  # of the rows. A lasso that leaves fewer degrees has too noisy an expected error.


class Candidate(NamedTuple):
    """An estimator, and its fit in a problem's coordinates."""

    key: Hashable
    model: Any
    fit: Float64Array


def score_dense_fits(
    X: TableLike,
    problem: LeastSquaresProblem,
    candidates: list[Candidate],
    criteria: Float64Array,
    nearest: list[Int64Array],
) -> Float64Array:
    """Judge the fits that no small space holds by their expected error, and refuse those that nothing can judge.

    The best of the other fits has both a criterion and an expected error, which puts the two on one scale.
    """
    target = problem.vectors[-1]
    room = problem.n_rows - problem.fixed_rank
    families = [
        Ridges.from_predictors(problem.vectors[:-1] * scales, target, room)
        for scales in (problem.lengths[:-1, None], 1.0)
    ]
    risks = np.array([_estimate_ridge_risk(families, own.fit) for own in candidates])
    if all(
        families[0].is_least_squares(own.fit)
        for own, risk in zip(candidates, risks, strict=True)
        if risk < np.inf
    ):
        risks[:] = np.inf  # Least squares on every column is near its own space.

    best = int(np.argmin(np.where(np.isinf(risks), criteria, np.inf)))
    by_size = np.array(
        [estimate_prediction_error(1.0, max(room - size, 1), problem.n_rows) for size in range(room + 1)]
    )
    best_risk = float(
        score_fits(problem, candidates[best].fit[None], [nearest[best]], by_size, np.zeros(1), np.max)[0][0]
    )
    if (
        families[1].least_risk() < best_risk
    ):  # The signal is dense, and the criterion would shrink a lasso too far.
        risks = np.minimum(risks, [_estimate_lasso_risk(problem, own) for own in candidates])
    least_risk = min(best_risk, risks.min())
    for own in (own for own, risk in zip(candidates, risks, strict=True) if np.isinf(risk)):
        # A fit that is worse on its own rows than the best is on new ones loses anyway.
        if np.square(target - own.fit).sum() < least_risk and _is_nonlinear(X, own, families[1], least_risk):
            raise InputError(
                f"Estimator {own.key!r} is far from every linear model of X, so this criterion cannot judge it: a close "
                "fit to these rows may be skill or memory. Leave it out, or compare it on held-out rows."
                + " With fit_intercept=False, an intercept is that far too."
                * (not problem.fixed_rank)
            )
    return np.where(np.isinf(risks), criteria, risks * criteria[best] / best_risk)


def _estimate_ridge_risk(families: list[Ridges], fit: Float64Array) -> float:
    """Infinite unless the fit is a ridge's, on the columns as they are or standardized."""
    return next(
        (own.risk(penalty) for own in families if (penalty := own.penalty_of(fit)) is not None), np.inf
    )


def _estimate_lasso_risk(problem: LeastSquaresProblem, candidate: Candidate) -> float:
    """Infinite unless a fit has zeros, and shrinks all else towards 0. Its degrees are then at most its columns."""
    coefficients = np.ravel(getattr(candidate.model, "coef_", ()))
    if len(coefficients) <= problem.columns.max(initial=0):
        return np.inf
    coefficients = coefficients[problem.columns]
    used = np.flatnonzero(coefficients)
    residuals = problem.vectors[-1] - candidate.fit
    pulls = problem.vectors[used] @ residuals * np.sign(coefficients[used])
    degrees = problem.n_rows - problem.fixed_rank - len(used)
    if (
        len(used) == len(problem)
        or (pulls < _MIN_PULL).any()
        or degrees < _MIN_FREE_FRACTION * problem.n_rows
    ):
        return np.inf
    return estimate_prediction_error(residuals @ residuals, degrees, problem.n_rows)


def _is_nonlinear(X: TableLike, candidate: Candidate, ridges: Ridges, least_risk: float) -> bool:
    """Where columns outnumber rows, any predictions are linear in them. An estimator is then tried between its rows."""
    if len(ridges.squares) < ridges.room:
        return ridges.outside(candidate.fit) > _NEGLIGIBLE * least_risk
    frame = as_frame(X)
    if not hasattr(candidate.model, "predict") or not all(map(is_numeric, frame.dtypes)):
        return False
    ends = frame.to_numpy(dtype=np.float64)
    middles = (ends + ends[::-1]) / 2
    between = pd.DataFrame(middles, columns=frame.columns) if hasattr(X, "columns") else middles
    at_ends, at_middles = (np.ravel(candidate.model.predict(own)) for own in (X, between))
    return bool(np.var(at_middles - (at_ends + at_ends[::-1]) / 2) > _NEGLIGIBLE**2 * np.var(at_ends))
