"""The source that loads and saves one field, for each sort of field that needs no call to its kind.

Loading has `data` and `pos`, and leaves the value in the field's variable. Saving gives pieces of bytes.
"""

import functools
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from archives.guid import ZERO_GUID, Guid
from archives.strings import decode_string, encode_string
from structops.core.port_flags import PortFlags
from structops.core.tags import fast_paths
from structops.core.tags.tag import Tag
from structops.delta.codegen.source import Source
from structops.kinds.arrays import ArrayKind
from structops.kinds.enums import EnumKind
from structops.kinds.numbers import NumberKind
from structops.kinds.strings import NameKind, StrKind
from structops.redirects import FullName, Redirects
from structops.reflection.kinds.enums import DeclaredEnumKind, entry_name, options_of
from structops.reflection.kinds.raw import BytesKind
from structops.reflection.schema import BoundField
from structops.reflection.session import Session


class Packed(NamedTuple):
    """Expressions for the `struct` module, which join with their neighbours into one call."""

    codes: str
    arguments: list[str]


# Constant bytes, numbers to pack, or an expression that gives bytes.
Piece = bytes | Packed | str
_MOST_CACHED, _LARGEST_CACHED = 256, 1024


class Cache(dict[Any, Any]):
    def __init__(self, make: Any) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        made = self._make(key)
        if len(self) < _MOST_CACHED and (not isinstance(made, bytes) or len(made) < _LARGEST_CACHED):
            self[key] = made
        return made


class Inline:
    """A field whose kind is `kind`, in the variable `v`."""

    def __init__(self, source: Source, member: BoundField, tag: Tag, variable: str) -> None:
        self.source = source
        self.kind: Any = member.kind
        self.tag = tag
        self.v = variable
        self.width = len(tag.blank)

    def load(self) -> None:
        raise NotImplementedError

    def is_unusual(self, v: str) -> str:
        raise NotImplementedError

    def prepare(self, default: str) -> None:
        """Work out what `may_differ` and `differs` need to know of the default."""
        is_plain = f"not ({self.is_unusual(default)}) and {default} == {default}"
        self.source.add(f"same_{default} = {default} if {is_plain} else MismatchError")

    def may_differ(self, default: str) -> str:
        """Most values that equal a default are the very same object."""
        return f"{self.v} is not same_{default}"

    def differs(self, default: str) -> str:
        return f"{self.v} != {default}"

    def copied(self, default: str) -> str:
        return default

    def pieces(self) -> list[Piece]:
        raise NotImplementedError

    def _not_identical(self, default: str) -> str:
        name = self.source.name
        return f"not {name(self.kind.identical)}({self.v}, {default}, {name(PortFlags.DELTA_COMPARISON)})"

    def _load_sized(self, targets: str, codes: str) -> None:
        """Check the tag, whose size is always the same, and unpack the value."""
        unpack = struct.Struct(f"<{self.width}s{codes}")
        self.source.add(f"head, {targets} = {self.source.name(unpack.unpack_from)}(data, pos)")
        self.source.refuse_if(f"head != {self.source.name(self.tag.sized)}")
        self.source.add(f"pos += {unpack.size}")

    def _load_size(self) -> None:
        unpack = struct.Struct(f"<{len(self.tag.head)}xi").unpack_from
        self.source.add(f"size, = {self.source.name(unpack)}(data, pos)")

    def _load_size_and_count(self) -> None:
        name, head, tail = self.source.name, self.tag.head, self.tag.tail
        unpack = struct.Struct(f"<{len(head)}si{len(tail)}si").unpack_from
        self.source.add(f"head, size, tail, count = {name(unpack)}(data, pos)")
        self.source.refuse_if(f"head != {name(head)} or tail != {name(tail)}")

    def _refuse_if_redirected(self, is_redirected: Callable[[Redirects, Any], bool]) -> None:
        call = f"{self.source.name(is_redirected)}(session.redirects, {self.v})"
        self.source.refuse_if(f"session.redirects is not None and {call}")


class _Bool(Inline):
    def load(self) -> None:
        truths = self.source.name({self.tag.true: True, self.tag.blank: False})
        self.source.add(f"{self.v} = {truths}[data[pos : (pos := pos + {self.width})]]")

    def is_unusual(self, v: str) -> str:
        return f"type({v}) is not bool"

    def pieces(self) -> list[Piece]:
        true, false = self.source.name(self.tag.true), self.source.name(self.tag.blank)
        return [Packed(f"{self.width}s", [f"{true} if {self.v} else {false}"])]


def _are_far(one: str, other: str) -> str:
    """Only numbers that are close can be the same once they are rounded."""
    return f"(gap := {one} - {other}) * gap > {one} * {one} * 1e-12 + 1e-70"


