"""The kinds through which paths, and so the verbs, reach the values of an ini file or of T3D text."""

from collections.abc import Iterator
from typing import Any

from archives.errors import EncodeError, SchemaError, suggest
from structops.core.kind import Child, Kind, Maker
from structops.core.opaque import Opaque
from structops.core.paths import Step, spell_step
from structops.core.port_flags import PortFlags
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.core.virtual_kind import VirtualKind
from structops.reflection.spec import catalog_for
from structops.textfiles.containers import Elements, TextFields, container_of, plain
from structops.textfiles.lookup import Dotted, Make, Place, TextContainer
from structops.textfiles.scalars import (
    RAW,
    TokenType,
    cell_type,
    checked,
    has_own_line,
    is_raw,
    json_of,
    token_type,
    value_in,
)
from structops.textfiles.syntax import Cell, Group, Line

# For each type that a new value can be given, a token that is spelled as the engine would.
_STYLES = {
    "Bool": "False",
    "Int": "0",
    "Float": "0.000000",
    "Str": '""',
    "Name": '""',
    "Enum": "None",
    "Text": 'INVTEXT("")',
}


class _Nothing(str):
    """An empty value as a node holds it, which tells it from the empty text that a user sets."""


def child_of(place: Place, *, is_asked_for: bool = False) -> tuple[VirtualKind, Any]:
    if (container := container_of(place)) is not None:
        return TextContainerKind(container), container
    assert isinstance(place, Cell)
    if isinstance(place, Line) and place.fault:
        return MalformedKind(place, is_asked_for), place.value
    return TokenKind(place), value_in(place) if place.value else _Nothing()


class _TextKind(VirtualKind):
    holds_tags = False

    def __init__(self, label: str) -> None:
        super().__init__(TypeName(label), catalog_for().unhinted)

    def check(self, value: Any) -> Any:
        """What goes inside is checked as it is put in its place."""
        return value.plain(json_of) if isinstance(value, TextContainer) else value

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        return bool(self.check(a) == self.check(b))


class TokenKind(_TextKind):
    may_be_name = True

    def __init__(self, cell: Cell) -> None:
        self.cell, self.sort = cell, cell_type(cell)
        super().__init__(self.sort.name)

    def check(self, value: Any) -> Any:
        value = "" if isinstance(value, _Nothing) else super().check(value)
        return value if has_own_line(self.cell) and isinstance(value, str | int | float) else checked(self.sort, value)

    def from_json(self, data: object) -> Any:
        """A number is refused in place of text, so that the command line gives it again as it was typed."""
        return self.check(data) if isinstance(data, str) else checked(self.sort, super().check(data))

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return "" if isinstance(value, _Nothing) else json_of(value)

    def patch_json(self, value: Any, out: JsonOutput, *, is_retyped: bool = False) -> object:
        """Whatever plain JSON would turn into another sort of value is given as it is spelled."""
        data = self.to_json(value, out)
        is_clear = data == value and self.sort is not TokenType.Text and not str(value).startswith("(")
        return data if is_clear and not is_retyped else {RAW: str(self.cell.value)}

    def insert(self, value: Any, step: Step, make: Maker, type_name: TypeName | None) -> None:
        """An empty array is written as nothing at all."""
        if self.sort is not TokenType.Empty:
            return super().insert(value, step, make, type_name)
        group = Group()
        kind, container = child_of(Cell(value=group))
        kind.insert(container, step, make, type_name)
        return self.cell.store(group)


class MalformedKind(_TextKind):
    """It can be listed among the others, and replaced, but not read."""

    def __init__(self, line: Line, is_asked_for: bool) -> None:
        super().__init__("Malformed")
        self.line, self.is_asked_for = line, is_asked_for

    def to_json(self, value: Any, out: JsonOutput) -> object:
        if self.is_asked_for:
            raise self.line.error()
        return plain(self.line, json_of)

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        raise self.line.error()

    def insert(self, value: Any, step: Step, make: Maker, type_name: TypeName | None) -> None:
        raise self.line.error()


class TextContainerKind(_TextKind):
    def __init__(self, container: TextContainer) -> None:
        super().__init__(container.label)
        self.is_sequence = isinstance(container, Elements)

    def patch_json(self, value: TextContainer, out: JsonOutput, *, is_retyped: bool = False) -> object:
        children = ((key, *child_of(place)) for key, place in value.places().items())
        members = {str(key): kind.patch_json(item, out) for key, kind, item in children}
        return list(members.values()) if self.is_sequence else members

    def must_reinsert(self, old: Any, new: object) -> bool:
        """An array or a struct that takes the place of something else, or gives way to it, may be other lines."""
        return isinstance(old, TextContainer) or not is_raw(new)

    def to_json(self, value: TextContainer, out: JsonOutput) -> object:
        return value.plain(json_of)

    def children(self, value: TextContainer) -> Iterator[Child]:
        return ((spell_step(key), *child_of(place)) for key, place in value.places().items())

    def child(self, value: TextContainer, step: Step) -> tuple[Kind[Any], Any]:
        return child_of(value.find(step)[1], is_asked_for=True)

    def put(self, value: TextContainer, step: Step, child: Any) -> None:
        if isinstance(child, Opaque):
            raise EncodeError("text cannot hold opaque bytes")
        if not isinstance(child, TextContainer | _Nothing):  # Those have been edited in place.
            value.set(value.find(step)[1], child)

    def insert(self, value: TextContainer, step: Step, make: Maker, type_name: TypeName | None) -> None:
        if type_name and type_name.name == "Line" and isinstance(value, TextFields) and isinstance(step, str):
            value.repeat(step, _for_a_cell(make))
        else:
            style, made = _style(type_name) if type_name else "", _for_a_cell(make)
            value.add(step, lambda cell: checked(token_type(style), made(cell)), style)

    def remove(self, value: TextContainer, step: Step) -> None:
        key, place = value.find(step)
        if isinstance(place, Dotted):
            place.drop(place.places())
        else:
            value.drop({key: place})


def _for_a_cell(make: Maker) -> Make:
    return lambda cell: make(child_of(cell)[0])


def _style(type_name: TypeName) -> str:
    name = type_name.name.removesuffix("Property")
    if (style := _STYLES.get({"Int64": "Int", "Double": "Float", "String": "Str"}.get(name, name))) is None:
        raise SchemaError(f"text has no type {type_name}", hint=suggest(name, _STYLES))
    return style
