"""Putting a Zen package together again. What an edit has not touched keeps its place and its bytes."""

import dataclasses
import itertools
from collections.abc import Sequence

from archives.containers.city_hash import name_id
from archives.errors import DecodeError, EncodeError, quote
from archives.guid import Guid
from archives.memory import Writer
from archives.names import join_object_path, split_name
from structops.packages.lineage import NATIVE
from structops.packages.linker.relocation import resource_distance
from structops.packages.linker.sections import Resource
from structops.packages.linker.tables import Tables
from structops.packages.linker.writer import Body
from structops.packages.zen.dependencies import add_dependencies
from structops.packages.zen.header import (
    DEPENDENCIES,
    IMPORTED,
    KIND,
    NULL,
    SERIALIZE,
    UE4,
    VALUE,
    ZenHeader,
    encode_header,
)
from structops.packages.zen.imports import UNKNOWN, public_hash
from structops.packages.zen.linker import Context, ZenFiles, ZenLinker, ZenPointers
from structops.packages.zen.names import StoredName
from structops.packages.zen.script_objects import script_index


def assemble_zen(linker: ZenLinker, tables: Tables, bodies: Sequence[Body]) -> ZenFiles:
    """`tables` is a copy of the linker's, with whatever the bodies have added. It is changed."""
    old, header = linker.header, dataclasses.replace(linker.header)
    growth = [len(body.head) + len(body.tail) - row.size for body, row in zip(bodies, old.exports, strict=True)]
    imports = _Imports(header, linker.context.packages, tables)
    _write_exports(header, tables, imports.indices, linker.is_rearranged)
    tails = _place_bodies(linker, header, bodies, growth)
    add_dependencies(header, tables, imports.indices, [body.new_references for body in bodies])
    # Those that were added only to complete a path are left out, unless something now needs them.
    needed = [-one for body in bodies for one in body.new_references]
    needed += [-one for one in header.dependencies] if linker.is_rearranged else []
    count = max([len(old.imports), *needed, len(tables.imports) * (len(tables.imports) > len(linker.context.imports))])
    header.imports = imports.indices[:count]
    stored = {name.text: name for name in old.names}
    header.names = [
        was if was and was.text == text else stored.get(text) or StoredName.of(text)
        for text, was in zip(tables.names.texts, itertools.chain(old.names, itertools.repeat(None)), strict=False)
    ]
    header.custom_versions = [(_guid_bytes(guid), number) for guid, number, *_ in linker.summary["custom_versions"]]
    if any(old.cells) and (any(growth) or header.imports != old.imports):
        raise EncodeError("the package has Verse cells, so an edit can neither change its size nor add an import")
    pieces = (piece for at in old.body_order() for piece in (bodies[at].head, tails[at]))
    files = ZenFiles(b"".join([encode_header(header), *pieces, linker.after]))
    files.context = Context(linker.context.engine, tuple(imports.packages), tables.imports)
    return files


def _guid_bytes(text: str) -> bytes:
    (ar := Writer()).guid(Guid(text))
    return bytes(ar)


