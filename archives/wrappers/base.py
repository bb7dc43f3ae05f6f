"""What a wrapper is, and the registry that tells one by content."""

from typing import Self, TypeVar

import msgspec

from archives.errors import SchemaError, quote


class RepackWarning(UserWarning):
    """An edited file had to be packed in another way than the game packed it."""


class Wrapper(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="wrapper"):
    """One layer around a save's payload: compression, encryption or a game's header.

    A subclass names itself with `tag=`. Its annotated fields hold whatever `wrap` needs to rebuild the layer; they are
    stored in the save's JSON.
    """

    @classmethod
    def unwrap(cls, data: bytes) -> tuple[Self, bytes] | None:
        """This layer and the bytes inside it, or None if `data` is not in this format.

        Data that is in this format but damaged raises DecodeError.
        """
        raise NotImplementedError(f"{cls.__name__} does not define unwrap")

    def wrap(self, payload: bytes) -> bytes:
        """Put this layer around `payload`."""
        raise NotImplementedError(f"{type(self).__name__} does not define wrap")

    def __str__(self) -> str:
        return wrapper_name(type(self))


def wrapper_name(wrapper: type[Wrapper]) -> str:
    return str(wrapper.__struct_config__.tag)


W = TypeVar("W", bound=Wrapper)
REGISTERED: dict[str, type[Wrapper]] = {}
# Those that came with a game's module. They see every file, so a bug in one must not keep other games' files shut.
SHIPPED: set[type[Wrapper]] = set()


def register_wrapper(wrapper: type[W]) -> type[W]:
    """Have every later read try this Wrapper subclass, before the built-in ones. Usable as a class decorator."""
    if not (isinstance(wrapper, type) and issubclass(wrapper, Wrapper)):
        raise SchemaError(f"{quote(repr(wrapper))} is not a subclass of Wrapper")
    REGISTERED[wrapper_name(wrapper)] = wrapper
    return wrapper
