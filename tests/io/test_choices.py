"""Empty cells among checkboxes and lists: an option that was not chosen, or a question that was not reached."""

import numpy as np
import pandas as pd
import pytest

from penselect import interaction_graph

ROW_COUNT = 800


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def make_survey(rng, is_chosen, layout="checkboxes"):
    """Return the options ``is_chosen`` between two questions with a single answer."""
    names = np.array([f"Q2_{index}" for index in range(is_chosen.shape[1])])
    if layout == "lists":
        options = pd.DataFrame({"Q2": [";".join(names[row]) for row in is_chosen]})
    else:
        options = pd.DataFrame(np.where(is_chosen, "1", ""), columns=names)
    options.insert(0, "Q1", rng.integers(1, 6, ROW_COUNT))
    return options.assign(Q3=rng.integers(1, 6, ROW_COUNT).astype(str))


@pytest.mark.parametrize("layout", ["checkboxes", "lists"])
@pytest.mark.parametrize("option_count", [3, 6, 12])
@pytest.mark.parametrize("later_columns", [{}, {"status": "closed"}])
def test_options_of_dropouts_are_missing(read, rng, layout, option_count, later_columns):
    is_dropout = rng.random(ROW_COUNT) < 0.25
    is_chosen = (rng.random((ROW_COUNT, option_count)) < 0.45) & ~is_dropout[:, None]
    table = make_survey(rng, is_chosen, layout)
    table.loc[is_dropout, "Q3"] = ""
    frame = read(table.assign(**later_columns).to_csv(index=False))
    options = frame[[f"Q2_{index}" for index in range(option_count)]]
    np.testing.assert_array_equal(options, np.where(is_dropout[:, None], np.nan, is_chosen))
    assert f"{is_dropout.sum()} rows chose no option" in frame.attrs["remarks"][-1]
    assert interaction_graph(frame).edges.empty


@pytest.mark.parametrize("next_question", ["follow-up", "comment", "missing at random"])
def test_rows_that_chose_no_option_stay_zero(read, rng, next_question):
    is_chosen = rng.random((ROW_COUNT, 3)) < 0.3
    is_empty = {
        "follow-up": ~is_chosen.any(axis=1),
        "comment": rng.random(ROW_COUNT) < 0.9,
        "missing at random": rng.random(ROW_COUNT) < 0.1,
    }[next_question]
    table = make_survey(rng, is_chosen)
    table.loc[is_empty, "Q3"] = ""
    np.testing.assert_array_equal(read(table.to_csv(index=False)).filter(like="Q2_"), is_chosen)


def test_a_required_choice_does_not_hide_dropouts(read, rng):
    is_dropout = rng.random(ROW_COUNT) < 0.25
    is_chosen = rng.random((ROW_COUNT, 3)) < 0.3
    is_chosen = np.column_stack([is_chosen, ~is_chosen.any(axis=1)]) & ~is_dropout[:, None]
    table = make_survey(rng, is_chosen)
    table.loc[is_dropout, "Q3"] = ""
    frame = read(table.assign(Q4=table["Q3"]).to_csv(index=False))
    np.testing.assert_array_equal(frame["Q2_0"].isna(), is_dropout)


def test_an_expanded_single_choice_is_one_column(read, rng):
    questions = {"Age": ["18-29", "30-44", "> 44"], "Sex": ["Female", "Male"], "Pet": ["Cat", "Emu", "Dog"]}
    answers = pd.DataFrame(
        {name: rng.choice([*options, None], ROW_COUNT) for name, options in questions.items()}
    )
    answers["Pet"] = answers["Pet"].replace("Emu", "Cat")
    pairs = [(name, option) for name, options in questions.items() for option in options]
    upper = ["id", *(name if option == questions[name][0] else "" for name, option in pairs)]
    body = pd.DataFrame({option: answers[name].where(answers[name] == option) for name, option in pairs})
    frame = read(",".join(upper) + "\n" + body.to_csv())
    assert frame.drop(columns="id").fillna("").to_dict("list") == answers.fillna("").to_dict("list")


@pytest.mark.parametrize("values", [(50, 49), ("mg", "oral"), (1, None)])
def test_sparse_constants_are_no_checkboxes(read, values):
    table = pd.DataFrame(
        {"id": range(40), "wk64": [values[0]] + [None] * 39, "wk65": [values[1]] + [None] * 39}
    )
    assert read(table.to_csv(index=False))["wk64"].dropna().tolist() == [values[0]]


def test_rare_combinations_stay_levels(read):
    roles = ["climber", "leader", "cook"] * 30 + ["leader, cook"]
    assert read(pd.DataFrame({"role": roles, "y": 1}).to_csv(index=False))["role"].tolist() == roles
