"""Values as dicts, lists, numbers and text, for a web backend or pandas, and back."""

import re
from collections.abc import Mapping, Set
from functools import partial
from typing import Any, TypeVar, overload

from archives.errors import within
from structops.classes.operations import kind_of, rooted
from structops.classes.struct_kind import FieldValues
from structops.core.bag import Bag, shape_of
from structops.core.json_schema import Definitions
from structops.core.node import Node
from structops.core.path_access import PathAccess
from structops.core.paths import Entry, Step, spell_step
from structops.core.type_table import JsonOutput, sized_from_json, sized_to_json
from structops.documents.value import document_of_any

T = TypeVar("T")
F = TypeVar("F", bound=Bag | PathAccess)
_SLOT = re.compile(r"(.+)\[([0-9]{1,10})\]", re.DOTALL)


def to_dict(value: Any, *, type: Any = None) -> Any:
    """A declared object, a bag, a save or a package as plain data, which `json.dumps` and pandas take."""
    node = Node(kind_of(type), value) if type else document_of_any(value).root()
    with rooted(node.kind):
        return _plain(node)


@overload
def from_dict(like: type[T], data: Any) -> T: ...
@overload
def from_dict(like: F, data: Any) -> F: ...
@overload
def from_dict(like: object, data: Any) -> Any: ...
def from_dict(like: Any, data: Any) -> Any:
    """The value that `to_dict` described. `like` is its declared type; or a bag, a save or a package, whose copy gets
    the values.
    """
    if like is Bag:
        return Bag(data)
    if not isinstance(like, Bag | PathAccess):
        with rooted(kind := kind_of(like), loading=True):
            return kind.from_json(_builtins(data))
    document = document_of_any(like).copy()
    with rooted((root := document.root()).kind, loading=True):
        if not isinstance(data, Mapping):
            raise root.kind.needs("a dict", data)
        root.kind.site.catalog.meet_every_tag()
        _update(root, _plain(root), _builtins(data))
    return document.file


def json_schema(type: Any) -> dict[str, Any]:
    """The JSON Schema (draft 2020-12) of what `to_dict` gives for a declared class or an annotation."""
    definitions: Definitions = {}
    top = kind_of(type).json_schema(definitions)
    schemas = {name: schema for name, (_, schema) in definitions.items()}
    if "$ref" in top:  # Many tools look for `properties` at the top, and follow no reference there.
        top = schemas[top["$ref"].rpartition("/")[2]]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": schemas}


def _plain(node: Node) -> Any:
    return sized_to_json(node.kind, node.value, JsonOutput(plain=True, builtins=True))


def _builtins(data: Any) -> Any:
    if isinstance(data, Mapping):
        return FieldValues({key: _builtins(item) for key, item in data.items()})
    if isinstance(data, list | tuple | Set):
        return list(map(_builtins, data))
    if isinstance(data, bytes | bytearray):
        return data.hex()
    return _builtins(data.tolist()) if hasattr(data, "tolist") else data  # NumPy's arrays and numbers.


def _update(node: Node, old: Any, new: Any) -> None:
    """Change only what differs, so that every other value keeps its type and its bytes."""
    before, after = _parts(node, old), _parts(node, new)
    node.remove_all([list(steps) for steps in before.keys() - after.keys()])
    for path, item in after.items():
        steps = list(path)
        if path not in before:
            _add(node, steps, item)
        elif item != before[path]:
            child = node.find(steps)
            if _is_updated_in_place(child, before[path], item):
                _update(child, before[path], item)
            else:
                node.set(steps, partial(sized_from_json, data=item))


def _add(node: Node, steps: list[Step], item: Any) -> None:
    """A new property has the type that it has elsewhere in the file, or else the natural one for its value."""
    layout = shape_of(node.kind.bag_in(node.value)).layout
    with within(node.steps + spell_step(steps[0])):
        is_known = not isinstance(steps[-1], str) or layout.known_tag(steps[-1])
        natural = None if is_known else layout.catalog.infer(item)
    node.add(steps, partial(sized_from_json, data=item), natural)


def _is_updated_in_place(node: Node, old: Any, new: Any) -> bool:
    if isinstance(node.kind.bag_in(node.value), Bag):
        return isinstance(new, dict) and "$opaque" not in new
    if not node.kind.holds_tags or not isinstance(node.value, list | Mapping):
        return False
    if isinstance(old, dict):
        return isinstance(new, dict) and list(old) == list(new) and "$removed" not in old
    if not isinstance(new, list) or len(old) != len(new):
        return False
    return isinstance(node.value, list) or all(
        isinstance(b, dict) and b.keys() == a.keys() and a["key"] == b["key"] for a, b in zip(old, new, strict=True)
    )


def _parts(node: Node, data: Any) -> dict[tuple[Step, ...], Any]:
    if isinstance(data, list):
        if isinstance(node.value, list):
            return {(position,): item for position, item in enumerate(data)}
        return {(Entry(position, "value"),): entry["value"] for position, entry in enumerate(data)}
    has_slots = isinstance(node.kind.bag_in(node.value), Bag)
    slots = ((key, item, has_slots and _SLOT.fullmatch(str(key))) for key, item in data.items())
    return {(slot[1], int(slot[2])) if slot else (key,): item for key, item, slot in slots}
