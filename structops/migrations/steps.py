"""Migration steps: functions that bring an older save's properties up to date before they are bound to fields.

They stand for the engine's `if (Ar.CustomVer(Guid) < Version)` fix-ups, and follow a custom version (FCustomVersion).
- A step is due if the file's version is below the one that the step leads to. Once a version has a step, every later
  version needs one.
- Steps run oldest version first. Within a version, inner structs go before their owner, and a parent before its child.
- A step sees the properties under their present names and with their old types. Conversions come after the last step.
- A step may add only properties that the class declares, unless a later step removes them.
"""

import contextlib
import warnings
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from archives.errors import DecodeError, EncodeError, Error, SchemaError, member_step, quote, suggest, within
from archives.memory import NEVER, Reader
from archives.versions import CustomVersion, Versions
from structops.core.bag import Bag, make_bag, replace_contents, shape_of, stored_values, tagged_values
from structops.core.catalog import ROOT, Catalog, StructInfo
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.shape import Shape
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.reader import read_tagged
from structops.core.tags.writer import write_tagged
from structops.core.type_name import TypeName
from structops.migrations.nested_structs import NestedStructFinder
from structops.reflection.schema import Schema
from structops.reflection.session import Session, session_of
from structops.reflection.spec import ANY_TYPE
from structops.traits.flags import Trait

F = TypeVar("F", bound=Callable[[Bag], object])
# For each version line, the versions that some class has a step to.
_STEPPED: weakref.WeakKeyDictionary[CustomVersion, set[int]] = weakref.WeakKeyDictionary()
# Put first in each nested struct whose steps have run with its owner's, and taken out again when that struct loads.
# One that is inside opaque bytes does not get it, and runs its steps then.
_DONE = "$migrated", TypeName("BoolProperty")


class Step(NamedTuple):
    line: CustomVersion
    to: int
    run: Callable[[Bag], object]


def migration(cls: Any, *, to: int) -> Callable[[F], F]:
    """Have a function run on a struct's or object's properties whenever they load from before version `to`.

    It edits the Bag that it is given. A property that is absent had its default when the file was saved.
    """
    schema: Schema | None = getattr(cls, "__schema__", None)
    line = next(iter(schema.version_lines), None) if schema else None
    if schema is None or line is None:
        raise SchemaError(f"a migration needs a declared class with a version=, and {cls!r} is not one")
    if Trait.IMMUTABLE in schema.traits:
        raise SchemaError(f"{schema.name} is immutable, so it has no tagged properties for a step to edit")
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


def warn_of_assumed_versions(schema: Schema | None, engine: object) -> None:
    """An engine's number says nothing of a game's own versions, so bare bytes are taken to be the latest."""
    stepped = [one.name for one in schema.reach if any(owner.steps for owner in one.lineage)] if schema else []
    if stepped and isinstance(engine, str):
        cause = f"the migration steps of {', '.join(stepped)} were not run, since {engine!r} gives no custom versions"
        warnings.warn(f"{cause}; if the bytes are old, pass their save's header.versions() as engine=", stacklevel=3)


def has_steps(line: CustomVersion) -> bool:
    return line in _STEPPED


def due_steps(schema: Schema, versions: Versions) -> list[Step]:
    """Oldest first; within one version, a parent's before its child's, and then as they were declared."""
    if schema.parent is None and not schema.steps:
        return []
    steps: list[Step] = [step for owner in reversed(schema.lineage) for step in owner.steps]
    for line in {step.line for step in steps}:
        check_chain(line, versions.stored(line))
    return sorted((step for step in steps if step.to > versions.stored(step.line)), key=lambda step: step.to)


class _Old(Bag):
    """A value that the old type cannot hold exactly gives the property its declared type."""

    __slots__ = ()

    def __setitem__(self, name: str, value: Any) -> None:
        declared, position = self._shape.layout.known.get(name), self._shape.positions.get(name)
        if declared is None or not isinstance(position, int):
            super().__setitem__(name, value)
            return
        try:
            super().__setitem__(name, value)
        except EncodeError:
            with within(member_step(name)):
                self._store(position, declared, declared.kind.check(value))
        else:
            with contextlib.suppress(EncodeError):
                if self[name] != value and (exact := declared.kind.check(value)) == value:
                    self._store(position, declared, exact)


