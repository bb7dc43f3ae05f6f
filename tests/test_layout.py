"""The rules of docs/explanation/architecture.md that ruff and import-linter cannot state."""

import ast
from collections import defaultdict
from pathlib import Path

import archives
import structops

ROOT = Path(structops.__file__).parent.parent
SOURCES = [path for package in (archives, structops) for path in Path(package.__file__).parent.rglob("*.py")]
OF_NAMED_TUPLES = ("_asdict", "_fields", "_make", "_replace")
FOLDERS = {path.parent for path in SOURCES}


def test_no_folder_has_more_than_24_modules():
    assert [folder for folder in FOLDERS if len(list(folder.glob("*.py"))) > 24] == []


def test_every_folder_says_what_it_is_for():
    docstrings = {folder: ast.get_docstring(ast.parse((folder / "__init__.py").read_bytes())) for folder in FOLDERS}
    assert [folder for folder, text in docstrings.items() if len((text or "").splitlines()) < 3] == []


def package_of(path):
    parts = path.relative_to(ROOT).parts
    return parts[0] if parts[0] == "archives" else parts[1]


def test_private_names_stay_in_their_package():
    """Ruff's SLF001 excuses a whole file, so that it may reach its neighbour's. This keeps it from reaching further."""
    owners, uses = defaultdict(set), []
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.FunctionDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                    owners[name].add(package_of(path))
                case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name, ctx=context):
                    owners[name].update([package_of(path)] * isinstance(context, ast.Store))
                case ast.Attribute(value=ast.Call(func=ast.Name(id="super"))):
                    pass
                case ast.Attribute(attr=name) if name.startswith("_") and not name.endswith("__"):
                    uses.append((path, name))
    ours = [(path, name) for path, name in uses if owners[name] and name not in OF_NAMED_TUPLES]
    crossing = [(path, name) for path, name in ours if package_of(path) not in owners[name]]
    # Only the tag loop, for speed, reaches into a Guid and a Map.
    assert [(path.name, name) for path, name in crossing if path.parent.name != "tags"] == []
    assert len(crossing) <= 20
