"""Unreal Engine's archives in Python: bytes in and out, with no knowledge of properties.

Read `archive` first (FArchive), then `memory` for the reader and the writer. Nothing here imports `structops`: whatever
knows what a tag or a property is belongs there.
"""

from archives.lazy_names import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "archives.archive": "Archive Policy",
        "archives.structured.binary_formatter": "BinaryFormatter",
        "archives.bits.archive": "BitArchive BitReader BitWriter",
        "archives.errors": "DecodeError EncodeError Error SchemaError",
        "archives.io.files": "load_file save_file",
        "archives.guid": "Guid",
        "archives.structured.json_formatter": "JsonReader JsonWriter",
        "archives.memory": "Reader Writer",
        "archives.structured.slots": "Slot",
        "archives.versions": "CustomVersion EngineVersion Versions",
    },
)
