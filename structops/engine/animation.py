"""Native structs of animations and curves."""

from structops.engine import changes
from structops.engine.parts import (
    BYTE,
    BYTES,
    FLOAT,
    GUID,
    INT,
    NAME,
    SHORT,
    SOFT_PATH,
    STRING,
    UINT,
    Part,
    fixed,
    listed,
    properties,
    short_name,
)
from structops.engine.versioned import ENGINE, ChosenField, VersionedField, VersionedRecord, in_editor


def structs_at(path_and_count: tuple[str, int]) -> Part | None:
    """That many property lists of the struct at a path, unless the path is empty."""
    path, count = path_and_count
    return None if path in ("", "None") else listed(properties(short_name(path)), count)


_OTHER_SIZE = "the keys of this track are not of the usual size"
VersionedRecord(
    "RawAnimSequenceTrack",
    pos_key_size=fixed(INT, 12, _OTHER_SIZE),
    pos_keys=listed("StructProperty(Vector3f)"),
    rot_key_size=fixed(INT, 16, _OTHER_SIZE),
    rot_keys=listed("StructProperty(Quat4f)"),
    scale_key_size=fixed(INT, 12, _OTHER_SIZE),
    scale_keys=listed("StructProperty(Vector3f)"),
).register(ENGINE, since=changes.NATIVE_RAW_TRACKS)
VersionedRecord(
    "SmartName",
    display_name=NAME,
    uid=VersionedField(SHORT, before=changes.NO_SMART_NAME_UID),
    guid=VersionedField(GUID, before=changes.NO_SMART_NAME_GUID, only_in=in_editor),
).register(ENGINE)
VersionedRecord("SimpleCurveKey", time=FLOAT, value=FLOAT).register(ENGINE)
VersionedRecord("StringCurveKey", time=FLOAT, value=STRING).register(ENGINE)
VersionedRecord(
    "CompressedRichCurve",
    compression_format=BYTE,
    key_time_compression_format=BYTE,
    pre_infinity_extrap=BYTE,
    post_infinity_extrap=BYTE,
    # The number of keys, or the bits of a constant curve's float.
    constant_value_num_keys=UINT,
    compressed_keys=BYTES,
).register(ENGINE)
VersionedRecord(
    "AnimationAttributeIdentifier", name=NAME, bone_name=NAME, bone_index=INT, script_struct_path=SOFT_PATH
).register(ENGINE)
VersionedRecord(
    "AttributeCurve",
    times=listed(FLOAT),
    script_struct_path=SOFT_PATH,
    values=ChosenField(lambda curve: (curve.script_struct_path, len(curve.times)), structs_at),
).register(ENGINE)
