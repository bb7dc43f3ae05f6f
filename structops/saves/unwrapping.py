"""From a file to its payload, and the profile that knows its game."""

from typing import NamedTuple

from archives.wrappers import stack
from archives.wrappers.base import Wrapper
from structops.profiles.profile import Profile
from structops.profiles.table import NONE, Choice, chosen, recognised
from structops.saves.payload import is_payload


class Unwrapped(NamedTuple):
    wrappers: tuple[Wrapper, ...]
    payload: bytes
    profile: Profile | None

    @property
    def is_readable(self) -> bool:
        return is_payload(self.payload)


def peel(data: bytes, choice: Choice) -> Unwrapped:
    """Whatever is left once no wrapper is recognised."""
    profile = recognised(data) if choice is None else chosen(choice)
    wrappers, payload = stack.peel(data, is_payload, profile.wrappers if profile else ())
    if choice is None and not profile and wrappers and (profile := recognised(payload)) and profile.wrappers:
        inner, payload = stack.peel(payload, is_payload, profile.wrappers)
        wrappers += inner
    return Unwrapped(wrappers, payload, profile)


def unwrap(data: bytes, choice: Choice) -> Unwrapped:
    found = peel(data, choice)
    if not found.is_readable:
        raise stack.no_payload(found.wrappers, found.payload)
    return found


def choice_of(profile: Profile | None) -> Choice:
    """For reading again what was read with this one."""
    return type(profile) if profile else NONE
