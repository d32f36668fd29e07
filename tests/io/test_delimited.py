"""Quotes, codes, headers and encodings in text files, also across the parser's blocks."""

import csv
import io
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import survey

from penselect import InputError, interaction_graph, read_table
from penselect.io.tables import files, parser


@pytest.fixture(params=[2**20, 64])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(parser, "_BYTES_PER_COLUMN", 1)


@pytest.mark.parametrize(("line", "column"), [(201, 5), (3, 0), (400, 2), (501, 5)])
def test_a_quote_left_open_is_pointed_at(read, any_blocks, line, column):
    lines = [row.split(",") for row in survey().to_csv(index=False).splitlines()]
    lines[line - 1][column] = '"4'
    with pytest.raises(InputError, match=f"quote on line {line} is never closed"):
        read("\n".join(map(",".join, lines)))


def test_two_stray_quotes_do_not_swallow_rows(read, any_blocks):
    notes = ["ok"] * 100
    notes[20], notes[70] = '"large', '14"'
    content = "a\tnote\n" + "".join(f"{row % 2}\t{note}\n" for row, note in enumerate(notes))
    with pytest.raises(InputError, match=r"line 22 is not closed until line 72.*--as-is"):
        read(content)
    assert len(read(content, as_is=True)) == 50
    assert read(content.replace('"large', "large"))["note"][72] == '14"'


def test_a_cell_may_span_lines(read, any_blocks):
    frame = read("id,note,x\n" + "".join(f'{row},"one, two\n\nthree",{row % 3}\n' for row in range(300)))
    assert frame["note"].tolist() == ["one, two\n\nthree"] * 300
    assert frame.index[:3].tolist() == [2, 5, 8]


CELLS = {
    "whole": st.integers(-(10**15), 10**15).map(str),
    "real": st.floats(-1e9, 1e9).map(lambda value: f"{value:.17e}"),
    "text": st.text('xyzé日, "\n', max_size=6).map(lambda text: f"x{text}x"),
}


@st.composite
def tables(draw):
    kinds = draw(st.lists(st.sampled_from(list(CELLS)), min_size=2, max_size=4))
    row = st.tuples(*(CELLS[kind] | st.just("NA") for kind in kinds))
    return kinds, draw(st.lists(row, min_size=30, max_size=60)), draw(st.sampled_from(",;\t"))


@given(tables(), st.sampled_from([40, 400, 2**20]))
def test_the_parser_equals_pythons_reader(tmp_path_factory, table, block):
    kinds, rows, separator = table
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([[f"c{place}" for place in range(len(kinds))], *rows])
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes(f"sep={separator}\n{file.getvalue()}".encode())
    with (
        mock.patch.object(files, "BLOCK_BYTES", block),
        mock.patch.object(parser, "_BYTES_PER_COLUMN", 1),
    ):
        frame = read_table(path, as_is=True)
    for kind, cells, (_, column) in zip(kinds, zip(*rows, strict=True), frame.items(), strict=True):
        has_text = kind == "text" and set(cells) != {"NA"}
        convert = str if has_text else float
        expected = [None if cell == "NA" and not has_text else convert(cell) for cell in cells]
        assert [None if pd.isna(value) else value for value in column] == expected


def test_what_the_first_rows_do_not_show(read, any_blocks):
    rows = [[row, row, row + 0.25, "", row] for row in range(400)]
    rows[300] = [0.5, "many", '"1,234.5"', "late", 720575940600000001]
    content = "a,b,c,d,e\n" + "".join(",".join(map(str, row)) + ",\n"[row[0] != 350 :] for row in rows)
    frame = read(content, as_is=True).reset_index(drop=True)
    assert frame.loc[300].tolist() == [0.5, "many", 1234.5, "late", 720575940600000001]
    assert frame.loc[350].tolist()[:3] == [350, "350", 350.25]
    with pytest.raises(InputError, match="Line 402 has 2 cells"):
        read(content + "1,2\n3,4,5,6,7\n")


def test_totals_and_repeated_headers_in_a_long_file(read, any_blocks):
    table = survey(600).assign(w=np.random.default_rng(0).normal(size=600))
    total = "Total," + ",".join(map(str, table.sum().iloc[1:]))
    frame = read(table[:400].to_csv(index=False) + table[400:].to_csv(index=False) + total + "\n\nSource: us")
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), table, check_exact=True)


