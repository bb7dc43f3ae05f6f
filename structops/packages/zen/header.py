"""The header of a Zen package as it is stored, in both directions.

It has no magic and seldom a version. But each layout must end exactly at every offset that it states, and no header
fits two of them, so the layout is found by trial.
"""

import dataclasses
import itertools
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from archives.containers.container_header import NAME_HASH_VERSION
from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from archives.names import join_name
from structops.packages.zen.names import NameBatch, StoredName, encode_batch, encode_hashes, encode_ue4_texts

Release = tuple[int, int]
# The first release that has each layout, named for what it brought.
UE4, UE5, BULK_MAP, DEPENDENCIES, PADDING, CELLS = LAYOUTS = (4, 25), (5, 0), (5, 2), (5, 3), (5, 4), (5, 6)
# FPackageObjectIndex: the top two bits say what the others are.
EXPORT, SCRIPT, IMPORTED, NULL = 0, 1 << 62, 2 << 62, 2**64 - 1
KIND, VALUE = 3 << 62, 2**62 - 1
CREATE, SERIALIZE = 0, 1
_UE4_SUMMARY, _EXPORT, _BULK = struct.Struct("<6I10i"), struct.Struct("<2Q2I5QII"), struct.Struct("<3q2I")
_DEEPEST_OUTER = 256


class ExportRow(NamedTuple):
    """FExportMapEntry."""

    # From 5.3 it counts from the header's end. Before, it is where the export lay in the loose files.
    offset: int
    size: int
    name: int
    number: int
    outer: int
    cls: int
    super: int
    template: int
    public_hash: int
    flags: int
    filter: int


class BulkRow(NamedTuple):
    offset: int
    duplicate_offset: int
    size: int
    flags: int
    cooked_index: int


class Bundle(NamedTuple):
    """Commands that run together, each an export and CREATE or SERIALIZE. From 5.3 a package has one bundle."""

    offset: int
    commands: list[tuple[int, int]]


@dataclasses.dataclass
class ZenHeader:
    layout: Release
    size: int = 0
    # Two mapped names. The source differs only in a localized package of UE4.
    name: tuple[int, int] = (0, 0)
    source_name: tuple[int, int] = (0, 0)
    flags: int = 0
    loose_size: int = 0
    # The Zen, UE4, UE5 and licensee versions, if it states them.
    versions: tuple[int, ...] = ()
    custom_versions: Sequence[tuple[bytes, int]] = ()
    names: Sequence[StoredName] = ()
    bulk: Sequence[BulkRow] = ()
    public_hashes: Sequence[int] = ()
    imports: Sequence[int] = ()
    exports: Sequence[ExportRow] = ()
    # Verse's imports and exports.
    cells: tuple[bytes, bytes] = (b"", b"")
    bundles: Sequence[Bundle] = ()
    # From 5.3: each export's first entry and four counts, and the entries.
    dependency_rows: Sequence[tuple[int, ...]] = ()
    dependencies: Sequence[int] = ()
    package_names: Sequence[tuple[StoredName, int]] = ()
    # Before: the arcs between its own bundles, and those from each imported package. Only UE4 gives that one's id.
    own_arcs: Sequence[tuple[int, ...]] = ()
    arcs: Sequence[tuple[int, Sequence[tuple[int, ...]]]] = ()

    def text(self, index: int, number: int) -> str:
        if index >= len(self.names) or number >= 2**31:
            raise DecodeError(f"there is no name {index} with the number {number}")
        return join_name(self.names[index].text, number)

    def outer_names(self, index: int) -> list[str]:
        """An export's path below its package."""
        names: list[str] = []
        while len(names) < _DEEPEST_OUTER:
            if index >= len(self.exports):
                raise DecodeError(f"there is no export {index}")
            row = self.exports[index]
            names.append(self.text(row.name, row.number))
            if (index := row.outer) & KIND != EXPORT:
                return names[::-1]
        raise DecodeError("an export is inside itself")

    def imported_names(self) -> list[str]:
        return [join_name(name.text, number) for name, number in self.package_names]

    def body_order(self) -> list[int]:
        if self.layout >= DEPENDENCIES:
            return sorted(range(len(self.exports)), key=lambda at: self.exports[at][:2])
        return [export for bundle in self.bundles for export, command in bundle.commands if command == SERIALIZE]