def migrated(ar: Reader, schema: Schema) -> Reader:
    """`ar` itself, or if steps are due, a reader over the struct's tags as they are after renames and steps.

    The steps of the structs inside it run here too, version by version, so that each step sees everything as it was at
    that version, however many releases a save has skipped.
    """
    session = session_of(ar)
    if not (own := due_steps(schema, ar.versions)):
        return ar
    catalog, plain = Catalog(ar.versions), ar.window(ar.pos, ar.end)
    layout = catalog.layout(ROOT)
    if ar.data.startswith(done := layout.new_tag(*_DONE).true, ar.pos, ar.end):
        ar.pos += len(done)
        return ar
    # An object is never one of its own structs.
    for inner in schema.reach[schema.is_object :]:
        _teach(catalog.layout(inner.name), inner)
    _teach(layout, schema)
    plain.context, plain.defer_over = None, NEVER
    old = make_bag(*read_tagged(plain, layout), cls=_Old)
    ar.pos = plain.pos

    tagged = [inner for inner in schema.reach if "serialize" not in inner.hooks or inner is schema]
    due = {inner: due_steps(inner, ar.versions) for inner in tagged}
    # Versions of another line cannot be compared with the owner's, so those steps all come first.
    lines = {step.line for step in own}
    added: list[tuple[Node, Schema, str]] = []
    finder = NestedStructFinder(tagged, session.redirects, [inner for inner in tagged if due[inner]])
    root = Node(TaggedStruct(schema.type, catalog.unhinted, layout), old)
    for line_is_shared, version in sorted({(step.line in lines, step.to) for steps in due.values() for step in steps}):
        for node, inner in finder.bags(root, schema):
            for step in due[inner]:
                if (step.line in lines, step.to) == (line_is_shared, version):
                    before = set(node.value)
                    _run(step, node, inner, session)
                    added += [(node, inner, name) for name in node.value if name not in before]
    for node, inner, name in added:
        names = [field.name for field in inner.fields]
        # The version is about to be raised, so a step that was corrected later would not run again.
        if name in node.value and inner.current_name(name, session.redirects) not in names:
            raise SchemaError(
                f"a step adds {quote(name)}, which {inner.name} does not declare", hint=suggest(name, names)
            )
    for node, _ in finder.bags(root, schema, only_declared=not session.marks_undeclared):
        if (bag := node.value) is not old:
            shape = Shape(shape_of(bag).layout, (layout.new_tag(*_DONE), *shape_of(bag).tags))
            replace_contents(bag, shape, [True, *stored_values(bag)])
    writer = catalog.writer()
    write_tagged(writer, shape_of(old), stored_values(old))
    result = Reader(bytes(writer), ar.versions)
    result.context, result.depth = ar.context, ar.depth
    return result


def _run(step: Step, node: Node, schema: Schema, session: Session) -> None:
    bag, name = node.value, getattr(step.run, "__name__", "a step")
    layout, tags = shape_of(bag).layout, list(shape_of(bag).tags)
    _teach(layout, schema)
    names = schema.current_names((tag.name for tag in tags), session.redirects)
    for position, tag in enumerate(tags):
        now = names[tag.name]
        if now != tag.name and (now.lower() == tag.name.lower() or names.get(now) != now):
            tags[position] = layout.tag(tag.fields._replace(name=now)).read_as(tag.kind)
            if now.lower() != tag.name.lower():
                session.note("renamed", f"it was {tag.name}", node.steps + member_step(now))
    replace_contents(bag, Shape(layout, tuple(tags)), stored_values(bag))
    if type(bag) is Bag:
        bag.__class__ = _Old
    problem = next(node.problems(), None) if _may_hold_opaque(node.kind, bag) else None
    try:
        step.run(bag)
    except Error as error:
        error.cause += f", in the migration step {name}"
        raise error.within(node.steps) from None
    except Exception as error:
        if problem:  # The step has most likely met bytes where it expected a value.
            cause = f"the migration step {name} failed, and this is opaque: {problem.reason}"
            raise DecodeError(cause, offset=problem.offset).within(f".{problem.path}") from error
        error.add_note(f"in the migration step {name}, on {node.path or schema.name}")
        raise
    session.note("migrated", f"{name}, to version {step.to}", node.steps)


def _may_hold_opaque(kind: Kind[Any], value: Any) -> bool:
    """Much quicker than the search for one, since it makes no paths."""
    if type(value) is Opaque:
        return True
    if isinstance(value, Bag):
        for tag, one in tagged_values(value):
            if type(one) is Opaque or (tag.kind.holds_tags and _may_hold_opaque(tag.kind, one)):
                return True
        return False
    return kind.holds_tags and any(_may_hold_opaque(part, one) for _, part, one in kind.children(value) or ())


def _teach(layout: StructInfo, schema: Schema) -> None:
    """So that a property which a step adds gets the type that it is declared with."""
    if not layout.is_given:
        layout.is_given = True
        layout.known |= {
            field.name: layout.new_tag(field.name, field.spec.type)
            for field in schema.fields
            if field.spec.type != ANY_TYPE
        }
