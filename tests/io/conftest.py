import pytest

from penselect import read_table


@pytest.fixture
def read(tmp_path):
    """Save some text or bytes, and read the file."""

    def saved(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return saved
