"""Diagnostics of the slope heuristic."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from penselect.graph.neighborhood import Neighborhood
from penselect.plot.style import BLUE, GRAY, GREEN, RED, prepare_axes
from penselect.slope.heuristic import SlopeChoice
from penselect.slope.robust import fit_tails


def plot_path(choice: SlopeChoice | Neighborhood, ax: Axes | None = None) -> Axes:
    """The selected complexity against the penalty's constant, with the minimal constant and its double.

    Parameters
    ----------
    choice : SlopeChoice or Neighborhood
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes
    """
    ax = prepare_axes(ax)
    path = choice.path
    minimal = choice.constant / (2 if isinstance(choice, Neighborhood) else 1)
    if path is not None:
        end = 5 * minimal or 1.2 * path.constants[-1] or 1.0
        shown = path.constants < end
        steps = np.append(path.complexities[shown], path.complexities[shown][-1])
        ax.step(np.append(path.constants[shown], end), steps, where="post", color=BLUE)
    ax.axvline(minimal, color=GRAY, linestyle=":", label="minimal constant")
    ax.axvline(2 * minimal, color=RED, linestyle="--", label="constant used")
    ax.set(xlabel="Constant", ylabel="Selected complexity", ylim=(0, None))
    ax.legend(frameon=False)
    return ax


def plot_slope(
    choice: SlopeChoice, ax: Axes | None = None, *, larger: tuple[ArrayLike, ArrayLike] | None = None
) -> Axes:
    """The contrast against the shape, with the calibrated line.

    Parameters
    ----------
    choice : SlopeChoice
    ax : Axes, optional
        By default those of a new figure.
    larger : pair of arrays, optional
        The contrasts and shapes of models for validation.

    Returns
    -------
    Axes
    """
    ax = prepare_axes(ax)
    tails = choice.tails
    ax.plot(choice.shape, choice.contrast, ".", color=BLUE)
    ax.plot(
        choice.shape[choice.selected],
        choice.contrast[choice.selected],
        "o",
        color=RED,
        fillstyle="none",
        ms=10,
        label="selected",
    )
    if larger is not None:
        ax.plot(larger[1], larger[0], "s", color=GREEN, label="larger models")
    height = choice.contrast[choice.path.models[0]] + choice.constant * choice.shape[choice.path.models[0]]
    if choice.method == "regression" and tails and tails.chosen is not None:
        height = -tails.intercepts[tails.chosen]
    ends = np.array(ax.get_xlim())
    ax.plot(ends, height - choice.constant * ends, color=GRAY, zorder=1, label=f"slope {choice.constant:.3g}")
    ax.set(xlabel="Shape", ylabel="Contrast")
    ax.legend(frameon=False)
    return ax


def plot_choices(choice: SlopeChoice, ax: Axes | None = None) -> Axes:
    """The complexity selected by each tail's robust slope. A long flat run is a stable choice.

    Parameters
    ----------
    choice : SlopeChoice
    ax : Axes, optional
        By default those of a new figure.

    Returns
    -------
    Axes
    """
    ax = prepare_axes(ax)
    tails = choice.tails or fit_tails(choice.contrast, choice.shape, choice.path)
    ax.plot(tails.first_shapes, choice.complexity[tails.choices], ".-", color=BLUE, drawstyle="steps-mid")
    if tails.chosen is not None:
        ax.axvline(tails.first_shapes[tails.chosen], color=RED, linestyle="--", label="tail used")
        ax.legend(frameon=False)
    ax.set(xlabel="Smallest shape in the regression", ylabel="Selected complexity", ylim=(0, None))
    return ax
