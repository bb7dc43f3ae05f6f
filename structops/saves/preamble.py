"""Finding where a save's properties start, when its class may write a preamble of its own before them.

A preamble is looked for only if no tag stands where the first should, and is refused if it has the remains of one. So
a save that is cut off or damaged is not taken for an odd one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from archives.errors import DecodeError, quote
from archives.lazy_pattern import lazy_pattern
from archives.memory import Reader
from archives.save_header import HEADERLESS, USUAL_END, SaveHeader
from archives.wrappers.length_fields import LengthField, find_lengths
from structops.core.catalog import ROOT, Catalog
from structops.core.kind import KINDS
from structops.core.tags.format import CONTROL_HAS_OPERATION, LONGEST_NAME
from structops.core.tags.guessing import skimmer
from structops.core.tags.reader import read_tagged
from structops.saves.frame import PLAIN_TRAILER

TYPE_NAME = lazy_pattern(rb"[\x0b-\x40]\0\0\0[A-Za-z0-9]{2,55}Property\0")
_MOST_CANDIDATES = 8


class Start(NamedTuple):
    """The offsets of the control bytes and of the first tag. They are the same if the version has no control byte."""

    body: int
    tags: int


def usual_start(data: bytes, after_header: int, header: SaveHeader) -> Start:
    """With no preamble. An object has a control byte there; a struct, which a headerless save may be, has none."""
    is_struct = header.save_game_version == HEADERLESS and is_tag_start(data, after_header)
    if is_struct or not header.versions().tag_extensions:
        return Start(after_header, after_header)
    has_operation = data[after_header : after_header + 1] and data[after_header] & CONTROL_HAS_OPERATION
    return Start(after_header, min(after_header + (2 if has_operation else 1), len(data)))


def find_start(ar: Reader, usual: Start) -> Start:
    data, (after_header, first) = ar.data, usual
    if is_tag_start(data, first) or data.startswith(USUAL_END, first):
        return usual

    # A preamble, or what follows the trailer, may have tagged structs too.
    lists = list(tag_lists(ar, first + 1))
    if not lists and data.endswith(USUAL_END, first):
        lists = [range(len(data) - len(USUAL_END), len(data) - len(PLAIN_TRAILER))]
    candidates = [
        (start, tags)
        for tags in lists
        if data.startswith(PLAIN_TRAILER, tags.stop) and (start := _with_control(ar, tags.start))
    ]
    if not candidates:
        return usual  # Reading from there gives the error.
    for start, tags in candidates[:_MOST_CANDIDATES]:
        if preamble_lengths(data, after_header, start, tags.stop):
            return start
    start, tags = max(candidates, key=lambda candidate: len(candidate[1]))
    refuse_damaged_tag(data, first, [earlier for earlier in lists if earlier.start <= tags.start])
    return start


def preamble_lengths(data: bytes, after_header: int, start: Start, trailer: int) -> tuple[LengthField, ...]:
    if start.body == after_header:
        return ()
    after = len(data) - trailer
    uncounted = [skipped + omitted for skipped in (0, start.tags - start.body) for omitted in (0, after, after - 4)]
    return find_lengths(data[after_header : start.body], {"body": data[start.body :]}, [*uncounted, -after_header])


def is_tag_start(data: bytes, offset: int) -> bool:
    found = short_text(data, offset)
    return found is not None and TYPE_NAME.match(data, found[1]) is not None


def short_text(data: bytes, offset: int) -> tuple[str, int] | None:
    """The name at `offset`, and the offset after it."""
    ar = Reader(data)
    ar.pos, ar.end = min(offset, len(data)), min(offset + 2 * LONGEST_NAME, len(data))
    try:
        text = ar.string()
    except DecodeError:
        return None
    return (text, ar.pos) if text and "\0" not in text else None


def _with_control(ar: Reader, tags: int) -> Start | None:
    if not ar.versions.tag_extensions:
        return Start(tags, tags)
    if not ar.data[tags - 1] & CONTROL_HAS_OPERATION:
        return Start(tags - 1, tags)
    return Start(tags - 2, tags) if ar.data[tags - 2] & CONTROL_HAS_OPERATION else None


def tag_lists(ar: Reader, pos: int) -> Iterator[range]:
    """Each list of tags from `pos` on. A list that does not end properly is an error."""
    catalog = Catalog(ar.versions)
    while match := TYPE_NAME.search(ar.data, pos):
        start = name_before(ar.data, match.start(), pos)
        if start is None or match[0][4:-1].decode() not in KINDS:
            pos = match.end()
            continue
        tags = skimmer(ar, start)
        read_tagged(tags, catalog.layout(ROOT))
        pos = tags.pos
        yield range(start, pos)


def name_before(data: bytes, end: int, limit: int) -> int | None:
    for size in range(2, min(2 * LONGEST_NAME, end - limit - 3)):
        start = end - size - 4
        length = int.from_bytes(data[start : start + 4], "little", signed=True)
        if size in (length, -2 * length) and is_tag_start(data, start):
            return start
    return None


def refuse_damaged_tag(data: bytes, first: int, lists: list[range]) -> None:
    """Look between the whole lists for a property's type, and after the first name for what is left of one."""
    import difflib

    known = re.compile("|".join(map(re.escape, KINDS)).encode())
    for gap_start, following in zip([first, *(tags.stop for tags in lists)], lists, strict=False):
        if remains := known.search(data, gap_start, following.start):
            raise DecodeError(f"the tag of a {remains[0].decode()} is cut off or damaged", offset=remains.start())
    if (
        (name := short_text(data, first))
        and (type_name := short_text(data, name[1]))
        and difflib.get_close_matches(type_name[0], KINDS, cutoff=0.8)
    ):
        raise DecodeError(f"expected the type of {quote(name[0])}, found {quote(type_name[0])}", offset=name[1])
