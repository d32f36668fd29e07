"""Groups of options that several commands take."""

import os
import re
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from penselect._utils.validation import format_list, make_missing_extra_error
from penselect.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from penselect.report.document import Document

TablePath = Annotated[Path, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where results go.

    Parameters
    ----------
    json
        Print one JSON object, and nothing else, on standard output.
    out
        Save the report, tables, figures and result in this folder.
    formats
        Of the saved figures: png, svg or pdf. By default all three.
    """

    json: bool = False
    out: Path | None = None
    formats: tuple[Literal["png", "svg", "pdf"], ...] = ()

    def check(self) -> None:
        """Find out now, and not after the fit, whether the results can be saved."""
        if self.out is None:
            if self.formats:
                raise InputError("--formats goes with --out.")
            return
        from penselect.report.files import check_writable

        check_writable(self.out)

    def deliver(self, document: "Document", inputs: Iterable[Path]) -> None:
        """Print a document, and save it if asked."""
        from penselect.report.figures import FORMATS
        from penselect.report.files import save_document
        from penselect.report.text import as_text

        text = document.to_json() if self.json else as_text(document)
        if self.out is not None:
            saved = save_document(document, self.out, inputs, self.formats or FORMATS)
            text += (
                "" if self.json else f"\n\nSaved {len(saved)} files. Start with {self.out / 'report.html'}"
            )
        _print_text(text)


def _print_text(text: str) -> None:
    if sys.stdout is None:
        raise InputError("Cannot print the result: standard output is closed.")
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        with suppress(OSError):  # Python would try again as it exits, and report that too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # Then the reader, such as head, has all that it wants.
            raise InputError(f"Cannot print the result: {error.strerror or error}.") from error


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a table.

    Parameters
    ----------
    columns
        Use only these columns. Separate names with commas, or repeat the option.
    drop
        Leave these columns out.
    header
        Whether the first row names the columns. By default the cells tell.
    decimal
        The decimal mark, where the file does not show it.
    sheet
        The sheet of a workbook. By default the fullest of the visible ones.
    encoding
        Of a file that is in none of UTF-8, UTF-16 and Windows-1252, as in cp1251 or shift_jis.
    missing
        Values that stand for a missing cell, as in 99,-9. By default the usual codes of surveys; "" keeps those.
    as_is
        Guess nothing: the first row is the header, every other row is data, and the reader recodes no column.
    """

    columns: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None
    missing: Annotated[tuple[str, ...] | None, Parameter(allow_leading_hyphen=True)] = None
    as_is: bool = False

    def read(self, path: Path, keep: Iterable[str] = ()) -> "pd.DataFrame":
        """Read a table and choose its columns. Those in ``keep`` stay whatever ``--columns`` says."""
        from penselect.io.tables.read import read_table

        # A value may hold a comma itself, as "No, never" does. In a list, no space follows one.
        missing = self.missing and [code for text in self.missing for code in re.split(r",(?! )", text)]
        frame = read_table(
            path,
            header=self.header,
            decimal=self.decimal,
            sheet=self.sheet,
            encoding=self.encoding,
            missing=missing,
            as_is=self.as_is,
        )
        if not self.columns and not self.drop:
            return frame
        # The name of a question stands for the columns of its options.
        options = frame.attrs.get("options", {})

        def columns(typed: Iterable[str], option: str) -> set[Hashable]:
            names = resolve_names([*frame.columns, *options], typed, option)
            return {column for name in names for column in options.get(name, [name])}

        requested = columns([*self.columns, *keep], "--columns") if self.columns else set(frame.columns)
        requested -= columns(self.drop, "--drop")
        return frame.loc[:, [name in requested for name in frame.columns]]


@Parameter(name="*", group="Running")
@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where the work runs. Results do not depend on it.

    Parameters
    ----------
    n_jobs
        Threads; -1 for all cores.
    scheduler
        The address of a Dask scheduler, whose workers then run the searches and the resampling.
    """

    n_jobs: Annotated[int, Parameter(alias="-j")] = -1
    scheduler: str | None = None

    @contextmanager
    def running(self) -> Iterator[int]:
        """Yield ``n_jobs``, under joblib's Dask backend if there is a scheduler."""
        if self.scheduler is None:
            yield self.n_jobs
            return
        try:
            from distributed import Client
        except ImportError as error:
            raise make_missing_extra_error("--scheduler", "dask") from error
        from joblib import parallel_config

        try:
            client = Client(self.scheduler, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {self.scheduler}: {error}") from error
        from penselect._utils.cluster import wait_for_a_worker

        with client, parallel_config(backend="dask"):
            wait_for_a_worker(client)
            yield self.n_jobs


def resolve_names(names: Iterable[Hashable], typed: Iterable[str], option: str) -> list[Hashable]:
    """The names that a user typed: exactly, else in any letter case, else as a list with commas."""

    def matches(word: str) -> list[Hashable]:
        exact = [name for name in names if str(name) == word]
        return exact or [name for name in names if str(name).casefold() == word.strip().casefold()]

    chosen = []
    for text in typed:
        for word in [text] if matches(text) else text.split(","):
            if len(found := matches(word)) != 1:
                raise InputError(f"{option}: there is no {word!r}. The choices are {format_list(names, 30)}.")
            chosen += found
    return chosen


def resolve_name(names: Iterable[Hashable], typed: str, option: str) -> Hashable:
    """The one name that a user typed."""
    name, *others = resolve_names(names, [typed], option)
    if others:
        raise InputError(f"{option} takes one column, not {typed}.")
    return name


def parse_number_or_keyword(text: str) -> float | str | None:
    try:
        return float(text)
    except ValueError:
        return None if text.lower() == "none" else text.lower()
