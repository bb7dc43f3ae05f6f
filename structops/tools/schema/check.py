"""Comparing today's declarations with a snapshot, by the rules that a load follows.

The old classes are built again, and their defaults are loaded as an old save would be, migration steps included. So a
change is let off only if a converter, a redirect or a step really deals with it.
"""

import types
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from archives.errors import Error, printable
from archives.guid import Guid
from archives.io.files import Source
from archives.memory import Reader, Writer
from archives.versions import NEWEST, newest_with
from structops.classes.introspection import reachable_types
from structops.classes.operations import to_bytes
from structops.core.bag import Bag, make_bag, shape_of, stored_values
from structops.core.catalog import ROOT, Catalog
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.tags.guessing import skimmer
from structops.core.tags.reader import read_tagged
from structops.core.tags.writer import write_tagged
from structops.core.type_name import TypeName
from structops.delta.tagged import load_tagged, warn_of_unflagged
from structops.migrations.conversion import MismatchedTag, changed_leaves, takes_mismatched_tags
from structops.migrations.scalar_conversions import converter, narrows
from structops.migrations.steps import check_chain, migrated
from structops.redirects import FullName, Redirects
from structops.reflection.fields import NOT_LOADED, NOT_SAVED, PropFlag
from structops.reflection.heap import Heap
from structops.reflection.kinds.enums import DeclaredEnumKind, entry_name, options_of
from structops.reflection.schema import BoundField, Schema
from structops.reflection.session import Session
from structops.reflection.spec import ANY_TYPE, catalog_for
from structops.tools.schema.snapshot import (
    CPP_PARENT,
    CPP_TARGET,
    ClassRecord,
    FieldRecord,
    OldTypes,
    Snapshot,
    class_meta,
    enum_path,
    read_snapshot,
    unread_cpp,
)
from structops.traits.flags import ANY_SERIALIZER, Trait
from structops.traits.hooks import unported_hooks_decline

_UNTAGGED = ANY_SERIALIZER | Trait.IMMUTABLE
_STEP = "raise the version and add a migration step"
_SEE = "check that old saves still load, then ignore this"


class Finding(NamedTuple):
    """A change that breaks old saves: which rule it breaks, where, how, and what to do."""

    rule: str
    path: str
    problem: str
    fix: str

    def __str__(self) -> str:
        return printable(f"{self.path}: {self.problem}. To fix: {self.fix}. [{self.rule}]")


def check_schema(
    module: types.ModuleType, snapshot: Source, *, redirects: Redirects | None = None, ignore: Iterable[str] = ()
) -> list[Finding]:
    """What in a module's declarations would break saves that were written when the snapshot was taken.

    `ignore` accepts findings that have been dealt with, each given as `RULE:PATH`.
    """
    with Heap(), unported_hooks_decline():
        findings, accepted = SchemaChecker(module, read_snapshot(snapshot), redirects).findings(), set(ignore)
        return [finding for finding in findings if f"{finding.rule}:{finding.path}" not in accepted]


def _hollowed(whole: bytes, old: Schema) -> bytes:
    """Each nested struct present but empty, as where one of its fields differs and the others are the owner's."""

    def hollow(bag: Bag, schema: Schema) -> None:
        inner = {field.name: field.spec.cls for field in schema.fields if field.spec.type.name == "StructProperty"}
        for name in list(bag):
            if isinstance(bag[name], Bag) and inner.get(name) and not inner[name].__schema__.traits:
                hollow(bag[name], inner[name].__schema__)
            else:
                del bag[name]

    bag, ar = make_bag(*read_tagged(Reader(whole), Catalog(NEWEST).layout(ROOT))), Writer()
    hollow(bag, old)
    write_tagged(ar, shape_of(bag), stored_values(bag))
    return bytes(ar)


def _lineage_names(schema: Schema) -> set[str]:
    return {name.lower() for name in (*(one.name for one in schema.lineage), class_meta(schema, CPP_PARENT)) if name}


