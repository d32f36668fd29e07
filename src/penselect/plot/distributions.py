"""One column's fitted law: against one neighbor, or as its table."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from rich.cells import cell_len

from penselect.graph.neighborhood import Neighborhood
from penselect.plot.fonts import apply_fallback_fonts
from penselect.plot.names import format_label, format_labels, wrap_label
from penselect.plot.style import BLUE, SERIES, prepare_axes

_MAX_BARS = 24
_MAX_TICKS = 12
_LEVEL_CELLS = 18
_CELLS_ACROSS = 28  # Levels whose names take more are slanted.
_AXIS_CELLS = 24


def plot_effect(neighborhood: Neighborhood, neighbor: Hashable, ax: Axes | None = None) -> Axes:
    """A column's fitted mean, or its levels' chances, against one neighbor, with the others at their averages.

    Parameters
    ----------
    neighborhood : Neighborhood
    neighbor : name
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes
    """
    return draw_effect(neighborhood, neighbor, prepare_axes(ax), [neighborhood.site, *neighborhood.neighbors])


def draw_effect(neighborhood: Neighborhood, neighbor: Hashable, ax: Axes, names: Sequence[Hashable]) -> Axes:
    """The two columns are labeled as they would be among all the ``names``."""
    fitted = neighborhood.effect_of(neighbor)
    equation = neighborhood.equation
    kind = equation.neighbor_scales[neighborhood.neighbors.index(neighbor)].kind if equation else "nominal"
    x = fitted.index.to_numpy(float) if kind == "continuous" else np.arange(len(fitted))
    style = {"continuous": "-", "ordinal": "o-", "nominal": "o-" if len(x) == 2 else "o"}[kind]
    names = list(dict.fromkeys([*names, neighborhood.site, neighbor]))
    short = dict(zip(names, format_labels(names), strict=True))
    own_name, other_name = short[neighborhood.site], short[neighbor]
    levels = neighborhood.levels
    words = f"Mean {own_name}"
    if neighborhood.kind == "continuous":
        ax.plot(x, fitted["mean"], style, color=BLUE, ms=4)
    elif len(levels) == 2:
        ax.plot(x, fitted.iloc[:, 1], style, color=BLUE, ms=4)
        ax.set_ylim(0, 1.08 * fitted.iloc[:, 1].max())
        words = f"Chance of {own_name} = {format_label(levels[1], _LEVEL_CELLS)}"
    elif neighborhood.kind == "ordinal":
        is_numeric = levels.dtype.kind in "iuf"
        ax.plot(
            x, fitted.to_numpy() @ (levels if is_numeric else np.arange(len(levels))), style, color=BLUE, ms=4
        )
        if not is_numeric:
            ax.set_yticks(range(len(levels)), format_labels(levels, _LEVEL_CELLS))
    else:
        changing = np.sort(np.argsort(-np.ptp(fitted.to_numpy(), axis=0), kind="stable")[: len(SERIES)])
        lines = [
            ax.plot(x, fitted.iloc[:, own], style, color=color, ms=4)[0]
            for own, color in zip(changing, SERIES, strict=False)
        ]
        ax.legend(
            lines,
            format_labels(levels[changing], _LEVEL_CELLS),
            frameon=False,
            fontsize=7,
            loc="center left",
            bbox_to_anchor=(1, 0.5),
        )
        words = f"Chance of each {own_name}"
    if kind != "continuous":
        _label_levels(ax, fitted.index)
    ax.set(xlabel=wrap_label(other_name, _AXIS_CELLS), ylabel=wrap_label(words, _AXIS_CELLS))
    return apply_fallback_fonts(ax)


def _label_levels(ax: Axes, levels: pd.Index) -> None:
    shown = range(0, len(levels), -(-len(levels) // _MAX_TICKS))
    names = format_labels(
        (f"{own:g}" if isinstance(own, float) else own for own in levels[shown]), _LEVEL_CELLS
    )
    if len(names) * max(map(cell_len, names)) > _CELLS_ACROSS:
        ax.set_xticks(shown, names, rotation=40, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(shown, names)
    ax.set_xlim(-0.3, len(levels) - 0.7)


def plot_table(neighborhood: Neighborhood, ax: Axes | None = None) -> Axes:
    """A site's probabilities in the commonest configurations of its neighbors, with each one's count.

    Parameters
    ----------
    neighborhood : Neighborhood
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes
    """
    ax = prepare_axes(ax)
    table = neighborhood.table
    table = table[table["count"].rank(method="first", ascending=False) <= _MAX_BARS]
    rows = np.arange(len(table))
    left = np.zeros(len(table))
    # Of two levels, the later one alone tells all, and its bars stay legible when it is rare.
    shown = list(enumerate(neighborhood.levels, 1))[len(neighborhood.levels) == 2 :]
    bars = []
    for index, (column, _) in enumerate(shown):
        bars.append(
            ax.barh(
                rows, table.iloc[:, column], left=left, color=SERIES[index % len(SERIES)], edgecolor="white"
            )
        )
        left += table.iloc[:, column]
    if len(shown) > 1:
        ax.legend(
            bars,
            [format_label(level) for _, level in shown],
            frameon=False,
            fontsize=8,
            loc="center left",
            bbox_to_anchor=(1, 0.5),
        )
    names = (
        [
            ", ".join("gap" if pd.isna(level) else format_label(level) for level in line)
            for line in table.index
        ]
        if neighborhood.neighbors
        else ["all"]
    )
    ax.set_yticks(
        rows,
        [f"{name}  (n = {count:,})" for name, count in zip(names, table["count"], strict=False)],
        fontsize=8,
    )
    ax.set_title(
        wrap_label("Given " + ", ".join(format_labels(neighborhood.neighbors)), 60)
        if neighborhood.neighbors
        else "No neighbors",
        fontsize=9,
    )
    ax.set_xlabel(
        f"P({format_label(neighborhood.site)}{f' = {format_label(shown[0][1])}' if len(shown) == 1 else ''})"
    )
    ax.invert_yaxis()
    return apply_fallback_fonts(ax)
