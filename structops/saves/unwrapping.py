"""From a file to its payload, and the profile that knows its game."""

from typing import NamedTuple

from archives.errors import DecodeError
from archives.limits import UnpackLimitError
from archives.wrappers import stack
from archives.wrappers.base import Wrapper
from structops.profiles.profile import Profile
from structops.profiles.registry import NONE, Choice, chosen, recognised
from structops.saves.payload import is_payload


class Unwrapped(NamedTuple):
    wrappers: tuple[Wrapper, ...]
    payload: bytes
    profile: Profile | None

    @property
    def is_readable(self) -> bool:
        return is_payload(self.payload) or bool(self.profile and self.profile.header_of(self.payload))


def peel(data: bytes, choice: Choice) -> Unwrapped:
    """Whatever is left once no wrapper is recognised."""
    outer: tuple[Wrapper, ...] = ()
    if choice is not None:
        profile = chosen(choice)
    else:
        profile = None

        def is_recognised(inside: bytes) -> bool:
            nonlocal profile
            return bool(profile := recognised(inside))

        outer, data = stack.peel(data, is_payload, stop_at=is_recognised)
        if not profile:
            return Unwrapped(outer, data, None)
    own = profile or Profile()
    try:
        inner, data = stack.peel(data, is_payload, own.wrappers, own.header_of)
    except DecodeError as error:
        if own.has_layout and own.wrappers and error.hint and not isinstance(error, UnpackLimitError):
            error.hint += f"; `structops salvage` does not take the layout of {own.name}"
        raise stack.inside(outer, error) from None
    return Unwrapped(outer + inner, data, profile)


def unwrap(data: bytes, choice: Choice) -> Unwrapped:
    found = peel(data, choice)
    if not found.is_readable:
        error = stack.no_payload(found.wrappers, found.payload)
        if choice is not None and found.profile:
            error.hint = f"the profile {found.profile.name} does not recognise it either"
        raise error
    return found


def choice_of(profile: Profile | None) -> Choice:
    """For reading again what was read with this one."""
    return type(profile) if profile else NONE
