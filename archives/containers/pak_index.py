"""The parts of a .pak that say where things are: the footer, the records and the directory index."""

import itertools
import struct
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from archives.containers.address import PAK_MAGIC, pak_footer
from archives.containers.base import METHOD_NAME, checked_path, method_names, read_at, size_of
from archives.containers.cipher import IV_SIZE, padded
from archives.errors import DecodeError
from archives.memory import Reader
from archives.numbers import I32
from archives.strings import decode_string
from archives.versions import ENGINES

# EPakVersion: the first version that has each thing.
BLOCKS, INDEX_ENCRYPTION, RELATIVE_BLOCKS, KEY_GUID, METHOD_NAMES, FROZEN = 3, 4, 5, 7, 8, 9
PATH_HASHES, UTF8_NAMES, FLAT_DIRECTORIES, CHUNK_NUMBER, CIPHERS = 10, 12, 13, 14, 15
ENCRYPTED, DELETED = 1, 2
ECB, CTR = 1, 2
NO_ENTRY = -(2**31)
FLAT_MAGIC, RESTART_INTERVAL = 0x50464451, 16
# The first and the last that are known to write each version. No sample shows where 11 ends.
_ENGINES = {
    "3": ((4, 3), (4, 15)),
    "4": ((4, 16), (4, 19)),
    "5": ((4, 20), (4, 20)),
    "7": ((4, 21), (4, 21)),
    "8a": ((4, 22), (4, 22)),
    "8": ((4, 23), (4, 24)),
    "9": ((4, 25), (4, 25)),
    "11": ((4, 26), (5, 7)),
    "12": ((5, 8), (5, 8)),
}
_LONGEST_FOOTER = 262
_FOUR_NAMES = 172
_U32, _I64 = struct.Struct("<I"), struct.Struct("<q")


class PakVersion(NamedTuple):
    number: int
    # 4.22 alone has four, and gives a record's method in one byte.
    method_slots: int = 5

    def __str__(self) -> str:
        return f"{self.number}{'a' * (self.method_slots == 4)}"

    def engines(self) -> tuple[str, ...]:
        first, last = _ENGINES.get(str(self), ((0, 0), (0, 0)))
        return tuple(name for name, release in ENGINES.items() if first <= release <= last)

    @property
    def record_start(self) -> struct.Struct:
        """Offset, stored size, plain size, method and SHA-1."""
        return _RECORD_STARTS[self.method_slots == 4, self.number == 1]


_RECORD_STARTS = {
    (is_short, has_time): struct.Struct(f"<3q{'B' if is_short else 'I'}{'8x' * has_time}20s")
    for is_short in (False, True)
    for has_time in (False, True)
}


class Footer(NamedTuple):
    version: PakVersion
    key_guid: bytes
    is_index_encrypted: bool
    index_offset: int
    index_size: int
    index_hash: bytes
    methods: list[str]
    # Of the index, the path hash index and the directory index. None where the cipher is ECB.
    ivs: Sequence[bytes | None]


class Record(NamedTuple):
    """FPakEntry."""

    offset: int
    stored_size: int
    size: int
    method: int
    # The start and the end of each, from the record's start.
    blocks: Sequence[tuple[int, int]]
    flags: int
    block_size: int
    # An encoded entry has none: it is only in the record before the data.
    sha1: bytes | None = None
    iv: bytes | None = None


def read_footer(file: BinaryIO) -> Footer:
    start = max(0, size_of(file) - _LONGEST_FOOTER)
    tail = read_at(file, start, size_of(file) - start, "the footer")
    if (found := pak_footer(tail)) is None:
        if 0 <= (at := tail.rfind(PAK_MAGIC)) <= len(tail) - 8:
            cause = f"the footer says pak version {_U32.unpack_from(tail, at + 4)[0]}, in a layout that is not known"
            raise DecodeError(cause, offset=start + at, hint="some games change the format")
        hint = "it is cut off, or not an Unreal .pak, or from a game that changes the format"
        raise DecodeError("the file does not end in a pak's footer", offset=start + len(tail), hint=hint)
    number, distance = found
    version, at = PakVersion(number, 4 if distance == _FOUR_NAMES else 5), len(tail) - distance
    guid = tail[max(0, at - 17) : max(0, at - 1)] if number >= KEY_GUID else b""
    is_encrypted = number >= INDEX_ENCRYPTION and at > 0 and tail[at - 1] != 0
    offset, size, sha1 = struct.unpack_from("<2q20s", tail, at + 8)
    if number == FROZEN and tail[at + 44]:
        raise DecodeError("the index is frozen (a memory image), which is not supported", offset=start + at + 44)
    names = tail[at + 44 + (number == FROZEN) :][: METHOD_NAME * version.method_slots]
    ivs: list[bytes | None] = [None] * 3
    if number >= CIPHERS:
        if (cipher := tail[-3 * IV_SIZE - 1]) > CTR:
            raise DecodeError(f"the footer names cipher {cipher}, which is not known", offset=start + len(tail) - 37)
        if cipher == CTR:
            ivs = [tail[first : first + IV_SIZE] for first in range(len(tail) - 3 * IV_SIZE, len(tail), IV_SIZE)]
    return Footer(version, guid.rjust(16, b"\0"), is_encrypted, offset, size, sha1, method_names(names), ivs)


def record_size(version: PakVersion, method: int, blocks: int) -> int:
    return version.record_start.size + (0 if version.number < BLOCKS else 5 + (4 + 16 * blocks if method else 0))


