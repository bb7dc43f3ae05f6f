"""For generated modules: the engine's own structs and classes, whose defaults nothing but the engine knows.

A field of one is *known* once it has been loaded or given a value. The others read as zero and are never written, so
the engine gives them its own defaults. A known one is written even if it is zero, since the default may not be.
"""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar, get_args

from archives.errors import member_step, within
from archives.memory import Reader, Writer
from archives.versions import NEWEST
from structops.classes.base import Struct
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.catalog import PropertySite
from structops.core.port_flags import PortFlags
from structops.core.tags.format import TagFields
from structops.core.text_cursor import Cursor, bracket, field_name
from structops.core.type_name import NO_TYPE, TypeName, struct_type
from structops.core.type_table import JsonOutput
from structops.delta.loaded_tags import LoadedTag, LoadedTags
from structops.delta.tagged import save_tagged
from structops.engine.geometry import Vector
from structops.net.quantize import QuantizedVectorKind
from structops.reflection.engine_types import CPP_ENGINE
from structops.reflection.fields import Double, Float, PropFlag, prop
from structops.reflection.schema import BoundField, Field, Schema, unregister
from structops.reflection.session import session_of
from structops.reflection.spec import DeclaredType

_GIVEN = "__given__"


class EngineDefaults:
    """The first base of an engine struct or class. It notices the fields that are given a value."""

    __slots__ = ()
    __schema__: ClassVar[Schema]

    def __init__(self, /, **values: Any) -> None:
        self.__schema__.initialize(self, dict(values))
        _give(self, *values)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        _give(self, name)


def _give(instance: Any, *attributes: str) -> None:
    schema = instance.__schema__
    if not schema.is_object:
        vars(instance)[_GIVEN] = vars(instance).get(_GIVEN, frozenset()).union(attributes)
    elif engine := next((one for one in schema.lineage if CPP_ENGINE in one.metadata.meta), None):
        _as_if_loaded(instance, [field for field in engine.fields if field.attribute in attributes])


def _as_if_loaded(instance: Any, fields: list[Field]) -> None:
    """A field that was loaded is saved whatever its value."""
    loaded = instance.__loaded__ or LoadedTags(NEWEST, ())
    have = _loaded_names(instance)
    if new := [LoadedTag(TagFields(one.name, NO_TYPE), NO_TYPE) for one in fields if one.name.lower() not in have]:
        object.__setattr__(instance, "__loaded__", LoadedTags(loaded.versions, (*loaded.tags, *new), loaded.numbered))


def _loaded_names(instance: Any) -> set[str]:
    return (
        {tag.fields.name.lower() for tag in instance.__loaded__.tags if tag.bound_as} if instance.__loaded__ else set()
    )


