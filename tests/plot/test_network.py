import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from samples import chain
from scipy.spatial.distance import cdist

from penselect import InputError, compare_graphs, interaction_graph, plot
from penselect.plot.style import BLUE, RED

LONG = [f"In the past month, how often did you have: trouble number {number}" for number in range(12)]


def drawn(function, *arguments, size=(6.5, 6), **options):
    ax = Figure(size, layout="constrained").add_subplot()
    function(*arguments, ax, **options).figure.savefig(io.BytesIO())
    return ax


def points(ax):
    return np.asarray(ax.collections[-1].get_offsets())


def lies_within(box, page):
    return page.padded(1).contains(*box.min) and page.padded(1).contains(*box.max)


@pytest.fixture(scope="module")
def small():
    table = chain(np.random.default_rng(0), 600, "abc")
    return interaction_graph(table.assign(c=1 - table["c"]))


def test_the_items_of_a_scale_stand_together_in_one_color():
    rng = np.random.default_rng(0)
    scales = np.tile(np.arange(3), 5)
    traits = rng.normal(size=(1500, 3)) + 0.6 * rng.normal(size=(1500, 1))
    ax = drawn(plot.plot_graph, interaction_graph(traits[:, scales] + rng.normal(size=(1500, 15))))
    centers = [points(ax)[scales == scale].mean(axis=0) for scale in range(3)]
    assert cdist(points(ax), centers).argmin(axis=1).tolist() == scales.tolist()
    assert (
        pd.factorize(pd.Series(map(tuple, ax.collections[-1].get_facecolors())))[0].tolist()
        == scales.tolist()
    )


def test_blue_is_positive(small):
    colors = drawn(plot.plot_graph, small).collections[0].get_colors()[::-1, :3]
    assert sorted(small.edges["sign"]) == [-1, 1]
    assert list(map(tuple, colors)) == [to_rgb(BLUE if sign > 0 else RED) for sign in small.edges["sign"]]


def test_positions_and_orders_are_the_users(small):
    given = {"a": (0, 40), "b": (0, 10), "c": (5, 0)}
    assert points(drawn(plot.plot_graph, small, positions=given)).tolist() == list(map(list, given.values()))
    ax = drawn(plot.plot_graph, small, order={"a": 200, "b": 20, "c": 90})
    angles = {text.get_text(): np.arctan2(*text.get_position()) % (2 * np.pi) for text in ax.texts}
    assert sorted(angles, key=angles.get) == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"order": ["a", "b"]}, "order lacks c"),
        ({"positions": dict.fromkeys("abc", 1)}, "two finite numbers"),
        ({"groups": {"z": 1}}, "none of the nodes"),
        ({"groups": ["a"]}, "must map"),
    ],
)
def test_a_bad_arrangement_is_named(small, option, cause):
    with pytest.raises(InputError, match=cause):
        drawn(plot.plot_graph, small, **option)


def test_conditions_share_one_layout():
    rng = np.random.default_rng(0)
    comparison = compare_graphs(
        {"one": chain(rng, 600, "abcde"), "two": chain(rng, 600, "aecbd")[list("abcde")]}
    )
    one, two = (drawn(plot.plot_condition, comparison, name) for name in ("one", "two"))
    np.testing.assert_array_equal(points(one), points(two))
    assert two.get_title() == "two" and len(two.lines) == comparison.edges["changed"].sum() > 0


@pytest.mark.parametrize("names", [LONG, [f"gene {number}" for number in range(300)]], ids=["long", "many"])
def test_no_name_is_covered_or_cropped(names):
    graph = interaction_graph(chain(np.random.default_rng(0), 600, names), max_size=2)
    ax = drawn(plot.plot_graph, graph, size=(9, 8))
    boxes = [text.get_window_extent() for text in ax.texts if text.get_visible()]
    assert len(boxes) >= min(len(names), 100)
    assert all(lies_within(box, ax.figure.bbox) for box in boxes)
    boxes.append(ax.get_legend().get_window_extent())
    assert not any(one.padded(-0.5).overlaps(other) for one, other in combinations(boxes, 2))


def test_the_matrix_keeps_its_names_and_its_scale_on_the_page():
    table = chain(np.random.default_rng(0), 600, ["a rather long name for a column", "b", "c"])
    figure = drawn(plot.plot_matrix, interaction_graph(table), size=(5, 4.4), title="Title").figure
    assert all(lies_within(ax.get_tightbbox(), figure.bbox) for ax in figure.axes)
