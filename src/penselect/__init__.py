"""Which variables matter, with no penalty to tune and no cross-validation."""

from importlib import import_module

__version__ = "0.1.0"

# Names load on first use, because scikit-learn and Numba take seconds to import.
# Type checkers read the same names in __init__.pyi.
_HOMES = {
    "Bootstrap": "comparison.resampling",
    "Comparison": "comparison.compare",
    "EstimatorChoice": "regression.estimator_selection",
    "Graph": "graph.result",
    "InputError": "errors",
    "InteractionGraph": "graph.estimators",
    "LassoFit": "regression.fit",
    "LinearFit": "regression.fit",
    "Neighborhood": "graph.neighborhood",
    "NeighborhoodClassifier": "graph.estimators",
    "PenaltyPath": "slope.path",
    "Raster": "spikes.raster",
    "SlopeChoice": "slope.heuristic",
    "SpikeTrains": "spikes.trains",
    "SubsetClassifier": "regression.estimators",
    "SubsetFit": "regression.fit",
    "SubsetRegressor": "regression.estimators",
    "TunedLasso": "regression.estimators",
    "Validation": "slope.heuristic",
    "best_neighborhoods": "graph.best_neighborhoods",
    "best_subsets": "regression.best_subsets",
    "bin_columns": "data.binning",
    "bootstrap_directed_graph": "spikes.directed_resampling",
    "bootstrap_graph": "comparison.resampling",
    "choose_estimator": "regression.estimator_selection",
    "compare_directed_graphs": "spikes.directed_changes",
    "compare_graphs": "comparison.compare",
    "description_stability": "comparison.stability",
    "directed_graph": "spikes.directed",
    "held_out_gain": "comparison.held_out",
    "interaction_graph": "graph.fit",
    "load_result": "report.saved",
    "model_table": "slope.table",
    "penalty_path": "slope.path",
    "read_epochs": "spikes.epochs",
    "read_series": "spikes.covariates.series",
    "read_spikes": "spikes.read",
    "read_table": "io.tables.read",
    "reproduce_papers": "reproduce.run",
    "save_result": "report.saved",
    "select_subset": "regression.select_subset",
    "slope_heuristic": "slope.heuristic",
    "split_rows": "data.splitting",
    "summarize": "report.describe",
    "timing_controls": "spikes.controls",
    "tune_lasso": "regression.lasso",
    "unknown_variance_penalty": "search.least_squares.penalty",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in ("plot", "simulate"):
        return import_module(f"penselect.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'penselect' has no attribute {name!r}")
    return getattr(import_module(f"penselect.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
