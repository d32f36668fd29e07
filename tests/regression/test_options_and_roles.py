"""Forced terms, invalid options, scikit-learn's selectors, and the memory of interactions."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from samples import family_target
from scipy.stats import chi2
from sklearn.feature_selection import SelectFromModel
from statsmodels.genmod import families

from penselect import (
    InputError,
    SubsetClassifier,
    SubsetRegressor,
    TunedLasso,
    load_result,
    select_subset,
    summarize,
    tune_lasso,
)
from penselect.report.describe import describe

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(400, 3)), columns=["age", "dose", "alk.phos"])
TABLE.insert(0, "site", RNG.choice(list("abc"), 400))
TABLE["trt"] = RNG.integers(1, 3, 400)
TARGET = TABLE["dose"].rename("y") + RNG.normal(size=400)


@pytest.mark.parametrize("forced", ["trt", "site"])
@pytest.mark.parametrize(
    ("family", "reference_family"),
    [("gaussian", families.Gaussian), ("binomial", families.Binomial), ("poisson", families.Poisson)],
)
def test_a_forced_term_has_the_pvalue_of_its_likelihood_ratio(family, reference_family, forced):
    table = TABLE.assign(y=family_target(np.random.default_rng(1), family, 0.8 * TABLE["dose"]))
    fit = select_subset(TABLE, table["y"], family=family, include=forced)
    full, reduced = (
        smf.glm(f"y ~ dose + {terms}", table, family=reference_family()).fit() for terms in (forced, "1")
    )
    expected = chi2.sf((reduced.deviance - full.deviance) / full.scale, reduced.df_resid - full.df_resid)
    row = fit.candidates.set_index("column").loc[forced]
    assert (fit.forced, row["forced"], np.isnan(row["probability"])) == ((forced,), True, True)
    # Gaussian and Poisson tests are also held to a sandwich variance, which can only raise the p-value.
    assert row["pvalue"] == pytest.approx(expected, abs=0.005 if family == "binomial" else 0.05)


def test_a_forced_term_is_not_announced_as_an_effect(tmp_path):
    fit = select_subset(TABLE, TARGET, include="trt")
    first, second, *_ = summarize(fit).splitlines()
    assert first.startswith(
        "Selected 1 of 4 columns, from 400 rows: dose. Forced into the model: trt (p = 0."
    )
    assert second == "Other things equal, y rises with dose."
    assert fit.coefficient_table["role"].tolist() == ["selected", "forced"]
    assert "adjusted for trt" in describe(fit).methods.paragraph
    (tmp_path / "result.json").write_text(describe(fit).to_json())
    assert summarize(load_result(tmp_path)) == summarize(fit)
    assert "Forced into the model: trt." in tune_lasso(TABLE, TARGET, include="trt").summary()


@pytest.mark.parametrize(
    ("function", "option"),
    [
        (select_subset, "time_series"),
        (select_subset, "interactions"),
        (select_subset, "fit_intercept"),
        (tune_lasso, "refit"),
    ],
)
def test_a_string_is_no_boolean(function, option):
    with pytest.raises(InputError, match=f"{option} must be one of"):
        function(TABLE, TARGET, **{option: "no"})


@pytest.mark.parametrize(
    "estimator",
    [SubsetRegressor(), SubsetRegressor(interactions=True), SubsetClassifier(), TunedLasso(refit=True)],
)
def test_select_from_model_takes_factors(estimator):
    table = TABLE.assign(id=np.arange(400))
    target = TARGET + 2 * (TABLE["site"] == "c")
    selector = SelectFromModel(estimator, threshold=1e-9).fit(
        table, target > 1 if isinstance(estimator, SubsetClassifier) else target
    )
    assert selector.get_feature_names_out().tolist() == ["site", "dose"]
    fitted = selector.estimator_
    coefficients = dict(zip(fitted.result_.columns, fitted.result_.coefficients, strict=True))
    assert fitted.coef_names_[:3] == ["site=c", "age", "dose"]
    assert fitted.coef_.tolist() == [coefficients.get(name, 0) for name in fitted.coef_names_]


def test_a_formula_suggests_backticks():
    with pytest.raises(InputError, match=r"as in log\(`alk.phos`\)"):
        select_subset(TABLE, TARGET, formula="exp(alk.phos) + dose")
    assert select_subset(TABLE, TARGET, formula="exp(`alk.phos`) + dose").selected == ["dose"]


@pytest.mark.parametrize("fit", [select_subset, SubsetRegressor().fit, SubsetClassifier().fit])
def test_a_structured_target_is_refused(fit):
    with pytest.raises(InputError, match="fields event, time"):
        fit(TABLE, np.zeros(400, dtype=[("event", "?"), ("time", "f8")]))


def test_interactions_hold_about_two_copies_of_their_products():
    values = np.random.default_rng(0).normal(size=(2000, 111))
    select_subset(values[:, :3], values[:, 0] * values[:, 1] + values[:, -1], interactions=True)  # Compiles.
    tracemalloc.start()
    fit = select_subset(
        values[:, :-1], values[:, 0] * values[:, 1] + values[:, -1], interactions=True, effort=0
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.selected == [0, 1, "0:1"]
    assert peak < 2.7 * 8 * 2000 * len(fit.columns)
