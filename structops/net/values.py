"""One value to and from the engine's bits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypedDict, TypeVar, Unpack, overload

from archives.bits.archive import DEFAULT_NET_VERSION, BitArchive, BitReader, BitWriter
from archives.bits.trace import BitTrace
from archives.errors import EncodeError, Error
from structops.classes.net_hooks import blank_like, run_net_hook
from structops.classes.operations import kind_of, rooted
from structops.core.kind import Kind
from structops.net.package_map import PackageMap, package_map_of
from structops.traits.hooks import has_hook

if TYPE_CHECKING:
    from bitstring import Bits

T = TypeVar("T")
_type_of = type


def has_delta_hook(kind: Kind[Any]) -> bool:
    return has_hook(kind, "net_delta_serialize")


def net_delta(ar: BitArchive, kind: Any, value: Any, base: Any) -> Any:
    """NetDeltaSerialize. Loading starts from a copy of `base`, which is None if the peer has nothing yet."""
    start = value if ar.saving else base
    instance = blank_like(kind.schema, value) if start is None else kind.copy(start)
    run_net_hook(ar, "net_delta_serialize", instance, None if base is None else kind.copy(base))
    return value if ar.saving else instance


def serialize_whole(ar: BitArchive, annotation: Any, value: Any, base: Any = None) -> Any:
    """As a replicated property goes: by its delta hook if it has one. Loading must take every bit."""
    start = ar.position
    try:
        return _serialize_whole(ar, annotation, value, base)
    except Error:
        if not ar.trace:  # Only a trace, which is slow, shows which field a hook had got to.
            ar.trace, ar.position = BitTrace(), start if ar.loading else ar.position
            _serialize_whole(ar, annotation, value, base)
        raise


def _serialize_whole(ar: BitArchive, annotation: Any, value: Any, base: Any) -> Any:
    kind = kind_of(annotation, ar.versions)
    package_map_of(ar)
    with rooted(kind, loading=ar.loading):
        if ar.loading and value is None:
            value = kind.default()
        if has_delta_hook(kind):
            value = net_delta(ar, kind, value, base)
        elif base is None:
            value = kind.net(ar, value)
        else:
            raise EncodeError("only a struct with Trait.NET_DELTA_SERIALIZER takes a base")
        if isinstance(ar, BitReader) and ar.remaining:
            raise ar.error(f"{ar.remaining} bits are left after the value")
    return value


def to_bits(
    value: Any,
    *,
    type: Any = None,
    base: Any = None,
    package_map: PackageMap | None = None,
    net_version: int = DEFAULT_NET_VERSION,
) -> Bits:
    """One value as the engine sends it. An object gives all its replicated fields, one after another."""
    ar = BitWriter(net_version=net_version, package_map=package_map)
    serialize_whole(ar, type or _type_of(value), value, base)
    return ar.to_bits()


class _LoadOptions(TypedDict, Generic[T], total=False):
    like: T | None
    base: T | None
    package_map: PackageMap | None
    net_version: int


@overload
def from_bits(type: type[T], bits: Bits, **options: Unpack[_LoadOptions[T]]) -> T: ...
@overload
def from_bits(type: object, bits: Bits, **options: Unpack[_LoadOptions[Any]]) -> Any: ...
def from_bits(
    type: object,
    bits: Bits,
    *,
    like: Any = None,
    base: Any = None,
    package_map: PackageMap | None = None,
    net_version: int = DEFAULT_NET_VERSION,
) -> Any:
    """The value that `to_bits` wrote. Its `not_replicated` fields are those of `like`, or else the defaults."""
    return serialize_whole(BitReader(bits, net_version=net_version, package_map=package_map), type, like, base)