def read_record(version: PakVersion, data: bytes, at: int) -> Record:
    """One that `skip_records` has found to be whole."""
    offset, stored, size, method, sha1 = version.record_start.unpack_from(data, at)
    at += version.record_start.size
    if version.number < BLOCKS:
        start = version.record_start.size
        return Record(offset, stored, size, method, [(start, start + stored)] if method else [], 0, size, sha1)
    blocks = []
    if method:
        end = at + 4 + 16 * _U32.unpack_from(data, at)[0]
        base = offset if version.number < RELATIVE_BLOCKS else 0
        blocks = [(start - base, stop - base) for start, stop in struct.iter_unpack("<2q", data[at + 4 : end])]
        at = end
    return Record(offset, stored, size, method, blocks, data[at], _U32.unpack_from(data, at + 1)[0], sha1)


def skip_records(version: PakVersion, ar: Reader, count: int, *, named: bool) -> tuple[list[str], list[int], set[int]]:
    """Each record's path and place, and the places of the delete records. They are decoded only when wanted."""
    names, places, deleted = [], [], set()
    data, at, end, fixed = ar.data, ar.pos, ar.end, version.record_start.size
    has_blocks, no_method, unpack = (
        version.number >= BLOCKS,
        bytes(1 if version.method_slots == 4 else 4),
        _U32.unpack_from,
    )
    try:
        for _ in range(count):
            if named:
                name, at = decode_string(data, at, end)
                names.append(name)
            places.append(at)
            is_plain = data.startswith(no_method, at + 24)
            at += fixed
            if has_blocks:
                at += 5 if is_plain else 9 + 16 * unpack(data, at)[0]
                if data[at - 5] & DELETED:
                    deleted.add(places[-1])
    except (struct.error, IndexError):
        at = end + 1
    if at > end:
        raise DecodeError(f"the index ends within its record {len(places):,} of {count:,}")
    ar.pos = at
    return names, places, deleted


def decode_entry(version: PakVersion, data: bytes, at: int, *, has_iv: bool) -> Record:
    """FPakFile::DecodePakEntry."""

    def number(is_short: int) -> int:
        nonlocal at
        layout = _U32 if is_short else _I64
        at += layout.size
        value: int = layout.unpack_from(data, at - layout.size)[0]
        return value

    try:
        bits = number(True)
        count, is_encrypted, method = bits >> 6 & 0xFFFF, bits >> 22 & 1, bits >> 23 & 63
        block_size = number(True) if bits & 63 == 63 else (bits & 63) << 11
        offset, size, iv = number(bits >> 31), number(bits >> 30 & 1), None
        if has_iv and is_encrypted:
            iv, at = struct.unpack_from(f"{IV_SIZE}s", data, at)[0], at + IV_SIZE
        if not method:
            return Record(offset, size, size, 0, (), is_encrypted, 0, None, iv)
        stored = number(bits >> 29 & 1)
        sizes = (stored,) if count == 1 and not is_encrypted else struct.unpack_from(f"<{count}I", data, at)
    except struct.error:
        raise DecodeError("the entry lies outside the index's table of entries") from None
    steps = map(padded, sizes) if is_encrypted else sizes
    starts = itertools.accumulate(steps, initial=record_size(version, method, count))
    blocks = [(start, start + length) for start, length in zip(starts, sizes, strict=False)]
    return Record(offset, stored, size, method, blocks, is_encrypted, block_size, None, iv)


def read_directories(version: PakVersion, ar: Reader, root: str) -> tuple[list[str], list[int]]:
    """Each file's path and location."""
    paths, locations = [], []
    data, end, is_utf8, unpack = ar.data, ar.end, version.number >= UTF8_NAMES, I32.layout.unpack_from
    for _ in range(ar.count()):
        folder = checked_path(root + ar.string().lstrip("/"))
        count, at = ar.count(), ar.pos
        try:
            for _ in range(count):
                name, at = decode_string(data, at, end, utf8=is_utf8)
                paths.append(folder + name)
                locations.append(unpack(data, at)[0])
                at += 4
        except struct.error:
            raise DecodeError("the directory index ends within a file's entry") from None
        ar.pos = at
    return paths, locations


def read_flat_directories(ar: Reader, root: str) -> tuple[list[str], list[int]]:
    def numbers(count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}I", ar.raw(4 * count))

    magic, folders, files, interval, folder_bytes, name_bytes, hashes, _ = numbers(8)
    if magic != FLAT_MAGIC or not interval:
        raise DecodeError("the directory index does not start as a flat one does")
    ar.advance(12 * hashes + 4 * (-(-folders // interval) + 1), "the table of hashes")
    firsts, starts = numbers(folders + 1), numbers(files + 1)
    locations = struct.unpack(f"<{files}i", ar.raw(4 * files))
    blob, names = Reader(ar.raw(folder_bytes)), ar.raw(name_bytes)
    if (firsts[0], firsts[-1]) != (0, files) or any(list(row) != sorted(row) for row in (firsts, starts)):
        raise DecodeError("the directory index has its files out of order")
    paths, stored = [], b""
    for first, last in itertools.pairwise(firsts):
        stored = stored[: blob.i32()] + blob.blob()
        folder = checked_path(root + checked_path(stored.decode(errors="replace")).lstrip("/"))
        paths += [folder + names[starts[at] : starts[at + 1]].decode(errors="replace") for at in range(first, last)]
    return paths, list(locations)
