"""The layouts of the summary (FPackageFileSummary) and of a soft path, each for both directions.

An entry is a dict of values that JSON can hold, with only the fields that its version has.
"""

import re
from collections.abc import Callable
from typing import Any

from archives.archive import Archive
from archives.errors import DecodeError, EncodeError, Error, describe, member_step
from archives.guid import ZERO_GUID, Guid
from archives.io.json_text import bytes_from_json
from archives.strings import string_from_json, string_to_json
from archives.versions import Versions

Entry = dict[str, Any]
MAGIC = b"\xc1\x83\x2a\x9e"
COOKED = 0x80000000  # PKG_FilterEditorOnly
UNVERSIONED_PROPERTIES = 0x2000
# The oldest is the oldest that any engine loads. It is from before 4.0, whose sample content was never saved again.
OLDEST_UE4, NEWEST_UE5 = 214, 1018
# In file order. Each is a field `<section>_offset` of the summary.
SECTIONS = (
    "name",
    "soft_path",
    "gatherable_text",
    "metadata",
    "import",
    "export",
    "cell_export",
    "cell_import",
    "depends",
    "soft_package",
    "searchable_names",
    "type_hierarchy",
    "thumbnail_table",
    "asset_registry",
    "world_tile",
    "preload_dependency",
    "data_resource",
)
# EObjectFlags.
PUBLIC, STANDALONE, TRANSACTIONAL, CLASS_DEFAULT = 1, 2, 8, 0x10
# The fields of an export's entry that name other objects.
REFERENCE_FIELDS = ("class", "super", "template", "outer")
# The four lists of an export's preload dependencies, in their order.
DEPENDENCY_LISTS = (
    "serialize_before_serialize",
    "create_before_serialize",
    "serialize_before_create",
    "create_before_create",
)


# A chunked save has the same magic, and then a size or a second magic where a package has its negative version.
_PACKAGE = re.compile(re.escape(MAGIC) + rb".\xff\xff\xff", re.DOTALL)


def is_package(data: bytes) -> bool:
    return _PACKAGE.match(data) is not None


