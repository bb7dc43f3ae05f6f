"""Native structs of meshes, cloth, fonts, effects, Blueprints and settings."""

from typing import Any

from structops.engine import changes
from structops.engine.parts import (
    BOOL,
    BYTE,
    BYTES,
    FLOAT,
    GUID,
    INT,
    NAME,
    OBJECT,
    SHORT,
    STRING,
    UINT,
    VECTOR,
    changed_in,
    fixed,
    listed,
    properties,
)
from structops.engine.versioned import ENGINE, VersionedField, VersionedRecord, in_editor
from structops.kinds.structs import CORE

for _name, _scalar in (("PerQualityLevelInt", INT), ("PerQualityLevelFloat", FLOAT)):
    _levels = listed(VersionedRecord("QualityValue", level=INT, value=_scalar))
    VersionedRecord(_name, cooked=BOOL, default=_scalar, per_quality=_levels).register(ENGINE)

VersionedRecord("TwoVectors", v1=VECTOR, v2=VECTOR).register(CORE)
VersionedRecord("NavAgentSelector", packed_bits=UINT).register(ENGINE)
VersionedRecord("GameplayEffectVersion", current_version=BYTE).register("/Script/GameplayAbilities")
VersionedRecord("Spline", implementation=fixed(BYTE, 0, "the layout of a Spline that is in use is not known")).register(
    ENGINE
)

_SAMPLER = VersionedRecord("WeightedRandomSampler", prob=listed(FLOAT), alias=listed(INT), total_weight=FLOAT)
VersionedRecord("SkeletalMeshSamplingLODBuiltData", sampler=_SAMPLER).register(ENGINE)
VersionedRecord(
    "SkeletalMeshSamplingRegionBuiltData",
    triangle_indices=listed(INT),
    bone_indices=listed(INT),
    sampler=_SAMPLER,
    vertices=VersionedField(listed(INT), since=changes.SAMPLED_VERTICES),
).register(ENGINE)

_SKIN_DATA = listed(
    VersionedRecord(
        "MeshToMeshVertData",
        **dict.fromkeys(("position", "normal", "tangent"), "StructProperty(Vector4f)"),
        source_mesh_vert_indices=listed(SHORT, 4),
        weight=FLOAT,
        padding=UINT,
    )
)
for _name in ("ClothLODData", "ClothLODDataCommon"):
    VersionedRecord(
        _name, properties=properties(_name), transition_up_skin_data=_SKIN_DATA, transition_down_skin_data=_SKIN_DATA
    ).register("/Script/ClothingSystemRuntimeCommon", "/Script/ClothingSystemRuntime")
VersionedRecord(
    "ClothTetherData",
    properties=properties("ClothTetherData"),
    tethers=listed(listed(VersionedRecord("Tether", start=INT, end=INT, length=FLOAT))),
).register("/Script/ClothingSystemRuntimeCommon")

VersionedRecord(
    "FontCharacter", start_u=INT, start_v=INT, u_size=INT, v_size=INT, texture_index=BYTE, vertical_offset=INT
).register(ENGINE)


def _has_no_face(font: Any) -> bool:
    return bool(font.cooked) and font.font_face_asset in ("", "None")


VersionedRecord(
    "FontData",
    cooked=BOOL,
    font_face_asset=VersionedField(OBJECT, when=lambda font: font.cooked),
    font_filename=VersionedField(STRING, when=_has_no_face),
    hinting=VersionedField(BYTE, when=_has_no_face),
    loading_policy=VersionedField(BYTE, when=_has_no_face),
    sub_face_index=VersionedField(INT, when=lambda font: font.cooked, since=changes.SUB_FACE_INDEX),
    properties=VersionedField(properties("FontData"), when=lambda font: not font.cooked),
).register("/Script/SlateCore", since=changes.NATIVE_FONT_DATA)

_VARIABLE = {"name": NAME, "type_def": properties("NiagaraTypeDefinition")}
VersionedRecord("NiagaraVariableBase", **_VARIABLE).register("/Script/Niagara")
VersionedRecord("NiagaraDataChannelVariable", **_VARIABLE).register("/Script/Niagara")
VersionedRecord("NiagaraVariable", **_VARIABLE, var_data=BYTES).register("/Script/Niagara")
VersionedRecord("NiagaraVariableWithOffset", **_VARIABLE, offset=INT).register("/Script/Niagara")
_VARIADIC = VersionedField(
    listed(VersionedRecord("NiagaraVariableReference", name=NAME, underlying_type=OBJECT)), since=changes.VARIADIC_LISTS
)
_FUNCTION = VersionedRecord(
    "NiagaraGeneratedFunction",
    definition_name=NAME,
    instance_name=STRING,
    specifiers=listed(VersionedRecord("Specifier", key=NAME, value=NAME)),
    variadic_inputs=_VARIADIC,
    variadic_outputs=_VARIADIC,
    misc_usage_bit_mask=VersionedField(SHORT, since=changes.USAGE_MASK),
)
VersionedRecord(
    "NiagaraDataInterfaceGPUParamInfo",
    hlsl_symbol=STRING,
    class_name=STRING,
    generated_functions=VersionedField(listed(_FUNCTION), since=changes.GENERATED_FUNCTIONS),
).register("/Script/NiagaraShader")

_CATEGORY, _MAP = changed_in(changes.PINS_STORE_NAMES, STRING, NAME), 3
_TERMINAL = VersionedRecord(
    "EdGraphTerminalType",
    category=_CATEGORY,
    sub_category=_CATEGORY,
    sub_category_object=OBJECT,
    is_const=BOOL,
    is_weak_pointer=BOOL,
    is_object_wrapper=VersionedField(BOOL, since=changes.WRAPPER_PINS),
)
VersionedRecord(
    "EdGraphPinType",
    category=_CATEGORY,
    sub_category=_CATEGORY,
    sub_category_object=OBJECT,
    container_type=VersionedField(BYTE, since=changes.PIN_CONTAINER_TYPE),
    is_map=VersionedField(BOOL, since=changes.MAP_PINS, before=changes.PIN_CONTAINER_TYPE),
    value_type=VersionedField(
        _TERMINAL, when=lambda pin: pin.is_map or pin.container_type == _MAP, since=changes.MAP_PINS
    ),
    is_set=VersionedField(BOOL, since=changes.MAP_PINS, before=changes.PIN_CONTAINER_TYPE),
    is_array=VersionedField(BOOL, before=changes.PIN_CONTAINER_TYPE),
    is_reference=BOOL,
    is_weak_pointer=BOOL,
    member_parent=VersionedField(OBJECT, since=changes.PIN_MEMBER),
    member_name=VersionedField(NAME, since=changes.PIN_MEMBER),
    member_guid=VersionedField(GUID, since=changes.PIN_MEMBER),
    is_const=VersionedField(BOOL, since=changes.CONST_PINS),
    is_object_wrapper=VersionedField(BOOL, since=changes.WRAPPER_PINS),
    is_single_precision=VersionedField(BOOL, since=changes.SINGLE_PRECISION_PINS, only_in=in_editor),
).register(ENGINE, since=changes.NATIVE_PIN_TYPE)
