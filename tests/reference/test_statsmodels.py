"""The coefficients, reference levels, ratios, predictions and R^2 of a regression equal those of statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import family_target

from penselect import read_table, select_subset, tune_lasso

FAMILIES = {
    "gaussian": sm.families.Gaussian,
    "binomial": sm.families.Binomial,
    "poisson": sm.families.Poisson,
}
RATIO_NAMES = {"binomial": "odds_ratio", "poisson": "rate_ratio"}
ROW_COUNT = 400

every_family = pytest.mark.parametrize("family", FAMILIES)


def fit_reference(design, target, family, *, intercept=True, **options):
    design = design.astype(float).assign(**{"intercept": 1.0} if intercept else {})
    return sm.GLM(np.asarray(target, dtype=float), design, FAMILIES[family](), **options).fit(tol=1e-12)


def assert_matches(fit, reference, predictions):
    """Compare all that ``fit`` reports with ``reference``, whose columns have the names of the fit's."""
    table = fit.coefficient_table.set_index("column")
    is_aliased = table["low"].isna()
    assert (table["coefficient"][is_aliased] == 0).all()
    table = table[~is_aliased]
    expected = reference.params.drop("intercept", errors="ignore")
    assert sorted(table.index) == sorted(expected.index)
    assert ((table["coefficient"] - expected).abs() / reference.bse).max() < 1e-3
    assert fit.intercept == pytest.approx(
        reference.params.get("intercept", 0), abs=1e-3 * reference.bse.get("intercept", 0)
    )
    if ratio_name := RATIO_NAMES.get(fit.family):
        np.testing.assert_allclose(table[ratio_name], np.exp(expected[table.index]), rtol=1e-4)
    np.testing.assert_allclose(predictions, reference.fittedvalues, rtol=1e-4, atol=1e-6)
    if "intercept" in reference.params:
        assert fit.r_squared == pytest.approx(1 - reference.deviance / reference.null_deviance, abs=1e-5)


def make_indicators(column, levels):
    return pd.DataFrame({f"{column.name}={level}": column.astype(object) == level for level in levels})


def list_levels(elements):
    return st.lists(elements, min_size=2, max_size=4, unique=True)


@st.composite
def draw_factor(draw):
    """Return a function from codes to a column, and the levels in the order that R and pandas give them."""
    levels = draw(
        st.one_of(
            list_levels(st.integers(0, 7)),
            list_levels(st.integers(-300, 300)),
            list_levels(st.sampled_from([0.5, 1.0, 2.0, 7.25])),
            list_levels(st.sampled_from(["clay", "loam", "peat", "sand"])),
            st.just([False, True]),
        )
    )
    dtypes = [pd.CategoricalDtype(levels), pd.CategoricalDtype(levels, ordered=True), "category"]
    if not isinstance(levels[0], bool):
        unused = "unused" if isinstance(levels[0], str) else -999
        dtypes.append(pd.CategoricalDtype([unused, *levels]))
    dtype = draw(st.sampled_from(dtypes + [object, "string"] * isinstance(levels[0], str)))
    ordered_levels = levels if isinstance(dtype, pd.CategoricalDtype) else sorted(levels)
    return lambda codes: pd.Series([levels[code % len(levels)] for code in codes]).astype(
        dtype
    ), ordered_levels


@every_family
@settings(max_examples=40)
@given(draw_factor(), st.booleans(), st.booleans(), st.booleans(), st.booleans(), st.integers(0, 99))
def test_a_factor_with_weights_offsets_and_interactions(
    family, factor, is_weighted, has_offset, has_interaction, has_reference, seed
):
    make_column, levels = factor
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"group": make_column(rng.integers(0, 12, ROW_COUNT)), "dose": rng.normal(3, 2, ROW_COUNT)}
    )
    offset = rng.normal(0, 0.3, ROW_COUNT) * has_offset
    weights = rng.uniform(0.5, 2, ROW_COUNT) if is_weighted else None
    is_last_level = table["group"].astype(object) == levels[-1]
    target = family_target(rng, family, offset + 0.2 * (table["dose"] - 3) + 0.6 * is_last_level)
    reference_level = levels[-1 if has_reference else 0]
    fit = select_subset(
        table.assign(shift=offset) if has_offset else table,
        target,
        family=family,
        sample_weight=weights,
        offset="shift" if has_offset else None,
        interactions=has_interaction,
        include=["group:dose"] if has_interaction else ["group", "dose"],
        reference={"group": reference_level} if has_reference else None,
        time_series=False,
    )
    indicators = make_indicators(table["group"], [level for level in levels if level != reference_level])
    products = [indicators.mul(table["dose"], axis=0).add_suffix(":dose")] * has_interaction
    design = pd.concat([indicators, table["dose"], *products], axis=1)
    reference = fit_reference(design, target, family, offset=offset, var_weights=weights)
    assert_matches(fit, reference, fit.predict(table.assign(shift=offset)))
    assert fit.coefficient_table["reference"][0] == reference_level


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.uniform(20, 80, ROW_COUNT),
            "marker": rng.lognormal(size=ROW_COUNT),
            "race": rng.integers(1, 4, ROW_COUNT),
            "sex": rng.choice(["f", "m"], ROW_COUNT),
            "years": rng.uniform(0.5, 3, ROW_COUNT),
        }
    )


def add_target(cohort, family):
    linear_predictor = 0.7 * np.log(cohort["marker"]) + (cohort["race"] == 2) - 0.5
    return cohort.assign(y=family_target(np.random.default_rng(1), family, linear_predictor))


