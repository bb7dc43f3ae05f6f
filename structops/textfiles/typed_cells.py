"""Property text beside its declared type: which kind each cell has, and leaving out some of a struct's fields."""

from collections.abc import Callable, Iterator
from typing import Any

from structops.classes.struct_kind import DeclaredStructKind
from structops.core.kind import Kind
from structops.core.record import RecordKind
from structops.reflection.fields import Metadata
from structops.reflection.kinds.raw import OpaqueKind
from structops.reflection.schema import BoundField
from structops.textfiles.syntax import Cell, Group, Malformed, parse_value
from structops.traits.hooks import has_hook


def has_specifier(metadata: Metadata, *words: str) -> bool:
    return any(given.lower() == word.lower() for given in metadata.specifiers for word in words)


def is_opaque(kind: Kind[Any]) -> bool:
    """Whether it is bytes of an unknown type, or a container of those, for which the engine's text cannot be read."""
    return isinstance(kind, OpaqueKind) or any(map(is_opaque, kind.parts))


def has_own_form(kind: Kind[Any]) -> bool:
    return has_hook(kind, "import_text_item")


def typed_cells(kind: Kind[Any], cell: Cell) -> Iterator[tuple[Kind[Any], Cell]]:
    """A cell, and then those inside it whose kinds are known."""
    yield kind, cell
    for item in cell.value.cells if isinstance(cell.value, Group) else ():
        if isinstance(kind, DeclaredStructKind):
            if not has_own_form(kind) and (member := _member(kind, item)):
                yield from typed_cells(member.site.declared, item)
        elif isinstance(kind, RecordKind):
            for name, field in kind.fields.items():
                if name.replace("_", "").lower() == (item.name or "").replace("_", "").lower():
                    yield from typed_cells(field, item)
        else:
            # Each item of a map is a group of its own, with a cell for each part.
            cells = item.value.cells if len(kind.parts) > 1 and isinstance(item.value, Group) else [item]
            for part, inner in zip(kind.parts, cells, strict=False):
                yield from typed_cells(part, inner)


def prune(kind: Kind[Any], cell: Cell, is_unwanted: Callable[[BoundField | None, Cell], bool]) -> list[Cell]:
    """Take fields out of the structs at any depth, and return them. An undeclared one has no member."""
    gone: list[Cell] = []
    for struct, holder in typed_cells(kind, cell):
        group = holder.value
        if not isinstance(struct, DeclaredStructKind) or has_own_form(struct) or not isinstance(group, Group):
            continue
        fields = group.cells if group.is_struct else []
        if unwanted := dict.fromkeys(field for field in fields if is_unwanted(_member(struct, field), field)):
            group.cells, group.closing = [field for field in fields if field not in unwanted], ""
            gone += unwanted
    return gone


def without_fields(kind: Kind[Any], text: str, is_unwanted: Callable[[BoundField], bool]) -> str:
    """Exported text, less some of its structs' fields."""
    try:
        cell = Cell(value=parse_value(text) if text.startswith("(") else text)
    except Malformed:  # A struct's own form need follow no grammar.
        return text
    return str(cell) if prune(kind, cell, lambda member, _: bool(member and is_unwanted(member))) else text


def _member(struct: DeclaredStructKind, cell: Cell) -> BoundField | None:
    return struct.binding.by_name.get((cell.name or "").lower())
