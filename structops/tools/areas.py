"""What a file holds besides its values: a save's preamble and trailer, an export's class data, and so on."""

import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from archives.errors import EncodeError
from archives.save_header import HEADERLESS
from archives.wrappers.base import Wrapper
from archives.wrappers.game_header import GameHeader
from structops.config.ini_file import Sections
from structops.core.kind import Kind
from structops.kinds.embedded import Embedded
from structops.packages.export import Export
from structops.packages.linker.relocation import PointerFinder
from structops.packages.package import PackageFile
from structops.packages.path_kinds import ExportsKind
from structops.saves.save import SaveGame
from structops.t3d.syntax import Begin, lines_of
from structops.t3d.t3d_file import Objects
from structops.textfiles.syntax import Line

# Sections of a package's header that are rewritten when its values change.
_FOLLOWING_THE_VALUES = ("summary", "thumbnail_table", "asset_registry", "preload_dependency", "data_resource")
_FINDERS: WeakKeyDictionary[PackageFile, PointerFinder] = WeakKeyDictionary()
WRAPPER, RECORD = "wrapper", "record"
_WITH_AREAS = (SaveGame, PackageFile, Export, Embedded, Sections, Objects)


class Area(NamedTuple):
    name: str
    data: bytes
    # None if the bytes cannot be changed.
    store: Callable[[bytes], None] | None = None


def has_areas(kind: Kind[Any], value: Any) -> bool:
    """A package is also the value of its own `$exports`."""
    return isinstance(value, _WITH_AREAS) and not isinstance(kind, ExportsKind)


def searched_areas(value: Any) -> list[Area]:
    if isinstance(value, SaveGame):
        frame = value._envelope.frame
        return [
            Area(WRAPPER, _kept_by(value.wrappers)),
            Area("header", frame._header_bytes()),
            *(
                Area(name, getattr(frame, name), partial(store_in_frame, value, name))
                for name in ("preamble", "trailer")
            ),
        ]
    if isinstance(value, PackageFile):
        container = value._container
        return [Area("header", value._data[: container.summary["header_size"]]), Area("bulk data", container.after)]
    if isinstance(value, Export):
        contents = value._contents()
        parts = {"prefix": "prefix", "members": "middle", "class data": "tail"}
        return [Area(name, getattr(contents, part), partial(setattr, contents, part)) for name, part in parts.items()]
    if isinstance(value, Embedded):
        return [Area(WRAPPER, _kept_by([value.packing])), Area("header", value.head)]
    if isinstance(value, Sections | Objects):
        return [Area("other lines", "\n".join(map(str, _other_lines(value))).encode("utf-8", "surrogatepass"))]
    return []


def compared_areas(value: Any) -> dict[str, bytes | str]:
    """With zeros for the lengths and offsets that follow from the values."""
    if isinstance(value, SaveGame):
        frame = value._envelope.frame
        preamble = _masked(frame.preamble, ((field.offset, field.width) for field in frame.preamble_lengths))
        own = {"control": frame.control.rstrip(b"\0"), "preamble": preamble, "trailer": frame.trailer}
        own[WRAPPER] = games_own(value.wrappers)
        return {"class": frame.header.save_class or "", "versions": _versions(value), **own}
    if isinstance(value, PackageFile):
        container = value._container
        sections = b"".join(data for name, data in container.sections.items() if name not in _FOLLOWING_THE_VALUES)
        versions = f"UE4 {value._versions.ue4}, UE5 {value._versions.ue5}"
        return {"versions": versions, "header": sections, "bulk data": container.after}
    if isinstance(value, Embedded):
        return {"header": value.head, WRAPPER: games_own([value.packing])}
    if isinstance(value, Sections | Objects):
        return {"malformed lines": "\n".join(str(line) for line in _other_lines(value) if line.fault)}
    areas: dict[str, bytes | str] = {area.name: area.data for area in searched_areas(value)}
    if isinstance(value, Export):
        areas["class data"] = _masked(value._contents().tail, _offsets_in(value))
    return areas


def games_own(wrappers: Iterable[Wrapper | None]) -> bytes:
    """What a game has put before and after packed data, with zeros for the lengths."""
    parts = []
    for layer in _layers(wrappers):
        if isinstance(layer, GameHeader):
            masked = _masked(layer.header, ((field.offset, field.width) for field in layer.lengths))
            parts.append(masked if any(masked) else b"")
        if isinstance(footer := getattr(layer, "footer", None), bytes):
            parts.append(footer)
    return b"".join(parts)


def _kept_by(wrappers: Iterable[Wrapper | None]) -> bytes:
    fields = (field for layer in _layers(wrappers) for field in msgspec.structs.astuple(layer))
    return b"".join(field for field in fields if isinstance(field, bytes))


def _layers(wrappers: Iterable[Wrapper | None]) -> Iterator[Wrapper]:
    for layer in filter(None, wrappers):
        yield layer
        yield from _layers([layer.packing] if isinstance(layer, GameHeader) else [])


def store_in_frame(save: SaveGame, name: str, data: Any) -> None:
    frame = save._envelope.frame._replace(**{name: data})
    frame.check()
    save._envelope = save._envelope._replace(frame=frame)


def _offsets_in(export: Export) -> list[tuple[int, int]]:
    package = export._package
    if package not in _FINDERS:
        _FINDERS[package] = PointerFinder(package._container)
    try:
        pointers = _FINDERS[package].pointers_in(export._entry, export._contents().tail)
    except EncodeError:
        return []
    return [(at, struct.calcsize(layout)) for at, layout, _ in pointers]


def _other_lines(root: Sections | Objects) -> list[Line]:
    """Headings, comments, and the lines that are too malformed to have a key."""
    lines = (
        lines_of(root.body) if isinstance(root, Objects) else (one for part in root.parts for one in part.all_lines())
    )
    return [line for line in lines if line.name is None and (line.fault or not isinstance(line, Begin))]


def _versions(save: SaveGame) -> str:
    header = save.header
    if header.save_game_version == HEADERLESS:
        return "not stated"
    engine = f"{header.engine} {header.engine.branch}".strip()
    numbers = [f"GVAS {header.save_game_version}", f"UE4 {header.ue4_version}", f"UE5 {header.ue5_version}"]
    return ", ".join([engine, *numbers, *sorted(f"{guid} {number}" for guid, number in header.custom_versions)])


def _masked(data: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    masked = bytearray(data)
    for offset, size in spans:
        masked[offset : offset + size] = bytes(size)
    return bytes(masked)
