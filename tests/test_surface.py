"""Every line of public_surface.txt still works. A line may be added to that file, but never changed or removed.

A line is a name (`structops.Color.a`), a call (`structops.Bag.type_of(name)`) or a word of the command line
(`structops set --remove`). In a call, `name=` is a parameter that has a default.
"""

import ast
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
import textwrap
from inspect import Parameter
from pathlib import Path

import click
import pytest

from structops.cli import main

PACKAGES = "archives structops structops.config structops.headers structops.net structops.runtime structops.testing"
MODULES = [importlib.import_module(name) for name in PACKAGES.split()]
ROOT = Path(__file__).parent.parent
PINNED = (ROOT / "tests/public_surface.txt").read_text(encoding="utf-8").splitlines()
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def parameters_of(function):
    return [one for one in inspect.signature(function).parameters.values() if one.name != "self"]


def pinned_parameters(text):
    return parameters_of(eval(f"lambda {text.replace('=', '=...')}: None"))


def broken_parameters(released, present):
    """The parameters for which a call that was right at the release would now fail, or mean something else."""
    by_name = {one.name: one for one in present}
    positions = [one for one in present if one.kind in POSITIONAL]
    kept, broken = set(), []
    for position, old in enumerate(released):
        if old.kind in VARIADIC:
            new = next((one for one in present if one.kind is old.kind), None)
            # A new parameter in front of *paths would take the first of them.
            works = new is not None and (old.kind is old.VAR_KEYWORD or len(positions) == position)
        elif old.kind is old.KEYWORD_ONLY:
            new = by_name.get(old.name)
            works = new is not None and new.kind in (old.kind, old.POSITIONAL_OR_KEYWORD)
        else:
            new = positions[position] if position < len(positions) else None
            works = new is not None and (
                old.kind is old.POSITIONAL_ONLY or (new.name, new.kind) == (old.name, old.kind)
            )
        if not works or (old.default is not old.empty and new.default is new.empty):
            broken.append(old.name)
        kept.add(new and new.name)
    added = (one for one in present if one.name not in kept and one.kind not in VARIADIC)
    return broken + [one.name for one in added if one.default is one.empty]


def instance_attributes(cls):
    """What instances have and the class does not: declared fields, and whatever a constructor assigns."""
    names = {field.attribute for field in getattr(getattr(cls, "__schema__", None), "fields", ())}
    for base in cls.__mro__:
        names.update(inspect.get_annotations(base))
        code = getattr(vars(base).get("__init__"), "__code__", None)
        if code and Path(code.co_filename).is_absolute():
            nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(code))))
            names.update(node.attr for node in nodes if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store)
    return names


def python_works(line):
    path, is_call, parameters = line.removesuffix(")").partition("(")
    module = max((one for one in MODULES if path.startswith(f"{one.__name__}.")), key=lambda one: len(one.__name__))
    name, _, member = path.removeprefix(f"{module.__name__}.").partition(".")
    if name not in module.__all__:
        return False
    value = getattr(module, name)
    if member and not hasattr(value, member):
        return not is_call and member in instance_attributes(value)
    if not is_call:
        return not inspect.ismodule(value) or value in MODULES
    function = getattr(value, member) if member else value.__init__ if isinstance(value, type) else value
    return callable(function) and not broken_parameters(pinned_parameters(parameters), parameters_of(function))


def command_works(line):
    _, *verb, word = line.split()
    command = main.get_command(click.Context(main), verb[0]) if verb else main
    return command is not None and any(word in (*one.opts, *one.secondary_opts) for one in command.params)


def broken_lines(lines):
    return [line for line in lines if not (command_works if line.startswith("structops ") else python_works)(line)]


def test_every_released_line_still_works():
    assert broken_lines(PINNED) == []


def test_a_line_that_no_longer_works_is_noticed():
    gone = [
        "structops.no_such_name",
        "structops.Bag.no_such_member",
        "structops.read_save(other)",
        "structops set --no-such-flag",
        "structops no-such-verb file",
    ]
    assert broken_lines(gone) == gone


@pytest.mark.parametrize(
    ("released", "present", "broken"),
    [
        ("a, *, b=", "a, c=, *, b=, d=", []),
        ("a, /, *, b", "renamed, b=", []),
        ("a", "a, b", ["b"]),
        ("a", "a, *, b", ["b"]),
        ("a, b=", "a, b", ["b"]),
        ("a, b=", "a, *, b=", ["b"]),
        ("a, b=", "a, c=, b=", ["b"]),
        ("a", "a, /", ["a"]),
        ("*paths", "first=, *paths", ["paths"]),
        ("**values", "", ["values"]),
    ],
)
def test_only_a_change_that_keeps_old_calls_working_is_let_through(released, present, broken):
    assert broken_parameters(pinned_parameters(released), pinned_parameters(present)) == broken


def import_every_module():
    for package in MODULES[:2]:
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(found.name)


def test_no_submodule_hides_a_public_name():
    """Importing a module named `structops.diff` would replace the function of that name, if it was not yet used."""
    code = "from tests.test_surface import *; import_every_module(); print(broken_lines(PINNED))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "[]"


def test_every_public_name_is_pinned():
    pinned = {line.partition("(")[0] for line in PINNED}
    assert {f"{module.__name__}.{name}" for module in MODULES for name in module.__all__} - pinned == set()


def test_every_verb_and_flag_is_pinned():
    context = click.Context(main)
    commands = {f"structops {verb}": main.get_command(context, verb) for verb in main.list_commands(context)}
    lines = {
        f"{start} {word}"
        for start, command in {"structops": main, **commands}.items()
        for one in command.params
        for word in (*one.opts, *one.secondary_opts)
    }
    assert lines - set(PINNED) == set()


def test_every_public_name_is_in_the_docs():
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", docs, re.DOTALL))))
    assert [name for module in MODULES for name in module.__all__ if name not in words] == []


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
