"""Reading an IoStore container: a .utoc that lists chunks, and the .ucas files that hold their blocks."""

import contextlib
import hashlib
import os
import struct
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO, NamedTuple

from archives.containers.address import SEPARATOR, TOC_MAGIC
from archives.containers.base import (
    METHOD_NAME,
    PIECE,
    Container,
    Hash,
    checked_path,
    hash_mismatch,
    method_names,
    mounted_at,
    read_at,
)
from archives.containers.cipher import IV_SIZE, choose_key, decrypt, padded
from archives.containers.compression import UnknownMethodError, decompress
from archives.containers.container_header import ContainerHeader
from archives.errors import DecodeError
from archives.io.files import naming, read_source
from archives.limits import check_unpacked_size
from archives.memory import Reader
from archives.versions import span_of

# EIoStoreTocVersion: the first version that has each thing.
DIRECTORY_INDEX, PARTITIONS, PERFECT_HASH, OVERFLOW, ON_DEMAND, SHORT_HASHES, CIPHERS = 2, 3, 4, 5, 6, 8, 10
COMPRESSED, ENCRYPTED, SIGNED, INDEXED = 1, 2, 4, 8
HEADER = struct.Struct("<16sB3x9IQ16sBB2xIQ3I36x")
BLOCK = struct.Struct("<IBHBHBB")
NONE = 0xFFFFFFFF
_CTR = 2


class ChunkTypes(NamedTuple):
    """EIoChunkType, which UE5 numbered afresh."""

    package: int
    script_objects: int
    container_header: int


UE4_TYPES, UE5_TYPES = ChunkTypes(2, 7, 10), ChunkTypes(1, 5, 6)


class TocHeader(NamedTuple):
    magic: bytes
    version: int
    size: int
    chunks: int
    blocks: int
    block_entry_size: int
    methods: int
    method_size: int
    block_size: int
    directory_size: int
    partitions: int
    container_id: int
    key_guid: bytes
    flags: int
    cipher: int
    seeds: int
    partition_size: int
    overflow: int
    source_hashes: int
    ivs: int


def chunk_id(number: int, kind: int) -> bytes:
    return struct.pack("<Q3xB", number, kind)


def meta_size(version: int) -> int:
    """The bytes of a chunk's hash and flags."""
    return 24 if version >= SHORT_HASHES else 33


def chunk_hash(*, is_sha1: bool) -> Hash:
    import blake3

    return hashlib.sha1() if is_sha1 else blake3.blake3()


