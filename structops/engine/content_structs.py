"""Native structs of meshes, materials, fonts, curves, effects and Blueprints."""

from typing import Any

from structops.engine.versioned import (
    BOOL,
    BYTE,
    ENGINE,
    FLOAT,
    INT,
    NAME,
    OBJECT,
    STRING,
    UINT,
    VersionedField,
    VersionedRecord,
    changed_in,
    fixed,
    listed,
    properties,
)
from structops.kinds.structs import CORE

_VECTOR = "StructProperty(Vector)"

for _name, _scalar in (("PerQualityLevelInt", INT), ("PerQualityLevelFloat", FLOAT)):
    _levels = listed(VersionedRecord("QualityValue", level=INT, value=_scalar))
    VersionedRecord(_name, cooked=BOOL, default=_scalar, per_quality=_levels).register(ENGINE)

VersionedRecord("TwoVectors", v1=_VECTOR, v2=_VECTOR).register(CORE)
VersionedRecord("NavAgentSelector", packed_bits=UINT).register(ENGINE)
VersionedRecord("SmartName", display_name=NAME).register(ENGINE)
VersionedRecord("SimpleCurveKey", time=FLOAT, value=FLOAT).register(ENGINE)
VersionedRecord("StringCurveKey", time=FLOAT, value=STRING).register(ENGINE)
VersionedRecord("GameplayEffectVersion", current_version=BYTE).register("/Script/GameplayAbilities")
VersionedRecord("Spline", implementation=fixed(BYTE, 0, "the layout of a Spline that is in use is not known")).register(
    ENGINE
)
VersionedRecord(
    "InstancedPropertyBag",
    has_data=fixed(BOOL, False, "the layout of an InstancedPropertyBag with values is not known"),
).register(CORE, "/Script/StructUtils")

_SAMPLER = VersionedRecord("WeightedRandomSampler", prob=listed(FLOAT), alias=listed(INT), total_weight=FLOAT)
VersionedRecord("SkeletalMeshSamplingLODBuiltData", sampler=_SAMPLER).register(ENGINE)
VersionedRecord(
    "SkeletalMeshSamplingRegionBuiltData",
    triangle_indices=listed(INT),
    bone_indices=listed(INT),
    sampler=_SAMPLER,
    vertices=VersionedField(listed(INT), since=(4, 20)),
).register(ENGINE)

VersionedRecord(
    "MaterialOverrideNanite",
    override_material_ref=VersionedField("SoftObjectProperty", before=(5, 3)),
    enable_override=VersionedField(BOOL, before=(5, 3)),
    cooked=VersionedField(BOOL, since=(5, 3)),
    # Before 5.3 there is no such flag, and it is None.
    override_material=VersionedField(OBJECT, when=lambda value: value.cooked is not False),
    properties=VersionedField(properties("MaterialOverrideNanite"), since=(5, 3)),
).register(ENGINE)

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
    sub_face_index=VersionedField(INT, when=lambda font: font.cooked, since=(4, 20)),
    properties=VersionedField(properties("FontData"), when=lambda font: not font.cooked),
).register("/Script/SlateCore")

_VARIABLE = {"name": NAME, "type_def": properties("NiagaraTypeDefinition")}
VersionedRecord("NiagaraVariableBase", **_VARIABLE).register("/Script/Niagara")
VersionedRecord("NiagaraDataChannelVariable", **_VARIABLE).register("/Script/Niagara")
VersionedRecord("NiagaraVariable", **_VARIABLE, var_data="ArrayProperty(ByteProperty)").register("/Script/Niagara")
VersionedRecord("NiagaraVariableWithOffset", **_VARIABLE, offset=INT).register("/Script/Niagara")

_CATEGORY, _MAP = changed_in((4, 19), STRING, NAME), 3
_TERMINAL = VersionedRecord(
    "EdGraphTerminalType",
    category=_CATEGORY,
    sub_category=_CATEGORY,
    sub_category_object=OBJECT,
    is_const=BOOL,
    is_weak_pointer=BOOL,
    is_object_wrapper=VersionedField(BOOL, since=(4, 26)),
)
VersionedRecord(
    "EdGraphPinType",
    category=_CATEGORY,
    sub_category=_CATEGORY,
    sub_category_object=OBJECT,
    container_type=VersionedField(BYTE, since=(4, 17)),
    is_map=VersionedField(BOOL, since=(4, 14), before=(4, 17)),
    value_type=VersionedField(_TERMINAL, when=lambda pin: pin.is_map or pin.container_type == _MAP, since=(4, 14)),
    is_set=VersionedField(BOOL, since=(4, 14), before=(4, 17)),
    is_array=VersionedField(BOOL, before=(4, 17)),
    is_reference=BOOL,
    is_weak_pointer=BOOL,
    member_parent=OBJECT,
    member_name=NAME,
    member_guid="StructProperty(Guid)",
    is_const=BOOL,
    is_object_wrapper=VersionedField(BOOL, since=(4, 26)),
    is_single_precision=VersionedField(BOOL, since=(5, 0)),
).register(ENGINE)
