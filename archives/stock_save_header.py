"""A header for a new save, like the one that a stock engine writes.

A save lists whichever custom versions its game had registered. stock_versions.tsv has, for each engine version of which
real saves were at hand, the entries that all of them share. Another engine version takes those of the one before it.
"""

import functools

from archives.guid import Guid
from archives.save_header import SaveHeader
from archives.versions import Versions

_FIRST_WITH_CUSTOM_VERSIONS = (4, 13)
FIRST_WITH_CLASS_PATH = (4, 21)


def stock_header(engine: str, class_path: str) -> SaveHeader:
    versions = Versions.of_engine(engine)
    major, minor = release = versions.engine[:2]
    custom = dict(_shared_entries(release))
    for guid, needed in versions.custom.items():
        custom[guid] = max(needed, custom.get(guid, needed))
    return SaveHeader(
        save_game_version=3 if versions.ue5 else 2 if release >= _FIRST_WITH_CUSTOM_VERSIONS else 1,
        ue4_version=versions.ue4,
        ue5_version=versions.ue5,
        engine=versions.engine._replace(branch=f"++UE{major}+Release-{major}.{minor}"),
        custom_versions=tuple(custom.items()),
        save_class=class_path if release >= FIRST_WITH_CLASS_PATH else class_path.rpartition(".")[2],
    )


def is_stock_version(guid: Guid) -> bool:
    return any(row[0] == str(guid) for row in _table())


@functools.cache
def _table() -> list[list[str]]:
    from importlib import resources

    text = resources.files("archives").joinpath("stock_versions.tsv").read_text(encoding="ascii")
    return [line.split("\t") for line in text.splitlines()]


@functools.cache
def _shared_entries(release: tuple[int, int]) -> dict[Guid, int]:
    (_, *engines), *rows = _table()
    column = sum(tuple(map(int, engine.split("."))) <= release for engine in engines)
    return {Guid(row[0]): int(row[column]) for row in rows if column and row[column] != "-"}
