"""GUIDs, soft paths, gameplay tags, network ids and curve keys."""

from typing import Any

from archives.errors import EncodeError
from archives.guid import Guid
from archives.memory import Reader, Writer
from archives.versions import has_change
from structops.core.catalog import PropertySite
from structops.core.kind import Kind, Strategies
from structops.core.port_flags import PortFlags
from structops.core.record import Record, RecordKind
from structops.core.text_cursor import Cursor, bracket, quote_text
from structops.core.type_name import TypeName
from structops.engine import changes
from structops.engine.parts import INT, NAME, STRING
from structops.engine.register import native_record
from structops.engine.versioned import ENGINE
from structops.kinds.arrays import ListKind
from structops.kinds.containers import import_each
from structops.kinds.references import GuidKind, SoftObjectKind
from structops.kinds.structs import CORE, NATIVES, Native


class UniqueNetIdRepl(Record):
    """A player's id in an online service. `size` is that of the service's own form of it, and 0 for no id."""

    size: int = 0
    type: str = "None"
    id: str = ""


class FrameNumber(Record):
    """FFrameNumber."""

    value: int = 0


class RichCurveKey(Record):
    """FRichCurveKey."""

    interp_mode: int = 0
    tangent_mode: int = 0
    tangent_weight_mode: int = 0
    time: float = 0.0
    value: float = 0.0
    arrive_tangent: float = 0.0
    arrive_tangent_weight: float = 0.0
    leave_tangent: float = 0.0
    leave_tangent_weight: float = 0.0


class NetIdKind(RecordKind[UniqueNetIdRepl]):
    def __init__(self, type_name: TypeName, site: PropertySite, record: Any, fields: dict[str, Kind[Any]]) -> None:
        """An old id has no type. In a save, where sizes tell the two forms apart, that one is tried second."""
        versions = site.catalog.versions
        if versions.policies and not has_change(versions, changes.TYPED_NET_IDS):
            fields.pop("type", None)
        super().__init__(type_name, site, record, fields)

    def read(self, ar: Reader) -> UniqueNetIdRepl:
        if ar.i32() == 0:
            return UniqueNetIdRepl()
        ar.pos -= 4
        return super().read(ar)

    def write(self, ar: Writer, value: UniqueNetIdRepl) -> None:
        value = self.check(value)
        if value.size:
            super().write(ar, value)
        elif value == UniqueNetIdRepl():
            ar.i32(0)
        else:
            raise EncodeError("an id with a size of 0 is not stored", hint="give its size too")

    def strategy(self, st: Strategies, depth: int) -> Any:
        return super().strategy(st, depth).map(lambda net_id: net_id if net_id.size else UniqueNetIdRepl())


class TagContainerKind(ListKind):
    """FGameplayTagContainer, as a list of the tags' names."""

    def __init__(self, type_name: TypeName, site: PropertySite) -> None:
        super().__init__(type_name, site, site.plain("NameProperty"))

    def export_text(self, value: Any, default: Any, flags: PortFlags) -> str:
        tags = [f"(TagName={quote_text(name)})" for name in self.check(value)]
        return f"(GameplayTags={bracket(tags) if tags else ''})"

    def import_text(self, cursor: Cursor, current: Any, flags: PortFlags) -> Any:
        def read_tag() -> str:
            names = [cursor.string() for _ in cursor.fields()] if cursor.peek() == "(" else [cursor.string()]
            return names[0] if names else "None"

        # ParentTags, which old files list too, follows from the tags.
        lists = {name.lower(): import_each(cursor, read_tag) for name, _ in cursor.fields()}
        if not lists.keys() <= {"gameplaytags", "parenttags"}:
            raise cursor.error("a tag container has only the field GameplayTags")
        return lists.get("gameplaytags", current or [])


NATIVES["Guid"] = Native([CORE], GuidKind, Guid)
for _name in ("SoftObjectPath", "SoftClassPath", "StringAssetReference", "StringClassReference"):
    NATIVES[_name] = Native([CORE], SoftObjectKind)
NATIVES["GameplayTagContainer"] = Native(["/Script/GameplayTags"], TagContainerKind)
native_record(
    "UniqueNetIdRepl",
    UniqueNetIdRepl,
    [INT, NAME, STRING],
    package=ENGINE,
    other_widths=["UniqueNetIdString"],
    kind=NetIdKind,
)
native_record("UniqueNetIdString", UniqueNetIdRepl, [INT, STRING], package=ENGINE, order=["size", "id"], kind=NetIdKind)
native_record("FrameNumber", FrameNumber, "IntProperty")
native_record("RichCurveKey", RichCurveKey, ["ByteProperty"] * 3 + ["FloatProperty"] * 6, package=ENGINE)
