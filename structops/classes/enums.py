"""Declared enums (UENUM), which are stored by the names of their entries."""

import enum
from typing import Any, NamedTuple

from archives.errors import DecodeError, EncodeError, SchemaError, quote, suggest
from archives.memory import Reader, Writer
from structops.classes.schema import DEFAULT_PACKAGE, register
from structops.classes.spec import Spec
from structops.core.catalog import Site
from structops.core.cursor import Cursor, field_name
from structops.core.json_types import JsonOutput
from structops.core.kind import Kind, Strategies
from structops.core.port_flags import PortFlags
from structops.core.type_name import TypeName


class EnumOptions(NamedTuple):
    package: str
    name: str
    as_byte: bool = False
    scoped: bool = True


class Enum(enum.IntEnum):
    """The base for an enum that needs options. Any other Python enum can be a field's type too.

    `path` is its package and name on disk. `as_byte` stores it as a ByteProperty, as TEnumAsByte and Blueprints do.
    Without `scoped`, entries are stored as `Red` and not as `EColor::Red`, as those of a plain C++ enum are.
    """

    def __init_subclass__(cls, path: str | None = None, as_byte: bool = False, scoped: bool = True) -> None:
        super().__init_subclass__()
        package, _, name = (path or cls.__name__).rpartition(".")
        if not name:
            raise SchemaError(f"{cls.__name__}: the path must end in a name")
        cls.__options__ = EnumOptions(package or DEFAULT_PACKAGE, name, as_byte, scoped)  # type: ignore[attr-defined]
        register(cls)


def options_of(cls: type[enum.Enum]) -> EnumOptions:
    return getattr(cls, "__options__", None) or EnumOptions(DEFAULT_PACKAGE, cls.__name__)


def enum_spec(cls: type[enum.Enum]) -> Spec:
    if issubclass(cls, enum.Flag) or not len(cls):
        raise SchemaError(f"{cls.__name__} is stored by its entry's name, so it needs entries and cannot be a Flag")
    options = options_of(cls)
    named = TypeName(options.name, (TypeName(options.package),))
    underlying = TypeName("ByteProperty")
    type_name = underlying.of(named) if options.as_byte else TypeName("EnumProperty", (named, underlying))
    return Spec(type_name, lambda type_name, site: DeclaredEnumKind(type_name, site, cls), cls=cls)


class DeclaredEnumKind(Kind[Any]):
    def __init__(self, type_name: TypeName, site: Site, cls: type[enum.Enum]) -> None:
        super().__init__(type_name, site)
        self.cls = cls
        options = options_of(cls)
        self._prefix = f"{options.name}::" if options.scoped else ""
        self._by_name = {name.lower(): entry for name, entry in cls.__members__.items()}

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
        try:
            return self.from_json(ar.name())
        except EncodeError as error:
            raise DecodeError(error.cause, offset=start, hint=error.hint) from None

    def write(self, ar: Writer, value: Any) -> None:
        ar.name(self._prefix + self.check(value).name)

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return self._prefix + self.check(value).name

    def from_json(self, data: object) -> Any:
        if not isinstance(data, str):
            raise self.needs("the name of an entry", data)
        name = data.rpartition("::")[2]
        if name.lower() not in self._by_name:
            raise EncodeError(
                f"{self.cls.__name__} has no entry {quote(name)}", hint=suggest(name, self.cls.__members__)
            )
        return self._by_name[name.lower()]

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        return field_name(self.check(value).name)

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return self.from_json(cursor.string())
