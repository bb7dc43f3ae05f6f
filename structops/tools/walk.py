"""The whole of a file as find, diff and replace walk it: every key, every tag, and the bytes that no path reaches.

A place that has no path of its own is an *area* of the nearest one that has. In a node's steps it stands between two
NULs, which a path never holds, and whatever lies below it shares its name.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from archives.errors import EncodeError, member_step, quote
from archives.guid import Guid
from archives.io.json_text import dump_json
from structops.core import paths
from structops.core.bag import Bag, shape_of, tagged_values
from structops.core.kind import Child, Kind
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.record import RecordKind
from structops.core.shape import Shape
from structops.core.tagged_struct import TaggedStruct
from structops.core.type_table import JsonOutput, sized_to_json
from structops.core.virtual_kind import VirtualKind
from structops.documents.base import Area, Document
from structops.documents.wrapper_areas import WRAPPER, games_own, kept_by
from structops.kinds.arrays import ListKind
from structops.kinds.containers import REMOVED
from structops.kinds.embedded import Embedded
from structops.kinds.keyed_base import has_repeats, kind_of_keyed
from structops.kinds.maps import Map
from structops.kinds.optional import OptionalKind
from structops.kinds.structs import UnnamedStructKind
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSetKind

OVERRIDDEN, RECORD = "overridden", "record"
_PLAIN = JsonOutput(plain=True)


class TagKey(NamedTuple):
    """Which of a struct's tags is meant. `earlier` counts the later tags for the same thing, which override it."""

    name: str
    slot: int
    earlier: int


_TAG_KEYS: WeakKeyDictionary[Shape, dict[TagKey, str]] = WeakKeyDictionary()


def area_step(area: str) -> str:
    return f"\0{area}\0"


def located(steps: str) -> tuple[str, str]:
    """The path, and the area or nothing."""
    path, _, rest = steps.partition("\0")
    return path.removeprefix("."), rest.partition("\0")[0]


def label(path: str, area: str) -> str:
    return f"{path} ({area})".lstrip() if area else path


def searched_areas(document: Document, kind: Kind[Any], value: Any) -> list[Area]:
    """What a value holds besides its parts: a save's trailer, the header of packed data, and so on."""
    if type(value) is Embedded:
        return [Area(WRAPPER, kept_by([value.packing])), Area("header", value.head)]
    return document.areas(kind, value)


def compared_areas(document: Document, kind: Kind[Any], value: Any) -> list[Area]:
    if type(value) is Embedded:
        return [Area("header", value.head), Area(WRAPPER, games_own([value.packing]))]
    return document.compared_areas(kind, value)


def kind_of_area(holder: Kind[Any], data: bytes | str) -> Kind[Any]:
    return holder.site.plain("StrProperty" if isinstance(data, str) else "ArrayProperty(ByteProperty)")


def tag_keys(shape: Shape) -> dict[TagKey, str]:
    """Each tag of a struct in order, with its step."""
    if (found := _TAG_KEYS.get(shape)) is None:
        later: dict[tuple[str, int], int] = {}
        pairs = []
        for tag in reversed(shape.tags):
            earlier = later[tag.name, tag.slot] = later.get((tag.name, tag.slot), -1) + 1
            step = member_step(tag.name) + (f"[{tag.slot}]" if tag.name in shape.static_arrays else "")
            pairs.append((TagKey(tag.name, tag.slot, earlier), step + area_step(OVERRIDDEN) * bool(earlier)))
        found = _TAG_KEYS[shape] = dict(reversed(pairs))
    return found


def settled(kind: Kind[Any], value: Any) -> tuple[Kind[Any], Any]:
    """The kind that has the value's parts, and the value as that kind reads one from a file."""
    if value is None or type(value) is Opaque:
        return kind, value
    # Testing for an abstract class is slow, and this runs for every value.
    if type(kind) is OptionalKind:
        return settled(kind.inner, value)
    if type(kind) is UnnamedStructKind:
        return settled(kind.kind_for(value), value)
    if type(kind) is DictKind:
        return kind, kind.as_map(value)
    if type(kind) is OrderedSetKind:
        return kind, kind.make_set(kind.elements(value), [])
    return kind, kind.own(value) if type(value) is dict and isinstance(kind, TaggedStruct) else value


