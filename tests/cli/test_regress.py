import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table(examples):
    return pd.read_csv(examples / "harvest.csv")


def test_the_example(run, examples):
    result = json.loads(run("regress", examples / "harvest.csv", "--target", "Yield", "--json"))
    assert (result["selected"], result["exact"]) == (["rain", "nitrogen", "soil"], True)
    assert list(result["coefficients"]) == ["rain", "nitrogen", "soil=loam", "soil=sand"]
    assert "alpha" in run("regress", examples / "harvest.csv", "--target", "yield", "--method", "lasso")


def test_gaps_are_counted(run, table, tmp_path):
    table.loc[:2, "wind"] = np.nan
    table.assign(notes="").to_csv(tmp_path / "t.csv", index=False)
    text = run("regress", tmp_path / "t.csv", "--target", "yield")
    assert "3 rows with a gap left out. The gaps are in wind (3)." in text
    assert "Empty, so left out: notes." in text
    table.loc[:99, "wind"] = np.nan
    table.to_csv(tmp_path / "t.csv", index=False)
    assert "most rows, so left out: wind (100)" in run("regress", tmp_path / "t.csv", "--target", "yield")


@pytest.mark.parametrize("column", ["rain", "yield"])
def test_text_among_numbers_is_pointed_at(run, table, tmp_path, column):
    table[column] = table[column].astype(object)
    table.loc[4, column] = "about 3"
    table.to_csv(tmp_path / "t.csv", index=False)
    assert "line 6 has 'about 3'" in run("regress", tmp_path / "t.csv", "--target", "yield", status=2)


def test_raw_hitters(run, data):
    text = run("regress", data / "regression/hitters_raw.csv", "--target", "Salary", "--alpha", "none")
    assert "Selected 10 of 19 columns, from 263 rows" in text
    assert "59 rows with no target" in text


def test_a_yes_or_no_with_every_option(run, table, tmp_path):
    table["good"] = np.where(table.pop("yield") + np.resize([-3, 0, 3, 1, -1], 150) > 37, "yes", "no")
    table.assign(farm=np.arange(150) % 30).to_csv(tmp_path / "t.csv", index=False)
    options = [
        "--cluster",
        "farm",
        "--reference",
        "soil=sand",
        "--include",
        "soil",
        "--bootstrap",
        "3",
        "--alpha",
        "0.1",
    ]
    result = json.loads(
        run("regress", tmp_path / "t.csv", "--formula", "good ~ log(rain) + soil + wind", "--json", *options)
    )
    assert (result["family"], result["row_order"], result["alpha"]) == ("binomial", "clustered", 0.1)
    assert list(result["coefficients"]) == ["log(rain)", "soil=clay", "soil=loam"]
    assert "frequency" in result["candidates"][0]
    assert "--family can only" in run(
        "regress",
        tmp_path / "t.csv",
        "--target",
        "good",
        "--family",
        "binomial",
        "--method",
        "lasso",
        status=2,
    )
    assert "--target" in run("regress", tmp_path / "t.csv", status=2)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--target", "y", "--factor", "g", "--reference", "g=2"], "g=1"),
        (["--formula", "y ~ C(g)", "--reference", "g=2"], "C(g)=1"),
        (["--formula", "y ~ C(g)", "--reference", "C(g)=2"], "C(g)=1"),
        (["--formula", "b ~ y", "--reference", "b=2"], "odds"),
    ],
)
def test_reference_matches_integer_codes_in_a_column_with_a_missing_value(run, tmp_path, arguments, expected):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": rng.integers(1, 4, 200), "b": rng.integers(1, 3, 200)}, dtype="Int64")
    table["y"] = table["g"] + table["b"] + rng.normal(size=200)
    table.loc[5, ["g", "b"]] = pd.NA
    table.to_csv(tmp_path / "t.csv", index=False)
    assert expected in run("regress", tmp_path / "t.csv", *arguments)


def test_an_integer_reference_level_is_written_as_an_integer(run, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": rng.integers(1, 4, 200), "x": rng.normal(size=200)})
    table.assign(y=table.sum(axis=1) + rng.normal(size=200)).to_csv(tmp_path / "t.csv", index=False)
    run("regress", tmp_path / "t.csv", "--target", "y", "--factor", "g", "--out", tmp_path / "out")
    written = pd.read_csv(tmp_path / "out/coefficients.csv", dtype=str)
    assert written["reference"].dropna().tolist() == ["1", "1"]
