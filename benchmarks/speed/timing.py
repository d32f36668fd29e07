"""Timing of Python calls, of commands and of R peers, and the table that compares them."""

import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

R_LIMIT = 30
"""Seconds after which a peer is stopped. Its ratio is then a lower bound."""


def timed(call, runs=3):
    """The least warm time of a call, and its result. A slow call is run only twice."""
    call()
    seconds = []
    while len(seconds) < runs and sum(seconds) < 2:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def once(call):
    """The time of one call, and its result. Its kernels must have been loaded."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def command(*arguments):
    """A call that runs the command line in a new process."""
    return lambda: (
        subprocess.run(
            [sys.executable, "-m", "penselect", *map(str, arguments)], capture_output=True, check=True
        ).stdout
    )


@cache
def has_r(package):
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True).returncode
    )


def r_timed(package, table, call, answer, setup="NULL", limit=R_LIMIT):
    """The seconds of an R call on the matrix ``d``, and the numbers of ``answer``, an expression in its result ``r``.

    The seconds are None if the package is absent, and the numbers are None if the call was stopped.
    """
    if not has_r(package):
        return None, None
    script = f"""suppressMessages(library({package})); d <- as.matrix(read.table("table")); {setup};
        clock <- function() {{ start <- Sys.time(); r <<- {call}; as.numeric(Sys.time() - start, units = "secs") }};
        seconds <- clock(); if (seconds < 1) seconds <- min(replicate(3, clock()));
        write(format(c(seconds, {answer}), digits = 17), "answer")"""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "table"), table, "%.17g")
        try:
            subprocess.run(
                ["Rscript", "-e", " ".join(script.split())],
                cwd=folder,
                capture_output=True,
                check=True,
                timeout=limit + 2,
            )
        except subprocess.TimeoutExpired:
            return limit, None
        seconds, *numbers = map(float, Path(folder, "answer").read_text().split())
    return seconds, np.array(numbers)


def report(job, ours, peer, theirs, target="", agree=""):
    """Print one row of a Markdown table. ``agree`` is None where the peer was stopped."""
    if theirs is None:
        print(f"| {job} | {ours:.3g} | {peer} | not installed | | | |", flush=True)
        return
    more, ratio = "> " * (agree is None), theirs / ours
    verdict = f"{target:g}x" + " **missed**" * (ratio < target) if target else ""
    same = {True: "same", False: "**differ**", None: ""}.get(agree, agree)
    print(
        f"| {job} | {ours:.3g} | {peer} | {more}{theirs:.3g} | {more}{ratio:,.{int(ratio < 20)}f}x | "
        f"{verdict} | {same} |",
        flush=True,
    )