class _Imports:
    """An object index for each import. It adds to the header what new ones need."""

    def __init__(self, header: ZenHeader, packages: Sequence[int], tables: Tables) -> None:
        self._header, self.packages, self.indices = header, list(packages), list[int]()
        for at, entry in enumerate(tables.imports, 1):
            path = join_object_path(names := tables.outer_names(-at))
            if entry.get("path") == path:
                self.indices.append(int(entry["id"], 16))
            else:
                self.indices.append(self._new(names, path))
            entry["path"] = path
        if len(self.packages) > len(packages) and header.layout != UE4:
            self._sort()
        for entry, index in zip(tables.imports, self.indices, strict=True):
            entry["id"] = f"{index:016X}"

    def _new(self, names: list[str], path: str) -> int:
        header = self._header
        if UNKNOWN.search(path):
            raise EncodeError(f"{quote(path)} stands for an object whose name is not known, and cannot be imported")
        if names[0].startswith(NATIVE):
            return script_index(names)
        if len(names) == 1:
            return NULL
        package, wanted = self._package(names[0]), public_hash(header.layout, names)
        if header.layout == UE4:
            return wanted
        if wanted not in header.public_hashes:
            header.public_hashes = [*header.public_hashes, wanted]
        return IMPORTED | package << 32 | header.public_hashes.index(wanted)

    def _package(self, name: str) -> int:
        header, package = self._header, name_id(name)
        if header.layout != UE4 and len(self.packages) != max(len(header.package_names), len(header.arcs)):
            hint = "open the package in its container, as CONTAINER::path"
            raise EncodeError("a new import needs the list of imported packages in the container header", hint=hint)
        if package not in self.packages:
            self.packages.append(package)
            if header.layout >= DEPENDENCIES:
                text, number = split_name(name)
                header.package_names = [*header.package_names, (StoredName.of(text), number)]
            elif header.layout != UE4:
                header.arcs = [*header.arcs, (0, [])]
        return self.packages.index(package)

    def _sort(self) -> None:
        """The engine writes the packages in the order of their ids."""
        header, order = self._header, sorted(range(len(self.packages)), key=self.packages.__getitem__)
        moved = {was: now for now, was in enumerate(order)}
        self.packages.sort()
        if header.layout >= DEPENDENCIES:
            header.package_names = [header.package_names[at] for at in order]
        else:
            header.arcs = [header.arcs[at] for at in order]
        self.indices = [
            IMPORTED | moved[(one & VALUE) >> 32] << 32 | one & 0xFFFFFFFF if one & KIND == IMPORTED else one
            for one in self.indices
        ]


def _write_exports(header: ZenHeader, tables: Tables, imports: Sequence[int], is_rearranged: bool) -> None:
    def index(reference: int) -> int:
        return reference - 1 if reference > 0 else imports[-reference - 1] if reference else NULL

    rows, package = [], header.text(*header.source_name)
    if is_renamed := tables.package_name != header.text(*header.name) and bool(tables.package_name):
        header.name = header.source_name = tables.names.add(package := tables.package_name)
    for at, (row, entry) in enumerate(zip(header.exports, tables.exports, strict=True)):
        name, number = tables.names.stored(entry["name"])
        outer, cls, parent, template = (index(entry[field]) for field in ("outer", "class", "super", "template"))
        row = row._replace(name=name, number=number, outer=outer, cls=cls, super=parent, template=template)
        names = tables.outer_names(at + 1)[1:]
        if row.public_hash not in (0, NULL) and (is_renamed or is_rearranged or names != header.outer_names(at)):
            row = row._replace(public_hash=public_hash(header.layout, [package, *names]))
        rows.append(row._replace(flags=entry["flags"]))
    header.exports = rows


def _place_bodies(linker: ZenLinker, header: ZenHeader, bodies: Sequence[Body], growth: list[int]) -> list[bytes]:
    """Gives the tails, with the offsets inside them put right."""
    tails, rows, finder, moved = [body.tail for body in bodies], list(header.exports), ZenPointers(linker), 0
    if not any(growth):
        return tails
    entries = [entry | {"size": row.size} for entry, row in zip(linker.tables.exports, rows, strict=True)]
    header.bulk = bulk = list(header.bulk)
    try:
        for at, row in enumerate(bulk):
            if distance := resource_distance(at, Resource(row.offset, row.size, 0, row.flags), entries, tails, growth):
                bulk[at] = row._replace(offset=row.offset + distance)
    except DecodeError as error:
        raise EncodeError(f"this edit would move bulk data that cannot be found: {error.cause}") from None
    for at in sorted(range(len(rows)), key=lambda at: rows[at][:2]):
        moves = {"tail in file": moved + growth[at], "tail in export": growth[at], "bulk data": 0}
        tails[at] = bodies[at].moved_tail(finder, entries[at], moves)
        rows[at] = rows[at]._replace(offset=rows[at].offset + moved, size=rows[at].size + growth[at])
        moved += growth[at]
    grown = (
        sum(growth[export] for export, command in bundle.commands if command == SERIALIZE) for bundle in header.bundles
    )
    header.exports, header.bundles = (
        rows,
        [
            bundle._replace(offset=bundle.offset + distance)
            for bundle, distance in zip(header.bundles, itertools.accumulate(grown, initial=0), strict=False)
        ],
    )
    return tails
