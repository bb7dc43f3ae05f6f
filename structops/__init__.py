"""Unreal Engine's struct serialization in Python: files byte for byte, and declared structs with traits."""

from archives.lazy import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "archives.errors": "DecodeError EncodeError Error SchemaError",
        "archives.guid": "Guid",
        "archives.header": "SaveHeader",
        "archives.limits": "limits",
        "archives.versions": "CustomVersion",
        "archives.wrappers.base": "RepackWarning Wrapper register_wrapper",
        "structops.classes.base": "Object Package Struct",
        "structops.classes.collector": "ReferenceCollector",
        "structops.classes.common": (
            "DataTableRowHandle GameplayTag Key PerPlatformBool PerPlatformFloat PerPlatformInt PrimaryAssetId "
            "PrimaryAssetType Transform"
        ),
        "structops.classes.construct_layout": "layout",
        "structops.classes.conversion": "MismatchedTag",
        "structops.classes.enums": "Enum",
        "structops.classes.fields": (
            "As Double Float GameplayTagContainer Int8 Int16 Int32 Int64 Name ObjectPath PropFlag SoftObjectPath "
            "SoftObjectPtr UInt8 UInt16 UInt32 UInt64 prop unreflected"
        ),
        "structops.classes.functions": "FunctionFlag function process_event",
        "structops.classes.heap": "External Heap Weak identity_of",
        "structops.classes.operations": (
            "clear copy default_of export_text find_object from_bytes from_json identical import_text new_object "
            "serialize to_bytes to_json"
        ),
        "structops.classes.redirects": "Redirects",
        "structops.classes.reflection": "declared_types reflect",
        "structops.classes.session": "Change",
        "structops.classes.steps": "migration",
        "structops.classes.traits": "Trait",
        "structops.config.core_redirects": "read_redirects",
        "structops.core.bag": "Bag StaticArray",
        "structops.core.cursor": "Cursor",
        "structops.core.kind": "Kind",
        "structops.core.opaque": "Opaque Problem",
        "structops.core.paths": "PathError",
        "structops.core.port_flags": "PortFlags",
        "structops.engine.geometry": (
            "Box Box2D Color IntPoint IntVector IntVector4 LinearColor Matrix Plane Quat Rotator Vector Vector2D "
            "Vector4"
        ),
        "structops.engine.instanced": "InstancedStruct",
        "structops.engine.misc": "FrameNumber RichCurveKey UniqueNetIdRepl",
        "structops.engine.time": "DateTime Timespan",
        "structops.kinds.delegates": "Delegate",
        "structops.kinds.maps": "Map",
        "structops.kinds.references": "FieldPath",
        "structops.kinds.sets": "Set",
        "structops.kinds.text_values": "FormatArgument NumberFormat Text",
        "structops.packages.document": "package_from_json package_to_json",
        "structops.packages.export": "Export",
        "structops.packages.mappings": "Mappings",
        "structops.packages.package": "PackageFile read_package",
        "structops.packages.table": "export_table import_table",
        "structops.packages.usmap": "read_usmap",
        "structops.saves.document": "save_from_json save_to_json",
        "structops.saves.graph": "load_graph save_graph",
        "structops.saves.save": "SaveGame read_save",
        "structops.saves.typed": "load_game save_game",
        "structops.tools.damage": "Damage",
        "structops.tools.diff": "diff",
        "structops.tools.editing": "edit",
        "structops.tools.find": "Match find",
        "structops.tools.patch": "patch",
        "structops.tools.patch_format": "Difference Patch",
        "structops.tools.replace": "Replacement replace",
        "structops.tools.salvage": "Salvage salvage",
        "structops.tools.sizes": "Size sizes",
        "structops.upgrade.assets": "migrate_package",
        "structops.upgrade.bulk": "Outcome migrate",
        "structops.upgrade.check": "Finding check_schema",
        "structops.upgrade.snapshot": "take_snapshot",
    },
)
