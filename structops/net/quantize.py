"""Vectors, normals and rotators: functions for a hook to call, and the annotations that quantize a field.

Saving returns the value unrounded.
"""

from functools import partial
from typing import Annotated, Any

from archives.bits.archive import BitArchive
from archives.bits.quantize import fixed_float, packed_angles, packed_vector
from structops.core.catalog import PropertySite
from structops.core.kind import Strategies
from structops.core.record import RecordKind
from structops.core.type_name import TypeName, struct_type
from structops.engine.geometry import Rotator, Vector
from structops.kinds.structs import CORE
from structops.reflection.spec import DeclaredType

# For each scale of FVector_NetQuantize.
_MAX_BITS = {1: 20, 10: 24, 100: 30}


def quantized_vector(ar: BitArchive, value: Vector | None = None, *, scale: int = 1, max_bits: int = 0) -> Vector:
    """A vector in steps of 1 / `scale`. `max_bits`, which UE5 ignores, is by default that of FVector_NetQuantize."""
    return Vector(*packed_vector(ar, tuple(value or Vector()), scale, max_bits or _MAX_BITS.get(scale, 30)))


def normal(ar: BitArchive, value: Vector | None = None) -> Vector:
    """FVector_NetQuantizeNormal."""
    return Vector(*(fixed_float(ar, component) for component in value or Vector()))


def rotator(ar: BitArchive, value: Rotator | None = None, *, bits: int = 16) -> Rotator:
    """A rotator with 8 or 16 bits for each axis that is not zero. It loads as degrees from 0 to 360."""
    return Rotator(*packed_angles(ar, tuple(value or Rotator()), bits))


class QuantizedVectorKind(RecordKind[Vector]):
    """A plain vector everywhere but on the wire. With no `scale`, it is a normal."""

    is_quantized = True

    def __init__(self, type_name: TypeName, site: PropertySite, scale: int | None) -> None:
        plain: Any = site.plain("StructProperty(Vector)")
        super().__init__(type_name, site, Vector, plain.fields)
        self.native = True
        self.scale = scale

    @property
    def net_name(self) -> str:
        return f"Vector_NetQuantize{'Normal' if self.scale is None else '' if self.scale == 1 else self.scale}"

    def strategy(self, st: Strategies, depth: int) -> Any:
        limit = 1 if self.scale is None else 2**19
        return st.builds(Vector, *[st.floats(-limit, limit, width=32)] * 3)

    def net(self, ar: BitArchive, value: Vector) -> Vector:
        value = self.own(value)
        return normal(ar, value) if self.scale is None else quantized_vector(ar, value, scale=self.scale)


def _quantized(scale: int | None) -> DeclaredType:
    return DeclaredType(struct_type("Vector", CORE), partial(QuantizedVectorKind, scale=scale))


VectorNetQuantize = Annotated[Vector, _quantized(1)]
VectorNetQuantize10 = Annotated[Vector, _quantized(10)]
VectorNetQuantize100 = Annotated[Vector, _quantized(100)]
VectorNetQuantizeNormal = Annotated[Vector, _quantized(None)]
