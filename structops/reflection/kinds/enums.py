"""Declared enums (UENUM), which are stored by the names of their entries."""

import enum
import keyword
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from archives.bits.archive import BitArchive
from archives.errors import EncodeError, SchemaError, quote, suggest
from archives.memory import Reader, Writer
from structops.core.catalog import PropertySite
from structops.core.json_schema import Definitions, JsonSchema
from structops.core.kind import Strategies
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor, field_name
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.redirects import FullName
from structops.reflection.fields import NO_META, Metadata
from structops.reflection.schema import DEFAULT_PACKAGE, register
from structops.reflection.session import ReportingKind, Session, session_of
from structops.reflection.spec import DeclaredType


class EnumOptions(NamedTuple):
    package: str
    name: str
    as_byte: bool = False
    scoped: bool = True
    underlying: str = "ByteProperty"
    metadata: Metadata = Metadata()


class Enum(enum.IntEnum):
    """The base for an enum that needs options. Any other Python enum can be a field's type too.

    `path` is its package and name on disk. `as_byte` stores it as a ByteProperty, as TEnumAsByte and Blueprints do.
    Without `scoped`, entries are stored as `Red` and not as `EColor::Red`, as those of a plain C++ enum are.
    `underlying` is its integer's property type, such as "IntProperty". `specifiers` and `meta` are kept for `reflect`.
    """

    def __init_subclass__(
        cls,
        path: str | None = None,
        as_byte: bool = False,
        scoped: bool = True,
        underlying: str = "ByteProperty",
        specifiers: Sequence[str] = (),
        meta: Mapping[str, str] = NO_META,
    ) -> None:
        super().__init_subclass__()
        package, _, name = (path or cls.__name__).rpartition(".")
        if not name:
            raise SchemaError(f"{cls.__name__}: the path must end in a name")
        options = EnumOptions(
            package or DEFAULT_PACKAGE, name, as_byte, scoped, underlying, Metadata.of(specifiers, meta)
        )
        cls.__options__ = options  # type: ignore[attr-defined]
        register(cls)


def entry_name(member: str) -> str:
    """An entry's name on disk. Python's `None_` stands for `None`."""
    return member[:-1] if member.endswith("_") and keyword.iskeyword(member[:-1]) else member


def can_be_member(name: str) -> bool:
    """Whether Python's enum takes this name as an entry's, and leaves it as it is."""
    is_special = name == "mro" or (name.startswith("_") and (name.endswith("_") or "__" in name))
    return name.isidentifier() and not keyword.iskeyword(name) and not is_special


def _is_max(entry: enum.Enum) -> bool:
    return entry.name.rpartition("_")[2].upper() == "MAX"


def options_of(cls: type[enum.Enum]) -> EnumOptions:
    return getattr(cls, "__options__", None) or EnumOptions(DEFAULT_PACKAGE, cls.__name__)


def enum_spec(cls: type[enum.Enum]) -> DeclaredType:
    if issubclass(cls, enum.Flag) or not len(cls):
        raise SchemaError(f"{cls.__name__} is stored by its entry's name, so it needs entries and cannot be a Flag")
    options = options_of(cls)
    named = TypeName(options.name, (TypeName(options.package),))
    parameters = (named,) if options.as_byte else (named, TypeName(options.underlying))
    type_name = TypeName("ByteProperty" if options.as_byte else "EnumProperty", parameters)
    return DeclaredType(type_name, lambda type_name, site: DeclaredEnumKind(type_name, site, cls), cls=cls)


class DeclaredEnumKind(ReportingKind):
    def __init__(self, type_name: TypeName, site: PropertySite, cls: type[enum.Enum]) -> None:
        super().__init__(type_name, site)
        self.cls = cls
        options = options_of(cls)
        self._prefix = f"{options.name}::" if options.scoped else ""
        self._by_name = {entry_name(name).lower(): entry for name, entry in cls.__members__.items()}

    def zero(self) -> Any:
        return next((entry for entry in self.cls if entry.value == 0), next(iter(self.cls)))

    def check(self, value: Any) -> Any:
        if not isinstance(value, self.cls):
            raise self.needs(f"an entry of {self.cls.__name__}", value)
        return value

    def copy(self, value: Any) -> Any:
        return value

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.sampled_from(self.cls)

    def read(self, ar: Reader) -> Any:
        start = ar.pos
        return self.entry_named(ar.name(), session_of(ar), start)

    def entry_named(self, stored: str, session: Session, offset: int | None = None) -> Any:
        name = old = stored.rpartition("::")[2]
        if (
            session.redirects
            and (name := session.redirects.entry(FullName(name=options_of(self.cls).name), old)) != old
        ):
            session.note("renamed", f"{old} is now {name}")
        if name.lower() in self._by_name:
            return self._by_name[name.lower()]
        session.lose(
            f"{self.cls.__name__} has no entry {quote(name)}", offset, suggest(name, self.cls.__members__) or ""
        )
        return self._unknown()

    def entry_numbered(self, number: int, session: Session) -> Any:
        entry = next((entry for entry in self.cls if entry.value == number), None)
        if entry is None:
            session.lose(f"{self.cls.__name__} has no entry numbered {number}")
        return self._unknown() if entry is None else entry

    def _unknown(self) -> Any:
        """The engine gives the MAX entry, which a Python enum need not have."""
        return next(filter(_is_max, self.cls), self.zero())

    def write(self, ar: Writer, value: Any) -> None:
        ar.name(self._prefix + entry_name(self.check(value).name))

    @cached_property
    def net_numbers(self) -> dict[Any, int]:
        """Each entry's value, or its position if the values are not those of a C++ enum."""
        are_numbers = all(isinstance(entry.value, int) and entry.value >= 0 for entry in self.cls)
        return {entry: entry.value if are_numbers else position for position, entry in enumerate(self.cls)}

    @cached_property
    def _net_entries(self) -> dict[int, Any]:
        return {number: entry for entry, number in self.net_numbers.items()}

    def net(self, ar: BitArchive, value: Any) -> Any:
        last = max(self._net_entries)
        has_max = _is_max(self._net_entries[last])
        number = ar.enum(last if has_max else last + 1, self.net_numbers[self.check(value)])
        if number not in self._net_entries:
            raise ar.error(f"{self.cls.__name__} has no entry numbered {number}")
        return self._net_entries[number]

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return self._prefix + entry_name(self.check(value).name)

    def from_json(self, data: object) -> Any:
        if not isinstance(data, str):
            raise self.needs("the name of an entry", data)
        name = data.rpartition("::")[2]
        if name.lower() not in self._by_name:
            raise EncodeError(
                f"{self.cls.__name__} has no entry {quote(name)}", hint=suggest(name, self.cls.__members__)
            )
        return self._by_name[name.lower()]

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return {"type": "string", "enum": [self.to_json(entry, JsonOutput()) for entry in self.cls]}

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        return field_name(entry_name(self.check(value).name))

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return self.from_json(cursor.string())
