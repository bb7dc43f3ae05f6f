"""Integers, floats and bools."""

import math
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from archives import numbers
from archives.errors import EncodeError
from archives.memory import Reader, Writer
from archives.numbers import Number
from structops.core.catalog import Catalog, PropertySite
from structops.core.json_schema import Definitions, JsonSchema
from structops.core.kind import Kind, Strategies
from structops.core.odd_true import OddTrue
from structops.core.port_flags import EVERY_DIGIT, PortFlags
from structops.core.tags import fast_paths
from structops.core.text_cursor import Cursor
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive

_INTEGERS = {
    "Int8Property": numbers.I8,
    "Int16Property": numbers.I16,
    "IntProperty": numbers.I32,
    "Int64Property": numbers.I64,
    "UInt16Property": numbers.U16,
    "UInt32Property": numbers.U32,
    "UInt64Property": numbers.U64,
}
_NUMBERS: dict[str, Number[Any]] = {**_INTEGERS, "ByteProperty": numbers.U8}
_NUMBERS |= {"FloatProperty": numbers.F32, "DoubleProperty": numbers.F64}


class NumberKind(Kind[Any]):
    fast_path = fast_paths.NUMBER

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        self.number: Number[Any] = _NUMBERS[type_name.name]
        self.size = self.number.size
        self.code = self.number.code
        self.packing = self.number.layout
        self._name = type_name.name

    def zero(self) -> Any:
        return self.check(0)

    def check(self, value: Any) -> Any:
        return self.number.check(value, self._name)

    def copy(self, value: Any) -> Any:
        return value

    def for_fast_path(self) -> tuple[Any, Any]:
        return float if self.code in "fd" else int, self.packing.pack

    def read(self, ar: Reader) -> Any:
        number = self.number
        return number.unpack(ar.data, ar.advance(number.size, self._name))

    def write(self, ar: Writer, value: Any) -> None:
        try:
            ar.buffer += self.number.pack(value)
        except (struct.error, OverflowError):
            ar.buffer += self.number.pack(self.check(value))

    def read_many(self, ar: Reader, count: int) -> list[Any]:
        start = ar.advance(count * self.number.size, f"an array of {count} {self._name}")
        values = list(struct.unpack_from(f"<{count}{self.code}", ar.data, start))
        if self.number is numbers.F32 and (total := sum(values)) != total:  # A NaN must keep its bits.
            ar.pos = start
            return super().read_many(ar, count)
        return values

    def write_many(self, ar: Writer, values: Sequence[Any]) -> None:
        try:
            if self.number is not numbers.F32 or (total := sum(values)) == total:
                ar.buffer += struct.pack(f"<{len(values)}{self.code}", *values)
                return
        except (TypeError, struct.error, OverflowError):
            pass  # One at a time says which element is at fault.
        super().write_many(ar, values)

    def net(self, ar: "BitArchive", value: Any) -> Any:
        return ar.number(self.number, value)

    def to_json(self, value: Any, out: JsonOutput) -> object:
        value = self.check(value)
        if out.builtins and (isinstance(value, int) or not value):
            return value
        return self.number.to_json(value)

    def from_json(self, data: object) -> Any:
        return self.number.from_json(data, self._name)


class IntegerKind(NumberKind, tag=_INTEGERS):
    number: numbers.Integer

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        if not isinstance(value, int) or isinstance(value, bool | OddTrue):
            return None
        if numbers.I32.lowest <= value <= numbers.I32.highest:
            return TypeName("IntProperty")
        return TypeName("Int64Property" if value <= numbers.I64.highest else "UInt64Property")

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        return bool(self.check(a) == self.check(b))

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return {"type": "integer", "minimum": self.number.lowest, "maximum": self.number.highest}

    def strategy(self, st: Strategies, depth: int) -> Any:
        lowest, highest = self.number.lowest, self.number.highest
        return st.integers(lowest, highest) | st.sampled_from([lowest, highest])

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        return str(self.check(value))

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return self.check(cursor.integer())


class RealKind(NumberKind, tag="FloatProperty"):
    number: numbers.Double

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        """Compares what would be stored, so a Float compares after rounding to 32 bits."""
        a, b = self.check(a), self.check(b)
        if PortFlags.EXACT not in flags:
            return bool(a == b)
        return (a == b and math.copysign(1, a) == math.copysign(1, b)) or (math.isnan(a) and math.isnan(b))

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return {"type": ["number", "string"], "pattern": "^(NaN|-?Infinity$)"}

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.floats(width=8 * self.number.size)

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        value = self.check(value)
        six_decimals = f"{value:f}"
        if flags & EVERY_DIGIT and math.isfinite(value) and self.check(float(six_decimals)) != value:
            return repr(self.number.shortest(value))
        return six_decimals

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        return self.check(cursor.number())


class DoubleKind(RealKind, tag="DoubleProperty"):
    def to_json(self, value: Any, out: JsonOutput) -> object:
        is_ordinary = type(value) is float and value and value - value == 0
        return value if is_ordinary else super().to_json(value, out)

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        """What a Blueprint's float is in the file's engine."""
        if not isinstance(value, float):
            return None
        return TypeName(cls.tag if catalog.versions.large_world_coordinates else RealKind.tag)


class BoolKind(Kind[Any], tag="BoolProperty"):
    """One byte in a container. As a property its value is in the tag, which the tag loop sees to."""

    size = 1

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        return TypeName(cls.tag) if isinstance(value, bool | OddTrue) else None

    def zero(self) -> bool:
        return False

    def check(self, value: Any) -> Any:
        if not isinstance(value, bool | OddTrue):
            raise self.needs("true or false", value)
        return value

    def read(self, ar: Reader) -> Any:
        return OddTrue.or_bool(ar.u8())

    def write(self, ar: Writer, value: Any) -> None:
        ar.buffer.append(self.check(value))

    def net(self, ar: "BitArchive", value: Any) -> bool:
        return ar.bit(self.check(value))

    def to_json(self, value: Any, out: JsonOutput) -> object:
        return {"$true": int(value)} if type(value) is OddTrue and not out.plain else bool(value)

    def from_json(self, data: object) -> Any:
        if isinstance(data, dict) and data.keys() == {"$true"}:
            if not (byte := numbers.U8.from_json(data["$true"], "a bool's byte")):
                raise EncodeError("the byte of a true bool cannot be 0")
            return OddTrue.or_bool(byte)
        return self.check(data)

    def copy(self, value: Any) -> Any:
        return value

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return {"type": "boolean"}

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.booleans()

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        return repr(self.check(value))

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> bool:
        word = cursor.match(r"(?i)(?:(true|yes|on|1)|false|no|off|0)\b")
        if not word:
            raise cursor.error("expected True or False")
        return bool(word[1])


class Bool32Kind(BoolKind):
    """A bool inside a native layout, where it takes four bytes."""

    size = 4

    def read(self, ar: Reader) -> bool:
        return ar.boolean()

    def write(self, ar: Writer, value: Any) -> None:
        ar.boolean(self.check(value))
