"""Figures of a chosen regression."""

from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from penselect._utils.types import Float64Array
from penselect.errors import InputError
from penselect.plot.fonts import apply_fallback_fonts
from penselect.plot.names import format_label, format_labels, wrap_label
from penselect.plot.style import BLUE, GRAY, RED, SIGN_COLORS, prepare_axes
from penselect.regression.fit import LassoFit, LinearFit, SubsetFit

MAX_EFFECTS = 30
_MAX_LEVELS = 5  # A term with more columns gets one line for them all.
_RUNNING_MEANS = 8
_SIZES_PAST = 8  # The criterion's scale is set by so many sizes past its minimum.
_LASSO_RISE = 0.5  # A lasso's is set by the knots within this share of the least value.


class _Fitted(Protocol):
    result_: LinearFit


class _Effect(NamedTuple):
    """One line of the figure. A whole factor's effect has no sign and no interval."""

    name: object
    value: float
    low: float = np.nan
    high: float = np.nan
    is_whole: bool = False


def _get_fit(fit: LinearFit | _Fitted) -> LinearFit:
    return fit if isinstance(fit, LinearFit) else fit.result_


def plot_criterion(fit: LinearFit | _Fitted, ax: Axes | None = None) -> Axes:
    """The criterion by size for a subset, or by alpha for a lasso, on a scale that shows its minimum.

    Parameters
    ----------
    fit : SubsetFit, LassoFit or fitted estimator
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes
    """
    ax = prepare_axes(ax)
    fit = _get_fit(fit)
    if isinstance(fit, SubsetFit):
        _draw_criterion_by_size(fit, ax)
    else:
        assert isinstance(fit, LassoFit)
        _draw_criterion_by_alpha(fit, ax)
    ax.legend(
        frameon=False, fontsize=8, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, columnspacing=1
    )
    return ax


def _draw_criterion_by_size(fit: SubsetFit, ax: Axes) -> None:
    best = int(fit.by_size["criterion"].to_numpy().argmin())
    table = fit.by_size.iloc[: best + _SIZES_PAST + 1]
    sizes, values = table["size"].to_numpy(), table["criterion"].to_numpy()
    ax.plot(sizes, values, color=GRAY, lw=1)
    for exact, fill, words in ((True, BLUE, "best of its size"), (False, "white", "best found")):
        if len(part := table[table["exact"] == exact]):
            ax.plot(part["size"], part["criterion"], "o", color=BLUE, mfc=fill, ms=5, label=words)
    ax.axvline(sizes[best], color=RED, linestyle="--", lw=1, label="lowest criterion")
    if fit.alpha is not None and len(fit.coefficient_table) != sizes[best]:
        ax.axvline(len(fit.coefficient_table), color="black", linestyle=":", lw=1, label="after the tests")
    _limit_y_axis(ax, sizes, values, values[best if best + 2 < len(values) else max(best - 2, 0) :])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Coefficients in the model", ylabel="Criterion")


def _draw_criterion_by_alpha(fit: LassoFit, ax: Axes) -> None:
    is_own = "lasso_criterion" in fit.path
    alphas, values = (
        fit.path["alpha"].to_numpy(),
        fit.path["lasso_criterion" if is_own else "criterion"].to_numpy(),
    )
    ax.plot(alphas, values, ".-", color=BLUE)
    ax.axvline(fit.alpha, color=RED, linestyle="--", lw=1, label="chosen")
    ax.set_xscale("symlog", linthresh=alphas[alphas > 0].min(initial=alphas.max() or 1.0), linscale=0.3)
    _limit_y_axis(ax, alphas, values, values[values <= (1 + _LASSO_RISE) * values.min()])
    words = "Criterion of the lasso's fit" if is_own else "Criterion of the refitted columns"
    ax.set(xlabel="Alpha: more shrinkage to the right", ylabel=words)


def _limit_y_axis(ax: Axes, indices: Float64Array, values: Float64Array, shown: Float64Array) -> None:
    """Keep some values in sight. Those far above would flatten the minimum, so they get a mark at the top."""
    if (spread := np.ptp(shown[np.isfinite(shown)])) > 0:
        top = shown.min() + 1.3 * spread
        ax.set_ylim(shown.min() - 0.1 * spread, top)
        if (is_above := values > top).any():
            ax.plot(
                indices[is_above],
                [top] * is_above.sum(),
                "^",
                color=GRAY,
                ms=4,
                clip_on=False,
                label="off the scale",
            )


