"""Putting a package together again, with every offset, count and hash right for the sizes that its parts now have."""

import dataclasses
import struct
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError, within
from archives.memory import Reader, Writer
from structops.packages.linker.reader import Linker, is_unwritten, versions_of
from structops.packages.linker.relocation import PointerFinder, inline_resources
from structops.packages.linker.summary import (
    DEPENDENCY_LISTS,
    SECTIONS,
    Entry,
    export_entry,
    import_entry,
    rest_of_summary,
    soft_path_entry,
    stated_versions,
)
from structops.packages.linker.tables import Tables


class Body(NamedTuple):
    """An export's bytes: `head`, which may have changed, and then `tail`, which has not."""

    head: bytes
    tail: bytes
    # Where the properties end, if they were encoded again.
    script_end: int | None = None
    # The objects that it refers to now and did not before.
    new_references: Collection[int] = ()


class Files(NamedTuple):
    """The bytes of a .uasset or .umap, and of its .uexp if it has one."""

    uasset: bytes
    uexp: bytes | None = None

    @property
    def size(self) -> int:
        return len(self.uasset) + len(self.uexp or b"")


def assemble(linker: Linker, tables: Tables, bodies: Sequence[Body], names_used: int) -> Files:
    """`tables` is a copy of the linker's, with whatever the bodies have added. It is changed."""
    old, summary, sections = linker.summary, dict(linker.summary), dict(linker.sections)
    if summary["legacy_version"] == -2 and any(len(row) > 2 for row in summary["custom_versions"]):
        # This format cannot list a GUID. The next differs from it in nothing else.
        summary |= {"legacy_version": -3, "custom_versions": [[*row, ""][:3] for row in summary["custom_versions"]]}
    _add_dependencies(summary, sections, tables.exports, bodies)
    _add_registry_bits(linker, sections, len(tables.imports) - old["import_count"])
    encoders = _table_encoders(linker, tables)
    encoded = {name: encode() for name, encode in encoders.items()}  # The names come last: the others add to them.
    _recount(summary, tables, names_used)
    encoded["summary"] = _encoded_summary(linker, summary)
    position = 0
    for name, rest in sections.items():
        if name != "summary":
            summary[f"{name}_offset"] = position
        position += len(encoded.get(name, b"")) + len(rest)
    for name in encoded.keys() - sections.keys():
        if encoded[name]:
            raise EncodeError(f"the package has no {name} table to add to")
    summary["header_size"] = position
    tails = _place_bodies(linker, summary, tables.exports, bodies)
    growth = [now["size"] - was["size"] for now, was in zip(tables.exports, linker.tables.exports, strict=True)]
    _fix_sections(linker, summary, sections, bodies, growth)
    encoded["export"] = encoders["export"]()
    if "saved_hash" in summary:
        summary["saved_hash"] = "00" * 20
    encoded["summary"] = _encoded_summary(linker, summary)
    parts = [piece for name, rest in sections.items() for piece in (encoded.get(name, b""), rest)]
    parts += [piece for body, tail in zip(bodies, tails, strict=True) for piece in (body.head, tail)]
    data = b"".join([*parts, linker.after])
    if "saved_hash" in summary:
        digest = saved_hash(linker, data, summary)
        summary["saved_hash"] = old["saved_hash"] if digest == linker.hashed_as else digest
        data = _encoded_summary(linker, summary) + data[len(encoded["summary"]) :]
    return Files(data[:position], data[position:]) if linker.has_uexp else Files(data)


def saved_hash(linker: Linker, data: bytes, summary: Entry) -> str:
    """Over all but the hash itself and the trailer; for a cooked package, without the closing magic too."""
    from blake3 import blake3

    has_magic = linker.is_cooked and bool(linker.after)
    end = summary["trailer_offset"] if summary["trailer_offset"] > 0 else len(data) - 4 * has_magic
    hasher = blake3(data[:24] + bytes(20))
    hasher.update(memoryview(data)[44:end])
    return hasher.hexdigest(20)


def _encoded_summary(linker: Linker, summary: Entry) -> bytes:
    ar, versions = (
        Writer(),
        versions_of({key: summary.get(key, 0) for key in ("ue4_version", "ue5_version")}, linker.engine),
    )
    with within("summary"):
        stated_versions(ar, summary)
        rest_of_summary(ar, summary, versions.ue4, versions.ue5)
    return bytes(ar)


