"""What only a package's migration cannot reach: exports that do not decode, and parents in packages that are absent."""

import re
from functools import cached_property
from typing import Any

from archives.errors import DecodeError, Error
from structops.classes.nested import nesting_of
from structops.core.bag import Bag, shape_of
from structops.core.kind import KINDS
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.packages.state import PackageState
from structops.redirects import FullName, Redirects, renamed_properties
from structops.reflection.schema import Schema
from structops.reflection.session import Session
from structops.tools.migrate.needs import REDIRECT, STEPS
from structops.tools.migrate.unknown_values import instances
from structops.tools.migrate.unreachable import SERIALIZER, Unreachable, tags_at

_LENIENT = "use --lenient or lenient=True to go on without it"


class UnreachableInPackage(Unreachable):
    def __init__(self, package: PackageState, schemas: list[Schema], redirects: Redirects, session: Session) -> None:
        super().__init__(schemas, redirects, session, package.versions)
        self._package = package
        self._renamed = renamed_properties(redirects)
        self._applied: dict[Schema, None] = {}
        # For a caller that has no status to show it in.
        self.refusal: Error | None = None

    def applying(self, schema: Schema) -> None:
        self._applied[schema] = None

    @property
    def skipped_steps(self) -> str:
        if self._package.linker.summary["ue4_version"]:
            return ""
        reached = (inner for schema in self._applied for inner in schema.reach)
        names = ", ".join(sorted({one.name for one in reached if any(owner.steps for owner in one.lineage)}))
        return names and f"the steps of {names} were not run: the package states no versions, and cannot record one"

    def undecoded(self, error: Error, cls: Schema | None) -> None:
        """An export, or the rows of a table."""
        remedy = _LENIENT if self._package.linker.is_tagged else f"check the mappings, or {_LENIENT}"
        is_likely = cls or self._redirects or any(not one.is_object for one in self._needs.due)
        if is_likely or any(not schema.is_object for schema in self._schemas):
            self._leave("a migration", f"what cannot be decoded: {error.cause}", remedy, error.path)
        if is_likely and not self.refusal:
            error.hint = f"this may need migrating, and cannot be reached; {remedy}"
            self.refusal = error

    def unknown_parent(self, blueprint: FullName, bag: Bag) -> None:
        need = self._needs.of_unknown([tag.fields for tag in shape_of(bag).tags], objects=True, structs=False)
        need = need or next((f"{REDIRECT} {name}" for name in bag if name.lower() in self._renamed), "")
        remedy = "migrate it together with that Blueprint's package, or declare its class"
        self._leave(need, f"this object, since the parent of {blueprint} is not known", remedy, "")

    def unnamed_struct(self, node: Node) -> None:
        self._of_struct(node, "declare the property with its type (import-headers --usmap supplies the engine's)")

    def opaque(self, value: Opaque, steps: str) -> None:
        starts = (found.start() for found in self._tag.finditer(value.data)) if self._tag else ()
        tags = tags_at(starts, value.data, self._package.versions)
        need = next((f"{REDIRECT} {tag.name}" for tag in tags if tag.name.lower() in self._renamed), "")
        need = (tags and self._needs.of_unknown(tags, objects=False)) or need
        place = f"these bytes, which seem to hold properties that need migrating, and are opaque: {value.reason}"
        if self._leave(need, place, SERIALIZER, steps):
            self._refuse(f"{need} may apply to {place}", SERIALIZER, steps)

    def in_nested(self, value: Any) -> None:
        """The migration goes over the rest of a loaded instance again as properties, but not over what it nests."""
        if any(field.spec.is_nested for schema in value.__schema__.reach for field in schema.fields):
            outermost = None
            for steps, instance in instances(value):
                if nesting_of(instance) and not (outermost and steps.startswith(f"{outermost}.")):
                    self.in_loaded(instance, outermost := steps)

    def _leave(self, need: str, place: str, remedy: str, steps: str) -> bool:
        if need.startswith(STEPS):
            self._refuse(f"{need} may apply to {place}", remedy, steps)
        return super()._leave(need, place, remedy, steps)

    def _refuse(self, cause: str, remedy: str, steps: str) -> None:
        self.refusal = self.refusal or DecodeError(cause, hint=f"{remedy}; or {_LENIENT}").within(steps)

    @cached_property
    def _tag(self) -> re.Pattern[bytes] | None:
        """A tag starts with its name and that of its type."""
        indices = [index for index, text in enumerate(self._package.tables.names.texts) if text in KINDS]
        types = b"|".join(re.escape(index.to_bytes(8, "little")) for index in indices)
        return re.compile(b"(?=.{8}(?:%b))" % types, re.DOTALL) if types and self._package.linker.is_tagged else None
