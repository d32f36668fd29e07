"""Each ``$ penselect`` line of the docs runs, and prints the lines shown under it."""

import re
import shlex
from pathlib import Path

import pytest

TOP = Path(__file__).parent.parent
COMMANDS = [
    pytest.param(command, shown, id=command)
    for page in (TOP / "README.md", *sorted(TOP.glob("docs/*.md")))
    for command, shown in re.findall(r"^\$ penselect (.*)\n((?:[^$`].*\n)*)", page.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize(("command", "shown"), COMMANDS)
def test_command(run, tmp_path, monkeypatch, command, shown):
    monkeypatch.chdir(tmp_path)
    printed = " ".join(
        run(*(TOP / word if word.startswith("examples/") else word for word in shlex.split(command))).split()
    )
    assert shown
    for line in shown.splitlines():
        assert " ".join(line.split()) in printed
