"""A file's values reach the frame unchanged, unless a remark says what was recoded."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import survey

from penselect import InputError, read_table
from penselect.io.tables.level_order import find_level_order


def assert_same_values(actual, expected):
    assert list(actual.columns) == list(expected.columns)
    for name in expected:
        assert [None if pd.isna(cell) else cell for cell in actual[name]] == [
            None if pd.isna(cell) else cell for cell in expected[name]
        ]


def make_table(levels, column_count=1):
    """Return columns that repeat ``levels``, each with one empty cell, beside a measurement."""
    cells = [*list(levels) * 20, None]
    table = pd.DataFrame({f"x{index}": np.roll(cells, index) for index in range(column_count)})
    return table.assign(z=np.random.default_rng(0).normal(size=len(cells)).round(4))


@pytest.mark.parametrize("column_count", [1, 5])
@pytest.mark.parametrize(
    "levels",
    [
        (-1, 1),
        (-1, 0, 1),
        (-9, 9),
        (1, 99),
        (96, 97, 98, 99),
        ("Accepted", "Refused"),
        ("Yes", "Refused"),
        ("Accepted", "Deferred", "Refused"),
        ("Complete response", "Partial response", "No response"),
        ("inpatient", "outpatient", "not applicable"),
        (".c", ".h", ".r", ".py"),
        ("50-", "55-", "60-"),
    ],
)
def test_true_values_survive_an_empty_cell(read, levels, column_count):
    table = make_table(levels, column_count)
    frame = read(table.to_csv(index=False))
    assert_same_values(frame, table)
    assert frame.attrs["remarks"] == ()


@pytest.mark.parametrize("options", [{}, {"missing": []}, {"as_is": True}])
@pytest.mark.parametrize("levels", [("null", "wt", "het"), ("Na", "K", "Ca"), ("NA", "EU", "AS")])
def test_levels_that_resemble_missing_values_are_kept(read, levels, options):
    table = make_table(levels)
    assert_same_values(read(table.to_csv(index=False), **options), table)


def test_a_kept_level_is_reported_and_can_be_named_as_missing(read):
    content = make_table(["NA", "Na", "EU", "AS"]).to_csv(index=False)
    assert "Kept as a level: 'NA', 'Na', in x0" in " ".join(read(content).attrs["remarks"])
    frame = read(content, missing=["NA"])
    assert set(frame["x0"].dropna()) == {"Na", "EU", "AS"}
    assert "Kept as a level: 'Na', in x0" in frame.attrs["remarks"][0]


def test_na_among_capitals_asks_for_the_option_if_no_cell_is_empty(read):
    content = make_table(["NA", "MALE", "FEMALE"]).dropna().to_csv(index=False)
    with pytest.raises(InputError, match="--missing NA"):
        read(content)
    assert [read(content, missing=codes)["x0"].nunique() for codes in ("NA", [])] == [2, 3]


def test_stata_codes_are_missing_among_labels(read):
    assert set(read(make_table(["red", "blue", ".a"]).to_csv(index=False))["x0"].dropna()) == {"red", "blue"}


@pytest.mark.parametrize(
    ("token", "levels"),
    [("NA", ("M", "F")), ("NULL", ("red", "blue")), ("?", ("a", "b")), ("null", ("yes", "no"))],
)
def test_missing_tokens_among_text_are_reported_and_can_be_kept(read, token, levels):
    content = make_table([token, *levels]).to_csv(index=False)
    frame = read(content)
    assert set(frame["x0"].dropna()) == set(levels)
    assert frame.attrs["remarks"][0].startswith(f"Read as missing: {token!r}, in x0.")
    assert set(read(content, missing=[])["x0"].dropna()) == {token, *levels}


@pytest.mark.parametrize("row_index", [0, 2999])
def test_a_token_that_the_file_uses_among_numbers_is_missing_among_text(read, row_index):
    table = pd.DataFrame({"state": ["CA", "NY", None] * 1000, "age": np.arange(3000.0)}).astype(
        {"age": "Int64"}
    )
    table.loc[row_index, "age"] = None
    assert_same_values(read(table.to_csv(index=False, na_rep="NA")), table)


@pytest.mark.parametrize("answers", [("1", "2", "3"), ("Never", "Sometimes", "Always")])
@pytest.mark.parametrize("codes", [(".a", ".b", "."), ("Refused",), ("No response", "NA")])
def test_ambiguous_nonresponse_is_missing_among_answers(read, answers, codes):
    frame = read(make_table([*answers, *codes]).to_csv(index=False))
    assert frame["x0"].isna().sum() == 20 * len(codes) + 1
    assert (frame["x0"].dtype.kind == "f") == answers[0].isdigit()


def test_a_title_is_no_nonresponse(read):
    songs = ["I Don't Know", *(f"Song {number}" for number in range(100))]
    assert read(make_table(songs).to_csv(index=False))["x0"].nunique() == 101


def test_a_labeled_nonresponse_code_is_missing(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    table = pd.DataFrame({"q": [1.0, 2, 3, 4, 5, 8] * 5})
    labels = {1: "Not at all", 5: "Very much", 8: "Don't know"}
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels={"q": labels})
    maxima = [
        read_table(tmp_path / "t.sav", missing=codes)["q"].max() for codes in (None, ["don't know"], [])
    ]
    assert maxima == [5, 5, 8]


@pytest.mark.parametrize(
    ("code", "label", "is_missing"),
    [
        (9, "Refused", True),
        (8, "DK", True),
        (-1, "Not asked", True),
        (4, "Don't know/Not sure", True),
        (4, "4. Don't know (spontaneous)", True),
        (4, "Refused", False),
        (9, "Other", False),
    ],
)
def test_nonresponse_labels_are_missing_without_an_answer_scale(tmp_path, code, label, is_missing):
    pyreadstat = pytest.importorskip("pyreadstat")
    labels = {1: "Married", 2: "Widowed", 3: "Single", code: label}
    table = pd.DataFrame({"q": [1.0, 2, 3, code] * 5})
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels={"q": labels})
    assert read_table(tmp_path / "t.sav")["q"].isna().tolist() == [False, False, False, is_missing] * 5


@pytest.mark.parametrize(("cell", "value"), [("$3", 3), ("12%", 12), ("(4)", -4), ("007", 7)])
def test_decorated_numbers_are_reported_and_can_be_kept(read, cell, value):
    content = f"x,y\n{cell},1\n5,2\n6,4\n"
    frame = read(content)
    assert frame["x"].tolist() == [value, 5, 6]
    assert repr(cell) in frame.attrs["remarks"][0]
    assert read(content, as_is=True)["x"].tolist() == [cell, "5", "6"]


def test_a_long_list_of_numbers_is_no_number(read):
    cell = ",".join(map(str, range(290, 300)))
    assert read(f'x,y\n"{cell}",1\n"{cell}",2\n')["x"].tolist() == [cell] * 2


CELL_VALUES = [
    st.integers(-100, 100),
    st.sampled_from([-9, -1, 0, 1, 2, 8, 9, 97, 99, 999]),
    st.floats(-1e6, 1e6).map(lambda value: round(value, 2)),
    st.sampled_from(
        ["yes", "no", "x", "NA", "Na", "null", "Refused", "Don't know", "?", "a;b", "a", "b", ".a"]
    ),
]


@given(
    st.lists(
        st.one_of(st.lists(cells | st.none(), min_size=1, max_size=5) for cells in CELL_VALUES),
        min_size=1,
        max_size=4,
    )
)
def test_a_file_equals_its_frame_unless_a_remark_says_otherwise(tmp_path_factory, levels_by_column):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            f"x{index}": rng.choice(np.array(levels, dtype=object), 40)
            for index, levels in enumerate(levels_by_column)
        }
    ).assign(z=rng.normal(size=40))
    # A column that holds nothing but NA and the like is an empty one.
    table = table.loc[
        :, [not set(column.dropna()) <= {"NA", "Na", "null", "?"} for _, column in table.items()]
    ]
    path = tmp_path_factory.mktemp("table") / "t.csv"
    table.to_csv(path, index=False)
    assert_same_values(read_table(path, as_is=True), table)
    frame = read_table(path, header=True)
    recoded = " ".join(remark for remark in frame.attrs["remarks"] if not remark.startswith("Kept"))
    unchanged = [name for name in table if name not in recoded]
    assert_same_values(frame[unchanged], table[unchanged])


@pytest.mark.parametrize(
    "levels",
    [
        ["under 25k", "25-50k", "50-100k", "over 100k"],
        ["<$500", "$500-1k", "$1-5k", "$5k to $20k", "$20k+"],
        ["Less than $10,000", "$10,000 to $24,999", "$25,000 or more"],
        ["up to 500k", "500k-1M", "1-2 million", "more than 2 million"],
        ["0 \N{EN DASH} 9 999", "10 000 \N{EN DASH} 99 999", "100 000+"],
        ["18 or younger", "18-24", "25-64", "65 and older"],
        ["less than 6 months", "6-12 months", "1-2 years", "over 2 years"],
        ["4", "5", "5+"],
        ["under $500", "$500-1,000", "$1-25,000", "$25-50,000", "over $50,000"],
    ],
)
def test_ranges_are_ordered(levels):
    assert [sorted(levels)[index] for index in find_level_order(sorted(levels))] == levels


def test_durations_of_a_workbook_and_of_pandas_are_timedeltas(read, tmp_path):
    durations = [datetime.timedelta(hours=7, minutes=30), datetime.timedelta(hours=31), None]
    workbook = openpyxl.Workbook()
    for row in [["sleep", "start", "y"], *([value, datetime.time(9, 15), 1.5] for value in durations)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    expected = pd.DataFrame({"sleep": durations, "start": pd.Timedelta("9h15min"), "y": 1.5})
    assert_same_values(read_table(tmp_path / "t.xlsx"), expected)
    assert_same_values(read(expected.to_csv(index=False)), expected)


@pytest.mark.parametrize("index", ["Q1", ["Q1", "Q2"]])
def test_a_named_parquet_index_is_a_column(tmp_path, index):
    (tmp_path / "parts").mkdir()
    survey(20).set_index(index).to_parquet(tmp_path / "parts/t.parquet")
    for path in (tmp_path / "parts", tmp_path / "parts/t.parquet"):
        assert_same_values(read_table(path), survey(20))


def test_the_header_is_found_below_wide_notes(read):
    table = survey(30).assign(Q1=[f"p{number}" for number in range(30)])
    notes = "Pilot study\nwave,one,site,,entered,by hand\nnot,checked,,,,yet\n"
    assert_same_values(read(notes + table.to_csv(index=False)), table)


def test_an_unnamed_index_beside_one_column_is_no_title(read):
    table = survey(30)[["Q1"]]
    assert_same_values(read(table.to_csv()), table)


@pytest.mark.parametrize("header", [[400, 450, 500, 550], [402.5, 441.1, 530.9, 611.2, 700.4, 850.3]])
def test_a_header_of_numbers_asks_for_the_option(read, header):
    values = np.random.default_rng(1).integers(300, 900, (60, len(header)))
    content = pd.DataFrame(values, columns=header).to_csv(index=False)
    with pytest.raises(InputError, match="--header or --no-header"):
        read(content)
    assert (len(read(content, header=True)), len(read(content, header=False))) == (60, 61)


@pytest.mark.parametrize(
    ("name", "description"), [("t.h5", "an HDF5 file"), ("t.rds", "a file of R objects")]
)
def test_an_unreadable_format_is_named(read, name, description):
    with pytest.raises(InputError, match=description):
        read(b"\x89\0", name)
