"""Adding, cloning and removing exports.

Values name objects by path, so they need no change when exports are numbered anew. Undecoded bytes hold the numbers
themselves, at places that are not known, so no export whose number may be among them is ever removed or moved.
"""

import contextlib
import re
import struct
import warnings
from collections.abc import Sequence

from archives.errors import DecodeError, EncodeError, quote
from archives.memory import Reader
from archives.names import join_object_path
from structops.kinds.references import PathKind, SoftObjectKind
from structops.packages.export_body import (
    NO_GUID,
    ExportBody,
    class_bytes,
    data_bag,
    empty_bag,
    nodes_of,
    soft_paths_in,
)
from structops.packages.export_state import ExportState
from structops.packages.linker.summary import PUBLIC, REFERENCE_FIELDS, STANDALONE, TRANSACTIONAL, Entry
from structops.packages.linker.tables import CORE
from structops.packages.state import PackageState

_NAME = re.compile(r"""[^\s"',/.:|&!~@#(){}\[\]=;^%$`\\]+""")
_CLASS_PATH = re.compile(r"/[^\s.:']+\.[^\s.:']+")
# Up to this many numbers, a search for each is quicker than one pass over the bytes.
_FEW = 16
_TYPES = ("Class", "Function", "Struct", "Enum")


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or name.lower() == "none":
        raise EncodeError(f"{quote(name)} cannot be an object's name", hint="use letters, digits and underscores")


def add_export(package: PackageState, name: str, cls: str, outer: ExportState | None) -> ExportState:
    """An object with no values of its own."""
    _check_new(package, outer.index + 1 if outer else 0, name)
    tables, is_cooked = package.tables, package.linker.is_cooked
    number = tables.find_object(cls)
    if not (tables.class_of(number).endswith("Class") if number else _CLASS_PATH.fullmatch(cls)):
        raise EncodeError(f"{quote(cls)} is not a class", hint="give its path, such as /Script/Engine.SceneComponent")
    class_name = tables.name_of(number) if number else cls.rpartition(".")[2]
    if package.untagged and not package.untagged.mappings.has(class_name):
        raise EncodeError(f"the mappings have no class {class_name}")
    tail = _tail_of_class(package, number)
    package.check_addition(cls)
    number = number or tables.add_object(cls if cls.endswith("_C") else f"{CORE}.Class'{cls}'")
    entry = {key: "0" * 32 if key == "package_guid" else 0 for key in package.export().entry}
    entry |= {"name": name, "class": number, "outer": outer.index + 1 if outer else 0}
    entry |= dict.fromkeys(entry.keys() & {"script_end", "not_always_loaded"}, 1) | {"flags": PUBLIC | TRANSACTIONAL}
    if is_cooked and "template" in entry:
        default = package.default_of(package.exports[number - 1]) if number > 0 else None
        path = f"{tables.paths[number].rpartition('.')[0]}.Default__{class_name}"
        entry["template"] = default.index + 1 if default else tables.add_object(f"{tables.paths[number]}'{path}'")
    package.rearrange([*range(len(package.exports)), entry], {})
    export, has_control = package.exports[-1], package.linker.is_tagged and package.versions.tag_extensions
    export.as_read = None
    export.decoded = ExportBody(
        b"\0" * has_control, empty_bag(package.catalog, class_name), b"", data_bag(package.catalog), tail
    )
    return export


def _tail_of_class(package: PackageState, cls: int | None) -> bytes:
    """What the class writes after its properties, as far as the package's other objects of it show."""
    others = [one for one in package.exports if one.entry["class"] == cls and not one.is_class_default]
    for other in others:
        body = other.try_decoding()
        if isinstance(body, ExportBody) and not body.data and not any(body.middle + body.tail):
            return body.middle + body.tail
    if others:
        cause = f"a {others[0].class_name} stores data of its own after its properties, which cannot be made up"
        raise EncodeError(cause, hint=f"clone {others[0].name} instead")
    cause = "the new export has only properties, so it loads only if its class stores nothing else"
    warnings.warn(f"{cause}; a clone has all that its class stores", stacklevel=4)
    return NO_GUID


