"""FInstancedStruct: a struct of any type, stored as that type's path, a size and the struct."""

from collections.abc import Iterator, Mapping
from typing import Any

from archives.errors import DecodeError, EncodeError, member_step, suggest, within
from archives.io.json_text import bytes_from_json
from archives.memory import Reader, Writer
from structops.core.bag import checked
from structops.core.catalog import PropertySite
from structops.core.kind import Child, Kind, PartMapper, Strategies
from structops.core.opaque import Opaque
from structops.core.paths import PathError, Step
from structops.core.record import Record
from structops.core.tags.format import LONGEST_NAME
from structops.core.tags.guessing import keep_opaque, read_exactly
from structops.core.type_name import TypeName, struct_type
from structops.core.type_table import JsonOutput, sized_from_json, sized_to_json
from structops.kinds.arrays import ListKind
from structops.kinds.containers import each
from structops.kinds.structs import CORE, NATIVES, Native

_LEGACY_MARK = b"\xab\xab\xab\xab"


class InstancedStruct(Record, repr_omit_defaults=True):
    """A struct with the path of its type, such as `/Script/Game.Item`. An empty one has the value None."""

    struct: str = "None"
    value: Any = None
    # What older files put first: a version byte, perhaps after a four-byte mark. None stands for a byte of 0.
    header: bytes | None = None


class InstancedStructKind(Kind[InstancedStruct]):
    holds_tags = True

    def zero(self) -> InstancedStruct:
        return InstancedStruct(self.site.plain("ObjectProperty").zero())

    def check(self, value: Any) -> InstancedStruct:
        if not isinstance(value, InstancedStruct):
            raise self.needs("an InstancedStruct", value)
        path = self.site.plain("ObjectProperty").check(value.struct)
        return InstancedStruct(path, self._inside(path, value.value, checked), self._checked_header(value.header))

    def own(self, value: Any) -> InstancedStruct:
        return value if isinstance(value, InstancedStruct) else self.check(value)

    def map_parts(self, value: InstancedStruct, function: PartMapper, into: "InstancedStructKind") -> InstancedStruct:
        """Each value names the kind of its one part, so `parts` cannot list it."""
        path, inner = value.struct, value.value
        if inner is not None:
            inner = function("", self.struct_kind(path, inner), inner, into.struct_kind(path, inner))
        return InstancedStruct(path, inner)

    def read(self, ar: Reader) -> InstancedStruct:
        header = None
        if ar.versions.instanced_struct_header:
            header = ar.raw(5 if ar.data.startswith(_LEGACY_MARK, ar.pos, ar.end) else 1)
        path = self._current_path(ar, ar.reference())
        return InstancedStruct(path, self.read_contents(ar, path), None if header == b"\0" else header)

    def read_contents(self, ar: Reader, path: str) -> Any:
        """The size, and the struct."""
        size = ar.i32()
        contents = ar.window(ar.advance(size, "the instanced struct"), ar.pos)
        contents.descend()
        start = contents.pos
        try:
            if len(path) > 2 * LONGEST_NAME:  # A package's name and a struct's.
                raise DecodeError(f"the struct's path has {len(path)} characters", offset=start)
            return read_exactly(self.struct_kind(path), contents) if size else None
        except DecodeError as failure:
            return self._undecodable(contents, start, failure)

    def write(self, ar: Writer, value: InstancedStruct) -> None:
        value = self.own(value)
        if ar.versions.instanced_struct_header:
            ar.buffer += self._checked_header(value.header) or b"\0"
        ar.reference(value.struct)
        self.write_contents(ar, value)

    def write_contents(self, ar: Writer, value: InstancedStruct) -> None:
        ar.i32(0)
        start = ar.tell()
        if type(value.value) is Opaque:
            ar.buffer += value.value.data
        else:
            self._inside(value.struct, value.value, lambda kind, inner: kind.write(ar, kind.own(inner)))
        ar.patch_size(start - 4, start)

    def to_json(self, value: InstancedStruct, out: JsonOutput) -> object:
        members = {
            "Struct": self.site.plain("ObjectProperty").to_json(value.struct, out),
            "Value": self._inside(value.struct, value.value, lambda kind, inner: sized_to_json(kind, inner, out)),
        }
        return members | ({"$header": value.header.hex()} if value.header and not out.plain else {})

    def from_json(self, data: object) -> InstancedStruct:
        if not isinstance(data, Mapping) or not {"Struct", "Value"} <= data.keys():
            raise self.needs("an object with Struct and Value", data)
        for key in data.keys() - {"Struct", "Value", "$header"}:
            raise EncodeError("unknown key", hint=suggest(key, ["Struct", "Value"])).within(member_step(key))
        path = self.site.plain("ObjectProperty").from_json(data["Struct"])
        header = self._checked_header(bytes_from_json(data["$header"])) if "$header" in data else None
        return InstancedStruct(path, self._inside(path, data["Value"], sized_from_json), header)

    def children(self, value: InstancedStruct) -> Iterator[Child]:
        yield ".Struct", *self.child(value, "Struct")
        if value.value is not None:
            yield ".Value", self.struct_kind(value.struct, value.value), value.value

    def child(self, value: InstancedStruct, step: Step) -> tuple[Kind[Any], Any]:
        if step in ("Struct", "struct"):
            return self.site.plain("ObjectProperty"), value.struct
        if step not in ("Value", "value"):
            raise PathError("an InstancedStruct has a Struct and a Value")
        if value.value is None:
            raise PathError("the InstancedStruct is empty")
        kind = self.struct_kind(value.struct)
        return kind, value.value if type(value.value) is Opaque else kind.own(value.value)

    def put(self, value: InstancedStruct, step: Step, child: Any) -> None:
        setattr(value, str(step).lower(), child)

    def _current_path(self, ar: Reader, path: str) -> str:
        return path

    def _undecodable(self, contents: Reader, start: int, failure: DecodeError) -> Opaque:
        return keep_opaque(contents, start, failure)

    def struct_kind(self, path: str, value: Any = None) -> Kind[Any]:
        package, _, name = path.rpartition(".")
        return self.site.part("value").kind(struct_type(name or "None", package))

    def _inside(self, path: str, inner: Any, action: Any) -> Any:
        with within(".Value"):
            return None if inner is None else action(self.struct_kind(path, inner), inner)

    def _checked_header(self, header: bytes | None) -> bytes | None:
        if header and header[:-1] not in (b"", _LEGACY_MARK):
            raise EncodeError("an InstancedStruct's header is one byte, perhaps after the mark ABABABAB")
        return header


