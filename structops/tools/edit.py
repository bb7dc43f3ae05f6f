"""Editing a file in place: in a `with` block, or as JSON text for the whole file or for one value in it."""

import contextlib
import hashlib
import json
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from archives.containers.access import Keys, accessing
from archives.containers.address import mod_stem, split_address
from archives.errors import DecodeError, EncodeError, describe, within
from archives.io.files import FilePath, naming, read_source, refuse_address
from archives.io.json_text import decode_json, dump_json, load_json
from archives.io.transaction import warn_if_interrupted
from structops.core.editing.sharing import unshare
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.path_access import PathAccess
from structops.core.paths import Step, parse_path
from structops.core.type_table import JsonOutput, TypeTable, load_table, sized_from_json, sized_to_json
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Document, OpenOptions
from structops.documents.opening import document_from_json, document_of, open_document
from structops.documents.read_only import refuse_read_only
from structops.kinds.embedded import UnpackBudget
from structops.packages.linker.files import uexp_beside
from structops.tools.interiors import arrays_in, with_interiors

_BYTES_AT = "$bytes_at"
_PYTHON_BOOLS = {"True": "true", "False": "false"}
_BARE_POINT = re.compile(r"^(-?)\.(?=[0-9])")


@contextlib.contextmanager
def edit(
    path: FilePath,
    *,
    backup: bool = True,
    hints: Mapping[str, Any] | None = None,
    engine: str | None = None,
    usmap: Any = None,
    aes_key: Keys = None,
    mod: FilePath | None = None,
) -> Iterator[Any]:
    """Open a save or a package for a `with` block, and write it back at the end if the block changed it.

    Nothing is written if the block raises, or if another program has changed the file meanwhile, which is an error.
    A file in a container, `CONTAINER::path`, is written to the `mod` of that name, which is made or added to.
    """
    options = OpenOptions(hints or {}, engine, usmap, aes_key=aes_key)
    with editing(path, options, backup=backup, mod=mod) as document:
        yield document.root().value


@contextlib.contextmanager
def editing(path: FilePath, options: OpenOptions, *, backup: bool, mod: FilePath | None = None) -> Iterator[Document]:
    stem = None if mod is None else mod_stem(mod)
    with contextlib.ExitStack() as stack:
        if stem:
            from structops.documents import mods

            mods.address_for_mod(path)
            stack.enter_context(mods.changing_mod(stem))
        else:
            refuse_address(path)
            warn_if_interrupted(path)
        with accessing(mod=stem):
            refuse_read_only(document := open_document(path, options))
        for note in document.notes() if stem else ():
            warnings.warn(note, stacklevel=2)
        before = document.content()
        yield document
        with naming(os.fspath(path)), accessing(options.aes_key, stem):
            if document.content() == before:
                return
            if stem:
                mods.write_mod(stem, path, document, backup=backup)
            else:
                document.write(path, backup=backup)


def fingerprint(path: FilePath) -> str:
    """A short digest of a file, and of its .uexp if it has one."""
    digest = hashlib.sha256(read_source(path)[0])
    if uexp_beside(path).is_file():
        digest.update(read_source(uexp_beside(path))[0])
    elif address := split_address(path):
        from archives.containers.mount import mount

        game = mount(address[0])
        uexp = game.beside(game.find(address[1]), ".uexp")
        digest.update(uexp.read() if uexp else b"")
    return digest.hexdigest()[:12]


def edit_after_dry_run(file: PathAccess, edit: Callable[[Document], object], *, dry_run: bool = False) -> None:
    """All or nothing for a file in memory: it is edited only if its copy could be, and could then be encoded."""
    document = document_of(file)
    edit(twin := document.copy())
    twin.content()
    if not dry_run:
        unshare(*document.root()[:2])
        edit(document)


def text_to_edit(document: Document, steps: list[Step]) -> str:
    """JSON with the notes on spelling that let each untouched value come back as the same bytes."""
    node = document.root().find(steps)
    text = "" if steps else document.to_json()
    data = _to_json(node) if steps else load_json(text)
    shown = with_interiors(data, node.embedded() or node, _marked, UnpackBudget())
    return text if text and shown is data else dump_json(shown, indent=2) + "\n"


