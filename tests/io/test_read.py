import gzip

import numpy as np
import pandas as pd
import pytest

from penselect import InputError, read_table

CLEAN = "name,dose,count\nZoé,0.5,1846\nNone,-1.25,950\nAl,,12\nBo,3,7\n"
EXPECTED = pd.DataFrame(
    {"name": ["Zoé", "None", "Al", "Bo"], "dose": [0.5, -1.25, np.nan, 3], "count": [1846, 950, 12, 7]}
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def assert_expected(frame):
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), EXPECTED)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        EUROPEAN.replace("1846", "1.846"),
        "sep=;\n" + EUROPEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",,", ",NA,").replace(",", "   "),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("1846", '"1,846"').replace("-", "\N{MINUS SIGN}"),
        "My study\n\n" + CLEAN,
        "My study,,\n,,\n" + CLEAN + "\nSource: the clinic,,\n",
        CLEAN + "Total,2.25,2815\n",
        "Who,Values,\n" + CLEAN,
        CLEAN.replace("count\n", "count\n-,,\n"),
        CLEAN + ",2.25,2815\n",
        CLEAN.replace("count\n", "count\n,mg,cells\n"),
        CLEAN.replace("Al,", "name,dose,count\nAl,"),
        EXPECTED.to_csv(),
        EXPECTED.to_csv(index_label=False),
    ],
)
def test_saved_forms_read_as_the_clean_file(read, content):
    assert_expected(read(content))


def test_binary_formats(read, tmp_path):
    assert_expected(read(gzip.compress(CLEAN.encode()), "t.csv.gz"))
    EXPECTED.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    EXPECTED.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", np.eye(2))
    assert_expected(read_table(tmp_path / "t.xlsx"))
    assert_expected(read_table(tmp_path / "t.parquet"))
    assert read_table(tmp_path / "t.npy").to_numpy().tolist() == [[1, 0], [0, 1]]
    np.save(tmp_path / "t.npy", np.array([[{}]]))
    with pytest.raises(InputError, match="allow_pickle"):
        read_table(tmp_path / "t.npy")


@pytest.mark.parametrize(
    ("content", "columns", "n_rows"),
    [
        ("0,1,1\n1,0,1\n0,0,0\n", [0, 1, 2], 3),
        ("y,n\nn,y\ny,y\nn,n\n", [0, 1], 4),
        ("0,1,2\n1,0,1\n0,0,0\n", ["0", "1", "2"], 2),
        ("17,191\n1,0\n0,1\n", ["17", "191"], 2),
        ("time\n0.5\n1.5\n", ["time"], 2),
    ],
)
def test_headers(read, content, columns, n_rows):
    frame = read(content)
    assert (list(frame.columns), len(frame)) == (columns, n_rows)


@pytest.mark.parametrize(
    ("content", "first", "n_rows"),
    [
        ("id,x,y/A,1,5/B,2,7/C,6,3/,,/Mean,3,5/SD,2.6,2/N,3,3", "id", 3),
        ("g,x,y/a,1,5/a,2,7/Total,3,12/b,4,4/b,5,4/b,1,1/b,1,1/b,1,1/b,1,1/Total,13,12", "g", 8),
        ("x,y/1,5/2,7/6,3/Total (n=3),15", "x", 3),
        ("x,y/1,2/2,4/3,6", "x", 3),
        ("kind,x,y/Partial,1.5,2/Partial,2,4/Partial,3,6/Total,9.5,3", "kind", 4),
        ("id,rating,x/n1,Good,1/n2,Poor,2/n3,Average,9.5", "id", 3),
        ("1,2,3/2,2,1/1,2,3/3,1,1/1,3,2/1,2,2/3,2,3", 0, 7),
        ("id,1,2,3/P1,2,5,1/P2,1,2,3", "id", 2),
        ("country,2019,2020/FR,1500,2500/DE,1900,2100", "country", 2),
        ("Q1,Q2/How happy?,How sad?/{id1},{id2}" + "/yes,no/no,no/no,yes" * 6, "Q1", 18),
        ("ID,Sleep,,Mood,/id,q1,q2,q3,q4" + "/a,yes,no,no,no/b,no,no,yes,no" * 6, "id", 12),
        ("sex,smoke,age/f,yes,unknown/m,no,30/f,yes,41", "sex", 3),
        (",x,y/,1,2.5/,4,1.5/,2,7.5/,Note: pilot,", "x", 3),
        ("a,b,c/1,2,3/4,6,5/7,1,1//Lab book:,page 4,/Source: Smith, 2020", "a", 3),
        ("id,a,b/P1,1,2/P2,3,1/P3,,", "id", 3),
        ("g,a,b/ctl,1.5,2.5/ctl,1.1,2.2//trt,<0.1,3.1/trt,1.7,2.9/trt,1.2,2.4", "g", 5),
        ("Operator,Jo,Date,2024-01-01//id,a,b,y/P1,1,2,3.5/P2,2,1,4.5/P3,2,2,1.5", "id", 3),
        ("# of kids,age/1,30/2,41/0,25", "# of kids", 3),
        ("# made by hand/# x y z/1.5 2 3/4 5.5 7/1 1 2", "x", 3),
    ],
)
def test_data_is_told_from_what_surrounds_it(read, content, first, n_rows):
    frame = read(content.replace("/", "\n"))
    assert (frame.columns[0], len(frame)) == (first, n_rows)


def test_what_is_left_out_is_said(read):
    assert read("Title\n" + CLEAN + "Total,2.25,2815\n").attrs["remarks"] == (
        "Text above the table is left out: line 1.",
        "Totals or other statistics are left out: line 7.",
    )


def test_an_ambiguous_number_asks(read):
    content = "a;b\nx;1.846\ny;950\n"
    with pytest.raises(InputError, match=r"1\.846 can mean 1\.846 or 1846.*--decimal"):
        read(content)
    assert read(content, decimal=",")["b"].tolist() == [1846, 950]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no table"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "same name"),
        ("a,b\n1,2\n1,2,3\n4,5\n", "Line 3 has 3"),
        (b"\0\1\2", "not text"),
    ],
)
def test_bad_files_are_named(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
