"""Results saved from Python, and loaded back from ``result.json``. Nothing is pickled."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pandas as pd

from penselect._utils.validation import check_choice
from penselect.errors import InputError
from penselect.io.tables.files import read_bytes
from penselect.report.describe import Result, describe
from penselect.report.figures import FORMATS, FormatName
from penselect.report.files import save_document
from penselect.report.schema import graphs, regressions, slope, tables
from penselect.report.schema.base import FORMAT_VERSION

if TYPE_CHECKING:
    from penselect.spikes.trains import SpikeTrains

_RECORDS: dict[str, Any] = {
    "graph": graphs.GraphRecord,
    "comparison": graphs.ComparisonRecord,
    "neighborhood": graphs.NeighborhoodRecord,
    "classifier": graphs.ClassifierRecord,
    "subset": regressions.SubsetRecord,
    "lasso": regressions.LassoRecord,
    "estimator choice": regressions.EstimatorChoiceRecord,
    "slope": slope.SlopeRecord,
    "path": slope.PathRecord,
    "table": tables.TableRecord,
    "reproduction": tables.ReproductionRecord,
}
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, OSError)


class _Envelope(msgspec.Struct):
    format: int
    kind: str = ""


def save_result(
    result: Result,
    folder: str | Path,
    *,
    formats: FormatName | Sequence[FormatName] = FORMATS,
    spikes: "SpikeTrains | None" = None,
    nodes: pd.DataFrame | None = None,
) -> None:
    """Save a result or a fitted estimator as ``--out`` does: a report, tables, figures and ``result.json``.

    Parameters
    ----------
    result
        What any of penselect's analyses returns, or a fitted estimator.
    folder : str or Path
        What an earlier result left there is replaced, and other files stay.
    formats : str or list of str
        Of the figures: "png", "svg" or "pdf".
    spikes : SpikeTrains, optional
        Those of a graph or a comparison. The report then has their units and correlograms.
    nodes : DataFrame, optional
        For the figures of a graph or a comparison. The nodes' names are its first column or its index, and it has a
        ``group`` for their colors, an ``order`` around a circle, or an ``x`` or a ``y`` for their positions.

    Examples
    --------
    >>> import numpy as np
    >>> from penselect import select_subset
    >>> X, folder = np.random.default_rng(3).normal(size=(60, 5)), getfixture("tmp_path")
    >>> save_result(select_subset(X[:, :4], 2 * X[:, 1] + X[:, 4]), folder)
    >>> load_result(folder).selected
    [1]
    """
    formats = [formats] if isinstance(formats, str) else list(formats)
    for name in formats:
        check_choice("formats", name, FORMATS)
    save_document(describe(result, spikes, nodes), Path(folder), (), formats)


def load_result(path: str | Path) -> Any:
    """Load a ``result.json``, or the one in a folder.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    result
        It predicts and plots as the original did. An estimator comes back as its ``graph_`` or ``result_``,
        except a ``NeighborhoodClassifier``, which comes back fitted.
    """
    path = Path(path) / "result.json" if Path(path).is_dir() else Path(path)
    content = read_bytes(path)
    try:
        data = json.loads(content)
        envelope = msgspec.convert(data, _Envelope)
        if envelope.format <= FORMAT_VERSION:
            check_choice("kind", envelope.kind, _RECORDS)
            return msgspec.convert(data, _RECORDS[envelope.kind]).result()
    except (msgspec.ValidationError, *_DAMAGE) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).removesuffix(".")
        raise InputError(f"{path} is not a whole result of penselect: {cause}.") from error
    raise InputError(
        f"{path} has format {envelope.format}, from a later penselect. This one reads up to {FORMAT_VERSION}."
    )