def may_be_zen(data: bytes) -> bool:
    """From the first bytes of a file."""
    if _is_ue4(data):
        return data.startswith(NAME_HASH_VERSION, int.from_bytes(data[32:36], "little"))
    return data[:4] in (bytes(4), b"\1\0\0\0") and data.find(NAME_HASH_VERSION, 52, 1 << 14) > 0


def _is_ue4(data: bytes) -> bool:
    # Where UE5 has an offset, which its names alone put beyond this.
    return data[24:28] == _UE4_SUMMARY.size.to_bytes(4, "little")


def stated_size(data: bytes) -> int:
    """How much of a package is its header."""
    fields = (data[52:56], data[56:60]) if _is_ue4(data) else (data[4:8],)
    return sum(int.from_bytes(field, "little") for field in fields)


def read_header(data: bytes) -> ZenHeader:
    if (size := stated_size(data)) > len(data):
        cause = f"the header needs {size:,} bytes, and the package has {len(data):,}"
        raise DecodeError(cause, offset=len(data), hint="the package is cut off or damaged")
    failures = []
    for layout in [UE4] if _is_ue4(data) else LAYOUTS[:0:-1]:
        ar, header = Reader(data).window(0, size), ZenHeader(layout, size)
        try:
            (_read_ue4 if layout == UE4 else _read_ue5)(ar, header)
            _expect(ar, size, "header")
            _check_commands(header)
        except DecodeError as error:
            error.offset = ar.pos if error.offset is None else error.offset
            failures.append((ar.pos, error))
        else:
            return header
    furthest = max(failures, key=lambda pair: pair[0])[1]
    furthest.hint = "it fits no known layout of a Zen package, so it is damaged or from an engine that was changed"
    raise furthest


def _expect(ar: Reader, offset: int, what: str) -> None:
    if ar.pos != offset:
        raise DecodeError(f"the end of the {what} is given as {offset}, and is {ar.pos}", offset=ar.pos)


def _take(ar: Reader, layout: str) -> tuple[Any, ...]:
    return struct.unpack(layout, ar.raw(struct.calcsize(layout)))


def _rows(ar: Reader, layout: str, count: int) -> list[tuple[Any, ...]]:
    return list(struct.iter_unpack(layout, ar.raw(count * struct.calcsize(layout))))


