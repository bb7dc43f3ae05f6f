"""A package's name map. Names are only ever appended, so that every index in undecoded bytes stays right."""

import functools
import struct
import zlib
from collections.abc import Iterable
from typing import Any

from archives.archive import Archive
from archives.errors import DecodeError, EncodeError, describe, quote
from archives.memory import Reader, Writer
from archives.names import join_name, split_name
from archives.numbers import U32
from archives.strings import decode_string, encode_string

_FIRST_WITH_HASHES = 504
_LONGEST_NAME = 1023
_MOST_FORMS = 16
# An index into the map, and a number.
STORED_NAME = struct.Struct("<ii")


class NameMap:
    def __init__(self, texts: Iterable[str] = (), hashes: dict[int, int] | None = None) -> None:
        self.texts = list(texts)
        # The two 16-bit hashes that a file gave for an entry, as one number.
        self.hashes = hashes or {}
        self._indices = dict(zip(map(str, reversed(self.texts)), range(len(self.texts) - 1, -1, -1), strict=True))
        # A map may spell a name in two ways: `x_0` whole and `x` with a number, or one text twice. The engine tells
        # them apart, so each that a value uses is settled here: the first as the name, and the next with `#2` after it.
        self.forms: dict[str, tuple[int, int]] = {}

    @classmethod
    def read(cls, ar: Reader, count: int) -> "NameMap":
        texts, hashes, has_hashes = [], {}, ar.versions.ue4 >= _FIRST_WITH_HASHES
        data, pos, end, unpack_hashes = ar.data, ar.pos, ar.end, U32.layout.unpack_from
        for index in range(count):
            text, after = decode_string(data, pos, end)
            if len(text) > _LONGEST_NAME + 1:
                raise DecodeError(f"a name cannot have {len(text)} characters", offset=pos)
            texts.append(text)
            pos = after
            if has_hashes:
                if pos + 4 > end:
                    ar.window(pos, end).u32()
                hashes[index] = unpack_hashes(data, pos)[0]
                pos += 4
        ar.pos = pos
        return cls(texts, hashes)

    def write(self, ar: Writer) -> None:
        for index, text in enumerate(self.texts):
            ar.string(text)
            if ar.versions.ue4 >= _FIRST_WITH_HASHES:
                ar.u32(self.hashes[index] if index in self.hashes else name_hashes(text))

    def copy(self) -> "NameMap":
        copied = NameMap(self.texts, dict(self.hashes))
        copied.forms = dict(self.forms)
        return copied

    @functools.cached_property
    def shadowed(self) -> dict[str, tuple[int, int]]:
        """The names that the map has whole and also without their numbers, each in the engine's usual form."""
        parts = ((text, *split_name(text)) for text in self._indices if text[-1:].isdigit())
        return {text: (self._indices[stem], number) for text, stem, number in parts if number and stem in self._indices}

    def form_of(self, name: str) -> tuple[int, int] | None:
        """As `find`, for the name in a value."""
        if name in self.shadowed:
            self.forms.setdefault(name, self.shadowed[name])
        return self.forms.get(name) or self.find(name)

    def value_at(self, index: int, number: int, offset: int) -> str:
        """The text for a name in a value, from which `form_of` gives the same index and number."""
        name = text = self.text_at(index, number, offset)
        if not text:
            raise DecodeError("a name cannot be empty", offset=offset)
        if text in self.shadowed:
            self.forms.setdefault(text, (index, number))
        elif not number and self._indices.get(text) == index and text not in self.forms:
            return text
        for count in range(2, _MOST_FORMS):
            if (found := self.form_of(name)) is None:
                found = self.forms[name] = index, number
            if found == (index, number):
                return name
            name = f"{text}#{count}"
        raise DecodeError(f"the name {quote(text)} is stored in too many ways", offset=offset)

    def find(self, name: str) -> tuple[int, int] | None:
        """The index and number that a name is stored as, if the map has it."""
        if (index := self._indices.get(name)) is not None:
            return index, 0
        text, number = split_name(name)
        return (self._indices[text], number) if text in self._indices else None

    def add(self, name: str) -> tuple[int, int]:
        if found := self.find(name):
            return found
        text, number = split_name(name)
        if len(text) > _LONGEST_NAME or "\0" in text:
            raise EncodeError(f"a name has at most {_LONGEST_NAME} characters and no NUL, got {describe(name)}")
        self._indices[text] = len(self.texts)
        self.texts.append(text)
        return len(self.texts) - 1, number

    def rename(self, index: int, text: str) -> None:
        """Undecoded bytes that use the entry follow it. Values that hold its old text get a new entry."""
        if self._indices.get(self.texts[index]) == index:
            del self._indices[self.texts[index]]
        self.texts[index] = text
        self._indices.setdefault(text, index)
        self.hashes.pop(index, None)
        self.forms = {name: form for name, form in self.forms.items() if form[0] != index}
        vars(self).pop("shadowed", None)

    def text_at(self, index: int, number: int, offset: int | None = None) -> str:
        if not 0 <= index < len(self.texts) or number < 0:
            raise DecodeError(f"there is no name {index} with the number {number}", offset=offset)
        return join_name(str(self.texts[index]), number) if number else str(self.texts[index])

    def in_table(self, ar: Archive, value: Any) -> Any:
        """A name in a table's entry: its text, or its index and number if the text would be stored otherwise."""
        if ar.loading:
            return self.in_entry(ar.i32(), ar.i32(), ar.tell() - 8)
        for word in self.stored(value):
            ar.i32(word)
        return value

    def in_entry(self, index: int, number: int, offset: int | None = None) -> str | list[int]:
        text = self.text_at(index, number, offset)
        is_usual = (not number and self._indices.get(text) == index) or self.find(text) == (index, number)
        return text if is_usual else [index, number]

    def stored(self, value: Any) -> tuple[int, int]:
        match value:
            case str():
                return self.add(value)
            case [int(index), int(number)] if 0 <= index < len(self.texts) and number >= 0:
                return index, number
        raise EncodeError(f"a name needs text, got {describe(value)}")

    def text_of(self, value: Any) -> str:
        return value if isinstance(value, str) else self.text_at(*self.stored(value))


def name_hashes(text: str) -> int:
    """The hash that ignores case in the low half, and the CRC that does not in the high."""
    stored, table, folded = encode_string(text), _crc_table(), 0
    width = 2 if stored[3] & 0x80 else 1
    units = [int.from_bytes(stored[at : at + width], "little") for at in range(4, len(stored) - width, width)]
    for unit in units:
        for byte in (unit - 32 if 97 <= unit <= 122 else unit).to_bytes(width, "little"):
            folded = folded >> 8 ^ table[(folded ^ byte) & 0xFF]
    return folded & 0xFFFF | (zlib.crc32(b"".join(unit.to_bytes(4, "little") for unit in units)) & 0xFFFF) << 16


@functools.cache
def _crc_table() -> list[int]:
    table = []
    for byte in range(256):
        word = byte << 24
        for _ in range(8):
            word = (word << 1 ^ (0x04C11DB7 if word & 1 << 31 else 0)) & 0xFFFFFFFF
        table.append(word)
    return table
