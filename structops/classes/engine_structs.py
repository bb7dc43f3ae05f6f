"""The engine's common structs beyond the native ones, declared as a user would declare them.

Their fields are flagged `save_game`, so that the flag on a field which holds one is enough to save it.
"""

from collections.abc import Callable
from typing import Any

from archives.archive import Archive
from archives.errors import EncodeError
from structops.classes.base import Struct
from structops.core.text_cursor import Cursor, field_name
from structops.engine.geometry import Quat, Vector
from structops.migrations.conversion import MismatchedTag
from structops.reflection.fields import Float, Int32, Name, ObjectPath, prop, unreflected
from structops.traits.flags import Trait


class Transform(Struct, path="/Script/CoreUObject.Transform"):
    """FTransform."""

    rotation: Quat = prop(Quat(), name="Rotation", save_game=True)
    translation: Vector = prop(Vector(), name="Translation", save_game=True)
    scale: Vector = prop(Vector(1.0, 1.0, 1.0), name="Scale3D", save_game=True)


def _from_name(self: Any, tag: MismatchedTag, ar: Archive) -> bool:
    if tag.type == "NameProperty":
        self.name = ar.name()
    return tag.type == "NameProperty"


class GameplayTag(
    Struct, path="/Script/GameplayTags.GameplayTag", traits=Trait.SERIALIZE_FROM_MISMATCHED_TAG, frozen=True
):
    """FGameplayTag."""

    name: Name = prop("None", name="TagName", save_game=True)
    serialize_from_mismatched_tag = _from_name


class Key(
    Struct,
    path="/Script/InputCore.Key",
    traits=Trait.EXPORT_TEXT_ITEM | Trait.IMPORT_TEXT_ITEM | Trait.SERIALIZE_FROM_MISMATCHED_TAG,
    frozen=True,
):
    """FKey, whose text form is its bare name."""

    name: Name = prop("None", name="KeyName", save_game=True)
    serialize_from_mismatched_tag = _from_name

    def export_text_item(self) -> str:
        return field_name(self.name or "None")

    def import_text_item(self, cursor: Cursor) -> bool:
        if cursor.peek() == "(":
            return False
        setattr(self, "name", cursor.string())  # noqa: B010  # A type checker does not know that hooks may assign.
        return True


class PrimaryAssetType(Struct, path="/Script/CoreUObject.PrimaryAssetType", frozen=True):
    """FPrimaryAssetType."""

    name: Name = prop("None", name="Name", save_game=True)


class PrimaryAssetId(Struct, path="/Script/CoreUObject.PrimaryAssetId", frozen=True):
    """FPrimaryAssetId."""

    type: PrimaryAssetType = prop(PrimaryAssetType(), name="PrimaryAssetType", save_game=True)
    name: Name = prop("None", name="PrimaryAssetName", save_game=True)


class DataTableRowHandle(Struct, path="/Script/Engine.DataTableRowHandle"):
    """FDataTableRowHandle."""

    table: ObjectPath = prop("None", name="DataTable", save_game=True)
    row: Name = prop("None", name="RowName", save_game=True)


_PER_PLATFORM = Trait.SERIALIZER | Trait.SERIALIZE_FROM_MISMATCHED_TAG


def _serialize_per_platform(self: Any, ar: Archive, scalar: Callable[[Any], Any]) -> None:
    """A bool that says whether the data is cooked, the default, and unless it is cooked the value for each platform."""
    self.cooked = ar.boolean(self.cooked)
    self.default = scalar(self.default)
    if self.cooked and self.per_platform:
        raise EncodeError("a cooked value has no place for other platforms")
    if not self.cooked:
        pairs = ar.array(
            list(self.per_platform.items()), lambda pair: (ar.name(pair[0]), scalar(pair[1])), ("", self.default)
        )
        self.per_platform = dict(pairs)


class PerPlatformInt(Struct, path="/Script/Engine.PerPlatformInt", traits=_PER_PLATFORM):
    """FPerPlatformInt."""

    default: Int32 = prop(name="Default")
    per_platform: dict[Name, Int32] = prop(name="PerPlatform")
    cooked: bool = unreflected(False)

    def serialize(self, ar: Archive) -> None:
        _serialize_per_platform(self, ar, ar.i32)

    def serialize_from_mismatched_tag(self, tag: MismatchedTag, ar: Archive) -> bool:
        if tag.type == "IntProperty":
            self.default = ar.i32()
        return tag.type == "IntProperty"


class PerPlatformFloat(Struct, path="/Script/Engine.PerPlatformFloat", traits=_PER_PLATFORM):
    """FPerPlatformFloat."""

    default: Float = prop(name="Default")
    per_platform: dict[Name, Float] = prop(name="PerPlatform")
    cooked: bool = unreflected(False)

    def serialize(self, ar: Archive) -> None:
        _serialize_per_platform(self, ar, ar.f32)

    def serialize_from_mismatched_tag(self, tag: MismatchedTag, ar: Archive) -> bool:
        if tag.type == "FloatProperty":
            self.default = ar.f32()
        return tag.type == "FloatProperty"


class PerPlatformBool(Struct, path="/Script/Engine.PerPlatformBool", traits=_PER_PLATFORM):
    """FPerPlatformBool."""

    default: bool = prop(name="Default")
    per_platform: dict[Name, bool] = prop(name="PerPlatform")
    cooked: bool = unreflected(False)

    def serialize(self, ar: Archive) -> None:
        _serialize_per_platform(self, ar, ar.boolean)

    def serialize_from_mismatched_tag(self, tag: MismatchedTag, ar: Archive) -> bool:
        if tag.type == "BoolProperty":
            self.default = tag.bool_value
        return tag.type == "BoolProperty"