def split(kind: Kind[Any], value: Any) -> tuple[Bag | None, Iterable[Child] | None]:
    """A settled value's tagged properties, and its other parts. A single value has neither."""
    sort = type(value)
    if sort is Bag or isinstance(value, Bag):
        return value, ()
    if sort is Opaque:
        return None, None
    if isinstance(kind, VirtualKind):
        return kind.split(value)
    return None, _entries(value) if isinstance(value, Map) else kind.children(value)


def branches(kind: Kind[Any], value: Any) -> Iterable[Child] | None:
    """As `kind.children`, with the keys that are text or numbers too."""
    if type(value) in SINGLE:
        return None
    bag, others = split(kind, value)
    if bag is None:
        return others
    entries = tagged_values(bag)
    pairs = zip(tag_keys(shape_of(bag)).values(), entries, strict=True)
    return [*((step, tag.kind, item) for step, (tag, item) in pairs), *(others or ())]


SINGLE = frozenset((int, float, bool, str, Guid, bytes, bytearray))


def value_step(entries: Map, key: Any, position: int) -> str:
    """By position where the key would not tell the entry from another, or from the list of removed keys."""
    return paths.value_step(None if has_repeats(entries) or key == REMOVED else key, position)


def _entries(entries: Map) -> Iterator[Child]:
    kind = kind_of_keyed(entries)
    for position, (key, item) in enumerate(entries.items()):
        yield f"[#{position}].key", kind.key, key
        yield value_step(entries, key, position), kind.value, item
    if entries.removed:
        yield f".{REMOVED}", kind.key_list, entries.removed


def is_sequence(node: Node) -> bool:
    """Whether a value with parts has them by position."""
    return isinstance(node.value, list | tuple) or (isinstance(node.kind, VirtualKind) and node.kind.is_sequence)


def class_of(kind: Kind[Any], value: Any) -> str | None:
    """The class of a whole object, such as an export."""
    return kind.class_of(value) if isinstance(kind, VirtualKind) and type(value) is not Opaque else None


def holds_only_numbers(kind: Kind[Any], value: Any) -> bool:
    if type(value) is list:
        return isinstance(kind, ListKind) and bool(kind.element.code)
    return type(kind) is RecordKind and kind.packing is not None and type(value) is not Opaque


def plain(kind: Kind[Any], value: Any) -> object:
    return sized_to_json(kind, value, _PLAIN)


def hashable(data: object, *, fold: bool = False) -> object:
    """JSON in a form that is equal whatever a tool has done to its numbers and to the order of its keys."""
    if isinstance(data, dict):
        return frozenset((key, hashable(item, fold=fold)) for key, item in data.items())
    if isinstance(data, list):
        return tuple(hashable(item, fold=fold) for item in data)
    if isinstance(data, bool):
        return b"true" if data else b"false"
    if isinstance(data, int) and data.bit_length() < 1024:
        return float(data)
    return data.lower() if fold and isinstance(data, str) else data


def refuse_collisions(kind: Kind[Any], old_keys: list[Any], new_keys: list[Any]) -> None:
    """The engine ignores case in keys. Those that were the same before may stay so."""
    if all(old is new for old, new in zip(old_keys, new_keys, strict=True)):
        return
    was: dict[object, object] = {}
    for old, new in zip(old_keys, new_keys, strict=True):
        before = hashable(plain(kind, old), fold=True)
        if was.setdefault(before if new is old else hashable(plain(kind, new), fold=True), before) != before:
            shown = quote(new) if isinstance(new, str) else dump_json(plain(kind, new))
            raise EncodeError(f"two entries would have the key {shown}", hint="remove one of them first")
