"""A project's declared classes: those that the user names, or else those of its own headers."""

import importlib.util
import os
import sys
import uuid
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from archives.errors import Error, SchemaError, quote
from archives.io.files import FilePath
from structops.classes.introspection import reachable_types
from structops.reflection.schema import Schema
from structops.tools.schema.user_modules import import_declarations

Types = FilePath | ModuleType | type | Iterable[FilePath | ModuleType | type]


class Declarations(NamedTuple):
    given: tuple[ModuleType | type, ...]
    # How many things the header tool did not carry over.
    notes: int = 0

    @property
    def schemas(self) -> list[Schema]:
        found = reachable_types(*self.given, with_parents=True)
        return [cls.__schema__ for cls in found if hasattr(cls, "__schema__") and cls.__schema__.name != "Object"]


def named_declarations(types: Types) -> Declarations:
    listed: Any = [types] if isinstance(types, str | os.PathLike | ModuleType | type) else types
    return Declarations(tuple(one if isinstance(one, ModuleType | type) else _import(os.fspath(one)) for one in listed))


def declarations_of_headers(folders: list[Path]) -> Declarations:
    if not folders:
        return Declarations(())
    from structops.headers.importing import has_headers, import_headers  # Only on use: it needs an extra.

    if not (folders := list(filter(has_headers, folders))):
        return Declarations(())
    imported = import_headers(*folders)
    return Declarations((imported.load(),), len(imported.notes))


def _import(name: str) -> ModuleType | type:
    """Two projects may well each have a declared.py, which an import by name would take for one module."""
    file = Path(name).resolve()
    if name.endswith(".py") and not file.is_file():
        raise SchemaError(f"there is no file {quote(name)}")
    found: ModuleType | type | None = sys.modules.get(file.stem) if name.endswith(".py") else None
    if found is None:
        found = import_declarations(name)
    if not name.endswith(".py") or Path(getattr(found, "__file__", None) or "").resolve() == file:
        return found
    spec = importlib.util.spec_from_file_location(f"{file.stem}_{uuid.uuid4().hex}", file)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Error:
        raise
    except Exception as error:
        raise SchemaError(f"cannot import {quote(name)}: {type(error).__name__}: {error}") from error
    return module
