import naive
import numpy as np
import pandas as pd
import pytest
from samples import family_target, regression

from penselect import InputError, SubsetClassifier, SubsetRegressor, select_subset

X = pd.DataFrame(regression(0, 400, 6)[0], columns=list("abcdef"))
LINKS = (X["b"] - X["e"]).to_numpy()
YES = family_target(np.random.default_rng(0), "binomial", 1.5 * LINKS) > 0


@pytest.mark.parametrize(
    ("no", "yes"), [(False, True), (0, 1), (1, 2), (-1.0, 1.0), ("no", "yes"), ("low", "high"), ("F", "M")]
)
def test_any_two_values_make_a_logistic_regression(no, yes):
    fit = select_subset(X, [yes if own else no for own in YES])
    assert (fit.family, fit.classes, fit.selected) == ("binomial", (no, yes), ["b", "e"])
    _, expected = naive.glm_deviance("binomial", X[["b", "e"]].to_numpy(), 1.0 * YES)
    np.testing.assert_allclose(fit.coefficient_table["odds_ratio"], np.exp(expected), rtol=1e-5)
    assert fit.predict(X).mean() == pytest.approx(YES.mean())
    assert f"{yes} against {no}" in fit.summary()


def test_the_estimators_keep_to_their_own_kind():
    labels = np.where(YES, "sick", "well").astype(object)
    labels[:5] = None
    model = SubsetClassifier().fit(X, labels)
    assert (model.classes_.tolist(), model.result_.n_rows) == (["sick", "well"], 395)
    assert model.coef_[1] < 0 < model.coef_[4]
    assert (model.predict(X)[5:] == labels[5:]).mean() > 0.75
    assert SubsetRegressor().fit(X, 1.0 * YES).result_.family == "gaussian"


def test_separation_gives_a_finite_fit_and_says_so():
    fit = select_subset(X, LINKS > 0)
    assert fit.selected == ["b", "e"]
    assert np.abs(fit.coefficients).max() < 50
    assert ((fit.predict(X) > 0.5) == (LINKS > 0)).mean() > 0.98
    assert "perfectly" in fit.remarks[0]
    assert not select_subset(X, YES).remarks


def test_counts_with_an_exposure():
    rng = np.random.default_rng(0)
    years = np.exp(X["a"] + rng.normal(size=400))
    counts = family_target(rng, "poisson", 0.4 * LINKS + np.log(years))
    table = X.assign(years=years)
    fit = select_subset(table, counts, exposure="years")
    assert (fit.family, fit.selected, fit.sigma) == ("poisson", ["b", "e"], pytest.approx(1, abs=0.1))
    deviance, expected = naive.glm_deviance(
        "poisson", X[["b", "e"]].to_numpy(), counts, offset=np.log(years.to_numpy())
    )
    np.testing.assert_allclose(fit.coefficient_table["rate_ratio"], np.exp(expected), rtol=1e-5)
    empty, _ = naive.glm_deviance("poisson", np.empty((400, 0)), counts, offset=np.log(years.to_numpy()))
    assert fit.r_squared == pytest.approx(1 - deviance / empty)
    np.testing.assert_allclose(fit.predict(table.assign(years=2 * years)), 2 * fit.predict(table))
    assert fit.predict(table.assign(years=0.0)).max() == 0
    same = select_subset(X, counts, family="poisson", offset=np.log(years))
    np.testing.assert_allclose(same.predict(X, offset=np.log(years)), fit.predict(table), rtol=1e-6)
    assert "a" in select_subset(X, counts, family="poisson").selected


def test_overdispersed_counts_bring_no_noise():
    fits = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(300, 12))
        counts = rng.poisson(8 * np.exp(0.5 * x[:, 0]) * rng.gamma(1, 1, 300))
        fits.append(select_subset(x, counts, family="poisson"))
    assert sum(fit.selected == [0] for fit in fits) >= 18
    assert np.median([fit.sigma**2 for fit in fits]) == pytest.approx(10, rel=0.2)


@pytest.mark.parametrize("collection", ["ordered", [["a"], ["b", "e"], list("abcdef")]])
def test_other_collections(collection):
    fit = select_subset(X, YES, collection=collection, penalty="bic")
    assert fit.selected == (list("abcde") if collection == "ordered" else ["b", "e"])


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (list("uvw") * 133 + ["u"], {}, "two values for a logistic"),
        (LINKS, {"family": "binomial"}, "needs two values"),
        (LINKS, {"family": "poisson"}, "counts from 0"),
        (np.zeros(400), {"family": "poisson"}, "Every count is 0"),
        (YES, {"sample_weight": YES}, "one class"),
        (YES, {"penalty": "fpe", "family": "binomial"}, 'family="gaussian"'),
        (YES, {"family": "poisson", "offset": np.full(400, 5e4)}, "exposure="),
        (LINKS, {"family": "gaussian", "exposure": "a"}, "no effect"),
        (LINKS, {"penalty": "bic", "alpha": 0.1}, "no effect"),
    ],
)
def test_bad_targets_and_options_are_named(y, options, cause):
    with pytest.raises(InputError, match=cause):
        select_subset(X, y, **options)


def test_the_targets_reference_chooses_the_event():
    y = pd.Series(np.where(YES, "survived", "died"), name="y")
    plain, turned = (SubsetClassifier(reference=own).fit(X, y) for own in (None, {"y": "survived"}))
    assert turned.result_.classes == ("survived", "died")
    first, second = (own.result_.coefficient_table["coefficient"] for own in (plain, turned))
    np.testing.assert_allclose(second, -first, rtol=1e-5)
    np.testing.assert_allclose(turned.predict_proba(X), plain.predict_proba(X), rtol=1e-5)
    with pytest.raises(InputError, match="no level 'dead', only died, survived"):
        select_subset(X, y, reference={"y": "dead"})
