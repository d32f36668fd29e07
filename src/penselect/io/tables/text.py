"""Decoding of text files."""

from collections.abc import Iterator
from pathlib import Path

from penselect.errors import InputError
from penselect.io.tables.files import read_blocks

_ADVICE = "name its encoding with --encoding (encoding= in Python), as in cp1251 or shift_jis"


class TextFile:
    """An iterable over the blocks of a text file, in UTF-8.

    Attributes
    ----------
    remarks : list of str
        Names the encoding, unless it was provided or is UTF-8.
    expected_bytes : float
        The size of the whole text, extrapolated from the blocks that have been read.
    """

    def __init__(self, path: str | Path, encoding: str | None = None) -> None:
        self.path = path
        self.remarks: list[str] = []
        self.expected_bytes = 0.0
        self._encoding = encoding
        try:
            "a".encode(encoding or "ascii")
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"encoding must name one, such as cp1251, not {encoding!r}.") from error

    def __iter__(self) -> Iterator[bytes]:
        byte_count = 0
        for block, fraction_read in read_blocks(self.path):
            content = self._decode_block(block) if self._encoding or not block.isascii() else block
            if b"\0" in content:
                raise self._make_decoding_error()
            byte_count += len(content)
            self.expected_bytes = byte_count / fraction_read
            yield content

    def _decode_block(self, block: bytes) -> bytes:
        from bs4.dammit import UnicodeDammit

        encodings = [self._encoding] if self._encoding else ["utf-8", "windows-1252"]
        # This alias of Latin-1 accepts any bytes, so the library never goes on to replace characters.
        decoded = UnicodeDammit(block, user_encodings=[*encodings, "iso-ir-100"])
        if decoded.original_encoding == "iso-ir-100":
            raise self._make_decoding_error()
        if not self._encoding and decoded.original_encoding != "utf-8":
            self.remarks.append(
                f"The file was read as {str(decoded.original_encoding).title()}. If letters are wrong, {_ADVICE}."
            )
        self._encoding = decoded.original_encoding
        return str(decoded.unicode_markup).encode()

    def _make_decoding_error(self) -> InputError:
        tried = self._encoding or "UTF-8, UTF-16 or Windows-1252"
        return InputError(f"{self.path} is not text in {tried}. Save it as CSV (UTF-8), or {_ADVICE}.")


def read_text(path: str | Path) -> str:
    """Return the text of a file that was saved as UTF-8, UTF-16 or Windows-1252."""
    return normalize_newlines(b"".join(TextFile(path))).decode()


def normalize_newlines(content: bytes) -> bytes:
    """Text with every line ending in a line feed alone."""
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content
