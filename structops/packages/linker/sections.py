"""The sections of a header that an edit seldom touches. A linker keeps them as bytes, and these change those bytes."""

import contextlib
import dataclasses
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from archives.errors import DecodeError, EncodeError
from archives.memory import Reader, Writer
from archives.strings import encode_string
from structops.packages.linker.name_map import NameMap
from structops.packages.linker.reader import Linker
from structops.packages.linker.summary import DEPENDENCY_LISTS, SECTIONS, Entry

_FIRST_WITH_SOFT_NAMES, _FIRST_WITH_REGISTRY_BITS = 514, 521
# An export's preload dependencies, in the order of DEPENDENCY_LISTS.
Dependencies = list[list[int]]


@contextlib.contextmanager
def _reading(linker: Linker, name: str) -> Iterator[Reader]:
    try:
        yield Reader(linker.sections.get(name, b""))
    except DecodeError as error:
        what = name.replace("_", " ")
        raise EncodeError(f"this edit must change the {what} table, which cannot be read: {error.cause}") from None


def _numbers(numbers: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}i", *numbers)


@contextlib.contextmanager
def depends_map(linker: Linker) -> Iterator[list[list[int]]]:
    """The objects that each export needs. The lists, and how many there are, may be changed in the block."""
    # Cooked 4.14 gives no offset for it, so there it is what follows the export table.
    name = "depends" if "depends" in linker.sections else "export"
    if not linker.sections.get(name):
        yield [[] for _ in linker.tables.exports]
        return
    with _reading(linker, name) as ar:
        lists = [ar.array([], ar.i32, 0) for _ in linker.tables.exports]
    yield lists
    linker.sections[name] = b"".join(_numbers([len(one), *one]) for one in lists) + ar.raw(ar.remaining)


def has_preload_dependencies(linker: Linker) -> bool:
    return bool(linker.summary.get("preload_dependency_count", -1) > 0)


@contextlib.contextmanager
def preload_dependencies(linker: Linker, exports: list[Entry]) -> Iterator[list[Dependencies]]:
    """Those of each export. If the block changes `exports`, it keeps these in step."""
    if not has_preload_dependencies(linker):
        yield [[[] for _ in DEPENDENCY_LISTS] for _ in exports]
        return
    found = []
    with _reading(linker, "preload_dependency") as ar:
        for entry in exports:
            ar.seek(4 * max(entry["first_dependency"], 0))
            found.append([[ar.i32() for _ in range(entry[name])] for name in DEPENDENCY_LISTS])
        ar.seek(4 * linker.summary["preload_dependency_count"])
    yield found
    listed: list[int] = []
    for entry, lists in zip(exports, found, strict=True):
        entry |= dict(zip(DEPENDENCY_LISTS, map(len, lists), strict=True))
        entry["first_dependency"] = len(listed) if any(lists) else min(entry["first_dependency"], len(listed))
        listed += (one for own in lists for one in own)
    linker.summary["preload_dependency_count"] = len(listed)
    linker.sections["preload_dependency"] = _numbers(listed) + ar.raw(ar.remaining)


def renumber_searchable_names(linker: Linker, number: Callable[[int], int | None]) -> None:
    if linker.sections.get("searchable_names"):
        with _reading(linker, "searchable_names") as ar:
            rows = [(number(ar.i32()), count := ar.count(), ar.raw(8 * count)) for _ in range(ar.count())]
        kept = [_numbers([index, count]) + names for index, count, names in rows if index is not None]
        linker.sections["searchable_names"] = _numbers([len(kept)]) + b"".join(kept) + ar.raw(ar.remaining)


class Resource(NamedTuple):
    """FObjectDataResource: a piece of bulk data. `outer` is the export that has it, or 0 if that is not stated."""

    offset: int
    size: int
    outer: int
    flags: int

    @property
    def is_inline(self) -> bool:
        """Whether it has bytes inside its export, and not at the end of the file or in another."""
        return bool(self.size) and not self.flags & 0x101


@contextlib.contextmanager
def data_resources(linker: Linker) -> Iterator[list[Resource]]:
    """Only their outers may be changed in the block."""
    rows, places, section = [], [], bytearray(linker.sections.get("data_resource", b""))
    with _reading(linker, "data_resource") as ar:
        version = ar.u32() if section else 0
        for _ in range(ar.count() if section else 0):
            rows.append(Resource(*struct.unpack("<q8xq8xiI", ar.raw(44 + (version >= 2))[-40:])))
            places.append(ar.pos - 8)
    yield rows
    for at, row in zip(places, rows, strict=True):
        section[at : at + 4] = _numbers([row.outer])
        linker.sections["data_resource"] = bytes(section)


def rename_thumbnails(linker: Linker, rename: Callable[[str], str]) -> None:
    if linker.sections.get("thumbnail_table"):
        out = Writer()
        with _reading(linker, "thumbnail_table") as ar:
            for _ in range(out.i32(ar.count())):
                out.string(ar.string()), out.string(rename(ar.string())), out.i32(ar.i32())
        linker.sections["thumbnail_table"] = bytes(out) + ar.raw(ar.remaining)


