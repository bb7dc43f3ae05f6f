from archives.archive import Archive as Archive, Policy as Policy
from archives.binary_formatter import BinaryFormatter as BinaryFormatter
from archives.bits import BitArchive as BitArchive, BitReader as BitReader, BitWriter as BitWriter
from archives.errors import (
    DecodeError as DecodeError,
    EncodeError as EncodeError,
    Error as Error,
    SchemaError as SchemaError,
)
from archives.files import load_file as load_file, save_file as save_file
from archives.guid import Guid as Guid
from archives.json_formatter import JsonReader as JsonReader, JsonWriter as JsonWriter
from archives.memory import Reader as Reader, Writer as Writer
from archives.structured import Slot as Slot
from archives.versions import CustomVersion as CustomVersion, EngineVersion as EngineVersion, Versions as Versions
