"""The ways in which text and GUIDs are spelled in values and in bytes, and finding each of them."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from archives.guid import Guid

_GUID = re.compile(r"[{(]?[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){6}[})]?")


class Needles(NamedTuple):
    """Bytes that hold a match have at least one of these in them."""

    exact: tuple[bytes, ...] = ()
    # In lower case, for bytes whose ASCII letters have been made so.
    any_case: tuple[bytes, ...] = ()
    # For `has_folded`.
    folded: tuple[str, ...] = ()


def as_guid(value: object) -> Guid | None:
    """A Guid itself, or the one that text spells in hex digits."""
    if isinstance(value, str) and _GUID.fullmatch(value):
        return Guid(value.strip("{}()").replace("-", ""))
    return value if isinstance(value, Guid) else None


def guid_texts(guid: Guid) -> list[str]:
    """EGuidFormats: Digits, DigitsWithHyphens and UniqueObjectGuid. The others put brackets around the second."""
    digits = str(guid)
    return [digits, guid.hyphenated().upper(), "-".join(digits[at : at + 8] for at in range(0, 32, 8))]


def guid_in_text(guid: Guid) -> re.Pattern[str]:
    return re.compile("|".join(guid_texts(guid)), re.IGNORECASE | re.ASCII)


def encodings(text: str) -> dict[str, bytes]:
    """The text's bytes in each encoding that a string may have."""
    found = {}
    for encoding in ("latin-1", "utf-8", "utf-16-le"):
        with contextlib.suppress(UnicodeEncodeError):
            found[encoding] = text.encode(encoding, "surrogatepass")
    return found


def lower_encodings(texts: Iterable[str]) -> tuple[bytes, ...]:
    return tuple({data.lower(): None for text in texts for data in encodings(text).values()})


def has_folded(data: bytes, texts: Iterable[str]) -> bool:
    """Whether a string anywhere in the bytes may have one of these case-folded texts in it."""
    wide = (data[start : len(data) - (len(data) - start) % 2].decode("utf-16-le", "surrogatepass") for start in (0, 1))
    readings = "".join([data.decode("latin-1"), data.decode("utf-8", "surrogateescape"), *wide]).casefold()
    return any(text in readings for text in texts)


def offsets_of(needle: bytes, data: bytes | bytearray) -> Iterator[int]:
    """Every place, even where one match overlaps another."""
    at = data.find(needle) if needle else -1
    while at >= 0:
        yield at
        at = data.find(needle, at + 1)
