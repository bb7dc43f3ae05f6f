"""A Zen header whose export table has other rows, or has them in another order."""

import itertools

from archives.errors import EncodeError
from structops.packages.lineage import NATIVE
from structops.packages.linker.rearranging import Arrangement
from structops.packages.linker.sections import Dependencies
from structops.packages.zen.header import CREATE, DEPENDENCIES, NULL, SERIALIZE, Bundle, ExportRow, ZenHeader
from structops.packages.zen.linker import ZenLinker

# Any hash but zero says that it is public.
_NEW = ExportRow(0, 0, 0, 0, NULL, NULL, NULL, NULL, 1, 0, 0)


def dependencies_of(header: ZenHeader) -> list[Dependencies]:
    """From 5.3, in the order that a loose package has them, which is the reverse of this header's."""
    found = []
    for first, *sizes in header.dependency_rows[: len(header.exports)]:
        ends = itertools.pairwise(itertools.accumulate(sizes, initial=max(first, 0)))
        found.append([list(header.dependencies[start:end]) for start, end in ends][::-1])
    return found


def rearrange_zen(linker: ZenLinker, change: Arrangement) -> None:
    """In place. The writer takes each row's name, references and hash from the tables."""
    header, tables = linker.header, linker.tables
    if any(header.cells):
        raise EncodeError("the package has Verse cells, so exports can be neither added nor removed")
    if header.layout >= DEPENDENCIES:
        rows, listed = [], list[int]()
        for lists in change.dependencies(dependencies_of(header)):
            own = [[one for one in part if one > 0 or not tables.paths[one].startswith(NATIVE)] for part in lists]
            rows.append((len(listed) if any(own) else -1, *map(len, own[::-1])))
            listed += itertools.chain(*own[::-1])
        header.dependency_rows, header.dependencies = rows, listed
    exports = [header.exports[row] if isinstance(row, int) else _NEW for row in change.rows]
    if header.layout >= DEPENDENCIES:
        offsets = itertools.accumulate((row.size for row in exports), initial=0)
        exports = [row._replace(offset=offset) for row, offset in zip(exports, offsets, strict=False)]
    header.exports, header.bundles = exports, _bundles(header, change, exports)
    tables.exports[:] = change.entries(tables.exports)
    linker.is_rearranged = True


def _bundles(header: ZenHeader, change: Arrangement, exports: list[ExportRow]) -> list[Bundle]:
    """A clone is created and read straight after its original. A new export comes last."""
    bundles, offset, tables = [], 0, (change.numbers, change.clones)
    for at, bundle in enumerate(header.bundles, 1):
        numbered = ((table.get(old + 1), what) for old, what in bundle.commands for table in tables)
        commands = [(number - 1, what) for number, what in numbered if number]
        new = (position for position, row in enumerate(change.rows) if not isinstance(row, int))
        commands += itertools.product(new, (CREATE, SERIALIZE)) if at == len(header.bundles) else ()
        bundles.append(Bundle(offset if header.layout < DEPENDENCIES else 0, commands))
        offset += sum(exports[export].size for export, what in commands if what == SERIALIZE)
    return bundles