class _ContainerKind(ListKind):
    """FInstancedStructContainer, as a list. It stores a version, every struct's path, and then the structs."""

    element: InstancedStructKind
    holds_tags = True

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site, InstancedStructKind(struct_type("InstancedStruct"), site))

    def read(self, ar: Reader) -> list[InstancedStruct]:
        if version := ar.u8():
            raise DecodeError(f"the layout of version {version} of {self.type} is not known", offset=ar.pos - 1)
        paths = [ar.reference() for _ in range(ar.count())]
        return each(lambda path: InstancedStruct(path, self.element.read_contents(ar, path)), paths)

    def write(self, ar: Writer, value: Any) -> None:
        structs = each(self.element.own, value)
        ar.u8(0)
        ar.i32(len(structs))
        each(lambda one: ar.reference(one.struct), structs)
        each(lambda one: self.element.write_contents(ar, one), structs)

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.lists(st.builds(self.element.zero), max_size=2)


STRUCT_UTILS = [CORE, "/Script/StructUtils"]
NATIVES["InstancedStruct"] = Native(STRUCT_UTILS, InstancedStructKind, InstancedStruct, may_be_tagged=False)
for _name in ("InstancedStructContainer", "InstancedStructArray"):
    NATIVES[_name] = Native(STRUCT_UTILS, _ContainerKind)
