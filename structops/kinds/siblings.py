"""Sizes and checksums that a game keeps in a property beside the bytes or the text that they describe.

What a property means is shown by the values that were read: it is put right after an edit only if, in every struct
of its type, it described the same neighbour in the same way. Where that is in doubt, an edit gives a warning.
"""

import functools
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec

from archives.guid import Guid
from archives.lazy_pattern import lazy_pattern
from archives.wrappers import stack
from archives.wrappers.checksums import WIDTHS, Checksum, checksum
from archives.wrappers.game_header import after_sizes
from structops.core.bag import Bag, shape_of
from structops.core.catalog import Catalog, StructInfo
from structops.core.node import Node
from structops.core.tagged_struct import BLUEPRINT_SUFFIX, kind_of_bag
from structops.core.tags.tag import Tag

_SIZE_WORDS = {"size", "length", "len", "bytes"}
_CHECKSUM_WORDS = {"crc", "checksum", "hash", "md", "sha", "digest", "adler"}
_UNPACKED_WORDS = {"uncompressed", "decompressed", "unpacked", "raw", "original"}
_PACKED_WORDS = {"compressed", "uncompressed", "packed", "zip", "zipped", "blob"}
# Whether a payload is worth decoding to look for such names.
TELLING_NAME = lazy_pattern(rb"Size|Len|Bytes|C[Rr][Cc]|Check[Ss]um|Hash|M[Dd]5|S[Hh][Aa]\d|Digest|ompressed")
# A hash of something in particular, such as LevelHash, is rather an id than a check of the save.
_WHOLE_WORDS = {"save", "saved", "game", "data", "file", "value"}
_INTEGERS = {"IntProperty", "UInt32Property", "Int64Property", "UInt64Property"}
# A smaller size is too likely to match by chance.
_LEAST_SIZE = 8
Measure = Literal["size"] | Checksum