def rename_text_sites(linker: Linker, rename: Callable[[str], str]) -> None:
    """The table of text to translate says where each text is, in a string that starts with the package's name."""

    def renamed(found: re.Match[bytes]) -> bytes:
        is_whole = int.from_bytes(found[1], "little") == len(found[2]) + 1
        return encode_string(rename(found[2].decode())) if is_whole else found[0]

    if section := linker.sections.get("gatherable_text"):
        linker.sections["gatherable_text"] = re.sub(rb"(?s)(..\0\0)(/[ -~]+)\0", renamed, section)


def _soft_package_rows(linker: Linker) -> tuple[list[tuple[str, bytes]], bytes]:
    """Each as text and as it is stored, and what follows them."""
    rows, names = [], linker.tables.names
    has_names = linker.versions().ue4 >= _FIRST_WITH_SOFT_NAMES
    with _reading(linker, "soft_package") as ar:
        for _ in range(linker.summary.get("soft_package_count", 0)):
            start, text = ar.pos, names.text_of(names.in_table(ar, None)) if has_names else ar.string()
            rows.append((text, ar.data[start : ar.pos]))
    return rows, ar.raw(ar.remaining)


def soft_packages(linker: Linker) -> list[str]:
    """The packages that soft paths lead into, which the cooker follows. The oldest packages list whole paths."""
    return [text for text, _ in _soft_package_rows(linker)[0]]


def set_soft_packages(linker: Linker, packages: list[str], names: NameMap) -> None:
    """The caller keeps the asset registry's bits in step."""
    (rows, rest), out = _soft_package_rows(linker), Writer()
    stored, has_names = dict(rows), linker.versions().ue4 >= _FIRST_WITH_SOFT_NAMES
    for package in packages:
        if package in stored:
            out.buffer += stored[package]
        elif has_names:
            names.in_table(out, package)
        else:
            out.string(package)
    if "soft_package" not in linker.sections:
        listed, later = list(linker.sections.items()), SECTIONS[SECTIONS.index("soft_package") :]
        at = next((at for at, (name, _) in enumerate(listed) if name in later), len(listed))
        # Thumbnails lie before their table, and so at the end of whichever section comes before that.
        name, before = listed[at - 1]
        end = len(before) - _thumbnail_bytes(linker) * (dict(listed[at : at + 1]).keys() == {"thumbnail_table"})
        listed[at - 1 : at], rest = [(name, before[:end]), ("soft_package", b"")], before[end:]
        linker.sections = dict(listed)
    linker.summary["soft_package_count"], linker.sections["soft_package"] = len(packages), bytes(out) + rest


def _thumbnail_bytes(linker: Linker) -> int:
    with _reading(linker, "thumbnail_table") as ar:
        offsets = [(ar.string(), ar.string(), ar.i32())[2] for _ in range(ar.count() if ar.remaining else 0)]
    return linker.summary["thumbnail_table_offset"] - min(offsets) if offsets else 0


def rename_soft_packages(linker: Linker, rename: Callable[[str], str]) -> None:
    if packages := soft_packages(linker):
        set_soft_packages(linker, list(map(rename, packages)), linker.tables.names)


@dataclasses.dataclass
class Asset:
    path: str
    class_name: str
    tags: list[tuple[str, str]]


class Registry(NamedTuple):
    """What the editor knows of a package without loading it. A flag says that the game, too, uses that thing."""

    assets: list[Asset]
    import_flags: list[bool]
    soft_package_flags: list[bool]


def has_registry_flags(linker: Linker) -> bool:
    return linker.versions().ue4 >= _FIRST_WITH_REGISTRY_BITS and not linker.is_cooked


@contextlib.contextmanager
def asset_registry(linker: Linker) -> Iterator[Registry]:
    """It may be changed in the block."""
    if not linker.sections.get("asset_registry"):
        yield Registry([], [], [])
        return
    has_flags, out = has_registry_flags(linker), Writer()
    with _reading(linker, "asset_registry") as ar:
        offset = ar.i64() if has_flags else 0
        assets = [
            Asset(ar.string(), ar.string(), [(ar.string(), ar.string()) for _ in range(ar.count())])
            for _ in range(ar.count())
        ]
        offset -= ar.pos
        registry = Registry(assets, *(_read_flags(ar) if has_flags else [] for _ in range(2)))
    yield registry
    out.i32(len(assets))
    for asset in assets:
        out.string(asset.path), out.string(asset.class_name), out.i32(len(asset.tags))
        for key, value in asset.tags:
            out.string(key), out.string(value)
    data = bytes(out)
    if has_flags:
        data = struct.pack("<q", offset + 8 + len(data)) + data + b"".join(map(_packed_flags, registry[1:]))
    linker.sections["asset_registry"] = data + ar.raw(ar.remaining)


def _read_flags(ar: Reader) -> list[bool]:
    count = ar.u32()
    words = ar.raw((count + 31) // 32 * 4)
    return [bool(words[at >> 3] >> (at & 7) & 1) for at in range(count)]


def _packed_flags(flags: Sequence[object]) -> bytes:
    bits = int("".join("01"[bool(flag)] for flag in reversed(flags)) or "0", 2)
    return _numbers([len(flags)]) + bits.to_bytes((len(flags) + 31) // 32 * 4, "little")
