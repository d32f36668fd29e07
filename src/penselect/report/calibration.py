"""A calibration by the slope heuristic as a document."""

from collections.abc import Sequence

import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.validation import format_count
from penselect.report.document import Document
from penselect.report.figures import Figure
from penselect.report.methods import PROGRAM, Methods
from penselect.report.schema.slope import PathRecord, SlopeRecord
from penselect.report.table import Table
from penselect.slope.heuristic import SlopeChoice
from penselect.slope.path import PenaltyPath


def build_slope_document(
    choice: SlopeChoice,
    names: Sequence[object] | None = None,
    larger: tuple[ArrayLike, ArrayLike] | None = None,
) -> Document:
    """Describe a choice among named models, and its validation on the contrasts and shapes of ``larger`` ones."""
    models = list(range(len(choice.shape)) if names is None else names)
    doubts = list(choice.remarks)
    finding = [
        f"Selected {models[choice.selected]}, of complexity {choice.complexity[choice.selected]:g}, among "
        f"{len(models):,} models.",
        f"The {choice.method} rule gives the minimal constant {choice.constant:.4g}; the penalty is twice "
        "that times the shape.",
    ]
    extras: dict[str, object] = {}
    if larger is not None:
        validation = choice.validate(*larger)
        extras["validation"] = vars(validation)
        (finding if validation.confirmed else doubts).append(
            f"The larger models {'confirm' if validation.confirmed else 'contradict'} it, with the slope "
            f"{validation.slope:.4g}."
        )
    finding += ["This choice is not reliable."] * bool(doubts)
    extras["reliable"] = not doubts
    tables = [
        Table(
            "rules",
            "What each rule would select.",
            choice.rules.assign(selected=[models[line] for line in choice.rules["selected"]]),
        ),
        _build_path_table(choice.path, models),
    ]
    panels = [
        lambda plot, ax: plot.plot_slope(choice, ax, larger=larger),
        lambda plot, ax: plot.plot_path(choice, ax),
        lambda plot, ax: plot.plot_choices(choice, ax),
    ]
    caption = (
        "The largest models should lie on the line, complexity should fall at the minimal constant, and "
        "the choice should hold over a long run."
    )
    figures = [Figure("calibration", caption, panels, (3.3, 3.0))]
    return Document(
        "slope",
        finding,
        tables,
        SlopeRecord.from_choice(choice, models),
        doubts,
        figures,
        extras=extras,
        title="Which model to keep",
        methods=_describe_methods(choice.method, len(models), choice.constant),
    )


def build_path_document(path: PenaltyPath) -> Document:
    """Describe a penalty path by itself."""
    finding = [f"{format_count(len(path.models), 'model')} can be selected."]
    return Document(
        "path", finding, [_build_path_table(path, range(path.models.max() + 1))], PathRecord.from_path(path)
    )


def _describe_methods(rule: str, n_models: int, constant: float) -> Methods:
    return Methods.from_sentences(
        [
            f"One of {n_models:,} models was selected by the slope heuristic (Birgé and Massart, 2007), with {PROGRAM}.",
            f"The minimal constant, {constant:.3g}, was found by the {rule} rule (Baudry, Maugis and Michel, 2012), and the "
            "penalty was twice the minimal one.",
        ]
    )


def _build_path_table(path: PenaltyPath, models: Sequence[object]) -> Table:
    columns = {
        "constant": path.constants,
        "model": [models[line] for line in path.models],
        "complexity": path.complexities,
    }
    return Table("path", "The model selected from each constant to the next.", pd.DataFrame(columns), shown=0)
