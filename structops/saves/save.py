"""SaveGame: a save's properties, with all that is needed to write the same file again."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from archives.errors import DecodeError, EncodeError
from archives.io.file_types import NotASaveError
from archives.io.files import FilePath, Source, name_of, naming, read_source, write_target
from archives.io.origin import Origin
from archives.save_header import HEADERLESS, SaveHeader
from archives.stock_save_header import FIRST_WITH_CLASS_PATH
from archives.wrappers import stack
from archives.wrappers.base import Wrapper
from structops.core.bag import Bag, make_bag, shape_of, stored_values
from structops.core.catalog import ROOT, Catalog
from structops.core.hints import Hints
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.core.path_access import PathAccess
from structops.core.protocols.display import repr_pretty, rich_repr
from structops.kinds.embedded import ProfileLayout
from structops.profiles.profile import Profile
from structops.profiles.registry import Choice
from structops.saves.envelope import Envelope, Original
from structops.saves.payload import encode_payload, read_payload, root_kind
from structops.saves.unwrapping import choice_of, unwrap

if TYPE_CHECKING:
    from pathlib import Path

    from structops.reflection.session import Change


class SaveGame(Bag, PathAccess):
    """A save game, as `read_save` gives it: a Bag of its properties that can be written back."""

    __slots__ = ("_envelope",)
    _envelope: Envelope

    def __init__(self) -> None:
        raise TypeError("a SaveGame comes from read_save or save_from_json")

    @property
    def header(self) -> SaveHeader:
        """The save's class, and the versions that it was written with."""
        return self._envelope.frame.header

    @property
    def wrappers(self) -> tuple[Wrapper, ...]:
        """The layers around the payload, outermost first. Assign `()` to write the save unwrapped."""
        return self._envelope.wrappers

    @wrappers.setter
    def wrappers(self, wrappers: Iterable[Wrapper]) -> None:
        self._envelope = self._envelope._replace(wrappers=tuple(wrappers))

    @property
    def profile(self) -> str | None:
        """The name of the game profile that it was read with, if any."""
        return self._envelope.profile.name if self._envelope.profile else None

    @property
    def problems(self) -> list[Problem]:
        """Every place where bytes are kept without being decoded. Asking decodes the whole save."""
        frame, original = self._envelope.frame, self._envelope.original
        return [*frame.problems(len(original.payload) if original else None), *self._node().problems()]

    def payload(self) -> bytes:
        """The save's bytes without its wrappers."""
        return self._payload(warn=False)

    def _payload(self, *, warn: bool = True) -> bytes:
        return self._envelope.put_right(encode_payload(self._envelope.frame, self), self, warn=warn)

    def to_bytes(self) -> bytes:
        """The whole file, wrappers included."""
        return self._envelope.wrap(self._payload())

    def write(self, target: FilePath | BinaryIO, *, backup: bool = False) -> Path | None:
        """Encode the save, check that it opens again, and only then replace the file, atomically.

        With `backup`, the old file is first copied to `NAME.bak` (or `.bak2` and so on), and that path is returned.
        The file that it was read from is not replaced if something else has changed that since.
        """
        with naming(name_of(target)):
            data = self._envelope.seal(self._payload)
        return write_target(target, data, backup=backup, origin=self._envelope.origin)

    def for_engine(
        self,
        engine: str,
        *,
        types: Mapping[str, str] | None = None,
        lenient: bool = False,
        report: list[Change] | None = None,
    ) -> SaveGame:
        """This save as another engine version would have written it.

        `types` supplies the paths that the file lacks, such as `{"Item": "/Script/Game.Item"}`; the error lists those
        that are wanted. Doubles that would lose digits as floats are refused unless `lenient`, and then added
        to `report`.
        """
        from structops.migrations.engine_version import ROUNDING, Rewriter
        from structops.reflection.session import Change

        if (ordinary := as_ordinary(self)) is not self:
            return ordinary.for_engine(engine, types=types, lenient=lenient, report=report)
        types, stated = types or {}, self.header.save_class or ""
        envelope = self._envelope.for_engine(engine, types.get(stated))
        header = envelope.frame.header
        if header is self.header:
            return self.copy()
        if "." not in (header.save_class or "") and header.engine[:2] >= FIRST_WITH_CLASS_PATH:
            raise EncodeError(f"supply the class's path, as in {stated}=/Game/{stated.removesuffix('_C')}.{stated}")
        catalog = Catalog(header.versions())
        rewriter = Rewriter(catalog, types, lenient=lenient)
        properties = rewriter.bag(self, catalog.layout(ROOT))
        rewriter.finish()
        if report is not None:
            report += [Change("dropped", path.removeprefix("."), ROUNDING) for path in rewriter.rounded]
        return make_save(properties, envelope)

    def copy(self) -> SaveGame:
        """A copy that shares nothing changeable with this save."""
        return make_save(super().copy(), self._envelope)

    def __reduce__(self) -> tuple[Any, ...]:
        envelope = self._envelope
        return _unpickled, (self.to_bytes(), envelope.origin, choice_of(envelope.profile), envelope.is_profile_given)

    __rich_repr__, _repr_pretty_ = rich_repr, repr_pretty

    def __repr__(self) -> str:
        return f"<SaveGame {self.header.save_class!r}: {len(self)} properties>"

    def _node(self) -> Node:
        return Node(root_kind(self), self)