@every_family
@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("C(race) + log(marker)", ["C(race)", "log(marker)"]),
        ("C(race) * sex + I(age ** 2)", ["C(race):sex", "I(age ** 2)"]),
        ("age * marker * sex", ["age:marker:sex"]),
        ("0 + C(race) + age", ["C(race)", "age"]),
        ("0 + C(race) + sex + age", ["C(race)", "sex", "age"]),
        ("0 + C(race) * age", ["C(race):age"]),
    ],
)
def test_formulas(cohort, family, formula, terms):
    table = add_target(cohort, family)
    fit = select_subset(table, formula=f"y ~ {formula}", family=family, include=terms, time_series=False)
    reference = smf.glm(f"y ~ {formula.replace('log', 'np.log')}", table, family=FAMILIES[family]()).fit(
        tol=1e-12
    )
    names = reference.params.index.str.replace(r"\[(?:T\.)?(\w+)\]", r"=\1", regex=True).str.replace(
        "np.", ""
    )
    design = pd.DataFrame(reference.model.exog, columns=[sort_factors(name, fit) for name in names])
    reference = fit_reference(
        design.drop(columns="Intercept", errors="ignore"), table["y"], family, intercept="Intercept" in design
    )
    assert_matches(fit, reference, fit.predict(table))


def sort_factors(name, fit):
    """Return the name of the fit's column that is a product of the same factors."""
    return next((column for column in fit.columns if set(column.split(":")) == set(name.split(":"))), name)


@every_family
def test_a_spline_predicts_as_that_of_statsmodels(cohort, family):
    table = add_target(cohort, family)
    fit = select_subset(
        table, formula="y ~ bs(age, df=5)", family=family, include="bs(age, df=5)", time_series=False
    )
    reference = smf.glm("y ~ bs(age, df=5)", table, family=FAMILIES[family]()).fit()
    np.testing.assert_allclose(fit.predict(table[:30]), reference.predict(table[:30]), rtol=1e-4, atol=1e-6)


@every_family
def test_an_aliased_column_leaves_the_other_coefficients_as_they_are(cohort, family):
    table = add_target(cohort, family).assign(months=12 * cohort["years"])
    names = ["marker", "years", "months"]
    fit = select_subset(table[names], table["y"], family=family, include=names, time_series=False)
    assert_matches(fit, fit_reference(table[names[:2]], table["y"], family), fit.predict(table))
    assert "coefficient is set to 0: months." in " ".join(fit.remarks)


def test_an_exposure(cohort):
    table = add_target(cohort, "poisson")
    fit = select_subset(table[["marker", "years"]], table["y"], exposure="years", include="marker")
    assert_matches(
        fit,
        fit_reference(table[["marker"]], table["y"], "poisson", exposure=table["years"]),
        fit.predict(table),
    )


@pytest.mark.parametrize("classes", [(1, 2), (-1, 1), (False, True), ("no", "yes"), ("Low", "High")])
def test_the_later_class_is_the_event(cohort, classes):
    events = add_target(cohort, "binomial")["y"]
    fit = select_subset(cohort[["marker"]], events.map(dict(enumerate(classes))))
    assert fit.classes == classes
    assert_matches(fit, fit_reference(cohort[["marker"]], events, "binomial"), fit.predict(cohort))


def test_sigma_and_a_refitted_lasso(cohort):
    table = add_target(cohort, "gaussian").astype({"race": "category"})
    reference = smf.ols("y ~ race + marker", table).fit()
    for function, options in ((select_subset, {}), (tune_lasso, {"refit": True})):
        fit = function(table[["race", "marker"]], table["y"], include=["race"], **options)
        np.testing.assert_allclose(
            [fit.intercept, *fit.coefficients, fit.sigma], [*reference.params, reference.scale**0.5]
        )


def test_a_level_that_only_dropped_rows_have_is_no_reference(cohort):
    table = add_target(cohort, "gaussian")
    table["y"] = table["y"].mask(table["race"] == 1)
    fit = select_subset(table, formula="y ~ C(race)")
    assert fit.coefficient_table[["column", "reference"]].to_numpy().tolist() == [["C(race)=3", 2]]


@pytest.mark.parametrize(
    ("name", "target_name", "factors", "dropped"),
    [
        ("nwtco", "rel", ["histol", "stage", "instit", "study"], ["seqno", "edrel"]),
        ("birthwt", "low", ["race"], ["bwt"]),
        ("cps1985", "log_wage", [], []),
        ("attrition", "Attrition", ["JobLevel", "StockOptionLevel"], []),
        ("pbc_five_year", "death5", ["trt", "edema"], ["id"]),
    ],
)
def test_public_tables(data, name, target_name, factors, dropped):
    table = read_table(data / f"tables/{name}.csv.gz").drop(columns=dropped).dropna()
    predictors = table.drop(columns=target_name).astype(dict.fromkeys(factors, "category"))
    fit = select_subset(predictors, table[target_name], include=factors, time_series=False, effort=0)
    design = pd.get_dummies(predictors[fit.selected], prefix_sep="=", drop_first=True)
    target = table[target_name] if fit.classes is None else table[target_name] == fit.classes[1]
    assert_matches(fit, fit_reference(design, target, fit.family), fit.predict(predictors))


def test_the_odds_ratio_of_histology_is_that_of_r(data):
    table = read_table(data / "tables/nwtco.csv.gz")
    fit = select_subset(table, formula="rel ~ C(histol) + age")
    assert fit.coefficient_table["odds_ratio"][0] == pytest.approx(6.37, abs=0.005)
