"""What an ini file and T3D text have in common: lines that are kept as they are, and values by path."""

import contextlib
import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from archives.errors import Error
from archives.io.files import FilePath, Source, name_of, naming, read_source, write_target
from archives.io.origin import Origin
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.path_access import PathAccess
from structops.core.paths import parse_path
from structops.textfiles.containers import TextFields
from structops.textfiles.lookup import TextContainer
from structops.textfiles.path_kinds import child_of
from structops.textfiles.syntax import Cell, Line
from structops.textfiles.text_form import TextForm, decode_file

F = TypeVar("F", bound="TextFile")


class TextFile(PathAccess):
    def __init__(self, text: str = "", form: TextForm = TextForm()) -> None:  # noqa: B008
        self._form, self._origin = form, Origin()
        self._parse(text)

    @abstractmethod
    def _parse(self, text: str) -> None: ...

    @abstractmethod
    def _lines(self) -> Iterator[Line]: ...

    @abstractmethod
    def _root(self) -> TextContainer: ...

    def _node(self) -> Node:
        return Node(*child_of(self._root()))

    @property
    def problems(self) -> list[Problem]:
        """The malformed lines, which are kept as they are. Each one's `reason` has its line and column."""
        faulty = (line for line in self._lines() if line.fault)
        return [Problem("", None, len(str(line).encode(errors="replace")), line.error().cause) for line in faulty]

    def get_at(self, path: str) -> Any:
        """A copy of the value at a path, as bools, numbers, strings, lists and dicts."""
        node = self._node().find(parse_path(path))
        if isinstance(node.value, TextContainer):
            return node.value.plain(lambda value: value)
        data = node.to_json()
        return node.value if isinstance(node.value, int) else data

    def set_at(self, path: str, value: Any) -> None:
        """Replace the value at a path with one of the same sort, spelled in its style."""
        undo = self._undoing(path) if isinstance(value, dict | list | tuple) else None
        try:
            super().set_at(path, value)
        except ValueError:
            if undo:
                undo()
            raise

    def _undoing(self, path: str) -> Callable[[], object]:
        """A struct or a list is set piece by piece, so a bad piece may follow good ones."""
        steps = parse_path(path)
        with contextlib.suppress(Error):
            holder = self._node().find(steps[:-1]).value
            if steps and isinstance(holder, TextContainer) and isinstance(cell := holder.find(steps[-1])[1], Cell):
                return partial(setattr, cell, "value", copy.deepcopy(cell.value))
        return partial(self._parse, str(self))

    def to_bytes(self) -> bytes:
        """The file, in the encoding that it came in."""
        return self._form.encode(str(self))

    def write(self, target: FilePath | BinaryIO, *, backup: bool = False) -> Path | None:
        """Replace a file atomically, or write to an open binary one. Returns the backup, if one is made."""
        with naming(name_of(target)):
            return write_target(target, self.to_bytes(), backup=backup, origin=self._origin)

    def __str__(self) -> str:
        return self._form.join((str(line), line.end) for line in self._lines())


class LineFields(TextFields):
    """Fields that are lines, in one or more runs: a section or an object may be given in several parts."""

    @abstractmethod
    def runs(self) -> list[list[Any]]: ...

    def cells(self) -> Iterable[Cell]:
        return (line for run in self.runs() for line in run if isinstance(line, Line))

    def insert(self, cell: Cell, near: Cell | None, *, before: bool = False) -> None:
        for run in reversed(self.runs()):
            for position in reversed(range(len(run))):
                if run[position] is near if near else self.may_follow(run[position]):
                    run.insert(position + (not before or near is None), cell)
                    return
            if near is None:
                run.insert(0, cell)
                return

    @abstractmethod
    def may_follow(self, line: Any) -> bool:
        """Whether a new name can go after this line."""

    def discard(self, cells: Iterable[Cell]) -> None:
        gone = set(cells)
        for run in self.runs() if gone else ():
            run[:] = [line for line in run if line not in gone]


def read_text_file(cls: type[F], source: Source, encoding: str | None) -> F:
    data, name = read_source(source)
    with naming(name):
        decoded, form = decode_file(data, encoding)
        decoded.warn(name, stacklevel=4)
        return with_origin(cls(decoded.text, form), Origin(name, data))


def origin_of(file: TextFile) -> Origin:
    return file._origin


def with_origin(file: F, origin: Origin) -> F:
    file._origin = origin
    return file


def form_of(file: TextFile) -> TextForm:
    return file._form
