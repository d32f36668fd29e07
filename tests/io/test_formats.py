"""Workbooks, Parquet folders, and the files of SPSS, Stata and SAS."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from samples import survey

from penselect import InputError, read_table

SCALE = {1: "never", 2: "seldom", 3: "at times", 4: "often", 5: "always"}


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_numeric_cell_is_that_number(tmp_path, decimal):
    rows = [["x", "typed", "both"], [1.125, "0,5", 1.125], [2.375, "1,5", "2,5"], [3.625, "2,5", 1e-7]]
    workbook(rows).save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", decimal=decimal).to_dict("list") == {
        "x": [1.125, 2.375, 3.625],
        "typed": [0.5, 1.5, 2.5],
        "both": [1.125, 2.5, 1e-7],
    }


def test_hidden_sheets_and_far_formats_do_not_count(tmp_path):
    book = workbook([["a", "b"], *([row % 2, row % 3] for row in range(30))])
    book.active["BH1048576"].font = openpyxl.styles.Font(bold=True)
    lookup = book.create_sheet("lookup")
    lookup.sheet_state = "hidden"
    for row in range(100):
        lookup.append([row, row, row])
    book.create_sheet("notes")["Z90"] = "a far note"
    book["notes"]["A1"] = "a near one"
    book.save(tmp_path / "t.xlsx")
    frame = read_table(tmp_path / "t.xlsx")
    assert (list(frame.columns), len(frame)) == (["a", "b"], 30)
    assert len(read_table(tmp_path / "t.xlsx", sheet="lookup")) == 100


def test_a_parquet_folder(tmp_path):
    table = survey(120).assign(site=["north"] * 60 + ["south"] * 60)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").touch()
    for part in range(12):
        table[10 * part : 10 * part + 10].to_parquet(tmp_path / f"parts/part.{part}.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "parts"), table)
    table.to_parquet(tmp_path / "split", partition_cols=["site"])
    assert read_table(tmp_path / "split").to_dict("list") == table.to_dict("list")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no Parquet file"):
        read_table(tmp_path / "empty")


def test_spss_labels_order_and_missing_codes(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = survey(50).iloc[:, :3].assign(note=["", "a"] * 25).astype({"Q1": float})
    table.loc[:4, "Q1"] = 6
    pyreadstat.write_sav(
        table,
        tmp_path / "t.sav",
        variable_value_labels={"Q1": SCALE | {6: "skipped"}, "Q2": SCALE, "Q3": {1: "least", 5: "most"}},
        missing_ranges={"Q1": [6]},
        variable_measure={"Q2": "nominal"},
    )
    frame = read_table(tmp_path / "t.sav", as_is=True)
    assert list(frame["Q1"].cat.categories) == list(SCALE.values())
    assert (frame["Q1"].cat.ordered, frame["Q2"].cat.ordered) == (True, False)
    assert frame["Q2"].tolist() == table["Q2"].map(SCALE).tolist()
    assert frame["Q3"].tolist() == table["Q3"].tolist()
    assert frame.isna().sum().tolist() == [5, 0, 0, 25]


def test_stata_and_sas(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = survey(50).iloc[:, :2]
    coded = table.astype({"Q1": object})
    coded.loc[0, "Q1"] = "a"
    pyreadstat.write_dta(
        coded, tmp_path / "t.dta", variable_value_labels={"Q1": SCALE}, missing_user_values={"Q1": ["a"]}
    )
    assert read_table(tmp_path / "t.dta")["Q1"].cat.codes.tolist() == [-1, *(table["Q1"][1:] - 1)]
    pyreadstat.write_xport(table, tmp_path / "t.xpt")
    pyreadstat.write_por(table, tmp_path / "t.por")
    for name in ("t.xpt", "t.por"):
        np.testing.assert_array_equal(read_table(tmp_path / name), table)
    (tmp_path / "t.sas7bdat").write_bytes(b"no such thing")
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "t.sas7bdat")


def test_an_outlying_code_under_any_label(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = pd.DataFrame({"Q1": [1, 2, 3, 4, 5, 99] * 3})
    pyreadstat.write_dta(
        table, tmp_path / "t.dta", variable_value_labels={"Q1": SCALE | {99: "keine Angabe"}}
    )
    assert [
        read_table(tmp_path / "t.dta", missing=own)["Q1"].isna().sum() for own in (None, [], [5, 99])
    ] == [3, 0, 6]


def test_a_column_of_lists_is_named(tmp_path, run):
    pd.DataFrame({"a": [0, 1, 0], "tags": [[1], [2, 3], []]}).to_parquet(tmp_path / "t.parquet")
    assert "'tags' holds lists" in run("graph", tmp_path / "t.parquet", status=2)