def _table_encoders(linker: Linker, tables: Tables) -> dict[str, Callable[[], bytes]]:
    versions = linker.versions()

    def encoder(label: str, rows: list[Entry], layout: Callable[..., object]) -> Callable[[], bytes]:
        def encode() -> bytes:
            ar = Writer(versions)
            for index, row in enumerate(rows):
                with within(f"{label}[{index}]"):
                    layout(ar, row, partial(tables.names.in_table, ar))
            return bytes(ar)

        return encode

    def names() -> bytes:
        tables.names.write(ar := Writer(versions))
        return bytes(ar)

    imports = partial(import_entry, has_package_name=linker.imports_have_package_names)
    return {
        "soft_path": encoder("soft_paths", tables.soft_paths, partial(soft_path_entry, versions=versions)),
        "import": encoder("imports", tables.imports, imports),
        "export": encoder("exports", tables.exports, partial(export_entry, is_tagged=linker.is_tagged)),
        "name": names,
    }


def _recount(summary: Entry, tables: Tables, names_used: int) -> None:
    count = len(tables.names.texts)
    if summary["generations"] and count != summary["name_count"]:
        summary["generations"] = [*summary["generations"][:-1], [summary["generations"][-1][0], count]]
    summary |= {"name_count": count, "import_count": len(tables.imports), "soft_path_count": len(tables.soft_paths)}
    if names_used and "names_used_by_exports" in summary:
        summary["names_used_by_exports"] = max(names_used, summary["names_used_by_exports"])


def _place_bodies(linker: Linker, summary: Entry, exports: list[Entry], bodies: Sequence[Body]) -> list[bytes]:
    """Gives the tails, with the offsets inside them put right."""
    position, old_end = summary["header_size"], linker.summary["header_size"]
    for entry, body in zip(exports, bodies, strict=True):
        old_end += entry["size"]
        entry["size"] = len(body.head) + len(body.tail)
        entry["offset"] = 0 if is_unwritten(entry) else position
        position += entry["size"]
        if body.script_end is not None and entry.get("script_end"):
            entry["script_end"] = body.script_end
    for field in ("bulk_data_start", "trailer_offset"):
        if summary.get(field, 0) >= old_end:
            summary[field] += position - old_end
    tails, finder = [], PointerFinder(linker)
    for old, new, body in zip(linker.tables.exports, exports, bodies, strict=True):
        grown = new["size"] - old["size"]
        moves = {
            "tail in file": new["offset"] - old["offset"] + grown,
            "tail in export": grown,
            "bulk data": position - old_end,
        }
        tail = bytearray(body.tail)
        for at, layout, target in finder.pointers_in(old, body.tail) if any(moves.values()) else ():
            shift(tail, at, layout, moves[target])
        tails.append(bytes(tail))
    return tails


def _fix_sections(
    linker: Linker, summary: Entry, sections: dict[str, bytes], bodies: Sequence[Body], growth: list[int]
) -> None:
    def fix(name: str, find: Callable[[Reader], list[tuple[int, str, int]]], is_needed: object) -> None:
        if is_needed and sections.get(name):
            section = bytearray(sections[name])
            try:
                for at, layout, distance in find(Reader(sections[name])):
                    shift(section, at, layout, distance)
            except DecodeError as error:
                what = name.replace("_", " ")
                raise EncodeError(f"this edit would move the {what}, which cannot be read: {error.cause}") from None
            sections[name] = bytes(section)

    def moved(name: str) -> int:
        distance: int = summary.get(f"{name}_offset", 0) - linker.summary.get(f"{name}_offset", 0)
        return distance

    def thumbnails(ar: Reader) -> list[tuple[int, str, int]]:
        # The images lie just before their table, and move with it.
        places = [(ar.string(), ar.string(), ar.advance(4, "an offset"))[2] for _ in range(ar.count())]
        return [(at, "<i", moved("thumbnail_table")) for at in places]

    def resources(ar: Reader) -> list[tuple[int, str, int]]:
        found = inline_resources(ar, linker.tables.exports, [body.tail for body in bodies], growth)
        return [(at, "<q", distance) for at, distance in found]

    fix("thumbnail_table", thumbnails, moved("thumbnail_table"))
    fix(
        "asset_registry",
        lambda ar: [(ar.advance(8, "an offset"), "<q", moved("asset_registry"))],
        _has_dependency_data(linker),
    )
    fix("data_resource", resources, any(growth))


