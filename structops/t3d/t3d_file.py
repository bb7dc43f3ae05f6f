"""T3D text with no classes to go by, to be edited: objects by name, and their properties."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from archives.errors import EncodeError, quote
from archives.io.files import Source
from structops.core.paths import Entry, PathError, Step
from structops.core.text_cursor import field_name
from structops.t3d.syntax import CUSTOM, Begin, Block, is_custom, key_line, lines_of, parse_t3d
from structops.textfiles.containers import Elements, assign
from structops.textfiles.lookup import Key, Make, Named, Place, TextContainer, giving
from structops.textfiles.syntax import Cell, Line
from structops.textfiles.text_file import LineFields, TextFile, read_text_file

_INDEX = re.compile(r"(?<![0-9])[0-9]++(?=\s*\)\s*=\s*\Z)")
_ROUND = re.compile(r"\)\s*=\s*\Z")
_ATTRIBUTE = re.compile(r"\$(\w+)")
_NUMBERED = re.compile(r"#[0-9]+\Z")
# The lines that a graph's nodes write for themselves.
_CUSTOM_NAMES = ("pin", "userdefinedpin")
Body = list[Line | Block]


class T3dFile(TextFile):
    """T3D text, with its layout, encoding and line ends. A path starts with an object's name."""

    def _parse(self, text: str) -> None:
        self._body = parse_t3d(text, self._form.newline)

    def _lines(self) -> Iterator[Line]:
        return lines_of(self._body)

    def _root(self) -> TextContainer:
        return Objects(self._body)


def top_level(file: T3dFile) -> Body:
    """The outermost lines and blocks."""
    return file._body


def read_t3d(source: Source, *, encoding: str | None = None) -> T3dFile:
    """T3D text from a path, bytes or a binary file. Malformed lines are kept, and listed in its `problems`.

    `encoding` is that of a file with no BOM, such as "cp932".
    """
    return read_text_file(T3dFile, source, encoding)


def objects_in(bodies: list[Body]) -> list[list[Block]]:
    """Each object's blocks. A subobject has two: one that gives its class, and a later one with its values."""
    objects: list[list[Block]] = []
    declared: dict[str, list[Block]] = {}
    for block in (item for body in bodies for item in body if isinstance(item, Block)):
        name = (block.attribute("Name") or "").lower()
        if name and name in declared and block.attribute("Class") is None:
            declared[name].append(block)
        else:
            objects.append([block])
            declared[name] = objects[-1]
    return objects


def _labelled(bodies: list[Body], taken: Mapping[Key, Place]) -> dict[Key, Place]:
    """Objects by name, or by their sort of block. One whose name is taken has `#2` after it, and so on."""
    places, counts = dict(taken), {str(key).lower(): 1 for key in taken}
    for blocks in objects_in(bodies):
        name = label = blocks[0].attribute("Name") or blocks[0].type
        while label.lower() in counts:
            counts[name.lower()] += 1
            label = f"{name}#{counts[name.lower()]}"
        counts[label.lower()] = 1
        places[label] = ObjectFields(blocks)
    return places


def _new_block(name: str, data: Any, indent: str) -> Block:
    if not isinstance(data, Mapping):
        raise EncodeError("an object needs its attributes and properties", hint='such as {"$Class": "Actor"}')
    block = Block("Object", Begin(f"{indent}Begin Object"), Line(f"{indent}End Object"))
    given = {str(key).lower() for key in data}
    named = {} if "$name" in given else {"$Name": _NUMBERED.sub("", name)}
    first = {key: item for key, item in data.items() if str(key).lower() == "$class"}
    ObjectFields([block]).assign({**first, **named, **data})
    return block


def _drop_objects(bodies: list[Body], places: Mapping[Key, Place]) -> None:
    gone = {block for place in places.values() if isinstance(place, ObjectFields) for block in place.blocks}
    for body in bodies if gone else ():
        body[:] = [item for item in body if item not in gone]


