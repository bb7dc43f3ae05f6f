"""Reading a .pak (FPakFile), of any version."""

import hashlib
import itertools
import struct
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import BinaryIO, NamedTuple

from archives.containers import pak_index as layout
from archives.containers.base import PIECE, Container, checked_path, hash_mismatch, mounted_at, read_at
from archives.containers.cipher import IV_SIZE, choose_key, decrypt, has_structure, padded
from archives.containers.compression import UnknownMethodError, decompress
from archives.containers.pak_index import ENCRYPTED, Record
from archives.errors import DecodeError
from archives.limits import check_file_size
from archives.memory import Reader
from archives.versions import span_of

# Before version 8 a method is one of these flags. 4 is the game's own choice, which in practice is Oodle.
_METHOD_FLAGS = {1: "Zlib", 2: "Gzip", 4: "Oodle"}
_SAMPLES, _SAMPLE_SIZE = 32, 4096


class _Section(NamedTuple):
    """One of the three indexes."""

    name: str
    offset: int
    size: int
    sha1: bytes
    iv: bytes | None


class Pak(Container):
    def __init__(self, file: str, keys: tuple[bytes, ...]) -> None:
        super().__init__(file, keys)
        self._index_key: bytes | None = None
        self._path_hashes: _Section | None = None
        # An entry's location is an offset in `_encoded`; or if it is negative, it counts in `_records`.
        self._encoded, self._ivs, self._nameless = b"", b"", 0
        with open(file, "rb") as stream:
            self.footer = footer = layout.read_footer(stream)
            self.version, self.key_guid = footer.version.number, footer.key_guid
            self.methods, self.is_encrypted = footer.methods, footer.is_index_encrypted
            first = _Section("the index", footer.index_offset, footer.index_size, footer.index_hash, footer.ivs[0])
            ar = Reader(self._read_section(stream, first))
            self._index = ar.data
            try:
                self._read_index(stream, ar)
            except DecodeError as error:
                error.offset = footer.index_offset
                raise

    def _read_section(self, stream: BinaryIO, section: _Section) -> bytes:
        data = read_at(stream, section.offset, section.size, section.name)
        check_file_size(len(data))
        if self.footer.is_index_encrypted:
            if self._index_key is None:
                self._index_key = choose_key(
                    self._keys,
                    lambda key: hashlib.sha1(decrypt(key, data, section.iv)).digest() == section.sha1,
                    "the index",
                    self.key_guid,
                )
            data = decrypt(self._index_key, data, section.iv)
        if any(section.sha1) and hashlib.sha1(data).digest() != section.sha1:
            cause = f"{section.name} does not match its stored SHA-1 hash"
            raise DecodeError(cause, offset=section.offset, hint="the container is damaged")
        return data

    def _read_index(self, stream: BinaryIO, ar: Reader) -> None:
        version = self.footer.version
        self.mount_point = ar.string()
        root = mounted_at(self.mount_point)
        if self.version < layout.PATH_HASHES:
            names, self._records, deleted = layout.skip_records(version, ar, ar.count(), named=True)
            paths, locations = [root + name.lstrip("/") for name in names], list(range(-1, -1 - len(names), -1))
        else:
            count, _seed = struct.unpack("<iQ", ar.raw(12))
            self._path_hashes, directories = (
                _Section(name, *struct.unpack("<2q20s", ar.raw(36)), iv) if ar.i32() else None  # type: ignore[call-arg]
                for name, iv in zip(("the path hash index", "the directory index"), self.footer.ivs[1:], strict=True)
            )
            self._encoded = ar.blob()
            _, self._records, deleted = layout.skip_records(version, ar, ar.count(), named=False)
            self._ivs = ar.raw(ar.remaining)
            paths, locations = self._read_names(stream, directories, root)
            self._nameless = 0 if directories else max(0, count - len(paths))
        checked_path(max(paths, key=len, default=""))
        if min(locations, default=0) < -len(self._records) or deleted:
            gone = {-1 - at for at, place in enumerate(self._records) if place in deleted} | {layout.NO_ENTRY}
            self.deleted = [path for path, location in zip(paths, locations, strict=True) if location in gone]
            paths = [path for path, location in zip(paths, locations, strict=True) if location not in gone]
            locations = [location for location in locations if location not in gone]
            if min(locations, default=0) < -len(self._records):
                raise DecodeError("the directory index names a record that is not there")
        self.paths, self._locations = paths, locations
        if self._nameless:
            self.doubts.append(f"{self._nameless:,} of its entries are left out, since it does not store their names")

    def _read_names(self, stream: BinaryIO, directories: _Section | None, root: str) -> tuple[list[str], list[int]]:
        if directories:
            ar = Reader(self._read_section(stream, directories))
            if self.version >= layout.FLAT_DIRECTORIES:
                return layout.read_flat_directories(ar, root)
        elif self._path_hashes:  # A pruned directory index follows the hashes.
            ar = Reader(self._read_section(stream, self._path_hashes))
            ar.advance(12 * ar.count(), "the table of hashes")
        else:
            return [], []
        return layout.read_directories(self.footer.version, ar, root)

    def record(self, index: int) -> Record:
        location, has_iv = self._locations[index], self.footer.ivs[0] is not None
        if location >= 0:
            return layout.decode_entry(self.footer.version, self._encoded, location, has_iv=has_iv)
        record = layout.read_record(self.footer.version, self._index, self._records[-1 - location])
        if has_iv:
            return record._replace(iv=self._ivs[IV_SIZE * (-1 - location) :][:IV_SIZE].ljust(IV_SIZE, b"\0"))
        return record

    def size(self, index: int) -> int:
        if (size := self.record(index).size) < 0:
            raise DecodeError(f"the index gives {self.paths[index]} a size of {size}")
        return size

    def stored_hash(self, index: int) -> bytes | None:
        with open(self.file, "rb", buffering=0) as stream:
            return self._sha1(stream, self.record(index))

    def _sha1(self, stream: BinaryIO, record: Record) -> bytes | None:
        start = self.footer.version.record_start
        sha1 = record.sha1 or read_at(stream, record.offset, start.size, "the entry's record")[-20:]
        return sha1 if any(sha1) else None

    def _method(self, record: Record) -> str:
        if self.version < layout.METHOD_NAMES:
            name = _METHOD_FLAGS.get(record.method & 0xF)
        else:
            name = self.methods[record.method - 1] if record.method <= len(self.methods) else None
            # Paks that name no method at all count them as the engine did before there were names.
            name = name or (None if any(self.methods) else {1: "Zlib", 2: "Gzip", 3: "Oodle"}.get(record.method))
        if not name:
            raise DecodeError(f"the entry has compression method {record.method}, which the pak does not name")
        return name

    def _spans(self, record: Record) -> Iterator[tuple[int, int, int]]:
        """The offset, the stored size and the plain size of each block."""
        if not record.method:
            start = record.offset + layout.record_size(self.footer.version, 0, 0)
            for done in range(0, record.size, PIECE):
                yield start + done, (size := min(PIECE, record.size - done)), size
            return
        count = len(record.blocks)
        step = record.size if count == 1 else record.block_size
        if record.size and not (count - 1) * step < record.size <= count * step:
            raise DecodeError(f"{count:,} blocks of {step:,} bytes are not {record.size:,} bytes", offset=record.offset)
        for done, (start, end) in zip(range(0, record.size, step or 1), record.blocks, strict=False):
            yield record.offset + start, end - start, min(step, record.size - done)

    def _pieces(self, index: int, verify: bool) -> Iterator[bytes]:
        record = self.record(index)
        key = self._entry_key if record.flags & ENCRYPTED and record.size else None
        with open(self.file, "rb", buffering=0) as stream:
            expected, sha1 = self._sha1(stream, record) if verify else None, hashlib.sha1()
            batch: list[tuple[bytes, int]] = []
            position = held = 0
            for offset, stored, size in self._spans(record):
                data = read_at(stream, offset, padded(stored) if key else stored, "the entry")
                if expected:
                    sha1.update(data[: max(0, record.stored_size - position)])
                if key:
                    data = decrypt(key, data, record.iv, position)[:stored]
                position += padded(stored) if key else stored
                if not record.method:
                    yield data
                    continue
                batch.append((data, size))
                if (held := held + max(size, stored)) >= PIECE:
                    yield decompress(self._method(record), batch, record.offset)
                    batch, held = [], 0
            if batch:
                yield decompress(self._method(record), batch, record.offset)
        if expected and record.size and sha1.digest() != expected and self._plain_sha1(index) != expected:
            raise hash_mismatch("SHA-1", record.offset)

    def _plain_sha1(self, index: int) -> bytes:
        """Some tools that write paks hash the plain bytes."""
        sha1 = hashlib.sha1()
        for piece in self._pieces(index, verify=False):
            sha1.update(piece)
        return sha1.digest()

    @cached_property
    def _entry_key(self) -> bytes:
        """An entry's hash is of its encrypted bytes, so only what they decrypt to can test a key."""
        if self._index_key:
            return self._index_key
        records = map(self.record, range(len(self.paths)))
        samples = list(itertools.islice((one for one in records if one.flags & ENCRYPTED and one.size), _SAMPLES))
        with open(self.file, "rb") as stream:
            verdicts = {key: [self._opens(stream, record, key) for record in samples] for key in self._keys}
        if len(verdicts) == 1 and set(verdicts[self._keys[0]]) == {None}:
            warnings.warn(f"nothing in {self.file} can show whether the AES key is right", stacklevel=2)
            return self._keys[0]
        return choose_key(self._keys, lambda key: any(verdicts[key]), "the data", self.key_guid)

    def _opens(self, stream: BinaryIO, record: Record, key: bytes) -> bool | None:
        """None if this entry cannot tell."""
        offset, stored, size = next(self._spans(record))
        data = decrypt(key, read_at(stream, offset, padded(stored), "the entry"), record.iv)
        # From version 7, the engine pads with the data's own first bytes. Other tools pad with zeros.
        padding = data[stored:] if len(data) - stored >= 4 else None
        if padding and (padding == (data[:stored] * 16)[: len(padding)] or not any(padding)):
            return True
        if not record.method:
            is_told = (padding and self.version >= layout.KEY_GUID) or len(self.paths) > 1
            return has_structure(data[: min(stored, _SAMPLE_SIZE)]) or (False if is_told else None)
        if self._method(record).lower() == "oodle":  # Its header tells, with no need of pyooz.
            return data[0] & 0x3F == 0x0C and data[1] & 0x7F <= 12
        try:
            decompress(self._method(record), [(data[:stored], size)], offset)
        except UnknownMethodError:
            raise
        except DecodeError:
            return False
        return True

    def other_checks(self) -> Iterator[DecodeError | None]:
        if self._path_hashes:
            try:
                with open(self.file, "rb") as stream:
                    self._read_section(stream, self._path_hashes)
            except DecodeError as error:
                yield error

    def engines(self) -> tuple[str, ...]:
        return self.footer.version.engines()

    def facts(self) -> dict[str, object]:
        records = [self.record(index) for index in range(len(self.paths))]
        used = {record.method: record for record in records if record.method}
        return {
            "format": "pak",
            "version": str(self.footer.version),
            "engine": span_of(self.engines()) or None,
            "compression": sorted({self._method(record) for record in used.values()}),
            "encrypted": self.is_encrypted or any(record.flags & ENCRYPTED for record in records),
        }
