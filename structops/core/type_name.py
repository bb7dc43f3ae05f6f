"""FPropertyTypeName: a property's type as a tree, such as `MapProperty(NameProperty, StructProperty(Item))`.

Classic tags are read into the same tree, with as much as they state. What the file does not state, and the reader has
worked out from the bytes, is a node's *reading*, written in angle brackets: `StructProperty<Guid>`.
"""

import functools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from archives.errors import SchemaError, quote
from archives.lazy_pattern import lazy_pattern

MAX_TYPE_DEPTH = 16
CONTAINERS = ("ArrayProperty", "SetProperty", "MapProperty", "OptionalProperty")
_PLAIN = r'[^\s(),<>"\\]+'
_TOKEN = lazy_pattern(rf'\s*([(),<>]|{_PLAIN}|"(?:[^"\\]|\\.)*")')


class TypeName(NamedTuple):
    name: str
    params: tuple["TypeName", ...] = ()
    reading: str = ""

    @staticmethod
    @functools.lru_cache(maxsize=1024)
    def parse(text: str) -> "TypeName":
        return _Parser(text).whole()

    def param(self, index: int) -> "TypeName":
        """A parameter, or the nameless type if the tag gave none."""
        return self.params[index] if index < len(self.params) else NO_TYPE

    @property
    def is_open(self) -> bool:
        """Whether this is a container whose elements a value may yet show more of."""
        if self.name not in CONTAINERS:
            return False
        bare = (param.name for param in self.params if not param.params and not param.reading)
        return not self.params or any(name in ("StructProperty", "ByteProperty") for name in bare)

    def parts(self) -> Iterator["TypeName"]:
        """This type, and the types of all that a container holds."""
        yield self
        for param in self.params if self.name in CONTAINERS else ():
            yield from param.parts()

    def of(self, *params: "TypeName") -> "TypeName":
        return TypeName(self.name, params, self.reading)

    def read_as(self, reading: str) -> "TypeName":
        return TypeName(self.name, self.params, reading)

    def __str__(self) -> str:
        reading = f"<{_spell(self.reading)}>" if self.reading else ""
        params = f"({', '.join(map(str, self.params))})" if self.params else ""
        return _spell(self.name) + reading + params


NO_TYPE = TypeName("")


def struct_type(name: str, package: str = "") -> TypeName:
    return TypeName("StructProperty", (TypeName(name, (TypeName(package),) if package else ()),))


def _spell(name: str) -> str:
    return name if re.fullmatch(_PLAIN, name) and name.isprintable() else quote(name)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.pos = 0

    def whole(self) -> TypeName:
        parsed = self.node(0)
        if self.text[self.pos :].strip():
            self.fail("its end")
        return parsed

    def node(self, depth: int) -> TypeName:
        if depth > MAX_TYPE_DEPTH:
            self.fail("less nesting")
        name, reading, params = self.name(), "", []
        if self.accept("<"):
            reading = self.name()
            self.expect(">")
        if self.accept("("):
            params.append(self.node(depth + 1))
            while self.accept(","):
                params.append(self.node(depth + 1))
            self.expect(")")
        return TypeName(name, tuple(params), reading)

    def name(self) -> str:
        match = _TOKEN.match(self.text, self.pos)
        if not match or match[1] in "(),<>":
            self.fail("a name")
        try:
            name: str = json.loads(match[1]) if match[1].startswith('"') else match[1]
        except ValueError:
            self.fail("a JSON string")
        self.pos = match.end()
        return name

    def accept(self, mark: str) -> bool:
        match = _TOKEN.match(self.text, self.pos)
        if match and match[1] == mark:
            self.pos = match.end()
            return True
        return False

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            self.fail(f'"{mark}"')

    def fail(self, expected: str) -> NoReturn:
        cause = f"{quote(self.text)} is not a type: expected {expected} at character {self.pos + 1}"
        raise SchemaError(cause, hint="types look like IntProperty or ArrayProperty(StructProperty(Vector))")
