"""The layouts of an import's entry and an export's. All the entries of one table have the same fields and size."""

import contextlib
import struct
from collections.abc import Callable
from typing import Any

from archives.archive import Archive
from archives.errors import DecodeError
from archives.guid import Guid
from archives.memory import Reader
from archives.versions import Versions
from structops.packages.linker.name_map import STORED_NAME, NameMap
from structops.packages.linker.summary import DEPENDENCY_LISTS, Entry, Fields

# Each field's format in the `struct` module.
Layout = dict[str, str]
_I32, _U32, _I64, _NAME, _GUID = "i", "I", "q", "8s", "16s"


def import_layout(versions: Versions, *, has_package_name: bool) -> Layout:
    return _layout(
        ("class_package class", _NAME, True),
        ("outer", _I32, True),
        ("name", _NAME, True),
        ("package", _NAME, has_package_name),
        ("optional", _I32, versions.ue5 >= 1003),
    )


def export_layout(versions: Versions, *, is_tagged: bool) -> Layout:
    ue4, ue5 = versions.ue4, versions.ue5
    return _layout(
        ("class super", _I32, True),
        ("template", _I32, ue4 >= 508),
        ("outer", _I32, True),
        ("name", _NAME, True),
        ("flags", _U32, True),
        ("size offset", _I64 if ue4 >= 511 else _I32, True),
        ("forced not_for_client not_for_server", _I32, True),
        ("package_guid", _GUID, ue5 < 1005),
        ("inherited_instance", _I32, ue5 >= 1006),
        ("package_flags", _U32, True),
        ("not_always_loaded", _U32, ue4 >= 365),
        ("is_asset", _I32, ue4 >= 485),
        ("public_hash", _I32, ue5 >= 1003),
        (" ".join(("first_dependency", *DEPENDENCY_LISTS)), _I32, ue4 >= 507),
        ("script_start script_end", _I64, ue5 >= 1010 and is_tagged),
    )


def _layout(*groups: tuple[str, str, bool]) -> Layout:
    return {field: code for fields, code, is_stored in groups if is_stored for field in fields.split()}


def move_entry(ar: Archive, entry: Entry, name: Callable[[Any], Any], *, layout: Layout) -> None:
    fields = Fields(ar, entry)
    by_code: dict[str, Callable[[Any], Any]] = {
        _I32: ar.i32,
        _U32: ar.u32,
        _I64: ar.i64,
        _NAME: name,
        _GUID: fields.guid,
    }
    for field, code in layout.items():
        fields.move(field, by_code[code])


def read_entries(ar: Reader, count: int, layout: Layout, names: NameMap) -> list[Entry]:
    with contextlib.suppress(DecodeError):
        return _read_at_once(ar, count, layout, names)
    # One at a time says which field is at fault.
    entries = [Entry() for _ in range(count)]
    for entry in entries:
        move_entry(ar, entry, lambda value: names.in_table(ar, value), layout=layout)
    return entries


def _read_at_once(ar: Reader, count: int, layout: Layout, names: NameMap) -> list[Entry]:
    packing, table = struct.Struct("<" + "".join(layout.values())), ar.window(ar.pos, ar.end)
    entries = [dict(zip(layout, row, strict=False)) for row in packing.iter_unpack(table.raw(count * packing.size))]
    known: dict[bytes, Any] = {}
    for field, code in layout.items():
        for entry in entries if code in (_NAME, _GUID) else ():
            if (value := known.get(stored := entry[field])) is None:
                value = names.in_entry(*STORED_NAME.unpack(stored)) if code == _NAME else str(Guid.from_bytes(stored))
                known[stored] = value
            entry[field] = value
    ar.pos = table.pos
    return entries