def plot_coefficients(fit: LinearFit | _Fitted, ax: Axes | None = None) -> Axes:
    """The standardized effects, largest first, with their 95% intervals. A lasso's have none.

    Parameters
    ----------
    fit : LinearFit or fitted estimator
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes
    """
    ax = prepare_axes(ax)
    fit = _get_fit(fit)
    effects = list_effects(fit)
    shown = effects[:MAX_EFFECTS]
    for index, own in enumerate(shown):
        color = GRAY if own.is_whole else SIGN_COLORS[int(np.sign(np.nan_to_num(own.value)))]
        ax.plot([own.low, own.high], [index, index], color=color, solid_capstyle="butt")
        ax.plot(own.value, index, "D" if own.is_whole else "o", color=color, zorder=3)
    if not shown:
        ax.text(
            0.5, 0.5, "No column was selected", ha="center", backgroundcolor="white", transform=ax.transAxes
        )
    ax.set_yticks(
        range(len(shown)), format_labels(own.name for own in shown), fontsize=9 if len(shown) < 20 else 7
    )
    ax.axvline(0, color="black", lw=0.8, zorder=1)
    words = _format_effect_label(fit) + f" (the {len(shown)} largest of {len(effects)})" * (
        len(shown) < len(effects)
    )
    ax.set_xlabel(wrap_label(words, 56))
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    return apply_fallback_fonts(ax)


def list_effects(fit: LinearFit) -> list[_Effect]:
    """A term's lines stay together, and the terms go by the size of their whole effect."""
    table = fit.coefficient_table
    values = table.get("effect", table["coefficient"]).to_numpy()
    bounds = table.reindex(columns=["effect_low", "effect_high"]).to_numpy(dtype=float)
    sizes = getattr(fit, "candidates", pd.DataFrame()).get("effect_size")
    by_term = []
    start = 0
    for index in np.flatnonzero(fit.support).tolist():
        term = fit.terms[index]
        own = range(start, start := start + len(term.columns))
        size = np.linalg.norm(np.nan_to_num(values[own])) if sizes is None else sizes.iloc[index]
        lines = [_Effect(table["column"].iloc[line], values[line], *bounds[line]) for line in own]
        if len(own) > _MAX_LEVELS and "effect" in table:
            lines = [_Effect(f"{term.name} (as a whole)", float(size), is_whole=True)]
        by_term.append((-np.nan_to_num(size), index, lines))
    return [line for *_, lines in sorted(by_term) for line in lines]


def _format_effect_label(fit: LinearFit) -> str:
    if "effect" not in fit.coefficient_table:
        return "Coefficient"
    target = format_label(fit.target)
    if not isinstance(fit, SubsetFit) or fit.family == "gaussian":
        return f"Effect on {target}, with both sides in standard deviations"
    scale = (
        f"log odds of {target} = {format_label(fit.classes[1])}" if fit.classes else f"log rate of {target}"
    )
    return f"Change in the {scale}, for one standard deviation of the column"


def plot_residuals(fit: LinearFit | _Fitted, ax: Axes | None = None) -> Axes:
    """The standardized residuals against the fit, with their running mean.

    Parameters
    ----------
    fit : SubsetFit or fitted estimator
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes
    """
    fit = _get_fit(fit)
    if not isinstance(fit, SubsetFit) or not len(fit.residuals):
        raise InputError("This result holds no residuals. Those of select_subset do.")
    ax = prepare_axes(ax)
    points = fit.residuals
    means = points.groupby(np.arange(len(points)) * _RUNNING_MEANS // len(points)).mean()
    ax.scatter(points["fitted"], points["residual"], s=8, color=GRAY, alpha=0.5, linewidths=0)
    ax.plot(means["fitted"], means["residual"], "o-", color=BLUE, ms=3)
    ax.axhline(0, color="black", lw=0.8)
    fitted = (
        f"chance of {format_label(fit.target)} = {format_label(fit.classes[1])}"
        if fit.classes
        else format_label(fit.target)
    )
    ax.set(xlabel=wrap_label(f"Fitted {fitted}", 40), ylabel="Standardized residual")
    return apply_fallback_fonts(ax)
