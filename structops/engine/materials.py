"""Native structs of materials: the inputs of their expressions, their layers and their Nanite override."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from archives.versions import has_change
from structops.core.catalog import PropertySite
from structops.core.kind import Kind
from structops.core.record import Record
from structops.core.tags.guessing import read_exactly
from structops.core.type_name import TypeName
from structops.engine import changes
from structops.engine.parts import (
    BOOL,
    FLOAT,
    INT,
    NAME,
    OBJECT,
    SOFT_PATH,
    STRING,
    UINT,
    Part,
    changed_in,
    kind_of_part,
    listed,
    properties,
)
from structops.engine.versioned import ENGINE, VersionedField, VersionedRecord, ZeroByDefault
from structops.kinds.structs import NATIVES, Native


class MaterialInput(Record):
    expression: str = "None"
    output_index: int = 0
    input_name: str = "None"
    mask: int = 0
    mask_r: int = 0
    mask_g: int = 0
    mask_b: int = 0
    mask_a: int = 0
    use_constant: bool = False
    constant: Any = None
    expression_name: str = "None"


_MASKS = dict.fromkeys(("mask", "mask_r", "mask_g", "mask_b", "mask_a"), INT)


class _InputKind(ZeroByDefault):
    """An older cooked input names its expression at the end, and has no reference to it."""

    def __init__(self, type_name: TypeName, site: PropertySite, constant: Part | None) -> None:
        versions = site.catalog.versions
        self._constant = {"use_constant": BOOL, "constant": constant} if constant else {}
        parts: dict[str, Part] = {}
        if not versions.is_cooked or has_change(versions, changes.COOKED_EXPRESSIONS):
            parts["expression"] = OBJECT
        parts |= {"output_index": INT, "input_name": changed_in(changes.PINS_STORE_NAMES, STRING, NAME), **_MASKS}
        if versions.is_cooked and not has_change(versions, changes.NO_EXPRESSION_NAMES):
            parts["expression_name"] = NAME
        super().__init__(type_name, site, MaterialInput, _kinds(parts | self._constant, site))

    def from_json(self, data: object) -> Any:
        """Earlier JSON gives an input that has no reference in the fields of the editor's form, if it is as long."""
        if "expression" in self.fields or not isinstance(data, Mapping) or "Expression" not in data:
            return super().from_json(data)
        parts = {"expression": OBJECT, "output_index": INT, "input_name": NAME, **_MASKS, **self._constant}
        editors = ZeroByDefault(self.type, self.site, MaterialInput, _kinds(parts, self.site))
        writer = self.site.catalog.writer()
        editors.write(writer, editors.from_json(data))
        try:
            return read_exactly(self, Reader(bytes(writer), writer.versions))
        except DecodeError:
            raise EncodeError("this cooked input has an ExpressionName, and no Expression") from None


def _kinds(parts: Mapping[str, Part], site: PropertySite) -> dict[str, Kind[Any]]:
    return {name: kind_of_part(part, site) for name, part in parts.items()}


_CONSTANTS: dict[str, Part | None] = {
    "ExpressionInput": None,
    "MaterialAttributesInput": None,
    "ScalarMaterialInput": FLOAT,
    "ColorMaterialInput": changed_in(
        changes.LINEAR_COLOR_INPUTS, "StructProperty(Color)", "StructProperty(LinearColor)"
    ),
    "VectorMaterialInput": "StructProperty(Vector3f)",
    "Vector2MaterialInput": "StructProperty(Vector2f)",
    **dict.fromkeys(("ShadingModelMaterialInput", "StrataMaterialInput", "SubstrateMaterialInput"), UINT),
}
for _name, _constant in _CONSTANTS.items():
    NATIVES[_name] = Native([ENGINE], partial(_InputKind, constant=_constant), since=changes.NATIVE_INPUTS)

_NEW = changes.NANITE_OVERRIDE_PROPERTIES
VersionedRecord(
    "MaterialOverrideNanite",
    override_material_ref=VersionedField(SOFT_PATH, before=_NEW),
    enable_override=VersionedField(BOOL, before=_NEW),
    cooked=VersionedField(BOOL, since=_NEW),
    # Before 5.3 there is no such flag, and it is None.
    override_material=VersionedField(OBJECT, when=lambda value: value.cooked is not False),
    properties=VersionedField(properties("MaterialOverrideNanite"), since=_NEW),
).register(ENGINE)
VersionedRecord(
    "MaterialLayersFunctionsTree",
    nodes=listed(VersionedRecord("LayerNode", parent=INT, next_sibling=INT, children_start=INT, spare=INT)),
    payloads=listed(VersionedRecord("LayerPayload", layer=INT, blend=INT)),
    root=INT,
).register(ENGINE)
