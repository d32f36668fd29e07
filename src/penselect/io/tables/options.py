"""The options that describe how a table was saved."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """The arguments of ``read_table`` that apply while a file is parsed.

    ``keep_missing_tokens`` keeps NA, null and the like as levels in columns of text.
    """

    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    as_is: bool = False
    keep_missing_tokens: bool = False
