"""Unreal Engine's struct serialization in Python: save games byte for byte, and declared structs with traits."""

from archives.errors import DecodeError, EncodeError, Error, SchemaError
from archives.guid import Guid
from archives.header import SaveHeader
from archives.limits import limits
from archives.versions import CustomVersion
from archives.wrappers.base import RepackWarning, Wrapper, register_wrapper
from structops.classes.base import Object, Package, Struct
from structops.classes.collector import ReferenceCollector
from structops.classes.common import (
    DataTableRowHandle,
    GameplayTag,
    Key,
    PerPlatformBool,
    PerPlatformFloat,
    PerPlatformInt,
    PrimaryAssetId,
    PrimaryAssetType,
    Transform,
)
from structops.classes.construct_layout import layout
from structops.classes.conversion import MismatchedTag
from structops.classes.enums import Enum
from structops.classes.fields import (
    As,
    Double,
    Float,
    GameplayTagContainer,
    Int8,
    Int16,
    Int32,
    Int64,
    Name,
    ObjectPath,
    PropFlag,
    SoftObjectPath,
    SoftObjectPtr,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    prop,
    unreflected,
)
from structops.classes.functions import FunctionFlag, function, process_event
from structops.classes.heap import External, Heap, Weak, identity_of
from structops.classes.operations import (
    clear,
    copy,
    default_of,
    export_text,
    find_object,
    from_bytes,
    from_json,
    identical,
    import_text,
    new_object,
    serialize,
    to_bytes,
    to_json,
)
from structops.classes.redirects import Redirects
from structops.classes.reflection import declared_types, reflect
from structops.classes.session import Change
from structops.classes.steps import migration
from structops.classes.traits import Trait
from structops.config.core_redirects import read_redirects
from structops.core.bag import Bag, StaticArray
from structops.core.cursor import Cursor
from structops.core.kind import Kind
from structops.core.opaque import Opaque, Problem
from structops.core.paths import PathError
from structops.core.port_flags import PortFlags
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
from structops.kinds.text_values import FormatArgument, NumberFormat, Text
from structops.packages.document import package_from_json, package_to_json
from structops.packages.export import Export
from structops.packages.mappings import Mappings
from structops.packages.package import PackageFile, read_package
from structops.packages.table import export_table, import_table
from structops.packages.usmap import read_usmap
from structops.saves.document import save_from_json, save_to_json
from structops.saves.graph import load_graph, save_graph
from structops.saves.save import SaveGame, read_save
from structops.saves.typed import load_game, save_game
from structops.upgrade.assets import migrate_package
from structops.upgrade.bulk import Outcome, migrate
from structops.upgrade.check import Finding, check_schema
from structops.upgrade.snapshot import take_snapshot

__all__ = [
    "As",
    "Bag",
    "Box",
    "Box2D",
    "Change",
    "Color",
    "Cursor",
    "CustomVersion",
    "DataTableRowHandle",
    "DateTime",
    "DecodeError",
    "Delegate",
    "Double",
    "EncodeError",
    "Enum",
    "Error",
    "Export",
    "External",
    "FieldPath",
    "Finding",
    "Float",
    "FormatArgument",
    "FrameNumber",
    "FunctionFlag",
    "GameplayTag",
    "GameplayTagContainer",
    "Guid",
    "Heap",
    "InstancedStruct",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "IntPoint",
    "IntVector",
    "IntVector4",
    "Key",
    "Kind",
    "LinearColor",
    "Map",
    "Mappings",
    "Matrix",
    "MismatchedTag",
    "Name",
    "NumberFormat",
    "Object",
    "ObjectPath",
    "Opaque",
    "Outcome",
    "Package",
    "PackageFile",
    "PathError",
    "PerPlatformBool",
    "PerPlatformFloat",
    "PerPlatformInt",
    "Plane",
    "PortFlags",
    "PrimaryAssetId",
    "PrimaryAssetType",
    "Problem",
    "PropFlag",
    "Quat",
    "Redirects",
    "ReferenceCollector",
    "RepackWarning",
    "RichCurveKey",
    "Rotator",
    "SaveGame",
    "SaveHeader",
    "SchemaError",
    "Set",
    "SoftObjectPath",
    "SoftObjectPtr",
    "StaticArray",
    "Struct",
    "Text",
    "Timespan",
    "Trait",
    "Transform",
    "UInt8",
    "UInt16",
    "UInt32",
    "UInt64",
    "UniqueNetIdRepl",
    "Vector",
    "Vector2D",
    "Vector4",
    "Weak",
    "Wrapper",
    "check_schema",
    "clear",
    "copy",
    "declared_types",
    "default_of",
    "export_table",
    "export_text",
    "find_object",
    "from_bytes",
    "from_json",
    "function",
    "identical",
    "identity_of",
    "import_table",
    "import_text",
    "layout",
    "limits",
    "load_game",
    "load_graph",
    "migrate",
    "migrate_package",
    "migration",
    "new_object",
    "package_from_json",
    "package_to_json",
    "process_event",
    "prop",
    "read_package",
    "read_redirects",
    "read_save",
    "read_usmap",
    "reflect",
    "register_wrapper",
    "save_from_json",
    "save_game",
    "save_graph",
    "save_to_json",
    "serialize",
    "take_snapshot",
    "to_bytes",
    "to_json",
    "unreflected",
]
