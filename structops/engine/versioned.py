"""Describing a native struct whose fields depend on the file's versions, or on the fields before them."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec

from archives.errors import DecodeError, EncodeError, within
from archives.memory import Reader, Writer
from archives.versions import Change, Versions, has_change
from structops.core.catalog import PropertySite
from structops.core.frozen import is_frozen
from structops.core.kind import Child, Kind, Strategies
from structops.core.port_flags import STRICT, PortFlags
from structops.core.record import Record, RecordKind, engine_name
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.engine.parts import Part, kind_of_part
from structops.kinds.containers import ForwardingKind
from structops.kinds.structs import NATIVES, Native

ENGINE, MOVIE_SCENE = "/Script/Engine", "/Script/MovieScene"


class VersionedField(NamedTuple):
    """A part that is stored only in some files, and only if `when` holds for the fields before it."""

    part: Part
    when: Callable[[Any], object] | None = None
    since: Change | None = None
    before: Change | None = None
    only_in: Callable[[Versions], bool] | None = None

    def is_in(self, versions: Versions) -> bool:
        is_in_time = not self.since or has_change(versions, self.since)
        is_gone = self.before and has_change(versions, self.before)
        return is_in_time and not is_gone and (not self.only_in or self.only_in(versions))


class ChosenField(NamedTuple):
    """A field whose type follows from the fields before it. A record has at most one."""

    key: Callable[[Any], Hashable]
    # The part for a key, or None if the field is then not stored. It raises KeyError if the layout is not known.
    part: Callable[[Any], Part | None]


def in_editor(versions: Versions) -> bool:
    return not versions.is_cooked


class VersionedRecord:
    """A record's class and its fields in the order that they are stored. It is itself a Part."""

    def __init__(
        self, name: str, record: type[Record] | None = None, /, **fields: Part | VersionedField | ChosenField
    ) -> None:
        self._name = name
        self._fields = {key: one if isinstance(one, tuple) else VersionedField(one) for key, one in fields.items()}
        self._record: Any = record or msgspec.defstruct(name, [(key, Any, None) for key in fields], bases=(Record,))

    def __call__(self, site: PropertySite) -> Kind[Any]:
        return self.kind(TypeName(self._name), site)

    def register(self, *packages: str, since: Change | None = None) -> None:
        NATIVES[self._name] = Native(packages, self.kind, since=since)

    def kind(self, type_name: TypeName, site: PropertySite) -> Kind[Any]:
        make = partial(self._plain_kind, type_name, site)
        for name, chosen in self._fields.items():
            if isinstance(chosen, ChosenField):
                return _Choosing(make(None, takewhile(name.__ne__, self._fields)), name, chosen, make)
        return make(None)

    def _plain_kind(
        self, type_name: TypeName, site: PropertySite, chosen: Part | None, names: Iterable[str] | None = None
    ) -> "ZeroByDefault":
        stored = {}
        for name in self._fields if names is None else names:
            field = self._fields[name]
            if isinstance(field, VersionedField) and field.is_in(site.catalog.versions):
                stored[name] = field
            elif isinstance(field, ChosenField) and chosen:
                stored[name] = VersionedField(chosen)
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

    def read_fields(self, ar: Reader, value: Any, first: int = 0) -> Any:
        """Read into `value`, which already has the fields before `first`."""
        for name, kind in list(self.fields.items())[first:]:
            with within(f".{engine_name(name)}"):
                setattr(value, name, kind.read(ar) if self._is_stored(name, value) else kind.zero())
        return value

    def take_fields(self, value: Any, conversion: str) -> Any:
        """A record of this kind's fields, from a value that may have more."""
        if isinstance(value, Mapping):
            names = {spelling for key, name in self._attributes.items() for spelling in (key.lower(), name)}
            given = self._by_attribute({key: item for key, item in value.items() if str(key).lower() in names})
        elif isinstance(value, self.record | list | tuple):
            given = dict(zip(self.record.__struct_fields__, value, strict=False))
        else:
            raise self.needs(f"a {self.record.__name__}", value)
        return self._build(self._by_attribute({name: given[name] for name in self.fields if name in given}), conversion)

    def _is_stored(self, name: str, value: Any) -> bool:
        return True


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
        return self.read_fields(ar, self.record())

    def _by_attribute(self, members: Mapping[Any, Any]) -> dict[str, Any]:
        """A field that is not always stored may be left out."""
        given = {self._attribute(key, EncodeError) for key in members}
        absent = {name: self.fields[name] for name in self._conditions if name not in given}
        zeros = {name: kind.to_json(kind.zero(), JsonOutput(plain=True)) for name, kind in absent.items()}
        return super()._by_attribute({**members, **zeros})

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


class _Choosing(ForwardingKind[Any]):
    """A record with a ChosenField. `head` is the kind of the fields before that one."""

    holds_tags = True

    def __init__(
        self, head: ZeroByDefault, name: str, chosen: ChosenField, make: Callable[[Part | None], ZeroByDefault]
    ) -> None:
        super().__init__(head.type, head.site)
        self._head, self._name, self._key = head, engine_name(name), chosen.key
        self._kind_for_key = cache(lambda key: make(chosen.part(key)))

    def kind_for(self, value: Any, conversion: str = "check") -> ZeroByDefault:
        return self._after(self._head.take_fields(value, conversion), EncodeError)

    def _after(self, head: Any, error: Callable[[str], Exception]) -> ZeroByDefault:
        try:
            return self._kind_for_key(self._key(head))
        except KeyError as unknown:
            raise error(f"the layout of the {self._name} of a {self.type} is not known for {unknown}") from None

    def zero(self) -> Any:
        return self._after(self._head.zero(), EncodeError).zero()

    def check(self, value: Any) -> Any:
        return self.kind_for(value).check(value)

    def own(self, value: Any) -> Any:
        return value if isinstance(value, self._head.record) else self.check(value)

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        return (kind := self.kind_for(a)) is self.kind_for(b) and kind.identical(a, b, flags)

    def copy(self, value: Any) -> Any:
        return self.check(value)

    def read(self, ar: Reader) -> Any:
        start = ar.pos
        with ar.nested():
            value = self._head.read(ar)
            return self._after(value, partial(DecodeError, offset=start)).read_fields(ar, value, len(self._head.fields))

    def write(self, ar: Writer, value: Any) -> None:
        self.kind_for(value).write(ar, value)

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return self.kind_for(value).to_json(value, out)

    def from_json(self, data: object) -> Any:
        return self.kind_for(data, "from_json").from_json(data)

    def children(self, value: Any) -> Iterator[Child]:
        return self.kind_for(value).children(value)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.builds(self.zero)
