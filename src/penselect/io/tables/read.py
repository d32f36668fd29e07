"""The one reader of users' tables."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

import pandas as pd

from penselect._utils.validation import check_choice, check_flags, reject_unused_options
from penselect.errors import InputError
from penselect.io.tables import labeled
from penselect.io.tables.assembly import AssembledTable, assemble_table
from penselect.io.tables.choices import recode_choices
from penselect.io.tables.delimited import DelimitedFile
from penselect.io.tables.files import HDF5_SUFFIXES, check_cells, format_suffix, read_array
from penselect.io.tables.frames import as_frame
from penselect.io.tables.header import find_header
from penselect.io.tables.missing import Missing, list_codes, mask_named_codes
from penselect.io.tables.missing_tokens import check_kept_tokens, describe_kept_tokens
from penselect.io.tables.options import FileOptions
from penselect.io.tables.parser import read_body
from penselect.io.tables.profile import profile_column
from penselect.io.tables.survey_codes import mask_survey_codes

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREADABLE_FORMATS = {
    **dict.fromkeys(HDF5_SUFFIXES, "an HDF5 file"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "a file of R objects"),
    **dict.fromkeys((".pkl", ".pickle"), "a Python pickle"),
    **dict.fromkeys((".feather", ".arrow"), "an Arrow file"),
    ".zip": "a ZIP archive",
    ".npz": "an archive of NumPy arrays",
    ".mat": "a MATLAB file",
    ".nwb": "an NWB file",
}
_PARQUET = (".parquet", ".pq", ".pqt")


def read_table(
    path: str | Path,
    *,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    missing: Missing | None = None,
    as_is: bool = False,
) -> pd.DataFrame:
    """Read a table as people save it: delimited text, a workbook, Parquet, ``.npy``, SPSS, Stata or SAS.

    Titles, blank rows, rows of units and rows of totals are left out. Codes such as 99 become gaps, and
    questions with several answers become one column of 1 and 0 for each.

    Parameters
    ----------
    path : str or Path
        ``-`` is standard input. A name that ends in ``.gz`` is decompressed, and a folder is read as Parquet.
    header : bool, optional
        Whether the first row names the columns. By default the cells tell.
    decimal : {".", ","}, optional
        The decimal mark, needed only where the file does not show it.
    sheet : str, optional
        A workbook's sheet. By default the fullest of the visible ones.
    encoding : str, optional
        Of a file that is in none of UTF-8, UTF-16 and Windows-1252, as in "cp1251".
    missing : value, list, or mapping from columns to those, optional
        What stands for a missing cell, besides the usual spellings of NA. By default, the refusals and
        outlying codes of surveys. With ``[]`` those are kept, and so is NA in a column of text.
    as_is : bool
        Guess nothing: the first row is the header, every other row is data, and the reader recodes no column.

    Returns
    -------
    DataFrame
        ``attrs["remarks"]`` says what was left out or recoded. For a text file or a sheet, the index holds
        each row's line.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "doses.csv"
    >>> _ = path.write_text("My trial\\n\\ndose;cured\\n0,5;no\\n1,25;yes\\n")
    >>> read_table(path).to_dict("list")
    {'dose': [0.5, 1.25], 'cured': ['no', 'yes']}
    """
    check_flags(as_is=as_is)
    if missing is not None and not isinstance(missing, Mapping):
        missing = list_codes(missing)  # type: ignore[assignment]
    options = FileOptions(
        header=header,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
        as_is=as_is,
        keep_missing_tokens=as_is or missing == [],
    )
    table = _read_by_format(path, options)
    frame, remarks = table.frame, table.remarks
    if missing is None:
        with _prefix_errors_with_path(path):
            check_kept_tokens(frame, table.kept_tokens)
    may_recode = not as_is and format_suffix(path) != ".npy"
    option_columns: dict[Hashable, list[str]] = {}
    if may_recode or missing is not None:
        profiles = {name: table.profiles.get(name) or profile_column(frame[name]) for name in frame.columns}
        frame, missing_remarks = (
            mask_survey_codes(frame, profiles)
            if missing is None
            else mask_named_codes(frame, profiles, missing)
        )
        remarks += missing_remarks + describe_kept_tokens(frame, table.kept_tokens)
    if may_recode:
        frame, option_columns, choice_remarks = recode_choices(frame, table.frame, profiles, table.questions)
        remarks += choice_remarks
    frame.attrs = {"remarks": tuple(remarks), "units": table.units, "options": option_columns, "as_is": as_is}
    return frame


def read_file(path: str | Path, options: FileOptions) -> pd.DataFrame:
    """A file's table with its values as they stand. Its ``attrs`` hold the ``remarks`` and any ``units``."""
    table = _read_by_format(path, options)
    table.frame.attrs = {"remarks": tuple(table.remarks), "units": table.units}
    return table.frame


def _read_by_format(path: str | Path, options: FileOptions) -> AssembledTable:
    check_choice("decimal", options.decimal, (None, ".", ","))
    check_choice("header", options.header, (None, True, False))
    suffix = format_suffix(path)
    if suffix in _UNREADABLE_FORMATS:
        raise InputError(
            f"{path} is {_UNREADABLE_FORMATS[suffix]}, which is not read as a table. Save it as CSV or Parquet."
        )
    if suffix in _WORKBOOKS:
        reject_unused_options("a workbook", encoding=options.encoding)
        return _read_sheet(path, options)
    reject_unused_options("a file that is no workbook", sheet=options.sheet)
    if not has_own_types(path):
        return _read_delimited(path, options)
    reject_unused_options(
        "a file whose columns have their own types", header=options.header, decimal=options.decimal
    )
    if suffix not in labeled.READERS or suffix == ".por":
        reject_unused_options("this format", encoding=options.encoding)
    if suffix in labeled.READERS:
        frame, profiles = labeled.read_labeled(path, options.encoding)
        return AssembledTable(as_frame(frame), profiles, [], {}, {}, {})
    if suffix == ".npy":
        table = read_array(path)
        check_cells(table.size, path)
    else:
        from penselect.io.tables.parquet import read_parquet

        table = read_parquet(path)
    return AssembledTable(as_frame(table), {}, [], {}, {}, {})


def has_own_types(path: str | Path) -> bool:
    """Whether a format stores its columns' names and types, and so has no layout to find."""
    return format_suffix(path) in (".npy", *_PARQUET, *labeled.READERS) or Path(path).is_dir()


def _read_sheet(path: str | Path, options: FileOptions) -> AssembledTable:
    from penselect.io.tables.workbook import Sheet

    sheet = Sheet(path, options.sheet)
    with _prefix_errors_with_path(path):
        head = find_header(sheet.rows, options.header, options.as_is)
        return assemble_table(head, sheet.body(head), sheet.remarks, options, None)


def _read_delimited(path: str | Path, options: FileOptions) -> AssembledTable:
    with closing(DelimitedFile(path, options.encoding)) as file, _prefix_errors_with_path(path):
        head = find_header(file.rows, options.header, options.as_is)
        body = read_body(file, head, options.decimal, options.as_is)
        return assemble_table(head, body, file.text.remarks, options, file.separator)


@contextmanager
def _prefix_errors_with_path(path: str | Path) -> Iterator[None]:
    """Begin any message with the file's name."""
    try:
        yield
    except InputError as error:
        if str(path) in str(error).split(":")[0]:
            raise
        raise InputError(f"{path}: {error}") from error
