"""What a new reference needs in a Zen header: the loader must create its object before it reads the export."""

from collections.abc import Collection, Sequence

from archives.containers.city_hash import name_id
from archives.errors import EncodeError, quote
from structops.packages.linker.tables import Tables
from structops.packages.zen.header import CREATE, DEPENDENCIES, IMPORTED, KIND, SERIALIZE, UE4, VALUE, ZenHeader
from structops.packages.zen.imports import UNKNOWN


def add_dependencies(
    header: ZenHeader, tables: Tables, imports: Sequence[int], references: Sequence[Collection[int]]
) -> None:
    """`references` has each export's new ones. A script object is always there, and needs nothing."""
    needs = [
        [one for one in new if one not in (0, own) and (one > 0 or imports[-one - 1] & KIND == IMPORTED)]
        for own, new in enumerate(references, 1)
    ]
    if not any(needs):
        return
    header.bundles = [bundle._replace(commands=list(bundle.commands)) for bundle in header.bundles]
    header.arcs = [(package, list(arcs)) for package, arcs in header.arcs]
    for export, others in enumerate(needs):
        for other in others:
            if other > 0:
                _create_first(header, tables, other - 1, export)
            elif header.layout < DEPENDENCIES:
                _add_arc(header, tables, other, imports[-other - 1], _place(header, export, SERIALIZE)[0])
    if header.layout >= DEPENDENCIES:
        _list(header, needs)


def _list(header: ZenHeader, needs: list[list[int]]) -> None:
    """The third of an export's four lists is of what is created before it is serialized."""
    rows, listed = [], list[int]()
    for at, (first, *sizes) in enumerate(header.dependency_rows):
        own = list(header.dependencies[first : first + sum(sizes)]) if first >= 0 else []
        new = [one for one in (needs[at] if at < len(needs) else ()) if one not in own]
        own[sum(sizes[:3]) : sum(sizes[:3])] = new
        sizes[2] += len(new)
        rows.append((len(listed) if own or first >= 0 else first, *sizes))
        listed += own
    header.dependency_rows, header.dependencies = rows, listed


def _place(header: ZenHeader, export: int, command: int) -> tuple[int, int]:
    bundles = enumerate(bundle.commands for bundle in header.bundles)
    return next((at, listed.index((export, command))) for at, listed in bundles if (export, command) in listed)


def _create_first(header: ZenHeader, tables: Tables, target: int, reader: int) -> None:
    """Moves the command that creates an export, with those of its outers, before the one that reads another."""
    for export in [one - 1 for one in _outermost_first(tables, target + 1)]:
        (bundle, at), before = _place(header, export, CREATE), _place(header, reader, SERIALIZE)
        if (bundle, at) < before:
            continue
        models = (tables.exports[export][field] for field in ("class", "super", "template"))
        if bundle != before[0] or any(one > 0 and _place(header, one - 1, SERIALIZE) >= before for one in models):
            late, early = quote(tables.name_of(export + 1)), quote(tables.name_of(reader + 1))
            raise EncodeError(f"the game cannot create {late} until it has read {early}, which would refer to it")
        commands = header.bundles[bundle].commands
        commands.insert(before[1], commands.pop(at))


def _outermost_first(tables: Tables, index: int) -> list[int]:
    return [*_outermost_first(tables, tables.entry(index)["outer"]), index] if index > 0 else []


def _add_arc(header: ZenHeader, tables: Tables, reference: int, index: int, bundle: int) -> None:
    arc: tuple[int, ...]
    if header.layout != UE4:
        position, arc = (index & VALUE) >> 32, (-reference - 1, CREATE, bundle)
    elif UNKNOWN.search(name := tables.outer_names(reference)[0]):
        return
    else:
        # UE4 waits for one of the other package's bundles. Nearly every package has just the one.
        package, arc = name_id(name), (0, bundle)
        header.arcs = sorted(({package: []} | dict(header.arcs)).items())
        position = [one for one, _ in header.arcs].index(package)
    package, arcs = header.arcs[position]
    if not any(one[0] == arc[0] and one[-1] <= bundle for one in arcs):
        header.arcs = [*header.arcs[:position], (package, [*arcs, arc]), *header.arcs[position + 1 :]]
