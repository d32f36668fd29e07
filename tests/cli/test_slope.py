import json

import pandas as pd


def test_the_example_and_its_validation(run, examples, tmp_path):
    table = pd.read_csv(examples / "models.csv")
    table[:40].to_csv(tmp_path / "small.csv", index=False)
    table[50:].to_csv(tmp_path / "large.csv", index=False)
    result = json.loads(run("slope", tmp_path / "small.csv", "--validate", tmp_path / "large.csv", "--json"))
    assert (result["selected"], result["reliable"], result["validation"]["confirmed"]) == (
        "6 waves",
        True,
        True,
    )


def test_other_names_and_failed_fits(run, examples, tmp_path):
    table = pd.read_csv(examples / "models.csv").set_axis(["Name", "Dimension", "misfit"], axis=1)
    table.loc[30, "misfit"] = None
    table.to_csv(tmp_path / "t.csv", index=False)
    assert "--contrast" in run("slope", tmp_path / "t.csv", status=2)
    text = run("slope", tmp_path / "t.csv", "--contrast", "misfit")
    assert "Selected 6 waves" in text
    assert "missing or infinite value: 31 waves" in text
