"""Satisfactory's references and native structs, and what some of its classes write after their properties."""

import re

from archives.archive import Archive
from archives.guid import Guid
from archives.memory import Reader
from structops.profiles.fields import BYTE, BYTES, FLOAT, INT, INT64, OBJECT, STRING, VECTOR, Fields, Layout

OBJECTS = "ArrayProperty(ObjectProperty)"
SAVE_VERSION = Guid("21043E2F-13E61FD6-513B9D51-3636A230")
_COLOR = "StructProperty(LinearColor)"
# The save versions that changed these layouts.
_ITEM_STATE, _LIGHTWEIGHT_VERSION, _WIDE_PLAYER_HANDLE = 43, 48, 57
# UObject::Serialize ends with a bool that says whether the object's GUID follows.
_NO_GUID = bytes(4)


def reference(ar: Archive, value: str, /) -> str:
    """A level's name and a path. As text that is `level|path`, or the path alone if it starts with its level."""
    level, mark, path = value.partition("|")
    if not mark:
        path = "" if value == "None" else value
        level = _implied_level(path)
    level, path = ar.string(level), ar.string(path)
    is_plain = level == _implied_level(path) and path != "None" and "|" not in path
    return path if is_plain else f"{level}|{path}"


def _implied_level(path: str) -> str:
    return "" if path.startswith("/") or ":" not in path else path.partition(":")[0]


def _version(fields: Fields) -> int:
    return fields.versions.custom[SAVE_VERSION]


def _inventory_item(fields: Fields) -> None:
    fields.value("ItemClass", OBJECT)
    if _version(fields) < _ITEM_STATE:
        fields.value("ItemStateActor", OBJECT)
    else:
        _optional_struct(fields, "ItemState")


def _optional_struct(fields: Fields, name: str) -> None:
    if fields.ar.boolean(not fields.loading and name in fields.bag):
        _dynamic_struct(fields.struct(name, "DynamicStruct"))


def _dynamic_struct(fields: Fields) -> None:
    fields.value("Struct", OBJECT)
    with fields.sized():
        if fields.properties(label="DynamicProperties", is_object=False):
            fields.rest()


def _client_identity(fields: Fields) -> None:
    fields.value("OfflineId", STRING)
    for account in fields.each("AccountIds", "AccountId"):
        account.values(Service=BYTE, Id=BYTES)


def _player_handle(fields: Fields) -> None:
    fields.values(ServiceProvider=BYTE, PlayerInfoTableIndex=BYTE if _version(fields) < _WIDE_PLAYER_HANDLE else INT)


NATIVES: dict[str, Layout] = {
    "InventoryItem": _inventory_item,
    "FGDynamicStruct": lambda fields: _optional_struct(fields, "Value"),
    "FluidBox": lambda fields: fields.value("Content", FLOAT),
    "RailroadTrackPosition": lambda fields: fields.values(Track=OBJECT, Offset=FLOAT, Forward=FLOAT),
    "ClientIdentityInfo": _client_identity,
    "PlayerInfoHandle": _player_handle,
    "FICFrameRange": lambda fields: fields.values(Begin=INT64, End=INT64),
}


def _conveyor_items(fields: Fields) -> None:
    for item in fields.each("Items", "ConveyorItem"):
        _inventory_item(item)
        item.value("Offset", FLOAT)


def _conveyor_chain(fields: Fields) -> None:
    fields.values(FirstConveyor=OBJECT, LastConveyor=OBJECT)
    for segment in fields.each("Segments", "ConveyorSegment"):
        segment.values(Chain=OBJECT, Conveyor=OBJECT)
        for point in segment.each("SplinePoints", "ConveyorPoint"):
            point.values(Location=VECTOR, ArriveTangent=VECTOR, LeaveTangent=VECTOR)
        segment.values(OffsetAtStart=FLOAT, StartsAtLength=FLOAT, EndsAtLength=FLOAT)
        segment.values(FirstItemIndex=INT, LastItemIndex=INT, IndexInChain=INT)
    fields.values(TotalLength=FLOAT, Capacity=INT, FirstItemIndex=INT, LastItemIndex=INT)
    _conveyor_items(fields)


