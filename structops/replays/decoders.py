"""The engine's own types, each read from exactly the bits that a replay gives for it."""

import functools
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from archives.bits.archive import BitReader, as_bits
from archives.errors import DecodeError
from structops.classes.operations import kind_of
from structops.core.kind import Kind
from structops.engine.geometry import Quat, Vector, Vector2D
from structops.net.movement import HitResult
from structops.net.quantize import VectorNetQuantizeNormal
from structops.reflection.fields import Name
from structops.replays.exports import Exports
from structops.replays.movement import read_rotator, read_vector, source_of

if TYPE_CHECKING:
    from bitstring import Bits

# From a number of bits and those bits. It raises an Error if they do not fit the type.
Decoder = Callable[[int, int], Any]
_NUMBERS = {"float": "f", "double": "d", "int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_NUMBERS |= {"uint16": "H", "uint32": "I", "uint64": "Q"}
# The numbers of bits that a value of each plain type may have.
WIDTHS = {"bool": [1], "uint8": [1, 8]} | {name: [8 * struct.calcsize(code)] for name, code in _NUMBERS.items()}
_QUANTIZED = {"FVector_NetQuantize": (1, 20), "FVector_NetQuantize10": (10, 24), "FVector_NetQuantize100": (100, 30)}
_DECLARED = {"FString": str, "FName": Name, "FQuat": Quat, "FHitResult": HitResult}
_DECLARED |= {"FVector_NetQuantizeNormal": VectorNetQuantizeNormal}
_RECORDS: dict[str, Any] = {"FVector": Vector, "FVector2D": Vector2D}
_ROLES = ("ROLE_None", "ROLE_SimulatedProxy", "ROLE_AutonomousProxy", "ROLE_Authority")
NET_ROLE = "TEnumAsByte<ENetRole>"
# Those that have no decoder here are still worth naming.
ENGINE_TYPES = (
    *("bool", "uint8", "FRotator", "FRepMovement", "TArray", NET_ROLE, *_NUMBERS, *_QUANTIZED, *_DECLARED, *_RECORDS),
    *("FText", "FUniqueNetIdRepl", "FGameplayTag", "FGameplayTagContainer", "FPredictionKey", "FSoftObjectPath"),
    *("FGameplayCueParameters", "FGameplayEffectContextHandle", "FGameplayAbilityRepAnimMontage", "FPlane"),
    *("FRootMotionSourceGroup", "FMinimalReplicationTagCountMap", "FDateTime", "FTimespan"),
)


def _misfit() -> DecodeError:
    return DecodeError("the bits do not fit the type")


def undecoded(size: int, bits: int) -> "Bits":
    return _short(size, bits) if size <= 16 else as_bits(bits.to_bytes(size + 7 >> 3, "little"), size)


@functools.lru_cache(maxsize=4096)
def _short(size: int, bits: int) -> "Bits":
    return as_bits(bits.to_bytes(2, "little"), size)


def enum_number(size: int, bits: int) -> int:
    if size > 64:
        raise _misfit()
    return bits


def _byte(size: int, bits: int) -> int:
    """A bool that is a bit field has the type uint8."""
    if size not in (1, 8):
        raise _misfit()
    return bits if size == 8 else bits == 1


def _role(size: int, bits: int) -> str:
    if size not in (2, 3) or bits >= len(_ROLES):
        raise _misfit()
    return _ROLES[bits]


def _number(code: str) -> Decoder:
    layout = struct.Struct("<" + code)
    unpack, width = layout.unpack, layout.size

    def decode(size: int, bits: int) -> Any:
        if size != 8 * width:
            raise _misfit()
        return unpack(bits.to_bytes(width, "little"))[0]

    return decode


def _floats(record: Any) -> Decoder:
    count = len(record.__struct_fields__)
    layouts = {32 * count: f"<{count}f", 64 * count: f"<{count}d"}

    def decode(size: int, bits: int) -> Any:
        if size not in layouts:
            raise _misfit()
        return record(*struct.unpack(layouts[size], bits.to_bytes(size // 8, "little")))

    return decode


def _whole(read: Callable[..., Any], *arguments: Any) -> Decoder:
    def decode(size: int, bits: int) -> Any:
        value = read(source := source_of(size, bits), *arguments)
        if source.remaining:
            raise _misfit()
        return value

    return decode


def reference(exports: Exports) -> Decoder:
    return _whole(lambda source: exports.object_at(source.packed_int()))


def of_kind(kind: Kind[Any], exports: Exports) -> Decoder:
    def decode(size: int, bits: int) -> Any:
        data = bits.to_bytes(size + 7 >> 3, "little")
        ar = BitReader(data, size, net_version=exports.net_version, package_map=exports)
        return ar.exactly(size, kind.net, kind.default())

    return decode


def of_engine_type(cpp_type: str, exports: Exports) -> Decoder | None:
    if cpp_type in _NUMBERS:
        return _number(_NUMBERS[cpp_type])
    if cpp_type in _QUANTIZED:
        return _whole(read_vector, exports.net_version, *_QUANTIZED[cpp_type])
    if cpp_type in _RECORDS:
        return _floats(_RECORDS[cpp_type])
    if cpp_type in _DECLARED:
        return of_kind(kind_of(_DECLARED[cpp_type], exports.versions), exports)
    return {"bool": _byte, "uint8": _byte, "FRotator": _whole(read_rotator, 16), NET_ROLE: _role}.get(cpp_type)
