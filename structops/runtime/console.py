"""Console commands: an exec function's name, and then its arguments as property text, with spaces between."""

import re
from collections.abc import Iterable
from typing import Any

from archives.errors import DecodeError, Error, SchemaError, member_step, quote, suggest, within
from structops.classes.functions.function import Function, FunctionFlag, process_event
from structops.classes.functions.signature import Parameter
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import Cursor

_WORD = re.compile(r"\S+")


def execute(command: str, targets: Iterable[Any]) -> Any:
    """Run it on the first of the targets that has it."""
    cursor = Cursor(command)
    name = word[0] if (word := cursor.match(_WORD)) else ""
    others = []
    for target in targets:
        for function in target.__schema__.functions.values():
            if FunctionFlag.EXEC in function.flags:
                if function.name.lower() == name.lower():
                    return process_event(target, name, *_arguments(function, cursor))
                others.append(function.name)
    raise SchemaError(f"there is no command {quote(name)}", hint=suggest(name, others))


def _arguments(function: Function, cursor: Cursor) -> list[Any]:
    arguments = []
    with within(str(function)):
        for parameter in function.parameters:
            with within(member_step(parameter.name)):
                if cursor.peek():
                    arguments.append(_argument(parameter, cursor, is_last=parameter is function.parameters[-1]))
                elif parameter.name not in function.signature.defaults:
                    raise DecodeError("the command lacks this argument")
        if cursor.peek():
            raise cursor.error("expected the end of the command")
    return arguments


def _argument(parameter: Parameter, cursor: Cursor, *, is_last: bool) -> Any:
    kind = parameter.kind
    if cursor.peek() in '"(':
        return kind.import_text(cursor, None, PortFlags.DELIMITED)
    # As in the engine, a last string takes the rest of the line.
    takes_rest = is_last and kind.type.name == "StrProperty"
    found = cursor.match(r"(?s).+" if takes_rest else _WORD)
    word = Cursor(found[0].rstrip() if found else "")
    try:
        value = kind.import_text(word, None, PortFlags.NONE)
        if word.peek():
            raise word.error("expected a space")
    except Error as error:
        raise DecodeError(error.cause, hint=error.hint) from None
    return value
