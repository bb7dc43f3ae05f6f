"""Taking the wrappers off a file that is cut off or damaged, for salvage."""

import dataclasses
import re
from collections.abc import Callable, Mapping

import msgspec

from archives.errors import DecodeError
from archives.io.file_types import has_foreign_signature, not_a_save
from archives.limits import UnpackLimitError
from archives.save_header import MAGIC
from archives.wrappers.base import REGISTERED, Wrapper
from archives.wrappers.chunked import SIGNATURES, Chunked
from archives.wrappers.deflate import GZIP_MAGIC, Gzip, Zlib, is_zlib, level_of, peek
from archives.wrappers.game_header import MAX_HEADER, PACKINGS, GameHeader, Packing
from archives.wrappers.length_fields import LengthField, find_lengths
from archives.wrappers.packed_body import PackedBody, header_size
from archives.wrappers.palworld import FORMS, HEADER_SIZE, Form, Palworld
from archives.wrappers.recovery.chunks import CHUNK_START, HEADER_WITH_ONE_BLOCK, chunked_remains
from archives.wrappers.recovery.streams import PartialStream, inflate_remains, oodle_remains
from archives.wrappers.stack import MAX_LAYERS

_PACKING_START = re.compile(
    rb"(?=(?P<deflate>[\x08-\x78].|\x1f\x8b\x08)|.{8}Pl(?:Z[12]|M1)|\xc1\x83\x2a\x9e)", re.DOTALL
)
# A word of a game's header is taken for a length only if at least this share of that length is still there.
_LEAST_SHARE = 16


@dataclasses.dataclass
class Unwrapped:
    payload: bytes
    wrappers: list[Wrapper] = dataclasses.field(default_factory=list)
    # For each wrapper, the bytes that it was taken off and those that it held.
    contents: list[tuple[bytes, bytes]] = dataclasses.field(default_factory=list)
    # Parts of the payload that are zeros only because they are missing.
    holes: list[range] = dataclasses.field(default_factory=list)
    # Why the outermost damaged wrapper did not come off in the usual way.
    fault: DecodeError | None = None
    # From this offset on, the payload comes from a stream that no checksum vouches for.
    unvouched_from: int | None = None
    is_faulty: bool = False
    from_filler: list[range] = dataclasses.field(default_factory=list)

    def rewrapping(self, *, is_cut: bool) -> tuple[tuple[Wrapper, ...], list[int]]:
        """The wrappers for the repaired payload, and the offsets of the lengths in a game's header that are guesses."""
        layers, guessed = list(self.wrappers), []
        for index, (layer, (outside, inside)) in enumerate(zip(layers, self.contents, strict=True)):
            if is_cut and isinstance(layer, GameHeader):
                parts = {"stored": outside[len(layer.header) :]} | ({"unpacked": inside} if layer.packing else {})
                missing = {name: part for name, part in parts.items() if all(one.of != name for one in layer.lengths)}
                found = guess_lengths(layer.header, missing, layer.lengths)
                layers[index] = msgspec.structs.replace(layer, lengths=layer.lengths + found)
                guessed += [field.offset for field in found]
        return tuple(layers), guessed


def guess_lengths(
    header: bytes, parts: Mapping[str, bytes], known: tuple[LengthField, ...] = ()
) -> tuple[LengthField, ...]:
    """Parts that are cut off are shorter than their fields say. These are the only words that could be such fields."""
    sizes = sorted((len(part), name) for name, part in parts.items())
    words = sorted(
        (word, offset)
        for offset in range(min(len(header), MAX_HEADER) - 3)
        for word in [int.from_bytes(header[offset : offset + 4], "little")]
        if any(size <= word <= size * _LEAST_SHARE for size, _ in sizes)
        and all(abs(field.offset - offset) >= 4 for field in known)
    )
    if len(words) > len(sizes):
        words = [(word, offset) for word, offset in words if (len(header) - offset) % 4 == 0]
    if len(words) != len(sizes):
        return ()
    return tuple(LengthField(offset, name) for (_, offset), (_, name) in zip(words, sizes, strict=True))


def unwrap_damaged(data: bytes, is_payload: Callable[[bytes], bool], fits: Callable[[bytes], bool]) -> Unwrapped:
    """The payload is whatever is left once no wrapper is recognised. `fits` says whether a file's sizes add up."""
    found = Unwrapped(data)
    while len(found.wrappers) < MAX_LAYERS:
        data = found.payload
        own = [wrapper for wrapper in REGISTERED.values() if wrapper not in map(type, found.wrappers)]
        layer = next((layer for wrapper in own if (layer := wrapper.unwrap(data))), None)
        if not layer:
            layer = _packed_body(found, fits) if is_payload(data) else _built_in(found, fits)
        if not layer:
            break
        found.wrappers.append(layer[0])
        found.contents.append((data, layer[1]))
        found.payload = layer[1]
    return found


def _packed_body(found: Unwrapped, fits: Callable[[bytes], bool]) -> tuple[Wrapper, bytes] | None:
    data = found.payload
    try:
        return PackedBody.unwrap(data)
    except UnpackLimitError:
        raise
    except DecodeError as error:
        found.fault = found.fault or error
    body = header_size(data) or 0
    found.payload = data[body:]
    opened = _damaged(found, fits)
    found.payload = data
    if not opened or not isinstance(opened[0], Packing | GameHeader):
        return None
    _shift(found, -body)
    return PackedBody(opened[0]), data[:body] + opened[1]


