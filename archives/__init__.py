"""Unreal Engine's archives in Python: bytes in and out, with no knowledge of properties."""

from archives.archive import Archive, Policy
from archives.binary_formatter import BinaryFormatter
from archives.bits import BitArchive, BitReader, BitWriter
from archives.errors import DecodeError, EncodeError, Error, SchemaError
from archives.files import load_file, save_file
from archives.guid import Guid
from archives.json_formatter import JsonReader, JsonWriter
from archives.memory import Reader, Writer
from archives.structured import Slot
from archives.versions import CustomVersion, EngineVersion, Versions

__all__ = [
    "Archive",
    "BinaryFormatter",
    "BitArchive",
    "BitReader",
    "BitWriter",
    "CustomVersion",
    "DecodeError",
    "EncodeError",
    "EngineVersion",
    "Error",
    "Guid",
    "JsonReader",
    "JsonWriter",
    "Policy",
    "Reader",
    "SchemaError",
    "Slot",
    "Versions",
    "Writer",
    "load_file",
    "save_file",
]
