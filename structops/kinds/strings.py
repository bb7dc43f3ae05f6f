"""Strings and names."""

from typing import TYPE_CHECKING, Any

from archives.memory import Reader, Writer
from archives.strings import string_from_json, string_to_json
from structops.core.catalog import Catalog
from structops.core.json_schema import Definitions, JsonSchema
from structops.core.kind import Kind, Strategies
from structops.core.port_flags import PortFlags
from structops.core.tags import fast_paths
from structops.core.text_cursor import Cursor, quote_text
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive

_LOWER = {letter: letter + 32 for letter in range(ord("A"), ord("Z") + 1)}


def fold_case(text: str) -> str:
    return text.translate(_LOWER)


class TextualKind(Kind[str]):
    """Any kind whose values are `str`."""

    def zero(self) -> str:
        return ""

    def check(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.needs("text", value)
        return value

    def for_fast_path(self) -> tuple[Any, Any]:
        return str, None

    def to_json(self, value: str, out: JsonOutput) -> object:
        return value if out.plain else string_to_json(value)

    def from_json(self, data: object) -> str:
        return self.check(string_from_json(data, self.type.name))

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return {"type": "string"}

    def identical(self, a: str, b: str, flags: PortFlags) -> bool:
        """The engine compares strings and names without regard to the case of ASCII letters."""
        if self.check(a) == self.check(b):
            return True
        return len(a) == len(b) and PortFlags.CASE_SENSITIVE not in flags and fold_case(a) == fold_case(b)

    def copy(self, value: str) -> str:
        return value

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.text(max_size=12) | st.sampled_from(["None", 'a "b", (c)\\\n', "é", "日本😀"])

    def export_text(self, value: str, default: str | None, flags: PortFlags) -> str:
        return quote_text(self.check(value)) if flags & PortFlags.DELIMITED else self.check(value)

    def import_text(self, cursor: Cursor, current: str | None, flags: PortFlags) -> str:
        if flags & PortFlags.DELIMITED:
            return cursor.string()
        text, cursor.pos = cursor.text[cursor.pos :], len(cursor.text)
        return text


class StrKind(TextualKind, tag="StrProperty"):
    fast_path = fast_paths.TEXT

    @classmethod
    def infer(cls, value: object, catalog: Catalog) -> TypeName | None:
        return TypeName(cls.tag) if isinstance(value, str) else None

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.builds(str.__add__, super().strategy(st, depth), st.sampled_from(["", "", "", "\ud83d"]))

    def read(self, ar: Reader) -> str:
        return ar.string()

    def write(self, ar: Writer, value: str) -> None:
        ar.string(value)

    def net(self, ar: "BitArchive", value: str) -> str:
        return ar.string(value)


class Utf8StrKind(TextualKind, tag=("Utf8StrProperty", "AnsiStrProperty")):
    def strategy(self, st: Strategies, depth: int) -> Any:
        return super().strategy(st, depth).map(lambda text: text.rstrip("\0"))

    def read(self, ar: Reader) -> str:
        return ar.utf8_string()

    def write(self, ar: Writer, value: str) -> None:
        ar.utf8_string(value)

    def net(self, ar: "BitArchive", value: str) -> str:
        return ar.utf8_string(value)


class NullableKind(TextualKind):
    """A name or a path, for which the empty string and `None` both mean that there is none."""

    def zero(self) -> str:
        return "None"

    def identical(self, a: str, b: str, flags: PortFlags) -> bool:
        return super().identical(self.check(a) or "None", self.check(b) or "None", flags)


class NameKind(NullableKind, tag="NameProperty"):
    fast_path = fast_paths.TEXT

    def strategy(self, st: Strategies, depth: int) -> Any:
        return super().strategy(st, depth).map(lambda name: name or "None")

    def export_text(self, value: str, default: str | None, flags: PortFlags) -> str:
        return super().export_text("" if value == "None" and flags & PortFlags.DELIMITED else value, default, flags)

    def import_text(self, cursor: Cursor, current: str | None, flags: PortFlags) -> str:
        return super().import_text(cursor, current, flags) or "None"

    def read(self, ar: Reader) -> str:
        return ar.name()

    def write(self, ar: Writer, value: str) -> None:
        ar.name(self.check(value))

    def net(self, ar: "BitArchive", value: str) -> str:
        return ar.name(value)
