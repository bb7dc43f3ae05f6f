"""Which redirects some package still needs.

Removing one that is needed loses data, so any doubt counts as a need. A package spells every name that it uses, even
in a Blueprint's graph and in bytes that are not decoded; so a redirect is needed wherever its old name is found. The
one exception is a name that is only ever a property of some other type.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from structops.config.core_redirects import RedirectLine
from structops.core.bag import Bag, shape_of
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.packages.export_body import ExportBody
from structops.packages.export_state import ExportState
from structops.packages.lineage import Lineage
from structops.packages.state import PackageState
from structops.redirects import FullName, Redirects
from structops.reflection.engine_types import engine_type
from structops.reflection.schema import Schema

# The pins of a graph's nodes hold paths and enum entries as text. What is larger than this is a mesh or an image.
_LONGEST_WITH_TEXT = 1 << 18
_TEXT = re.compile(rb"[\w/.:-]{2,}")
_WILDCARD = "..."


class Mentions:
    """The names in one package, in lower case."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self.texts = {text.lower() for text in texts}
        # By a property's name, the lineage of each type that has it. An empty one is not known.
        self.holders: dict[str, set[tuple[str, ...]]] = {}
        # What is surely more than a property's name, and the bytes that may hold the index of any name.
        self.values = set(self.texts)
        self.undecoded: list[bytes] = []
        self.name_map: list[str] = []

    @cached_property
    def words(self) -> set[str]:
        return {word for text in self.texts for word in (text, *re.split(r"""[.:'"]+""", text))}

    def has(self, name: str) -> bool:
        """The name map has `Door` for `Door_2`."""
        return not self.words.isdisjoint((name.lower(), re.sub(r"_\d+$", "", name.lower())))

    def is_only_of_others(self, name: str, owner: str) -> bool:
        lineages = self.holders.get(name)
        if not lineages or name in self.values or any(not lineage or owner in lineage for lineage in lineages):
            return False
        indices = [at.to_bytes(8, "little") for at, text in enumerate(self.name_map) if text == name]
        return not any(index in data for index in indices for data in self.undecoded)


class NeededRedirects:
    def __init__(self, lines: list[RedirectLine], redirects: Redirects, declared: list[Schema]) -> None:
        self._waiting, self._needed = list(lines), list[RedirectLine]()
        self._redirects, self._declared = redirects, {schema.name.lower(): schema for schema in declared}

    def add(self, package: PackageState, contents: dict[ExportState, list[Node]]) -> None:
        """`contents` has all the nodes of each export, and last that of the export's own properties."""
        if not self._waiting:
            return
        found = Mentions()
        found.name_map = [text.lower() for text in package.tables.names.texts]
        for export, nodes in contents.items():
            body = export.decoded
            found.undecoded += [body.middle, body.tail] if isinstance(body, ExportBody) else [bytes(export.raw)]
            for node in nodes:
                if isinstance(node.value, str):
                    found.values.add(node.value.lower())
                elif isinstance(node.value, Opaque):
                    found.undecoded.append(node.value.data)
                elif isinstance(node.value, Bag):
                    lineage = self._of_class(export) if node is nodes[-1] else self._of_struct(node.value)
                    for name in node.value:
                        found.holders.setdefault(name.lower(), set()).add(lineage)
        small = (data for data in found.undecoded if len(data) <= _LONGEST_WITH_TEXT)
        found.texts.update(text.decode().lower() for data in small for text in _TEXT.findall(data))
        found.texts.update(found.name_map, found.values, found.holders)
        self._take(found)

    def unused(self) -> list[RedirectLine]:
        """One that is needed may lead on to another, or name its owner as that was once called."""
        while True:
            count = len(self._needed)
            self._take(Mentions(text for line in self._needed for text in _leads_to(line)))
            if len(self._needed) == count:
                return self._waiting

    def _take(self, found: Mentions) -> None:
        waiting: list[RedirectLine] = []
        for line in self._waiting:
            (self._needed if self._is_needed(line, found) else waiting).append(line)
        self._waiting = waiting

    def _is_needed(self, line: RedirectLine, found: Mentions) -> bool:
        if line.match_substring or _WILDCARD in line.old:
            part = max(line.old.lower().split(_WILDCARD), key=len)
            return all(any(piece in text for text in found.texts) for piece in re.split("[.:]", part))
        old, new = FullName.parse(line.old), FullName.parse(line.new or line.old)
        if not old.name:
            return found.has(old.package)
        if any(found.has(entry.rpartition("::")[2]) for entry in line.value_changes):
            return True
        if not found.has(old.name) or (line.value_changes and new == old):
            return False
        if line.what == "property":
            owners = {self._redirects.resolve(what, FullName(name=old.outer)).name for what in ("class", "struct")}
            known = [owner.lower() for owner in owners if owner.lower() in self._declared]
            return not known or not all(found.is_only_of_others(old.name.lower(), owner) for owner in known)
        # A tag may name a type without its package.
        is_renamed = line.what != "object" and new[1:] != old[1:]
        return is_renamed or not old.package or found.has(old.package)

    def _of_class(self, export: ExportState) -> tuple[str, ...]:
        names = Lineage(self._redirects).class_names(export.package, export.class_path, self._declared.values())
        return self._if_known([name.name for name in names])

    def _of_struct(self, bag: Bag) -> tuple[str, ...]:
        stated = shape_of(bag).layout.type
        name = self._redirects.resolve("struct", FullName(name=stated.param(0).name)).name if stated else ""
        schema = self._declared.get(name.lower())
        return self._if_known([one.name for one in schema.lineage] if schema else [name])

    def _if_known(self, names: list[str]) -> tuple[str, ...]:
        is_known = any(name.lower() in self._declared or engine_type(name) for name in names)
        return tuple(name.lower() for name in names if is_known)


def _leads_to(line: RedirectLine) -> list[str]:
    old = FullName.parse(line.old)
    return [line.new, old.package * (line.what != "package"), old.outer, *line.value_changes.values()]
