"""Writing a .pak of any version, laid out as the engine's own tool does it. Nothing is encrypted."""

import hashlib
import itertools
import os
import struct
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping

from archives.containers import pak_index as layout
from archives.containers.address import PAK_MAGIC
from archives.containers.base import METHOD_NAME, PIECE
from archives.containers.cipher import IV_SIZE
from archives.containers.pak_index import PakVersion, Record
from archives.strings import encode_string

BLOCK = 1 << 16
# An encoded entry counts its blocks in 16 bits.
_MOST_BLOCKS = 0xFFFF
_IN_MEMORY = 16 << 20
_FNV_BASIS, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3
# It gives a file's bytes, in pieces of any size, each time that it is called.
Content = Callable[[], Iterable[bytes]]


def pak_pieces(
    files: Mapping[str, Content],
    version: PakVersion,
    mount_point: str,
    *,
    compress: bool = False,
    seed: int = 0,
    mark: bytes = b"",
) -> Iterator[bytes]:
    """The pak's bytes. Paths count from the mount point. `mark` lies before the index, where no reader looks."""
    records: dict[str, Record] = {}
    offset = 0
    for path in sorted(files, key=str.lower):
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as stored:
            record = _store(files[path], stored, version, offset, compress and version.number >= layout.BLOCKS)
            if record.method and (record.stored_size >= record.size or len(record.blocks) > _MOST_BLOCKS):
                record = _store(files[path], stored, version, offset, compress=False)
            records[path] = record
            yield (head := _record(version, record, 0))
            stored.seek(0)
            while piece := stored.read(PIECE):
                yield piece
        offset += len(head) + record.stored_size
    offset += len(mark)
    if version.number < layout.PATH_HASHES:
        listed = (encode_string(path) + _record(version, record, record.offset) for path, record in records.items())
        index, others = encode_string(mount_point) + _counted(list(listed)), b""
    else:
        index, others = _indexes(records, version, mount_point, seed, offset)
    yield mark + index + others + _footer(version, offset, index, any(record.method for record in records.values()))


def _store(
    content: Content, out: "tempfile.SpooledTemporaryFile[bytes]", version: PakVersion, offset: int, compress: bool
) -> Record:
    out.seek(0)
    out.truncate()
    sha1, size, lengths = hashlib.sha1(), 0, []
    for piece in _blocks(content()) if compress else content():
        size += len(piece)
        piece = zlib.compress(piece) if compress else piece
        lengths.append(len(piece))
        sha1.update(piece)
        out.write(piece)
    if not (compress and size):
        return Record(offset, size, size, 0, (), 0, 0, sha1.digest())
    starts = itertools.accumulate(lengths, initial=layout.record_size(version, 1, len(lengths)))
    return Record(offset, sum(lengths), size, 1, list(itertools.pairwise(starts)), 0, min(size, BLOCK), sha1.digest())


def _blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for piece in pieces:
        held += piece
        whole = len(held) - len(held) % BLOCK
        yield from (held[at : at + BLOCK] for at in range(0, whole, BLOCK))
        held = held[whole:]
    if held:
        yield held


def _counted(items: list[bytes]) -> bytes:
    return struct.pack("<I", len(items)) + b"".join(items)


def _record(version: PakVersion, record: Record, offset: int) -> bytes:
    out = version.record_start.pack(offset, record.stored_size, record.size, record.method, record.sha1)
    if version.number < layout.BLOCKS:
        return out
    if record.method:
        base = record.offset if version.number < layout.RELATIVE_BLOCKS else 0
        out += _counted([struct.pack("<2q", base + start, base + end) for start, end in record.blocks])
    return out + struct.pack("<BI", record.flags, record.block_size)


def _encoded(record: Record) -> bytes:
    numbers = (record.offset, record.size, record.stored_size)
    bits = sum((number < 2**32) << bit for number, bit in zip(numbers, (31, 30, 29), strict=True))
    units, odd = divmod(record.block_size, 2048)
    out = struct.pack("<I", bits | record.method << 23 | len(record.blocks) << 6 | (63 if odd else units))
    out += struct.pack("<I", record.block_size) if odd else b""
    out += b"".join(number.to_bytes(4 if number < 2**32 else 8, "little") for number in numbers[: 2 + record.method])
    return out + b"".join(struct.pack("<I", end - start) for start, end in record.blocks if len(record.blocks) > 1)


