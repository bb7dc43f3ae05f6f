"""A package under a new name, with its exports and its references to itself."""

import itertools
import os
import re
import struct
import uuid
import warnings
from collections.abc import Iterator
from typing import Any

from archives.containers.address import split_address
from archives.errors import EncodeError, quote
from archives.io.files import naming
from archives.names import split_name
from structops.core.kind import Kind
from structops.documents.package import PackageDocument
from structops.kinds.strings import NameKind
from structops.packages.export_body import ExportBody
from structops.packages.export_table import check_name
from structops.packages.lineage import NATIVE
from structops.packages.linker.sections import (
    asset_registry,
    rename_soft_packages,
    rename_text_sites,
    rename_thumbnails,
    soft_packages,
)
from structops.packages.package import PackageFile, share_origin
from structops.packages.state import PackageState, state_of
from structops.tools.search.replace_values import ValueReplacer
from structops.tools.search.replacers import ByteMatch, Replacer, TextReplacer

# The objects that are named after their package.
_NAMED_AFTER = ("{}", "{}_C", "Default__{}_C", "SKEL_{}_C", "Default__SKEL_{}_C")
_WHOLE_PATH = r"(?<![\w/]){}(?![\w/-])"


def duplicate(package: PackageFile, name: str) -> PackageFile:
    """A copy of a package that is called `name`, such as `/Game/Items/Axe`. Its asset is renamed to match.

    It warns if undecoded bytes may still name the original.
    """
    source = state_of(package)
    with naming(source.file):
        _check_package_name(name)
        state = source.reopened(source.to_files())
        state.require_mappings()
        state.load()
        paths = _Paths(_name_of(state), name)
        if name.lower() != paths.old.lower() and (state.tables.find_object(name) or 0) < 0:
            raise EncodeError(f"the package imports {name}, so its copy cannot have that name")
        if any(one.class_name == "UserDefinedEnum" and one.name.lower() in paths.names for one in state.exports):
            paths.is_enum = True
        _rename_header(state, paths)
        document = PackageDocument(PackageFile(state))
        ValueReplacer(paths, ()).run(document, document.root())
        left = _forget_names(state, paths)
        copy = PackageFile(state.reopened(state.sealed()))
    share_origin(copy, package)
    if left := left + _texts_left(state_of(copy), paths.old):
        places = ", ".join(dict.fromkeys(left))
        warnings.warn(f"{paths.old} may still be named in bytes that are not decoded: {places}", stacklevel=2)
    return copy


def _check_package_name(name: str) -> None:
    first, *parts = name.split("/")
    if first or len(parts) < 2 or name.startswith(NATIVE):
        raise EncodeError(f"{quote(name)} is not a package's name", hint="it looks like /Game/Items/Axe")
    for part in parts:
        check_name(part)


def _name_of(state: PackageState) -> str:
    """Before 5.1 a package does not state its name, but its name map mostly has it."""
    tables = state.tables
    if tables.package_name:
        return tables.package_name
    if address := split_address(state.file):
        from archives.containers.mount import mount

        game = mount(address[0])
        if name := game.package_name(game.find(address[1]).path):
            return name
    main = state.export()
    asset = main.name.removeprefix("Default__").removesuffix("_C") if main.is_class_default else main.name
    if main.class_name == "Package":
        asset = os.path.splitext(os.path.basename(state.file or "Unknown"))[0]
    imported = {path.lower() for index, path in tables.paths.items() if index < 0}
    spelled = (text.partition(".")[0] for text in tables.names.texts if text.startswith("/"))
    found = {
        f"{folder}/{asset}"
        for folder, _, last in (text.rpartition("/") for text in spelled)
        if last.lower() in (asset.lower(), split_name(asset)[0].lower())
    }
    found = {one for one in found if one.lower() not in imported}
    if len(found) > 1:
        file = os.path.splitext(os.path.abspath(state.file or ""))[0].replace("\\", "/").lower()
        found = {one for one in found if file.endswith("/content/" + one.lower().split("/", 2)[2])} or found
    if len(found) > 1:
        cause = f"the package does not state its name, and may be {' or '.join(sorted(found))}"
        raise EncodeError(cause, hint="put it in its own folder under Content")
    # With no such name in the map, no value can name the package.
    return found.pop() if found else f"/Unknown/{asset}"


