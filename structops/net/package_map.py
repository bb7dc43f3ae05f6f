"""UPackageMap: the numbers (NetGUIDs) that stand for objects on one connection.

0 is null. An even number is an object that was spawned at run time. An odd one is a static object, which the peer finds
by its path once an export record has told it that. 1 has its record straight after it.
"""

import re
from typing import Any, NamedTuple, Self

from archives.bits.archive import BitArchive
from archives.errors import EncodeError
from archives.names import join_object_path
from structops.reflection.heap import TRANSIENT, External, Heap, identity_of

_INLINE = 1
_HAS_PATH, _HAS_CHECKSUM = 1, 4
_LONGEST_OUTER_CHAIN = 16
_MOST_EXPORTS = 2048
_MOST_PATHS = 1 << 16
_NUMBERED = re.compile(r"NetGUID_([0-9]{1,10})")


class GuidExport(NamedTuple):
    """A NetGUID, and with flag 1 the name that it stands for inside its outer."""

    guid: int = 0
    flags: int = 0
    outer: "GuidExport | None" = None
    path: str | None = None
    checksum: int | None = None


def guid_export(ar: BitArchive, value: GuidExport | None = None) -> GuidExport:
    """An export record, with those of its outers."""
    return _export(ar, value or GuidExport(), 0)


def _export(ar: BitArchive, value: GuidExport, depth: int, guid: int | None = None) -> GuidExport:
    if depth > _LONGEST_OUTER_CHAIN:
        raise ar.error(f"an object has more than {_LONGEST_OUTER_CHAIN} outers")
    guid = ar.packed_int(value.guid) if guid is None else guid
    result = GuidExport(guid, ar.u8(value.flags) if guid else 0)
    if result.flags & _HAS_PATH:
        outer, path = _export(ar, value.outer or GuidExport(), depth + 1), ar.string(value.path or "")
        checksum = ar.u32(value.checksum or 0) if result.flags & _HAS_CHECKSUM else None
        result = GuidExport(guid, result.flags, outer, path, checksum)
    if ar.saving and (result.path, result.checksum) != (value.path, value.checksum):
        raise EncodeError("an export has a path exactly if it has flag 1, and a checksum if it has flag 4 too")
    return result


class NetGuid(External):
    """Stands in a reference for an object of which only the number is known. It is saved as that number again."""

    __slots__ = ()

    def __new__(cls, number: int | str) -> Self:
        return super().__new__(cls, number if isinstance(number, str) else f"NetGUID_{number}")

    @property
    def number(self) -> int:
        return int(self.path.rpartition("_")[2])


