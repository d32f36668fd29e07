"""``_utils/jit.py`` extends Numba's private cache class. These tests fail if a release of Numba stops calling it."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from factor_kernels import FACTOR
from penselect._utils.jit import kernel

@kernel
def multiply(value):
    return FACTOR * value
"""
SCRIPT = """
from numba.core import event
from tiny_kernels import multiply

with event.install_recorder("numba:compile") as recorder:
    print(multiply(21), "compiled" if recorder.buffer else "loaded")
"""


@pytest.fixture
def run_kernel(tmp_path):
    """Return a function that calls a kernel in a new process, and returns its result and whether it was compiled."""
    (tmp_path / "tiny_kernels.py").write_text(KERNEL)
    (tmp_path / "factor_kernels.py").write_text("FACTOR = 2\n")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    return lambda: subprocess.check_output(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, text=True
    ).strip()


def test_the_cache_is_used_until_another_kernel_file_changes(run_kernel, tmp_path):
    assert [run_kernel(), run_kernel()] == ["42 compiled", "42 loaded"]
    (tmp_path / "factor_kernels.py").write_text("FACTOR = 10\n")
    assert [run_kernel(), run_kernel()] == ["210 compiled", "210 loaded"]


def test_a_damaged_or_unwritable_cache_only_costs_a_compilation(run_kernel, tmp_path):
    assert run_kernel() == "42 compiled"
    (index,) = tmp_path.rglob("*.nbi")
    (code,) = tmp_path.rglob("*.nbc")
    for file in (code, index):
        file.write_bytes(file.read_bytes()[:40])
        assert run_kernel() == "42 compiled"
        assert file.stat().st_size > 40
    index.unlink()
    index.mkdir()  # Not even root can read or replace it.
    assert run_kernel() == "42 compiled"
