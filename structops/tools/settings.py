"""structops.toml: the options that a user would otherwise give again for every file of one game.

It may have come with a download, so nothing in it runs code, raises a limit or reaches another machine.
"""

import codecs
import contextlib
import functools
import os
import re
from collections.abc import Callable
from typing import Any

from archives.containers.address import split_address
from archives.errors import Error, SchemaError, quote, suggest
from archives.io.files import naming, read_source
from archives.versions import Versions
from structops.core.queries import parse_query
from structops.documents.base import OpenOptions
from structops.profiles.registry import chosen

SETTINGS_FILE = "structops.toml"
# Under this name, the files that the settings came from.
FILES = "files"
Settings = dict[str, Any]


def settings_for(file: str) -> Settings:
    """From beside a file, inside a folder, and above either. For each option the nearest file wins, but keys add up."""
    path = os.path.abspath((split_address(file) or [file])[0])
    folder, settings = path if os.path.isdir(path) else os.path.dirname(path), Settings()
    while True:
        if os.path.isfile(name := os.path.join(folder, SETTINGS_FILE)):
            status = os.stat(name)
            for option, value in _read(name, status.st_mtime_ns, status.st_size).items():
                if isinstance(value, tuple):
                    settings[option] = settings.get(option, ()) + value
                elif isinstance(value, dict):
                    settings[option] = value | settings.get(option, {})
                else:
                    settings.setdefault(option, value)
        if folder == (folder := os.path.dirname(folder)):
            return settings


def with_settings(file: str, options: OpenOptions, *, with_mappings: bool = True) -> OpenOptions:
    """With what a structops.toml beside or above the file says, wherever the user has said nothing."""
    settings = settings_for(file)
    if not settings:
        return options
    taken: dict[str, Any] = {name: settings.get(name) for name in ("engine", "profile", "encoding", "aes_key")}
    options = options._replace(**{name: value for name, value in taken.items() if getattr(options, name) is None})
    with naming(settings[FILES][0]):
        if "profile" in settings:
            chosen(settings["profile"])
        if "usmap" in settings and options.usmap is None and with_mappings:
            if not os.path.isfile(settings["usmap"]):
                raise Error(f"usmap: there is no file {settings['usmap']}")
            from structops.tools.schema.user_modules import load_mappings

            options = options._replace(usmap=load_mappings(settings["usmap"]))
    if "hints" not in settings:
        return options
    installed = options.game_hints or (lambda save_class: ("", {}))
    # Like a game's own, they are for all of its saves, so it is no fault that one of them matches nothing here.
    return options._replace(game_hints=lambda name: (settings[FILES][0], {**installed(name)[1], **settings["hints"]}))


def may_need_mappings(file: str) -> bool:
    """They are slow to load."""
    return not file.lower().endswith((".sav", ".ini", ".t3d"))


@functools.lru_cache(maxsize=64)
def _read(name: str, *stamp: int) -> Settings:
    import tomllib

    with naming(name):
        data = read_source(name)[0]
        try:
            # Notepad and PowerShell put a mark in front.
            table = tomllib.loads(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
        except (ValueError, RecursionError) as error:
            hint = "put a Windows path in 'single quotes'" if b"\\" in data else None
            raise SchemaError(f"not valid TOML: {error}", hint=hint) from None
        settings: Settings = {FILES: (name,)}
        for given, value in table.items():
            option = given.replace("-", "_")
            option = _ALIASES.get(option, option)
            if option not in _CHECKS:
                known = [one.replace("_", "-") for one in _CHECKS]
                shown = "one of its names" if len(given) > 40 else quote(given)  # It may be a key.
                raise SchemaError(f"{shown} is not a setting", hint=suggest(given, known) or f"use {', '.join(known)}")
            try:
                settings[option] = _CHECKS[option](value)
            except SchemaError as error:
                raise error.within(given) from None
        if "usmap" in settings:
            settings["usmap"] = os.path.join(os.path.dirname(name), settings["usmap"])
        return settings


def _text(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise SchemaError("expected text in quotes")
    return value


def _engine(value: object) -> str:
    if isinstance(value, float):  # 4.20 would be 4.2.
        raise SchemaError("expected text in quotes", hint='as in engine = "4.20"')
    Versions.of_engine(engine := _text(value))
    return engine


def _usmap(value: object) -> str:
    path = _text(value).replace("\\", "/")
    if path.lower().endswith(".py"):
        raise SchemaError(f"{SETTINGS_FILE} never names code to run", hint="give a .py with --usmap")
    if re.match(r"/[/?]", path):  # Windows would log in to that machine.
        raise SchemaError(f"{SETTINGS_FILE} cannot name a network path", hint="give it with --usmap")
    return os.path.expanduser(path)


def _encoding(value: object) -> str:
    name = _text(value)
    with contextlib.suppress(LookupError):
        return codecs.lookup(name) and name
    raise SchemaError(f"there is no encoding {quote(name)}")


def _keys(value: object) -> tuple[bytes, ...]:
    from archives.containers.cipher import parse_keys

    return parse_keys([_text(key) for key in (value if isinstance(value, list) else [value])])


def _hints(value: object) -> dict[str, str]:
    if not isinstance(value, dict) or not all(isinstance(reading, str) for reading in value.values()):
        raise SchemaError("expected a table of paths", hint='as in [hints] and then "Players.key" = "Guid"')
    for path, reading in value.items():
        parse_query(path)
        if ":" in reading:
            raise SchemaError(f"{SETTINGS_FILE} never names code to run", hint=f"give {quote(reading)} with --hint")
    return value


_CHECKS: dict[str, Callable[[object], object]] = {
    "engine": _engine,
    "usmap": _usmap,
    "aes_key": _keys,
    "profile": _text,
    "encoding": _encoding,
    "hints": _hints,
}
_ALIASES = {"aes_keys": "aes_key", "keys": "aes_key", "hint": "hints"}
