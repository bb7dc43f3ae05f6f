"""Cells seen as values: by name, by position and by slot. Each edit touches only the cells whose values change."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from archives.errors import EncodeError, quote, suggest, within
from structops.core.paths import PathError, Step, position_of
from structops.core.text_cursor import field_name
from structops.textfiles.lookup import Key, Leaf, Make, Named, Place, TextContainer, giving
from structops.textfiles.scalars import (
    RAW,
    blanked,
    edited,
    fresh_token,
    is_mixed,
    is_raw,
    json_of,
    mismatch,
    parsed,
    style_among,
    value_in,
)
from structops.textfiles.syntax import Cell, Group, Line

_SLOT = re.compile(r"[0-9]{1,9}")
_INDEXED = re.compile(r"(.+)\[([0-9]{1,9})\]")


class _OfCells(TextContainer):
    """Its parts may be cells, and not only other containers."""

    def set(self, place: Place, data: Any) -> None:
        assign(place, data)

    def plain_of(self, place: Place, leaf: Leaf) -> Any:
        return plain(place, leaf)


class TextFields(_OfCells, Named):
    """What owns cells. Those of one name are one value: a list if it repeats, and slots if it has an index."""

    @abstractmethod
    def cells(self) -> Iterable[Cell]: ...

    @abstractmethod
    def new_cell(self, name: str | None, index: int | None, like: Cell | None) -> Cell: ...

    @abstractmethod
    def insert(self, cell: Cell, near: Cell | None, *, before: bool = False) -> None: ...

    @abstractmethod
    def discard(self, cells: Iterable[Cell]) -> None: ...

    def key_of(self, cell: Cell) -> str:
        return cell.name or ""

    def repeated(self, cells: list[Cell]) -> Place:
        is_single = len(cells) == 1 and not (isinstance(cells[0], Line) and cells[0].is_element)
        return cells[0] if is_single else Elements(self, cells)

    def indexed(self, cells: list[Cell]) -> Place:
        return Slots(self, cells)

    def cells_called(self, name: str) -> Iterable[Cell]:
        """At least the cells that have this key, in any letter case, in their order."""
        return self.cells()

    def grouped(self, cells: Iterable[Cell] | None = None) -> dict[str, list[Cell]]:
        groups: dict[tuple[str, bool], list[Cell]] = {}
        for cell in self.cells() if cells is None else cells:
            if cell.name is not None:
                groups.setdefault((self.key_of(cell).lower(), cell.index is None), []).append(cell)
        return {
            self.key_of(cells[0]) + "[]" * (not is_plain and (name, True) in groups): cells
            for (name, is_plain), cells in groups.items()
        }

    def places(self) -> Mapping[Key, Place]:
        return self.places_of(list(self.cells()))

    def places_of(self, cells: list[Cell]) -> Mapping[Key, Place]:
        groups = self.grouped(cells).items()
        return {key: self.repeated(cells) if cells[0].index is None else self.indexed(cells) for key, cells in groups}

    def drop(self, places: Mapping[Key, Place]) -> None:
        groups = self.grouped(self.cells_called(str(*places)) if len(places) == 1 else None)
        self.discard([cell for key in places for cell in groups.get(str(key), ())])

    def create(self, name: str, make: Make, style: str) -> None:
        slot = _INDEXED.fullmatch(name)
        cell = self.new_cell(slot[1], int(slot[2]), None) if slot else self.new_cell(name, None, None)
        cell.value = style
        data = make(cell)
        if not slot and isinstance(data, Mapping) and data and all(_SLOT.fullmatch(str(key)) for key in data):
            for index, item in data.items():
                self.create(f"{name.removesuffix('[]')}[{index}]", giving(item), "")
        else:
            self.fill(cell, data)

    def repeat(self, name: str, make: Make) -> None:
        """Give a name once more, however often it is there."""
        cells = [cell for cell in self.cells() if self.key_of(cell).lower() == name.lower() and cell.index is None]
        if cells:
            Elements(self, cells).add(-1, make, "")
        else:
            self.create(name, make, "")

    def taken(self) -> EncodeError:
        return EncodeError("it is there already", hint="set it instead, or add it again with the type Line")

    def fill(self, cell: Cell, data: Any) -> None:
        assign(cell, data)
        self.insert(cell, None)


class TextStruct(TextFields):
    label = "Struct"

    def __init__(self, group: Group) -> None:
        self.group = group

    def cells(self) -> list[Cell]:
        return self.group.cells

    def new_cell(self, name: str | None, index: int | None, like: Cell | None) -> Cell:
        if name == "":
            raise EncodeError("a field needs a name")
        key = "" if name is None else f"{field_name(name)}{'' if index is None else f'[{index}]'}="
        return Cell(key, name=name, index=index)

    def insert(self, cell: Cell, near: Cell | None, *, before: bool = False) -> None:
        cells = self.group.cells
        cell.prefix = (cells[-1].indent if cells else "") + cell.prefix
        cells.insert(len(cells) if near is None else position_among(cells, near) + (not before), cell)

    def discard(self, cells: Iterable[Cell]) -> None:
        gone = set(cells)
        self.group.cells = [cell for cell in self.group.cells if cell not in gone]
        self.group.closing = self.group.closing if self.group.cells else self.group.closing.lstrip(",")


class Slots(_OfCells, Named):
    """`Key[3]=`: the slots of a static array that are given."""

    label = "Slots"
    is_numbered = True

    def __init__(self, owner: TextFields, cells: list[Cell]) -> None:
        self.owner, self.cells = owner, cells

    def places(self) -> Mapping[Key, Place]:
        slots: dict[int, list[Cell]] = {}
        for cell in self.cells:
            slots.setdefault(cell.index or 0, []).append(cell)
        return {index: self.owner.repeated(cells) for index, cells in slots.items()}

    def missing(self, name: str) -> PathError:
        return PathError("this slot is not given", hint=suggest(name, map(str, self.places())))

    def create(self, name: str, make: Make, style: str) -> None:
        if not _SLOT.fullmatch(name):
            raise EncodeError(f"{quote(name)} is not a slot", hint="slots are numbered from 0")
        earlier = [cell for cell in self.cells if (cell.index or 0) < int(name)]
        near = earlier[-1] if earlier else self.cells[0]
        cell = self.owner.new_cell(near.name, int(name), near)
        cell.value = style or style_among(self.cells, near)
        assign(cell, make(cell))
        self.owner.insert(cell, near, before=not earlier)
        self.cells.append(cell)

    def drop(self, places: Mapping[Key, Place]) -> None:
        self.owner.discard([cell for cell in self.cells if cell.index in places])


class Elements(_OfCells):
    """The items of a list in brackets, or the values of a name that repeats."""

    label = "Array"

    def __init__(self, owner: TextFields, cells: list[Cell], like: Cell | None = None) -> None:
        self.owner, self.cells = owner, list(cells)
        self.like = like or next(iter(cells), None)

    def __len__(self) -> int:
        return len(self.cells)

    def places(self) -> Mapping[Key, Place]:
        return dict(enumerate(self.cells))

    def plain(self, leaf: Leaf) -> Any:
        return [plain(cell, leaf) for cell in self.cells]

    def find(self, step: Step) -> tuple[Key, Place]:
        position = position_of(step, len(self))
        return position, self.cells[position]

    def add(self, step: Step, make: Make, style: str) -> None:
        if isinstance(step, str) and not self.cells and isinstance(self.owner, TextStruct):
            self.owner.add(step, make, style)  # `()` is an empty struct as well.
            return
        position = position_of(step, len(self), inserting=True)
        like = style or (style_among(self.cells, self.cells[max(position - 1, 0)]) if self.cells else "")
        self._insert(position, make, like)
        self.changed()

    def drop(self, places: Mapping[Key, Place]) -> None:
        self.owner.discard([self.cells[int(position)] for position in places])
        self.cells = [cell for position, cell in enumerate(self.cells) if position not in places]
        for cell in self.cells:
            if isinstance(cell, Line):
                cell.is_element = True
        self.changed()

    def assign(self, data: Any) -> None:
        if not isinstance(data, list | tuple):
            raise mismatch("a list", data) if isinstance(self.owner, TextStruct) else _several(len(self), data)
        # Those at the end that stay as they are keep their own cells, whatever is added or removed before them.
        kept = 0
        while len(data) != len(self) and kept < min(len(data), len(self)):
            if plain(self.cells[-1 - kept], json_of) != data[-1 - kept]:
                break
            kept += 1
        old, has_no_model = self.cells[: len(self) - kept], is_mixed(self.cells)
        style = style_among(self.cells, self.cells[-1]) if len(data) > len(self) > 0 else ""
        for position, item in enumerate(data[: len(data) - kept]):
            with within(f"[{position}]"):
                if position >= len(old):
                    self._insert(position, giving(item), style)
                    continue
                try:
                    assign(old[position], item)
                except EncodeError:
                    if not has_no_model:
                        raise
                    old[position].value = ""
                    assign(old[position], item)
        self.drop({position: old[position] for position in range(len(data) - kept, len(old))})

    def changed(self) -> None:
        """For what depends on the elements together."""

    def _insert(self, position: int, make: Make, style: str | Group) -> None:
        near = self.cells[max(position - 1, 0)] if self.cells else None
        like = near or self.like
        cell = self.owner.new_cell(like.name, like.index, like) if like else Cell()
        cell.value = blanked(Cell(value=style))
        assign(cell, make(cell))
        cell.value = cell.value or '""'  # Nothing at all would be no element.
        self.owner.insert(cell, near, before=position == 0)
        self.cells.insert(position, cell)


def position_among(items: list[Any], item: object) -> int:
    """From the end, where most is added."""
    return next(position for position in reversed(range(len(items))) if items[position] is item)


def container_of(place: Place) -> TextContainer | None:
    if isinstance(place, TextContainer):
        return place
    if not isinstance(group := place.value, Group):
        return None
    return TextStruct(group) if group.is_struct else Elements(TextStruct(group), group.cells)


def plain(place: Place, leaf: Leaf) -> Any:
    """A value as dicts and lists, with each single value as `leaf` gives it."""
    if (container := container_of(place)) is not None:
        return container.plain(leaf)
    assert isinstance(place, Cell)
    if isinstance(place, Line) and place.fault:
        return {RAW: place.value, "$malformed": place.error().cause}
    return leaf(value_in(place))


def assign(place: Place, data: Any) -> None:
    """Give a place the value that `plain` would then return, in the style of the one that it has."""
    if isinstance(place, TextContainer):
        place.assign(data)
        return
    is_malformed = isinstance(place, Line) and place.fault
    old = "" if is_malformed else place.value
    if is_raw(data):
        if data[RAW] != str(place.value):
            place.store(parsed(place, data[RAW]))
    elif isinstance(old, str) and old:
        place.store(edited(place, old, data))
    elif isinstance(data, str) and data.startswith("(") and (old or _is_group(place, data)):
        if not isinstance(group := parsed(place, data), Group):
            raise mismatch("a value in brackets", data)
        place.store(group)
    elif isinstance(old, Group) or isinstance(data, Mapping | list | tuple):
        group = old if isinstance(old, Group) else Group()
        has_names = group.is_struct or (not group.cells and isinstance(data, Mapping))
        (TextStruct(group) if has_names else Elements(TextStruct(group), group.cells)).assign(data)
        place.store(group)
    elif data != "" or is_malformed:
        place.store(fresh_token(place, data))


def _is_group(cell: Cell, text: str) -> bool:
    """Text such as `(EU) My server` is not one. A broken struct is an error."""
    return isinstance(parsed(cell if isinstance(cell, Line) else Line(), text), Group)


def _several(count: int, data: object) -> EncodeError:
    error = mismatch(f"a list, since it is an array of {count}", data)
    error.hint = "[0] is its first value, and [-1] its last"
    return error
