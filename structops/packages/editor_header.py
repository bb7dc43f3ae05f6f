"""What the editor copies from a package's values into its header: soft references, registry tags and dependencies.

Only what an edit has changed is followed, so whatever else the header has stays as the editor wrote it.
"""

from __future__ import annotations

import contextlib
import re
import struct
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from archives.errors import Error, quote
from structops.core.bag import tagged_values
from structops.core.node import Node
from structops.core.port_flags import PortFlags
from structops.kinds.references import ObjectKind, PathKind
from structops.packages.export_body import ExportBody, soft_paths_in
from structops.packages.lineage import NATIVE
from structops.packages.linker.reader import Linker
from structops.packages.linker.sections import Asset, asset_registry, depends_map, set_soft_packages, soft_packages
from structops.packages.linker.tables import Tables
from structops.packages.linker.writer import Body

if TYPE_CHECKING:
    from structops.packages.export_state import ExportState
    from structops.packages.state import PackageState

# A tag is named after the property that it copies, but for these.
_PROPERTY_OF_TAG = {"RowStructure": "RowStruct"}
_LAST_LISTING_WHOLE_PATHS = 483


def follow_values(
    package: PackageState, linker: Linker, tables: Tables, changed: Mapping[ExportState, Body]
) -> list[str]:
    """`linker` and `tables` are copies, and are changed. Gives what could not be followed."""
    _follow_soft_paths(package, linker, tables, changed)
    if package.data and any(body.new_references for body in changed.values()):
        with depends_map(linker) as lists:
            for export, body in changed.items() if any(lists) else ():
                own = lists[export.index]
                own += [one for one in body.new_references if one not in (0, export.index + 1, *own)]
    doubts: list[str] = []
    # A registry that cannot be read stops only the edits that must add to it.
    with contextlib.suppress(Error), asset_registry(linker) as registry:
        by_path = {path: one for one in changed for path in (one.path, ".".join(tables.outer_names(one.index + 1)[1:]))}
        for asset in registry.assets:
            if asset.path in by_path:
                doubts += _follow_tags(by_path[asset.path], asset, tables)
    return doubts


def _package_of(path: str) -> str:
    return path.partition(".")[0]


def _follow_soft_paths(package: PackageState, linker: Linker, tables: Tables, changed: Iterable[ExportState]) -> None:
    now = {path for export in changed for path in soft_paths_in(export.decoded)}
    before = {path for export in changed for path in soft_paths_in(export.as_read)}
    before |= {path for body in package.removed for path in soft_paths_in(body)}
    if not package.data:  # It was built from JSON, so only its tables show what it had.
        old = package.tables
        before = {one for one in now if old.names.find(_package_of(one)) or old.names.find(one.partition(":")[0])}
        before = before if linker.versions().soft_path_parts > 1 else now
    if now == before or "soft_package_count" not in linker.summary:
        return
    listed = soft_packages(linker)
    spell = str if linker.versions().ue4 <= _LAST_LISTING_WHOLE_PATHS else _package_of
    own = tables.package_name.lower()
    new = sorted({spell(one) for one in now - before if one[:1] == "/" and not one.startswith(NATIVE)})
    new = [one for one in new if one.lower() not in (own, *map(str.lower, listed))]
    unused = _unused(package, {spell(one) for one in before - now}.intersection(listed))
    if new or unused:
        kept = [at for at, one in enumerate(listed) if one not in unused]
        set_soft_packages(linker, [listed[at] for at in kept] + new, tables.names)
        with asset_registry(linker) as registry:
            flags = registry.soft_package_flags
            flags[:] = [flags[at] for at in kept if at < len(flags)] + [True] * len(new)


def _unused(package: PackageState, candidates: set[str]) -> set[str]:
    """Those that no value names any longer, and that no undecoded bytes may name."""
    if not candidates:
        return candidates
    package.load()
    tables, unused = package.tables, set()
    used = {_package_of(path).lower() for export in package.exports for path in soft_paths_in(export.decoded)}
    undecoded = [data for export in package.exports for data in export.undecoded()]
    for one in candidates:
        name = _package_of(one)
        if tables.soft_paths:
            stored = [struct.pack("<i", at) for at, path in enumerate(tables.soft_texts) if _package_of(path) == name]
        else:
            forms = (tables.names.find(text) for text in (name, *tables.names.texts) if _package_of(text) == name)
            stored = [name.encode("utf-8", "replace"), *(struct.pack("<2i", *form) for form in forms if form)]
        if name.lower() not in used and not any(form in data for form in stored for data in undecoded):
            unused.add(one)
    return unused


def _follow_tags(export: ExportState, asset: Asset, tables: Tables) -> list[str]:
    if not isinstance(export.decoded, ExportBody):
        return []
    now, before, stale = _properties(export.decoded), _properties(export.as_read), []
    for at, (key, text) in enumerate(asset.tags):
        name = _PROPERTY_OF_TAG.get(key, key)
        old, new = before.get(name), now.get(name)
        if not export.package.data:
            is_simple = new is not None and not isinstance(new.kind, PathKind) and new.children() is None
            stale += [key] * (is_simple and _text(new) != text)
        elif _text(old) != _text(new):
            followed = new and _tag_text(text, old, new, tables)
            stale += [key] * (followed is None)
            asset.tags[at] = key, text if followed is None else followed
    cause = f"the asset registry keeps its old {', '.join(map(quote, stale))} until the editor saves the package"
    return [cause] * bool(stale)


def _properties(body: ExportBody | None) -> dict[str, Node]:
    values = tagged_values(body.properties) if body else ()
    return {tag.name: Node(tag.kind, value) for tag, value in values}


def _text(node: Node | None) -> str | None:
    try:
        return node and node.kind.export_text(node.value, None, PortFlags(0))
    except Error:
        return None


def _tag_text(text: str, old: Node | None, new: Node, tables: Tables) -> str | None:
    """The new value, spelled as the tag spells the old one. None if the tag is not a plain copy."""
    if not isinstance(new.kind, ObjectKind):
        return _text(new) if old is None or _text(old) == text else None
    index = tables.add_object(new.value)
    path, old_path = tables.paths[index], str(old.value) if old else "None"
    if not index or text == old_path != "None":
        return path
    if text == re.split("[.:]", old_path)[-1] != "None":
        return tables.name_of(index)
    if index > 0 or not (text == "None" or text.endswith(f"'{old_path}'")):
        return None
    cls = tables.class_of(index)
    is_whole = text.startswith("/") if text != "None" else bool(tables.package_name)
    return f"{cls if is_whole else cls.rpartition('.')[2]}'{path}'"
