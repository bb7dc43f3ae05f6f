"""What a replay says of itself: the start of the file (FLocalFileReplayInfo), and the header chunk."""

from datetime import datetime, timedelta
from typing import NamedTuple

from archives.errors import DecodeError
from archives.memory import Reader

MAGIC, _HEADER_MAGIC = 0x1CA2E27F, 0x2CF5A13D
_VALORANT = 0x43F4EFDD
STREAMING_FIXES, GAME_FRAME_DATA = 2, 8
NEWEST_FILE, NEWEST_HEADER, NEWEST_NET = 7, 19, 36
_OLDEST_HEADER = 7
_CUSTOM_VERSION_SIZE = 20


class FileInfo(NamedTuple):
    file_version: int
    length_ms: int
    title: str
    is_live: bool
    recorded: datetime | None
    is_compressed: bool
    is_encrypted: bool
    key: bytes


class Header(NamedTuple):
    version: int
    net_version: int
    game_net_version: int
    engine: str
    changelist: int
    branch: str
    levels: list[str]
    flags: int
    game_strings: list[str]
    platform: str

    @property
    def has_doubles(self) -> bool:
        """Version 26 is a side branch that keeps the older encodings."""
        return self.net_version >= 22 and self.net_version != 26


def read_file_info(ar: Reader) -> FileInfo:
    if (magic := ar.u32()) == _VALORANT:
        raise DecodeError("this is a Valorant replay, whose data the game scrambles, so it cannot be read", offset=0)
    if magic != MAGIC:
        cause = f"not an Unreal replay: expected the magic number 0x{MAGIC:08X}, found 0x{magic:08X}"
        raise DecodeError(cause, offset=0, hint="some games have a replay format of their own")
    if (version := ar.u32()) >= 7:
        ar.raw(ar.count() * _CUSTOM_VERSION_SIZE)
    length_ms, _checksum, _changelist, title, is_live = ar.u32(), ar.u32(), ar.u32(), _title(ar), bool(ar.u32())
    recorded = _time_of(ar.i64()) if version >= 3 else None
    is_compressed = version >= 2 and bool(ar.u32())
    is_encrypted, key = (bool(ar.u32()), ar.blob()) if version >= 6 else (False, b"")
    return FileInfo(version, length_ms, title, is_live, recorded, is_compressed, is_encrypted, key)


def _title(ar: Reader) -> str:
    """It is padded to a fixed length, so that it can be changed in place, and need not end in NUL."""
    length = ar.i32()
    text = ar.raw(length).decode("latin-1") if length >= 0 else ar.raw(-2 * length).decode("utf-16-le", "replace")
    return text.rstrip("\0 ")


def _time_of(ticks: int) -> datetime | None:
    try:
        return datetime.min + timedelta(microseconds=ticks // 10) if ticks else None
    except OverflowError:
        return None


def read_header(ar: Reader) -> Header:
    if (magic := ar.u32()) != _HEADER_MAGIC:
        raise DecodeError(f"its magic number is 0x{magic:08X}, not 0x{_HEADER_MAGIC:08X}", offset=0)
    if (version := ar.u32()) < _OLDEST_HEADER:
        raise DecodeError(f"its version is {version}, and the oldest that is supported is {_OLDEST_HEADER}", offset=4)
    if version >= 19:
        ar.raw(ar.count() * _CUSTOM_VERSION_SIZE)
    _checksum, net_version, game_net_version = ar.u32(), ar.u32(), ar.u32()
    ar.raw(16 if version >= 12 else 0)  # A GUID.
    engine = f"{ar.u16()}.{ar.u16()}.{ar.u16()}" if version >= 11 else ""
    changelist, branch = ar.u32(), ar.string() if version >= 11 else ""
    ar.raw(12 if version >= 18 else 0)  # The package versions.
    levels = [(ar.string(), ar.u32())[0] for _ in range(ar.count())]
    flags = ar.u32() if version >= 9 else 0
    strings, platform = [ar.string() for _ in range(ar.count())], ""
    if version >= 17:
        _rates, platform, _build = ar.raw(16), ar.string(), ar.raw(2)
    return Header(version, net_version, game_net_version, engine, changelist, branch, levels, flags, strings, platform)
