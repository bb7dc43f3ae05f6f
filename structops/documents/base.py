"""Document: all that a tool knows of a file, whatever its format."""

import copy
import io
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, NamedTuple, Self

from archives.containers.access import Keys
from archives.errors import DecodeError
from archives.guid import Guid
from archives.io.files import FilePath
from archives.io.origin import Origin
from structops.core.bag import Bag
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.opaque import Opaque, Problem
from structops.core.path_access import root_node
from structops.core.paths import Step
from structops.kinds.embedded import UnpackBudget

if TYPE_CHECKING:
    from pathlib import Path


class FileData(NamedTuple):
    """A file's bytes, from a disk or from anywhere else, such as an entry of a container."""

    data: bytes
    name: str | None = None
    # Only if it is on a disk, where a format can look for the files that go with it.
    path: FilePath | None = None
    # Otherwise the bytes of those files, by suffix, such as ".uexp".
    companions: Mapping[str, bytes] = MappingProxyType({})

    def origin(self) -> Origin:
        return Origin(None if self.path is None else os.fspath(self.path), self.data)


class OpenOptions(NamedTuple):
    """What a file may not say of itself. Each format takes those that concern it."""

    hints: Mapping[str, Any] = MappingProxyType({})
    engine: str | None = None
    usmap: Any = None
    lazy: bool = True
    encoding: str | None = None
    # From a save's class, to who knows that game and their hints for it. The user's own `hints` go before those.
    game_hints: Callable[[str], tuple[str, Mapping[str, Any]]] | None = None
    aes_key: Keys = None
    # A game profile or its name, or "none". Otherwise the content decides.
    profile: Any = None


class Area(NamedTuple):
    """A part of a file that no path leads to, such as a save's trailer. It is text only for comparing."""

    name: str
    data: Any
    # None if it cannot be changed.
    store: Callable[[Any], None] | None = None


class IdRules(NamedTuple):
    """What a game's profile adds to replacing one GUID."""

    # Whether a struct keeps the GUID, since there it does not stand for what is being replaced.
    keeps: Callable[[Mapping[str, Any]], bool] | None
    # The areas in which its bytes can only be a coincidence.
    explained: tuple[str, ...]


class Overhead(NamedTuple):
    """How `sizes` lists the bytes of a value that belong to none of its parts."""

    # The name of whatever is left over.
    rest: str = "own tag, counts and marks"
    named: Mapping[str, int] = MappingProxyType({})
    # The steps down to the value whose parts are listed, if a level is skipped.
    skipped: tuple[Step, ...] = ()
    # How many of the bytes that its kind writes the file does without.
    unstored: int = 0


class InfoLine(NamedTuple):
    """A line of `info`, and the same for JSON."""

    label: str
    text: str
    members: Mapping[str, object]


class VerifyResult(NamedTuple):
    first_difference: int | None
    faults: list[str]


class Undecoded(NamedTuple):
    """How many bytes are kept as they are without being opaque, since the file states no layout for them."""

    class_bytes: int = 0
    bulk_bytes: int = 0
    array_bytes: int = 0

    def __str__(self) -> str:
        parts = zip(self, ("of class data", "of bulk data", "in byte arrays"), strict=True)
        return ", ".join(f"{counted(size, 'byte')} {what}" for size, what in parts if size)

    def line(self) -> InfoLine:
        return InfoLine("Undecoded", str(self), self._asdict())


