"""A bag as JSON data. This module may be compiled; to_json.pxd has its C types."""

from typing import Any

from structops.core.bag import Bag
from structops.core.tags import fast_paths
from structops.core.tags.guessing import Deferred
from structops.core.type_table import JsonOutput, sized_to_json

_STRUCT, _GUID, _BYTES = fast_paths.STRUCT, fast_paths.GUID, fast_paths.BYTES
_TEXT, _BOOL = fast_paths.TEXT, fast_paths.BOOL
_ENDLESS = fast_paths.ENDLESS


def bag_to_json(bag: Bag, out: JsonOutput, depth: int) -> dict[str, object]:
    if depth > _ENDLESS:
        raise RecursionError
    values, settled = bag._values, out.settled_keys
    for value in values:
        if type(value) is Deferred:
            bag._entries()
            break
    shape = bag._shape
    slotted = shape.static_arrays
    members: dict[str, object] = {}
    item: Any
    for position, tag in enumerate(shape.tags):
        item = values[position]
        key = settled.get(tag)
        if key is None or slotted or key in members:
            key = out.key(shape.layout, tag, item, f"[{tag.slot}]" if tag.name in slotted else "", members)
        fast_path = tag.fast_path if type(item) is tag.usual_type else 0
        if fast_path == _STRUCT and item._shape.layout is tag.helper:
            members[key] = bag_to_json(item, out, depth + 1)
        elif fast_path == _GUID:
            members[key] = str(item)
        elif fast_path == _BYTES and item:
            members[key] = item.hex()
        elif fast_path == _BOOL or (fast_path == _TEXT and item.isascii()):
            members[key] = item
        else:
            members[key] = sized_to_json(tag.kind, item, out)
    return members
