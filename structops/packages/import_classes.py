"""The class of a new import that was given as a path alone. The engine refuses an import whose class is wrong."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from archives.errors import DecodeError, quote
from structops.kinds.references import ObjectKind
from structops.packages.export_body import nodes_of
from structops.packages.lineage import NATIVE, Lineage
from structops.packages.linker.tables import CORE, Tables
from structops.reflection.engine_types import engine_type

if TYPE_CHECKING:
    from structops.packages.export_state import ExportState
    from structops.packages.state import PackageState

_KEY_OR_INDEX = re.compile(r'\[("(?:[^"\\]|\\.)*"|[^\]]*)\]')
_CLASS_OF_SORT = {"class": "Class", "struct": "ScriptStruct", "native": "ScriptStruct"}


class Remarks(NamedTuple):
    # What may be wrong in the file.
    doubts: list[str]
    # What is most likely right.
    guesses: list[str]


def settle_classes(package: PackageState, tables: Tables, changed: Iterable[ExportState]) -> Remarks:
    """`tables` is the copy that the new imports were added to."""
    remarks, places = Remarks([], []), _Places(changed if tables.unclassed else ())
    for index in tables.unclassed:
        path = tables.paths[index]
        if known := _actual_class(package, path):
            tables.set_class(index, known)
            continue
        export, steps = places.of_path.get(path, (None, ""))
        old = package.tables.find_object(places.old.get((export, steps), "")) or 0
        if old > 0 and tables.name_of(index).lower() == package.tables.name_of(old).lower():
            cause = f"{quote(path)} is now an import, and was an export of this package"
            remarks.doubts.append(f"{cause}; `structops duplicate` gives a package a new name")
        like = package.tables.find_object(places.alike.get(_KEY_OR_INDEX.sub("[]", steps), "")) or 0
        evidence = {
            "its old value": old and package.tables.class_of(old),
            "its property's type": package.policies.declared_classes.get(path)
            or (export and _member_class(export, steps)),
            "other values of its property": like and package.tables.class_of(like),
        }
        for source, cls in evidence.items():
            if cls and cls.startswith("/") and cls != f"{CORE}.Object":
                tables.set_class(index, cls)
                remarks.guesses.append(f"the new import {quote(path)} takes the class {cls} from {source}")
                break
        else:
            cause = f"the class of the new import {quote(path)} could not be found, so it is stored as Object"
            remarks.doubts.append(f"{cause}; give it as /Script/Module.Class'{path}'")
    return remarks


class _Places:
    """Where references stand in the exports that have changed."""

    def __init__(self, exports: Iterable[ExportState]) -> None:
        self.of_path: dict[str, tuple[ExportState, str]] = {}
        self.old: dict[tuple[ExportState | None, str], str] = {}
        # By a place with its keys and indices left out.
        self.alike: dict[str, str] = {}
        for export in exports:
            for steps, path in _references(export.as_read):
                self.old[export, steps] = self.alike[_KEY_OR_INDEX.sub("[]", steps)] = path
            self.of_path |= {path: (export, steps) for steps, path in _references(export.decoded)}


def _references(body: object) -> list[tuple[str, str]]:
    paths = ((node.steps, node.value) for node in nodes_of(body) if isinstance(node.kind, ObjectKind))
    return [(steps, path) for steps, path in paths if isinstance(path, str) and path != "None"]


def _actual_class(package: PackageState, path: str) -> str | None:
    module, _, name = path.partition(".")
    if module.startswith(NATIVE):
        if name.startswith("Default__") and ":" not in name:
            return f"{module}.{name.removeprefix('Default__')}"
        known = engine_type(name)
        return f"{CORE}.{_CLASS_OF_SORT.get(known.sort, 'Enum')}" if known and known.package == module else None
    if not (found := Lineage().find(package, path)):
        return None
    return found.class_path if found.class_path.startswith("/") else f"{module}.{found.class_path}"


def _member_class(export: ExportState, steps: str) -> str | None:
    """A Blueprint class and a user-defined struct list their members' types."""
    package, lineage = export.package, Lineage()
    name = _KEY_OR_INDEX.sub("", steps).rpartition(".")[2]
    with contextlib.suppress(DecodeError):
        row_struct = lineage.find(package, str(export.body().properties.get("RowStruct", "None")))
        for owner in [row_struct] if row_struct else lineage.classes(package, export.class_path).blueprints:
            if found := owner.struct_head().classes.get(name):
                return found
    return None
