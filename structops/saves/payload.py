"""Reading an unwrapped save: finding its versions, where its properties start, and where they end.

A class may write a preamble of its own before its properties. One is looked for only if no tag stands where the first
should, so that a save which is cut off or damaged further on is refused, and not taken for an odd one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archives.errors import DecodeError
from archives.header import MAGIC, SaveHeader
from archives.lengths import find_lengths
from archives.memory import NEVER, Reader
from archives.versions import Versions
from structops.core.bag import Bag
from structops.core.catalog import ROOT, Catalog
from structops.core.hints import Hints
from structops.core.node import Node
from structops.core.tag_loop import read_tagged
from structops.core.tagged_struct import TaggedStruct
from structops.core.trial import skimmer
from structops.core.type_name import TypeName
from structops.saves.frame import CONTROL_HAS_OPERATION, PLAIN_TRAILER, Frame

# A value larger than this is decoded when it is first touched. Putting off smaller ones costs more than it saves.
_DEFER_OVER = 4096
# One engine for each layout that a headerless save could have. Of those that fit equally well, the first is taken.
_HEADERLESS_ENGINES = ("4.27", "4.11", "4.12", "4.16", "4.21", "5.0", "5.3", "5.4", "5.6")
_TYPE_NAME = re.compile(rb"[\x0b-\x40]\0\0\0[A-Za-z0-9]{2,55}Property\0")
_END_OF_TAGS = b"\5\0\0\0None\0"
_LONGEST_NAME = 1024  # NAME_SIZE


class Contents(NamedTuple):
    frame: Frame
    properties: Bag


def root_kind(bag: Bag) -> TaggedStruct:
    layout = bag._shape.layout
    return TaggedStruct(TypeName("SaveGame"), layout.catalog.unhinted, layout)


def is_payload(data: bytes) -> bool:
    return data.startswith(MAGIC) or _headerless_start(data) is not None


def read_payload(data: bytes, *, lazy: bool, hints: Hints | None) -> Contents:
    defer_over = _DEFER_OVER if lazy else NEVER
    if data.startswith(MAGIC):
        ar = Reader(data)
        try:
            header = SaveHeader().serialize(ar)
        except DecodeError as error:
            raise _cut_off(DecodeError(f"in the header, {error.cause}", offset=error.offset, hint=error.hint)) from None
        return _read_body(data, ar.pos, header, defer_over, hints)
    found = _headerless_start(data)
    assert found is not None
    save_class, start = found
    return _read_body(data, start, _infer_header(data, start, save_class), defer_over, hints)


def _read_body(data: bytes, start: int, header: SaveHeader, defer_over: int, hints: Hints | None) -> Contents:
    versions = header.versions()
    ar = Reader(data, versions)
    ar.defer_over = defer_over
    try:
        body, ar.pos = _find_body(ar, start)
        control = data[body : ar.pos]
        properties = Bag._of(*read_tagged(ar, Catalog(versions).layout(ROOT, hints)))
        if header.save_class is not None and ar.remaining < len(PLAIN_TRAILER):
            raise DecodeError(f"the trailer needs 4 bytes, {ar.remaining} are left", offset=ar.pos)
    except DecodeError as error:
        raise _cut_off(error) from None
    preamble, trailer = data[start:body], data[ar.pos :]
    uncounted = [len(control) + omitted for omitted in (0, len(trailer), len(trailer) - 4)] + [len(trailer)]
    lengths = find_lengths(preamble, {"body": data[body:]}, uncounted) if preamble else ()
    return Contents(Frame(header, preamble, lengths, control, trailer), properties)


def _cut_off(error: DecodeError) -> DecodeError:
    error.hint = error.hint or f"the file is {'cut off or damaged' if error.cause.endswith('left') else 'damaged'}"
    return error


def _find_body(ar: Reader, start: int) -> tuple[int, int]:
    """The offsets of the control bytes and of the first tag. They are the same if the version has no control byte."""
    data, has_control = ar.data, ar.versions.tag_extensions
    first = start
    if has_control:
        first += 2 if data[start : start + 1] and data[start] & CONTROL_HAS_OPERATION else 1
    usual = start, min(first, len(data))
    if _is_tag_start(data, first) or data[first:] == _END_OF_TAGS + PLAIN_TRAILER:
        return usual

    # The preamble may have tagged structs of its own. The object's properties are the list that the trailer follows.
    found = None
    for candidate, end in _tag_lists(ar, first + 1):
        if data[end:] == PLAIN_TRAILER or (data.startswith(PLAIN_TRAILER, end) and not found):
            found = candidate
    if data.startswith(_END_OF_TAGS, first) and (found is None or data.startswith(PLAIN_TRAILER, first + 9)):
        return usual
    if found is None and data.endswith(_END_OF_TAGS + PLAIN_TRAILER, first) and not _TYPE_NAME.search(data, start):
        found = len(data) - len(_END_OF_TAGS + PLAIN_TRAILER)
    if found is None:
        return usual  # Reading from there gives the error.
    if not has_control:
        return found, found
    if not data[found - 1] & CONTROL_HAS_OPERATION:
        return found - 1, found
    return (found - 2, found) if data[found - 2] & CONTROL_HAS_OPERATION else usual


def _tag_lists(ar: Reader, pos: int) -> Iterator[tuple[int, int]]:
    """The start and end of each list of tags from `pos` on. A list that does not end properly is an error."""
    catalog = Catalog(ar.versions)
    while match := _TYPE_NAME.search(ar.data, pos):
        start = _name_before(ar.data, match.start(), pos)
        if start is None:
            raise DecodeError("a property's type stands here, with no name before it", offset=match.start())
        tags = skimmer(ar, start)
        read_tagged(tags, catalog.layout(ROOT))
        pos = tags.pos
        yield start, pos


def _name_before(data: bytes, end: int, limit: int) -> int | None:
    for size in range(2, min(2 * _LONGEST_NAME, end - limit - 3)):
        start = end - size - 4
        length = int.from_bytes(data[start : start + 4], "little", signed=True)
        if size in (length, -2 * length) and _is_tag_start(data, start):
            return start
    return None


def _is_tag_start(data: bytes, offset: int) -> bool:
    found = _short_text(data, offset)
    return found is not None and _TYPE_NAME.match(data, found[1]) is not None


def _short_text(data: bytes, offset: int) -> tuple[str, int] | None:
    """The name at `offset`, and the offset after it."""
    ar = Reader(data)
    ar.pos, ar.end = min(offset, len(data)), min(offset + 2 * _LONGEST_NAME, len(data))
    try:
        text = ar.string()
    except DecodeError:
        return None
    return (text, ar.pos) if text else None


def _headerless_start(data: bytes) -> tuple[str | None, int] | None:
    """The class of a headerless save and the offset after it. A bare list of properties has no class."""
    if _is_tag_start(data, 0) or (data[:1] == b"\0" and _is_tag_start(data, 1)):
        return None, 0
    if (found := _short_text(data, 0)) and found[0].isprintable():
        after = found[1]
        for first in (after, after + 1) if data[after : after + 1] == b"\0" else (after,):
            if _is_tag_start(data, first) or data[first:] == _END_OF_TAGS + PLAIN_TRAILER:
                return found
    return None


def _infer_header(data: bytes, start: int, save_class: str | None) -> SaveHeader:
    """The versions under which the most of a headerless save decodes."""
    fits: list[tuple[tuple[int, int], SaveHeader]] = []
    failures: list[DecodeError] = []
    for engine in _HEADERLESS_ENGINES:
        header = SaveHeader.headerless(Versions.of_engine(engine), save_class)
        try:
            frame, properties = _read_body(data, start, header, NEVER, None)
        except DecodeError as error:
            failures.append(error)
            continue
        problems = [*frame.problems(None), *Node(root_kind(properties), properties).problems()]
        misfit = sum(problem.size for problem in problems), len(problems)
        if not problems:
            return header
        fits.append((misfit, header))
    if not fits:
        raise max(failures, key=lambda error: error.offset or 0)
    return min(fits, key=lambda fit: fit[0])[1]