class Objects(Named):
    label = "File"

    def __init__(self, body: Body) -> None:
        self.body = body

    def places(self) -> Mapping[Key, Place]:
        return _labelled([self.body], {})

    def find(self, step: Step) -> tuple[Key, Place]:
        return super().find(Entry(step) if isinstance(step, int) else step)

    def missing(self, name: str) -> PathError:
        return PathError("no such object", hint=super().missing(name).hint)

    def create(self, name: str, make: Make, style: str) -> None:
        indent = next((item.begin.indent for item in self.body if isinstance(item, Block)), "")
        self.body.append(_new_block(name, make(Line()), indent))

    def drop(self, places: Mapping[Key, Place]) -> None:
        _drop_objects([self.body], places)


class ObjectFields(LineFields):
    """Its attributes as `$Class` and so on, then its properties, then its subobjects."""

    label = "Object"

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks

    def runs(self) -> list[Body]:
        return [block.body for block in self.blocks]

    def places(self) -> Mapping[Key, Place]:
        attributes: dict[str, Cell] = {}
        for cell in self._attributes():
            attributes.setdefault((cell.name or "").lower(), cell)
        return _labelled(self.runs(), {**{f"${cell.name}": cell for cell in attributes.values()}, **super().places()})

    def indexed(self, cells: list[Cell]) -> Place:
        is_whole = all(cell.index == position and _ROUND.search(cell.prefix) for position, cell in enumerate(cells))
        return _Numbered(self, cells) if is_whole else super().indexed(cells)

    def set(self, place: Place, data: Any) -> None:
        """An attribute changes in each of the blocks that give it."""
        attributes = self._attributes()
        if not (isinstance(place, Cell) and place in attributes):
            assign(place, data)
        elif not isinstance(data, str | int | float) or str(data).startswith("("):
            raise EncodeError("an attribute is a single value")
        else:
            for cell in attributes:
                if (cell.name or "").lower() == (place.name or "").lower():
                    assign(cell, data)

    def create(self, name: str, make: Make, style: str) -> None:
        if attribute := _ATTRIBUTE.fullmatch(name):
            cell = Cell(f" {attribute[1]}=", "_" if name.lower() == "$class" else '""', name=attribute[1])
            data = make(cell)
            if not isinstance(data, str):
                raise EncodeError("an attribute is text")
            assign(cell, data)
            self.blocks[0].begin.attributes.append(cell)
            return
        data = make(Line(value=style, is_delimited=True))
        if isinstance(data, Mapping) and any(str(key).lower() in ("$class", "$name") for key in data):
            self.blocks[-1].body.append(_new_block(name, data, self.blocks[-1].indent))
        else:
            super().create(name, giving(data), style)

    def drop(self, places: Mapping[Key, Place]) -> None:
        super().drop(places)
        _drop_objects(self.runs(), places)
        gone = {str(key).lower() for key in places}
        for begin in (block.begin for block in self.blocks):
            begin.attributes = [cell for cell in begin.attributes if f"${cell.name}".lower() not in gone]

    def new_cell(self, name: str | None, index: int | None, like: Cell | None) -> Line:
        if not name or name.startswith("$"):
            raise EncodeError(f"{quote(name or '')} cannot be a property's name")
        key = f"{CUSTOM} {name}" if like and is_custom(like) else field_name(name)
        if index is not None:
            key += f"({index})" if like and _ROUND.search(like.prefix) else f"[{index}]"
        return key_line((like.indent if like else self.blocks[-1].indent) + key)

    def fill(self, cell: Cell, data: Any) -> None:
        """A list is a line for each element."""
        if not isinstance(data, list | tuple) or cell.index is not None:
            super().fill(cell, data)
        elif not data:
            self.insert(cell, None)
        elif (cell.name or "").lower() in _CUSTOM_NAMES and isinstance(data[0], Mapping):
            Elements(self, [], key_line(f"{cell.indent}{CUSTOM} {cell.name}")).assign(data)
        else:
            _Numbered(self, [], key_line(f"{cell.prefix.removesuffix('=')}(0)")).assign(data)

    def may_follow(self, line: Line | Block) -> bool:
        return isinstance(line, Block) or (line.name is not None and not is_custom(line))

    def _attributes(self) -> list[Cell]:
        return [cell for block in self.blocks for cell in block.begin.attributes]


class _Numbered(Elements):
    """`Pins(0)=`, `Pins(1)=`: the whole of a dynamic array."""

    def changed(self) -> None:
        for position, cell in enumerate(self.cells):
            if cell.index != position:
                cell.index, cell.prefix = position, _INDEX.sub(str(position), cell.prefix)
