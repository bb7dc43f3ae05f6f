"""A tag as the tag loop uses it: its fields, its kind, and its bytes ready to compare or to copy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from archives.errors import member_step
from archives.memory import Writer
from archives.numbers import I32
from structops.core.tags import fast_paths
from structops.core.tags.format import TagFields, tag_name, write_tag_type
from structops.core.type_name import TypeName

if TYPE_CHECKING:
    from structops.core.kind import Kind

_MOST_COUNTS, _MOST_TYPES = 256, 1024
_pack_size = I32.layout.pack


class Tag:
    """One property of one struct. Every value with the same tag shares this object."""

    __slots__ = (
        "_policies",
        "_readings",
        "after_head",
        "blank",
        "counted",
        "fast_path",
        "fields",
        "head",
        "helper",
        "is_bool",
        "is_unsteady",
        "kind",
        "last_read_as",
        "name",
        "name_size",
        "sized",
        "slot",
        "tail",
        "true",
        "usual_type",
    )

    def __init__(self, fields: TagFields, kind: Kind[Any], policies: Any = None) -> None:
        self._policies = policies
        self.fields = fields
        self.name = fields.name
        self.slot = fields.slot
        self.kind = kind
        self.is_bool = fields.type.name == "BoolProperty"
        # The whole tag with a size of zero, which for a bool is also its value False; and the parts around the size.
        name = self._encoded_name()
        head, self.tail, true = self._encoded_type()
        self.name_size = len(name)
        self.head = name + head
        self.blank = self.head + b"\0\0\0\0" + self.tail
        self.true = name + true if self.is_bool else b""
        self.after_head = len(self.tail) + 4
        self._readings: dict[Kind[Any], Tag] | None = None
        # For the tag loop: the values that the fast path writes, and the layout or the packing that it needs.
        self.fast_path = fast_paths.BOOL if self.is_bool else kind.fast_path
        self.usual_type: Any = bool if self.is_bool else None
        self.helper: Any = None
        if kind.fast_path:
            self.usual_type, self.helper = kind.for_fast_path()
        self.sized = b"" if kind.size is None else self.head + _pack_size(kind.size) + self.tail
        self.counted: dict[int, bytes] = {}
        # For a container, this tag as its last value turned out, which the next is taken to be until that fails.
        self.last_read_as: Tag | None = None
        self.is_unsteady = False

    @property
    def type(self) -> TypeName:
        """The property's type, with whatever has been worked out beyond what the tag states."""
        return self.kind.type

    def with_bool(self, truth: int) -> bytes:
        if truth in (0, 1):
            return self.true if truth and self.is_bool else self.blank
        write_tag_type(writer := self._writer(), self.fields, truth)
        return self._encoded_name() + bytes(writer)

    def count(self, count: int) -> bytes:
        """The tag for a value that is a count and that many bytes, followed by the count."""
        stored = self.head + _pack_size(count + 4) + self.tail + _pack_size(count)
        if len(self.counted) < _MOST_COUNTS:
            self.counted[count] = stored
        return stored

    def read_as(self, kind: Kind[Any]) -> Tag:
        """The same tag, for a value that turned out to be of `kind`."""
        if kind is self.kind:
            return self
        if self._readings is None:
            self._readings = {}
        if kind not in self._readings:
            self._readings[kind] = Tag(self.fields, kind)
        return self._readings[kind]

    def under(self, policies: Any) -> Tag:
        """The same tag, with its names as other policies store them."""
        return Tag(self.fields, self.kind, policies)

    def _encoded_name(self) -> bytes:
        name, policies = tag_name(self.fields), self._policies
        if not policies:
            return self.kind.site.catalog.encoded_name(name)
        (writer := self._writer()).name(name)
        return bytes(writer)

    def _encoded_type(self) -> tuple[bytes, bytes, bytes]:
        """What follows the name: the parts around the size, and for a bool the whole of it when it is true."""
        known = {} if self._policies else self.kind.site.catalog.encoded_types
        key = self.fields[1:-1]
        if (parts := known.get(key)) is None:
            false, true = self._writer(), self._writer() if self.is_bool else None
            at = write_tag_type(false, self.fields, 0)
            if true:
                write_tag_type(true, self.fields, 1)
            parts = bytes(false.buffer[:at]), bytes(false.buffer[at + 4 :]), bytes(true or b"")
            if len(known) < _MOST_TYPES:
                known[key] = parts
        return parts

    def _writer(self) -> Writer:
        writer = self.kind.site.catalog.writer()
        if self._policies:
            writer.follow(self._policies)
        return writer

    def __repr__(self) -> str:
        return f"<Tag {self.name}{f'[{self.slot}]' if self.slot else ''}: {self.type}>"


def tag_step(tag: Tag) -> str:
    return member_step(tag.name) + (f"[{tag.slot}]" if tag.slot else "")
