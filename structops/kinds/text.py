"""FText: flags, a history type, and the fields of that history, from which the engine rebuilds the text on load."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import msgspec

from archives.errors import EncodeError
from archives.memory import Reader, Writer
from archives.versions import has_text_notes
from structops.core.catalog import Catalog, PropertySite
from structops.core.kind import Kind, Strategies
from structops.core.port_flags import PortFlags
from structops.core.record import RecordKind
from structops.core.text_cursor import Cursor
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.arrays import ListKind
from structops.kinds.numbers import Bool32Kind
from structops.kinds.optional import OptionalKind
from structops.kinds.text_macros import from_macro, to_macro
from structops.kinds.text_values import CULTURE_INVARIANT, FormatArgument, NumberFormat, Text
from structops.kinds.variants import Selector, VariantKind

# For a text that none of the engine's macros would give back. It holds the text's JSON.
_OWN_MACRO = "STRUCTOPS_TEXT"


class _ArgumentKind(VariantKind[FormatArgument]):
    record = FormatArgument
    selector = "type"
    names: ClassVar = dict(enumerate(["Int", "UInt", "Float", "Double", "Text", "Gender"]))

    def __init__(self, site: PropertySite, name: Kind[Any] | None = None, int_type: str = "Int64Property") -> None:
        super().__init__(TypeName("FormatArgument"), site)
        self._name = name
        self._types = {"Int": int_type, "UInt": "UInt64Property", "Gender": "UInt64Property"}

    def skip_to_selector(self, ar: Reader) -> None:
        if self._name:
            self._name.read(ar)

    def fields(self, name: str, selector: Selector) -> dict[str, Kind[Any]]:
        before = {"name": self._name} if self._name else {}
        return before | {"type": selector, "value": self.site.plain(self._types.get(name, f"{name}Property"))}


class _NotesKind(Kind[str | None]):
    """Empty notes are None, so that a text with none is the same value in every file."""

    def __init__(self, string: Kind[Any]) -> None:
        super().__init__(string.type, string.site)
        self._string = string

    def zero(self) -> None:
        return None

    def check(self, value: Any) -> str | None:
        return None if value is None else _unless_empty(self._string.check(value))

    def read(self, ar: Reader) -> str | None:
        return _unless_empty(ar.string())

    def write(self, ar: Writer, value: str | None) -> None:
        self._string.write(ar, "" if value is None else value)

    def to_json(self, value: str | None, out: JsonOutput) -> object:
        return self._string.to_json("" if value is None else value, out)

    def from_json(self, data: object) -> str | None:
        return None if data is None else _unless_empty(self._string.from_json(data))

    def strategy(self, st: Strategies, depth: int) -> Any:
        return self._string.strategy(st, depth).map(_unless_empty)


def _unless_empty(notes: str) -> str | None:
    """An empty string that was stored in an unusual way has a class of its own, and is kept."""
    return None if type(notes) is str and not notes else notes


class _BaseKind(RecordKind[Text]):
    """Notes may be left out, and empty ones may be given where the file has no place for any."""

    def _by_attribute(self, members: Mapping[Any, Any]) -> dict[str, Any]:
        given = {key: item for key, item in members.items() if item or str(key).lower() != "notes"}
        lacks_notes = "notes" in self.fields and "notes" not in (str(key).lower() for key in given)
        return super()._by_attribute(given | {"notes": None} if lacks_notes else given)


class _GeneratorKind(RecordKind[Text]):
    """Nothing follows the name None."""

    def read(self, ar: Reader) -> Text:
        value = self.zero()
        for name, kind in self._stored(value):
            setattr(value, name, kind.read(ar))
        return value

    def write(self, ar: Writer, value: Text) -> None:
        value = self.check(value)
        if value.generator == "None" and value.contents:
            raise EncodeError("a text with no generator has no place in the file for its contents")
        for name, kind in self._stored(value):
            kind.write(ar, getattr(value, name))

    def strategy(self, st: Strategies, depth: int) -> Any:
        return super().strategy(st, depth).filter(lambda text: text.generator != "None" or not text.contents)

    def _stored(self, value: Text) -> Iterator[tuple[str, Kind[Any]]]:
        return (field for field in self.fields.items() if field[0] != "contents" or value.generator != "None")


class TextKind(VariantKind[Text], tag="TextProperty"):
    record = Text
    selector = "history"
    # ETextHistoryType
    names: ClassVar = {
        255: "None",
        0: "Base",
        1: "NamedFormat",
        2: "OrderedFormat",
        3: "ArgumentFormat",
        4: "AsNumber",
        5: "AsPercent",
        6: "AsCurrency",
        7: "AsDate",
        8: "AsTime",
        9: "AsDateTime",
        10: "Transform",
        11: "StringTableEntry",
        12: "TextGenerator",
    }

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        self.only = None if site.catalog.versions.text_history else "Base"

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        return TypeName(cls.tag) if isinstance(value, Text) else None

    def check(self, value: Any) -> Text:
        """A plain string becomes culture-invariant text, so that no translation of the old text can replace it."""
        if isinstance(value, str):
            value = Text(value, flags=CULTURE_INVARIANT)
        if isinstance(value, Text) and not self._has_place_for(value):
            value = Text(value.source or "", "Base", value.flags, namespace="", key="")
        return super().check(value)

    def own(self, value: Any) -> Text:
        return value if isinstance(value, Text) and self._has_place_for(value) else self.check(value)

    def identical(self, a: Text, b: Text, flags: PortFlags) -> bool:
        """A text's flags and notes say where it came from, and are no part of its value."""
        a, b = self.own(a), self.own(b)
        return super().identical(
            a if flags & PortFlags.EXACT else msgspec.structs.replace(a, flags=b.flags, notes=b.notes),
            b,
            flags | PortFlags.CASE_SENSITIVE,
        )

    def export_text(self, value: Text, default: Text | None, flags: PortFlags) -> str:
        value = self.check(value)
        macro = to_macro(value)
        if macro and (not flags & PortFlags.EXACT or self.identical(from_macro(Cursor(macro)), value, flags)):
            return macro
        return f"{_OWN_MACRO}({super().export_text(value, default, flags)})"

    def import_text(self, cursor: Cursor, current: Text | None, flags: PortFlags) -> Text:
        if not cursor.accept(f"{_OWN_MACRO}("):
            value = self.check(from_macro(cursor))
            keeps_flags = current is not None and not flags & PortFlags.EXACT and self.identical(value, current, flags)
            return current if current is not None and keeps_flags else value
        value = super().import_text(cursor, current, flags)
        cursor.expect(")")
        return value

    def skip_to_selector(self, ar: Reader) -> None:
        ar.u32()

    def fields(self, name: str, selector: Selector) -> dict[str, Kind[Any]]:
        head = {"flags": self.site.plain("UInt32Property"), "history": selector}
        if self.only:
            return dict.fromkeys(("source", "namespace", "key"), self.site.plain("StrProperty")) | head
        return head | (self._plain_histories[name] if name in self._plain_histories else self._histories[name])

    def variant(self, name: str, selector: Selector) -> RecordKind[Text]:
        kind = {"Base": _BaseKind, "TextGenerator": _GeneratorKind}.get(name, RecordKind)
        return kind(self.type, self.site, Text, self.fields(name, selector))

    @cached_property
    def _plain_histories(self) -> dict[str, dict[str, Kind[Any]]]:
        """Nearly every text has one of these, which need none of the others' kinds."""
        site, versions = self.site, self.site.catalog.versions
        string = site.plain("StrProperty")
        notes = {"notes": _NotesKind(string)} if has_text_notes(versions) else {}
        return {
            "None": {"source": site.plain("OptionalProperty(StrProperty)")} if versions.text_invariant_string else {},
            "Base": {"namespace": string, "key": string, "source": string, **notes},
            "StringTableEntry": {"table": site.plain("NameProperty"), "key": string},
        }

    @cached_property
    def _histories(self) -> dict[str, dict[str, Kind[Any]]]:
        site, versions = self.site, self.site.catalog.versions
        string, name, style = site.plain("StrProperty"), site.plain("NameProperty"), site.plain("Int8Property")
        argument_int = "Int64Property" if versions.text_int64_arguments else "IntProperty"
        argument = _ArgumentKind(site, string if versions.text_plain_argument_names else self, argument_int)
        argument.only = None if versions.text_typed_arguments else "Text"

        def formatted(argument: _ArgumentKind) -> dict[str, Kind[Any]]:
            return {"format": self, "arguments": ListKind(TypeName("ArrayProperty"), site, argument)}

        def dated(*styles: str, has_zone: bool = True) -> dict[str, Kind[Any]]:
            ticks, zone = site.plain("Int64Property"), {"time_zone": string} if has_zone else {}
            return {"ticks": ticks, **dict.fromkeys(styles, style), **zone, "culture": string}

        number = {"value": _ArgumentKind(site), "options": self._options(), "culture": string}
        return {
            "NamedFormat": formatted(_ArgumentKind(site, string)),
            "OrderedFormat": formatted(_ArgumentKind(site)),
            "ArgumentFormat": formatted(argument),
            "AsNumber": number,
            "AsPercent": number,
            "AsCurrency": {"currency": string, **number} if versions.text_currency else number,
            "AsDate": dated("date_style", has_zone=versions.text_date_zone),
            "AsTime": dated("time_style"),
            "AsDateTime": dated("date_style", "time_style"),
            "Transform": {"format": self, "transform": site.plain("ByteProperty")},
            "TextGenerator": {"generator": name, "contents": site.plain("ArrayProperty(ByteProperty)")},
        }

    def _has_place_for(self, text: Text) -> bool:
        """Older engines have no string in a text with no history, and the oldest have no such text."""
        has_strings = self.site.catalog.versions.text_invariant_string
        return has_strings or text.history != "None" or (text.source is None and not self.only)

    def _options(self) -> Kind[Any]:
        site = self.site
        flag, digits = Bool32Kind(TypeName("BoolProperty"), site), site.plain("IntProperty")
        fields: dict[str, Kind[Any]] = {"always_sign": flag} if site.catalog.versions.text_always_sign else {}
        fields |= {"use_grouping": flag, "rounding_mode": site.plain("Int8Property")}
        fields |= {name: digits for name in NumberFormat.__struct_fields__ if name.endswith("_digits")}
        options = RecordKind(TypeName("NumberFormat"), site, NumberFormat, fields)
        return OptionalKind(TypeName("OptionalProperty"), site, options)
