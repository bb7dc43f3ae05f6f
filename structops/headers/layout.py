"""Each class's parent and fields, settled so that Python will accept them, and the order to declare the classes in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from structops.headers.constants import Unknown, evaluate
from structops.headers.model import Class, Place, Property
from structops.headers.parents import EMPTY_PARENTS, PLAY_HOOKS, runtime_class
from structops.headers.scope import Scope
from structops.headers.syntax import CppType, text_of
from structops.headers.types import OPAQUE, Type, Types, UnknownType
from structops.tools.schema.python_source import RESERVED, attribute_name, unique

# What a class body must leave visible.
MODULE_NAMES = ("net", "self", "staticmethod", "tuple", "typing")
VALIDATE = "_validate"
_DEPRECATED = "_DEPRECATED"
_LONGEST_ARRAY = 65535
_DEEPEST = 40


class Field(NamedTuple):
    declared: Property
    attribute: str
    name: str
    # For a static array, the list.
    type: Type
    dim: int | None

    @property
    def is_deprecated(self) -> bool:
        return self.declared.variable.name.endswith(_DEPRECATED)

    @property
    def cpp_type(self) -> str:
        variable = self.declared.variable
        return str(variable.type) + "".join(f"[{text_of(dim)}]" for dim in variable.dims)


@dataclass
class Layout:
    parent: Class | None
    # The attributes in use, the parents' included.
    taken: set[str]
    # By their C++ names, the parents' included.
    all_fields: dict[str, Field]
    # How many parents and structs deep it goes.
    depth: int
    # The nearest ancestor that is not in the headers, if it may have properties.
    unknown_parent: str = ""
    fields: list[Field] = field(default_factory=list)

    def new_attribute(self, name: str) -> str:
        wanted = attribute_name(name)
        # Such a method would be taken for an RPC's validator.
        return unique(wanted + "_" * (wanted.endswith(VALIDATE) or wanted in MODULE_NAMES), self.taken)


class Layouts(dict[Class, Layout]):
    """In an order where a class follows its parent and the structs that it holds by value."""

    def __init__(self, scope: Scope, types: Types) -> None:
        self._scope = scope
        self._types = types
        self._note = scope.found.note
        # The structs that serve as keys.
        self.keys_in_use: set[Class] = set()
        seen: set[Class] = set()
        for root in scope.found.types.values():
            if not isinstance(root, Class) or root in seen:
                continue
            seen.add(root)
            stack = [(root, self._needs(root))]
            while stack:
                needed = next((one for one in stack[-1][1] if one not in seen), None)
                if needed:
                    seen.add(needed)
                    stack.append((needed, self._needs(needed)))
                else:
                    self._lay_out(stack.pop()[0])

    def resolve(self, cpp: CppType, place: Place, *, is_only_sent: bool) -> Type:
        found = self._types.resolve(cpp, place, is_only_sent=is_only_sent)
        if found.form in ("set", "dict") and found.parts[0].form == "struct":
            if found.parts[0].of not in self:
                raise UnknownType(f"its key {found.parts[0].of.name} cannot be declared before it")
            self.keys_in_use.add(found.parts[0].of)
        return found

    def _parent(self, declared: Class) -> Class | None:
        name = self._scope.unaliased(CppType(declared.bases[0]), declared.place).name if declared.bases else ""
        parent = self._scope.declared(name)
        is_fit = isinstance(parent, Class) and parent.is_object == declared.is_object
        # A game's struct knows its own defaults, so it cannot be stored as an engine struct is.
        return parent if isinstance(parent, Class) and is_fit and (parent.is_object or not parent.is_engine) else None

    def _needs(self, declared: Class) -> Iterator[Class]:
        if parent := self._parent(declared):
            yield parent
        for one in declared.properties:
            try:
                held = self._types.resolve(one.variable.type, one.place)
            except UnknownType:
                continue
            yield from (part.of for part in held.walk() if part.form == "struct")

    def _lay_out(self, declared: Class) -> None:
        parent = self._parent(declared)
        above = self.get(parent) if parent else None
        if above and above.depth < _DEEPEST:
            layout = Layout(parent, set(above.taken), dict(above.all_fields), above.depth + 1, above.unknown_parent)
        else:
            layout = Layout(None, {*RESERVED, *(PLAY_HOOKS if declared.is_object else ())}, {}, 0)
            if declared.bases and declared.bases[0] not in EMPTY_PARENTS:
                layout.unknown_parent = declared.bases[0]
                why = "cannot be declared before it" if parent else "is not in these headers"
                self._note(
                    declared.place, f"{declared.name}'s parent {declared.bases[0]} {why}, so its fields are left out"
                )
        names = {"none": "", **{one.name.lower(): one.declared.variable.name for one in layout.all_fields.values()}}
        if declared.is_object and (base := runtime_class(layout.unknown_parent)):
            layout.taken |= {*dir(base), *base.__attributes__}
            names |= {one.name.lower(): one.name for one in base.__schema__.fields}
        current = {one.variable.name.lower() for one in declared.properties}
        for one in declared.properties:
            cpp_name = one.variable.name
            label, name = f"{declared.name}::{cpp_name}", cpp_name.removesuffix(_DEPRECATED) or cpp_name
            if cpp_name not in layout.all_fields and name != cpp_name and name.lower() in (*current, *names):
                self._note(one.place, f"{label} keeps its suffix on disk, since {name} is a property too")
                name = cpp_name
            if name.lower() in names or cpp_name in layout.all_fields:
                under = f" under {one.start.condition}" if one.start.condition else ""
                self._note(one.place, f"{label}{under} has a name that is taken; left out")
                continue
            if one.start.condition not in ("", declared.condition):
                self._note(one.place, f"{label} is under {one.start.condition}; declared all the same")
            names[name.lower()] = cpp_name
            layout.fields.append(Field(one, layout.new_attribute(name), name, *self._typed(one, label, layout)))
            layout.all_fields[cpp_name] = layout.fields[-1]
        self[declared] = layout

    def _typed(self, one: Property, label: str, layout: Layout) -> tuple[Type, int | None]:
        try:
            found = self.resolve(one.variable.type, one.place, is_only_sent=one.is_only_sent)
            if found.form == "struct":
                if found.of not in self or self[found.of].depth >= _DEEPEST:
                    raise UnknownType(f"{found.of.name} cannot be declared before it")
                layout.depth = max(layout.depth, self[found.of].depth + 1)
            if not one.variable.dims:
                return found, None
            if found.is_container or one.variable.dims[1:]:
                raise UnknownType("the engine has no static arrays of containers or of arrays")
            return Type(f"list[{found.annotation}]", "list", None, (found,)), self._dim(one)
        except UnknownType as reason:
            self._note(one.place, f"{label} is opaque, since {reason}")
            return OPAQUE, None

    def _dim(self, one: Property) -> int:
        try:
            dim = evaluate(one.variable.dims[0], self._scope.lookup_at(one.place))
        except Unknown:
            dim = None
        if not isinstance(dim, int) or not 0 < dim <= _LONGEST_ARRAY:
            raise UnknownType(f"its length, {text_of(one.variable.dims[0]) or 'left out'}, is not known")
        return int(dim)
