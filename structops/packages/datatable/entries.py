"""Checking the enum entries in imported rows. The engine loads a misspelt one as another value, with no error."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from archives.errors import EncodeError, Error, quote, suggest, within
from structops.core.node import Node
from structops.core.paths import parse_path
from structops.kinds.enums import EnumKind
from structops.kinds.maps import MapKind
from structops.packages.export_body import ENTRIES
from structops.packages.state import PackageState
from structops.packages.unversioned.mappings import Mappings, types_of


class EntryCheck:
    """Mappings, or an enum in the package, list every entry. The rows that were there show only some."""

    def __init__(self, package: PackageState, mappings: Mappings | None, rows: Iterable[Node]) -> None:
        self._package, self._mappings = package, mappings
        self._names = {name.lower(): name for name in package.tables.names.texts if "::" in name}
        self._used: dict[str, dict[str, str]] = {}
        self._lists: dict[str, dict[str, str]] = {}
        for node, _ in (found for row in rows for found in _entries(row)):
            self._used.setdefault(_enum_of(node), {})[node.value.lower()] = node.value

    def check(self, row: Node) -> Iterator[tuple[str, str]]:
        """Give entries their known letter case. Yields the path of each that nothing confirms, and what to say."""
        for node, is_key in list(_entries(row)):
            with within(node.steps):
                spelled = self._confirmed(node)
            if spelled is None:
                hints = [self._nearest(node), "mappings, given with --usmap, would tell"]
                cause = f"nothing confirms that {_enum_of(node) or 'the enum'} has an entry {quote(_bare(node.value))}"
                yield node.steps, f"{cause} ({'; '.join(filter(None, hints))})"
            elif spelled != node.value and not is_key:
                row.set(parse_path(node.path), lambda _, name=spelled: name)  # type: ignore[misc]

    def _confirmed(self, node: Node) -> str | None:
        enum, name = _enum_of(node), str(node.value)
        if used := self._used.get(enum, {}).get(name.lower()):
            return used
        # Only an unversioned package stores the number.
        if not self._package.linker.is_tagged and re.fullmatch(r"-?[0-9]+", _bare(name)):
            return name
        listed, parts = self._listed(enum), [part.strip() for part in name.split("|")]  # Flags are `A | B`.
        for part in parts:
            scope, _, entry = part.rpartition("::")
            if not entry.isidentifier():
                raise EncodeError(f"{quote(entry)} cannot be the name of an entry", hint=self._nearest(node))
            if scope and node.kind.type.name == EnumKind.tag and scope.lower() != enum.lower():
                raise EncodeError(f"{quote(part)} is not an entry of {enum}")
            if listed and entry.lower() not in listed:
                raise EncodeError(f"{enum} has no entry {quote(entry)}", hint=self._nearest(node))
        if not listed:
            return self._names.get(name.lower())
        return name if len(parts) > 1 else name.removesuffix(_bare(name)) + listed[_bare(name).lower()]

    def _nearest(self, node: Node) -> str | None:
        known = self._listed(_enum_of(node)) or self._used.get(_enum_of(node), {})
        return suggest(_bare(node.value), map(_bare, known.values()))

    def _listed(self, enum: str) -> dict[str, str]:
        if enum not in self._lists:
            names = list(types_of(self._mappings).entries_of(enum).values()) if self._mappings else []
            for export in self._package.exports:
                if export.class_name == "UserDefinedEnum" and export.name.lower() == enum.lower():
                    with contextlib.suppress(Error):  # An enum that cannot be read confirms nothing.
                        names = list(export.class_data(ENTRIES, "a user-defined enum"))
            self._lists[enum] = {_bare(name).lower(): _bare(name) for name in names}
        return self._lists[enum]


def _entries(row: Node) -> Iterator[tuple[Node, bool]]:
    """Each entry in a row, and whether it is a map's key."""
    for node in row.walk():
        if isinstance(node.kind, EnumKind) and isinstance(node.value, str):
            yield node, False
        elif isinstance(node.kind, MapKind) and isinstance(node.kind.key, EnumKind) and node.children():
            yield from ((Node(node.kind.key, key, node.steps), True) for key in node.value)


def _enum_of(node: Node) -> str:
    """A classic tag does not name the enum of a container's elements."""
    return node.kind.type.param(0).name or str(node.value).partition("::")[0] * ("::" in node.value)


def _bare(name: str) -> str:
    return name.rpartition("::")[2]
