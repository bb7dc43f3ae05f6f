"""Reading a line's value as a declared type, with the line and column on any error."""

import contextlib
import copy
import re
import warnings
from collections.abc import Iterator
from typing import Any

from archives.errors import DecodeError, Error, SchemaError, printable, quote, steps_of
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor, quote_text
from structops.kinds.arrays import ListKind
from structops.kinds.maps import MapKind
from structops.kinds.sets import SetKind
from structops.kinds.strings import TextualKind
from structops.kinds.text import TextKind
from structops.textfiles.scalars import MACRO
from structops.textfiles.syntax import COMMENT, IS_QUOTED, Cell, Group, Line, text_of
from structops.textfiles.typed_cells import is_opaque, prune, typed_cells

LENIENT_HINT = "be lenient to pass over it, as the engine does"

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
        raise DecodeError(f"{place}: {error.cause}", hint=error.hint).within(steps_of(error)) from None


def import_line(kind: Kind[Any], line: Line, current: Any, *, lenient: bool) -> Any:
    """As `kind.import_text`. A struct's opaque fields are passed over, and with `lenient` its undeclared ones."""
    text, flags = text_of(line), PortFlags.NONE
    if isinstance(line.value, Group) and (lenient or opaque_fields(kind, line)):
        pruned = Cell(value=copy.deepcopy(line.value))
        prune(kind, pruned, lambda member, cell: is_unreadable(member.site.declared, cell) if member else lenient)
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
        raise DecodeError(f"{line.place()}: the index {index} is far beyond the array's end")
    items += [kind.element.default() for _ in range(len(items), index + 1)]
    items[index] = import_line(kind.element, line, None, lenient=lenient)


def import_entries(kind: MapKind | SetKind, line: Line, *, lenient: bool) -> Any:
    """A line of a map or a set, which has several entries in brackets, or just one."""
    try:
        return import_line(kind, line, None, lenient=lenient)
    except DecodeError as error:
        single = copy.copy(line)
        is_text = isinstance(kind, SetKind) and isinstance(kind.element, TextualKind) and isinstance(line.value, str)
        single.value = Group([Cell(value=quote_text(text_of(line)) if is_text else line.value)])
        if not (is_text and str(line.value).startswith("(")):
            with contextlib.suppress(DecodeError):
                return import_line(kind, single, None, lenient=lenient)
        raise error from None


def is_unreadable(kind: Kind[Any], cell: Cell) -> bool:
    """Whether this is the engine's text for an opaque field, and not the bytes that we write for one."""
    if not is_opaque(kind):
        return False
    try:
        kind.import_text(Cursor(str(cell.value)), None, PortFlags.DELIMITED)
    except Error:
        return True
    return False


def opaque_fields(kind: Kind[Any], line: Line) -> list[str]:
    """The names of the fields inside a line's value that `import_line` passes over as opaque."""
    return [cell.name for inner, cell in typed_cells(kind, line) if cell.name and is_unreadable(inner, cell)]


def warn_of_opaque(line: Line, names: list[str], file: str | None = None) -> None:
    for name in dict.fromkeys(names):
        place = f"{file}: " * bool(file) + line.place()
        warnings.warn(printable(f"{place}: {name} is passed over, since its type is opaque"), stacklevel=1)
