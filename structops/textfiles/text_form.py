"""A text file's encoding and line ends: telling them from its bytes, and giving the same ones back."""

import codecs
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError, SchemaError, printable, quote

_UTF8, _ANSI, _ANY_BYTE = "utf-8", "windows-1252", "latin-1"
# UTF-32 comes first, since its mark starts with that of UTF-16.
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
ENCODINGS = (_UTF8, _ANSI, _ANY_BYTE, *_WIDE)
NEWLINES = ("\n", "\r\n", "\r")
NEWLINE = re.compile(r"\r\n?|\n")
ROW = re.compile(r"([^\r\n]*+)(\r\n?|\n|\Z)")
_UNMARKED = {"utf-16-le": re.compile(rb"(?:[\t\n\r -~]\0){3}"), "utf-16-be": re.compile(rb"(?:\0[\t\n\r -~]){3}")}
# What Western text hardly has: whole words beyond ASCII, or one of Shift-JIS's first bytes before a letter.
_FOREIGN = re.compile(
    rb"[\x80-\xff]{3}|(?<![A-Za-z])[\x80-\xff]{2}(?![A-Za-z])|[\x81-\x89\x8b\x8d\x8f\x90\x95\x98\x99\x9b\x9d][@-~]"
)
# In a code page of two bytes to a character, the second may look like ASCII.
_RUN = re.compile(rb"[\x80-\xff][@-\xff]*+")
_STATE_IT = "save the file as UTF-8, or in Python give encoding="


class TextForm(NamedTuple):
    encoding: str = _UTF8
    bom: bool = False
    # What most lines end with, and so what new ones do.
    newline: str = "\n"
    final_newline: bool = True
    # For a file in a code page that is not known, its runs of bytes beyond ASCII. No others may be written.
    foreign: frozenset[bytes] = frozenset()
    # Some code pages have two codes for a character. These are the rows that have the less usual one.
    odd_rows: Mapping[str, bytes] | None = None

    def join(self, lines: Iterable[tuple[str, str]]) -> str:
        """Each line is its text, and its end if that is not the usual one."""
        parts = [part for text, end in lines for part in (text, end or self.newline)]
        return "".join(parts if self.final_newline else parts[:-1])

    def encode(self, text: str) -> bytes:
        try:
            data = text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise self._lacks(text[error.start]) from None
        if self.encoding not in ENCODINGS:  # Such a codec may write a character that only looks the same.
            for character in set(text) - set(data.decode(self.encoding)):
                raise self._lacks(character)
        if self.odd_rows:
            data = b"".join(self.odd_rows.get(row[0]) or row[0].encode(self.encoding) for row in ROW.finditer(text))
        if self.foreign and not self.foreign.issuperset(_RUN.findall(data)):
            raise EncodeError("the file's encoding is not known, so only ASCII text can be written", hint=_STATE_IT)
        return (_mark(self.encoding) if self.bom else b"") + data

    def warn_if_foreign(self, name: str | None, stacklevel: int = 3) -> None:
        if self.foreign:
            cause = f"the text is in an unknown code page, and is garbled when read as {self.encoding} ({_STATE_IT})"
            warnings.warn(printable(f"{name}: {cause}" if name else cause), stacklevel=stacklevel)

    def _lacks(self, character: str) -> EncodeError:
        cause = f"the file's encoding, {self.encoding}, has no {quote(character)}"
        return EncodeError(cause, hint="save it as UTF-8 first" if self.encoding != _UTF8 else None)

    def __str__(self) -> str:
        ends = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}[self.newline]
        name = f"unknown, read as {self.encoding}" if self.foreign else self.encoding
        return f"{name}{' with a BOM' * self.bom}, {ends}"


def decode_text(data: bytes, stated: str | None = None) -> tuple[str, TextForm]:
    """`stated` is the encoding, unless the bytes have a BOM or are plainly UTF-16."""
    stated = stated and _known(stated)
    text, encoding, bom = _decode(data)
    form = TextForm(encoding, bom)
    if stated and not bom and encoding not in _WIDE:
        text, form = _decode_as(data, stated)
    elif encoding == _ANY_BYTE or (encoding == _ANSI and _FOREIGN.search(data, 3 * bom)):
        form = form._replace(foreign=frozenset(_RUN.findall(data, 3 * bom)))
    if "\0" in text:
        before = text[: text.index("\0")]
        offset = len(TextForm(encoding, bom).encode(before))
        raise DecodeError("not a text file: it has NUL bytes", offset=offset)
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    newline = max(counts, key=counts.__getitem__)
    return text, form._replace(newline=newline, final_newline=not text or text.endswith(NEWLINES))


def _known(encoding: str) -> str:
    try:
        "[".encode(encoding)
    except (LookupError, ValueError):
        raise SchemaError(f"unknown encoding {quote(encoding)}", hint='such as "cp932", "gbk" or "cp1251"') from None
    return _UTF8 if codecs.lookup(encoding).name == "utf-8-sig" else encoding


def _decode_as(data: bytes, encoding: str) -> tuple[str, TextForm]:
    try:
        text, form = data.decode(encoding), TextForm(encoding)
        if text.encode(encoding) != data:
            rows = ((row.decode(encoding), row) for row in data.splitlines(keepends=True))
            form = form._replace(odd_rows={read: row for read, row in rows if read.encode(encoding) != row})
    except UnicodeError as error:
        raise DecodeError(f"the text is not {encoding}", offset=getattr(error, "start", None)) from None
    if form.odd_rows is not None and form.encode(text) != data:
        raise DecodeError(f"as {encoding}, the text would not be written back the same")
    return text, form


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
