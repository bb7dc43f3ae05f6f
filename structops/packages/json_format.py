"""A whole package as one JSON document, from which its files can be built again (see docs/reference/json.md)."""

import warnings
from typing import Annotated, Any

import msgspec

from archives.errors import DecodeError, EncodeError, printable, within
from archives.io.json_text import Strict, bytes_from_json, convert, dump_json, load_document
from archives.strings import string_from_json, string_to_json
from structops.core.tagged_struct import kind_of_bag
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput, TypeTable, load_table
from structops.packages.enum_entries import warn_of_unchecked_entries
from structops.packages.export_body import ExportBody, data_bag, empty_bag
from structops.packages.export_state import ExportState
from structops.packages.linker.name_map import NameMap, name_hashes
from structops.packages.linker.reader import Linker
from structops.packages.linker.summary import Entry
from structops.packages.linker.tables import Tables
from structops.packages.linker.writer import check_entries
from structops.packages.package import PackageFile, open_package
from structops.packages.state import PackageState, state_of
from structops.packages.unversioned.mappings import MappedProperty, MappedStruct, Mappings
from structops.packages.zen.linker import Context, ZenLinker, linker_from_json
from structops.packages.zen.state import ZenState

FORMAT = "structops-package"
VERSION = 1
_Short = Annotated[int, msgspec.Meta(ge=0, le=0xFFFF)]


class _Export(Strict):
    entry: Entry
    # None if the whole export is in `tail`.
    properties: Any = None
    data: Any = None
    prefix: str = ""
    middle: str = ""
    tail: str = ""
    # The objects that it has always referred to, so that only new ones become preload dependencies.
    references: tuple[int, ...] = ()
    unlisted_end: int | None = None


class _Mappings(Strict):
    structs: dict[str, tuple[str | None, _Short, list[tuple[_Short, _Short, str, str]]]]
    enums: dict[str, dict[int, str]]


class _Zen(Strict):
    header: bytes
    engine: str
    # The imported packages' ids, in hex.
    packages: list[Annotated[str, msgspec.Meta(pattern="^[0-9A-F]{16}$")]]


class _Document(Strict):
    format: str
    version: int
    exports: list[_Export]
    types: TypeTable
    summary: Entry
    names: list[Any]
    imports: list[Entry]
    sections: list[tuple[str, bytes]]
    after: bytes
    soft_paths: tuple[Any, ...] = ()
    name_hashes: dict[int, int] | None = None
    engine: str | None = None
    mappings: _Mappings | None = None
    has_uexp: bool = False
    imports_have_package_names: bool = False
    hashed_as: str | None = None
    # How values store the names that the name map spells in more than one way.
    name_forms: dict[str, tuple[int, int]] | None = None
    zen: _Zen | None = None


def package_to_json(package: PackageFile) -> str:
    """The whole package, its .uexp included, as JSON text that `package_from_json` turns back into the same files."""
    state = state_of(package).as_written()
    out, linker, tables = JsonOutput(), state.linker, state.tables
    exports = [_export_to_json(export, out) for export in state.exports]
    texts = tables.names.texts
    document = _Document(
        FORMAT,
        VERSION,
        [],
        out.table(),
        linker.summary,
        [],
        tables.imports,
        list(linker.sections.items()),
        linker.after,
        tuple(tables.soft_paths),
        {index: stored for index, stored in tables.names.hashes.items() if stored != name_hashes(texts[index])} or None,
        linker.engine,
        _mappings_to_json(state),
        linker.has_uexp,
        linker.imports_have_package_names,
        linker.hashed_as,
        tables.names.shadowed | tables.names.forms or None,
        _zen_to_json(state),
    )
    members = msgspec.to_builtins(document, str_keys=True) | {
        "exports": exports,
        "names": [*map(string_to_json, texts)],
    }
    return dump_json(members, indent=2) + "\n"


def _zen_to_json(package: PackageState) -> _Zen | None:
    if not isinstance(linker := package.linker, ZenLinker):
        return None
    packages = [f"{one:016X}" for one in linker.context.packages]
    return _Zen(package.data[: linker.header.size], linker.context.engine, packages)


