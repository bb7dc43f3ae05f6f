"""Finding the declared structs inside properties that were read with no class."""

from collections.abc import Iterator

from structops.core.bag import Bag, tagged_values
from structops.core.node import Node
from structops.core.type_name import CONTAINERS, TypeName
from structops.kinds.optional import OptionalKind
from structops.migrations.conversion import is_same_struct
from structops.redirects import Redirects
from structops.reflection.kinds.raw import OpaqueKind
from structops.reflection.schema import BoundField, Schema
from structops.reflection.spec import DeclaredType, catalog_for


class NestedStructFinder:
    """Tells which declared struct a bag is: by its name, or where a classic tag gives none, by its field."""

    def __init__(self, candidates: list[Schema], redirects: Redirects | None, wanted: list[Schema]) -> None:
        self._candidates, self._redirects, self._wanted = candidates, redirects, wanted
        self._members: dict[tuple[Schema, str], BoundField | None] = {}
        self._named: dict[TypeName, Schema | None] = {}

    def bags(self, node: Node, schema: Schema, only_declared: bool = False) -> list[tuple[Node, Schema]]:
        """Those of the wanted structs: the innermost first, and last `node`, which is a bag."""
        if schema.is_object and self._wanted == [schema]:
            return [(node, schema)]
        return list(self._bags(node, schema, only_declared))

    def _bags(self, node: Node, schema: Schema | None, only_declared: bool) -> Iterator[tuple[Node, Schema]]:
        entries = list(tagged_values(node.value))
        if any(tag.kind.holds_tags for tag, _ in entries):
            for child, (tag, _) in zip(node.children() or (), entries, strict=True):
                member = self._member_for(schema, tag.name) if schema and child.kind.holds_tags else None
                is_only_kept = schema and not (member and member.field.loads(tag.slot))
                if not (is_only_kept and only_declared) and not (member and isinstance(member.kind, OpaqueKind)):
                    yield from self._inside(child, member.site.spec if member else None, only_declared)
        if schema and schema in self._wanted:
            yield node, schema

    def _member_for(self, schema: Schema, name: str) -> BoundField | None:
        if (schema, name) not in self._members:
            self._members[schema, name] = schema.binding(catalog_for()).member_for(name, self._redirects)
        return self._members[schema, name]

    def _inside(self, node: Node, spec: DeclaredType | None, only_declared: bool) -> Iterator[tuple[Node, Schema]]:
        if isinstance(node.kind, OptionalKind):
            node = node._replace(kind=node.kind.inner)
            spec = spec.parts[0] if spec and spec.parts else spec
        if isinstance(node.value, Bag):
            declared = getattr(spec and spec.cls, "__schema__", None)
            if not (declared and "serialize" in declared.hooks):  # Its bytes are its serializer's affair.
                yield from self._bags(node, self._schema_of(node, spec), only_declared)
        elif node.value is not None and node.kind.holds_tags and node.kind.type.name in CONTAINERS:
            for child in node.children() or ():
                is_key = child.kind is getattr(node.kind, "key", None)
                part = spec.parts[0 if is_key else -1] if spec and spec.parts else None
                yield from self._inside(child, part, only_declared)

    def _schema_of(self, node: Node, spec: DeclaredType | None) -> Schema | None:
        stored, declared = node.kind.type, getattr(spec and spec.cls, "__schema__", None)
        if not stored.params:
            return declared if declared in self._candidates else None
        if stored not in self._named:
            same = (one for one in self._candidates if is_same_struct(stored, DeclaredType(one.type), self._redirects))
            self._named[stored] = next(same, None)
        return self._named[stored]
