"""Unreal Engine's struct serialization in Python: files byte for byte, and declared structs with traits.

This module only lists the public names, which are imported on first use. docs/explanation/architecture.md says what
each folder holds, and where new code goes.
"""

from archives.lazy_names import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "archives.containers.access": "aes_key",
        "archives.errors": "DecodeError EncodeError Error SchemaError",
        "archives.guid": "Guid",
        "archives.save_header": "SaveHeader",
        "archives.limits": "limits",
        "archives.versions": "CustomVersion",
        "archives.wrappers.base": "RepackWarning Wrapper register_wrapper",
        "structops.classes.base": "Object Package Struct",
        "structops.reflection.garbage": "ReferenceCollector",
        "structops.classes.engine_structs": (
            "DataTableRowHandle GameplayTag Key PerPlatformBool PerPlatformFloat PerPlatformInt PrimaryAssetId "
            "PrimaryAssetType Transform"
        ),
        "structops.traits.construct_hook": "layout",
        "structops.migrations.conversion": "MismatchedTag",
        "structops.reflection.kinds.enums": "Enum",
        "structops.reflection.fields": (
            "As Double Float GameplayTagContainer Int8 Int16 Int32 Int64 Name Nested ObjectPath PropFlag "
            "SoftObjectPath SoftObjectPtr UInt8 UInt16 UInt32 UInt64 prop unreflected"
        ),
        "structops.classes.functions.function": "FunctionFlag function process_event",
        "structops.reflection.heap": "External Heap Weak identity_of",
        "structops.classes.operations": (
            "clear copy default_of export_text find_object from_bytes from_json identical import_text new_object "
            "serialize to_bytes to_json"
        ),
        "structops.redirects": "Redirects",
        "structops.classes.introspection": "declared_types reflect",
        "structops.reflection.session": "Change",
        "structops.migrations.steps": "migration",
        "structops.traits.flags": "Trait",
        "structops.config.core_redirects": "read_redirects",
        "structops.core.bag": "Bag StaticArray",
        "structops.core.text_cursor": "Cursor",
        "structops.core.kind": "Kind",
        "structops.core.opaque": "Opaque Problem",
        "structops.core.paths": "PathError",
        "structops.core.port_flags": "PortFlags",
        "structops.engine.geometry": (
            "Box Box2D Color IntPoint IntVector IntVector4 LinearColor Matrix Plane Quat Rotator Vector Vector2D "
            "Vector4"
        ),
        "structops.engine.instanced": "InstancedStruct",
        "structops.engine.ids_and_keys": "FrameNumber RichCurveKey UniqueNetIdRepl",
        "structops.engine.time": "DateTime Timespan",
        "structops.kinds.delegates": "Delegate",
        "structops.kinds.maps": "Map",
        "structops.kinds.references": "FieldPath",
        "structops.kinds.sets": "Set",
        "structops.kinds.text_values": "FormatArgument NumberFormat Text",
        "structops.packages.json_format": "package_from_json package_to_json",
        "structops.packages.export": "Export",
        "structops.packages.unversioned.mappings": "Mappings",
        "structops.packages.package": "PackageFile read_package",
        "structops.packages.datatable.table": "export_table import_table",
        "structops.packages.unversioned.usmap": "read_usmap",
        "structops.profiles.profile": "Profile",
        "structops.projects.project": "Project open_project",
        "structops.replays.replay": "Replay read_replay",
        "structops.replays.timeline": "ReplayEvent",
        "structops.saves.json_format": "save_from_json save_to_json",
        "structops.saves.graph": "load_graph save_graph",
        "structops.saves.save": "SaveGame read_save",
        "structops.saves.typed": "load_game save_game",
        "structops.tools.salvage.report": "Damage",
        "structops.tools.diff.compare": "diff",
        "structops.tools.plain_data": "from_dict json_schema to_dict",
        "structops.tools.containers": "ContainerEntry extract list_entries pack",
        "structops.tools.duplicate": "duplicate",
        "structops.tools.edit": "edit",
        "structops.tools.search.find": "Match find",
        "structops.tools.query.views": "View Views select",
        "structops.tools.diff.patch": "patch",
        "structops.tools.diff.patch_format": "Difference Patch",
        "structops.tools.search.replace": "Replacement replace",
        "structops.tools.salvage.recover": "Salvage salvage",
        "structops.tools.sizes": "Size sizes",
        "structops.tools.migrate.package": "migrate_package",
        "structops.tools.migrate.batch": "Outcome migrate",
        "structops.tools.schema.check": "Finding check_schema",
        "structops.tools.schema.snapshot": "take_snapshot",
    },
)
