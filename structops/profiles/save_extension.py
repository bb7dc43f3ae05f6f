"""SaveExtension, a plugin: a header like an ordinary save's, the slot's info, and the slot's data, often packed.

This follows the plugin's source, and is unconfirmed: no file that a game wrote has been seen.
"""

from typing import Self

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader
from archives.numbers import I32
from archives.save_header import SaveHeader
from archives.wrappers.base import Wrapper
from archives.wrappers.chunked import Chunked
from archives.wrappers.game_header import unpack_at
from structops.profiles.engine_header import custom_versions, engine_version, header_from, package_versions
from structops.profiles.fields import INT, STRING, Fields, scan
from structops.profiles.profile import Profile

_TAG, _WITH_CUSTOM_VERSIONS = 1, 2
_PLAIN, _PACKED = I32.pack(0), I32.pack(1)
_NO_GUID = bytes(4)


def _header(fields: Fields) -> None:
    if fields.ar.i32(_TAG) != _TAG or not 0 < (version := fields.value("Version", INT)) <= _WITH_CUSTOM_VERSIONS:
        raise fields.error("the plugin has no such version")
    package_versions(fields)
    engine_version(fields)
    if version >= _WITH_CUSTOM_VERSIONS:
        fields.value("CustomVersionFormat", INT)
        custom_versions(fields)


def _flag_offset(data: bytes) -> int | None:
    """Where the bool is that says whether the slot's data is packed."""
    ar = Reader(data)
    try:
        scan(_header, ar)
        ar.string(), ar.blob()
        return ar.pos if ar.string() else None
    except DecodeError:
        return None


class PackedSlot(Wrapper, frozen=True, tag="save-extension"):
    """Inside it is the file as the plugin writes it with compression turned off."""

    packing: Chunked

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        if (at := _flag_offset(data)) is None or not data.startswith(_PACKED, at):
            return None
        found = unpack_at(data, at + 8)
        if not (found and isinstance(found[0], Chunked) and I32.unpack(data, at + 4) == len(data) - at - 8):
            raise DecodeError("the slot's data is not the chunks that its flag and its size promise", offset=at)
        return cls(found[0]), data[:at] + _PLAIN + found[1]

    def wrap(self, payload: bytes) -> bytes:
        if (at := _flag_offset(payload)) is None:
            raise EncodeError("the payload has no slot data to pack")
        packed = self.packing.wrap(payload[at + 4 :])
        return payload[:at] + _PACKED + I32.pack(len(packed)) + packed

    def __str__(self) -> str:
        return f"{self.packing} around the slot's data"


class SaveExtension(Profile):
    name = "save-extension"
    description = "SaveExtension, a plugin (unconfirmed: no real file has been seen)"
    wrappers = (PackedSlot,)
    note = "the profile save-extension is unconfirmed: it has not been checked against a file that a game wrote"

    def header_of(self, payload: bytes) -> SaveHeader | None:
        try:
            header = header_from(scan(_header, Reader(payload)))
        except DecodeError:
            return None
        return header if header.engine.major in (4, 5) else None

    def serialize(self, fields: Fields, header: SaveHeader) -> None:
        _header(fields.struct("Header", "SaveHeader"))
        fields.value("InfoClass", STRING)
        _object(fields, "Info")
        if fields.value("DataClass", STRING):
            if fields.ar.raw(4, _PLAIN) != _PLAIN:
                raise fields.error("the flag before the slot's data is neither that of packed data nor of plain")
            _object(fields, "Data")


def _object(fields: Fields, name: str) -> None:
    with fields.sized():
        if fields.present(name, lambda ar: ar.remaining) and fields.properties(name):
            fields.rest(f"After{name}", usual=_NO_GUID)
