"""What a name stands for at some place in the headers: a constant's value, or a type."""

from typing import Any

from structops.headers.constants import Call, Entry, Lookup, Symbol, Unknown, cast, evaluate, number
from structops.headers.model import Class, Constant, Declarations, Enum, Place
from structops.headers.syntax import CppType, expression

_LONGEST_CHAIN = 8


class Scope:
    def __init__(self, found: Declarations) -> None:
        self.found = found
        self._values: dict[Constant, Any] = {}
        self._open: set[Constant] = set()

    def lookup_at(self, place: Place) -> Lookup:
        return lambda name: self.constant(name, place)

    def constant(self, name: str, place: Place) -> Any:
        """A file's own definition comes first. Of those elsewhere, all must agree."""
        constants = self.found.constants
        defined = next((constants[full] for full in place.candidates(name) if full in constants), None)
        defined = defined or self._from_engine(name, place)
        if not defined:
            return Symbol(name)
        defined = [one for one in defined if one.place.file == place.file] or defined
        if len({one[1:] for one in defined}) > 1:
            raise Unknown
        constant = defined[0]
        if constant not in self._values:
            if constant in self._open or len(self._open) > _LONGEST_CHAIN:
                raise Unknown
            self._open.add(constant)
            try:
                self._values[constant] = self._value(constant)
            except (Unknown, RecursionError):
                self._values[constant] = Unknown
            self._open.discard(constant)
        if self._values[constant] is Unknown:
            raise Unknown
        return self._values[constant]

    def _from_engine(self, name: str, place: Place) -> list[Constant]:
        """A native gameplay tag, or an entry of one of the engine's enums."""
        tags, entries = self.found.native_tags, self.found.engine_entries
        found = next((tags[full] for full in place.candidates(name) if full in tags), entries.get(name))
        return [found] if found else []

    def localized(self, value: Any, place: Place) -> Any:
        """With each LOCTEXT as the NSLOCTEXT that it stands for."""
        if not isinstance(value, Call):
            return value
        if value.name != "LOCTEXT":
            return value._replace(arguments=tuple(self.localized(one, place) for one in value.arguments))
        above = [text for line, text in self.found.text_namespaces.get(place.file, ()) if line <= place.line]
        if not above:  # It may be that of a header which this file includes.
            return Call("NSLOCTEXT", (self.constant("LOCTEXT_NAMESPACE", place), *value.arguments))
        return Call("NSLOCTEXT", (evaluate(expression(above[-1] or ""), self.lookup_at(place)), *value.arguments))

    def _value(self, constant: Constant) -> Any:
        value = cast(constant.type, evaluate(expression(constant.expression or ""), self.lookup_at(constant.place)))
        value = self.localized(value, constant.place)
        if constant.entry:
            return Entry.of(constant.entry, int(number(value)) + constant.offset)
        return value._replace(name=constant.type.name) if isinstance(value, Call) and not value.name else value

    def unaliased(self, type_: CppType, place: Place) -> CppType:
        aliases = self.found.aliases
        for _ in range(_LONGEST_CHAIN):
            target = next((aliases[full] for full in place.candidates(type_.name) if full in aliases), None)
            if target is None or type_.name in self.found.types:
                break
            type_ = target._replace(pointers=target.pointers + type_.pointers)
        return type_

    def declared(self, name: str) -> Class | Enum | None:
        """The engine's names are unique without their namespaces. An old enum is named by its namespace."""
        *outer, last = name.split("::")
        namespace = self.found.types.get(outer[-1]) if outer else None
        return namespace if isinstance(namespace, Enum) else self.found.types.get(last)