def test_codes_that_floats_would_merge(read):
    assert read("section,y\n" + "1.1,0\n1.10,1\n1.2,0\n" * 20)["section"].nunique() == 3
    doses = read("dose,y\n" + "0.5,0\n0.50,1\n0.75,0\n" * 20)
    assert (doses["dose"].nunique(), doses.attrs["remarks"]) == (
        2,
        ("In dose, 0.5 and 0.50 are read as one number.",),
    )
    for first in (720575940600000001, 10**25):
        for gap in ("", "NA,1\n"):
            ids = read("id,y\n" + "".join(f"{first + row},{row % 2}\n" for row in range(6)) + gap)["id"]
            assert [int(own) for own in ids.dropna()] == [first + row for row in range(6)]


@pytest.mark.parametrize(
    ("upper", "lower", "names"),
    [
        ("id,collector,How far?,,,,,", ",,Q1,Q2,Q3,Q4,Q5,Q6", ["id", "collector", *survey(1).columns]),
        ("id,site,Agree?,Before,,After,,Other", ",,Response,a,b,a,b,", None),
    ],
)
def test_a_header_of_two_rows(read, upper, lower, names):
    table = survey(60).assign(collector=43).set_index("collector", append=True)
    expected = names or ["id", "site", "Agree?", "Before: a", "Before: b", "After: a", "After: b", "Other"]
    frame = read(f"{upper}\n{lower}\n" + table.to_csv(header=False))
    assert (list(frame.columns), len(frame)) == (expected, 60)


def test_a_matrix_of_correlations_is_no_sample(read):
    matrix = survey().corr().round(2)
    triangle = matrix.where(np.tri(6, dtype=bool))
    for content in (matrix.to_csv(), matrix.to_csv(index=False), triangle.to_csv(), survey().cov().to_csv()):
        with pytest.raises(InputError, match="matrix of correlations"):
            read(content)
    with pytest.raises(InputError, match="matrix of correlations"):
        interaction_graph(matrix)
    assert read(matrix.to_csv(index=False), as_is=True).shape == (6, 6)


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "возраст"), ("shift_jis", "表示")])
def test_other_encodings(read, any_blocks, encoding, word):
    content = ("a,b\n" + "x,1\n" * 300 + f"{word},2\n" * 50).encode(encoding)
    assert read(content, encoding=encoding)["a"].iloc[-1] == word
    try:
        said = " ".join(read(content).attrs["remarks"])
    except InputError as error:
        said = str(error)
    assert "Windows-1252" in said
    assert "--encoding" in said


def test_guessing_can_be_switched_off(read):
    frame = read("1,2\n1,5\n2,7\n,\nTotal,12\n", as_is=True)
    assert (list(frame.columns), len(frame), frame.attrs["remarks"]) == (["1", "2"], 4, ())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("t.csv", {"sheet": "a"}),
        ("t.xlsx", {"encoding": "cp1251"}),
        ("t.parquet", {"header": False}),
        ("t.npy", {"decimal": ","}),
        ("t.csv", {"encoding": "hex"}),
    ],
)
def test_an_option_is_used_or_refused(read, name, options):
    with pytest.raises(InputError, match=next(iter(options))):
        read("a,b\n1,2\n", name, **options)


def test_a_line_break_in_a_question_is_no_blank_line(read):
    frame = read('Q1,Q2\n"How happy\nare you?",How sad?\n{id1},{id2}\n' + "yes,no\nno,no\nno,yes\n" * 6)
    assert (list(frame.columns), len(frame)) == (["Q1", "Q2"], 18)


@pytest.mark.parametrize("row", ["Refused,Refused,Refused", "other,unknown,", ",,no"])
def test_odd_answers_at_either_end_are_data(read, row):
    body = "yes,no,no\nno,no,yes\nno,yes,no\n" * 6
    assert len(read(f"a,b,c\n{row}\n{body}")) == len(read(f"a,b,c\n{body}{row}\n")) == 19


def test_a_repeated_question_is_numbered(read):
    assert list(read("a,Why?,b,Why?\n1,2,3,4\n").columns) == ["a", "Why?", "b", "Why? (2)"]


@pytest.mark.parametrize("gap", ["", " "])
def test_a_separator_and_a_space_within_quotes_stay(tmp_path, gap):
    lines = [("a", "b"), ('"Yes, always"', '"say ""no, "" then"'), ("No", '"x, y"')]
    (tmp_path / "quoted.csv").write_text("".join(f"{one},{gap}{other}\n" for one, other in lines))
    frame = read_table(tmp_path / "quoted.csv", as_is=True)
    assert frame.to_numpy().tolist() == [["Yes, always", 'say "no, " then'], ["No", "x, y"]]
