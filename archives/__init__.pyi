from archives.archive import Archive as Archive, Policy as Policy
from archives.bits.archive import BitArchive as BitArchive, BitReader as BitReader, BitWriter as BitWriter
from archives.errors import (
    DecodeError as DecodeError,
    EncodeError as EncodeError,
    Error as Error,
    SchemaError as SchemaError,
)
from archives.guid import Guid as Guid
from archives.io.files import load_file as load_file, save_file as save_file
from archives.memory import Reader as Reader, Writer as Writer
from archives.structured.binary_formatter import BinaryFormatter as BinaryFormatter
from archives.structured.json_formatter import JsonReader as JsonReader, JsonWriter as JsonWriter
from archives.structured.slots import Slot as Slot
from archives.versions import CustomVersion as CustomVersion, EngineVersion as EngineVersion, Versions as Versions
