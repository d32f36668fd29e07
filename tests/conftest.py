import os
from pathlib import Path

import pytest
from hypothesis import settings

from penselect.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of third-party data, which is not part of the project."""
    if "PENSELECT_DATA" not in os.environ:
        pytest.skip("PENSELECT_DATA is not set")
    return Path(os.environ["PENSELECT_DATA"])


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture
def run(capsys):
    """Run the command line, check its status, and return what it printed: errors if the status is not 0."""

    def command(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command
