"""Comparing today's declarations with a snapshot, by the rules that a load follows.

The old classes are built again, and their defaults are loaded as an old save would be, migration steps included. So a
change is let off only if a converter, a redirect or a step really deals with it.
"""

import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from archives.errors import Error, printable
from archives.files import Source
from archives.guid import Guid
from archives.memory import Reader
from archives.versions import NEWEST, Versions
from structops.classes.conversion import can_convert, changed_leaves
from structops.classes.enums import DeclaredEnumKind, entry_name
from structops.classes.fields import NOT_LOADED, NOT_SAVED
from structops.classes.heap import Heap
from structops.classes.operations import to_bytes
from structops.classes.redirects import FullName, Redirects
from structops.classes.scalar_conversions import narrows
from structops.classes.schema import Member, Schema
from structops.classes.session import Change, Session
from structops.classes.spec import catalog_for
from structops.classes.steps import check_chain, due_steps, migrated
from structops.classes.tagged import load_tagged
from structops.classes.traits import ANY_SERIALIZER, Trait
from structops.core.catalog import ROOT, Catalog
from structops.core.port_flags import PortFlags
from structops.core.tag_loop import read_tagged
from structops.core.trial import skimmer
from structops.upgrade.snapshot import ClassRecord, OldTypes, Snapshot, enum_path, reachable_types, read_snapshot

_UNTAGGED = ANY_SERIALIZER | Trait.IMMUTABLE
_STEP = "raise the version and add a migration step"


class Finding(NamedTuple):
    """A change that breaks old saves: which rule it breaks, where, how, and what to do."""

    rule: str
    path: str
    problem: str
    fix: str

    def __str__(self) -> str:
        return printable(f"{self.path}: {self.problem}. To fix: {self.fix}. [{self.rule}]")


def check_schema(module: types.ModuleType, snapshot: Source, *, redirects: Redirects | None = None) -> list[Finding]:
    """What in a module's declarations would break saves that were written when the snapshot was taken."""
    with Heap():
        return list(Comparison(module, read_snapshot(snapshot), redirects).findings())


class Comparison:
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
        self.old_versions = Versions(NEWEST.ue4, NEWEST.ue5, custom={**NEWEST.custom, **listed})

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
        for line in (owner.version for owner in schema.lineage if owner.version):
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
            if now != [
                (field.type, field.dim)
                for field in record.fields
                if not {flag.name for flag in NOT_SAVED} & set(field.flags)
            ]:
                yield Finding(
                    "serializer", path, "an immutable struct's fields have changed", "give it a versioned serializer"
                )
        if not was_untagged:
            try:
                yield from self._of_fields(path, self.old.get(path), schema)
            except Error as error:
                yield Finding(
                    "load", path, f"its old defaults do not load: {error}", "mend the step or hook that fails"
                )

    def _of_fields(self, path: str, old: Any, schema: Schema) -> Iterator[Finding]:
        whole, unsaved = to_bytes(old.__schema__.cdo, delta=False), set[str]()
        report: list[Change] = []
        written, left_out = self._loaded(schema, whole, report), self._loaded(schema, to_bytes(old.__schema__.cdo), [])
        ar = self._reader(whole, None)
        ar = migrated(ar, schema, steps) if (steps := due_steps(schema, ar.versions)) else ar
        for tag in read_tagged(skimmer(ar, 0), Catalog(NEWEST).layout(ROOT))[0].tags:
            where = f"{path}.{tag.name}"
            member = schema.binding(catalog_for()).by_name.get(schema.current_name(tag.name, self.redirects).lower())
            if member is None or member.field.flags & NOT_LOADED or tag.slot >= (member.field.dim or 1):
                if tag.name not in unsaved:
                    problem = "the static array is shorter" if member and tag.slot else "no field loads it any more"
                    fix = f"if it is renamed, give was= or a redirect; if not, keep it as deprecated, or {_STEP}"
                    yield Finding("removed-field", where, problem, fix)
                unsaved.add(tag.name)
            elif tag.slot == 0:
                lost = next((change for change in report if change[:2] == ("dropped", member.step)), None)
                yield from list(self._of_type(where, tag.fields.type, member, lost)) or self._of_default(
                    where, member, written, left_out
                )

    def _of_type(self, where: str, old_type: Any, member: Member, lost: Change | None) -> Iterator[Finding]:
        change = f"{old_type} has become {member.site.spec.type}"
        for old, new in changed_leaves(old_type, member.site.spec, self.redirects):
            if not can_convert(old, new) or (lost and not narrows(old, new)):
                yield Finding(
                    "no-converter",
                    where,
                    f"{change}, and nothing converts it",
                    f"add a mismatched-tag hook, or {_STEP}",
                )
            elif narrows(old, new):
                yield Finding(
                    "narrowing", where, f"{change}, which cannot hold every old value", f"keep it wide, or {_STEP}"
                )
            elif isinstance(new, DeclaredEnumKind):
                named = old.type.param(0)
                old_enum = self.snapshot.enums.get(path := f"{named.param(0).name}.{named.name}")
                is_another = (
                    self.redirects.resolve("enum", FullName.parse(path)).name != FullName.parse(enum_path(new.cls)).name
                )
                yield from self._of_entries(path, list(old_enum.entries), new.cls) if old_enum and is_another else ()

    def _of_default(self, where: str, member: Member, written: Any, left_out: Any) -> Iterator[Finding]:
        before, now = (getattr(owner, member.field.attribute) for owner in (written, left_out))
        flags = PortFlags.DELIMITED | PortFlags.EXACT | PortFlags.ALL_FIELDS
        old_text, new_text = (member.kind.export_text(value, None, flags) or "()" for value in (before, now))
        if old_text != new_text and not member.kind.identical(before, now, PortFlags.CASE_SENSITIVE):
            problem = f"the default was {old_text[:80]} and is {new_text[:80]}, so old saves that left it out change"
            yield Finding(
                "changed-default", where, problem, f"put it back, or {_STEP} that sets the old default if absent"
            )

    def _reader(self, data: bytes, report: list[Change] | None) -> Reader:
        ar = Reader(data, self.old_versions)
        ar.context = Session(redirects=self.redirects, lenient=True, report=report)
        return ar

    def _loaded(self, schema: Schema, data: bytes, report: list[Change]) -> Any:
        instance = schema.starting_from(schema.cdo)
        load_tagged(self._reader(data, report), schema.binding(catalog_for()), instance, False)
        return instance