class Fields:
    """Moves an entry's fields one by one. Loading fills the dict."""

    def __init__(self, ar: Archive, entry: Entry) -> None:
        self._ar = ar
        self._entry = entry

    def move(self, names: str, serialize: Callable[[Any], Any], when: object = True) -> None:
        for name in names.split() if when else ():
            try:
                if self._ar.loading:
                    self._entry[name] = serialize(None)
                elif name in self._entry:
                    serialize(self._entry[name])
                else:
                    raise EncodeError("this field is missing")
            except Error as error:
                raise error.within(member_step(name)) from None

    def text(self, value: Any) -> object:
        return string_to_json(self._ar.string("" if self._ar.loading else string_from_json(value, "this field")))

    def hex(self, size: int) -> Callable[[Any], str]:
        return lambda value: self._ar.raw(size, b"" if self._ar.loading else bytes_from_json(value)).hex()

    def guid(self, value: Any) -> str:
        return str(self._ar.guid(ZERO_GUID if self._ar.loading else Guid(str(value))))

    def numbered_guid(self, value: Any) -> str:
        """The oldest packages number their custom versions. The engine makes that number the last part of a GUID."""
        number = 0 if self._ar.loading else int(str(Guid(str(value))).replace("-", ""), 16)
        return str(Guid(f"{self._ar.u32(number):032X}"))

    def row(self, *parts: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
        def serialize(value: Any) -> list[Any]:
            values = [None] * len(parts) if self._ar.loading else _listed(value)
            if len(values) != len(parts):
                raise EncodeError(f"this needs {len(parts)} values, got {len(values)}")
            return [part(item) for part, item in zip(parts, values, strict=True)]

        return serialize

    def array(self, element: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
        return lambda value: self._ar.array([] if self._ar.loading else _listed(value), element, None)


def _listed(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise EncodeError(f"this needs an array, got {describe(value)}")
    return value


def stated_versions(ar: Archive, summary: Entry) -> None:
    """The start of the summary, which says how to read the rest unless it is all zeros."""
    fields = Fields(ar, summary)
    ar.raw(4, MAGIC)
    fields.move("legacy_version", ar.i32)
    if not -9 <= summary["legacy_version"] <= -2:
        hint = "the package is damaged, or from Unreal Engine 3, or from an engine after 5.8"
        raise DecodeError(f"unknown package format {summary['legacy_version']}", offset=4, hint=hint)
    fields.move("ue3_version", ar.i32, summary["legacy_version"] != -4)
    fields.move("ue4_version", ar.i32)
    fields.move("ue5_version", ar.i32, summary["legacy_version"] <= -8)
    fields.move("licensee_version", ar.i32)


def rest_of_summary(ar: Archive, summary: Entry, ue4: int, ue5: int) -> None:
    fields, legacy = Fields(ar, summary), summary["legacy_version"]
    move = fields.move

    def table(name: str, when: bool = True) -> None:
        move(f"{name}_count {name}_offset", ar.i32, when)

    move("saved_hash", fields.hex(20), ue5 >= 1016)
    move("header_size", ar.i32, ue5 >= 1016)
    key = fields.numbered_guid if legacy == -2 else fields.guid
    move("custom_versions", fields.array(fields.row(key, ar.i32, *([fields.text] if -5 <= legacy <= -3 else []))))
    move("header_size", ar.i32, ue5 < 1016)
    move("package_name", fields.text)
    move("package_flags", ar.u32)
    is_editor = not summary["package_flags"] & COOKED
    table("name")
    table("soft_path", ue5 >= 1008)
    move("localization_id", fields.text, ue4 >= 516 and is_editor)
    table("gatherable_text", ue4 >= 459)
    table("export")
    table("import")
    table("cell_export", ue5 >= 1015)
    table("cell_import", ue5 >= 1015)
    move("metadata_offset", ar.i32, ue5 >= 1014)
    move("depends_offset", ar.i32)
    table("soft_package", ue4 >= 384)
    move("searchable_names_offset", ar.i32, ue4 >= 510)
    move("thumbnail_table_offset", ar.i32)
    table("type_hierarchy", ue5 >= 1018)
    move("guid", fields.guid, ue5 < 1016)
    move("persistent_guid", fields.guid, is_editor and ue4 >= 518)
    move("owner_guid", fields.guid, is_editor and ue4 in (518, 519))
    move("generations", fields.array(fields.row(ar.i32, ar.i32)))
    engine = fields.row(ar.u16, ar.u16, ar.u16, ar.u32, fields.text)
    move("saved_by", engine, ue4 >= 336)
    move("changelist", ar.u32, ue4 < 336)
    move("compatible_with", engine, ue4 >= 444)
    move("compression_flags compressed_chunks", ar.u32)
    if summary["compressed_chunks"]:
        raise DecodeError("the package is compressed as a whole, which is not supported", offset=ar.tell() - 4)
    move("package_source", ar.u32)
    move("extra_packages", fields.array(fields.text))
    move("texture_allocations", ar.i32, legacy > -7)
    move("asset_registry_offset", ar.i32)
    move("bulk_data_start", ar.i64)
    move("world_tile_offset", ar.i32, ue4 >= 224)
    move("chunk_id", ar.i32, 278 <= ue4 < 326)
    move("chunk_ids", fields.array(ar.i32), ue4 >= 326)
    table("preload_dependency", ue4 >= 507)
    move("names_used_by_exports", ar.i32, ue5 >= 1001)
    move("trailer_offset", ar.i64, ue5 >= 1002)
    move("data_resource_offset", ar.i32, ue5 >= 1009)


def soft_path_entry(ar: Archive, parts: Any, name: Callable[[Any], Any], versions: Versions) -> list[Any]:
    def sub_path(value: Any) -> object:
        text = "" if ar.loading else string_from_json(value, "a sub-path")
        return string_to_json(ar.utf8_string(text) if versions.utf8_sub_paths else ar.string(text))

    return Fields(ar, {}).row(name, name, sub_path)(parts)
