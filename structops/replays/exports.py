"""The names that a replay exports as it goes: each class's fields, and the path of each object that has one."""

import functools
import re
import string
from collections import defaultdict
from typing import Any, NamedTuple

from archives.bits.archive import BitReader
from archives.errors import DecodeError
from archives.memory import Reader
from archives.names import join_name, join_object_path
from structops.net.package_map import GuidExport, NetGuid, PackageMap, guid_export
from structops.reflection.heap import External

_NET_CACHE = "_ClassNetCache"
_LONGEST_PATH = 4096
# The engine's built-in names that a property is likely to have. It sends those by index.
_BUILT_IN_NAMES = {
    **{0: "None", 53: "Box", 58: "Name", 59: "Vector", 60: "Rotator", 62: "Color", 71: "Transform", 100: "Object"},
    **{101: "Camera", 102: "Actor", 105: "Class", 200: "State", 206: "Input", 208: "Groups", 210: "Components"},
    **{214: "Map", 215: "Role", 216: "RemoteRole", 220: "InitialState", 221: "Game", 234: "ImpactVel", 240: "Timer"},
    **{241: "Team", 242: "Low", 243: "High", 248: "Location", 249: "Rotation", 253: "ID", 301: "Point", 351: "Info"},
}


@functools.lru_cache(maxsize=4096)
def _stems(name: str) -> tuple[str, ...]:
    whole = name.lower().partition("_uaid_")[0]
    head, _, number = whole.rpartition("_")
    stem = head if number.isdigit() else whole
    return whole, stem, stem.rstrip(string.digits + "_")


class ByteReader(Reader):
    """Frames hold the same records as bunches do, but in whole bytes."""

    def packed_int(self, value: int = 0) -> int:
        data, result = self.data, 0
        for shift in (0, 7, 14, 21, 28):
            if (at := self.pos) >= self.end:
                break
            self.pos = at + 1
            result |= data[at] >> 1 << shift
            if not data[at] & 1:
                return result
        raise self.error("a packed number does not end")

    def bit(self, value: bool = False) -> bool:
        return bool(self.u8())

    def error(self, cause: str) -> DecodeError:
        return DecodeError(cause, offset=self.pos)


class NetFieldExport(NamedTuple):
    name: str
    checksum: int


class Group:
    """FNetFieldExportGroup. It has only the fields that have been sent so far."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = path.rpartition(".")[2]
        self.size = 0
        # By the handle that is exported, which for a property is one less than the one on the wire.
        self.fields: dict[int, NetFieldExport] = {}
        self.first_handles: dict[str, int] = {}
        # What field_types.py has made of them, by the handle on the wire.
        self.typed: dict[int, Any] = {}


class Exports(PackageMap):
    def __init__(self, net_version: int) -> None:
        super().__init__()
        self.net_version = net_version
        self.versions = BitReader(b"", net_version=net_version).versions
        self.groups: dict[str, Group] = {}
        self.functions: dict[str, list[Group]] = defaultdict(list)
        self._by_index: dict[int, Group] = {}
        self._by_name: dict[str, Group] = {}
        self._names: dict[int, list[str]] = {}
        # The named objects inside each spawned one, which are forgotten with it.
        self._inner: dict[int, set[int]] = defaultdict(set)

    def group(self, path: str) -> Group:
        """A class can be met before its fields are."""
        if (group := self.groups.get(path)) is None:
            group = self.groups[path] = Group(path)
            self._by_name[group.name.lower()] = group
            if ":" in path:
                self.functions[path.rpartition(":")[2]].append(group)
        return group

    def group_named(self, name: str) -> Group | None:
        return self.groups.get(name) or self._by_name.get(name.rpartition(".")[2].lower())

    def group_like(self, name: str) -> Group | None:
        """The editor names an actor after its class: `Door_C_3`, `Door_3` or `Door2`."""
        for stem in _stems(name):
            if (group := self._by_name.get(f"{stem}_c") or self._by_name.get(stem)) and group.fields:
                return group
        return None

    def net_cache(self, group: Group) -> Group | None:
        """A class's RPCs and custom delta properties. Before version 15 their group goes by the bare name."""
        return self.groups.get(group.path + _NET_CACHE) or self.groups.get(group.name + _NET_CACHE)

    def read_field(self, ar: ByteReader | BitReader) -> None:
        index = ar.packed_int()
        if ar.bit() if isinstance(ar, BitReader) else ar.packed_int():
            group = self._by_index[index] = self.group(ar.string())
            group.size = ar.u32() if isinstance(ar, BitReader) else ar.packed_int()
        elif index in self._by_index:
            group = self._by_index[index]
        else:
            raise ar.error(f"a field belongs to group {index}, which has not been exported")
        if ar.u8():
            handle, checksum = ar.packed_int(), ar.u32()
            group.fields[handle] = NetFieldExport(name := self._field_name(ar), checksum)
            group.first_handles[name] = min(handle, group.first_handles.get(name, handle))
            group.typed.pop(handle + 1, None)

    def _field_name(self, ar: ByteReader | BitReader) -> str:
        if self.net_version < 10:
            name, _type = ar.string(), self.net_version < 9 and ar.string()
            return name
        if ar.bit():
            return _BUILT_IN_NAMES.get(index := ar.packed_int()) or f"EName({index})"
        return join_name(ar.string(), ar.i32())

    def read_guid(self, ar: Any) -> None:
        self._add(guid_export(ar))

    def _add(self, record: GuidExport) -> list[str]:
        if record.path is None or record.outer is None:
            return self._names.get(record.guid) or ([NetGuid(record.guid).path] if record.guid else [])
        names = self._names[record.guid] = [*self._add(record.outer), record.path]
        if sum(map(len, names)) + len(names) > _LONGEST_PATH:
            raise DecodeError(f"an object's path has more than {_LONGEST_PATH} characters", offset=0)
        if spawned := re.fullmatch("NetGUID_([0-9]{1,10})", names[0]):
            self._inner[int(spawned[1])].add(record.guid)
        return names

    def forget(self, guid: int) -> None:
        for inner in self._inner.pop(guid, ()):
            self._names.pop(inner, None)

    def name_of(self, guid: int) -> str:
        return names[-1] if (names := self._names.get(guid)) else ""

    def path_of(self, guid: int) -> str:
        return join_object_path(names) if (names := self._names.get(guid)) else ""

    def object_at(self, address: int | str) -> External | None:
        """Never an object of the reader's own heap."""
        if isinstance(address, str):
            return External(address)
        return External(path) if (path := self.path_of(address)) else NetGuid(address) if address else None
