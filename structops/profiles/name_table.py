"""Names and references that a game stores as indices into tables of its own.

In memory they are text, as in any save. A table only ever grows, so bytes that could not be decoded stay right.
"""

import collections
import contextlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from archives.archive import Archive, Policy
from archives.errors import DecodeError, EncodeError, quote
from archives.memory import Reader
from archives.numbers import I32
from structops.core.catalog import StructInfo
from structops.core.odd_true import OddTrue
from structops.core.shape import Shape
from structops.core.tags.format import read_tag
from structops.core.tags.guessing import SKIM, read_property
from structops.core.tags.tag import Tag, tag_step
from structops.profiles.fields import INT, STRINGS, UINT32, Fields

_NULL = "None"
_KEY_SIZE = 17


class Table:
    """Texts by their indices. Saving adds a text that it lacks, if `may_add` allows that."""

    def __init__(self, what: str, texts: Sequence[str], may_add: Callable[[str], bool] = lambda text: True) -> None:
        self.texts, self._what, self._may_add = list(texts), what, may_add
        self._indices = {text: index for index, text in reversed(list(enumerate(texts)))}

    def __contains__(self, text: str) -> bool:
        return text in self._indices

    def text(self, index: int, ar: Archive) -> str:
        if not 0 <= index < len(self.texts):
            raise DecodeError(f"there is no {self._what} {index}, of {len(self.texts)}", offset=ar.tell())
        return self.texts[index]

    def index(self, text: str) -> int:
        if text not in self._indices:
            if not self._may_add(text):
                raise EncodeError(f"this save has no {self._what} {quote(text)}")
            self._indices[text] = len(self.texts)
            self.texts.append(text)
        return self._indices[text]

    def reference(self, ar: Archive, value: str, /) -> str:
        """The policy for an int32 that is -1 for no object."""
        return self.referred(ar.i32(-1 if ar.loading or value in ("", _NULL) else self.index(value)), ar)

    def referred(self, index: int, ar: Archive) -> str:
        return _NULL if index == -1 else self.text(index, ar)


def object_table(
    labels: Sequence[str], may_add: Callable[[str], bool], is_plain: Callable[[str], bool] = bool
) -> Table:
    """An object goes by its label, with `#` and its index if that alone would not tell which it is."""
    counts = collections.Counter([*labels, "", _NULL])
    texts = [
        label if counts[label] == 1 and "#" not in label and is_plain(label) else f"{label}#{at}"
        for at, label in enumerate(labels)
    ]
    return Table("object", texts, may_add)


def name_list(fields: Fields, load: Callable[[], list[str]]) -> list[str]:
    """The names, ahead of `keep_names`."""
    return load() if fields.loading else fields.kind("Names", STRINGS).check(fields.peek("Names", STRINGS, []))


def keep_names(fields: Fields, names: list[str], added: Sequence[str]) -> None:
    """They are the last field wherever their bytes are, since people look for the objects."""
    fields.keep("Names", STRINGS, lambda: names)
    if fields.keep("NameCount", INT, names.__len__) != len(names):
        hint = "a new name is added when a value uses it"
        raise fields.error("names cannot be added to Names or removed, since they are stored by index", hint)
    crc = zlib.crc32("\0".join(names).encode(errors="surrogatepass"))
    # Values hold their names as text, so such an edit would only move the old name to the end of the table.
    if fields.keep("NamesCrc", UINT32, crc.__int__) != crc and added:
        hint = "change the values that have it too; a property's own name cannot be changed here"
        raise fields.error(f"Names has been edited, and lacks {quote(added[0])}, which is in use", hint)


def check_objects(fields: Fields, objects: Sequence[Fields]) -> None:
    """Give each object its index, or when saving check that it is still there."""
    hint = "objects are stored by index, so they can only be added at the end"
    if fields.keep("ObjectCount", INT, objects.__len__) > len(objects):
        raise fields.error("an object has been removed", hint)
    for index, one in enumerate(objects):
        if one.keep("Index", INT, index.__int__) != index:
            raise one.error(f"its Index is not {index}", hint)


class _Policies:
    def __init__(self, names: Policy, objects: Policy, soft_paths: Policy | None) -> None:
        self.names, self.objects, self.soft_paths = names, objects, soft_paths
        self._tags: dict[Tag, Tag] = {}
        # The tags that have been read, with their bytes, by the first of those.
        self._seen: dict[tuple[StructInfo, bytes], tuple[bytes, tuple[Tag, int, int] | None]] = {}

    def retag(self, tag: Tag) -> Tag:
        if tag not in self._tags:
            self._tags[tag] = tag.under(self)
        return self._tags[tag]

    def read_struct(self, ar: Reader, layout: StructInfo, /) -> tuple[Shape, list[Any]]:
        """The tag loop knows a tag by the bytes that its catalog gives it, and here each table gives it others."""
        trie = layout.trie
        values: list[Any] = []
        with ar.nested():
            while found := self._next_tag(ar, layout):
                tag, size, truth = found
                start = ar.pos
                if size > ar.remaining:
                    cause = f"the tag gives {size} bytes, {ar.remaining} are left"
                    raise DecodeError(cause, offset=start).within(tag_step(tag))
                ar.pos += size
                value: Any = OddTrue.or_bool(truth) if tag.is_bool else range(start, ar.pos)
                if not tag.is_bool and ar.defer_over != SKIM:
                    tag, value = read_property(tag, ar.window(start, ar.pos))
                trie = trie.after(tag)
                values.append(value)
        return trie.shape(), values

    def _next_tag(self, ar: Reader, layout: StructInfo) -> tuple[Tag, int, int] | None:
        start = ar.pos
        key = layout, ar.data[start : start + _KEY_SIZE]
        if (seen := self._seen.get(key)) and ar.data.startswith(seen[0], start, ar.end):
            ar.pos += len(seen[0])
            return seen[1]
        found = None
        if parsed := read_tag(ar):
            found = tag, size, truth = layout.tag(parsed[0]), parsed[1], parsed[2]
            stored = self.retag(tag)
            expected = stored.with_bool(truth) if tag.is_bool else stored.head + I32.pack(size) + stored.tail
            if ar.data[start : ar.pos] != expected:
                raise DecodeError("the tag is not in a form that the engine writes", offset=start)
        self._seen[key] = ar.data[start : ar.pos], found
        return found


@contextlib.contextmanager
def following(ar: Any, names: Policy, objects: Policy, soft_paths: Policy | None = None) -> Iterator[None]:
    """Have an archive use these policies for a while."""
    policies, hook = _Policies(names, objects, soft_paths), "untagged" if ar.loading else "retag"
    outer, outer_hook = _Policies(ar.names, ar.objects, ar.soft_paths), getattr(ar, hook)
    ar.follow(policies)
    setattr(ar, hook, policies if ar.loading else policies.retag)
    try:
        yield
    finally:
        ar.follow(outer)
        setattr(ar, hook, outer_hook)
