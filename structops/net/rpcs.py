"""Declaring an RPC."""

import builtins
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

from archives.errors import SchemaError, describe
from structops.classes.functions.function import reflected
from structops.classes.functions.specifiers import FunctionFlag, Specifiers

F = TypeVar("F", bound=Callable[..., None])
_TARGETS = {
    "server": FunctionFlag.NET_SERVER,
    "client": FunctionFlag.NET_CLIENT,
    "multicast": FunctionFlag.NET_MULTICAST,
}


def rpc(
    runs_on: Literal["server", "client", "multicast"],
    *,
    reliable: bool = False,
    validate: bool | Callable[..., Any] = False,
    immediate: bool = False,
    name: str | None = None,
    callable: bool = False,
    const: bool = False,
    exec: bool = False,
    authority_only: bool = False,
    cosmetic: bool = False,
    meta: Mapping[str, str] | None = None,
) -> Callable[[F], F]:
    """Make an object's method run on the server, on the owner's client, or on the server and every client.

    With `validate`, the receiver first calls that function, or for True the method `<method>_validate`, with the same
    arguments, and refuses the call unless the answer is true. An `immediate` call is ready for `send_immediate`.
    The other keywords are those of `function`.
    """
    if not isinstance(runs_on, str) or runs_on not in _TARGETS:
        raise SchemaError(f'an RPC runs on "server", "client" or "multicast", got {describe(runs_on)}')
    if not isinstance(validate, bool) and not builtins.callable(validate):
        raise SchemaError(f"validate must be True or a function, got {describe(validate)}")
    flags = _TARGETS[runs_on]
    flags |= FunctionFlag.NET_RELIABLE if reliable else FunctionFlag.NONE
    flags |= FunctionFlag.NET_VALIDATE if validate else FunctionFlag.NONE
    flags |= FunctionFlag.NET_IMMEDIATE if immediate else FunctionFlag.NONE
    specifiers = Specifiers(
        name,
        callable,
        const=const,
        exec=exec,
        authority_only=authority_only,
        cosmetic=cosmetic,
        meta=meta,
        net=flags,
        validate=None if isinstance(validate, bool) else validate,
    )
    return lambda body: reflected(body, specifiers)
