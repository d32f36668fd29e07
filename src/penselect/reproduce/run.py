"""All the experiments as one document."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from penselect._utils.progress import track_progress
from penselect._utils.validation import check_choice
from penselect.report.document import Document
from penselect.report.figures import FORMATS, Figure
from penselect.report.files import check_writable, save_document
from penselect.report.schema.tables import ReproductionRecord
from penselect.report.table import Table
from penselect.reproduce import slides, theorems
from penselect.reproduce.figure1 import figure1
from penselect.reproduce.recording import recording
from penselect.reproduce.study import Findings, Study
from penselect.spikes.read import SpikeSource, read_spikes

EXPERIMENTS = {
    "figure1": figure1,
    "minimal-penalty": theorems.minimal_penalty,
    "concentration": theorems.concentration,
    "oracle": theorems.oracle,
    "bias": theorems.bias,
    "recording": recording,
    "penalty": slides.penalty,
    "risk-ratios": slides.risk_ratios,
    "simulations": slides.simulations,
}


def reproduce_papers(
    *,
    quick: bool = False,
    only: Iterable[str] | None = None,
    recording: SpikeSource | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    n_jobs: int = -1,
) -> dict[str, pd.DataFrame]:
    """Rerun the experiments of the two papers, as ``penselect reproduce`` does. It takes a few minutes.

    Parameters
    ----------
    quick : bool
        A few replicates only, to see that everything runs.
    only : list of str, optional
        Some of "figure1", "minimal-penalty", "concentration", "oracle", "bias", "recording", "penalty",
        "risk-ratios" and "simulations".
    recording : SpikeTrains, or anything that ``read_spikes`` takes, optional
        For the protocol of section 7. By default a simulated recording.
    seed : int
    out : str or Path, optional
        A folder for the report, the tables and the figures.
    n_jobs : int

    Returns
    -------
    dict
        The tables, by name.

    Examples
    --------
    >>> list(reproduce_papers(only=["penalty"]))
    ['penalty']
    """
    if out is not None:
        check_writable(Path(out))
    names = [] if only is None else [only] if isinstance(only, str) else list(only)
    spikes = None if recording is None else read_spikes(recording)
    document = reproduce_all(Study(quick, seed, n_jobs, spikes), names)
    if out is not None:
        save_document(document, Path(out), (), FORMATS)
    return {table.name: table.frame.reset_index(drop=True) for table in document.tables}


def reproduce_all(study: Study, only: Sequence[str] = ()) -> Document:
    """Run some experiments, or all of them."""
    for name in only:
        check_choice("--only", name, EXPERIMENTS)
    chosen = [experiment for name, experiment in EXPERIMENTS.items() if name in only or not only]
    findings: Findings = []
    with track_progress("Experiments", len(chosen)) as advance:
        for experiment in chosen:
            findings += experiment(study)
            advance()
    tables = [finding for finding in findings if isinstance(finding, Table)]
    figures = [finding for finding in findings if isinstance(finding, Figure)]
    words = ["The experiments of Lerasle and Takahashi, and of Baraud, Giraud and Huet."]
    words += ["This quick run has too few replicates for its numbers to mean much."] * study.quick
    return Document(
        "reproduction",
        words,
        tables,
        ReproductionRecord.from_frames({table.name: table.frame for table in tables}),
        figures=figures,
        title="The papers' experiments",
    )