def _export_to_json(export: ExportState, out: JsonOutput) -> dict[str, object]:
    body = export.try_decoding()
    if not isinstance(body, ExportBody) or not body.has_properties:
        return {"entry": export.entry, "tail": export.raw.hex()}
    has_dependencies = export.package.linker.summary.get("preload_dependency_count", 0) > 0
    optional = {
        "data": kind_of_bag(body.data).to_json(body.data, out),
        "prefix": body.prefix.hex(),
        "middle": body.middle.hex(),
        "tail": body.tail.hex(),
        "references": sorted(export.references) if has_dependencies else None,
        "unlisted_end": body.unlisted_end,
    }
    members = {"entry": export.entry, "properties": kind_of_bag(body.properties).to_json(body.properties, out)}
    return members | {key: value for key, value in optional.items() if value}


def _mappings_to_json(package: PackageState) -> _Mappings | None:
    if (catalog := package.untagged) is None:
        return None
    needed = catalog.mappings.needed_by(label for label, _ in catalog.layouts)
    structs = {
        name: (parent, slots, [(slot, dim, member, str(type_name)) for slot, dim, member, type_name in properties])
        for name, (parent, slots, properties) in needed.structs.items()
    }
    return _Mappings(structs, needed.enums)


def package_from_json(text: str | bytes) -> PackageFile:
    """The package that JSON from `package_to_json` describes, after any edits."""
    document = convert(load_document(text, "a package", FORMAT, VERSION), _Document, own=("properties", "data"))
    mappings = _mappings_from_json(document.mappings) if document.mappings else None
    package = (ZenState if document.zen else PackageState)(_linker(document), b"", mappings)
    package.catalog.deferred.clear()
    with within("types"):
        load_table(document.types, package.catalog)
    for index, (export, given) in enumerate(zip(package.exports, document.exports, strict=True)):
        with within(f"exports[{index}]"):
            _fill(export, given)
    files, remarks = package.encode()
    for doubt in remarks.doubts:
        warnings.warn(printable(doubt), stacklevel=2)
    warn_of_unchecked_entries(package)
    return open_package(files, document.engine, mappings, None)


def _mappings_from_json(given: _Mappings) -> Mappings:
    structs = {
        name: MappedStruct(parent, slots, tuple(MappedProperty(*one[:3], TypeName.parse(one[3])) for one in properties))
        for name, (parent, slots, properties) in given.structs.items()
    }
    return Mappings(structs, given.enums)


def _linker(document: _Document) -> Linker:
    with within("names"):
        names = NameMap([string_from_json(text, "a name") for text in document.names], document.name_hashes)
    with within("name_forms"):
        # Without this member, a name is the entry that has its whole text.
        forms = document.name_forms or {name: names.add(name) for name in names.shadowed}
        names.forms = {name: names.stored(form) for name, form in forms.items()}
    with within("summary"):
        name = string_from_json(document.summary.get("package_name"), "the package's name")
    tables = Tables(names, document.imports, [one.entry for one in document.exports], list(document.soft_paths), name)
    if zen := document.zen:
        with within("zen"):
            context = Context(zen.engine, tuple(int(one, 16) for one in zen.packages), [])
            return linker_from_json(zen.header, context, tables, document.after)
    linker = Linker(
        document.summary,
        document.engine,
        tables,
        dict(document.sections),
        document.after,
        document.has_uexp,
        document.imports_have_package_names,
        document.hashed_as,
    )
    check_entries(linker)
    return linker


def _fill(export: ExportState, given: _Export) -> None:
    with within(".tail"):
        tail = bytes_from_json(given.tail)
    if given.properties is None:
        export.raw, export.decoded = memoryview(tail), DecodeError("given as bytes")
        return
    catalog = export.package.catalog
    export.package.require_mappings()
    with within(".properties"):
        properties = kind_of_bag(empty_bag(catalog, export.class_name)).from_json(given.properties)
    with within(".data"):
        data = kind_of_bag(data_bag(catalog)).from_json(given.data or {})
        if len(data) > 1:
            raise EncodeError("an export has only one of Rows, Entries and Defaults")
    export.decoded = ExportBody(bytes_from_json(given.prefix), properties, bytes_from_json(given.middle), data, tail)
    export.decoded.unlisted_end = given.unlisted_end
    export.references = set(given.references)
