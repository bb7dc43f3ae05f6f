"""Where a file's bytes go. Each value is measured by encoding it, and what its parts leave over is listed too."""

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from archives.errors import SchemaError, describe
from archives.io.files import FilePath
from structops.core.bag import Bag, StaticArray, tagged_values
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.path_access import PathAccess
from structops.core.paths import parse_path
from structops.core.tagged_struct import kind_of_bag
from structops.core.tags.tag import Tag
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document
from structops.documents.opening import document_of
from structops.engine.instanced import InstancedStruct
from structops.kinds.embedded import UnpackBudget
from structops.kinds.keyed_base import kind_of_keyed
from structops.kinds.maps import Map
from structops.kinds.sets import Set
from structops.tools.walk import split

DEFAULT_DEPTH = 2


class Size(NamedTuple):
    """The bytes that a value takes, its tag or key included. Any `parts` add up to it exactly, the largest first.

    Bytes that are no value's, such as a header, have a name in round brackets and no `path`.
    """

    name: str
    path: str | None
    size: int
    parts: list["Size"]


def sizes(file: PathAccess | FilePath, path: str = "", *, depth: int = DEFAULT_DEPTH) -> Size:
    """How the bytes of a save's payload, of a package, or of the value at `path` divide, down to `depth` levels."""
    if not isinstance(file, PathAccess | str | os.PathLike):
        raise SchemaError(f"sizes needs a path, or a save or a package that has been read, got {describe(file)}")
    document = document_of(file).as_written() if isinstance(file, PathAccess) else document_of(file)
    return measure(document, document.root().find(parse_path(path)), depth)


def measure(document: Document, node: Node, depth: int, progress: Callable[[int, int], None] | None = None) -> Size:
    total, done, budget = _size_of(document, node), 0, UnpackBudget()

    def divide(node: Node, name: str, size: int, depth: int) -> Size:
        nonlocal done
        parts, before = [], done
        if depth:
            overhead = document.overhead(node)
            for part, part_size in _parts(document, node.find(list(overhead.skipped)), budget):
                step = part.steps.removeprefix(node.steps).removeprefix(".")
                parts.append(divide(part, step, part_size, depth - 1))
            parts += [Size(f"({label})", None, count, []) for label, count in overhead.named.items() if count]
            if parts and (rest := size - sum(part.size for part in parts)):
                parts.append(Size(f"({overhead.rest})", None, rest, []))
        done = before + size
        if progress:
            progress(done, total)
        return Size(name, node.path, size, sorted(parts, key=lambda part: -part.size))

    return divide(node, node.path, total, depth)


def _size_of(document: Document, node: Node) -> int:
    if (size := document.size_of(node)) is not None:
        return size
    if isinstance(node.kind, VirtualKind) and type(node.value) is not Opaque:
        return sum(size for _, size in _parts(document, node))
    return _encoded_size(node.kind, node.value) - document.overhead(node).unstored


def _encoded_size(kind: Kind[Any], value: Any) -> int:
    if type(value) is Opaque:
        return len(value.data)
    if kind.size is not None:
        return kind.size
    ar = kind.site.catalog.writer()
    ar.untagged = kind.site.catalog.untagged
    kind.write(ar, kind.own(value))
    return ar.tell()


def _parts(document: Document, node: Node, budget: UnpackBudget | None = None) -> Iterator[tuple[Node, int]]:
    kind, value = node.kind, node.value
    if type(value) is Opaque:
        return
    if found := (budget or UnpackBudget()).embedded(*node):
        embedded = Node(*found, node.steps)
        inside = embedded.value
        if not inside.packing:  # What is compressed has no share of the array's bytes.
            yield from _parts(document, Node(inside.kind, inside.value, node.steps))
            yield from ((tail, len(tail.value)) for tail in embedded.children() or () if tail.value is inside.tail)
    elif isinstance(value, StaticArray):
        slots = zip(value, node.children() or (), strict=True)
        yield from ((part, _tagged_size(*value.entry(slot))) for slot, part in slots)
    elif isinstance(value, Bag):
        # An unversioned property may be only a bit in its struct's header.
        if not kind.site.catalog.untagged:
            entries = zip(tagged_values(value), node.children() or (), strict=True)
            yield from ((part, _tagged_size(*entry)) for entry, part in entries)
    elif isinstance(value, Map):
        values = (part for part in node.children() or () if not part.steps.endswith(("].key", ".$removed")))
        for key, part in zip(value, values, strict=True):
            yield part, _encoded_size(kind_of_keyed(value).key, key) + _encoded_size(part.kind, part.value)
    elif isinstance(value, list | Set | InstancedStruct) or isinstance(kind, VirtualKind):
        bag, others = split(kind, value)
        if bag is not None:
            yield from _parts(document, Node(kind_of_bag(bag), bag, node.steps))
        for step, part_kind, item in others or ():
            yield (part := Node(part_kind, item, node.steps + step)), _size_of(document, part)


def _tagged_size(tag: Tag, value: Any) -> int:
    return len(tag.blank) + (0 if tag.is_bool else _encoded_size(tag.kind, value))