def _power_line(fields: Fields) -> None:
    fields.values(Source=OBJECT, Target=OBJECT)
    if fields.present("SourceLocation", lambda ar: ar.remaining):
        fields.values(SourceLocation="StructProperty(Vector3f)", TargetLocation="StructProperty(Vector3f)")


def _circuits(fields: Fields) -> None:
    for circuit in fields.each("Circuits", "CircuitEntry"):
        circuit.values(Id=INT, Circuit=OBJECT)


def _vehicle(fields: Fields) -> None:
    for body in fields.each("Bodies", "VehicleBody"):
        body.values(Name=STRING, Position=VECTOR, Rotation="StructProperty(Quat)")
        body.values(AngularVelocity=VECTOR, LinearVelocity=VECTOR, Flags=BYTE)
    if fields.present("VehicleInFront", lambda ar: ar.remaining):
        fields.values(VehicleInFront=OBJECT, VehicleBehind=OBJECT)


def _drone(fields: Fields) -> None:
    fields.value("Unknown", INT)
    for name in ("ActiveAction", "ActionQueue"):
        for action in fields.each(name, "DroneAction"):
            action.value("Name", STRING)
            action.properties(label="DynamicProperties", is_object=False)


def _lightweight_buildables(fields: Fields) -> None:
    version = fields.value("Version", INT) if _version(fields) >= _LIGHTWEIGHT_VERSION else 1
    for buildable in fields.each("Buildables", "LightweightClass"):
        buildable.value("Class", OBJECT)
        for one in buildable.each("Instances", "LightweightInstance"):
            one.values(Transform="StructProperty(Transform3d)", Swatch=OBJECT, Material=OBJECT, Pattern=OBJECT)
            one.values(Skin=OBJECT, PrimaryColor=_COLOR, SecondaryColor=_COLOR, PaintFinish=OBJECT)
            one.values(PatternRotation=BYTE, BuiltWithRecipe=OBJECT, BlueprintProxy=OBJECT)
            if version >= 2:
                _optional_struct(one, "TypeSpecificData")
            if version >= 3:
                _player_handle(one.struct("BuiltBy", "PlayerHandle"))


_CLASSES: list[tuple[re.Pattern[str], Layout]] = [
    (re.compile(r"\.Build_Conveyor(Belt|Lift)Mk\d+_C$"), _conveyor_items),
    (re.compile(r"\.FGConveyorChainActor"), _conveyor_chain),
    (re.compile(r"\.Build_(PowerLine|XmassLightsLine)_C$"), _power_line),
    (re.compile(r"\.BP_CircuitSubsystem_C$"), _circuits),
    (re.compile(r"\.BP_Game(State|Mode)_C$"), lambda fields: fields.value("Players", OBJECTS)),
    (re.compile(r"/Buildable/Vehicle/"), _vehicle),
    (re.compile(r"\.BP_DroneTransport_C$"), _drone),
    (re.compile(r"\.FGLightweightBuildableSubsystem$"), _lightweight_buildables),
]


def class_data(fields: Fields, class_path: str, prefix: str) -> None:
    """All that follows an object's properties. `prefix` starts the labels of the object's structs."""
    if not fields.present("Native", _has_more) or not (body := _layout_of(class_path)):
        fields.rest(usual=_NO_GUID)
        return
    fields.ar.raw(len(_NO_GUID), _NO_GUID)
    fields.attempt("Native", body, f"{prefix}Native")


def _has_more(ar: Reader) -> bool:
    return ar.raw(len(_NO_GUID)) == _NO_GUID and ar.remaining > 0


def _layout_of(class_path: str) -> Layout | None:
    return next((body for pattern, body in _CLASSES if pattern.search(class_path)), None)