class PackageMap:
    """The NetGUIDs of one connection. With `inline`, paths stand in the payloads, and nothing needs exporting."""

    # In replication, the link that a hook is writing for.
    link: Any = None

    def __init__(self, *, inline: bool = False) -> None:
        self._inline = inline
        self._objects: dict[int, Any] = {}
        self._guids: dict[int, int] = {}
        self._paths: dict[int, str] = {}
        self._static: dict[str, int] = {}
        self._unexported: list[GuidExport] = []
        self._last = [0, _INLINE]

    def add(self, obj: object, guid: int | None = None) -> int:
        """Give a spawned object the next even number, or the one that the peer gave it."""
        identity_of(obj)
        guid = self._guids.get(id(obj), self._last[0] + 2) if guid is None else guid
        if guid <= 0 or guid % 2 or self._objects.get(guid, obj) is not obj:
            raise EncodeError(f"a spawned object needs an even NetGUID of its own, which {guid} is not")
        self._objects[guid], self._guids[id(obj)], self._last[0] = obj, guid, max(guid, self._last[0])
        return guid

    def remove(self, obj: object) -> None:
        """Forget a spawned object. Its number is not used again."""
        self._objects.pop(self._guids.pop(id(obj), 0), None)

    def serialize_object(self, ar: BitArchive, obj: Any = None) -> Any:
        """A reference: an object, an `External`, a `NetGuid` or None. With no number or lasting path, it is null."""
        if ar.saving:
            self._write(ar, self.address_of(obj))
            return obj
        return self.object_at(self._read(ar))

    def serialize_path(self, ar: BitArchive, path: str = "") -> str:
        """A reference that is held as its path."""
        if ar.saving:
            self.serialize_object(ar, None if path in ("", "None") else External(path))
            return path
        address = self._read(ar)
        return address if isinstance(address, str) else NetGuid(address).path if address else "None"

    def serialize_exports(self, ar: BitArchive) -> None:
        """The records for the static objects that have been numbered since the last call. Send them ahead."""
        batch = self._unexported[:_MOST_EXPORTS] if ar.saving else []
        count = ar.count(len(batch))
        if count > _MOST_EXPORTS:
            raise ar.error(f"{count} exports are more than the {_MOST_EXPORTS} that may come at once")
        records = [guid_export(ar, batch[index] if ar.saving else None) for index in range(count)]
        del self._unexported[: len(batch)]
        for record in records if ar.loading else ():
            self._learn(ar, record)

    def address_of(self, obj: Any) -> int | str:
        """A number, or the path of a static object."""
        if obj is None:
            return 0
        if isinstance(obj, External):
            numbered = _NUMBERED.fullmatch(obj.path)
            return int(numbered[1]) if numbered else obj.path
        if not hasattr(obj, "__identity__"):
            raise EncodeError(f"a reference needs an Object or None, got a {type(obj).__name__}")
        if guid := self._guid_of(obj):
            return guid
        identity = identity_of(obj)
        return identity.path if identity.alive and _is_lasting(identity.path) else 0

    def object_at(self, address: int | str) -> Any:
        if isinstance(address, int):
            return self._spawned(address) if address else None
        # What has no lasting path is not the peer's to name.
        found = Heap.current().find(address) if _is_lasting(address) else None
        return External(address) if found is None else found

    def _guid_of(self, obj: Any) -> int:
        return self._guids.get(id(obj), 0)

    def _spawned(self, guid: int) -> Any:
        return self._objects.get(guid, NetGuid(guid))

    def _write(self, ar: BitArchive, address: int | str) -> None:
        if isinstance(address, int):
            ar.packed_int(address)
        elif self._inline:
            guid_export(ar, self._record(address))
        else:
            if address not in self._static:
                self._unexported.append(self._record(address))
            ar.packed_int(self._static[address])

    def _read(self, ar: BitArchive) -> int | str:
        guid = ar.packed_int()
        return self._learn(ar, _export(ar, GuidExport(), 0, guid)) if guid == _INLINE else self._paths.get(guid, guid)

    def _record(self, path: str) -> GuidExport:
        names = re.split("[.:]", path)
        if join_object_path(names) != path or len(names) > _LONGEST_OUTER_CHAIN:
            names = [path]
        record = GuidExport()
        for depth, name in enumerate(names, 1):
            record = GuidExport(self._number(join_object_path(names[:depth])), _HAS_PATH, record, name)
        return record

    def _number(self, path: str) -> int:
        if self._inline:
            return _INLINE
        if path not in self._static:
            self._last[1] += 2
            self._static[path], self._paths[self._last[1]] = self._last[1], path
        return self._static[path]

    def _learn(self, ar: BitArchive, record: GuidExport) -> int | str:
        if record.path is None or record.outer is None:
            return 0 if record.guid == _INLINE else self._paths.get(record.guid, record.guid)
        outer = self._learn(ar, record.outer)
        names = re.split("[.:]", outer) if isinstance(outer, str) else [NetGuid(outer).path] if outer else []
        path = join_object_path([*names, record.path])
        if record.guid != _INLINE and not self._inline:
            if record.guid not in self._paths and len(self._paths) >= _MOST_PATHS:
                raise ar.error(f"the peer has exported more than {_MOST_PATHS} objects")
            self._static.pop(self._paths.get(record.guid, ""), None)
            self._paths[record.guid], self._static[path] = path, record.guid
            self._last[1] = max(self._last[1], record.guid | 1)
        return path


def _is_lasting(path: str) -> bool:
    return not path.lower().startswith(TRANSIENT.lower())


def package_map_of(ar: BitArchive) -> PackageMap:
    """An archive that was given no map gets one that needs no exports."""
    if ar.package_map is None:
        ar.package_map = PackageMap(inline=True)
    found: PackageMap = ar.package_map
    return found
