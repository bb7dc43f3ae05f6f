"""How replays frame replicated properties: each value has its handle and length, so they split with no schema."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from archives.bits.archive import BitArchive
from archives.errors import EncodeError

if TYPE_CHECKING:
    from bitstring import Bits

T = TypeVar("T")
# Each property's handle, and its value's bits.
Fields = Sequence[tuple[int, "Bits"]]


def no_checksums(ar: BitArchive) -> None:
    if ar.bit(False):
        raise ar.error("streams with checksums are not supported")


def replay_stream(ar: BitArchive, fields: Fields = (), *, lead_bit: bool = True) -> Fields:
    """Properties, or an RPC's parameters. With `lead_bit`, a zero comes first to say that there are no checksums."""
    if lead_bit:
        no_checksums(ar)
    return _until_zero(ar, fields, lambda value: ar.payload(ar.packed_int(len(value or ())), value))


class ReplayArray(NamedTuple):
    """A dynamic array's new length, and the fields that changed, for each element's index."""

    length: int = 0
    elements: Sequence[tuple[int, Fields]] = ()


def replay_array(ar: BitArchive, value: ReplayArray | None = None) -> ReplayArray:
    """The value of a dynamic array in a replay."""
    value = value or ReplayArray()
    length, counted_from_one = ar.packed_int(value.length), [(index + 1, fields) for index, fields in value.elements]
    elements = _until_zero(ar, counted_from_one, lambda fields: replay_stream(ar, fields or (), lead_bit=False))
    return ReplayArray(length, [(number - 1, fields) for number, fields in elements])


class FastArray(NamedTuple):
    """An FFastArraySerializer delta: the ids of the items that were deleted, and the fields of those that changed."""

    array_key: int = 0
    base_key: int = 0
    deleted: Sequence[int] = ()
    changed: Sequence[tuple[int, Fields]] = ()
    supports_struct_delta: bool = True


def replay_fast_array(ar: BitArchive, value: FastArray | None = None, *, lead_bit: bool = False) -> FastArray:
    """A fast array's delta in a replay. Whether each item starts with a `lead_bit` depends on the array's type."""
    head, changed_count = fast_array_header(ar, value := value or FastArray(), len(value.changed))
    items = value.changed if ar.saving else ((0, ()) for _ in range(changed_count))
    return head._replace(
        changed=[(ar.i32(item), replay_stream(ar, fields, lead_bit=lead_bit)) for item, fields in items]
    )


def fast_array_header(ar: BitArchive, value: FastArray, changed_count: int) -> tuple[FastArray, int]:
    supports_struct_delta = ar.net_version >= 11 and ar.bit(value.supports_struct_delta)
    array_key, base_key = ar.i32(value.array_key), ar.i32(value.base_key)
    deleted_count, changed_count = ar.count(len(value.deleted)), ar.i32(changed_count)
    if changed_count < 0:
        raise ar.error(f"{changed_count} items cannot have changed")
    deleted = [ar.i32(value.deleted[index] if ar.saving else 0) for index in range(deleted_count)]
    return FastArray(array_key, base_key, deleted, (), supports_struct_delta), changed_count


def field_checksum(name: str, cpp_type: str, parents: Iterable[tuple[str, str]] = (), *, slot: int = 0) -> int:
    """The checksum by which a replay knows a property. `parents` are the names and types around it, outermost first."""
    checksum = 0
    for parent in parents:
        checksum = chained_checksum(checksum, *parent, 0)
    return chained_checksum(checksum, name, cpp_type, slot)


def chained_checksum(parent: int, name: str, cpp_type: str, slot: int) -> int:
    text = (name + cpp_type).lower().encode("utf-32-le", "surrogatepass")
    return zlib.crc32(text + slot.to_bytes(4, "little"), parent)


def _until_zero(ar: BitArchive, items: Sequence[tuple[int, T]], body: Callable[[T | None], T]) -> list[tuple[int, T]]:
    """Items, each after a packed number that is not zero, and then a zero."""
    if ar.saving and any(number == 0 for number, _ in items):
        raise EncodeError("handles start at 1, since 0 ends the stream")
    given = iter(items if ar.saving else ())
    result: list[tuple[int, T]] = []
    while True:
        number, item = next(given, (0, None))
        if not (number := ar.packed_int(number)):
            return result
        result.append((number, body(item)))