def clone_export(package: PackageState, source: ExportState, name: str) -> ExportState:
    """With the objects inside it. A hard reference to one of them refers, in the clone, to its clone."""
    _check_new(package, source.entry["outer"], name)
    group, count = _with_inner(package, source), len(package.exports)
    if source.is_class_default or any(one.class_name.endswith(_TYPES) for one in group):
        raise EncodeError(f"{source.name} is or holds a type or a class's defaults, which cannot be cloned")
    _refuse_bulk_data(package, group)
    clones = {one.index + 1: count + at for at, one in enumerate(group, 1)}
    bodies = [_in_memory(package, one) for one in group]
    hidden = [
        one.name for one in group if _hidden_references(package, one, set(clones)) or _soft_references(one, group)
    ]
    package.rearrange([*range(count), *(one.index for one in group)], clones)
    clone = package.exports[clones[source.index + 1] - 1]
    clone.entry.update({"name": name, "flags": source.entry["flags"] & ~STANDALONE})
    clone.entry.update({"is_asset": 0} if "is_asset" in clone.entry else {})
    package.forget_paths()
    paths = package.tables.paths
    originals = {number: paths[number] for number in clones}
    paths |= {old: paths[new] for old, new in clones.items()}
    try:
        for one, (data, script_end) in zip(package.exports[count:], bodies, strict=True):
            ar = Reader(data, package.versions)
            ar.untagged = package.untagged
            one.decoded = one.read_body(ar, script_end)
    finally:
        paths |= originals
    if hidden:
        cause = f"the undecoded bytes and the soft paths of {hidden[0]} are copied as they are"
        warnings.warn(f"{cause}, so in the clone they may still refer to the original's objects", stacklevel=3)
    return clone


def _soft_references(export: ExportState, targets: Sequence[ExportState]) -> bool:
    paths = {_below_package(one.path) for one in targets}
    return any(_below_package(path) in paths for path in soft_paths_in(export.try_decoding()))


def _below_package(path: str) -> str:
    """Before 5.1 an export's path lacks the package, and a soft path has it."""
    return (path.partition(".")[2] if path.startswith("/") else path).lower()


def _in_memory(package: PackageState, export: ExportState) -> tuple[bytes, int]:
    """Its bytes as they are now, and where its properties end."""
    ar = package.catalog.writer()
    ar.untagged = package.untagged
    body = export.body().encode(ar)
    return body.head + body.tail, body.script_end or 0


def remove_export(package: PackageState, export: ExportState) -> None:
    """With the objects inside it."""
    if export is package.export():
        raise EncodeError(f"{export.name} is the package's main export, which cannot be removed")
    group, written = _with_inner(package, export), package.reopened(package.to_files())
    _refuse_bulk_data(package, group)
    gone = {one.index + 1 for one in group}
    if any("#" in one.path for one in package.exports):
        raise EncodeError("two of the package's exports have one path, so they cannot be numbered anew")
    written.load()
    new = {one.index + 1 for one in package.exports if one.is_new}
    kept = [one for one in written.exports if one.index + 1 not in gone]
    for other in kept:
        _refuse_references(written, other, gone, gone - new)
    if any(entry["outer"] in gone for entry in package.tables.imports):
        raise EncodeError(f"{export.name} is still referred to: an object of another package lies inside it")
    order = _order_without(written, kept, new)
    for one in package.exports:  # Their bytes can be read only by the old numbers.
        _ = one.try_decoding(), one.as_read
    names = [one.name for one in group if one is not export]
    package.rearrange(order, {})
    for one in group:  # Whoever still holds it gets its old name, and an error for its values.
        package.removed.append(one.as_read)
        one.package, one.decoded = written, DecodeError("this export has been removed")
    if names:
        warnings.warn(f"the objects inside {export.name} are removed with it: {', '.join(names)}", stacklevel=3)


