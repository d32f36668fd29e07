"""The options, fits, results and estimators of regressions."""
