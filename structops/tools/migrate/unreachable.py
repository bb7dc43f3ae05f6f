"""What a migration cannot reach. Each place is reported with its remedy, and none is passed over in silence.

Raising a version past a value that has missed its steps would lose them for good.
"""

import contextlib
import re
from collections.abc import Iterable
from functools import partial
from types import ModuleType
from typing import Any

from archives.errors import DecodeError, Error, quote
from archives.memory import Reader
from archives.save_header import MAGIC
from archives.versions import Versions
from structops.classes.introspection import reachable_types
from structops.classes.nested import nesting_of
from structops.classes.operations import kind_of
from structops.core.bag import Bag, make_bag, shape_of
from structops.core.catalog import Catalog
from structops.core.memo import Memo
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.shape import Shape
from structops.core.tags.format import TagFields, read_tag
from structops.core.tags.guessing import read_property
from structops.core.tags.tag import tag_step
from structops.core.type_name import TypeName
from structops.kinds.embedded import TAIL, UnpackBudget, may_be_nested
from structops.migrations.engine_version import Rewriter
from structops.redirects import FullName, Redirects, old_names_in
from structops.reflection.kinds.raw import OpaqueKind
from structops.reflection.schema import BoundField, Field, Schema
from structops.reflection.session import Session
from structops.reflection.spec import ANY_TYPE
from structops.tools.migrate.byte_arrays import class_beside, unwrapped
from structops.tools.migrate.needs import REDIRECT, STEPS, Needs
from structops.tools.migrate.prefilter import Prefilter, Test
from structops.tools.migrate.renaming import UNKNOWN_OWNER, TagRenamer

ENGINE_CHANGE = "the change of engine"
SERIALIZER = "declare its type, with its serializer"
_NESTED = "declare the field as so.Nested[...]"
_DECLARE = "declare the property with its type"
_BYTES = TypeName.parse("ArrayProperty(ByteProperty)")
# A tag starts with its name and that of its type, each after its length.
_TAG = re.compile(rb"(?=[^\0]\0\0\0[^\0]{1,254}\0[^\0]\0\0\0\w{1,40}Property\0)")
# Opaque values of up to this size, such as empty containers, are mostly the same as others.
_SHORT = 16


def declared_schemas(*declared: type | ModuleType) -> list[Schema]:
    found = (cls for cls in reachable_types(*declared) if not cls.__module__.startswith("structops."))
    return [cls.__schema__ for cls in found if hasattr(cls, "__schema__")]


def tags_at(starts: Iterable[int], data: bytes, versions: Versions) -> list[TagFields]:
    found, ar = dict[TagFields, None](), Reader(data, versions)
    for ar.pos in starts:
        with contextlib.suppress(DecodeError):
            found |= {tag[0]: None} if (tag := read_tag(ar)) else {}
    return list(found)


