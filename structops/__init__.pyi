from archives.containers.access import aes_key as aes_key
from archives.errors import (
    DecodeError as DecodeError,
    EncodeError as EncodeError,
    Error as Error,
    SchemaError as SchemaError,
)
from archives.guid import Guid as Guid
from archives.limits import limits as limits
from archives.save_header import SaveHeader as SaveHeader
from archives.versions import CustomVersion as CustomVersion
from archives.wrappers.base import (
    RepackWarning as RepackWarning,
    Wrapper as Wrapper,
    register_wrapper as register_wrapper,
)
from structops.classes.base import Object as Object, Package as Package, Struct as Struct
from structops.classes.engine_structs import (
    DataTableRowHandle as DataTableRowHandle,
    GameplayTag as GameplayTag,
    Key as Key,
    PerPlatformBool as PerPlatformBool,
    PerPlatformFloat as PerPlatformFloat,
    PerPlatformInt as PerPlatformInt,
    PrimaryAssetId as PrimaryAssetId,
    PrimaryAssetType as PrimaryAssetType,
    Transform as Transform,
)
from structops.classes.functions.function import (
    FunctionFlag as FunctionFlag,
    function as function,
    process_event as process_event,
)
from structops.classes.introspection import declared_types as declared_types, reflect as reflect
from structops.classes.operations import (
    clear as clear,
    copy as copy,
    default_of as default_of,
    export_text as export_text,
    find_object as find_object,
    from_bytes as from_bytes,
    from_json as from_json,
    identical as identical,
    import_text as import_text,
    new_object as new_object,
    serialize as serialize,
    to_bytes as to_bytes,
    to_json as to_json,
)
from structops.config.core_redirects import read_redirects as read_redirects
from structops.core.bag import Bag as Bag, StaticArray as StaticArray
from structops.core.kind import Kind as Kind
from structops.core.opaque import Opaque as Opaque, Problem as Problem
from structops.core.paths import PathError as PathError
from structops.core.port_flags import PortFlags as PortFlags
from structops.core.text_cursor import Cursor as Cursor
from structops.engine.geometry import (
    Box as Box,
    Box2D as Box2D,
    Color as Color,
    IntPoint as IntPoint,
    IntVector as IntVector,
    IntVector4 as IntVector4,
    LinearColor as LinearColor,
    Matrix as Matrix,
    Plane as Plane,
    Quat as Quat,
    Rotator as Rotator,
    Vector as Vector,
    Vector2D as Vector2D,
    Vector4 as Vector4,
)
from structops.engine.ids_and_keys import (
    FrameNumber as FrameNumber,
    RichCurveKey as RichCurveKey,
    UniqueNetIdRepl as UniqueNetIdRepl,
)
from structops.engine.instanced import InstancedStruct as InstancedStruct
from structops.engine.time import DateTime as DateTime, Timespan as Timespan
from structops.kinds.delegates import Delegate as Delegate
from structops.kinds.maps import Map as Map
from structops.kinds.references import FieldPath as FieldPath
from structops.kinds.sets import Set as Set
from structops.kinds.text_values import FormatArgument as FormatArgument, NumberFormat as NumberFormat, Text as Text
from structops.migrations.conversion import MismatchedTag as MismatchedTag
from structops.migrations.steps import migration as migration
from structops.packages.datatable.table import export_table as export_table, import_table as import_table
from structops.packages.export import Export as Export
from structops.packages.json_format import package_from_json as package_from_json, package_to_json as package_to_json
from structops.packages.package import PackageFile as PackageFile, read_package as read_package
from structops.packages.unversioned.mappings import Mappings as Mappings
from structops.packages.unversioned.usmap import read_usmap as read_usmap
from structops.profiles.profile import Profile as Profile
from structops.projects.project import Project as Project, open_project as open_project
from structops.redirects import Redirects as Redirects
from structops.reflection.fields import (
    As as As,
    Double as Double,
    Float as Float,
    GameplayTagContainer as GameplayTagContainer,
    Int8 as Int8,
    Int16 as Int16,
    Int32 as Int32,
    Int64 as Int64,
    Name as Name,
    Nested as Nested,
    ObjectPath as ObjectPath,
    PropFlag as PropFlag,
    SoftObjectPath as SoftObjectPath,
    SoftObjectPtr as SoftObjectPtr,
    UInt8 as UInt8,
    UInt16 as UInt16,
    UInt32 as UInt32,
    UInt64 as UInt64,
    prop as prop,
    unreflected as unreflected,
)
from structops.reflection.garbage import ReferenceCollector as ReferenceCollector
from structops.reflection.heap import External as External, Heap as Heap, Weak as Weak, identity_of as identity_of
from structops.reflection.kinds.enums import Enum as Enum
from structops.reflection.session import Change as Change
from structops.replays.replay import Replay as Replay, read_replay as read_replay
from structops.replays.timeline import ReplayEvent as ReplayEvent
from structops.saves.graph import load_graph as load_graph, save_graph as save_graph
from structops.saves.json_format import save_from_json as save_from_json, save_to_json as save_to_json
from structops.saves.save import SaveGame as SaveGame, read_save as read_save
from structops.saves.typed import load_game as load_game, save_game as save_game
from structops.tools.containers import (
    ContainerEntry as ContainerEntry,
    extract as extract,
    list_entries as list_entries,
    pack as pack,
)
from structops.tools.diff.compare import diff as diff
from structops.tools.diff.patch import patch as patch
from structops.tools.diff.patch_format import Difference as Difference, Patch as Patch
from structops.tools.duplicate import duplicate as duplicate
from structops.tools.edit import edit as edit
from structops.tools.migrate.batch import Outcome as Outcome, migrate as migrate
from structops.tools.migrate.package import migrate_package as migrate_package
from structops.tools.plain_data import from_dict as from_dict, json_schema as json_schema, to_dict as to_dict
from structops.tools.query.views import View as View, Views as Views, select as select
from structops.tools.salvage.recover import Salvage as Salvage, salvage as salvage
from structops.tools.salvage.report import Damage as Damage
from structops.tools.schema.check import Finding as Finding, check_schema as check_schema
from structops.tools.schema.snapshot import take_snapshot as take_snapshot
from structops.tools.search.find import Match as Match, find as find
from structops.tools.search.replace import Replacement as Replacement, replace as replace
from structops.tools.sizes import Size as Size, sizes as sizes
from structops.traits.construct_hook import layout as layout
from structops.traits.flags import Trait as Trait
