"""Migration steps: functions that bring an older save's properties up to date before they are bound to fields."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from archives.errors import EncodeError, Error, SchemaError, member_step, within
from archives.memory import NEVER, Reader
from archives.versions import CustomVersion, Versions
from structops.classes.schema import Schema
from structops.classes.session import session_of
from structops.classes.spec import ANY_TYPE
from structops.core.bag import Bag
from structops.core.catalog import ROOT, Catalog, Layout
from structops.core.shape import Shape
from structops.core.tag_loop import read_tagged, write_tagged

F = TypeVar("F", bound=Callable[[Bag], object])
# For each version line, the versions that some class has a step to.
_STEPPED: weakref.WeakKeyDictionary[CustomVersion, set[int]] = weakref.WeakKeyDictionary()


class Step(NamedTuple):
    line: CustomVersion
    to: int
    run: Callable[[Bag], object]


def migration(cls: Any, *, to: int) -> Callable[[F], F]:
    """Have a function run on a struct's or object's properties whenever they load from before version `to`.

    It edits the Bag that it is given. A property that is absent had its default when the file was saved.
    """
    schema: Schema | None = getattr(cls, "__schema__", None)
    line = next((owner.version for owner in schema.lineage if owner.version), None) if schema else None
    if schema is None or line is None:
        raise SchemaError(f"a migration needs a declared class with a version=, and {cls!r} is not one")
    if not 0 <= to <= line.latest:
        raise SchemaError(f"{schema.name} has a step to version {to}, but its latest version is {line.latest}")

    def add(function: F) -> F:
        schema.steps.append(Step(line, to, function))
        _STEPPED.setdefault(line, set()).add(to)
        return function

    return add


def check_chain(line: CustomVersion, stored: int) -> None:
    """Once a version line has steps, it needs one for each version from the first of them, or from the file's, on."""
    stepped = _STEPPED.get(line)
    if stepped:
        first = min(*stepped, stored + 1 if stored >= 1 else line.latest)
        if missing := [version for version in range(first, line.latest + 1) if version not in stepped]:
            cause = f"no migration step leads to version {missing[0]} of {line.guid}"
            raise SchemaError(cause, hint="add one, even if it does nothing")


def due_steps(schema: Schema, versions: Versions) -> list[Step]:
    """Oldest first; within one version, a parent's before its child's, and then as they were declared."""
    steps: list[Step] = [step for owner in reversed(schema.lineage) for step in owner.steps]
    for line in {step.line for step in steps}:
        check_chain(line, versions.stored(line))
    return sorted((step for step in steps if step.to > versions.stored(step.line)), key=lambda step: step.to)


class _Old(Bag):
    """A value that the old type cannot hold gives the property its declared type."""

    __slots__ = ()

    def __setitem__(self, name: str, value: Any) -> None:
        try:
            super().__setitem__(name, value)
        except EncodeError:
            declared, position = self._shape.layout.known.get(name), self._shape.positions.get(name)
            if declared is None or not isinstance(position, int):
                raise
            with within(member_step(name)):
                self._store(position, declared, declared.kind.check(value))


def migrated(ar: Reader, schema: Schema, steps: list[Step]) -> Reader:
    """Take a struct's tags from `ar`, and give a reader over them as they are after renames and steps."""
    session, catalog = session_of(ar), Catalog(ar.versions)
    layout = catalog.layout(ROOT)
    _teach(layout, schema, set())
    plain = ar.window(ar.pos, ar.end)
    plain.context, plain.defer_over = None, NEVER
    shape, values = read_tagged(plain, layout)
    ar.pos, tags = plain.pos, []
    for tag in shape.tags:
        name = schema.current_name(tag.name, session.redirects)
        if name.lower() != tag.name.lower():
            session.note("renamed", f"it was {tag.name}", f".{name}")
        tags.append(layout.tag(tag.fields._replace(name=name)).read_as(tag.kind) if name != tag.name else tag)
    old = _Old._of(Shape(layout, tuple(tags)), values)
    for step in steps:
        name = getattr(step.run, "__name__", "a step")
        try:
            step.run(old)
        except Error as error:
            error.cause += f", in the migration step {name}"
            raise
        session.note("migrated", f"{name}, to version {step.to}")
    writer = catalog.writer()
    write_tagged(writer, old._shape, old._values)
    result = Reader(bytes(writer), ar.versions)
    result.context, result.depth = ar.context, ar.depth
    return result


def _teach(layout: Layout, schema: Schema, seen: set[Schema]) -> None:
    """So that a property which a step adds gets the type that it is declared with."""
    for field in schema.fields:
        if field.spec.type != ANY_TYPE:
            layout.known[field.name] = layout.new_tag(field.name, field.spec.type)
        for part in field.spec.walk():
            inner = getattr(part.cls, "__schema__", None)
            if inner and not inner.is_object and inner not in seen:
                seen.add(inner)
                _teach(layout.catalog.layout(inner.name), inner, seen)
