import io
import logging
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager
from matplotlib.figure import Figure
from rich.cells import cell_len

from penselect.plot import fonts
from penselect.plot.names import format_labels

STEM = "Over the last two weeks, how often have you been bothered by: "


def test_the_items_of_one_question_lose_its_stem():
    assert format_labels([STEM + "poor sleep", STEM + "low mood", "age"]) == [
        "…poor sleep",
        "…low mood",
        "age",
    ]


def test_the_same_item_of_two_questions_keeps_what_tells_them_apart():
    names = [
        f"How often did this happen to you at {place} last month? {item}"
        for place in ("home", "work")
        for item in ("Headache", "Nausea")
    ]
    for name, short in zip(names, format_labels(names), strict=True):
        assert name.split()[-1] in short and ("home" in short) == ("home" in name)


@given(
    st.lists(st.tuples(st.sampled_from(["", STEM, "睡眠" * 30]), st.text("ab 眠", max_size=50)), max_size=8)
)
def test_labels_are_short_and_distinct(parts):
    short = format_labels(dict.fromkeys(stem + rest for stem, rest in parts))
    assert len(set(short)) == len(short)
    assert all(cell_len(own) <= 42 for own in short)


def test_a_character_that_the_default_font_lacks_comes_from_another():
    default = fonts._load_character_set(font_manager.findfont(font_manager.FontProperties()))
    shipped = fonts._load_character_set(font_manager.findfont("STIXGeneral"))
    char = next(chr(own) for own in sorted(shipped - default) if chr(own).isalpha())
    figure = Figure()
    figure.text(0.5, 0.5, char)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fonts.apply_fallback_fonts(figure).savefig(io.BytesIO())


@pytest.mark.parametrize("name", ["睡眠", "नींद"])
def test_a_script_that_no_font_has_is_named(name, monkeypatch, caplog):
    monkeypatch.setattr(fonts, "_find_font_family", lambda char: None)
    fonts._warn_once.cache_clear()
    figure = Figure()
    figure.text(0.5, 0.5, name)
    with caplog.at_level(logging.WARNING, "penselect"):
        fonts.apply_fallback_fonts(figure)
    assert "No installed font has" in caplog.text and name[0] in caplog.text
