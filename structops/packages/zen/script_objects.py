"""The native classes, structs and functions of a game. A package has only their hashes; global.utoc has their paths."""

import re
import struct
from collections.abc import Sequence

from archives.containers.city_hash import name_id
from archives.containers.iostore import UE4_TYPES, IoStore
from archives.errors import DecodeError
from archives.io.files import naming
from archives.memory import Reader
from archives.names import join_name
from structops.packages.zen.header import NULL, SCRIPT, VALUE
from structops.packages.zen.names import NameBatch

_ROW = struct.Struct("<2I3Q")
_UE4_NAMES, _UE4_HASHES = 8, 9
_DEEPEST_OUTER = 32


def path_hash(names: Sequence[str]) -> int:
    """For an object index of either kind that is made from a whole path."""
    return name_id(re.sub("[.:]", "/", "/".join(names))) & VALUE


def script_index(names: Sequence[str]) -> int:
    return SCRIPT | path_hash(names)


class ScriptObjects:
    def __init__(self, names: NameBatch, ar: Reader) -> None:
        self._names, self._rows = names, ar.raw(_ROW.size * ar.count())
        indices = memoryview(self._rows).cast("Q")[1::4]
        self._positions = dict(zip(indices, range(len(indices)), strict=True))

    @classmethod
    def of(cls, container: IoStore) -> "ScriptObjects":
        def chunk(kind: int) -> Reader:
            if (slot := container.slot_of_kind(kind)) is None:
                raise DecodeError("the names of the script objects are missing")
            return Reader(container.read_chunk(slot))

        with naming(container.file):
            ar = chunk(container.types.script_objects)
            if container.types is UE4_TYPES:
                return cls(NameBatch.read_ue4(chunk(_UE4_NAMES), chunk(_UE4_HASHES)), ar)
            return cls(NameBatch.read(ar), ar)

    def __contains__(self, index: int) -> bool:
        return index in self._positions

    def outer_names(self, index: int) -> list[str] | None:
        """From the module's package down to the object."""
        names: list[str] = []
        while index in self._positions and len(names) < _DEEPEST_OUTER:
            name, number, _, index, _ = _ROW.unpack_from(self._rows, _ROW.size * self._positions[index])
            names.append(join_name(self._names.at(name & 0x3FFFFFFF).text, number))
        return names[::-1] if names and index == NULL else None
