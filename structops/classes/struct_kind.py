"""The kind of a declared struct: the one place where its traits decide how it is stored and written as text."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from operator import length_hint
from typing import Any

from archives.bits.archive import BitArchive
from archives.errors import DecodeError, EncodeError, Error, SchemaError, member_step, suggest, within
from archives.guid import Guid
from archives.io.json_text import bytes_from_json
from archives.memory import Reader, Writer
from archives.numbers import I32
from archives.structured.binary_formatter import BinaryFormatter
from archives.structured.json_formatter import JsonReader, JsonWriter
from archives.versions import NEWEST, Versions, newest_with
from structops.classes.net_hooks import blank_like, run_net_hook
from structops.core.catalog import PropertySite
from structops.core.json_schema import Definitions, JsonSchema, object_of
from structops.core.kind import Child, Kind, Strategies
from structops.core.paths import Step
from structops.core.port_flags import STRICT, PortFlags
from structops.core.tags.collector import hold_collector, release_collector
from structops.core.text_cursor import Cursor, bracket, field_name
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.delta.codegen.dispatch import Generated, generated_for
from structops.delta.tagged import load_tagged, save_tagged
from structops.migrations.steps import due_steps
from structops.reflection.fields import NOT_EXPORTED, NOT_LOADED, NOT_SAVED, PropFlag
from structops.reflection.schema import BoundField, BoundSchema, Schema
from structops.reflection.session import ReportingKind, session_of
from structops.reflection.spec import DeclaredType
from structops.traits.flags import ANY_SERIALIZER, Trait

# In JSON, the bytes that a plain serializer wrote, and the custom versions that it followed.
_DATA, _VERSIONS = "$data", "$versions"
# Fewer structs than this are loaded before the garbage collector has had much to do.
_MANY = 2000


class FieldValues(dict[Any, Any]):
    """A dict from `from_dict`: a struct's fields, whether or not it has a serializer, by either of their names."""


def struct_spec(schema: Schema) -> DeclaredType:
    return DeclaredType(
        schema.type, lambda type_name, site: DeclaredStructKind(type_name, site, schema), cls=schema.cls
    )


def _versions_from_json(data: object) -> Versions:
    if not isinstance(data, dict):
        raise EncodeError(f"{_VERSIONS} must be an object")
    listed = {Guid(guid): I32.from_json(version, "a version") for guid, version in data.items()}
    return newest_with(listed)


