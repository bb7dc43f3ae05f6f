"""GUIDs, soft paths, gameplay tags, network ids and curve keys."""

from typing import Any

from archives.errors import EncodeError
from archives.guid import Guid
from archives.memory import Reader, Writer
from structops.core.catalog import Site
from structops.core.kind import Kind
from structops.core.record import Record, RecordKind
from structops.core.type_name import TypeName
from structops.engine.register import native_record
from structops.kinds.arrays import ListKind
from structops.kinds.references import GuidKind, SoftObjectKind
from structops.kinds.structs import CORE, NATIVES, Native

_ENGINE = "/Script/Engine"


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


def _tag_container(type_name: TypeName, site: Site) -> Kind[Any]:
    return ListKind(type_name, site, site.plain("NameProperty"))


NATIVES["Guid"] = Native([CORE], GuidKind, Guid)
for _name in ("SoftObjectPath", "SoftClassPath", "StringAssetReference", "StringClassReference"):
    NATIVES[_name] = Native([CORE], SoftObjectKind)
NATIVES["GameplayTagContainer"] = Native(["/Script/GameplayTags"], _tag_container)
native_record(
    "UniqueNetIdRepl", UniqueNetIdRepl, ["IntProperty", "NameProperty", "StrProperty"], package=_ENGINE, kind=NetIdKind
)
native_record("FrameNumber", FrameNumber, "IntProperty")
native_record("RichCurveKey", RichCurveKey, ["ByteProperty"] * 3 + ["FloatProperty"] * 6, package=_ENGINE)
