"""Declared values as ini lines, and putting those in the place of a file's own with the least change."""

import difflib
import re
from collections import defaultdict, deque
from typing import Any

from structops.config.ini_file import Section, key_line
from structops.config.ini_syntax import SETTERS
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import quote_text
from structops.kinds.strings import TextualKind
from structops.textfiles.containers import TextStruct
from structops.textfiles.scalars import can_be_bare, value_of
from structops.textfiles.syntax import Cell, Group, Line, Malformed, parse_whole, text_of
from structops.textfiles.typed_cells import is_opaque, without_fields

# A struct's line hides that of a lower layer, so it must give every field.
_EXPORT = PortFlags.ALL_FIELDS | PortFlags.ALL_DIGITS


def line_for(key: str, kind: Kind[Any], value: Any) -> Line:
    return key_line(key).read_value(spelled(kind, value))


def spelled(kind: Kind[Any], value: Any, *, is_element: bool = False) -> str:
    text = without_fields(kind, kind.export_text(value, None, _EXPORT), lambda member: is_opaque(member.kind))
    try:
        is_group = not isinstance(kind, TextualKind) and isinstance(parse_whole(text)[1], Group)
    except Malformed:
        is_group = False
    is_bare = is_group or (can_be_bare(Line(), text, "") and (text or not is_element))
    return text if is_bare else quote_text(text)


def rewrite(section: Section, old: list[Line], new: list[Line]) -> None:
    """Lines that say the same stay where they are, among their comments. One that changes keeps its place too."""
    before, after = ([(line.operator in SETTERS or line.operator, text_of(line)) for line in one] for one in (old, new))
    blocks = difflib.SequenceMatcher(None, before, after).get_opcodes()
    known, wanted, moved = set(before), set(after), defaultdict[object, deque[Line]](deque)
    staying: dict[int, Line] = {}
    for tag, start, end, first, last in blocks:
        free = deque(at for at in range(first, last) if tag == "equal" or after[at] not in known)
        for at in range(start, end):
            if tag != "equal" and before[at] in wanted:
                moved[before[at]].append(old[at])
                continue
            while free and after[free[0]][0] != before[at][0] and after[free[0]][0] is not True:
                free.popleft()
            if free and after[free[0]][0] == before[at][0]:
                staying[free.popleft()] = old[at]
    near = None
    for at, line in enumerate(new):
        if at in staying:
            near = _take_over(staying[at], line)
            continue
        if moved.get(after[at]):
            source = moved[after[at]].popleft()
            line = _take_over(
                Line(source.prefix, source.value, source.suffix, source.name, None, source.operator), line
            )
        section.insert(line, near or next(iter(old), None), before=near is None)
        near = line
    kept = set(staying.values())
    section.discard(line for line in old if line not in kept)


def _take_over(old: Line, new: Line) -> Line:
    if old.operator != new.operator:
        old.prefix = old.indent + new.operator + old.prefix.lstrip().removeprefix(old.operator)
        old.operator = new.operator
    if text_of(old) != text_of(new):
        _store(old, new)
    return old


def _fields(cell: Cell) -> dict[tuple[str, int | None], Cell]:
    cells = cell.value.cells if isinstance(cell.value, Group) else ()
    return {(one.name.lower(), one.index): one for one in cells if one.name}


def has_more(old: Cell, new: Cell) -> bool:
    fields = _fields(new)
    return any(key not in fields or has_more(cell, fields[key]) for key, cell in _fields(old).items())


def merge(old: Cell, new: Cell) -> None:
    """Change only the fields that differ, and keep those that the class does not declare."""
    fields = _fields(old)
    if fields and _fields(new) and isinstance(old.value, Group):
        for key, cell in _fields(new).items():
            if key in fields:
                merge(fields[key], cell)
            else:
                TextStruct(old.value).insert(cell, None)
    elif not _means_the_same(old, new):
        _store(old, new)


def _store(old: Cell, new: Cell) -> None:
    is_text = isinstance(value_of(str(new.value)), str) or str(old.value).startswith('"')
    if is_text and isinstance(new.value, str) and old.suffix.strip():
        new.value = quote_text(text_of(new))  # Else the comment that follows would be part of it.
    old.store(new.value)


def _means_the_same(old: Cell, new: Cell) -> bool:
    """`1` will do for `1.000000`, which only a float is spelled as. Strings such as `1.1` and `1.10` differ."""
    text = str(new.value)
    if re.fullmatch(r"-?[0-9]+\.[0-9]{6}|True|False", text) and not isinstance(new, Line):
        return value_of(str(old.value)) == value_of(text)
    return text_of(old) == text_of(new)
