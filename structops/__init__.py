"""Unreal Engine's struct serialization in Python: read, edit and write save games byte for byte."""

from archives.errors import DecodeError, EncodeError, Error, SchemaError
from archives.guid import Guid
from archives.wrappers.base import RepackWarning, Wrapper, register_wrapper
from structops.core.bag import Bag, StaticArray
from structops.core.kind import Kind
from structops.core.opaque import Opaque, Problem
from structops.core.paths import PathError
from structops.engine.geometry import (
    Box,
    Box2D,
    Color,
    IntPoint,
    IntVector,
    IntVector4,
    LinearColor,
    Matrix,
    Plane,
    Quat,
    Rotator,
    Vector,
    Vector2D,
    Vector4,
)
from structops.engine.instanced import InstancedStruct
from structops.engine.misc import FrameNumber, RichCurveKey, UniqueNetIdRepl
from structops.engine.time import DateTime, Timespan
from structops.kinds.delegates import Delegate
from structops.kinds.maps import Map
from structops.kinds.references import FieldPath
from structops.kinds.sets import Set
from structops.kinds.text import FormatArgument, NumberFormat, Text
from structops.saves.document import save_from_json, save_to_json
from structops.saves.save import SaveGame, read_save

__all__ = [
    "Bag",
    "Box",
    "Box2D",
    "Color",
    "DateTime",
    "DecodeError",
    "Delegate",
    "EncodeError",
    "Error",
    "FieldPath",
    "FormatArgument",
    "FrameNumber",
    "Guid",
    "InstancedStruct",
    "IntPoint",
    "IntVector",
    "IntVector4",
    "Kind",
    "LinearColor",
    "Map",
    "Matrix",
    "NumberFormat",
    "Opaque",
    "PathError",
    "Plane",
    "Problem",
    "Quat",
    "RepackWarning",
    "RichCurveKey",
    "Rotator",
    "SaveGame",
    "SchemaError",
    "Set",
    "StaticArray",
    "Text",
    "Timespan",
    "UniqueNetIdRepl",
    "Vector",
    "Vector2D",
    "Vector4",
    "Wrapper",
    "read_save",
    "register_wrapper",
    "save_from_json",
    "save_to_json",
]
