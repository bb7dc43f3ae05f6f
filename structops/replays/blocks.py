"""An actor's bunch cut into its parts, which needs no schema: how it spawns, its content blocks, and their values."""

import struct
from typing import NamedTuple

import msgspec

from archives.bits.source import BitSource
from archives.errors import DecodeError
from structops.engine.geometry import Rotator, Vector
from structops.replays.bunches import take_packed
from structops.replays.header import Header
from structops.replays.movement import read_rotator, read_vector, source_of

# A handle, a number of bits, and those bits.
Piece = tuple[int, int, int]
# The most bits for which shifting an integer is quicker than a BitSource.
_QUICK_TO_SHIFT = 1 << 13


class Spawn(NamedTuple):
    archetype: int
    level: int
    location: Vector
    rotation: Rotator
    scale: Vector
    velocity: Vector


class Block(msgspec.Struct):
    # 0 for the actor itself.
    subobject: int
    # 0 unless the subobject was spawned.
    class_guid: int
    # None if the subobject is destroyed.
    properties: list[Piece] | None
    # The RPCs and custom deltas, which only the class's count of them can split.
    fields_size: int = 0
    fields: int = 0


def read_spawn(source: BitSource, header: Header) -> Spawn:
    def vector(default: float) -> Vector:
        if not source.bits(1):
            return Vector(default, default, default)
        if header.net_version < 13 or source.bits(1):
            return read_vector(source, header.net_version, 10, 24)
        layout = struct.Struct("<3d" if header.has_doubles else "<3f")
        return Vector(*layout.unpack(source.bits(8 * layout.size).to_bytes(layout.size, "little")))

    archetype, level = source.packed_int(), source.packed_int() if header.net_version >= 5 else 0
    location, rotation = vector(0.0), read_rotator(source, 16) if source.bits(1) else Rotator()
    return Spawn(archetype, level, location, rotation, vector(1.0), vector(0.0))


def read_stream(source: BitSource) -> list[Piece]:
    """As `net.replay_stream` after its first bit, without the cost of a Bits for each value."""
    packed, bits, pieces = source.packed_int, source.bits, []
    while handle := packed():
        size = packed()
        pieces.append((handle, size, bits(size)))
    return pieces


def _properties(size: int, bits: int) -> tuple[list[Piece], int, int]:
    """The same for a whole block, with the number of bits that follow its properties, and those bits."""
    if bits & 1:
        raise DecodeError("a block's properties have checksums, which is not supported")
    if size > _QUICK_TO_SHIFT:
        pieces = read_stream(source := source_of(size - 1, bits >> 1))
        return pieces, source.remaining, source.bits(source.remaining)
    # A bit marks the end, and is shifted away only by a stream that runs past it.
    pieces, rest = [], (bits | 1 << size) >> 1
    while (head := rest & 0xFFFF) & 0xFF:
        if head & 0x101:
            handle, rest = take_packed(rest)
            size, rest = take_packed(rest)
        else:
            handle, size, rest = head >> 1 & 0x7F, head >> 9, rest >> 16
        if size > _QUICK_TO_SHIFT:
            break
        pieces.append((handle, size, rest & (1 << size) - 1))
        rest >>= size
    if size > _QUICK_TO_SHIFT or not (rest := rest >> 8):
        raise DecodeError("a block's properties run past its end")
    size = rest.bit_length() - 1
    return pieces, size, rest ^ 1 << size


def lone_block(size: int, bits: int) -> Block | None:
    """Most bunches are one block of the actor's own properties."""
    if bits & 3 == 3:
        length, rest = take_packed(bits >> 2)
        if size - length == (10 if length < 0x80 else 18) and 0 < length < 0x4000:
            return Block(0, 0, *_properties(length, rest))
    return None


def read_first_blocks(source: BitSource, version: int) -> list[Block]:
    """A player controller has one more byte before its first block, and nothing says that an actor is one."""
    start = source.position
    try:
        return read_blocks(source, version)
    except DecodeError as error:
        source.position = start
        try:
            source.bits(8)
            return read_blocks(source, version)
        except DecodeError:
            raise error from None


def read_blocks(source: BitSource, version: int) -> list[Block]:
    packed, bits, blocks = source.packed_int, source.bits, []
    while source.remaining:
        flags, subobject, class_guid = bits(2), 0, 0
        if not flags & 2:
            if not (subobject := packed()):
                raise DecodeError("a block is for no object")
            if not bits(1):  # It is not stably named.
                if version >= 30 and bits(1):
                    bits(8)
                else:
                    class_guid = packed()
                if not class_guid:
                    blocks.append(Block(subobject, 0, None))
                    continue
                if version >= 18 and not bits(1):
                    packed()  # Its outer.
        payload = bits(size := packed())
        properties, size, payload = _properties(size, payload) if flags & 1 and size else ([], size, payload)
        blocks.append(Block(subobject, class_guid, properties, size, payload))
    return blocks
