"""A world and its actors.

An actor is any Object, so that a class from a header or a save needs no other parent. It takes part in play through
whichever of the methods `begin_play()`, `tick(seconds)` and `end_play()` it has.
"""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, TypeVar

from archives.errors import SchemaError
from structops.classes.base import Object
from structops.reflection.fields import Double, prop, unreflected
from structops.reflection.heap import adopt, identity_of, is_garbage, place_object, stop_replicating

if TYPE_CHECKING:
    from structops.runtime.game import GameEngine

O = TypeVar("O", bound=Object)  # noqa: E741


class World(Object, path="/Script/Engine.World"):
    """UWorld. A subclass may add fields, which are saved with it, and the methods of an actor."""

    actors: list[Object] = prop(name="Actors")
    time_seconds: Double = prop(0.0, name="TimeSeconds")
    game_mode: Object | None = prop(None, name="AuthorityGameMode", transient=True)
    _engine: Any = unreflected(None)
    # Those that have begun play and not ended it, in that order, by their ids.
    _playing: dict[int, Object] = unreflected({})

    @property
    def engine(self) -> GameEngine:
        """The engine that is playing this world."""
        if getattr(self, "_engine", None) is None:
            raise SchemaError(f"no engine is playing {identity_of(self).path}")
        engine: GameEngine = self._engine
        return engine

    def spawn(self, actor: O, name: str | None = None) -> O:
        """Move an object into the world, under `name` if given. If the world is playing, the object begins to."""
        own, identity = identity_of(self), identity_of(actor)
        if not own.alive or is_garbage(actor):
            raise SchemaError(f"{(identity if own.alive else own).path} has been destroyed")
        if identity.is_cdo or identity.outer is not None or isinstance(actor, World) or actor is own.outer:
            raise SchemaError(f"{identity.path} cannot be spawned", hint="it must be a new object with no outer")
        adopt(own.heap, actor)
        place_object(own.heap, actor, identity.name if name is None else name, self, or_numbered=name is None)
        self.actors.append(actor)
        if self._engine is not None:
            self._begin(actor)
        return actor

    def destroy(self, actor: Object) -> None:
        """End an actor's play and its replication now. The next collection frees it, and clears references to it."""
        position = next((at for at, one in enumerate(self.actors) if one is actor), None)
        if position is None:
            if identity_of(actor).outer is self or not identity_of(actor).alive:
                return  # Two actors may well destroy a third in one frame.
            raise SchemaError(f"{identity_of(actor).path} is not an actor of {identity_of(self).path}")
        del self.actors[position]
        self._discard(actor)

    def find_all(self, cls: type[O]) -> list[O]:
        """The actors of a class, in the order spawned."""
        return [actor for actor in self.actors if isinstance(actor, cls)]

    def _members(self) -> list[Object]:
        return [one for one in (self, self.game_mode, *self.actors) if isinstance(one, Object)]

    def _begin_play(self, engine: GameEngine) -> None:
        self._engine = engine
        for member in self._members():
            self._begin(member)

    def _begin(self, member: Object) -> None:
        if id(member) not in self._playing and not is_garbage(member):
            self._playing[id(member)] = member
            _notify(member, "begin_play")

    def _advance(self, seconds: float) -> None:
        """An actor that is spawned during a frame first ticks in the next."""
        self.time_seconds += seconds
        for member in self._members():
            self._begin(member)
            if id(member) in self._playing:
                _notify(member, "tick", seconds)

    def _end_play(self) -> None:
        """In reverse, and for all of them, even if one raises."""
        try:
            with contextlib.ExitStack() as remaining:
                for member in {**self._playing, **{id(one): one for one in self._members()}}.values():
                    remaining.callback(self._discard, member)
        finally:
            self._engine = None

    def _discard(self, member: Object) -> None:
        try:
            if self._playing.pop(id(member), None) is not None and identity_of(member).alive:
                _notify(member, "end_play")
        finally:
            stop_replicating(member)
            identity_of(member).heap.mark_as_garbage(member)


def world_of(obj: Object) -> World:
    """The world that an actor, or an object inside one, is in."""
    outer = obj
    while not isinstance(outer, World):
        if (outer := identity_of(outer).outer) is None:
            raise SchemaError(f"{identity_of(obj).path} is in no world")
    return outer


def _notify(member: Object, method: str, *arguments: object) -> None:
    if hasattr(type(member), method):
        getattr(member, method)(*arguments)
