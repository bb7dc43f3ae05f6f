"""Importing the declarations that a user names."""

import importlib
import os
import sys
import types
from functools import lru_cache
from pathlib import Path
from typing import Any

from archives.errors import Error, SchemaError, quote, suggest
from structops.classes.base import Object
from structops.packages.unversioned.mappings import Mappings
from structops.packages.unversioned.usmap import read_usmap


def import_module(name: str) -> types.ModuleType:
    """A module that the user names: by its import name, which may be in the current folder, or by its .py file."""
    if name.endswith(".py") and not os.path.isfile(name):
        raise SchemaError(f"cannot import {quote(name)}: there is no such file")
    folder, name = (str(Path(name).resolve().parent), Path(name).stem) if name.endswith(".py") else (os.getcwd(), name)
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return importlib.import_module(name)
    except Error:
        raise
    except Exception as error:
        raise SchemaError(f"cannot import {quote(name)}: {type(error).__name__}: {error}") from error


def import_declarations(name: str) -> Any:
    """The module `MODULE`, or the class `MODULE:CLASS`."""
    module_name, _, class_name = name.rpartition(":")
    if not module_name or not class_name.isidentifier():
        return import_module(name)
    module = import_module(module_name)
    classes = {name: cls for name, cls in vars(module).items() if isinstance(cls, type) and issubclass(cls, Object)}
    if class_name not in classes:
        raise SchemaError(f"{module_name} has no Object called {quote(class_name)}", hint=suggest(class_name, classes))
    return classes[class_name]


def import_member(name: str) -> object:
    """What `MODULE:NAME` names."""
    module_name, _, member = name.rpartition(":")
    members = vars(import_module(module_name))
    if member not in members:
        own = (key for key, one in members.items() if not key.startswith("_") and not isinstance(one, types.ModuleType))
        raise SchemaError(f"{module_name} has no {quote(member)}", hint=suggest(member, own))
    return members[member]


def load_mappings(name: str | bytes) -> Mappings:
    """From a .usmap or its bytes, or a .py of declarations."""
    if isinstance(name, bytes):
        return read_usmap(name)
    if name.endswith(".py"):
        return Mappings.of(import_module(name))
    status = os.stat(name)
    return _usmap(name, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _usmap(name: str, *stamp: int) -> Mappings:
    return read_usmap(name)
