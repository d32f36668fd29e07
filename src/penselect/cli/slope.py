"""``penselect slope``."""

from pathlib import Path
from typing import TYPE_CHECKING

from penselect.cli.options import Output, Reading, TablePath, resolve_names
from penselect.slope.names import SlopeMethod

if TYPE_CHECKING:
    import pandas as pd


def slope(
    table: TablePath,
    /,
    *,
    method: SlopeMethod = "auto",
    contrast: str | None = None,
    shape: str | None = None,
    complexity: str | None = None,
    model: str | None = None,
    limit: float | None = None,
    window: float | None = None,
    n_rows: int | None = None,
    validate: Path | None = None,
    reading: Reading = Reading(),
    output: Output = Output(),
) -> None:
    """Choose among fitted models by the slope heuristic.

    Parameters
    ----------
    table
        One row per model, with the columns model, shape (or pen), complexity and contrast. Either of shape and
        complexity is enough.
    method
        The rule that reads the minimal constant. auto compares them.
    contrast
        The column of each model's lack of fit, if it has another name.
    shape
        The column of the penalty up to a constant.
    complexity
        The column of each model's size.
    model
        The column of names.
    limit
        For the threshold rule. By default half the largest complexity.
    window
        For the window rule: its relative half-width.
    n_rows
        The size of the data that the models were fitted on. It sets the default window.
    validate
        A table of larger models, against which to check the slope.
    """
    from penselect.io.tables.frames import get_remarks
    from penselect.report.calibration import build_slope_document
    from penselect.slope.heuristic import slope_heuristic

    output.check()
    typed = {"contrast": contrast, "shape": shape, "complexity": complexity, "model": model}
    models = _build_model_table(reading.read(table), typed)
    choice = slope_heuristic(
        models["contrast"],
        models["shape"],
        models["complexity"],
        method=method,
        limit=limit,
        window=window,
        n_rows=n_rows,
    )
    remarks = get_remarks(models)
    larger = None
    if validate:
        more = _build_model_table(reading.read(validate), typed)
        larger = (more["contrast"], more["shape"])
        remarks += get_remarks(more)
    document = build_slope_document(choice, models["model"].tolist(), larger)
    document.remarks += remarks
    document.settings = {
        "table": table,
        "validate": validate,
        "method": method,
        "limit": limit,
        "window": window,
        "n_rows": n_rows,
    }
    output.deliver(document, [table, validate or table])


def _build_model_table(frame: "pd.DataFrame", typed: dict[str, str | None]) -> "pd.DataFrame":
    from penselect.slope.table import model_table

    names = {
        role: resolve_names(frame.columns, [text], f"--{role}")[0] for role, text in typed.items() if text
    }
    return model_table(frame, **names)
