"""The `[CoreRedirects]` section of a project's ini files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from archives.errors import DecodeError
from archives.io.files import FilePath, Source, naming
from structops.config.layers import read_config, stack_of
from structops.core.text_cursor import Cursor
from structops.redirects import KINDS_OF_REDIRECT, Redirects
from structops.textfiles.syntax import text_of
from structops.textfiles.typed_import import reading


class RedirectLine(NamedTuple):
    file: str | None
    what: str
    old: str
    new: str
    match_substring: bool
    value_changes: dict[str, str]


def read_redirects(*sources: Source, properties: bool = True, encoding: str | None = None) -> Redirects:
    """The CoreRedirects of ini files such as DefaultEngine.ini. Later files are layered over earlier ones.

    A cooked game may not apply property redirects, and `properties=False` leaves them out.
    """
    layers, redirects = stack_of(read_config(*sources, lenient=True, encoding=encoding)), Redirects()
    for what in KINDS_OF_REDIRECT:
        if properties or what != "property":
            for line in layers.slots("CoreRedirects", f"{what}Redirects").get(None, ()):
                with naming(layers.files[line]), reading(line, text_of(line)) as cursor:
                    old, new, substring, changes = _parse(cursor)
                    redirects.add(what, old, new, match_substring=substring, value_changes=changes)
    return redirects


def redirect_lines(*sources: Source) -> Iterator[RedirectLine]:
    """Each redirect as it is written. Those of functions are among them, though no load applies one."""
    layers = stack_of(read_config(*sources, lenient=True))
    for what in (*KINDS_OF_REDIRECT, "function"):
        for line in layers.slots("CoreRedirects", f"{what}Redirects").get(None, ()):
            with naming(layers.files[line]), reading(line, text_of(line)) as cursor:
                found = RedirectLine(layers.files[line], what, *_parse(cursor))
            yield found


def project_ini_files(path: FilePath) -> list[Path]:
    """For something in a Content folder, the ini files that its project and the project's plugins keep redirects in."""
    whole = Path(path).absolute()
    roots = [folder.parent for folder in (whole, *whole.parents) if folder.name.lower() == "content"]
    found: list[Path] = []
    for root in roots[:1]:
        project = next((one for one in (root, *root.parents) if any(one.glob("*.uproject"))), root)
        for plugin in dict.fromkeys([*sorted((project / "Plugins").rglob("*.uplugin")), *root.glob("*.uplugin")]):
            found += [plugin.parent / "Config" / f"{layer}{plugin.stem}.ini" for layer in ("Base", "Default")]
        found.append(project / "Config" / "DefaultEngine.ini")
    return [file for file in found if file.is_file()]


def _parse(cursor: Cursor) -> tuple[str, str, bool, dict[str, str]]:
    options: dict[str, str] = {}
    changes: dict[str, str] = {}
    for name, _ in cursor.fields():
        if name.lower() != "valuechanges":
            options[name.lower()] = cursor.string()
            continue
        for _ in cursor.items():
            pair = [cursor.string() for _ in cursor.items()]
            if len(pair) != 2:
                raise cursor.error("a value change is a pair of names")
            changes[pair[0]] = pair[1]
    if not options.get("oldname"):
        raise DecodeError("a redirect needs an OldName")
    if "newname" not in options and not changes:  # Removed=True, or only options that concern live objects.
        options["newname"] = options["oldname"]
    substring = options.get("matchsubstring", "").lower() in ("true", "1", "yes", "on")
    return options["oldname"], options.get("newname", ""), substring, changes
