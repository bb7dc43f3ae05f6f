"""The engine's common structs that are stored as tagged properties, declared as a user would declare them."""

from structops.classes.base import Struct
from structops.classes.fields import Name, ObjectPath, prop
from structops.classes.traits import Trait
from structops.core.cursor import Cursor, field_name
from structops.engine.geometry import Quat, Vector


class Transform(Struct, path="/Script/CoreUObject.Transform"):
    """FTransform."""

    rotation: Quat = prop(Quat(), name="Rotation")
    translation: Vector = prop(Vector(), name="Translation")
    scale: Vector = prop(Vector(1.0, 1.0, 1.0), name="Scale3D")


class GameplayTag(Struct, path="/Script/GameplayTags.GameplayTag", frozen=True):
    """FGameplayTag."""

    name: Name = prop("None", name="TagName")


class Key(Struct, path="/Script/InputCore.Key", traits=Trait.EXPORT_TEXT_ITEM | Trait.IMPORT_TEXT_ITEM, frozen=True):
    """FKey, whose text form is its bare name."""

    name: Name = prop("None", name="KeyName")

    def export_text_item(self) -> str:
        return field_name(self.name or "None")

    def import_text_item(self, cursor: Cursor) -> bool:
        if cursor.peek() == "(":
            return False
        setattr(self, "name", cursor.string())  # noqa: B010  # A type checker does not know that hooks may assign.
        return True


class PrimaryAssetType(Struct, path="/Script/CoreUObject.PrimaryAssetType", frozen=True):
    """FPrimaryAssetType."""

    name: Name = prop("None", name="Name")


class PrimaryAssetId(Struct, path="/Script/CoreUObject.PrimaryAssetId", frozen=True):
    """FPrimaryAssetId."""

    type: PrimaryAssetType = prop(PrimaryAssetType(), name="PrimaryAssetType")
    name: Name = prop("None", name="PrimaryAssetName")


class DataTableRowHandle(Struct, path="/Script/Engine.DataTableRowHandle"):
    """FDataTableRowHandle."""

    table: ObjectPath = prop("None", name="DataTable")
    row: Name = prop("None", name="RowName")
