"""StructProperty: which layout a struct's name stands for.

A struct that is registered as native has a layout of its own. Any other is taken to be tagged; if its bytes say
otherwise it is a game's own native struct, and stays opaque.
"""

from collections import UserDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from archives.errors import DecodeError, EncodeError, SchemaError, quote, suggest
from archives.memory import Reader, Writer
from archives.versions import Change, has_change
from structops.core.bag import Bag, shape_of
from structops.core.catalog import Catalog, PropertySite
from structops.core.kind import Child, Kind, Strategies
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.format import read_tag
from structops.core.tags.misspelt import MisspeltTypeError
from structops.core.type_name import TypeName, struct_type
from structops.core.type_table import JsonOutput
from structops.kinds.containers import ForwardingKind

TAGGED_HINT = "tagged"
CORE = "/Script/CoreUObject"


class Native(NamedTuple):
    """An engine struct with its own serializer."""

    # The packages that have held it, the newest first. A struct of that name from another package is a game's own.
    packages: Sequence[str]
    make: Callable[[TypeName, PropertySite], Kind[Any]]
    # The Python class whose values are of this struct unless something says otherwise.
    value_class: type | None = None
    # The same struct at each width, for a game whose vectors are not as wide as its version says.
    other_widths: Sequence[str] = ()
    may_be_tagged: bool = True
    # When it gained its serializer. In older files it is tagged.
    since: Change | None = None


class _Natives(UserDict[str, Native]):
    """Few saves have the structs of assets, so those are registered only when one may be wanted."""

    # A glance at a name, and the function that registers them.
    _deferred: tuple[Callable[[str], bool], Callable[[], object]] | None = None

    def defer(self, may_have: Callable[[str], bool], register: Callable[[], object]) -> None:
        self._deferred = may_have, register

    def with_classes(self) -> list[tuple[str, Native]]:
        """None of the deferred ones has a class."""
        return [pair for pair in list(self.data.items()) if pair[1].value_class]

    def __contains__(self, name: object) -> bool:
        if isinstance(name, str) and (deferred := self._deferred) and deferred[0](name):
            deferred[1]()
        return name in self.data

    def __getitem__(self, name: str) -> Native:
        self.__contains__(name)
        return self.data[name]

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __iter__(self) -> Iterator[str]:
        if deferred := self._deferred:
            deferred[1]()
        return iter(self.data)


NATIVES = _Natives()
# Structs that are tagged, but that some games store as one of these natives.
SOMETIMES_NATIVE: dict[str, Sequence[str]] = {}
# The natives to try for a struct that the tag does not name. Each has a test of whether values look like it.
GUESSES: dict[str, Callable[[Sequence[Any]], float]] = {}


class StructKind(TaggedStruct, tag="StructProperty"):
    @classmethod
    def from_type(cls, type_name: TypeName, site: PropertySite) -> Kind[Any]:
        if hint := site.take_hint():
            type_name = type_name.read_as(_hinted_reading(hint, type_name, site))
        label = type_name.reading or type_name.param(0).name
        if not label:
            return UnnamedStructKind(type_name, site)
        if label in site.catalog.natives:
            return site.catalog.natives[label](type_name, site)
        native = NATIVES.get(label) if type_name.reading else native_for(type_name)
        is_too_old = native and native.since and not has_change(site.catalog.versions, native.since)
        if native is None or (is_too_old and not type_name.reading):
            layout = site.catalog.layout(label, site.hints)
            if layout.type is None and type_name.params:
                layout.type = type_name
            tagged = cls(type_name, site, layout)
            if not type_name.reading:
                tagged.other_readings = [label] if native else SOMETIMES_NATIVE.get(label, ())
            return tagged
        kind = native.make(type_name, site)
        kind.native = True
        kind.weigh = GUESSES.get(type_name.reading)
        if not type_name.reading and native.may_be_tagged:
            kind.other_readings = [*native.other_widths, _tagged_reading(type_name, site)]
        return kind

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        if isinstance(value, Bag):
            return shape_of(value).layout.type
        for name, native in NATIVES.with_classes():
            if native.value_class and isinstance(value, native.value_class):
                return struct_type(name)
        return None

    @classmethod
    def complete(cls, type_name: TypeName, catalog: Catalog) -> TypeName:
        if type_name.reading and not type_name.params:
            if not catalog.versions.complete_type_names:
                return type_name
            if type_name.reading in NATIVES:
                type_name = struct_type(type_name.reading)
        named = type_name.param(0)
        native = native_for(type_name)
        if native and not named.params and catalog.versions.complete_type_names:
            return type_name.of(*catalog.full_names.get(named.name, [named.of(TypeName(native.packages[0]))]))
        return catalog.with_package(type_name)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.builds(self.zero)

    def explain(self, error: DecodeError, ar: Reader) -> DecodeError:
        if error.path or ar.untagged or ar.depth >= ar.limits.depth or _starts_with_tag(ar, ar.pos):
            return error
        cause = f"{self.layout.label} is not stored as tagged properties, and its own layout is not known"
        return DecodeError(cause, offset=ar.pos)


