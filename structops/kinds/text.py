"""FText: flags, a history type, and the fields of that history, from which the engine rebuilds the text on load."""

from functools import cached_property
from typing import Any, ClassVar

from archives.memory import Reader
from structops.core.catalog import Catalog, Site
from structops.core.kind import Kind
from structops.core.record import Record, RecordKind
from structops.core.type_name import TypeName
from structops.kinds.arrays import ListKind
from structops.kinds.numbers import Bool32Kind
from structops.kinds.optional import OptionalKind
from structops.kinds.variants import Selector, VariantKind

_CULTURE_INVARIANT = 2  # ETextFlag


class NumberFormat(Record):
    """FNumberFormattingOptions."""

    always_sign: bool = False
    use_grouping: bool = True
    rounding_mode: int = 0
    minimum_integral_digits: int = 1
    maximum_integral_digits: int = 324
    minimum_fractional_digits: int = 0
    maximum_fractional_digits: int = 3


class FormatArgument(Record):
    """A value that a Text is formatted with. `type` is Int, UInt, Float, Double, Text or Gender."""

    type: str = "Int"
    value: Any = 0
    name: str | None = None


class Text(Record, omit_defaults=True, repr_omit_defaults=True):
    """An FText. Its `history` decides which other fields are stored; `str(text)` is its source string, if any."""

    source: str | None = None
    history: str = "None"
    flags: int = 0
    namespace: str | None = None
    key: str | None = None
    table: str | None = None
    format: "Text | None" = None
    arguments: list[FormatArgument] | None = None
    currency: str | None = None
    value: FormatArgument | None = None
    options: NumberFormat | None = None
    ticks: int | None = None
    date_style: int | None = None
    time_style: int | None = None
    time_zone: str | None = None
    culture: str | None = None
    transform: int | None = None
    generator: str | None = None
    contents: bytearray | None = None

    def __str__(self) -> str:
        return str(self.format) if self.format else self.source or self.key or ""


class _ArgumentKind(VariantKind[FormatArgument]):
    record = FormatArgument
    selector = "type"
    names: ClassVar = dict(enumerate(["Int", "UInt", "Float", "Double", "Text", "Gender"]))

    def __init__(self, site: Site, *, named: bool = False, int_type: str = "Int64Property") -> None:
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
            value = Text(value, flags=_CULTURE_INVARIANT)
        has_no_place = not self.site.catalog.versions.text_invariant_string
        if has_no_place and isinstance(value, Text) and value.history == "None" and value.source is not None:
            value = Text(value.source, "Base", value.flags, namespace="", key="")
        return super().check(value)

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

    def _options(self) -> Kind[Any]:
        site = self.site
        flag, digits = Bool32Kind(TypeName("BoolProperty"), site), site.plain("IntProperty")
        fields: dict[str, Kind[Any]] = {"always_sign": flag} if site.catalog.versions.text_always_sign else {}
        fields |= {"use_grouping": flag, "rounding_mode": site.plain("Int8Property")}
        fields |= {name: digits for name in NumberFormat.__struct_fields__ if name.endswith("_digits")}
        options = RecordKind(TypeName("NumberFormat"), site, NumberFormat, fields)
        return OptionalKind(TypeName("OptionalProperty"), site, options)
