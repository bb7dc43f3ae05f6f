"""A text file's encoding and line ends: telling them from its bytes, and giving the same ones back."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError, quote

_UTF8, _ANSI, _ANY_BYTE = "utf-8", "windows-1252", "latin-1"
# UTF-32 comes first, since its mark starts with that of UTF-16.
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
ENCODINGS = (_UTF8, _ANSI, _ANY_BYTE, *_WIDE)
NEWLINES = ("\n", "\r\n", "\r")
NEWLINE = re.compile(r"\r\n?|\n")
ROW = re.compile(r"([^\r\n]*+)(\r\n?|\n|\Z)")
_UNMARKED = {"utf-16-le": re.compile(rb"(?:[\t\n\r -~]\0){3}"), "utf-16-be": re.compile(rb"(?:\0[\t\n\r -~]){3}")}


class TextForm(NamedTuple):
    encoding: str = _UTF8
    bom: bool = False
    # What most lines end with, and so what new ones do.
    newline: str = "\n"
    final_newline: bool = True

    def join(self, lines: Iterable[tuple[str, str]]) -> str:
        """Each line is its text, and its end if that is not the usual one."""
        parts = [part for text, end in lines for part in (text, end or self.newline)]
        return "".join(parts if self.final_newline else parts[:-1])

    def encode(self, text: str) -> bytes:
        try:
            return (_mark(self.encoding) if self.bom else b"") + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            cause = f"the file's encoding, {self.encoding}, has no {quote(text[error.start])}"
            raise EncodeError(cause, hint="save it as UTF-8 first" if self.encoding != _UTF8 else None) from None

    def __str__(self) -> str:
        ends = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}[self.newline]
        return f"{self.encoding}{' with a BOM' * self.bom}, {ends}"


def decode_text(data: bytes) -> tuple[str, TextForm]:
    text, encoding, bom = _decode(data)
    if "\0" in text:
        raise DecodeError("not a text file: it has NUL bytes")
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    return text, TextForm(encoding, bom, max(counts, key=counts.__getitem__), not text or text.endswith(NEWLINES))


def _mark(encoding: str) -> bytes:
    """An editor that knows no UTF-8 can leave ANSI text after that encoding's mark."""
    return "\ufeff".encode(encoding) if encoding in _WIDE else codecs.BOM_UTF8


def _decode(data: bytes) -> tuple[str, str, bool]:
    marked = next((name for name in _WIDE if data.startswith(_mark(name))), None)
    if wide := marked or next((name for name, start in _UNMARKED.items() if start.match(data)), None):
        try:
            return data.decode(wide).removeprefix("\ufeff"), wide, bool(marked)
        except UnicodeDecodeError as error:
            raise DecodeError(f"the file's {wide[:6].upper()} is damaged", offset=error.start) from None
    body = data.removeprefix(codecs.BOM_UTF8)
    for encoding in (_UTF8, _ANSI):
        try:
            return body.decode(encoding), encoding, len(body) < len(data)
        except UnicodeDecodeError:
            continue
    return body.decode(_ANY_BYTE), _ANY_BYTE, len(body) < len(data)
