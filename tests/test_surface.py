"""The public surface is pinned: a line of public_surface.txt may be added, but never changed or removed.

`python -m tests.test_surface` writes the file afresh.
"""

import ast
import enum
import importlib
import inspect
import re
from pathlib import Path

import click

from structops.cli import main

PACKAGES = "archives structops structops.config structops.headers structops.net structops.runtime structops.testing"
MODULES = [importlib.import_module(name) for name in PACKAGES.split()]
PINNED = Path(__file__).with_name("public_surface.txt")
DOCS = "".join(page.read_text(encoding="utf-8") for page in (PINNED.parents[1] / "docs").glob("*.md"))
WORDS_IN_CODE = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", DOCS, re.DOTALL))))

CONSTRUCTED = set(re.findall(r"\b([A-Z]\w+)\(", DOCS)) - {"Guid", "IniFile", "Map", "Set", "T3dFile"}
# Members that are the library's own, though the docs use the same word for something else.
NOT_PUBLIC = {
    "Kind": {
        "code",
        "complete",
        "explain",
        "infer",
        "load",
        "native",
        "own",
        "remove",
        "save",
        "site",
        "size",
        "sample",
    },
    "Redirects": {"entry", "resolve"},
    "SaveHeader": {"check", "serialize"},
    "StaticArray": {"entry"},
}
EVERYWHERE = {"of", "number", "attribute", "element", "entry", "field", "root"}


def parameters(function):
    """Without annotations or the values of defaults, whose spelling differs between Python versions."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    bare = (
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else ...)
        for one in signature.parameters.values()
        if one.name != "self"
    )
    return str(inspect.Signature(list(bare))).replace("=Ellipsis", "=")


def members(cls):
    """All the fields of a value and all the methods of an archive; of any other class, those that the docs name."""
    if issubclass(cls, enum.Enum):
        return dict.fromkeys(cls.__members__, "")
    found = dict.fromkeys(getattr(cls, "_fields", ()) or getattr(cls, "__struct_fields__", ()), "")
    found |= dict.fromkeys((field.attribute for field in getattr(getattr(cls, "__schema__", None), "fields", ())), "")
    for base in (base for base in cls.__mro__ if base.__module__.partition(".")[0] in ("structops", "archives")):
        stored = getattr(vars(base).get("__init__"), "__code__", None)
        assigned = (
            re.findall(r"self\.(\w+)(?=(?:: .*?)?(?:, self\.\w+)* = )", inspect.getsource(stored))
            if stored and stored.co_filename.endswith(".py") and Path(stored.co_filename).is_absolute()
            else []
        )
        for name in (*vars(base), *inspect.get_annotations(base), *assigned):
            is_scalar = base.__name__ == "Scalars"
            if (
                name[0] != "_"
                and (is_scalar or name in WORDS_IN_CODE)
                and name not in NOT_PUBLIC.get(base.__name__, set()) | EVERYWHERE
            ):
                found.setdefault(
                    name,
                    parameters(getattr(cls, name))
                    if inspect.isroutine(vars(base).get(name)) and callable(getattr(cls, name))
                    else "",
                )
    return {name: rest for name, rest in found.items() if name[0] != "_"}


def surface():
    for module in MODULES:
        for name in module.__all__:
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            is_called = inspect.isfunction(value) or (
                isinstance(value, type) and name in CONSTRUCTED and inspect.isfunction(value.__init__)
            )
            yield full + (parameters(value.__init__ if isinstance(value, type) else value) if is_called else "")
            if isinstance(value, type):
                yield from (f"{full}.{member}{rest}" for member, rest in sorted(members(value).items()))
    context = click.Context(main)
    for verb in ("", *main.list_commands(context)):
        command = main.get_command(context, verb) if verb else main
        options = (option for one in command.params for option in (*one.opts, *one.secondary_opts))
        yield from (" ".join(filter(None, ["structops", verb, option])) for option in options)


def test_nothing_that_was_public_has_changed():
    assert set(PINNED.read_text(encoding="utf-8").splitlines()) - set(surface()) == set()


def test_every_public_name_is_pinned():
    pinned = {line.partition("(")[0] for line in PINNED.read_text(encoding="utf-8").splitlines()}
    assert {f"{module.__name__}.{name}" for module in MODULES for name in module.__all__} - pinned == set()


def test_every_public_name_is_in_the_docs():
    assert [name for module in MODULES for name in module.__all__ if name not in WORDS_IN_CODE] == []


def test_every_public_class_and_function_has_a_docstring():
    values = {f"{module.__name__}.{name}": getattr(module, name) for module in MODULES for name in module.__all__}
    described = (name for name, value in values.items() if isinstance(value, type) or inspect.isfunction(value))
    assert [
        name
        for name in described
        if not values[name].__doc__ or values[name].__doc__.startswith(values[name].__name__ + "(")
    ] == []


def test_type_checkers_are_given_the_same_names():
    for module in MODULES:
        if (stub := Path(module.__file__).with_suffix(".pyi")).exists():
            imports = {alias.asname: node.module for node in ast.parse(stub.read_text()).body for alias in node.names}
            assert sorted(imports) == module.__all__
            assert all(
                getattr(importlib.import_module(home), name) is getattr(module, name) for name, home in imports.items()
            )


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in surface()), encoding="utf-8")
