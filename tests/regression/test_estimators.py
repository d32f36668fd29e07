import pandas as pd
import pytest
import sklearn
from samples import regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from penselect import SubsetClassifier, SubsetRegressor, TunedLasso

NOT_REPEATS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "Weights are precisions, not counts of repeated rows."
    for kind in ("dense", "sparse")
}


def get_expected_failures(estimator):
    # scikit-learn 1.6 makes two classes by the first row's label, which differs between the two fits of these checks.
    has_unequal_targets = isinstance(estimator, SubsetClassifier) and sklearn.__version__.startswith("1.6.")
    return NOT_REPEATS if has_unequal_targets or isinstance(estimator, TunedLasso) else {}


@parametrize_with_checks(
    [SubsetRegressor(), SubsetClassifier(), TunedLasso()],
    expected_failed_checks=get_expected_failures,
)
@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("selector", [SubsetRegressor(), TunedLasso(refit=True)])
def test_pipeline_with_pandas_output(selector):
    x, y = regression(2, 80, 5, [1, 3], 0.3)
    frame = pd.DataFrame(x, columns=list("abcde"))
    pipeline = make_pipeline(StandardScaler(), selector, Ridge()).set_output(transform="pandas").fit(frame, y)
    assert list(pipeline[:-1].transform(frame).columns) == ["b", "d"]
    assert "Selected 2 of 5 columns, from 80 rows: b, d." in selector.summary()
