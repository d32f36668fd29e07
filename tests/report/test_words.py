"""What a reader meets in the summary and on the page, and in what order."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from samples import chain, regression

from penselect import InputError, interaction_graph, load_result, save_result, select_subset
from penselect.report.nodes import Nodes

COMMANDS = [
    "graph survey.csv",
    "graph survey.csv --compare clinic",
    "spikes cortex.csv.gz --lags 5",
    "regress clinic.csv --target readmitted --drop visits,years",
]


def words_of(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)).split())


@pytest.mark.parametrize("command", COMMANDS)
def test_the_finding_leads_in_the_users_words(run, examples, tmp_path, command):
    name, path, *options = command.split()
    summary = run(name, examples / path, *options, "--out", tmp_path, "--formats", "png")
    summary = " ".join(summary.partition("Saved ")[0].split())
    finding = summary.partition(" What could make this wrong")[0]
    for text in (summary, words_of(tmp_path)):
        table = re.search(r"(Edges|Coefficients), |Pairs that are", text).start()
        assert (
            0 <= text.find(finding) < text.find("What could make") < table < text.find("How it was searched")
        )
        assert not re.search(r"\b(sites?|beam|nats|nan|pvalue)\b|p = 0\b(?!\.\d)", text)
    assert "Methods, for a paper" in words_of(tmp_path)


def test_the_methods_follow_the_settings_also_after_loading(examples, tmp_path):
    diary = pd.read_csv(examples / "diary.csv").drop(columns="period")
    graph = interaction_graph(diary, cluster="person", variation="within", alpha=0.01, control="fwer")
    save_result(graph, tmp_path / "first", formats="png")
    save_result(load_result(tmp_path / "first"), tmp_path / "again", formats="png")
    for folder in ("first", "again"):
        methods = words_of(tmp_path / folder).partition("Methods, for a paper")[2]
        for phrase in (
            "4 columns from 1,600 rows",
            "any false edge to 1%",
            "of one person",
            "Deviations from",
        ):
            assert phrase in methods


@pytest.mark.parametrize(("penalty", "is_cited"), [("unknown-variance", True), ("bic", False)])
def test_only_what_was_used_is_cited(tmp_path, penalty, is_cited):
    save_result(select_subset(*regression(0, 100, 6, (1,)), penalty=penalty), tmp_path, formats="png")
    assert ("The Annals of Statistics" in words_of(tmp_path)) == is_cited


def test_a_table_of_nodes_colors_the_figure_and_groups_the_description(run, tmp_path):
    chain(np.random.default_rng(0), 600, "abcd").to_csv(table := tmp_path / "table.csv", index=False)
    (nodes := tmp_path / "scales.csv").write_text("item,Group\na,mood\nb,mood\nc,sleep\nd,sleep\n")
    run("graph", table, "--nodes", nodes, "--describe", "--out", tmp_path / "out", "--formats", "svg")
    assert "sleep" in (tmp_path / "out/graph.svg").read_text(encoding="utf-8")
    bridges = pd.read_csv(tmp_path / "out/nodes.csv")["bridge_strength"]
    assert (bridges > 0).tolist() == [False, True, True, False]


def test_nodes_are_matched_as_text_and_a_depth_is_enough():
    nodes = Nodes.from_table(pd.DataFrame({"unit": ["2", "1", "9"], "Y": [-40, -20, 0]}), [1, 2])
    assert nodes.positions == {1: (0, -20), 2: (0, -40)}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"name": ["a", "b"], "scale": [1, 2]}, "group, order, x and y"),
        ({"name": ["y", "z"], "group": [1, 2]}, "none of their names"),
        ({"name": ["a", "a"], "group": [1, 2]}, "a twice"),
        ({"name": ["a", "b"], "order": [1, "last"]}, "no number under order for b"),
    ],
)
def test_a_bad_table_of_nodes_is_named(table, cause):
    with pytest.raises(InputError, match=cause):
        Nodes.from_table(pd.DataFrame(table), ["a", "b"])


def test_whole_questions_are_shortened_in_sentences_and_kept_in_files(run, tmp_path):
    stem = "Over the last two weeks, how often have you been bothered by: "
    names = [stem + item for item in ("poor sleep", "low mood", "worry")]
    chain(np.random.default_rng(0), 600, names).to_csv(table := tmp_path / "table.csv", index=False)
    summary = run("graph", table, "--out", tmp_path / "out", "--formats", "png").partition("Saved ")[0]
    assert "…low mood" in summary and max(map(len, summary.splitlines())) <= 100
    assert set(pd.read_csv(tmp_path / "out/edges.csv")[["source", "target"]].stack()) == set(names)


@pytest.mark.parametrize(
    ("command", "doubt", "is_said"),
    [
        ("graph diary.csv --drop period --cluster person", "--variation within", True),
        ("graph diary.csv --drop period --cluster person --variation between", "give --cluster", False),
        ("graph questionnaire.csv --drop respondent", "Read as unordered: job, region.", True),
        ("spikes session --lags 5", "On one shank: 4 of 5 edges.", True),
        ("spikes cortex.csv.gz --lags 5", "On one shank", False),
    ],
)
def test_doubts_suit_the_case(run, examples, command, doubt, is_said):
    name, path, *options = command.split()
    assert (doubt in " ".join(run(name, examples / path, *options).split())) == is_said
