"""Results that a release saved must load whole. The files in ``format_*`` are never regenerated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from penselect import load_result, read_table, summarize
from penselect.report.describe import describe
from penselect.report.saved import _RECORDS

FORMAT_1 = Path(__file__).with_name("format_1")
FORMAT_2 = Path(__file__).with_name("format_2")
EXPECTED_PREDICTIONS = json.loads(Path(__file__).with_name("format_2_predictions.json").read_text())
BINOMIAL_FORMULA = "readmitted ~ bs(age, df=4) + log(marker) + smoker * diabetic + admitted"


def assert_contains(actual, expected, location):
    """Assert that ``actual`` has every value of ``expected``. Its mappings may have further keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value, f"{location}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), location
        for index, value in enumerate(expected):
            assert_contains(actual[index], value, f"{location}[{index}]")
    else:
        assert actual == expected, location


def test_format_1_loads(examples):
    saved = {path.stem: load_result(path) for path in FORMAT_1.glob("*.json")}
    survey, harvest = read_table(examples / "survey.csv"), read_table(examples / "harvest.csv")
    assert saved["graph"].site_scores(survey).eval("score - baseline")["fatigue"] > 0.1
    assert list(saved["comparison"].graphs) == ["north", "south"]
    for name in ("subset", "lasso"):
        assert np.std(saved[name].predict(harvest) - harvest["yield"]) == pytest.approx(3, abs=0.5)
    assert saved["slope"].selected == 5


def test_format_2_has_a_file_of_every_result_type():
    assert {json.loads(path.read_text())["kind"] for path in FORMAT_2.glob("*.json")} == set(_RECORDS)


@pytest.mark.parametrize("name", sorted(path.stem for path in FORMAT_2.glob("*.json")))
def test_format_2_keeps_every_field_of_its_record(name):
    saved = json.loads((FORMAT_2 / f"{name}.json").read_text())
    result = load_result(FORMAT_2 / f"{name}.json")
    if name == "reproduction":
        assert {title: table.to_dict("records") for title, table in result.items()} == saved["tables"]
        return
    assert summarize(result)
    saved_again = json.loads(describe(result).to_json())
    # A command adds remarks and tables of its own, and names the models of a slope heuristic.
    command_fields = {"remarks", "columns", *(("selected", "models", "rules") if name == "slope" else ())}
    for field in saved.keys() & set(_RECORDS[saved["kind"]].__struct_fields__) - command_fields:
        assert_contains(saved_again[field], saved[field], field)
    assert set(saved["remarks"]) <= set(saved_again["remarks"])


@pytest.mark.parametrize("name", EXPECTED_PREDICTIONS)
def test_format_2_predicts_as_the_release_did(examples, name):
    survey, harvest, clinic, questionnaire, diary = (
        pd.read_csv(examples / f"{table}.csv", nrows=20)
        for table in ("survey", "harvest", "clinic", "questionnaire", "diary")
    )
    soil_codes = harvest["soil"].map({"clay": 1, "loam": 2, "sand": 3})
    predictors = {
        "subset_gaussian": lambda fit: fit.predict(harvest),
        "subset_coded_factor": lambda fit: fit.predict(harvest.assign(soil=soil_codes)),
        "subset_poisson": lambda fit: fit.predict(clinic),
        "subset_binomial": lambda fit: fit.predict(clinic, formula=BINOMIAL_FORMULA),
        "lasso": lambda fit: fit.predict(harvest),
        "classifier": lambda classifier: classifier.predict_proba(survey.drop(columns="fatigue")),
        "neighborhood": lambda neighborhood: neighborhood.predict_proba(survey),
        "graph_categorical": lambda graph: graph.site_scores(survey)["score"],
        "graph_bootstrap": lambda graph: graph.site_scores(survey)["score"],
        "graph_mixed": lambda graph: graph.site_scores(questionnaire)["score"],
        "graph_clustered": lambda graph: graph.site_scores(diary)["score"],
    }
    actual = predictors[name](load_result(FORMAT_2 / f"{name}.json"))
    np.testing.assert_allclose(actual, EXPECTED_PREDICTIONS[name], rtol=1e-9)
