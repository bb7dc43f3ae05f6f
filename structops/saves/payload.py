"""Reading an unwrapped save: its header, or for a headerless one its likely versions, and then its properties."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError
from archives.memory import NEVER, Reader
from archives.save_header import MAGIC, USUAL_END, SaveHeader
from archives.versions import Versions
from structops.core.bag import Bag, make_bag
from structops.core.catalog import ROOT, Catalog
from structops.core.hints import Hints
from structops.core.node import Node
from structops.core.shape import Shape
from structops.core.tagged_struct import TaggedStruct, kind_of_bag
from structops.core.tags.reader import read_tagged
from structops.profiles.profile import Profile
from structops.saves.frame import PLAIN_TRAILER, Frame
from structops.saves.preamble import find_start, is_tag_start, preamble_lengths, short_text, usual_start

# A value larger than this is decoded when it is first touched.
_DEFER_OVER = 128
# One engine for each layout that a headerless save could have. Of those that fit equally well, the first is taken.
_HEADERLESS_ENGINES = ("4.27", "4.11", "4.12", "4.16", "4.21", "5.0", "5.3", "5.4", "5.6")
# The last package version whose tags have no GUID after a struct's name.
_BEFORE_STRUCT_GUIDS = 440


class Payload(NamedTuple):
    frame: Frame
    properties: Bag


def root_kind(bag: Bag) -> TaggedStruct:
    return kind_of_bag(bag, "SaveGame")


def encode_payload(frame: Frame, properties: Bag) -> bytes:
    kind = root_kind(properties)
    writer = kind.layout.catalog.writer()
    writer.borrowed = [] if kind.layout.catalog.deferred else None
    try:
        if frame.layout:
            from structops.saves.game_layout import write_layout

            return write_layout(frame.layout, frame.header, properties)
        kind.write(writer, properties)
    except RecursionError:
        raise EncodeError("the values are nested too deeply, or one contains itself") from None
    return frame.around(writer)


def is_payload(data: bytes) -> bool:
    return data.startswith(MAGIC) or headerless_start(data) is not None


def read_payload(data: bytes, *, lazy: bool, hints: Hints | None, profile: Profile | None = None) -> Payload:
    defer_over = _DEFER_OVER if lazy else NEVER
    if profile and (stated := profile.header_of(data)):
        from structops.saves.game_layout import read_layout

        try:
            return Payload(Frame(stated, layout=profile), read_layout(data, profile, stated, defer_over, hints))
        except DecodeError as error:
            if not is_payload(data):
                raise
            warnings.warn(f"the profile {profile.name} cannot read this save's own data: {error}", stacklevel=2)
    if data.startswith(MAGIC):
        ar = Reader(data)
        try:
            header = SaveHeader().serialize(ar)
            if "\0" in (header.save_class or ""):
                raise DecodeError("the class's name has a NUL byte in it", offset=ar.pos)
        except DecodeError as error:
            raise _cut_off(DecodeError(f"in the header, {error.cause}", offset=error.offset, hint=error.hint)) from None
        try:
            return _read_body(data, ar.pos, header, defer_over, hints, profile)
        except DecodeError as error:
            from structops.saves.own_body import own_body

            versions = header.versions()
            if frame := own_body(Reader(data, versions), ar.pos, header, error):
                return Payload(frame, make_bag(Shape(Catalog(versions).layout(ROOT), ()), []))
            raise
    found = headerless_start(data)
    assert found is not None
    save_class, start = found
    return _read_body(data, start, _infer_header(data, start, save_class), defer_over, hints, profile)


def catalog_for(versions: Versions, profile: Profile | None, *, is_layout: bool = False) -> Catalog:
    if not (profile and (is_layout or profile.has_own_values)):
        return Catalog(versions)
    from structops.profiles.catalog import GameCatalog

    return GameCatalog(versions, profile)


def _read_body(
    data: bytes, start: int, header: SaveHeader, defer_over: int, hints: Hints | None, profile: Profile | None = None
) -> Payload:
    catalog = catalog_for(header.versions(), profile)
    ar = Reader(data, catalog.versions, objects=catalog.objects)
    ar.defer_over = defer_over
    try:
        found = find_start(ar, usual_start(data, start, header))
        ar.pos = found.tags
        properties = make_bag(*read_tagged(ar, catalog.layout(ROOT, hints)))
        if header.save_class is not None and ar.remaining < len(PLAIN_TRAILER):
            raise DecodeError(f"the trailer needs 4 bytes, {ar.remaining} are left", offset=ar.pos)
    except DecodeError as error:
        raise _cut_off(error) from None
    lengths = preamble_lengths(data, start, found, ar.pos)
    frame = Frame(header, data[start : found.body], lengths, data[found.body : found.tags], data[ar.pos :])
    return Payload(frame, properties)


def _cut_off(error: DecodeError) -> DecodeError:
    error.hint = error.hint or f"the file is {'cut off or damaged' if error.cause.endswith('left') else 'damaged'}"
    return error


def headerless_start(data: bytes) -> tuple[str | None, int] | None:
    """The class of a headerless save and the offset after it. A bare list of properties has no class."""
    if is_tag_start(data, 0) or (data[:1] == b"\0" and is_tag_start(data, 1)):
        return None, 0
    if (found := short_text(data, 0)) and found[0].isprintable():
        after = found[1]
        for first in (after, after + 1) if data[after : after + 1] == b"\0" else (after,):
            if is_tag_start(data, first) or data[first:] == USUAL_END:
                return found
    return None


def headerless_headers(save_class: str | None) -> Iterator[SaveHeader]:
    for engine in _HEADERLESS_ENGINES:
        yield SaveHeader.headerless(Versions.of_engine(engine), save_class)
    yield SaveHeader.headerless(Versions(_BEFORE_STRUCT_GUIDS, custom={}), save_class)


def _infer_header(data: bytes, start: int, save_class: str | None) -> SaveHeader:
    """The versions under which the most of a headerless save decodes."""
    fits: list[tuple[tuple[int, int], SaveHeader]] = []
    failures: list[DecodeError] = []
    for header in headerless_headers(save_class):
        try:
            frame, properties = _read_body(data, start, header, NEVER, None)
        except DecodeError as error:
            failures.append(error)
            continue
        root = Node(root_kind(properties), properties)
        opaque = sum(problem.size + 1 for problem in (*frame.problems(None), *root.problems()))
        # A named struct that is read as another, such as a Vector of the other width, speaks against a version.
        misfit = opaque, sum(bool(node.kind.type.reading and node.kind.type.params) for node in root.walk())
        if not any(misfit):
            return header
        fits.append((misfit, header))
    if not fits:
        raise max(failures, key=lambda error: error.offset or 0)
    return min(fits, key=lambda fit: fit[0])[1]