class DeclaredStructKind(ReportingKind):
    holds_tags = holds_objects = True

    def __init__(self, type_name: TypeName, site: PropertySite, schema: Schema) -> None:
        super().__init__(type_name, site)
        self.schema = schema
        self.hooks = schema.hooks
        self.native = bool(schema.traits & (ANY_SERIALIZER | Trait.IMMUTABLE))
        # A Blueprint struct has a default instance to go by even in a container.
        self._merges_alone = schema.guid is not None
        self._is_atomic, self._is_immutable = Trait.ATOMIC in schema.traits, Trait.IMMUTABLE in schema.traits
        self._merges_elements = self._merges_alone and not self._is_atomic
        self._is_only_tagged = not self.native and "post_serialize" not in self.hooks

    @cached_property
    def binding(self) -> BoundSchema:
        return self.schema.binding(self.site.catalog)

    @cached_property
    def _generated(self) -> Generated:
        return generated_for(self.binding)

    def zero(self) -> Any:
        return self.schema.zeroed()

    def default(self) -> Any:
        return self.schema.new()

    def own(self, value: Any) -> Any:
        # An object of a project has another type until it is first used.
        if type(value) is not self.schema.cls and value.__class__ is not self.schema.cls:
            hint = (
                "its own fields would be lost; an InstancedStruct can hold it"
                if isinstance(value, self.schema.cls)
                else None
            )
            raise self.needs(f"a {self.schema.cls.__name__}", value, hint)
        return value

    def check(self, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return self.copy(value)
        given = {
            field.attribute: kind.check(value[field.attribute])
            for field, kind, _ in self.binding.members
            if field.attribute in value
        }
        return self.schema.cls(**given)

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        return self.schema.identical(self.own(a), self.own(b), flags)

    def copy(self, value: Any) -> Any:
        return self.schema.copy(self.own(value))

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.instances_of(self.schema, depth)

    def children(self, value: Any) -> Iterator[Child]:
        return ((member.step, member.kind, getattr(value, member.field.attribute)) for member in self.binding.members)

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        member = self._named(str(step), PropFlag.NONE)
        return member.kind, getattr(value, member.field.attribute)

    def put(self, value: Any, step: Step, child: Any) -> None:
        vars(value)[self._named(str(step), PropFlag.NONE).field.attribute] = child

    # Bytes (UScriptStruct::SerializeItem)

    def read(self, ar: Reader) -> Any:
        found: list[Any] = []
        cdo = self.schema.cdo
        self._read_generated(ar, 1, found, cdo, self._merges_elements)
        return found[0] if found else self.load(ar, self.schema.starting_from(cdo), self._merges_alone)

    def load_copy(self, ar: Reader, default: Any, merge: bool) -> Any:
        """As `load`, onto a copy of `default`."""
        found: list[Any] = []
        if type(default) is self.schema.cls and len(default.__dict__) == len(self.schema.fields):
            self._read_generated(ar, 1, found, default, merge and not self._is_atomic)
        return found[0] if found else self.load(ar, self.copy(default), merge)

    def read_many(self, ar: Reader, count: int) -> list[Any]:
        if session_of(ar).report is not None:
            return super().read_many(ar, count)
        found: list[Any] = []
        threshold = hold_collector() if count > _MANY and self._makes_no_garbage else 0
        try:
            while len(found) < count:
                self._read_generated(ar, count - len(found), found, self.schema.cdo, self._merges_elements)
                if len(found) < count:
                    found.append(self.load(ar, self.schema.starting_from(self.schema.cdo), self._merges_alone))
        except Error as error:
            raise error.within(f"[{len(found)}]") from None
        finally:
            if threshold:
                release_collector(threshold)
        return found

    @cached_property
    def _makes_no_garbage(self) -> bool:
        """Whether loading runs none of the user's code."""
        return all(one.is_plain and not one.traits and not one.version_lines for one in self.schema.reach)

    def write_many(self, ar: Writer, values: Sequence[Any]) -> None:
        if not (values and self._is_only_tagged and type(values) is list):
            return super().write_many(ar, values)
        for line in self.schema.version_lines:
            ar.custom_version(line)
        rest = iter(values)
        try:
            while left := length_hint(rest):
                for instance in self._generated.save(ar, rest, left, self.schema.cdo, self._merges_elements) or ():
                    self.write(ar, instance)
        except Error as error:
            raise error.within(f"[{len(values) - length_hint(rest) - 1}]") from None
        return None

    def _read_generated(self, ar: Reader, count: int, into: list[Any], defaults: Any, merge: bool) -> None:
        if self._is_only_tagged and self.schema.is_plain and not due_steps(self.schema, ar.versions):
            self._generated.load_new(ar, count, into, defaults, merge)

    def write(self, ar: Writer, value: Any) -> None:
        self.save(ar, value, self.schema.cdo, self._merges_alone)

    def load(self, ar: Reader, start: Any, merge: bool) -> Any:
        if not self._run_serializer(ar, start):
            if self._is_immutable:
                for member, item in self._each(start, NOT_SAVED):
                    with within(member.step), ar.nested():
                        vars(start)[member.field.attribute] = member.kind.load(ar, item, False)
            else:
                load_tagged(ar, self.binding, start, merge and not self._is_atomic)
        elif due_steps(self.schema, ar.versions):
            raise SchemaError(f"{self.schema.name}'s serializer took the bytes, so its migration steps cannot run")
        self._post_serialize(ar, start)
        return start

    def save(self, ar: Writer, value: Any, start: Any, merge: bool) -> None:
        for line in self.schema.version_lines:
            ar.custom_version(line)
        if type(value) is not self.schema.cls:
            self.own(value)
        if not (self.native and self._run_serializer(ar, value)):
            if self._is_immutable:
                for member, item in self._each(value, NOT_SAVED):
                    with within(member.step), ar.nested():
                        member.kind.save(ar, member.kind.own(item), getattr(start, member.field.attribute), False)
            elif self._generated.save(ar, (value,), 1, start, merge := merge and not self._is_atomic):
                save_tagged(ar, self.binding, value, start, merge)
        if not self._is_only_tagged:
            self._post_serialize(ar, value)

    def load_mismatched(self, ar: Reader, instance: Any, tag: object) -> bool:
        """SerializeFromMismatchedTag. Only True counts, so that a hook which meets no case it knows has declined."""
        structured = Trait.STRUCTURED_SERIALIZE_FROM_MISMATCHED_TAG in self.schema.traits
        with ar.nested():
            stream = BinaryFormatter(ar).open() if structured else ar
            return self.hooks.call("serialize_from_mismatched_tag", instance, tag, stream) is True

    def _run_serializer(self, ar: Reader | Writer, instance: Any) -> bool:
        """Whether the struct's own serializer has dealt with it. What it wrote before declining stays written."""
        if "serialize" not in self.hooks:
            return False
        structured = Trait.STRUCTURED_SERIALIZER in self.schema.traits
        with ar.nested(), ar.lasting(ar) if isinstance(ar, Writer) else contextlib.nullcontext():
            return self.hooks.call("serialize", instance, BinaryFormatter(ar).open() if structured else ar) is not False

    def _post_serialize(self, ar: Reader | Writer, instance: Any) -> None:
        if "post_serialize" in self.hooks:
            self.hooks.call("post_serialize", instance, ar)

    # Bits

    @cached_property
    def net_members(self) -> list[BoundField]:
        """A parent's fields come first on the wire. A struct sends all but those that opt out, and an object none."""
        depth = {name: at for at, owner in enumerate(self.schema.lineage) for name in owner.cls.__attributes__}
        members = sorted(self.binding.members, key=lambda member: -depth[member.field.attribute])
        if self.schema.is_object:
            return [member for member in members if PropFlag.REPLICATED in member.field.flags]
        return [member for member in members if PropFlag.NOT_REPLICATED not in member.field.flags]

    def net(self, ar: BitArchive, value: Any) -> Any:
        instance = self.own(value) if ar.saving else blank_like(self.schema, value)
        if "net_serialize" in self.hooks:
            # On a copy, since a hook such as `self.x = ar.u8(round(self.x * 10)) / 10` rounds what it saves.
            run_net_hook(ar, "net_serialize", self.copy(instance) if ar.saving else instance, ar.package_map)
            return instance
        current = value if type(value) is self.schema.cls else instance
        with ar.nested():
            for member in self.net_members:
                item = ar.labelled(member.step, member.kind.net, getattr(current, member.field.attribute))
                if ar.loading:
                    vars(instance)[member.field.attribute] = item
        return instance

    # JSON

    def to_json(self, value: Any, out: JsonOutput) -> object:
        writer, data, done = Writer(NEWEST), None, False
        self.own(value)
        if out.builtins and self._fields_say_all:
            pass
        elif Trait.STRUCTURED_SERIALIZER in self.schema.traits:
            formatter = JsonWriter()
            done = self._run_on_slot(formatter, value)
            data = formatter.data
        elif self._run_serializer(writer, value):
            data, done = {_DATA: writer.buffer.hex()}, True
        if not done:
            members: dict[str, object] = {_DATA: writer.buffer.hex()} if writer.buffer else {}
            data = members
            for member, item in self._each(value, NOT_SAVED):
                with within(member.step):
                    members[member.field.name] = member.kind.to_json(member.kind.own(item), out)
        if writer.used_versions and isinstance(data, dict):
            data[_VERSIONS] = {str(guid): version for guid, version in writer.used_versions.items()}
        self._post_serialize(writer, value)
        return data

    def from_json(self, data: object) -> Any:
        return self.from_json_onto(data, self.schema.starting_from(self.schema.cdo))

    def from_json_onto(self, data: object, instance: Any) -> Any:
        reader = Reader(b"", NEWEST)
        by_field = False
        if type(data) is FieldValues and self._fields_say_all and _DATA not in data:
            names = {field.attribute: field.name for field in self.schema.fields}
            names |= {field.name: field.name for field in self.schema.fields}
            by_field, data = True, {names.get(key, str(key)): item for key, item in data.items()}
        if by_field or not (
            Trait.STRUCTURED_SERIALIZER in self.schema.traits
            and self._run_on_slot(JsonReader.of_data(data, NEWEST), instance)
        ):
            if not isinstance(data, dict):
                raise self.needs("an object", data)
            members, done = dict(data), False
            if not by_field and self.schema.traits & ANY_SERIALIZER == Trait.SERIALIZER:
                reader = Reader(
                    bytes_from_json(members.pop(_DATA, "")), _versions_from_json(members.pop(_VERSIONS, {}))
                )
                done = self._run_serializer(reader, instance)
                if reader.remaining:
                    raise DecodeError(f"the serializer left {reader.remaining} bytes of {_DATA} unread")
            for key, item in members.items():
                with within(member_step(key)):
                    if done:
                        raise EncodeError(f"unknown key: {self.schema.name} is stored by its own serializer")
                    field, kind, _ = self._named(key, NOT_LOADED)
                    current = getattr(instance, field.attribute)
                    nested = (
                        kind.from_json_onto(item, current)
                        if isinstance(kind, DeclaredStructKind)
                        else kind.from_json(item)
                    )
                    vars(instance)[field.attribute] = nested
        self._post_serialize(reader, instance)
        return instance

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        cls, names = self.schema.cls, (self.schema.name + "_" * count for count in itertools.count())
        name = next(name for name in names if definitions.get(name, (cls,))[0] is cls)
        if name not in definitions:
            described = {"title": self.schema.name}
            definitions[name] = cls, described
            if self._fields_say_all:
                out, fields = JsonOutput(plain=True, builtins=True), self._each(self.schema.cdo, NOT_SAVED)
                described |= object_of(
                    {
                        field.name: kind.json_schema(definitions) | {"default": kind.to_json(kind.own(default), out)}
                        for (field, kind, _), default in fields
                    }
                )
        return {"$ref": f"#/$defs/{name}"}

    @property
    def _fields_say_all(self) -> bool:
        """A serializer may store members that are no fields."""
        return "serialize" not in self.hooks or bool(self.binding.members and not self.schema.unreflected)

    def _run_on_slot(self, formatter: JsonReader | JsonWriter, instance: Any) -> bool:
        slot = formatter.open()
        done = self.hooks.call("serialize", instance, slot) is not False
        if slot.filled and not done:
            raise SchemaError(f"{self.schema.name}.serialize filled its slot and then returned False")
        return done

    # Property text

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        default = self.schema.cdo if default is None else default
        self.own(value)
        if "export_text_item" in self.hooks:
            text = self.hooks.call("export_text_item", value, default, flags)
            if isinstance(text, str):
                return text
            if text is not None and text is not False:
                raise SchemaError(
                    f"{self.schema.name}.export_text_item must return the text, or None for the usual form"
                )
        flags |= PortFlags.DELIMITED
        everything = flags & PortFlags.ALL_FIELDS or Trait.IMMUTABLE in self.schema.traits
        comparison = flags | PortFlags.DELTA_COMPARISON | (STRICT if flags & PortFlags.EXACT else 0)
        items = []
        for member, whole in self._each(value, NOT_EXPORTED):
            field, kind = member.field, member.site.declared
            with within(member.step):
                before = getattr(default, field.attribute)
                pairs = zip(member.kind.own(whole), before, strict=True) if field.dim else [(whole, before)]
                for slot, (item, base) in enumerate(pairs):
                    if everything or not kind.identical(item, base, comparison):
                        index = f"[{slot}]" if field.dim else ""
                        items.append(f"{field_name(field.name)}{index}={kind.export_text(item, base, flags)}")
        return bracket(items)

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        instance = self.schema.starting_from(self.schema.cdo) if current is None else current
        if "import_text_item" in self.hooks:
            start = cursor.pos
            if self.hooks.call("import_text_item", instance, cursor, flags) is not False:
                return instance
            cursor.pos = start
        for name, index in cursor.fields():
            with within(member_step(name)):
                field, _, site = self._named(name, PropFlag.NONE)
                if not 0 <= (index or 0) < (field.dim or 1):
                    raise cursor.error(f"there is no slot {index}")
                holder, key = field.place(vars(instance), index or 0)
                holder[key] = site.declared.import_text(cursor, holder[key], flags | PortFlags.DELIMITED)
        return instance

    def _each(self, instance: Any, skipped: PropFlag) -> Iterator[tuple[BoundField, Any]]:
        members = (member for member in self.binding.members if not member.field.flags & skipped)
        return ((member, getattr(instance, member.field.attribute)) for member in members)

    def _named(self, name: str, refused: PropFlag) -> BoundField:
        member = self.binding.by_name.get(name.lower())
        if member is None:
            names = [member.field.name for member in self.binding.members]
            raise EncodeError(f"{self.schema.name} has no such field", hint=suggest(name, names))
        if member.field.flags & refused:
            raise EncodeError("this field is never loaded")
        return member
