"""Native structs of level sequences and widget animations."""

from typing import Any

from archives.errors import DecodeError, within
from archives.memory import Reader, Writer
from structops.core.kind import Strategies
from structops.core.opaque import Opaque
from structops.engine.instanced import InstancedStruct, InstancedStructKind
from structops.engine.versioned import (
    BOOL,
    BYTE,
    FLOAT,
    INT,
    MOVIE_SCENE,
    STRING,
    UINT,
    Part,
    VersionedField,
    VersionedRecord,
    fixed,
    listed,
    properties,
)
from structops.kinds.structs import NATIVES, Native

_DOUBLE, _GUID = "DoubleProperty", "StructProperty(Guid)"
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
        show_curve=VersionedField(BOOL, since=(5, 0)),
    ).register(MOVIE_SCENE)


def _tree(name: str, item: Part) -> None:
    node = VersionedRecord("TreeNode", range=_RANGE, parent_children=INT, parent_index=INT, children=INT, data=INT)
    entries = listed(VersionedRecord("TreeEntry", start_index=INT, size=INT, capacity=INT))
    VersionedRecord(
        name, root=node, child_entries=entries, child_nodes=listed(node), data_entries=entries, data=listed(item)
    ).register(MOVIE_SCENE)


_RANGE.register(MOVIE_SCENE)
_channel("MovieSceneFloatChannel", FLOAT, 28)
_channel("MovieSceneDoubleChannel", _DOUBLE, 32)
# A key stands alone only in the older channels, which are tagged.
VersionedRecord(
    "MovieSceneFloatValue",
    value=FLOAT,
    interp_mode=BYTE,
    tangent_mode=BYTE,
    arrive_tangent=FLOAT,
    leave_tangent=FLOAT,
    tangent_weight_mode=BYTE,
    arrive_tangent_weight=FLOAT,
    leave_tangent_weight=FLOAT,
).register(MOVIE_SCENE)
_tree("MovieSceneEvaluationFieldEntityTree", VersionedRecord("EntityIndices", entity_index=INT, meta_data_index=INT))
_tree("MovieSceneTrackFieldData", UINT)
_COUNTER = VersionedField(properties("MovieSceneWarpCounter"), since=(4, 27))
_tree(
    "MovieSceneSubSequenceTree",
    VersionedRecord("SubSequenceEntry", sequence_id=UINT, flags=BYTE, warp_counter=_COUNTER),
)
VersionedRecord(
    "MovieSceneTimeWarpVariant",
    is_literal=fixed(BOOL, True, "the layout of a time warp that is not a plain rate is not known"),
    play_rate=_DOUBLE,
).register(MOVIE_SCENE)
VersionedRecord(
    "MovieSceneEventParameters", struct_type="SoftObjectProperty", struct_bytes="ArrayProperty(ByteProperty)"
).register("/Script/MovieSceneTracks")
VersionedRecord(
    "LevelSequenceObjectReferenceMap",
    references=listed(VersionedRecord("ObjectReference", binding=_GUID, object_id=_GUID, object_path=STRING)),
).register("/Script/LevelSequence")
for _name in ("MovieSceneEvalTemplatePtr", "MovieSceneTrackImplementationPtr"):
    NATIVES[_name] = Native([MOVIE_SCENE], _InlineValueKind)
