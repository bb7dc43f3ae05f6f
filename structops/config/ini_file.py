"""One ini file, to be edited: an edit changes its own value and nothing else."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from archives.errors import EncodeError, quote
from archives.io.files import Source
from structops.config.ini_syntax import OPERATORS, SETTERS, KeyValues, SectionPart, parse_heading, parse_ini, parse_line
from structops.core.paths import PathError, Step
from structops.textfiles.containers import Elements, assign
from structops.textfiles.lookup import Key, Make, Named, NameIndex, Place, find_name
from structops.textfiles.syntax import Cell, Line, text_of
from structops.textfiles.text_file import LineFields, TextFile, read_text_file
from structops.textfiles.text_form import NEWLINE

_SPACING = re.compile(r"[ \t]*=[ \t]*\Z")


class IniFile(TextFile):
    """An ini file, with its comments, order, encoding and line ends. A path starts with the section."""

    def _parse(self, text: str) -> None:
        self._parts = parse_ini(text, self._form.newline)
        self._sections = Sections(self._parts)

    def _lines(self) -> Iterator[Line]:
        return (line for part in self._parts for line in part.all_lines())

    def _root(self) -> "Sections":
        return self._sections


def parts_of(file: IniFile) -> list[SectionPart]:
    """The lines before the first heading, and then each heading with its lines."""
    return file._parts


def read_ini(source: Source, *, encoding: str | None = None) -> IniFile:
    """An ini file from a path, bytes or a binary file. Malformed lines are kept, and listed in its `problems`.

    `encoding` is that of a file with no BOM, such as "cp932".
    """
    return read_text_file(IniFile, source, encoding)


def key_line(key: str, equals: str = "=") -> Line:
    """A line with no value yet, for a key that may have an operator and a slot."""
    line = parse_line(key + equals)
    if line.name is None or line.value or NEWLINE.search(key) or "=" in key or key.lstrip().startswith("["):
        raise EncodeError(f"{quote(key)} cannot be a key")
    return line


def heading_line(name: str) -> Line:
    read, line = parse_heading(f"[{name}]")
    if read != name or NEWLINE.search(name):
        raise EncodeError(f"{quote(name)} cannot be a section's name")
    return line


def _with_faults(error: PathError, lines: Iterable[Line]) -> PathError:
    """What is missing may be on a line that could not be read."""
    if faulty := next((line for line in lines if line.fault and line.name is None), None):
        error.hint = f"a line is malformed: {faulty.error()}"
    return error


class Sections(Named):
    label = "File"

    def __init__(self, parts: list[SectionPart]) -> None:
        self.parts = parts
        self._index = NameIndex((part.name, part) for part in parts)

    def places(self) -> Mapping[Key, "Section"]:
        return dict(filter(None, map(self.named, dict.fromkeys(part.name.lower() for part in self.parts))))

    def named(self, name: str) -> tuple[Key, "Section"] | None:
        parts = [part for part in self._index.get(name) if part.heading or any(line.name for line in part.lines)]
        return (parts[0].name, Section(parts)) if parts else None

    def has_prefix(self, prefix: str) -> bool:
        return self._index.has_prefix(prefix)

    def missing(self, name: str) -> PathError:
        error = PathError("no such section", hint=super().missing(name).hint)
        return _with_faults(error, (line for part in self.parts for line in part.all_lines()))

    def create(self, name: str, make: Make, style: str) -> None:
        part = SectionPart(name, heading_line(name))
        Section([part]).assign(make(Line()))
        self.append(part)

    def append(self, part: SectionPart) -> None:
        if any(str(line).strip() for line in self.parts[-1].all_lines()[-1:]):
            self.parts[-1].lines.append(Line())
        self.parts.append(part)
        self._index.add(part.name, part)

    def drop(self, places: Mapping[Key, Place]) -> None:
        gone = {str(name).lower() for name in places}
        if "" in gone:
            self.parts[0].lines = [line for line in self.parts[0].lines if line.name is None]
            self.parts[0].index = None
        self.parts[1:] = [part for part in self.parts[1:] if part.name.lower() not in gone]
        self._index = NameIndex((part.name, part) for part in self.parts)


class Section(LineFields):
    """A key's value is the result of its lines in this file. Lines that remove values are under `-Key` and `!Key`."""

    label = "Section"

    def __init__(self, parts: list[SectionPart]) -> None:
        self.parts = parts
        self._values: dict[tuple[str, int | None], KeyValues] = {}

    def runs(self) -> list[list[Line]]:
        return [part.lines for part in self.parts]

    def key_of(self, cell: Cell) -> str:
        assert isinstance(cell, Line)
        return ("" if cell.operator in SETTERS else cell.operator) + (cell.name or "")

    def named(self, name: str) -> tuple[Key, Place] | None:
        return find_name(self.places_of(list(self.cells_called(name))), name)

    def cells_called(self, name: str) -> Iterable[Cell]:
        """A key may have an operator before the name, and `[]` after it."""
        keys = (name.lower(), name.lower().removesuffix("[]"))
        names = dict.fromkeys([*keys, *(key[1:] for key in keys if key[:1] in OPERATORS)])
        return [line for one in names for part in self.parts for line in part.by_name().get(one)]

    def has_prefix(self, prefix: str) -> bool:
        if prefix[0] in OPERATORS:
            return super().has_prefix(prefix)
        return any(part.by_name().has_prefix(prefix) for part in self.parts)

    def places_of(self, cells: list[Cell]) -> Mapping[Key, Place]:
        values: dict[tuple[str, int | None], KeyValues] = {}
        for line in cells:
            if isinstance(line, Line) and line.name is not None:
                values.setdefault((line.name.lower(), line.index), KeyValues()).apply(line)
        self._values.update(values)
        return super().places_of(cells)

    def repeated(self, cells: list[Cell]) -> Place:
        first = cells[0]
        assert isinstance(first, Line)
        if first.operator not in SETTERS:
            return Elements(self, cells) if first.operator == "-" else super().repeated(cells)
        held = self._values[(first.name or "").lower(), first.index].lines
        is_single = held == cells == [first] and not first.operator and not first.is_element
        return first if is_single else _Values(self, list(held), cells)

    def missing(self, name: str) -> PathError:
        error = PathError("no such key in this section", hint=super().missing(name).hint)
        return _with_faults(error, (line for part in self.parts for line in part.lines))

    def add(self, step: Step, make: Make, style: str) -> None:
        """`+Key` and the like add one line, whatever the key has already."""
        line = parse_line(f"{step}=") if isinstance(step, str) else Line()
        if not line.operator:
            super().add(step, make, style)
            return
        line = key_line(str(step))
        line.value = style
        assign(line, make(line))
        same = [cell for part in self.parts for cell in part.by_name().get(line.name or "")]
        self.insert(line, same[-1] if same else None)

    def new_cell(self, name: str | None, index: int | None, like: Cell | None) -> Line:
        spacing = _SPACING.search(like.prefix[-8:]) if like else None
        key = f"{like.indent}{like.operator}{name}" if isinstance(like, Line) else str(name)
        return key_line(key + ("" if index is None else f"[{index}]"), spacing[0] if spacing else "=")

    def fill(self, cell: Cell, data: Any) -> None:
        """A list is a line for each element."""
        assert isinstance(cell, Line)
        if not isinstance(data, list | tuple) or cell.index is not None:
            super().fill(cell, data)
        elif cell.operator == "-":
            Elements(self, [], cell).assign(data)
        elif data:
            _Values(self, [], [key_line(f"{cell.operator or '+'}{cell.name}")]).assign(data)
        else:
            super().fill(key_line(f"!{cell.name}"), "ClearArray")

    def insert(self, cell: Cell, near: Cell | None, *, before: bool = False) -> None:
        """A value must come after any line that would take it away again."""
        if near and isinstance(cell, Line) and cell.operator in SETTERS:
            name, text = f"-{cell.name}".lower(), text_of(cell)
            for line in (line for part in reversed(self.parts) for line in reversed(part.lines)):
                if line is near:
                    break
                if self.key_of(line).lower() == name and text_of(line) == text:
                    near, before = line, False
                    break
        super().insert(cell, near, before=before)
        last = self.parts[-1]
        if near is None and last.index and isinstance(cell, Line) and cell.name is not None:
            last.index.add(cell.name, cell)
        else:
            for part in self.parts:
                part.index = None

    def discard(self, cells: Iterable[Cell]) -> None:
        gone = list(cells)
        if len(gone) != 1 or gone[0].name is None:
            super().discard(gone)
            for part in self.parts if gone else ():
                part.index = None
            return
        for part in self.parts:
            if isinstance(line := gone[0], Line) and line in part.by_name().get(line.name or ""):
                part.by_name().remove(line.name or "", line)
                part.lines.remove(line)

    def may_follow(self, line: Line) -> bool:
        return line.name is not None


class _Values(Elements):
    def __init__(self, owner: Section, cells: list[Cell], written: list[Cell]) -> None:
        super().__init__(owner, cells, written[0])
        held = set(cells)
        texts = {text_of(cell) for cell in cells} if len(held) < len(written) else set()
        # Lines that come to nothing as long as the value that they repeat is there.
        self.repeats = [cell for cell in written if texts and cell not in held and text_of(cell) in texts]

    def set(self, place: Place, data: Any) -> None:
        assign(place, data)
        self.changed()

    def changed(self) -> None:
        """`+` passes over a value that is there already, so a new repeat needs `.`, and an old one must not return."""
        seen = set[str]()
        for line in self.cells:
            if isinstance(line, Line) and line.operator == "+" and text_of(line) in seen:
                line.operator, line.prefix = ".", line.prefix.replace("+", ".", 1)
            seen.add(text_of(line))
        self.owner.discard(cell for cell in self.repeats if text_of(cell) not in seen)