class Unreachable:
    """`target` is the engine that a save is going to, if that stores anything in another way."""

    def __init__(
        self,
        schemas: list[Schema],
        redirects: Redirects,
        session: Session,
        versions: Versions,
        target: Versions | None = None,
        root: Schema | None = None,
    ) -> None:
        self._schemas, self._redirects, self._session = schemas, redirects, session
        self._versions, self._target = Catalog(versions).inside().versions, target
        self._needs = Needs(schemas, redirects, versions, root)
        self._budget = UnpackBudget()
        # What passes it has nothing to reach, and no value that no field takes.
        self.prefilter = _Prefilter(schemas, redirects, versions, target, root)

    def _leave(self, need: str, place: str, remedy: str, steps: str) -> bool:
        if need:
            self._session.note("unreached", f"{need} may apply to {place}. To fix: {remedy}", steps)
        return bool(need)

    # What a declared class has loaded

    def in_loaded(self, value: Any, steps: str = "") -> None:
        self._in_declared(Node(kind_of(type(value)), value, steps), self._target is not None)

    def _in_declared(self, node: Node, moves: bool) -> None:
        """`moves` is whether this part of the file changes its engine."""
        if self.prefilter.is_clean(node):
            return
        node = unwrapped(node)
        if hasattr(node.value, "__schema__") and node.kind.holds_tags:
            self._in_instance(node, moves)
        elif type(node.value) is Opaque:
            self.in_bytes(node.value.data, node.steps, SERIALIZER, moves=moves, is_value=True)
        elif isinstance(node.value, Bag):
            self._untouched(node, node.value, "declare its struct", moves)
        elif node.value is not None and node.kind.holds_tags:
            for child in node.children() or ():
                self._in_declared(child, moves)

    def _in_instance(self, node: Node, moves: bool) -> None:
        loaded, nesting = node.value.__loaded__, nesting_of(node.value)
        tags = {tag.fields.name.lower(): tag.fields for tag in loaded.tags if tag.bound_as} if loaded else {}
        kept = [tag for tag in loaded.tags if not tag.bound_as] if loaded else []
        if nesting:
            moves = moves and not nesting.prefix.startswith(MAGIC)
            self.in_bytes(nesting.tail, f"{node.steps}.{TAIL}", SERIALIZER, moves=moves)
        if nesting and nesting.undeclared:
            need = self._needs.of_unknown([tag.fields for tag in kept], objects=True, structs=False)
            if self._may_derive(nesting.undeclared):
                need = need or self._needs.of_any_object(is_surely_one=True)
            elif not need.startswith(STEPS):
                need = ""
            self._leave(need, f"this {nesting.undeclared}", "declare that class, with its parent", node.steps)
        for tag in (tag for tag in kept if type(tag.kept) is Opaque):
            self._in_property(node.steps, tag.fields, tag.kept.data, loaded.versions, _DECLARE, moves)
        for field, child in zip(node.value.__schema__.fields, node.children() or (), strict=False):
            self.in_field(node.steps, field, tags.get(field.name.lower()), child, loaded and loaded.versions, moves)

    def in_field(
        self, owner: str, field: Field, fields: TagFields | None, child: Node, versions: Versions, moves: bool
    ) -> None:
        """`fields` are those of the tag that it was loaded from."""
        value = child.value
        if fields and type(value) is Opaque and not field.spec.is_nested:
            is_left = moves and field.spec.type != ANY_TYPE
            remedy = "declare its type in place of Opaque (import-headers --usmap supplies the engine's)"
            if not self._leave(ENGINE_CHANGE * is_left, "this Opaque field", remedy, child.steps):
                self._in_property(owner, fields, value.data, versions, remedy, moves)
        elif fields and fields.type == _BYTES and _is_bytes(field):
            for data in value if field.dim else [value]:
                self._in_array_field(child.steps, fields, bytearray(data), versions, moves)
        else:
            self._in_declared(child, moves)

    def _in_property(
        self, owner: str, fields: TagFields, data: bytes, versions: Versions, remedy: str, moves: bool
    ) -> None:
        layout = Catalog(versions).layout(UNKNOWN_OWNER)
        tag, value = read_property(layout.tag(fields), Reader(data, versions))
        node = Node(tag.kind, value, owner + tag_step(tag))
        self._untouched(node, make_bag(Shape(layout, (tag,)), [value]), remedy, moves)

    def _in_array_field(self, steps: str, fields: TagFields, data: bytearray, versions: Versions, moves: bool) -> None:
        layout = Catalog(versions).layout(UNKNOWN_OWNER)
        node = Node((tag := layout.new_tag(fields.name, _BYTES)).kind, data, steps)
        if moves and self._target and (found := self._budget.embedded(node.kind, data, steps)):
            rewriter = Rewriter(Catalog(self._target), {})
            try:
                is_left = rewriter.embedded(found[1], steps) is not None
                rewriter.finish()
            except Error:
                is_left = True
            if self._leave(ENGINE_CHANGE * is_left, "the properties in these bytes", _NESTED, steps):
                return
        self._untouched(node, make_bag(Shape(layout, (tag,)), [data]), _NESTED, moves)

    def _untouched(self, node: Node, holder: Bag, remedy: str, moves: bool) -> None:
        """A value that is saved as it was loaded. The redirects are tried on a copy of `holder`, which has it."""
        trial = Session(redirects=self._redirects, lenient=True, report=[])
        if self._redirects:
            TagRenamer(self._redirects, trial, self._schemas).renamed_object(holder.copy(), "")
        need = f"a redirect ({trial.report[0].detail})" if trial.report else ""
        if not self._leave(need, "this value", _NESTED if type(node.value) is bytearray else remedy, node.steps):
            self._in_undeclared(node, "", remedy, moves)

    # What has been read with no class

    def after_redirects(self, node: Node, class_path: str, *, is_object: bool = False) -> None:
        """`class_path` is that of the object which the node is, or which its bytes hold."""
        if self._schemas or self._redirects or self._target:
            if is_object:
                self._of_object(node.value, class_path, "these properties", node.steps)
            self._in_undeclared(node, class_path, _DECLARE, self._target is not None, is_known=is_object)

    def _in_undeclared(self, node: Node, beside: str, remedy: str, moves: bool, *, is_known: bool = False) -> None:
        node = unwrapped(node)
        value = node.value
        if type(value) is Opaque:
            self.in_bytes(value.data, node.steps, SERIALIZER, moves=moves, is_value=True)
        elif isinstance(value, bytearray):
            self._in_array(node, beside, moves)
        elif value is not None and node.kind.holds_tags:
            if isinstance(value, Bag):
                beside = class_beside(value)
                if not is_known and self._of_struct(node, remedy):
                    return
            for child in node.children() or ():
                self._in_undeclared(child, beside, remedy, moves)

    def _in_array(self, node: Node, beside: str, moves: bool) -> None:
        found = self._budget.embedded(node.kind, node.value, node.steps)
        inside = found[1] if found else None
        if inside is None or inside.kind is None or not isinstance(inside.value, Bag):
            self.in_bytes(inside.data if inside else bytes(node.value), node.steps, _NESTED, moves=moves)
            return
        moves = moves and not inside.head.startswith(MAGIC)
        if not self._of_object(inside.value, beside, "the properties in these bytes", node.steps, _NESTED):
            self._in_undeclared(Node(inside.kind, inside.value, node.steps), "", _NESTED, moves, is_known=True)
            self.in_bytes(bytes(inside.tail), f"{node.steps}.{TAIL}", SERIALIZER, moves=moves)

    def _of_object(self, bag: Bag, class_path: str, place: str, steps: str, remedy: str = "declare the class") -> bool:
        tags = [tag.fields for tag in shape_of(bag).tags]
        schema = self._needs.declared(FullName.parse(class_path), is_object=True) if class_path else None
        if schema:
            return self._leave(self._needs.of_declared(schema, tags), place, remedy, steps)
        need = self._needs.of_unknown(tags, objects=True)
        if not self._may_derive(class_path) and not need.startswith(STEPS):
            return False
        unknown = f"the parent of {class_path}" if class_path else "their class"
        if need.startswith(REDIRECT):
            remedy += f", or give the redirect {'that class as its' if class_path else 'no'} owner"
        return self._leave(need or self._needs.of_any_object(), f"{place}, since {unknown} is not known", remedy, steps)

    def _of_struct(self, node: Node, remedy: str) -> bool:
        tags, stated, steps = [tag.fields for tag in shape_of(node.value).tags], node.kind.type, node.steps
        if stated.params:
            schema = self._needs.declared(FullName(name=stated.param(0).name), is_object=False)
            return self._leave(self._needs.of_declared(schema, tags) if schema else "", "this struct", remedy, steps)
        need = self._needs.of_unknown(tags, objects=False)
        return self._leave(need, "this struct, which the tag of its map or set does not name", remedy, steps)

    @staticmethod
    def _may_derive(class_path: str) -> bool:
        """A C++ class that is not declared is taken to have no parent that is."""
        return not class_path.startswith("/Script/")

    def in_bytes(
        self, data: bytes, steps: str, remedy: str, *, moves: bool | None = None, is_value: bool = False
    ) -> None:
        """A game's own serializer may well write tagged properties, or names and paths, among other things."""
        moves = self._target is not None if moves is None else moves
        starts = (found.start() for found in _TAG.finditer(data)) if b"Property\0" in data else ()
        tags = tags_at(starts, data, self._versions)
        need = ENGINE_CHANGE if moves and (tags or (is_value and data)) else ""
        need = need or (tags and (self._needs.of_unknown(tags, objects=True) or self._needs.of_any_object())) or ""
        if not need and (old := old_names_in(self._redirects, data)):
            need = f"{REDIRECT} {quote(old)}"
        self._leave(need, "these opaque bytes", remedy, steps)


