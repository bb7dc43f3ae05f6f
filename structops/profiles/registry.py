"""The table of profiles, and choosing one by its name or from a file's content."""

import functools
import importlib
import re
import sys
import warnings
from collections.abc import Callable
from typing import NamedTuple

from archives.errors import SchemaError, describe, quote, suggest
from archives.io.entry_points import offers_in
from structops.profiles.profile import Profile

GROUP = "structops.profiles"
NONE = "none"
# A profile, its name, "none", or None to go by the content.
Choice = type[Profile] | str | None
# A GVAS header ends within this many bytes.
_HEADER = 8192


class Row(NamedTuple):
    # A glance at the bytes, so that a profile is imported only for files that may be its own.
    may_fit: Callable[[bytes], object]
    # "module:Class", in this folder.
    profile: str

    def load(self) -> type[Profile]:
        module, _, name = self.profile.partition(":")
        cls: type[Profile] = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        return cls


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return lambda data: data[:4] != b"GVAS" and re.match(pattern, data, re.DOTALL)


_ROWS = {
    "astroneer": Row(
        lambda data: data.startswith(b"\xbe\x40\x37\x4a") or data.find(b"AstroSave\0", 0, _HEADER) > 0,
        "astroneer:Astroneer",
    ),
    "icarus": Row(lambda data: b'"Prospect' in data[:256].replace(b"\0", b""), "icarus:Icarus"),
    # The UE4 package version, which is near 512, is the best mark that these three have.
    "rama": Row(_starts(b"(?!\1\0\0\0).{4}[\1-\x1f]\0\0\0.[\1\2]\0\0"), "rama:Rama"),
    "remnant2": Row(_starts(b".{8}[\1-\x3f]\0\0\0(\xc1\x83[*]\x9e|.{5}[\1\2]\0\0)"), "remnant2:Remnant2"),
    "save-extension": Row(_starts(b"\1\0\0\0[\1\2]\0\0\0.[\1\2]\0\0"), "save_extension:SaveExtension"),
    "spud": Row(lambda data: data.startswith(b"INFO", 8), "spud:Spud"),
    "satisfactory": Row(_starts(b"[\2\5-\x3f]\0\0\0[\x15-\xff]\0\0\0"), "satisfactory:Satisfactory"),
    "palworld": Row(
        lambda data: data[8:11] == b"CNK" or data.find(b"/Script/Pal.", 0, _HEADER) > 0, "palworld:Palworld"
    ),
}


def all_profiles() -> dict[str, type[Profile]]:
    return {name: row.load() for name, row in _ROWS.items()} | _installed()


def chosen(choice: type[Profile] | str) -> Profile | None:
    """Nothing is ever imported for a name but a built-in profile, so the name may come from data."""
    if isinstance(choice, type) and issubclass(choice, Profile):
        return choice()
    if not isinstance(choice, str):
        raise SchemaError(f"a profile is a name or a subclass of Profile, not {describe(choice)}")
    name, installed = choice.lower(), _installed()
    if name == NONE:
        return None
    if name not in installed and name not in _ROWS:
        hint = suggest(name, [*_ROWS, *installed, NONE]) or "`structops profiles` lists them"
        raise SchemaError(f"there is no profile called {quote(choice)}", hint=hint)
    return (installed.get(name) or _ROWS[name].load())()


def recognised(data: bytes) -> Profile | None:
    installed = _installed()
    for name, cls in installed.items():
        try:
            is_its_own = (profile := cls()).recognises(data)
        except Exception as error:  # It sees every file, so a bug in it must not keep other games' files shut.
            warnings.warn(f"the profile {name} is left out: {type(error).__name__}: {error}", stacklevel=2)
            continue
        if is_its_own:
            return profile
    for name, row in _ROWS.items():
        if name not in installed and row.may_fit(data) and (profile := row.load()()).recognises(data):
            return profile
    return None


def _installed() -> dict[str, type[Profile]]:
    return _installed_on(tuple(sys.path))


@functools.lru_cache(maxsize=1)
def _installed_on(path: tuple[str, ...]) -> dict[str, type[Profile]]:
    """Nobody has asked for them by name, so a broken one is only warned of."""
    found = {}
    for offer in offers_in(GROUP):
        import pkgutil

        try:
            cls = pkgutil.resolve_name(offer.target)
            if not (isinstance(cls, type) and issubclass(cls, Profile)):
                raise TypeError(f"{offer.target} is not a subclass of Profile")
            found[cls.name.lower()] = cls
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            warnings.warn(f"the profile {offer.name} of the package {offer.package} is left out: {cause}", stacklevel=2)
    return found
