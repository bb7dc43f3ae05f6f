"""An object on the server, and what each connection may see of it. It has three forms:

1. Its fields, which the game changes at will.
2. The shadow state, a copy from the last poll. A field has changed when it is no longer Identical to its shadow.
3. The quantized state, which is what is sent. Connections share it, except for a NetSerializer that is not shared.

A field that its condition (ELifetimeCondition) hides from a connection stays there as it was last sent.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from archives.errors import Error
from structops.classes.functions.function import Function
from structops.core.port_flags import STRICT
from structops.net.replication.protocol import State, protocol_of
from structops.net.replication.references import References
from structops.net.replication.varints import Fragment

if TYPE_CHECKING:
    from structops.net.replication.link import Link
    from structops.net.replication.server import Server

_UNSEEN: Any = object()
_NO_ONE: frozenset[Any] = frozenset()
_MOST_ENCODINGS = 16


class ServerObject:
    is_spawned = True

    def __init__(self, server: Server, obj: Any, guid: int, owner: Link | None) -> None:
        self.server = server
        self.obj = obj
        self.guid = guid
        self.owner = owner
        self.protocol = protocol = protocol_of(type(obj))
        self.is_dormant = self.wants_flush = False
        # Custom conditions, by the field's index and then by link, where None stands for every other.
        self.switches: dict[int, dict[Link | None, bool]] = {}
        self.state: State = protocol.blank
        self._attributes = [member.field.attribute for member in protocol.members]
        self._shadow = [_UNSEEN] * len(protocol.members)
        # For each field that refers to objects, their identities.
        self._mentions: dict[int, set[Any]] = {}
        self._encodings: dict[tuple[int, int], tuple[State, State, State, Fragment]] = {}
        # What each field that cannot be sent looked like when that was reported.
        self._reported: dict[int, str] = {}
        self._filtered: dict[tuple[int, int], tuple[State, State]] = {}

    def call(self, function: Function, arguments: list[Any]) -> None:
        self.server._call(self, function, arguments)

    def poll(self, references: References, errors: list[Error]) -> list[int]:
        """Compare with the shadow state, quantize what has changed, and give those fields' indices."""
        values, protocol, changed = vars(self.obj), self.protocol, []
        for index, shadow in enumerate(self._shadow):
            value = values.get(self._attributes[index], _UNSEEN)
            if shadow is not _UNSEEN and (value is shadow or protocol.quick_equality[index](value, shadow)):
                continue
            try:
                kind = protocol.members[index].kind
                if shadow is _UNSEEN or not kind.identical(value, shadow, STRICT):
                    self._take(index, kind.copy(value), references)
                    changed.append(index)
            except Error as error:
                if self._reported.get(index) != repr(value):
                    self._reported[index] = repr(value)
                    errors.append(self._located(error, index))
        return changed

    def relink(self, spawned: Collection[Any], references: References, errors: list[Error]) -> list[int]:
        """Quantize again the fields that refer to objects which have only now got their ids."""
        stale = [index for index, mentioned in self._mentions.items() if not mentioned.isdisjoint(spawned)]
        for index in stale:
            try:
                self._take(index, self._shadow[index], references)
            except Error as error:
                errors.append(self._located(error, index))
        return stale

    def seen_by(
        self, link: Link, previous: State | None, current: State, changed: Collection[int], errors: list[Error]
    ) -> State:
        """The state for one connection. A field that is hidden from it stays as it was last sent, in `previous`."""
        protocol = self.protocol
        if not protocol.has_conditions and protocol.coder.is_shared:
            return self.state
        shown = [self._is_shown(index, link, is_initial=previous is None) for index in range(len(self.state))]
        previous = previous or protocol.blank
        key = id(previous), sum(is_shown << index for index, is_shown in enumerate(shown))
        if key in self._filtered:
            return self._filtered[key][1]
        state = [new if is_shown else old for new, old, is_shown in zip(self.state, previous, shown, strict=True)]
        if protocol.coder.is_shared:
            self._filtered[key] = previous, tuple(state)
            return self._filtered[key][1]
        for index, coder in enumerate(protocol.coder.parts):
            if shown[index] and not coder.is_shared:
                state[index] = current[index]
                try:
                    if index in changed and self._shadow[index] is not _UNSEEN:
                        state[index] = coder.quantize(self._shadow[index], link._references.afresh())
                        self._note_mentions(index, link._references)
                except Error as error:
                    errors.append(self._located(error, index))
        return tuple(state)

    def encoded(self, state: State, base: State) -> tuple[State, Fragment]:
        """The state as it will arrive, and its bits, which connections with the same baseline share."""
        key = id(state), id(base)
        if key not in self._encodings:
            if len(self._encodings) >= _MOST_ENCODINGS:
                self._encodings.clear()
            coder, arriving = self.protocol.coder, state
            if self.protocol.has_delta_hooks:
                arriving = tuple(
                    old if new == old else part.as_received(new, part.zero if old is None else old)
                    for part, new, old in zip(coder.parts, state, base, strict=True)
                )
            # The key's two states are kept, so that their ids stay theirs.
            self._encodings[key] = state, base, arriving, Fragment.of(coder.write, arriving, base)
        return self._encodings[key][2:]

    def forget_filtered(self) -> None:
        self._filtered.clear()

    def _take(self, index: int, shadow: Any, references: References) -> None:
        coder = self.protocol.coder.parts[index]
        new = coder.quantize(shadow, references.afresh()) if coder.is_shared else None
        self._shadow[index] = shadow
        self._mentions.pop(index, None)
        self._reported.pop(index, None)
        if coder.is_shared:
            self._note_mentions(index, references)
            if new != self.state[index]:
                self.state = (*self.state[:index], new, *self.state[index + 1 :])
                self._encodings.clear()
                self._filtered.clear()

    def _note_mentions(self, index: int, references: References) -> None:
        if references.mentioned:
            self._mentions[index] = references.mentioned.union(self._mentions.get(index, _NO_ONE))

    def _is_shown(self, index: int, link: Link, *, is_initial: bool) -> bool:
        match self.protocol.members[index].field.replication.condition:
            case None:
                return True
            case "initial_only":
                return is_initial
            case "owner_only":
                return link is self.owner
            case "skip_owner":
                return link is not self.owner
            case "initial_or_owner":
                return is_initial or link is self.owner
        switches = self.switches.get(index, {})
        return switches.get(link, switches.get(None, True))

    def _located(self, error: Error, index: int) -> Error:
        return error.within(self.obj.__identity__.name + self.protocol.members[index].step)
