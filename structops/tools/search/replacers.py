"""What `replace` puts in the place of what: in a value, and in bytes whose layout is unknown."""

import re
import string
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from archives.errors import SchemaError
from archives.guid import Guid
from archives.numbers import I32
from structops.core.kind import Kind
from structops.core.virtual_kind import VirtualKind
from structops.kinds.strings import NameKind
from structops.tools.search.byte_patterns import (
    Needles,
    encodings,
    guid_in_text,
    guid_texts,
    lower_encodings,
    offsets_of,
)


class ByteMatch(NamedTuple):
    """A match in undecoded bytes. It has no new bytes if it is only a part of some longer text."""

    offset: int
    size: int
    new: bytes | None


class Replacer(ABC):
    # What is replaced, if that is a GUID.
    guid: Guid | None = None
    # What the bytes of any value that matches have in them. Every bytes have the empty ones.
    needles = Needles((b"",))

    @abstractmethod
    def in_value(self, kind: Kind[Any], value: Any) -> Any:
        """The new value, or None if this one does not match."""

    @abstractmethod
    def in_bytes(self, data: bytes | bytearray) -> Iterator[ByteMatch]: ...

    @abstractmethod
    def is_in_name(self, name: str) -> bool: ...

    @abstractmethod
    def renamed(self, name: str) -> str:
        """A file's new name, which is the old one if the match may be an accident."""

    def is_doubtful(self, value: Any) -> bool:
        """Whether a value may match by accident."""
        return False

    def is_not_a_name(self, value: Any) -> bool:
        """Whether a value that does not match would, if it were a name."""
        return False


def replacer_for(old: Any, new: Any, *, names: bool, partial: bool) -> Replacer:
    if isinstance(old, Guid) and isinstance(new, Guid):
        return GuidReplacer(old, new)
    if not (isinstance(old, str) and isinstance(new, str)):
        raise SchemaError("the old and the new value must both be text, or both be Guids")
    if partial and not old:
        raise SchemaError("the text to replace cannot be empty when matching part of a text")
    return TextReplacer(old, new, names=names, partial=partial)


class GuidReplacer(Replacer):
    def __init__(self, old: Guid, new: Guid) -> None:
        self.guid = self._old = old
        self._new = new
        self._texts = dict(zip(guid_texts(old), guid_texts(new), strict=True))
        self._in_text = guid_in_text(old)
        self._stored = [
            (text.lower().encode(encoding), encoding) for text in self._texts for encoding in ("ascii", "utf-16-le")
        ]
        self.needles = Needles((bytes(old),), lower_encodings([str(old)[:8]]))

    def in_value(self, kind: Kind[Any], value: Any) -> Any:
        if isinstance(value, str) and self._in_text.search(value):
            return self._in_text.sub(lambda found: self._spelled_like(found[0]), value)
        return self._new if type(value) is Guid and value == self._old else None

    def is_doubtful(self, value: Any) -> bool:
        """Digits that go on before or after the GUID's may be some longer number."""
        matches = self._in_text.finditer(value) if isinstance(value, str) else ()
        beside = (
            value[max(0, found.start() - 1) : found.start()] + value[found.end() : found.end() + 1] for found in matches
        )
        return any(character in string.hexdigits for characters in beside for character in characters)

    def in_bytes(self, data: bytes | bytearray) -> Iterator[ByteMatch]:
        stored = bytes(self._new)
        yield from (ByteMatch(at, 16, stored) for at in offsets_of(bytes(self._old), data))
        lower = data.lower()
        for needle, encoding in self._stored:
            for at in offsets_of(needle, lower):
                text = self._spelled_like(data[at : at + len(needle)].decode(encoding))
                yield ByteMatch(at, len(needle), text.encode(encoding))

    def is_in_name(self, name: str) -> bool:
        return bool(self._in_text.search(name))

    def renamed(self, name: str) -> str:
        return name if self.is_doubtful(name) else self._in_text.sub(lambda found: self._spelled_like(found[0]), name)

    def _spelled_like(self, old: str) -> str:
        new = self._texts[old.upper()]
        return new.lower() if old.islower() else new


class TextReplacer(Replacer):
    def __init__(self, old: str, new: str, *, names: bool, partial: bool) -> None:
        self._old, self._new, self._names, self._partial = old, new, names, partial
        self._pattern = re.compile(re.escape(old), re.IGNORECASE | re.ASCII if names else 0)
        # Text that an encoding cannot hold has no bytes, and so never has the right length.
        news = encodings(new)
        self._stored = {data: (name, news.get(name, b"")) for name, data in reversed(encodings(old).items())}
        self.needles = Needles(any_case=lower_encodings([old]))

    def in_value(self, kind: Kind[Any], value: Any) -> Any:
        if not isinstance(value, str) or (self._names and not _may_be_a_name(kind)):
            return None
        if self._partial:
            return self._pattern.sub(lambda _: self._new, value) if self._pattern.search(value) else None
        return self._new if self._pattern.fullmatch(value) else None

    def is_not_a_name(self, value: Any) -> bool:
        match = self._pattern.search if self._partial else self._pattern.fullmatch
        return self._names and isinstance(value, str) and bool(match(value))

    def in_bytes(self, data: bytes | bytearray) -> Iterator[ByteMatch]:
        searched = data.lower() if self._names else data
        for needle, (encoding, new) in self._stored.items():
            is_wide = encoding == "utf-16-le"
            length = I32.pack(-(len(needle) // 2) - 1 if is_wide else len(needle) + 1)
            for at in offsets_of(needle.lower() if self._names else needle, searched):
                is_whole = at >= 4 and data.startswith(length, at - 4) and data.startswith(b"\0", at + len(needle))
                yield ByteMatch(at, len(needle), new if is_whole or self._partial else None)

    def is_in_name(self, name: str) -> bool:
        return bool(self._old and self._pattern.search(name))

    def renamed(self, name: str) -> str:
        stem, dot, suffixes = name.partition(".")
        is_meant = stem and (self._partial or self._pattern.fullmatch(stem))
        return self._pattern.sub(lambda _: self._new, stem) + dot + suffixes if is_meant else name


def _may_be_a_name(kind: Kind[Any]) -> bool:
    """Text with no classes to go by does not tell names from strings."""
    return isinstance(kind, NameKind) or (isinstance(kind, VirtualKind) and kind.may_be_name)
