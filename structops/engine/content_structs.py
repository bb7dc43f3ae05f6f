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
    Field,
    Shaped,
    changed_in,
    fixed,
    listed,
    properties,
)
from structops.kinds.structs import CORE

_VECTOR = "StructProperty(Vector)"

for _name, _scalar in (("PerQualityLevelInt", INT), ("PerQualityLevelFloat", FLOAT)):
    _levels = listed(Shaped("QualityValue", level=INT, value=_scalar))
    Shaped(_name, cooked=BOOL, default=_scalar, per_quality=_levels).register(ENGINE)

Shaped("TwoVectors", v1=_VECTOR, v2=_VECTOR).register(CORE)
Shaped("NavAgentSelector", packed_bits=UINT).register(ENGINE)
Shaped("SmartName", display_name=NAME).register(ENGINE)
Shaped("SimpleCurveKey", time=FLOAT, value=FLOAT).register(ENGINE)
Shaped("StringCurveKey", time=FLOAT, value=STRING).register(ENGINE)
Shaped("GameplayEffectVersion", current_version=BYTE).register("/Script/GameplayAbilities")
Shaped("Spline", implementation=fixed(BYTE, 0, "the layout of a Spline that is in use is not known")).register(ENGINE)
Shaped(
    "InstancedPropertyBag",
    has_data=fixed(BOOL, False, "the layout of an InstancedPropertyBag with values is not known"),
).register(CORE, "/Script/StructUtils")

_SAMPLER = Shaped("WeightedRandomSampler", prob=listed(FLOAT), alias=listed(INT), total_weight=FLOAT)
Shaped("SkeletalMeshSamplingLODBuiltData", sampler=_SAMPLER).register(ENGINE)
Shaped(
    "SkeletalMeshSamplingRegionBuiltData",
    triangle_indices=listed(INT),
    bone_indices=listed(INT),
    sampler=_SAMPLER,
    vertices=Field(listed(INT), since=(4, 20)),
).register(ENGINE)

Shaped(
    "MaterialOverrideNanite",
    override_material_ref=Field("SoftObjectProperty", before=(5, 3)),
    enable_override=Field(BOOL, before=(5, 3)),
    cooked=Field(BOOL, since=(5, 3)),
    # Before 5.3 there is no such flag, and it is None.
    override_material=Field(OBJECT, when=lambda value: value.cooked is not False),
    properties=Field(properties("MaterialOverrideNanite"), since=(5, 3)),
).register(ENGINE)

Shaped(
    "FontCharacter", start_u=INT, start_v=INT, u_size=INT, v_size=INT, texture_index=BYTE, vertical_offset=INT
).register(ENGINE)


def _has_no_face(font: Any) -> bool:
    return bool(font.cooked) and font.font_face_asset in ("", "None")


Shaped(
    "FontData",
    cooked=BOOL,
    font_face_asset=Field(OBJECT, when=lambda font: font.cooked),
    font_filename=Field(STRING, when=_has_no_face),
    hinting=Field(BYTE, when=_has_no_face),
    loading_policy=Field(BYTE, when=_has_no_face),
    sub_face_index=Field(INT, when=lambda font: font.cooked, since=(4, 20)),
    properties=Field(properties("FontData"), when=lambda font: not font.cooked),
).register("/Script/SlateCore")

_VARIABLE = {"name": NAME, "type_def": properties("NiagaraTypeDefinition")}
Shaped("NiagaraVariableBase", **_VARIABLE).register("/Script/Niagara")
Shaped("NiagaraDataChannelVariable", **_VARIABLE).register("/Script/Niagara")
Shaped("NiagaraVariable", **_VARIABLE, var_data="ArrayProperty(ByteProperty)").register("/Script/Niagara")
Shaped("NiagaraVariableWithOffset", **_VARIABLE, offset=INT).register("/Script/Niagara")

_CATEGORY, _MAP = changed_in((4, 19), STRING, NAME), 3
_TERMINAL = Shaped(
    "EdGraphTerminalType",
    category=_CATEGORY,
    sub_category=_CATEGORY,
    sub_category_object=OBJECT,
    is_const=BOOL,
    is_weak_pointer=BOOL,
    is_object_wrapper=Field(BOOL, since=(4, 26)),
)
Shaped(
    "EdGraphPinType",
    category=_CATEGORY,
    sub_category=_CATEGORY,
    sub_category_object=OBJECT,
    container_type=Field(BYTE, since=(4, 17)),
    is_map=Field(BOOL, since=(4, 14), before=(4, 17)),
    value_type=Field(_TERMINAL, when=lambda pin: pin.is_map or pin.container_type == _MAP, since=(4, 14)),
    is_set=Field(BOOL, since=(4, 14), before=(4, 17)),
    is_array=Field(BOOL, before=(4, 17)),
    is_reference=BOOL,
    is_weak_pointer=BOOL,
    member_parent=OBJECT,
    member_name=NAME,
    member_guid="StructProperty(Guid)",
    is_const=BOOL,
    is_object_wrapper=Field(BOOL, since=(4, 26)),
    is_single_precision=Field(BOOL, since=(5, 0)),
).register(ENGINE)
