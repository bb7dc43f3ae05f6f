"""Writing an IoStore container of any version, with no compression or encryption."""

import itertools
import math
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from archives.containers import iostore as layout
from archives.containers.address import TOC_MAGIC
from archives.containers.base import METHOD_NAME, ROOT
from archives.containers.iostore import NONE, TocHeader
from archives.strings import encode_string

_FNV_BASIS, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3
BLOCK_SIZE = 1 << 16


class Chunk(NamedTuple):
    id: bytes
    # From the install folder.
    path: str | None
    data: bytes


def encode_iostore(
    chunks: Sequence[Chunk], version: int, container_id: int, *, is_sha1: bool = False
) -> tuple[bytes, bytes]:
    """The .utoc and the .ucas."""
    seeds: list[int] = []
    if version >= layout.PERFECT_HASH:
        seeds, order = perfect_hash([chunk.id for chunk in chunks])
        chunks = [chunks[at] for at in order]
    data, spans, blocks, metas = bytearray(), [], list[bytes](), []
    for chunk in chunks:
        spans.append((len(blocks) * BLOCK_SIZE).to_bytes(5) + len(chunk.data).to_bytes(5))
        for start in range(0, len(chunk.data), BLOCK_SIZE):
            block = chunk.data[start : start + BLOCK_SIZE]
            blocks.append(len(data).to_bytes(5, "little") + len(block).to_bytes(3, "little") * 2 + b"\0")
            data += block + (block[:16] * 16)[: -len(block) % 16]
        digest = layout.chunk_hash(is_sha1=is_sha1)
        digest.update(chunk.data)
        metas.append(digest.digest()[:20].ljust(layout.meta_size(version), b"\0"))
    is_indexed, has_partitions = version >= layout.DIRECTORY_INDEX, version >= layout.PARTITIONS
    directory = _directory_index(chunks) if is_indexed else b""
    header = TocHeader(
        magic=TOC_MAGIC,
        version=version,
        size=layout.HEADER.size,
        chunks=len(chunks),
        blocks=len(blocks),
        block_entry_size=layout.BLOCK.size,
        methods=0,
        method_size=METHOD_NAME,
        block_size=BLOCK_SIZE,
        directory_size=len(directory),
        partitions=has_partitions,
        container_id=container_id,
        key_guid=bytes(16),
        flags=layout.INDEXED * is_indexed,
        cipher=0,
        seeds=len(seeds),
        partition_size=(2**64 - 1) * has_partitions,
        overflow=0,
        source_hashes=0,
        ivs=0,
    )
    ids, table = (chunk.id for chunk in chunks), struct.pack(f"<{len(seeds)}i", *seeds)
    return b"".join([layout.HEADER.pack(*header), *ids, *spans, table, *blocks, directory, *metas]), bytes(data)


def _hash(chunk_id: bytes, seed: int) -> int:
    value = seed or _FNV_BASIS
    for byte in chunk_id:
        value = value * _FNV_PRIME % 2**64 ^ byte
    return value


def _primes() -> Iterator[int]:
    return (n for n in itertools.count(2) if all(n % factor for factor in range(2, math.isqrt(n) + 1)))


def perfect_hash(ids: Sequence[bytes]) -> tuple[list[int], list[int]]:
    """The seeds, and which of the ids goes in each slot. With no seeds, a game looks chunks up in a map instead."""
    buckets: list[list[int]] = [[] for _ in range(max(1, (len(ids) + 1) // 2))]
    for at, one in enumerate(ids):
        buckets[_hash(one, 0) % len(buckets)].append(at)
    seeds, slots = [0] * len(buckets), dict[int, int]()
    free = (slot for slot in range(len(ids)) if slot not in slots)
    for number, bucket in sorted(enumerate(buckets), key=lambda pair: -len(pair[1])):
        if len(bucket) == 1:
            slots[slot := next(free)] = bucket[0]
            seeds[number] = -1 - slot
        elif bucket:
            for seed in itertools.islice(_primes(), 1000):
                placed = {_hash(ids[at], seed) % len(ids): at for at in bucket}
                if len(placed) == len(bucket) and slots.keys().isdisjoint(placed):
                    break
            else:
                return [], list(range(len(ids)))
            seeds[number] = seed
            slots |= placed
    return seeds, [slots[slot] for slot in range(len(ids))]


def _directory_index(chunks: Sequence[Chunk]) -> bytes:
    names: dict[str, int] = {}
    # A name, the first child, the next sibling and the first file; and a name, the next file and a slot.
    folders, files, numbers = [[NONE] * 4], list[list[int]](), dict[tuple[str, ...], int]()
    for slot, chunk in enumerate(chunks):
        if chunk.path is None:
            continue
        *parts, name = chunk.path.split("/")
        parent = folders[0]
        for depth, part in enumerate(parts, 1):
            if (key := tuple(parts[:depth])) not in numbers:
                folders.append([names.setdefault(part, len(names)), NONE, parent[1], NONE])
                numbers[key] = parent[1] = len(folders) - 1
            parent = folders[numbers[key]]
        files.append([names.setdefault(name, len(names)), parent[3], slot])
        parent[3] = len(files) - 1
    out = encode_string(ROOT)
    for table in (folders, files):
        out += struct.pack(f"<{1 + sum(map(len, table))}I", len(table), *itertools.chain(*table))
    return out + struct.pack("<I", len(names)) + b"".join(map(encode_string, names))