class _Number(Inline):
    def load(self) -> None:
        self._load_sized(self.v, self.kind.code)
        if self.kind.code == "f":
            self.source.refuse_if(f"{self.v} != {self.v}")

    def is_unusual(self, v: str) -> str:
        return f"type({v}) is not float and " * (self.kind.code in "fd") + f"type({v}) is not int"

    def differs(self, default: str) -> str:
        if self.kind.code not in "fd":
            return super().differs(default)
        return f"{self.v} != {default} and ({_are_far(self.v, default)} or {self._not_identical(default)})"

    def pieces(self) -> list[Piece]:
        return [self.tag.sized, Packed(self.kind.code, [self.v])]


class _Record(Inline):
    def load(self) -> None:
        numbers = [f"n{position}" for position in range(len(self.kind.fields))]
        self._load_sized(", ".join(numbers), self.kind.packing.format[1:])
        if "f" in self.kind.packing.format:
            self.source.refuse_if(f"(total := {' + '.join(numbers)}) != total")
        self.source.add(f"{self.v} = {self.source.name(self.kind.record)}({', '.join(numbers)})")

    def is_unusual(self, v: str) -> str:
        is_other = f"type({v}) is not {self.source.name(self.kind.record)}"
        has_nan = f" or (total := {' + '.join(self._numbers(v))}) != total"
        return is_other + has_nan * ("f" in self.kind.packing.format)

    def differs(self, default: str) -> str:
        first = next(iter(self.kind.fields))
        are_far = _are_far(f"{self.v}.{first}", f"{default}.{first}")
        return f"{self.v} != {default} and ({are_far} or {self._not_identical(default)})"

    def copied(self, default: str) -> str:
        is_usual = f"type({default}) is {self.source.name(self.kind.record)}"
        return f"{default}.__copy__() if {is_usual} else {self.source.name(self.kind.copy)}({default})"

    def pieces(self) -> list[Piece]:
        return [self.tag.sized, Packed(self.kind.packing.format[1:], self._numbers(self.v))]

    def _numbers(self, v: str) -> list[str]:
        return [f"{v}.{name}" for name in self.kind.fields]


class _Guid(Inline):
    def load(self) -> None:
        name = self.source.name
        self._load_sized(self.v, "16s")
        with self.source.block(f"if {self.v} == {name(bytes(ZERO_GUID))}"):
            self.source.add(f"{self.v} = {name(ZERO_GUID)}")
        with self.source.block("else"):
            self.source.add(f"guid = {name(Guid.__new__)}({name(Guid)})", f"guid._stored, {self.v} = {self.v}, guid")

    def is_unusual(self, v: str) -> str:
        return f"type({v}) is not {self.source.name(Guid)}"

    def differs(self, default: str) -> str:
        return f"{self.v} is not {default} and {self._not_identical(default)}"

    def pieces(self) -> list[Piece]:
        return [self.tag.sized, Packed("16s", [f"{self.v}._stored"])]


class _Text(Inline):
    def load(self) -> None:
        source = self.source
        self._load_size_and_count()
        source.add(f"start = pos + {self.width}", "pos = start + size")
        with source.block(
            "if 1 < count == size - 4 and not data[pos - 1] and (text := data[start + 4 : pos - 1]).isascii()"
        ):
            source.add(f"{self.v} = text.decode()")
        with source.block("else"):
            source.add(f"{self.v}, stop = {source.name(decode_string)}(data, start, min(pos, end))")
            source.refuse_if("stop != pos")

    def is_unusual(self, v: str) -> str:
        return f"type({v}) is not str"

    def differs(self, default: str) -> str:
        is_other_text = f"(len({self.v}) != len({default}) or {self.v}.lower() != {default}.lower())"
        return f"{self.v} != {default} and ({is_other_text} or {self._not_identical(default)})"

    def pieces(self) -> list[Piece]:
        before = self.source.name(Cache(lambda length: self.tag.count(length + 1)))
        usual = f"{before}[len({self.v})] + {self.v}.encode() + b'\\0'"
        return [f"{usual} if {self.v} and {self.v}.isascii() else {self._cached()}"]

    def _cached(self) -> str:
        return f"{self.source.name(Cache(lambda text: _tagged(self.tag, encode_string(text))))}[{self.v}]"


