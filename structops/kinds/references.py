"""References to objects and to fields. An object is always given as its path."""

from typing import TYPE_CHECKING, Any, Self

from archives.archive import as_string
from archives.errors import EncodeError
from archives.guid import Guid
from archives.lazy_pattern import lazy_pattern
from archives.memory import Reader, Writer
from archives.soft_path import join_soft_path, refuse_package, split_soft_path
from archives.strings import Spelled, string_from_json, string_to_json
from structops.core.catalog import PropertySite
from structops.core.json_schema import Definitions, JsonSchema
from structops.core.kind import Kind, Strategies
from structops.core.port_flags import PortFlags
from structops.core.record import Record, RecordKind
from structops.core.tags import fast_paths
from structops.core.text_cursor import Cursor
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.kinds.strings import NullableKind

if TYPE_CHECKING:
    from archives.bits.archive import BitArchive

_CLASS_AND_PATH = lazy_pattern(r"""[^\s'",()]+'"?([^'"]*)"?'""")
_SAMPLE_PATHS = ["None", "/Game/Maps/Town.Town", "/Game/Maps/Town.Town:PersistentLevel.Door_2", "/Script/Gäme.Héro"]


class PathKind(NullableKind):
    def _redirected(self, ar: Reader, path: str) -> str:
        """A load of declared types may have redirects for what a path names."""
        redirected: str = path if ar.context is None else ar.context.redirect_path(path)
        return redirected

    def _given_with_class(self, path: str, whole: str) -> str:
        return path

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.sampled_from(_SAMPLE_PATHS)

    def export_text(self, value: str, default: str | None, flags: PortFlags) -> str:
        return "None" if self.check(value) in ("", "None") else super().export_text(value, default, flags)

    def import_text(self, cursor: Cursor, current: str | None, flags: PortFlags) -> str:
        """A path alone, or after its class in any engine's way of quoting the two."""
        found = cursor.match(_CLASS_AND_PATH)
        text = found[0] if found else cursor.string()
        if found := _CLASS_AND_PATH.fullmatch(text):
            return self._given_with_class(found[1], text)
        return self.zero() if text in ("", "None") else text


class ObjectKind(
    PathKind, tag=("ObjectProperty", "ClassProperty", "WeakObjectProperty", "InterfaceProperty", "ObjectPtrProperty")
):
    fast_path = fast_paths.TEXT

    def zero(self) -> str:
        versions = self.site.catalog.versions
        return "" if versions.complete_type_names and not versions.policies else "None"

    def _given_with_class(self, path: str, whole: str) -> str:
        """A package's import needs its class, if it is new or has another."""
        policies = self.site.catalog.versions.policies
        if not policies or not whole.startswith("/"):
            return path
        index = policies.tables.find_object(path)
        is_known = index is not None and (index >= 0 or whole.startswith(f"{policies.tables.class_of(index)}'"))
        return path if is_known else whole

    def assign(self, old: str, new: Any) -> str:
        path = self.check(new)
        if (policies := self.site.catalog.versions.policies) and path != old:
            refuse_package(path)
            # The class corrects an import that is there already. A new one keeps it until the package is written.
            if (found := _CLASS_AND_PATH.fullmatch(path)) and path[0] == "/" and policies.tables.find_object(found[1]):
                policies.tables.add_object(path)
                return found[1]
        return path

    def read(self, ar: Reader) -> str:
        return self._redirected(ar, ar.reference())

    def write(self, ar: Writer, value: str) -> None:
        ar.reference(self.check(value))

    def net(self, ar: "BitArchive", value: str) -> str:
        path = ar.reference(self.check(value))
        return self.zero() if path == "None" else path


class GuidKind(Kind[Guid], tag="LazyObjectProperty"):
    """An FGuid. A lazy reference is the GUID of its object."""

    size = 16

    fast_path = fast_paths.GUID

    def zero(self) -> Guid:
        return Guid()

    def check(self, value: Any) -> Guid:
        if not isinstance(value, Guid | str):
            raise self.needs("a Guid or its 32 hex digits", value)
        return value if isinstance(value, Guid) else Guid(value)

    def for_fast_path(self) -> tuple[Any, Any]:
        return Guid, None

    def read(self, ar: Reader) -> Guid:
        return Guid.from_bytes(ar.raw(16))

    def write(self, ar: Writer, value: Guid) -> None:
        ar.buffer += bytes(self.check(value))

    def net(self, ar: "BitArchive", value: Guid) -> Guid:
        return ar.guid(self.check(value))

    def to_json(self, value: Guid, out: JsonOutput) -> object:
        return str(self.check(value))

    def json_schema(self, definitions: Definitions) -> JsonSchema:
        return {"type": "string", "pattern": "^[0-9A-Fa-f-]+$"}

    def identical(self, a: Guid, b: Guid, flags: PortFlags) -> bool:
        return self.check(a) == self.check(b)

    def copy(self, value: Guid) -> Guid:
        return value

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.binary(min_size=16, max_size=16).map(Guid.from_bytes)

    def export_text(self, value: Guid, default: Guid | None, flags: PortFlags) -> str:
        return str(self.check(value))

    def import_text(self, cursor: Cursor, current: Guid | None, flags: PortFlags) -> Guid:
        if cursor.peek() != "(":
            return Guid(cursor.string())
        words = dict.fromkeys("ABCD", 0)
        for name, _ in cursor.fields():
            if name.upper() not in words:
                raise cursor.error("a GUID has the fields A, B, C and D")
            words[name.upper()] = cursor.integer() % 2**32
        return Guid("".join(f"{word:08X}" for word in words.values()))