def _built_in(found: Unwrapped, fits: Callable[[bytes], bool]) -> tuple[Wrapper, bytes] | None:
    data = found.payload
    try:
        layer = next((layer for wrapper in (*PACKINGS, GameHeader) if (layer := wrapper.unwrap(data))), None)
        if layer is None:
            if has_foreign_signature(data) or not CHUNK_START.search(data):
                return None
            raise not_a_save(data)
    except DecodeError as error:
        if found.holes or isinstance(error, UnpackLimitError):
            raise
        found.fault = found.fault or error
        return _damaged(found, fits)
    wrapper, inside = layer
    if isinstance(wrapper, GameHeader) and not wrapper.packing:
        _shift(found, len(wrapper.header))
    else:  # Its checksum vouches for what is in it.
        found.holes, found.unvouched_from, found.is_faulty, found.from_filler = [], None, False, []
        if _stops_early(wrapper):
            found.fault = found.fault or DecodeError("a chunk's header is damaged", offset=0)
            return _damaged(found, fits)
    return wrapper, inside


def _stops_early(wrapper: Wrapper) -> bool:
    """A chunk whose signature is damaged passes for a footer, or if it is the first, for a game's header."""
    packing = wrapper.packing if isinstance(wrapper, GameHeader) else wrapper
    if isinstance(packing, Zlib):
        return CHUNK_START.match(packing.footer) is not None
    return isinstance(packing, Chunked) and len(packing.footer) > HEADER_WITH_ONE_BLOCK


def _shift(found: Unwrapped, by: int) -> None:
    found.holes = [range(max(0, hole.start - by), hole.stop - by) for hole in found.holes if hole.stop > by]
    found.from_filler = [range(max(0, run.start - by), run.stop - by) for run in found.from_filler if run.stop > by]
    if found.unvouched_from is not None:
        found.unvouched_from = max(0, found.unvouched_from - by)


def _damaged(found: Unwrapped, fits: Callable[[bytes], bool]) -> tuple[Wrapper, bytes] | None:
    data, opened = found.payload, None
    for match in _PACKING_START.finditer(data, 0, MAX_HEADER + HEADER_SIZE):
        start = match.start()
        is_deflate = match["deflate"] and data[start + 8 : start + 11] not in (b"PlZ", b"PlM")
        if is_deflate and not _holds_a_save(data[start : start + 2 * MAX_HEADER], is_first=start == 0):
            continue
        is_first_block = is_deflate and start and CHUNK_START.search(data, start)
        if is_first_block or (opened := _packing(data[start:], start, fits)):
            break
    if not opened and CHUNK_START.search(data):
        start, opened = 0, chunked_remains(data, fits)
    if not opened:
        return None
    packing, remains, found.holes = opened
    if remains.rest is None:
        found.unvouched_from = found.holes[-1].stop if found.holes else 0
        found.is_faulty |= remains.is_faulty
        found.from_filler = list(remains.from_filler)
    if not start:
        return packing, remains.data
    lengths = find_lengths(data[:start], {"stored": data[start:], "unpacked": remains.data})
    return GameHeader(data[:start], lengths, packing), remains.data


def _holds_a_save(stream: bytes, *, is_first: bool) -> bool:
    if not (is_zlib(stream) or stream.startswith(GZIP_MAGIC)):
        return False
    return bool(peek(stream, 4)) if is_first else MAGIC in inflate_remains(stream, 0).data[:MAX_HEADER]


def _packing(
    data: bytes, offset: int, fits: Callable[[bytes], bool]
) -> tuple[Packing, PartialStream, list[range]] | None:
    if data.startswith(SIGNATURES):
        return chunked_remains(data, fits)
    if form := FORMS.get(data[8:HEADER_SIZE]):
        return *_palworld(data, form, offset + HEADER_SIZE), []
    if data.startswith(GZIP_MAGIC):
        return *_gzip(data, offset), []
    if is_zlib(data):
        remains = inflate_remains(data, offset)
        return Zlib(level_of(data), remains.rest or b"", (data[0] >> 4) + 8), remains, []
    return None


def _palworld(data: bytes, form: Form, offset: int) -> tuple[Palworld, PartialStream]:
    stream, is_faulty = data[HEADER_SIZE:], False
    if form == "PlM1":
        return Palworld(form), oodle_remains(stream, int.from_bytes(data[:4], "little"), offset)
    if form == "PlZ2":
        stream, _, is_faulty, _ = inflate_remains(stream, offset)
    remains = inflate_remains(stream, offset)
    return Palworld(form, level_of(stream)), remains._replace(is_faulty=is_faulty or remains.is_faulty)


def _gzip(data: bytes, offset: int) -> tuple[Gzip, PartialStream]:
    members = [inflate_remains(data, offset)]
    while (rest := members[-1].rest) and rest.startswith(GZIP_MAGIC) and len(members) < MAX_HEADER:
        members.append(inflate_remains(rest, offset))
    before = sum(len(member.data) for member in members[:-1])
    filler = tuple(range(before + run.start, before + run.stop) for run in members[-1].from_filler)
    remains = members[-1]._replace(data=b"".join(member.data for member in members), from_filler=filler)
    # The header is made anew with no name or other optional field, since those may be damaged.
    return Gzip(GZIP_MAGIC + b"\0" + data[4:10].ljust(6, b"\0")), remains