def _is_bytes(field: Field) -> bool:
    return field.spec.type == _BYTES and not field.spec.is_nested


class _Prefilter(Prefilter):
    """It also holds back the bytes in which `Unreachable` may find something."""

    def __init__(
        self, schemas: list[Schema], redirects: Redirects, versions: Versions, target: Versions | None, root: Any
    ) -> None:
        super().__init__()
        self._redirects = redirects if redirects else None
        self._versions, self._moves = versions, target is not None
        self._for_trial = partial(Unreachable, schemas, redirects, versions=versions, target=target, root=root)
        self._plain: Memo[bytes, bool] = Memo(1024)
        self._tried: Memo[object, bool] = Memo(1024)

    def field_test(self, member: BoundField) -> Test | None:
        if not _is_bytes(member.field):
            return super().field_test(member)
        # A redirect that names no owner may be for the array itself.
        tag = TagFields(member.field.name, _BYTES)
        if member.field.dim or (self._redirects and not self._trial(member, tag, b"", self._versions)):
            return lambda value: False
        return self._is_plain

    def holder_test(self, member: BoundField) -> Test | None:
        return partial(self._opaque_is_clean, member) if isinstance(member.kind, OpaqueKind) else None

    def nesting_is_clean(self, instance: Any) -> bool:
        nesting = nesting_of(instance)
        return not nesting or (not nesting.undeclared and self._is_plain(nesting.tail))

    def _is_plain(self, data: Any) -> bool:
        """Whether these bytes are not packed, and show no save, no tag and no old name."""
        if type(data) is not bytes:
            return isinstance(data, bytearray) and self._is_plain(bytes(data))
        if (is_plain := self._plain.get(data)) is not None:
            return is_plain
        has_old_names = self._redirects is not None and old_names_in(self._redirects, data)
        return self._plain.keep(data, not (may_be_nested(data) or has_old_names))

    def _opaque_is_clean(self, member: BoundField, holder: Any) -> bool:
        value, loaded, name = getattr(holder, member.field.attribute), holder.__loaded__, member.field.name.lower()
        if type(value) is not Opaque or len(value.data) > _SHORT or not loaded:
            return False
        tag = next((tag.fields for tag in loaded.tags if tag.fields.name.lower() == name), None)
        key = type(holder), name, tag, value.data, loaded.versions
        passes = self._tried.get(key)
        return self._tried.keep(key, self._trial(member, tag, value, loaded.versions)) if passes is None else passes

    def _trial(self, member: BoundField, tag: TagFields | None, value: Any, versions: Versions) -> bool:
        session = Session(report=[])
        try:
            self._for_trial(session).in_field("", member.field, tag, Node(member.kind, value), versions, self._moves)
        except Error:
            return False
        return not session.report