def _marked(array: Node, inside: Node) -> object:
    """The mark says which array's header and packing it has, wherever the user moves or copies it."""
    return {_BYTES_AT: array.path, **{key: _to_json(member) for key, member in (_parts(inside) or {}).items()}}


def _packed(data: Any, node: Node) -> Any:
    """With hex digits again for each marked object. They are the same digits if nothing in it has changed."""
    arrays: dict[str, tuple[Node, Node]] = {}

    def pack(item: Any) -> Any:
        if isinstance(item, list):
            return list(map(pack, item))
        if not isinstance(item, dict):
            return item
        if _BYTES_AT not in item:
            return {key: pack(member) for key, member in item.items()}
        if not arrays:
            arrays.update((pair[0].path, pair) for pair in arrays_in(node, UnpackBudget()))
        if not isinstance(path := item[_BYTES_AT], str) or path not in arrays:
            cause = f"{_BYTES_AT} is {describe(path)}, which is no array of bytes in the file"
            raise EncodeError(cause, hint="leave it as it was")
        array, inside = arrays[path]
        given = _packed({key: member for key, member in item.items() if key != _BYTES_AT}, inside)
        if is_same_json(_to_json(inside), given):
            return array.value.hex()
        inside = array.embedded() or inside  # A copy of the object starts from the same bytes.
        _apply_members(inside, [], _parts(inside) or {}, given)
        return inside.value.encode().hex()

    try:
        return pack(data)
    except RecursionError:
        raise DecodeError("the JSON is nested too deeply") from None


def with_text(document: Document, steps: list[Step], text: bytes) -> Document:
    """The document as the edited text has it. After an error, the one that was given may be half changed."""
    node = document.root().find(steps)
    if not steps:
        if _BYTES_AT in decode_json(text):
            text = dump_json(_packed(load_json(text), node)).encode()
        if type(edited := document_from_json(text)) is not type(document):
            raise EncodeError("this is the JSON of another kind of file", hint="from-json writes it to a new file")
        edited.take_origin(document)
        return edited
    _apply(document.root(), steps, _packed(load_json(text), node.embedded() or node))
    return document


def value_from_text(text: str, kind: Kind[Any]) -> Any:
    """What a user has typed, as JSON; or, so that strings need no quotes, as itself."""
    try:
        data = load_json(_PYTHON_BOOLS.get(text) or _BARE_POINT.sub(r"\g<1>0.", text))
    except DecodeError as not_json:
        try:
            return kind.from_json(text)
        except EncodeError:
            if text.lstrip().startswith(("{", "[")):
                raise EncodeError(not_json.cause) from None
            raise
    try:
        return sized_from_json(kind, data)
    except EncodeError as as_json:
        try:
            return kind.from_json(text)
        except EncodeError:
            raise as_json from None


def is_same_json(one: object, other: object) -> bool:
    """Unlike `==`, this tells true from 1, and minds the order of keys."""
    return json.dumps(one) == json.dumps(other)


def _members(node: Node) -> dict[str, Node] | None:
    """The parts of what cannot be set as a whole: an export, a static array, or the inside of an array of bytes."""
    return _parts(node.embedded() or node)


def _parts(owner: Node) -> dict[str, Node] | None:
    children = owner.children() if isinstance(owner.kind, VirtualKind) else None
    if children is None:
        return None
    return {child.steps.removeprefix(owner.steps).removeprefix("."): child for child in children}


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
    if embedded := node.embedded():  # Decoded and encoded once, and not for each member.
        _apply_members(embedded, [], members, data)
        root.set(steps, lambda kind: bytearray(embedded.value.encode()))
    else:
        _apply_members(root, steps, members, data)


def _apply_members(root: Node, steps: list[Step], members: dict[str, Node], data: dict[str, object]) -> None:
    place = root.find(steps).steps
    for key, item in data.items():
        with within(place):
            inner = steps + parse_path(key)
        if key in members:
            _apply(root, inner, item)
        else:
            root.add(inner, partial(_from_json, item, {}), None)
    root.remove_all([steps + parse_path(key) for key in members if key not in data])


def _from_json(data: object, table: TypeTable, kind: Kind[Any]) -> Any:
    kind.site.catalog.meet_every_tag()
    load_table(table, kind.site.catalog)
    return sized_from_json(kind, data)