def _refuse_references(package: PackageState, other: ExportState, gone: set[int], old: set[int]) -> None:
    """Undecoded bytes can refer only to those that are `old` enough to have been in the file."""
    tables, body = package.tables, other.try_decoding()
    paths = {tables.paths[number].lower(): number for number in gone}
    found = []
    for node in (one for one in nodes_of(body) if isinstance(one.kind, PathKind) and isinstance(one.value, str)):
        is_longer = isinstance(node.kind, SoftObjectKind) and not tables.package_name
        found.append((node.steps, paths.get(_below_package(node.value) if is_longer else node.value.lower(), 0)))
    found += [("", one) for one in (*(other.entry.get(key, 0) for key in REFERENCE_FIELDS), *other.references)]
    for steps, number in found:
        if number in gone:
            cause = f"{other.step[1:]}{steps} still refers to {tables.name_of(number)}"
            raise EncodeError(cause, hint="change or remove that first")
    for number in _hidden_references(package, other, old):
        raise EncodeError(f"in {other.step[1:]}, undecoded bytes may still refer to {tables.name_of(number)}")


def _order_without(package: PackageState, kept: list[ExportState], added: set[int]) -> list[int]:
    """The others close up; or if that would move too many, the last ones fill the gaps."""
    closed = [one.index for one in kept]
    last, stay = iter([at for at in closed if at >= len(closed)]), set(closed)
    for order in (closed, [at if at in stay else next(last) for at in range(len(closed))]):
        moved = {old + 1 for new, old in enumerate(order) if old != new} - added
        blocked = next(((one, found) for one in kept if (found := _hidden_references(package, one, moved))), None)
        if not blocked:
            return order
        holder, numbers = blocked
    cause = f"{package.tables.name_of(numbers[0])} would get a new number, and the undecoded bytes of {holder.name}"
    raise EncodeError(f"{cause} may hold its old one", hint="an export that nothing refers to does no harm")


def _hidden_references(package: PackageState, export: ExportState, numbers: set[int]) -> list[int]:
    pieces = [data for data in export.undecoded() if any(data)]
    if export.class_name == "MetaData" and len(pieces) == 1:
        with contextlib.suppress(DecodeError):
            return sorted(_described_objects(Reader(pieces[0])).intersection(numbers))
    if pieces and (listed := package.listed_references) is not None:
        numbers = numbers & (listed[export.index] | {export.index + 1})
    if len(numbers) <= _FEW:
        return sorted(one for one in numbers if any(struct.pack("<i", one) in data for data in pieces))
    views = (memoryview(data)[start:] for data in pieces for start in range(4))
    return sorted({one for view in views for one in numbers.intersection(view[: len(view) // 4 * 4].cast("i"))})


def _described_objects(ar: Reader) -> set[int]:
    """Nearly every editor package has a MetaData: named strings for some of its objects, and then for itself."""

    def skip_strings() -> None:
        for _ in range(ar.count()):
            ar.raw(8), ar.string()

    found = set()
    for _ in range(ar.count()):
        found.add(ar.i32())
        skip_strings()
    skip_strings()
    if ar.remaining:
        raise DecodeError("bytes are left after the metadata")
    return found


def _check_new(package: PackageState, outer: int, name: str) -> None:
    check_name(name)
    if package.child(package.exports[outer - 1] if outer > 0 else None, name):
        path = join_object_path([*(package.tables.outer_names(outer)[1:] if outer else ()), name])
        raise EncodeError(f"there is already an export {quote(path)}")


def _with_inner(package: PackageState, export: ExportState) -> list[ExportState]:
    def is_inside(entry: Entry) -> bool:
        while entry is not export.entry and entry["outer"] > 0:
            entry = package.tables.entry(entry["outer"])
        return entry is export.entry

    return [one for one in package.exports if is_inside(one.entry)]


def _refuse_bulk_data(package: PackageState, exports: Sequence[ExportState]) -> None:
    """A row in the table of bulk data belongs to one export, and other exports' bytes hold the rows' numbers."""
    for index, resource in enumerate(package.resources()):
        offset, size, outer, _ = resource
        for export in exports:
            is_inline = resource.is_inline and export.raw[offset - 4 : offset] == struct.pack("<i", index)
            body = export.try_decoding()
            may_hold = is_inline and (not isinstance(body, ExportBody) or class_bytes(body) >= size)
            if outer == export.index + 1 or (not outer and may_hold):
                raise EncodeError(f"{export.name} holds bulk data, so it can be neither cloned nor removed")
