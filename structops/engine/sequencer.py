"""Native structs of level sequences and widget animations."""

from typing import Any

from archives.errors import DecodeError, within
from archives.memory import Reader, Writer
from archives.versions import has_change
from structops.core.catalog import PropertySite
from structops.core.kind import Kind, Strategies
from structops.core.opaque import Opaque
from structops.core.type_name import TypeName
from structops.engine import changes
from structops.engine.instanced import InstancedStruct, InstancedStructKind
from structops.engine.parts import (
    BOOL,
    BYTE,
    BYTES,
    DOUBLE,
    FLOAT,
    GUID,
    INT,
    NAME,
    OBJECT,
    SOFT_PATH,
    STRING,
    UINT,
    Part,
    changed_in,
    fixed,
    listed,
    properties,
)
from structops.engine.versioned import MOVIE_SCENE, ChosenField, VersionedField, VersionedRecord
from structops.kinds.structs import NATIVES, Native

FRAME_RATE = VersionedRecord("FrameRate", numerator=INT, denominator=INT)
_RANGE = VersionedRecord("MovieSceneFrameRange", lower_type=BYTE, lower=INT, upper_type=BYTE, upper=INT)


class _InlineValueKind(InstancedStructKind):
    """A struct after the path of its type as a string, with no size. An empty string stands for none."""

    def read(self, ar: Reader) -> InstancedStruct:
        start = ar.pos
        if not (path := ar.string()):
            return self.zero()
        if not path.startswith("/"):
            raise DecodeError("this is not the path of a struct", offset=start)
        with within(".Value"):
            return InstancedStruct(path, self.struct_kind(path).read(ar))

    def write(self, ar: Writer, value: InstancedStruct) -> None:
        value = self.own(value)
        ar.string("" if value.value is None else value.struct)
        if type(value.value) is Opaque:
            ar.buffer += value.value.data
        else:
            self._inside(value.struct, value.value, lambda kind, inner: kind.write(ar, kind.own(inner)))

    def strategy(self, st: Strategies, depth: int) -> Any:
        return st.builds(self.zero)


def _channel(name: str, real: str, key_size: int) -> None:
    """Its keys are copied from memory, with their padding, after the size of one."""
    key = VersionedRecord(
        "MovieSceneKey",
        value=real,
        arrive_tangent=FLOAT,
        leave_tangent=FLOAT,
        arrive_tangent_weight=FLOAT,
        leave_tangent_weight=FLOAT,
        tangent_weight_mode=BYTE,
        padding1=BYTE,
        padding2="UInt16Property",
        interp_mode=BYTE,
        tangent_mode=BYTE,
        padding3="UInt16Property",
    )
    other_size = f"the keys of this {name} are not of the usual size"
    VersionedRecord(
        name,
        pre_infinity_extrap=BYTE,
        post_infinity_extrap=BYTE,
        time_size=fixed(INT, 4, other_size),
        times=listed(INT),
        value_size=fixed(INT, key_size, other_size),
        values=listed(key),
        default_value=real,
        has_default_value=BOOL,
        tick_resolution=FRAME_RATE,
        show_curve=VersionedField(BOOL, since=changes.SHOW_CURVE),
    ).register(MOVIE_SCENE, since=changes.NATIVE_CHANNELS)


def _tree(name: str, item: Part) -> None:
    node = VersionedRecord("TreeNode", range=_RANGE, parent_children=INT, parent_index=INT, children=INT, data=INT)
    entries = listed(VersionedRecord("TreeEntry", start_index=INT, size=INT, capacity=INT))
    VersionedRecord(
        name, root=node, child_entries=entries, child_nodes=listed(node), data_entries=entries, data=listed(item)
    ).register(MOVIE_SCENE)


def _lone_key(name: str, real: str) -> None:
    """A key outside a native channel. When channels became native, its fields took their order."""
    tangents = dict.fromkeys(("arrive_tangent", "leave_tangent"), FLOAT)
    weights = dict.fromkeys(("arrive_tangent_weight", "leave_tangent_weight"), FLOAT)
    modes = dict.fromkeys(("interp_mode", "tangent_mode"), BYTE)
    old = VersionedRecord(name, value=real, **modes, **tangents, tangent_weight_mode=BYTE, **weights)
    new = VersionedRecord(name, value=real, **tangents, **weights, tangent_weight_mode=BYTE, **modes, padding=BYTE)

    def make(type_name: TypeName, site: PropertySite) -> Kind[Any]:
        return (new if has_change(site.catalog.versions, changes.NATIVE_CHANNELS) else old).kind(type_name, site)

    NATIVES[name] = Native([MOVIE_SCENE], make, since=changes.NATIVE_KEYS)


