"""Satisfactory: saves from version 25 on, and blueprints.

A file is a header and then chunks. The payload is that header, with zeros for its MD5, and then the unpacked data. Each
level has a table of objects and, after it, their bodies; here an object is its row and its body together.
"""

import functools
import hashlib
import warnings
from typing import NamedTuple, Self

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from archives.numbers import I32, I64, Number
from archives.save_header import SaveHeader
from archives.versions import Versions
from archives.wrappers.base import Wrapper
from archives.wrappers.chunked import SIGNATURES, Chunked
from archives.wrappers.game_header import unpack_at
from structops.core.bag import Bag
from structops.profiles import satisfactory_structs as structs
from structops.profiles.engine_header import custom_versions, engine_version, header_from, stock_versions
from structops.profiles.fields import BYTE, INT, OBJECT, STRING, UINT32, Fields, is_text, scan
from structops.profiles.profile import Profile
from structops.profiles.satisfactory_structs import OBJECTS, SAVE_VERSION

_BLUEPRINT = 2
# The save versions that changed the layout.
_SUBLEVELS, _UE5, _PARTITIONED, _OBJECT_FLAGS, _LEVEL_VERSIONS, _VERSION_DATA = 29, 37, 38, 49, 51, 53
_MD5_SIZE, _NEWEST = 16, 999


class _Header(NamedTuple):
    fields: Bag
    size: int

    @property
    def is_blueprint(self) -> bool:
        return bool(self.fields["HeaderVersion"] == _BLUEPRINT)

    def with_hash(self, data: bytes, digest: bytes) -> bytes:
        """The header's bytes, from the start of `data`."""
        if not self.fields.get("HasHash"):
            return data[: self.size]
        end = self.size - 4 * ("IsCreativeModeEnabled" in self.fields)
        return data[: end - _MD5_SIZE] + digest + data[end : self.size]


def _header_at_start(data: bytes) -> _Header | None:
    ar = Reader(data, objects=structs.reference)
    try:
        return _Header(scan(_header, ar), ar.pos)
    except DecodeError:
        return None


def _md5(packed: bytes) -> bytes:
    return hashlib.md5(packed, usedforsecurity=False).digest()


class SatisfactoryChunks(Wrapper, frozen=True, tag="satisfactory"):
    packing: Chunked

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        header = _header_at_start(data)
        found = header and data.startswith(SIGNATURES, header.size) and unpack_at(data, header.size)
        if not (header and found and isinstance(found[0], Chunked)):
            return None
        if header.with_hash(data, _md5(data[header.size :])) != data[: header.size]:
            warnings.warn("the file's MD5 is wrong, so it may be damaged; any edit puts it right", stacklevel=2)
        return cls(found[0]), header.with_hash(data, bytes(_MD5_SIZE)) + found[1]

    def wrap(self, payload: bytes) -> bytes:
        if not (header := _header_at_start(payload)):
            raise EncodeError("the payload does not start with Satisfactory's header")
        packed = self.packing.wrap(payload[header.size :])
        return header.with_hash(payload, _md5(packed)) + packed

    def __str__(self) -> str:
        return f"{self.packing} after Satisfactory's header"


class Satisfactory(Profile):
    name = "satisfactory"
    description = "Satisfactory: saves and blueprints"
    wrappers = (SatisfactoryChunks,)
    natives = structs.NATIVES
    reference = staticmethod(structs.reference)

    def recognises(self, data: bytes) -> bool:
        header = _header_at_start(data)
        return bool(header and (data.startswith(SIGNATURES, header.size) or self.header_of(data)))

    def header_of(self, payload: bytes) -> SaveHeader | None:
        if not (header := _header_at_start(payload)):
            return None
        version, stated = header.fields["SaveVersion"], header.fields.get("VersionData")
        ar = Reader(payload)
        ar.pos = header.size
        try:
            if (
                payload.startswith(SIGNATURES, ar.pos)
                or not 0 < ar.number(_size(header.is_blueprint, version), 0) < 2**40
            ):
                return None
            if version >= _VERSION_DATA and not header.is_blueprint:
                stated = scan(_version_data, ar)
        except DecodeError:
            return None
        if stated is None:
            versions = _versions(version, _usual_ue5(version))
            return SaveHeader.headerless(versions, None)
        found = header_from(stated)
        custom = dict(found.custom_versions) | {SAVE_VERSION: version}
        return found._replace(custom_versions=tuple(custom.items()))

    def versions_named(self, name: str) -> Versions:
        return _versions(*map(int, name.split(".")))

    def serialize(self, fields: Fields, header: SaveHeader) -> None:
        is_blueprint, version = _header(fields.struct("Header", "SaveHeader"))
        size = _size(is_blueprint, version)
        main = _Level(version, header.ue5_version, size, has_object_versions=not is_blueprint)
        with fields.sized(size):
            if is_blueprint:
                _objects(fields, main)
            elif version < _SUBLEVELS:
                _bodies(_table(fields, main), fields, main)
                fields.value("Destroyed", OBJECTS)
            else:
                _levels(fields, main)
            fields.rest()