class Document(ABC):
    """A format's subclass defines the abstract methods. The others have defaults that suit a plain tree of values."""

    # The classes of `file`, which is what the user holds: a SaveGame, say.
    file_types: ClassVar[tuple[type, ...]]

    def __init__(self, file: Any) -> None:
        self.file = file

    @classmethod
    @abstractmethod
    def open(cls, source: FileData, options: OpenOptions) -> Self | None:
        """None if a closer look shows that the file is of another format."""

    @classmethod
    @abstractmethod
    def from_json(cls, data: bytes, format_name: str) -> Self: ...

    @abstractmethod
    def info(self) -> list[InfoLine]: ...

    @abstractmethod
    def verify(self) -> VerifyResult:
        """Encode every value again, and compare with what was read."""

    @abstractmethod
    def to_json(self) -> str: ...

    @abstractmethod
    def content(self) -> object:
        """Encode the file, and give something that is equal for as long as the file's bytes would be."""

    @property
    def title(self) -> str:
        return ""

    def problems(self) -> list[Problem]:
        return list(self.file.problems)

    def undecoded(self) -> Undecoded:
        return Undecoded(array_bytes=_array_bytes(*self.root()[:2]))

    def write(self, target: FilePath | BinaryIO, *, backup: bool) -> "list[Path]":
        """Returns the backups."""
        return list(filter(None, [self.file.write(target, backup=backup)]))

    def root(self) -> Node:
        return root_node(self.file)

    def main(self) -> Node | None:
        """The value whose children a path may name as if they were the root's."""
        return None

    def copy(self) -> Self:
        return type(self)(copy.deepcopy(self.file))

    def reopened(self, options: OpenOptions) -> Self:
        """A second document of a file that has not been edited, made in the quickest way."""
        (twin := self.copy()).take_origin(self)
        return twin

    def as_written(self) -> Self:
        """This document; or a copy, if `size_of` would not show the edits that have been made to it."""
        return self

    def areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        """The bytes beside a value's parts, for `find` and `replace`. It is called for every value that has parts."""
        return []

    def id_rules(self, old: Guid) -> IdRules | None:
        """For `replace`, if a game's profile has read the file."""
        return None

    def compared_areas(self, kind: Kind[Any], value: Any) -> list[Area]:
        """The same for `diff` and `patch`, with zeros for the lengths and offsets that follow from the values."""
        return self.areas(kind, value)

    def tables(self) -> list[Node]:
        """What a path reaches and a walk does not. `diff` compares only the entries that both files have."""
        return []

    def size_of(self, node: Node) -> int | None:
        """The bytes that a value takes in the file, if encoding it with its kind would not tell."""
        return None

    def overhead(self, node: Node) -> Overhead:
        return Overhead()

    def objects(self) -> Iterable[tuple[str | None, Bag, Bag | None]]:
        """For `infer`: each object's class path, its properties, and other typed data such as a table's rows."""
        return ()

    def encoded(self, path: "Path") -> "dict[Path, bytes]":
        """Each file that `write` would make for this path, checked as it checks them."""
        self.write(buffer := io.BytesIO(), backup=False)
        return {path: buffer.getvalue()}

    def resolved(self, steps: list[Step]) -> Node:
        """The node at a path, or the default that the file has for it."""
        return self.root().find(steps)

    def references(self) -> list[tuple[str, str]]:
        """For `refs`: the paths in the file's own tables, each after the name of its table."""
        return []

    def may_mention(self, name: str) -> bool:
        """False only if it is quick to tell that no value has this name in it, in any letter case."""
        return True

    def enum_entries(self, enum: str) -> list[str]:
        """The names such as `EColor::Red` that the file or its mappings have, if that is quick to tell."""
        return []

    def check_entry(self, entry: str) -> None:
        """Warn if an enum's entry that has just been set may be misspelt, unless a write will."""
        return

    def take_origin(self, other: Self) -> None:
        """Write this one as if it had been read from where the other was."""
        return

    def notes(self) -> list[str]:
        """Doubts that anyone who looks at its values should know of."""
        return []

    def selection(self, export: str | None, row: str | None) -> list[Step] | None:
        """The steps that `--export` and `--row` stand for, or None if this format has neither."""
        return [] if export is None and row is None else None


def _array_bytes(kind: Kind[Any], value: Any) -> int:
    """Of an array that holds properties, only the arrays among those count."""
    budget: UnpackBudget | None = UnpackBudget()
    total, pending = 0, [(kind, value, 1)]
    # Games repeat the same few bytes thousands of times, so each array is opened once for all that are like it.
    arrays: Counter[tuple[Kind[Any], bytes]] = Counter()
    while pending or arrays:
        if pending:
            kind, value, times = pending.pop()
            if isinstance(value, bytes | bytearray):
                arrays[kind, bytes(value)] += times
            elif type(value) is not Opaque and kind.holds_tags:
                pending += [(part, item, times) for _, part, item in kind.children(value) or ()]
            continue
        (kind, value), times = arrays.popitem()
        try:
            inside = budget.embedded(kind, value, "") if budget else None
        except DecodeError:  # Past the limit, the rest count as they are stored.
            budget = inside = None
        pending += [(*inside, times)] if inside else []
        total += 0 if inside else len(value) * times
    return total


def first_difference(before: bytes, after: bytes) -> int | None:
    if before == after:
        return None
    differing = (at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(before), len(after)))


def masked(data: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    """With zeros at each offset and size."""
    result = bytearray(data)
    for offset, size in spans:
        result[offset : offset + size] = bytes(size)
    return bytes(result)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
