"""Whether some properties that no declared class has loaded need migrating, as far as their tags show."""

from collections.abc import Sequence
from functools import cached_property

from archives.versions import Versions
from structops.core.tags.format import TagFields
from structops.migrations.steps import due_steps
from structops.redirects import FullName, Redirects, renaming_owners
from structops.reflection.engine_types import CPP_ENGINE
from structops.reflection.schema import Schema
from structops.reflection.spec import catalog_for

Tags = Sequence[TagFields]
# How two of the answers start.
STEPS, REDIRECT = "the migration steps of", "the redirect of"


class Needs:
    """Each answer says what would have to be done, and is empty if nothing would. `root` is a save's own class."""

    def __init__(self, schemas: list[Schema], redirects: Redirects, versions: Versions, root: Schema | None) -> None:
        self._schemas = [one for one in schemas if CPP_ENGINE not in one.metadata.meta]
        self._by_name = {(one.name.lower(), one.is_object): one for one in schemas}
        self._redirects, self._versions, self._root = redirects, versions, root
        self._answers: dict[object, str] = {}

    def declared(self, name: FullName, *, is_object: bool) -> Schema | None:
        now = self._redirects.resolve("class" if is_object else "struct", name)
        return self._by_name.get((now.name.lower(), is_object))

    @cached_property
    def due(self) -> list[Schema]:
        """The classes that have steps to run."""
        return [one for one in self._schemas if due_steps(one, self._versions)]

    def of_declared(self, schema: Schema, tags: Tags) -> str:
        if due_steps(schema, self._versions):
            return f"{STEPS} {schema.name}"
        by_name = schema.binding(catalog_for()).by_name
        for tag in tags:
            now = schema.current_name(tag.name, self._redirects)
            if now.lower() != tag.name.lower():
                return f"the renaming of {schema.name}.{tag.name} to {now}"
            if (member := by_name.get(now.lower())) and not member.site.spec.accepts(tag.type):
                return f"the conversion of {schema.name}.{now} to {member.site.spec.type}"
        return ""

    def of_unknown(self, tags: Tags, *, objects: bool, structs: bool = True) -> str:
        """For properties whose owner is not named. It may be an object, a struct, or either."""
        if (key := (tuple(tags), objects, structs)) not in self._answers:
            outermost = self._root.lineage if self._root else ()
            owners = [one for one in self._schemas if (objects if one.is_object else structs) and one not in outermost]
            self._answers[key] = self._steps(tags, owners) or self._likeliest(tags, owners) or self._redirect(tags)
        return self._answers[key]

    def of_any_object(self, *, is_surely_one: bool = False) -> str:
        """A step is often for a property that is gone, so bytes may hold any class that no field leads to."""
        if not self._root:
            return ""
        held = [*self._root.reach, *self._root.lineage]
        lines = {line for one in held for line in one.version_lines}
        for schema in (one for one in self.due if one not in held):
            is_in_use = any(line in lines or line.guid in self._versions.custom for line in schema.version_lines)
            if is_in_use or (is_surely_one and schema.is_object):
                return f"{STEPS} {schema.name}"
        return ""

    def _steps(self, tags: Tags, owners: list[Schema]) -> str:
        """Steps that are missed are lost for good, so one name in common is enough."""
        likely = (one for one in self.due if one in owners and self._names_in_common(one, tags))
        return next((self.of_declared(one, tags) for one in likely), "")

    def _likeliest(self, tags: Tags, owners: list[Schema]) -> str:
        common = {one: self._names_in_common(one, tags) for one in owners}
        most = max(common.values(), default=0)
        best = [one for one, count in common.items() if count == most and 2 * most >= min(len(tags), len(one.fields))]
        needs = [self.of_declared(one, tags) for one in best] if most else []
        return needs[0] if needs and all(needs) else ""

    def _redirect(self, tags: Tags) -> str:
        """One whose owner is declared has been weighed with the rest of that class."""
        for tag in tags:
            for owner in renaming_owners(self._redirects, tag.name):
                if not any((owner.lower(), is_object) in self._by_name for is_object in (True, False)):
                    return f"{REDIRECT} {owner}.{tag.name}"
        return ""

    def _names_in_common(self, schema: Schema, tags: Tags) -> int:
        by_name = schema.binding(catalog_for()).by_name
        names = (schema.current_name(tag.name, self._redirects) if self._redirects else tag.name for tag in tags)
        return sum(name.lower() in by_name for name in names)
