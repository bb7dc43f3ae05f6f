"""Putting a package together again, with every offset, count and hash right for the sizes that its parts now have."""

import dataclasses
import struct
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError, within
from archives.memory import Reader, Writer
from structops.packages.linker.entries import export_layout, import_layout, move_entry
from structops.packages.linker.reader import Linker, is_unwritten, versions_of
from structops.packages.linker.relocation import PointerFinder, inline_resources
from structops.packages.linker.sections import asset_registry, has_registry_flags, preload_dependencies
from structops.packages.linker.summary import (
    SECTIONS,
    Entry,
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
    # If the whole export is in `tail`, this finds how many of those bytes are properties.
    measure: Callable[[], int] = int

    def moved_tail(self, finder: PointerFinder, entry: Entry, moves: Mapping[str, int]) -> bytes:
        """With the offsets inside it put right. What looks like one among the properties is only a value."""
        pointers = finder.pointers_in(entry, self.tail) if any(moves.values()) else []
        tail, start = bytearray(self.tail), self.measure() if pointers else 0
        for at, layout, target in pointers:
            if at >= start:
                _shift(tail, at, layout, moves[target])
        return bytes(tail)


class Files(NamedTuple):
    """The bytes of a .uasset or .umap, and of its .uexp if it has one."""

    uasset: bytes
    uexp: bytes | None = None

    @property
    def size(self) -> int:
        return len(self.uasset) + len(self.uexp or b"")


def assemble(linker: Linker, tables: Tables, bodies: Sequence[Body], names_used: int) -> Files:
    """`tables` is a copy of the linker's, with whatever the bodies have added. It is changed."""
    linker = linker.copy()
    _add_dependencies(linker, tables.exports, bodies)
    if (added := len(tables.imports) - linker.summary["import_count"]) > 0 and has_registry_flags(linker):
        with asset_registry(linker) as registry:
            registry.import_flags.extend([True] * added)
    old, summary, sections = linker.summary, dict(linker.summary), linker.sections
    if summary["legacy_version"] == -2 and any(len(row) > 2 for row in summary["custom_versions"]):
        # This format cannot list a GUID. The next differs from it in nothing else.
        summary |= {"legacy_version": -3, "custom_versions": [[*row, ""][:3] for row in summary["custom_versions"]]}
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

    imports = import_layout(versions, has_package_name=linker.imports_have_package_names)
    exports = export_layout(versions, is_tagged=linker.is_tagged)
    return {
        "soft_path": encoder("soft_paths", tables.soft_paths, partial(soft_path_entry, versions=versions)),
        "import": encoder("imports", tables.imports, partial(move_entry, layout=imports)),
        "export": encoder("exports", tables.exports, partial(move_entry, layout=exports)),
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
    position, old_end = summary["header_size"], linker.summary["header_size"] + linker.unlisted_size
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
        tails.append(body.moved_tail(finder, old, moves))
    return tails


def _fix_sections(
    linker: Linker, summary: Entry, sections: dict[str, bytes], bodies: Sequence[Body], growth: list[int]
) -> None:
    def fix(name: str, find: Callable[[Reader], list[tuple[int, str, int]]], is_needed: object) -> None:
        if is_needed and sections.get(name):
            section = bytearray(sections[name])
            try:
                for at, layout, distance in find(Reader(sections[name])):
                    _shift(section, at, layout, distance)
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
        has_registry_flags(linker),
    )
    fix("data_resource", resources, any(growth))


def _shift(data: bytearray, at: int, layout: str, distance: int) -> None:
    [offset] = struct.unpack_from(layout, data, at)
    try:
        struct.pack_into(layout, data, at, offset + distance if offset >= 0 else offset)
    except struct.error:
        raise EncodeError(f"the offset {offset + distance} is more than its field can hold") from None


def _add_dependencies(linker: Linker, exports: list[Entry], bodies: Sequence[Body]) -> None:
    """The event-driven loader creates only the objects that an export lists, before it reads that export."""
    if any(body.new_references for body in bodies):
        with preload_dependencies(linker, exports) as found:
            for index, (lists, body) in enumerate(zip(found, bodies, strict=True), 1):
                known = {0, index}.union(*lists)
                lists[1] += [other for other in body.new_references if other not in known]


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
        hint = "`set --add`, `set --remove` and `duplicate --export` change the exports"
        raise EncodeError("in JSON, exports cannot be added or removed, and imports only added", hint=hint)
    tables.check_references()
