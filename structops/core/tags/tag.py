"""A tag as the tag loop uses it: its fields, its kind, and its bytes ready to compare or to copy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from archives.errors import member_step
from archives.numbers import I32
from structops.core.tags import fast_paths
from structops.core.tags.format import TagFields, write_tag
from structops.core.type_name import TypeName

if TYPE_CHECKING:
    from structops.core.kind import Kind

_MOST_COUNTS = 256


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
        self.blank, size_offset = self._encode(0)
        self.head = self.blank[:size_offset]
        self.tail = self.blank[size_offset + 4 :]
        self.true = self.with_bool(1) if self.is_bool else b""
        self.after_head = len(self.tail) + 4
        self._readings: dict[Kind[Any], Tag] = {}
        # For the tag loop: the values that the fast path writes, and the layout or the packing that it needs.
        self.fast_path = fast_paths.BOOL if self.is_bool else kind.fast_path
        self.usual_type: Any = bool if self.is_bool else None
        self.helper: Any = None
        if kind.fast_path:
            self.usual_type, self.helper = kind.for_fast_path()
        self.sized = b"" if kind.size is None else self.head + I32.pack(kind.size) + self.tail
        self.counted: dict[int, bytes] = {}
        # For a container, this tag as its last value turned out, which the next is taken to be until that fails.
        self.last_read_as: Tag | None = None
        self.is_unsteady = False

    @property
    def type(self) -> TypeName:
        """The property's type, with whatever has been worked out beyond what the tag states."""
        return self.kind.type

    def with_bool(self, truth: int) -> bytes:
        return self._encode(truth)[0]

    def count(self, count: int) -> bytes:
        """The tag for a value that is a count and that many bytes, followed by the count."""
        stored = self.head + I32.pack(count + 4) + self.tail + I32.pack(count)
        if len(self.counted) < _MOST_COUNTS:
            self.counted[count] = stored
        return stored

    def read_as(self, kind: Kind[Any]) -> Tag:
        """The same tag, for a value that turned out to be of `kind`."""
        if kind is self.kind:
            return self
        if kind not in self._readings:
            self._readings[kind] = Tag(self.fields, kind)
        return self._readings[kind]

    def under(self, policies: Any) -> Tag:
        """The same tag, with its names as other policies store them."""
        return Tag(self.fields, self.kind, policies)

    def _encode(self, truth: int) -> tuple[bytes, int]:
        writer = self.kind.site.catalog.writer()
        if self._policies:
            writer.follow(self._policies)
        size_offset = write_tag(writer, self.fields, truth)
        return bytes(writer), size_offset

    def __repr__(self) -> str:
        return f"<Tag {self.name}{f'[{self.slot}]' if self.slot else ''}: {self.type}>"


def tag_step(tag: Tag) -> str:
    return member_step(tag.name) + (f"[{tag.slot}]" if tag.slot else "")