def shift(data: bytearray, at: int, layout: str, distance: int) -> None:
    [offset] = struct.unpack_from(layout, data, at)
    try:
        struct.pack_into(layout, data, at, offset + distance if offset >= 0 else offset)
    except struct.error:
        raise EncodeError(f"the offset {offset + distance} is more than its field can hold") from None


def _has_dependency_data(linker: Linker) -> bool:
    return linker.versions().ue4 >= 521 and not linker.is_cooked


def _add_registry_bits(linker: Linker, sections: dict[str, bytes], added: int) -> None:
    """The asset registry has a bit for each import, which says that the game uses it."""
    if added <= 0 or not _has_dependency_data(linker) or not sections.get("asset_registry"):
        return
    ar = Reader(section := sections["asset_registry"])
    try:
        ar.seek(start := ar.i64() - linker.summary["asset_registry_offset"])
        count = ar.i32()
        bits = int.from_bytes(ar.raw((count + 31) // 32 * 4), "little") | (1 << added) - 1 << count
    except DecodeError as error:
        raise EncodeError(
            f"a new import needs a place in the asset registry, which cannot be read: {error.cause}"
        ) from None
    words = bits.to_bytes((count + added + 31) // 32 * 4, "little")
    sections["asset_registry"] = section[:start] + struct.pack("<i", count + added) + words + section[ar.pos :]


def _add_dependencies(summary: Entry, sections: dict[str, bytes], exports: list[Entry], bodies: Sequence[Body]) -> None:
    """The event-driven loader creates only the objects that an export lists, before it reads that export."""
    count = summary.get("preload_dependency_count", -1)
    if count <= 0 or not any(body.new_references for body in bodies):
        return
    section = sections.get("preload_dependency", b"")
    if len(section) < 4 * count:
        raise EncodeError("a new reference needs a preload dependency, and their table is cut short")
    old, listed = struct.unpack_from(f"<{count}i", section), list[int]()
    for index, (entry, body) in enumerate(zip(exports, bodies, strict=True), 1):
        first, sizes = max(entry["first_dependency"], 0), [entry[name] for name in DEPENDENCY_LISTS]
        own = list(old[first : first + sum(sizes)])
        new = [other for other in body.new_references if other not in (0, index, *own)]
        own[sum(sizes[:2]) : sum(sizes[:2])] = new
        entry["create_before_serialize"] += len(new)
        entry["first_dependency"] = len(listed) if own else entry["first_dependency"]
        listed += own
    summary["preload_dependency_count"] = len(listed)
    sections["preload_dependency"] = struct.pack(f"<{len(listed)}i", *listed) + section[4 * count :]


def noting_hash(linker: Linker, data: bytes) -> Linker:
    digest = saved_hash(linker, data, linker.summary) if "saved_hash" in linker.summary else None
    return linker if digest == linker.summary.get("saved_hash") else dataclasses.replace(linker, hashed_as=digest)


def check_entries(linker: Linker) -> None:
    """Refuse a linker from JSON whose entries could not be written, or lead nowhere."""
    with within("summary"):
        stated_versions(Writer(), linker.summary)
    _encoded_summary(linker, linker.summary)
    tables = linker.tables
    for encode in _table_encoders(linker, tables.copy()).values():
        encode()
    listed = ["summary", *(name for name in SECTIONS if linker.summary.get(f"{name}_offset", 0) > 0)]
    if sorted(linker.sections) != sorted(listed) or next(iter(linker.sections)) != "summary":
        raise EncodeError(f"the sections must be those that the summary has offsets for: {', '.join(listed)}")
    if len(tables.exports) != linker.summary["export_count"] or len(tables.imports) < linker.summary["import_count"]:
        raise EncodeError("exports cannot be added or removed, and imports only added")
    tables.check_references()