def _size(is_blueprint: bool, version: int) -> Number[int]:
    return I32 if is_blueprint or version < _UE5 else I64


def _usual_ue5(version: int) -> int:
    return 1009 if version >= _UE5 else 0


@functools.lru_cache(maxsize=64)
def _versions(version: int, ue5: int) -> Versions:
    stock = stock_versions(522, ue5)
    return Versions(stock.ue4, ue5, None, {**stock.custom, SAVE_VERSION: version})


def _header(fields: Fields) -> tuple[bool, int]:
    kind, version = fields.value("HeaderVersion", INT), fields.value("SaveVersion", INT)
    if not (kind == _BLUEPRINT or 5 <= kind < 64) or not 21 <= version <= _NEWEST:
        raise fields.error(f"header version {kind} with save version {version} is not known")
    fields.value("BuildVersion", INT)
    if kind == _BLUEPRINT:
        fields.value("Dimensions", "StructProperty(IntVector)")
        for cost in fields.each("Costs", "ItemCost"):
            cost.values(Item=OBJECT, Amount=INT)
        fields.value("Recipes", OBJECTS)
        if version >= _VERSION_DATA and fields.present("VersionData", _is_version_data):
            _version_data(fields.struct("VersionData"))
        return True, version
    if kind >= 14:
        fields.value("SaveName", STRING)
    fields.values(MapName=STRING, MapOptions=STRING, SessionName=STRING, PlayDurationSeconds=INT)
    fields.values(SaveDateTime="StructProperty(DateTime)", SessionVisibility=BYTE)
    if kind >= 7:
        fields.value("EditorObjectVersion", INT)
    if kind >= 8:
        fields.values(ModMetadata=STRING, IsModdedSave=INT)
    if kind >= 10:
        fields.value("SaveIdentifier", STRING)
    if kind >= 11:
        fields.flag("IsPartitionedWorld")
    if kind >= 12 and fields.flag("HasHash"):
        fields.ar.raw(_MD5_SIZE, bytes(_MD5_SIZE))
    if kind >= 13:
        fields.flag("IsCreativeModeEnabled")
    return False, version


def _version_data(fields: Fields) -> int:
    fields.values(Version=INT, UE4Version=INT)
    ue5: int = fields.value("UE5Version", INT)
    if not 0 <= ue5 <= 9999:
        raise fields.error(f"{ue5} is not a UE5 package version")
    fields.value("LicenseeVersion", INT)
    engine_version(fields)
    custom_versions(fields)
    return ue5


def _is_version_data(ar: Reader) -> bool:
    return ar.i32() < 16 and ar.i32() == 522


class _Level(NamedTuple):
    version: int
    ue5: int
    size: Number[int]
    has_object_versions: bool = True


def _levels(fields: Fields, main: _Level) -> None:
    if main.version >= _VERSION_DATA:
        _version_data(fields.struct("VersionData"))
    if main.version >= _PARTITIONED:
        for grid in fields.each("Grids", "Grid"):
            grid.values(Name=STRING, CellSize=UINT32, Hash=UINT32)
            for cell in grid.each("Cells", "Cell"):
                cell.values(Name=STRING, Hash=UINT32)
    for level in fields.each("Levels", "Level"):
        level.value("Name", STRING)
        _objects(level, _sublevel_versions(level, main))
        _sublevel_ending(level, main)
    _objects(fields, main)
    fields.attempt("Ending", _ending)


