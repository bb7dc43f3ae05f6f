"""Public names that are imported when they are first used, so that a command loads only what it needs.

A package's `__init__.pyi` gives type checkers the same names.
"""

import importlib
import sys
from collections.abc import Callable


def lazy_names(
    package: str, homes: dict[str, str]
) -> tuple[list[str], Callable[[str], object], Callable[[], list[str]]]:
    """A package's `__all__`, `__getattr__` and `__dir__`, from the names that each module has for it."""
    home_of = {name: module for module, names in homes.items() for name in names.split()}

    def find(name: str) -> object:
        if name not in home_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(home_of[name])
        found = module if home_of[name] == f"{package}.{name}" else getattr(module, name)
        setattr(sys.modules[package], name, found)
        return found

    return sorted(home_of), find, lambda: sorted(home_of)
