"""What a chosen model's residuals show."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from penselect._utils.sorting import find_smallest
from penselect._utils.tail_probabilities import MIN_PVALUE, convert_z_to_log_pvalue
from penselect._utils.tolerances import TINY
from penselect._utils.types import Float64Array
from penselect.models import families
from penselect.models.normal import compute_jarque_bera
from penselect.regression.estimates import Refit
from penselect.regression.selector import SubsetSelector, add_test_prior

_MAX_POINTS = 1000  # of the residuals are kept, for a figure
_EXTREME_POINTS = 20
_CLEAR_BEND = 1e-3  # the p-value, shared among the columns that were tried, from which a bend gets a remark


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The attributes of a ``SubsetFit`` that come from its residuals."""

    r_squared: float
    sigma: float
    checks: pd.DataFrame
    residuals: pd.DataFrame
    remarks: list[str]


def compute_diagnostics(choice: SubsetSelector, refit: Refit) -> Diagnosis:
    standardized = refit.standardized
    design = standardized.design
    links = refit.links
    means, variances = families.compute_moments(design.family, links)
    residuals = (design.y - means) * np.sqrt(standardized.weights / variances)
    degrees = max(len(residuals) - len(refit.evened.linear.held), 1)
    dispersion = float(residuals @ residuals) / degrees
    is_exact = design.family == "gaussian" and dispersion * degrees <= _get_rss_floor(choice)
    scaled = np.zeros(len(residuals)) if is_exact else residuals / np.sqrt(dispersion + TINY)

    bent, bend, bend_pvalue = (None, 0.0, 1.0) if is_exact else _find_strongest_curvature(choice, refit)
    checks = [("curvature" if bent is None else f"curvature in {bent}", bend, bend_pvalue)]
    if design.family == "poisson":
        checks.append(("dispersion", dispersion, float(chdtrc(degrees, dispersion * degrees))))
    if design.family != "binomial":
        checks.append(("spread against the fit", *_test_correlation(np.square(scaled), links)))
    if design.family == "gaussian":
        centered = scaled - scaled.mean()
        checks.append(
            (
                "excess kurtosis",
                float(np.mean(centered**4) - 3),
                float(chdtrc(2, compute_jarque_bera(centered))),
            )
        )
    checks.append(("memory from row to row", *_test_correlation(scaled[1:], scaled[:-1])))
    table = pd.DataFrame(checks, columns=["check", "value", "pvalue"])
    remarks = []
    if bend_pvalue < _CLEAR_BEND:
        remarks.append(
            f"The effect of {bent} is not a straight line, and a column that is related to it may be standing in for "
            "the bend. Try a curve or a log in a formula (--formula)."
        )
    return Diagnosis(
        r_squared=_compute_explained_deviance(choice, refit),
        sigma=1.0 if design.family == "binomial" else 0.0 if is_exact else dispersion**0.5,
        checks=table.assign(pvalue=table["pvalue"].clip(lower=MIN_PVALUE)),
        residuals=_sample_residual_rows(means, scaled),
        remarks=remarks,
    )


def _get_rss_floor(choice: SubsetSelector) -> float:
    problem = choice.setup.problem
    return problem.floor * problem.total if problem.total else np.inf


def _compute_explained_deviance(choice: SubsetSelector, refit: Refit) -> float:
    """The share of the deviance of the model with no column."""
    own = refit.standardized
    design = own.design
    links = own.offset + own.level
    if design.family == "binomial" and design.offset is not None:  # Its level is then only near the best.
        empty = own.regression(np.array([int(design.has_intercept)]))
        links = empty.links(empty.fit(np.zeros(0, dtype=bool)))
    before, after = (
        families.compute_deviance(design.family, design.y, at, own.weights) for at in (links, refit.links)
    )
    return 1 - after / before if before > 0 and len(own.columns) else 0.0


def _find_strongest_curvature(choice: SubsetSelector, refit: Refit) -> tuple[Hashable | None, float, float]:
    """The column whose square adds most, its partial correlation, and its p-value among all tried."""
    standardized = refit.standardized
    design = standardized.design
    both = standardized.with_squares()
    first = np.arange(len(standardized.lines), len(both.lines) + 1)
    scores = choice.tester(both, add_test_prior(both.regression(first)), weighs_counts=True).weigh(
        np.zeros(len(first) - 1, dtype=bool)
    )
    if np.isnan(scores.z).all():
        return None, 0.0, 1.0
    best = int(np.nanargmax(scores.z))
    size = np.sqrt(scores.linear.gains[best] / (scores.linear.rss + TINY))
    sign = np.sign(scores.linear.lines[first[best]] @ scores.linear.residuals)
    pvalue = np.exp(convert_z_to_log_pvalue(scores.z[best])) * np.count_nonzero(~np.isnan(scores.z))
    return design.names[standardized.columns[best]], float(sign * size), min(float(pvalue), 1.0)


def _test_correlation(one: Float64Array, other: Float64Array) -> tuple[float, float]:
    """With its p-value, were the rows independent."""
    if not (np.ptp(one) and np.ptp(other)):
        return 0.0, 1.0
    one = one - one.mean()
    other = other - other.mean()
    value = float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + TINY))
    return value, float(chdtrc(1, len(one) * value**2))


def _sample_residual_rows(means: Float64Array, residuals: Float64Array) -> pd.DataFrame:
    """Evenly spaced rows, and those with the largest residuals."""
    rows = np.arange(len(means))
    if len(rows) > _MAX_POINTS:
        extreme = find_smallest(-np.abs(residuals), _EXTREME_POINTS)
        rows = np.union1d(
            np.linspace(0, len(rows) - 1, _MAX_POINTS - _EXTREME_POINTS).astype(np.int64), extreme
        )
    rows = rows[np.argsort(means[rows], kind="stable")]
    return pd.DataFrame({"fitted": means[rows], "residual": residuals[rows]})
