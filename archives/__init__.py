"""Unreal Engine's archives in Python: bytes in and out, with no knowledge of properties."""

from archives.lazy import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "archives.archive": "Archive Policy",
        "archives.binary_formatter": "BinaryFormatter",
        "archives.bits": "BitArchive BitReader BitWriter",
        "archives.errors": "DecodeError EncodeError Error SchemaError",
        "archives.files": "load_file save_file",
        "archives.guid": "Guid",
        "archives.json_formatter": "JsonReader JsonWriter",
        "archives.memory": "Reader Writer",
        "archives.structured": "Slot",
        "archives.versions": "CustomVersion EngineVersion Versions",
    },
)
