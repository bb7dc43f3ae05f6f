"""FSaveGameHeader: what stands between `GVAS` and a save's properties."""

import functools
import struct
from typing import NamedTuple, Self

from archives.archive import Archive
from archives.errors import DecodeError, EncodeError
from archives.guid import ZERO_GUID, Guid
from archives.memory import Reader, Writer
from archives.versions import EngineVersion, Versions

MAGIC = b"GVAS"
# The name that ends the properties, and a bool that says that the object has no GUID.
USUAL_END = b"\5\0\0\0None\0" + bytes(4)
HEADERLESS = 0
_WITH_CUSTOM_VERSIONS = 2
_WITH_UE5_VERSION = 3
# ECustomVersionSerializationFormat::Optimized: a GUID and a version for each entry.
_CUSTOM_VERSION_FORMAT = 3
_ENTRY = struct.Struct("<16si")
_MOST_AT_ONCE = 1024
_Listed = tuple[tuple[Guid, int], ...]


class SaveHeader(NamedTuple):
    """A save's header.

    A headerless save has `save_game_version` 0. It stores only its class, and its versions are inferred.
    If it does not even store a class, `save_class` is None.
    """

    save_game_version: int = HEADERLESS
    ue4_version: int = 0
    ue5_version: int = 0
    engine: EngineVersion = EngineVersion()
    custom_versions: tuple[tuple[Guid, int], ...] = ()
    save_class: str | None = None

    @classmethod
    def headerless(cls, versions: Versions, save_class: str | None) -> Self:
        return cls(HEADERLESS, versions.ue4, versions.ue5, EngineVersion(), tuple(versions.custom.items()), save_class)

    def versions(self) -> Versions:
        """The versions that the properties after this header follow."""
        return Versions(self.ue4_version, self.ue5_version, self.engine, dict(self.custom_versions))

    def check(self) -> None:
        """Refuse a header with something that its save game version has no place for."""
        if self.save_game_version != HEADERLESS and self.serialize(Writer()) != self:
            raise EncodeError(f"a header of save game version {self.save_game_version} cannot hold all of this")

    def serialize(self, ar: Archive) -> "SaveHeader":
        """Load or save a header that starts with `GVAS`."""
        ar.raw(4, MAGIC)
        version = _known(ar, "save game version", self.save_game_version, range(1, _WITH_UE5_VERSION + 1))
        ue4 = ar.i32(self.ue4_version)
        ue5 = ar.i32(self.ue5_version) if version >= _WITH_UE5_VERSION else 0
        major, minor, patch, changelist, branch = self.engine
        engine = EngineVersion(ar.u16(major), ar.u16(minor), ar.u16(patch), ar.u32(changelist), ar.string(branch))
        custom: _Listed = ()
        if version >= _WITH_CUSTOM_VERSIONS:
            _known(ar, "custom version format", _CUSTOM_VERSION_FORMAT, range(3, 4))
            custom = _custom_versions(ar, self.custom_versions)
        return SaveHeader(version, ue4, ue5, engine, custom, ar.string(self.save_class or ""))


def _custom_versions(ar: Archive, listed: _Listed) -> _Listed:
    """There are dozens, the same in all of a game's saves. Whatever is unusual goes entry by entry, for its error."""
    if isinstance(ar, Reader):
        start, count = ar.pos, ar.count()
        if count <= _MOST_AT_ONCE and count * _ENTRY.size <= ar.remaining:
            return _unpacked(ar.raw(count * _ENTRY.size))
        ar.pos = start
    return tuple(ar.array(listed, lambda pair: (ar.guid(pair[0]), ar.i32(pair[1])), (ZERO_GUID, 0)))


@functools.lru_cache(maxsize=8)
def _unpacked(entries: bytes) -> _Listed:
    return tuple((Guid.from_bytes(guid), version) for guid, version in _ENTRY.iter_unpack(entries))


def _known(ar: Archive, what: str, value: int, known: range) -> int:
    value = ar.i32(value)
    if value not in known:
        cause = f"unknown {what} {value}"
        if ar.saving:
            raise EncodeError(cause)
        raise DecodeError(cause, offset=ar.tell() - 4, hint="the file is damaged, or from a modified engine")
    return value
