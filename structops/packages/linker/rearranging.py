"""A header whose export table has other rows, or has them in another order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from archives.errors import EncodeError
from structops.packages.linker.reader import Linker
from structops.packages.linker.sections import (
    Dependencies,
    data_resources,
    depends_map,
    preload_dependencies,
    renumber_searchable_names,
)
from structops.packages.linker.summary import REFERENCE_FIELDS, Entry


class Arrangement(NamedTuple):
    # For each row: the position of the old one that it is or is a clone of, or else a whole new entry.
    rows: Sequence[int | Entry]
    # The new number of each old export that stays, and of each clone by its original's.
    numbers: Mapping[int, int]
    clones: Mapping[int, int]

    @classmethod
    def of(cls, rows: Sequence[int | Entry], clones: Mapping[int, int]) -> "Arrangement":
        numbered = reversed(list(enumerate(rows, 1)))
        return cls(rows, {row + 1: number for number, row in numbered if isinstance(row, int)}, clones)

    def is_clone(self, at: int) -> bool:
        return isinstance(row := self.rows[at], int) and self.numbers[row + 1] != at + 1

    def number(self, old: int, seen_from: int | None = None) -> int | None:
        """What a reference becomes, in the row at that position. None if its export is gone."""
        if seen_from is not None and old in self.clones and self.is_clone(seen_from):
            return self.clones[old]
        return old if old <= 0 else self.numbers.get(old)

    def renumbered(self, references: Sequence[int], seen_from: int) -> list[int]:
        return [new for old in references if (new := self.number(old, seen_from)) is not None]

    def entries(self, old: list[Entry]) -> list[Entry]:
        return [
            old[row] | {key: self.number(old[row][key], at) for key in REFERENCE_FIELDS if key in old[row]}
            if isinstance(row, int)
            else row
            for at, row in enumerate(self.rows)
        ]

    def dependencies(self, old: list[Dependencies]) -> list[Dependencies]:
        """A new object needs its class and its archetype loaded, and its outer created, before it is created."""
        return [
            [self.renumbered(one, at) for one in old[row]]
            if isinstance(row, int)
            else [[], [], [*filter(None, map(row.get, ("class", "template")))], [*filter(None, [row["outer"]])]]
            for at, row in enumerate(self.rows)
        ]


def rearrange(linker: Linker, change: Arrangement) -> None:
    """In place. Each entry keeps the offset and the size that its bytes had, from which the writer moves them."""
    summary, exports = linker.summary, linker.tables.exports
    if summary.get("cell_export_count") or summary.get("cell_import_count"):
        raise EncodeError("the package has Verse cells, so exports can be neither added nor removed")
    # Every section is read before any is changed, so that one which is damaged leaves the package as it was.
    with (
        depends_map(linker) as depends,
        preload_dependencies(linker, exports) as preloads,
        data_resources(linker) as resources,
    ):
        renumber_searchable_names(linker, change.number)
        is_used = any(depends)
        depends[:] = [
            change.renumbered(depends[row], at) if isinstance(row, int) else [row["class"]] * is_used
            for at, row in enumerate(change.rows)
        ]
        preloads[:] = change.dependencies(preloads)
        resources[:] = [one._replace(outer=change.number(one.outer) or 0) for one in resources]
        entries = change.entries(exports)
        linker.unlisted_size += sum(one["size"] for one in exports) - sum(one["size"] for one in entries)
        exports[:] = entries
    for entry in linker.tables.imports:
        entry["outer"] = change.number(entry["outer"])
    if summary["generations"]:
        summary["generations"] = [*summary["generations"][:-1], [len(exports), summary["generations"][-1][1]]]
    summary["export_count"] = len(exports)
