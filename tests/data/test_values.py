"""Levels, identifiers, dates and durations as a graph and a regression take them."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penselect import InputError, interaction_graph, read_table, select_subset
from penselect.data.dates import convert_to_numbers
from penselect.data.encoder import encode_column

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=200)
MINUTES = RNG.integers(240, 1700, 200)
DURATIONS = pd.Series(pd.to_timedelta(MINUTES, unit="min"))
DATES = pd.Timestamp("2020-01-01") + pd.Series(pd.to_timedelta(MINUTES, unit="D"))


@given(
    st.lists(st.integers(0, 12), min_size=1, max_size=9),
    st.sampled_from([0, 1, -128, 115]),
    st.sampled_from(["int8", "int64", "Int64", "category", "bool"]),
)
def test_levels_are_the_values_that_occur(values, shift, dtype):
    values = (pd.Series(values) + shift).astype(dtype)
    column = encode_column(values)
    assert column.levels.tolist() == sorted(set(values))
    assert column.levels[column.codes.astype(int)].tolist() == values.tolist()


def test_an_ordered_categorical_of_integers_keeps_its_order():
    assert encode_column(pd.Series(pd.Categorical([1, 2, 3], [3, 1, 2], ordered=True))).levels.tolist() == [
        3,
        1,
        2,
    ]


def test_as_is_keeps_spellings_apart(tmp_path):
    (tmp_path / "t.csv").write_text("unit,y\n" + "mM,1\nMM,2\nnM,3\n" * 5)
    level_counts = [
        len(encode_column(read_table(tmp_path / "t.csv", as_is=as_is)["unit"]).levels)
        for as_is in (False, True)
    ]
    assert level_counts == [2, 3]


@pytest.mark.parametrize(
    "name", ["cost per patient", "lines_of_code", "rooms_per_person", "patient", "index", "id"]
)
@pytest.mark.parametrize(
    "values",
    [RNG.integers(100, 50_000, 200), RNG.uniform(0.5, 3, 200).round(2)],
    ids=["integers", "decimals"],
)
def test_a_name_alone_makes_no_identifier(name, values):
    table = pd.DataFrame({name: values, "y": values / values.std() + NOISE})
    fit = select_subset(table[[name]], table["y"])
    assert (fit.selected, fit.remarks) == ([name], ())
    assert interaction_graph(table).kinds[name] == "continuous"


def test_repeated_integers_per_person_are_a_measurement():
    visits = RNG.integers(0, 40, 200)
    assert select_subset({"visits per person": visits}, visits / 10 + NOISE).selected == ["visits per person"]


@pytest.mark.parametrize(
    "values",
    [
        np.sort(RNG.integers(0, 10**8, 200))[::-1],
        RNG.integers(10**9, 10**10, 200),
        RNG.permutation(np.append(np.arange(100), 5000 + np.arange(100))),
    ],
    ids=["falling", "fixed width", "two blocks"],
)
def test_a_name_and_its_values_make_an_identifier(values):
    assert "names the rows" in select_subset({"RespondentID": values, "x": NOISE}, np.sort(NOISE)).remarks[0]


@pytest.mark.parametrize(
    "values",
    [
        DURATIONS,
        DURATIONS.astype(str),
        DURATIONS.map(lambda value: str(value.to_pytimedelta())),
        DURATIONS.map(pd.Timedelta.isoformat),
        *(
            pd.Series([template.format(*divmod(minutes, 60)) for minutes in MINUTES])
            for template in ("{}:{:02}", "{:02}:{:02}:00.0", "{}h {}m", "{} h {} min", "PT{}H{}M")
        ),
    ],
    ids=range(9),
)
def test_durations_are_days(values):
    np.testing.assert_allclose(convert_to_numbers(values), MINUTES / 1440)
    table = pd.DataFrame({"sleep": values, "y": MINUTES / 200 + NOISE})
    assert select_subset(table[["sleep"]], table["y"]).selected == ["sleep"]
    assert select_subset(table[["y"]], table["sleep"]).selected == ["y"]
    graph = interaction_graph(table)
    numeric = table.assign(sleep=MINUTES)
    assert graph.score(table) == pytest.approx(interaction_graph(numeric).score(numeric))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (
            [f"{minutes}:30" if minutes < 60 else f"1:{minutes - 60:02}:30" for minutes in range(50, 70)],
            "hours or with minutes",
        ),
        ([f"16-Mar-{year}" for year in range(40, 100)], "century is unclear"),
        ([f"16/03/{year}" for year in range(40, 100)], "century is unclear"),
    ],
)
def test_ambiguous_times_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        select_subset({"x": np.resize(values, 200)}, NOISE)


def test_two_digit_years_may_cross_2000():
    assert np.diff(convert_to_numbers(pd.Series(["31-Dec-99", "1-Jan-00"]))).tolist() == [1]


def test_text_that_recurs_among_few_numbers_is_a_level():
    chromosomes = np.resize([*map(str, range(1, 15)), "X"], 200)
    assert interaction_graph({"chromosome": chromosomes, "y": NOISE}).kinds["chromosome"] == "nominal"


def test_a_fraction_of_a_second_shows_minutes():
    np.testing.assert_allclose(
        convert_to_numbers(pd.Series(["4:33.2", "65:00", None])) * 86_400, [273.2, 3900, np.nan]
    )


def test_a_falling_count_is_no_identifier():
    number = np.cumsum(RNG.integers(20, 90, 200))[::-1]
    assert "number" in select_subset({"number": number}, NOISE).columns


def test_repeated_integers_under_a_short_name_are_a_measurement():
    assert interaction_graph({"NO": RNG.integers(0, 90, 200), "y": NOISE}).kinds["NO"] == "continuous"


def test_times_of_day_are_days():
    assert convert_to_numbers(pd.Series([datetime.time(6), datetime.time(18)])).tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    "pattern",
    ["%d %b %Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%A, %B %d, %Y", "%d %B %Y %H:%M", "%m/%d/%Y %I:%M %p"],
)
def test_dates_with_names_are_days(pattern):
    np.testing.assert_allclose(convert_to_numbers(DATES.dt.strftime(pattern)), convert_to_numbers(DATES))


@pytest.mark.parametrize(
    "levels",
    [["1:10", "1:20", "1:40"], ["Mar 2024", "Apr 2024"], [f"{age}-{age + 4}" for age in range(0, 90, 5)]],
    ids=["dilutions", "months", "age groups"],
)
def test_labels_that_resemble_times_or_numbers_are_a_factor(levels):
    fit = select_subset({"x": np.resize(levels, 200)}, NOISE)
    assert set(fit.terms[0].levels) == set(levels)


@pytest.mark.parametrize("values", [NOISE.round(3), RNG.integers(1, 9, 200)], ids=["measurement", "scale"])
def test_a_graph_names_a_text_cell_among_numbers(values):
    table = pd.DataFrame({"x": values.astype(str), "y": NOISE})
    table.loc[40, "x"] = "about 2"
    with pytest.raises(InputError, match=r"row 40 has 'about 2'.*--missing"):
        interaction_graph(table)
