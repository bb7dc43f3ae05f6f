"""What C++ files declare, as they have it, and the list of what could not be carried over."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from archives.errors import printable
from structops.headers.syntax import CppType, Variable
from structops.headers.tokens import Token, Tokens


class Note(NamedTuple):
    """Something in a header that was not carried over: where it is, and what stands in its place."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}: {self.message}")


class Place(NamedTuple):
    file: str
    line: int
    # The namespaces and the class around it, outermost first.
    scope: tuple[str, ...] = ()

    def qualified(self, name: str) -> str:
        return "::".join((*self.scope, name))

    def candidates(self, name: str) -> list[str]:
        """What a name may stand for here, the nearest first."""
        return ["::".join((*self.scope[:depth], name)) for depth in range(len(self.scope), -1, -1)]


@dataclass
class Specifiers:
    """A reflection macro's arguments. As in the engine, one with a value is metadata too."""

    words: list[str] = field(default_factory=list)
    meta: dict[str, str] = field(default_factory=dict)

    def take(self, word: str) -> bool:
        """Remove a word, in any letter case, and say whether it was there."""
        others = [other for other in self.words if other.lower() != word.lower()]
        found, self.words = len(others) < len(self.words), others
        return found

    def take_value(self, key: str) -> str | None:
        found = next((other for other in self.meta if other.lower() == key.lower()), None)
        return None if found is None else self.meta.pop(found)


@dataclass
class Property:
    variable: Variable
    place: Place
    specifiers: Specifiers
    start: Token
    # An initializer that could not be parsed.
    unparsed: str = ""
    # Whether it is replicated or transient, and not meant for a save.
    is_only_sent: bool = False


@dataclass
class Function:
    result: Variable
    parameters: list[Variable]
    place: Place
    specifiers: Specifiers
    is_static: bool
    is_const: bool
    # The parameters that are marked UPARAM(ref), which go in as well as out.
    by_reference: set[str]


@dataclass
class Constructor:
    """A constructor, or with no initializers, any other function that has a body."""

    parameters: list[Variable]
    place: Place
    initializers: Tokens = ()
    # None where it is only declared.
    body: Tokens | None = None
    editor_only: bool = False
    condition: str = ""


@dataclass(eq=False)
class Class:
    name: str
    is_object: bool
    place: Place
    specifiers: Specifiers
    package: str | None
    bases: list[str]
    condition: str
    properties: list[Property] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    # Whether it has data members that are not among its properties.
    has_other_members: bool = False
    other_members: list[Variable] = field(default_factory=list)
    # Whether it is from the table of the engine's types or a .usmap, and not from the headers.
    is_engine: bool = False


@dataclass(eq=False)
class Enum:
    name: str
    place: Place
    specifiers: Specifiers
    package: str | None
    is_class: bool
    is_scoped: bool
    underlying: str
    # By name, each entry's name in full.
    entries: dict[str, str] = field(default_factory=dict)
    is_engine: bool = False


class Constant(NamedTuple):
    """A constant, a macro or an enum's entry. An entry's value is `offset` more than its expression's."""

    place: Place
    expression: str | None
    type: CppType = CppType("auto")
    entry: str = ""
    offset: int = 0


class Traits(NamedTuple):
    """A specialization of TStructOpsTypeTraits: its `With...` constants, and a struct whose own it extends."""

    place: Place
    flags: list[str]
    base: str | None


@dataclass
class Declarations:
    types: dict[str, Class | Enum] = field(default_factory=dict)
    # Each of these is by its name in full.
    constants: dict[str, list[Constant]] = field(default_factory=dict)
    aliases: dict[str, CppType] = field(default_factory=dict)
    engine_entries: dict[str, Constant] = field(default_factory=dict)
    native_tags: dict[str, Constant] = field(default_factory=dict)
    # By file, each LOCTEXT_NAMESPACE and the line from which it holds.
    text_namespaces: dict[str, list[tuple[int, str | None]]] = field(default_factory=dict)
    # The property type of each dynamic delegate.
    delegates: dict[str, str] = field(default_factory=dict)
    # By name, and then by the class or namespace around them.
    functions: dict[str, dict[str, list[Constructor]]] = field(default_factory=dict)
    # These are by the name of their class.
    constructors: dict[str, list[Constructor]] = field(default_factory=dict)
    traits: dict[str, Traits] = field(default_factory=dict)
    # The arguments of the DOREPLIFETIME macro for each class and property.
    lifetimes: dict[tuple[str, str], tuple[Place, list[str]]] = field(default_factory=dict)
    notes: dict[Note, None] = field(default_factory=dict)

    def note(self, place: Place, message: str) -> None:
        if place.file:  # The engine's own types have none.
            self.notes[Note(place.file, place.line, message)] = None


def excerpt(text: str) -> str:
    return f"`{text if len(text) <= 80 else text[:77] + '...'}`"
