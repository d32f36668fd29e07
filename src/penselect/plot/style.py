"""What all figures share: colors that suit color-blind readers, and axes."""

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

# Okabe and Ito's palette.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GRAY = "#777777"
SERIES = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GRAY)
SIGN_COLORS = {1: BLUE, -1: RED, 0: GRAY}
SIGN_WORDS = {1: "positive", -1: "negative", 0: "no one sign"}
SIGNED = LinearSegmentedColormap.from_list("signed", [RED, "white", BLUE])
UNSIGNED = LinearSegmentedColormap.from_list("unsigned", ["black", "white", "black"])

TINTS = ("#77AADD", "#EE8866", "#EEDD88", "#44BB99", "#FFAABB", "#99DDFF", "#BBCC33", "#DDDDDD", "#AAAA00")
"""Paul Tol's light palette, on which black text can be read."""


def prepare_axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure, without the top and right frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def create_panels(
    columns: int = 1, rows: int = 1, size: tuple[float, float] = (4.6, 3.8)
) -> tuple[Figure, list[Axes]]:
    """A figure that needs no screen, and its axes. ``size`` is each panel's, in inches."""
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [prepare_axes(ax) for ax in figure.subplots(rows, columns, squeeze=False).ravel()]
