"""A Zen header as the summary and the tables that a loose package has, so that all else treats the two alike."""

import dataclasses
import re
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from archives.versions import Versions
from structops.packages.linker.name_map import NameMap
from structops.packages.linker.reader import Linker
from structops.packages.linker.relocation import Pointer, PointerFinder
from structops.packages.linker.summary import COOKED, PUBLIC, REFERENCE_FIELDS, STANDALONE, Entry
from structops.packages.linker.tables import Tables
from structops.packages.linker.writer import Files
from structops.packages.zen.header import BULK_MAP, DEPENDENCIES, EXPORT, IMPORTED, KIND, NULL, ZenHeader, read_header
from structops.packages.zen.imports import target_of


class Context(NamedTuple):
    """What the game's containers know of a package, and its own bytes do not say."""

    engine: str
    # The ids of the imported packages.
    packages: tuple[int, ...]
    imports: list[Entry]


class ZenFiles(Files):
    """With these, it opens again as it was, and needs no container."""

    context: Context


@dataclasses.dataclass(kw_only=True)
class ZenLinker(Linker):
    header: ZenHeader
    context: Context
    # If so, the header's rows no longer have the names and the outers of the exports at their positions.
    is_rearranged: bool = False


class ZenPointers(PointerFinder):
    """An offset in an export's bytes still counts as it did in the loose files. From 5.2 the bulk data map has them."""

    def pointers_in(self, export: Entry, tail: bytes) -> list[Pointer]:
        is_loose = "loose_offset" in export
        return super().pointers_in(export | {"offset": export["loose_offset"]}, tail) if is_loose else []


def zen_linker(data: bytes, header: ZenHeader, context: Context) -> ZenLinker:
    names, end = NameMap(one.text for one in header.names), header.size
    positions = {int(one["id"], 16): -at for at, one in reversed(list(enumerate(context.imports, 1))) if "id" in one}

    def reference(index: int) -> int:
        if index & KIND != EXPORT and index != NULL and index not in positions:
            raise DecodeError(f"there is no object {index:#x}")
        return index + 1 if index & KIND == EXPORT else 0 if index == NULL else positions[index]

    exports: list[Entry] = []
    for row in header.exports:
        text, stored = header.text(row.name, row.number), (row.name, row.number)
        entry: Entry = dict(
            zip(REFERENCE_FIELDS, map(reference, (row.cls, row.super, row.template, row.outer)), strict=True)
        )
        entry |= {"name": text if names.find(text) == stored else list(stored), "flags": row.flags, "size": row.size}
        entry["is_asset"] = int(row.outer == NULL and row.flags & (PUBLIC | STANDALONE) == PUBLIC | STANDALONE)
        exports.append(entry | ({"loose_offset": row.offset} if header.layout < BULK_MAP else {}))
    for at in header.body_order():
        if header.layout >= DEPENDENCIES and header.exports[at].offset != end - header.size:
            raise DecodeError(f"export {at} is not where the one before it ends", offset=end)
        exports[at]["offset"], end = end, end + exports[at]["size"]
    if end > len(data):
        cause = f"the exports end at {end:,}, and the package has {len(data):,} bytes"
        raise DecodeError(cause, offset=len(data), hint="the package is cut off or damaged")
    tables = Tables(names, [*map(dict, context.imports)], exports, [], header.text(*header.name))
    tables.check_references()
    return _linker(header, context, tables, end, data[end:])


def linker_from_json(stored: bytes, context: Context, tables: Tables, after: bytes) -> ZenLinker:
    """The header as it was, and the tables as the user has left them."""
    header = read_header(stored)
    if len(tables.exports) != len(header.exports) or len(tables.imports) < len(header.imports):
        raise EncodeError("exports cannot be added or removed, and imports only added")
    if tables.package_name != header.text(*header.name) or len(tables.names.texts) < len(header.names):
        raise EncodeError("the package cannot be renamed, and names can only be added")
    for entry in tables.exports:
        if not all(type(entry.get(field)) is int for field in (*REFERENCE_FIELDS, "flags", "offset", "size")):
            raise EncodeError(
                f"an export's entry needs numbers for {', '.join(REFERENCE_FIELDS)}, flags, offset and size"
            )
    for entry in tables.imports:
        if not all(isinstance(entry.get(field), str) for field in ("class_package", "class", "name")):
            raise EncodeError("an import needs text for class_package, class and name")
        if "path" in entry and not re.fullmatch("[4-9A-B][0-9A-F]{15}|F{16}", str(entry.get("id"))):
            raise EncodeError("an import's id is damaged", hint="remove its id and its path")
        if entry.get("path") and (index := int(entry["id"], 16)) & KIND == IMPORTED:
            target_of(header, context.packages, index)
    tables.check_references()
    for entry, row in zip(tables.exports, header.exports, strict=True):
        entry.pop("loose_offset", None)
        entry |= {"loose_offset": row.offset} if header.layout < BULK_MAP else {}
    context = context._replace(imports=[one for one in tables.imports if "id" in one])
    return _linker(header, context, tables, header.size + sum(row.size for row in header.exports), after)


def _linker(header: ZenHeader, context: Context, tables: Tables, end: int, after: bytes) -> ZenLinker:
    summary, engine = _summary(header, context.engine, end), None if header.versions else context.engine
    return ZenLinker(summary, engine, tables, {}, after, False, False, header=header, context=context)


def _summary(header: ZenHeader, engine: str, end: int) -> Entry:
    _, ue4, ue5, _ = header.versions or (0,) * 4
    return {
        "legacy_version": -8,
        "ue4_version": ue4,
        "ue5_version": ue5,
        "custom_versions": [[str(Reader(guid).guid()), number] for guid, number in header.custom_versions],
        "saved_by": list(Versions.of_engine(engine).engine[:3]),
        "header_size": header.size,
        "package_name": header.text(*header.name),
        "package_flags": header.flags | COOKED,
        "bulk_data_start": end,
        "preload_dependency_count": len(header.exports),
    }
