"""An object on the server, and what each connection may see of it. It has three forms:

1. Its fields, which the game changes at will.
2. The shadow state, a copy from the last poll. A field that is Identical to its shadow has not changed.
3. The quantized state, which is what is sent. Connections share it, except for a NetSerializer that is not shared.

A field that its condition (ELifetimeCondition) hides from a connection stays there as it was last sent.
This module may be compiled; server_object.pxd has its C types.
"""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from archives.bits.sink import rewind
from archives.errors import Error
from structops.core.port_flags import STRICT
from structops.core.record import Record
from structops.net.replication.coders.movement import MovementCoder
from structops.net.replication.coders.scalars import write_id
from structops.net.replication.protocol import State, protocol_of
from structops.net.replication.varints import Fragment

if TYPE_CHECKING:
    from structops.classes.functions.function import Function
    from structops.net.replication.link import Link
    from structops.net.replication.link_object import LinkObjectState
    from structops.net.replication.references import References
    from structops.net.replication.server import Server

_UNSEEN: Any = object()
_NO_ONE: frozenset[Any] = frozenset()
_IMMUTABLE = frozenset({bool, int, float, str, type(None)})
_MOST_ENCODINGS = 16


class Encoding:
    """A state against a baseline. Every connection that has the same two shares it."""

    def __init__(self, state: State, base: State, arriving: State, size: int, bits: int) -> None:
        self.state = state
        self.base = base
        # What the client will make of it, which differs only if a NetDeltaSerialize rounds.
        self.arriving = arriving
        self.size = size
        self.bits = bits
        # As an item of a packet's list, with the object's id and the bit for a plain baseline.
        self.listed_size = self.listed = 0


