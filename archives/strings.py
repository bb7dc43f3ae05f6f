"""FString in every spelling.

The engine writes an int32 length and then: nothing for the empty string, bytes and a NUL for ASCII, and UTF-16 units
and a NUL (with the length negated) for anything else. Text that a file spells otherwise comes back as a `Spelled`,
so that writing it again gives the same bytes. Changing such text gives a plain `str`, spelled the usual way.
"""

import json
from enum import StrEnum
from typing import Self

from archives.errors import DecodeError, EncodeError, describe, quote, suggest
from archives.lazy_pattern import lazy_pattern
from archives.numbers import I32

SURROGATE = lazy_pattern("[\ud800-\udfff]")
_pack_length, _unpack_length = I32.layout.pack, I32.layout.unpack_from


class Spelling(StrEnum):
    """How a string's characters are stored."""

    EMPTY = "empty"  # Length 0 and no bytes.
    NARROW = "narrow"  # A byte for each character (Latin-1), then a NUL.
    WIDE = "utf-16"
    NARROW_UTF8 = "utf-8"  # UTF-8, then a NUL, as some other tools write.
    BARE_UTF8 = "bare-utf-8"  # FUtf8String: no NUL.


class Spelled(str):
    """Text that is stored in another spelling than the engine would choose for it."""

    spelling: Spelling

    @classmethod
    def of(cls, text: str, spelling: Spelling) -> Self:
        spelled = cls(text)
        spelled.spelling = spelling
        return spelled


def encode_string(text: str, *, utf8: bool = False) -> bytes:
    """The length and characters of an FString, or with `utf8` of an FUtf8String."""
    if type(text) is str and not utf8 and text.isascii():
        return _pack_length(len(text) + 1) + text.encode() + b"\0" if text else b"\0\0\0\0"
    if not isinstance(text, str):
        raise EncodeError(f"a string needs text, got {describe(text)}")
    spelling = text.spelling if isinstance(text, Spelled) else _usual_spelling(text, utf8)
    try:
        if spelling is Spelling.WIDE:
            units = text.encode("utf-16-le", "surrogatepass") + b"\0\0"
            return I32.pack(-(len(units) // 2)) + units
        if spelling is Spelling.NARROW:
            stored = text.encode("latin-1") + b"\0"
        elif spelling is Spelling.NARROW_UTF8:
            stored = text.encode() + b"\0"
        elif text.endswith("\0"):  # It would read back as the spelling that has a terminator.
            raise EncodeError("a UTF-8 string cannot end in NUL")
        else:
            stored = text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise EncodeError(f"{describe(text[error.start])} cannot be stored in a {spelling} string") from None
    return I32.pack(len(stored)) + stored


def decode_string(data: bytes, offset: int, limit: int, *, utf8: bool = False) -> tuple[str, int]:
    """The string at `offset`, and the offset after it. With `utf8`, a missing NUL is the usual spelling."""
    start = offset + 4
    if start > limit:
        raise DecodeError(f"a string's length needs 4 bytes, {limit - offset} are left", offset=offset)
    length = _unpack_length(data, offset)[0]
    if length == 0:
        return "", start
    end = start + (length if length > 0 else -2 * length)
    if end > limit:
        raise DecodeError(f"a string needs {end - start} bytes, {limit - start} are left", offset=offset)
    if length > 0 and data[end - 1] == 0:
        stored = data[start : end - 1]
        if length > 1 and stored.isascii() and not utf8:
            return stored.decode(), end
        text, spelling = _decode_narrow(stored)
    elif length > 0 and utf8:
        text, spelling = data[start:end].decode("utf-8", "surrogateescape"), Spelling.BARE_UTF8
    elif length < 0 and data[end - 2 : end] == b"\0\0":
        text, spelling = data[start : end - 2].decode("utf-16-le", "surrogatepass"), Spelling.WIDE
    else:
        raise DecodeError("a string does not end in NUL", offset=offset)
    return (text if spelling is _usual_spelling(text, utf8) else Spelled.of(text, spelling)), end


def string_to_json(text: str) -> object:
    """The text itself; or an object, for a `Spelled` or for half a surrogate pair, which many tools refuse."""
    halved = not text.isascii() and SURROGATE.search(text)
    members = {"$escaped": quote(text)[1:-1]} if halved else {"$text": str(text)}
    if isinstance(text, Spelled):
        return members | {"$spelling": text.spelling.value}
    return members if halved else text


def string_from_json(data: object, owner: str) -> str:
    if isinstance(data, str):
        return data
    match data:
        case {"$text": str(text), **rest} if rest.keys() <= {"$spelling"}:
            pass
        case {"$escaped": str(escaped), **rest} if rest.keys() <= {"$spelling"}:
            try:
                text = json.loads(f'"{escaped}"')
            except ValueError:
                raise EncodeError(f"{describe(escaped)} is not escaped as in a JSON string") from None
        case _:
            raise EncodeError(f"{owner} needs text, got {describe(data)}")
    if not rest:
        return text
    name = str(rest["$spelling"])
    if name not in list(Spelling):
        raise EncodeError(f"{describe(name)} is not a spelling", hint=suggest(name, Spelling))
    # An edit may have left the text with characters that its old spelling would not give back.
    fits = {Spelling.EMPTY: False, Spelling.NARROW: text.isascii() or _is_latin1_only(text)}.get(Spelling(name), True)
    return Spelled.of(text, Spelling(name)) if fits else text


def _usual_spelling(text: str, utf8: bool) -> Spelling:
    if not text:
        return Spelling.EMPTY
    if utf8:
        return Spelling.BARE_UTF8
    return Spelling.NARROW if text.isascii() else Spelling.WIDE


def _decode_narrow(stored: bytes) -> tuple[str, Spelling]:
    try:
        return stored.decode(), Spelling.NARROW if stored.isascii() else Spelling.NARROW_UTF8
    except UnicodeDecodeError:
        return stored.decode("latin-1"), Spelling.NARROW


def _is_latin1_only(text: str) -> bool:
    return _decode_narrow(text.encode("latin-1", "replace"))[0] == text
