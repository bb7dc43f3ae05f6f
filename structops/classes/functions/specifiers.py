"""A function's specifiers, and the combinations that the header tool refuses."""

import enum
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from archives.errors import describe

Event = Literal["native", "implementable"]


class FunctionFlag(enum.Flag):
    """EFunctionFlags."""

    NONE = 0
    NET_SERVER = enum.auto()
    NET_CLIENT = enum.auto()
    NET_MULTICAST = enum.auto()
    NET_RELIABLE = enum.auto()
    NET_VALIDATE = enum.auto()
    # Not a flag in the engine, where it is the send policy SendImmediate.
    NET_IMMEDIATE = enum.auto()
    CALLABLE = enum.auto()
    PURE = enum.auto()
    # The engine tells these two apart by FUNC_Native.
    NATIVE_EVENT = enum.auto()
    IMPLEMENTABLE_EVENT = enum.auto()
    STATIC = enum.auto()
    CONST = enum.auto()
    EXEC = enum.auto()
    AUTHORITY_ONLY = enum.auto()
    COSMETIC = enum.auto()


NET = FunctionFlag.NET_SERVER | FunctionFlag.NET_CLIENT | FunctionFlag.NET_MULTICAST
_EVENT = FunctionFlag.NATIVE_EVENT | FunctionFlag.IMPLEMENTABLE_EVENT
_NOT_FOR_STATICS = {NET: "an RPC", _EVENT: "an event", FunctionFlag.CONST: "const"}


class Specifiers(NamedTuple):
    """What `function` or `rpc` was given. It is checked with its class, so that all faults are listed together."""

    name: str | None = None
    callable: bool = False
    pure: bool = False
    event: Event | None = None
    const: bool = False
    exec: bool = False
    authority_only: bool = False
    cosmetic: bool = False
    out: Any = ()
    meta: Mapping[str, str] | None = None
    net: FunctionFlag = FunctionFlag.NONE
    validate: Any = None

    @property
    def flags(self) -> FunctionFlag:
        switches = {
            FunctionFlag.CALLABLE: self.callable or self.pure,
            FunctionFlag.PURE: self.pure,
            FunctionFlag.NATIVE_EVENT: self.event == "native",
            FunctionFlag.IMPLEMENTABLE_EVENT: self.event == "implementable",
            FunctionFlag.CONST: self.const,
            FunctionFlag.EXEC: self.exec,
            FunctionFlag.AUTHORITY_ONLY: self.authority_only,
            FunctionFlag.COSMETIC: self.cosmetic,
        }
        return self.net | FunctionFlag(sum(flag.value for flag, on in switches.items() if on))

    @property
    def out_names(self) -> tuple[str, ...]:
        return tuple(map(str, self.out if isinstance(self.out, list | tuple) else [self.out]))

    def faults(self, *, is_static: bool) -> Iterator[str]:
        if not isinstance(self.name, str | None):
            yield "name must be text"
        if self.event not in (None, "native", "implementable"):
            yield f'event must be "native" or "implementable", got {describe(self.event)}'
        if not all(name.isidentifier() for name in self.out_names) or self.out is None:
            yield "out must be a name, or a tuple of names"
        meta = {} if self.meta is None else self.meta
        if not isinstance(meta, Mapping) or not all(isinstance(text, str) for pair in meta.items() for text in pair):
            yield "meta must map text to text"
        for flags, what in _NOT_FOR_STATICS.items():
            if is_static and self.flags & flags:
                yield f"a static function cannot be {what}"
