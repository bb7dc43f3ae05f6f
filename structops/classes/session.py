"""The choices that hold for one whole load or save of declared types. They travel on the archive."""

from collections.abc import Callable
from typing import Any, NamedTuple

from archives.archive import Archive


class Session(NamedTuple):
    # The opposite of ArNoDelta.
    delta: bool = True
    # ArIsSaveGame: only fields with the SaveGame flag.
    save_game_only: bool = False
    # Write as the engine would, forgetting what the loaded file had.
    canonical: bool = False
    # How a reference is stored, and found again, if not by its object's path. The bool says that it is weak.
    link: Callable[[Any, bool], str] | None = None
    resolve: Callable[[str], Any] | None = None


_DEFAULT = Session()


def session_of(ar: Archive) -> Session:
    return ar.context if isinstance(ar.context, Session) else _DEFAULT
