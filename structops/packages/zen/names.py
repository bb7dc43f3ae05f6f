"""A name batch: the names of a Zen package or of the script objects, each with its hash."""

import itertools
import struct
from collections.abc import Sequence
from typing import NamedTuple

from archives.containers.city_hash import LOWER_CASE, city_hash
from archives.containers.container_header import NAME_HASH_VERSION
from archives.errors import DecodeError
from archives.memory import Reader

_WIDE, _LONGEST = 0x8000, 1024


class StoredName(NamedTuple):
    text: str
    is_wide: bool
    hash: int

    @classmethod
    def of(cls, text: str, is_wide: bool = False) -> "StoredName":
        lower = cls(text.translate(LOWER_CASE), is_wide or not text.isascii(), 0)
        return cls(text, lower.is_wide, city_hash(lower.encoded()))

    def encoded(self) -> bytes:
        return self.text.encode("utf-16-le" if self.is_wide else "latin-1", "surrogatepass")

    def length(self) -> bytes:
        return (len(self.encoded()) >> self.is_wide | _WIDE * self.is_wide).to_bytes(2)


class NameBatch:
    """A game has some hundred thousand names of script objects, so each is decoded only when it is wanted."""

    def __init__(self, data: bytes = b"", hashes: bytes = b"", lengths: Sequence[int] = (), starts: Sequence[int] = ()):
        self._data, self._hashes, self._lengths, self._starts = data, hashes, lengths, starts

    @classmethod
    def read(cls, ar: Reader) -> "NameBatch":
        if not (count := ar.count()):
            return cls()
        start, size = ar.pos, ar.u32()
        hashes = _hashes(ar, count)
        lengths = struct.unpack(f">{count}H", ar.raw(2 * count))
        starts = list(itertools.accumulate(map(_size, lengths), initial=0))
        if starts[-1] != size:
            raise DecodeError(f"the names have {starts[-1]:,} bytes, and are said to have {size:,}", offset=start)
        return cls(ar.raw(size), hashes, lengths, starts)

    @classmethod
    def read_ue4(cls, texts: Reader, hashes: Reader) -> "NameBatch":
        """Two blobs, with each length before its text."""
        stored, first, lengths, starts = _hashes(hashes, max(0, hashes.remaining // 8 - 1)), texts.pos, [], []
        for _ in range(len(stored) // 8):
            lengths.append(length := int.from_bytes(texts.raw(2)))
            texts.raw((texts.pos - first) % 2 if length & _WIDE else 0)
            starts.append(texts.advance(_size(length), "a name"))
        if texts.remaining or hashes.remaining:
            raise DecodeError("the names and their hashes differ in number", offset=texts.pos)
        return cls(texts.data, stored, lengths, starts)

    def at(self, index: int) -> StoredName:
        if not 0 <= index < len(self._lengths):
            raise DecodeError(f"there is no name {index}")
        length, start = self._lengths[index], self._starts[index]
        if length & ~_WIDE > _LONGEST:
            raise DecodeError(f"a name cannot have {length & ~_WIDE} characters")
        text = self._data[start : start + _size(length)].decode(
            "utf-16-le" if length & _WIDE else "latin-1", "surrogatepass"
        )
        return StoredName(text, length >= _WIDE, int.from_bytes(self._hashes[8 * index : 8 * index + 8], "little"))

    def all(self) -> list[StoredName]:
        return list(map(self.at, range(len(self._lengths))))


def _size(length: int) -> int:
    return 2 * (length - _WIDE) if length >= _WIDE else length


def _hashes(ar: Reader, count: int) -> bytes:
    if ar.raw(8) != NAME_HASH_VERSION:
        raise DecodeError("the names do not start as those of a Zen package do", offset=ar.pos - 8)
    return ar.raw(8 * count)


def encode_hashes(names: Sequence[StoredName]) -> bytes:
    return NAME_HASH_VERSION + struct.pack(f"<{len(names)}Q", *(name.hash for name in names))


def encode_batch(names: Sequence[StoredName]) -> bytes:
    if not names:
        return bytes(4)
    texts, lengths = (b"".join(map(part, names)) for part in (StoredName.encoded, StoredName.length))
    return struct.pack("<2I", len(names), len(texts)) + encode_hashes(names) + lengths + texts


def encode_ue4_texts(names: Sequence[StoredName]) -> bytes:
    out = bytearray()
    for name in names:
        out += name.length() + bytes(len(out) % 2 * name.is_wide) + name.encoded()
    return bytes(out)
