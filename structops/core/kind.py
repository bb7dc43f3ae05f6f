"""Kind (the engine's FProperty): one class holds every operation on one type of value.

A subclass that gives `tag=` is found by that type name in any tag, so adding a kind is adding its class. An instance
belongs to one file's catalog, whose versions it may consult once, when it is built. What only the library's own
kinds override is in `kind_base.py`.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from archives.errors import DecodeError, EncodeError, SchemaError, describe, steps_of
from archives.io.json_text import dump_json, load_json
from archives.memory import Reader, Writer
from structops.core.kind_base import KindBase
from structops.core.paths import PathError, Step
from structops.core.port_flags import PortFlags
from structops.core.tags.misspelt import LIKELY_DAMAGE, is_one_letter_off
from structops.core.text_cursor import Cursor, quote_text
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from archives.bits.archive import BitArchive
    from structops.core.catalog import Catalog, PropertySite

T = TypeVar("T")
# A value inside another: its step as a path spells it, its kind, and the value.
Child = tuple[str, "Kind[Any]", Any]
# For `map_parts`: makes a new part from its step, its kind, its value and the kind that it is to have.
PartMapper = Callable[[str, "Kind[Any]", Any, "Kind[Any]"], Any]
# Makes a new value once its kind is known.
Maker = Callable[["Kind[Any]"], Any]

# The module `hypothesis.strategies`, which is passed in because it is optional and slow to import.
Strategies = Any

KINDS: dict[str, type[Kind[Any]]] = {}


class Kind(KindBase[T], ABC):
    """The type of a property or an element. Subclasses define `zero`, `read`, `write` and `check` at least."""

    tag: ClassVar[str]
    # The number of bytes that every value takes, if that is fixed.
    size: int | None = None
    # The kinds of the values that one of these is made of: an array's element, a map's key and value, a record's
    # fields. A struct's properties are not listed, since they may lead back to the struct.
    parts: Sequence[Kind[Any]] = ()
    # Whether there may be tags, and so opaque values, anywhere inside a value.
    holds_tags = False
    # Whether there may be strong references to objects anywhere inside a value.
    holds_objects = False
    # Whether a 5.4 tag for this kind is flagged as natively serialized.
    native = False
    # Whether `net` rounds values.
    is_quantized = False

    def __init_subclass__(cls, tag: str | Iterable[str] = ()) -> None:
        super().__init_subclass__()
        names = [tag] if isinstance(tag, str) else list(tag)
        for name in names:
            if name in KINDS and KINDS[name].__module__.startswith("structops."):
                raise SchemaError(f"{cls.__name__} cannot replace the built-in kind for {name}")
        if names:
            cls.tag = names[0]
            KINDS.update(dict.fromkeys(names, cls))

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        self._type = type_name
        self.site = site

    def __repr__(self) -> str:
        return f"<Kind {self.type}>"

    # Types

    @classmethod
    def from_type(cls, type_name: TypeName, site: PropertySite) -> Kind[Any]:
        """The kind for a type that names this class."""
        return cls(type_name, site)

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        """The type of a new property that holds `value`, if this kind is the natural one for it."""
        return None

    @classmethod
    def complete(cls, type_name: TypeName, catalog: Catalog) -> TypeName:
        """A type that a user wrote, with whatever else this file's tags have to state."""
        return type_name

    @property
    def type(self) -> TypeName:
        return self._type

    # Values

    @abstractmethod
    def zero(self) -> T:
        """A new value of all zeros."""

    @abstractmethod
    def check(self, value: Any) -> T:
        """A copy of `value` in this kind's own form, or an EncodeError that says why it does not fit."""

    def own(self, value: Any) -> T:
        """`value` itself if it is in this kind's own form, else as `check`. A user can put anything into a list."""
        return self.check(value)

    def default(self) -> T:
        """A new value as its constructor leaves it."""
        return self.zero()

    def identical(self, a: T, b: T, flags: PortFlags) -> bool:
        return bool(a == b)

    def copy(self, value: T) -> T:
        return copy.deepcopy(value)

    def map_parts(self, value: T, function: PartMapper, into: Self) -> T:
        """A new value of the kind `into`, which is this type in another file, with each part made by `function`."""
        return into.check(value)

    def strategy(self, st: Strategies, depth: int) -> SearchStrategy[T]:
        """Values to test with, edge cases included. `depth` counts the structs around them."""
        raise SchemaError(f"{type(self).__name__} does not define strategy, so values cannot be generated for it")

    def needs(self, what: str, value: object, hint: str | None = None) -> EncodeError:
        """The error for a value of the wrong sort."""
        return EncodeError(f"{self.type} needs {what}, got {describe(value)}", hint=hint)

    # Bytes

    @abstractmethod
    def read(self, ar: Reader) -> T: ...

    @abstractmethod
    def write(self, ar: Writer, value: T) -> None:
        """Write a value. It may not have been checked, since a user can put anything into a list."""

    # Bits (NetSerializeItem)

    def net(self, ar: BitArchive, value: T) -> T:
        """Load or save a value. Loading is given the current one, which it must not change.

        A kind with no form of its own gets its bytes, after their number.
        """
        if ar.saving:
            writer = self.site.catalog.writer()
            self.write(writer, self.own(value))
            ar.raw(ar.packed_int(writer.tell()), bytes(writer))
            return value
        reader = Reader(ar.raw(ar.packed_int()), self.site.catalog.versions)
        try:
            value = self.read(reader)
        except DecodeError as error:
            raise ar.error(error.cause).within(steps_of(error)) from None
        if reader.remaining:
            raise ar.error(f"{self.type} leaves {reader.remaining} of its bytes unread")
        return value

    # JSON

    def to_json(self, value: T, out: JsonOutput) -> object:
        return value

    def from_json(self, data: object) -> T:
        return self.check(data)

    # Property text (ExportText and ImportText). A kind with no form of its own gets its JSON, in quotes.

    def export_text(self, value: T, default: T | None, flags: PortFlags) -> str:
        return quote_text(dump_json(self.to_json(value, JsonOutput(plain=True))))

    def import_text(self, cursor: Cursor, current: T | None, flags: PortFlags) -> T:
        """Read a value. Whatever the text leaves out stays as in `current`, which may be changed in place."""
        return self.from_json(load_json(cursor.string()))

    # Paths

    def children(self, value: T) -> Iterator[Child] | None:
        """The values inside this one, or None if it is a single value."""
        return None

    def child(self, value: T, step: Step) -> tuple[Kind[Any], Any]:
        raise self._single_value()

    def put(self, value: T, step: Step, child: Any) -> None:
        """Store a checked value at a step that `child` has accepted."""
        raise self._single_value()

    def insert(self, value: T, step: Step, make: Maker, type_name: TypeName | None) -> None:
        raise PathError(f"nothing can be added to {self.type}")

    def remove(self, value: T, step: Step) -> None:
        raise PathError(f"nothing can be removed from {self.type}")

    def _single_value(self) -> PathError:
        return PathError(f"{self.type} has nothing inside it")


class UnknownKind(Kind[Any]):
    """A type that no class claims. Its values stay opaque."""

    def zero(self) -> Any:
        raise self._cannot_encode()

    def check(self, value: Any) -> Any:
        raise self._cannot_encode()

    def read(self, ar: Reader) -> Any:
        is_misspelt = any(is_one_letter_off(self.type.name, known) for known in KINDS)
        cause = f"{self.type} is not a known type" + (f" ({LIKELY_DAMAGE})" if is_misspelt else "")
        raise DecodeError(cause, offset=ar.pos)

    def write(self, ar: Writer, value: Any) -> None:
        raise self._cannot_encode()

    def _cannot_encode(self) -> EncodeError:
        return EncodeError(f"{self.type} is not a known type, so it can hold only opaque bytes")