def _sublevel_ending(fields: Fields, main: _Level) -> None:
    if main.version >= _LEVEL_VERSIONS:
        fields.value("Version", INT)
    fields.value("Destroyed", OBJECTS)
    if main.version >= _VERSION_DATA:
        _own_version_data(fields)


def _own_version_data(fields: Fields) -> None:
    if fields.ar.boolean(not fields.loading and "VersionData" in fields.bag):
        _version_data(fields.struct("VersionData"))


def _sublevel_versions(fields: Fields, main: _Level) -> _Level:
    """They come after the objects that they describe."""
    if main.version < _LEVEL_VERSIONS:
        return main
    if not fields.loading:
        return main._replace(version=fields.peek("Version", INT, main.version), ue5=_stated_ue5(fields, main.ue5))
    ar = fields.ahead()
    for _ in range(2):
        ar.advance(ar.number(main.size, 0), "a level")
    ending = scan(lambda ahead: _sublevel_ending(ahead, main), ar)
    return main._replace(version=ending["Version"], ue5=ending.get("VersionData", {}).get("UE5Version", main.ue5))


def _stated_ue5(fields: Fields, otherwise: int) -> int:
    stated = fields.peek("VersionData", "StructProperty(VersionData)", {}).get("UE5Version")
    return stated if isinstance(stated, int) and 0 <= stated <= 9999 else otherwise


class _Row(NamedTuple):
    fields: Fields
    is_actor: bool
    class_path: str


def _objects(fields: Fields, level: _Level) -> None:
    with fields.sized(level.size):
        rows = _table(fields, level)
        if fields.present("Collected", lambda ar: ar.remaining):
            fields.attempt("Collected", _destroyed)
    with fields.sized(level.size):
        _bodies(rows, fields, level)


def _table(fields: Fields, level: _Level) -> list[_Row]:
    rows = []
    for row in fields.each("Objects", "Object"):
        is_actor, class_path = row.flag("IsActor"), row.value("Class", STRING)
        row.values(Level=STRING, Name=STRING)
        if level.version >= _OBJECT_FLAGS:
            row.value("Flags", UINT32)
        if is_actor:
            row.flag("NeedTransform")
            row.value("Transform", "StructProperty(Transform3f)")
            row.flag("WasPlacedInLevel")
        else:
            row.value("Outer", STRING)
        rows.append(_Row(row, is_actor, class_path))
    return rows


def _bodies(rows: list[_Row], fields: Fields, level: _Level) -> None:
    if (count := fields.ar.i32(len(rows))) != len(rows):
        raise fields.error(f"{len(rows)} objects have {count} bodies")
    main = fields.versions.custom[SAVE_VERSION], fields.versions.ue5
    for row, is_actor, class_path in rows:
        version = level.version
        if version >= _PARTITIONED and level.has_object_versions:
            version = row.value("Version", INT)
            row.flag("ShouldMigrateObjectRefsToPersistent")
        if not 0 <= version <= _NEWEST:
            raise row.error(f"{version} is not a save version")
        has_own = version >= _VERSION_DATA and level.has_object_versions
        ue5 = level.ue5 if version >= _VERSION_DATA else _usual_ue5(version)
        ue5 = _object_ue5(row, ue5) if has_own else ue5
        prefix = "" if (version, ue5) == main else f"{version}.{ue5}/"
        with row.sized():
            if is_actor:
                row.values(Parent=OBJECT, Components=OBJECTS)
            if row.properties(label=f"{prefix}Properties"):
                structs.class_data(row, class_path, prefix)
        if has_own:
            _own_version_data(row)


def _object_ue5(row: Fields, otherwise: int) -> int:
    if not row.loading:
        return _stated_ue5(row, otherwise)
    ar = row.ahead()
    ar.advance(ar.i32(), "an object")
    return int(scan(_version_data, ar)["UE5Version"]) if ar.boolean() else otherwise


def _destroyed(fields: Fields) -> None:
    if fields.present("ByLevel", lambda ar: ar.i32() and is_text(ar) and not is_text(ar)):
        for level in fields.each("ByLevel", "DestroyedInLevel"):
            level.values(Level=STRING, Actors=OBJECTS)
    else:
        fields.value("Actors", OBJECTS)


def _ending(fields: Fields) -> None:
    _destroyed(fields)
    if fields.present("Unresolved", lambda ar: ar.remaining):
        fields.value("Unresolved", OBJECTS)
