"""The members (FField) that a user-defined struct or a Blueprint class lists after its properties."""

from typing import NamedTuple

from archives.errors import DecodeError
from archives.memory import Reader
from structops.core.type_name import MAX_TYPE_DEPTH, TypeName

_ONE_REFERENCE = {"Object", "ObjectPtr", "WeakObject", "LazyObject", "SoftObject", "Interface"}
_ONE_REFERENCE |= {"Delegate", "MulticastDelegate", "MulticastInlineDelegate", "MulticastSparseDelegate"}
_PARTS = {"Array": 1, "Set": 1, "Optional": 1, "Map": 2}


class StructMember(NamedTuple):
    """A member of a user-defined struct: its whole name, its type, and its static length."""

    name: str
    type: str
    dim: int = 1


class StructHead(NamedTuple):
    parent: str
    members: list[tuple[str, int, TypeName]]
    # For a member that holds references, the class that it takes.
    classes: dict[str, str]


def read_struct_head(ar: Reader, *, is_cooked: bool) -> StructHead:
    """From the parent on, up to the bytecode."""
    start = ar.pos
    try:
        return _Fields(ar, is_cooked, has_flags=True).head()
    except DecodeError:
        if not is_cooked or ar.versions.ue5 < 1018:
            raise
    ar.pos = start  # Cooked 5.8 leaves out each field's flags, under the same version as 5.7.
    return _Fields(ar, is_cooked, has_flags=False).head()


class _Fields:
    def __init__(self, ar: Reader, is_cooked: bool, *, has_flags: bool) -> None:
        self._ar = ar
        self._is_cooked = is_cooked
        self._has_flags = has_flags
        self._classes: dict[str, str] = {}
        self._member = ""

    def head(self) -> StructHead:
        ar = self._ar
        parent = ar.reference()
        ar.array([], ar.reference, "")
        return StructHead(parent, [self._field(0) for _ in range(ar.count())], self._classes)

    def _field(self, depth: int) -> tuple[str, int, TypeName]:
        ar = self._ar
        type_name, name = ar.name(), ar.name()
        if not type_name.endswith("Property") or depth >= MAX_TYPE_DEPTH - 2:
            raise DecodeError(f"expected a field's type, found {type_name}", offset=ar.pos - 16)
        self._member = self._member if depth else name
        ar.raw(4 * self._has_flags)
        for _ in range(ar.count() if not self._is_cooked and ar.boolean() else 0):
            ar.name(), ar.string()
        dim, _, _, _ = ar.i32(), ar.raw(14), ar.name(), ar.u8()
        if not 0 < dim <= 0xFFFF:
            raise DecodeError(f"a field cannot have {dim} elements", offset=ar.pos)
        return name, dim, TypeName(type_name, self._parameters(type_name.removesuffix("Property"), depth))

    def _parameters(self, short: str, depth: int) -> tuple[TypeName, ...]:
        ar = self._ar
        if short in ("Struct", "Byte", "Enum"):
            package, _, name = ar.reference().rpartition(".")
            named = () if name == "None" else (TypeName(name, (TypeName(package),) if package else ()),)
            return (*named, self._field(depth + 1)[2]) if short == "Enum" else named
        for _ in range(2 if short in ("Class", "ClassPtr", "SoftClass") else short in _ONE_REFERENCE):
            self._classes.setdefault(self._member, ar.reference())
        ar.raw({"Bool": 6, "FieldPath": 8}.get(short, 0))
        return tuple([self._field(depth + 1)[2] for _ in range(_PARTS.get(short, 0))])
