"""Making a call from the page: its JSON is checked against a method's annotations, and any outcome becomes JSON."""

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from archives.containers.access import accessing
from archives.errors import Error, explain, printable
from archives.io.json_text import load_json
from structops.documents.opening import option_wanted
from structops.web.open_file import ChangedError, OpenFile
from structops.web.rows import Json
from structops.web.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])
CALLS: dict[str, Callable[..., Any]] = {}
WRITING: set[str] = set()


class _BehindError(Error):
    """The page shows an earlier revision of the file."""


def call(method: F) -> F:
    CALLS[method.__name__] = method
    return method


def writing(method: F) -> F:
    """A call that must not be interrupted."""
    WRITING.add(method.__name__)
    return call(method)


@functools.cache
def _arguments_of(method: Callable[..., Any]) -> type[msgspec.Struct]:
    """The page names an open file, and the method gets the file itself."""
    fields: list[Any] = [
        (name, str if one.annotation is OpenFile else one.annotation, *[one.default] * (one.default is not one.empty))
        for name, one in list(inspect.signature(method).parameters.items())[1:]
    ]
    return msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)


def answer(api: object, workspace: Workspace, name: str, body: bytes) -> Json:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            outcome = {"result": _run(api, workspace, CALLS[name], body)}
        except (Error, OSError, MemoryError, msgspec.ValidationError) as error:
            outcome = _refusal(error)
        except BaseException as error:
            for file in workspace.files.values():
                file.recover()
            if not isinstance(error, Exception):
                raise
            outcome = {"error": printable(f"structops has a fault: {type(error).__name__}: {error}")}
    notes = dict.fromkeys(printable(str(one.message)) for one in caught if issubclass(one.category, UserWarning))
    return outcome | {"notes": list(notes), "unsaved": workspace.unsaved}


def _run(api: object, workspace: Workspace, method: Callable[..., Any], body: bytes) -> Any:
    given = msgspec.structs.asdict(msgspec.convert(load_json(body), _arguments_of(method)))
    with contextlib.ExitStack() as stack:
        stack.enter_context(accessing(workspace.options.aes_key))
        if "file" in given:
            given["file"] = file = workspace.opened(given["file"])
            stack.enter_context(file.access())
            if given.get("revision", file.history.revision) != file.history.revision:
                raise _BehindError("it has been changed in another tab, so that was not done", hint="try it again")
        return method(api, **given)


def _refusal(error: Exception) -> Json:
    if not isinstance(error, Error):
        return {"error": explain(error)}
    if wanted := option_wanted(error):  # The page has a field for it, so the command line's flag is no help.
        error.hint = "; ".join(part for part in (error.hint or "").split("; ") if "--" not in part)
    brief = printable(error.cause + f" ({error.hint})" * bool(error.hint))
    needs = {ChangedError: "reapply", _BehindError: "reopen"}.get(type(error), wanted)
    return {"error": str(error), "brief": brief, "needs": needs}
