"""Editing a file in place: in a `with` block, or as JSON text for the whole file or for one value in it."""

import contextlib
import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from archives.errors import EncodeError, Error, describe
from archives.io.files import FilePath, naming, read_source
from archives.io.json_text import dump_json, load_json
from archives.io.transaction import warn_if_interrupted
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.paths import Step, parse_path
from structops.core.type_table import JsonOutput, TypeTable, load_table, sized_from_json, sized_to_json
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document, OpenOptions
from structops.documents.opening import document_from_json, open_document
from structops.packages.linker.files import uexp_beside
from structops.packages.package import PackageFile
from structops.saves.save import SaveGame


@contextlib.contextmanager
def edit(
    path: FilePath,
    *,
    backup: bool = True,
    hints: Mapping[str, Any] | None = None,
    engine: str | None = None,
    usmap: Any = None,
) -> Iterator[Any]:
    """Open a save or a package for a `with` block, and write it back at the end if the block changed it.

    Nothing is written if the block raises, or if another program has changed the file meanwhile, which is an error.
    """
    with editing(path, OpenOptions(hints or {}, engine, usmap), backup=backup) as document:
        yield document.root().value


@contextlib.contextmanager
def editing(path: FilePath, options: OpenOptions, *, backup: bool) -> Iterator[Document]:
    warn_if_interrupted(path)
    stamp, document = fingerprint(path), open_document(path, options)
    before = _content(document)
    yield document
    with naming(os.fspath(path)):
        if _content(document) == before:
            return
        if fingerprint(path) != stamp:
            raise EncodeError("the file has changed since it was opened, so the edits are not written")
        document.write(path, backup=backup)


def fingerprint(path: FilePath) -> str:
    """A short digest of a file, and of its .uexp if it has one."""
    digest = hashlib.sha256(read_source(path)[0])
    if uexp_beside(path).is_file():
        digest.update(read_source(uexp_beside(path))[0])
    return digest.hexdigest()[:12]


def _content(document: Document) -> object:
    file = document.root().value
    if isinstance(file, SaveGame):
        return file.payload(), file.wrappers
    if isinstance(file, PackageFile):
        return file.to_files()
    document.write(buffer := io.BytesIO(), backup=False)
    return buffer.getvalue()


def text_to_edit(document: Document, steps: list[Step]) -> str:
    """JSON with the notes on spelling that let each untouched value come back as the same bytes."""
    return dump_json(_to_json(document.root().find(steps)), indent=2) + "\n" if steps else document.to_json()


def with_text(document: Document, steps: list[Step], text: bytes) -> Document:
    """The document as the edited text has it. After an error, the one that was given may be half changed."""
    if not steps:
        return document_from_json(text)
    _apply(document.root(), steps, load_json(text))
    return document


def is_same_json(one: object, other: object) -> bool:
    """Unlike `==`, this tells true from 1, and minds the order of keys."""
    return json.dumps(one) == json.dumps(other)


def _members(node: Node) -> dict[str, Node] | None:
    """The parts of what cannot be set as a whole: an export, a static array, or the inside of an array of bytes."""
    owner = node.interior() or node
    children = owner.children() if isinstance(owner.kind, VirtualKind) else None
    if children is None:
        return None
    return {child.steps.removeprefix(node.steps).removeprefix("."): child for child in children}


def _to_json(node: Node, out: JsonOutput | None = None) -> object:
    members = _members(node)
    if members is None:
        return sized_to_json(node.kind, node.value, out or JsonOutput())
    return {key: _to_json(member) for key, member in members.items()}


def _apply(root: Node, steps: list[Step], data: object) -> None:
    node, out = root.find(steps), JsonOutput()
    if is_same_json(_to_json(node, out), data):
        return
    members = _members(node)
    if members is None or isinstance(data, str):  # Hex digits may replace the inside of an array of bytes.
        root.set(steps, partial(_from_json, data, out.table()))
        return
    if not isinstance(data, dict):
        raise EncodeError(f"expected an object, got {describe(data)}").within(node.steps)
    if interior := node.interior():  # Decoded and encoded once, and not for each member.
        _apply_members(interior, [], members, data)
        root.set(steps, lambda kind: bytearray(interior.value.encode()))
    else:
        _apply_members(root, steps, members, data)


def _apply_members(root: Node, steps: list[Step], members: dict[str, Node], data: dict[str, object]) -> None:
    for key, item in data.items():
        try:
            inner = steps + parse_path(key)
        except Error as error:
            raise error.within(root.find(steps).steps) from None
        if key in members:
            _apply(root, inner, item)
        else:
            root.add(inner, partial(_from_json, item, {}), None)
    root.remove_all([steps + parse_path(key) for key in members if key not in data])


def _from_json(data: object, table: TypeTable, kind: Kind[Any]) -> Any:
    kind.site.catalog.meet_every_tag()
    load_table(table, kind.site.catalog)
    return sized_from_json(kind, data)