def path_hash(path: str, seed: int) -> int:
    """FNV-1a. Version 10 had a faulty one that is not known."""
    value = (_FNV_BASIS + seed) % 2**64
    for byte in path.lower().encode("utf-16-le", "surrogatepass"):
        value = (value ^ byte) * _FNV_PRIME & 0xFFFFFFFFFFFFFFFF
    return value


def _indexes(
    records: Mapping[str, Record], version: PakVersion, mount_point: str, seed: int, offset: int
) -> tuple[bytes, bytes]:
    """The primary index, which starts at `offset`, and the two that follow it."""
    encoded = [_encoded(record) for record in records.values()]
    locations = dict(zip(records, itertools.accumulate(map(len, encoded), initial=0), strict=False))
    hashes = [(path_hash(path, seed), location) for path, location in locations.items()]
    by_hash = _counted([struct.pack("<Qi", *pair) for pair in hashes]) + bytes(4)
    folders: dict[str, dict[str, int]] = {}
    for path, location in locations.items():
        folder, _, name = path.rpartition("/")
        parent = folder
        while parent and f"{(parent := parent.rpartition('/')[0])}/" not in folders:
            folders[f"{parent}/"] = {}
        folders.setdefault(f"{folder}/", {})[name] = location
    if version.number >= layout.FLAT_DIRECTORIES:
        by_folder = _flat_directories(folders, sorted(hashes))
    else:
        is_utf8 = version.number >= layout.UTF8_NAMES
        by_folder = _counted(
            [
                encode_string(folder)
                + _counted([encode_string(name, utf8=is_utf8) + struct.pack("<i", at) for name, at in files.items()])
                for folder, files in folders.items()
            ]
        )
    head = encode_string(mount_point) + struct.pack("<iQ", len(records), seed)
    tail = struct.pack("<I", sum(map(len, encoded))) + b"".join(encoded) + bytes(4)
    offset += len(head) + 2 * 40 + len(tail)
    for section in (by_hash, by_folder):
        head += struct.pack("<i2q20s", 1, offset, len(section), hashlib.sha1(section).digest())
        offset += len(section)
    return head + tail, by_hash + by_folder


def _flat_directories(folders: Mapping[str, Mapping[str, int]], hashes: list[tuple[int, int]]) -> bytes:
    blob, restarts, firsts, names, locations, last = b"", [], [0], [], [], b""
    for number, folder in enumerate(sorted(folders, key=str.lower)):
        if number % layout.RESTART_INTERVAL == 0:
            restarts.append(len(blob))
            last = b""
        shared = len(os.path.commonprefix([last, last := folder.encode()]))  # noqa: RUF071
        blob += struct.pack("<2i", shared, len(last) - shared) + last[shared:]
        for name in sorted(folders[folder], key=str.lower):
            names.append(name.encode())
            locations.append(folders[folder][name])
        firsts.append(len(names))
    starts = list(itertools.accumulate(map(len, names), initial=0))
    counts = (len(folders), len(names), layout.RESTART_INTERVAL, len(blob), starts[-1], len(hashes), 0)
    numbers = [*(location for _, location in hashes), *restarts, len(blob), *firsts, *starts, *locations]
    head = struct.pack(f"<8i{len(hashes)}Q", layout.FLAT_MAGIC, *counts, *(value for value, _ in hashes))
    return head + struct.pack(f"<{len(numbers)}i", *numbers) + blob + b"".join(names)


def _footer(version: PakVersion, offset: int, index: bytes, has_zlib: bool) -> bytes:
    number = version.number
    out = bytes(16 * (number >= layout.KEY_GUID) + (number >= layout.INDEX_ENCRYPTION)) + PAK_MAGIC
    out += struct.pack("<I2q20s", number, offset, len(index), hashlib.sha1(index).digest())
    out += bytes(number == layout.FROZEN)
    if number >= layout.METHOD_NAMES:
        out += (b"Zlib" * has_zlib).ljust(METHOD_NAME * version.method_slots, b"\0")
    out += struct.pack("<i", -1) * (number >= layout.CHUNK_NUMBER)
    return out + (bytes([layout.ECB]) + bytes(3 * IV_SIZE)) * (number >= layout.CIPHERS)