def _starts_with_tag(ar: Reader, start: int) -> bool:
    try:
        read_tag(ar.window(start, ar.end))
    except DecodeError as error:
        return isinstance(error, MisspeltTypeError)
    return True


def native_for(type_name: TypeName) -> Native | None:
    """The engine's own struct that a type names, if it is not a game's struct of the same name."""
    named = type_name.param(0)
    native = NATIVES.get(named.name)
    # Only a Blueprint struct has a GUID.
    is_the_engines = native and len(type_name.params) == 1 and named.param(0).name in ("", *native.packages)
    return native if is_the_engines else None


def _tagged_reading(type_name: TypeName, site: PropertySite) -> str:
    """A label for the struct that no native has: all of these contain a dot."""
    return f"{type_name.param(0).name}.tagged" if type_name.params else site.label


def _hinted_reading(hint: str, type_name: TypeName, site: PropertySite) -> str:
    if hint == TAGGED_HINT:
        return _tagged_reading(type_name, site)
    if hint not in NATIVES:
        cause = f"the hint {quote(hint)} for {site.label} is neither a native struct nor {quote(TAGGED_HINT)}"
        raise SchemaError(cause, hint=suggest(hint, [TAGGED_HINT, *NATIVES]))
    return hint


class UnnamedStructKind(ForwardingKind[Any]):
    """The struct in a container whose tag does not name it.

    Reading tries the alternatives instead. An empty container keeps this kind, until a value is put into it. Then it
    holds what the same property does elsewhere in the file, or failing that what the value shows.
    """

    holds_tags = True

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        self.other_readings = [site.label, *GUESSES]
        self._settled: Kind[Any] | None = None

    @property
    def type(self) -> TypeName:
        return self._settled.type if self._settled else self._type

    def zero(self) -> Any:
        return self.kind_for({}).zero()

    def check(self, value: Any) -> Any:
        return self._settle(value, lambda kind: kind.check(value))

    def own(self, value: Any) -> Any:
        return self._settle(value, lambda kind: kind.own(value))

    def read(self, ar: Reader) -> Any:
        cause = "the tag does not name the struct, and no known layout fits"
        raise DecodeError(cause, offset=ar.pos, hint="a hint can say how to read it")

    def write(self, ar: Writer, value: Any) -> None:
        self._settle(value, lambda kind: kind.write(ar, value))

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return self._settle(value, lambda kind: kind.to_json(value, out))

    def from_json(self, data: object) -> Any:
        return self._settle(data, lambda kind: kind.from_json(data))

    def children(self, value: Any) -> Iterator[Child] | None:
        return self.kind_for(value).children(value)

    def _settle(self, value: object, action: Callable[[Kind[Any]], Any]) -> Any:
        kind = self.kind_for(value)
        result = action(kind)
        self._settled = kind
        return result

    def kind_for(self, value: object) -> Kind[Any]:
        if self._settled:
            return self._settled
        self.site.catalog.meet_every_tag()
        if self.site.found:
            return self.site.found
        if isinstance(value, Mapping):
            reading = self.site.label
        elif isinstance(value, str):
            reading = "Guid"
        elif inferred := StructKind.infer(value, self.site.catalog):
            reading = inferred.param(0).name
        else:
            raise EncodeError("the tag does not name this struct, so give a mapping, a Guid or an engine struct")
        return self.site.kind(self._type.read_as(reading))