def make_save(properties: Bag, envelope: Envelope) -> SaveGame:
    """A save that holds the bag's very values."""
    save = cast(SaveGame, make_bag(shape_of(properties), stored_values(properties), SaveGame))
    set_envelope(save, envelope)
    return save


def _unpickled(data: bytes, origin: Origin | None, profile: Choice = None, is_given: bool = False) -> SaveGame:
    save = read_save(data, profile=profile)
    return make_save(save, envelope_of(save)._replace(origin=origin, is_profile_given=is_given))


def envelope_of(save: SaveGame) -> Envelope:
    return save._envelope


def set_envelope(save: SaveGame, envelope: Envelope) -> None:
    save._envelope = envelope


def read_save(
    source: Source, lazy: bool = True, *, hints: Mapping[str, Any] | None = None, profile: Choice = None
) -> SaveGame:
    """Open any Unreal save game from a path, bytes or a binary file.

    With `lazy`, large values are decoded when they are first touched. `hints` override how the structs that a tag does
    not name are read, as in `{"Players.key": "Guid"}`, or give an array of bytes a declared struct or a construct
    as its layout. A game's `profile` is chosen from the content, unless one is given, or "none".
    """
    data, name = read_source(source)
    with naming(name), _advising_salvage():
        wrappers, payload, found = unwrap(data, profile)
        hint_tree = with_profiles(hints or {}, found)
        try:
            # Only decoding everything shows whether each hint was right and was used.
            frame, properties = read_payload(payload, lazy=lazy and not hints, hints=hint_tree, profile=found)
        except DecodeError as error:
            raise stack.inside(wrappers, error) from None
    for path in [path for path in hint_tree.unused() if path in hints] if hint_tree and hints else ():
        warnings.warn(f"the hint for {path} matches no struct or byte in {name or 'the save'}", stacklevel=2)
    original = Original(payload, wrappers, data)
    return make_save(properties, Envelope(frame, wrappers, original, Origin(name, data), None, found, bool(profile)))


def as_ordinary(save: SaveGame) -> SaveGame:
    """If a profile has read a GVAS save's own data, that save with the data as bytes, as it is with no profile."""
    envelope = envelope_of(save)
    if not envelope.frame.layout or save.header.save_game_version == HEADERLESS:
        return save
    frame, properties = read_payload(save.payload(), lazy=True, hints=None)
    return make_save(properties, envelope._replace(frame=frame, profile=None))


@contextlib.contextmanager
def _advising_salvage() -> Iterator[None]:
    try:
        yield
    except DecodeError as error:
        said = f"{error.cause} {error.hint}"
        is_hopeless = isinstance(error, NotASaveError) or error.cause.startswith("in the header")
        if ("cut off" in said or "damaged" in said) and "salvage" not in said and not is_hopeless:
            error.hint = "; ".join(filter(None, [error.hint, "`structops salvage` can recover what is left"]))
        raise


def with_profiles(hints: Mapping[str, Any], profile: Profile | None) -> Hints | None:
    """These hints, and where they say nothing the profile's."""
    own = profile.hints if profile else {}
    merged = {path: hint for path, hint in own.items() if path not in hints} | dict(hints)
    return parse_hints(merged, weak=own.keys() - hints.keys()) if merged else None


def parse_hints(hints: Mapping[str, Any], weak: Container[str] = ()) -> Hints:
    if not all(isinstance(one, str | ProfileLayout) for one in hints.values()):
        from structops.classes.byte_layouts import array_layout

        hints = {
            path: one if isinstance(one, str | ProfileLayout) else array_layout(one) for path, one in hints.items()
        }
    return Hints.of(hints, weak)
