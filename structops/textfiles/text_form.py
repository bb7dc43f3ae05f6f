"""A text file's encoding and line ends, which are kept so that it is written back as it came."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError, quote
from archives.io.encoding import UTF8, Decoded, decode_text, mark_of

NEWLINES = ("\n", "\r\n", "\r")
NEWLINE = re.compile(r"\r\n?|\n")
ROW = re.compile(r"([^\r\n]*+)(\r\n?|\n|\Z)")
# A byte that the encoding does not have is carried through as half a surrogate pair.
_KEEP_BYTES = "surrogateescape"


class TextForm(NamedTuple):
    encoding: str = UTF8
    bom: bool = False
    # What most lines end with, and so what new ones do.
    newline: str = "\n"
    final_newline: bool = True
    # Some code pages have two codes for a character. These are the rows that have the less usual one.
    odd_rows: Mapping[str, bytes] | None = None

    def join(self, lines: Iterable[tuple[str, str]]) -> str:
        """Each line is its text, and its end if that is not the usual one."""
        parts = [part for text, end in lines for part in (text, end or self.newline)]
        return "".join(parts if self.final_newline else parts[:-1])

    def encode(self, text: str) -> bytes:
        try:
            data = text.encode(self.encoding, _KEEP_BYTES)
        except UnicodeEncodeError as error:
            raise self._lacks(text[error.start]) from None
        # A codec may write a character that only looks the same.
        for character in set(text) - set(data.decode(self.encoding, _KEEP_BYTES)):
            raise self._lacks(character)
        if self.odd_rows:
            rows = (row[0] for row in ROW.finditer(text))
            data = b"".join(self.odd_rows.get(row) or row.encode(self.encoding, _KEEP_BYTES) for row in rows)
        return mark_of(self.encoding) * self.bom + data

    def _lacks(self, character: str) -> EncodeError:
        cause = f"the file's encoding, {self.encoding}, has no {quote(character)}"
        return EncodeError(cause, hint="save it as UTF-8 first" if self.encoding != UTF8 else None)

    def __str__(self) -> str:
        ends = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}[self.newline]
        return f"{self.encoding}{' with a BOM' * self.bom}, {ends}"


def decode_file(data: bytes, stated: str | None = None) -> tuple[Decoded, TextForm]:
    """The text, and the form that gives these very bytes back from it."""
    decoded = decode_text(data, stated, _KEEP_BYTES)
    text, encoding = decoded.text, decoded.encoding
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    form = TextForm(encoding, decoded.bom, max(counts, key=counts.__getitem__), not text or text.endswith(NEWLINES))
    if form.encode(text) != data:
        rows = ((row.decode(encoding, _KEEP_BYTES), row) for row in data.splitlines(keepends=True))
        form = form._replace(odd_rows={read: row for read, row in rows if read.encode(encoding, _KEEP_BYTES) != row})
        if form.encode(text) != data:
            raise DecodeError(f"as {encoding}, the text would not be written back the same")
    return decoded, form