class SchemaChecker:
    def __init__(self, module: types.ModuleType, snapshot: Snapshot, redirects: Redirects | None) -> None:
        found = reachable_types(module)
        self.snapshot = snapshot
        self.classes = {cls.__schema__.path: cls for cls in found if hasattr(cls, "__schema__")}
        self.enums = {enum_path(cls): cls for cls in found if not hasattr(cls, "__schema__")}
        self.old = OldTypes(snapshot, self.classes)
        self.redirects = redirects or Redirects()
        for cls in self.classes.values():
            self.redirects |= cls.__schema__.redirects or Redirects()
        listed = {
            Guid(guid): number for record in snapshot.classes.values() for guid, number in record.versions.items()
        }
        self.old_versions = newest_with(listed)

    def successor(self, path: str) -> Any:
        """The class that a snapshot's class has become. A load knows a struct by its name or its GUID."""
        record = self.snapshot.classes[path]
        now = self.redirects.resolve("class" if record.kind == "object" else "struct", FullName.parse(path))
        for cls in self.classes.values():
            schema = cls.__schema__
            same = schema.path.lower() == str(now).lower() or (
                not schema.is_object and schema.name.lower() == now.name.lower()
            )
            if schema.is_object == (record.kind == "object") and (
                same or (record.guid and str(schema.guid) == record.guid)
            ):
                return cls
        return None

    def findings(self) -> Iterator[Finding]:
        for path, record in self.snapshot.classes.items():
            if new := self.successor(path):
                yield from self._of_class(path, record, new.__schema__)
            elif record.kind == "object":  # A struct that is gone shows in the fields that held it.
                yield Finding("removed-class", path, "the class is gone", "add a class redirect to its new path")
        for path, old_enum in self.snapshot.enums.items():
            now = self.redirects.resolve("enum", FullName.parse(path))
            new_enum = next((cls for name, cls in self.enums.items() if FullName.parse(name).name == now.name), None)
            yield from self._of_entries(path, list(old_enum.entries), new_enum) if new_enum else ()

    def _of_entries(self, path: str, entries: list[str], new_enum: Any) -> Iterator[Finding]:
        names = {entry_name(name).lower() for name in new_enum.__members__}
        for entry in entries:
            if self.redirects.entry(FullName.parse(enum_path(new_enum)), entry_name(entry)).lower() not in names:
                fix = "put it back, or give its successor in an enum redirect's value changes"
                yield Finding("removed-enum-entry", f"{path}::{entry}", "the entry is gone", fix)

    def _of_class(self, path: str, record: ClassRecord, schema: Schema) -> Iterator[Finding]:
        raised = False
        if record.unknown_parent and self._renamed(record.unknown_parent) not in _lineage_names(schema):
            problem = (
                f"its parent {record.unknown_parent}, whose fields are not known, no longer seems to be its parent"
            )
            yield Finding("unknown-change", path, problem, _SEE)
        for guid in record.versions.keys() - {str(line.guid) for line in schema.version_lines}:
            yield Finding("version", path, f"its custom version {guid} is gone", "put it back")
        for line in schema.version_lines:
            before = self.old_versions.custom.get(line.guid, -1)
            raised = raised or line.latest > before
            try:
                check_chain(line, self.old_versions.stored(line))
            except Error as error:
                yield Finding("version", path, error.cause, error.hint or "never lower a version")
                return
        was_untagged = Trait(sum(trait.value for trait in _UNTAGGED if trait.name in record.traits))
        if bool(was_untagged) != bool(schema.traits & _UNTAGGED) or (was_untagged ^ schema.traits) & Trait.IMMUTABLE:
            if not (raised and schema.traits & ANY_SERIALIZER):
                problem = "the struct is stored in another way now, with no version to tell the two apart"
                fix = "give it a raised version=, and have serialize follow ar.custom_version, returning False for tags"
                yield Finding("serializer", path, problem, fix)
                return
        elif Trait.IMMUTABLE in was_untagged:
            now = [(str(field.spec.type), field.dim) for field in schema.fields if not field.flags & NOT_SAVED]
            if now != [(field.type, field.dim) for field in record.fields if field.is_saved]:
                yield Finding(
                    "serializer", path, "an immutable struct's fields have changed", "give it a versioned serializer"
                )
        if not was_untagged:
            try:
                yield from self._of_fields(path, record, schema)
            except Exception as error:  # A user's step or hook may raise anything.
                problem = f"its old defaults do not load: {error if isinstance(error, Error) else repr(error)}"
                yield Finding("load", path, problem, "fix the step, hook or redirect that fails")

    def _of_fields(self, path: str, record: ClassRecord, schema: Schema) -> Iterator[Finding]:
        old = self.old.get(path).__schema__
        whole = to_bytes(old.cdo, delta=False)
        written, *left_out = (self._loaded(schema, data) for data in (whole, to_bytes(old.cdo), _hollowed(whole, old)))
        shape, _ = read_tagged(skimmer(migrated(self._reader(whole), schema), 0), Catalog(NEWEST).layout(ROOT))
        # The last slot of each property, as the steps leave them; and those that could not be built to run steps on.
        stored = {tag.name: (tag.fields.type, tag.slot) for tag in shape.tags}
        built = {field.name for field in old.fields if field.spec.type != ANY_TYPE}
        unbuilt = [field for field in record.fields if field.name not in built and field.is_saved]
        stored |= {field.name: (TypeName.parse(field.type), (field.dim or 1) - 1) for field in unbuilt}
        taken: dict[str, str] = {}
        unread = {field.name: field.cpp for field in record.fields}
        records = {field.name: field for field in record.fields}
        names = schema.current_names(stored, self.redirects)
        for field in schema.fields:
            warn_of_unflagged(schema, field)
        for name, (old_type, last_slot) in stored.items():
            where = f"{path}.{name}"
            member = schema.binding(catalog_for()).by_name.get(names[name].lower())
            fix = f"if it is renamed, give was= or a redirect; if not, keep it as deprecated, or {_STEP}"
            if member is None or member.field.flags & NOT_LOADED:
                yield Finding("removed-field", where, "no field loads it any more", fix)
            elif last_slot >= (member.field.dim or 1):
                yield Finding("removed-field", where, "the static array is shorter", f"keep its length, or {_STEP}")
            elif taken.setdefault(member.field.name, name) != name:
                yield Finding("removed-field", where, f"{taken[member.field.name]} loads into the same field", _STEP)
            elif name in records and (lost := next(self._of_reach(where, records[name], member), None)):
                yield lost
            elif (before := unread.get(name)) != (now := unread_cpp(schema, member.field)):
                was, is_now = (f"`{text}`" if text else "all known" for text in (before, now))
                problem = f"C++ that could not be imported has changed: it was {was}, and is {is_now}"
                yield Finding("unknown-change", where, problem, _SEE)
            elif old_type != ANY_TYPE:
                yield from list(self._of_type(where, old_type, member)) or self._of_default(
                    where, member, written, left_out
                )

    def _of_reach(self, where: str, old: FieldRecord, member: BoundField) -> Iterator[Finding]:
        """Whether the field still loads in every build and archive that it did, and can point to all that it could."""
        flags = member.field.flags
        if PropFlag.EDITOR_ONLY in flags and "EDITOR_ONLY" not in old.flags:
            yield Finding("removed-field", where, "it is editor-only now, so no game loads it", "keep it in the game")
        if PropFlag.SAVE_GAME not in flags and "SAVE_GAME" in old.flags:
            problem = "it is no longer marked SaveGame, so an archive that takes only those skips it"
            yield Finding("removed-field", where, problem, "put the specifier back")
        target = member.field.metadata.meta.get(CPP_TARGET)
        if member.field.spec.is_nested and old.target and not self._nests(old.target, member.field.spec.cls.__schema__):
            problem = f"its bytes held a {old.target}, and are now read as a {target}"
            yield Finding("unknown-change", where, problem, f"add a redirect if that is its new name, or {_SEE}")
        elif (
            old.target
            and target
            and not member.field.spec.is_nested
            and not all(map(self._still_fits, old.target.split(","), target.split(",")))
        ):
            problem = f"it pointed to {old.target}, and now to {target}, which is not known to include that"
            yield Finding("unknown-change", where, problem, _SEE)

    def _nests(self, old: str, new: Schema) -> bool:
        if new.is_object:
            return self._still_fits(old, new.name)
        return self.redirects.resolve("struct", FullName(name=old)).name.lower() == new.name.lower()

    def _still_fits(self, old: str, new: str) -> bool:
        """Each is a class's name, for an object of it, or `Class<Name>`."""
        if old == new or new == "Object" or old.endswith(">") != new.endswith(">"):
            return new in (old, "Object")
        old, new = (name.removeprefix("Class<").removesuffix(">") for name in (old, new))
        old = self._renamed(old)
        schemas = (cls.__schema__ for cls in self.classes.values())
        declared = next((one for one in schemas if one.is_object and one.name.lower() == old), None)
        return new.lower() in (old, "object", *(_lineage_names(declared) if declared else ()))

    def _renamed(self, name: str) -> str:
        """What the class of that name is called now, in lower case."""
        path = next((path for path in self.snapshot.classes if path.endswith(f".{name}")), name)
        return self.redirects.resolve("class", FullName.parse(path)).name.lower()

    def _of_type(self, where: str, old_type: TypeName, member: BoundField) -> Iterator[Finding]:
        change = f"{old_type} has become {member.site.spec.type}"
        for old, new in changed_leaves(old_type, member.site.spec, self.redirects):
            named, change_value = old.type.param(0), converter(old, new)
            old_enum = self.snapshot.enums.get(path := f"{named.param(0).name}.{named.name}")
            if not change_value and not self._hook_takes(old, new):
                yield Finding(
                    "no-converter",
                    where,
                    f"{change}, and nothing converts it",
                    f"add a mismatched-tag hook, or {_STEP}",
                )
            elif change_value and old_enum and isinstance(new, DeclaredEnumKind):
                if self.redirects.resolve("enum", FullName.parse(path)).name != options_of(new.cls).name:
                    yield from self._of_entries(path, list(old_enum.entries), new.cls)
            elif change_value and old_enum:
                try:
                    for entry in old_enum.entries:
                        change_value(entry, Session())
                except Error as error:
                    yield Finding(
                        "narrowing",
                        where,
                        f"{change}, and {error.cause}",
                        f"keep the enum declared and the type wide, or {_STEP}",
                    )
            elif narrows(old, new):
                yield Finding(
                    "narrowing", where, f"{change}, which cannot hold every old value", f"keep it wide, or {_STEP}"
                )

    def _hook_takes(self, old: Kind[Any], new: Any) -> bool:
        """Give the hook a zero. Where the old value had a serializer of its own, there are no bytes to give."""
        if not takes_mismatched_tags(new):
            return False
        record = self.snapshot.classes.get(f"{old.type.param(0).param(0).name}.{old.type.param(0).name}")
        if record and {trait.name for trait in _UNTAGGED} & set(record.traits):
            return True
        ar = Writer()
        if old.type.name != "BoolProperty":
            old.write(ar, old.zero())
        return bool(new.load_mismatched(self._reader(bytes(ar)), new.default(), MismatchedTag.of("", old.type)))

    def _of_default(self, where: str, member: BoundField, written: Any, left_out: list[Any]) -> Iterator[Finding]:
        flags = PortFlags.DELIMITED | PortFlags.EXACT | PortFlags.ALL_FIELDS
        before = getattr(written, member.field.attribute)
        for now in (getattr(owner, member.field.attribute) for owner in left_out):
            old_text, new_text = (member.kind.export_text(value, None, flags) or "()" for value in (before, now))
            if old_text != new_text and not member.kind.identical(before, now, PortFlags.CASE_SENSITIVE):
                problem = f"the old default loads as {old_text[:80]}, but a save that left it out gets {new_text[:80]}"
                fix = f"put the default back, or {_STEP} to the outermost class that fills in what is absent"
                yield Finding("changed-default", where, problem, fix)
                return

    def _reader(self, data: bytes) -> Reader:
        ar = Reader(data, self.old_versions)
        ar.context = Session(redirects=self.redirects, lenient=True)
        return ar

    def _loaded(self, schema: Schema, data: bytes) -> Any:
        instance = schema.starting_from(schema.cdo)
        load_tagged(self._reader(data), schema.binding(catalog_for()), instance, False)
        return instance
