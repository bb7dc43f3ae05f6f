"""What a package's migration cannot reach. It is refused or reported, and never passed over in silence.

Raising a version past a value that has missed its steps would lose them for good.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from archives.errors import Error
from structops.core.bag import Bag
from structops.core.kind import KINDS
from structops.core.opaque import Opaque
from structops.migrations.steps import due_steps
from structops.packages.state import PackageState
from structops.redirects import FullName, Redirects, renamed_properties
from structops.reflection.schema import Schema
from structops.reflection.session import Session
from structops.reflection.spec import catalog_for


class UnreachableData:
    def __init__(self, package: PackageState, schemas: list[Schema], redirects: Redirects, session: Session) -> None:
        self._package = package
        self._schemas = schemas
        self._redirects = redirects
        self._session = session
        self._renamed = renamed_properties(redirects)
        self._applied: dict[Schema, None] = {}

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
        has_structs = any(not schema.is_object for schema in self._schemas)
        if (cls or self._redirects or self._due(of_objects=False)) and not self._session.lenient:
            check = "" if self._package.linker.is_tagged else "check the mappings, or "
            skip = "use --lenient or lenient=True to go on without it"
            error.hint = f"this may need migrating, and cannot be reached; {check}{skip}"
            raise error
        if cls or self._redirects or has_structs:
            self._session.note("dropped", f"not migrated: {error.cause}", error.path)

    def unknown_parent(self, blueprint: FullName, bag: Bag) -> None:
        if schema := self._likely_owner(bag, of_objects=True):
            cause = f"the parent of {blueprint} is not known, and it seems to be {schema.name}, which has steps to run"
            self._session.lose(cause, hint="migrate it together with that Blueprint's package, or declare its class")
        for name in (name for name in bag if name.lower() in self._renamed):
            self._session.note("dropped", f"a redirect may apply to {name}, but the parent of {blueprint} is not known")

    def unnamed_struct(self, bag: Bag) -> None:
        if schema := self._likely_owner(bag, of_objects=False):
            cause = f"a map or a set whose tag names no struct seems to hold {schema.name}, which has steps to run"
            self._session.lose(cause, hint="declare the property")

    def opaque(self, value: Opaque) -> None:
        """A game's own serializer may well write tagged properties after something else."""
        if self._wanted_tags and self._wanted_tags.search(value.data):
            cause = f"these bytes seem to hold properties that need migrating, and are opaque: {value.reason}"
            self._session.lose(cause, hint="declare the struct with its serializer")

    @cached_property
    def _wanted_tags(self) -> re.Pattern[bytes] | None:
        """A tag starts with its name and that of its type."""
        texts, due = self._package.tables.names.texts, self._due(of_objects=False)
        wanted = self._renamed.union(*(schema.binding(catalog_for()).by_name for schema in due))

        def any_of(indices: Iterable[int]) -> bytes:
            return b"|".join(re.escape(index.to_bytes(8, "little")) for index in indices)

        names = any_of(index for index, text in enumerate(texts) if text.lower() in wanted)
        types = any_of(index for index, text in enumerate(texts) if text in KINDS)
        return re.compile(b"(?:%b)(?:%b)" % (names, types)) if names and types else None

    def _due(self, *, of_objects: bool) -> list[Schema]:
        versions = self._package.versions
        return [one for one in self._schemas if one.is_object == of_objects and due_steps(one, versions)]

    def _likely_owner(self, bag: Bag, *, of_objects: bool) -> Schema | None:
        for schema in self._due(of_objects=of_objects):
            names = {schema.current_name(name, self._session.redirects).lower() for name in bag}
            if names & schema.binding(catalog_for()).by_name.keys():
                return schema
        return None
