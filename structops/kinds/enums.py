"""Enums, which are stored by the name of their entry, and ByteProperty, which is a number unless it has an enum."""

from typing import Any

from archives.errors import SchemaError, quote
from archives.lazy_pattern import lazy_pattern
from archives.memory import Reader
from structops.core.catalog import Catalog, PropertySite
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.tags import fast_paths
from structops.core.text_cursor import Cursor, quote_text
from structops.core.type_name import TypeName
from structops.kinds.numbers import IntegerKind
from structops.kinds.strings import NameKind

_ENTRY = lazy_pattern(r"\w+(::\w+)?")
_AS_NAME, _AS_NUMBER = "name", "byte"


class EnumKind(NameKind, tag="EnumProperty"):
    fast_path = fast_paths.TEXT

    @classmethod
    def complete(cls, type_name: TypeName, catalog: Catalog) -> TypeName:
        if not catalog.versions.complete_type_names:
            return type_name
        underlying = type_name.params[1:] or (TypeName("ByteProperty"),)
        return type_name.of(catalog.with_package(type_name).param(0), *underlying)

    def read(self, ar: Reader) -> str:
        stored = ar.name()
        redirected: str = stored if ar.context is None else ar.context.redirect_entry(self.type.param(0).name, stored)
        return redirected

    def export_text(self, value: str, default: str | None, flags: PortFlags) -> str:
        """The entry alone, if that reads back the same."""
        bare = (text for text in (self.check(value).rpartition("::")[2], value) if _ENTRY.fullmatch(text))
        return next(
            (text for text in bare if self._scoped(text, default) == self._scoped(text, None) == value),
            quote_text(value),
        )

    def import_text(self, cursor: Cursor, current: str | None, flags: PortFlags) -> str:
        is_literal, text = cursor.peek() == '"', cursor.string() or "None"
        return text if is_literal else self._scoped(text, current)

    def _scoped(self, entry: str, like: str | None) -> str:
        scope = (like or "").rpartition("::")[0] or (self.type.param(0).name if self.type.name == self.tag else "")
        return f"{scope}::{entry}" if scope and "::" not in entry and entry != "None" else entry

    def assign(self, old: str, new: Any) -> str:
        """`Hard` in place of `EDifficulty::Easy` means `EDifficulty::Hard`."""
        name = self.check(new)
        if not name or name.isdecimal():
            raise self.needs("the name of an entry", new)
        enum, separator, _ = old.rpartition("::")
        return name if "::" in name or name == "None" else enum + separator + name


class ByteKind(IntegerKind, tag="ByteProperty"):
    """A byte that holds a number. For one that holds the name of an entry, `from_type` gives an EnumKind."""

    @classmethod
    def from_type(cls, type_name: TypeName, site: PropertySite) -> Kind[Any]:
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
