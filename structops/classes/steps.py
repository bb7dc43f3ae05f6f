"""Migration steps: functions that bring an older save's properties up to date before they are bound to fields."""

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from archives.errors import DecodeError, EncodeError, Error, SchemaError, member_step, quote, suggest, within
from archives.memory import NEVER, Reader
from archives.versions import CustomVersion, Versions
from structops.classes.conversion import is_same_struct
from structops.classes.schema import Schema
from structops.classes.session import Session, session_of
from structops.classes.spec import ANY_TYPE, Spec, catalog_for
from structops.classes.traits import Trait
from structops.core.bag import Bag
from structops.core.catalog import ROOT, Catalog, Layout
from structops.core.node import Node
from structops.core.shape import Shape
from structops.core.tag_loop import read_tagged, write_tagged
from structops.core.tagged_struct import TaggedStruct
from structops.kinds.optional import OptionalKind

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


def due_steps(schema: Schema, versions: Versions) -> list[Step]:
    """Oldest first; within one version, a parent's before its child's, and then as they were declared."""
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
    if schema in session.stepped or not (own := due_steps(schema, ar.versions)):
        return ar
    catalog, plain = Catalog(ar.versions), ar.window(ar.pos, ar.end)
    layout = catalog.layout(ROOT)
    for inner in schema.reach:
        _teach(catalog.layout(inner.name), inner)
    _teach(layout, schema)
    plain.context, plain.defer_over = None, NEVER
    old = _Old._of(*read_tagged(plain, layout))
    ar.pos = plain.pos

    tagged = [inner for inner in schema.reach if "serialize" not in inner.hooks or inner is schema]
    due = {inner: due_steps(inner, ar.versions) for inner in tagged}
    # Versions of another line cannot be compared with the owner's, so those steps all come first.
    lines = {step.line for step in own}
    added: list[tuple[Node, Schema, str]] = []
    finder = _Finder(tagged, session)
    root = Node(TaggedStruct(schema.type, catalog.unhinted, layout), old)
    for line_is_shared, version in sorted({(step.line in lines, step.to) for steps in due.values() for step in steps}):
        for node, inner in list(finder.bags(root, schema)):
            for step in due[inner]:
                if (step.line in lines, step.to) == (line_is_shared, version):
                    before = set(node.value)
                    _run(step, node, inner, session)
                    added += [(node, inner, name) for name in node.value if name not in before]
    for node, inner, name in added:
        names = [field.name for field in inner.fields]
        # The version is about to be raised, so a step that was mended later would not run again.
        if name in node.value and inner.current_name(name, session.redirects) not in names:
            raise SchemaError(
                f"a step adds {quote(name)}, which {inner.name} does not declare", hint=suggest(name, names)
            )
    writer = catalog.writer()
    write_tagged(writer, old._shape, old._values)
    result = Reader(bytes(writer), ar.versions)
    result.context, result.depth = session._replace(stepped=session.stepped.union(tagged)), ar.depth
    return result


def _run(step: Step, node: Node, schema: Schema, session: Session) -> None:
    bag, name = node.value, getattr(step.run, "__name__", "a step")
    layout, tags = bag._shape.layout, list(bag._shape.tags)
    _teach(layout, schema)
    for position, tag in enumerate(tags):
        now = schema.current_name(tag.name, session.redirects)
        if now != tag.name and (now.lower() == tag.name.lower() or now not in bag):
            tags[position] = layout.tag(tag.fields._replace(name=now)).read_as(tag.kind)
            if now.lower() != tag.name.lower():
                session.note("renamed", f"it was {tag.name}", node.steps + member_step(now))
    bag._shape = Shape(layout, tuple(tags))
    if type(bag) is Bag:
        bag.__class__ = _Old
    problem = next(node.problems(), None)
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


class _Finder:
    """Tells which declared struct a bag is: by its name, or where a classic tag gives none, by its field."""

    def __init__(self, candidates: list[Schema], session: Session) -> None:
        self._candidates = candidates
        self._redirects = session.redirects

    def bags(self, node: Node, schema: Schema | None) -> Iterator[tuple[Node, Schema]]:
        """The innermost first, ending with `node`, which is a bag."""
        by_name = schema.binding(catalog_for()).by_name if schema else {}
        for child, (tag, _) in zip(node.children() or (), node.value._entries(), strict=True):
            member = by_name.get(schema.current_name(tag.name, self._redirects).lower()) if schema else None
            yield from self._inside(child, member.site.spec if member else None)
        if schema:
            yield node, schema

    def _inside(self, node: Node, spec: Spec | None) -> Iterator[tuple[Node, Schema]]:
        if isinstance(node.kind, OptionalKind):
            node = node._replace(kind=node.kind.inner)
            spec = spec.parts[0] if spec and spec.parts else spec
        if isinstance(node.value, Bag):
            yield from self.bags(node, self._schema_of(node, spec))
        elif node.value is not None and node.kind.holds_tags:
            for child in node.children() or ():
                is_key = child.kind is getattr(node.kind, "key", None)
                yield from self._inside(child, spec.parts[0 if is_key else -1] if spec and spec.parts else None)

    def _schema_of(self, node: Node, spec: Spec | None) -> Schema | None:
        stored, declared = node.kind.type, getattr(spec and spec.cls, "__schema__", None)
        if not stored.params:
            return declared if declared in self._candidates else None
        same = (schema for schema in self._candidates if is_same_struct(stored, Spec(schema.type), self._redirects))
        return next(same, None)


def _teach(layout: Layout, schema: Schema) -> None:
    """So that a property which a step adds gets the type that it is declared with."""
    if not layout.is_given:
        layout.is_given = True
        layout.known |= {
            field.name: layout.new_tag(field.name, field.spec.type)
            for field in schema.fields
            if field.spec.type != ANY_TYPE
        }
