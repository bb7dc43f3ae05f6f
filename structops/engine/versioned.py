"""Describing a native struct whose fields depend on the engine's release, or on the fields before them.

The engine decides by custom versions, which most cooked packages do not state. So these go by the release.
"""

import copy
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from archives.errors import DecodeError, EncodeError, within
from archives.memory import Reader, Writer
from archives.versions import ENGINES, Versions
from structops.core.bag import Bag
from structops.core.catalog import PropertySite
from structops.core.frozen import is_frozen
from structops.core.kind import Kind, Strategies
from structops.core.port_flags import STRICT, PortFlags
from structops.core.record import Record, RecordKind, engine_name
from structops.core.tagged_struct import TaggedStruct
from structops.core.type_name import TypeName
from structops.kinds.arrays import ListKind
from structops.kinds.numbers import Bool32Kind
from structops.kinds.structs import NATIVES, Native

Release = tuple[int, int]
# A type as text, or what makes its kind.
Part = str | Callable[[PropertySite], Kind[Any]]
BOOL, BYTE, INT, UINT = "BoolProperty", "ByteProperty", "IntProperty", "UInt32Property"
FLOAT, NAME, STRING, OBJECT = "FloatProperty", "NameProperty", "StrProperty", "ObjectProperty"
ENGINE, MOVIE_SCENE = "/Script/Engine", "/Script/MovieScene"


class VersionedField(NamedTuple):
    """A part that is stored only in some releases, and only if `when` holds for the fields before it."""

    part: Part
    when: Callable[[Any], object] | None = None
    since: Release = (0, 0)
    before: Release = (99, 0)


def release_of(site: PropertySite) -> Release:
    """Where the engine's number is missing or a game's own, the first release with such package versions.

    Outside packages, one catalog serves many releases, and these structs take their newest form.
    """
    versions = site.catalog.versions
    if not versions.policies:
        return max(ENGINES.values())
    if (stated := (versions.engine.major, versions.engine.minor)) in ENGINES.values():
        return stated
    for engine, release in ENGINES.items():
        stock = Versions.of_engine(engine)
        if (stock.ue4, stock.ue5) >= (versions.ue4, versions.ue5):
            return release
    return max(ENGINES.values())


def kind_of_part(part: Part, site: PropertySite) -> Kind[Any]:
    if callable(part):
        return part(site)
    return Bool32Kind(TypeName(part), site) if part == BOOL else site.plain(part)


def changed_in(release: Release, old: Part, new: Part) -> Part:
    return lambda site: kind_of_part(new if release_of(site) >= release else old, site)


def listed(part: Part) -> Part:
    def make(site: PropertySite) -> Kind[Any]:
        kind = ListKind(TypeName("ArrayProperty"), site, kind_of_part(part, site))
        kind.holds_tags = kind.element.holds_tags
        return kind

    return make


def properties(label: str) -> Part:
    """A property list inside the native bytes, tagged or unversioned as the package is."""
    return lambda site: _Properties(TypeName("StructProperty"), site, site.catalog.layout(label))


def fixed(part: Part, value: object, otherwise: str) -> Part:
    """A field for whose other values the layout is not known."""
    return lambda site: _Fixed(kind_of_part(part, site), value, otherwise)


class VersionedRecord:
    """A record's class and its fields in the order that they are stored. It is itself a Part."""

    def __init__(self, name: str, /, **fields: Part | VersionedField) -> None:
        self._name = name
        self._fields = {
            key: one if isinstance(one, VersionedField) else VersionedField(one) for key, one in fields.items()
        }
        self._record: Any = msgspec.defstruct(name, [(key, Any, None) for key in fields], bases=(Record,))

    def __call__(self, site: PropertySite) -> Kind[Any]:
        return self._kind(TypeName(self._name), site)

    def register(self, *packages: str) -> None:
        NATIVES[self._name] = Native(packages, self._kind)

    def _kind(self, type_name: TypeName, site: PropertySite) -> Kind[Any]:
        release = release_of(site)
        stored = {key: one for key, one in self._fields.items() if one.since <= release < one.before}
        kinds = {key: kind_of_part(one.part, site) for key, one in stored.items()}
        conditions = {key: one.when for key, one in stored.items() if one.when}
        kind = (
            _Conditional(type_name, site, self._record, kinds, conditions)
            if conditions
            else ZeroByDefault(type_name, site, self._record, kinds)
        )
        kind.holds_tags = any(part.holds_tags for part in kinds.values())
        return kind


class ZeroByDefault(RecordKind[Any]):
    """A declared field's default has the newest form, so values of other releases' forms are compared and copied."""

    def default(self) -> Any:
        return self.zero()

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        a, b = self.own(a), self.own(b)
        try:
            return super().identical(self.check(a), self.check(b), flags)
        except EncodeError:
            return bool(a == b)

    def copy(self, value: Any) -> Any:
        return super().copy(value) if is_frozen(value) else copy.deepcopy(self.own(value))


class _Conditional(ZeroByDefault):
    """A field that is not stored holds its zero."""

    def __init__(
        self,
        type_name: TypeName,
        site: PropertySite,
        record: Any,
        fields: Mapping[str, Kind[Any]],
        conditions: Mapping[str, Callable[[Any], object]],
    ) -> None:
        super().__init__(type_name, site, record, fields)
        self.size, self._conditions = None, conditions

    def _is_stored(self, name: str, value: Any) -> bool:
        return name not in self._conditions or bool(self._conditions[name](value))

    def read(self, ar: Reader) -> Any:
        value = self.record()
        for name, kind in self.fields.items():
            with within(f".{engine_name(name)}"):
                setattr(value, name, kind.read(ar) if self._is_stored(name, value) else kind.zero())
        return value

    def write(self, ar: Writer, value: Any) -> None:
        value = self.check(value)
        for name, kind in self.fields.items():
            with within(f".{engine_name(name)}"):
                if self._is_stored(name, value):
                    kind.write(ar, getattr(value, name))
                elif not kind.identical(getattr(value, name), kind.zero(), STRICT):
                    raise EncodeError("with the other fields as they are, the file has no place for this one")

    def strategy(self, st: Strategies, depth: int) -> Any:
        def storable(value: Any) -> Any:
            for name in self._conditions:
                if not self._is_stored(name, value):
                    setattr(value, name, self.fields[name].zero())
            return value

        return super().strategy(st, depth).map(storable)


class _Properties(TaggedStruct):
    def copy(self, value: Bag) -> Bag:
        return self.check(value)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.builds(self.zero)


class _Fixed(Kind[Any]):
    def __init__(self, kind: Kind[Any], value: object, otherwise: str) -> None:
        super().__init__(kind.type, kind.site)
        self._kind, self._value, self._otherwise, self.size = kind, value, otherwise, kind.size

    def zero(self) -> Any:
        return self._value

    def check(self, value: Any) -> Any:
        if self._kind.check(value) != self._value:
            raise EncodeError(self._otherwise)
        return self._value

    def read(self, ar: Reader) -> Any:
        start = ar.pos
        if self._kind.read(ar) != self._value:
            raise DecodeError(self._otherwise, offset=start)
        return self._value

    def write(self, ar: Writer, value: Any) -> None:
        self._kind.write(ar, self.check(value))

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.just(self._value)
