"""The `[CoreRedirects]` section of a project's ini files."""

from archives.errors import DecodeError, Error
from archives.files import Source, naming, read_source
from structops.classes.redirects import KINDS_OF_REDIRECT, Redirects, What
from structops.config.ini import Line, read_lines, settle
from structops.core.cursor import Cursor


def read_redirects(*sources: Source, properties: bool = True) -> Redirects:
    """The CoreRedirects of ini files such as DefaultEngine.ini. Later files are layered over earlier ones.

    A cooked game may not apply property redirects, and `properties=False` leaves them out.
    """
    lines: list[Line] = []
    for source in sources:
        data, name = read_source(source)
        with naming(name):
            lines += read_lines(data, name)
    keys, redirects = settle(lines, "CoreRedirects"), Redirects()
    for what in KINDS_OF_REDIRECT:
        for line in keys.get(f"{what}redirects", ()) if properties or what != "property" else ():
            try:
                _add(redirects, what, Cursor(line.value))
            except Error as error:
                error.file, error.cause = line.file, f"line {line.number}: {error.cause}"
                raise
    return redirects


def _add(redirects: Redirects, what: What, cursor: Cursor) -> None:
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
    redirects.add(
        what, options["oldname"], options.get("newname", ""), match_substring=substring, value_changes=changes
    )