def _rows_until(ar: Reader, layout: str, end: int, what: str) -> list[tuple[Any, ...]]:
    rows = _rows(ar, layout, max(0, end - ar.pos) // struct.calcsize(layout))
    _expect(ar, end, what)
    return rows


def _skip_padding(ar: Reader) -> None:
    if any(ar.raw(-ar.pos % 8)):
        raise DecodeError("the padding is not zeros", offset=ar.pos)


def _read_tables(ar: Reader, header: ZenHeader, exports: int, end: int) -> None:
    header.imports = [index for (index,) in _rows_until(ar, "<Q", exports, "imports")]
    header.exports = list(map(ExportRow._make, _rows_until(ar, _EXPORT.format, end, "exports")))


def _read_ue4(ar: Reader, header: ZenHeader) -> None:
    fields = _take(ar, _UE4_SUMMARY.format)
    header.name, header.source_name, (header.flags, header.loose_size) = fields[:2], fields[2:4], fields[4:6]
    _, names_size, hashes, hashes_size, imports, exports, bundles, graph, _, _ = fields[6:]
    texts = ar.window(ar.advance(max(0, names_size), "the names"), ar.pos)
    _skip_padding(ar)
    _expect(ar, hashes, "names")
    header.names = NameBatch.read_ue4(texts, ar.window(ar.advance(max(0, hashes_size), "the hashes"), ar.pos)).all()
    _expect(ar, imports, "hashes")
    _read_tables(ar, header, exports, bundles)
    spans = _rows_until(ar, "<2I", graph - 16 * len(header.exports), "bundles")
    header.bundles = _bundles([(0, *span) for span in spans], _rows_until(ar, "<2I", graph, "commands"))
    header.arcs = [(ar.u64(), _rows(ar, "<2i", ar.count())) for _ in range(ar.count())]


def _read_ue5(ar: Reader, header: ZenHeader) -> None:
    layout = header.layout
    has_versions, _, name, number, header.flags, header.loose_size = _take(ar, "<6I")
    hashes, imports, exports, commands, graph, *later = _take(ar, "<7i" if layout >= DEPENDENCIES else "<5i")
    header.name = header.source_name = name, number
    if has_versions > 1:
        raise DecodeError("this is not how a Zen package starts", offset=0)
    if has_versions:
        header.versions, header.custom_versions = _take(ar, "<4i"), _rows(ar, "<16si", ar.count())
    cell_imports, cell_exports = _take(ar, "<2i") if layout >= CELLS else (commands, commands)
    header.names = NameBatch.read(ar).all()
    if layout >= PADDING:
        if ar.u64() != -ar.pos % 8:
            raise DecodeError("the padding after the names has the wrong size", offset=ar.pos - 8)
        _skip_padding(ar)
    if layout >= BULK_MAP:
        header.bulk = list(map(BulkRow._make, _rows_until(ar, _BULK.format, ar.i64() + ar.pos, "bulk data map")))
    _expect(ar, hashes, "names")
    header.public_hashes = [one for (one,) in _rows_until(ar, "<Q", imports, "hashes")]
    _read_tables(ar, header, exports, cell_imports)
    header.cells = ar.raw(max(0, cell_exports - ar.pos)), ar.raw(max(0, commands - ar.pos))
    _expect(ar, commands, "exports")
    listed = _rows_until(ar, "<2I", graph, "commands")
    if layout >= DEPENDENCIES:
        header.bundles = [Bundle(0, listed)]
        header.dependency_rows = _rows_until(ar, "<i4I", later[0], "dependency lists")
        header.dependencies = [one for (one,) in _rows_until(ar, "<i", later[1], "dependencies")]
        header.package_names = [(one, ar.u32()) for one in NameBatch.read(ar).all()]
        return
    # The container header counts the bundles and the packages, and the package itself shows as much.
    spans: list[tuple[int, ...]] = []
    while (sum(spans[-1][1:]) if spans else 0) < len(listed):
        spans.append(_take(ar, "<Q2I"))
    header.bundles, header.own_arcs = _bundles(spans, listed), _rows(ar, "<2i", ar.count())
    header.arcs = [(0, _rows(ar, "<iBi", ar.count())) for _ in iter(lambda: ar.remaining, 0)]


def _bundles(spans: Sequence[tuple[int, ...]], commands: list[tuple[int, int]]) -> list[Bundle]:
    firsts = list(itertools.accumulate((count for _, _, count in spans), initial=0))
    if firsts != [*(first for _, first, _ in spans), len(commands)]:
        raise DecodeError("the bundles do not share out the commands")
    return [Bundle(offset, commands[first : first + count]) for offset, first, count in spans]


def _check_commands(header: ZenHeader) -> None:
    count = len(header.exports)
    listed = sorted(command for bundle in header.bundles for command in bundle.commands if command[0] < count)
    if listed != list(itertools.product(range(count), (CREATE, SERIALIZE))):
        raise DecodeError("the commands do not create and serialize each export once")
    if header.layout >= DEPENDENCIES and len(header.dependency_rows) < count:
        raise DecodeError("an export has no list of dependencies")


def _packed(layout: str, rows: Iterable[Sequence[object]]) -> bytes:
    return b"".join(itertools.starmap(struct.Struct(layout).pack, rows))


def _counted(layout: str, rows: Sequence[Sequence[object]]) -> bytes:
    return struct.pack("<I", len(rows)) + _packed(layout, rows)


def encode_header(header: ZenHeader) -> bytes:
    try:
        return _encode_ue4(header) if header.layout == UE4 else _encode_ue5(header)
    except struct.error as error:
        raise EncodeError(f"a field of the header cannot hold its value: {error}") from None


def _tables(header: ZenHeader) -> tuple[bytes, bytes, bytes, list[tuple[int, int, int]]]:
    """The imports, the exports and the commands; and each bundle's offset, first command and count."""
    firsts = itertools.accumulate((len(bundle.commands) for bundle in header.bundles), initial=0)
    return (
        _packed("<Q", zip(header.imports)),
        _packed(_EXPORT.format, header.exports),
        b"".join(_packed("<2I", bundle.commands) for bundle in header.bundles),
        [(bundle.offset, first, len(bundle.commands)) for bundle, first in zip(header.bundles, firsts, strict=False)],
    )


def _encode_ue4(header: ZenHeader) -> bytes:
    imports, exports, commands, spans = _tables(header)
    texts, hashes = encode_ue4_texts(header.names), encode_hashes(header.names)
    graph = struct.pack("<I", len(header.arcs))
    graph += b"".join(struct.pack("<Q", package) + _counted("<2i", arcs) for package, arcs in header.arcs)
    bundles = _packed("<2I", (span[1:] for span in spans)) + commands
    parts = [texts + bytes(-len(texts) % 8), hashes, imports, exports, bundles]
    at = list(itertools.accumulate(map(len, parts), initial=_UE4_SUMMARY.size))
    start = (*header.name, *header.source_name, header.flags, header.loose_size)
    summary = _UE4_SUMMARY.pack(*start, at[0], len(texts), at[1], len(hashes), *at[2:], len(graph), 0)
    return b"".join([summary, *parts, graph])


def _encode_ue5(header: ZenHeader) -> bytes:
    layout, (imports, exports, commands, spans) = header.layout, _tables(header)
    versions = (
        struct.pack("<4i", *header.versions) + _counted("<16si", header.custom_versions) if header.versions else b""
    )
    start = (52 if layout >= DEPENDENCIES else 44) + len(versions) + 8 * (layout >= CELLS)
    names = encode_batch(header.names)
    if layout >= PADDING:
        names += struct.pack("<Q", padding := -(start + len(names)) % 8) + bytes(padding)
    if layout >= BULK_MAP:
        names += struct.pack("<q", _BULK.size * len(header.bulk)) + _packed(_BULK.format, header.bulk)
    parts = [names, _packed("<Q", zip(header.public_hashes)), imports, exports, *header.cells, commands]
    if layout >= DEPENDENCIES:
        packages = encode_batch([name for name, _ in header.package_names])
        packages += _packed("<I", (pair[1:] for pair in header.package_names))
        parts += [_packed("<i4I", header.dependency_rows), _packed("<i", zip(header.dependencies)), packages]
    else:
        arcs = b"".join(_counted("<iBi", arcs) for _, arcs in header.arcs)
        parts.append(_packed("<Q2I", spans) + _counted("<2i", header.own_arcs) + arcs)
    _, *at, size = itertools.accumulate(map(len, parts), initial=start)
    offsets, cells = at[:3] + at[5:], at[3:5] * (layout >= CELLS)
    summary = struct.pack("<6I", bool(versions), size, *header.name, header.flags, header.loose_size)
    return b"".join([summary, _packed("<i", zip(offsets)), versions, _packed("<i", zip(cells)), *parts])
