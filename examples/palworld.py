"""The layouts of two of Palworld's records, so that paths, `find` and `replace` reach the ids and names in them.

The order of the fields is as palworld-save-tools (MIT) reads them. docs/reference/finding.md moves a host with these.
"""

from typing import Any

import construct as c

import structops as so
from structops import Guid, Int32


class MapModel(so.Struct, traits=so.Trait.IMMUTABLE):
    """Immutable stores the fields in order with no tags. Later versions of the game add more, which stay in `$tail`."""

    InstanceId: Guid
    ConcreteModelId: Guid
    BaseCampId: Guid
    GroupId: Guid
    Hp: Int32
    MaxHp: Int32
    Rotation: so.Quat
    Location: so.Vector
    Scale: so.Vector
    RepairWorkId: Guid
    SpawnerId: Guid
    OwnerId: Guid
    BuilderId: Guid


def _text(stored: Any, context: Any) -> str:
    return str(stored.Data.decode("utf-16-le" if stored.Length < 0 else "ascii")[:-1])


def _stored(text: str, context: Any) -> dict[str, Any]:
    data = (text + "\0" if text else "").encode("ascii" if text.isascii() else "utf-16-le")
    return {"Length": len(data) if text.isascii() else -len(data) // 2, "Data": data}


def _array(element: Any) -> Any:
    return c.PrefixedArray(c.Int32ul, element)


_GUID: Any = c.ExprAdapter(c.Bytes(16), lambda data, _: Guid.from_bytes(data), lambda guid, _: bytes(guid))
# FString: a negative length counts UTF-16 units.
_STRING = c.ExprAdapter(
    c.Struct("Length" / c.Int32sl, "Data" / c.Bytes(lambda this: max(this.Length, -2 * this.Length))), _text, _stored
)
_GUILD = c.Struct(
    "OrganizationType" / c.Byte,
    "BaseIds" / _array(_GUID),
    "BaseCampLevel" / c.Int32sl,
    "BaseCampPoints" / _array(_GUID),
    "Name" / _STRING,
    "AdminId" / _GUID,
    "Players" / _array(c.Struct("Id" / _GUID, "LastOnline" / c.Int64sl, "Name" / _STRING)),
)
# Every group starts alike. What follows in one that is no guild stays in `$tail`.
Group = c.Struct(
    "Id" / _GUID,
    "Name" / _STRING,
    "Members" / _array(c.Struct("PlayerId" / _GUID, "InstanceId" / _GUID)),
    # Optional would also write nothing for a guild with a value that does not fit, so it is only for reading.
    "Guild" / c.IfThenElse(c.this._parsing, c.Optional(_GUILD), c.If(lambda this: this.Guild is not None, _GUILD)),
)

HINTS = {
    "worldSaveData.MapObjectSaveData.Model.RawData": MapModel,
    "worldSaveData.GroupSaveDataMap.value.RawData": Group,
}