class Link(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """In each `struct`, the property `target` describes `source`. With no source, it may describe the whole save."""

    struct: str
    target: str
    source: str
    # For each such struct that was read, the CRC-32 of its source and its target as text.
    seen: tuple[tuple[int, str], ...]
    measure: Measure | None = None
    unpacked: bool = False
    is_proven: bool = False


def may_have_links(catalog: Catalog) -> bool:
    """Going by the tags that have been met, which include those of every struct that has been edited."""
    return any(_is_telling(layout) for layout in list(catalog.layouts.values()))


def has_link_names(root: Bag) -> bool:
    """For the outermost struct, where any number beside any bytes is looked at."""
    tags = shape_of(root).tags
    has_pair = any(map(_is_bytes, tags)) and any(tag.type.name in _INTEGERS for tag in tags)
    return has_pair or any(_words(tag.name) & _CHECKSUM_WORDS for tag in tags)


def find_links(root: Bag, *, deep: bool) -> tuple[Link, ...]:
    by_struct = defaultdict(list)
    for _, bag in _bags(root, deep):
        if bag is root or _is_telling_tags(shape_of(bag).tags):
            by_struct[shape_of(bag).layout.label].append(bag)
    links = [link for label, bags in by_struct.items() for link in _links_of(label, bags)]
    label = shape_of(root).layout.label
    for tag in shape_of(root).tags:
        words = _words(tag.name)
        is_whole = words & _CHECKSUM_WORDS and (words & {"crc", "checksum"} or words <= _CHECKSUM_WORDS | _WHOLE_WORDS)
        mine = [link for link in links if (link.struct, link.target) == (label, tag.name)]
        if is_whole and _is_target(tag) and root[tag.name] and not any(link.measure for link in mine):
            links = [link for link in links if link not in mine]
            links.append(Link(label, tag.name, "", ((0, _text(root[tag.name])),)))
    return tuple(links)


def put_right(root: Bag, links: Iterable[Link]) -> tuple[bool, list[str]]:
    """For properties that have been edited. Returns whether it changed any, and what the user should be told."""
    by_struct = defaultdict(list)
    for link in links:
        by_struct[link.struct].append((link, set(link.seen), {text for _, text in link.seen}))
    is_changed, told = False, []
    for path, bag in _bags(root, deep=bool(by_struct.keys() - {shape_of(root).layout.label})):
        for link, seen, texts in by_struct.get(shape_of(bag).layout.label, ()):
            old, name = bag.get(link.target), f"{path}.{link.target}".removeprefix(".")
            if old is None or _text(old) not in texts:  # Whoever has given it a new value knows better.
                continue
            if not link.source:
                told.append(
                    f"{name} may be a checksum of the save, and is left as it was: the game may refuse the file"
                )
            data = _bytes_of(bag.get(link.source))
            if data is None or (zlib.crc32(data), _text(old)) in seen:
                continue
            new = link.measure and _Source(data).measured(link.measure, link.unpacked, old, _type(bag, link.target))
            if new == old:
                continue
            what = f"{'unpacked ' * link.unpacked}{link.measure or 'checksum'} of {link.source}"
            if link.is_proven and new is not None:
                bag[link.target], is_changed = new, True
                told.append(f"{name} is the {what}, so it goes from {_text(old)} to {_text(new)}")
            else:
                now = "" if new is None else f", which is now {_text(new)}"
                told.append(f"{name} may be the {what}{now}, but is left as it was: the game may refuse the file")
    return is_changed, told


class _Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._checksums: dict[tuple[Checksum, bool], bytes] = {}

    @functools.cached_property
    def unpacked(self) -> bytes | None:
        packing, data = stack.unpack(self.data)
        return data if packing else found[1] if (found := after_sizes(data)) else None

    def measured(self, measure: Measure, unpacked: bool, like: Any, type_name: str) -> Any:
        """In the form of `like`, or None if it has no such form."""
        data = self.unpacked if unpacked else self.data
        if data is None or measure == "size":
            return len(data) if data is not None and type_name in _INTEGERS else None
        width = 4 if type_name in _INTEGERS else len(like) / 2 if isinstance(like, str) else len(_bytes_of(like) or b"")
        if width != WIDTHS[measure]:
            return None
        if (measure, unpacked) not in self._checksums:
            self._checksums[measure, unpacked] = checksum(measure, data)
        value = self._checksums[measure, unpacked]
        if type_name in _INTEGERS:
            return int.from_bytes(value, signed=type_name == "IntProperty")
        if isinstance(like, str):
            return value.hex().upper() if like.isupper() else value.hex()
        return Guid.from_bytes(value) if isinstance(like, Guid) else bytearray(value)


def _links_of(label: str, bags: list[Bag]) -> Iterator[Link]:
    tags = {tag.name: tag for bag in bags for tag in shape_of(bag).tags}
    source_of = functools.cache(_Source)
    for target in filter(_is_target, tags.values()):
        words, found = _words(target.name), []
        is_checksum = bool(words & _CHECKSUM_WORDS)
        for source in tags.values():
            if source is target or not (_is_bytes(source) or (is_checksum and source.type.name == "StrProperty")):
                continue
            pairs = [
                (source_of(data), bag[target.name])
                for bag in bags
                if (data := _bytes_of(bag.get(source.name))) and _is_plain(bag.get(target.name))
            ]
            if pairs and (link := _link(label, target, source, pairs)):
                found.append(link)
        # Of several neighbours that fit, the name may tell which is meant.
        found = [link for link in found if link.measure] or found
        shared = [len(words & _words(link.source)) for link in found]
        best = [link for link, count in zip(found, shared, strict=True) if count == max(shared)]
        yield from best if len(best) == 1 else (msgspec.structs.replace(link, is_proven=False) for link in best)


def _link(label: str, target: Tag, source: Tag, pairs: list[tuple[_Source, Any]]) -> Link | None:
    words = _words(target.name)
    measures: list[Measure] = ["size", *WIDTHS] if _is_bytes(source) else [*WIDTHS]
    # The two sizes may be equal by chance.
    forms = (True, False) if words & _UNPACKED_WORDS else (False, True)
    for measure, unpacked in ((measure, unpacked) for measure in measures for unpacked in forms):
        # Only a large number can be a checksum, which saves working them out for every count.
        if measure != "size" and all(isinstance(value, int) and abs(value) < 1 << 16 for _, value in pairs):
            break
        fits = [pair for pair in pairs if pair[0].measured(measure, unpacked, pair[1], target.type.name) == pair[1]]
        is_named, is_everywhere = bool(words & _SIZE_WORDS), len(fits) == len(pairs)
        is_large = measure != "size" or any(value >= _LEAST_SIZE for _, value in fits)
        if fits and (is_named or (is_large and (is_everywhere or measure != "size"))):
            is_proven = is_everywhere and is_large and (is_named or measure != "size")
            return Link(label, target.name, source.name, _seen(pairs), measure, unpacked, is_proven)
    is_doubted = words & _CHECKSUM_WORDS and _is_bytes(source) and any(value for _, value in pairs)
    return Link(label, target.name, source.name, _seen(pairs)) if is_doubted else None


def _seen(pairs: list[tuple[_Source, Any]]) -> tuple[tuple[int, str], ...]:
    return tuple(dict.fromkeys((zlib.crc32(source.data), _text(value)) for source, value in pairs))


def _bags(root: Bag, deep: bool) -> Iterator[tuple[str, Bag]]:
    """The innermost first, each with its path."""
    if deep:
        yield from _below(Node(kind_of_bag(root), root))
    yield "", root


def _below(node: Node) -> Iterator[tuple[str, Bag]]:
    for child in node.children() or ():
        if child.kind.holds_tags:
            yield from _below(child)
            if type(child.value) is Bag:
                yield child.steps, child.value


def _is_telling(layout: StructInfo) -> bool:
    return _is_telling_tags((*layout.known.values(), *(tag for tags in list(layout.alike.values()) for tag in tags)))


def _is_telling_tags(tags: tuple[Tag, ...]) -> bool:
    has_bytes = any(map(_is_bytes, tags))
    if not has_bytes and not any(tag.type.name == "StrProperty" for tag in tags):
        return False
    telling = _CHECKSUM_WORDS | _SIZE_WORDS | _PACKED_WORDS if has_bytes else _CHECKSUM_WORDS
    targets = [tag for tag in tags if _is_target(tag)]
    return bool(targets) and any(_words(tag.name) & telling for tag in (*targets, *filter(_is_bytes, tags)))


@functools.lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    return frozenset(
        map(
            str.lower,
            re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", BLUEPRINT_SUFFIX.sub("", name).replace("CheckSum", "Checksum")),
        )
    )


def _is_bytes(tag: Tag) -> bool:
    return tag.type.name == "ArrayProperty" and tag.type.param(0).name == "ByteProperty"


def _is_target(tag: Tag) -> bool:
    is_digest = _is_bytes(tag) or tag.type.name == "StrProperty" or tag.type.param(0).name == "Guid"
    return tag.type.name in _INTEGERS or (is_digest and bool(_words(tag.name) & _CHECKSUM_WORDS))


def _is_plain(value: object) -> bool:
    return isinstance(value, int | str | bytes | bytearray | Guid)


def _type(bag: Bag, name: str) -> str:
    return next(tag.type.name for tag in shape_of(bag).tags if tag.name == name)


def _bytes_of(value: object) -> bytes | None:
    if isinstance(value, str):
        return value.encode("utf-8", "surrogatepass")
    return bytes(value) if isinstance(value, bytes | bytearray | Guid) else None


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes | bytearray) else str(value)
