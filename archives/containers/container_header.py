"""FIoContainerHeader: the chunk that tells the game which packages a container has, and what each imports."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from archives.errors import DecodeError
from archives.memory import Reader

MAGIC = 0x496F436E
# EIoContainerHeaderVersion: the first version that has each thing. UE4's header has no version.
UE4, OPTIONAL_SEGMENTS, NO_EXPORT_COUNTS, SOFT_REFERENCES, SOFT_REFERENCE_OFFSET = -1, 2, 3, 4, 5
NAME_HASH_VERSION = struct.pack("<Q", 0xC1640000)
_SHADER_HASH = 20


class StoreEntry(NamedTuple):
    """FFilePackageStoreEntry. A version keeps only those fields that it has."""

    imported: tuple[int, ...] = ()
    shader_hashes: bytes = b""
    exports: int = 0
    bundles: int = 0
    size: int = 0
    load_order: int = 0


def _entry_size(version: int) -> int:
    return 32 if version == UE4 else 24 if version < NO_EXPORT_COUNTS else 16


class ContainerHeader:
    def __init__(self, data: bytes) -> None:
        ar = Reader(data)
        self.version = UE4
        if data.startswith(struct.pack("<I", MAGIC)):
            self.version = struct.unpack("<4xI", ar.raw(8))[0]
            if self.version > SOFT_REFERENCE_OFFSET:
                raise DecodeError(f"container header version {self.version} is not known", offset=4)
        ar.advance(8 + 4 * (self.version < OPTIONAL_SEGMENTS), "the container's id")
        if self.version == UE4:
            ar.blob(), ar.blob()
        ids = memoryview(ar.raw(8 * ar.count())).cast("Q")
        self._positions = dict(zip(ids, range(len(ids)), strict=True))
        self._entries = ar.blob()
        if len(self._entries) < len(ids) * _entry_size(self.version):
            raise DecodeError(f"the container header has too few bytes for {len(ids):,} packages", offset=ar.pos)

    def entries(self) -> dict[int, StoreEntry]:
        return {package: entry for package in self._positions if (entry := self.entry(package))}

    def entry(self, package: int) -> StoreEntry | None:
        if (position := self._positions.get(package)) is None:
            return None
        at, fields = position * _entry_size(self.version), {}
        if self.version == UE4:
            names = ("size", "exports", "bundles", "load_order")
            fields, at = dict(zip(names, struct.unpack_from("<Q3I", self._entries, at), strict=True)), at + 24
        elif self.version < NO_EXPORT_COUNTS:
            names_ = ("exports", "bundles")
            fields, at = dict(zip(names_, struct.unpack_from("<2I", self._entries, at), strict=True)), at + 8
        imported = tuple(memoryview(self._view(at, 8)).cast("Q"))
        return StoreEntry(imported, b"" if self.version == UE4 else self._view(at + 8, _SHADER_HASH), **fields)

    def _view(self, at: int, size: int) -> bytes:
        """TFilePackageStoreEntryCArrayView, whose offset counts from itself."""
        count, offset = struct.unpack_from("<2I", self._entries, at)
        if count and at + offset + count * size > len(self._entries):
            raise DecodeError("a package's entry in the container header points outside it")
        return self._entries[at + offset : at + offset + count * size]


def encode_container_header(version: int, container_id: int, entries: Mapping[int, StoreEntry]) -> bytes:
    """With no optional segments, localized packages or redirects: those of the game's own containers still hold."""
    ids = sorted(entries)
    fixed, views = bytearray(), bytearray()
    for entry in map(entries.__getitem__, ids):
        if version == UE4:
            fixed += struct.pack("<Q3I4x", entry.size, entry.exports, entry.bundles, entry.load_order)
        elif version < NO_EXPORT_COUNTS:
            fixed += struct.pack("<2I", entry.exports, entry.bundles)
        arrays = [(struct.pack(f"<{len(entry.imported)}Q", *entry.imported), 8), (entry.shader_hashes, _SHADER_HASH)]
        for data, size in arrays[: 1 if version == UE4 else 2]:
            offset = len(ids) * _entry_size(version) + len(views) - len(fixed)
            fixed += struct.pack("<2I", len(data) // size, offset if data else 0)
            views += data
    out = b"" if version == UE4 else struct.pack("<2I", MAGIC, version)
    out += struct.pack("<Q", container_id) + struct.pack("<I", len(ids)) * (version < OPTIONAL_SEGMENTS)
    if version == UE4:
        out += struct.pack("<2I", 0, len(NAME_HASH_VERSION)) + NAME_HASH_VERSION
    out += struct.pack(f"<I{len(ids)}QI", len(ids), *ids, len(fixed) + len(views)) + fixed + views
    out += bytes(4 * (2 if version == UE4 else 3 if version < OPTIONAL_SEGMENTS else 5))
    if version >= SOFT_REFERENCE_OFFSET:
        out += struct.pack("<2q", len(out) + 16, 4)
    return out + bytes(4 * (version >= SOFT_REFERENCES))
