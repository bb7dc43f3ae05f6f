"""The catalog of a file that a profile reads: with the game's native structs, and its way of storing references."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

from archives.versions import Versions
from structops.core.catalog import Catalog, StructInfo
from structops.core.hints import Hints
from structops.profiles.fields import NativeKind

if TYPE_CHECKING:
    from structops.profiles.profile import Profile

_PREFIX = re.compile(r"([0-9]{1,4}\.[0-9]{1,4})/")


class GameCatalog(Catalog):
    """A game may keep an object as an older version wrote it, until the player next goes there.

    The structs of such an object belong to a catalog of their own. Their labels start with a name for those versions,
    as in `42.1009/Item`, which is how one JSON type table tells them apart.
    """

    def __init__(self, versions: Versions, profile: Profile, main: GameCatalog | None = None, prefix: str = "") -> None:
        super().__init__(versions, objects=profile.reference)
        self.natives = {name: functools.partial(NativeKind, name, body) for name, body in profile.natives.items()}
        self._profile, self._main, self._prefix = profile, main, prefix
        self._others: dict[str, GameCatalog] = main._others if main else {}  # noqa: SLF001
        if main:
            self.deferred = main.deferred

    def layout(self, label: str, hints: Hints | None = None) -> StructInfo:
        found = _PREFIX.match(label)
        if not found or found[0] == self._prefix:
            return super().layout(label if found else self._prefix + label, hints)
        if found[0] not in self._others:
            versions = self._profile.versions_named(found[1])
            self._others[found[0]] = GameCatalog(versions, self._profile, self._main or self, found[0])
        return self._others[found[0]].layout(label, hints)
