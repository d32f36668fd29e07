"""A document as one self-contained page, from the template ``page.html``."""

from base64 import b64encode
from collections.abc import Mapping

import pandas as pd

from penselect import __version__
from penselect.report.document import Document, to_json_value
from penselect.report.figures import Drawing
from penselect.report.long_names import make_name_shortener
from penselect.report.table import Table

_MAX_ROWS = 500


def as_html(document: Document, drawings: Mapping[str, Drawing]) -> str:
    """The page, with each figure's PNG inside it. It runs no script and loads nothing."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    environment.filters["shorten"] = make_name_shortener(document.names)
    settings = pd.DataFrame(
        to_json_value(document.settings).items(), columns=["setting", "value"], dtype=object
    )
    return environment.get_template("page.html").render(
        document=document,
        drawings=drawings,
        settings=Table("settings", "", settings[settings["value"].map(_is_set).astype(bool)]),
        most_rows=_MAX_ROWS,
        version=__version__,
    )


def _is_set(value: object) -> bool:
    return value is not None and value != []