class EngineStructKind(DeclaredStructKind):
    def __init__(self, type_name: TypeName, site: PropertySite, schema: Schema) -> None:
        super().__init__(type_name, site, schema)
        self._is_only_tagged = False  # Generated code would go by the zeros.

    def _known(self, value: Any) -> set[str]:
        given, loaded = vars(value).get(_GIVEN, ()), _loaded_names(value)
        return {
            member.field.name
            for member in self.binding.members
            if member.field.attribute in given
            or member.field.name.lower() in loaded
            or not _same(member, value, self.schema.cdo)
        }

    def _differing(self, value: Any, start: Any) -> Iterator[BoundField]:
        news = self._known(value) - self._known(start)
        return (one for one in self.binding.members if one.field.name in news or not _same(one, value, start))

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        is_same = super().identical(a, b, flags)
        return is_same and (PortFlags.DELTA_COMPARISON not in flags or self._known(a) == self._known(b))

    def save(self, ar: Writer, value: Any, start: Any, merge: bool) -> None:
        session, context = session_of(ar), ar.context
        start = start if merge and session.delta else self.schema.cdo
        wanted = [member.field for member in self._differing(self.own(value), start)]
        stand_in = copy.copy(value)
        # What no field took is kept in any case, since it may be a property of another engine version.
        object.__setattr__(stand_in, "__loaded__", value.__loaded__ or LoadedTags(ar.versions, ()))
        _as_if_loaded(stand_in, wanted)
        if session.canonical or not session.delta:
            ar.context = session._replace(delta=True, canonical=False)
        try:
            save_tagged(ar, self.binding, stand_in, start, False)
        finally:
            ar.context = context

    def to_json(self, value: Any, out: JsonOutput) -> object:
        known, members = self._known(self.own(value)), super().to_json(value, out)
        assert isinstance(members, dict)
        return {name: member for name, member in members.items() if name in known}

    def from_json_onto(self, data: object, instance: Any) -> Any:
        super().from_json_onto(data, instance)
        assert isinstance(data, dict)
        _give(instance, *(self._named(name, PropFlag.NONE).field.attribute for name in data))
        return instance

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        default = self.schema.cdo if default is None or flags & PortFlags.ALL_FIELDS else default
        flags |= PortFlags.DELIMITED
        items = (
            (field_name(field.name), kind, getattr(value, field.attribute), getattr(default, field.attribute))
            for field, kind, _ in self._differing(self.own(value), default)
        )
        return bracket([f"{name}={kind.export_text(item, base, flags)}" for name, kind, item, base in items])

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        instance = self.default() if current is None else current
        for name, index in cursor.fields():
            with within(member_step(name)):
                field, kind, _ = self._named(name, PropFlag.NONE)
                if index:
                    raise cursor.error(f"there is no slot {index}")
                item = kind.import_text(cursor, getattr(instance, field.attribute), flags | PortFlags.DELIMITED)
                vars(instance)[field.attribute] = item
                _give(instance, field.attribute)
        return instance


def _same(member: BoundField, a: Any, b: Any) -> bool:
    attribute = member.field.attribute
    return member.kind.identical(getattr(a, attribute), getattr(b, attribute), PortFlags.DELTA_COMPARISON)


class _Floats(Struct):
    x: Float = prop(name="X")
    y: Float = prop(name="Y")
    z: Float = prop(name="Z")


class _Doubles(Struct):
    x: Double = prop(name="X")
    y: Double = prop(name="Y")
    z: Double = prop(name="Z")


unregister(_Floats)
unregister(_Doubles)


class TaggedVectorKind(QuantizedVectorKind):
    """FVector_NetQuantize and its kin do not inherit FVector's serializer, so a file has three tagged properties."""

    def __init__(self, type_name: TypeName, site: PropertySite, scale: int | None) -> None:
        super().__init__(type_name, site, scale)
        self._parts: Any = _Floats if self.fields["x"].type.name == "FloatProperty" else _Doubles
        self._tagged = DeclaredStructKind(type_name, site, self._parts.__schema__)
        self.native, self.size, self.fast_path = False, None, self._tagged.fast_path

    def load(self, ar: Reader, start: Vector, merge: bool) -> Vector:
        parts = self._tagged.load(ar, self._parts(x=start.x, y=start.y, z=start.z), merge)
        return Vector(parts.x, parts.y, parts.z)

    def read(self, ar: Reader) -> Vector:
        return self.load(ar, Vector(), False)

    def read_many(self, ar: Reader, count: int) -> list[Vector]:
        return [self.read(ar) for _ in range(count)]

    def write(self, ar: Writer, value: Vector) -> None:
        x, y, z = self.own(value)
        self._tagged.write(ar, self._parts(x=x, y=y, z=z))

    def write_many(self, ar: Writer, values: Any) -> None:
        for value in values:
            self.write(ar, value)


def engine_struct(struct: Any) -> DeclaredType:
    """What goes in `Annotated` beside an engine struct or a quantized vector, to store it as the engine does."""
    if isinstance(struct, type) and issubclass(struct, EngineDefaults):
        schema = struct.__schema__
        return DeclaredType(schema.type, partial(EngineStructKind, schema=schema), cls=struct)
    scale = get_args(struct)[1].build.keywords["scale"]
    name = f"Vector_NetQuantize{'Normal' if scale is None else '' if scale == 1 else scale}"
    return DeclaredType(struct_type(name, "/Script/Engine"), partial(TaggedVectorKind, scale=scale))
