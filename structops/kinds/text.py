"""FText: flags, a history type, and the fields of that history, from which the engine rebuilds the text on load."""

from functools import cached_property
from typing import Any, ClassVar

import msgspec

from archives.memory import Reader
from structops.core.catalog import Catalog, PropertySite
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.record import RecordKind
from structops.core.text_cursor import Cursor
from structops.core.type_name import TypeName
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

    def __init__(self, site: PropertySite, *, named: bool = False, int_type: str = "Int64Property") -> None:
        super().__init__(TypeName("FormatArgument"), site)
        self._named = named
        self._types = {"Int": int_type, "UInt": "UInt64Property", "Gender": "UInt64Property"}

    def skip_to_selector(self, ar: Reader) -> None:
        if self._named:
            ar.string()

    def fields(self, name: str, selector: Selector) -> dict[str, Kind[Any]]:
        before = {"name": self.site.plain("StrProperty")} if self._named else {}
        return before | {"type": selector, "value": self.site.plain(self._types.get(name, f"{name}Property"))}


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

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        return TypeName(cls.tag) if isinstance(value, Text) else None

    def check(self, value: Any) -> Text:
        """A plain string becomes culture-invariant text, so that no translation of the old text can replace it."""
        if isinstance(value, str):
            value = Text(value, flags=CULTURE_INVARIANT)
        if isinstance(value, Text) and not self._has_place_for(value):
            value = Text(value.source, "Base", value.flags, namespace="", key="")
        return super().check(value)

    def own(self, value: Any) -> Text:
        return value if isinstance(value, Text) and self._has_place_for(value) else self.check(value)

    def identical(self, a: Text, b: Text, flags: PortFlags) -> bool:
        """A text's flags say where it came from, and are no part of its value."""
        a, b = self.own(a), self.own(b)
        return super().identical(
            a if flags & PortFlags.EXACT else msgspec.structs.replace(a, flags=b.flags),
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
        return {"flags": self.site.plain("UInt32Property"), "history": selector, **self._histories[name]}

    @cached_property
    def _histories(self) -> dict[str, dict[str, Kind[Any]]]:
        site, versions = self.site, self.site.catalog.versions
        string, name, style = site.plain("StrProperty"), site.plain("NameProperty"), site.plain("Int8Property")
        argument_int = "Int64Property" if versions.text_int64_arguments else "IntProperty"

        def formatted(argument: _ArgumentKind) -> dict[str, Kind[Any]]:
            return {"format": self, "arguments": ListKind(TypeName("ArrayProperty"), site, argument)}

        def dated(*styles: str) -> dict[str, Kind[Any]]:
            ticks = site.plain("Int64Property")
            return {"ticks": ticks, **dict.fromkeys(styles, style), "time_zone": string, "culture": string}

        number = {"value": _ArgumentKind(site), "options": self._options(), "culture": string}
        return {
            "None": {"source": site.plain("OptionalProperty(StrProperty)")} if versions.text_invariant_string else {},
            "Base": {"namespace": string, "key": string, "source": string},
            "NamedFormat": formatted(_ArgumentKind(site, named=True)),
            "OrderedFormat": formatted(_ArgumentKind(site)),
            "ArgumentFormat": formatted(_ArgumentKind(site, named=True, int_type=argument_int)),
            "AsNumber": number,
            "AsPercent": number,
            "AsCurrency": {"currency": string, **number},
            "AsDate": dated("date_style"),
            "AsTime": dated("time_style"),
            "AsDateTime": dated("date_style", "time_style"),
            "Transform": {"format": self, "transform": site.plain("ByteProperty")},
            "StringTableEntry": {"table": name, "key": string},
            "TextGenerator": {"generator": name, "contents": site.plain("ArrayProperty(ByteProperty)")},
        }

    def _has_place_for(self, text: Text) -> bool:
        """Older engines have no string in a text with no history."""
        return self.site.catalog.versions.text_invariant_string or text.history != "None" or text.source is None

    def _options(self) -> Kind[Any]:
        site = self.site
        flag, digits = Bool32Kind(TypeName("BoolProperty"), site), site.plain("IntProperty")
        fields: dict[str, Kind[Any]] = {"always_sign": flag} if site.catalog.versions.text_always_sign else {}
        fields |= {"use_grouping": flag, "rounding_mode": site.plain("Int8Property")}
        fields |= {name: digits for name in NumberFormat.__struct_fields__ if name.endswith("_digits")}
        options = RecordKind(TypeName("NumberFormat"), site, NumberFormat, fields)
        return OptionalKind(TypeName("OptionalProperty"), site, options)
