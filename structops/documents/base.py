"""Document: what a verb needs of a file, whatever its kind."""

from __future__ import annotations

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from archives.io.files import FilePath
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.paths import Step

if TYPE_CHECKING:
    from pathlib import Path


class OpenOptions(NamedTuple):
    """What a file may not say of itself. Each kind of file takes those that concern it."""

    hints: Mapping[str, Any] = MappingProxyType({})
    engine: str | None = None
    usmap: Any = None
    lazy: bool = True


class InfoLine(NamedTuple):
    """A line of `info`, and the same for JSON."""

    label: str
    text: str
    members: Mapping[str, object]


class VerifyResult(NamedTuple):
    first_difference: int | None
    faults: list[str]


class Document(ABC):
    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def root(self) -> Node: ...

    @abstractmethod
    def facts(self) -> list[InfoLine]: ...

    @abstractmethod
    def problems(self) -> list[Problem]: ...

    @abstractmethod
    def verify(self) -> VerifyResult:
        """Encode every value again, and compare with what was read."""

    @abstractmethod
    def to_json(self) -> str: ...

    @abstractmethod
    def write(self, target: FilePath | BinaryIO, *, backup: bool) -> list[Path]:
        """Returns the backups."""

    def encoded(self, path: Path) -> dict[Path, bytes]:
        """Each file that `write` would make for this path, checked as it checks them."""
        self.write(buffer := io.BytesIO(), backup=False)
        return {path: buffer.getvalue()}

    def resolved(self, steps: list[Step]) -> Node:
        """The node at a path, or the default that the file has for it."""
        return self.root().find(steps)

    def notes(self) -> list[str]:
        """Doubts that anyone who looks at its values should know of."""
        return []

    def selection(self, export: str | None, row: str | None) -> list[Step] | None:
        """The steps that `--export` and `--row` stand for, or None if this kind of file has neither."""
        return [] if export is None and row is None else None


def first_difference(before: bytes, after: bytes) -> int | None:
    if before == after:
        return None
    differing = (at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(before), len(after)))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