_RANGE.register(MOVIE_SCENE)
_channel("MovieSceneFloatChannel", FLOAT, 28)
_channel("MovieSceneDoubleChannel", DOUBLE, 32)
_lone_key("MovieSceneFloatValue", FLOAT)
_lone_key("MovieSceneDoubleValue", DOUBLE)
_tree("MovieSceneEvaluationFieldEntityTree", VersionedRecord("EntityIndices", entity_index=INT, meta_data_index=INT))
_tree("MovieSceneTrackFieldData", UINT)
_COUNTER = VersionedField(
    properties("MovieSceneWarpCounter"), since=changes.WARP_COUNTER, before=changes.NO_WARP_COUNTER
)
_tree(
    "MovieSceneSubSequenceTree",
    VersionedRecord("SubSequenceEntry", sequence_id=UINT, flags=BYTE, warp_counter=_COUNTER),
)
_tree(
    "MovieSceneSubSectionFieldData", VersionedRecord("SubSectionData", section=OBJECT, object_binding=GUID, flags=BYTE)
)
_SECTION = properties("SectionEvaluationData")
_tree("SectionEvaluationDataTree", _SECTION)
_TIME = changed_in(changes.FRAME_NUMBERS, FLOAT, INT)
VersionedRecord(
    "MovieSceneSegment",
    range=VersionedRecord("SegmentRange", lower_type=BYTE, lower=_TIME, upper_type=BYTE, upper=_TIME),
    id=VersionedField(INT, since=changes.SEGMENT_IDS),
    allow_empty=VersionedField(BOOL, since=changes.SEGMENT_IDS),
    impls=listed(_SECTION),
).register(MOVIE_SCENE)
VersionedRecord(
    "MovieSceneGenerationLedger",
    track_reference_counts=listed(VersionedRecord("TrackReferenceCount", track=UINT, count=INT)),
    track_signatures=listed(VersionedRecord("TrackSignature", signature=GUID, tracks=listed(UINT))),
).register(MOVIE_SCENE)

# EMovieSceneTimeWarpType
_WARPS: dict[int | None, Part | None] = {None: None, 0: DOUBLE, 1: OBJECT, 3: properties("FrameRate")}
for _type, _name in {2: "FixedFrame", 4: "Loop", 5: "Clamp", 6: "LoopFloat", 7: "ClampFloat"}.items():
    _WARPS[_type] = properties(f"MovieSceneTimeWarp{_name}")
VersionedRecord(
    "MovieSceneTimeWarpVariant",
    is_literal=BOOL,
    play_rate=VersionedField(DOUBLE, when=lambda warp: warp.is_literal),
    type=VersionedField(BYTE, when=lambda warp: not warp.is_literal),
    value=ChosenField(lambda warp: None if warp.is_literal else warp.type, _WARPS.__getitem__),
).register(MOVIE_SCENE)

_LOCATORS = {
    "subobj": "SubObjectLocator",
    "actor": "DirectPathObjectLocator",
    "animinst": "AnimInstanceLocatorFragment",
    "ls_lazy_obj_ptr": "LegacyLazyObjectPtrFragment",
}
VersionedRecord(
    "UniversalObjectLocatorFragment",
    type=NAME,
    payload=ChosenField(
        lambda fragment: fragment.type.lower(),
        lambda name: None if name in ("", "none") else properties(_LOCATORS.get(name, f"Locator_{name}")),
    ),
).register("/Script/UniversalObjectLocator")
VersionedRecord(
    "MovieSceneEventParameters", struct_type=changed_in(changes.SOFT_EVENT_TYPES, OBJECT, SOFT_PATH), struct_bytes=BYTES
).register("/Script/MovieSceneTracks")
VersionedRecord(
    "LevelSequenceObjectReferenceMap",
    references=listed(VersionedRecord("ObjectReference", binding=GUID, object_id=GUID, object_path=STRING)),
).register("/Script/LevelSequence")
for _name in ("MovieSceneEvalTemplatePtr", "MovieSceneTrackImplementationPtr", "MovieSceneSequenceInstanceDataPtr"):
    NATIVES[_name] = Native([MOVIE_SCENE], _InlineValueKind)