def _is_plain_path(text: str) -> bool:
    return text in ("", "None") or (text.startswith("/") and not text.endswith("'"))


class SplitPath(str):
    """A soft path whose stored parts are not the ones that splitting its text would give."""

    parts: tuple[str, ...]

    @classmethod
    def of(cls, parts: tuple[str, ...]) -> Self:
        path = cls(join_soft_path(parts))
        path.parts = parts
        return path


class SoftObjectKind(
    PathKind, tag=("SoftObjectProperty", "SoftClassProperty", "AssetObjectProperty", "AssetClassProperty")
):
    """FSoftObjectPath, as the text `/Game/Package.Asset:SubPath`. Its version stores it in one, two or three parts."""

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site)
        versions = site.catalog.versions
        self._count = 1 if type_name.name.startswith("Asset") else versions.soft_path_parts
        self._utf8 = versions.utf8_sub_paths
        self._policies = versions.policies

    def zero(self) -> str:
        return "None" if self._count > 1 else ""

    def check(self, value: Any) -> str:
        """In a package, the odd text that a file may hold is told from a user's by being a SplitPath, or listed."""
        path = super().check(value)
        if not self._policies or self._count == 1 or type(path) is not str or _is_plain_path(path):
            return path
        return path if self._policies.tables.find_soft_path(path) is not None else self._from_user(path)

    def assign(self, old: str, new: Any) -> str:
        path = self.check(new)
        return path if path == old or type(path) is not str else self._from_user(path)

    def _from_user(self, text: str) -> str:
        """The editor's Copy Reference puts the class around the path."""
        path = found[1] if (found := _CLASS_AND_PATH.fullmatch(text)) else text
        if self._policies and not _is_plain_path(path):
            raise self.needs("None or a path such as /Game/Folder/Asset.Asset", text)
        return path

    def read(self, ar: Reader) -> str:
        if ar.soft_paths:
            return self._redirected(ar, ar.soft_paths(ar, ""))
        if self._count == 1:
            return self._redirected(ar, ar.string())
        names = [ar.name() for _ in range(self._count - 1)]
        parts = (*names, ar.utf8_string() if self._utf8 else ar.string())
        text = join_soft_path(parts)
        splits_back = split_soft_path(text, self._count) == parts and Spelled not in map(type, parts)
        splits_back = splits_back and (not self._policies or _is_plain_path(text))
        return self._redirected(ar, text if splits_back else SplitPath.of(parts))

    def write(self, ar: Writer, value: str) -> None:
        if ar.soft_paths or self._count == 1:
            (ar.soft_paths or as_string)(ar, self.check(value))
            return
        parts = value.parts if isinstance(value, SplitPath) else ()
        *names, sub_path = parts if len(parts) == self._count else split_soft_path(self.check(value), self._count)
        for name in names:
            ar.name(name)
        (ar.utf8_string if self._utf8 else ar.string)(sub_path)

    def net(self, ar: "BitArchive", value: str) -> str:
        return ar.string(value)

    def to_json(self, value: str, out: JsonOutput) -> object:
        if isinstance(value, SplitPath) and not out.plain:
            return {"$parts": [string_to_json(part) for part in value.parts]}
        return super().to_json(value, out)

    def from_json(self, data: object) -> str:
        if not (isinstance(data, dict) and data.keys() == {"$parts"}):
            return super().from_json(data)
        parts = data["$parts"]
        if not isinstance(parts, list) or len(parts) != self._count or self._count == 1:
            raise EncodeError(f"a soft path in this file has {self._count} parts")
        return SplitPath.of(tuple(string_from_json(part, "a soft path") for part in parts))


class FieldPath(Record):
    """A reference to a property: its names from the innermost outwards, and the struct that owns the outermost."""

    names: list[str] = []  # noqa: RUF012  # msgspec gives each value its own list.
    owner: str = "None"


class FieldPathKind(RecordKind[FieldPath], tag="FieldPathProperty"):
    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        fields = {"names": site.plain("ArrayProperty(NameProperty)"), "owner": site.plain("ObjectProperty")}
        super().__init__(type_name, site, FieldPath, fields)

    def to_short_text(self, value: FieldPath) -> str:
        return f"{value.owner}:{'.'.join(reversed(value.names))}" if value.names else "None"

    def from_short_text(self, text: str) -> FieldPath:
        owner, _, names = text.rpartition(":")
        return FieldPath(names.split(".")[::-1], owner) if owner else self.zero()
