"""The one place where the bytes of an ini file, T3D text, a table or a C++ header become text."""

import codecs
import warnings
from typing import NamedTuple

from archives.errors import DecodeError, SchemaError, printable, quote

UTF8 = "utf-8"
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# These show in the bytes themselves, so they go before an encoding that was stated for a whole set of files.
_EVIDENT = ("utf-8-sig", "utf-16", "utf-32", *_WIDE)
# What Windows saves text in. A short text would fit many a DOS or Mac code page just as well.
_CODE_PAGES = ("cp874", "cp932", "cp949", "gb18030", "big5", *(f"cp{page}" for page in range(1250, 1259)))
_STATE_IT = "name its encoding with --encoding (in Python, encoding=), or save it as UTF-8"


class NotTextError(DecodeError):
    pass


class Decoded(NamedTuple):
    text: str
    # A codec that adds no byte order mark.
    encoding: str
    bom: bool
    # What the user has to be told, if the text may have been misread.
    doubt: str | None

    def warn(self, name: str | None, stacklevel: int = 3) -> None:
        if self.doubt:
            warnings.warn(printable(f"{name}: {self.doubt}" if name else self.doubt), stacklevel=stacklevel)


def decode_text(data: bytes, stated: str | None = None, errors: str = "strict") -> Decoded:
    """Decode with the `stated` encoding, or else the one that chardet finds. `errors` applies to the latter alone."""
    import chardet  # It is slow to import.

    choices = ("ascii", UTF8, *_EVIDENT, *_CODE_PAGES)
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=choices, compat_names=False)["encoding"]
    if stated and found not in _EVIDENT:
        return _decoded(data, stated, "strict")
    if found is None:
        cause, hint = "not a text file: it has NUL bytes or other binary data", f"if it is one, {_STATE_IT}"
        raise NotTextError(cause, offset=max(data.find(0), 0), hint=hint)
    decoded = _decoded(data, UTF8 if found == "ascii" else found, "strict" if found in _EVIDENT[1:] else errors)
    if decoded.encoding not in (UTF8, *_WIDE):
        doubt = f"the text is not Unicode, and was read as {decoded.encoding}; if that is wrong, {_STATE_IT}"
        return decoded._replace(doubt=doubt)
    if decoded.encoding == UTF8 and decoded.text.encode(UTF8, "ignore") != data.removeprefix(codecs.BOM_UTF8):
        return decoded._replace(doubt=f"the text was read as {UTF8}, which some of its bytes are not; {_STATE_IT}")
    return decoded


def codec_name(encoding: str) -> str:
    """The one spelling of a text encoding that we print and store."""
    try:
        "[".encode(encoding)
    except (LookupError, ValueError):
        raise SchemaError(f"unknown encoding {quote(encoding)}", hint='such as "cp932", "gbk" or "cp1251"') from None
    return codecs.lookup(encoding).name.removesuffix("-sig").replace("cp125", "windows-125")


def mark_of(encoding: str) -> bytes:
    """The byte order mark that text in this encoding may start with."""
    return "\ufeff".encode(encoding if encoding in _WIDE else UTF8)


def _decoded(data: bytes, encoding: str, errors: str) -> Decoded:
    encoding = codec_name(encoding)
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    # An editor that knows no UTF-8 can leave text in a code page after that encoding's mark.
    mark = mark_of(encoding) if data.startswith(mark_of(encoding)) else b""
    try:
        text = data[len(mark) :].decode(encoding, errors)
    except UnicodeError as error:
        offset = len(mark) + getattr(error, "start", 0)
        raise DecodeError(f"the text is not {encoding}", offset=offset, hint=_STATE_IT) from None
    text = text.rstrip("\0") if errors == "replace" else text
    if "\0" in text:
        offset = len(mark + text[: text.index("\0")].encode(encoding, errors))
        raise NotTextError("not a text file: it has NUL bytes", offset=offset)
    return Decoded(text, encoding, bool(mark), None)