class _Paths(TextReplacer):
    """Every path into the old package, even inside longer text."""

    def __init__(self, old: str, new: str) -> None:
        super().__init__(old, new, names=False, partial=True)
        self.old, self.new, self.is_enum = old, new, False
        assets = old.rpartition("/")[2], new.rpartition("/")[2]
        self.names = {form.format(assets[0]).lower(): form.format(assets[1]) for form in _NAMED_AFTER}
        self._pattern = re.compile(_WHOLE_PATH.format(re.escape(old)) + r"(?:\.([\w-]+))?", re.IGNORECASE)
        # An enum's entry matches too, and its bytes have no path in them.
        self.needles = Replacer.needles

    def renamed(self, name: str) -> str:
        return self._pattern.sub(lambda found: self.new + (f".{self.object(found[1])}" if found[1] else ""), name)

    def object(self, path: str) -> str:
        """An object's path without its package."""
        return re.sub(r"\A[^.:]+", lambda first: self.names.get(first[0].lower(), first[0]), path)

    def in_value(self, kind: Kind[Any], value: Any) -> Any:
        if self.is_enum and isinstance(kind, NameKind) and "::" in value:
            enum, _, entry = value.partition("::")
            if new := self.names.get(enum.lower()):
                return f"{new}::{new}_MAX" if entry.lower() == f"{enum}_MAX".lower() else f"{new}::{entry}"
        return self.renamed(value) if isinstance(value, str) and self._pattern.search(value) else None

    def in_bytes(self, data: bytes | bytearray) -> Iterator[ByteMatch]:
        return iter(())


def _rename_header(state: PackageState, paths: _Paths) -> None:
    tables, linker = state.tables, state.linker
    own = {-at for at, _ in enumerate(tables.imports, 1) if tables.paths[-at].lower() == paths.old.lower()}
    changes = {index: {"name": paths.new} for index in own}
    for index in filter(None, tables.paths):
        is_top_level = tables.entry(index)["outer"] in (own if index < 0 else {0})
        if is_top_level and (new := paths.names.get(tables.name_of(index).lower())):
            if index > 0 and state.child(None, new) not in (None, state.exports[index - 1]):
                raise EncodeError(f"the package already has another object called {quote(new)}")
            changes[index] = {"name": new}
    for index, entry in enumerate(tables.imports, 1):
        if tables.names.text_of(entry["class_package"]).lower() == paths.old.lower():
            cls = paths.object(tables.names.text_of(entry["class"]))
            changes[-index] = changes.get(-index, {}) | {"class_package": paths.new, "class": cls}
    tables.rename_objects(changes)
    if tables.package_name:
        tables.package_name = linker.summary["package_name"] = paths.new
    state.forget_paths()
    tables.rename_soft_paths(paths.renamed)
    rename_soft_packages(linker, paths.renamed)
    rename_text_sites(linker, paths.renamed)
    rename_thumbnails(linker, paths.object)
    main = state.export().decoded if state.exports else None
    with asset_registry(linker) as registry:
        for asset in registry.assets:
            asset.path = paths.renamed(paths.object(asset.path))
            # A tag that copies a property stays as that does.
            copied = main.properties if isinstance(main, ExportBody) else ()
            asset.tags = [
                (key, (key not in copied and paths.names.get(text.lower())) or paths.renamed(text))
                for key, text in asset.tags
            ]
    # The editor tells packages apart by these.
    for key in {"guid", "persistent_guid"} & linker.summary.keys():
        linker.summary[key] = uuid.uuid5(uuid.UUID(linker.summary[key]), paths.new).hex.upper()


def _forget_names(state: PackageState, paths: _Paths) -> list[str]:
    """Renames the old paths in the name map, so that undecoded bytes follow. Gives the exports that cannot follow."""
    names, left = state.tables.names, list[str]()
    others = [*state.tables.paths.values(), *state.tables.soft_texts, *soft_packages(state.linker)]
    # With a number after it, the same entry is the name of another package.
    stems = {split_name(path.partition(".")[0])[0] for path in others if split_name(path.partition(".")[0])[1]}
    assets = [form.format(paths.old.rpartition("/")[2]) for form in _NAMED_AFTER]
    forms = [form for name in assets for form in (names.find(name), names.shadowed.get(name)) if form]
    # A name such as Gun_2 is stored as Gun, and a number that is not in the map.
    numbered = {
        form[0]: (text, form[1]) for text in (paths.old, f"{paths.old}.{assets[0]}") if (form := names.find(text))
    }
    for index, stem in enumerate(names.texts):
        text, number = numbered.get(index, (stem, 0))
        if not text.startswith("/") or (new := paths.renamed(text)) == text:
            continue
        stored = [struct.pack("<2i", index, number)] * ("." in text and number != split_name(new)[1])
        if "." not in text and state.versions.soft_path_parts == 3 and not state.tables.soft_paths:
            stored = [struct.pack("<4i", index, number, *form) for form in forms]
        pairs = itertools.product(state.exports, stored)
        users = [export.name for export, form in pairs if any(form in data for data in export.undecoded())]
        if not users and stem not in stems and paths.renamed(stem) != stem:
            names.rename(index, split_name(new)[0])
        left += users
    return left


def _texts_left(state: PackageState, old: str) -> list[str]:
    forms = [(old + end).encode(encoding, "replace") for end in ".\0" for encoding in ("ascii", "utf-16-le")]
    state.load()
    places = [(export.name, data) for export in state.exports for data in export.undecoded()]
    places += [(f"the {name.replace('_', ' ')} table", data) for name, data in state.linker.sections.items()]
    return [place for place, data in places if any(form in data for form in forms)]
