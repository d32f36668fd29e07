"""Formulas, interactions, dates, identifiers and gaps."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import regression

from penselect import InputError, SubsetRegressor, best_subsets, load_result, save_result, select_subset

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(300, 4)) + 1, columns=list("abcd")).assign(
    dose=RNG.lognormal(size=300), soil=RNG.choice(["clay", "loam", "sand"], 300)
)
NOISE = 0.5 * RNG.normal(size=300)
NEW = TABLE.iloc[:20]


def test_a_formula_with_a_transform_and_a_product():
    table = TABLE.assign(y=np.exp(np.log(TABLE["dose"]) + 2 * TABLE["a"] * (TABLE["soil"] == "sand") + NOISE))
    fit = select_subset(table, formula="log(y) ~ . + log(dose) + a:soil + b * c")
    assert set(fit.selected) == {"a", "soil", "log(dose)", "a:soil"}
    columns = {"a": table["a"], "log(dose)": np.log(table["dose"])}
    for level in ("loam", "sand"):
        columns |= {
            f"soil={level}": table["soil"] == level,
            f"a:soil={level}": table["a"] * (table["soil"] == level),
        }
    design = np.column_stack([np.ones(300), *map(columns.get, fit.coefficient_table["column"])])
    expected = np.linalg.lstsq(design, np.log(table["y"]))[0]
    np.testing.assert_allclose([fit.intercept, *fit.coefficient_table["coefficient"]], expected)
    np.testing.assert_allclose(fit.predict(NEW), design[:20] @ expected)


def test_a_product_enters_with_its_parts_and_leaves_with_either():
    y = (TABLE["a"] - 1) * (TABLE["b"] - 1) + NOISE
    model = SubsetRegressor(interactions=True).fit(TABLE, y)
    assert model.result_.selected == ["a", "b", "a:b"]
    assert model.get_feature_names_out().tolist() == ["a", "b"]
    effects = model.result_.coefficient_table.set_index("column")
    assert effects.loc["a", ["coefficient", "effect"]].tolist() == pytest.approx([-1, 0], abs=0.15)
    assert "a:b" not in select_subset(TABLE, y, interactions=True, exclude=["b"]).selected
    assert select_subset(TABLE, NOISE, interactions=True, include=["c:d"]).selected == ["c", "d", "c:d"]
    assert select_subset(TABLE, NOISE, interactions=True).selected == []


def test_a_loaded_formula_is_run_only_when_it_is_given_again(tmp_path):
    formula = "bs(a, df=4) + poly(b, 2) * soil + center(c) + C(d > 1)"
    y = (
        np.sin(2 * TABLE["a"])
        + TABLE["b"] ** 2 * (TABLE["soil"] == "clay")
        + TABLE["c"]
        + (TABLE["d"] > 1)
        + NOISE
    )
    fit = select_subset(TABLE, y, formula=formula)
    assert len(fit.selected) == 6
    np.testing.assert_allclose(fit.predict(NEW), fit.predict(TABLE)[:20])
    assert np.isfinite(fit.predict(NEW.assign(a=99.0))).all()
    save_result(fit, tmp_path, formats="png")
    loaded = load_result(tmp_path)
    assert loaded.summary() == fit.summary()
    np.testing.assert_allclose(loaded.predict(NEW, formula=formula), fit.predict(NEW))
    with pytest.raises(InputError, match="never run"):
        loaded.predict(NEW)

    saved = json.loads((tmp_path / "result.json").read_text())
    saved["terms"][0]["name"] = f"open({str(tmp_path / 'ran')!r}, 'w')"
    (tmp_path / "result.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="never run"):
        load_result(tmp_path).predict(NEW, formula=formula)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("a + nothing", "no column 'nothing'"),
        ("log(a)", r"log\(a\) cannot be computed"),
        ("a + (b", "Cannot read"),
        ("a ~ b", "y is given too"),
        ("1", "no predictor"),
        ("a | b", "no |"),
    ],
)
def test_bad_formulas_are_named(formula, cause):
    with pytest.raises(InputError, match=cause):
        select_subset(TABLE, NOISE, formula=formula)


def test_a_named_reference_level():
    y = (TABLE["soil"] == "sand") + NOISE
    first, named = (select_subset(TABLE, y, reference=own) for own in (None, {"soil": "Sand"}))
    assert first.coefficient_table["reference"].tolist() == ["clay", "clay"]
    assert named.coefficient_table[["column", "reference"]].to_numpy().tolist() == [
        ["soil=clay", "sand"],
        ["soil=loam", "sand"],
    ]
    np.testing.assert_allclose(named.predict(TABLE), first.predict(TABLE))
    with pytest.raises(InputError, match="no level 'peat'"):
        select_subset(TABLE, y, reference={"soil": "peat"})


DAYS = RNG.integers(0, 900, 300)
DATES = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(DAYS, unit="D"))


@pytest.mark.parametrize(
    "column",
    [
        DATES,
        DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        DATES.dt.date,
        DATES.dt.to_period("D"),
        DATES - DATES.min(),
        *(
            DATES.dt.strftime(own)
            for own in ("%Y-%m-%d", "%Y/%m/%d %H:%M", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y")
        ),
    ],
    ids=range(10),
)
def test_dates_are_days(column):
    table = TABLE.assign(when=column)
    fit = select_subset(table, DAYS / 100 + NOISE)
    assert fit.selected == ["when"]
    assert fit.coefficients[-1] == pytest.approx(np.polyfit(DAYS, DAYS / 100 + NOISE, 1)[0])
    np.testing.assert_allclose(fit.predict(table.iloc[:1]), fit.predict(table)[:1])


def test_unclear_dates_are_refused():
    with pytest.raises(InputError, match="day or the month"):
        select_subset({"when": DATES.dt.strftime("01/%m/%Y")}, NOISE)
    with pytest.raises(InputError, match="row 7 has 'unknown'"):
        select_subset({"when": DATES.astype(str).mask(DATES.index == 7, "unknown")}, NOISE)


@pytest.mark.parametrize(
    ("name", "start", "is_left_out"), [("patient_id", 7001, True), ("no", 1, True), ("depth", 1, False)]
)
def test_a_number_that_names_the_rows_is_left_out(name, start, is_left_out):
    table = TABLE.assign(**{name: start + np.arange(300)})
    fit = select_subset(table, np.sort(NOISE))
    assert (f"{name} names the rows, so it is not a predictor." in fit.remarks) == is_left_out
    assert (name in fit.columns) != is_left_out
    assert name in select_subset(table, np.sort(NOISE), include=[name]).selected


def test_versions_are_no_dates_and_a_barred_column_is_never_refused():
    table = TABLE.assign(
        version=RNG.choice(["1.2.10", "1.3.11", "2.0.15"], 300), when=DATES.dt.strftime("01/%m/%Y")
    )
    fit = select_subset(table, (table["version"] == "1.3.11") + NOISE, exclude=["when"])
    assert fit.coefficient_table["column"].tolist() == ["version=1.3.11", "version=2.0.15"]


def test_a_gap_stays_one_in_a_formula():
    table = TABLE.assign(y=(3 * (TABLE["a"] > 1) + TABLE["b"] + NOISE)).mask(RNG.random((300, 7)) < 0.01)
    fit = select_subset(table, formula="y ~ I(a > 1) + scale(b)")
    assert fit.selected == ["I(a > 1)", "scale(b)"]
    assert fit.n_rows == len(table.dropna(subset=["y", "a", "b"]))
    assert select_subset(table, formula="I(y > 2) ~ c.fillna(0)").n_rows == table["y"].count()


def test_an_excluded_column_fills_no_gap():
    y = TABLE["a"] + TABLE["b"] + NOISE
    table = TABLE[["a", "b"]].assign(b=TABLE["b"].mask(TABLE.index % 3 == 0))
    expected = select_subset(table, y).coefficient_table
    pd.testing.assert_frame_equal(
        select_subset(table.assign(later=y), y, exclude=["later"]).coefficient_table, expected
    )


def test_gaps_neither_lose_a_column_nor_bring_its_neighbor():
    found = []
    for seed in range(15):
        x, y = regression(seed, 300, 18, [2, 8, 14], noise=0.5, rho=0.7)
        holed = np.where(np.random.default_rng(seed + 99).random(x.shape) < 0.05, np.nan, x)
        found.append(SubsetRegressor().fit(holed, y))
    assert sum(model.result_.selected == [2, 8, 14] for model in found) >= 14
    assert np.mean([model.coef_[[2, 8, 14]] for model in found]) == pytest.approx(1, abs=0.02)
    assert found[-1].result_.n_rows == 300 and np.isfinite(found[-1].predict(holed)).all()
    with pytest.raises(InputError, match="NaN"):
        best_subsets(holed, y)


def test_gaps_in_a_factor_and_in_columns_that_do_not_count():
    y = (TABLE["soil"] == "sand") + NOISE
    fit = select_subset(TABLE.assign(soil=TABLE["soil"].mask(TABLE.index % 7 == 3, " ")), y)
    assert (fit.selected, fit.n_rows) == (["soil"], 300)
    assert "43 gaps in 43 rows filled" in fit.remarks[0]
    table = TABLE.assign(a=TABLE["a"].mask(TABLE.index < 9))
    assert select_subset(table, y).n_rows == 291
    assert select_subset(table, y, exclude=["a"]).n_rows == 300