class _Name(_Text):
    """There are few of them, and they repeat."""

    def load(self) -> None:
        source, known = self.source, self.source.name({})
        self._load_size()
        with source.block(f"if ({self.v} := {known}.get(stored := data[pos : pos + {self.width} + size])) is None"):
            super().load()
            source.refuse_if("pos > end")
            source.add(f"if len({known}) < {_MOST_CACHED} and size < {_LARGEST_CACHED}: {known}[stored] = {self.v}")
        with source.block("else"):
            source.add("pos += len(stored)")
        if isinstance(self.kind, EnumKind):
            enum = self.kind.type.param(0).name
            self._refuse_if_redirected(lambda given, text: Session(redirects=given).redirect_entry(enum, text) != text)

    def differs(self, default: str) -> str:
        """The empty name is `None`."""
        return f"({super().differs(default)} if {self.v} and {default} else {self._not_identical(default)})"

    def pieces(self) -> list[Piece]:
        return [self._cached()]


def _tagged(tag: Tag, value: bytes) -> bytes:
    return tag.head + struct.pack("<i", len(value)) + tag.tail + value


class _Enum(Inline):
    @functools.cached_property
    def _stored(self) -> dict[Any, bytes]:
        stored = {}
        for entry in self.kind.cls:
            self.kind.write(writer := self.kind.site.catalog.writer(), entry)
            stored[entry] = _tagged(self.tag, bytes(writer))
        return stored

    def load(self) -> None:
        entries = {stored: entry for entry, stored in self._stored.items()}
        enum = FullName(name=options_of(self.kind.cls).name)
        self._load_size()
        self.source.add(f"{self.v} = {self.source.name(entries)}[data[pos : (pos := pos + {self.width} + size)]]")
        self._refuse_if_redirected(lambda given, entry: given.entry(enum, name := entry_name(entry.name)) != name)

    def is_unusual(self, v: str) -> str:
        return f"type({v}) is not {self.source.name(self.kind.cls)}"

    def pieces(self) -> list[Piece]:
        by_name = {entry._name_: stored for entry, stored in self._stored.items()}
        return [f"{self.source.name(by_name)}[{self.v}._name_]"]


class _Bytes(Inline):
    def load(self) -> None:
        self._load_size_and_count()
        self.source.refuse_if("count < 0 or size != count + 4")
        self.source.add(f"pos += {self.width} + size", f"{self.v} = data[pos - count : pos]")

    def is_unusual(self, v: str) -> str:
        return f"type({v}) is not bytes"

    def copied(self, default: str) -> str:
        return f"{default} if type({default}) is bytes else {self.source.name(self.kind.copy)}({default})"

    def pieces(self) -> list[Piece]:
        return [f"{self.source.name(Cache(self.tag.count))}[len({self.v})]", self.v]


class _Numbers(Inline):
    """An array of them."""

    def load(self) -> None:
        element = self.kind.element
        self._load_size_and_count()
        self.source.refuse_if(f"not 0 <= count <= most or size != 4 + count * {element.size}")
        unpackers = Cache(lambda count: struct.Struct(f"<{self.width + 4}x{count}{element.code}").unpack_from)
        self.source.add(f"{self.v} = [*{self.source.name(unpackers)}[count](data, pos)]", f"pos += {self.width} + size")
        if element.code == "f":
            self.source.refuse_if(f"(total := sum({self.v})) != total")

    def is_unusual(self, v: str) -> str:
        has_nan = f" or (total := sum({v})) != total" if self.kind.element.code == "f" else ""
        return f"type({v}) is not list{has_nan}"

    def differs(self, default: str) -> str:
        return f"{self.v} != {default} and (len({self.v}) != len({default}) or {self._not_identical(default)})"

    def copied(self, default: str) -> str:
        return f"[*{default}] if type({default}) is list else {self.source.name(self.kind.copy)}({default})"

    def pieces(self) -> list[Piece]:
        def packer(count: int) -> Any:
            before = (
                self.tag.head + struct.pack("<i", 4 + count * element.size) + self.tag.tail + struct.pack("<i", count)
            )
            return functools.partial(struct.Struct(f"<{len(before)}s{count}{element.code}").pack, before)

        element = self.kind.element
        return [f"{self.source.name(Cache(packer))}[len({self.v})](*{self.v})"]


_BY_FAST_PATH = {fast_paths.BOOL: _Bool, fast_paths.NUMBER: _Number, fast_paths.RECORD: _Record, fast_paths.GUID: _Guid}


def inline_for(source: Source, member: BoundField, tag: Tag, variable: str) -> Inline | None:
    kind = member.kind
    sort = _BY_FAST_PATH.get(tag.fast_path)
    if type(kind) is StrKind:
        sort = _Text
    elif type(kind) in (NameKind, EnumKind):
        sort = _Name
    elif type(kind) is BytesKind:
        sort = _Bytes
    elif type(kind) is DeclaredEnumKind:
        sort = _Enum
    elif type(kind) is ArrayKind and isinstance(kind.element, NumberKind) and kind.element.size != 1:
        sort = _Numbers
    return sort(source, member, tag, variable) if sort else None
