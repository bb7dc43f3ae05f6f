"""Telling a container by its name, and `CONTAINER::path`. Every verb asks, so this imports nothing heavy."""

import os

from archives.errors import SchemaError, quote

SEPARATOR = "::"
SUFFIXES = (".pak", ".utoc", ".ucas")
TOC_MAGIC = b"-==--==--==--==-"
PAK_MAGIC = b"\xe1\x12\x6f\x5a"
# The version of a pak, and how far from its end the footer has the magic. Version 8 had four method names, then five.
PAK_FOOTERS = (
    *((version, 44) for version in range(1, 8)),
    (8, 172),
    *((version, 204) for version in (8, 10, 11, 12, 13)),
    (9, 205),
    (14, 208),
    (15, 245),
)


def split_address(source: object) -> tuple[str, str] | None:
    """The two halves of `CONTAINER::path`. A file that really has such a name is not one."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if not isinstance(name, str) or SEPARATOR not in name or os.path.lexists(name):
        return None
    container, _, path = name.partition(SEPARATOR)
    return container or os.curdir, path.replace("\\", "/")


def pak_footer(tail: bytes) -> tuple[int, int] | None:
    """The row of `PAK_FOOTERS` that fits the last bytes of a file."""
    for version, distance in PAK_FOOTERS:
        if len(tail) >= distance and tail.startswith(PAK_MAGIC + version.to_bytes(4, "little"), len(tail) - distance):
            return version, distance
    return None


def is_container(path: str | os.PathLike[str]) -> bool:
    """Whether it is a container file, by its name or else by its two ends: mod managers rename those that are off."""
    if not os.path.isfile(path):
        return False
    if os.fspath(path).lower().endswith(SUFFIXES):
        return True
    with open(path, "rb") as file:
        head = file.read(len(TOC_MAGIC))
        file.seek(max(0, os.fstat(file.fileno()).st_size - 256))
        return head == TOC_MAGIC or pak_footer(file.read()) is not None


def containers_in(folder: str | os.PathLike[str]) -> list[str]:
    """Every .pak and .utoc at any depth, as the game looks for them."""
    found = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(path for path in found if path.lower().endswith((".pak", ".utoc")) and os.path.isfile(path))


def holds_containers(path: str | os.PathLike[str]) -> bool:
    """Whether it is a container, or a folder that has some."""
    return bool(containers_in(path)) if os.path.isdir(path) else is_container(path)


def mod_stem(name: str | os.PathLike[str]) -> str:
    """The path of a mod's files, less their suffixes."""
    stem = os.fspath(name)
    stem = os.path.splitext(stem)[0] if stem.lower().endswith(SUFFIXES) else stem
    if os.path.basename(stem) in ("", os.curdir, os.pardir, "-") or SEPARATOR in stem:
        raise SchemaError(f"a mod needs a name such as Sharper_P or Paks/~mods/Sharper_P, got {quote(stem)}")
    return stem


def mod_files(stem: str) -> list[str]:
    return [stem + suffix for suffix in (".pak", ".utoc") if os.path.isfile(stem + suffix)]
