"""Figures of spike times."""

from collections.abc import Hashable, Mapping

from matplotlib.axes import Axes

from penselect._utils.validation import format_name
from penselect.comparison.compare import Comparison
from penselect.graph.result import Graph
from penselect.plot.fonts import apply_fallback_fonts
from penselect.plot.names import format_label, format_labels
from penselect.plot.network import FittedGraph, get_graph
from penselect.plot.style import GRAY, ORANGE, SERIES, prepare_axes
from penselect.spikes.curves import Curve, compute_raw_curve, compute_tested_curves, describe_pair
from penselect.spikes.trains import SpikeTrains

_MILLISECONDS = 1000
_UNIT_CELLS = 12


def plot_correlogram(
    spikes: SpikeTrains,
    source: Hashable,
    target: Hashable,
    ax: Axes | None = None,
    *,
    width: float = 0.001,
    reach: float = 0.05,
    result: Graph | Comparison | FittedGraph | None = None,
) -> Axes:
    """The target's rate around each spike of the source.

    Parameters
    ----------
    spikes : SpikeTrains
    source, target : unit
    ax : Axes, optional
        By default those of a new figure.
    width, reach : float
        Of a bin, and the longest lag, in seconds.
    result : Graph or Comparison, optional
        One of these spikes. The figure then has its baseline, the window that it tested and its verdict, with a curve
        for each condition. It sets the bins itself.

    Returns
    -------
    Axes
    """
    ax = prepare_axes(ax)
    if result is None:
        return draw_correlogram(
            {"": compute_raw_curve(spikes, source, target, width, reach)}, source, target, ax
        )
    result = result if isinstance(result, Comparison) else get_graph(result)
    (curves,) = compute_tested_curves(spikes, result, [(source, target)])
    draw_correlogram(curves, source, target, ax, describe_pair(result, source, target))
    ax.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return apply_fallback_fonts(ax)


def draw_correlogram(
    curves: Mapping[str, Curve], source: Hashable, target: Hashable, ax: Axes, title: str = ""
) -> Axes:
    """One curve for each condition, by its name. The parts have labels, for a legend."""
    is_alone = len(curves) == 1
    for index, (name, curve) in enumerate(zip(format_labels(curves), curves.values(), strict=True)):
        lags = _MILLISECONDS * curve.edges
        color = SERIES[index % len(SERIES)]
        if is_alone:
            ax.stairs(curve.rates, lags, fill=True, color=color, alpha=0.75, lw=0, label="observed")
        else:
            ax.stairs(curve.rates, lags, baseline=None, color=color, lw=1, label=f" {name}")
        if curve.baseline is not None:
            middles = (lags[1:] + lags[:-1]) / 2
            ax.plot(middles, curve.baseline, "--", color="black" if is_alone else color, lw=1)
    if curve.window is not None:
        ax.plot([], [], "--", color="black", lw=1, label="baseline")
        start, end = (_MILLISECONDS * lag for lag in curve.window)
        ax.axvspan(start, end, color=ORANGE, alpha=0.25, lw=0, zorder=0, label="tested window")
    ax.axvline(0, color=GRAY, lw=0.6)
    source_name, target_name = format_labels(
        [format_name(source, "unit"), format_name(target, "unit")], _UNIT_CELLS
    )
    ax.set(xlabel=f"ms from a spike of {source_name}", ylabel=f"Rate of {target_name} (Hz)")
    ax.set(xlim=(lags[0], lags[-1]), ylim=(0, None))
    ax.set_title("\n".join(format_label(line, 44) for line in title.splitlines()), fontsize=8)
    return apply_fallback_fonts(ax)