class ServerObject:
    is_spawned = True

    def __init__(self, server: Server, obj: Any, guid: int, parent: ServerObject | None) -> None:
        self.server = server
        self.obj = obj
        self.guid = guid
        self.id_size, self.id_bits = Fragment.of(write_id, guid)
        self.protocol = protocol = protocol_of(type(obj))
        self.parent = parent
        self.subobjects: dict[ServerObject, None] = {}
        # A subobject has its root's values of these.
        self.owner: Link | None = None
        self.is_autonomous, self.is_dormant = True, False
        # Only a root object is filtered by these.
        self.is_owner_only = False
        self.groups: frozenset[Any] = _NO_ONE
        self.location: tuple[float, ...] | None = None
        self.cell: tuple[int, int] | None = None
        # The connections that it is relevant to, and those that it has been hidden from by hand.
        self.viewers: dict[Link, LinkObjectState] = {}
        self.hidden_from: set[Link] = set()
        # The first tick that may look for changes again.
        self.next_poll = 0
        # Custom conditions, by the field's index and then by link, where None stands for every other.
        self.switches: dict[int, dict[Link | None, bool]] = {}
        self.state: State = protocol.blank
        self._shadow = [_UNSEEN] * len(protocol.members)
        # For each field that refers to objects, their identities.
        self._mentions: dict[int, set[Any]] = {}
        self._encodings: list[Encoding] = []
        # What each field that cannot be sent looked like when that was reported.
        self._reported: dict[int, str] = {}

    def call(self, function: Function, arguments: list[Any]) -> None:
        self.server._call(self, function, arguments)

    @property
    def root(self) -> ServerObject:
        return self if self.parent is None else self.parent.root

    def subtree(self) -> list[ServerObject]:
        """Itself and its subobjects at any depth, each after its parent."""
        found = [self]
        for member in found:
            found.extend(member.subobjects)
        return found

    def poll(self, references: References, errors: list[Error], only: Iterable[int] | None = None) -> list[int]:
        """Compare with the shadow state, quantize what has changed, and give those fields' indices."""
        values, protocol, changed = self.obj.__dict__, self.protocol, []
        attributes, equalities, shadows = protocol.attributes, protocol.quick_equality, self._shadow
        for index in protocol.indices if only is None else only:
            value, shadow = values.get(attributes[index], _UNSEEN), shadows[index]
            if shadow is not _UNSEEN and (value is shadow or equalities[index](value, shadow)):
                continue
            try:
                if protocol.is_flat[index]:
                    # A struct that has changed is likely to change again, so it is copied only once it is at rest.
                    shadow = value if type(value) in _IMMUTABLE else _UNSEEN
                    if self._set(index, protocol.coders[index].quantize(value, references), shadow):
                        changed.append(index)
                    else:
                        shadows[index] = _flat_copy(value)
                else:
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

    def publish(self, viewers: Iterable[LinkObjectState], changed: Collection[int], errors: list[Error]) -> None:
        """Give each connection the state that it may see. A field that is hidden from it stays as it was last sent."""
        protocol, state = self.protocol, self.state
        if not protocol.coder.is_shared:
            for tracked in viewers:
                tracked.show(self._for_connection(tracked, changed, errors))
        elif not protocol.has_conditions:
            for tracked in viewers:
                tracked.show(state)
        else:
            # Nearly all connections see the same, and they share encodings only if they share the very tuple.
            usual, blank = self._hidden(None, False, False), protocol.blank
            made: list[tuple[tuple[int, ...], State]] = []
            for tracked in viewers:
                hidden, previous = usual, tracked.sent
                if previous is None or tracked.is_owner or self.switches:
                    hidden = self._hidden(tracked.link, tracked.is_owner, previous is None)
                tracked.show(_filtered(state, hidden, blank if previous is None else previous, made))

    def encoded(self, state: State, base: State) -> Encoding:
        for encoding in self._encodings:
            if encoding.state is state and encoding.base is base:
                return encoding
        if len(self._encodings) >= _MOST_ENCODINGS:
            del self._encodings[0]
        coder, arriving = self.protocol.coder, state
        if self.protocol.has_delta_hooks:
            arriving = _as_received(coder.parts, state, base)
        ar = self.server._scratch
        rewind(ar)
        coder.write(ar, arriving, base)
        encoding = Encoding(state, base, arriving, ar.position, int(ar))
        encoding.listed_size = self.id_size + 2 + encoding.size
        encoding.listed = ((encoding.bits << 1 | 1) << self.id_size | self.id_bits) << 1 | 1
        self._encodings.append(encoding)
        return encoding

    def _for_connection(self, tracked: LinkObjectState, changed: Collection[int], errors: list[Error]) -> State:
        previous, references = tracked.sent, tracked.link._references
        hidden = self._hidden(tracked.link, tracked.is_owner, previous is None)
        state = list(_filtered(self.state, hidden, previous or self.protocol.blank, []))
        for index, coder in enumerate(self.protocol.coders):
            if index not in hidden and not coder.is_shared:
                state[index] = tracked.state[index]
                try:
                    if (previous is None or index in changed) and self._shadow[index] is not _UNSEEN:
                        state[index] = coder.quantize(self._shadow[index], references.afresh())
                        self._note_mentions(index, references)
                except Error as error:
                    errors.append(self._located(error, index))
        return tuple(state)

    def _take(self, index: int, shadow: Any, references: References) -> None:
        coder = self.protocol.coders[index]
        self._set(index, coder.quantize(shadow, references.afresh()) if coder.is_shared else None, shadow)
        self._mentions.pop(index, None)
        if coder.is_shared:
            self._note_mentions(index, references)

    def _set(self, index: int, quantized: Any, shadow: Any) -> bool:
        """Whether the state has changed."""
        self._shadow[index] = shadow
        if self._reported:
            self._reported.pop(index, None)
        if quantized == self.state[index]:
            return False
        state = list(self.state)
        state[index] = quantized
        self.state = tuple(state)
        self._encodings.clear()
        return True

    def _note_mentions(self, index: int, references: References) -> None:
        if references.mentioned:
            self._mentions[index] = references.mentioned.union(self._mentions.get(index, _NO_ONE))
            self.server._note_referrer(self, references.mentioned)

    def _hidden(self, link: Link | None, is_owner: bool, is_initial: bool) -> tuple[int, ...]:
        """The indices of the fields that a connection is not sent now."""
        movement = self.protocol.movement
        has_physics = movement is not None and MovementCoder.has_physics(self.state[movement])
        hidden = self.protocol.hidden(is_owner, is_initial, is_owner and self.is_autonomous, has_physics)
        if self.switches:
            hidden += tuple([at for at, on in self.switches.items() if not on.get(link, on.get(None, True))])
        return hidden

    def _located(self, error: Error, index: int) -> Error:
        return error.within(self.obj.__identity__.name + self.protocol.members[index].step)


def _filtered(state: State, hidden: tuple[int, ...], previous: State, made: list[tuple[Any, State]]) -> State:
    if not hidden:
        return state
    for other_hidden, other in made:
        if other_hidden == hidden:
            for index in hidden:
                if other[index] is not previous[index]:
                    break
            else:
                return other
    items = list(state)
    for index in hidden:
        items[index] = previous[index]
    result = tuple(items)
    if len(made) < _MOST_ENCODINGS:
        made.append((hidden, result))
    return result


def _as_received(coders: Any, state: State, base: State) -> State:
    return tuple(
        [
            old if new == old else coder.as_received(new, coder.zero if old is None else old)
            for coder, new, old in zip(coders, state, base, strict=True)
        ]
    )


def _flat_copy(value: Any) -> Any:
    """A copy of a value that `Protocol.is_flat` has vouched for, made with no hook and no check."""
    if type(value) in _IMMUTABLE:
        return value
    if isinstance(value, Record):
        return value.__copy__()  # type: ignore[attr-defined]
    if not hasattr(value, "__schema__"):
        return copy.deepcopy(value)
    copied = object.__new__(type(value))
    values = copied.__dict__
    values.update(value.__dict__)
    for name in value.__schema__.attributes:
        if type(values[name]) not in _IMMUTABLE:
            values[name] = _flat_copy(values[name])
    return copied
