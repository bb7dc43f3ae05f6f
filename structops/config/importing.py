"""Reading a line's value as a declared type, with the line and column on any error."""

import contextlib
import copy
import re
from collections.abc import Iterator
from typing import Any

from archives.errors import DecodeError, Error, SchemaError, quote
from structops.classes.struct_kind import DeclaredStruct
from structops.config.ini import text_of
from structops.config.syntax import COMMENT, IS_QUOTED, Cell, Group, Line
from structops.config.tokens import MACRO
from structops.core.cursor import Cursor, quote_text
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.kinds.arrays import ListKind
from structops.kinds.maps import MapKind
from structops.kinds.optional import OptionalKind
from structops.kinds.sets import SetKind
from structops.kinds.text import TextKind

# How far an index may lie beyond an array's end, so that a short line cannot ask for much memory.
_LARGEST_GAP = 256


class _LineCursor(Cursor):
    def error(self, cause: str, hint: str | None = None) -> DecodeError:
        found = quote(self.text[self.pos : self.pos + 20]) if self.pos < len(self.text) else "the end of the line"
        return DecodeError(f"{cause}, found {found}", hint=hint)


@contextlib.contextmanager
def reading(line: Line, text: str) -> Iterator[Cursor]:
    """A cursor over a line's value. If `text` is not quite what the line has, errors point at the value's start."""
    cursor = _LineCursor(text)
    try:
        yield cursor
    except SchemaError:
        raise
    except Error as error:
        place = line.place(len(line.prefix) + (cursor.pos if text == str(line.value) else 0))
        raise DecodeError(f"{place}: {error.cause}", hint=error.hint).within(error._steps) from None


def import_line(kind: Kind[Any], line: Line, current: Any, *, lenient: bool) -> Any:
    """As `kind.import_text`. With `lenient`, the fields that a struct does not declare are passed over."""
    text, flags = text_of(line), PortFlags.NONE
    if lenient and isinstance(line.value, Group):
        pruned = Cell(value=copy.deepcopy(line.value))
        _prune(kind, pruned)
        text = text_of(pruned)
    is_quoted = IS_QUOTED.fullmatch(str(line.value))
    if not is_quoted and kind.type.name in ("StrProperty", "TextProperty") and not MACRO.match(text):
        text = (text + line.suffix).rstrip() if COMMENT.fullmatch(line.suffix) else text  # Bare text has no comment.
    elif not is_quoted and kind.type.name in ("EnumProperty", "ByteProperty"):
        text = re.split(r"\s[;#]", text)[0].rstrip()
    if line.is_delimited:
        text, flags = (str(line.value), PortFlags.DELIMITED) if is_quoted else (text, flags)
        flags |= PortFlags.COPY
    if isinstance(kind, TextKind) and not flags & PortFlags.DELIMITED and not MACRO.match(text):
        text = quote_text(text)
    with reading(line, text) as cursor:
        value = kind.import_text(cursor, current, flags)
        if not COMMENT.fullmatch(text, cursor.pos):
            cursor.peek()
            raise cursor.error("expected the end of the value")
    return value


def import_element(kind: ListKind, items: list[Any], line: Line, *, lenient: bool) -> None:
    """Put a line such as `Key(2)=` into a dynamic array, which grows to hold it."""
    index = line.index or 0
    if index > len(items) + _LARGEST_GAP:
        raise DecodeError(f"{line.place(len(line.indent))}: the index {index} is far beyond the array's end")
    items += [kind.element.default() for _ in range(len(items), index + 1)]
    items[index] = import_line(kind.element, line, None, lenient=lenient)


def _prune(kind: Kind[Any], cell: Cell) -> None:
    if not isinstance(group := cell.value, Group):
        return
    if isinstance(kind, DeclaredStruct) and "import_text_item" not in kind.hooks and group.is_struct:
        members = kind.binding.by_name
        group.cells = [cell for cell in group.cells if (cell.name or "").lower() in members]
        group.closing = ""
        for field in group.cells:
            _prune(members[(field.name or "").lower()].site.declared, field)
    for item in group.cells:
        if isinstance(kind, ListKind | SetKind):
            _prune(kind.element, item)
        elif isinstance(kind, OptionalKind):
            _prune(kind.inner, item)
        elif isinstance(kind, MapKind) and isinstance(item.value, Group):
            for side, half in zip((kind.key, kind.value), item.value.cells, strict=False):
                _prune(side, half)
