"""Strings and names."""

from typing import Any

from archives.memory import Reader, Writer
from archives.strings import string_from_json, string_to_json
from structops.core.catalog import Catalog
from structops.core.json_types import JsonOutput
from structops.core.kind import Kind
from structops.core.type_name import TypeName


class TextualKind(Kind[str]):
    """Any kind whose values are `str`."""

    def zero(self) -> str:
        return ""

    def check(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.needs("text", value)
        return value

    def to_json(self, value: str, out: JsonOutput) -> object:
        return value if out.plain else string_to_json(value)

    def from_json(self, data: object) -> str:
        return self.check(string_from_json(data, self.type.name))


class StrKind(TextualKind, tag="StrProperty"):
    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        return TypeName(cls.tag) if isinstance(value, str) else None

    def read(self, ar: Reader) -> str:
        return ar.string()

    def write(self, ar: Writer, value: str) -> None:
        ar.string(value)


class Utf8StrKind(TextualKind, tag=("Utf8StrProperty", "AnsiStrProperty")):
    def read(self, ar: Reader) -> str:
        return ar.utf8_string()

    def write(self, ar: Writer, value: str) -> None:
        ar.utf8_string(value)


class NameKind(TextualKind, tag="NameProperty"):
    def zero(self) -> str:
        return "None"

    def read(self, ar: Reader) -> str:
        return ar.name()

    def write(self, ar: Writer, value: str) -> None:
        ar.name(self.check(value))