class IoStore(Container):
    """A chunk is known by its slot, which is its position in the .utoc. An entry is a chunk that has a path."""

    def __init__(self, file: str, keys: tuple[bytes, ...]) -> None:
        super().__init__(file, keys)
        ar = Reader(read_source(file)[0])
        if not ar.data.startswith(TOC_MAGIC):
            raise DecodeError("the file does not start as an IoStore table of contents (.utoc) does", offset=0)
        self.header = header = TocHeader(*HEADER.unpack_from(ar.data, ar.advance(HEADER.size, "the header")))
        self.version, self.key_guid, self.is_encrypted = header.version, header.key_guid, bool(header.flags & ENCRYPTED)
        if not 1 <= self.version <= CIPHERS:
            raise DecodeError(f"IoStore version {self.version} is not known", offset=16, hint=f"1 to {CIPHERS} are")
        sizes = header.size, header.block_entry_size, header.method_size if header.methods else METHOD_NAME
        if sizes != (HEADER.size, BLOCK.size, METHOD_NAME) or (header.blocks and not header.block_size):
            raise DecodeError("the header gives sizes that no version of IoStore has", offset=20)
        if self.version > SHORT_HASHES and header.source_hashes:
            raise DecodeError("the container has source hashes, whose layout is not known", offset=100)
        self._toc = ar.data
        self._ids = ar.advance(12 * header.chunks, "the table of chunk ids")
        self._spans = ar.advance(10 * header.chunks, "the table of chunk offsets")
        slots = header.seeds * (self.version >= PERFECT_HASH) + header.overflow * (self.version >= OVERFLOW)
        ar.advance(4 * slots, "the perfect hash")
        self._blocks = ar.advance(BLOCK.size * header.blocks, "the table of blocks")
        self._ivs = ar.raw(IV_SIZE * header.ivs * (self.version >= CIPHERS))
        self._is_ctr = self.version >= CIPHERS and header.cipher == _CTR
        if self._is_ctr and header.ivs < header.blocks + bool(header.directory_size):
            raise DecodeError(f"{header.ivs:,} IVs are too few for {header.blocks:,} blocks", offset=104)
        self.methods = method_names(ar.raw(METHOD_NAME * header.methods))
        if header.flags & SIGNED:
            ar.advance(2 * ar.count() + 20 * header.blocks, "the signatures")
        start = ar.pos
        self._directory = ar.raw(header.directory_size if self.version >= DIRECTORY_INDEX else 0)
        self._metas = ar.advance(meta_size(self.version) * header.chunks, "the table of hashes")
        self.slots: list[int] = []
        if self._directory:
            data = (
                decrypt(self._key, self._directory, self._iv(header.blocks)) if self.is_encrypted else self._directory
            )
            try:
                self._read_directories(Reader(data))
            except DecodeError as error:
                error.cause, error.offset = f"the directory index is damaged: {error.cause}", start
                raise
        elif self.types.package in self._kinds:
            self.doubts.append("its packages are left out, since it does not store their names")

    def _read_directories(self, ar: Reader) -> None:
        """FIoDirectoryIndexResource: two tables of linked lists, and their strings."""
        self.mount_point = ar.string()
        folders, files = (memoryview(ar.raw(size * ar.count())).cast("I") for size in (16, 12))
        names = [ar.string() for _ in range(ar.count())]
        checked_path(max(names, key=len, default=""))
        paths, slots, left = self.paths, self.slots, len(folders) // 4
        waiting = [(0, mounted_at(self.mount_point))] if left else []
        try:
            while waiting:
                at, parent = waiting.pop()
                name, child, sibling, file = folders[4 * at : 4 * at + 4]
                folder = parent if name == NONE else checked_path(f"{parent}{names[name]}/")
                waiting += [pair for pair in ((sibling, parent), (child, folder)) if pair[0] != NONE]
                for _ in range(len(files) // 3 - len(paths)):
                    if file == NONE:
                        break
                    paths.append(folder + names[files[3 * file]])
                    slots.append(files[3 * file + 2])
                    file = files[3 * file + 1]
                if file != NONE or (left := left - 1) < 0:
                    raise DecodeError("it runs in a circle")
        except (IndexError, ValueError) as error:
            raise error if isinstance(error, DecodeError) else DecodeError("it points outside its tables") from None
        if max(slots, default=-1) >= self.header.chunks:
            raise DecodeError("it names a chunk that is not there")

    @cached_property
    def _kinds(self) -> bytes:
        return self._toc[self._ids + 11 : self._spans : 12]

    @cached_property
    def types(self) -> ChunkTypes:
        # Early builds of UE5 still wrote version 3.
        is_ue4 = self.version <= PARTITIONS and UE5_TYPES.package not in self._kinds
        return UE4_TYPES if is_ue4 else UE5_TYPES

    def slot_of(self, wanted: bytes) -> int | None:
        """A search is as quick as the perfect hash would be in Python, and needs none."""
        at = self._ids - 1
        while (at := self._toc.find(wanted, at + 1, self._spans)) >= 0:
            if (at - self._ids) % 12 == 0:
                return (at - self._ids) // 12
        return None

    def slot_of_kind(self, kind: int) -> int | None:
        return None if (slot := self._kinds.find(kind)) < 0 else slot

    def id_of(self, slot: int) -> bytes:
        return self._toc[self._ids + 12 * slot : self._ids + 12 * slot + 12]

    def number_of(self, index: int) -> int:
        """The id of the package that an entry belongs to."""
        return int.from_bytes(self.id_of(self.slots[index])[:8], "little")

    @property
    def has_script_objects(self) -> bool:
        return not self.paths and self.slot_of(chunk_id(0, self.types.script_objects)) is not None

    def _span(self, slot: int) -> tuple[int, int]:
        at = self._spans + 10 * slot
        return int.from_bytes(self._toc[at : at + 5]), int.from_bytes(self._toc[at + 5 : at + 10])

    def size(self, index: int) -> int:
        return self._span(self.slots[index])[1]

    def stored_hash(self, index: int) -> bytes | None:
        return self._hash(self.slots[index])

    def _hash(self, slot: int) -> bytes | None:
        at = self._metas + meta_size(self.version) * slot
        return stored if any(stored := self._toc[at : at + 20]) else None

    def _iv(self, block: int) -> bytes | None:
        return self._ivs[IV_SIZE * block : IV_SIZE * (block + 1)] if self._is_ctr else None

    @cached_property
    def _key(self) -> bytes:
        return choose_key(self._keys, self._opens, "the container", self.key_guid)

    def _opens(self, key: bytes) -> bool:
        try:
            if self._directory:
                start = Reader(decrypt(key, self._directory[:4096], self._iv(self.header.blocks)))
                return start.string().isprintable() and 0 <= start.i32() <= len(self._directory) // 16
            slots = (slot for slot in range(self.header.chunks) if self._span(slot)[1])
            for _ in self._checked(min(slots, key=lambda slot: self._span(slot)[1], default=0), key):
                pass
        except UnknownMethodError:
            raise
        except DecodeError:
            return False
        return True

    def data_file(self, partition: int) -> str:
        stem = os.path.splitext(self.file)[0] + (f"_s{partition}" if partition else "")
        return stem + (".UCAS" if self.file.endswith(".UTOC") else ".ucas")

    def _stored_blocks(self, first: int, count: int, key: bytes | None) -> Iterator[tuple[int, bytes, int, int]]:
        """Each block's offset, its decrypted bytes, its plain size and its method."""
        span = self.header.partition_size if self.version >= PARTITIONS and self.header.partition_size else 2**64
        with contextlib.ExitStack() as stack:
            streams: dict[int, BinaryIO] = {}
            for block in range(first, first + count):
                fields = BLOCK.unpack_from(self._toc, self._blocks + BLOCK.size * block)
                partition, offset = divmod(fields[0] | fields[1] << 32, span)
                stored, size = fields[2] | fields[3] << 16, fields[4] | fields[5] << 16
                if partition not in streams:
                    if not os.path.isfile(name := self.data_file(partition)):
                        raise MissingDataError(f"{os.path.basename(name)}, which holds the data, is not beside it")
                    streams[partition] = stack.enter_context(open(name, "rb", buffering=0))
                data = read_at(streams[partition], offset, padded(stored) if key else stored, "a block")
                yield offset, decrypt(key, data, self._iv(block))[:stored] if key else data, size, fields[6]

    def _plain(self, slot: int, key: bytes | None) -> Iterator[bytes]:
        start, left = self._span(slot)
        if not left:
            return
        first, skip = divmod(start, self.header.block_size or 1)
        count = -(-(skip + left) // (self.header.block_size or 1))
        if first + count > self.header.blocks:
            raise DecodeError(f"the chunk's {left:,} bytes lie outside the table of blocks", offset=self._spans)
        for piece in self._unpacked(self._stored_blocks(first, count, key)):
            piece, skip = piece[skip : skip + left], max(0, skip - len(piece))
            left -= len(piece)
            yield piece
        if left:
            raise DecodeError(f"the chunk's blocks are {left:,} bytes short of its size", offset=self._blocks)

    def _unpacked(self, blocks: Iterator[tuple[int, bytes, int, int]]) -> Iterator[bytes]:
        """Blocks of one method are unpacked together, since each trip to Oodle's process has its cost."""
        batch: list[tuple[bytes, int]] = []
        # The first goes alone, since it may have all that is wanted: a package's header.
        held = at = current = most = 0

        def unpack() -> bytes:
            if not current:
                return b"".join(data[:size] for data, size in batch)
            if current > len(self.methods):
                raise DecodeError(f"a block has compression method {current}, which the container does not name")
            return decompress(self.methods[current - 1], batch, at)

        for offset, data, size, method in blocks:
            if batch and (method != current or held >= most):
                yield unpack()
                batch, held, most = [], 0, PIECE
            at, current, held = at if batch else offset, method, held + max(size, len(data))
            batch.append((data, size))
        yield unpack()

    def _checked(self, slot: int, key: bytes | None) -> Iterator[bytes]:
        # UE4 hashed with SHA-1 and UE5 with BLAKE3. No version marks the change, and other tools mix them up.
        expected, is_sha1 = self._hash(slot), self.types is UE4_TYPES
        found = chunk_hash(is_sha1=is_sha1)
        for piece in self._plain(slot, key):
            found.update(piece)
            yield piece
        if expected and found.digest()[:20] != expected:
            found = chunk_hash(is_sha1=not is_sha1)
            for piece in self._plain(slot, key):
                found.update(piece)
            if found.digest()[:20] != expected:
                raise hash_mismatch("SHA-1" if is_sha1 else "BLAKE3", None)

    def chunk_pieces(self, slot: int, verify: bool = True) -> Iterator[bytes]:
        return (self._checked if verify else self._plain)(slot, self._key if self.is_encrypted else None)

    def _pieces(self, index: int, verify: bool) -> Iterator[bytes]:
        return self.chunk_pieces(self.slots[index], verify)

    def read_chunk(self, slot: int) -> bytes:
        with naming(self._chunk_name(slot)):
            check_unpacked_size(self._span(slot)[1], 0)
            return b"".join(self.chunk_pieces(slot))

    def _chunk_name(self, slot: int) -> str:
        return f"{self.file}{SEPARATOR}(chunk {self.id_of(slot).hex()})"

    @cached_property
    def container_header(self) -> ContainerHeader | None:
        if (slot := self.slot_of_kind(self.types.container_header)) is None:
            return None
        with naming(self._chunk_name(slot)):
            return ContainerHeader(self.read_chunk(slot))

    def other_checks(self) -> Iterator[DecodeError | None]:
        for slot in sorted(set(range(self.header.chunks)).difference(self.slots)):
            try:
                with naming(self._chunk_name(slot)):
                    for _ in self.chunk_pieces(slot):
                        pass
            except DecodeError as error:
                yield error
            else:
                yield None

    def engines(self) -> tuple[str, ...]:
        by_header = {1: ("5.0",), 2: ("5.1", "5.2"), 3: ("5.3", "5.4"), 4: ("5.5",), 5: ("5.6", "5.7", "5.8")}
        by_toc = {1: ("4.25",), 2: ("4.26",), 3: ("4.27",), 6: ("5.4",), 7: ("5.4",), 8: ("5.5", "5.6", "5.7", "5.8")}
        found = by_toc.get(self.version, ("5.0", "5.1", "5.2", "5.3") if self.version <= OVERFLOW else ("6.0",))
        with contextlib.suppress(MissingDataError):
            stated = by_header.get(self.container_header.version, ()) if self.container_header else ()
            return (
                tuple(one for one in found if one in stated)
                or (stated if self.version <= SHORT_HASHES else ())
                or found
            )
        return found

    def facts(self) -> dict[str, object]:
        return {
            "format": "iostore",
            "version": str(self.version),
            "engine": span_of(self.engines()),
            "compression": self.methods,
            "encrypted": self.is_encrypted,
            "signed": bool(self.header.flags & SIGNED),
            "chunks": self.header.chunks,
            "partitions": self.header.partitions if self.version >= PARTITIONS else 1,
        }


class MissingDataError(DecodeError):
    """A .utoc without its .ucas can still be listed."""
