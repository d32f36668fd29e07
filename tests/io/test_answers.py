"""Missing codes, tick boxes and lists of answers."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import SURVEY_EDGES, pairs, survey

from penselect import interaction_graph, read_table


def skipped():
    """The cells that a few people, who skip most questions, left out."""
    rng = np.random.default_rng(1)
    return (rng.random((500, 1)) < 0.08) & (rng.random((500, 6)) < 0.7)


@pytest.mark.parametrize("code", [99, -9, 999, 9, 8, -1, "-99", "Prefer not to say"])
def test_missing_codes_make_no_edge(read, code):
    table = survey().map("level {}".format) if isinstance(code, str) else survey()
    content = table.mask(skipped(), code).to_csv(index=False)
    graph = interaction_graph(read(content))
    assert graph.pairs == SURVEY_EDGES
    assert f"Read as missing: {code!r}, in {skipped().sum()} cells" in graph.remarks[0]
    assert interaction_graph(read(content, missing=[])).pairs > SURVEY_EDGES


def test_a_refusal_among_numbers_leaves_numbers(read):
    frame = read(survey().astype(object).mask(skipped(), "Refused").to_csv(index=False))
    np.testing.assert_array_equal(frame, survey().mask(skipped()))


@pytest.mark.parametrize(
    "values",
    [
        [18, 40, 75, 99, 99],
        [-9, 0, 9, -9],
        [-9, -3, 2, 5, -9],
        [0, 1, 2, 3, 99],
        [0, 1, 2, 9, 9],
        [97, 98, 99, 99],
        [9, 19, 99, 99],
        [-8, 0, 1, 2, -8],
        ["Refused", "Accepted", "Refused"],
    ],
)
def test_true_values_are_no_codes(read, values):
    content = pd.DataFrame({"x": values, "y": range(len(values))}).to_csv(index=False)
    assert read(content, header=True)["x"].tolist() == values


def test_named_codes(read, run, tmp_path):
    content = "a,b\n1,x\n7,skip\n-1,y\n2,SKIP\n"
    assert read(content, missing=[7, "skip"]).isna().sum().tolist() == [1, 2]
    assert read(content, missing={"a": -1}).isna().sum().tolist() == [1, 0]
    assert "No cell holds 8" in read(content, missing=8).attrs["remarks"][0]
    assert "4 missing cells" in run("graph", tmp_path / "t.csv", "--missing", "-1,7", "--missing", "skip")
    assert "missing cell" not in run("graph", tmp_path / "t.csv", "--missing", "")


@pytest.fixture
def travel():
    rng = np.random.default_rng(2)
    return pd.DataFrame({"bus": survey()["Q6"] + rng.normal(size=500) > 3.5, "car": rng.random(500) < 0.4})


@pytest.mark.parametrize("tick", ["1", "x", None])
def test_tick_boxes(read, travel, tick):
    boxes = pd.DataFrame({name: np.where(own, tick or name, "") for name, own in travel.items()})
    assert interaction_graph(read(survey().join(boxes).to_csv(index=False))).pairs == SURVEY_EDGES | pairs(
        ("Q6", "bus")
    )
    alone = read(boxes.to_csv(index=False), header=True)
    np.testing.assert_array_equal(alone, travel)


@pytest.mark.parametrize("joiner", [";", ", ", "|"])
def test_lists_of_answers(run, tmp_path, travel, joiner):
    lists = [joiner.join(travel.columns[row]) for row in travel.to_numpy()]
    survey().assign(travel=lists).to_csv(tmp_path / "t.csv", index=False)
    frame = read_table(tmp_path / "t.csv")
    np.testing.assert_array_equal(frame[["bus", "car"]], travel)
    assert interaction_graph(frame).pairs == SURVEY_EDGES | pairs(("Q6", "bus"))
    assert json.loads(run("graph", tmp_path / "t.csv", "--drop", "travel", "--json"))["sites"] == list(
        survey()
    )


@pytest.mark.parametrize(
    "levels",
    [
        ["Yes, often", "Yes, rarely", "Yes", "No"],
        ["low, A", "low, B", "high, A"],
        ["0|0", "0|1", "1|0", "1|1"],
    ],
)
def test_an_answer_with_a_comma_is_one_answer(read, levels):
    content = pd.DataFrame({"q": levels * 5, "y": 1}).to_csv(index=False)
    assert read(content)["q"].tolist() == levels * 5


def test_words_and_codes_in_one_column(read):
    frame = read("q;y\n" + "1;0\n1,5;1\n2,5;0\n5;1\nRefused;0\n" * 3)
    np.testing.assert_array_equal(frame["q"], [1, 1.5, 2.5, 5, np.nan] * 3)
    assert read("q,y\n" + "1,0\n2,1\n3,1\n99,0\nRefused,0\n" * 3)["q"].isna().sum() == 6


def test_a_refusal_is_not_a_choice_of_none(read):
    cells = ["bus", '"Car, van"', '"bus, Car, van"', "walk", '"bus, walk"', "", "Refused"]
    frame = read(
        "id,travel,box\n"
        + "".join(
            f"{row},{cell},{box}\n"
            for row, (cell, box) in enumerate(
                zip(cells * 2, ["x", "X", "", "", "", "-99", ""] * 2, strict=True)
            )
        )
    )
    np.testing.assert_array_equal(frame["Car, van"], [0, 1, 1, 0, 0, 0, np.nan] * 2)
    np.testing.assert_array_equal(frame["box"], [1, 1, 0, 0, 0, np.nan, 0] * 2)


def test_numbered_options_are_no_decimals(read):
    frame = read("q,half\n" + '1,1\n2,"1,5"\n3,5\n"1,2","2,5"\n"2,3",2\n' * 3)
    assert (frame["q: 2"].tolist(), frame["half"].tolist()) == ([0, 1, 0, 1, 1] * 3, [1, 1.5, 5, 2.5, 2] * 3)


@pytest.mark.parametrize(
    ("first", "second", "n_filled"), [("0", "0", 10), ("No", "No", 10), ("2020", "Paris", 39)]
)
def test_a_value_that_is_no_tick_is_kept(read, first, second, n_filled):
    rows = [f"{row},{first},{second}" if row < n_filled else f"{row},," for row in range(40)]
    assert read("\n".join(["id,diagnosis,site", *rows]))["diagnosis"].isna().sum() == 40 - n_filled
