"""Telling a save whose class writes its whole body itself from one whose properties are cut off or damaged.

It is asked only once the properties have failed to read. A body is the class's own if nothing in it is left of them.
"""

import re

from archives.errors import DecodeError
from archives.memory import Reader
from archives.save_header import USUAL_END, SaveHeader
from archives.wrappers.length_fields import find_lengths
from structops.core.tags.format import read_tag
from structops.saves.frame import PLAIN_TRAILER, Frame
from structops.saves.preamble import TYPE_NAME, is_tag_start, name_before, refuse_damaged_tag, tag_lists

# Fewer bytes may as well be a preamble and the start of a tag, unless a length vouches for them.
_SHORTEST, _SHORTEST_COUNTED = 64, 16
_LONGEST_TAG = 4096
_LARGEST_SLOT = 1 << 20
# A name's length, the name, a type's length and the type, up to any point.
_CUT_TAG = re.compile(rb"\0?(?:.(?:[\0-\3](?:\0\0[ -~]+(?:\0.(?:\0\0\0\w+)?)?)?)?)?", re.DOTALL)


def own_body(ar: Reader, start: int, header: SaveHeader, failure: DecodeError) -> Frame | None:
    """The frame that holds all that follows the header. With None, `failure` stands, and may have gained a hint."""
    body = ar.data[start:]
    if _CUT_TAG.fullmatch(body.rstrip(b"\0\xff")) or body.endswith(USUAL_END) or _has_broken_tags(ar, start):
        return None
    for size in (4, 8):
        lengths = find_lengths(body[:size], {"body": body[size:]}, [-start])
        if lengths and lengths[0].width == 4 and len(body) >= size + _SHORTEST_COUNTED:
            return Frame(header, body[:size], lengths, trailer=body[size:], has_properties=False)
    if len(body) < _SHORTEST:
        failure.hint = "either the file is cut off, or its class writes a layout of its own"
        return None
    return Frame(header, trailer=body, has_properties=False)


def _has_broken_tags(ar: Reader, start: int) -> bool:
    """Whole lists may stand in a layout of the class's own. One with a trailer is taken for the save's."""
    data, first = ar.data, start + ar.versions.tag_extensions
    if is_tag_start(data, start) or is_tag_start(data, first):
        return True
    try:
        refuse_damaged_tag(data, first, [])
        if not _has_tag(ar, start):
            return False
        lists = list(tag_lists(ar, start))
        refuse_damaged_tag(data, first, lists)
    except DecodeError:
        return True
    return not lists or any(PLAIN_TRAILER.startswith(data[tags.stop : tags.stop + 4]) for tags in lists)


def _has_tag(ar: Reader, pos: int) -> bool:
    """A table of names has the types too, but no size and index after them."""
    data, types = ar.data, []
    for match in TYPE_NAME.finditer(data, pos):
        types.append(match.end())
        try:
            start = name_before(data, match.start(), pos)
            tag = start is not None and read_tag(ar.window(start, min(start + _LONGEST_TAG, len(data))))
            if tag and tag[0].slot < _LARGEST_SLOT:
                return True
        except DecodeError:
            pass
        pos = match.end()
    return 0 < len(types) <= 3 and len(data.rstrip(b"\0")) - types[0] < 2 * _SHORTEST
