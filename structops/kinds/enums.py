"""Enums, which are stored by the name of their entry, and ByteProperty, which is a number unless it has an enum."""

from typing import Any

from archives.errors import SchemaError, quote
from structops.core.catalog import Catalog, Site
from structops.core.kind import Kind
from structops.core.type_name import TypeName
from structops.kinds.numbers import UInt8Kind
from structops.kinds.strings import NameKind

_AS_NAME, _AS_NUMBER = "name", "byte"


class EnumKind(NameKind, tag="EnumProperty"):
    @classmethod
    def complete(cls, type_name: TypeName, catalog: Catalog) -> TypeName:
        if not catalog.versions.complete_type_names:
            return type_name
        underlying = type_name.params[1:] or (TypeName("ByteProperty"),)
        return type_name.of(catalog.with_package(type_name).param(0), *underlying)

    def assign(self, old: str, new: Any) -> str:
        """`Hard` in place of `EDifficulty::Easy` means `EDifficulty::Hard`."""
        name = self.check(new)
        if not name or name.isdecimal():
            raise self.needs("the name of an entry", new)
        enum, separator, _ = old.rpartition("::")
        return name if "::" in name or name == "None" else enum + separator + name


class ByteKind(UInt8Kind, tag="ByteProperty"):
    @classmethod
    def from_type(cls, type_name: TypeName, site: Site) -> Kind[Any]:
        if hint := site.take_hint():
            if hint not in (_AS_NAME, _AS_NUMBER):
                raise SchemaError(f'the hint for the bytes of {site.label} must be "name" or "byte", not {quote(hint)}')
            type_name = type_name.read_as(hint)
        by_name = type_name.reading == _AS_NAME if type_name.reading else bool(type_name.params)
        kind = EnumKind(type_name, site) if by_name else cls(type_name, site)
        if not type_name.reading:
            kind.other_readings = [_AS_NUMBER if by_name else _AS_NAME]
        return kind

    @classmethod
    def complete(cls, type_name: TypeName, catalog: Catalog) -> TypeName:
        must_name = type_name.params or (type_name.reading == _AS_NAME and catalog.versions.complete_type_names)
        return catalog.with_package(type_name) if must_name else type_name
