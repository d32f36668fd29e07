"""One figure per function. Each draws on the matplotlib ``ax`` that it is given, or on a new one, and returns it."""

from penselect.plot.calibration import plot_choices, plot_path, plot_slope
from penselect.plot.distributions import plot_effect, plot_table
from penselect.plot.matrix import plot_matrix
from penselect.plot.network import plot_condition, plot_graph
from penselect.plot.regression import plot_coefficients, plot_criterion, plot_residuals
from penselect.plot.spikes import plot_correlogram

__all__ = [
    "plot_choices",
    "plot_coefficients",
    "plot_condition",
    "plot_correlogram",
    "plot_criterion",
    "plot_effect",
    "plot_graph",
    "plot_matrix",
    "plot_path",
    "plot_residuals",
    "plot_slope",
    "plot_table",
]
