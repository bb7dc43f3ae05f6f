"""The one tag loop (UStruct::SerializeTaggedProperties): a list of tagged values, ended by the name `None`.

A fault in a value is contained by its tag's size, and leaves that value opaque. A fault in a tag ends the list.
"""

from functools import partial
from typing import Any, Self

from archives.errors import DecodeError, Error, member_step
from archives.memory import Reader, Writer
from archives.numbers import I32
from structops.core.catalog import Layout
from structops.core.opaque import Opaque
from structops.core.shape import Shape
from structops.core.tag import Tag
from structops.core.tag_format import END_OF_TAGS, read_tag
from structops.core.trial import SKIM, Deferred, read_property

_unpack_size = I32.layout.unpack_from


class OddTrue(int):
    """A true bool that is stored as another byte than 1. It equals True, and keeps its byte."""

    def __eq__(self, other: object) -> bool:
        return other is True or int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(True)

    def __repr__(self) -> str:
        return "True"

    @classmethod
    def or_bool(cls, byte: int) -> bool | Self:
        return cls(byte) if byte > 1 else byte == 1


def read_tagged(ar: Reader, layout: Layout) -> tuple[Shape, list[Any]]:
    data, end, defer_over = ar.data, ar.end, ar.defer_over
    end_of_tags = layout.catalog.end_of_tags
    trail = layout.trail
    values: list[Any] = []
    value: Any
    ar.descend()
    try:
        while True:
            pos = ar.pos
            tag = trail.expected
            size = -1
            if tag is not None and data.startswith(tag.head, pos, end):
                if not tag.is_bool:
                    size_offset = pos + len(tag.head)
                    if data.startswith(tag.tail, size_offset + 4, end):
                        size = _unpack_size(data, size_offset)[0]
                elif (value := data.startswith(tag.true, pos, end)) or data.startswith(tag.blank, pos, end):
                    size = 0
            if tag is None or size < 0:
                if data.startswith(end_of_tags, pos, end):
                    ar.pos = pos + len(end_of_tags)
                    return trail.shape or trail.finish(), values
                tag, size, value = _parse_tag(ar, layout)
                trail.expected = tag

            ar.pos = start = pos + len(tag.blank)
            if size > end - start:
                cause = f"the tag gives {size} bytes, {end - start} are left"
                raise DecodeError(cause, offset=start).within(tag_step(tag))
            if tag.is_bool:
                pass
            elif size <= defer_over:
                ar.end = start + size
                tag, value = read_property(tag, ar)
                ar.end = end
            else:
                ar.pos += size
                value = range(start, ar.pos) if defer_over == SKIM else Deferred(layout, tag, ar.window(start, ar.pos))
            values.append(value)
            trail = trail.next.get(tag) or trail.extend(tag)
    finally:
        ar.depth -= 1


def _parse_tag(ar: Reader, layout: Layout) -> tuple[Tag, int, bool | OddTrue]:
    start = ar.pos
    if parsed := read_tag(ar):
        fields, size, truth = parsed
        tag = layout.tag(fields)
        stored = tag.with_bool(truth) if tag.is_bool else tag.head + I32.pack(size) + tag.tail
        # Whatever is accepted must write back the same, so a tag that would not is refused.
        if stored == ar.data[start : ar.pos]:
            return tag, size, OddTrue.or_bool(truth)
    raise DecodeError("the tag is not in a form that the engine writes", offset=start)


def write_tagged(ar: Writer, shape: Shape, values: list[Any]) -> None:
    buffer = ar.buffer
    for tag, value in zip(map(ar.retag, shape.tags) if ar.retag else shape.tags, values, strict=True):
        if tag.is_bool:
            buffer += tag.true if value is True else tag.with_bool(value) if value else tag.blank
            continue
        buffer += tag.blank
        start = len(buffer)
        try:
            if type(value) is Deferred or type(value) is Opaque:
                buffer += value.data
            elif type(value) is partial:  # A declared field, which is written against its default.
                value(ar)
            else:
                tag.kind.write(ar, value)
            ar.patch_size(start - len(tag.tail) - 4, start)
        except Error as error:
            raise error.within(tag_step(tag)) from None
    if ar.retag:
        ar.name(END_OF_TAGS)
    else:
        buffer += shape.layout.catalog.end_of_tags


def tag_step(tag: Tag) -> str:
    return member_step(tag.name) + (f"[{tag.slot}]" if tag.slot else "")
