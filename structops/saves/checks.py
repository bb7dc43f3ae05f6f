"""The sizes and checksums that a game keeps of a save's own contents, which an edit would leave wrong.

Those that a wrapper or the preamble understands are put right there. This is the rest: the ones among the properties,
and the bytes that may hold one.
"""

import zlib
from collections.abc import Sequence

import msgspec

from archives.wrappers.base import Wrapper
from archives.wrappers.checksums import WIDTHS
from archives.wrappers.length_fields import may_hide_checksum
from archives.wrappers.stack import doubtful_parts
from structops.core.bag import Bag, shape_of
from structops.kinds.siblings import TELLING_NAME, Link, find_links, has_link_names, may_have_links, put_right
from structops.saves.frame import GUID_TRAILER, PLAIN_TRAILER, Frame
from structops.saves.payload import encode_payload, read_payload

# A checksum as bytes or as hex digits; alone, after a count or a length, or as a string. Other trailers are data.
_FOOTER_SIZES = {digits * width + more for width in WIDTHS.values() for digits in (1, 2) for more in (0, 4, 5, 8)}


class Checks(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a save's JSON has to carry, since the bytes that proved it are gone once that is edited."""

    # Of the payload as it was read, to tell whether it has been edited.
    crc32: int
    links: tuple[Link, ...] = ()


def links_in(payload: bytes, properties: Bag | None) -> tuple[Link, ...]:
    """`properties` are those that were read from `payload`, if at hand. They save most saves from being read again."""
    deep = (
        may_have_links(shape_of(properties).layout.catalog)
        if properties is not None
        else bool(TELLING_NAME.search(payload))
    )
    if properties is not None and not deep and not has_link_names(properties):
        return ()
    return find_links(read_payload(payload, lazy=not deep, hints=None).properties, deep=deep)


def checks_of(payload: bytes, properties: Bag, frame: Frame, wrappers: Sequence[Wrapper]) -> Checks | None:
    links = links_in(payload, properties)
    return Checks(zlib.crc32(payload), links) if links or doubts(frame, wrappers) else None


def with_links_right(payload: bytes, links: Sequence[Link]) -> tuple[bytes, list[str]]:
    """An edited payload, and what the user should be told of it."""
    if not links:
        return payload, []
    frame, properties = read_payload(payload, lazy=True, hints=None)
    is_changed, told = put_right(properties, links)
    return encode_payload(frame, properties) if is_changed else payload, told


def doubts(frame: Frame | None, wrappers: Sequence[Wrapper]) -> list[str]:
    """What to say after an edit."""
    parts = doubtful_parts(wrappers)
    if frame and may_hide_checksum(frame.preamble, frame.preamble_lengths):
        parts.append(f"the class's {len(frame.preamble)}-byte preamble")
    extra = frame.trailer.removeprefix(PLAIN_TRAILER) if frame and frame.has_properties else b""
    if len(extra) in _FOOTER_SIZES and not extra.startswith(GUID_TRAILER) and may_hide_checksum(extra, ()):
        parts.append(f"the {len(extra)}-byte trailer")
    return [f"{part} may hold a checksum, which is left as it was: the game may refuse the file" for part in parts]
